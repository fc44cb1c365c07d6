// Copies the admin operations that define a store. Replicas' reports are not copied, since each log verifies its own.
import { randomUUID } from "node:crypto";
import type { AdminOperation } from "../../generated/AdminOperation.js";
import type { StoreMetaValue } from "../../generated/StoreMetaValue.js";
import { LogError, StreamError } from "../errors.js";
import type { Log } from "../log/log.js";
import { Admin, type AdminChange, type AdminOptions, extension } from "../store/admin/admin.js";
import { supportsSizes } from "../store/admin/protocol-version.js";
import { deleteLeftoverTopics } from "../store/delete.js";
import type { Entry } from "../store/state/catalog.js";
import { UNKNOWN_PUSH, versionOf } from "../store/store-version.js";

/**
 * Describes what an operation claims: the store's name, a version number or a schema number. The destination must have
 * no claim that the source lacks.
 */
function claimOf({ change }: AdminOperation): string | undefined {
  if (change.type === "BeginPush") return `its version ${change.value.storeVersion} was pushed`;
  if (change.type === "AddValueSchema") return `its value schema ${change.value.valueSchema.version} was added`;
  return change.type === "CreateStore" ? "it was created" : undefined;
}

function isPlaceholder({ change }: AdminOperation): boolean {
  return change.type === "BeginPush" && change.value.pushId === UNKNOWN_PUSH;
}

function hasOperation({ store, updateIds }: Entry, { operationId, change }: AdminOperation): boolean {
  if (!store) return false;
  if (change.type === "BeginPush") return change.value.storeVersion <= store.lastStoreVersion;
  if (change.type === "AddValueSchema") return change.value.valueSchema.version <= store.valueSchemas.length;
  return change.type === "CreateStore" || updateIds.includes(operationId);
}

/** Keeps one store's definition in the destination's admin topic in step with the source's. */
export class AdminMirror {
  readonly source: Admin;
  readonly destination: Admin;
  private readonly storeName: string;
  /** The ids of the updates that did not apply because of the destination's own settings. */
  private readonly refused = new Set<string>();
  private hadCopy = false;

  private constructor(source: Admin, destination: Admin, storeName: string) {
    this.source = source;
    this.destination = destination;
    this.storeName = storeName;
  }

  static async open(from: Log, to: Log, storeName: string, { adminVersion }: AdminOptions): Promise<AdminMirror> {
    const source = await Admin.open(from);
    if (!source.stores.has(storeName) && (await from.extents(storeName))) {
      throw new StreamError("NO_SUCH_STORE", `${storeName} in ${from.name} is a plain topic. Mirror it with --topic.`);
    }
    return new AdminMirror(source, await Admin.open(to, { adminVersion }), storeName);
  }

  /** The store at the source. */
  get origin(): StoreMetaValue {
    return this.source.store(this.storeName);
  }

  /** The store at the destination. */
  get copy(): StoreMetaValue {
    return this.destination.store(this.storeName);
  }

  /**
   * Reads both admin topics, and throws if they have diverged. It reads the destination first, so that any operation
   * that another mirror has copied there is then seen in the source too.
   */
  async catchUp(): Promise<void> {
    const { source, destination, storeName } = this;
    await this.requireCopy();
    const { store, definition } = destination.entry(storeName);
    await source.catchUp();
    const from = source.log.name;
    const to = destination.log.name;
    if (store && source.wasDeleted(storeName, store.createdAt)) {
      const problem = `The store ${storeName} was deleted in ${from}, and a mirror does not delete its copy.`;
      const advice = `Run avrolve store delete ${storeName} --yes on ${to}. A new store of that name can then be mirrored.`;
      throw new StreamError("NO_SUCH_STORE", `${problem} ${advice}`);
    }
    const foreign = this.firstForeignOperation(definition);
    if (!foreign) return;
    const problem = `The store ${foreign.storeName} in ${to} has a history of its own`;
    const advice = "Mirror to a log that lacks the store, and change it only at the source.";
    throw new LogError("LOG_REFUSED", `${problem}: ${claimOf(foreign)!} elsewhere than in ${from}. ${advice}`);
  }

  /** Throws if the copy has been deleted, since a mirror that continued would create it again. */
  async requireCopy(): Promise<void> {
    const { destination, storeName } = this;
    await destination.catchUp();
    const { store } = destination.entry(storeName);
    this.hadCopy ||= store !== null;
    if (store || !this.hadCopy) return;
    const problem = `The copy of ${storeName} in ${destination.log.name} was deleted while it was being mirrored.`;
    throw new StreamError("NO_SUCH_STORE", `${problem} To copy it afresh, start the mirror again.`);
  }

