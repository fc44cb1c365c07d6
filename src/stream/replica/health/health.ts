// Reports a store's health for monitoring: who leads, which writes wait, and when each replica last reported.
import { PartitionState } from "../../../generated/PartitionState.js";
import type { PartitionProgress, ReplicaReport } from "../../../generated/ReplicaReport.js";
import type { StoreMetaValue, StoreVersion } from "../../../generated/StoreMetaValue.js";
import { logsById, requireKnownOptions } from "../../arguments.js";
import { LogError } from "../../errors.js";
import type { PartitionHealth } from "../../events.js";
import type { Log } from "../../log/log.js";
import { scan } from "../../log/scan.js";
import { Backlog, sumOf, type Unrelayed } from "../../real-time/backlog.js";
import { EARLIER_TOPIC } from "../../real-time/marks.js";
import { findRealTimeTopic } from "../../real-time/topic.js";
import { Admin } from "../../store/admin/admin.js";
import { versionTopic } from "../../store/names.js";
import { versionOf } from "../../store/store-version.js";
import { requireTopic } from "../../topics.js";
import { isDifferentTopic, readTails } from "../leader/tails.js";
import { VersionContext } from "../partition/context.js";
import { Follower } from "../partition/follower.js";
import { lastReports } from "./reports.js";

export interface ReplicaStatus {
  /** The id of the replica's folder. */
  readonly id: string;
  /** The host and process of the ingest. `folder` is the replica's path on that host. */
  readonly process: string;
  readonly folder: string;
  readonly group: string | null;
  /** An ingest with `follow` reports at least every 15 seconds. Any other reports once, when it has caught up. */
  readonly reportedAt: Date;
  readonly follows: boolean;
  readonly servingVersion: number | null;
  readonly loadingVersion: number | null;
}

export interface RealTimeStatus extends Pick<PartitionHealth, "unrelayedWrites" | "oldestUnrelayedAt"> {
  readonly partitions: readonly PartitionHealth[];
  /** The ids of the sources that were not given, and whose writes are not counted. */
  readonly unseenSourceLogIds: readonly string[];
}

export interface StoreHealth {
  /** The replicas that have reported within about the last week, the latest first. */
  readonly replicas: readonly ReplicaStatus[];
  /** The leaders and backlog of the served version, or null if that version is not hybrid. */
  readonly realTime: RealTimeStatus | null;
  /** Describes anything that could not be read, or that looks wrong and has not been reported by a leader yet. */
  readonly warnings: readonly string[];
}

export interface StoreHealthOptions {
  /** The logs, besides the store's own, whose real-time writes are to be counted. */
  readonly sources?: readonly Log[] | undefined;
}

/** Measures a version's backlog in each of the sources that it was given. */
export class RealTimeGauge {
  private readonly sources: ReadonlyMap<string, Log>;
  private readonly backlogs = new Map<string, Backlog>();

  constructor(sources: ReadonlyMap<string, Log>) {
    this.sources = sources;
  }

  async measure(
    storeName: string,
    { hybrid }: StoreVersion,
    progress: readonly PartitionProgress[],
    signal?: AbortSignal,
  ): Promise<RealTimeStatus & Pick<StoreHealth, "warnings">> {
    const bySource: Map<number, Unrelayed>[] = [];
    const warnings: string[] = [];
    for (const logId of hybrid!.sourceLogIds.filter((id) => this.sources.has(id))) {
      const log = this.sources.get(logId)!;
      const topic = await findRealTimeTopic(log, storeName);
      const relayed = new Map(
        progress.flatMap(({ partition, sources }) =>
          sources.filter((source) => source.logId === logId).map((source) => [partition, source] as const),
        ),
      );
      const isLost = ([partition, { topicId, position }]: [number, PartitionProgress["sources"][number]]): boolean =>
        (topicId !== null && topicId !== topic?.id) || position < (topic?.extents[partition]?.start ?? 0);
      if ([...relayed].some(isLost))
        warnings.push(`The real-time topic in ${log.name} was deleted or cut, and writes may be lost.`);
      if (!this.backlogs.has(logId)) this.backlogs.set(logId, new Backlog());
      if (topic) bySource.push(await this.backlogs.get(logId)!.measure(topic, relayed, signal));
    }
    const unseenSourceLogIds = hybrid!.sourceLogIds.filter((id) => !this.sources.has(id));
    const totalOf = (parts: readonly Unrelayed[]): Pick<RealTimeStatus, keyof Unrelayed> => {
      const sum = sumOf(parts);
      // With a source missing, the count can show that writes wait, but not that none do.
      return sum.unrelayedWrites === 0 && unseenSourceLogIds.length > 0 ? { ...sum, unrelayedWrites: null } : sum;
    };
    const partitions = progress.map(({ partition, leaderId, leaderTerm }) => ({
      partition,
      leader: leaderId,
      term: Number(leaderTerm),
      ...totalOf(bySource.flatMap((backlog) => backlog.get(partition) ?? [])),
    }));
    return {
      ...totalOf(bySource.flatMap((backlog) => [...backlog.values()])),
      partitions,
      unseenSourceLogIds,
      warnings,
    };
  }
}

