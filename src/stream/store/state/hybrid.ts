// The rules for a hybrid store's state. All its versions read one real-time topic, so they share a key and partitions.
import type {
  HybridSettings,
  HybridVersion,
  RealTimeLayout,
  RealTimeMark,
  StoreMetaValue,
  StoreVersion,
} from "../../../generated/StoreMetaValue.js";
import { describeKey, isLive } from "../store-version.js";

type Layout = Pick<RealTimeLayout, "partitionCount"> & Partial<RealTimeLayout>;

export function hybridVersion(settings: HybridSettings, startedAt: Date, leaderLogId: string): HybridVersion {
  const { rewindMillis, sourceLogIds } = settings;
  return {
    replaySince: new Date(startedAt.getTime() - Number(rewindMillis)),
    leaderLogId,
    sourceLogIds: sourceLogIds.length > 0 ? [...new Set(sourceLogIds)] : [leaderLogId],
  };
}

function describe(layout: RealTimeLayout): string {
  return `${layout.partitionCount} partitions and the key ${describeKey(layout)}`;
}

function mismatch({ storeName, realTimeLayout: fixed }: StoreMetaValue, wanted: Layout): string | undefined {
  if (!fixed) return undefined;
  const [has, asked] = [describe(fixed), describe({ ...fixed, ...wanted })];
  if (has === asked) return undefined;
  return `The real-time topic of ${storeName} has ${has}, not ${asked}. Keep to that, or make another store.`;
}

/** Returns the reason why the store's next push cannot have this layout, if there is one. */
export function layoutProblem(store: StoreMetaValue, wanted: Layout): string | undefined {
  return store.hybrid ? mismatch(store, wanted) : undefined;
}

/** Fixes the layout when the first hybrid push completes. A concurrent push with another layout fails. */
export function withLayout(store: StoreMetaValue, version: StoreVersion): [StoreMetaValue, StoreVersion] {
  if (!version.hybrid || version.status !== "PUSHED") return [store, version];
  const message = mismatch(store, version);
  if (message !== undefined)
    return [store, { ...version, status: "FAILED", failure: { code: "HYBRID_LAYOUT", message } }];
  const { partitionCount, keyField, keySchema } = version;
  return [{ ...store, realTimeLayout: { partitionCount, keyField, keySchema } }, version];
}

/**
 * Adds a mark and drops those that are not needed. Each source keeps the last mark of its previous topic, the first of
 * its present one, those within the rewind time, and the latest before the start of each live version's replay.
 */
export function withMark(store: StoreMetaValue, given: RealTimeMark): StoreMetaValue | string {
  const sourceMarks = store.realTimeMarks.filter(({ logId }) => logId === given.logId);
  const topicMarks = sourceMarks.filter(({ topicId }) => topicId === given.topicId);
  if (topicMarks.some(({ ends }) => given.ends.every((end, at) => end <= (ends[at] ?? 0n))))
    return "The topic has not grown since its last mark.";
  const previous = sourceMarks.findLast(({ topicId }) => topicId !== given.topicId);
  // A slow clock must not date a new topic to before the old one.
  const floor = topicMarks[0]?.seenAt ?? previous?.seenAt ?? given.seenAt;
  const mark = given.seenAt < floor ? { ...given, seenAt: floor } : given;
  const horizon = new Date(mark.seenAt.getTime() - Number(store.hybrid?.rewindMillis ?? 0));
  const replays = store.versions.flatMap((version) => (isLive(version) && version.hybrid?.replaySince) || []);
  const anchors = [horizon, ...replays].map((time) => topicMarks.findLast(({ seenAt }) => seenAt <= time));
  const retained = topicMarks.filter((each, index) => index === 0 || each.seenAt > horizon || anchors.includes(each));
  const others = store.realTimeMarks.filter((each) => each.logId !== given.logId || each === previous);
  return { ...store, realTimeMarks: [...others, ...retained, mark] };
}
