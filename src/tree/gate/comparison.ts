import type { Overrides } from "../load/load.js";
import type { Tree } from "../model.js";
import { gitOfSources, hasSources } from "../sources/past.js";
import { baseCommits } from "./commits.js";
import { compareInPlace, type InPlaceComparison } from "./in-place.js";
import { gitFor, loadSnapshot, type Snapshot } from "./snapshot.js";

/** A branch's tree beside the branch that it will join. */
export interface Comparison {
  /** The other branch, as the user named it. */
  readonly ref: string;
  readonly tree: Tree;
  /** At the merge base. Edits are judged against this, so that a stale branch is not blamed. */
  readonly base: Snapshot;
  /** At the ref's latest commit. Version numbers are judged against this. */
  readonly tip: Snapshot;
  /** Set where the tree has sources. `tree` then holds their earlier versions. */
  readonly inPlace?: InPlaceComparison;
}

/** `overrides` are those that `tree` was loaded with. They hold for the other branch too. */
export function compareWith(ref: string, tree: Tree, overrides: Overrides = {}): Comparison {
  const git = hasSources(tree) ? gitOfSources(tree) : gitFor(tree);
  const commits = baseCommits(git, ref);
  const base = loadSnapshot(git, commits.mergeBase, tree, overrides);
  const tip = commits.tip === commits.mergeBase ? base : loadSnapshot(git, commits.tip, tree, overrides);
  if (!hasSources(tree)) return { ref, tree, base, tip };
  const inPlace = compareInPlace(tree, { git, commit: commits.mergeBase, ref, tree: base });
  return { ref, tree: inPlace.tree, base, tip, inPlace };
}

/** For the rules about version numbers, which know only the versions that have folders. */
export function ofFolders(comparison: Comparison): Comparison {
  const protocols = comparison.tree.protocols
    .map((protocol) => ({ ...protocol, versions: protocol.versions.filter(({ isSource }) => !isSource) }))
    .filter(({ versions }) => versions.length > 0);
  return { ...comparison, tree: { ...comparison.tree, protocols } };
}
