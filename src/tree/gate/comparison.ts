import type { Finding } from "../../compat/finding.js";
import { type BaseCommits, baseCommits } from "../git/commits.js";
import type { Git } from "../git/git.js";
import type { Overrides } from "../load/load.js";
import type { Tree } from "../model.js";
import { gitOfSources, hasSources } from "../sources/past.js";
import { compareInPlace, type InPlaceComparison } from "./in-place.js";
import { newerBaseFindings } from "./newer-base.js";
import { gitFor, loadSnapshot, type Snapshot } from "./snapshot.js";

/** A branch's tree, with the trees of the branch that it will be merged into. */
export interface Comparison {
  /** The other branch, as the user named it. */
  readonly ref: string;
  readonly tree: Tree;
  readonly git: Git;
  readonly commits: BaseCommits;
  /** The tree at the merge base. Edits are judged against it, so that a branch is not blamed for being out of date. */
  readonly base: Snapshot;
  /** The tree at the ref's latest commit. Version numbers are judged against it. */
  readonly tip: Snapshot;
  /** Set where the tree has sources. `tree` then holds their earlier versions. */
  readonly inPlace?: InPlaceComparison;
  /** The findings between the branch's sources and the definitions that the other branch has added since. */
  readonly clashes?: readonly Finding[];
}

/** `overrides` are those that `tree` was loaded with. They hold for the other branch too. */
export function compareWith(ref: string, tree: Tree, overrides: Overrides = {}): Comparison {
  const git = hasSources(tree) ? gitOfSources(tree) : gitFor(tree);
  const commits = baseCommits(git, ref);
  const base = loadSnapshot(git, commits.mergeBase, tree, overrides);
  const tip = commits.tip === commits.mergeBase ? base : loadSnapshot(git, commits.tip, tree, overrides);
  const comparison = { ref, tree, git, commits, base, tip };
  if (!hasSources(tree)) return comparison;
  const inPlace = compareInPlace(tree, { git, commit: commits.mergeBase, ref, tree: base });
  return { ...comparison, tree: inPlace.tree, inPlace, clashes: newerBaseFindings(inPlace, comparison) };
}

/** Leaves out the versions that have no folder, for the rules about version numbers. */
export function ofFolders(comparison: Comparison): Comparison {
  const protocols = comparison.tree.protocols
    .map((protocol) => ({ ...protocol, versions: protocol.versions.filter(({ isSource }) => !isSource) }))
    .filter(({ versions }) => versions.length > 0);
  return { ...comparison, tree: { ...comparison.tree, protocols } };
}
