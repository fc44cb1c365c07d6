// Gives the schemas that are edited in place their earlier versions, from git. The tree's checker does the rest.
import type { Finding } from "../../compat/finding.js";
import { isTransitive } from "../../compat/level.js";
import { partsOf } from "../../compat/rules/parts.js";
import { checkedDigest } from "../../schema/meaning.js";
import { childrenOf, isNamed, type Schema } from "../../schema/model.js";
import { nameOf } from "../../schema/versions.js";
import { embeddedProtocol } from "../config/settings.js";
import type { Waiver } from "../config/types.js";
import { requireHistory } from "../git/commits.js";
import type { Git } from "../git/git.js";
import { findProtocol, validVersions } from "../lookup.js";
import type { Protocol, Tree, Version } from "../model.js";
import { checkedProtocols } from "../sources/attribution.js";
import { comparableOf, comparableWith, type Entry, entryOf } from "../sources/entries.js";
import { type HistoryRequest, type Meaning, meaningsOf } from "../sources/history.js";
import { NEW_VERSION, withSource } from "../sources/load.js";
import { type Past, sourcesAt, toleratedFaults, type TreeWithSources } from "../sources/past.js";
import { isSameWaiver, spentWaivers, waiversOf } from "../sources/waivers.js";
import { UsageError } from "../usage-error.js";
import { removals, uncompared, withOldProblems, withoutPast } from "./source-findings.js";

export interface Base {
  readonly git: Git;
  readonly commit: string;
  /** The ref as the user wrote it. */
  readonly ref: string;
  /** The commit's version folders and config. */
  readonly tree: Tree;
}

export interface InPlaceComparison {
  /**
   * The tree, in which protocols without version folders have their earlier versions, and old faults are marked as
   * inherited.
   */
  readonly tree: Tree;
  readonly past: Past;
  /** The types that are gone. */
  readonly removed: readonly Entry[];
  readonly findings: readonly Finding[];
}

interface Earlier {
  readonly schema: Schema;
  readonly label: string;
}

export const labelOf = (commit: string): string => `commit ${commit.slice(0, 7)}`;

/** Refuses a sparse checkout that lacks a source, since that file would look deleted. */
function refuseSparse(git: Git, { sources: { selection }, source, display }: TreeWithSources): void {
  const absent = git.notCheckedOut(selection.extensions).find((path) => selection.includes(path) && !source.read(path));
  if (absent === undefined) return;
  throw new UsageError(
    `${display(absent)} is not checked out. Add its folder with \`git sparse-checkout add\`, or name only paths that are.`,
  );
}

function asInPlace(protocol: Protocol): Protocol {
  return { ...protocol, inPlace: true, versions: withSource(protocol.folder, [], protocol.source!) };
}

/** Finds the types whose history must come from git, which are those that had no version folders at the base. */
function inPlaceAtBase(tree: Tree, base: Tree, past: Past): Protocol[] {
  const checked = checkedProtocols(tree).flatMap((protocol) => {
    const { source, inPlace, name } = protocol;
    if (!source) return [];
    // Folders follow a type's name, so they do not show that a file has taken another type.
    const isSameType = (past.before(source) ?? source).type.fullName === source.type.fullName;
    if (!inPlace && isSameType && findProtocol(base, name)) return [];
    return inPlace ? protocol : asInPlace(protocol);
  });
  // A message that is now nested in another type is still the same type.
  const known = new Set(checked.map(({ source }) => source!.type));
  const inlined = [...past.predecessors].filter(
    ([type, before]) => type.isNested && !known.has(type) && past.entryOf(before)?.isMessage,
  );
  const entries = inlined.map(([type]) => entryOf(tree.sources!.files, type));
  return [...checked, ...entries.map((entry) => embeddedProtocol(tree, entry.type.fullName, entry, []))];
}

export function isChanged(entry: Entry, before: Entry | undefined): boolean {
  const [now, then] = [comparableOf(entry), comparableWith(entry, before)];
  return now !== undefined && (!then || checkedDigest(now) !== checkedDigest(then));
}

/**
 * Says how much history a type needs, or undefined where the base is enough. An unchanged type needs none, as it has no
 * new break with any commit.
 */
function requestFor(protocol: Protocol, past: Past, oldWaivers: readonly Waiver[]): HistoryRequest | undefined {
  const entry = protocol.source!;
  const before = past.before(entry);
  if (protocol.level === "NONE" || !isChanged(entry, before) || (!entry.schema && before?.schema)) return undefined;
  // The base may hold the type in a file that cannot be read.
  const isLost = before ? !comparableWith(entry, before) : past.isUnreadable(entry.type.path);
  const wanted = isTransitive(protocol.level)
    ? Infinity
    : waiversOf(protocol, oldWaivers).length > 0
      ? 2
      : Number(isLost);
  if (wanted === 0) return undefined;
  return { entry, start: before?.type, wanted };
}

function versionsOf(protocol: Protocol, earlier: readonly Earlier[]): Version[] {
  const latest = protocol.versions.at(-1)!;
  const versions = earlier.map((one, index): Version => ({ ...latest, ...one, version: index + 1, locked: true }));
  const schema = comparableOf(protocol.source!);
  return [...versions, { ...latest, schema, version: versions.length + 1, released: false, label: NEW_VERSION }];
}

