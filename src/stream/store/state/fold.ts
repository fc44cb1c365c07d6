// Applies admin operations to stores. It does no I/O and reads no clock, so that every reader of a log agrees.
import type {
  AdminOperation,
  BeginPush,
  CompletePush,
  CopyAgain,
  CreateStore,
  Extension,
  RetireVersion,
  RollBack,
  UpdateStore,
} from "../../../generated/AdminOperation.js";
import { StoreMetaValue, type StoreVersion } from "../../../generated/StoreMetaValue.js";
import { StreamError } from "../../errors.js";
import { storeNameProblem } from "../names.js";
import { versionOf } from "../store-version.js";
import {
  afterAbort,
  afterCompletion,
  afterFault,
  afterMeasuring,
  afterReport,
  afterTask,
  type ListCache,
} from "./fold-version.js";
import { hybridVersion, layoutProblem, withLayout, withMark } from "./hybrid.js";
import { settingsProblem } from "./settings.js";

export type Stores = ReadonlyMap<string, StoreMetaValue>;

/** The store's new value, or the reason why the operation does not apply. */
type Result = StoreMetaValue | string;

function createStore({ storeName, issuedAt }: AdminOperation, change: CreateStore): Result {
  const store = StoreMetaValue.create({
    ...change.settings,
    storeName,
    createdAt: issuedAt,
    partitionCount: change.partitionCount,
    valueSchemas: [{ version: 1, schema: change.valueSchema }],
  });
  return storeNameProblem(storeName) ?? settingsProblem(store) ?? store;
}

function updateStore(store: StoreMetaValue, { changedSettings, settings, partitionCount }: UpdateStore): Result {
  const changed = Object.entries(settings).filter(([name]) => changedSettings.includes(name));
  const next = { ...store, ...Object.fromEntries(changed), partitionCount: partitionCount ?? store.partitionCount };
  return settingsProblem(next) ?? layoutProblem(next, { partitionCount: next.partitionCount }) ?? next;
}

type VersionSettings = Pick<StoreVersion, "startedAt" | "maxMessageBytes" | "hybrid" | "copiedAgainFor">;

function newVersion(
  store: StoreMetaValue,
  push: Omit<BeginPush, "logId">,
  versionSettings: VersionSettings,
): StoreVersion {
  const rolledBack = store.rollback?.rolledBackVersions.includes(push.storeVersion) ?? false;
  return {
    ...push,
    ...versionSettings,
    status: "PUSHING",
    failure: null,
    reports: [],
    faults: [],
    taskResults: [],
    rolledBack,
    size: null,
  };
}

function beginPush(store: StoreMetaValue, startedAt: Date, { logId, ...push }: BeginPush, ownLogId: string): Result {
  const nextNumber = store.lastStoreVersion + 1;
  if (push.storeVersion !== nextNumber) return `The next free version is ${nextNumber}, not ${push.storeVersion}.`;
  const sameJob = store.versions.find(({ jobId }) => jobId !== null && jobId === push.jobId);
  if (sameJob) return `The job has version ${sameJob.storeVersion} already.`;
  const hybrid = store.hybrid && hybridVersion(store.hybrid, startedAt, logId ?? ownLogId);
  const { maxMessageBytes } = store;
  const version = newVersion(store, push, { startedAt, maxMessageBytes, hybrid, copiedAgainFor: 0 });
  return (
    settingsProblem(push) ??
    layoutProblem(store, push) ?? { ...store, versions: [...store.versions, version], lastStoreVersion: nextNumber }
  );
}

function withVersions(store: StoreMetaValue, versions: StoreVersion[]): StoreMetaValue {
  const serving = versions.findLast(({ status, rolledBack }) => status === "READY" && !rolledBack);
  return { ...store, versions, servingVersion: serving?.storeVersion ?? null };
}

function withVersion(store: StoreMetaValue, next: StoreVersion): StoreMetaValue {
  return withVersions(
    store,
    store.versions.map((version) => (version.storeVersion === next.storeVersion ? next : version)),
  );
}

/** Applies a rollback. It states its whole outcome and its own number, so duplicates and gaps do no harm. */
function rolledBack(store: StoreMetaValue, { rollbackCount, isMirrored, ...rollback }: RollBack): Result {
  const { storeVersion, pushId } = rollback;
  if (rollbackCount <= store.rollbackCount) return "Another rollback came first.";
  if (!isMirrored) {
    const target = versionOf(store, storeVersion);
    if (rollbackCount > store.rollbackCount + 1) return "An earlier rollback is missing.";
    if (target?.pushId !== pushId) return `The push does not hold version ${storeVersion}.`;
    if (target.status !== "READY" && target.status !== "PUSHED") return `Version ${storeVersion} is ${target.status}.`;
  }
  const numbers = new Set(rollback.rolledBackVersions);
  const versions = store.versions.map((version) => ({ ...version, rolledBack: numbers.has(version.storeVersion) }));
  return withVersions({ ...store, rollback, rollbackCount }, versions);
}

