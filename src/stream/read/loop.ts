// The consumer's loop, for either format, with or without a group.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { isLogError, LogError, StreamError } from "../errors.js";
import { topicDeleted } from "../log/checks.js";
import type { Batch, Extent, Log } from "../log/log.js";
import { requireSameTopic } from "../topics.js";
import { delay } from "../waiting.js";
import type { Checkpoint } from "./checkpoint.js";
import { type ReadOptions, requireOutOfRange } from "./consumer-options.js";
import type { FaultHandler } from "./faults.js";
import type { Format, FormatFactory } from "./format.js";
import { Membership } from "./membership.js";
import { Positions } from "./positions.js";

/** How often a following consumer looks for partitions that were added to its topic. */
const NEW_PARTITIONS_POLL_MILLIS = 10_000;
/** When a consumer starts another round, it checks the topic's settings again if the last check is this old. */
const SETTINGS_CHECK_MILLIS = 60_000;
/** How often a member with `follow: false` checks whether the other members have finished their partitions. */
const GROUP_POLL_MILLIS = 250;
/** After a loop throws or breaks, its member stays for this long, so that a commit or a retry needs no rebalance. */
const LEAVE_DELAY_MILLIS = 1000;
/** The loop pauses once it has kept the event loop from turning for this long. */
const MAX_BUSY_MILLIS = 100;
/** This is long enough for a heartbeat and a commit to be answered. */
const LONGEST_PAUSE_MILLIS = 100;

/**
 * Makes the loop yield to the event loop now and then. Fetched records reach the handler through microtasks alone, so a
 * handler that never waits would otherwise starve the group's heartbeats, its commits and the process's signals.
 */
class EventLoopYielder {
  /** This is undefined if the event loop has turned since the last record. */
  private busySince: number | undefined;

  /** Call this before each record. If a pause is due, it returns one that lasts a hundredth of the busy time. */
  pauseIfDue(): Promise<void> | undefined {
    const now = performance.now();
    if (this.busySince === undefined) {
      this.busySince = now;
      setImmediate(this.onTurn);
    }
    const busy = now - this.busySince;
    return busy < MAX_BUSY_MILLIS ? undefined : sleep(Math.min(busy / 100, LONGEST_PAUSE_MILLIS));
  }

  private readonly onTurn = (): void => {
    this.busySince = undefined;
  };
}

/** Implements `ConsumerOf`, which documents the public methods. */
export class TopicConsumer<C> {
  private readonly log: Log;
  private readonly topic: string;
  private readonly topicId: string;
  private readonly options: ReadOptions;
  private readonly factory: FormatFactory<C>;
  private readonly format: Format<C>;
  private readonly faults: FaultHandler;
  private readonly positions: Positions<C>;
  /** This aborts for good, on `close` or on the user's signal. */
  private readonly stopped = new AbortController();
  /** A round is one read of the log. It is aborted when the set of partitions changes, or when the consumer stops. */
  private round = new AbortController();
  private membership: Membership | undefined;
  private leaveTimer: NodeJS.Timeout | undefined;
  private leaving: Promise<void> | undefined;
  private closing: Promise<void> | undefined;
  private isIterating = false;
  private settingsCheckedAt = performance.now();

  constructor(log: Log, start: Checkpoint, factory: FormatFactory<C>, faults: FaultHandler, options: ReadOptions) {
    const { topic, topicId } = start;
    const { report, withRetries } = faults;
    const valueSchemas = start.states[0]?.valueSchemas ?? [];
    this.log = log;
    this.topic = topic;
    this.topicId = topicId;
    this.options = options;
    this.factory = factory;
    this.faults = faults;
    this.format = factory.create({ log, topic, topicId, valueSchemas, report, withRetries });
    this.positions = new Positions(start, this.format, options.group === undefined ? options.partitions : []);
    if (options.signal?.aborted) this.onAbort();
    else options.signal?.addEventListener("abort", this.onAbort, { once: true });
  }

  checkpoint(): Uint8Array {
    if (this.options.group === undefined) return this.positions.checkpoint();
    throw new TypeError("A consumer in a group has no checkpoint: the log keeps its position. Use commit.");
  }

