import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../usage-error.js";
import type { Git } from "./git.js";

export interface BaseCommits {
  /** The commit that the ref names now. */
  readonly tip: string;
  /** The latest of the ref's commits that the working tree contains. */
  readonly mergeBase: string;
}

/** A merge, rebase or cherry-pick that git has begun and that waits for the user. */
export interface PendingMerge {
  readonly own: string;
  readonly other: string;
  readonly mergeBase: string;
}

export function baseCommits(git: Git, ref: string): BaseCommits {
  const tip = tipOf(git, ref);
  const heads = [git.commit("HEAD"), git.commit("MERGE_HEAD")].filter((head) => head !== undefined);
  return { tip, mergeBase: heads.length === 0 ? tip : mergeBaseOf(git, ref, tip, heads) };
}

/** Finds the merge that is under way, if any. In a rebase, this branch's side is the commit being replayed. */
export function pendingMerge(git: Git, ref: string): PendingMerge | undefined {
  const head = git.commit("HEAD");
  if (head === undefined) return undefined;
  const merged = git.commit("MERGE_HEAD");
  if (merged !== undefined) {
    const [own, other] = tipOf(git, ref) === head ? [merged, head] : [head, merged];
    return { own, other, mergeBase: mergeBaseOf(git, ref, other, [own]) };
  }
  // REBASE_HEAD can outlive its rebase.
  const isRebasing = ["rebase-merge", "rebase-apply"].some((name) => existsSync(gitPath(git, name)));
  const own = git.commit(isRebasing ? "REBASE_HEAD" : "CHERRY_PICK_HEAD");
  const parent = own === undefined ? undefined : git.commit(`${own}^`);
  return own === undefined || parent === undefined ? undefined : { own, other: head, mergeBase: parent };
}

function gitPath(git: Git, name: string): string {
  return resolve(git.root, git.query(["rev-parse", "--git-path", name])!);
}

function tipOf(git: Git, ref: string): string {
  if (ref.trim() === "") throw new UsageError("--base is empty. Give it a branch, tag or commit, such as origin/main.");
  const tip = git.commit(ref);
  if (tip !== undefined) return tip;
  const unknown = `--base ${JSON.stringify(ref)} names no commit in ${git.root}.`;
  if (ref.includes("..")) throw new UsageError(`${unknown} Give the base alone, not a range.`);
  if (git.commit(`origin/${ref}`) !== undefined) throw new UsageError(`${unknown} Did you mean origin/${ref}?`);
  if (git.commit("HEAD") === undefined) {
    throw new UsageError(`${unknown} Nothing is committed yet: commit first, or leave out --base.`);
  }
  const branch = /^origin\/(\w[\w./-]*)$/.exec(ref)?.[1];
  const fetch = `git fetch${shallowCommits(git).size > 0 ? " --unshallow" : ""} origin`;
  const command = branch === undefined ? fetch : `${fetch} ${branch}:refs/remotes/origin/${branch}`;
  throw new UsageError(`${unknown} Check its spelling with \`git branch --all\`, or fetch it: \`${command}\`.`);
}

/** The commits whose parents a shallow clone lacks. */
function shallowCommits(git: Git): Set<string> {
  const file = gitPath(git, "shallow");
  return new Set(existsSync(file) ? readFileSync(file, "latin1").match(/\w+/g) : []);
}

const UNSHALLOW = "Run `git fetch --unshallow`; in CI, set `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab).";

/** Whether a shallow clone lacks the beginning of the commit's first-parent history. */
export function isCutShort(git: Git, commit: string): boolean {
  if (shallowCommits(git).size === 0) return false;
  const [first] = git.objects(git.firstParents(commit).slice(-1));
  return first!.toString().split("\n\n")[0]!.includes("\nparent ");
}

/** Refuses a shallow clone. `need` is a sentence that says what the history is needed for. */
export function requireHistory(git: Git, commit: string, need: string): void {
  if (isCutShort(git, commit)) throw new UsageError(`This clone is shallow. ${need} ${UNSHALLOW}`);
}

/** Given several heads, git finds the base of their merge, which is what the working tree holds. */
function mergeBaseOf(git: Git, ref: string, tip: string, heads: readonly string[]): string {
  const found = git.query(["merge-base", tip, ...heads]);
  if (found === tip) return tip;
  const cuts = shallowCommits(git);
  if (cuts.size === 0) {
    if (found !== undefined) return found;
    throw new UsageError(`This branch and ${ref} have no commit in common. Give --base the branch that it will join.`);
  }
  // A commit names its parents even where they were not fetched, as in a pull request's merge commit at depth 1.
  const headers = git.objects(heads).map((commit) => commit.toString().split("\n\n")[0]!);
  if (headers.some((header) => header.includes(`\nparent ${tip}`))) return tip;
  if (found !== undefined) {
    // The result is only certain if the shallow clone is not cut off above it, where a later common ancestor could
    // hide.
    const roots = git.query(["rev-list", "--max-parents=0", tip, ...heads, `^${found}`])?.split("\n") ?? [];
    if (heads.includes(found) || !roots.some((root) => cuts.has(root))) return found;
  }
  throw new UsageError(`This clone is too shallow to show where the branch left ${ref}. ${UNSHALLOW}`);
}
