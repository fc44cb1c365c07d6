// Follows types back through a branch's first-parent history, and collects every meaning that they have had.
import { basename, dirname } from "node:path";
import { checkedDigest } from "../../schema/meaning.js";
import type { Schema } from "../../schema/model.js";
import { shortNameOf } from "../../schema/names.js";
import { realPath } from "../files/disk.js";
import { CommitSource } from "../git/commit-source.js";
import { type FileChange, type Git, repositoryRoot } from "../git/git.js";
import { comparableWith, type Entry } from "./entries.js";
import { FileSet, type Resolution } from "./file-set.js";
import { predecessors } from "./predecessors.js";
import type { Selection } from "./selection.js";
import { mayMention, type SourceType } from "./source-file.js";

/** Contents are fetched this many at a time: one process for each would be slow, and all at once take too much memory. */
const BATCH = 1000;

export interface Meaning {
  /** The schema as the latest commit with this meaning has it. */
  readonly schema: Schema;
  /** The commit that introduced the meaning. */
  commit: string;
}

/** A type to follow. */
export interface HistoryRequest {
  /** The type as it is now. */
  readonly entry: Entry;
  /** The type at the commit where the search starts, if it exists there. */
  readonly start: SourceType | undefined;
  /** How many meanings are enough. */
  readonly wanted: number;
}

interface FollowedType extends HistoryRequest {
  /** The type at the commit being visited. Undefined where it does not exist there, or its file cannot be read. */
  at: SourceType | undefined;
  /** The type as it was last seen. */
  last: SourceType;
  resolution: Resolution | undefined;
  /** Whether the commit being visited has the last of the meanings. */
  isPresent: boolean;
  readonly meanings: Meaning[];
}

export interface Start {
  readonly git: Git;
  readonly commit: string;
  readonly display: (path: string) => string;
  readonly selection: Selection;
  /** The files at that commit, and as they are now. */
  readonly files: FileSet;
  readonly current: FileSet;
}

/** Shows the files as they were, going back one commit at a time. */
class Rewinder {
  private readonly start: Start;
  private readonly atStart: CommitSource;
  private readonly contents = new Map<string, Uint8Array | undefined>();
  /** The last change that was undone for each path. */
  private readonly undone = new Map<string, FileChange>();
  private readonly upcoming: readonly FileChange[];
  private position = 0;
  /** Folders outside the selection from which files were moved into it. */
  private readonly formerFolders = new Set<string>();
  readonly files: FileSet;

  constructor(start: Start, changes: readonly FileChange[]) {
    this.start = start;
    this.atStart = new CommitSource(start.git, start.commit);
    this.upcoming = changes;
    const paths = start.files.files.map(({ path }) => path);
    for (const path of paths) if (!start.selection.includes(path)) this.formerFolders.add(dirname(path));
    this.files = new FileSet(this, start.display, paths, { reuse: start.files });
  }

  read(path: string): Uint8Array | undefined {
    const change = this.undone.get(path);
    if (!change) return this.start.files.has(path) ? this.start.files.file(path).bytes : this.atStart.read(path);
    if (change.before === undefined) return undefined;
    if (!this.contents.has(change.before)) this.fetch(change);
    return this.contents.get(change.before);
  }

  /** Goes to the commit's parent. */
  undo(changes: readonly FileChange[], arrived: readonly SourceType[]): void {
    this.position += changes.length;
    for (const change of changes) {
      this.undone.set(change.path, change);
      this.files.forget(change.path, change.before === undefined);
    }
    const deleted = changes.filter(({ isDeleted }) => isDeleted).map(({ path }) => path);
    for (const path of deleted) {
      if (!this.belongs(path) && arrived.some((type) => this.mayHaveHeld(path, type)))
        this.formerFolders.add(dirname(path));
    }
    for (const path of deleted) if (this.belongs(path)) this.files.add(path);
  }

  private belongs(path: string): boolean {
    return this.files.has(path) || this.formerFolders.has(dirname(path)) || this.start.selection.includes(path);
  }

  private mayHaveHeld(path: string, type: SourceType): boolean {
    if (basename(path) === basename(type.path)) return true;
    return type.fullName !== "" && mayMention(this.read(path), shortNameOf(type.fullName));
  }

  /**
   * Fetches a file's content together with what is likely to be read next, and drops the contents that no file has any
   * more.
   */
  private fetch(needed: FileChange): void {
    const inUse = new Set(Array.from(this.undone.values(), ({ before }) => before));
    for (const known of this.contents.keys()) if (!inUse.has(known)) this.contents.delete(known);
    const likely = [...this.undone.values(), ...this.upcoming.slice(this.position, this.position + BATCH)];
    const wanted = [needed, ...likely.filter(({ git, path }) => git.root === needed.git.root && this.belongs(path))];
    const ids = [...new Set(wanted.flatMap(({ before }) => before ?? []))].filter((id) => !this.contents.has(id));
    for (const [index, content] of needed.git.objects(ids).entries()) this.contents.set(ids[index]!, content);
  }
}

class Tracker {
  private readonly files: FileSet;
  private readonly rewinder: Rewinder;
  private readonly current: FileSet;
  readonly all: readonly FollowedType[];
  private open: readonly FollowedType[];

  constructor(rewinder: Rewinder, current: FileSet, requests: readonly HistoryRequest[]) {
    this.rewinder = rewinder;
    this.files = rewinder.files;
    this.current = current;
    this.all = this.open = requests.map((request) => {
      const at = request.start && this.files.file(request.start.path).types.get(request.start.fullName);
      return { ...request, at, last: at ?? request.entry.type, resolution: undefined, isPresent: false, meanings: [] };
    });
    for (const one of this.all) this.look(one, "");
  }

