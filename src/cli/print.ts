// Prints lines of text for a person to read.
import { visible } from "../report/terminal.js";

/** Names from files and arguments must not steer the terminal. */
function write(stream: NodeJS.WriteStream, texts: readonly string[]): void {
  const lines = texts.flatMap((text) => text.split("\n"));
  stream.write(lines.map((line) => `${visible(line)}\n`).join(""));
}

/** Results go to stdout. */
export function print(...lines: readonly string[]): void {
  write(process.stdout, lines);
}

/** Progress, warnings and errors go to stderr. */
export function tell(...lines: readonly string[]): void {
  write(process.stderr, lines);
}

/** Lays out rows as lines with aligned columns. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const widths = rows[0]!.map((_, column) => Math.max(...rows.map((row) => row[column]!.length)));
  const line = (row: readonly string[]): string => row.map((cell, column) => cell.padEnd(widths[column]!)).join("  ");
  return rows.map((row) => line(row).trimEnd());
}
