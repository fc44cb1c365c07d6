// A push's size in words.
import { count } from "../../report/terminal.js";
import type { PushSize } from "../../stream/index.js";

function change(now: number, before: number | null | undefined): string {
  if (!before) return "";
  if (now === before) return " (the same)";
  const percent = Math.abs((100 * (now - before)) / before);
  // A push that has anything left must not read as -100%.
  return ` (${now > before ? "+" : "-"}${percent < 0.1 ? "<0.1" : Math.floor(10 * percent + 1e-9) / 10}%)`;
}

/** With `before`, each figure says how it differs from that. */
export function describeSize(
  { recordCount, keyCount, isKeyCountExact, byteCount }: PushSize,
  before?: PushSize | null,
): string {
  const parts = [count(recordCount, "record") + change(recordCount, before?.recordCount)];
  if (keyCount !== null) {
    parts.push(
      `${isKeyCountExact ? "" : "about "}${count(keyCount, "distinct key")}${change(keyCount, before?.keyCount)}`,
    );
  }
  if (byteCount !== null) parts.push(count(byteCount, "byte") + change(byteCount, before?.byteCount));
  return parts.join(", ");
}
