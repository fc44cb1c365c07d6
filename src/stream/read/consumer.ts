// The consumer's loop, for either format, with or without a group.
import { requireWholeNumber } from "../../data/container/limits.js";
import { copyOf } from "../../wire/native.js";
import type { Protocol } from "../../wire/protocol.js";
import { isBytes } from "../../wire/values.js";
import { readHeaders } from "../confluent/headers.js";
import { LogError, type MessageError, StreamError } from "../errors.js";
import type { Batch, Extent, Log, LoggedMessage } from "../log/log.js";
import { topicDeleted } from "../log/rules.js";
import { ADMIN_TOPIC } from "../store/names.js";
import { findTopic, missingTopic, requireRetention, requireSameTopic } from "../topics.js";
import { Bell } from "../waiting.js";
import { Breather } from "./breather.js";
import { type Checkpoint, readCheckpoint } from "./checkpoint.js";
import {
  checkOptions,
  type ConsumerOptions,
  type RawMessage,
  type ReadOptions,
  requireOutOfRange,
} from "./consumer-options.js";
import { openDeadLetters, type SendDeadLetter } from "./dead-letters.js";
import { type Change, EnvelopeFormat } from "./envelope-format.js";
import type { Format, FormatContext } from "./format.js";
import { Membership } from "./membership.js";
import { freshState, offsetsOf, Positions } from "./positions.js";

/** How often a following consumer looks for partitions that were added to its topic. */
const GROWTH_POLL_MILLIS = 10_000;
/** How often a consumer that is iterated again looks whether its topic was altered. */
const RETENTION_POLL_MILLIS = 60_000;
/** How often a member that does not follow looks whether the others have done their shares. */
const GROUP_POLL_MILLIS = 250;
/** How long a member stays after its loop was left amid a record, so that a commit or a retry needs no rebalance. */
const LINGER_MILLIS = 1000;
const FIRST_RETRY_MILLIS = 100;
const LONGEST_RETRY_MILLIS = 5000;

/** A record is done once the loop asks for the next one, or on `commit`. Iterating again begins with the first that is not. */
export interface ConsumerOf<C> extends AsyncIterable<C> {
  /** Without a group. It covers exactly the changes yielded so far. Store it in one transaction with their effects. */
  checkpoint(): Uint8Array;
  /** Counts the last record as done. In a group, it resolves once the log has the group's new position. */
  commit(): Promise<void>;
  /** Ends the iteration, commits what is done, and leaves the group. It leaves the log open. */
  close(): Promise<void>;
}

export type Consumer<T, K = string> = ConsumerOf<Change<T, K>>;

/** What a consumer of some format is made from. */
export interface Kind<C> {
  readonly format: (context: FormatContext) => Format<C>;
  /** Throws where the topic's settings would lose messages of this format. */
  readonly checkSettings?: () => Promise<void>;
  /** Throws where the topic is in another format. */
  readonly checkFormat?: () => Promise<void>;
}

function isLogError(error: unknown, code: string): error is LogError {
  return error instanceof LogError && error.code === code;
}

function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  const settled = new Bell();
  const aborted = settled.wait(signal).then(() => Promise.reject(signal.reason as Error));
  return Promise.race([work, aborted]).finally(() => {
    settled.ring();
  });
}

function rawMessageOf({ key, value, headers, timestamp }: LoggedMessage): RawMessage {
  return {
    key: key && copyOf(key),
    value: value && copyOf(value),
    headers: readHeaders(headers),
    timestamp: new Date(timestamp),
  };
}

class TopicConsumer<C> implements ConsumerOf<C> {
  private readonly log: Log;
  private readonly start: Checkpoint;
  private readonly options: ReadOptions;
  private readonly kind: Kind<C>;
  private readonly format: Format<C>;
  private readonly positions: Positions<C>;
  private readonly sendDeadLetter: SendDeadLetter | undefined;
  /** On `close` or the signal. */
  private readonly stop = new AbortController();
  /** Lasts while the partitions to read stay the same. */
  private round = new AbortController();
  private membership: Membership | undefined;
  private lingering: NodeJS.Timeout | undefined;
  private leaving: Promise<void> | undefined;
  private closing: Promise<void> | undefined;
  /** The fault of the message being read, where that is to become a dead letter. */
  private poison: MessageError | undefined;
  private reading: LoggedMessage | undefined;
  private isIterating = false;
  private checkedAt = performance.now();

