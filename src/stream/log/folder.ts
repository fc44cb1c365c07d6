// Checks an engine's folder before LMDB opens it, and translates LMDB's failures into LogErrors.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { constants } from "node:os";
import { dirname, join, resolve } from "node:path";
import { crc32 } from "../bytes.js";
import { LogError } from "../errors.js";

export interface FolderKind {
  /** One word such as "log" or "replica", which is used in messages and in the FORMAT file. */
  readonly kind: string;
  /** The version of the rows' layout. A folder with a later version is refused. */
  readonly format: number;
  /** Whether to create the folder if it does not exist. */
  readonly create: boolean;
}

const HOW_TO_MAKE: Readonly<Record<string, string>> = {
  log: "Check the path (--log). A writer, or avrolve store create, makes one.",
  replica: "Check the path (--data), or make one with avrolve ingest.",
};

export const DATA = "data.mdb";
/** LMDB adds this to a data file's name to get the name of its lock file. */
export const LOCK_SUFFIX = "-lock";
/** The new data file that an upgrade is writing. */
export const UPGRADE = "upgrade.mdb";
/** Only a folder of format 1 has these two files. */
export const FORMAT_1_LOCK = "lock.mdb";
export const FORMAT_1_SIZE = "SIZE";
const REACHED = "REACHED";
const MARKER = "FORMAT";
/** An empty folder may hold hidden files, a file system's own files, and another process's draft of the marker. */
const IGNORED_FILES = /^(\.|lost\+found$|Thumbs\.db$|desktop\.ini$|FORMAT\.)/;

/** Checks that the folder holds this kind of data, or marks a new one as doing so. It returns the absolute path. */
export function claimFolder(path: string, wanted: FolderKind): string {
  const folder = resolve(path);
  try {
    if (!fs.existsSync(join(folder, MARKER))) mark(folder, wanted);
    checkMarker(folder, wanted);
    checkSize(folder, wanted.kind);
    const files = [DATA, DATA + LOCK_SUFFIX, FORMAT_1_LOCK].map((name) => join(folder, name));
    for (const file of files) fs.accessSync(fs.existsSync(file) ? file : folder, fs.constants.R_OK | fs.constants.W_OK);
  } catch (error) {
    throw storageError(error, wanted.kind, folder);
  }
  return folder;
}

function mark(folder: string, { kind, format, create }: FolderKind): void {
  const found = fs.statSync(folder, { throwIfNoEntry: false });
  if (found?.isDirectory() === false) throw refused(`${folder} is a file, but a ${kind} is a folder.`);
  const other = found && fs.readdirSync(folder).find((name) => !IGNORED_FILES.test(name));
  if (fs.existsSync(join(folder, MARKER))) return;
  if (other) throw refused(`${folder} is not a ${kind}: it holds ${other}. Name a ${kind}, or a new or empty folder.`);
  if (!create)
    throw new LogError("LOG_UNAVAILABLE", `There is no ${kind} at ${folder}. ${HOW_TO_MAKE[kind] ?? ""}`.trimEnd());
  fs.mkdirSync(folder, { recursive: true });
  writeMarker(folder, kind, format);
}

