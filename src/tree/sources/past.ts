// The sources as a commit has them, and which of its types each of today's continues.
import type { Finding } from "../../compat/finding.js";
import { lintsOf } from "../../compat/linter.js";
import { TOLERATED_RULES } from "../../compat/rules.js";
import { checkedDigest } from "../../schema/meaning.js";
import { isWithin, realPath } from "../disk.js";
import { CommitSource } from "../gate/commit-source.js";
import { baseCommits, requireHistory } from "../gate/commits.js";
import { type Git, gitAround, ignoredAmong } from "../gate/git.js";
import { comparable } from "../gate/support.js";
import type { Protocol, Sources, Tree } from "../model.js";
import { UsageError } from "../usage-error.js";
import { comparableOf, entriesIn, type Entry, entryOf, invalidSchemas, isNamedBy } from "./entries.js";
import { FileSet } from "./file-set.js";
import { meaningsOf } from "./history.js";
import { patternsAt, sourceVersion, withSource } from "./load.js";
import { predecessors } from "./predecessors.js";
import { patternAt, Selection } from "./selection.js";
import type { SourceFile, SourceType } from "./source-file.js";

export type TreeWithSources = Tree & { readonly sources: Sources };

export interface Past {
  /** What was a source at the commit, or lent it types. */
  readonly context: Selection;
  readonly files: FileSet;
  readonly entries: readonly Entry[];
  /** Its invalid schemas. */
  readonly findings: readonly Finding[];
  /** By today's type. */
  readonly predecessors: ReadonlyMap<SourceType, SourceType>;
  /** The entries that nothing continues. */
  readonly removed: readonly Entry[];
  /** Undefined for a type that is nested. */
  entryOf(type: SourceType): Entry | undefined;
  /** What one of today's entries was. */
  before(entry: Entry): Entry | undefined;
  isUnreadable(path: string): boolean;
  isEdited(path: string): boolean;
}

export const hasSources = (tree: Tree): tree is TreeWithSources => tree.sources !== undefined;

/** Throws a UsageError unless one repository has the history of all the sources: the others would pass for new. */
export function gitOfSources({ sources, display }: TreeWithSources): Git {
  const { patterns } = sources.selection;
  const git = gitAround(patterns[0]!.base);
  const stranger = patterns.find(({ base }) => !isWithin(git.root, base));
  if (stranger) {
    gitAround(stranger.base);
    throw new UsageError(
      `${patterns[0]!.text} and ${stranger.text} are in different repositories. Check each by itself.`,
    );
  }
  const paths = sources.checked.map(({ path }) => path);
  const link = paths.find((path) => !isWithin(realPath(git.root), realPath(path)));
  if (link !== undefined) {
    throw new UsageError(
      `${display(link)} is a link out of the repository, which so has no history of it. Check it by its real path, ${realPath(link)}, or exclude it.`,
    );
  }
  const [ignored] = patterns.flatMap(({ base }) => [...ignoredAmong(base, paths)]);
  if (ignored === undefined) return git;
  throw new UsageError(
    `Git ignores ${display(ignored)}, and so has no history of it. Check the files that are committed.`,
  );
}

const typesOf = (files: readonly SourceFile[]): SourceType[] => files.flatMap(({ types }) => [...types.values()]);

/** A branch cannot hide a change by taking its file out of the sources, so the commit's own config counts too. */
function selectionsAt({ sources }: TreeWithSources, then: Tree): { selection: Selection; context: Selection } {
  const patterns = sources.isConfigured ? patternsAt(then, "sources") : [];
  const snapshots = then.protocols.length > 0 ? [patternAt(then.protocolsFolder, ".")] : [];
  const excluded = then.configJson
    ? [...patternsAt(then, "exclude"), ...snapshots]
    : [...sources.selection.excluded, ...snapshots];
  const wasConfigured = patterns.length > 0 || !sources.isConfigured;
  const leftOut = wasConfigured ? excluded : [...excluded, ...sources.selection.excluded];
  return {
    selection: new Selection([...sources.selection.patterns, ...patterns], leftOut),
    context: new Selection([...sources.context.patterns, ...patterns], leftOut),
  };
}

