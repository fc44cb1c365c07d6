// How the embedded log stores topics and messages as rows. test/stored/README.md lists the keys.
import { scratchEncoder } from "../../../codec/scratch.js";
import { LogBatch, type LogHeader } from "../../../generated/LogBatch.js";
import { LogTopic } from "../../../generated/LogTopic.js";
import { isTopicName, messageBytes } from "../checks.js";
import type { Rows } from "../engine.js";
import { BadRowError } from "../folder.js";
import type { Extent, Header, LoggedMessage, Message } from "../log.js";

export const FORMAT = 2;
/** A row takes no more messages once it has this many bytes. */
const ROW_BYTES = 128 * 1024;
/** Each message counts as this much more than its bytes, so that empty messages also fill a row. */
const MESSAGE_OVERHEAD = 16;
/** How many rows one transaction deletes. It is few, so that the write lock is held only briefly. */
const SWEEP_ROWS = 256;
const EXTENT_BYTES = 16;
const NO_HEADERS: never[] = [];
const NO_BYTES = new Uint8Array();

/** Serializes into a reused buffer, which is safe because LMDB copies a row when it is put. */
const serializeBatch = scratchEncoder<LogBatch>({
  encode: LogBatch.serialize,
  encodeInto: (batch, target) => {
    target.set([LogBatch.magicByte, LogBatch.version]);
    return LogBatch.encodeInto(batch, target, 2);
  },
});

export function decodeRow<T>(protocol: { name: string; deserialize: (row: Uint8Array) => T }, row: Uint8Array): T {
  try {
    return protocol.deserialize(row);
  } catch (cause) {
    throw new BadRowError(`a ${protocol.name} row cannot be read`, { cause });
  }
}

export function findTopic(rows: Rows, name: string): LogTopic | undefined {
  const row = isTopicName(name) ? rows.get(["topic", name]) : undefined;
  return row && decodeRow(LogTopic, row);
}

export function topicNames(rows: Rows, prefix: string): string[] {
  const keys = rows.getKeys({ start: ["topic"], end: ["topic", "~"] });
  return Array.from(keys, (key) => (key as string[])[1]!).filter((name) => name.startsWith(prefix));
}

/** One row holds all of a topic's extents, so that reading them is cheap however many partitions it has. */
function extentsRow(rows: Rows, { id }: LogTopic): Buffer | undefined {
  return rows.get([id, "extents"]) as Buffer | undefined;
}

/** A topic last written in format 1 has no row of extents. It was never trimmed, and its last key gives its end. */
function extentIn(row: Buffer | undefined, rows: Rows, { id }: LogTopic, partition: number): Extent {
  const at = partition * EXTENT_BYTES;
  if (row) return { start: row.readDoubleBE(at), end: row.readDoubleBE(at + EXTENT_BYTES / 2) };
  const [last] = rows.getKeys({ start: [id, partition, Infinity], end: [id, partition], reverse: true, limit: 1 });
  return { start: 0, end: last === undefined ? 0 : endOffsetOf(last) };
}

export function extentOf(rows: Rows, topic: LogTopic, partition: number): Extent {
  return extentIn(extentsRow(rows, topic), rows, topic, partition);
}

export function extentsOf(rows: Rows, topic: LogTopic): Extent[] {
  const row = extentsRow(rows, topic);
  return Array.from({ length: topic.partitions }, (_, partition) => extentIn(row, rows, topic, partition));
}

export function putExtents(rows: Rows, { id }: LogTopic, extents: readonly Extent[]): void {
  const row = Buffer.alloc(extents.length * EXTENT_BYTES);
  let at = 0;
  for (const { start, end } of extents) at = row.writeDoubleBE(end, row.writeDoubleBE(start, at));
  rows.putSync([id, "extents"], row);
}

/** Returns bytes that change with every append to the topic. Format 1 has a row just for that. */
export function stampOf(rows: Rows, topic: LogTopic): Uint8Array | undefined {
  return extentsRow(rows, topic) ?? rows.get([topic.id, "stamp"]);
}

function storedHeader([name, value]: Header): LogHeader {
  return { name, value: value ?? NO_BYTES, isNull: value === null };
}

function loggedHeader({ name, value, isNull }: LogHeader): Header {
  return [name, isNull ? null : value];
}

/** Stores messages from `start`, which is the partition's end. The caller then moves the end with `putExtents`. */
export function putMessages(
  rows: Rows,
  topic: LogTopic,
  partition: number,
  start: number,
  messages: readonly Message[],
): void {
  for (let index = 0; index < messages.length;) {
    const batch: LogBatch = { messages: [], appendedAt: Date.now() };
    for (let bytes = 0; bytes < ROW_BYTES && index < messages.length; index++) {
      const message = messages[index]!;
      const headers = message.headers.length ? message.headers.map(storedHeader) : NO_HEADERS;
      const timestamp = (message.timestamp ?? -1) < 0 ? null : message.timestamp!;
      batch.messages.push({ key: message.key, value: message.value, headers, timestamp });
      bytes += messageBytes(message) + MESSAGE_OVERHEAD;
    }
    rows.putSync([topic.id, partition, start + index], serializeBatch(batch));
  }
}

/** Returns about one row's worth of messages from `offset` on, which must be below the partition's end. */
export function getMessages(rows: Rows, { id }: LogTopic, partition: number, offset: number): LoggedMessage[] {
  const found: LoggedMessage[] = [];
  let bytes = 0;
  for (const row of rows.getRange({ start: [id, partition, offset + 1], end: [id, partition, Infinity] })) {
    const { messages, appendedAt } = decodeRow(LogBatch, row.value);
    let next = endOffsetOf(row.key) - messages.length;
    if (next > offset + found.length) break;
    for (const { key, value, headers, timestamp } of messages) {
      const pairs = headers.length ? headers.map(loggedHeader) : NO_HEADERS;
      if (next >= offset) found.push({ key, value, headers: pairs, offset: next, timestamp: timestamp ?? appendedAt });
      next++;
    }
    bytes += row.value.length + messages.length * MESSAGE_OVERHEAD;
    if (bytes >= ROW_BYTES) break;
  }
  if (found.length === 0) throw new BadRowError(`the row of offset ${offset} in partition ${partition} is missing`);
  return found;
}

/** Removes some rows that lie wholly below their partition's start. It returns the partitions that may have more. */
export function sweepTrimmed(rows: Rows, topic: LogTopic, partitions: readonly number[]): number[] {
  const extents = extentsOf(rows, topic);
  let limit = SWEEP_ROWS;
  for (const [index, partition] of partitions.entries()) {
    const end = [topic.id, partition, extents[partition]!.start + 1];
    const keys = [...rows.getKeys({ start: [topic.id, partition], end, limit })];
    for (const key of keys) rows.removeSync(key);
    limit -= keys.length;
    if (limit === 0) return partitions.slice(index);
  }
  return [];
}

/** Removes some rows of a deleted topic. It returns false if there were none left. */
export function sweepDeleted(rows: Rows): boolean {
  const [mark] = rows.getKeys({ start: ["deleted"], end: ["deleted", "~"], limit: 1 });
  if (mark === undefined) return false;
  const id = (mark as string[])[1]!;
  const keys = [...rows.getKeys({ start: [id], end: [id, "~"], limit: SWEEP_ROWS })];
  for (const key of keys.length > 0 ? keys : [mark]) rows.removeSync(key);
  return true;
}

/** The key of a row of messages is the topic's id, the partition, and the offset after the row's last message. */
function endOffsetOf(key: unknown): number {
  return (key as number[])[2]!;
}
