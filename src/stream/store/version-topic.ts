// Whether a version's topic is what the admin topic says. Anyone with the right can delete, trim or remake one.
import type { StoreVersion } from "../../generated/StoreMetaValue.js";
import { CorruptDataError } from "../errors.js";
import type { Log } from "../log/log.js";
import { scan } from "../log/scan.js";
import { Envelopes } from "../read/envelopes.js";
import { versionTopic } from "./names.js";

const MAX_UNREADABLE = 16;

/** A push writes its start into every partition before all else, so one partition tells whose the topic is. */
async function startsWithOtherPush(log: Log, topic: string, partition: number, pushId: string): Promise<boolean> {
  const envelopes = new Envelopes(topic, partition, []);
  let [readable, unreadable, isOtherPush] = [0, 0, false];
  await scan(log, topic, new Map([[partition, 0]]), {}, ({ messages, next, end }) => {
    for (const message of messages) {
      const envelope = envelopes.open(message);
      if (envelope instanceof CorruptDataError) {
        if (++unreadable === MAX_UNREADABLE) return true;
        continue;
      }
      readable++;
      const { payload } = envelope;
      if (payload.type === "StartOfSegment" || payload.type === "EndOfSegment") continue;
      isOtherPush = payload.type === "StartOfPush" && payload.value.pushId !== pushId;
      return true;
    }
    return next >= end;
  });
  // A start that is only lost or damaged is the replicas' to report, and no reason to delete a store.
  return isOtherPush || (unreadable > 0 && readable === 0);
}

/** For a push that is about to write. Other tasks of its job may have begun. */
export async function holdsOtherData(log: Log, topic: string, pushId: string): Promise<boolean> {
  const extents = (await log.extents(topic)) ?? [];
  if (extents.some(({ start }) => start > 0)) return true;
  const partition = extents.findIndex(({ end }) => end > 0);
  return partition >= 0 && startsWithOtherPush(log, topic, partition, pushId);
}

async function lossOf(log: Log, topic: string, version: StoreVersion): Promise<string | undefined> {
  const extents = (await log.extents(topic))?.slice(0, version.partitionCount);
  if (!extents) return "is gone";
  if (extents.some(({ start }) => start > 0)) return "has lost its beginning";
  const isShort =
    extents.length < version.partitionCount ||
    extents.some(({ end }) => end === 0) ||
    version.reports.some(({ partition, recordCount }) => (extents[partition]?.end ?? 0) <= (recordCount ?? 0));
  if (isShort) return "has lost messages";
  return (await startsWithOtherPush(log, topic, 0, version.pushId)) ? "holds other data" : undefined;
}

/** Why no replica could load a version whose push is complete, if the topic shows that. */
export async function topicProblem(log: Log, storeName: string, version: StoreVersion): Promise<string | undefined> {
  const loss = await lossOf(log, versionTopic(storeName, version.storeVersion), version);
  return loss && `The topic of ${storeName} v${version.storeVersion} ${loss}, so no replica could load it.`;
}
