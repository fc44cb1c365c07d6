import { LogError } from "../errors.js";
import type { Batch, Log } from "./log.js";

export interface ScanOptions {
  readonly signal?: AbortSignal | undefined;
  readonly topicId?: string | undefined;
}

/**
 * Reads several partitions with one reader, each from its offset until `take` returns true for one of its batches.
 * Every partition must have something to read. It ends without an error when the signal aborts.
 */
export async function scan(
  log: Log,
  topic: string,
  from: ReadonlyMap<number, number>,
  { signal, topicId }: ScanOptions,
  take: (batch: Batch) => Promise<boolean> | boolean,
): Promise<void> {
  const open = new Set(from.keys());
  if (open.size === 0) return;
  const reader = log.read(topic, from, signal, topicId);
  for await (const batch of reader) {
    if (!open.has(batch.partition) || !(await take(batch))) continue;
    open.delete(batch.partition);
    if (open.size === 0) return;
    reader.pause(batch.partition);
  }
  if (!signal?.aborted) throw new LogError("LOG_CLOSED", `${log.name} was closed while ${topic} was being read.`);
}
