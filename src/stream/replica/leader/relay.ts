// One partition of one real-time topic, on its way into the version topic.
import type { GlobalRtDivState } from "../../../generated/GlobalRtDivState.js";
import { type Failure, PartitionState, type RealTimeSource } from "../../../generated/PartitionState.js";
import { MessageError, StreamError } from "../../errors.js";
import type { EventListener } from "../../events.js";
import type { Batch, Extent, LoggedMessage } from "../../log/log.js";
import { NO_TOPIC_ID } from "../../log/rules.js";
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
  /** As the version topic had them before this term. Without `relayed`, the replay has yet to begin. */
  readonly relayed: RealTimeSource | undefined;
  readonly snapshot: GlobalRtDivState | undefined;
  readonly onEvent?: EventListener | undefined;
}

/** Lasts for a term. Each time that the source is read, call `resume`, then `start`, and then `take` for each batch. */
export class PartitionRelay {
  readonly partition: number;
  private readonly options: RelayOptions;
  private readonly since: Date;
  private readonly rewindMillis: number;
  /** As of the last `resume`. */
  private topic!: RealTimeTopic;
  private reader: PartitionReader | undefined;
  private snapshot: GlobalRtDivState | undefined;
  /** What followers have been told. Messages before it only bring the validator up to date. */
  private position: number | undefined;
  private topicId: string | undefined;
  private hasResumed = false;
  private bytesSinceSnapshot = 0;
  private readonly faults: Failure[] = [];
  /** Damage just before the replay's start, which may have been its first write. */
  private suspectedFault: Failure | undefined;
  private gap: Gap | undefined;
  /** Whether the validator began where retention had cut, and no fault has told of that. */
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

  /** The position, where nothing says which topic it is in. */
  get positionWithoutTopicId(): number | undefined {
    return this.topicId === undefined ? this.position : undefined;
  }

  /** Before `resume`: that position is in a topic that is gone. */
  markAsEarlierTopic(): void {
    this.topicId = EARLIER_TOPIC;
  }

  /** Reports what the topic has lost. Gives the span in which to look for the rewind time, if it must start there. */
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

  /** `found` is the result of the search that `resume` asked for. Gives the offset to read from. */
  start(found: number | undefined): number {
    if (found !== undefined) {
      this.openReader({ position: BigInt(found), joinedLate: found > 0 });
      this.beganAtLogStart =
        found > 0 && found === this.topic.extents[this.partition]!.start && found !== this.reportedLogStart;
    }
    this.updateProgress();
    return this.reader!.position;
  }

  /** Resolves with whether the term is over. */
  async take(batch: Batch): Promise<boolean> {
    const { context, term, onEvent } = this.options;
    const reader = this.reader!;
    for (const message of batch.messages) {
      let entry = reader.inspect(message);
      if (entry.type === "scattered") entry = await reader.gather(entry);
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
    // The last snapshot is of other messages, and a blank one replaces it.
    if (isRecreated || position > end) term.snapshot({ sourceLogId: logId, position: 0n });
    this.reader = this.snapshot = undefined;
    this.reportedLogStart = start;
    if (term.hasEndedReplay) this.writePosition(start, this.failure("MISSING_DATA", problem));
    else this.failReplay(start, `${problem} Push again.`);
  }

  /** A version that is not served yet can still be refused, and the one that is served has these writes. */
  private failReplay(position: number, problem: string): void {
    this.writePosition(position, this.failure("REPLAY_INCOMPLETE", problem));
    this.options.term.isOver = true;
  }

  private failure(code: string, problem: string): Failure {
    return { code, message: `${this.topic.name}, partition ${this.partition}: ${problem}` };
  }

  /** The replay begins at the first such message, and takes all that follow it, whatever their times. */
  private isRecent(entry: Entry): boolean {
    return "envelope" in entry && entry.envelope.sentAt >= this.since;
  }

  /** What a message from before the rewind time shows: that nothing later is gone, or that the pusher's clock is ahead. */
  private skipOldMessage(sentAt: number): void {
    if (this.gap && sentAt >= this.gap.ruledOutFrom) this.gap = undefined;
    const { startedAt } = this.options.context.parts.version;
    const now = Date.now();
    // Its writer and this leader must agree against the pusher.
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
    const fault = this.faults[0] ?? (isNew && this.beganAtLogStart ? reader.strangerIn(entry) : undefined);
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

  /** Gives the reason where the record cannot be relayed. */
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

  /** Bytes are counted, and the count is reset, as they are consumed. How far the log or storage lags plays no part. */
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
