// Reads what a folder serves, as bytes, while an ingest may be changing it.
import type { SchemaSource } from "../../codec/compile.js";
import type { StoreMetaValue, StoreVersion } from "../../generated/StoreMetaValue.js";
import { closest } from "../../schema/suggest.js";
import type { ValueOptions } from "../../wire/codec.js";
import { partitionOf } from "../envelope/keys.js";
import { StreamError } from "../errors.js";
import { partitionsOf } from "../store/store-version.js";
import { ValueDecoders } from "./decoders.js";
import { stageOf } from "./stage.js";
import { ReplicaFolder } from "./storage/folder.js";
import type { StoredRecord } from "./storage/storage.js";
import type { VersionData } from "./storage/version-data.js";

/** One served version, and the schemas to read it with. */
export interface ReplicaSnapshot {
  readonly storeName: string;
  readonly storeVersion: number;
  readonly keySchema: string;
  /** The store's newest value schema. */
  readonly valueSchema: string;
  /** Returns a key's record, or undefined if the key is absent. It throws if the folder lacks the key's partition. */
  get(key: Uint8Array): StoredRecord | undefined;
  /** Yields every record, in no particular order. If the folder holds only some partitions, it needs `partial`. */
  records(options?: { readonly partial?: boolean | undefined }): Iterable<StoredRecord>;
  /** Makes a decoder that reads values as `reader`, whichever schema wrote them. `reader` defaults to `valueSchema`. */
  valueDecoder(reader?: SchemaSource, options?: ValueOptions): (record: StoredRecord) => unknown;
}

export interface RawReplica {
  /** Returns the store version that is served now, if any. */
  storeVersion(): number | undefined;
  /**
   * Runs look-ups on the served version. `look` must be synchronous, and runs again if the version changes meanwhile.
   */
  read<T>(look: (snapshot: ReplicaSnapshot) => T): Promise<T>;
  /**
   * Opens the served version for a scan. It checks that damage hides no record, and keeps the version on disk until
   * `release` is called.
   */
  pin(): Promise<{ readonly snapshot: ReplicaSnapshot; readonly release: () => void }>;
  close(): Promise<void>;
}

class Snapshot implements ReplicaSnapshot {
  readonly storeName: string;
  readonly storeVersion: number;
  readonly keySchema: string;
  readonly valueSchema: string;
  private readonly store: StoreMetaValue;
  private readonly version: StoreVersion;
  private readonly folder: string;
  private readonly data: VersionData;
  private readonly held = new Set<number>();

  constructor(folder: string, store: StoreMetaValue, data: VersionData) {
    this.store = store;
    this.version = store.versions[0]!;
    this.storeName = store.storeName;
    this.storeVersion = this.version.storeVersion;
    this.keySchema = this.version.keySchema;
    this.valueSchema = store.valueSchemas.at(-1)!.schema;
    this.folder = folder;
    this.data = data;
  }

  valueDecoder(reader: SchemaSource = this.valueSchema, options?: ValueOptions): (record: StoredRecord) => unknown {
    const decoders = new ValueDecoders(this.store.valueSchemas, reader, options);
    return ({ valueVersion, value }) => decoders.of(valueVersion)!(value);
  }

  get(key: Uint8Array): StoredRecord | undefined {
    const partition = partitionOf(key, this.version.partitionCount);
    if (this.holds(partition)) return this.data.get(key);
    throw this.notHeld(`partition ${partition}, where the key belongs`);
  }

  *records({ partial = false }: { readonly partial?: boolean | undefined } = {}): Generator<StoredRecord, void> {
    const all = partitionsOf(this.version);
    const held = all.filter((partition) => this.holds(partition));
    const absent = all.filter((partition) => !held.includes(partition));
    if (absent.length > 0 && !partial)
      throw this.notHeld(`partition${absent.length > 1 ? "s" : ""} ${absent.join(", ")}`);
    for (const partition of held) {
      for (const stored of this.data.records(partition)) {
        if (stored.valueVersion > this.store.valueSchemas.length) throw this.outdated();
        yield stored;
      }
    }
  }

  audit(): Promise<void> {
    return this.data.audit();
  }

  close(): void {
    this.data.close();
  }

