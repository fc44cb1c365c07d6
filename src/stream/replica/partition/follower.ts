// Follows a version topic after the end of its push. It reads no clock, and all its I/O is passed in.
import { GlobalRtDivState } from "../../../generated/GlobalRtDivState.js";
import type { Relay, SourcePosition } from "../../../generated/KafkaMessageEnvelope.js";
import { type Failure, PartitionState, type RealTimeSource } from "../../../generated/PartitionState.js";
import { DecodeError, UnknownVersionError } from "../../../wire/errors.js";
import { sourceTopicIn } from "../../envelope/headers.js";
import { LogError, MissingDataError } from "../../errors.js";
import type { EventListener, ReadEvent } from "../../events.js";
import type { Batch } from "../../log/log.js";
import { scan } from "../../log/scan.js";
import type { Checked, Entry } from "../../read/entry.js";
import { PartitionReader } from "../../read/partition-reader.js";
import { atStage, isFinal, type Stage, stageOf } from "../stage.js";
import type { FollowerStorage, Update } from "../storage/storage.js";
import type { VersionContext } from "./context.js";
import { eventOf } from "./verdict.js";

interface BatchResult extends Update {
  readonly read: ReadEvent;
  readonly faults: readonly Failure[];
}

type BatchEffects = Pick<Update, "records" | "snapshots"> & { readonly faults: Failure[] };

function noEffects(): BatchEffects {
  return { records: [], snapshots: new Map(), faults: [] };
}

/** Returns undefined if this build cannot read the snapshot, which only makes the next leader read further back. */
export function parseSnapshot(bytes: Uint8Array): GlobalRtDivState | undefined {
  try {
    return GlobalRtDivState.deserialize(bytes);
  } catch (error) {
    if (error instanceof DecodeError || error instanceof UnknownVersionError) return undefined;
    throw error;
  }
}

/** Decides who leads one partition, and passes on only what that leader wrote. */
export class Follower {
  private readonly context: VersionContext;
  private readonly reader: PartitionReader;
  /** The part of the partition's state that the reader does not track. */
  private readonly base: PartitionState;
  private effects = noEffects();
  /**
   * The end offset at the first read. A replica that starts late must reach it before it serves, or it would serve the
   * version as it was when the replay ended.
   */
  private firstEnd: number | undefined;

  /** Without a checkpoint, the follower starts at the topic's first message and skips the push's records. */
  constructor(context: VersionContext, partition: number, checkpoint: PartitionState | undefined) {
    const { log, logId, store, version } = context.parts;
    const state =
      checkpoint ??
      PartitionState.create({ storeName: store.storeName, storeVersion: version.storeVersion, partition });
    this.context = context;
    this.base = { ...state, sources: state.sources.map((source) => ({ ...source })) };
    this.reader = new PartitionReader(state, {
      log,
      topic: context.topic,
      partition,
      chunks: context.chunks,
      producerMaxAgeMillis: context.producerMaxAgeMillis,
      onFault: this.report,
      wantsInternal: logId === version.hybrid?.leaderLogId,
    });
  }

  get position(): number {
    return this.reader.position;
  }

  get stage(): Stage {
    return stageOf(this.base);
  }

  /** Returns a copy of the state, which later messages do not change. */
  state(): PartitionState {
    return { ...this.base, ...this.reader.progress(), sources: this.base.sources.map((source) => ({ ...source })) };
  }

  /** Processes a batch. An error is the replica's own and not the data's, so start again from the last checkpoint. */
  async take(batch: Batch): Promise<BatchResult> {
    const { reader, base, context } = this;
    for (const message of batch.messages) {
      let entry = reader.inspect(message);
      if (entry.type === "unassembled") entry = await reader.rereadChunks(entry);
      if ("envelope" in entry) {
        const { payload, relay } = entry.envelope;
        if (payload.type === "EndOfPush") base.endOfPushOffset ??= BigInt(message.offset);
        if (relay && this.isFromLeader(entry, relay)) {
          if (entry.type === "put" && !context.knows(entry.valueVersion)) await this.awaitSchema(entry.valueVersion);
          this.apply(entry, relay);
        }
      }
      reader.advance(entry);
    }
    const read = reader.endBatch(batch);
    this.firstEnd ??= batch.end;
    if (stageOf(base) === "replaying" && base.endOfReplayOffset !== null && reader.position >= this.firstEnd)
      Object.assign(base, atStage("ready"));
    const { effects } = this;
    this.effects = noEffects();
    return { ...effects, read, state: this.state() };
  }

  private readonly report = ({ code, message }: Failure): void => {
    this.effects.faults.push({ code, message });
    this.base.firstFault ??= { code, message };
  };

