// Trims the real-time writes that no version and no replay can need any more.
import type { PartitionState } from "../../../generated/PartitionState.js";
import type { StoreMetaValue } from "../../../generated/StoreMetaValue.js";
import { JOIN_GRACE_MILLIS } from "../../read/integrity.js";
import { Marks } from "../../real-time/marks.js";
import { trimBefore } from "../../real-time/rewind.js";
import type { RealTimeTopic } from "../../real-time/topic.js";
import { copyIdOf, isComplete, isLive } from "../../store/store-version.js";

/**
 * Trims one source's real-time topic. A write stays while it is within the rewind time of a live version or of the next
 * push, or while a complete version has yet to relay it. `checkpoints` is keyed by copy id, and a partition whose
 * checkpoint is unknown is not trimmed.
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
  // A write must be old by the pushers' clocks and by this one. The cutoff adds a margin for a later pusher's clock.
  const since = Math.min(Date.now() - rewind, ...readers.map(({ hybrid }) => hybrid!.replaySince.getTime()));
  const relayedIn = (partition: number): number[] =>
    readers.filter(isComplete).map((version) => {
      const source = checkpoints
        .get(copyIdOf(version))
        ?.[partition]?.sources.find(({ logId }) => logId === topic.logId);
      return source?.topicId === topic.id ? Number(source.position) : 0;
    });
  const cutoff = since - Math.min(rewind, JOIN_GRACE_MILLIS);
  // A write that seems older than the store was dated by a slow clock, so it is not trimmed.
  if (cutoff < store.createdAt.getTime() && store.createdAt.getTime() <= Date.now()) return;
  const marks = new Marks(store, topic);
  const limits = topic.extents.map(({ end }, at) => Math.min(end, marks.firstAfter(at, cutoff), ...relayedIn(at)));
  await trimBefore(topic, new Map(limits.entries()), cutoff, signal);
}
