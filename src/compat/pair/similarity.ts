// Pairs the fields or types that one schema lost with those that another gained, by the similarity of names and docs.
// Candidates are found through hash keys, so that hundreds of renames in one record do not take quadratic time.
import { distance } from "fastest-levenshtein";
import { countsOf, groupByEach } from "../../schema/groups.js";
import { asAvroName } from "../../schema/names.js";

/** A field or a named type. */
export interface Named {
  readonly name: string;
  readonly doc: string | undefined;
}

export type Pair<T> = readonly [reader: T, writer: T];

/** One kind of evidence for a rename. Items that share a key are candidates, and `confirm` picks the true ones. */
export interface Heuristic<T> {
  readonly keys: (item: T) => readonly string[];
  /** The keys of the writer's items, if they differ from `keys`. */
  readonly writerKeys?: (item: T) => readonly string[];
  readonly confirm?: (candidates: readonly Pair<T>[]) => readonly Pair<T>[];
}

/** A key is ignored if more than this many of the writer's items have it. */
const MAX_PER_KEY = 24;
/** A name of more words is compared only as a whole. */
const MAX_WORDS = 12;
/** If one word replaces another in this many names, a convention has changed, as from "Sigma" to "Err". */
const MIN_CONVENTION_USES = 3;
/** Names that share this many words are similar, even if they differ in one more. */
const MIN_SHARED_WORDS = 3;

function candidatesOf<T>(
  readers: Iterable<T>,
  writers: Iterable<T>,
  { keys, writerKeys = keys }: Heuristic<T>,
): Pair<T>[] {
  const written = groupByEach(writers, writerKeys);
  if (written.size === 0) return [];
  const candidates: Pair<T>[] = [];
  for (const reader of readers) {
    let partners: Set<T> | undefined;
    for (const key of keys(reader)) {
      const others = written.get(key);
      if (others && others.length <= MAX_PER_KEY) for (const other of others) (partners ??= new Set()).add(other);
    }
    for (const writer of partners ?? []) candidates.push([reader, writer]);
  }
  return candidates;
}

/** Maps the reader's items to the writer's, trying the heuristics in order. An item that is like several gets none. */
export function pairUp<T>(
  readers: readonly T[],
  writers: readonly T[],
  heuristics: readonly Heuristic<T>[],
): Map<T, T> {
  const pairs = new Map<T, T>();
  const [read, written] = [new Set(readers), new Set(writers)];
  for (const heuristic of heuristics) {
    if (read.size === 0 || written.size === 0) break;
    const candidates = candidatesOf(read, written, heuristic);
    if (candidates.length === 0) continue;
    const alike = heuristic.confirm?.(candidates) ?? candidates;
    const counts = countsOf(alike.flat());
    for (const [reader, writer] of alike) {
      if (counts.get(reader) !== 1 || counts.get(writer) !== 1) continue;
      pairs.set(reader, writer);
      read.delete(reader);
      written.delete(writer);
    }
  }
  return pairs;
}

/** Caches a result for each item, since one field is compared with those of many versions. */
function perItem<Result extends object>(compute: (item: Named) => Result): (item: Named) => Result {
  const known = new WeakMap<Named, Result>();
  return (item) => {
    let result = known.get(item);
    if (!result) known.set(item, (result = compute(item)));
    return result;
  };
}

/** Splits text into lower-case words: `parseHTTPHeader_v2` gives parse, http, header, v and 2. */
function wordsOf(text: string): string[] {
  const words = text.match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{M}]+|[\p{L}\p{M}]+|\p{N}+/gu) ?? [];
  return words.map((word) => word.toLowerCase());
}

const STOP_WORDS = new Set(
  "a an and any are as at be by field for from has if in is it its of on or that the this to was when where which with".split(
    " ",
  ),
);
const PLACEHOLDER = /^(todo|tbd|fixme|deprecated|reserved|unused|optional|required|none|n a)\b|^type inferred from /;