  /**
   * Updates who leads, and says whether the message is from that leader. Only a term's holder writes more than a claim,
   * so if its claim was lost, its next message counts as the claim.
   */
  private isFromLeader({ producer, afterFault, envelope: { payload } }: Checked, { term }: Relay): boolean {
    const { base } = this;
    const claim = payload.type === "Extension" ? payload.value.startOfTerm : null;
    if (term > base.leaderTerm || (term === base.leaderTerm && afterFault && !claim)) {
      if (producer !== base.leaderProducer) base.leaderId = claim?.leaderId ?? null;
      base.leaderTerm = term;
      base.leaderProducer = producer;
    }
    return term === base.leaderTerm && producer === base.leaderProducer;
  }

  /**
   * Looks for an unknown value schema. The leader knew it, so it can be missing only if a mirror has yet to copy it.
   */
  private async awaitSchema(valueVersion: number): Promise<void> {
    const { context } = this;
    await context.refresh();
    if (context.knows(valueVersion)) return;
    const problem = `${context.topic} uses value schema ${valueVersion}, which has not reached ${context.parts.log.name}.`;
    throw new LogError("LOG_UNAVAILABLE", `${problem} Is the store's mirror running?`);
  }

  private apply(entry: Extract<Entry, Checked>, { upstream }: Relay): void {
    const { payload } = entry.envelope;
    if (entry.type === "put" || entry.type === "delete") {
      this.effects.records.push({ key: entry.key, put: entry.type === "put" ? entry : null });
    } else if (entry.type === "internal") {
      this.keepSnapshot(entry.value);
    } else if (entry.type === "control" && payload.type === "Extension") {
      if (payload.value.sourcePosition) this.applySourcePosition(entry, payload.value.sourcePosition);
      if (payload.value.endOfReplay) this.base.endOfReplayOffset ??= BigInt(entry.message.offset);
    }
    if (upstream) this.source(upstream.logId).position = upstream.offset + 1n;
  }

  private keepSnapshot(bytes: Uint8Array): void {
    const snapshot = parseSnapshot(bytes);
    if (snapshot?.logId !== this.context.parts.logId || snapshot.topic !== this.context.topic) return;
    // The bytes are copied, since a view would keep the whole batch in memory.
    this.effects.snapshots.set(snapshot.sourceLogId, new Uint8Array(bytes));
  }

  private applySourcePosition(entry: Checked, { logId, position, resumed, fault }: SourcePosition): void {
    const source = this.source(logId);
    // A dead leader sends nothing that would reveal the loss of its last messages. Only its successor's position does.
    if (resumed && source.position < position) {
      const problem = `the last leader's writes from offsets ${source.position} to ${position - 1n} of the log ${logId} are missing.`;
      this.report(new MissingDataError(this.reader.placeOf(entry), problem));
    }
    const topicId = sourceTopicIn(entry.message.headers) ?? null;
    if (topicId !== source.topicId && source.topicId !== null) source.faultOffset = null;
    source.topicId = topicId;
    source.position = position;
    if (fault?.code === "REPLAY_INCOMPLETE" && this.base.endOfReplayOffset === null) {
      Object.assign(this.base, atStage("failed"), { failure: this.base.failure ?? fault });
    } else if (fault && source.faultOffset !== position) {
      source.faultOffset = position;
      this.report(fault);
    }
  }

  private source(logId: string): RealTimeSource {
    const { sources } = this.base;
    let source = sources.find((each) => each.logId === logId);
    if (!source) sources.push((source = { logId, position: 0n, faultOffset: null, topicId: null }));
    return source;
  }
}

interface FollowOptions {
  readonly context: VersionContext;
  readonly storage: FollowerStorage;
  readonly partitions: readonly number[];
  /** With false, only checkpoints and snapshots are stored, as for a standby version. */
  readonly keepsRecords: boolean;
  readonly signal: AbortSignal;
  /** Events are sent only after their batch has been stored. */
  readonly onEvent?: EventListener | undefined;
}

/** Applies the writes that leaders relay, until `signal` aborts. */
export async function followPartitions(options: FollowOptions): Promise<void> {
  const { context, storage, partitions, keepsRecords, signal, onEvent } = options;
  const followers = new Map(
    partitions.map((partition) => [partition, new Follower(context, partition, storage.checkpoint(partition)?.state)]),
  );
  const from = new Map(Array.from(followers, ([partition, { position }]) => [partition, position]));
  await scan(context.parts.log, context.topic, from, { signal }, async (batch) => {
    const { partition } = batch;
    const follower = followers.get(partition)!;
    const before = follower.stage;
    const { read, faults, ...update } = await follower.take(batch);
    storage.apply(keepsRecords ? update : { ...update, records: [] });
    const { state } = update;
    onEvent?.(read);
    for (const fault of faults)
      onEvent?.({ type: "fault", store: state.storeName, storeVersion: state.storeVersion, partition, ...fault });
    if (follower.stage !== before && isFinal(follower.stage)) onEvent?.(eventOf(state));
    return false;
  });
}
