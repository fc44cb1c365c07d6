import type { KafkaMessageEnvelope } from "../../generated/KafkaMessageEnvelope.js";
import type { PartitionState } from "../../generated/PartitionState.js";
import { fromHex, toHex } from "../../wire/hex.js";
import { SEGMENT_MILLIS } from "../write/producer.js";
import { DataClock, MAX_STEPS_BEHIND } from "./data-clock.js";
import { ExpiredProducers, isAtOrBefore, type LastMessage } from "./expired-producers.js";

/**
 * A reader that starts part-way through a partition accepts unknown producers for this long in data time. That covers
 * the rest of any segment that was open at its start, with room for delays.
 */
export const JOIN_GRACE_MILLIS = 2 * SEGMENT_MILLIS;
/** The step is small, so that the jumps of several wrong clocks fit into the grace period. */
const SHORT_STEP_MILLIS = 60_000;
const FIRST_SWEEP_SIZE = 1024;

export type IntegrityState = Pick<
  PartitionState,
  "producers" | "newestSentAt" | "joinedLate" | "firstSentAt" | "clock" | "joinClock" | "forgotten"
>;

interface TrackedProducer extends LastMessage {
  finished: boolean;
  /** When the producer sent its first message and its last, by its own clock. */
  firstSentAt: number;
  sentAt: number;
  /** The data time at which its last message was read. */
  heardAt: number;
}

type Verdict = "next" | "duplicate" | { readonly fault: "missing" | "unregistered"; readonly problem: string };

function numberOf({ segment, sequence }: Pick<TrackedProducer, "segment" | "sequence">): string {
  return `message ${sequence} of segment ${segment}`;
}

function dateOrNull(millis: number): Date | null {
  return Number.isFinite(millis) ? new Date(millis) : null;
}

function judgeKnown(last: LastMessage, envelope: KafkaMessageEnvelope): Verdict {
  const { segment, sequence, payload } = envelope;
  if (isAtOrBefore(envelope, last)) return "duplicate";
  let lost: number | undefined;
  if (segment === last.segment) lost = sequence - last.sequence - 1;
  else if (segment === last.segment + 1 && payload.type === "StartOfSegment" && payload.value.previous) {
    lost = payload.value.previous.sequence - last.sequence;
  }
  if (lost === 0) return "next";
  const count = lost === undefined ? "messages are" : lost === 1 ? "1 message is" : `${lost} messages are`;
  return { fault: "missing", problem: `${count} missing between ${numberOf(last)} and ${numberOf(envelope)}.` };
}

function unregistered(problem: string): Verdict {
  return { fault: "unregistered", problem };
}

/**
 * Checks the producers' sequence numbers in one partition, to tell a next message from a duplicate or a gap. It does no
 * I/O and does not read the system clock, by which a reader that catches up on old data would expire active producers.
 */
export class Integrity {
  private readonly producers = new Map<string, TrackedProducer>();
  private readonly expired: ExpiredProducers;
  private readonly maxAgeMillis: number;
  private readonly clock: DataClock;
  /** Measures the grace period. It exists only if reading began after the partition's first message. */
  private readonly joinClock: DataClock | undefined;
  private firstSentAt: number;
  private newestSentAt: number;
  /** Once it tracks this many producers, it looks for some to expire. */
  private sweepSize = FIRST_SWEEP_SIZE;

  constructor(state: IntegrityState, maxAgeMillis = Infinity) {
    this.maxAgeMillis = maxAgeMillis;
    this.expired = new ExpiredProducers(state.forgotten);
    this.clock = new DataClock(
      state.clock,
      maxAgeMillis < Infinity ? maxAgeMillis / MAX_STEPS_BEHIND : SHORT_STEP_MILLIS,
    );
    this.joinClock = state.joinedLate ? new DataClock(state.joinClock, SHORT_STEP_MILLIS) : undefined;
    this.firstSentAt = state.firstSentAt?.getTime() ?? Infinity;
    this.newestSentAt = state.newestSentAt?.getTime() ?? -Infinity;
    for (const each of state.producers) {
      const { segment, sequence, finished, activeMillis, firstChunkOffset: offset } = each;
      const sentAt = each.sentAt.getTime();
      this.producers.set(toHex(each.producerId), {
        segment,
        sequence,
        firstChunkOffset: offset === null ? undefined : Number(offset),
        finished,
        firstSentAt: activeMillis === null ? Math.min(this.firstSentAt, sentAt) : sentAt - Number(activeMillis),
        sentAt,
        heardAt: this.clock.elapsed - Number(each.idleMillis),
      });
    }
    if (!state.clock) this.adoptOldState();
    this.expire();
  }

  lastOf(producer: string): LastMessage | undefined {
    return this.producers.get(producer) ?? this.expired.lastOf(producer);
  }

  /** Classifies a message without changing any state. */
  judge(producer: string, envelope: KafkaMessageEnvelope): Verdict {
    const last = this.producers.get(producer);
    if (last) return judgeKnown(last, envelope);
    const expired = this.expired.lastOf(producer);
    const verdict = expired ? judgeKnown(expired, envelope) : this.judgeUnknown(envelope);
    if (verdict !== "duplicate") return verdict;
    return unregistered(
      `the message, sent at ${envelope.sentAt.toISOString()}, may be from a producer that has been forgotten, and so ` +
        "cannot be told from a duplicate. Raise the maximum age of producers, or check this producer's clock.",
    );
  }

