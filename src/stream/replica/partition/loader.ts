// Loads the partitions of a push, from their first messages to their verdicts. It reads no clock, and all its I/O is
// passed in.
import type { EndOfPush } from "../../../generated/KafkaMessageEnvelope.js";
import { type Failure, PartitionState } from "../../../generated/PartitionState.js";
import { fromHex, toHex } from "../../../wire/hex.js";
import { recordCountIn } from "../../envelope/headers.js";
import { LogError, MessageError, type MessageErrorCode } from "../../errors.js";
import type { EventListener, ReadEvent } from "../../events.js";
import type { Batch, Extent } from "../../log/log.js";
import type { Checked, Entry } from "../../read/entry.js";
import { PartitionReader } from "../../read/partition-reader.js";
import { isComplete } from "../../store/store-version.js";
import { atStage, isFinal, type Stage, stageOf } from "../stage.js";
import { type LoadParts, VersionContext } from "./context.js";
import { compareCounts, eventOf } from "./verdict.js";

const FIRST_VERSION_WITH_COUNTS = 3;

function startingState({ store, version, storage }: LoadParts, partition: number): PartitionState {
  const saved = storage.checkpoint(partition);
  // An old checkpoint without counts is ignored, and the partition is read again. Staging a record twice does no harm.
  if (saved && (saved.writtenAt >= FIRST_VERSION_WITH_COUNTS || isFinal(stageOf(saved.state)))) return saved.state;
  return PartitionState.create({ storeName: store.storeName, storeVersion: version.storeVersion, partition });
}

interface Tally {
  readonly index: number;
  readonly producerId: Uint8Array;
  records: number;
  lost: boolean;
}

class PartitionLoad {
  readonly partition: number;
  private readonly context: VersionContext<LoadParts>;
  private readonly reader: PartitionReader;
  private readonly tallies = new Map<string, Tally>();
  /** The part of the partition's state that neither the reader nor the tallies track. */
  private readonly base: PartitionState;

  constructor(context: VersionContext<LoadParts>, partition: number) {
    const { log } = context.parts;
    this.partition = partition;
    this.context = context;
    this.base = startingState(context.parts, partition);
    this.reader = new PartitionReader(this.base, {
      log,
      topic: context.topic,
      partition,
      chunks: context.chunks,
      producerMaxAgeMillis: context.producerMaxAgeMillis,
      onFault: this.failWith,
    });
    for (const [index, { producerId, recordCount, lost }] of this.base.producerRecordCounts.entries()) {
      this.tallies.set(toHex(producerId), { index, producerId, records: Number(recordCount), lost });
    }
  }

  get position(): number {
    return this.reader.position;
  }

  get stage(): Stage {
    return stageOf(this.base);
  }

  /** Returns a checkpoint that covers exactly the records that have been staged. */
  state(): PartitionState {
    const producerRecordCounts = Array.from(this.tallies.values(), ({ producerId, records, lost }) => ({
      producerId,
      recordCount: BigInt(records),
      lost,
    }));
    const batchPushRecordCount = producerRecordCounts.reduce((sum, { recordCount }) => sum + recordCount, 0n);
    return { ...this.base, ...this.reader.progress(), producerRecordCounts, batchPushRecordCount };
  }

  /**
   * Stages a batch. A fault in the push fails the partition. An error that is thrown is the replica's own, and nothing
   * may be committed after it.
   */
  async take(batch: Batch): Promise<ReadEvent> {
    const { reader, context } = this;
    for (const message of batch.messages) {
      let entry = reader.inspect(message);
      if (entry.type === "unassembled") entry = await reader.rereadChunks(entry);
      if (entry.type === "put" && !context.knows(entry.valueVersion)) await context.refresh();
      if (this.stage === "loading") {
        if (entry.type === "put" || entry.type === "delete") this.put(entry);
        else if (entry.type === "control") await this.control(entry);
      }
      reader.advance(entry);
      // Whatever follows the end of the push, such as a losing attempt's records, is never staged.
      if (this.stage !== "loading") return reader.endBatch({ ...batch, next: reader.position, end: reader.position });
    }
    return reader.endBatch(batch);
  }

  fail(code: string, problem: string): void {
    this.failWith({ code, message: `${this.context.topic}, partition ${this.partition}: ${problem}` });
  }

  private readonly failWith = ({ code, message }: Failure): void => {
    Object.assign(this.base, atStage("failed"));
    this.base.failure ??= { code, message };
  };

  private failAt(entry: Checked, code: MessageErrorCode, problem: string): void {
    this.failWith(new MessageError(code, this.reader.placeOf(entry), problem));
  }

  private put(entry: Extract<Entry, { type: "put" | "delete" }>): void {
    const problem = this.context.problemWith(entry, this.partition);
    if (problem !== undefined) {
      this.failAt(entry, "UNREADABLE_RECORD", problem);
      return;
    }
    let tally = this.tallies.get(entry.producer);
    if (!tally) {
      tally = { index: this.tallies.size, producerId: fromHex(entry.producer), records: 0, lost: false };
      this.tallies.set(entry.producer, tally);
    }
    const put = entry.type === "put" ? entry : null;
    this.context.parts.storage.stage({ partition: this.partition, producer: tally.index, key: entry.key, put });
    tally.records++;
  }

