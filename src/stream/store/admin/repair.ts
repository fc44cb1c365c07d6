// Finds the faults that stop readers of the admin topic, and lets the readers continue past them.
import { randomUUID } from "node:crypto";
import { AdminOperation } from "../../../generated/AdminOperation.js";
import { requireLog } from "../../arguments.js";
import type { StreamError } from "../../errors.js";
import type { Log } from "../../log/log.js";
import { createTopic } from "../../topics.js";
import { openWriter } from "../../write/writer.js";
import { ADMIN_TOPIC, storeOfTopic } from "../names.js";
import { Catalog, type Entry, NO_ENTRY } from "../state/catalog.js";
import { isSameStore } from "../store-version.js";
import { extension } from "./admin.js";
import { findAdminFaults, skipAdminFaults } from "./faults.js";
import { AdminReader } from "./reader.js";
import { loadAnySnapshot, packSnapshot } from "./snapshots.js";

export interface Repair {
  /** An error for each damaged message, and ADMIN_HISTORY_LOST if the topic or its beginning is gone. */
  readonly faults: readonly StreamError[];
  /**
   * If history is lost, this names the stores that are fully known (`kept`), known as of an earlier time (`outdated`),
   * or not known at all (`lost`). Otherwise it is null.
   */
  readonly stores: Readonly<Record<"kept" | "outdated" | "lost", readonly string[]>> | null;
}

/** Keeps a lost store's name taken until `store delete` has removed its topics, which a new store must not inherit. */
function lostEntry(storeName: string): [string, Entry] {
  return [storeName.toLowerCase(), { ...NO_ENTRY, deletions: [{ storeName, createdAt: null, topicsDeleted: false }] }];
}

/** Drops all of a store's versions if a topic shows a later push, so that replicas keep theirs until the next push. */
function withoutOutdatedVersions(entry: Entry, topics: readonly string[]): Entry {
  const { store } = entry;
  const own = topics.filter((topic) => storeOfTopic(topic) === store?.storeName);
  const last = Math.max(0, ...own.map((topic) => Number(/^avrolve\.[^.]+\.v(\d+)$/.exec(topic)?.[1] ?? 0)));
  if (!store || last <= store.lastStoreVersion) return entry;
  return { ...entry, store: { ...store, versions: [], servingVersion: null, rollback: null, lastStoreVersion: last } };
}

export async function repair(log: Log, skip: boolean): Promise<Repair> {
  const logId = await requireLog(log).id();
  const faults = await findAdminFaults(log);
  if (skip && faults.length > 0) await skipAdminFaults(log, faults);
  const reader = new AdminReader(log, logId);
  const named = new Set<string>();
  await reader.readDespiteLoss(true, ({ storeName }) => named.add(storeName));
  if (!reader.hasLostHistory) return { faults, stores: null };

  const topics = await log.topicsStartingWith("avrolve.");
  for (const topic of topics) named.add(storeOfTopic(topic) ?? "");
  // If a name has been taken again meanwhile, the later store keeps it.
  const restored = [...reader.missingStores].filter(([key]) => !reader.catalog.all.has(key));
  const known = new Map([...reader.catalog.all, ...restored]);
  // A snapshot from before the loss knows every store.
  const lost = reader.isFromSnapshot ? [] : [...named].filter((name) => name && !known.has(name.toLowerCase())).sort();
  // With the topic deleted, nothing shows that the snapshot was up to date, or that a restored copy is complete.
  const earlier = reader.missingStores.size > 0 ? await loadAnySnapshot(log, logId) : undefined;
  const stores = { kept: [] as string[], outdated: [] as string[], lost };
  for (const { store } of known.values()) {
    if (!store) continue;
    const before = earlier?.catalog.stores.get(store.storeName);
    stores[reader.hasGap || (before && isSameStore(before, store)) ? "outdated" : "kept"].push(store.storeName);
  }
  stores.kept.sort();
  stores.outdated.sort();
  const loss = reader.historyLostError({ withAdvice: false });
  if (skip) {
    if (!(await log.extents(ADMIN_TOPIC))) {
      await createTopic(log, ADMIN_TOPIC, 1);
      await reader.readDespiteLoss(true);
    }
    const entries = Array.from(known, ([key, entry]) => [key, withoutOutdatedVersions(entry, topics)] as const);
    const catalog = new Catalog(logId, [...entries, ...lost.map(lostEntry)]);
    const snapshot = packSnapshot({ ...reader.snapshot(), catalog });
    // A restart at offset 0 would not apply. In a new topic, offset 0 holds the start of this writer's segment.
    const restart = { start: BigInt(reader.start || 1), end: BigInt(reader.position || 1), snapshot };
    const change = extension("restart", restart);
    const writer = await openWriter(log, ADMIN_TOPIC, AdminOperation);
    await writer.put(
      "",
      AdminOperation.create({ operationId: randomUUID(), issuedAt: new Date(), storeName: "", change }),
    );
    await writer.close();
    const repaired = new AdminReader(log, logId);
    await repaired.read(true);
    await repaired.save();
  }
  return { faults: [loss, ...faults], stores };
}
