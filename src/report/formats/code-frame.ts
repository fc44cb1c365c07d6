import stringWidth from "string-width";
import type { Finding } from "../../compat/finding.js";
import type { FormatContext } from "../context.js";
import { visible } from "../terminal.js";

/** How much of a line is shown, and how much of that lies before the caret, in UTF-16 units. */
const SHOWN = 100;
const SHOWN_BEFORE_CARET = 60;

export interface FrameRow {
  /** The line's number and a bar, of one width in all rows. */
  readonly gutter: string;
  readonly text: string;
  readonly isCaret: boolean;
}

function widthOf(text: string): number {
  return stringWidth(text.replace(/[\p{Mn}\p{Cf}]/gu, "").replace(/\p{Emoji_Presentation}/gu, "  "));
}

/** Cuts out a part of a line, and widens it where it would split a surrogate pair. */
function show(line: string, start: number, end: number): string {
  const splitsPair = (index: number): boolean => (line.codePointAt(index - 1) ?? 0) > 0xffff;
  const part = line.slice(splitsPair(start) ? start - 1 : start, splitsPair(end) ? end + 1 : end);
  return (start > 0 ? "…" : "") + visible(part.replaceAll("\t", "  "));
}

function frameOf(lines: readonly string[], line: number, column: number | undefined): FrameRow[] {
  const target = lines[line - 1];
  if (target === undefined) return [];
  const caret = Math.min((column ?? 1) - 1, target.length);
  const start = target.length > SHOWN ? Math.max(0, caret - SHOWN_BEFORE_CARET) : 0;
  const gutter = (label: string): string => `${label.padStart(String(line + 1).length)} |`;
  const rows: FrameRow[] = [];
  for (const number of [line - 1, line, line + 1]) {
    const source = lines[number - 1] ?? "";
    if (number !== line && source.slice(start).trim() === "") continue;
    const text = show(source, start, start + SHOWN) + (source.length > start + SHOWN ? "…" : "");
    rows.push({ gutter: gutter(String(number)), text: text.trimEnd(), isCaret: false });
    if (number === line && column !== undefined) {
      rows.push({ gutter: gutter(""), text: `${" ".repeat(widthOf(show(source, start, caret)))}^`, isCaret: true });
    }
  }
  return rows;
}

/** Gives the lines of a finding's file, none where it has no file that can be read. Each file is read once. */
export function sourceLines({ readFile }: FormatContext): (finding: Finding) => readonly string[] {
  const files = new Map<string, readonly string[]>();
  return ({ file }) => {
    if (file === undefined) return [];
    let lines = files.get(file);
    if (lines === undefined) {
      const text = readFile(file);
      lines = text === undefined ? [] : text.split(/\r\n?|\n/);
      files.set(file, lines);
    }
    return lines;
  };
}

/** Gives the lines around a finding, none where it has no line or its file cannot be read. */
export function codeFrames(context: FormatContext): (finding: Finding) => FrameRow[] {
  const linesOf = sourceLines(context);
  return (finding) => (finding.line === undefined ? [] : frameOf(linesOf(finding), finding.line, finding.column));
}
