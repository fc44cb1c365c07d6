// Deletes a store. The store goes first and its name is freed last, so the next call finishes one that was killed.
import { logsById } from "../arguments.js";
import { StreamError } from "../errors.js";
import type { Log } from "../log/log.js";
import { checkpointTopicsOf } from "../mirror/checkpoints.js";
import { type Admin, extension } from "./admin/admin.js";
import { realTimeTopic, storeOfTopic } from "./names.js";
import { unfinishedDeletion } from "./state/catalog.js";

export interface DeleteOptions {
  /** The other logs that have taken the store's real-time writes. Each has a topic of the store to delete. */
  readonly sources?: readonly Log[] | undefined;
  /** The log ids of the sources that are gone for good, and whose topics therefore cannot be deleted. */
  readonly lostSourceLogIds?: readonly string[] | undefined;
}

/** Deletes this log's topics of a deleted store. It stops if a new store takes the name. */
async function deleteTopics(admin: Admin, storeName: string): Promise<void> {
  const { log } = admin;
  const own = (await log.topicsStartingWith(`avrolve.${storeName}.`)).filter(
    (topic) => storeOfTopic(topic) === storeName,
  );
  for (const topic of [...own, ...(await checkpointTopicsOf(log, `store ${storeName}`))]) {
    await admin.catchUp();
    const { store, lendsRealTime } = admin.entry(storeName);
    if (store) return;
    if (!lendsRealTime || topic !== realTimeTopic(storeName)) await log.deleteTopic(topic);
  }
}

/** Clears a name for reuse, since a process of the deleted store may have created a topic just after the deletion. */
export async function deleteLeftoverTopics(admin: Admin, storeName: string): Promise<void> {
  const entry = admin.entry(storeName);
  if (!entry.store && entry.deletions.length > 0 && !unfinishedDeletion(entry)) await deleteTopics(admin, storeName);
}

export async function deleteStore(admin: Admin, storeName: string, options: DeleteOptions): Promise<void> {
  const { sources = [], lostSourceLogIds = [] } = options;
  const given = await logsById(sources);
  const otherSources = (): Log[] => {
    const ids = admin.entry(storeName).realTimeLogIds.filter((id) => id !== admin.logId);
    const missing = ids.filter((id) => !given.has(id) && !lostSourceLogIds.includes(id));
    if (missing.length === 0) return ids.flatMap((id) => given.get(id) ?? []);
    const problem = `${storeName} has real-time writes in other logs, with the ids ${missing.join(", ")}.`;
    const advice = "Give each with --source LOG, or if it is gone for good, with --lost-source ID.";
    throw new StreamError("SOURCES_MISSING", `${problem} ${advice}`);
  };
  const issue = (topicsDeleted: boolean): Promise<unknown> =>
    admin.issue(storeName, extension("deleteStore", { topicsDeleted }));
  const isUnfinished = (): boolean => unfinishedDeletion(admin.entry(storeName))?.storeName === storeName;

  await admin.catchUp();
  if (!isUnfinished()) {
    admin.store(storeName);
    otherSources();
    await issue(false);
  }
  for (const source of otherSources()) {
    await admin.catchUp();
    if (isUnfinished()) await source.deleteTopic(realTimeTopic(storeName));
  }
  await deleteTopics(admin, storeName);
  await issue(true);
}