  constructor(log: Log, start: Checkpoint, kind: Kind<C>, options: ReadOptions, sendDeadLetter?: SendDeadLetter) {
    const { topic, topicId, states } = start;
    const { report, patiently } = this;
    this.log = log;
    this.start = start;
    this.options = options;
    this.kind = kind;
    this.sendDeadLetter = sendDeadLetter;
    this.format = kind.format({ log, topic, topicId, valueSchemas: states[0]?.valueSchemas ?? [], report, patiently });
    this.positions = new Positions(start, this.format, options.group === undefined ? options.partitions : []);
    if (options.signal?.aborted) this.onSignal();
    else options.signal?.addEventListener("abort", this.onSignal, { once: true });
  }

  checkpoint(): Uint8Array {
    if (this.options.group === undefined) return this.positions.checkpoint();
    throw new TypeError("A consumer in a group has no checkpoint: the log keeps its position. Use commit.");
  }

  async commit(): Promise<void> {
    const { membership, positions, options } = this;
    const hadRecord = positions.hasUnfinished;
    if (membership || options.group === undefined) positions.finish();
    if (options.group === undefined || (membership ? await membership.commit() : !hadRecord)) return;
    const problem = `This consumer no longer holds its partitions of ${this.start.topic} in the group ${options.group}.`;
    throw new StreamError("COMMIT_REFUSED", `${problem} Its last records will be handled again.`);
  }