function applyCopyAgain(store: StoreMetaValue, again: CopyAgain): Result {
  const { startedAt, maxMessageBytes, replaySince, sourceLogIds, rollbackCount } = again;
  const { logId, ...push } = again.push;
  const { storeVersion } = push;
  if (rollbackCount !== store.rollbackCount) return "Another rollback came since.";
  if (storeVersion > store.lastStoreVersion) return `Version ${storeVersion} has not begun.`;
  if (versionOf(store, storeVersion)) return `Version ${storeVersion} is still there.`;
  const hybrid = replaySince && { replaySince, sourceLogIds, leaderLogId: logId ?? "" };
  const version = newVersion(store, push, { startedAt, maxMessageBytes, hybrid, copiedAgainFor: rollbackCount });
  return { ...store, versions: [...store.versions, version].sort((a, b) => a.storeVersion - b.storeVersion) };
}

function onPush(
  store: StoreMetaValue,
  { storeVersion, pushId }: CompletePush,
  apply: (version: StoreVersion) => StoreVersion | string,
): Result {
  const version = versionOf(store, storeVersion);
  if (version?.pushId !== pushId) return `The push does not hold version ${storeVersion}.`;
  const next = apply(version);
  return typeof next === "string" ? next : withVersion(...withLayout(store, next));
}

function retireVersion(store: StoreMetaValue, { storeVersion, topicDeleted }: RetireVersion): Result {
  const version = versionOf(store, storeVersion);
  if (!version) return `There is no version ${storeVersion}.`;
  if (storeVersion === store.servingVersion) return `Version ${storeVersion} is serving.`;
  if (topicDeleted !== (version.status === "RETIRED")) return `Version ${storeVersion} is ${version.status}.`;
  if (topicDeleted) return { ...store, versions: store.versions.filter((other) => other !== version) };
  return withVersion(store, { ...version, status: "RETIRED", reports: [], taskResults: [] });
}

function applyExtension(store: StoreMetaValue, extension: Extension, lists: ListCache): Result {
  const { kind, optional, finishTask, measurePush, reportFault, rollBack, copyAgain, markRealTime } = extension;
  if (kind === "rollBack" && rollBack) return rolledBack(store, rollBack);
  if (kind === "copyAgain" && copyAgain) return applyCopyAgain(store, copyAgain);
  if (kind === "markRealTime" && markRealTime) return withMark(store, markRealTime);
  if (kind === "reportFault" && reportFault) {
    return onPush(store, reportFault, (version) => afterFault(version, reportFault, lists));
  }
  if (kind === "finishTask" && finishTask) {
    return onPush(store, finishTask, (version) => afterTask(version, finishTask.result, lists));
  }
  if (kind === "measurePush" && measurePush) {
    return onPush(store, measurePush, (version) => afterMeasuring(version, measurePush.size));
  }
  const problem = `This build does not know the operation ${JSON.stringify(kind)} on the store ${store.storeName}`;
  if (optional) return `${problem}.`;
  throw new StreamError("UNKNOWN_ADMIN_OPERATION", `${problem}, which is not optional. Upgrade it.`);
}

/**
 * Returns the store after an operation, or the reason why the operation does not apply. `store` is the one with the
 * operation's name, ignoring case, and `logId` is the id of the log that holds it.
 */
export function applyOperation(
  store: StoreMetaValue | null,
  operation: AdminOperation,
  logId: string,
  lists: ListCache,
): Result {
  const { storeName, issuedAt, change } = operation;
  if (change.type === "CreateStore") {
    return store ? `The store ${store.storeName} exists already.` : createStore(operation, change.value);
  }
  if (store?.storeName !== storeName) return `There is no store ${storeName}.`;
  switch (change.type) {
    case "UpdateStore":
      return updateStore(store, change.value);
    case "AddValueSchema": {
      const { valueSchema } = change.value;
      const nextNumber = store.valueSchemas.length + 1;
      if (valueSchema.version !== nextNumber)
        return `The next value schema is ${nextNumber}, not ${valueSchema.version}.`;
      return { ...store, valueSchemas: [...store.valueSchemas, valueSchema] };
    }
    case "BeginPush":
      return beginPush(store, issuedAt, change.value, logId);
    case "CompletePush":
      return onPush(store, change.value, afterCompletion);
    case "AbortPush":
      return onPush(store, change.value, (version) => afterAbort(version, change.value.failure));
    case "ReportPartition":
      if (change.value.report.logId !== logId) return "The report is of another log.";
      return onPush(store, change.value, (version) => afterReport(version, change.value.report, lists));
    case "RetireVersion":
      return retireVersion(store, change.value);
    case "Extension":
      return applyExtension(store, change.value, lists);
  }
}