  private async control(entry: Checked): Promise<void> {
    const { payload } = entry.envelope;
    if (payload.type !== "StartOfPush" && payload.type !== "EndOfPush") return;
    const { pushId } = this.context.parts.version;
    if (payload.value.pushId !== pushId) {
      const problem = `this ${payload.type} is of the push ${payload.value.pushId}, but ${pushId} holds the version.`;
      this.failAt(entry, "FOREIGN_PUSH", problem);
      return;
    }
    this.base.pushId = pushId;
    if (payload.type === "EndOfPush") await this.verifyCounts(entry, payload.value);
  }

  private async verifyCounts(entry: Checked, { taskCounts }: EndOfPush): Promise<void> {
    let expected: bigint | undefined;
    try {
      expected = recordCountIn(entry.message.headers, this.reader.placeOf(entry));
    } catch (error) {
      this.failWith(error as MessageError);
      return;
    }
    const { producerRecordCounts, countVerdict, deficit } = compareCounts(
      this.state().producerRecordCounts,
      taskCounts,
      expected,
    );
    if (deficit !== undefined && (await this.context.refresh()).batchPushRecordCountVerificationEnabled) {
      this.fail("RECORD_COUNT_DEFICIT", deficit);
    }
    for (const tally of this.tallies.values()) tally.lost = producerRecordCounts[tally.index]!.lost;
    this.base.endOfPushOffset = BigInt(entry.message.offset);
    this.base.expectedRecordCount = expected ?? null;
    this.base.countVerdict = countVerdict;
  }
}

export interface LoadOptions extends LoadParts {
  readonly partitions: readonly number[];
  /** The offsets to read up to. They must be read after `version`, so that they cover all of a complete push. */
  readonly extents: readonly Extent[];
  /** Stops the load, which commits what it has read and returns. */
  readonly signal?: AbortSignal | undefined;
  readonly onEvent?: EventListener | undefined;
  /** Called after each transaction that settles records, to let other work run. */
  readonly yieldToOthers?: (() => Promise<void>) | undefined;
}

function hasFailed({ stage }: PartitionLoad): boolean {
  return stage === "failed";
}

async function read(loads: readonly PartitionLoad[], topic: string, options: LoadOptions): Promise<void> {
  const { log, version, storage, extents, signal, onEvent } = options;
  const behind = new Map<number, PartitionLoad>();
  const changed = new Set<PartitionLoad>();
  const updateProgress = (load: PartitionLoad): void => {
    if (load.stage === "loading" && load.position < extents[load.partition]!.end) {
      behind.set(load.partition, load);
      return;
    }
    behind.delete(load.partition);
    if (load.stage !== "loading" || !isComplete(version)) return;
    const { batchPushRecordCount } = load.state();
    load.fail("END_OF_PUSH_MISSING", `the push is complete, but stops here after ${batchPushRecordCount} records.`);
    changed.add(load);
  };
  const commit = (): void => {
    if (changed.size > 0) storage.commit(Array.from(changed, (load) => load.state()));
    changed.clear();
  };

  for (const load of loads) {
    const { start } = extents[load.partition]!;
    if (load.stage === "loading" && load.position < start) {
      load.fail("MISSING_DATA", `the log no longer has offsets ${load.position} to ${start - 1}.`);
      changed.add(load);
    }
    updateProgress(load);
  }
  if (behind.size > 0 && !loads.some(hasFailed)) {
    const from = new Map(Array.from(behind, ([partition, load]) => [partition, load.position]));
    const reader = log.read(topic, from, signal);
    let isDone = false;
    for await (const batch of reader) {
      const load = behind.get(batch.partition);
      if (!load) continue;
      const event = await load.take(batch);
      onEvent?.(event);
      changed.add(load);
      updateProgress(load);
      isDone = behind.size === 0 || hasFailed(load);
      if (isDone) break;
      if (!behind.has(batch.partition)) reader.pause(batch.partition);
      if (storage.isFull) commit();
    }
    if (!isDone && !signal?.aborted) throw new LogError("LOG_CLOSED", `${log.name} was closed during the ingest.`);
  }
  commit();
}

/**
 * Loads partitions from their checkpoints, as far as the log allows. It stops at the first partition that fails, since
 * the version can then never be served.
 */
export async function loadPartitions(options: LoadOptions): Promise<void> {
  const { version, storage, signal, onEvent, yieldToOthers } = options;
  const context = new VersionContext(options);
  const all = options.partitions.map((partition) => new PartitionLoad(context, partition));
  const loads = all.filter(({ stage }) => !isFinal(stage));
  await read(loads, context.topic, options);
  for (const load of loads.filter(hasFailed)) onEvent?.(eventOf(load.state()));
  if (all.some(hasFailed)) return;
  for (const load of loads.filter(({ stage }) => stage === "settling")) {
    const settled = { ...load.state(), ...atStage(version.hybrid ? "replaying" : "ready") };
    for (let isDone = false; !isDone && !signal?.aborted; await yieldToOthers?.()) {
      isDone = storage.settle(settled);
      if (isDone && stageOf(settled) === "ready") onEvent?.(eventOf(settled));
    }
  }
}
