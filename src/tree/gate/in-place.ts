// Gives the schemas that are edited in place their earlier versions, from git. The tree's checker does the rest.
import type { Finding } from "../../compat/finding.js";
import { LEVELS } from "../../compat/level.js";
import { checkedDigest } from "../../schema/meaning.js";
import type { Schema } from "../../schema/model.js";
import type { Waiver } from "../config-type.js";
import { isRetired } from "../config.js";
import { findProtocol } from "../lookup.js";
import type { Protocol, Sources, Tree, Version } from "../model.js";
import { embeddedProtocol } from "../settings.js";
import { checkedProtocols } from "../sources/attribution.js";
import { comparableOf, comparableWith, type Entry, entryOf } from "../sources/entries.js";
import { type Meaning, meaningsOf, type Quest } from "../sources/history.js";
import { NEW_VERSION, withSource } from "../sources/load.js";
import { type Past, sourcesAt, toleratedFaults } from "../sources/past.js";
import { isSameWaiver, waiversAt } from "../sources/waivers.js";
import { startOf } from "../tree-rules.js";
import { isCutShort, requireHistory } from "./commits.js";
import type { Git } from "./git.js";
import { gateFinding } from "./support.js";

export interface Base {
  readonly git: Git;
  readonly commit: string;
  /** As the user named it. */
  readonly ref: string;
  /** The commit's version folders and config. */
  readonly tree: Tree;
}

export interface InPlaceComparison {
  /** Its protocols without version folders have their earlier versions, and old faults are marked as inherited. */
  readonly tree: Tree;
  readonly past: Past;
  /** The types that are gone. */
  readonly removed: readonly Entry[];
  readonly findings: readonly Finding[];
}

const labelOf = (commit: string): string => `commit ${commit.slice(0, 7)}`;
const isTransitive = ({ level }: Protocol): boolean => Math.max(LEVELS[level].backward, LEVELS[level].forward) > 1;

/** The types that git must keep the history of: those that had no version folders at the base. */
function inPlaceAtBase(tree: Tree, base: Tree, past: Past): Protocol[] {
  const checked = checkedProtocols(tree).flatMap((protocol) => {
    const { source, inPlace, name, folder } = protocol;
    if (!source || (!inPlace && findProtocol(base, name))) return [];
    return inPlace ? protocol : { ...protocol, inPlace: true, versions: withSource(folder, [], source) };
  });
  // A message that another type has taken in is still the same type.
  const known = new Set(checked.map(({ source }) => source!.type));
  const inlined = [...past.predecessors].filter(
    ([type, before]) => type.isNested && !known.has(type) && past.entryOf(before)?.isMessage,
  );
  const entries = inlined.map(([type]) => entryOf(tree.sources!.files, type));
  return [...checked, ...entries.map((entry) => embeddedProtocol(tree, entry.type.fullName, entry, []))];
}

function isChanged(entry: Entry, before: Entry | undefined): boolean {
  const [now, then] = [comparableOf(entry), comparableWith(entry, before)];
  return now !== undefined && (!then || checkedDigest(now) !== checkedDigest(then));
}

function waiversOf({ name, source }: Protocol, waivers: readonly Waiver[]): Waiver[] {
  return waivers.filter(({ protocol }) => protocol === name || protocol === source!.shortName);
}

/** Undefined where the base alone will do. An unchanged type has no new break with any commit. */
function questFor(protocol: Protocol, past: Past, oldWaivers: readonly Waiver[]): Quest | undefined {
  const entry = protocol.source!;
  const before = past.before(entry);
  if (protocol.level === "NONE" || !isChanged(entry, before) || (!entry.schema && before?.schema)) return undefined;
  // The base may hold the type in a file that cannot be read.
  const isLost = before ? !comparableWith(entry, before) : past.isUnreadable(entry.type.path);
  const wanted = isTransitive(protocol) ? Infinity : waiversOf(protocol, oldWaivers).length > 0 ? 2 : Number(isLost);
  if (wanted === 0) return undefined;
  return { entry, start: before?.type, wanted };
}

function versionsOf(protocol: Protocol, earlier: readonly { schema: Schema; label: string }[]): Version[] {
  const latest = protocol.versions.at(-1)!;
  const versions = earlier.map((one, index): Version => ({ ...latest, ...one, version: index + 1, locked: true }));
  const schema = comparableOf(protocol.source!);
  return [...versions, { ...latest, schema, version: versions.length + 1, released: false, label: NEW_VERSION }];
}

/** A problem's place moves with every edit above it, so problems are told by their file and their words. */
function withOldProblems({ findings, display }: Tree, sources: Sources, past: Past): Finding[] {
  const wordsOf = ({ message }: Finding): string => message.replace(/\S+:\d+:\d+|line \d+/g, "");
  const present = new Set(sources.files.files.map(({ path }) => display(path)));
  const old = new Map<string, number>();
  const keyOf = (finding: Finding, isMoved: boolean): string => `${isMoved ? "" : finding.file!}\0${wordsOf(finding)}`;
  for (const finding of past.findings) {
    const key = keyOf(finding, !present.has(finding.file!));
    old.set(key, (old.get(key) ?? 0) + 1);
  }
  const own = new Set(sources.findings);
  const wasThere = new Set(past.files.files.map(({ path }) => display(path)));
  return findings.map((finding) => {
    const key = keyOf(finding, present.has(finding.file!) && !wasThere.has(finding.file!));
    const count = own.has(finding) ? (old.get(key) ?? 0) : 0;
    old.set(key, count - 1);
    return count > 0 ? { ...finding, inherited: true } : finding;
  });
}

