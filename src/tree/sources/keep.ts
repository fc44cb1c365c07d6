// Builds version folders from git, for `init --history`.
import { join } from "node:path";
import { requireHistory } from "../gate/commits.js";
import { digestOf, entriesOf, type LockEntry, writeLock } from "../lock.js";
import type { Transaction } from "../transaction.js";
import { UsageError } from "../usage-error.js";
import { requireRoomForVersions, writeVersion } from "../workflow.js";
import { gitOfSources, type TreeWithSources, withWholeHistory } from "./past.js";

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
