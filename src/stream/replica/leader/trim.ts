// Which real-time writes no version and no rewind can need any more.
import type { PartitionState } from "../../../generated/PartitionState.js";
import type { StoreMetaValue } from "../../../generated/StoreMetaValue.js";
import { JOIN_GRACE_MILLIS } from "../../read/integrity.js";
import { Marks } from "../../real-time/marks.js";
import { trimBefore } from "../../real-time/rewind.js";
import type { RealTimeTopic } from "../../real-time/topic.js";
import { copyIdOf, isComplete, isLive } from "../../store/store-version.js";

/**
 * A write stays while it lies within the rewind time of a live version or of the next push, or while a complete version
 * has yet to relay it. `checkpoints` are by copy id, and a partition for which one is unknown is left alone.
 */
export async function trimRealTime(
  store: StoreMetaValue,
  topic: RealTimeTopic,
  checkpoints: ReadonlyMap<string, readonly (PartitionState | undefined)[]>,
  signal: AbortSignal,
): Promise<void> {
  const readers = store.versions.filter(
    (version) => isLive(version) && version.hybrid?.sourceLogIds.includes(topic.logId),
  );
  if (readers.length === 0) return;
  const rewinds = readers.map(({ startedAt, hybrid }) => startedAt.getTime() - hybrid!.replaySince.getTime());
  const rewind = Math.max(Number(store.hybrid?.rewindMillis ?? 0), ...rewinds);
  // Both the pushers' clocks and this one must say so, and the margin is for a later pusher's.
  const since = Math.min(Date.now() - rewind, ...readers.map(({ hybrid }) => hybrid!.replaySince.getTime()));
  const relayedIn = (partition: number): number[] =>
    readers.filter(isComplete).map((version) => {
      const source = checkpoints
        .get(copyIdOf(version))
        ?.[partition]?.sources.find(({ logId }) => logId === topic.logId);
      return source?.topicId === topic.id ? Number(source.position) : 0;
    });
  const cutoff = since - Math.min(rewind, JOIN_GRACE_MILLIS);
  // Whatever seems older than the store is by a slow clock.
  if (cutoff < store.createdAt.getTime() && store.createdAt.getTime() <= Date.now()) return;
  const marks = new Marks(store, topic);
  const limits = topic.extents.map(({ end }, at) => Math.min(end, marks.firstAfter(at, cutoff), ...relayedIn(at)));
  await trimBefore(topic, new Map(limits.entries()), cutoff, signal);
}
