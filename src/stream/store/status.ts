// Describes a store to users, for `readStore` and `store status --format json`.
import type { StoreVersion } from "../../generated/StoreMetaValue.js";
import { LogError } from "../errors.js";
import { type MirrorStatus, readMirrorReport } from "../mirror/report.js";
import type { Admin } from "./admin/admin.js";
import { isComplete, versionOf } from "./store-version.js";
import {
  type PushSize,
  recordCountOf,
  silentPartitions,
  sizeOf,
  unfinishedTasks,
  warningsOf,
} from "./version-status.js";
import { topicProblem } from "./version-topic.js";

interface Failure {
  readonly code: string;
  readonly message: string;
}

export interface HybridOptions {
  /** Each push replays the real-time writes from this long before it began. */
  readonly rewindMillis: number;
  /** The `id()` of each log that takes real-time writes. If the list is empty, only the store's own log does. */
  readonly sourceLogIds: readonly string[];
  readonly snapshotsEnabled: boolean;
  readonly snapshotIntervalBytes: number;
}

export interface StoreVersionStatus {
  readonly version: number;
  /** UNKNOWN stands for a status that a later release has added. */
  readonly status: "PUSHING" | "PUSHED" | "READY" | "FAILED" | "RETIRED" | "UNKNOWN";
  /** A version that is rolled back is served again only after a rollback that names it. */
  readonly rolledBack: boolean;
  readonly startedAt: Date;
  /** The name of the field that is the key. */
  readonly key: string;
  readonly partitions: number;
  readonly job: string | null;
  readonly tasks: number;
  readonly hybrid: {
    readonly replaySince: Date;
    readonly leaderLogId: string;
    readonly sourceLogIds: readonly string[];
  } | null;
  /** The number of records that a replica counted. It is null until the version is ready, or if none was reported. */
  readonly recordCount: number | null;
  /** The size of the push, or null until all its records are written. */
  readonly size: PushSize | null;
  readonly unfinishedTasks: readonly number[];
  /** The partitions that the most advanced replica has not reported yet. */
  readonly silentPartitions: readonly number[];
  readonly failure: Failure | null;
  /** The first fault in each partition's real-time writes. */
  readonly faults: readonly { readonly partition: number; readonly failure: Failure }[];
  readonly warnings: readonly string[];
}

export interface StoreStatus {
  readonly name: string;
  readonly servingVersion: number | null;
  readonly partitions: number;
  readonly batchPushRecordCountVerificationEnabled: boolean;
  readonly retainedVersionCount: number;
  readonly maxMessageBytes: number;
  readonly producerMaxAgeMillis: number | null;
  readonly maxShrinkPercent: number | null;
  readonly hybrid: HybridOptions | null;
  readonly valueSchemas: readonly { readonly version: number; readonly schema: string }[];
  /** The store's versions, oldest first. */
  readonly versions: readonly StoreVersionStatus[];
  /** The last report of the mirror that copies the store to this log, or null if there is none. */
  readonly mirror: MirrorStatus | null;
}

async function topicWarnings(admin: Admin, name: string, version: StoreVersion): Promise<string[]> {
  if (!isComplete(version)) return [];
  const problem = await topicProblem(admin.log, name, version).catch((error: unknown) => {
    // The status must work without the permission to read the data, and the version may have been retired meanwhile.
    if (error instanceof LogError && ["LOG_REFUSED", "NO_SUCH_TOPIC"].includes(error.code)) return undefined;
    throw error;
  });
  if (!problem) return [];
  await admin.catchUp();
  const store = admin.stores.get(name);
  const now = store && versionOf(store, version.storeVersion);
  if (now?.pushId !== version.pushId || !isComplete(now)) return [];
  const isRollbackTarget = version.storeVersion < (store?.servingVersion ?? 0) || version.rolledBack;
  return [`${problem} ${isRollbackTarget ? "A rollback to it is refused." : "Push the data again."}`];
}

async function versionStatusOf(admin: Admin, name: string, version: StoreVersion): Promise<StoreVersionStatus> {
  return {
    version: version.storeVersion,
    status: version.status,
    rolledBack: version.rolledBack,
    startedAt: version.startedAt,
    key: version.keyField,
    partitions: version.partitionCount,
    job: version.jobId,
    tasks: version.taskCount,
    hybrid: version.hybrid,
    recordCount: recordCountOf(version),
    size: sizeOf(version),
    unfinishedTasks: unfinishedTasks(version),
    silentPartitions: silentPartitions(version),
    failure: version.failure,
    faults: version.faults,
    warnings: [...(await topicWarnings(admin, name, version)), ...warningsOf(version)],
  };
}

export async function statusOf(admin: Admin, name: string): Promise<StoreStatus> {
  const store = admin.store(name);
  const isTakenOver = store.lastStoreVersion > 0 && !admin.isCopy(name);
  return {
    name: store.storeName,
    servingVersion: store.servingVersion,
    partitions: store.partitionCount,
    batchPushRecordCountVerificationEnabled: store.batchPushRecordCountVerificationEnabled,
    retainedVersionCount: store.retainedVersionCount,
    maxMessageBytes: store.maxMessageBytes,
    producerMaxAgeMillis: store.producerMaxAgeMillis === null ? null : Number(store.producerMaxAgeMillis),
    maxShrinkPercent: store.maxShrinkPercent,
    hybrid: store.hybrid && {
      ...store.hybrid,
      rewindMillis: Number(store.hybrid.rewindMillis),
      snapshotIntervalBytes: Number(store.hybrid.snapshotIntervalBytes),
    },
    valueSchemas: store.valueSchemas,
    versions: await Promise.all(store.versions.map((version) => versionStatusOf(admin, name, version))),
    mirror: isTakenOver ? null : await readMirrorReport(admin.log, name),
  };
}
