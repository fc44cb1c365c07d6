// Tracks a consumer's position in each partition, and converts it to and from a checkpoint or a group's offsets.
import { types } from "node:util";
import type { Landmark } from "../../generated/ConsumerCheckpoint.js";
import { PartitionState } from "../../generated/PartitionState.js";
import type { Committed, Extent, Log, LoggedMessage } from "../log/log.js";
import { type Checkpoint, landmarkOf, writeCheckpoint } from "./checkpoint.js";
import type { Start } from "./consumer-options.js";
import type { ChangeReader, Format } from "./format.js";

const METADATA_PREFIX = "avrolve:";
/** This many producers always fit into the metadata of a committed offset. */
const MAX_METADATA_PRODUCERS = 40;

export function initialState(topic: string, partition: number, offset: number): PartitionState {
  const position = BigInt(offset);
  return PartitionState.create({ storeName: topic, storeVersion: 0, partition, position, joinedLate: offset > 0 });
}

/** Resolves the option `from` to an offset for each partition. */
export async function startOffsets(
  log: Log,
  topic: string,
  extents: readonly Extent[],
  from: Start,
): Promise<number[]> {
  if (types.isDate(from)) return log.offsetsAt(topic, from.getTime());
  return extents.map((extent, partition) => {
    if (typeof from === "string") return extent[from];
    return typeof from === "number" ? from : (from[partition] ?? extent.start);
  });
}

/**
 * Encodes what the group's next member needs to continue checking sequence numbers. If there are too many producers, it
 * keeps those in the middle of a chunked value, and then the most recent.
 */
function metadataOf(state: PartitionState): string {
  if (state.producers.length === 0) return "";
  const rank = ({ firstChunkOffset }: PartitionState["producers"][number]): number => Number(firstChunkOffset !== null);
  const producers = state.producers
    .toSorted((a, b) => rank(a) - rank(b) || Number(b.idleMillis - a.idleMillis))
    .slice(-MAX_METADATA_PRODUCERS);
  const dropsProducers = producers.length < state.producers.length || state.forgotten.length > 0;
  const joined = dropsProducers ? { joinedLate: true, joinClock: null } : {};
  const blank = { storeName: "", envelopeSchemas: [], valueSchemas: [], forgotten: [] };
  const bytes = PartitionState.serialize({ ...state, ...blank, ...joined, producers });
  return METADATA_PREFIX + Buffer.from(bytes).toString("base64");
}

/**
 * Restores a partition's state from a committed offset. Metadata is ignored if it comes from another client, from a
 * later release or from before a reset of the offset. The consumer then counts as starting part-way.
 */
function stateAt(topic: string, partition: number, { offset, metadata }: Committed): PartitionState {
  try {
    if (metadata.startsWith(METADATA_PREFIX)) {
      const state = PartitionState.deserialize(Buffer.from(metadata.slice(METADATA_PREFIX.length), "base64"));
      if (state.position === BigInt(offset) && state.partition === partition) return { ...state, storeName: topic };
    }
  } catch {
    // Metadata that cannot be decoded counts as none.
  }
  return initialState(topic, partition, offset);
}

interface Partition<C> {
  /** The state from which the reader started. */
  readonly saved: PartitionState;
  /** This is undefined if the consumer does not read the partition. */
  readonly reader: ChangeReader<C> | undefined;
  /** The landmark from the checkpoint, which stands until a message has been read. */
  readonly landmark?: Landmark | undefined;
  /** The last message that the reader has advanced past. */
  last?: LoggedMessage | undefined;
}

export class Positions<C> {
  private readonly start: Checkpoint;
  private readonly format: Format<C>;
  private readonly wanted: readonly number[] | undefined;
  private readonly partitions: Partition<C>[] = [];
  /** The message that has been read but is not done yet. `partition` is the partition that it came from. */
  private message: LoggedMessage | undefined;
  private partition = 0;
  /** If `checkpoint` has advanced past that message, this is the partition's earlier state, which `rewind` restores. */
  private beforeCheckpoint: Partition<C> | undefined;