const nameWords = perItem(({ name }) => wordsOf(name));
const docWords = perItem(({ doc }) => {
  const words = wordsOf(doc ?? "");
  return PLACEHOLDER.test(words.join(" ")) ? [] : words;
});
const docTerms = perItem((item) => new Set(docWords(item).filter((word) => !STOP_WORDS.has(word))));

/** Whether both have a doc, and the two have little in common. */
export function docsDisagree(a: Named, b: Named): boolean {
  const [one, other] = [docTerms(a), docTerms(b)];
  return 3 * [...one].filter((term) => other.has(term)).length < Math.min(one.size, other.size);
}

/** Returns the doc without its layout and punctuation, or nothing if it has no meaningful words. */
export const docKeys = perItem((item) => (docTerms(item).size > 0 ? [docWords(item).join(" ")] : []));

const byLength = (a: string, b: string): [string, string] =>
  (a.length === b.length ? a < b : a.length < b.length) ? [a, b] : [b, a];
const isNumber = (word: string): boolean => /\p{N}/u.test(word);
const sortedLetters = (word: string): string => word.split("").sort().join("");

/**
 * Whether `short` is the start of `long`, or some of its consonants: "desc" for "description", "qty" for "quantity".
 */
function abbreviates(short: string, long: string): boolean {
  // A longer prefix is often a word of its own, as "count" is of "country".
  if (long.startsWith(short)) return short.length <= 4 || /^e?s$/.test(long.slice(short.length));
  if (/[aeiou]/.test(short.slice(1))) return false;
  let matched = 0;
  for (const letter of long) if (letter === short[matched]) matched++;
  return matched === short.length;
}

/** Whether one letter is wrong or two are swapped. Short words are exempt, since "price" and "prize" are both words. */
function isTypo(short: string, long: string): boolean {
  if (long.length < 6 || long.startsWith(short)) return false;
  const edits = distance(short, long);
  return edits === 1 || (edits === 2 && sortedLetters(short) === sortedLetters(long));
}

/** Whether two names with the same initials have the same words, but for abbreviations, plurals and typos. */
function spellSameWords([a, b]: Pair<Named>): boolean {
  const others = nameWords(b);
  // A shorter abbreviation is enough when other words agree too.
  const least = others.length > 1 ? 2 : 3;
  return nameWords(a).every((word, index) => {
    const [short, long] = byLength(word, others[index]!);
    return short === long || (short.length >= least && (abbreviates(short, long) || isTypo(short, long)));
  });
}

const wholeName = perItem((item) => [nameWords(item).join("")].filter(Boolean));

const plainNames = perItem(({ name }) =>
  [name, name.replaceAll("ß", "ss")].map((one) => asAvroName(one).replaceAll("_", "").toLowerCase()).filter(Boolean),
);

/** Returns the first letter of each word. A number stays whole, since it tells the members of a series apart. */
const initials = perItem((item) =>
  wholeName(item).map(() =>
    nameWords(item)
      .map((word) => (isNumber(word) ? word : word[0]))
      .join(" "),
  ),
);

const wordIndexes = (item: Named): number[] => (nameWords(item).length > MAX_WORDS ? [] : [...nameWords(item).keys()]);

/** Returns the name with `*` for each word in turn, but never for a number or for its only word. */
const gappedNames = perItem((item) => {
  const words = nameWords(item);
  return wordIndexes(item).flatMap((at) =>
    words.length === 1 || isNumber(words[at]!) ? [] : words.with(at, "*").join(" "),
  );
});

/** Returns the two words in which names with a common gapped name differ, the shorter first. */
function swappedWords([reader, writer]: Pair<Named>): [string, string] {
  const [read, written] = [nameWords(reader), nameWords(writer)];
  const at = Math.max(
    0,
    read.findIndex((word, index) => word !== written[index]),
  );
  return byLength(read[at]!, written[at]!);
}

