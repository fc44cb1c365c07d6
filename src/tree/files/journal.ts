// An undo log. It is on disk before the first file changes and gone after the last, so where one exists, rolling it back
// gives the state before the command.
import { chmodSync, existsSync, mkdirSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { UsageError } from "../usage-error.js";
import { disk, ifPresent, removeIfEmpty } from "./disk.js";
import { decodeText } from "./text.js";

/** New contents by absolute path; undefined removes the file. */
export type FileChanges = ReadonlyMap<string, Uint8Array | undefined>;

/** Paths are relative to the journal's folder. */
interface Journal {
  readonly journalVersion: number;
  /** The folder's inode. A journal that came with a checkout or an archive must not get to write files. */
  readonly identity: string;
  /** Contents are in base64, and absent where the file is. */
  readonly files: readonly { path: string; before?: string | undefined; after?: string | undefined }[];
  /** Innermost first. */
  readonly newFolders: readonly string[];
}

const JOURNAL_NAME = "journal.json";
const VERSION = 1;

const identityOf = (folder: string): string => String(statSync(folder, { bigint: true }).ino);
const draftOf = (file: string): string => join(dirname(file), `.${basename(file)}.avrolve-draft`);
const base64 = (bytes: Uint8Array | undefined): string | undefined => bytes && Buffer.from(bytes).toString("base64");

/** Replaces a file atomically, so that a reader sees the old content or the new, never a part. */
function put(file: string, content: Uint8Array | undefined): void {
  if (!content) {
    rmSync(file, { force: true });
    return;
  }
  const draft = draftOf(file);
  const mode = ifPresent(() => statSync(file))?.mode;
  mkdirSync(dirname(file), { recursive: true });
  rmSync(draft, { force: true });
  writeFileSync(draft, content, { flush: true });
  if (mode !== undefined) chmodSync(draft, mode);
  renameSync(draft, file);
}

function missingFolders(files: readonly string[]): string[] {
  const missing = new Set<string>();
  for (const file of files) for (let at = dirname(file); !existsSync(at); at = dirname(at)) missing.add(at);
  return [...missing].sort((a, b) => b.length - a.length);
}

function parseJournal(bytes: Uint8Array): Partial<Journal> {
  try {
    return Object(JSON.parse(decodeText(bytes, JOURNAL_NAME))) as Partial<Journal>;
  } catch {
    return {};
  }
}

function readJournal(folder: string): Journal | undefined {
  const file = join(folder, JOURNAL_NAME);
  const bytes = disk.read(file);
  if (!bytes) return undefined;
  const journal = parseJournal(bytes);
  const { journalVersion = 0, identity } = journal;
  if (journalVersion === VERSION && identity === identityOf(folder)) return journal as Journal;
  if (journalVersion > VERSION) {
    throw new UsageError(
      `${file} has format ${journalVersion}, and this avrolve reads up to ${VERSION}. ` +
        "A newer avrolve was interrupted here: run any command of that one, which undoes its changes.",
    );
  }
  throw new UsageError(
    `${folder} is damaged, or was left by an interrupted command in another place, and cannot be undone here. ` +
      "Check the tree, the config and the lock with `git status`, then delete that folder.",
  );
}

/** Undoes an unfinished change, if there is one. A file that someone has edited since is left as it is. */
export function rollBack(folder: string): boolean {
  const journal = readJournal(folder);
  rmSync(draftOf(join(folder, JOURNAL_NAME)), { force: true });
  if (!journal) return false;
  for (const { path, before, after } of journal.files) {
    const file = resolve(folder, path);
    if (existsSync(draftOf(file))) rmSync(draftOf(file));
    if (base64(disk.read(file)) === after) put(file, before === undefined ? undefined : Buffer.from(before, "base64"));
  }
  for (const path of journal.newFolders) if (existsSync(resolve(folder, path))) removeIfEmpty(resolve(folder, path));
  rmSync(join(folder, JOURNAL_NAME));
  return true;
}

/** Makes all of the changes or none. `folder` holds the journal meanwhile, and the caller must have locked it. */
export function applyChanges(folder: string, changes: FileChanges, emptiedFolders: Iterable<string>): void {
  // Writing goes through a link, so that it stays one.
  const targets = Array.from(changes, ([path, content]) => {
    const file = (content && ifPresent(() => realpathSync(path))) ?? path;
    return { file, content, before: base64(disk.read(file)), after: base64(content) };
  }).filter(({ before, after }) => before !== after);
  if (targets.length === 0) return;

  const journal: Journal = {
    journalVersion: VERSION,
    identity: identityOf(folder),
    files: targets.map(({ file, before, after }) => ({ path: relative(folder, file), before, after })),
    newFolders: missingFolders(targets.map(({ file }) => file)).map((path) => relative(folder, path)),
  };
  try {
    put(join(folder, JOURNAL_NAME), Buffer.from(JSON.stringify(journal)));
    for (const { file, content } of targets) put(file, content);
    for (const emptied of emptiedFolders) removeIfEmpty(emptied);
  } catch (error) {
    rollBack(folder);
    throw error;
  }
  rmSync(join(folder, JOURNAL_NAME));
}
