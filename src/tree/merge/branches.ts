import { dirname } from "node:path";
import { disk, type Source } from "../files/disk.js";
import { compareWith } from "../gate/comparison.js";
import { comparableText } from "../gate/findings.js";
import { loadSnapshot } from "../gate/snapshot.js";
import { CommitSource } from "../git/commit-source.js";
import { pendingMerge } from "../git/commits.js";
import { gitAround } from "../git/git.js";
import { loadTree, type Project } from "../load/load.js";
import { requireProtocols } from "../lookup.js";
import type { Tree } from "../model.js";
import { UsageError } from "../usage-error.js";
import type { Sides } from "./json.js";

/** The three trees of a merge with `ref`: the common ancestor's, this branch's and the other branch's. */
export interface Branches extends Sides<Tree> {
  readonly ref: string;
  /** Whether git has begun the merge, so that the disk holds its result and its conflict markers. */
  readonly isMerging: boolean;
}

export function hasMarkers(bytes: Uint8Array | undefined): boolean {
  return /^(<{7}|>{7})( |$)/m.test(comparableText(bytes) ?? "");
}

/**
 * Reads this branch's commit, but takes from the disk any schema that has been edited or resolved since the merge
 * began.
 */
function ownSide(own: Source, other: Source): Source {
  return {
    list: (folder) => own.list(folder),
    read(file) {
      const edited = /\.avsc$/i.test(file) ? disk.read(file) : undefined;
      const isOwn = edited && !hasMarkers(edited) && comparableText(edited) !== comparableText(other.read(file));
      return isOwn ? edited : own.read(file);
    },
  };
}

function loadBranches(project: Project, ref: string): Branches {
  const git = gitAround(dirname(project.configFile));
  const merge = pendingMerge(git, ref);
  if (!merge) {
    const { tree, base, tip } = compareWith(ref, requireProtocols(loadTree(project)), project.overrides);
    return { ref, isMerging: false, base, own: tree, other: tip };
  }
  const source = ownSide(new CommitSource(git, merge.own), new CommitSource(git, merge.other));
  const own = requireProtocols(loadTree({ ...project, source }));
  const at = (commit: string): Tree => loadSnapshot(git, commit, own, project.overrides);
  return { ref, isMerging: true, base: at(merge.mergeBase), own, other: at(merge.other) };
}

export function branchesOf(project: Project, ref: string): Branches {
  // Git merges the sources. Their snapshots are renumbered like any version.
  const branches = loadBranches({ ...project, withoutSources: true }, ref);
  const { base, own, other } = branches;
  const elsewhere = [base, other].find(
    (side) =>
      side.protocols.length > 0 && (side.protocolsFolder !== own.protocolsFolder || side.configFile !== own.configFile),
  );
  if (!elsewhere) return branches;
  const placeOf = (side: Tree): string => `${own.display(side.protocolsFolder)} with ${own.display(side.configFile)}`;
  throw new UsageError(
    `One branch has moved the tree: it is ${placeOf(own)} here, and ${placeOf(elsewhere)} at ${ref}. Merge the move first, by itself.`,
  );
}