/** Picks the renames among names that differ in one word. Most are not renames, as with "createdAt" and "updatedAt". */
function renamesAmongSwaps<T extends Named>(candidates: readonly Pair<T>[]): Pair<T>[] {
  const counts = countsOf(candidates.map((pair) => swappedWords(pair).join()));
  return candidates.filter((pair) => {
    const [short, long] = swappedWords(pair);
    if (short.length < 3 && !long.startsWith(short)) return false;
    const shared = nameWords(pair[0]).filter((word) => word.length > 1).length - 1;
    return shared >= MIN_SHARED_WORDS || counts.get(`${short},${long}`)! >= MIN_CONVENTION_USES;
  });
}

/** Matches names of which one is the other with `added` adjacent words inserted, up to half of its words. */
function insertionHeuristic(added: number): {
  keys: (item: Named) => string[];
  holds: (pair: Pair<Named>) => boolean;
} {
  const shortened = perItem((item) => {
    const words = nameWords(item);
    const terms = (some: readonly string[]): number => some.filter((word) => !STOP_WORDS.has(word)).length;
    return wordIndexes(item)
      .filter((at) => at + added <= words.length)
      .map((at) => words.toSpliced(at, added))
      .flatMap((rest) => (2 * terms(rest) >= terms(words) && rest.join("").length > 1 ? rest.join("") : []));
  });
  return {
    keys: perItem((item) => [...wholeName(item), ...shortened(item)]),
    holds: ([a, b]) => shortened(a).includes(wholeName(b)[0]!) || shortened(b).includes(wholeName(a)[0]!),
  };
}

const INSERTIONS = [1, 2].map(insertionHeuristic);

/** Whether one doc is the other with a remark added. */
function extendsDoc([a, b]: Pair<Named>): boolean {
  const [short, long] = byLength(docKeys(a)[0]!, docKeys(b)[0]!);
  return long.startsWith(`${short} `);
}

const OPENING_TERMS = 4;
const docOpenings = perItem((item) =>
  docTerms(item).size < OPENING_TERMS ? [] : [[...docTerms(item)].slice(0, OPENING_TERMS).join(" ")],
);

/**
 * Returns the heuristics for similar names and docs, the surest first. `fits` says whether one item could be the other
 * at all. `isOwnDoc` says whether an item's doc is more than boilerplate that its neighbours have too.
 */
export function similarityHeuristics<T extends Named>(
  fits: (reader: T, writer: T) => boolean,
  isOwnDoc: (item: T) => boolean,
): Heuristic<T>[] {
  const fitting = (candidates: readonly Pair<T>[]): Pair<T>[] => candidates.filter((pair) => fits(...pair));
  const documented = (candidates: readonly Pair<T>[]): Pair<T>[] =>
    fitting(candidates).filter((pair) => pair.every(isOwnDoc));
  const plausible = (candidates: readonly Pair<T>[]): Pair<T>[] =>
    fitting(candidates).filter((pair) => !docsDisagree(...pair));
  return [
    { keys: wholeName, confirm: fitting },
    // An invalid name may have been corrected.
    { keys: plainNames, confirm: fitting },
    { keys: docKeys, confirm: documented },
    { keys: initials, confirm: (all) => plausible(all.filter(spellSameWords)) },
    ...INSERTIONS.map(({ keys, holds }): Heuristic<T> => ({ keys, confirm: (all) => plausible(all.filter(holds)) })),
    { keys: gappedNames, confirm: (all) => renamesAmongSwaps(plausible(all)) },
    { keys: docOpenings, confirm: (all) => documented(all.filter(extendsDoc)) },
  ];
}

/** Returns a test of whether an item's keys are unique in each list. The lists are indexed on the first call. */
export function uniqueAmong<T>(
  lists: readonly (readonly T[])[],
  keysOf: (item: T) => readonly string[],
): (item: T) => boolean {
  let groups: Map<string, T[]>[] | undefined;
  return (item) => {
    groups ??= lists.map((list) => groupByEach(list, keysOf));
    return groups.every((group) => keysOf(item).every((key) => (group.get(key)?.length ?? 0) <= 1));
  };
}
