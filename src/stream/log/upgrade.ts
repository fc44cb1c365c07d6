// Upgrades a folder from format 1 to 2. The rows are copied, with checksums, into a new data file that then takes the
// old one's name. An older release that has the old file open sees that it was replaced, so it never writes a row
// without checksums.
import { renameSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CheckedRows, type Database, type KeyEncoding } from "./checked-rows.js";
import { type Lmdb, openDatabase } from "./database.js";
import { DATA, flushFolder, FORMAT_1_LOCK, FORMAT_1_SIZE, LOCK_SUFFIX, UPGRADE, writeMarker } from "./folder.js";

export const BINARY_KEYS: KeyEncoding<Buffer> = { encode: (key) => key, decode: (key) => key };
const COMMIT_BYTES = 8 * 2 ** 20;
/** The key prefix of the rows that every read and append looks up first, for each kind of folder. */
const ROOTS: Readonly<Record<string, string>> = { log: "topic", replica: "store/" };

/** Call this inside a write transaction on `old`, which keeps all other writers and upgrades waiting. */
export function upgrade(lmdb: Lmdb, old: Database, folder: string, kind: string): void {
  const draft = join(folder, UPGRADE);
  // The draft is emptied but never removed, since it may be the only sign that the data file is still the old one.
  writeFileSync(draft, "");
  try {
    copy(lmdb, old, draft);
    flushFolder(folder);
    writeMarker(folder, kind, 2);
  } catch (error) {
    truncateSync(draft);
    throw error;
  } finally {
    rmSync(draft + LOCK_SUFFIX, { force: true });
  }
  flushFolder(folder);
  renameSync(draft, join(folder, DATA));
  flushFolder(folder);
  for (const name of [FORMAT_1_SIZE, FORMAT_1_LOCK]) rmSync(join(folder, name), { force: true });
  disableOldFile(old, kind);
}

function copy(lmdb: Lmdb, old: Database, file: string): void {
  const from = new CheckedRows(old, BINARY_KEYS, false);
  const database = openDatabase(lmdb, file);
  const to = new CheckedRows(database, BINARY_KEYS, true);
  const copyAfter = (start: Buffer | undefined): Buffer | undefined => {
    let bytes = 0;
    for (const { key, value } of from.getRange(start ? { start, exclusiveStart: true } : {})) {
      to.putSync(key, value);
      bytes += key.length + value.length;
      if (bytes >= COMMIT_BYTES) return key;
    }
    to.countCommit();
    return undefined;
  };
  try {
    let last: Buffer | undefined;
    do last = database.transactionSync(() => copyAfter(last));
    while (last);
  } finally {
    void database.close();
  }
}

/** Removes the root rows of the old file, so that an older release that still reads it, or waits to write, fails. */
function disableOldFile(old: Database, kind: string): void {
  const root = ROOTS[kind];
  if (root === undefined) return;
  for (const key of [...old.getKeys({ start: Buffer.from(root), end: Buffer.from(`${root}\x7f`) })])
    old.removeSync(key);
}
