import { DEFAULT_MAX_MESSAGE_BYTES } from "./arguments.js";
import { LogError } from "./errors.js";
import type { Extent, Log } from "./log/log.js";
import { checkTopicId } from "./log/rules.js";

/** The extents are that topic's as long as the name still has the id. */
export interface FoundTopic {
  readonly id: string;
  readonly extents: readonly Extent[];
}

/** The start of a segment carries schemas and is never chunked, so a topic takes more than a low limit on values. */
export async function createTopic(log: Log, topic: string, partitions: number, maxMessageBytes = 0): Promise<void> {
  await log.createTopic(topic, { partitions, maxMessageBytes: Math.max(maxMessageBytes, DEFAULT_MAX_MESSAGE_BYTES) });
  if (keepsEverything(topic)) await requireRetention(log, topic);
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

/** Fails with NO_SUCH_TOPIC where the topic of that id was deleted, or made again. Gives the id that it has now. */
export async function requireSameTopic(log: Log, topic: string, id: string): Promise<string> {
  return checkTopicId(log.name, topic, await log.topicId(topic), id);
}

/** All our own topics do, but for those of real-time writes. */
export function keepsEverything(topic: string): boolean {
  return /^avrolve\.(?![^.]+\.rt$)/.test(topic);
}

/**
 * Refuses a topic that is compacted, or that drops messages sooner than after `millis`, and says how to mend it.
 * Where the log may not ask, it goes on.
 */
export async function requireRetention(
  log: Log,
  topic: string,
  millis = keepsEverything(topic) ? Infinity : 0,
): Promise<void> {
  await log.checkRetention?.(topic, millis);
}
