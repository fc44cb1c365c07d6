// Creates and looks up topics in any log, and checks that they keep their messages for long enough.
import { DEFAULT_MAX_MESSAGE_BYTES } from "./arguments.js";
import { LogError } from "./errors.js";
import { checkTopicId } from "./log/checks.js";
import type { Extent, Log } from "./log/log.js";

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
