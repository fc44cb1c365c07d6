// Reads the last writes that were relayed into a version topic. They show how far it has come. They also identify the
// real-time topic when no position has its id: the first release wrote no ids, and some clusters have none.
import type { KafkaMessageEnvelope } from "../../../generated/KafkaMessageEnvelope.js";
import { crc32 } from "../../bytes.js";
import { RECORD } from "../../envelope/keys.js";
import type { Log, LoggedMessage } from "../../log/log.js";
import { scanEnvelopes } from "../../real-time/rewind.js";
import { findRealTimeTopic, type RealTimeTopic } from "../../real-time/topic.js";
import { missingTopic } from "../../topics.js";

const TAIL_MESSAGES = 64;

/** Identifies a write in both topics. They may chunk a value differently, so a chunked value has no checksum. */
interface Write {
  readonly summary: string;
  readonly checksum?: number;
}

interface Tail {
  /** The writes, by their offsets in the source. */
  readonly writes: Map<number, Write>;
  /** True if no leader has relayed a write or reported a fault. */
  isUntouched: boolean;
}

function writeOf({ key }: LoggedMessage, { payload }: KafkaMessageEnvelope): Write | undefined {
  if (key![0] !== RECORD) return undefined;
  const summary = (size: number | bigint | "deleted"): string => `${crc32(key!)} ${size}`;
  if (payload.type === "Put")
    return { summary: summary(payload.value.value.length), checksum: crc32(payload.value.value) };
  return { summary: summary(payload.type === "ChunkManifest" ? payload.value.size : "deleted") };
}

function isSameWrite(one: Write, other: Write | undefined): boolean {
  if (one.summary !== other?.summary) return false;
  return one.checksum === undefined || other.checksum === undefined || one.checksum === other.checksum;
}

/**
 * Reads each partition's last writes from one source, since its last fault. The result is empty if the topic is gone.
 */
export async function readTails(
  log: Log,
  topic: string,
  logId: string,
  partitions: readonly number[],
  signal?: AbortSignal,
): Promise<Map<number, Tail>> {
  const extents = (await log.extents(topic)) ?? [];
  const tails = new Map<number, Tail>();
  let open = partitions.filter((partition) => partition < extents.length);
  for (let size = TAIL_MESSAGES, read = 0; open.length > 0 && !signal?.aborted; read = size, size *= 4) {
    const spans = new Map(
      open.map((at) => {
        const { start, end } = extents[at]!;
        return [at, { start: Math.max(start, end - size), end: end - read }];
      }),
    );
    const terms = new Map<number, bigint>();
    const done = new Set<number>();
    for (const partition of open) tails.set(partition, { writes: new Map(), isUntouched: false });
    await scanEnvelopes(log, topic, spans, { signal }, (partition, message, envelope) => {
      const { relay, payload } = envelope;
      const tail = tails.get(partition)!;
      if (payload.type === "EndOfPush" && !done.has(partition)) {
        tail.isUntouched = true;
        done.add(partition);
      }
      if (!relay || relay.term < (terms.get(partition) ?? 0n)) return;
      terms.set(partition, relay.term);
      const sourcePosition = payload.type === "Extension" ? payload.value.sourcePosition : null;
      const write = relay.upstream?.logId === logId && writeOf(message, envelope);
      if (write) tail.writes.set(Number(relay.upstream!.offset), write);
      else if (sourcePosition?.fault && sourcePosition.logId === logId) tail.writes.clear();
      else return;
      tail.isUntouched = false;
      done.add(partition);
    });
    open = open.filter((at) => !done.has(at) && spans.get(at)!.start > extents[at]!.start);
  }
  return tails;
}

/** A version's positions in a source, and the time at which its replay starts. */
interface RelayedPositions {
  readonly positions: ReadonlyMap<number, number>;
  readonly since: Date;
}

/** Says whether the tails prove that they were relayed from another real-time topic than `topic`. */
export async function isDifferentTopic(
  topic: RealTimeTopic,
  tails: ReadonlyMap<number, Tail>,
  signal: AbortSignal | undefined,
  reached?: RelayedPositions,
): Promise<boolean> {
  const positionOf = (partition: number): number =>
    Math.max(reached?.positions.get(partition) ?? 0, Math.max(-1, ...tails.get(partition)!.writes.keys()) + 1);
  const begun = [...tails].filter(([partition]) => positionOf(partition) > 0);
  if (begun.length === 0) return false;
  // Another leader may have relayed more since the caller looked.
  const now = await findRealTimeTopic(topic.log, topic.storeName);
  if (!now || now.id !== topic.id) throw missingTopic(topic.log, topic.name, "It was deleted a moment ago.");
  if (begun.some(([partition]) => positionOf(partition) > (now.extents[partition]?.end ?? 0))) return true;
  const spans = new Map(
    begun.map(([partition, { writes }]) => {
      const end = positionOf(partition);
      const first = writes.size > 0 ? Math.min(...writes.keys()) : end - TAIL_MESSAGES;
      return [partition, { start: Math.max(first, now.extents[partition]!.start), end }];
    }),
  );
  let isOther = false;
  await scanEnvelopes(topic.log, topic.name, spans, { signal, topicId: topic.id }, (partition, message, envelope) => {
    const { writes, isUntouched } = tails.get(partition)!;
    const [relayed, found] = [writes.get(message.offset), writeOf(message, envelope)];
    // A replay skips only old writes, so a recent write that was never relayed must be in another topic.
    const wasMissed = isUntouched && found !== undefined && reached !== undefined && envelope.sentAt >= reached.since;
    isOther ||= relayed ? !isSameWrite(relayed, found) : wasMissed;
  });
  return isOther;
}
