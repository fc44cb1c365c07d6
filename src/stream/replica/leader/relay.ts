// Relays one partition of one real-time topic into the version topic.
import type { GlobalRtDivState } from "../../../generated/GlobalRtDivState.js";
import { type Failure, PartitionState, type RealTimeSource } from "../../../generated/PartitionState.js";
import { MessageError, StreamError } from "../../errors.js";
import type { EventListener } from "../../events.js";
import { NO_TOPIC_ID } from "../../log/checks.js";
import type { Batch, Extent, LoggedMessage } from "../../log/log.js";
import type { Entry } from "../../read/entry.js";
import { JOIN_GRACE_MILLIS } from "../../read/integrity.js";
import { PartitionReader, type Progress } from "../../read/partition-reader.js";
import { EARLIER_TOPIC, type Gap, type Marks } from "../../real-time/marks.js";
import type { RealTimeTopic } from "../../real-time/topic.js";
import type { VersionContext } from "../partition/context.js";
import type { Term } from "./term.js";

interface RelayOptions {
  readonly context: VersionContext;
  readonly term: Term;
  readonly logId: string;
  /**
   * This and `snapshot` are what the version topic held before this term. It is undefined until the replay has begun.
   */
  readonly relayed: RealTimeSource | undefined;
  readonly snapshot: GlobalRtDivState | undefined;
  readonly onEvent?: EventListener | undefined;
}

/**
 * A relay lasts for one term. Each time the source is read, call `resume`, then `start`, then `take` for each batch.
 */
export class PartitionRelay {
  readonly partition: number;
  private readonly options: RelayOptions;
  private readonly since: Date;
  private readonly rewindMillis: number;
  /** The real-time topic as of the last `resume`. */
  private topic!: RealTimeTopic;
  private reader: PartitionReader | undefined;
  private snapshot: GlobalRtDivState | undefined;
  /**
   * The source position that followers know of. Earlier messages are read only to restore the integrity checks' state.
   */
  private position: number | undefined;
  private topicId: string | undefined;
  private hasResumed = false;
  private bytesSinceSnapshot = 0;
  private readonly faults: Failure[] = [];
  /** A corrupt message just before the replay's start, which may have been the replay's first write. */
  private suspectedFault: Failure | undefined;
  private gap: Gap | undefined;
  /** True if reading began at a log start that retention had moved, and no fault has reported that. */
  private beganAtLogStart = false;
  private reportedLogStart: number | undefined;

  constructor(options: RelayOptions) {
    const { context, term, relayed, snapshot } = options;
    this.partition = term.partition;
    this.options = options;
    this.since = context.parts.version.hybrid!.replaySince;
    this.rewindMillis = context.parts.version.startedAt.getTime() - this.since.getTime();
    this.position = relayed && Number(relayed.position);
    this.topicId = relayed?.topicId === NO_TOPIC_ID ? undefined : (relayed?.topicId ?? undefined);
    this.snapshot = snapshot;
  }

  get hasBegun(): boolean {
    return this.position !== undefined;
  }

  /** The position, if nothing says which real-time topic it is in. */
  get positionWithoutTopicId(): number | undefined {
    return this.topicId === undefined ? this.position : undefined;
  }

  /** Records that the position is in a real-time topic that no longer exists. Call it before `resume`. */
  markAsEarlierTopic(): void {
    this.topicId = EARLIER_TOPIC;
  }

  /**
   * Reports anything that the topic has lost. If reading must start from the rewind time, it returns the span of
   * offsets to search for that.
   */
  resume(topic: RealTimeTopic, marks: Marks): Extent[] {
    const { term, logId } = this.options;
    const { position, topicId = topic.id } = this;
    const { start, end } = topic.extents[this.partition]!;
    const holds = (offset: number): boolean => topicId === topic.id && offset >= start && offset <= end;
    this.topic = topic;
    this.topicId = topic.id;
    this.faults.length = 0;
    if (position !== undefined && !this.hasResumed)
      term.writePosition({ logId, position: BigInt(position), resumed: true, fault: null }, topicId);
    this.hasResumed = true;
    if (position !== undefined && !holds(position)) this.reportLoss(position, topicId !== topic.id);
    if (this.reader && holds(this.reader.position)) return [];

    this.reader = undefined;
    const { snapshot } = this;
    if (snapshot && holds(Number(snapshot.position)) && snapshot.position <= (this.position ?? -1)) {
      this.openReader(snapshot);
      return [];
    }
    if (this.position === undefined) this.gap = marks.gapSince(this.partition, this.since, this.rewindMillis);
    return [{ start, end: Math.min(this.position ?? end, marks.searchLimit(this.partition, this.since)) }];
  }

