// Lays out the rows of a version's database. test/stored/README.md lists them.
import { createHash } from "node:crypto";
import { partitionOf } from "../../envelope/keys.js";
import type { StoredRecord } from "./storage.js";

export const FORMAT = 2;

const CHECKPOINT = 0;
const RECORD = 1;
const STAGED = 2;
const SNAPSHOT = 3;
/**
 * A version's keys are spread over about this many buckets, each a range of rows. Records arrive in any order, and
 * putting each in its place at once would touch a page of the file apiece. They are settled a bucket at a time instead.
 */
const BUCKETS = 256;
/** A row's key starts with a tag, the partition and the bucket. */
const PREFIX_BYTES = 4;
/** A longer key is stored under its SHA-256, since LMDB guarantees only 511 bytes for a key. */
const MAX_PLAIN_KEY_BYTES = 500;
const PLAIN = 0;
const HASHED = 1;
const HASH_BYTES = 32;

export interface Range {
  readonly start: Buffer;
  readonly end: Buffer;
}

function prefix(tag: number, partition: number): Buffer {
  return Buffer.from([tag, partition >> 8, partition & 0xff]);
}

export function checkpointKey(partition: number): Buffer {
  return prefix(CHECKPOINT, partition);
}

export function checkpointRange(partitionCount: number): Range {
  return { start: checkpointKey(0), end: checkpointKey(partitionCount) };
}

export function partitionIn(rowKey: Buffer): number {
  return rowKey.readUInt16BE(1);
}

export function snapshotKey(partition: number, sourceLogId: string): Buffer {
  return Buffer.concat([prefix(SNAPSHOT, partition), Buffer.from(sourceLogId)]);
}

export function recordRange(partition: number): Range {
  return { start: prefix(RECORD, partition), end: prefix(RECORD, partition + 1) };
}

export function stagedRange(partition: number): Range {
  return { start: prefix(STAGED, partition), end: prefix(STAGED, partition + 1) };
}

/** Makes a staged row's key. `position` is the checkpoint after its records, which keeps a bucket's rows in order. */
export function stagedKey(partition: number, bucket: number, position: bigint): Buffer {
  const key = Buffer.concat([prefix(STAGED, partition)], PREFIX_BYTES + 8);
  key[PREFIX_BYTES - 1] = bucket;
  key.writeBigUInt64BE(position, PREFIX_BYTES);
  return key;
}

export function bucketIn(rowKey: Buffer): number {
  return rowKey[PREFIX_BYTES - 1]!;
}

export function bucketOf(key: Uint8Array, partitionCount: number): number {
  return Math.floor(partitionOf(key, partitionCount * Math.ceil(BUCKETS / partitionCount)) / partitionCount);
}

function isLong(key: Uint8Array): boolean {
  return key.length > MAX_PLAIN_KEY_BYTES;
}

export function recordKeyBytes(key: Uint8Array): number {
  return PREFIX_BYTES + 1 + (isLong(key) ? HASH_BYTES : key.length);
}

export function writeRecordKey(to: Buffer, at: number, partition: number, bucket: number, key: Uint8Array): void {
  to[at] = RECORD;
  to[at + 1] = partition >> 8;
  to[at + 2] = partition;
  to[at + 3] = bucket;
  to[at + PREFIX_BYTES] = isLong(key) ? HASHED : PLAIN;
  to.set(isLong(key) ? createHash("sha256").update(key).digest() : key, at + PREFIX_BYTES + 1);
}

export function recordKey(key: Uint8Array, partitionCount: number): Buffer {
  const row = Buffer.allocUnsafe(recordKeyBytes(key));
  writeRecordKey(row, 0, partitionOf(key, partitionCount), bucketOf(key, partitionCount), key);
  return row;
}

export function recordValueBytes(key: Uint8Array, value: Uint8Array): number {
  return 4 + (isLong(key) ? 4 + key.length : 0) + value.length;
}

export function writeRecordValue(to: Buffer, at: number, key: Uint8Array, put: Omit<StoredRecord, "key">): void {
  at = to.writeUInt32BE(put.valueVersion, at);
  if (isLong(key)) {
    to.set(key, to.writeUInt32BE(key.length, at));
    at += 4 + key.length;
  }
  to.set(put.value, at);
}

export function recordValue(key: Uint8Array, put: Omit<StoredRecord, "key">): Buffer {
  const row = Buffer.allocUnsafe(recordValueBytes(key, put.value));
  writeRecordValue(row, 0, key, put);
  return row;
}

export function readRecord(rowKey: Buffer, row: Buffer): StoredRecord {
  const valueVersion = row.readUInt32BE(0);
  if (rowKey[PREFIX_BYTES] === PLAIN)
    return { key: rowKey.subarray(PREFIX_BYTES + 1), valueVersion, value: row.subarray(4) };
  const keyEnd = 8 + row.readUInt32BE(4);
  return { key: row.subarray(8, keyEnd), valueVersion, value: row.subarray(keyEnd) };
}

/** Returns the range of the catalog's keys that start with `text`. Those keys are ASCII. */
export function under(text: string): Range {
  return { start: Buffer.from(text), end: Buffer.from(`${text}\x7f`) };
}
