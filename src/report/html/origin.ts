// Tells where a report's input came from, in terms that hold on every machine: a commit, and paths within the project.
import { dirname, resolve } from "node:path";
import { amend, type Finding } from "../../compat/finding.js";
import { isWithin, pathFrom } from "../../tree/files/disk.js";
import { CommitSource } from "../../tree/gate/commit-source.js";
import { comparable } from "../../tree/gate/findings.js";
import { type Git, gitAround } from "../../tree/gate/git.js";
import type { Tree } from "../../tree/model.js";
import { SCHEMA_EXTENSIONS } from "../../tree/sources/selection.js";
import { UsageError } from "../../tree/usage-error.js";
import type { PageCommit } from "../page/data.js";

/** Lists the folders, or single files, in which the tree's schemas lie. */
function rootsOf({ sources, protocolsFolder }: Tree): string[] {
  return [...(sources?.context.patterns.map(({ base }) => base) ?? []), protocolsFolder];
}

function schemaFilesOf({ protocols, sharedFiles, sources }: Tree): string[] {
  const versions = protocols.flatMap((protocol) => protocol.versions);
  const files = versions.flatMap(({ file, otherFiles }) => (file === undefined ? otherFiles : [file, ...otherFiles]));
  return [...new Set([...files, ...sharedFiles, ...(sources?.files.files.map(({ path }) => path) ?? [])])];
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
  if (files.some((file) => comparable(committed.read(file)) !== comparable(source.read(file)))) return true;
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

/** Gives a path from the config's folder. A folder of schemas that lies outside of that goes by its own name. */
function projectPath(tree: Tree, path: string): string {
  const home = dirname(tree.configFile);
  if (tree.configJson && isWithin(home, path)) return pathFrom(home, path);
  return pathFrom(dirname(rootsOf(tree).find((root) => isWithin(root, path)) ?? path), path);
}

/** Gives a function that replaces the keys of `rewrites` wherever they are a whole path or the start of one. */
function pathRewriter(rewrites: ReadonlyMap<string, string>): (text: string) => string {
  const changed = [...rewrites.keys()].filter((shown) => shown !== rewrites.get(shown) && /[^./]/.test(shown));
  if (changed.length === 0) return (text) => text;
  // A bare name such as `v2` or `Order.avsc` is also a word in messages, so it counts as a path only before a slash.
  const patternOf = (shown: string): string =>
    shown.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + (shown.includes("/") ? "(?![\\w-])" : "(?=/)");
  const longestFirst = changed.sort((a, b) => b.length - a.length);
  const pattern = new RegExp(`(?<![\\w./-])(?:${longestFirst.map(patternOf).join("|")})`, "g");
  return (text) => text.replace(pattern, (shown) => rewrites.get(shown)!);
}

/** Findings name files from the folder in which the command ran. This names them from the project's folder instead. */
export function withProjectPaths(tree: Tree, findings: readonly Finding[]): Finding[] {
  const { configFile, lockFile, outFolder, protocols, display } = tree;
  const files = schemaFilesOf(tree);
  const folders = protocols.flatMap(({ folder, versions }) => [folder, ...versions.map((one) => one.folder)]);
  const paths = [configFile, lockFile, outFolder, ...rootsOf(tree), ...folders, ...files, ...files.map(dirname)];
  const rewrites = new Map([...new Set(paths)].map((path) => [display(path), projectPath(tree, path)]));
  const rewrite = pathRewriter(rewrites);
  // Where the command ran within the tree, a stray file's name starts with none of the known paths.
  const workingFolder = paths.find((path) => display(path) === ".");
  const rewriteFile = (file: string): string =>
    workingFolder ? projectPath(tree, resolve(workingFolder, file)) : (rewrites.get(file) ?? rewrite(file));
  return findings.map((finding) => {
    const { message, file, fix } = finding;
    return amend(finding, {
      message: rewrite(message),
      ...(file && { file: rewriteFile(file) }),
      ...(fix && { fix: rewrite(fix) }),
    });
  });
}