  /** Returns the offset to read from. `found` is the result of the search that `resume` asked for, if any. */
  start(found: number | undefined): number {
    if (found !== undefined) {
      this.openReader({ position: BigInt(found), joinedLate: found > 0 });
      this.beganAtLogStart =
        found > 0 && found === this.topic.extents[this.partition]!.start && found !== this.reportedLogStart;
    }
    this.updateProgress();
    return this.reader!.position;
  }

  /** Relays a batch, and resolves with whether the term is over. */
  async take(batch: Batch): Promise<boolean> {
    const { context, term, onEvent } = this.options;
    const reader = this.reader!;
    for (const message of batch.messages) {
      let entry = reader.inspect(message);
      if (entry.type === "unassembled") entry = await reader.rereadChunks(entry);
      if (entry.type === "put" && !context.knows(entry.valueVersion)) await context.refresh();
      if (this.position === undefined) {
        if (this.isRecent(entry) || message.offset >= this.end) this.beginReplay(message.offset);
        else if ("envelope" in entry) this.skipOldMessage(entry.envelope.sentAt.getTime());
      }
      if (term.isOver) return true;
      this.handleEntry(reader, entry);
      if (term.producer.isFull) await term.producer.whenRoom();
    }
    const event = reader.endBatch(batch);
    onEvent?.(event);
    this.updateProgress();
    return term.isOver;
  }

  private get end(): number {
    return this.topic.extents[this.partition]!.end;
  }

  private openReader(from: Partial<Progress>): void {
    const { context } = this.options;
    const { partition, topic } = this;
    const blank = PartitionState.create({ storeName: topic.name, storeVersion: 0, partition });
    this.bytesSinceSnapshot = 0;
    this.reader = new PartitionReader(
      { ...blank, ...from },
      {
        log: topic.log,
        topic: topic.name,
        topicId: topic.id,
        partition,
        chunks: context.chunks,
        producerMaxAgeMillis: context.producerMaxAgeMillis,
        isNeeded: ({ sentAt }) => this.options.term.hasEndedReplay || sentAt >= this.since,
        onFault: (fault) => this.faults.push(fault),
      },
    );
  }

  private updateProgress(): void {
    const { term, logId } = this.options;
    const { position } = this.reader!;
    if (term.isOver) return;
    if (this.position === undefined && position >= this.end) this.beginReplay(position);
    else if (position > (this.position ?? Infinity)) this.writePosition(position);
    if (position >= this.end) term.noteCaughtUp(logId);
  }

  private beginReplay(position: number): void {
    if (this.gap === undefined) this.writePosition(position);
    else this.failReplay(position, this.gap.problem);
  }

  private reportLoss(position: number, isRecreated: boolean): void {
    const { term, logId } = this.options;
    const { start, end } = this.topic.extents[this.partition]!;
    const problem = isRecreated
      ? `relaying had reached offset ${position}, and then the topic was made again. Any later writes to the old one are lost.`
      : `relaying had reached offset ${position}, but the log now has offsets ${start} to ${end}. Writes were removed, or the topic was made again.`;
    // The last snapshot describes messages that are gone, so an empty one replaces it.
    if (isRecreated || position > end) term.snapshot({ sourceLogId: logId, position: 0n });
    this.reader = this.snapshot = undefined;
    this.reportedLogStart = start;
    if (term.hasEndedReplay) this.writePosition(start, this.failure("MISSING_DATA", problem));
    else this.failReplay(start, `${problem} Push again.`);
  }

  /** Fails the version. It is not served yet, so replicas can stay on the served one, which has the missing writes. */
  private failReplay(position: number, problem: string): void {
    this.writePosition(position, this.failure("REPLAY_INCOMPLETE", problem));
    this.options.term.isOver = true;
  }

