// Manages a replica's folder, which has a catalog of what it serves and a database for each version.
import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, renameSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { PartitionState } from "../../../generated/PartitionState.js";
import { StoreMetaValue, type StoreVersion } from "../../../generated/StoreMetaValue.js";
import { sameBytes } from "../../bytes.js";
import { LogError } from "../../errors.js";
import { Engine, type Rows } from "../../log/engine.js";
import { storageError } from "../../log/folder.js";
import { storeNameProblem } from "../../store/names.js";
import { retainedVersions } from "../../store/retire.js";
import { copyIdOf, isSameStore, type VersionCopy } from "../../store/store-version.js";
import { isLoaded, stageOf } from "../stage.js";
import { isPinned, pin } from "./pins.js";
import { FORMAT, under } from "./rows.js";
import { CheckpointMoved } from "./storage.js";
import { VersionData } from "./version-data.js";
import { VersionedRows } from "./versioned-rows.js";

const KIND = "replica";
const VERSIONS = "versions";
/** This subfolder has the checkpoints of the hybrid versions that the store retains and the folder does not serve. */
const STANDBY = "standby";
const TRASH = "trash.";

function folderName(storeName: string, version: VersionCopy): string {
  return `${storeName}.v${version.storeVersion}.${encodeURIComponent(copyIdOf(version))}`;
}

/** Returns the version number in a subfolder's name, or NaN if the subfolder belongs to another store. */
function numberIn(name: string, storeName: string): number {
  return name.startsWith(`${storeName}.v`) ? parseInt(name.slice(storeName.length + 2)) : NaN;
}

function storeKey(name: string): Buffer {
  return Buffer.from(`store/${name}`);
}

function textAt(rows: Rows<Buffer>, key: string): string | undefined {
  const row = rows.get(Buffer.from(key));
  return row && Buffer.from(row).toString();
}

export class ReplicaFolder {
  readonly path: string;
  private readonly engine: Engine<Buffer>;
  private readonly stores = new VersionedRows(StoreMetaValue);
  private readonly states = new VersionedRows(PartitionState);
  private lastRead: { readonly bytes: Uint8Array; readonly store: StoreMetaValue } | undefined;

  private constructor(path: string, engine: Engine<Buffer>) {
    this.path = path;
    this.engine = engine;
  }

  static async open(path: string, create: boolean): Promise<ReplicaFolder> {
    const engine = await Engine.open<Buffer>(path, { kind: KIND, format: FORMAT, create, binaryKeys: true });
    return new ReplicaFolder(resolve(path), engine);
  }

  /** Ties the folder to the first log that it follows, and returns the replica's id. */
  follow(logId: string, logName: string): string {
    return this.engine.write((rows) => {
      if ((textAt(rows, "log") ?? logId) !== logId) {
        const problem = `The replica at ${this.path} follows another log than ${logName}.`;
        throw new LogError("LOG_REFUSED", `${problem} Check which log you meant, or give this one a new folder.`);
      }
      if (textAt(rows, "id") === undefined) {
        rows.putSync(Buffer.from("id"), Buffer.from(randomUUID()));
        rows.putSync(Buffer.from("log"), Buffer.from(logId));
      }
      return textAt(rows, "id")!;
    });
  }

  storeNames(): string[] {
    return this.engine.read((rows) => Array.from(rows.getKeys(under("store/")), (key) => key.toString().slice(6)));
  }

  /**
   * Returns the stored copy of a store, whose `versions` has only the served one. It is the same object until it
   * changes.
   */
  store(name: string): StoreMetaValue | undefined {
    if (storeNameProblem(name) !== undefined) return undefined;
    return this.engine.read((rows) => {
      const bytes = rows.get(storeKey(name));
      if (!bytes) return undefined;
      if (!sameBytes(bytes, this.lastRead?.bytes)) this.lastRead = { bytes, store: this.stores.parse(rows, bytes) };
      return this.lastRead!.store;
    });
  }

  served(storeName: string): StoreVersion | undefined {
    return this.store(storeName)?.versions[0];
  }

  /** Stores any new value schemas and rollbacks. A process with an older view of the store never undoes either. */
  record(store: StoreMetaValue): void {
    const isNewer = (known: StoreMetaValue | undefined): boolean =>
      !known ||
      (isSameStore(known, store) &&
        (store.valueSchemas.length > known.valueSchemas.length || store.rollbackCount > known.rollbackCount));
    if (!isNewer(this.store(store.storeName))) return;
    this.engine.write((rows) => {
      const known = this.store(store.storeName);
      if (isNewer(known)) this.put(rows, store, known?.versions[0]);
    });
  }

  /**
   * Switches to serving `version`. It does nothing if another process has served a version, or seen a rollback, since
   * `store` and `replaced` were read.
   */
  serve(store: StoreMetaValue, version: StoreVersion, data: VersionData, replaced: VersionCopy | undefined): void {
    this.engine.write((rows) => {
      if (!this.isCurrent(store) || copyIdOf(this.served(store.storeName)) !== copyIdOf(replaced)) return;
      data.requirePresent();
      this.put(rows, store, { ...version, reports: [] });
    });
  }

  /** Returns the state of the partition that made this replica reject a version. It outlives the version's data. */
  failure(storeName: string, version: VersionCopy): PartitionState | undefined {
    return this.engine.read((rows) => {
      const bytes = rows.get(Buffer.from(`failed/${folderName(storeName, version)}`));
      return bytes && this.states.parse(rows, bytes);
    });
  }

  giveUp(storeName: string, version: VersionCopy, failed: PartitionState): void {
    this.engine.write((rows) => this.states.put(rows, Buffer.from(`failed/${folderName(storeName, version)}`), failed));
  }

