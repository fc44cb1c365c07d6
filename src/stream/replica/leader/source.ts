// Reads one real-time topic for all the partitions that a process leads.
import { LogError } from "../../errors.js";
import type { Log } from "../../log/log.js";
import { scan } from "../../log/scan.js";
import { markEarlierTopic, Marks } from "../../real-time/marks.js";
import { offsetsBefore } from "../../real-time/rewind.js";
import { openRealTimeTopic, type RealTimeTopic } from "../../real-time/topic.js";
import type { Admin } from "../../store/admin/admin.js";
import { versionTopic } from "../../store/names.js";
import { isComplete, isLive } from "../../store/store-version.js";
import type { VersionContext } from "../partition/context.js";
import type { PartitionRelay } from "./relay.js";
import { isDifferentTopic, readTails } from "./tails.js";

/** Resolves with whether the positions that have no topic id belong to an earlier real-time topic. */
async function checkPositions(
  { topic: own, parts: { log, version } }: VersionContext,
  topic: RealTimeTopic,
  relays: readonly PartitionRelay[],
  signal: AbortSignal,
): Promise<boolean> {
  const withoutTopicId = relays.filter(({ positionWithoutTopicId }) => positionWithoutTopicId !== undefined);
  if (withoutTopicId.length === 0) return false;
  const positions = new Map(withoutTopicId.map((relay) => [relay.partition, relay.positionWithoutTopicId!]));
  const tails = await readTails(log, own, topic.logId, [...positions.keys()], signal);
  return isDifferentTopic(topic, tails, signal, { positions, since: version.hybrid!.replaySince });
}

/**
 * Resolves with whether another version's writes came from an earlier real-time topic. It looks only if the marks do
 * not reach back to the start of this version's replay.
 */
async function checkOtherVersions(
  { store, parts: { log, version } }: VersionContext,
  topic: RealTimeTopic,
  relays: readonly PartitionRelay[],
  signal: AbortSignal,
): Promise<boolean> {
  const partitions = relays.flatMap(({ hasBegun, partition }) => (hasBegun ? [] : partition));
  if (partitions.length === 0 || new Marks(store, topic).reachBackTo(version.hybrid!.replaySince)) return false;
  for (const other of store.versions) {
    if (other.storeVersion === version.storeVersion || !isLive(other) || !isComplete(other)) continue;
    if (!other.hybrid?.sourceLogIds.includes(topic.logId)) continue;
    const name = versionTopic(store.storeName, other.storeVersion);
    if (await isDifferentTopic(topic, await readTails(log, name, topic.logId, partitions, signal), signal)) return true;
  }
  return false;
}

/**
 * Relays until `signal` aborts. It also resolves if the topic loses what it was reading, which the next call reports.
 */
export async function relaySource(
  admin: Admin,
  context: VersionContext,
  source: Log,
  relays: readonly PartitionRelay[],
  signal: AbortSignal,
): Promise<void> {
  const { version } = context.parts;
  const topic = await openRealTimeTopic(source, context.store, version.partitionCount);
  // Too short a retention is only a warning here, since the writes that are there should still be served.
  await source.checkRetention?.(topic.name, Number(context.store.hybrid?.rewindMillis ?? 0), true);
  try {
    const isOfEarlierTopic = await checkPositions(context, topic, relays, signal);
    const hadEarlier = isOfEarlierTopic || (await checkOtherVersions(context, topic, relays, signal));
    if (signal.aborted) return;
    // Mark it before relaying anything, which would hide the evidence from another version's leader.
    if (hadEarlier) await markEarlierTopic(admin, topic);
    // The store is read after the topics, so that its marks are at least as new as they are.
    const marks = new Marks(await context.refresh(), topic, hadEarlier);
    for (const relay of relays)
      if (isOfEarlierTopic && relay.positionWithoutTopicId !== undefined) relay.markAsEarlierTopic();
    const searches = new Map(
      relays.flatMap((relay) => relay.resume(topic, marks).map((span) => [relay.partition, span])),
    );
    const starts = await offsetsBefore(topic, searches, version.hybrid!.replaySince, signal);
    if (signal.aborted as boolean) return;
    const byPartition = new Map(relays.map((relay) => [relay.partition, relay]));
    const from = new Map(relays.map((relay) => [relay.partition, relay.start(starts.get(relay.partition))]));
    await scan(source, topic.name, from, { signal, topicId: topic.id }, (batch) =>
      byPartition.get(batch.partition)!.take(batch),
    );
  } catch (error) {
    const isMoved = error instanceof LogError && ["NO_SUCH_TOPIC", "OFFSET_OUT_OF_RANGE"].includes(error.code);
    if (!isMoved) throw error;
  }
}
