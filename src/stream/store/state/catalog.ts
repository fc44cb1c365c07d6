// All that the admin topic amounts to: the stores, and what must be remembered beside them. It does no I/O.
import type { AdminOperation, UpdateStore } from "../../../generated/AdminOperation.js";
import type { Deletion } from "../../../generated/AdminSnapshot.js";
import type { StoreMetaValue } from "../../../generated/StoreMetaValue.js";
import { versionOf } from "../store-version.js";
import { ListCache } from "./fold-version.js";
import { applyOperation } from "./fold.js";

/** A repeat comes of two mirrors that copy at once, so it follows closely. */
const REMEMBERED_UPDATES = 256;
/** Of one name, and of names that are free. A replica or a mirror of a store that is forgotten still stops, but cannot say why. */
const REMEMBERED_DELETIONS = 16;
const REMEMBERED_NAMES = 1000;

/** What is known under one name. Some file systems ignore case, so names that differ only in that share an entry. */
export interface Entry {
  readonly store: StoreMetaValue | null;
  /** The operations from which a mirror makes the store, less those that no longer bear on it. */
  readonly definition: readonly AdminOperation[];
  /** An update is the only operation whose repeat could undo a later one. */
  readonly updateIds: readonly string[];
  /** The logs where the store may have a real-time topic. They are kept until it is wholly deleted. */
  readonly realTimeLogIds: readonly string[];
  /** This log is a source of the store that it has a copy of, so the real-time topic is not the copy's. */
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

/** The store that is gone, but whose topics may not be. */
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
      // These two decide whether an update between them and their successor is void.
      const isOverwritten = (name: string): boolean =>
        name === "hybrid" || name === "partitionCount" ? next.includes(name) : overwritten.has(name);
      if (names.every(isOverwritten)) return false;
      for (const name of (next = names)) overwritten.add(name);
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
  /** By the name in lower case. */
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

  /** A catalog of these names alone, on which to try operations. */
  subset(names: readonly string[]): Catalog {
    return new Catalog(
      this.logId,
      names.map((name) => [name.toLowerCase(), this.entry(name)]),
    );
  }

  /** Gives the reason where the operation is void. */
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
    // The order of the entries is then that of the deletions.
    this.entries.delete(storeName.toLowerCase());
    this.entries.set(storeName.toLowerCase(), entry);
    const free = [...this.entries].filter(([, each]) => !each.store && !unfinishedDeletion(each));
    for (const [key] of free.slice(0, -REMEMBERED_NAMES)) this.entries.delete(key);
  }

  /** What someone has seen never changes. */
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
