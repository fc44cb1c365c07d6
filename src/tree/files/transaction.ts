import { accessSync, constants, existsSync, lstatSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { UsageError } from "../usage-error.js";
import { disk, type Entry, ifPresent, type Source } from "./disk.js";
import { applyChanges, rollBack } from "./journal.js";
import { exclusively } from "./mutex.js";

/** This folder exists beside the config while a command changes files. */
const WORK_FOLDER = ".avrolve-transaction";

/** Changes to files, held back until all are known. As a Source it shows the disk as it will be. Paths are absolute. */
export class Transaction implements Source {
  private readonly files = new Map<string, Uint8Array | undefined>();
  /** The paths in each folder that lead to a written file, so that listing one does not take a pass over all. */
  private readonly children = new Map<string, Set<string>>();
  /** Innermost first. */
  private readonly removedFolders = new Set<string>();

  write(file: string, content: string | Uint8Array): void {
    this.files.set(file, typeof content === "string" ? Buffer.from(content) : content);
    for (let path = file; path !== dirname(path); path = dirname(path))
      this.children.set(dirname(path), (this.children.get(dirname(path)) ?? new Set<string>()).add(path));
  }

  /** Removes a file, or a folder with all that is in it. */
  remove(path: string): void {
    const entries = this.list(path);
    if (!entries) {
      this.files.set(path, undefined);
      return;
    }
    if (ifPresent(() => lstatSync(path))?.isSymbolicLink()) {
      throw new UsageError(`${path} is a link to a folder, which avrolve does not remove. Replace it with a copy.`);
    }
    for (const { name } of entries) this.remove(join(path, name));
    this.removedFolders.add(path);
  }

  read(file: string): Uint8Array | undefined {
    return this.files.has(file) ? this.files.get(file) : disk.read(file);
  }

  list(folder: string): readonly Entry[] | undefined {
    const isRemoved = (path: string): boolean => this.files.has(path) || this.removedFolders.has(path);
    const onDisk = isRemoved(folder) ? undefined : disk.list(folder);
    const entries = new Map(onDisk?.filter(({ name }) => !isRemoved(join(folder, name))).map((e) => [e.name, e]));
    for (const path of this.children.get(resolve(folder)) ?? []) {
      const name = basename(path);
      if (this.holdsFile(path)) entries.set(name, { name, kind: this.files.get(path) ? "file" : "folder" });
    }
    return onDisk || entries.size > 0 ? [...entries.values()] : undefined;
  }

  /** Whether the path is, or holds, a written file that has not been removed again. */
  private holdsFile(path: string): boolean {
    if (this.files.get(path)) return true;
    for (const child of this.children.get(path) ?? []) if (this.holdsFile(child)) return true;
    return false;
  }

  /**
   * Runs `plan`, then makes all of its changes or none. `home` is the config's folder. No other command changes the
   * project meanwhile, so `plan` should do its reading too.
   */
  static run<T>(home: string, plan: (transaction: Transaction) => T): T {
    const folder = isReadOnly(home) ? mkdtempSync(join(tmpdir(), "avrolve-")) : join(home, WORK_FOLDER);
    return exclusively(folder, () => {
      rollBack(folder);
      const transaction = new Transaction();
      const result = plan(transaction);
      applyChanges(folder, transaction.files, transaction.removedFolders);
      return result;
    });
  }
}

/** Code can still be generated from a read-only project, into another folder. */
function isReadOnly(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return false;
  } catch {
    return existsSync(folder);
  }
}

/** Waits for a command that is changing the project, and undoes one that was killed. Says whether it undid one. */
export function settle(home: string): boolean {
  const folder = join(home, WORK_FOLDER);
  return existsSync(folder) && exclusively(folder, () => rollBack(folder));
}
