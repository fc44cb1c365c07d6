// Decides for each type of the sources whether it is a message of its own or only a part of others, and what it is
// called.
import { parse } from "node:path";
import type { Finding } from "../../compat/finding.js";
import { formatLocation, type Location } from "../../schema/error.js";
import { countsOf, groupBy } from "../../schema/groups.js";
import { itemsOf, type Json, membersOf } from "../../schema/json.js";
import { checkedDigest } from "../../schema/meaning.js";
import { namedTypesOf, type Schema } from "../../schema/model.js";
import { shortNameOf } from "../../schema/names.js";
import { protocolNameProblem, asProtocolName } from "../load/layout.js";
import { findingOf } from "../load/schema-files.js";
import type { FileSet, Resolution } from "./file-set.js";
import { type SourceFile, type SourceType, subjectOfFile } from "./source-file.js";

export interface Entry extends Resolution {
  readonly type: SourceType;
  /** The name that findings use. A schema without a name takes its file's name. */
  readonly shortName: string;
  /** The other entries that use it, directly or not. */
  readonly users: readonly Entry[];
  /** Whether it is sent by itself, and so is a protocol. */
  readonly isMessage: boolean;
  /** The registry's subject, where its file is named after one. */
  readonly subject: string | undefined;
}

type Draft = { -readonly [Key in keyof Entry]: Entry[Key] } & { users: Entry[] };

/** Gives the schema to compare: the valid one, or else the one with placeholders for missing types. */
export const comparableOf = ({ schema, partial }: Resolution): Schema | undefined => schema ?? partial;

/**
 * Gives the earlier schema, if it lacks the same types as today's. A placeholder cannot be compared with a real type.
 */
export function comparableWith(now: Resolution, then: Resolution | undefined): Schema | undefined {
  const isAlike =
    then?.missing.length === now.missing.length && then.missing.every((name) => now.missing.includes(name));
  return isAlike ? comparableOf(then) : undefined;
}

export function entryOf(files: FileSet, type: SourceType): Draft {
  const shortName = type.fullName === "" ? asProtocolName(parse(type.path).name) : shortNameOf(type.fullName);
  return { ...files.resolve(type), type, shortName, users: [], isMessage: false, subject: undefined };
}

export function isNamedBy(names: readonly string[], { fullName }: SourceType): boolean {
  return fullName !== "" && (names.includes(fullName) || names.includes(shortNameOf(fullName)));
}

/** A subject holds one type: the file's own, or else the only one that no other type of the file uses. */
function subjectHolder(own: readonly Draft[]): Draft | undefined {
  const outermost = own.filter(
    ({ type, users }) => !type.isNested && users.every((user) => user.type.path !== type.path),
  );
  return outermost.length === 1 ? outermost[0] : undefined;
}

/**
 * Makes an entry for each type that the `checked` files declare, and for each nested one that `isNamed` calls a
 * message.
 */
export function entriesIn(
  files: FileSet,
  checked: readonly SourceFile[],
  isNamed: (type: SourceType) => boolean,
): Entry[] {
  const byFile = checked.map(({ types }) =>
    [...types.values()].filter((type) => !type.isNested || isNamed(type)).map((type) => entryOf(files, type)),
  );
  const entries = byFile.flat();
  const byJson = new Map(entries.map((entry) => [entry.type.json, entry]));
  for (const entry of entries) {
    const schema = comparableOf(entry);
    for (const { json } of schema ? namedTypesOf(schema) : []) {
      if (json !== entry.type.json) byJson.get(json)?.users.push(entry);
    }
  }
  for (const [index, { path }] of checked.entries()) {
    const own = byFile[index]!;
    const holder = own.find(({ type }) => type.isMain) ?? subjectHolder(own);
    if (holder) holder.subject = subjectOfFile(path);
    for (const entry of own) {
      // Types that only use each other, in a circle, are all messages.
      const isOutermost = entry.users.every(({ users }) => users.includes(entry));
      entry.isMessage = isOutermost || isNamed(entry.type) || entry.type.isMain === true || entry.subject !== undefined;
    }
  }
  return entries;
}

