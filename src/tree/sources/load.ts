// Reads the schemas that are edited in place, and makes protocols of them, with their version folders or without.
import { basename, dirname, join, parse } from "node:path";
import { checkedDigest } from "../../schema/meaning.js";
import { isNamed } from "../../schema/model.js";
import { shortNameOf } from "../../schema/names.js";
import { didYouMean, suggestOrList } from "../../schema/suggest.js";
import { stringsAt } from "../config/config.js";
import { refusal } from "../config/problems.js";
import { ignoredAmong } from "../git/git.js";
import { asProtocolName, visibleEntries } from "../load/layout.js";
import type { Sources, Tree, Version } from "../model.js";
import { UsageError } from "../usage-error.js";
import { duplicatesAmong, entriesIn, type Entry, invalidSchemas, isNamedBy, uniqueNames } from "./entries.js";
import { FileSet } from "./file-set.js";
import { aliasesOf } from "./predecessors.js";
import { neighboursOf, type Pattern, patternAt, Selection } from "./selection.js";
import type { SourceType } from "./source-file.js";

export const NEW_VERSION = "the new version";

type Places = Pick<Tree, "source" | "display" | "configFile" | "configJson">;

/** A protocol's version folders. */
export interface Folders {
  readonly name: string;
  readonly versions: readonly Pick<Version, "schema">[];
}

export function patternsAt({ configFile, configJson }: Places, key: "sources" | "exclude"): Pattern[] {
  return stringsAt(configJson, key).map(({ text }) => patternAt(dirname(configFile), text));
}

function nothingFound({ source, display, configFile }: Places, pattern: Pattern, isConfigured: boolean): UsageError {
  const { text, base, glob } = pattern;
  const what = isConfigured ? `${JSON.stringify(text)}, among the sources of ${display(configFile)},` : text;
  if (new Selection([pattern], []).filesOf(pattern, source).length > 0) {
    return new UsageError(
      `All of ${what} is excluded. Name another path, or change "exclude" in ${display(configFile)}.`,
    );
  }
  if (!glob && source.read(base)) {
    return new UsageError(`${what} is not an .avsc, .avdl, .avpr or .json file. Name a schema, or a folder of them.`);
  }
  if (glob || source.list(base)) {
    const verb = glob ? "matches" : "holds";
    return new UsageError(
      `${what} ${verb} no .avsc, .avdl or .avpr file. Check the path. For schemas named *.json, give a pattern such as "schemas/**/*.json".`,
    );
  }
  const siblings = visibleEntries(source, dirname(base)).map(({ name }) => name);
  const advice = didYouMean(basename(base), siblings) ?? "Name a schema file, or a folder of them.";
  return new UsageError(`${what} does not exist. ${advice}`);
}

/** Leaves out the files that git ignores, such as a build's copies, unless they are all that the pattern finds. */
function withoutIgnored(pattern: Pattern, files: readonly string[]): readonly string[] {
  const ignored = files.length > 1 ? ignoredAmong(pattern.base, files) : new Set();
  return ignored.size < files.length ? files.filter((file) => !ignored.has(file)) : files;
}

/**
 * Reads the sources, or gives undefined if there are none. `paths` replace the config's sources, and `tree` has the
 * version folders. Throws a UsageError for a pattern that finds nothing.
 */
export function readSources(
  places: Places & { readonly cwd: string },
  paths: readonly Pattern[] | undefined,
  tree: { readonly folder: string; readonly protocols: readonly Folders[] },
): Omit<Sources, "embedded"> | undefined {
  const { source, display, configJson } = places;
  const configured = patternsAt(places, "sources");
  const patterns = paths ?? configured;
  if (patterns.length === 0) return undefined;
  const snapshots = tree.protocols.length > 0 ? [patternAt(tree.folder, ".")] : [];
  const excluded = [...patternsAt(places, "exclude"), ...snapshots];
  const selection = new Selection(patterns, excluded);
  const contextPatterns = paths ? [...configured, ...paths.flatMap((path) => neighboursOf(path, source))] : [];
  const context = new Selection([...patterns, ...contextPatterns], excluded);

  const checked = patterns.flatMap((pattern) => {
    const found = selection.filesOf(pattern, source);
    // A folder may hold nothing but the tree.
    const holdsTree = paths && snapshots.length > 0;
    if (found.length === 0 && !holdsTree) throw nothingFound(places, pattern, !paths);
    return withoutIgnored(pattern, found);
  });
  const contextFiles = contextPatterns.flatMap((pattern) => context.filesOf(pattern, source));
  const files = new FileSet(source, display, [...checked.toSorted(), ...contextFiles]);
  const own = [...new Set(checked)].sort().map((path) => files.file(path));

  const messages = stringsAt(configJson, "messages");
  const names = messages.map(({ text }) => text);
  // A type with version folders stays a protocol, even once it is nested in another.
  const versioned = new Set(tree.protocols.map(latestNameOf));
  const hasVersionFolders = (type: SourceType): boolean =>
    versioned.has(type.fullName) && (!type.isNested || files.typesNamed(type.fullName).every((one) => one.isNested));
  const entries = entriesIn(files, own, (type) => isNamedBy(names, type) || hasVersionFolders(type));
  const findings = invalidSchemas(own, entries);
  if (!paths && findings.length === 0) requireMessages(messages, files);
  return {
    selection,
    context,
    isConfigured: !paths,
    home: paths ? places.cwd : dirname(places.configFile),
    files,
    checked: own,
    entries,
    findings,
  };
}