  async commit(): Promise<void> {
    const { membership, positions } = this;
    const { group } = this.options;
    // After the loop, there is no telling whether the handler threw on its last record.
    const coversCurrent = this.isIterating && positions.hasUnfinished;
    if (coversCurrent && (membership || group === undefined)) positions.finish();
    if (group === undefined) return;
    // A consumer that has left its group committed all that was done, so only the current record is refused.
    const isCommitted = membership ? await membership.commit() : !coversCurrent;
    if (isCommitted) return;
    const problem = `This consumer no longer holds its partitions of ${this.topic} in the group ${group}.`;
    throw new StreamError("COMMIT_REFUSED", `${problem} Its last records will be handled again.`);
  }

  close(): Promise<void> {
    this.options.signal?.removeEventListener("abort", this.onAbort);
    this.stop();
    return (this.closing ??= Promise.all([this.leaveGroup(), this.format.close?.()]).then(() => undefined));
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<C> {
    if (this.isIterating) throw new TypeError("A consumer has one iteration at a time. Open another consumer.");
    const { positions, faults } = this;
    const yielder = new EventLoopYielder();
    this.isIterating = true;
    clearTimeout(this.leaveTimer);
    positions.rewind();
    try {
      for await (const batch of this.batches()) {
        const { signal } = this.round;
        const reader = positions.readerOf(batch.partition);
        for (const message of batch.messages) {
          const pause = yielder.pauseIfDue();
          if (pause) await pause;
          if (signal.aborted) break;
          faults.begin(message);
          let change = reader.read(message, signal);
          if (change instanceof Promise) {
            try {
              change = await change;
            } catch (error) {
              if (error !== signal.reason) throw error;
              break;
            }
          }
          if (faults.hasDeadLetter) await faults.sendDeadLetter();
          positions.begin(batch.partition, message);
          if (change) yield change;
          positions.finish();
        }
        if (signal.aborted) continue;
        const event = reader.endBatch(batch);
        this.options.onEvent?.(event);
      }
      // A following consumer gets here only once it has stopped for good. Any other may be iterated again.
      await (this.options.follow === false ? this.leaveGroup() : this.close());
    } finally {
      // A failure here must not hide the handler's error. At worst, the uncommitted records are handled again.
      await this.afterIteration().catch(() => undefined);
      this.isIterating = false;
    }
  }

  /** Reads the consumer's partitions, and starts a new round whenever they change. */
  private async *batches(): AsyncGenerator<Batch> {
    const { log, topic, topicId, positions, options } = this;
    // With `follow: false`, reading stops at the ends that the partitions had in the first round.
    let ends: readonly Extent[] | undefined;
    while (!this.isStopped()) {
      if (options.group !== undefined && !(await this.awaitAssignment(options.group))) return;
      const extents = await this.refreshTopic();
      if (this.isStopped()) return;
      if (this.membership?.mayRead === false) continue;
      const from = positions.offsets();
      if (options.follow === false) {
        ends ??= extents;
        // An offset beyond the partition's end stays in, so that the log reports it as out of range.
        for (const [partition, offset] of from)
          if (offset >= (ends[partition]?.end ?? 0) && offset <= extents[partition]!.end) from.delete(partition);
        if (from.size === 0 && !this.membership) return;
      }
      const { signal } = (this.round = new AbortController());
      if (from.size === 0) {
        if (ends && (await this.hasGroupReached(ends))) return;
        await (ends ? delay(GROUP_POLL_MILLIS, signal) : once(signal, "abort"));
        continue;
      }
      const timer = ends ? undefined : setInterval(this.checkForNewPartitions, NEW_PARTITIONS_POLL_MILLIS).unref();
      try {
        for await (const batch of log.read(topic, new Map(from), signal, topicId)) {
          yield batch;
          if (signal.aborted) break;
          if (ends && batch.next >= ends[batch.partition]!.end) from.delete(batch.partition);
          if (from.size === 0) break;
        }
      } catch (error) {
        if (!isLogError(error, "OFFSET_OUT_OF_RANGE")) throw error;
        await this.resetOffsets(error);
        continue;
      } finally {
        clearInterval(timer);
      }
      if (signal.aborted || (from.size === 0 && this.membership)) continue;
      if (from.size > 0 && ends)
        throw new LogError("LOG_CLOSED", `${log.name} was closed before the consumer caught up.`);
      return;
    }
  }

  /** Checks that the topic is still the same and still suitable, takes in new partitions, and returns its extents. */
  private async refreshTopic(): Promise<Extent[]> {
    const { log, topic, topicId } = this;
    const extents = await log.extents(topic);
    if (!extents) throw topicDeleted(log.name, topic);
    await requireSameTopic(log, topic, topicId);
    if (performance.now() - this.settingsCheckedAt > SETTINGS_CHECK_MILLIS) {
      await this.factory.checkSettings?.();
      this.settingsCheckedAt = performance.now();
    }
    this.positions.addNewPartitions(extents);
    return extents;
  }

  private readonly checkForNewPartitions = (): void => {
    const compare = (extents: Extent[] | undefined): void => {
      if (extents && extents.length > this.positions.partitionCount) this.round.abort();
    };
    // A failure is ignored here, because the round's own read reports it.
    this.log.extents(this.topic).then(compare, () => undefined);
  };

  /** Moves each offset that is outside its partition as the option `outOfRange` says. The others stay as they are. */
  private async resetOffsets(error: LogError): Promise<void> {
    const { outOfRange = "fail", onEvent } = this.options;
    const extents = await this.refreshTopic();
    const outside = [...this.positions.offsets()].filter(
      ([partition, offset]) => offset < extents[partition]!.start || offset > extents[partition]!.end,
    );
    if (outside.length === 0) throw error;
    for (const [partition, from] of outside) {
      const { start, end } = extents[partition]!;
      const choice = requireOutOfRange(typeof outOfRange === "function" ? outOfRange(partition) : outOfRange);
      if (choice === "fail") {
        const advice =
          from < start
            ? 'To go on without those messages, give the consumer the option outOfRange: "start".'
            : 'To go on from its end, give the consumer the option outOfRange: "end".';
        throw new LogError(error.code, `${error.message} ${advice}`, { cause: error });
      }
      const to = { start, end, nearest: from < start ? start : end }[choice];
      onEvent?.({ type: "outOfRange", topic: this.topic, partition, from, to });
      this.positions.seek(partition, to);
    }
  }

  /**
   * Joins the group if need be, and waits for an assignment. It returns false if the loop should end without an error,
   * because the consumer has stopped or because a following consumer's log was closed.
   */
  private async awaitAssignment(group: string): Promise<boolean> {
    const { log, topic, positions, interrupt } = this;
    const { commitMillis = 1000, onEvent, follow } = this.options;
    await this.leaving;
    if (this.isStopped()) return false;
    const membership = (this.membership ??= new Membership({ log, topic, group, commitMillis, positions, interrupt }));
    try {
      const partitions = await membership.awaitAssignment(() => this.refreshTopic(), this.stopped.signal);
      if (partitions) onEvent?.({ type: "assigned", topic, group, partitions });
      return true;
    } catch (error) {
      if (follow === false || !isLogError(error, "LOG_CLOSED")) throw error;
      return false;
    }
  }

  /** A member waits for the whole group, since another may die and leave it partitions that are still unread. */
  private async hasGroupReached(ends: readonly Extent[]): Promise<boolean> {
    await this.membership?.commit();
    const committed = await this.log.committed(this.topic, this.options.group!);
    return ends.every(({ start, end }, partition) => start === end || (committed.get(partition)?.offset ?? 0) >= end);
  }

  /** Commits what is done and leaves the group. If a record is unfinished, the member leaves only after a delay. */
  private async afterIteration(): Promise<void> {
    const { membership } = this;
    if (!membership?.mayRead || !this.positions.hasUnfinished) return this.leaveGroup();
    this.leaveTimer = setTimeout(this.leaveInBackground, LEAVE_DELAY_MILLIS);
    await membership.commit();
  }

  private async leaveGroup(): Promise<void> {
    const { membership } = this;
    clearTimeout(this.leaveTimer);
    if (!membership) return this.leaving;
    this.membership = undefined;
    const committed = membership.commit().catch((error: unknown) => {
      if (!isLogError(error, "LOG_CLOSED")) throw error;
    });
    this.leaving = membership.leave();
    await committed.finally(() => this.leaving);
  }

  private readonly leaveInBackground = (): void => {
    this.leaveGroup().catch(() => undefined);
  };

  /** This runs when the assignment changes. Between loops nobody can take the new one, so the member leaves. */
  private readonly interrupt = (): void => {
    this.round.abort();
    if (!this.isIterating) this.leaveInBackground();
  };

  /** The current record may still be finished, so committing and leaving are left to the end of the loop. */
  private readonly onAbort = (): void => {
    this.stop();
    void this.format.close?.();
  };

  private stop(): void {
    this.stopped.abort();
    this.round.abort();
  }

  private isStopped(): boolean {
    return this.stopped.signal.aborted;
  }
}
