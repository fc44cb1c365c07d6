// Reads the sources' history from git, for the commands that have no base or that need every version.
import { join } from "node:path";
import { isTransitive } from "../../compat/level.js";
import type { Transaction } from "../files/transaction.js";
import { baseCommits, requireHistory } from "../git/commits.js";
import { type Git, gitAround } from "../git/git.js";
import { digestOf, entriesOf, type LockEntry, writeLock } from "../lock/lock.js";
import type { Protocol, Tree } from "../model.js";
import { requireRoomForVersions, writeVersion } from "../release/workflow.js";
import { UsageError } from "../usage-error.js";
import { meaningsOf } from "./history.js";
import { sourceVersion, withSource } from "./load.js";
import { gitOfSources, hasSources, sourcesAt, toleratedFaults, type TreeWithSources } from "./past.js";

/** Finds HEAD. Undefined outside a repository, before its first commit, or where git is not installed. */
function lastCommitOf({ sources }: TreeWithSources): { git: Git; commit: string } | undefined {
  try {
    const git = gitAround(sources.selection.patterns[0]!.base).seenFrom(sources.home);
    const commit = git.commit("HEAD");
    return commit === undefined ? undefined : { git, commit };
  } catch (error) {
    if (error instanceof UsageError) return undefined;
    throw error;
  }
}

/** Notes which invalid names and defaults are already committed, where git can tell. */
export function withCommittedFaults(tree: TreeWithSources): Tree {
  const last = toleratedFaults(tree.sources.entries).size > 0 ? lastCommitOf(tree) : undefined;
  if (!last) return tree;
  const { entries } = sourcesAt(last.git, last.commit, tree, tree);
  return { ...tree, sources: { ...tree.sources, oldFaults: toleratedFaults(entries) } };
}

/**
 * Gives each protocol without version folders a locked version for every meaning that it has had up to the commit. The
 * source comes last if it differs from them.
 */
function withWholeHistory(tree: TreeWithSources, git: Git, commit: string): Protocol[] {
  const { sources, display } = tree;
  const past = sourcesAt(git, commit, tree, tree);
  const inPlace = tree.protocols.filter((protocol) => protocol.inPlace);
  const requests = inPlace.map(({ source }) => {
    const start = past.predecessors.get(source!.type);
    return { entry: { ...source!, missing: [] }, start, wanted: Infinity };
  });
  const found = meaningsOf(
    { git, commit, display, selection: past.context, files: past.files, current: sources.files },
    requests,
  );
  const histories = new Map(inPlace.map((protocol, index) => [protocol, found[index]!.toReversed()]));
  return tree.protocols.map((protocol) => {
    const meanings = histories.get(protocol) ?? [];
    if (meanings.length === 0) return protocol;
    const { folder, source } = protocol;
    const versions = meanings.map(({ schema, commit }, index) => ({
      ...sourceVersion(folder, index + 1, source!),
      schema,
      commit,
      locked: true,
      released: true,
    }));
    return { ...protocol, versions: withSource(folder, versions, source!), current: versions.length };
  });
}

/** The tree with all the versions that git has of its sources: up to the merge base with `ref`, or else up to HEAD. */
export function withGitHistory(tree: Tree, ref: string | undefined): Tree {
  if (!hasSources(tree) || !tree.protocols.some(({ inPlace }) => inPlace)) return tree;
  const base = ref === undefined ? lastCommitOf(tree) : mergeBaseWith(tree, ref);
  if (!base) return tree;
  const { git, commit } = base;
  if (tree.protocols.some(({ inPlace, level }) => inPlace && isTransitive(level))) {
    requireHistory(git, commit, "A transitive level compares with every earlier commit.");
  }
  return { ...tree, protocols: withWholeHistory(tree, git, commit) };
}

function mergeBaseWith(tree: TreeWithSources, ref: string): { git: Git; commit: string } {
  const git = gitOfSources(tree);
  return { git, commit: baseCommits(git, ref).mergeBase };
}

/** Gives each protocol without folders one for every meaning that it has had up to HEAD, and locks them. */
export function keepHistory(transaction: Transaction, tree: TreeWithSources): LockEntry[] {
  const git = gitOfSources(tree);
  const commit = git.commit("HEAD");
  if (commit === undefined)
    throw new UsageError("Nothing is committed yet. Commit the schemas, or leave out --history.");
  requireHistory(git, commit, "--history needs every commit.");
  requireRoomForVersions(tree);
  const entries = withWholeHistory(tree, git, commit)
    .filter(({ inPlace }) => inPlace)
    .flatMap(({ name, folder, versions }) =>
      versions
        .filter(({ locked }) => locked)
        .map(({ version, schema }): LockEntry => {
          writeVersion(transaction, join(folder, `v${version}`), name, schema!);
          return [name, version, digestOf(schema!)];
        }),
    );
  if (entries.length > 0) writeLock(transaction, tree.lockFile, [...entriesOf(tree.lock), ...entries]);
  return entries;
}