/** Finds the messages that duplicate an earlier one's type in another file, and maps each to that earlier one. */
export function duplicatesAmong(messages: readonly Entry[]): Map<Entry, Entry> {
  const namesakes = new Map<string, Entry[]>();
  const repeats = new Map<Entry, Entry>();
  for (const entry of messages) {
    const { type, schema } = entry;
    if (!schema || type.fullName === "") continue;
    const earlier = namesakes.get(type.fullName) ?? [];
    const first = earlier.find((one) => checkedDigest(one.schema!) === checkedDigest(schema));
    if (first) repeats.set(entry, first);
    else namesakes.set(type.fullName, [...earlier, entry]);
  }
  return repeats;
}

/**
 * Chooses a name for each entry that is not in `taken`, ignoring case. It tries the short name, and then the full name,
 * the file's name and the file's path. The names are added to `taken`, in lower case.
 */
export function uniqueNames(entries: readonly Entry[], taken: Set<string>): Map<Entry, string> {
  const usable = (name: string): string => (protocolNameProblem(name) ? asProtocolName(name) : name);
  const ways: ((entry: Entry) => string)[] = [
    ({ shortName }) => usable(shortName),
    ({ type, shortName }) => usable(type.fullName || shortName),
    ({ type }) => asProtocolName(parse(type.path).name),
    ({ type, shortName }) => asProtocolName(`${parse(type.path).name}-${shortName}`),
    ({ type, shortName }) => asProtocolName(`${parse(parse(type.path).dir).base}-${shortName}`),
  ];
  const names = new Map<Entry, string>();
  for (const way of ways) {
    const wanted = entries.filter((entry) => !names.has(entry)).map((entry) => [entry, way(entry)] as const);
    const uses = countsOf(wanted.map(([, name]) => name.toLowerCase()));
    for (const [entry, name] of wanted) {
      if (uses.get(name.toLowerCase()) !== 1 || taken.has(name.toLowerCase())) continue;
      names.set(entry, name);
      taken.add(name.toLowerCase());
    }
  }
  for (const [index, entry] of entries.entries()) {
    if (names.has(entry)) continue;
    let name = `${usable(entry.shortName)}_${index + 1}`;
    while (taken.has(name.toLowerCase())) name += "_";
    names.set(entry, name);
    taken.add(name.toLowerCase());
  }
  return names;
}

type Position = Partial<Location>;

/** Finds the entry whose declaration holds a place. */
export class Owners {
  private readonly byFile: ReadonlyMap<string | undefined, Entry[]>;
  private readonly byPlace = new Map<string | undefined, Map<string, Entry>>();

  constructor(entries: readonly Entry[]) {
    const outermost = entries.filter(({ type }) => !type.isNested);
    this.byFile = groupBy(outermost, ({ type }) => type.json.location.file);
  }

  at({ file, line, column }: Position): Entry | undefined {
    const entries = this.byFile.get(file) ?? [];
    if (entries.length < 2) return entries[0];
    let places = this.byPlace.get(file);
    if (!places) this.byPlace.set(file, (places = placesOf(entries)));
    return places.get(`${line}:${column}`);
  }
}

function placesOf(entries: readonly Entry[]): Map<string, Entry> {
  const places = new Map<string, Entry>();
  for (const entry of entries) {
    const nodes: Json[] = [entry.type.json];
    // The list grows as it is walked.
    for (const node of nodes) {
      const members = membersOf(node);
      for (const { location } of [node, ...members]) places.set(`${location.line}:${location.column}`, entry);
      for (const child of [...itemsOf(node), ...members.map(({ value }) => value)]) nodes.push(child);
    }
  }
  return places;
}

/** Reports each problem once, however many types meet it, under the type whose declaration holds it. */
export function invalidSchemas(checked: readonly SourceFile[], entries: readonly Entry[]): Finding[] {
  const owners = new Owners(entries);
  const findings = new Map<string, Finding>();
  for (const problem of checked.flatMap(({ problems }) => problems)) {
    findings.set(formatLocation(problem.location), findingOf(problem));
  }
  for (const entry of entries) {
    for (const problem of entry.problems) {
      const place = formatLocation(problem.location);
      const owner = owners.at(problem.location);
      if (findings.has(place) && owner !== entry) continue;
      const own = owner === entry ? problem : { ...problem, path: "" };
      findings.set(place, findingOf(own, owner && { protocol: owner.shortName }));
    }
  }
  return [...findings.values()];
}
