import { PartitionState } from "../../../generated/PartitionState.js";
import { sameBytes } from "../../bytes.js";
import { Engine } from "../../log/engine.js";
import { LmdbStorage } from "./lmdb-storage.js";
import {
  checkpointKey,
  checkpointRange,
  FORMAT,
  partitionIn,
  type Range,
  readRecord,
  recordKey,
  recordRange,
} from "./rows.js";
import type { FollowerStorage, StoredRecord, VersionStorage } from "./storage.js";
import { VersionedRows } from "./versioned-rows.js";

const PAGE_BYTES = 256 * 1024;

interface Checkpoints {
  readonly commits: number;
  readonly bytes: readonly Uint8Array[];
  readonly states: readonly (PartitionState | undefined)[];
}

/** Holds one version's records and checkpoints. It has its own database, so deleting its folder frees all its space. */
export class VersionData {
  readonly partitionCount: number;
  private readonly engine: Engine<Buffer>;
  private readonly checkpoints = new VersionedRows(PartitionState);
  private lastRead: Checkpoints | undefined;

  private constructor(engine: Engine<Buffer>, partitionCount: number) {
    this.engine = engine;
    this.partitionCount = partitionCount;
  }

  static async open(path: string, partitionCount: number, create: boolean): Promise<VersionData> {
    const engine = await Engine.open<Buffer>(path, { kind: "version", format: FORMAT, create, binaryKeys: true });
    try {
      // Upgrade the format now, since an ingest might never write to a version that it serves.
      if (create) engine.upgrade();
    } catch (error) {
      engine.close();
      throw error;
    }
    return new VersionData(engine, partitionCount);
  }

  /** Makes the storage for one attempt to load or to follow. */
  storage(): VersionStorage & FollowerStorage {
    return new LmdbStorage(this.engine, this.partitionCount, this.checkpoints);
  }

  state(partition: number): PartitionState | undefined {
    return this.engine.read((rows) => {
      const bytes = rows.get(checkpointKey(partition));
      return bytes && this.checkpoints.parse(rows, bytes);
    });
  }

  /** Returns each partition's checkpoint. A checkpoint is the same object for as long as it does not change. */
  states(): readonly (PartitionState | undefined)[] {
    return this.engine.read((rows) => {
      const commits = rows.commits();
      if (commits > 0 && commits === this.lastRead?.commits) return this.lastRead.states;
      const bytes: Uint8Array[] = [];
      const states = Array<PartitionState | undefined>(this.partitionCount).fill(undefined);
      for (const { key, value } of rows.getRange(checkpointRange(this.partitionCount))) {
        const at = partitionIn(key);
        bytes[at] = value;
        states[at] = sameBytes(value, this.lastRead?.bytes[at])
          ? this.lastRead!.states[at]
          : this.checkpoints.parse(rows, value);
      }
      return (this.lastRead = { commits, bytes, states }).states;
    });
  }

  get(key: Uint8Array): StoredRecord | undefined {
    const rowKey = recordKey(key, this.partitionCount);
    const row = this.engine.read((rows) => rows.get(rowKey));
    return row && readRecord(rowKey, row as Buffer);
  }

  /** Yields a partition's records a page at a time, so that no read transaction stays open and memory stays bounded. */
  *records(partition: number): Generator<StoredRecord, void> {
    const { end, start: first } = recordRange(partition);
    for (let start: Buffer | undefined = first; start;) {
      const page: StoredRecord[] = [];
      const range: Range = { start, end };
      start = this.engine.read((rows) => {
        let bytes = 0;
        for (const { key, value } of rows.getRange(range)) {
          if (bytes >= PAGE_BYTES) return key;
          page.push(readRecord(key, value as Buffer));
          bytes += key.length + value.length;
        }
        return undefined;
      });
      yield* page;
    }
  }

  /** Throws if damage hides rows from `records`. */
  audit(): Promise<void> {
    return this.engine.audit();
  }

  /** Throws if the folder was deleted. */
  requirePresent(): void {
    this.engine.write(() => undefined);
  }

  close(): void {
    this.engine.close();
  }
}
