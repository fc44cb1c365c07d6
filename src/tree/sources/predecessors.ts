// Pairs each type with its predecessor in an earlier state of the files, across renames and moves.
import { basename, sep } from "node:path";
import { groupBy, groupByEach } from "../../schema/groups.js";
import { itemsOf, member, printJson, stringMember } from "../../schema/json.js";
import { namespaceOf, qualify, shortNameOf } from "../../schema/names.js";
import { type SourceType, subjectOfFile } from "./source-file.js";

/** Beyond this many candidates for a type, only the first are weighed, so that the cost stays linear. */
const MAX_CANDIDATES = 200;

export function aliasesOf({ json, fullName }: SourceType): string[] {
  return itemsOf(member(json, "aliases")).flatMap((alias) =>
    alias.kind === "string" ? qualify(alias.text, namespaceOf(fullName)) : [],
  );
}

/** Each field's name, with its type where asked, or else each symbol. */
function membersOf({ json }: SourceType, withTypes: boolean): string[] {
  const fields = itemsOf(member(json, "fields")).map((field) => {
    const type = withTypes ? member(field, "type") : undefined;
    return `${stringMember(field, "name") ?? ""}:${type ? printJson(type) : ""}`;
  });
  return [...fields, ...itemsOf(member(json, "symbols")).map(printJson)];
}

/**
 * Scores how alike two types are, or gives undefined if they are too different to be one type. Within one file or under
 * one short name, half of the fields' names must be shared. Otherwise most must be, and in files of different names
 * their types too, since unrelated events often share a few fields.
 */
function similarity(a: SourceType, b: SourceType): number | undefined {
  const common = (withTypes: boolean): number => {
    const others = new Set(membersOf(b, withTypes));
    return membersOf(a, withTypes).filter((one) => others.has(one)).length;
  };
  const [own, other] = [membersOf(a, false).length, membersOf(b, false).length];
  const [names, longer] = [common(false), Math.max(own, other)];
  // A fixed or an empty record has only its shape.
  if (longer === 0) return a.path === b.path && shapeOf(a) === shapeOf(b) ? 1 : undefined;
  const share = names / (own + other - names);
  if (a.path === b.path || shortNameOf(a.fullName) === shortNameOf(b.fullName)) return share >= 0.5 ? share : undefined;
  const isAlike = names / longer >= 0.75 && (basename(a.path) === basename(b.path) || common(true) / longer >= 0.6);
  return isAlike && names > 1 ? share : undefined;
}

function shapeOf({ json }: SourceType): string {
  const size = member(json, "size");
  return `${stringMember(json, "type") ?? ""} ${size ? printJson(size) : ""}`;
}

/** How many names the two paths have in common at their ends. */
function commonEnding({ path: a }: SourceType, { path: b }: SourceType): number {
  const [own, other] = [a.split(sep).reverse(), b.split(sep).reverse()];
  const differsAt = own.findIndex((name, index) => name !== other[index]);
  return differsAt < 0 ? own.length : differsAt;
}

type Keys = (type: SourceType) => readonly string[];

interface Round {
  /** A type's candidates are the earlier types that have one of its keys. */
  readonly keys: Keys;
  readonly earlierKeys?: Keys;
  /** Scores a candidate. The highest score wins, and undefined rules the candidate out. */
  readonly score?: (type: SourceType, earlier: SourceType) => number | undefined;
}

const named =
  (keys: Keys): Keys =>
  (type) =>
    type.fullName === "" ? [] : keys(type);
const declared =
  (keys: Keys): Keys =>
  (type) =>
    type.isNested ? [] : keys(type);

/** Gives the top-level types whose key no other top-level type has. */
function alone(types: readonly SourceType[], keyOf: (type: SourceType) => string): SourceType[] {
  const outermost = types.filter(({ isNested }) => !isNested);
  return [...groupBy(outermost, keyOf).values()].filter((same) => same.length === 1).flat();
}

/**
 * Pairs types one to one, by the best evidence first. Both lists hold all the types of their files. A rename is guessed
 * only between messages: for any other type, the messages that use it show whether a reader breaks.
 */
export function predecessors(
  types: readonly SourceType[],
  earlier: readonly SourceType[],
  isMessage: (type: SourceType) => boolean,
): Map<SourceType, SourceType> {
  const pairs = new Map<SourceType, SourceType>();
  const unpaired = new Set(earlier);
  const shortName = (type: SourceType): string => shortNameOf(type.fullName);
  const sole = new Set([types, earlier].flatMap((side) => alone(side, ({ path }) => path)));
  const unique = new Set([types, earlier].flatMap((side) => alone(side, shortName)));
  const soleMessages = new Set([types, earlier].flatMap((side) => alone(side.filter(isMessage), ({ path }) => path)));
  const isFileMessage = (type: SourceType): boolean => sole.has(type) && isMessage(type);
  const isOneOfAKind = (a: SourceType, b: SourceType): boolean =>
    unique.has(a) && unique.has(b) && (basename(a.path) === basename(b.path) || (isMessage(a) && isMessage(b)));
  const fullName = named((type) => [type.fullName]);
  const ofMessages = (keys: Keys): Keys => declared((type) => (isMessage(type) ? keys(type) : []));
  const rounds: Round[] = [
    // The type in a subject's file, or IDL's main schema, is always the successor of what was in that place.
    { keys: (type) => (sole.has(type) || type.isMain ? [subjectOfFile(type.path) ?? []].flat() : []) },
    { keys: (type) => (type.isMain ? [type.path] : []) },
    {
      keys: (type) => [`${type.path}\0${type.fullName}`],
      // A file's only message that is wrapped in another type, or unwrapped, changes what the file's messages are.
      score: (a, b) => ((a.isNested && isFileMessage(b)) || (b.isNested && isFileMessage(a)) ? undefined : 1),
    },
    { keys: declared((type) => [`${basename(type.path)}\0${type.fullName}`]) },
    { keys: declared(fullName) },
    { keys: declared(aliasesOf), earlierKeys: declared(fullName) },
    { keys: (type) => (sole.has(type) ? [type.path] : []) },
    { keys: (type) => [...fullName(type), ...aliasesOf(type)], earlierKeys: fullName },
    // Avro matches by short name, so a new namespace makes no new type. A name as common as Value needs more evidence.
    {
      keys: declared(named((type) => [shortName(type)])),
      score: (a, b) => (a.path === b.path ? 2 : isOneOfAKind(a, b) ? 1 : similarity(a, b)),
    },
    { keys: (type) => (soleMessages.has(type) ? [type.path] : []) },
    { keys: ofMessages((type) => [type.path]), score: similarity },
    { keys: ofMessages((type) => membersOf(type, false)), score: similarity },
  ];

  for (const { keys, earlierKeys = keys, score = commonEnding } of rounds) {
    if (unpaired.size === 0 || pairs.size === types.length) break;
    const byKey = groupByEach(unpaired, earlierKeys);
    const matches = types
      .filter((type) => !pairs.has(type))
      .flatMap((type) => {
        const candidates = new Set(keys(type).flatMap((key) => byKey.get(key)?.slice(0, MAX_CANDIDATES) ?? []));
        return Array.from(candidates, (other) => ({ type, other, score: score(type, other) ?? -1 }));
      });
    for (const { type, other } of matches.filter((one) => one.score >= 0).sort((a, b) => b.score - a.score)) {
      if (!pairs.has(type) && unpaired.delete(other)) pairs.set(type, other);
    }
  }
  return pairs;
}
