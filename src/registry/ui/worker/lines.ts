import sequences from "@jest/diff-sequences";
import { count, visible } from "../../../report/terminal.js";

export interface DiffLine {
  /** A "gap" stands for unchanged lines that are left out. */
  readonly kind: "added" | "removed" | "unchanged" | "gap";
  readonly text: string;
}

const CONTEXT = 3;

// The package's types describe its CommonJS build, and its ES module is the one that is bundled.
const diffSequence = sequences as unknown as typeof sequences.default;

/** Lists the lines that differ, with a few unchanged lines around them. The list is empty if the texts are the same. */
export function diffLines(beforeText: string, afterText: string): DiffLine[] {
  if (beforeText === afterText) return [];
  const [before, after] = [beforeText.split("\n"), afterText.split("\n")];
  // The comma that a line gains when another is put after it is no change.
  const [left, right] = [before, after].map((side) => side.map((line) => line.replace(/,$/, "")));
  const lines: DiffLine[] = [];
  const add = (kind: DiffLine["kind"], texts: readonly string[]): void => {
    for (const text of texts) lines.push({ kind, text: visible(text) });
  };

  let [beforeAt, afterAt] = [0, 0];
  const addRun = (length: number, beforeStart: number, afterStart: number): void => {
    add("removed", before.slice(beforeAt, beforeStart));
    add("added", after.slice(afterAt, afterStart));
    [beforeAt, afterAt] = [beforeStart + length, afterStart + length];
    const head = lines.length > 0 ? CONTEXT : 0;
    const tail = beforeAt < before.length || afterAt < after.length ? CONTEXT : 0;
    const common = after.slice(afterStart, afterAt);
    if (length > head + tail + 1) {
      add("unchanged", common.slice(0, head));
      add("gap", [count(length - head - tail, "unchanged line")]);
      add("unchanged", common.slice(length - tail));
    } else add("unchanged", common);
  };
  diffSequence(before.length, after.length, (a, b) => left![a] === right![b], addRun);
  addRun(0, before.length, after.length);
  return lines;
}