/** Reads the version topic to its end, starting from the furthest position that any replica has reported. */
async function progressOf(
  admin: Admin,
  store: StoreMetaValue,
  version: StoreVersion,
  reports: readonly ReplicaReport[],
): Promise<PartitionProgress[]> {
  const { log, logId } = admin;
  const { storeName } = store;
  const { storeVersion } = version;
  const currentStore = async (): Promise<StoreMetaValue> => {
    await admin.catchUp();
    return admin.store(storeName);
  };
  const context = new VersionContext({ log, logId, store, version, currentStore });
  const extents = await requireTopic(log, context.topic, "It was deleted, so push again.");
  const furthest = new Map<number, PartitionProgress>();
  for (const known of reports.flatMap((report) => (report.servingVersion === storeVersion ? report.partitions : [])))
    if (known.position > (furthest.get(known.partition)?.position ?? 0n)) furthest.set(known.partition, known);
  const followers = Array.from({ length: version.partitionCount }, (_, partition) => {
    const known = furthest.get(partition);
    const state = known && PartitionState.create({ ...known, storeName, storeVersion, joinedLate: true });
    return new Follower(context, partition, state);
  });
  const behind = followers.flatMap(({ position }, at) =>
    position < extents[at]!.end ? [[at, position] as const] : [],
  );
  await scan(log, context.topic, new Map(behind), {}, async (batch) => {
    await followers[batch.partition]!.take(batch);
    return batch.next >= extents[batch.partition]!.end;
  });
  return followers.map((follower) => follower.state());
}

/** Marks positions without a topic id as being in an earlier real-time topic, whenever a leader would do the same. */
async function markAsEarlierTopic(
  log: Log,
  source: Log,
  storeName: string,
  { storeVersion, hybrid }: StoreVersion,
  progress: readonly PartitionProgress[],
): Promise<void> {
  const logId = await source.id();
  const withoutTopicId = progress.flatMap(({ partition, sources }) =>
    sources.flatMap((each) => (each.logId === logId && each.topicId === null ? [[partition, each] as const] : [])),
  );
  const positions = new Map(withoutTopicId.map(([partition, { position }]) => [partition, Number(position)]));
  if (![...positions.values()].some((position) => position > 0)) return;
  const topic = await findRealTimeTopic(source, storeName);
  const tails = await readTails(log, versionTopic(storeName, storeVersion), logId, [...positions.keys()]);
  if (topic && !(await isDifferentTopic(topic, tails, undefined, { positions, since: hybrid!.replaySince }))) return;
  for (const [, each] of withoutTopicId) each.topicId = EARLIER_TOPIC;
}

/** Reads a store's replicas, leaders and waiting writes. A topic that cannot be read gives a warning, not an error. */
export async function readStoreHealth(
  log: Log,
  storeName: string,
  options: StoreHealthOptions = {},
): Promise<StoreHealth> {
  requireKnownOptions(options, ["sources"]);
  const admin = await Admin.open(log);
  const store = admin.store(storeName);
  const sources = await logsById([log, ...(options.sources ?? [])]);
  const warnings: string[] = [];
  const warn = (error: unknown): undefined => {
    if (!(error instanceof LogError)) throw error;
    warnings.push(`${error.code}: ${error.message}`);
  };
  const reports = (await lastReports(admin.log, store).catch(warn)) ?? [];
  const replicas = reports.map((report) => {
    const { replicaId: id, process, folder, group, reportedAt, follows, servingVersion, loadingVersion } = report;
    return { id, process, folder, group, reportedAt, follows, servingVersion, loadingVersion };
  });
  const version = versionOf(store, store.servingVersion);
  const measure = async (served: StoreVersion): Promise<RealTimeStatus> => {
    const progress = await progressOf(admin, store, served, reports);
    for (const source of sources.values()) await markAsEarlierTopic(log, source, store.storeName, served, progress);
    const { warnings: found, ...status } = await new RealTimeGauge(sources).measure(store.storeName, served, progress);
    warnings.push(...found);
    return status;
  };
  const realTime = version?.hybrid ? await measure(version).catch(warn) : undefined;
  return { replicas, realTime: realTime ?? null, warnings };
}
