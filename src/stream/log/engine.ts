// LMDB as the log and the replica need it: durable, shared by processes, bounded in memory, and with clear errors.
import { statSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import type { Key, RootDatabase } from "lmdb";
import { loadOptional } from "../../optional.js";
import { LogError } from "../errors.js";
import { claimFolder, DATA, type FolderKind, isFreeListFault, recordSize, storageError } from "./folder.js";

export interface EngineOptions extends FolderKind {
  /** Keys are Buffers, compared bytewise. Otherwise they are strings, numbers and arrays of them. */
  readonly binaryKeys?: boolean;
}

/** Valid only during the call that is given it. `get` and `getRange` give copies. */
export type Rows<K extends Key = Key> = Pick<
  RootDatabase<Uint8Array, K>,
  "get" | "getBinaryFast" | "doesExist" | "getRange" | "getKeys" | "putSync" | "removeSync"
>;

interface DatabaseClass<K extends Key> {
  new (name: null, options: object): RootDatabase<Uint8Array, K>;
  readonly prototype: RootDatabase;
}

const OPEN_ATTEMPTS = 50;
/** Every page that a process has touched counts as its memory until the file is unmapped. */
const UNMAP_AFTER_BYTES = 48 * 2 ** 20;
const mapped = new Set<{ unmap: () => void }>();
/** Asking is a system call. Rows' sizes do not tell how many pages they touch, but few can be in so short a time. */
const MEMORY_LOOK_MILLIS = 2;
let leastMemory = Infinity;
let lookedAt = -Infinity;

function boundMemory(): void {
  const now = performance.now();
  if (now - lookedAt < MEMORY_LOOK_MILLIS) return;
  lookedAt = now;
  const memory = process.memoryUsage.rss();
  leastMemory = Math.min(leastMemory, memory);
  if (memory - leastMemory < UNMAP_AFTER_BYTES) return;
  unmapAll();
  leastMemory = process.memoryUsage.rss();
}

/** Engines on one folder share a mapping, and its options, until the last lets go. */
function unmapAll(): void {
  for (const engine of mapped) engine.unmap();
}

/**
 * Transactions are synchronous. LMDB's asynchronous ones hold the lock that all processes share while they wait for
 * the event loop, and report a failed commit as an unhandled rejection. Keep each to some megabytes.
 */
export class Engine<K extends Key = Key> {
  private database: RootDatabase<Uint8Array, K> | undefined;
  private inode: number | undefined;
  private depth = 0;
  private wrote = false;
  private closed = false;
  private retrying = false;
  private readonly folder: string;
  private readonly options: EngineOptions;
  private readonly lmdb: typeof import("lmdb");

  private constructor(folder: string, options: EngineOptions, lmdb: typeof import("lmdb")) {
    this.folder = folder;
    this.options = options;
    this.lmdb = lmdb;
  }

  static async open<K extends Key = Key>(folder: string, options: EngineOptions): Promise<Engine<K>> {
    const lmdb = await loadOptional("lmdb", `A ${options.kind} in a folder`, () => import("lmdb"));
    const engine = new Engine<K>(claimFolder(folder, options), options, lmdb);
    engine.read(() => undefined);
    return engine;
  }

  /** `look` sees one snapshot, which holds all that any process has committed. */
  read<T>(look: (rows: Rows<K>) => T): T {
    return this.use((database) => {
      try {
        return look(database);
      } finally {
        // A snapshot that is kept stops LMDB from reusing pages.
        if (this.depth === 1) database.resetReadTxn();
      }
    });
  }

  /** Returns once all that `change` did is on disk. If it throws, nothing was changed. `change` may run twice. */
  write<T>(change: (rows: Rows<K>) => T): T {
    try {
      return this.commit(change);
    } catch (error) {
      if (this.depth > 0 || !isFreeListFault(error)) throw error;
    }
    unmapAll();
    this.retrying = true;
    try {
      return this.commit(change);
    } finally {
      this.retrying = false;
      this.unmap();
    }
  }

  close(): void {
    this.closed = true;
    this.unmap();
  }

  /** Gives back the memory of the pages touched so far. The next call maps the file again. */
  unmap(): void {
    if (this.depth > 0 || !this.database) return;
    if (this.wrote && this.currentInode() === this.inode) {
      const { lastPageNumber, pageSize } = this.database.getStats() as { lastPageNumber: number; pageSize: number };
      recordSize(this.folder, (lastPageNumber + 1) * pageSize);
    }
    this.wrote = false;
    // With no asynchronous work under way, it has closed when it returns.
    void this.database.close();
    this.database = undefined;
    mapped.delete(this);
  }

  private commit<T>(change: (rows: Rows<K>) => T): T {
    return this.use((database) => {
      this.checkStillThere();
      this.wrote = true;
      // Frees the snapshots of killed processes.
      database.readerCheck();
      // Boxed, because LMDB would wait for a result that is a promise, as that of `putSync` can be.
      return database.transactionSync(() => [change(database)] as const)[0];
    });
  }

  private use<T>(work: (database: RootDatabase<Uint8Array, K>) => T): T {
    if (this.closed) throw new LogError("LOG_CLOSED", `The ${this.options.kind} at ${this.folder} is closed.`);
    boundMemory();
    this.depth++;
    try {
      return work((this.database ??= this.map()));
    } catch (error) {
      throw storageError(error, this.options.kind, this.folder);
    } finally {
      this.depth--;
    }
  }

  private map(): RootDatabase<Uint8Array, K> {
    if (this.inode !== undefined) this.checkStillThere();
    const database = openShared<K>(this.lmdb, this.folder, { ...this.options, shortFreeList: this.retrying });
    this.inode ??= this.currentInode();
    mapped.add(this);
    return database;
  }

  private currentInode(): number | undefined {
    return statSync(join(this.folder, DATA), { throwIfNoEntry: false })?.ino;
  }

  /** Writing to a deleted file succeeds, and is lost. */
  private checkStillThere(): void {
    if (this.currentInode() === this.inode) return;
    const message = `The ${this.options.kind} at ${this.folder} was deleted or replaced while it was open.`;
    throw new LogError("LOG_UNAVAILABLE", message);
  }
}

/**
 * The last process to close a database destroys its locks, and one that opens it at that moment gets them destroyed.
 * They are made again by the next process to open it alone, so all who failed must let go and come back.
 */
function openShared<K extends Key>(
  lmdb: typeof import("lmdb"),
  path: string,
  { binaryKeys, shortFreeList }: EngineOptions & { readonly shortFreeList: boolean },
): RootDatabase<Uint8Array, K> {
  const options = {
    path,
    noSubdir: false,
    encoding: "binary",
    keyEncoding: binaryKeys ? "binary" : "ordered-binary",
    // Otherwise a commit is visible, and returns, before it is flushed.
    overlappingSync: false,
    maxReaders: 1024,
    // Avoids the free list's fault. Not for every commit: few pages are reused, and the file grows severalfold.
    ...(shortFreeList && { maxFreeSpaceToLoad: 1 }),
  } as const;
  for (let attempt = 1; ; attempt++) {
    // Unlike `open`, this leaves something to close when the first transaction fails.
    const Database = lmdb.openAsClass({ ...options }) as unknown as DatabaseClass<K>;
    try {
      return new Database(null, { ...options, isRoot: true });
    } catch (error) {
      void Database.prototype.close.call({ isRoot: true });
      if ((error as { code?: unknown }).code !== constants.errno.EINVAL || attempt === OPEN_ATTEMPTS) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Math.random() * attempt * 5);
    }
  }
}