/** An old fault blocks nobody, yet a pass must not suggest that an edit beside it was checked. */
function uncompared(
  { display }: Tree,
  sources: Sources,
  past: Past,
  findings: readonly Finding[],
  ref: string,
): Finding[] {
  const failing = new Set(findings.filter(({ inherited }) => !inherited).map(({ file }) => file));
  const invalid = sources.entries
    .filter((entry) => !entry.schema && !(entry.partial && comparableWith(entry, past.before(entry))))
    .map(({ type }) => type.path);
  const unreadable = sources.checked.filter(({ problems }) => problems.length > 0).map(({ path }) => path);
  return [...new Set([...invalid, ...unreadable])]
    .filter((path) => past.isEdited(path) && !failing.has(display(path)))
    .map((path) =>
      gateFinding("schema-not-compared", {
        message: `${display(path)} has changed, and cannot be compared with ${ref} as long as it is invalid.`,
        fix: "Mend it; --inherited lists what is wrong.",
        ...startOf(display(path)),
      }),
    );
}

function removal(tree: Tree, { type, shortName, isMessage }: Entry, ref: string): Finding {
  const file = tree.display(type.path);
  const name = type.fullName || shortName;
  const isThere = tree.source.read(type.path) !== undefined;
  const isLeftOut = isThere && !tree.sources!.selection.includes(type.path);
  const loss = isMessage ? ", so nothing guards the data that was written with it" : "";
  return gateFinding("type-removed", {
    message: `${name} is in ${file} at ${ref}, and ${isLeftOut ? "is no longer among the sources" : "is removed here"}${loss}.`,
    fix: `If it was renamed, give the new type the alias ${JSON.stringify(name)}. If nothing reads it any more, say so in the config: "retired": { ${JSON.stringify(shortName)}: "<the reason>" }.`,
    ...(isThere ? startOf(file) : { file }),
    protocol: shortName,
  });
}

/** A waiver holds for one change: it is spent if the config had it already when the base last changed the type. */
function spentWaivers(
  tree: Tree,
  { git, commit }: Base,
  oldWaivers: readonly Waiver[],
  history: Map<Protocol, Meaning[]>,
): Set<Waiver> {
  return new Set(
    [...history].flatMap(([protocol, [latest, previous]]) => {
      const waivers = waiversOf(protocol, oldWaivers);
      if (waivers.length === 0) return [];
      if (!latest || !previous) return isCutShort(git, commit) ? waivers : [];
      const then = waiversAt(git, latest.commit, tree.configFile);
      return waivers.filter((waiver) => then.some((other) => isSameWaiver(waiver, other)));
    }),
  );
}

export function compareInPlace(tree: Tree & { readonly sources: Sources }, base: Base): InPlaceComparison {
  const { git, commit, ref } = base;
  const { sources, display, config } = tree;
  const past = sourcesAt(git, commit, tree, base.tree);
  const checked = inPlaceAtBase(tree, base.tree, past);
  const transitive = checked.find(isTransitive);
  if (transitive) {
    const need = `${transitive.level} compares with every earlier commit of ${ref}, and --level ${transitive.level.replace("_TRANSITIVE", "")} only with the last.`;
    requireHistory(git, commit, need);
  }

  const oldWaivers = (config.waivers ?? []).filter((one) =>
    base.tree.config.waivers?.some((old) => isSameWaiver(one, old)),
  );
  const quests = checked.flatMap((protocol) => {
    const quest = questFor(protocol, past, oldWaivers);
    return quest ? [[protocol, quest] as const] : [];
  });
  const start = { git, commit, display, selection: past.context, files: past.files, current: sources.files };
  const found = meaningsOf(
    start,
    quests.map(([, quest]) => quest),
  );
  const history = new Map(quests.map(([protocol], index) => [protocol, found[index]!]));

  const compared = checked.map((protocol): Protocol => {
    const atBase = comparableWith(protocol.source!, past.before(protocol.source!));
    const meanings = (history.get(protocol) ?? []).slice(atBase ? 1 : 0, isTransitive(protocol) ? undefined : 1);
    const earlier = meanings.map(({ schema, commit }) => ({ schema, label: labelOf(commit) })).reverse();
    return {
      ...protocol,
      versions: versionsOf(
        protocol,
        atBase ? [...earlier, { schema: atBase, label: /^[\da-f]{40,}$/.test(ref) ? labelOf(ref) : ref }] : earlier,
      ),
    };
  });
  const byEntry = new Map(compared.map((protocol) => [protocol.source, protocol]));
  const protocols = tree.protocols.map((protocol) => (protocol.inPlace ? byEntry.get(protocol.source)! : protocol));
  const messages = new Set(protocols);
  const findings = withOldProblems(tree, sources, past);
  const removed = past.removed.filter(
    ({ type }) => !sources.files.has(type.path) || sources.files.file(type.path).problems.length === 0,
  );
  const reported = removed
    .filter(({ shortName }) => !isRetired(config, shortName))
    .map((entry) => removal(tree, entry, ref));
  return {
    tree: {
      ...tree,
      protocols,
      findings,
      sources: {
        ...sources,
        embedded: compared.filter((protocol) => !messages.has(protocol)),
        oldFaults: toleratedFaults(past.entries),
        spentWaivers: spentWaivers(tree, base, oldWaivers, history),
      },
    },
    past,
    removed,
    findings: [...reported, ...uncompared(tree, sources, past, findings, ref)],
  };
}
