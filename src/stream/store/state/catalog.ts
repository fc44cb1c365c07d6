// Holds the state that the admin topic builds up: the stores, and what is remembered about each name. It does no I/O.
import type { AdminOperation, UpdateStore } from "../../../generated/AdminOperation.js";
import type { Deletion } from "../../../generated/AdminSnapshot.js";
import type { StoreMetaValue } from "../../../generated/StoreMetaValue.js";
import { versionOf } from "../store-version.js";
import { ListCache } from "./fold-version.js";
import { applyOperation } from "./fold.js";

/** Duplicate updates come from two mirrors that copy at once, so only the recent ids need to be remembered. */
const REMEMBERED_UPDATES = 256;
/**
 * These limit the deletions remembered for one name, and the deleted names. A replica or a mirror of a forgotten store
 * still stops, but cannot say why.
 */
const REMEMBERED_DELETIONS = 16;
const REMEMBERED_NAMES = 1000;

/**
 * The state under one store name. Names that differ only in case share an entry, since some file systems ignore case.
 */
export interface Entry {
  readonly store: StoreMetaValue | null;
  /** The operations from which a mirror recreates the store, without those that no longer affect it. */
  readonly definition: readonly AdminOperation[];
  /** The ids of recent updates. An update is the only operation whose duplicate could undo a later one. */
  readonly updateIds: readonly string[];
  /** The logs in which the store may have a real-time topic. They are remembered until the deletion is finished. */
  readonly realTimeLogIds: readonly string[];
  /**
   * True if this log holds a copy of the store and is also one of its sources. Its real-time topic is then the
   * original's.
   */
  readonly lendsRealTime: boolean;
  readonly deletions: readonly Deletion[];
}

export const NO_ENTRY: Entry = {
  store: null,
  definition: [],
  updateIds: [],
  realTimeLogIds: [],
  lendsRealTime: false,
  deletions: [],
};

/** Returns the deletion of a store whose topics may still exist. */
export function unfinishedDeletion({ deletions }: Entry): Deletion | undefined {
  const last = deletions.at(-1);
  return last?.topicsDeleted === false ? last : undefined;
}

function namesIn({ changedSettings, partitionCount }: UpdateStore): string[] {
  return partitionCount === null ? changedSettings : [...changedSettings, "partitionCount"];
}

/** Drops the pushes that the store has forgotten, and the updates that were overwritten before any remaining push. */
function compacted(definition: readonly AdminOperation[], store: StoreMetaValue): AdminOperation[] {
  const overwritten = new Set<string>();
  let next: string[] = [];
  const isNeeded = ({ change }: AdminOperation): boolean => {
    if (change.type === "BeginPush") {
      const { storeVersion } = change.value;
      if (storeVersion < store.lastStoreVersion && !versionOf(store, storeVersion)) return false;
      overwritten.clear();
      next = [];
    } else if (change.type === "UpdateStore") {
      const names = namesIn(change.value);
      // These two settings decide whether the updates after them apply, so only the very next update can overwrite
      // them.
      const isOverwritten = (name: string): boolean =>
        name === "hybrid" || name === "partitionCount" ? next.includes(name) : overwritten.has(name);
      if (names.every(isOverwritten)) return false;
      next = names;
      for (const name of names) overwritten.add(name);
    }
    return true;
  };
  return definition.toReversed().filter(isNeeded).reverse();
}

function afterChange(entry: Entry, store: StoreMetaValue, operation: AdminOperation, logId: string): Entry {
  const { change, operationId } = operation;
  const extendedDefinition = (): AdminOperation[] => [...entry.definition, operation];
  if (change.type === "CreateStore") return { ...NO_ENTRY, deletions: entry.deletions, store, definition: [operation] };
  if (change.type === "AddValueSchema") return { ...entry, store, definition: extendedDefinition() };
  if (change.type === "UpdateStore") {
    const updateIds = [...entry.updateIds, operationId].slice(-REMEMBERED_UPDATES);
    return { ...entry, store, definition: compacted(extendedDefinition(), store), updateIds };
  }
  if (change.type === "RetireVersion") return { ...entry, store, definition: compacted(entry.definition, store) };
  if (change.type !== "BeginPush") return { ...entry, store };
  const { hybrid } = store.versions.at(-1)!;
  const next = { ...entry, store, definition: extendedDefinition() };
  if (!hybrid) return next;
  const isSource = hybrid.sourceLogIds.includes(logId);
  if (hybrid.leaderLogId !== logId) return { ...next, lendsRealTime: entry.lendsRealTime || isSource };
  const realTimeLogIds = [...new Set([...entry.realTimeLogIds, ...hybrid.sourceLogIds])];
  return { ...next, realTimeLogIds, lendsRealTime: entry.lendsRealTime && !isSource };
}

