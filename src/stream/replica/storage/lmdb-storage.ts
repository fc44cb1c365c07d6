// Implements VersionStorage and FollowerStorage on LMDB.
import { PartitionState } from "../../../generated/PartitionState.js";
import { sameBytes } from "../../bytes.js";
import type { Engine, Rows } from "../../log/engine.js";
import * as layout from "./rows.js";
import {
  type Checkpoint,
  CheckpointMoved,
  type FollowerStorage,
  type StagedRecord,
  type Update,
  type VersionStorage,
} from "./storage.js";
import { VersionedRows } from "./versioned-rows.js";

/** The size of a transaction, which bounds memory and how long the write lock is held. */
const COMMIT_BYTES = 8 * 2 ** 20;
/** A settling transaction ends at the first bucket boundary after this many bytes, or mid-bucket at the maximum. */
const SETTLE_BYTES = 2 * 2 ** 20;
const MAX_SETTLE_BYTES = 32 * 2 ** 20;
/** A bucket's buffer is used again after a commit unless it has grown past this. */
const MAX_IDLE_BYTES = 64 * 1024;
/** A staged record's header has its producer and the lengths of its row's key and value. A delete has no value. */
const HEADER_BYTES = 10;

interface Bucket {
  bytes: Buffer;
  length: number;
}

interface StagedRow {
  readonly key: Buffer;
  readonly value: Uint8Array;
}

function applyStaged(rows: Rows<Buffer>, staged: Buffer, { producerRecordCounts }: PartitionState): void {
  const { buffer, byteOffset } = staged;
  for (let at = 0; at < staged.length;) {
    const isLost = producerRecordCounts[staged.readUInt32BE(at)]?.lost;
    const keyStart = at + HEADER_BYTES;
    const keyEnd = keyStart + staged.readUInt16BE(at + 4);
    at = keyEnd + staged.readUInt32BE(at + 6);
    if (isLost) continue;
    const key = staged.subarray(keyStart, keyEnd);
    // A plain view costs less to make than a Buffer.
    if (at > keyEnd) rows.putSync(key, new Uint8Array(buffer, byteOffset + keyEnd, at - keyEnd));
    else rows.removeSync(key);
  }
}

function nextToSettle(rows: Rows<Buffer>, partition: number): { staged: StagedRow[]; isLast: boolean } {
  const staged: StagedRow[] = [];
  let bytes = 0;
  let bucket: number | undefined;
  for (const row of rows.getRange(layout.stagedRange(partition))) {
    if (bytes >= (layout.bucketIn(row.key) === bucket ? MAX_SETTLE_BYTES : SETTLE_BYTES))
      return { staged, isLast: false };
    staged.push(row);
    bytes += row.value.length;
    bucket = layout.bucketIn(row.key);
  }
  return { staged, isLast: true };
}

export class LmdbStorage implements VersionStorage, FollowerStorage {
  private readonly engine: Engine<Buffer>;
  private readonly partitionCount: number;
  private readonly states: VersionedRows<PartitionState>;
  private readonly seen = new Map<number, Uint8Array | undefined>();
  /** The staged records, by partition and then by bucket. */
  private readonly buckets: (Bucket | undefined)[][];
  private stagedBytes = 0;

  constructor(engine: Engine<Buffer>, partitionCount: number, states = new VersionedRows(PartitionState)) {
    this.engine = engine;
    this.partitionCount = partitionCount;
    this.states = states;
    this.buckets = Array.from({ length: partitionCount }, () => []);
  }

  get isFull(): boolean {
    return this.stagedBytes >= COMMIT_BYTES;
  }

  checkpoint(partition: number): Checkpoint | undefined {
    return this.engine.read((rows) => {
      const bytes = rows.get(layout.checkpointKey(partition));
      this.seen.set(partition, bytes);
      return bytes && { state: this.states.parse(rows, bytes), writtenAt: bytes[1]! };
    });
  }

  stage({ partition, producer, key, put }: StagedRecord): void {
    const number = layout.bucketOf(key, this.partitionCount);
    const keyBytes = layout.recordKeyBytes(key);
    const valueBytes = put ? layout.recordValueBytes(key, put.value) : 0;
    const size = HEADER_BYTES + keyBytes + valueBytes;
    const bucket = (this.buckets[partition]![number] ??= { bytes: Buffer.alloc(0), length: 0 });
    const at = bucket.length;
    if (at + size > bucket.bytes.length) {
      const larger = Buffer.allocUnsafeSlow(Math.max(at + size, 2 ** (32 - Math.clz32(at))));
      bucket.bytes.copy(larger, 0, 0, at);
      bucket.bytes = larger;
    }
    const { bytes } = bucket;
    bytes.writeUInt32BE(producer, at);
    bytes.writeUInt16BE(keyBytes, at + 4);
    bytes.writeUInt32BE(valueBytes, at + 6);
    layout.writeRecordKey(bytes, at + HEADER_BYTES, partition, number, key);
    if (put) layout.writeRecordValue(bytes, at + HEADER_BYTES + keyBytes, key, put);
    bucket.length += size;
    this.stagedBytes += size;
  }

  commit(states: readonly PartitionState[]): void {
    const written = this.engine.write((rows) =>
      states.map((state) => {
        const { partition, position } = state;
        this.requireUnmoved(rows, partition);
        for (const [number, bucket] of this.buckets[partition]!.entries()) {
          if (!bucket?.length) continue;
          rows.putSync(layout.stagedKey(partition, number, position), bucket.bytes.subarray(0, bucket.length));
        }
        return this.states.put(rows, layout.checkpointKey(partition), state);
      }),
    );
    for (const [index, { partition }] of states.entries()) {
      this.seen.set(partition, written[index]);
      this.buckets[partition] = this.buckets[partition]!.map((bucket) =>
        bucket && bucket.bytes.length <= MAX_IDLE_BYTES ? { bytes: bucket.bytes, length: 0 } : undefined,
      );
    }
    this.stagedBytes = 0;
  }

  settle(ready: PartitionState): boolean {
    const { partition } = ready;
    return this.engine.write((rows) => {
      this.requireUnmoved(rows, partition);
      const { staged, isLast } = nextToSettle(rows, partition);
      for (const { key, value } of staged) {
        applyStaged(rows, value as Buffer, ready);
        rows.removeSync(key);
      }
      if (isLast) this.states.put(rows, layout.checkpointKey(partition), ready);
      return isLast;
    });
  }

  snapshot(partition: number, sourceLogId: string): Uint8Array | undefined {
    return this.engine.read((rows) => rows.get(layout.snapshotKey(partition, sourceLogId)));
  }

  apply({ state, records, snapshots }: Update): void {
    const { partition } = state;
    const written = this.engine.write((rows) => {
      this.requireUnmoved(rows, partition);
      for (const { key, put } of records) {
        const rowKey = layout.recordKey(key, this.partitionCount);
        if (put) rows.putSync(rowKey, layout.recordValue(key, put));
        else rows.removeSync(rowKey);
      }
      for (const [logId, bytes] of snapshots) rows.putSync(layout.snapshotKey(partition, logId), bytes);
      return this.states.put(rows, layout.checkpointKey(partition), state);
    });
    this.seen.set(partition, written);
  }

  private requireUnmoved(rows: Rows<Buffer>, partition: number): void {
    if (!sameBytes(rows.get(layout.checkpointKey(partition)), this.seen.get(partition))) throw new CheckpointMoved();
  }
}
