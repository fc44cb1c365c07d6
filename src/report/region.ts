import type { Region } from "sarif";
import type { Finding } from "../compat/finding.js";

/** How far along a line the end of a token or a bracket is sought. A minified schema is one line. */
const MAX_LENGTH = 2_000;

const TOKEN = /"(?:[^"\\]|\\.)*"|`[^`]*`|[\p{L}\p{N}\p{M}_$@.+-]+|\S/gu;

/** The length of the JSON or IDL token that `text` starts with. A bracket reaches to its partner, or else to the end. */
function extentOf(text: string): number {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token === "{" || token === "[") depth++;
    else if (token === "}" || token === "]") depth--;
    if (depth <= 0) return index + token.length;
  }
  return text.trimEnd().length;
}

/** What a finding points at. It keeps to one line, since GitHub shows an alert only if all its lines are in the diff. */
export function regionOf({ line = 1, column }: Finding, lines: readonly string[]): Region {
  const startColumn = column ?? 1;
  const text = (lines[line - 1] ?? "").slice(startColumn - 1, startColumn - 1 + MAX_LENGTH);
  const length = column === undefined ? text.trimEnd().length : extentOf(text);
  return { startLine: line, startColumn, endLine: line, endColumn: startColumn + Math.max(1, length) };
}
