// Guesses what was renamed or replaced. The guesses shape messages and warnings, never a verdict. Only names and docs
// count as evidence; the position of a field or a branch does not.
import { describeType } from "../../schema/describe.js";
import { promotes } from "../../schema/match.js";
import { type Field, isNamed, type NamedSchema, type RecordSchema, type Schema } from "../../schema/model.js";
import { branchesOf } from "./place.js";
import { docKeys, docsDisagree, type Heuristic, pairUp, similarityHeuristics, uniqueAmong } from "./similarity.js";

const valueTypesOf = (schema: Schema): Schema[] => branchesOf(schema).filter(({ type }) => type !== "null");

/** Whether two fields have similar types. A rename often comes with a field made optional or a number made wider. */
function holdSameValues({ type: a }: Field, { type: b }: Field): boolean {
  const isLike = (one: Schema, other: Schema): boolean =>
    describeType(one) === describeType(other) || promotes(one, other) || promotes(other, one);
  const [first, second] = [valueTypesOf(a), valueTypesOf(b)];
  return first.length === second.length && first.every((one, index) => isLike(one, second[index]!));
}

const NONE: ReadonlyMap<Field, Field> = new Map();

/** Maps the reader's absent fields to the writer's skipped fields that they look like. */
export function renamedFields(
  reader: RecordSchema,
  writer: RecordSchema,
  absent: readonly Field[],
  skipped: readonly Field[],
): ReadonlyMap<Field, Field> {
  if (absent.length === 0 || skipped.length === 0) return NONE;
  return pairUp(absent, skipped, [
    { keys: (field) => [field.name], writerKeys: (field) => field.aliases },
    ...similarityHeuristics(holdSameValues, uniqueAmong<Field>([reader.fields, writer.fields], docKeys)),
  ]);
}

function memberNames(schema: NamedSchema): readonly string[] {
  if (schema.type === "record") return schema.fields.map((field) => field.name);
  return schema.type === "enum" ? schema.symbols : [];
}

/**
 * Matches types most of whose fields or symbols have the same names. Names that a third branch has as well, such as the
 * id and the time of every event, do not count.
 */
function memberHeuristic(unions: readonly (readonly NamedSchema[])[]): Heuristic<NamedSchema> {
  const isOwn = uniqueAmong(
    unions.map((union) => union.flatMap(memberNames)),
    (name) => [name],
  );
  const ownNames = (schema: NamedSchema): string[] => memberNames(schema).filter(isOwn);
  const areAlike = (a: NamedSchema, b: NamedSchema): boolean => {
    const [known, others] = [new Set(memberNames(a)), memberNames(b)];
    const shared = others.filter((name) => known.has(name));
    return a.type === b.type && 2 * shared.length > Math.max(known.size, others.length) && !docsDisagree(a, b);
  };
  return { keys: ownNames, confirm: (candidates) => candidates.filter((pair) => areAlike(...pair)) };
}

function namedBranches(schema: Schema, indexes: Iterable<number>): Map<NamedSchema, number> {
  const branches = branchesOf(schema);
  return new Map(
    [...indexes].flatMap((index) => (isNamed(branches[index]!) ? [[branches[index], index] as const] : [])),
  );
}

/** Returns the index of the only branch that is not null, if there is just one. */
function soleValueBranch(schema: Schema): number | undefined {
  const branches = branchesOf(schema);
  const values = branches.length <= 2 ? valueTypesOf(schema) : [];
  return values.length === 1 ? branches.indexOf(values[0]!) : undefined;
}

/** Maps the writer's `unmatched` branches to those of the reader's `unused` branches that replaced them. */
export function replacedBranches(
  reader: Schema,
  writer: Schema,
  unused: readonly number[],
  unmatched: readonly number[],
): Map<number, number> {
  if (unused.length === 0 || unmatched.length === 0) return new Map();
  if (reader.type !== "union" && writer.type !== "union") return new Map([[0, 0]]);
  // Where each side has one type, optional or not, the slot's type has changed, and that is no guess.
  const [to, from] = [soleValueBranch(reader), soleValueBranch(writer)];
  if (to !== undefined && from !== undefined) {
    return new Map(unused.includes(to) && unmatched.includes(from) ? [[from, to]] : []);
  }
  const [read, written] = [namedBranches(reader, unused), namedBranches(writer, unmatched)];
  const unions = [reader, writer].map((union) => branchesOf(union).filter(isNamed));
  const pairs = pairUp<NamedSchema>(
    [...read.keys()],
    [...written.keys()],
    [
      { keys: (type) => [type.fullName], writerKeys: (type) => type.aliases },
      { keys: (type) => [type.name] },
      ...similarityHeuristics<NamedSchema>((a, b) => a.type === b.type, uniqueAmong(unions, docKeys)),
      memberHeuristic(unions),
    ],
  );
  return new Map(Array.from(pairs, ([one, other]) => [written.get(other)!, read.get(one)!]));
}
