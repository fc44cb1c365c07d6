// Tells where a report's input came from, in terms that hold on every machine: a commit, and paths within the project.
import { dirname } from "node:path";
import { isWithin, pathFrom } from "../../tree/files/disk.js";
import { comparableText } from "../../tree/gate/findings.js";
import { CommitSource } from "../../tree/git/commit-source.js";
import { type Git, gitAround } from "../../tree/git/git.js";
import { type LoadOptions, locateTree } from "../../tree/load/load.js";
import { treeFilesOf } from "../../tree/lookup.js";
import type { Tree } from "../../tree/model.js";
import { SCHEMA_EXTENSIONS } from "../../tree/sources/selection.js";
import { UsageError } from "../../tree/usage-error.js";
import type { PageCommit } from "../page/data.js";

/** Lists the folders, or single files, in which the tree's schemas lie. */
function rootsOf({ sources, protocolsFolder }: Tree): string[] {
  return [...(sources?.context.patterns.map(({ base }) => base) ?? []), protocolsFolder];
}

function schemaFilesOf(tree: Tree): string[] {
  const sources = tree.sources?.files.files.map(({ path }) => path) ?? [];
  const imported = tree.sources?.entries.flatMap((entry) => [...entry.files]) ?? [];
  return [...new Set([...treeFilesOf(tree), ...sources, ...imported])];
}

/**
 * Only the files that the report is made from count, so the report itself or an edit elsewhere does not change its bytes.
 * They are compared by content, since `git status` passes over ignored files.
 */
function differsFrom(git: Git, commit: string, tree: Tree): boolean {
  const { configFile, lockFile, protocolsFolder, sources, source } = tree;
  const settings = [configFile, lockFile].filter((file) => isWithin(git.root, file));
  const files = [...settings, ...schemaFilesOf(tree)];
  const committed = new CommitSource(git, commit);
  // Listing the roots first lets git answer for all their files at once.
  for (const root of rootsOf(tree)) committed.list(root);
  committed.prefetch(files);
  if (files.some((file) => comparableText(committed.read(file)) !== comparableText(source.read(file)))) return true;
  const deleted = git.departedSince(commit, sources?.context.extensions ?? SCHEMA_EXTENSIONS, "D");
  return deleted.some(
    (file) => !source.read(file) && (isWithin(protocolsFolder, file) || sources?.context.includes(file)),
  );
}

/** Gives the commit that the schemas' repository has checked out, or undefined where git cannot tell. */
export function commitOf(tree: Tree): PageCommit | undefined {
  try {
    const git = gitAround(rootsOf(tree)[0]!).seenFrom(dirname(tree.configFile));
    const id = git.commit("HEAD");
    return id === undefined ? undefined : { id, hasChanges: differsFrom(git, id, tree) };
  } catch (error) {
    if (error instanceof UsageError) return undefined;
    throw error;
  }
}

/**
 * Gives the `display` with which to load a report's tree. It names files from the config's folder, and not from where the
 * command runs. A tree that lies outside the project goes by its folder's own name.
 */
export function reportDisplay(options: LoadOptions): Tree["display"] {
  const { configFile, configJson, protocolsFolder } = locateTree(options);
  const home = dirname(configFile);
  const isOutside = !configJson || !isWithin(home, protocolsFolder);
  return (path) => pathFrom(isOutside && isWithin(protocolsFolder, path) ? dirname(protocolsFolder) : home, path);
}
