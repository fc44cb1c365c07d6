// Creates and looks up topics in any log, and checks that they keep their messages for long enough.
import type { Landmark } from "../generated/ConsumerCheckpoint.js";
import { DEFAULT_MAX_MESSAGE_BYTES } from "./arguments.js";
import { LogError } from "./errors.js";
import { checkTopicId } from "./log/checks.js";
import type { Extent, Log, Message } from "./log/log.js";

/** A topic's id and offsets. They come from two calls, so the offsets hold only while the name still has that id. */
export interface FoundTopic {
  readonly id: string;
  readonly extents: readonly Extent[];
}

/**
 * Creates a topic unless it exists. Its size limit is never below the default, whatever the writer's own limit, because
 * the message that starts a segment carries schemas and cannot be chunked.
 */
export async function createTopic(log: Log, topic: string, partitions: number, maxMessageBytes = 0): Promise<void> {
  await log.createTopic(topic, { partitions, maxMessageBytes: Math.max(maxMessageBytes, DEFAULT_MAX_MESSAGE_BYTES) });
  if (needsUnlimitedRetention(topic)) await requireRetention(log, topic);
}

export function missingTopic(log: Log, topic: string, advice: string): LogError {
  return new LogError("NO_SUCH_TOPIC", `${log.name} has no topic ${JSON.stringify(topic)}. ${advice}`);
}

export async function requireTopic(log: Log, topic: string, advice: string): Promise<Extent[]> {
  const extents = await log.extents(topic);
  if (extents) return extents;
  throw missingTopic(log, topic, advice);
}

export async function findTopic(log: Log, topic: string): Promise<FoundTopic | undefined> {
  const id = await log.topicId(topic);
  if (id === undefined) return undefined;
  const extents = await log.extents(topic);
  return extents && { id, extents };
}

/** Returns the topic's current id. It fails with NO_SUCH_TOPIC if the topic with `id` was deleted or recreated. */
export async function requireSameTopic(log: Log, topic: string, id: string): Promise<string> {
  return checkTopicId(log.name, topic, await log.topicId(topic), id);
}

/** Tells whether a topic is compacted, or gives undefined if its settings cannot be read. */
export async function isCompacted(log: Log, topic: string): Promise<boolean | undefined> {
  return log.isCompacted ? log.isCompacted(topic) : false;
}

/**
 * Tells whether a topic still holds these messages, one to a partition, unless retention or compaction has removed them.
 * A topic that was restored from a backup keeps its id, so only its messages can show that.
 */
export async function stillHolds(
  log: Log,
  topic: string,
  { id, extents }: FoundTopic,
  seen: readonly Landmark[],
  checksumOf: (message: Message) => bigint,
): Promise<boolean> {
  if (seen.some(({ partition, offset }) => offset >= (extents[partition]?.end ?? 0))) return false;
  const retained = seen.filter(({ partition, offset }) => offset >= extents[partition]!.start);
  const unchecked = new Map(retained.map((one) => [one.partition, one]));
  if (unchecked.size === 0) return true;
  let mayBeCompacted = false;
  const reader = log.read(
    topic,
    new Map(retained.map(({ partition, offset }) => [partition, Number(offset)])),
    undefined,
    id,
  );
  for await (const { partition, messages } of reader) {
    const [expected, [first]] = [unchecked.get(partition), messages];
    if (!expected) continue;
    if (first?.offset !== Number(expected.offset)) {
      mayBeCompacted ||= (await isCompacted(log, topic)) !== false;
      if (!mayBeCompacted) return false;
    } else if (checksumOf(first) !== expected.checksum) return false;
    unchecked.delete(partition);
    if (unchecked.size === 0) break;
    reader.pause(partition);
  }
  return true;
}

/** Tells whether a topic needs unlimited retention. All of avrolve's own do, except those of real-time writes. */
export function needsUnlimitedRetention(topic: string): boolean {
  return /^avrolve\.(?![^.]+\.rt$)/.test(topic);
}

/**
 * Refuses a topic that is compacted or keeps messages for less than `millis`, with an error that says how to fix it. If
 * the log has no permission to read the topic's settings, the check passes.
 */
export async function requireRetention(
  log: Log,
  topic: string,
  millis = needsUnlimitedRetention(topic) ? Infinity : 0,
): Promise<void> {
  await log.checkRetention?.(topic, millis);
}
