// Watches a project's files, for `generate --watch`.
import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type FSWatcher, watch } from "chokidar";
import { DEFAULTS } from "../../tree/config/config.js";
import { isWithin } from "../../tree/files/disk.js";
import { loadTree, locateTree, type Project } from "../../tree/load/load.js";
import { LOCK_NAME } from "../../tree/lock/lock.js";
import { patternsAt } from "../../tree/sources/load.js";
import { reportFailure } from "../failure.js";
import { tell } from "../print.js";

/** Editors and git touch several files in a row. chokidar also drops a file's second change within 50 ms. */
const QUIET_MS = 100;

function nearestParent(path: string): string {
  return existsSync(dirname(path)) ? dirname(path) : nearestParent(dirname(path));
}

/** Watches from above, so that it outlives a file that is replaced and a folder that is deleted and made again. */
function open(files: readonly string[], trees: readonly string[], onChange: () => void): Promise<FSWatcher> {
  const matters = (path: string): boolean =>
    [...files, ...trees].some((target) => isWithin(path, target)) ||
    (trees.some((tree) => isWithin(tree, path)) && !/^(\.|node_modules$)|\.ts$/.test(basename(path)));
  const roots = new Set([...files, ...trees].map(nearestParent));
  const watcher = watch([...roots], { ignoreInitial: true, ignored: (path) => !matters(resolve(path)) });
  return new Promise((ready) => {
    watcher.on("all", onChange).on("error", reportFailure);
    watcher.once("ready", () => {
      ready(watcher);
    });
  });
}

/** Lists the files outside the sources that IDL files import. */
function importsOf(project: Project): string[] {
  try {
    const { entries, files } = loadTree(project).sources!;
    return [...new Set(entries.flatMap((entry) => [...entry.files]))].filter((path) => !files.has(path));
  } catch {
    // The action meets the same fault, and reports it.
    return [];
  }
}

/** Lists the tree's folder, and the folders and files of the sources. */
function foldersOf(project: Project): string[] | undefined {
  try {
    const places = locateTree(project);
    const sources = patternsAt(places, "sources").map(({ base }) => base);
    return [places.protocolsFolder, ...sources, ...(sources.length > 0 ? importsOf(project) : [])];
  } catch {
    // The action meets the same fault, and reports it.
    return undefined;
  }
}

/** Runs `action` now and after every change to a schema, the config or the lock, whether or not it fails. */
export async function watchProject(project: Project, action: () => void): Promise<never> {
  const home = dirname(project.configFile);
  const files = [project.configFile, join(home, LOCK_NAME)];
  let watched: { readonly folders: readonly string[]; readonly watcher: FSWatcher } | undefined;
  let timer: NodeJS.Timeout | undefined;
  let wake = (): void => undefined;
  const onChange = (): void => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      wake();
    }, QUIET_MS);
  };

  for (;;) {
    const folders = foldersOf(project) ?? watched?.folders ?? [join(home, DEFAULTS.protocols)];
    if (!isDeepStrictEqual(folders, watched?.folders)) {
      await watched?.watcher.close();
      watched = { folders, watcher: await open(files, folders, onChange) };
    }
    try {
      action();
    } catch (error) {
      reportFailure(error);
    }
    tell("Watching for changes.");
    await new Promise<void>((done) => (wake = done));
  }
}
