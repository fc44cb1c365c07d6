import { isAbsolute } from "node:path";
import { pathToFileURL } from "node:url";
import type { Log, Region, ReportingDescriptor, Result } from "sarif";
import type { Finding, Rule } from "../../compat/finding.js";
import type { FormatContext } from "../context.js";
import { listed, worstFirst } from "../summary.js";
import { safeJson, visible } from "../terminal.js";
import { linesOf } from "../wording.js";
import { sourceLines } from "./code-frame.js";
import { fileOf, fingerprints } from "./fingerprints.js";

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

/** Gives the text that a finding points at. It keeps to one line, since GitHub shows an alert only if all its lines are in the diff. */
function regionOf({ line = 1, column }: Finding, lines: readonly string[]): Region {
  const startColumn = column ?? 1;
  const text = (lines[line - 1] ?? "").slice(startColumn - 1, startColumn - 1 + MAX_LENGTH);
  const length = column === undefined ? text.trimEnd().length : extentOf(text);
  return { startLine: line, startColumn, endLine: line, endColumn: startColumn + Math.max(1, length) };
}

/** Even in plain text, SARIF reads `{0}` as a placeholder and `[text](target)` as a link. */
function message(text: string): { text: string } {
  return { text: text.replace(/[{}]/g, "$&$&").replaceAll("](", "] (") };
}

function uriOf(file: string): string {
  if (isAbsolute(file)) return pathToFileURL(file).href;
  const segments = file.replace(/\p{Cs}/gu, "\ufffd").split("/");
  return segments.map(encodeURIComponent).join("/");
}

/** GitHub reads only its own key. Without it GitHub hashes the line, which would merge the findings on one line. */
function partialFingerprints(fingerprint: string): Record<string, string> {
  return { primaryLocationLineHash: `${fingerprint.slice(0, 16)}:1`, "avrolve/v1": fingerprint };
}

/** GitHub requires both descriptions and the help of every rule. */
function descriptorOf(id: string, rule: Rule | undefined): ReportingDescriptor {
  if (rule === undefined) return { id, shortDescription: message(id), fullDescription: message(id), help: message(id) };
  return {
    id,
    shortDescription: message(rule.purpose),
    fullDescription: message(rule.explanation),
    help: message(rule.explanation),
    defaultConfiguration: rule.severity === "off" ? { enabled: false } : { level: rule.severity },
    properties: { tags: [rule.kind] },
  };
}

export function formatSarif(findings: readonly Finding[], context: FormatContext): string {
  const shown = worstFirst(listed(findings, context));
  const ids = [...new Set([...Object.keys(context.rules), ...shown.map(({ rule }) => rule)])];
  const fingerprintOf = fingerprints(context);
  const sourceOf = sourceLines(context);
  const resultOf = (finding: Finding): Result => ({
    ruleId: finding.rule,
    ruleIndex: ids.indexOf(finding.rule),
    level: finding.severity,
    message: message(linesOf(finding, context).join("\n")),
    locations: [
      {
        physicalLocation: {
          artifactLocation: { uri: uriOf(fileOf(finding, context)) },
          region: regionOf(finding, sourceOf(finding)),
        },
      },
    ],
    partialFingerprints: partialFingerprints(fingerprintOf(finding)),
    // Either every result of a run has this key, or none.
    suppressions: finding.waived === undefined ? [] : [{ kind: "external", justification: visible(finding.waived) }],
    properties: { protocol: finding.protocol, version: finding.version, path: finding.path },
  });
  const rules = ids.map((id) => descriptorOf(id, context.rules[id]));
  const driver = { name: "avrolve", semanticVersion: context.toolVersion, rules };
  return safeJson({
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool: { driver }, columnKind: "utf16CodeUnits", results: shown.map(resultOf) }],
  } satisfies Log);
}