  /**
   * Copies the operations that `catchUp` has read, and keeps their ids. The end of a push is not copied: the mirror
   * issues its own once the data has arrived.
   */
  async copyOperations(): Promise<void> {
    const { destination, storeName } = this;
    for (let operations = this.uncopied(); operations.length > 0; operations = this.uncopied()) {
      await deleteLeftoverTopics(destination, storeName);
      const outcomes = await destination.submit(operations);
      await this.catchUp();
      for (const [index, operation] of operations.entries()) {
        const outcome = outcomes[index]!;
        if (outcome.applied || hasOperation(destination.entry(storeName), operation)) continue;
        this.refused.add(operation.operationId);
        if (claimOf(operation) === undefined) continue;
        const problem = `${destination.log.name} does not take the operation ${operation.change.type} on ${storeName}.`;
        const hint = operation.change.type === "CreateStore" ? "" : " Were its settings changed there?";
        throw new LogError("LOG_REFUSED", `${problem} ${outcome.reason}${hint}`);
      }
    }
    const changes = [...this.uncopiedRollback(), ...this.uncopiedTasks(), ...this.uncopiedSizes()];
    if (changes.length > 0) await destination.issueAll(storeName, changes);
  }

  private firstForeignOperation(definition: readonly AdminOperation[]): AdminOperation | undefined {
    const { lastStoreVersion } = this.origin;
    const originals = this.source.entry(this.storeName).definition.filter((operation) => !isPlaceholder(operation));
    const ids = new Map(originals.map((operation) => [claimOf(operation), operation.operationId]));
    const beganHere = ({ change }: AdminOperation): boolean =>
      change.type === "BeginPush" && (change.value.logId ?? this.destination.logId) === this.destination.logId;
    return definition.find((operation) => {
      const { change, operationId } = operation;
      const claim = claimOf(operation);
      if (claim === undefined || isPlaceholder(operation)) return false;
      if (ids.has(claim) || change.type !== "BeginPush") return ids.get(claim) !== operationId;
      // The source no longer remembers this push, or never had it.
      return change.value.storeVersion > lastStoreVersion || (beganHere(operation) && !originals.some(beganHere));
    });
  }

  /**
   * Lists the operations after the last one that the destination has. Earlier ones are left out, so that an old update
   * does not undo a change that was made at the destination since.
   */
  private uncopied(): AdminOperation[] {
    const { definition } = this.source.entry(this.storeName);
    const entry = this.destination.entry(this.storeName);
    const last = definition.findLastIndex((each) => hasOperation(entry, each) || this.refused.has(each.operationId));
    let nextVersion = (entry.store?.lastStoreVersion ?? 0) + 1;
    return definition.slice(last + 1).flatMap((operation) => {
      const { change } = operation;
      if (change.type !== "BeginPush") return [operation];
      const operations: AdminOperation[] = [];
      for (; nextVersion <= change.value.storeVersion; nextVersion++) {
        const isKnown = nextVersion === change.value.storeVersion;
        // The job's name is dropped. The source frees it on retiring the version, which the destination may still hold.
        const value = {
          ...change.value,
          jobId: null,
          ...(isKnown ? {} : { storeVersion: nextVersion, pushId: UNKNOWN_PUSH }),
        };
        const operationId = isKnown ? operation.operationId : randomUUID();
        operations.push({ ...operation, operationId, change: { type: "BeginPush", value } });
      }
      return operations;
    });
  }

  private uncopiedRollback(): AdminChange[] {
    const { rollback, rollbackCount } = this.origin;
    if (!rollback || rollbackCount <= this.copy.rollbackCount) return [];
    return [extension("rollBack", { ...rollback, rollbackCount, isMirrored: true })];
  }

  private uncopiedSizes(): AdminChange[] {
    if (!supportsSizes({ adminVersion: this.destination.version })) return [];
    return this.origin.versions.flatMap(({ storeVersion, pushId, size }): AdminChange[] => {
      const copy = versionOf(this.copy, storeVersion);
      if (!size || copy?.pushId !== pushId || copy.size) return [];
      return [extension("measurePush", { storeVersion, pushId, size })];
    });
  }

  private uncopiedTasks(): AdminChange[] {
    return this.origin.versions.flatMap(({ storeVersion, pushId, taskResults }) => {
      const copy = versionOf(this.copy, storeVersion);
      if (copy?.status !== "PUSHING" || copy.pushId !== pushId) return [];
      const copied = new Set(copy.taskResults.map(({ task }) => task));
      return taskResults
        .filter(({ task }) => !copied.has(task))
        .map((result) => extension("finishTask", { storeVersion, pushId, result }));
    });
  }
}