/** `then` has the commit's config and version folders. */
export function sourcesAt(git: Git, commit: string, tree: TreeWithSources, then: Tree): Past {
  const { sources, display, config } = tree;
  const source = new CommitSource(git, commit);
  const { selection, context } = selectionsAt(tree, then);
  const paths = new Set(context.patterns.flatMap((pattern) => context.filesOf(pattern, source)).sort());
  // Any file of the repository may have been moved here.
  const departed = git
    .departedSince(commit, selection.extensions)
    .filter(
      (path) => !selection.includes(path) && !(then.protocols.length > 0 && isWithin(then.protocolsFolder, path)),
    );
  source.prefetch(departed);
  const files = new FileSet(source, display, paths, { twin: sources.files });
  const own = files.files.filter(({ path }) => selection.includes(path));
  const hasLeft = ({ path, fullName }: SourceType): boolean =>
    !sources.files.file(path).types.has(fullName) && (fullName !== "" || !path.endsWith(".json"));
  const outside = typesOf(departed.map((path) => files.file(path))).filter(hasLeft);

  const isNamed = (type: SourceType): boolean => isNamedBy(config.messages ?? [], type);
  const today = new Map(sources.entries.map((entry) => [entry.type, entry]));
  let entries = entriesIn(files, own, isNamed);
  let byType = new Map(entries.map((entry) => [entry.type, entry]));
  const isMessage = (type: SourceType): boolean => (today.get(type) ?? byType.get(type))?.isMessage ?? true;
  const pairs = predecessors(typesOf(sources.checked), [...typesOf(own), ...outside], isMessage);

  const origins = new Set([...pairs.values()].map(({ path }) => path).filter((path) => !selection.includes(path)));
  const lost = sources.checked.filter(({ problems, path }) => problems.length > 0 && !files.has(path));
  const formerPaths = departed.filter(
    (path) => origins.has(path) || lost.some(({ bytes }) => comparable(bytes) === comparable(files.file(path).bytes)),
  );
  if (formerPaths.length > 0) {
    for (const path of formerPaths) files.add(path);
    entries = entriesIn(files, [...own, ...formerPaths.map((path) => files.file(path))], isNamed);
    byType = new Map(entries.map((entry) => [entry.type, entry]));
  }

  const continued = new Set(pairs.values());
  const nested = new Map<SourceType, Entry>();
  return {
    context,
    files,
    entries,
    findings: invalidSchemas([...own, ...formerPaths.map((path) => files.file(path))], entries),
    predecessors: pairs,
    removed: entries.filter(
      ({ type }) =>
        !continued.has(type) && !type.isNested && selection.includes(type.path) && !isRepeated(type, byType, sources),
    ),
    entryOf: (type) => byType.get(type),
    before({ type }) {
      const earlier = pairs.get(type);
      if (earlier && !byType.has(earlier) && !nested.has(earlier)) nested.set(earlier, entryOf(files, earlier));
      return earlier && (byType.get(earlier) ?? nested.get(earlier));
    },
    isUnreadable: (path) => files.has(path) && files.file(path).problems.length > 0,
    isEdited: (path) =>
      files.has(path) && comparable(files.file(path).bytes) !== comparable(sources.files.file(path).bytes),
  };
}

/** Whether the type was only a copy of one that is still there. */
function isRepeated(type: SourceType, then: ReadonlyMap<SourceType, Entry>, { entries }: Sources): boolean {
  const { schema, subject } = then.get(type)!;
  const isSame = (entry: Entry): boolean =>
    entry.type.fullName === type.fullName &&
    entry.schema !== undefined &&
    checkedDigest(entry.schema) === checkedDigest(schema!);
  return schema !== undefined && subject === undefined && type.fullName !== "" && entries.some(isSame);
}

/** The keys of the odd names and invalid defaults, which are errors only where they are new. */
export function toleratedFaults(entries: readonly Entry[]): Set<string> {
  const lints = entries.flatMap((entry) => {
    const schema = comparableOf(entry);
    return schema ? lintsOf(schema) : [];
  });
  return new Set(lints.filter(({ finding }) => TOLERATED_RULES.includes(finding.rule)).map(({ key }) => key));
}

/** Undefined where git has nothing to tell: outside a repository, before its first commit, or where it is not installed. */
function lastCommitOf({ sources }: TreeWithSources): { git: Git; commit: string } | undefined {
  try {
    const git = gitAround(sources.selection.patterns[0]!.base);
    const commit = git.commit("HEAD");
    return commit === undefined ? undefined : { git, commit };
  } catch (error) {
    if (error instanceof UsageError) return undefined;
    throw error;
  }
}

/** Tells the faults that are committed from those that are new, where git can. */
export function withCommittedFaults(tree: TreeWithSources): Tree {
  const last = toleratedFaults(tree.sources.entries).size > 0 ? lastCommitOf(tree) : undefined;
  if (!last) return tree;
  const { entries } = sourcesAt(last.git, last.commit, tree, tree);
  return { ...tree, sources: { ...tree.sources, oldFaults: toleratedFaults(entries) } };
}

/**
 * The protocols that have no version folders, each with every meaning that it has had up to the commit as a locked
 * version. The source comes last where it differs from them.
 */
export function withWholeHistory(tree: TreeWithSources, git: Git, commit: string): Protocol[] {
  const { sources, display } = tree;
  const past = sourcesAt(git, commit, tree, tree);
  const inPlace = tree.protocols.filter((protocol) => protocol.inPlace);
  const quests = inPlace.map(({ source }) => {
    const start = past.predecessors.get(source!.type);
    return { entry: { ...source!, missing: [] }, start, wanted: Infinity };
  });
  const found = meaningsOf(
    { git, commit, display, selection: past.context, files: past.files, current: sources.files },
    quests,
  );
  const histories = new Map(inPlace.map((protocol, index) => [protocol, found[index]!.toReversed()]));
  return tree.protocols.map((protocol) => {
    const meanings = histories.get(protocol) ?? [];
    if (meanings.length === 0) return protocol;
    const { folder, source } = protocol;
    const versions = meanings.map(({ schema }, index) => ({
      ...sourceVersion(folder, index + 1, source!),
      schema,
      locked: true,
      released: true,
    }));
    return { ...protocol, versions: withSource(folder, versions, source!), current: versions.length };
  });
}

/** The tree with all the versions that git has of its sources: up to the merge base with `ref`, or else up to HEAD. */
export function withGitHistory(tree: Tree, ref: string | undefined): Tree {
  if (!hasSources(tree) || !tree.protocols.some(({ inPlace }) => inPlace)) return tree;
  if (ref === undefined) {
    const last = lastCommitOf(tree);
    return last ? { ...tree, protocols: withWholeHistory(tree, last.git, last.commit) } : tree;
  }
  const git = gitOfSources(tree);
  const { mergeBase } = baseCommits(git, ref);
  requireHistory(git, mergeBase, `The earlier versions are in the commits of ${ref}.`);
  return { ...tree, protocols: withWholeHistory(tree, git, mergeBase) };
}
