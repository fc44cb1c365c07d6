// What can be told of an engine's folder before LMDB opens it, and what LMDB's failures mean.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { constants } from "node:os";
import { dirname, join, resolve } from "node:path";
import { crc32 } from "../bytes.js";
import { LogError } from "../errors.js";

export interface FolderKind {
  /** One word, for messages and for the FORMAT file: "log", "replica". */
  readonly kind: string;
  /** The layout of the rows. A folder with a later one is refused. */
  readonly format: number;
  /** Whether to make it where there is none. */
  readonly create: boolean;
}

const HOW_TO_MAKE: Readonly<Record<string, string>> = {
  log: "Check the path (--log). A writer, or avrolve store create, makes one.",
  replica: "Check the path (--data), or make one with avrolve ingest.",
};

export const DATA = "data.mdb";
/** What LMDB calls the lock of a data file that it is given by name. */
export const LOCK_SUFFIX = "-lock";
/** The data file that an upgrade is writing. */
export const UPGRADE = "upgrade.mdb";
/** Only format 1 has these two. */
export const FIRST_LOCK = "lock.mdb";
export const FIRST_SIZE = "SIZE";
const REACHED = "REACHED";
const MARKER = "FORMAT";
/** What an empty folder may hold: hidden files, a file system's own, and the marker of a process that got there first. */
const HARMLESS = /^(\.|lost\+found$|Thumbs\.db$|desktop\.ini$|FORMAT\.)/;

/** Checks that the folder holds this kind of data, or marks a new one as doing so. Gives its absolute path. */
export function claimFolder(path: string, wanted: FolderKind): string {
  const folder = resolve(path);
  try {
    if (!fs.existsSync(join(folder, MARKER))) mark(folder, wanted);
    checkMarker(folder, wanted);
    checkSize(folder, wanted.kind);
    const files = [DATA, DATA + LOCK_SUFFIX, FIRST_LOCK].map((name) => join(folder, name));
    for (const file of files) fs.accessSync(fs.existsSync(file) ? file : folder, fs.constants.R_OK | fs.constants.W_OK);
  } catch (error) {
    throw storageError(error, wanted.kind, folder);
  }
  return folder;
}

function mark(folder: string, { kind, format, create }: FolderKind): void {
  const found = fs.statSync(folder, { throwIfNoEntry: false });
  if (found?.isDirectory() === false) throw refused(`${folder} is a file, but a ${kind} is a folder.`);
  const other = found && fs.readdirSync(folder).find((name) => !HARMLESS.test(name));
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

/** Makes its files' names survive a power cut. Windows has no such call. */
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

/** Whether the data file is of format 1. An upgrade changes the marker first, and then renames its draft. */
export function isFirstFormat(folder: string): boolean {
  return readMarker(folder).format === 1 || fs.existsSync(join(folder, UPGRADE));
}

/** The data file never shrinks. LMDB does not notice when it has, and dies of SIGBUS on the first missing page. */
function checkSize(folder: string, kind: string): void {
  const least = isFirstFormat(folder) ? Number(textOf(join(folder, FIRST_SIZE))) : reached(folder).bytes;
  const size = fs.statSync(join(folder, DATA), { throwIfNoEntry: false })?.size ?? 0;
  // An upgrade may have put a smaller file in its place meanwhile.
  if (size < least && (size < reached(folder).bytes || isFirstFormat(folder)))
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

/** What is on disk for certain. */
interface Reached {
  readonly commits: number;
  readonly bytes: number;
}

/** Of one width, so that it is overwritten in place, and with a checksum, since a power cut may tear it. */
function lineOf({ commits, bytes }: Reached): string {
  const padded = (number: number): string => String(number).padStart(16, "0");
  const text = `${padded(commits)} ${padded(bytes)}`;
  return `${text} ${padded(crc32(Buffer.from(text)))}\n`;
}

export function reached(folder: string): Reached {
  const line = textOf(join(folder, REACHED));
  const [commits = 0, bytes = 0] = line.split(" ").map(Number);
  return line === lineOf({ commits, bytes }) ? { commits, bytes } : { commits: 0, bytes: 0 };
}

/** It follows the commit and is not flushed, so it may be behind the data file, but is never ahead. */
export function recordReached(folder: string, { commits, bytes }: Reached): void {
  try {
    const line = lineOf({ commits, bytes: Math.min(bytes, fs.statSync(join(folder, DATA)).size) });
    const file = fs.openSync(join(folder, REACHED), fs.constants.O_WRONLY | fs.constants.O_CREAT);
    try {
      fs.writeSync(file, line);
    } finally {
      fs.closeSync(file);
    }
  } catch {
    // On a full disk, the check is all that is lost.
  }
}

export function wentBackward(kind: string, folder: string, commits: number, had: number): LogError {
  const problem = new Error(`it went backward, from commit ${had} to commit ${commits}`);
  const wayOut = kind === "log" ? ` To go on without the later commits, delete its file ${REACHED}.` : "";
  return damaged(kind, folder, problem, wayOut);
}

function refused(message: string): LogError {
  return new LogError("LOG_REFUSED", message);
}

function damaged(kind: string, folder: string, cause: Error, wayOut = ""): LogError {
  const replica = kind === "version" ? dirname(dirname(folder)) : folder;
  const advice =
    kind === "log"
      ? "Restore it from a copy, or start a new one."
      : `Stop what ingests into ${replica}, delete that folder, and run avrolve ingest to fill it from the log.`;
  const message = `The ${kind} at ${folder} is damaged (${cause.message}). ${advice}${wayOut}`;
  return new LogError("LOG_UNAVAILABLE", message, { cause });
}

/** A row is not what was stored. The engine reports it as damage to its folder. */
export class BadRowError extends Error {}

/** MDB_PAGE_NOTFOUND, MDB_CORRUPTED, MDB_VERSION_MISMATCH, MDB_INVALID, MDB_CURSOR_FULL and MDB_INCOMPATIBLE. */
const DAMAGE = [-30797, -30796, -30794, -30793, -30787, -30784];
/** What lmdb says of a row's damaged flags or length. These have no code of their own. */
const DAMAGED_ROW = /Invalid dupdata flag|^Invalid key size/;

/** MDB_NOTFOUND, MDB_BAD_TXN and MDB_BAD_VALSIZE. */
const FREE_LIST_FAULTS = [-30798, -30782, -30781];

/**
 * lmdb 3.5.9 can fail a sound commit, and change nothing: while it saves a list of free pages too long for one page,
 * it looks for more in the leaf that it has just emptied. It happens as the list is loaded anew, which a restart or
 * another process's commit brings about. The same commit may fail again unless it loads fewer.
 */
export function isFreeListFault(error: unknown): boolean {
  return (
    error instanceof LogError && FREE_LIST_FAULTS.includes((error.cause as { code: number } | undefined)?.code ?? 0)
  );
}

/** Makes a LogError of a failure of LMDB or the file system, and leaves any other error as it is. */
export function storageError(cause: unknown, kind: string, folder: string): unknown {
  if (cause instanceof BadRowError) return damaged(kind, folder, cause);
  const { name: kindOfError, code, message } = (cause ?? {}) as Error & { code?: unknown };
  // Theirs are plain Errors. An abort or a registry's refusal has a number for a code too.
  if (kindOfError !== "Error") return cause;
  if (DAMAGE.includes(code as number) || DAMAGED_ROW.test(message)) return damaged(kind, folder, cause as Error);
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
