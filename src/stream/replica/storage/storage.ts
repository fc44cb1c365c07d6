// All that loading a version asks of storage.
import type { PartitionState } from "../../../generated/PartitionState.js";

/** Its key and value are Avro's binary encoding. */
export interface StoredRecord {
  readonly key: Uint8Array;
  /** Which of the store's value schemas wrote it. */
  readonly valueVersion: number;
  readonly value: Uint8Array;
}

export interface Checkpoint {
  readonly state: PartitionState;
  /** The version of PartitionState that wrote it. */
  readonly writtenAt: number;
}

export interface StagedRecord {
  readonly partition: number;
  /** The producer's place in the partition's `producerRecordCounts`. */
  readonly producer: number;
  readonly key: Uint8Array;
  /** Null for a delete. */
  readonly put: { readonly valueVersion: number; readonly value: Uint8Array } | null;
}

/** Another process has committed since this one last looked. Nothing was written: start again from `checkpoint`. */
export class CheckpointMoved extends Error {
  override readonly name = "CheckpointMoved";
}

/**
 * One attempt to load a version. Records are staged until the end of the push says which producers won, and then
 * settled. Both writes throw CheckpointMoved unless the stored checkpoints are the ones that this object last saw.
 */
export interface VersionStorage {
  checkpoint(partition: number): Checkpoint | undefined;
  /** Keeps the record in memory. */
  stage(record: StagedRecord): void;
  /** Whether it is time to commit. */
  readonly isFull: boolean;
  /** Writes all that is staged and the states that cover it, in one transaction. */
  commit(states: readonly PartitionState[]): void;
  /** Applies some of the winners' staged records, in order for each key. Once none is left, it commits `ready` and says so. */
  settle(ready: PartitionState): boolean;
}

/** What one batch of a partition changes, after the end of the push. */
export interface Update {
  readonly state: PartitionState;
  /** In order. */
  readonly records: Pick<StagedRecord, "key" | "put">[];
  /** Serialized, by source log. Each replaces that source's last, and leaves the others'. */
  readonly snapshots: Map<string, Uint8Array>;
}

/** One attempt to follow a hybrid version, whose records go in place at once. */
export interface FollowerStorage extends Pick<VersionStorage, "checkpoint"> {
  snapshot(partition: number, sourceLogId: string): Uint8Array | undefined;
  /** One transaction. It throws CheckpointMoved unless the stored checkpoint is the one that this object last saw. */
  apply(update: Update): void;
}
