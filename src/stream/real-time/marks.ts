// A message that is gone cannot say when it was written. Marks in the admin topic can: each notes how far a real-time
// topic had come at some time. So a replay can tell old writes that were removed from ones that it needs.
import type { RealTimeMark, StoreMetaValue } from "../../generated/StoreMetaValue.js";
import { LogError } from "../errors.js";
import { isSameTopic } from "../log/rules.js";
import { JOIN_GRACE_MILLIS } from "../read/integrity.js";
import type { Admin } from "../store/admin/admin.js";
import type { RealTimeTopic } from "./topic.js";

const FIRST_VERSION_WITH_MARKS = 4;
const MARKS_PER_REWIND = 4;

/** Stands for the id of a real-time topic that was gone before anybody noted its id. */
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
  const markRealTime = { logId, topicId, seenAt, ends: extents.map(({ end }) => BigInt(end)) };
  await admin.issue(storeName, { type: "Extension", value: { kind: "markRealTime", optional: true, markRealTime } });
}

/** Notes that the source had another topic before this one, so that later replays know it too. */
export async function markEarlierTopic(admin: Admin, topic: RealTimeTopic): Promise<void> {
  const { storeName, logId } = topic;
  if (admin.version < FIRST_VERSION_WITH_MARKS || isRecreated(admin.store(storeName), topic)) return;
  const markRealTime = { logId, topicId: EARLIER_TOPIC, seenAt: new Date(), ends: [] };
  await admin.issue(storeName, { type: "Extension", value: { kind: "markRealTime", optional: true, markRealTime } });
  await markIfDue(admin, storeName, topic);
}

/** For a writer: otherwise a topic that is deleted before any leader has seen it would leave no trace. */
export async function markIfNew(admin: Admin, storeName: string, topic: RealTimeTopic): Promise<void> {
  if (admin.store(storeName).realTimeMarks.some(({ topicId }) => topicId === topic.id)) return;
  try {
    await markIfDue(admin, storeName, topic);
  } catch (error) {
    // A writer needs no permission to write to the admin topic.
    if (!(error instanceof LogError && error.code === "LOG_REFUSED")) throw error;
  } finally {
    await admin.close();
  }
}

/** Why a partition may lack writes that a replay needs. */
export interface Gap {
  readonly problem: string;
  /** A message that was sent since then, and before the rewind time, shows that all is well. Infinity where none can. */
  readonly ruledOutFrom: number;
}

/** What the marks say of one look at a topic. */
export class Marks {
  private readonly storeName: string;
  private readonly createdAt: Date;
  private readonly topic: RealTimeTopic;
  private readonly marks: readonly RealTimeMark[];
  private readonly isRecreated: boolean;

  /** With `hadEarlierTopic`, the topic is known to have been made again, whatever the marks say. */
  constructor(store: StoreMetaValue, topic: RealTimeTopic, hadEarlierTopic = false) {
    const { storeName, createdAt, realTimeMarks } = store;
    this.storeName = storeName;
    this.createdAt = createdAt;
    this.topic = topic;
    this.marks = realTimeMarks.filter(({ topicId }) => topicId === topic.id);
    this.isRecreated = hadEarlierTopic || isRecreated(store, topic);
  }

  /** Whether they settle if the topic was made again after `since`. The first release made no marks. */
  reachBackTo(since: Date): boolean {
    return this.isRecreated || this.marks.some(({ seenAt }) => seenAt <= since);
  }

  /** The least offset that is known to have been written after `time`. */
  firstAfter(partition: number, time: number): number {
    const later = this.marks.filter(({ seenAt }) => seenAt.getTime() > time);
    return Math.min(...later.map((mark) => endOf(mark, partition)));
  }

  /** How far a search for `since` may go, so that writers with slow clocks cannot lead it past others' writes. */
  searchLimit(partition: number, since: Date): number {
    const before = this.marks.findLast(({ seenAt }) => seenAt <= since);
    return before ? endOf(before, partition) : this.firstAfter(partition, since.getTime());
  }

  gapSince(partition: number, since: Date, rewindMillis: number): Gap | undefined {
    const { start } = this.topic.extents[partition]!;
    if (start === 0 && !this.isRecreated) return undefined;
    // What is gone was written after each of these times. One that has yet to come, by this clock and by the pusher's,
    // is by a wrong clock.
    const now = Math.max(Date.now(), since.getTime() + rewindMillis);
    const before = [
      this.createdAt,
      ...this.marks.flatMap((mark) => (endOf(mark, partition) < start ? mark.seenAt : [])),
    ];
    const times = before.map((time) => time.getTime()).filter((time) => time <= now);
    // So is one that comes after them, and yet is earlier by more than a rewind.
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
