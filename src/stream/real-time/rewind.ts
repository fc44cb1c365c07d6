// Searches a real-time topic by time, to find where a replay starts and how much of the topic can be trimmed.
import type { KafkaMessageEnvelope } from "../../generated/KafkaMessageEnvelope.js";
import { toHex } from "../../wire/hex.js";
import { MessageError } from "../errors.js";
import type { Extent, Log, LoggedMessage } from "../log/log.js";
import { scan, type ScanOptions } from "../log/scan.js";
import { EnvelopeDecoder } from "../read/envelopes.js";
import { JOIN_GRACE_MILLIS } from "../read/integrity.js";
import { SEGMENT_MILLIS } from "../write/producer.js";
import type { RealTimeTopic } from "./topic.js";

/** Reading this many messages costs less than another probe. */
const MIN_STEP = 1024;

/** Opens a message's envelope, or returns undefined if the message cannot be read. */
function envelopeOf(envelopes: EnvelopeDecoder, message: LoggedMessage): KafkaMessageEnvelope | undefined {
  try {
    const envelope = envelopes.open(message);
    return envelope instanceof MessageError ? undefined : envelope;
  } catch (error) {
    if (error instanceof MessageError) return undefined;
    throw error;
  }
}

/** Visits the messages in each partition's span of offsets, and skips those that cannot be read. */
export function scanEnvelopes(
  log: Log,
  topic: string,
  spans: ReadonlyMap<number, Extent>,
  options: ScanOptions,
  visit: (partition: number, message: LoggedMessage, envelope: KafkaMessageEnvelope) => void,
): Promise<void> {
  const from = new Map([...spans].flatMap(([partition, { start, end }]) => (start < end ? [[partition, start]] : [])));
  const readers = new Map(
    Array.from(from.keys(), (partition) => [partition, new EnvelopeDecoder(topic, partition, [])]),
  );
  return scan(log, topic, from, options, ({ partition, messages, next }) => {
    const { end } = spans.get(partition)!;
    for (const message of messages.filter(({ offset }) => offset < end)) {
      const envelope = envelopeOf(readers.get(partition)!, message);
      if (envelope) visit(partition, message, envelope);
    }
    return next >= end;
  });
}

export function sentAtOf(envelopes: EnvelopeDecoder, message: LoggedMessage): number | undefined {
  return envelopeOf(envelopes, message)?.sentAt.getTime();
}

/**
 * Finds an offset in each partition's span that is well before `since`, so that integrity checks which start there are
 * fully strict from `since` on. The steps are powers of two, so each leader of a version probes the same offsets.
 */
export async function offsetsBefore(
  { log, name, id: topicId }: RealTimeTopic,
  spans: ReadonlyMap<number, Extent>,
  since: Date,
  signal: AbortSignal,
): Promise<Map<number, number>> {
  const limit = since.getTime() - JOIN_GRACE_MILLIS;
  const found = new Map(Array.from(spans, ([partition, { start }]) => [partition, start]));
  for (let step = 2 ** 52; step >= MIN_STEP; step /= 2) {
    const probes = new Map<number, number>();
    for (const [partition, offset] of found)
      if (offset + step < spans.get(partition)!.end) probes.set(partition, offset + step);
    await scan(log, name, probes, { signal, topicId }, ({ partition, messages }) => {
      const envelopes = new EnvelopeDecoder(name, partition, []);
      // A whole batch must be old, so that one writer's slow clock does not mislead the search.
      const isOld = messages.every((message) => (sentAtOf(envelopes, message) ?? Infinity) < limit);
      if (isOld && messages.length > 0) found.set(partition, found.get(partition)! + step);
      return true;
    });
  }
  return found;
}

/** Finds the offset at which to trim one partition, given its old messages in order. */
class TrimPoint {
  /** The last old message is retained, since it shows a replay that nothing recent is missing. */
  private last = { offset: 0, sentAt: 0 };
  /** The start of each producer's open segment. It is retained, since a leader checks later messages against it. */
  private readonly openSegments = new Map<string, TrimPoint["last"]>();

  visit(offset: number, { payload, producerId, sentAt }: KafkaMessageEnvelope): void {
    this.last = { offset, sentAt: sentAt.getTime() };
    if (payload.type === "StartOfSegment") this.openSegments.set(toHex(producerId), this.last);
    else if (payload.type === "EndOfSegment") this.openSegments.delete(toHex(producerId));
  }

  get offset(): number {
    const stillOpen = [...this.openSegments.values()].filter(
      ({ sentAt }) => sentAt > this.last.sentAt - SEGMENT_MILLIS,
    );
    return stillOpen.reduce((least, { offset }) => Math.min(least, offset), this.last.offset);
  }
}

/**
 * Removes the messages that were sent before `cutoff`, except for the last few. It removes none at or after a
 * partition's offset in `limits`.
 */
export async function trimBefore(
  { log, name, id: topicId, extents }: RealTimeTopic,
  limits: ReadonlyMap<number, number>,
  cutoff: number,
  signal: AbortSignal,
): Promise<void> {
  const from = new Map<number, number>();
  for (const [partition, limit] of limits) {
    const { start, end } = extents[partition]!;
    if (start < limit && limit <= end) from.set(partition, start);
  }
  const readers = new Map(
    Array.from(from.keys(), (partition) => [partition, new EnvelopeDecoder(name, partition, [])]),
  );
  const trimPoints = new Map(Array.from(from.keys(), (partition) => [partition, new TrimPoint()]));
  await scan(log, name, from, { signal, topicId }, ({ partition, messages, next }) => {
    for (const message of messages) {
      const envelope = envelopeOf(readers.get(partition)!, message);
      if (message.offset >= limits.get(partition)! || (envelope?.sentAt.getTime() ?? -Infinity) >= cutoff) return true;
      if (envelope) trimPoints.get(partition)!.visit(message.offset, envelope);
    }
    return next >= limits.get(partition)!;
  });
  const offsets = Array.from(trimPoints, ([partition, { offset }]) => [partition, offset] as const);
  const before = new Map(offsets.filter(([partition, offset]) => offset > extents[partition]!.start));
  if (before.size > 0 && (await log.topicId(name)) === topicId) await log.trim(name, before);
}