  /** Records a message as its producer's latest. */
  accept(producer: string, { segment, sequence, sentAt: time, payload }: KafkaMessageEnvelope): LastMessage {
    const sentAt = time.getTime();
    if (this.firstSentAt === Infinity) this.firstSentAt = sentAt;
    if (sentAt > this.newestSentAt) this.newestSentAt = sentAt;
    const last = this.producers.get(producer) ?? this.track(producer, sentAt);
    if (sentAt !== last.sentAt || last.segment < 0) this.noteTime(producer, last, sentAt);
    last.segment = segment;
    last.sequence = sequence;
    last.heardAt = this.clock.elapsed;
    last.finished = payload.type === "EndOfSegment";
    return last;
  }

  /** Returns a copy of the state, which later messages do not change. */
  snapshot(): IntegrityState {
    this.expire();
    return {
      producers: Array.from(this.producers, ([producer, last]) => ({
        producerId: fromHex(producer),
        segment: last.segment,
        sequence: last.sequence,
        sentAt: new Date(last.sentAt),
        finished: last.finished,
        firstChunkOffset: last.firstChunkOffset === undefined ? null : BigInt(last.firstChunkOffset),
        idleMillis: BigInt(this.clock.elapsed - last.heardAt),
        activeMillis: BigInt(last.sentAt - last.firstSentAt),
      })),
      newestSentAt: dateOrNull(this.newestSentAt),
      joinedLate: this.joinClock !== undefined,
      firstSentAt: dateOrNull(this.firstSentAt),
      clock: this.clock.snapshot(),
      joinClock: this.joinClock?.snapshot() ?? null,
      forgotten: this.expired.snapshot(),
    };
  }

  /**
   * Adopts a state that an older release stored without a data clock. That release dropped every producer that was the
   * maximum age older than the newest message, and kept no trace of it.
   */
  private adoptOldState(): void {
    const { firstSentAt, newestSentAt, maxAgeMillis } = this;
    const times = Array.from(this.producers.values(), ({ sentAt }) => sentAt).sort((a, b) => a - b);
    const horizon = Math.min(newestSentAt - maxAgeMillis, times[0] ?? Infinity);
    if (firstSentAt < horizon) this.expired.addAnonymous([firstSentAt - maxAgeMillis, horizon - 1]);
    if (times.length > 0) for (const time of [firstSentAt, ...times]) this.joinClock?.tick(time);
  }

  private mayBeReplay(sentAt: number): boolean {
    // An expired producer whose clock was ahead covers times that active producers only reach now.
    return this.expired.covers(sentAt) && !this.clock.isCurrent(sentAt);
  }

  private judgeUnknown(envelope: KafkaMessageEnvelope): Verdict {
    const { segment, sequence, payload } = envelope;
    const sentAt = envelope.sentAt.getTime();
    if (this.mayBeReplay(sentAt)) return "duplicate";
    if (segment === 0 && sequence === 0) return "next";
    const before = payload.type === "StartOfSegment" ? payload.value.previous?.sentAt.getTime() : undefined;
    if (before !== undefined && this.expired.covers(before)) return "next";
    // Different clocks can only be compared by durations. Data time may run fast over a long silence, so that counts
    // twice.
    const silence = Math.abs(sentAt - (before ?? sentAt));
    if (this.joinClock && this.joinClock.elapsed <= JOIN_GRACE_MILLIS + 2 * silence) return "next";
    return unregistered(
      `this is the first seen of the producer, but ${numberOf(envelope)}: its earlier messages are missing.`,
    );
  }

  private track(producer: string, sentAt: number): TrackedProducer {
    if (this.producers.size >= this.sweepSize) this.expire();
    const firstChunkOffset = this.expired.lastOf(producer)?.firstChunkOffset;
    const last = {
      segment: -1,
      sequence: -1,
      firstChunkOffset,
      finished: false,
      firstSentAt: sentAt,
      sentAt,
      heardAt: 0,
    };
    this.producers.set(producer, last);
    return last;
  }

  private noteTime(producer: string, last: TrackedProducer, sentAt: number): void {
    const pause = sentAt - last.sentAt;
    if (!this.mayBeReplay(sentAt)) this.clock.tick(sentAt, pause);
    this.joinClock?.tick(sentAt, pause);
    // The producer did not write at the times that its clock jumped over, so they must not make others look like
    // replays.
    if (pause < 0 || pause > this.maxAgeMillis) {
      this.expired.add(producer, last, [last.firstSentAt, last.sentAt]);
      last.firstSentAt = sentAt;
    }
    last.sentAt = sentAt;
  }

  private expire(): void {
    const horizon = this.clock.elapsed - this.maxAgeMillis;
    for (const [producer, last] of this.producers) {
      if (last.heardAt >= horizon) continue;
      this.expired.add(producer, last, [last.firstSentAt, last.sentAt]);
      this.producers.delete(producer);
    }
    this.sweepSize = Math.max(FIRST_SWEEP_SIZE, 2 * this.producers.size);
  }
}
