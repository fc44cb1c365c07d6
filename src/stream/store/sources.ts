// Checks a store's new sources for old writes. A real-time topic is identified by its store's name alone. So if it has
// writes when a store first takes its log as a source, they are another store's: a deleted one whose source was out of
// reach, or one of the same name in another log.
import type { HybridSettings } from "../../generated/AdminOperation.js";
import { logsById } from "../arguments.js";
import { StreamError } from "../errors.js";
import type { Log } from "../log/log.js";
import { Admin } from "./admin/admin.js";
import { realTimeTopic } from "./names.js";

export interface SourceOptions {
  /** Logs to add to those that take real-time writes. To remove one, list the others in `hybrid.sourceLogIds`. */
  readonly sources?: readonly Log[] | undefined;
  /**
   * Default false: a new source that holds an earlier store's writes is refused. With true those writes are deleted.
   */
  readonly discardOldWrites?: boolean | undefined;
}

export function sourcesOf(
  admin: Admin,
  hybrid: { readonly sourceLogIds: readonly string[] } | null | undefined,
): readonly string[] {
  if (!hybrid) return [];
  return hybrid.sourceLogIds.length > 0 ? hybrid.sourceLogIds : [admin.logId];
}

/** Lists the sources that the store has never used, so that any writes in them cannot be its own. */
function newSources(admin: Admin, name: string, hybrid: HybridSettings | null | undefined): string[] {
  const { store, realTimeLogIds, lendsRealTime } = admin.entry(name);
  const used = store && [
    ...realTimeLogIds,
    ...(lendsRealTime ? [admin.logId] : []),
    ...sourcesOf(admin, store.hybrid),
    ...store.versions.flatMap((version) => version.hybrid?.sourceLogIds ?? []),
  ];
  return sourcesOf(admin, hybrid).filter((id) => !used?.includes(id));
}

async function isInUse(log: Log, name: string): Promise<boolean> {
  const there = await Admin.open(log);
  const { store, realTimeLogIds, lendsRealTime } = there.entry(name);
  return store !== null && (lendsRealTime || realTimeLogIds.includes(there.logId));
}

/** Throws if a new source has writes that may not be discarded. Returns a function that deletes those that may. */
export async function checkSources(
  admin: Admin,
  name: string,
  hybrid: HybridSettings | null | undefined,
  { sources = [], discardOldWrites }: SourceOptions,
): Promise<() => Promise<void>> {
  const logs = await logsById([...sources, admin.log]);
  const topic = realTimeTopic(name);
  const stale = new Map<string, Log>();
  for (const id of newSources(admin, name, hybrid)) {
    const log = logs.get(id);
    if (!log && admin.entry(name).deletions.length > 0) {
      const problem = `An earlier ${name} was deleted, and the log with the id ${id} may still hold its real-time writes.`;
      throw new StreamError(
        "SOURCES_MISSING",
        `${problem} Pass that log in the option sources, so that it is checked.`,
      );
    }
    if (log && (await log.extents(topic))?.some(({ end }) => end > 0)) stale.set(id, log);
  }
  const stillStale = async (): Promise<Log[]> => {
    if (stale.size === 0) return [];
    // Another process may have made the same change, in which case the writes now belong to this store.
    await admin.catchUp();
    return newSources(admin, name, hybrid).flatMap((id) => stale.get(id) ?? []);
  };
  for (const log of await stillStale()) {
    const problem = `${topic} in ${log.name} holds real-time writes of another store named ${name}, which this one would serve. Nothing was changed.`;
    if (await isInUse(log, name))
      throw new StreamError("FOREIGN_WRITES", `${problem} That log still has the store, so choose another name.`);
    const advice = "If that store is gone, pass --discard-old-writes (discardOldWrites in code) to delete them.";
    if (!discardOldWrites) throw new StreamError("FOREIGN_WRITES", `${problem} ${advice}`);
  }
  return async () => {
    for (const log of await stillStale()) await log.deleteTopic(topic);
  };
}
