// The interfaces through which loaders and followers use storage.
import type { PartitionState } from "../../../generated/PartitionState.js";

/** A record whose key and value are in Avro's binary encoding. */
export interface StoredRecord {
  readonly key: Uint8Array;
  /** The number of the store's value schema that wrote the value. */
  readonly valueVersion: number;
  readonly value: Uint8Array;
}

export interface Checkpoint {
  readonly state: PartitionState;
  /** The version of PartitionState that wrote the checkpoint. */
  readonly writtenAt: number;
}

export interface StagedRecord {
  readonly partition: number;
  /** The producer's index in the partition's `producerRecordCounts`. */
  readonly producer: number;
  readonly key: Uint8Array;
  /** The value to put, or null for a delete. */
  readonly put: { readonly valueVersion: number; readonly value: Uint8Array } | null;
}

/**
 * Thrown if another process has committed since this one read the checkpoint. Nothing was written, so read it again.
 */
export class CheckpointMoved extends Error {
  override readonly name = "CheckpointMoved";
}

/**
 * The storage for one attempt to load a version. Records are staged until the end of the push says which producers won,
 * and are then settled into place. `commit` and `settle` throw CheckpointMoved unless the stored checkpoints are the
 * ones that this object last saw.
 */
export interface VersionStorage {
  checkpoint(partition: number): Checkpoint | undefined;
  /** Keeps the record in memory until the next commit. */
  stage(record: StagedRecord): void;
  /** True once enough is staged that it is time to commit. */
  readonly isFull: boolean;
  /** Writes all that is staged and the states that cover it, in one transaction. */
  commit(states: readonly PartitionState[]): void;
  /**
   * Puts some of the winners' staged records in place, in order for each key. Once none is left, it commits `ready` and
   * returns true.
   */
  settle(ready: PartitionState): boolean;
}

/** The changes that one batch makes to a partition, after the end of the push. */
export interface Update {
  readonly state: PartitionState;
  /** The puts and deletes, in order. */
  readonly records: Pick<StagedRecord, "key" | "put">[];
  /** Serialized snapshots, by the source's log id. Each replaces only that source's previous snapshot. */
  readonly snapshots: Map<string, Uint8Array>;
}

/** The storage for one attempt to follow a hybrid version. Its records go into place at once. */
export interface FollowerStorage extends Pick<VersionStorage, "checkpoint"> {
  snapshot(partition: number, sourceLogId: string): Uint8Array | undefined;
  /**
   * Writes an update in one transaction. It throws CheckpointMoved unless the stored checkpoint is the one last seen.
   */
  apply(update: Update): void;
}