export function writeMarker(folder: string, kind: string, format: number): void {
  const draft = join(folder, `${MARKER}.${randomUUID()}`);
  try {
    fs.writeFileSync(draft, `avrolve ${kind} ${format}\n`, { flush: true });
    fs.renameSync(draft, join(folder, MARKER));
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

function readMarker(folder: string): { readonly kind: string | undefined; readonly format: number } {
  const [, kind, format] = /^\s*avrolve (\w+) ([1-9]\d*)\s*$/.exec(fs.readFileSync(join(folder, MARKER), "utf8")) ?? [];
  return { kind, format: Number(format) };
}

/** Makes the names of a folder's files survive a power cut. Windows has no call for that. */
export function flushFolder(folder: string): void {
  if (process.platform === "win32") return;
  const handle = fs.openSync(folder, "r");
  try {
    fs.fsyncSync(handle);
  } finally {
    fs.closeSync(handle);
  }
}

function checkMarker(folder: string, { kind, format }: FolderKind): void {
  const { kind: foundKind, format: foundFormat } = readMarker(folder);
  if (foundKind === undefined) throw refused(`${folder} is not a ${kind}, or its ${MARKER} file is damaged.`);
  if (foundKind !== kind)
    throw refused(`${folder} holds a ${foundKind}, not a ${kind}. Give each a folder of its own.`);
  if (foundFormat <= format) return;
  const problem = `The ${kind} at ${folder} has format ${foundFormat}, but this avrolve reads format ${format}.`;
  throw refused(`${problem} Upgrade avrolve. Nothing was changed.`);
}

/**
 * Tells whether the data file is of format 1. An upgrade changes the marker before it renames its new file into place,
 * so the marker alone does not tell.
 */
export function isFormat1(folder: string): boolean {
  return readMarker(folder).format === 1 || fs.existsSync(join(folder, UPGRADE));
}

/** Detects a truncated data file. LMDB does not, and would die of SIGBUS on the first missing page. */
function checkSize(folder: string, kind: string): void {
  const least = isFormat1(folder) ? Number(textOf(join(folder, FORMAT_1_SIZE))) : readCommitMark(folder).bytes;
  const size = fs.statSync(join(folder, DATA), { throwIfNoEntry: false })?.size ?? 0;
  // An upgrade may have replaced the file with a smaller one meanwhile, so the mark is read again.
  if (size < least && (size < readCommitMark(folder).bytes || isFormat1(folder)))
    throw damaged(kind, folder, new Error(`${DATA} has ${size} bytes, but it had ${least}`));
}

function textOf(file: string): string {
  try {
    return fs.readFileSync(file, "utf8");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return "";
    throw error;
  }
}

/** The commit count and the file size that the data file is known to have reached. It is kept in the file REACHED. */
interface CommitMark {
  readonly commits: number;
  readonly bytes: number;
}

/** The line has a fixed width so that it is overwritten in place, and a checksum because a power cut may tear it. */
function lineOf({ commits, bytes }: CommitMark): string {
  const padded = (number: number): string => String(number).padStart(16, "0");
  const text = `${padded(commits)} ${padded(bytes)}`;
  return `${text} ${padded(crc32(Buffer.from(text)))}\n`;
}

/** A mark that is missing or torn reads as zero. */
export function readCommitMark(folder: string): CommitMark {
  const line = textOf(join(folder, REACHED));
  const [commits = 0, bytes = 0] = line.split(" ").map(Number);
  return line === lineOf({ commits, bytes }) ? { commits, bytes } : { commits: 0, bytes: 0 };
}

/** The mark is written after the commit and is not flushed, so it may be behind the data file but is never ahead. */
export function writeCommitMark(folder: string, { commits, bytes }: CommitMark): void {
  try {
    const line = lineOf({ commits, bytes: Math.min(bytes, fs.statSync(join(folder, DATA)).size) });
    const file = fs.openSync(join(folder, REACHED), fs.constants.O_WRONLY | fs.constants.O_CREAT);
    try {
      fs.writeSync(file, line);
    } finally {
      fs.closeSync(file);
    }
  } catch {
    // If the disk is full, only the check for lost commits is weakened.
  }
}

export function wentBackward(kind: string, folder: string, commits: number, had: number): LogError {
  const problem = new Error(`it went backward, from commit ${had} to commit ${commits}`);
  const alternative = kind === "log" ? ` To go on without the later commits, delete its file ${REACHED}.` : "";
  return damaged(kind, folder, problem, alternative);
}

function refused(message: string): LogError {
  return new LogError("LOG_REFUSED", message);
}

function damaged(kind: string, folder: string, cause: Error, alternative = ""): LogError {
  const replica = kind === "version" ? dirname(dirname(folder)) : folder;
  const advice =
    kind === "log"
      ? "Restore it from a copy, or start a new one."
      : `Stop what ingests into ${replica}, delete that folder, and run avrolve ingest to fill it from the log.`;
  const message = `The ${kind} at ${folder} is damaged (${cause.message}). ${advice}${alternative}`;
  return new LogError("LOG_UNAVAILABLE", message, { cause });
}

/** A row is not as it was stored. The engine reports this as damage to its folder. */
export class BadRowError extends Error {}

/** MDB_PAGE_NOTFOUND, MDB_CORRUPTED, MDB_VERSION_MISMATCH, MDB_INVALID, MDB_CURSOR_FULL and MDB_INCOMPATIBLE. */
const DAMAGE_CODES = [-30797, -30796, -30794, -30793, -30787, -30784];
/** lmdb reports a row's damaged flags or length with these messages, and with no code. */
const DAMAGED_ROW = /Invalid dupdata flag|^Invalid key size/;

/** MDB_NOTFOUND, MDB_BAD_TXN and MDB_BAD_VALSIZE. */
const FREE_LIST_FAULTS = [-30798, -30782, -30781];

/**
 * Recognises a bug of lmdb 3.5.9, which fails a sound commit and changes nothing. While it saves a list of free pages
 * that is too long for one page, it looks for more in the leaf that it has just emptied. That happens when the list is
 * loaded again, after a restart or another process's commit. The same commit may keep failing unless it loads fewer
 * pages.
 */
export function isFreeListFault(error: unknown): boolean {
  return (
    error instanceof LogError && FREE_LIST_FAULTS.includes((error.cause as { code: number } | undefined)?.code ?? 0)
  );
}

/** Converts a failure of LMDB or of the file system to a LogError, and returns any other error as it is. */
export function storageError(cause: unknown, kind: string, folder: string): unknown {
  if (cause instanceof BadRowError) return damaged(kind, folder, cause);
  const { name: kindOfError, code, message } = (cause ?? {}) as Error & { code?: unknown };
  // Both throw plain Errors. The test is needed because an abort or a registry's refusal has a numeric code too.
  if (kindOfError !== "Error") return cause;
  if (DAMAGE_CODES.includes(code as number) || DAMAGED_ROW.test(message)) return damaged(kind, folder, cause as Error);
  const name = Object.entries(constants.errno).find((entry) => entry.includes(code as string))?.[0];
  if (name === undefined && typeof code !== "number") return cause;
  const where = `The ${kind} at ${folder}`;
  switch (name) {
    // LMDB reports a write that was cut short as EIO.
    case "EIO":
    case "ENOSPC":
    case "EDQUOT":
    case "EFBIG":
      return new LogError("LOG_FULL", `${where} cannot grow (${message}). Free some disk space, and try again.`, {
        cause,
      });
    case "EACCES":
    case "EPERM":
    case "EROFS":
      return new LogError("LOG_REFUSED", `${where} is read-only (${message}). Even a reader must write its lock.`, {
        cause,
      });
    default:
      return new LogError("LOG_UNAVAILABLE", `${where} cannot be used: ${message}`, { cause });
  }
}
