// Reads the sources as a commit has them, and pairs each of today's types with its predecessor there.
import type { Finding } from "../../compat/finding.js";
import { lintsOf } from "../../compat/rules/linter.js";
import { TOLERATED_RULES } from "../../compat/rules/table.js";
import { checkedDigest } from "../../schema/meaning.js";
import { isWithin, realPath } from "../files/disk.js";
import { comparableText } from "../gate/findings.js";
import { CommitSource } from "../git/commit-source.js";
import { type Git, gitAround, ignoredAmong } from "../git/git.js";
import type { Sources, Tree } from "../model.js";
import { UsageError } from "../usage-error.js";
import { comparableOf, entriesIn, type Entry, entryOf, invalidSchemas, isNamedBy } from "./entries.js";
import { FileSet } from "./file-set.js";
import { patternsAt } from "./load.js";
import { predecessors } from "./predecessors.js";
import { patternAt, Selection } from "./selection.js";
import type { SourceFile, SourceType } from "./source-file.js";

export type TreeWithSources = Tree & { readonly sources: Sources };

export interface Past {
  /** The files that were sources at the commit, or were read for their types. */
  readonly context: Selection;
  readonly files: FileSet;
  readonly entries: readonly Entry[];
  /** The findings for the commit's invalid schemas. */
  readonly findings: readonly Finding[];
  /** Maps each of today's types to its predecessor. */
  readonly predecessors: ReadonlyMap<SourceType, SourceType>;
  /** The entries that have no successor today. */
  readonly removed: readonly Entry[];
  /** Gives the entry of one of the commit's types, or undefined for a nested one. */
  entryOf(type: SourceType): Entry | undefined;
  /** Gives the predecessor of one of today's entries. */
  before(entry: Entry): Entry | undefined;
  isUnreadable(path: string): boolean;
  /** Whether no file of the commit is the same as today's, under whatever name. */
  isEdited(path: string): boolean;
}

export const hasSources = (tree: Tree): tree is TreeWithSources => tree.sources !== undefined;

/**
 * Opens the sources' repository. Throws a UsageError unless it has the history of all of them, since the others would
 * look new.
 */
export function gitOfSources({ sources, display }: TreeWithSources): Git {
  const { patterns } = sources.selection;
  const git = gitAround(patterns[0]!.base).seenFrom(sources.home);
  const outsider = patterns.find(({ base }) => !isWithin(git.root, base));
  if (outsider) {
    gitAround(outsider.base);
    throw new UsageError(
      `${patterns[0]!.text} and ${outsider.text} are in different repositories. Check each by itself.`,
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
  const leftOut = [...patternsAt(then, "exclude"), ...snapshots];
  return {
    selection: new Selection([...sources.selection.patterns, ...patterns], leftOut),
    context: new Selection([...sources.context.patterns, ...patterns], leftOut),
  };
}

/** Reads the sources at a commit. `then` has that commit's config and version folders. */
export function sourcesAt(git: Git, commit: string, tree: TreeWithSources, then: Tree): Past {
  const { sources, display, config } = tree;
  const source = new CommitSource(git, commit);
  const { selection, context } = selectionsAt(tree, then);
  const paths = new Set(context.patterns.flatMap((pattern) => context.filesOf(pattern, source)).sort());
  // Any file of the repository may have been moved here.
  const moved = new Set([
    ...git.departedSince(commit, selection.extensions, "DM"),
    ...git.departedSince(commit, ["json"], "D"),
  ]);
  const departed = [...moved].filter(
    (path) => !selection.includes(path) && !(then.protocols.length > 0 && isWithin(then.protocolsFolder, path)),
  );
  source.prefetch(departed);
  const files = new FileSet(source, display, paths, { reuse: sources.files });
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
    (path) =>
      origins.has(path) || lost.some(({ bytes }) => comparableText(bytes) === comparableText(files.file(path).bytes)),
  );
  if (formerPaths.length > 0) {
    for (const path of formerPaths) files.add(path);
    entries = entriesIn(files, [...own, ...formerPaths.map((path) => files.file(path))], isNamed);
    byType = new Map(entries.map((entry) => [entry.type, entry]));
  }

  const continued = new Set(pairs.values());
  const gone = entries.filter(({ type }) => !continued.has(type) && !type.isNested && selection.includes(type.path));
  const isCopy = copiesOf(sources.entries);
  let texts: Set<string | undefined> | undefined;
  const contents = (): Set<string | undefined> =>
    (texts ??= new Set(files.files.map(({ bytes }) => comparableText(bytes))));
  const nested = new Map<SourceType, Entry>();
  return {
    context,
    files,
    entries,
    findings: invalidSchemas([...own, ...formerPaths.map((path) => files.file(path))], entries),
    predecessors: pairs,
    removed: gone.filter((entry) => !isCopy(entry)),
    entryOf: (type) => byType.get(type),
    before({ type }) {
      const earlier = pairs.get(type);
      if (earlier && !byType.has(earlier) && !nested.has(earlier)) nested.set(earlier, entryOf(files, earlier));
      return earlier && (byType.get(earlier) ?? nested.get(earlier));
    },
    isUnreadable: (path) => files.has(path) && files.file(path).problems.length > 0,
    isEdited: (path) => !contents().has(comparableText(sources.files.file(path).bytes)),
  };
}

/** Makes a test for the entries that were only copies of a type that still exists. */
function copiesOf(today: readonly Entry[]): (entry: Entry) => boolean {
  let meanings: Set<string> | undefined;
  return ({ type, schema, subject }) => {
    if (!schema || subject !== undefined || type.fullName === "") return false;
    meanings ??= new Set(today.flatMap((entry) => (entry.schema ? checkedDigest(entry.schema) : [])));
    return meanings.has(checkedDigest(schema));
  };
}

/** Gives the keys of the invalid names and defaults, which are errors only where they are new. */
export function toleratedFaults(entries: readonly Entry[]): Set<string> {
  const lints = entries.flatMap((entry) => {
    const schema = comparableOf(entry);
    return schema ? lintsOf(schema) : [];
  });
  return new Set(lints.filter(({ finding }) => TOLERATED_RULES.includes(finding.rule)).map(({ key }) => key));
}
