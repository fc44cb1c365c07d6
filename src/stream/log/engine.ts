// Wraps LMDB for the embedded log and the replica: durable, shared by processes, checksummed, and with clear errors.
import { statSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { Key, Transaction } from "lmdb";
import { loadOptional } from "../../optional.js";
import { LogError } from "../errors.js";
import {
  CheckedRows,
  type Database,
  type KeyEncoding,
  type Rows as RowsBy,
  type Statistics,
  UNBOUNDED,
} from "./checked-rows.js";
import { type Lmdb, openDatabase } from "./database.js";
import * as files from "./folder.js";
import { BINARY_KEYS, upgrade } from "./upgrade.js";

interface EngineOptions extends files.FolderKind {
  /** With true, keys are Buffers and are compared bytewise. By default they are strings, numbers and arrays of them. */
  readonly binaryKeys?: boolean;
}

export type Rows<K extends Key = Key> = RowsBy<K>;

interface Opened<K> {
  readonly database: Database;
  readonly rows: CheckedRows<K>;
  /** The read transactions of the audits that are in progress. */
  readonly audits: Set<Transaction>;
}

/** How many rows an audit counts before it lets the event loop turn. */
const AUDIT_ROWS = 100_000;
/** This process's open engines. Those on one file share LMDB's options, so all must release it to change one. */
const engines = new Set<{ readonly release: (inode: number | undefined) => void }>();

/** Signals that the folder has been upgraded, so the work must be repeated on the new data file. */
class Upgraded extends Error {}

/**
 * A key-value store in a folder. Its transactions are synchronous, so keep each to a few megabytes. LMDB's asynchronous
 * ones hold the lock that all processes share while they wait for the event loop, and report a failed commit as an
 * unhandled rejection.
 *
 * A folder of format 1 is read as it is, so that reading does not lock an older release out. A write upgrades it.
 */
export class Engine<K extends Key = Key> {
  private opened: Opened<K> | undefined;
  private inode: number | undefined;
  private isFormat1 = false;
  /** The highest commit count that the folder is known to have reached. */
  private commits = 0;
  /** How many transactions are nested at the moment. */
  private depth = 0;
  private closed = false;
  private retrying = false;
  private readonly folder: string;
  private readonly options: EngineOptions;
  private readonly lmdb: Lmdb;

  private constructor(folder: string, options: EngineOptions, lmdb: Lmdb) {
    this.folder = folder;
    this.options = options;
    this.lmdb = lmdb;
  }

  static async open<K extends Key = Key>(folder: string, options: EngineOptions): Promise<Engine<K>> {
    const lmdb = await loadOptional("lmdb", `A ${options.kind} in a folder`, () => import("lmdb"));
    const engine = new Engine<K>(files.claimFolder(folder, options), options, lmdb);
    try {
      engine.read(() => undefined);
    } catch (error) {
      engine.close();
      throw error;
    }
    return engine;
  }

  /** Runs `look` on one snapshot, which has everything that any process has committed. */
  read<T>(look: (rows: Rows<K>) => T): T {
    return this.use(({ database, rows }) => {
      if (this.depth > 1) return look(rows);
      try {
        this.checkSnapshot(rows);
        return look(rows);
      } finally {
        // An open snapshot would keep LMDB from reusing pages.
        database.resetReadTxn();
      }
    });
  }

  /** Runs `change` in a transaction, and returns once that is on disk. A throw undoes it. It may run twice. */
  write<T>(change: (rows: Rows<K>) => T): T {
    this.upgrade();
    return this.writeInAnyFormat(change);
  }

  /** Writes without upgrading the folder, for the few rows that a reader must write. */
  writeInAnyFormat<T>(change: (rows: Rows<K>) => T): T {
    try {
      return this.commit(change);
    } catch (error) {
      if (this.depth > 0 || !files.isFreeListFault(error)) throw error;
    }
    for (const engine of engines) engine.release(this.inode);
    this.retrying = true;
    try {
      return this.commit(change);
    } finally {
      this.retrying = false;
      this.release(this.inode);
    }
  }

  /** Converts a folder of format 1 to the current format, and does nothing to any other. */
  upgrade(): void {
    if (!this.isFormat1) return;
    this.use(({ database, rows }) => {
      if (!this.isFormat1) return;
      database.transactionSync(() => {
        this.checkSnapshot(rows);
        upgrade(this.lmdb, database, this.folder, this.options.kind);
      });
      throw new Upgraded();
    });
  }

  /** Checks that every row can be reached. A damaged page can hide some, and leave the rest sound and in order. */
  async audit(): Promise<void> {
    const { opened, expected, transaction } = this.read(() => {
      const { database } = this.opened!;
      const expected = (database.getStats() as Statistics).entryCount;
      return { opened: this.opened!, expected, transaction: database.useReadTransaction() };
    });
    opened.audits.add(transaction);
    try {
      let range: { start?: Buffer } = UNBOUNDED;
      for (let count = 0; opened.audits.has(transaction); count += AUDIT_ROWS) {
        const [start] = [...opened.database.getKeys({ ...range, transaction, offset: AUDIT_ROWS, limit: 1 })];
        if (!start || count > expected) {
          const found = count + opened.database.getKeysCount({ ...range, transaction });
          if (found === expected) return;
          throw new files.BadRowError(`it should have ${expected} rows, but ${found} can be reached`);
        }
        range = { start };
        await setImmediate();
      }
    } catch (error) {
      throw files.storageError(error, this.options.kind, this.folder);
    } finally {
      if (opened.audits.delete(transaction)) transaction.done();
    }
    // The file was released during the audit, so it starts again.
    await this.audit();
  }

  close(): void {
    this.closed = true;
    this.release(this.inode);
  }

  /** Closes the data file if it has this inode. The next transaction opens it again. */
  release(inode: number | undefined): void {
    if (this.depth > 0 || inode !== this.inode) return;
    for (const transaction of this.opened?.audits ?? []) transaction.done();
    this.opened?.audits.clear();
    // It closes synchronously, since no asynchronous work is in progress.
    void this.opened?.database.close();
    this.opened = undefined;
    engines.delete(this);
  }

  private commit<T>(change: (rows: Rows<K>) => T): T {
    return this.use(({ database, rows }) => {
      // This frees the snapshots that killed processes have left.
      database.readerCheck();
      // The result is wrapped in an array, because LMDB would wait for one that is a promise.
      const [result, isCounted] = database.transactionSync(() => {
        this.checkFileUnchanged();
        if (this.depth > 1) return [change(rows), false] as const;
        this.checkSnapshot(rows);
        rows.hasChanged = false;
        const result = change(rows);
        const isCounted = (rows.hasChanged as boolean) && !this.isFormat1;
        if (isCounted) rows.countCommit();
        return [result, isCounted] as const;
      });
      if (isCounted) this.recordCommits(database, rows);
      return result;
    });
  }

  /** Writes the commit mark until that is current, since a write may overwrite another process's later mark. */
  private recordCommits(database: Database, rows: CheckedRows<K>): void {
    for (let recorded = 0; ; recorded = this.commits) {
      this.commits = rows.commits();
      const { lastPageNumber, pageSize } = database.getStats() as Statistics;
      database.resetReadTxn();
      if (this.commits === recorded) return;
      files.writeCommitMark(this.folder, { commits: this.commits, bytes: (lastPageNumber + 1) * pageSize });
    }
  }

  /** Detects lost commits. If its newer meta page is lost, LMDB silently falls back to the older one. */
  private checkSnapshot(rows: CheckedRows<K>): void {
    // This read takes the snapshot, so it must come before the file is checked.
    const commits = rows.commits();
    if (this.isFormat1) this.checkFileUnchanged();
    if (commits < this.commits) throw files.wentBackward(this.options.kind, this.folder, commits, this.commits);
    this.commits = commits;
  }

  /** Runs `work` on the open database, and converts its errors. It starts again if the folder was upgraded. */
  private use<T>(work: (opened: Opened<K>) => T): T {
    if (this.closed) throw new LogError("LOG_CLOSED", `The ${this.options.kind} at ${this.folder} is closed.`);
    this.depth++;
    try {
      return work(this.opened ?? this.openFile());
    } catch (error) {
      if (!(error instanceof Upgraded) || this.depth > 1)
        throw files.storageError(error, this.options.kind, this.folder);
    } finally {
      this.depth--;
    }
    this.release(this.inode);
    this.inode = undefined;
    return this.use(work);
  }

  private openFile(): Opened<K> {
    if (this.inode === undefined) this.isFormat1 = files.isFormat1(this.folder);
    else this.checkFileUnchanged();
    const { isFormat1, lmdb } = this;
    if (!isFormat1) this.commits = Math.max(this.commits, files.readCommitMark(this.folder).commits);
    const database = openDatabase(lmdb, join(this.folder, files.DATA), { isFormat1, shortFreeList: this.retrying });
    const keys: unknown = this.options.binaryKeys ? BINARY_KEYS : orderedKeys(lmdb);
    this.opened = {
      database,
      rows: new CheckedRows(database, keys as KeyEncoding<K>, !isFormat1),
      audits: new Set(),
    };
    this.inode ??= this.currentInode();
    engines.add(this);
    if (isFormat1 && !files.isFormat1(this.folder)) throw new Upgraded();
    return this.opened;
  }

  private currentInode(): number | undefined {
    return statSync(join(this.folder, files.DATA), { throwIfNoEntry: false })?.ino;
  }

  /** Throws if the data file was deleted or replaced, since a write to such a file would succeed and be lost. */
  private checkFileUnchanged(): void {
    const inode = this.currentInode();
    if (inode === this.inode) return;
    if (this.isFormat1 && inode !== undefined && !files.isFormat1(this.folder)) throw new Upgraded();
    const message = `The ${this.options.kind} at ${this.folder} was deleted or replaced while it was open.`;
    throw new LogError("LOG_UNAVAILABLE", message);
  }
}

/** Returns lmdb's own key encoding, whose two functions it exports but does not declare. */
function orderedKeys(lmdb: Lmdb): KeyEncoding<Key> {
  const { keyValueToBuffer: encode, bufferToKeyValue: decode } = lmdb as unknown as {
    keyValueToBuffer: KeyEncoding<Key>["encode"];
    bufferToKeyValue: KeyEncoding<Key>["decode"];
  };
  // Its decoder reads past the end of a number, so it gets a pooled copy, which has bytes to spare.
  return { encode, decode: (bytes) => decode(Buffer.from(bytes)) };
}