  openVersion(storeName: string, version: StoreVersion, create: boolean): Promise<VersionData> {
    const path = join(this.path, VERSIONS, folderName(storeName, version));
    return VersionData.open(path, version.partitionCount, create);
  }

  /**
   * Opens a standby version. It copies the version's checkpoints if the folder still has them, to avoid rereading the
   * topic.
   */
  async openStandby(storeName: string, version: StoreVersion): Promise<VersionData> {
    const name = folderName(storeName, version);
    const standby = await VersionData.open(join(this.path, STANDBY, name), version.partitionCount, true);
    let data: VersionData | undefined;
    try {
      if (existsSync(join(this.path, VERSIONS, name))) data = await this.openVersion(storeName, version, false);
      const [from, to] = [data?.storage(), standby.storage()];
      for (const state of data?.states() ?? []) {
        if (!state || !isLoaded(stageOf(state))) continue;
        if ((to.checkpoint(state.partition)?.state.position ?? 0n) >= state.position) continue;
        const snapshots = state.sources.flatMap(({ logId }) => {
          const bytes = from!.snapshot(state.partition, logId);
          return bytes ? [[logId, bytes] as const] : [];
        });
        to.apply({ state, records: [], snapshots: new Map(snapshots) });
      }
    } catch (error) {
      // Another process is copying them too, or has deleted the version. Whatever is not copied is read from the log.
      if (!(error instanceof CheckpointMoved || error instanceof LogError)) throw error;
    } finally {
      data?.close();
    }
    return standby;
  }

  /** Keeps a version on disk until the returned function is called. Returns undefined if another is served by now. */
  pinServed(storeName: string, version: VersionCopy): (() => void) | undefined {
    const isServed = (): boolean => copyIdOf(this.served(storeName)) === copyIdOf(version);
    return pin(this.engine, folderName(storeName, version), isServed);
  }

  /** Deletes the store's versions that are not served, `wanted` or being read, and returns their numbers. */
  async sweep(store: StoreMetaValue, wanted: readonly StoreVersion[]): Promise<number[]> {
    const { storeName } = store;
    // A version that is newer than `store` belongs to another process, and is left alone.
    const isObsolete = (name: string, retained: readonly StoreVersion[]): boolean =>
      this.isCurrent(store) &&
      numberIn(name, storeName) <= store.lastStoreVersion &&
      !retained.some((version) => folderName(storeName, version) === name);
    await this.discard(STANDBY, (name) => isObsolete(name, retainedVersions(store)));
    const names = await this.discard(
      VERSIONS,
      (name, rows) =>
        isObsolete(name, [...wanted, ...(this.store(storeName)?.versions ?? [])]) && !isPinned(rows, name),
    );
    return names.map((name) => numberIn(name, storeName));
  }

  /**
   * Removes a deleted store, and returns its version numbers. Its row is removed last, so that a kill leaves no
   * orphans.
   */
  async forget(store: StoreMetaValue): Promise<number[]> {
    const { storeName } = store;
    const isHeld = (): boolean => this.store(storeName)?.createdAt.getTime() === store.createdAt.getTime();
    const isOfStore = (name: string): boolean => isHeld() && numberIn(name, storeName) > 0;
    this.engine.write((rows) => {
      if (isHeld()) this.put(rows, store, undefined);
    });
    await this.discard(STANDBY, isOfStore);
    const names = await this.discard(VERSIONS, isOfStore);
    this.engine.write((rows) => {
      if (!isHeld()) return;
      for (const key of [storeKey(storeName), ...rows.getKeys(under(`failed/${storeName}.v`))]) rows.removeSync(key);
    });
    return names.map((name) => numberIn(name, storeName));
  }

  /** Throws if the folder was deleted. */
  requirePresent(): void {
    this.engine.write(() => undefined);
  }

  close(): void {
    this.engine.close();
  }

  /** Says whether `store` has every rollback that the folder knows of. */
  private isCurrent(store: StoreMetaValue): boolean {
    const known = this.store(store.storeName);
    return known !== undefined && isSameStore(known, store) && known.rollbackCount <= store.rollbackCount;
  }

  private put(rows: Rows<Buffer>, store: StoreMetaValue, served: StoreVersion | undefined): void {
    const known = this.store(store.storeName) ?? store;
    this.stores.put(rows, storeKey(store.storeName), {
      ...store,
      valueSchemas: (known.valueSchemas.length > store.valueSchemas.length ? known : store).valueSchemas,
      rollbackCount: Math.max(known.rollbackCount, store.rollbackCount),
      versions: served ? [served] : [],
      servingVersion: served?.storeVersion ?? null,
      realTimeMarks: [],
    });
  }

  /** Deletes the databases in the subfolder `kind` that pass the test, and returns their names. */
  private async discard(kind: string, test: (name: string, rows: Rows<Buffer>) => boolean): Promise<string[]> {
    const parent = join(this.path, kind);
    const list = (): string[] => (existsSync(parent) ? readdirSync(parent) : []);
    const obsolete = (rows: Rows<Buffer>): string[] => list().filter((name) => test(name, rows));
    // They are renamed under the write lock, so that none is served or pinned meanwhile, or ever seen half deleted.
    const rename = (rows: Rows<Buffer>): string[] => {
      const names = obsolete(rows);
      for (const name of names) renameSync(join(parent, name), join(parent, TRASH + randomUUID()));
      return names;
    };
    const names = this.engine.read(obsolete).length > 0 ? this.engine.write(rename) : [];
    try {
      for (const name of list())
        if (name.startsWith(TRASH)) await rm(join(parent, name), { recursive: true, force: true });
    } catch (error) {
      throw storageError(error, KIND, this.path);
    }
    return names;
  }
}
