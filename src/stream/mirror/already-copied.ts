// Finds the envelopes that reached the destination after the mirror's last checkpoint, so that a resumed mirror does
// not send them again. Readers drop a duplicate only while they remember its producer, and one second of copying can
// span days of an old topic.
import { createHash } from "node:crypto";
import type { MirrorPosition } from "../../generated/MirrorCheckpoint.js";
import { isIntact, looksLikeEnvelope } from "../envelope/envelope.js";
import type { Log, Message } from "../log/log.js";
import type { FoundTopic } from "../topics.js";

/** Bounds the memory and time of a start, for example when other clients write to the same topic. */
const MAX_MESSAGES = 1_000_000;
/** After this many messages in a row that are not envelopes, a partition is assumed to hold none. */
const MAX_OTHERS = 10_000;

/**
 * Identifies an envelope, which is unique because it has its producer's id and sequence number. Other messages have no
 * identity, since two equal ones may both be intended.
 */
function identityOf({ key, value }: Message): string | undefined {
  if (!key || !value || !looksLikeEnvelope(value) || !isIntact(key, value)) return undefined;
  return createHash("sha256").update(key).update(value).digest("base64");
}

export class AlreadyCopied {
  private readonly byPartition = new Map<number, Set<string>>();

  static async read(
    to: Log,
    topic: string,
    positions: readonly MirrorPosition[],
    { id, extents: copies }: FoundTopic,
  ): Promise<AlreadyCopied> {
    const alreadyCopied = new AlreadyCopied();
    const unread = new Map<number, number>();
    let total = 0;
    for (const [partition, { copied }] of positions.entries()) {
      const { start, end } = copies[partition]!;
      const offset = Math.max(start, Number(copied));
      if (offset >= end || total + end - offset > MAX_MESSAGES) continue;
      total += end - offset;
      unread.set(partition, offset);
      alreadyCopied.byPartition.set(partition, new Set());
    }
    if (unread.size === 0) return alreadyCopied;
    const others = new Map<number, number>();
    const reader = to.read(topic, new Map(unread), undefined, id);
    for await (const { partition, messages, next } of reader) {
      const identities = messages.flatMap((message) => identityOf(message) ?? []);
      for (const identity of identities) alreadyCopied.byPartition.get(partition)!.add(identity);
      others.set(partition, identities.length > 0 ? 0 : (others.get(partition) ?? 0) + messages.length);
      if (next < copies[partition]!.end && others.get(partition)! < MAX_OTHERS) continue;
      reader.pause(partition);
      unread.delete(partition);
      if (unread.size === 0) break;
    }
    return alreadyCopied;
  }

  /** Skips the leading messages that the destination already has, and returns the rest. */
  missing(partition: number, messages: readonly Message[]): readonly Message[] {
    const identities = this.byPartition.get(partition);
    if (!identities) return messages;
    const first = messages.findIndex((message) => !identities.delete(identityOf(message) ?? ""));
    if (first < 0) return [];
    this.byPartition.delete(partition);
    return messages.slice(first);
  }
}
