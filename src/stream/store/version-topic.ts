// Checks a version's topic against the admin topic, since anyone with the permission can delete, trim or recreate it.
import type { StoreVersion } from "../../generated/StoreMetaValue.js";
import { CorruptDataError } from "../errors.js";
import type { Log } from "../log/log.js";
import { scan } from "../log/scan.js";
import { EnvelopeDecoder } from "../read/envelopes.js";
import { versionTopic } from "./names.js";

const MAX_UNREADABLE = 16;

/** Says whether the topic holds another push. A push first writes its start into every partition, so one is enough. */
async function startsWithOtherPush(log: Log, topic: string, partition: number, pushId: string): Promise<boolean> {
  const envelopes = new EnvelopeDecoder(topic, partition, []);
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
  // A start that is only lost or damaged is left for the replicas to report, and is no reason to delete a store.
  return isOtherPush || (unreadable > 0 && readable === 0);
}

/** Says whether a push would write after foreign data. Data from other tasks of the same push is not foreign. */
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

/** Returns the reason why no replica could load a complete version, if its topic shows one. */
export async function topicProblem(log: Log, storeName: string, version: StoreVersion): Promise<string | undefined> {
  const loss = await lossOf(log, versionTopic(storeName, version.storeVersion), version);
  return loss && `The topic of ${storeName} v${version.storeVersion} ${loss}, so no replica could load it.`;
}
