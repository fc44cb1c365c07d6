import { type Dirent, readdirSync, readFileSync, realpathSync, rmdirSync, statSync } from "node:fs";
import { isAbsolute, join, relative, sep } from "node:path";
import { UsageError } from "../usage-error.js";

export interface Entry {
  readonly name: string;
  readonly kind: "file" | "folder";
}

/** Where a tree's files come from: the disk, or a git commit. Paths are absolute, as they are on disk. */
export interface Source {
  /** Undefined where there is no such folder. */
  list(folder: string): readonly Entry[] | undefined;
  /** Undefined where there is no such file. */
  read(file: string): Uint8Array | undefined;
}

const MAX_FILE_BYTES = 256 * 1024 * 1024;

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function isWithin(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== ".." && !isAbsolute(route);
}

/** Runs a file operation, and gives undefined if the path does not exist. */
export function ifPresent<T>(access: () => T): T | undefined {
  try {
    return access();
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "ELOOP"].includes(errorCode(error) ?? "")) return undefined;
    throw error;
  }
}

/** Resolves links, and gives the path itself if it does not exist. */
export function realPath(path: string): string {
  return ifPresent(() => realpathSync.native(path)) ?? path;
}

/** A link counts as what it leads to, and a broken one as a file, so that it is reported where a file is needed. */
function kindOf(folder: string, entry: Dirent): Entry["kind"] {
  const target = entry.isSymbolicLink() ? ifPresent(() => statSync(join(folder, entry.name))) : entry;
  return target?.isDirectory() ? "folder" : "file";
}

export const disk: Source = {
  list(folder) {
    const entries = ifPresent(() => readdirSync(folder, { withFileTypes: true }));
    return entries?.map((entry) => ({ name: entry.name, kind: kindOf(folder, entry) }));
  },

  read(file) {
    const stats = ifPresent(() => statSync(file));
    if (!stats?.isFile()) return undefined;
    if (stats.size > MAX_FILE_BYTES) {
      throw new UsageError(`${file} is ${stats.size} bytes long; the limit is ${MAX_FILE_BYTES}.`);
    }
    return ifPresent(() => readFileSync(file));
  },
};

/** Gives a relative path with forward slashes on every system, as messages and committed files have it. */
export function pathFrom(folder: string, path: string): string {
  return relative(folder, path).split(sep).join("/") || ".";
}

export function removeIfEmpty(folder: string): void {
  try {
    rmdirSync(folder);
  } catch (error) {
    if (!["ENOENT", "ENOTDIR", "ENOTEMPTY", "EEXIST"].includes(errorCode(error) ?? "")) throw error;
  }
}
