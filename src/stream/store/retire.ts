import type { StoreMetaValue, StoreVersion } from "../../generated/StoreMetaValue.js";
import type { Admin } from "./admin/admin.js";
import { versionTopic } from "./names.js";
import { versionOf } from "./store-version.js";

/** Failed pushes are limited, so that a job that fails every night does not leave a topic each time. */
const RETAINED_FAILURES = 10;

/**
 * Lists the served version, and those that a rollback could go back or forward to. If there is room, it includes hybrid
 * pushes that were overtaken before they were ready, since a replica behind a mirror may be serving one.
 */
export function retainedVersions({ versions, servingVersion, retainedVersionCount }: StoreMetaValue): StoreVersion[] {
  if (servingVersion === null) return [];
  const older = versions.filter(({ storeVersion, rolledBack }) => storeVersion <= servingVersion && !rolledBack);
  const overtaken = older.filter(({ status, hybrid }) => status === "PUSHED" && hybrid);
  const newest = [...overtaken, ...older.filter(({ status }) => status === "READY")].slice(-retainedVersionCount);
  return versions.filter(
    (version) => newest.includes(version) || (version.storeVersion > servingVersion && version.status === "READY"),
  );
}

/** Lists the versions to retire. Versions newer than the served one stay, except for all but the latest failures. */
function obsoleteVersions(store: StoreMetaValue, isCopy: boolean): number[] {
  // A version that a mirror is still copying may be complete at the source, and a replica here may fall back on it.
  const versions = store.versions.map((version): StoreVersion => {
    return isCopy && version.status === "PUSHING" ? { ...version, status: "PUSHED" } : version;
  });
  const retained = retainedVersions({ ...store, versions });
  // A rollback's failed target stays, or a mirror would copy it again and again.
  const failed = versions.filter((each) => each.status === "FAILED" && each.pushId !== store.rollback?.pushId);
  const stale = failed.slice(0, -RETAINED_FAILURES);
  return versions
    .filter(
      (each) => stale.includes(each) || (each.storeVersion < (store.servingVersion ?? 0) && !retained.includes(each)),
    )
    .map(({ storeVersion }) => storeVersion);
}

/**
 * Retires the given versions, deletes the topics of all retired versions, and returns their numbers. The store
 * remembers a version until its topic is gone, so the next call finishes the work of one that was killed.
 */
export async function retireVersions(admin: Admin, storeName: string, numbers: readonly number[]): Promise<number[]> {
  const retire = (some: readonly number[], topicDeleted: boolean): Promise<unknown> => {
    const changes = some.map(
      (storeVersion) => ({ type: "RetireVersion", value: { storeVersion, topicDeleted } }) as const,
    );
    return changes.length > 0 ? admin.issueAll(storeName, changes) : Promise.resolve();
  };
  await retire(numbers, false);
  const { versions } = admin.store(storeName);
  const retired = versions.filter(({ status }) => status === "RETIRED").map(({ storeVersion }) => storeVersion);
  for (const storeVersion of retired) {
    // Another process may have finished, and the topic may now belong to a new copy or a new store.
    await admin.catchUp();
    if (versionOf(admin.store(storeName), storeVersion)?.status !== "RETIRED") continue;
    await admin.log.deleteTopic(versionTopic(storeName, storeVersion));
  }
  await retire(retired, true);
  return retired;
}

/** Retires the versions that the store no longer needs. */
export async function retireOldVersions(admin: Admin, storeName: string): Promise<number[]> {
  await admin.catchUp();
  return retireVersions(admin, storeName, obsoleteVersions(admin.store(storeName), admin.isCopy(storeName)));
}