  private holds(partition: number): boolean {
    if (!this.held.has(partition) && stageOf(this.data.state(partition)) === "ready") this.held.add(partition);
    return this.held.has(partition);
  }

  private outdated(): StreamError {
    const problem = `${this.store.storeName} took a real-time write with a new value schema while it was being read.`;
    return new StreamError("STORE_CHANGED", `${problem} Read it again.`);
  }

  private notHeld(what: string): StreamError {
    const problem = `${this.folder} holds only a share of version ${this.version.storeVersion} of ${this.store.storeName}, without ${what}.`;
    return new StreamError(
      "PARTITION_NOT_HELD",
      `${problem} Ask another folder of the group, or ingest without a group.`,
    );
  }
}

export class ReplicaReader implements RawReplica {
  private readonly folder: ReplicaFolder;
  private readonly storeName: string;
  private current: { readonly store: StoreMetaValue; readonly opening: Promise<Snapshot> } | undefined;

  private constructor(folder: ReplicaFolder, storeName: string) {
    this.folder = folder;
    this.storeName = storeName;
  }

  static async open(path: string, storeName: string): Promise<ReplicaReader> {
    const folder = await ReplicaFolder.open(path, false);
    if (folder.store(storeName)) return new ReplicaReader(folder, storeName);
    const suggestion = closest(storeName, folder.storeNames());
    folder.close();
    const advice = suggestion === undefined ? "Ingest it first." : `Did you mean ${suggestion}?`;
    throw new StreamError("NO_SUCH_STORE", `${folder.path} has no store ${JSON.stringify(storeName)}. ${advice}`);
  }

  storeVersion(): number | undefined {
    return this.folder.served(this.storeName)?.storeVersion;
  }

  /**
   * A version is deleted only once another is served, so the result of `look` is valid if the same version is still
   * served afterwards. `prepare` is given the version that `look` will see, and its first call comes before any await.
   */
  async read<T>(look: (snapshot: ReplicaSnapshot) => T, prepare?: (version: StoreVersion) => void): Promise<T> {
    for (;;) {
      const store = this.current?.store ?? this.serving();
      const current = (this.current ??= { store, opening: this.snapshot(store) });
      try {
        prepare?.(store.versions[0]!);
        const result = look(await current.opening);
        if (this.serving() === store) return result;
      } catch (error) {
        if (this.serving() === store) {
          await current.opening.catch(() => (this.current = undefined));
          throw error;
        }
      }
      if (this.current === current) await this.release();
    }
  }

  async pin(): Promise<{ readonly snapshot: ReplicaSnapshot; readonly release: () => void }> {
    for (;;) {
      const store = this.serving();
      const unpin = this.folder.pinServed(this.storeName, store.versions[0]!);
      if (!unpin) continue;
      let snapshot: Snapshot | undefined;
      const release = (): void => {
        snapshot?.close();
        unpin();
      };
      try {
        snapshot = await this.snapshot(store);
        await snapshot.audit();
        return { snapshot, release };
      } catch (error) {
        release();
        throw error;
      }
    }
  }

  async close(): Promise<void> {
    this.folder.close();
    await this.release();
  }

  private serving(): StoreMetaValue {
    const store = this.folder.store(this.storeName);
    if (store?.versions[0]) return store;
    if (!store)
      throw new StreamError("NO_SUCH_STORE", `${this.storeName} was deleted, and is gone from ${this.folder.path}.`);
    const problem = `${this.folder.path} serves no version of ${this.storeName} yet.`;
    throw new StreamError("NOTHING_SERVED", `${problem} It will once a push has been ingested and has verified.`);
  }

  private async snapshot(store: StoreMetaValue): Promise<Snapshot> {
    const data = await this.folder.openVersion(this.storeName, store.versions[0]!, false);
    return new Snapshot(this.folder.path, store, data);
  }

  private async release(): Promise<void> {
    const opening = this.current?.opening;
    this.current = undefined;
    (await opening?.catch(() => undefined))?.close();
  }
}

/** Opens a replica as bytes and schemas, for tools that have no generated protocol. */
export function openRawReplica(folder: string, storeName: string): Promise<RawReplica> {
  return ReplicaReader.open(folder, storeName);
}