  /** `wanted` lists the partitions to read. If it is undefined, all are read. */
  constructor(start: Checkpoint, format: Format<C>, wanted: readonly number[] | undefined) {
    this.start = start;
    this.format = format;
    this.wanted = wanted;
    const landmarks = new Map(start.landmarks.map((landmark) => [landmark.partition, landmark]));
    for (const state of start.states) this.add(state, landmarks.get(state.partition));
  }

  get partitionCount(): number {
    return this.partitions.length;
  }

  get hasUnfinished(): boolean {
    return this.message !== undefined;
  }

  readerOf(partition: number): ChangeReader<C> {
    return this.partitions[partition]!.reader!;
  }

  /** Returns the next offset of each partition that the consumer reads. */
  offsets(): Map<number, number> {
    return new Map(this.partitions.flatMap(({ reader }, at) => (reader ? [[at, reader.position]] : [])));
  }

  /** Adds the partitions that the topic has gained, which are read from their start. */
  addNewPartitions(extents: readonly Extent[]): void {
    for (const { start } of extents.slice(this.partitionCount))
      this.add(initialState(this.start.topic, this.partitionCount, start));
  }

  /** Notes that a message has been read, and is about to be handled. */
  begin(partition: number, message: LoggedMessage): void {
    this.partition = partition;
    this.message = message;
  }

  /** Marks the message that was passed to `begin` as done. */
  finish(): void {
    if (!this.beforeCheckpoint) this.advance();
    this.message = this.beforeCheckpoint = undefined;
  }

  /** Abandons the message that was passed to `begin`, so that it is read again. */
  rewind(): void {
    const { beforeCheckpoint } = this;
    if (beforeCheckpoint)
      this.partitions[this.partition] = { ...beforeCheckpoint, reader: this.format.readerAt(beforeCheckpoint.saved) };
    this.message = this.beforeCheckpoint = undefined;
  }

  seek(partition: number, offset: number): void {
    const saved = initialState(this.start.topic, partition, offset);
    this.partitions[partition] = { saved, reader: this.format.readerAt(saved) };
  }

  /** Switches to these partitions. Each resumes at the group's offset, or else where the consumer would start. */
  assign(assigned: readonly number[], committed: ReadonlyMap<number, Committed>): void {
    this.message = undefined;
    const taken = new Set(assigned);
    for (const [partition, { saved: first }] of this.partitions.entries()) {
      const found = committed.get(partition);
      const saved = found ? stateAt(this.start.topic, partition, found) : first;
      this.partitions[partition] = { saved, reader: taken.has(partition) ? this.format.readerAt(saved) : undefined };
    }
  }

  /** Returns the offset and metadata to commit, which cover only the records that are done. */
  committed(partition: number): Committed {
    const state = this.stateOf(this.partitions[partition]!);
    return { offset: Number(state.position), metadata: metadataOf(state) };
  }

  /** Serializes the positions. Unlike a commit, the checkpoint also covers the message that is being handled. */
  checkpoint(): Uint8Array {
    if (this.message && !this.beforeCheckpoint) {
      const partition = this.partitions[this.partition]!;
      this.beforeCheckpoint = { ...partition, saved: this.stateOf(partition) };
      this.advance();
    }
    // All partitions share the value schemas, so only the first stores them.
    const states = this.partitions.map((partition, index) => ({
      ...this.stateOf(partition),
      valueSchemas: index === 0 ? this.format.learned() : [],
    }));
    const landmarks = this.partitions.flatMap(({ last, landmark }, index) =>
      last ? landmarkOf(index, last) : (landmark ?? []),
    );
    return writeCheckpoint({ ...this.start, states, landmarks });
  }

  private advance(): void {
    if (!this.message) return;
    const partition = this.partitions[this.partition]!;
    partition.reader!.advance();
    partition.last = this.message;
  }

  private stateOf({ saved, reader }: Partition<C>): PartitionState {
    return { ...saved, ...reader?.progress() };
  }

  private add(saved: PartitionState, landmark?: Landmark): void {
    const isWanted = this.wanted?.includes(saved.partition) ?? true;
    this.partitions.push({ saved, landmark, reader: isWanted ? this.format.readerAt(saved) : undefined });
  }
}
