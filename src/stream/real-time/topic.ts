import type { StoreMetaValue } from "../../generated/StoreMetaValue.js";
import { LogError } from "../errors.js";
import type { Extent, Log } from "../log/log.js";
import { realTimeTopic } from "../store/names.js";
import { createTopic } from "../topics.js";

/** A store's real-time topic in one source, with its id and offsets at one moment. */
export interface RealTimeTopic {
  readonly log: Log;
  readonly logId: string;
  readonly storeName: string;
  readonly name: string;
  readonly id: string;
  readonly extents: readonly Extent[];
}

export async function findRealTimeTopic(log: Log, storeName: string): Promise<RealTimeTopic | undefined> {
  const name = realTimeTopic(storeName);
  const id = await log.topicId(name);
  const extents = id === undefined ? undefined : await log.extents(name);
  if (!extents) return undefined;
  // If the topic was recreated between the two requests, the offsets may belong to another id.
  if ((await log.topicId(name)) !== id) return findRealTimeTopic(log, storeName);
  return { log, logId: await log.id(), storeName, name, id: id!, extents };
}

/** Finds the real-time topic, or creates it. A writer or a leader may be the first to need it. */
export async function openRealTimeTopic(
  log: Log,
  { storeName }: StoreMetaValue,
  partitionCount: number,
): Promise<RealTimeTopic> {
  let topic: RealTimeTopic | undefined;
  while (!(topic = await findRealTimeTopic(log, storeName)))
    await createTopic(log, realTimeTopic(storeName), partitionCount);
  if (topic.extents.length === partitionCount) return topic;
  const problem = `${topic.name} in ${log.name} has ${topic.extents.length} partitions, but its store has ${partitionCount}.`;
  throw new LogError("LOG_REFUSED", `${problem} Something else made or changed the topic.`);
}
