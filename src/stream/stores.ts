// The public functions for stores.
import type { Finding } from "../compat/finding.js";
import { requireWholeNumber } from "../data/container/limits.js";
import { requireKnownOptions } from "./arguments.js";
import type { Log } from "./log/log.js";
import { Admin, type AdminOptions, withAdmin } from "./store/admin/admin.js";
import { type Repair, repair } from "./store/admin/repair.js";
import * as deletion from "./store/delete.js";
import * as manage from "./store/manage.js";
import { type Rollback, rollBack } from "./store/rollback.js";
import { statusOf, type StoreStatus } from "./store/status.js";

export type CreateStoreOptions = manage.NewStore & AdminOptions;
export type UpdateStoreOptions = manage.StoreUpdate & AdminOptions;
export type DeleteStoreOptions = deletion.DeleteOptions & AdminOptions;

export interface RollbackStoreOptions extends AdminOptions {
  /** The version to serve. It defaults to the newest ready version before the served one that is not rolled back. */
  readonly to?: number | undefined;
}

const OPTIONS: readonly (keyof UpdateStoreOptions)[] = [
  "schema",
  "partitions",
  "batchPushRecordCountVerificationEnabled",
  "retainedVersionCount",
  "maxMessageBytes",
  "producerMaxAgeMillis",
  "maxShrinkPercent",
  "hybrid",
  "sources",
  "discardOldWrites",
  "adminVersion",
];
const HYBRID_OPTIONS = ["rewindMillis", "sourceLogIds", "snapshotsEnabled", "snapshotIntervalBytes"];

/** Refuses unknown options, since a mistyped setting would silently stay at its default. */
function requireKnownSettings(options: UpdateStoreOptions, known = OPTIONS): void {
  requireKnownOptions(options, known);
  requireKnownOptions(options.hybrid ?? {}, HYBRID_OPTIONS);
}

/** Creates a store. Record counts are verified unless the options turn that off. */
export async function createStore(log: Log, name: string, options: CreateStoreOptions): Promise<StoreStatus> {
  requireKnownSettings(options);
  return withAdmin(log, options, async (admin) => {
    await manage.createStore(admin, name, options);
    return statusOf(admin, name);
  });
}

/**
 * Changes a store's settings or adds a value schema. If any change is refused, none is made. Resolves with the
 * checker's warnings on a new value schema.
 */
export async function updateStore(log: Log, name: string, options: UpdateStoreOptions): Promise<Finding[]> {
  requireKnownSettings(options, [...OPTIONS, "acceptChanges"]);
  return withAdmin(log, options, (admin) => manage.updateStore(admin, name, options));
}

/** Reads a store's current settings, value schemas and versions. */
export async function readStore(log: Log, name: string): Promise<StoreStatus> {
  return statusOf(await Admin.open(log), name);
}

/** Reads every store of the log, sorted by name. */
export async function listStores(log: Log): Promise<StoreStatus[]> {
  const admin = await Admin.open(log);
  const stores: StoreStatus[] = [];
  for (const name of [...admin.stores.keys()].sort()) stores.push(await statusOf(admin, name));
  return stores;
}

/** Serves a retained version again. Replicas and mirrors follow as soon as they learn of it. */
export async function rollbackStore(log: Log, name: string, options: RollbackStoreOptions = {}): Promise<Rollback> {
  requireKnownOptions(options, ["to", "adminVersion"]);
  const to = options.to === undefined ? undefined : requireWholeNumber("to", options.to, 1);
  return withAdmin(log, options, (admin) => rollBack(admin, name, to));
}

/** Removes a store and its topics from this log, and frees its name. After a failure, call it again. */
export async function deleteStore(log: Log, name: string, options: DeleteStoreOptions = {}): Promise<void> {
  requireKnownOptions(options, ["sources", "lostSourceLogIds", "adminVersion"]);
  return withAdmin(log, options, (admin) => deletion.deleteStore(admin, name, options));
}

/** Finds what is wrong with the admin topic. With `skip`, it also makes every reader skip what is lost, for good. */
export async function repairStores(log: Log, options: { readonly skip?: boolean | undefined } = {}): Promise<Repair> {
  requireKnownOptions(options, ["skip"]);
  return repair(log, options.skip ?? false);
}
