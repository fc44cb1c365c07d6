// A mark is an admin operation that records a real-time topic's end offsets at some time. Marks date the messages that
// retention has removed, so a replay can tell whether it needed any of them.
import type { RealTimeMark, StoreMetaValue } from "../../generated/StoreMetaValue.js";
import { LogError } from "../errors.js";
import { isSameTopic } from "../log/checks.js";
import { JOIN_GRACE_MILLIS } from "../read/integrity.js";
import { type Admin, extension } from "../store/admin/admin.js";
import type { RealTimeTopic } from "./topic.js";

const FIRST_VERSION_WITH_MARKS = 4;
const MARKS_PER_REWIND = 4;

/** This is used as the id of a real-time topic that was deleted before anyone recorded its id. */
export const EARLIER_TOPIC = "earlier";

function isRecreated({ realTimeMarks }: StoreMetaValue, topic: RealTimeTopic): boolean {
  return realTimeMarks.some(({ logId, topicId }) => logId === topic.logId && !isSameTopic(topicId, topic.id));
}

/** Writes a mark, unless the topic has a recent one or has not grown since its last. */
export async function markIfDue(admin: Admin, storeName: string, topic: RealTimeTopic): Promise<void> {
  const { hybrid, realTimeMarks } = admin.store(storeName);
  const { logId, id: topicId, extents } = topic;
  const seenAt = new Date();
  const interval = Number(hybrid?.rewindMillis ?? Infinity) / MARKS_PER_REWIND;
  const isRecent = realTimeMarks.some(
    (mark) => mark.topicId === topicId && Math.abs(seenAt.getTime() - mark.seenAt.getTime()) < interval,
  );
  if (isRecent || admin.version < FIRST_VERSION_WITH_MARKS) return;
  const ends = extents.map(({ end }) => BigInt(end));
  await admin.issue(storeName, extension("markRealTime", { logId, topicId, seenAt, ends }));
}

/** Records that the source had another real-time topic before this one, so that later replays know it too. */
export async function markEarlierTopic(admin: Admin, topic: RealTimeTopic): Promise<void> {
  const { storeName, logId } = topic;
  if (admin.version < FIRST_VERSION_WITH_MARKS || isRecreated(admin.store(storeName), topic)) return;
  await admin.issue(
    storeName,
    extension("markRealTime", { logId, topicId: EARLIER_TOPIC, seenAt: new Date(), ends: [] }),
  );
  await markIfDue(admin, storeName, topic);
}

/**
 * Writes a topic's first mark. Writers call it, since a topic that is deleted before any leader has seen it would
 * otherwise leave no trace.
 */
export async function markIfNew(admin: Admin, storeName: string, topic: RealTimeTopic): Promise<void> {
  if (admin.store(storeName).realTimeMarks.some(({ topicId }) => topicId === topic.id)) return;
  try {
    await markIfDue(admin, storeName, topic);
  } catch (error) {
    // The mark is optional, so a writer can run without the permission to write to the admin topic.
    if (!(error instanceof LogError && error.code === "LOG_REFUSED")) throw error;
  } finally {
    await admin.close();
  }
}

/** Describes why a partition may lack writes that a replay needs. */
export interface Gap {
  readonly problem: string;
  /**
   * A message that was sent between this time and the start of the rewind time rules the gap out. It is Infinity if no
   * message can.
   */
  readonly ruledOutFrom: number;
}

/** Answers questions about the age of a real-time topic's offsets, from the store's marks. */
export class Marks {
  private readonly storeName: string;
  private readonly createdAt: Date;
  private readonly topic: RealTimeTopic;
  private readonly marks: readonly RealTimeMark[];
  private readonly isRecreated: boolean;

  /** `hadEarlierTopic` says that the topic is known to have been recreated, whatever the marks say. */
  constructor(store: StoreMetaValue, topic: RealTimeTopic, hadEarlierTopic = false) {
    const { storeName, createdAt, realTimeMarks } = store;
    this.storeName = storeName;
    this.createdAt = createdAt;
    this.topic = topic;
    this.marks = realTimeMarks.filter(({ topicId }) => topicId === topic.id);
    this.isRecreated = hadEarlierTopic || isRecreated(store, topic);
  }

  /** Says whether the marks can tell if the topic was recreated after `since`. The first release wrote no marks. */
  reachBackTo(since: Date): boolean {
    return this.isRecreated || this.marks.some(({ seenAt }) => seenAt <= since);
  }

  /** Returns the lowest offset that is known to have been written after `time`. */
  firstAfter(partition: number, time: number): number {
    const later = this.marks.filter(({ seenAt }) => seenAt.getTime() > time);
    return Math.min(...later.map((mark) => endOf(mark, partition)));
  }

  /**
   * Returns the highest offset that a search for `since` may reach, so that writers with slow clocks cannot lead it
   * past other writers' recent writes.
   */
  searchLimit(partition: number, since: Date): number {
    const before = this.marks.findLast(({ seenAt }) => seenAt <= since);
    return before ? endOf(before, partition) : this.firstAfter(partition, since.getTime());
  }

  gapSince(partition: number, since: Date, rewindMillis: number): Gap | undefined {
    const { start } = this.topic.extents[partition]!;
    if (start === 0 && !this.isRecreated) return undefined;
    // The last removed message was written after each time in `before`. A time that is still in the future, by this
    // clock and by the pusher's, comes from a wrong clock and is ignored.
    const now = Math.max(Date.now(), since.getTime() + rewindMillis);
    const before = [
      this.createdAt,
      ...this.marks.flatMap((mark) => (endOf(mark, partition) < start ? mark.seenAt : [])),
    ];
    const times = before.map((time) => time.getTime()).filter((time) => time <= now);
    // A later mark whose time is earlier than those by more than the rewind time also comes from a wrong clock.
    const credibleFrom =
      Math.max(...times.filter((time) => time <= since.getTime())) - rewindMillis - JOIN_GRACE_MILLIS;
    const covering = this.marks.filter(
      (mark) => endOf(mark, partition) >= start && mark.seenAt.getTime() >= credibleFrom,
    );
    const isStoreNewer = this.createdAt > since && this.createdAt.getTime() <= now;
    if (!isStoreNewer && covering.some(({ seenAt }) => seenAt <= since)) return undefined;
    const cause = start === 0 ? "the topic was made again" : `the writes below offset ${start} were removed`;
    const wholeSince = (covering.find(({ seenAt }) => seenAt > since)?.seenAt ?? new Date()).toISOString();
    const problem =
      `${cause}, so the replay may lack writes from within the rewind time, which began at ${since.toISOString()}. ` +
      `Every write since ${wholeSince} is there. Push data that is newer than that, with a rewind time that goes back ` +
      `no further (avrolve store update ${this.storeName} --rewind TIME).`;
    const isRecreatedLate = this.isRecreated && !this.marks.some(({ seenAt }) => seenAt <= since);
    const isCertain = isRecreatedLate || times.some((time) => time > since.getTime());
    return { problem, ruledOutFrom: isCertain ? Infinity : credibleFrom };
  }
}

function endOf({ ends }: RealTimeMark, partition: number): number {
  return Number(ends[partition] ?? 0n);
}