function requireMessages(messages: ReturnType<typeof stringsAt>, files: FileSet): void {
  const types = files.files.flatMap((file) => [...file.types.values()]);
  const problems = messages
    .filter(({ text }) => !types.some((type) => isNamedBy([text], type)))
    .map(({ text, location }) => {
      const names = types.map(({ fullName }) => (text.includes(".") ? fullName : shortNameOf(fullName)));
      const fix = suggestOrList(text, [...new Set(names)].filter(Boolean));
      return { location, message: `The sources have no type ${JSON.stringify(text)}.`, fix };
    });
  if (problems.length > 0) throw refusal(problems);
}

function latestNameOf({ versions }: Folders): string | undefined {
  const schema = versions.findLast((one) => one.schema)?.schema;
  return schema && isNamed(schema) ? schema.fullName : undefined;
}

export interface Named {
  readonly name: string;
  readonly entry: Entry;
  /** The subjects of its file, and of the files that duplicate it. */
  readonly subjects: readonly string[];
}

/** Gives each message the name of the version folders that it continues, or else a free one. */
export function nameEntries(
  entries: readonly Entry[],
  protocols: readonly Folders[],
): { messages: Named[]; embedded: Named[] } {
  const repeats = duplicatesAmong(entries.filter(({ isMessage }) => isMessage));
  const messages = entries.filter((entry) => entry.isMessage && !repeats.has(entry));
  const alone = uniqueNames(messages, new Set());
  const fileName = ({ type }: Entry): string => asProtocolName(parse(type.path).name);
  const latest = new Map(protocols.map((protocol) => [protocol.name, latestNameOf(protocol)]));
  const evidence: ((entry: Entry, name: string) => boolean)[] = [
    (entry, name) => alone.get(entry) === name && latest.get(name) === entry.type.fullName,
    (entry, name) => fileName(entry) === name && latest.get(name) === entry.type.fullName,
    ({ type }, name) => latest.get(name) === type.fullName,
    ({ type }, name) => aliasesOf(type).includes(latest.get(name) ?? ""),
    (entry, name) => alone.get(entry) === name,
    (entry, name) => fileName(entry) === name,
  ];
  const names = new Map<Entry, string>();
  const unclaimed = new Set(latest.keys());
  for (const continues of evidence) {
    for (const entry of messages.filter((one) => !names.has(one))) {
      const name = [...unclaimed].find((one) => continues(entry, one));
      if (name !== undefined && unclaimed.delete(name)) names.set(entry, name);
    }
  }

  const taken = new Set(protocols.map(({ name }) => name.toLowerCase()));
  // A protocol keeps its name when another type of the same short name gets version folders.
  for (const [entry, name] of alone) {
    if (names.has(entry) || taken.has(name.toLowerCase())) continue;
    names.set(entry, name);
    taken.add(name.toLowerCase());
  }
  const others = entries.filter((entry) => !entry.isMessage || repeats.has(entry));
  for (const group of [messages.filter((entry) => !names.has(entry)), others]) {
    for (const [entry, name] of uniqueNames(group, taken)) names.set(entry, name);
  }
  const named = (entry: Entry): Named => {
    const repeating = [...repeats].flatMap(([repeat, first]) => (first === entry ? repeat : []));
    return { name: names.get(entry)!, entry, subjects: [entry, ...repeating].flatMap(({ subject }) => subject ?? []) };
  };
  return { messages: messages.map(named), embedded: others.map(named) };
}

export function sourceVersion(protocolFolder: string, version: number, { type, schema }: Entry): Version {
  const files = { folder: join(protocolFolder, `v${version}`), file: type.path, otherFiles: [], sharedFiles: [] };
  return { version, ...files, schema, locked: false, released: false, isSource: true };
}

/**
 * A protocol's versions with its source as the highest. Without folders, the source is the only version, and released.
 * With them, it is staged as long as it differs from the highest released one.
 */
export function withSource(folder: string, versions: readonly Version[], entry: Entry): Version[] {
  const highest = versions.at(-1);
  if (!highest) return [{ ...sourceVersion(folder, 1, entry), released: true, label: NEW_VERSION }];
  const earlier = versions.slice(0, -1);
  if (!highest.released)
    return [...earlier, { ...sourceVersion(folder, highest.version, entry), folder: highest.folder }];
  const { schema } = entry;
  const isSame = schema && highest.schema && checkedDigest(schema) === checkedDigest(highest.schema);
  // The source has the latest docs.
  return isSame
    ? [...earlier, { ...highest, schema }]
    : [...versions, sourceVersion(folder, highest.version + 1, entry)];
}