  close(): Promise<void> {
    this.options.signal?.removeEventListener("abort", this.onSignal);
    this.halt();
    return (this.closing ??= Promise.all([this.leave(), this.format.close?.()]).then(() => undefined));
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<C> {
    if (this.isIterating) throw new TypeError("A consumer has one iteration at a time. Open another consumer.");
    const { positions } = this;
    const breather = new Breather();
    this.isIterating = true;
    clearTimeout(this.lingering);
    positions.rewind();
    try {
      for await (const batch of this.batches()) {
        const { signal } = this.round;
        const reader = positions.readerOf(batch.partition);
        for (const message of batch.messages) {
          const pause = breather.pause();
          if (pause) await pause;
          if (signal.aborted) break;
          let change = reader.read((this.reading = message), signal);
          if (change instanceof Promise) {
            try {
              change = await change;
            } catch (error) {
              if (error !== signal.reason) throw error;
              break;
            }
          }
          if (this.poison) await this.sendDeadLetter!(message, this.poison);
          this.poison = undefined;
          positions.begin(batch.partition, message);
          if (change) yield change;
          positions.finish();
        }
        if (signal.aborted) continue;
        const event = reader.endBatch(batch);
        this.options.onEvent?.(event);
      }
      // One that follows has ended for good.
      await (this.options.follow === false ? this.leave() : this.close());
    } finally {
      this.poison = undefined;
      // It must not hide the handler's error, and what is not committed is only handled again.
      await this.pause().catch(() => undefined);
      this.isIterating = false;
    }
  }

  private async *batches(): AsyncGenerator<Batch> {
    const { log, positions, options } = this;
    const { topic, topicId } = this.start;
    const { signal: stop } = this.stop;
    let ends: readonly Extent[] | undefined;
    while (!stop.aborted) {
      if (options.group !== undefined && !(await this.takeShare(options.group))) return;
      const extents = await this.refresh();
      if (this.isHalted()) return;
      if (this.membership?.isCurrent === false) continue;
      const from = positions.offsets();
      if (options.follow === false) {
        ends ??= extents;
        // A position past the end is the reader's to report.
        for (const [partition, offset] of from)
          if (offset >= (ends[partition]?.end ?? 0) && offset <= extents[partition]!.end) from.delete(partition);
        if (from.size === 0 && !this.membership) return;
      }
      const { signal } = (this.round = new AbortController());
      if (from.size === 0) {
        if (ends && (await this.hasGroupRead(ends))) return;
        await new Bell().wait(signal, ends && GROUP_POLL_MILLIS);
        continue;
      }
      const timer = ends ? undefined : setInterval(this.lookForGrowth, GROWTH_POLL_MILLIS).unref();
      try {
        for await (const batch of log.read(topic, new Map(from), signal, topicId)) {
          yield batch;
          if (signal.aborted) break;
          if (ends && batch.next >= ends[batch.partition]!.end) from.delete(batch.partition);
          if (from.size === 0) break;
        }
      } catch (error) {
        if (!isLogError(error, "OFFSET_OUT_OF_RANGE")) throw error;
        await this.recover(error);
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

  /** False where a following consumer's log was closed. */
  private async takeShare(group: string): Promise<boolean> {
    const { log, positions, interrupt } = this;
    const { commitMillis = 1000, onEvent, follow } = this.options;
    const { topic } = this.start;
    await this.leaving;
    if (this.isHalted()) return false;
    const membership = (this.membership ??= new Membership({ log, topic, group, commitMillis, positions, interrupt }));
    try {
      const partitions = await membership.resume(() => this.refresh(), this.stop.signal);
      if (partitions) onEvent?.({ type: "assigned", topic, group, partitions });
      return true;
    } catch (error) {
      if (follow === false || !isLogError(error, "LOG_CLOSED")) throw error;
      return false;
    }
  }

  /** A member may have died with its share unread, and this one is then dealt it. */
  private async hasGroupRead(ends: readonly Extent[]): Promise<boolean> {
    await this.membership?.commit();
    const committed = await this.log.committed(this.start.topic, this.options.group!);
    return ends.every(({ start, end }, partition) => start === end || (committed.get(partition)?.offset ?? 0) >= end);
  }

  /** At the end of an iteration, however it ended. */
  private async pause(): Promise<void> {
    const { membership } = this;
    if (!membership?.isCurrent || !this.positions.hasUnfinished) return this.leave();
    this.lingering = setTimeout(this.leaveQuietly, LINGER_MILLIS);
    await membership.commit();
  }

  private async leave(): Promise<void> {
    const { membership } = this;
    clearTimeout(this.lingering);
    if (!membership) return this.leaving;
    this.membership = undefined;
    const committed = membership.commit().catch((error: unknown) => {
      if (!isLogError(error, "LOG_CLOSED")) throw error;
    });
    this.leaving = membership.leave();
    await committed.finally(() => this.leaving);
  }

  private readonly leaveQuietly = (): void => {
    this.leave().catch(() => undefined);
  };

  private readonly interrupt = (): void => {
    this.round.abort();
    if (!this.isIterating) this.leaveQuietly();
  };

  /** The record in hand may yet be done, so the iteration's end commits and leaves. */
  private readonly onSignal = (): void => {
    this.halt();
    void this.format.close?.();
  };

  private halt(): void {
    this.stop.abort();
    this.round.abort();
  }

  private isHalted(): boolean {
    return this.stop.signal.aborted;
  }

  private async refresh(): Promise<Extent[]> {
    const { topic, topicId } = this.start;
    const extents = await this.log.extents(topic);
    if (!extents) throw topicDeleted(this.log.name, topic);
    await requireSameTopic(this.log, topic, topicId);
    if (performance.now() - this.checkedAt > RETENTION_POLL_MILLIS) {
      await this.kind.checkSettings?.();
      this.checkedAt = performance.now();
    }
    this.positions.grow(extents);
    return extents;
  }

  private readonly lookForGrowth = (): void => {
    const look = (extents: Extent[] | undefined): void => {
      if (extents && extents.length > this.positions.count) this.round.abort();
    };
    // The reader reports a log that is in trouble.
    this.log.extents(this.start.topic).then(look, () => undefined);
  };

  /** Moves each partition that has lost its position as `outOfRange` says, and leaves the others where they are. */
  private async recover(error: LogError): Promise<void> {
    const { outOfRange = "fail", onEvent } = this.options;
    const extents = await this.refresh();
    const lost = [...this.positions.offsets()].filter(
      ([partition, offset]) => offset < extents[partition]!.start || offset > extents[partition]!.end,
    );
    if (lost.length === 0) throw error;
    for (const [partition, from] of lost) {
      const choice = requireOutOfRange(typeof outOfRange === "function" ? outOfRange(partition) : outOfRange);
      if (choice === "fail") {
        const advice =
          from < extents[partition]!.start
            ? 'To go on without those messages, give the consumer the option outOfRange: "start".'
            : 'To go on from its end, give the consumer the option outOfRange: "end".';
        throw new LogError(error.code, `${error.message} ${advice}`, { cause: error });
      }
      const { start, end } = extents[partition]!;
      const to = { start, end, nearest: from < start ? start : end }[choice];
      onEvent?.({ type: "outOfRange", topic: this.start.topic, partition, from, to });
      this.positions.skipTo(partition, to);
    }
  }

  private readonly report = (fault: MessageError): void => {
    const onFault: ((fault: MessageError, message: RawMessage) => unknown) | undefined = this.options.onFault;
    const isPoison = this.sendDeadLetter && (fault.code === "UNREADABLE_RECORD" || fault.code === "CORRUPT_DATA");
    if (!onFault && !isPoison) throw fault;
    if (isPoison) this.poison = fault;
    const result = onFault?.(fault, rawMessageOf(this.reading!)) as Partial<Promise<unknown>> | null | undefined;
    if (typeof result?.then !== "function") return;
    void result.then(undefined, () => undefined);
    throw new TypeError("onFault decides whether reading goes on, so it cannot be async.", { cause: fault });
  };

  private readonly patiently = async <T>(ask: () => Promise<T>, signal: AbortSignal): Promise<T> => {
    const { onEvent } = this.options;
    for (let millis = FIRST_RETRY_MILLIS; ; millis = Math.min(2 * millis, LONGEST_RETRY_MILLIS)) {
      try {
        return await unlessAborted(ask(), signal);
      } catch (caught) {
        const error = caught as Error & { readonly retryable?: boolean };
        if (!error.retryable) throw error;
        if (onEvent) onEvent({ type: "retry", store: this.start.topic, error });
        else if (millis === FIRST_RETRY_MILLIS)
          process.emitWarning(`The consumer waits for its registry. ${error.message}`);
      }
      await new Bell().wait(signal, millis);
      signal.throwIfAborted();
    }
  };
}

export async function openConsumerOf<C>(
  log: Log,
  topic: string,
  kind: Kind<C>,
  given: ReadOptions,
): Promise<ConsumerOf<C>> {
  // Before any wait, as the caller may go on to use its bytes and its list again.
  const options = {
    ...given,
    checkpoint: isBytes(given.checkpoint) ? copyOf(given.checkpoint) : given.checkpoint,
    partitions: Array.isArray(given.partitions) ? Array.from<number>(given.partitions) : given.partitions,
  };
  const [logId, found] = await Promise.all([log.id(), findTopic(log, topic)]);
  const advice = "Check both names. A writer creates the topic where it has the option `partitions`.";
  if (!found) throw missingTopic(log, topic, advice);
  const { id: topicId, extents } = found;
  checkOptions(options, topic, extents.length);
  await kind.checkFormat?.();
  await kind.checkSettings?.();
  const { checkpoint, from = "start", deadLetterTopic } = options;
  const fresh = async (): Promise<Checkpoint> => {
    const offsets = await offsetsOf(log, topic, extents, from);
    const states = offsets.map((offset, partition) => freshState(topic, partition, offset));
    return { logId, topic, topicId, states, landmarks: [] };
  };
  const start = await (checkpoint ? readCheckpoint(checkpoint, log, topic, found) : fresh());
  const sendDeadLetter =
    deadLetterTopic === undefined ? undefined : await openDeadLetters(log, deadLetterTopic, options);
  return new TopicConsumer(log, start, kind, options, sendDeadLetter);
}

/** Stores stay readable on an admin topic that will lose them, since that is how their operator learns of it. */
async function checkRetention(log: Log, topic: string): Promise<void> {
  await (topic === ADMIN_TOPIC ? log.checkRetention?.(topic, Infinity, true) : requireRetention(log, topic));
}

export function envelopeKind<T, K>(
  log: Log,
  topic: string,
  protocol: Protocol<T, never> | null,
  options: ConsumerOptions<K>,
): Kind<Change<T, K>> {
  const { producerMaxAgeMillis = 1, maxChunkBytes = 0 } = options;
  requireWholeNumber("producerMaxAgeMillis", producerMaxAgeMillis, 1);
  requireWholeNumber("maxChunkBytes", maxChunkBytes, 0);
  return {
    format: (context) => new EnvelopeFormat(context, protocol, options),
    checkSettings: () => checkRetention(log, topic),
  };
}

/** For any topic of envelopes, the runtime's own included. */
export async function openConsumer<T, K = string>(
  log: Log,
  topic: string,
  protocol: Protocol<T, never>,
  options: ConsumerOptions<K> = {},
): Promise<Consumer<T, K>> {
  return openConsumerOf(log, topic, envelopeKind(log, topic, protocol, { ...options }), options);
}