function afterTopicsDeleted(entry: Entry, { storeName }: AdminOperation): Entry | string {
  const deletion = unfinishedDeletion(entry);
  if (deletion?.storeName !== storeName) return `${storeName} is not being deleted.`;
  return { ...entry, realTimeLogIds: [], deletions: entry.deletions.with(-1, { ...deletion, topicsDeleted: true }) };
}

export class Catalog {
  /** The entries, by the name in lower case. */
  private readonly entries: Map<string, Entry>;
  private readonly byName = new Map<string, StoreMetaValue>();
  private readonly logId: string;
  private lists = new ListCache();

  constructor(logId: string, entries: Iterable<readonly [string, Entry]> = []) {
    this.logId = logId;
    this.entries = new Map(entries);
    for (const { store } of this.entries.values()) if (store) this.byName.set(store.storeName, store);
  }

  get stores(): ReadonlyMap<string, StoreMetaValue> {
    this.freeze();
    return this.byName;
  }

  get all(): ReadonlyMap<string, Entry> {
    this.freeze();
    return this.entries;
  }

  entry(name: string): Entry {
    return this.all.get(name.toLowerCase()) ?? NO_ENTRY;
  }

  /** Makes a catalog of only these names, on which operations can be tried out. */
  subset(names: readonly string[]): Catalog {
    return new Catalog(
      this.logId,
      names.map((name) => [name.toLowerCase(), this.entry(name)]),
    );
  }

  /** Applies an operation, or returns the reason why it does not apply. */
  apply(operation: AdminOperation): string | undefined {
    const { storeName } = operation;
    const key = storeName.toLowerCase();
    const next = this.after(this.entries.get(key) ?? NO_ENTRY, operation);
    if (typeof next === "string") return next;
    this.entries.set(key, next);
    if (next.store) this.byName.set(storeName, next.store);
    else this.recordDeletion(storeName, next);
    return undefined;
  }

  private recordDeletion(storeName: string, entry: Entry): void {
    this.byName.delete(storeName);
    // Reinserting keeps the entries in the order of deletion, so that the oldest are forgotten first.
    this.entries.delete(storeName.toLowerCase());
    this.entries.set(storeName.toLowerCase(), entry);
    const free = [...this.entries].filter(([, each]) => !each.store && !unfinishedDeletion(each));
    for (const [key] of free.slice(0, -REMEMBERED_NAMES)) this.entries.delete(key);
  }

  /** Stops the current lists from growing in place, since a value that a caller has seen must never change. */
  private freeze(): void {
    this.lists = new ListCache();
  }

  private after(entry: Entry, operation: AdminOperation): Entry | string {
    const { storeName, storeCreatedAt, operationId, change } = operation;
    const deleting = change.type === "Extension" && change.value.kind === "deleteStore" && change.value.deleteStore;
    if (deleting && deleting.topicsDeleted) return afterTopicsDeleted(entry, operation);
    const { store, deletions } = entry;
    if (change.type === "CreateStore") {
      const name = unfinishedDeletion(entry)?.storeName;
      if (name !== undefined) return `The old ${name} still has topics. Run avrolve store delete ${name} --yes.`;
    } else if (store && storeCreatedAt && storeCreatedAt.getTime() !== store.createdAt.getTime()) {
      return `It is meant for an earlier store named ${storeName}, which was deleted.`;
    }
    if (deleting && store?.storeName === storeName) {
      const deletion = { storeName, createdAt: store.createdAt, topicsDeleted: false };
      return {
        ...entry,
        store: null,
        definition: [],
        updateIds: [],
        deletions: [...deletions, deletion].slice(-REMEMBERED_DELETIONS),
      };
    }
    if (change.type === "UpdateStore" && entry.updateIds.includes(operationId)) return "The operation is a repeat.";
    const result = applyOperation(store, operation, this.logId, this.lists);
    return typeof result === "string" ? result : afterChange(entry, result, operation, this.logId);
  }
}
