// Serves a retained version again.
import type { StoreMetaValue, StoreVersion } from "../../generated/StoreMetaValue.js";
import { StreamError } from "../errors.js";
import { type Admin, extension } from "./admin/admin.js";
import { describeKey, isPending, versionOf } from "./store-version.js";
import { listOf } from "./version-status.js";
import { topicProblem } from "./version-topic.js";

/**
 * The list of rolled-back versions is limited. Old ones are soon retired, and matter only to a mirror that is behind.
 */
const REMEMBERED_VERSIONS = 16;

export interface Rollback {
  /** The version that was served before the rollback. */
  readonly from: number | null;
  /** The version that is served now. In a log without replicas, it is the version that its mirrors are to serve. */
  readonly to: number;
  readonly warnings: readonly string[];
}

function targetOf(store: StoreMetaValue, to: number | undefined): StoreVersion {
  const { storeName, versions, servingVersion } = store;
  const ready = versions.filter(({ status }) => status === "READY");
  const target =
    to === undefined
      ? ready.findLast(({ storeVersion, rolledBack }) => storeVersion < (servingVersion ?? 0) && !rolledBack)
      : versionOf(store, to);
  // If only the mirrors have replicas, no version is ever ready here, so a complete one is accepted.
  if (target && (target.status === "READY" || (target.status === "PUSHED" && ready.length === 0))) return target;
  const others = ready.map(({ storeVersion }) => storeVersion).filter((number) => number !== servingVersion);
  let problem = `${storeName} has no ready version before v${servingVersion}.`;
  if (to !== undefined) {
    const gone = to >= 1 && to <= store.lastStoreVersion ? "was retired" : "does not exist";
    problem = `${storeName} v${to} ${target ? `is ${target.status}` : gone}, so it cannot be served.`;
  } else if (servingVersion === null) {
    const advice = "If only its mirrors have replicas, name the version with --to.";
    throw new StreamError("NO_SUCH_VERSION", `No version of ${storeName} is served in this log. ${advice}`);
  }
  const advice =
    others.length > 0
      ? `With --to, choose among ${listOf("version", others)}.`
      : "Push the data again. To keep more versions, raise --retain.";
  throw new StreamError("NO_SUCH_VERSION", `${problem} ${advice}`);
}

/**
 * Lists the versions that are rolled back once the target is served. A pending push that is newer than every ready
 * version is left out, and is served once it is ready. Failed and retired versions are included, since a mirror's
 * destination may be serving one.
 */
function rolledBackVersions(store: StoreMetaValue, { storeVersion: target }: StoreVersion): number[] {
  const isSettled = ({ status }: StoreVersion): boolean =>
    status === "READY" || (status === "PUSHED" && store.servingVersion === null);
  const newest = store.versions.findLast(isSettled)!.storeVersion;
  const underWay = store.versions.filter((version) => version.storeVersion > newest && isPending(version));
  const isRemembered = (number: number, index: number, { length }: readonly number[]): boolean =>
    index >= length - REMEMBERED_VERSIONS || versionOf(store, number) !== undefined;
  const later = Array.from({ length: store.lastStoreVersion - target }, (_, index) => target + 1 + index);
  return [
    ...(store.rollback?.rolledBackVersions ?? []).filter((number) => number < target).filter(isRemembered),
    ...later.filter((number) => !underWay.some(({ storeVersion }) => storeVersion === number)),
  ];
}

function warningsOf(store: StoreMetaValue, from: StoreVersion | undefined, to: StoreVersion): string[] {
  const name = `v${to.storeVersion}`;
  const warnings: string[] = [];
  if (from && describeKey(from) !== describeKey(to)) {
    warnings.push(
      `The key of ${name} is ${describeKey(to)}, but that of v${from.storeVersion} is ${describeKey(from)}.`,
    );
  }
  if (from?.hybrid && !to.hybrid) {
    warnings.push(`${name} takes no real-time writes, so it serves none of them, and writers are refused.`);
  } else if (to.hybrid && from?.hybrid?.sourceLogIds.some((id) => !to.hybrid!.sourceLogIds.includes(id))) {
    warnings.push(`${name} takes no real-time writes from some of the sources of v${from.storeVersion}.`);
  }
  for (const version of store.versions) {
    if (version.storeVersion <= to.storeVersion || version.rolledBack || !isPending(version)) continue;
    warnings.push(`The push of v${version.storeVersion} is under way, and replaces ${name} once it is ready.`);
  }
  return warnings;
}

/** Rolls a store back. Two rollbacks that start at once go back one version, not two. */
export async function rollBack(admin: Admin, storeName: string, to?: number): Promise<Rollback> {
  await admin.catchUp();
  const before = admin.store(storeName);
  admin.refuseCopy(storeName, "Roll back at the source. If that is lost, first push here with --take-over.");
  const target = targetOf(before, to);
  const { storeVersion, pushId } = target;
  const loss = await topicProblem(admin.log, storeName, target);
  const numbers = rolledBackVersions(before, target);
  if (String(numbers) !== String(before.rollback?.rolledBackVersions ?? [])) {
    if (loss) throw new StreamError("NO_SUCH_VERSION", `${loss} Push the data again.`);
    const rollBack = { storeVersion, pushId, rollbackCount: before.rollbackCount + 1, rolledBackVersions: numbers };
    const outcome = await admin.issue(storeName, extension("rollBack", rollBack));
    if (!outcome.applied && admin.store(storeName).servingVersion !== storeVersion) {
      const problem = `${storeName} changed meanwhile, and was not rolled back to v${storeVersion}. ${outcome.reason}`;
      throw new StreamError("STORE_CHANGED", `${problem} Check avrolve store status.`);
    }
  }
  const after = admin.store(storeName);
  const served = versionOf(after, after.servingVersion) ?? target;
  const warnings = warningsOf(after, versionOf(before, before.servingVersion), served);
  return { from: before.servingVersion, to: served.storeVersion, warnings };
}