const oldestFirst = (meanings: readonly Meaning[]): Earlier[] =>
  meanings.map(({ schema, commit }) => ({ schema, label: labelOf(commit) })).reverse();

/** Gives a protocol its earlier versions from `meanings`, which run backward from the base. */
function withMeanings(
  protocol: Protocol,
  before: Entry | undefined,
  meanings: readonly Meaning[],
  label: string,
): Protocol {
  const atBase = comparableWith(protocol.source!, before);
  const earlier = oldestFirst(meanings.slice(atBase ? 1 : 0, isTransitive(protocol.level) ? undefined : 1));
  if (atBase) return { ...protocol, versions: versionsOf(protocol, [...earlier, { schema: atBase, label }]) };
  const isMended = before?.partial && protocol.source!.missing.every((name) => before.missing.includes(name));
  if (earlier.length > 0 || !isMended) return { ...protocol, versions: versionsOf(protocol, earlier) };
  // Nothing is known of the types that the base lacked, but its other fields can still be compared.
  const versions = versionsOf(protocol, [{ schema: before.partial, label }]);
  return { ...protocol, versions, unknownPaths: pathsTo(before.partial, before.missing) };
}

/** The paths of the fields that have one of the named types. */
function pathsTo(schema: Schema, fullNames: readonly string[]): string[] {
  const holds = (type: Schema): boolean =>
    isNamed(type) ? fullNames.includes(type.fullName) : childrenOf(type).some(holds);
  return partsOf(schema).flatMap(({ kind, type, path }) => (kind === "field" && holds(type) ? path : []));
}

/**
 * Version folders that were made without `--history` lack the older versions in git, which a transitive level must
 * still compare with.
 */
function withHistoryBeforeFolders(protocol: Protocol, meanings: readonly Meaning[]): Protocol[] {
  const released = validVersions(protocol.versions.filter((one) => one.released));
  const [first, latest] = [released[0], released.at(-1)];
  const start = meanings.findLastIndex(({ schema }) => first && checkedDigest(schema) === checkedDigest(first.schema));
  if (!latest || start < 0 || start === meanings.length - 1) return [];
  const inPlace = asInPlace(protocol);
  const earlier = [...oldestFirst(meanings.slice(start + 1)), { schema: latest.schema, label: nameOf(latest) }];
  return [{ ...inPlace, versions: versionsOf(inPlace, earlier) }];
}

export function compareInPlace(tree: TreeWithSources, base: Base): InPlaceComparison {
  const { git, commit, ref } = base;
  const { sources, display, config } = tree;
  const past = sourcesAt(git, commit, tree, base.tree);
  if (past.removed.length > 0) refuseSparse(git, tree);
  const checked = inPlaceAtBase(tree, base.tree, past);
  const followed = new Set(checked.map(({ source }) => source));
  const edited = tree.protocols.filter(
    ({ source, level }) =>
      source && !followed.has(source) && isTransitive(level) && isChanged(source, past.before(source)),
  );
  const transitive = [...checked, ...edited].find(({ level }) => isTransitive(level));
  if (transitive) {
    const need = `${transitive.level} compares with every earlier commit of ${ref}, and --level ${transitive.level.replace("_TRANSITIVE", "")} only with the last.`;
    requireHistory(git, commit, need);
  }

  const oldWaivers = (config.waivers ?? []).filter((one) =>
    base.tree.config.waivers?.some((old) => isSameWaiver(one, old)),
  );
  const requests = [...checked, ...edited].flatMap((protocol) => {
    const request = requestFor(protocol, past, oldWaivers);
    return request ? [[protocol, request] as const] : [];
  });
  const start = { git, commit, display, selection: past.context, files: past.files, current: sources.files };
  const found = meaningsOf(
    start,
    requests.map(([, request]) => request),
  );
  const history = new Map(requests.map(([protocol], index) => [protocol, found[index]!]));

  const baseLabel = /^[\da-f]{40,}$/.test(ref) ? labelOf(ref) : ref;
  const compared = checked.map((one) => withMeanings(one, past.before(one.source!), history.get(one) ?? [], baseLabel));
  const older = edited.flatMap((protocol) => withHistoryBeforeFolders(protocol, history.get(protocol) ?? []));
  for (const protocol of edited) history.delete(protocol);
  const byEntry = new Map(compared.map((protocol) => [protocol.source, protocol]));
  const protocols = tree.protocols.map((protocol) => (protocol.inPlace ? byEntry.get(protocol.source)! : protocol));
  const messages = new Set(protocols);
  const findings = withOldProblems(tree, past);
  const embedded = [...compared.filter((protocol) => !messages.has(protocol)), ...older];
  const known = {
    oldFaults: toleratedFaults(past.entries),
    spentWaivers: spentWaivers(git, commit, tree, oldWaivers, history),
  };
  // A file that cannot be read has a finding of its own, and its types may still be in it.
  const removed = past.removed.filter(
    ({ type }) => !sources.files.has(type.path) || sources.files.file(type.path).problems.length === 0,
  );
  return {
    tree: { ...tree, protocols, findings, sources: { ...sources, embedded, ...known } },
    past,
    removed,
    findings: [
      ...removals(tree, removed, ref),
      ...uncompared({ ...tree, findings }, past, ref),
      ...withoutPast(compared, past, ref),
    ],
  };
}
