// Puts a store's settings and a push's size into words, for several commands.
import { count } from "../../report/terminal.js";
import type { PushSize, StoreStatus } from "../../stream/index.js";
import { describeVersions } from "../../tree/load/layout.js";
import { durationOf } from "../stream/values.js";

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

export function listOf(noun: string, numbers: readonly number[]): string {
  return `${noun}${numbers.length === 1 ? "" : "s"} ${describeVersions(numbers, "")}`;
}

function hybridParts(hybrid: NonNullable<StoreStatus["hybrid"]>): string[] {
  const { rewindMillis, sourceLogIds, snapshotsEnabled, snapshotIntervalBytes } = hybrid;
  return [
    `real-time writes from ${count(sourceLogIds.length || 1, "log")} with a rewind of ${durationOf(rewindMillis)}`,
    snapshotsEnabled ? `a snapshot every ${snapshotIntervalBytes} bytes` : "no snapshots",
  ];
}

export function settingsLine(store: StoreStatus): string {
  const { partitions, valueSchemas, retainedVersionCount, maxMessageBytes, producerMaxAgeMillis } = store;
  return [
    count(partitions, "partition"),
    count(valueSchemas.length, "value schema"),
    `record counts ${store.batchPushRecordCountVerificationEnabled ? "verified" : "not verified"}`,
    `${count(retainedVersionCount, "version")} retained`,
    `messages up to ${maxMessageBytes} bytes`,
    ...(producerMaxAgeMillis === null ? [] : [`producers remembered for ${durationOf(producerMaxAgeMillis)}`]),
    ...(store.maxShrinkPercent === null ? [] : [`a shrink of at most ${store.maxShrinkPercent}%`]),
    ...(store.hybrid ? hybridParts(store.hybrid) : []),
  ].join(", ");
}