  /** Goes back past one commit, and says whether any type needs more meanings. */
  undo(commit: string, changes: readonly FileChange[]): boolean {
    const paths = changes.map(({ path }) => path);
    const changed = new Set(paths);
    const edited = this.open.filter(({ at }) => at && changed.has(at.path));
    const lost = this.open.filter(({ at }) => !at);
    const typesOf = (some: readonly string[]): SourceType[] =>
      some.filter((path) => this.files.has(path)).flatMap((path) => [...this.files.file(path).types.values()]);
    const isWanted = ({ path, before }: FileChange): boolean =>
      before !== undefined &&
      lost.some(({ last }) => path === last.path || mayMention(this.rewinder.read(path), shortNameOf(last.fullName)));

    const newer = edited.length > 0 ? typesOf(paths) : [];
    const added = new Set(changes.filter(({ before }) => before === undefined).map(({ path }) => path));
    const arrived = this.open.flatMap(({ at, resolution }) =>
      at && added.size > 0 ? [...resolution!.files].filter((path) => added.has(path)) : [],
    );
    this.rewinder.undo(changes, typesOf([...new Set(arrived)]));
    const older = typesOf(edited.length > 0 ? paths : changes.filter(isWanted).map(({ path }) => path));

    const followed = new Map(edited.map((one) => [one.at!, one]));
    const pairs = predecessors(newer, older, (type) => followed.get(type)?.entry.isMessage ?? true);
    for (const one of edited) one.at = pairs.get(one.at!);
    const paired = new Set(pairs.values());
    for (const one of lost) one.at = older.find((type) => !paired.has(type) && this.mayContinue(one, type));
    // A file may have been copied here first, and deleted in a later commit.
    for (const one of edited.filter(({ at }) => !at)) {
      one.at = this.files.typesNamed(one.last.fullName).find((type) => this.mayContinue(one, type));
    }

    // A file that comes back may define a type that was found elsewhere.
    const isReshaped = changes.some(({ isDeleted, path }) => isDeleted && this.files.has(path));
    for (const one of this.open) {
      const { at, resolution } = one;
      const isTouched = !resolution?.schema || isReshaped || paths.some((path) => resolution.files.has(path));
      if (isTouched && (at ?? resolution)) this.look(one, commit);
    }
    // The commit that introduced a meaning is known only once the meaning before it is found.
    this.open = this.open.filter(({ meanings, wanted }) => meanings.length <= wanted);
    return this.open.length > 0;
  }

  /** The meanings that are left were there from the first commit. */
  finish(firstCommit: string): void {
    for (const { meanings, isPresent } of this.all) if (isPresent) meanings.at(-1)!.commit = firstCommit;
  }

  /**
   * Whether an earlier type of the same name may be this one. It is not if it still exists today, or if several files
   * define that name.
   */
  private mayContinue({ entry: { type: today }, last }: FollowedType, type: SourceType): boolean {
    if (type.fullName !== last.fullName || type.isNested) return false;
    if (type.path === last.path || type.path === today.path) return true;
    if (type.fullName === "" || (this.current.has(type.path) && this.current.file(type.path).types.has(type.fullName)))
      return false;
    return this.current.typesNamed(today.fullName).filter(({ isNested }) => !isNested).length < 2;
  }

  /** Notes what the type means before `commit`. */
  private look(one: FollowedType, commit: string): void {
    const { at, meanings } = one;
    const resolution = (one.resolution = at && this.files.resolve(at));
    one.last = at ?? one.last;
    const schema = comparableWith(one.entry, resolution);
    const later = meanings.at(-1);
    if (one.isPresent) later!.commit = commit;
    one.isPresent = schema !== undefined;
    if (schema && (!later || checkedDigest(later.schema) !== checkedDigest(schema))) meanings.push({ schema, commit });
  }
}

/** A change to a file is a change to each link to it too. */
function throughLinks(files: FileSet): (change: FileChange) => FileChange[] {
  const links = new Map<string, string[]>();
  for (const { path } of files.files) {
    const real = realPath(path);
    if (real !== path) links.set(real, [...(links.get(real) ?? []), path]);
  }
  return (change) => [change, ...(links.get(change.path) ?? []).map((path) => ({ ...change, path }))];
}

/** Gives for each request the meanings from the commit backward. Neighbours in the list always differ. */
export function meaningsOf(start: Start, requests: readonly HistoryRequest[]): Meaning[][] {
  if (requests.length === 0) return [];
  const { git, commit, selection, files, current } = start;
  const commits = git.firstParents(commit);
  const linked = throughLinks(files);
  const roots = new Set([...new Set(files.files.map(({ path }) => dirname(path)))].map(repositoryRoot));
  const submodules = [...roots].filter((root) => root !== undefined).filter((root) => root !== git.root);
  const steps = git
    .changesAlong(commits, selection.extensions, submodules)
    .map((step) => ({ ...step, changes: step.changes.flatMap(linked) }));
  const rewinder = new Rewinder(
    start,
    steps.flatMap(({ changes }) => changes),
  );
  const tracker = new Tracker(rewinder, current, requests);
  for (const step of steps) if (!tracker.undo(step.commit, step.changes)) break;
  tracker.finish(commits.at(-1)!);
  return tracker.all.map(({ meanings, wanted }) => meanings.slice(0, wanted));
}