  private failure(code: string, problem: string): Failure {
    return { code, message: `${this.topic.name}, partition ${this.partition}: ${problem}` };
  }

  /**
   * Says whether a message is within the rewind time. The replay takes the first such message and all that follow it.
   */
  private isRecent(entry: Entry): boolean {
    return "envelope" in entry && entry.envelope.sentAt >= this.since;
  }

  /**
   * Takes note of a message from before the rewind time. It may show that no later write is gone, or that the pusher's
   * clock is ahead.
   */
  private skipOldMessage(sentAt: number): void {
    if (this.gap && sentAt >= this.gap.ruledOutFrom) this.gap = undefined;
    const { startedAt } = this.options.context.parts.version;
    const now = Date.now();
    // The pusher's clock is blamed only if the writer's clock agrees with this leader's.
    const isRecentHere = Math.abs(now - sentAt) <= this.rewindMillis + JOIN_GRACE_MILLIS;
    if (this.gap || !isRecentHere || startedAt.getTime() <= now + JOIN_GRACE_MILLIS) return;
    const problem =
      `the push began at ${startedAt.toISOString()} by its own clock, but the leader's shows ` +
      `${new Date(now).toISOString()}, so the replay would leave out recent writes. Check both clocks, and push again.`;
    this.gap = { problem, ruledOutFrom: Infinity };
  }

  private handleEntry(reader: PartitionReader, entry: Entry): void {
    const { message } = entry;
    const isNew = message.offset >= (this.position ?? Infinity);
    const fault = this.faults[0] ?? (isNew && this.beganAtLogStart ? reader.unknownProducerFault(entry) : undefined);
    if (fault) this.faults.length = 0;
    if (this.position === undefined && entry.type !== "duplicate")
      this.suspectedFault = entry.type === "corrupt" ? fault : undefined;
    if (isNew && fault) this.writePosition(message.offset, fault);
    if (isNew && (entry.type === "put" || entry.type === "delete")) {
      const problem = this.relay(entry);
      if (problem !== undefined)
        this.writePosition(message.offset, new MessageError("UNREADABLE_RECORD", reader.placeOf(entry), problem));
    }
    reader.advance(entry);
    this.bytesSinceSnapshot += sizeOf(message);
    if (isNew) this.snapshotIfDue(reader);
  }

  /** Relays a record, or returns the reason why it cannot be relayed. */
  private relay(entry: Extract<Entry, { type: "put" | "delete" }>): string | undefined {
    const { context, term, logId } = this.options;
    const problem = context.problemWith(entry, term.partition);
    if (problem !== undefined) return problem;
    try {
      term.relay(entry, { logId, offset: BigInt(entry.message.offset) });
    } catch (error) {
      if (error instanceof StreamError && error.code === "KEY_TOO_LARGE") return error.message;
      throw error;
    }
    this.position = entry.message.offset + 1;
    return undefined;
  }

  /**
   * Writes a snapshot once enough bytes have been consumed. The count does not depend on how far the log or storage
   * lags.
   */
  private snapshotIfDue(reader: PartitionReader): void {
    const { context, term, logId } = this.options;
    const { hybrid } = context.store;
    if (!hybrid?.snapshotsEnabled || this.bytesSinceSnapshot < hybrid.snapshotIntervalBytes) return;
    this.bytesSinceSnapshot %= Number(hybrid.snapshotIntervalBytes);
    // Followers that skip snapshots must know the position too, or the next leader would seem to leave a gap.
    if (reader.position > this.position!) this.writePosition(reader.position);
    term.snapshot({ ...reader.progress(), sourceLogId: logId });
  }

  private writePosition(position: number, failure = this.suspectedFault): void {
    this.suspectedFault = undefined;
    const { term, logId } = this.options;
    const fault = failure ? { code: failure.code, message: `${this.topic.log.name}, ${failure.message}` } : null;
    term.writePosition({ logId, position: BigInt(position), resumed: false, fault }, this.topic.id);
    this.position = position;
  }
}

function sizeOf({ key, value }: LoggedMessage): number {
  return (key?.length ?? 0) + (value?.length ?? 0);
}
