// Opens LMDB's files, and creates them in such a way that a full disk never leaves one half written.
import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, linkSync, rmSync, statSync } from "node:fs";
import { constants } from "node:os";
import { dirname, join } from "node:path";
import type { Database } from "./checked-rows.js";
import { flushFolder, FORMAT_1_LOCK, LOCK_SUFFIX } from "./folder.js";

export type Lmdb = typeof import("lmdb");

interface DatabaseOptions {
  /** A database of format 1 has another name for its lock file. */
  readonly isFormat1?: boolean;
  /**
   * Works around the bug that `isFreeListFault` describes. Use it only to retry a commit, since it reuses few pages and
   * would make the file several times larger.
   */
  readonly shortFreeList?: boolean;
}

interface DatabaseClass {
  new (name: null, options: object): Database;
  readonly prototype: Database;
}

const OPEN_ATTEMPTS = 50;
const MAX_READERS = 1000;
/** A lock file of this size has room for MAX_READERS. */
const LOCK_BYTES = 64 * 1024;

export function openDatabase(lmdb: Lmdb, file: string, options: DatabaseOptions = {}): Database {
  if (!existsSync(file)) create(lmdb, file);
  return openShared(lmdb, file, options);
}

/** Creates the file under another name first. LMDB could never open a file that had only some of its first pages. */
function create(lmdb: Lmdb, file: string): void {
  const draft = join(dirname(file), `new.${randomUUID()}`);
  try {
    void openShared(lmdb, draft, {}).close();
    try {
      linkSync(draft, file);
    } catch (error) {
      // Either another process created the file first, or the file system has no hard links and LMDB must create it.
      if ((error as NodeJS.ErrnoException).code === "ENOSPC") throw error;
    }
  } finally {
    for (const each of [draft, draft + LOCK_SUFFIX]) rmSync(each, { force: true });
  }
  flushFolder(dirname(file));
}

/** Allocates the lock file's blocks. LMDB would map a sparse file, and die of SIGBUS if the disk is full. */
function reserveLock(file: string): void {
  const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
  // Append, since another process may be using the file by now. One of full size is not even opened, because closing it
  // again would drop this process's locks on it.
  if (size < LOCK_BYTES) appendFileSync(file, Buffer.alloc(LOCK_BYTES - size));
}

/**
 * Opens a database that other processes may be opening or closing. The last process to close it destroys its mutexes,
 * and one that opens it at that moment fails with EINVAL. Only a process that opens it alone creates them again, so
 * every process that failed must close it and retry after a random pause.
 */
function openShared(lmdb: Lmdb, file: string, { isFormat1 = false, shortFreeList }: DatabaseOptions): Database {
  reserveLock(isFormat1 ? join(dirname(file), FORMAT_1_LOCK) : file + LOCK_SUFFIX);
  const options = {
    path: isFormat1 ? dirname(file) : file,
    noSubdir: !isFormat1,
    encoding: "binary",
    keyEncoding: "binary",
    // With overlapping sync, a commit would return and be visible before it is flushed.
    overlappingSync: false,
    maxReaders: MAX_READERS,
    ...(shortFreeList && { maxFreeSpaceToLoad: 1 }),
  } as const;
  for (let attempt = 1; ; attempt++) {
    // Unlike `open`, this leaves something to close if the first transaction fails.
    const Database = lmdb.openAsClass({ ...options }) as unknown as DatabaseClass;
    try {
      return new Database(null, { ...options, isRoot: true });
    } catch (error) {
      void Database.prototype.close.call({ isRoot: true });
      if ((error as { code?: unknown }).code !== constants.errno.EINVAL || attempt === OPEN_ATTEMPTS) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Math.random() * attempt * 5);
    }
  }
}
