// A store as users see it, from `readStore` and from `store status --format json`.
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
  /** How much of the real-time writes each push replays. */
  readonly rewindMillis: number;
  /** The `id()` of each log that takes writes. Empty: the store's own. */
  readonly sourceLogIds: readonly string[];
  readonly snapshotsEnabled: boolean;
  readonly snapshotIntervalBytes: number;
}

export interface StoreVersionStatus {
  readonly version: number;
  /** UNKNOWN is a status of a later release. */
  readonly status: "PUSHING" | "PUSHED" | "READY" | "FAILED" | "RETIRED" | "UNKNOWN";
  /** It is then served only after a rollback that names it. */
  readonly rolledBack: boolean;
  readonly startedAt: Date;
  /** The field that is the key. */
  readonly key: string;
  readonly partitions: number;
  readonly job: string | null;
  readonly tasks: number;
  readonly hybrid: {
    readonly replaySince: Date;
    readonly leaderLogId: string;
    readonly sourceLogIds: readonly string[];
  } | null;
  /** Null until it is ready, and where its replica reported none. */
  readonly recordCount: number | null;
  /** Null until all its records are written. */
  readonly size: PushSize | null;
  readonly unfinishedTasks: readonly number[];
  /** Those that no replica has reported yet. */
  readonly silentPartitions: readonly number[];
  readonly failure: Failure | null;
  /** The first in each partition's real-time writes. */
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
  /** Oldest first. */
  readonly versions: readonly StoreVersionStatus[];
  /** Null unless a mirror brings the store to this log, and has reported. */
  readonly mirror: MirrorStatus | null;
}

async function topicWarnings(admin: Admin, name: string, version: StoreVersion): Promise<string[]> {
  if (!isComplete(version)) return [];
  const problem = await topicProblem(admin.log, name, version).catch((error: unknown) => {
    // The status needs no right to read the store's data, and a version may be retired meanwhile.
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
