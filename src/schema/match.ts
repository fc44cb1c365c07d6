// Matches the fields, branches and names of a reader's schema with those of a writer's.
import { MAX_NAMESAKES } from "./limits.js";
import type { Field, NamedSchema, RecordSchema, Schema, UnionSchema } from "./model.js";
import { isAnonymous, isNamed, symbolIndexesOf } from "./model.js";
import { qualify } from "./names.js";

const PROMOTIONS: Readonly<Partial<Record<Schema["type"], readonly Schema["type"][]>>> = {
  int: ["long", "float", "double"],
  long: ["float", "double"],
  float: ["double"],
  string: ["bytes"],
  bytes: ["string"],
};

export function promotes(writer: Schema, reader: Schema): boolean {
  return PROMOTIONS[writer.type]?.includes(reader.type) ?? false;
}

/** An alias loses its leading dot in parsing, even where that is a stray one of the namespace that it names. */
function aliasesNaming({ fullName }: NamedSchema): string[] {
  return fullName.startsWith(".") ? [fullName, qualify(fullName, "")] : [fullName];
}

export function namesMatch(reader: NamedSchema, writer: NamedSchema): boolean {
  if (reader.name === writer.name || isAnonymous(writer)) return true;
  return aliasesNaming(writer).some((alias) => reader.aliases.includes(alias));
}

const fieldIndexes = new WeakMap<RecordSchema, Map<string, number>>();

function fieldIndexesOf(record: RecordSchema): Map<string, number> {
  let indexes = fieldIndexes.get(record);
  if (!indexes) fieldIndexes.set(record, (indexes = new Map(record.fields.map(({ name }, index) => [name, index]))));
  return indexes;
}

export function fieldNamed(record: RecordSchema, name: string): Field | undefined {
  const index = fieldIndexesOf(record).get(name);
  return index === undefined ? undefined : record.fields[index];
}

/**
 * For each of the writer's fields, the reader's field that takes its value. An alias renames the writer's field, so it
 * wins over a reader's field that reuses the old name; but a field that the writer has by name ignores its aliases.
 */
export function matchFields(reader: Pick<RecordSchema, "fields">, writer: RecordSchema): (Field | undefined)[] {
  const indexes = fieldIndexesOf(writer);
  const matches = new Array<Field | undefined>(writer.fields.length).fill(undefined);
  const renamed: Field[] = [];
  for (const field of reader.fields) {
    const index = indexes.get(field.name);
    if (index !== undefined) matches[index] = field;
    else if (field.aliases.length > 0) renamed.push(field);
  }
  for (const field of renamed) {
    const index = field.aliases.map((alias) => indexes.get(alias)).find((found) => found !== undefined);
    if (index !== undefined) matches[index] = field;
  }
  return matches;
}

interface BranchIndex {
  readonly exact: Map<string, number>;
  /** These two are keyed by the kind of type and the name. */
  readonly byAlias: Map<string, number[]>;
  readonly byShortName: Map<string, number[]>;
}
const branchIndexes = new WeakMap<UnionSchema, BranchIndex>();

function branchIndexOf(union: UnionSchema): BranchIndex {
  const known = branchIndexes.get(union);
  if (known) return known;
  const index: BranchIndex = { exact: new Map(), byAlias: new Map(), byShortName: new Map() };
  const add = (to: Map<string, number[]>, key: string, position: number): void => {
    const positions = to.get(key);
    if (!positions) to.set(key, [position]);
    else if (positions.length < MAX_NAMESAKES) positions.push(position);
  };
  union.branches.forEach((branch, position) => {
    index.exact.set(isNamed(branch) ? branch.fullName : ` ${branch.type}`, position);
    if (!isNamed(branch)) return;
    add(index.byShortName, `${branch.type} ${branch.name}`, position);
    for (const alias of branch.aliases) add(index.byAlias, `${branch.type} ${alias}`, position);
  });
  branchIndexes.set(union, index);
  return index;
}

/** The branches that could take a writer's type, best first: the same type or full name, alias, short name, promotion. */
function candidateBranches(reader: UnionSchema, writer: Schema): number[] {
  const { exact, byAlias, byShortName } = branchIndexOf(reader);
  const same = exact.get(isNamed(writer) ? writer.fullName : ` ${writer.type}`);
  if (same !== undefined && reader.branches[same]!.type === writer.type) return [same];
  if (!isNamed(writer)) {
    const promoted = reader.branches.findIndex((branch) => promotes(writer, branch));
    return promoted < 0 ? [] : [promoted];
  }
  const { type, name } = writer;
  const aliased = aliasesNaming(writer).flatMap((alias) => byAlias.get(`${type} ${alias}`) ?? []);
  const namesakes = [...aliased, ...(byShortName.get(`${type} ${name}`) ?? [])];
  if (namesakes.length > 0 || !isAnonymous(writer)) return namesakes;
  // With no name to go by, a choice among several would be a guess.
  const ofKind = reader.branches.flatMap((branch, position) => (branch.type === type ? [position] : []));
  return ofKind.length === 1 ? ofKind : [];
}

/** Whether the types match, looking into `levels` of records. */
function fits(reader: Schema, writer: Schema, levels: number): boolean {
  if (writer.type === "union") return writer.branches.every((branch) => fits(reader, branch, levels));
  if (reader.type === "union") {
    return candidateBranches(reader, writer).some((position) => fits(reader.branches[position]!, writer, levels));
  }
  if (reader.type === "array" && writer.type === "array") return fits(reader.items, writer.items, levels);
  if (reader.type === "map" && writer.type === "map") return fits(reader.values, writer.values, levels);
  if (reader.type !== writer.type) return promotes(writer, reader);
  if (isNamed(reader) && isNamed(writer) && !namesMatch(reader, writer)) return false;
  if (reader.type === "fixed" && writer.type === "fixed") return reader.size === writer.size;
  if (reader.type === "enum" && writer.type === "enum") {
    const symbols = symbolIndexesOf(reader);
    return reader.default !== undefined || writer.symbols.every((symbol) => symbols.has(symbol));
  }
  if (reader.type !== "record" || writer.type !== "record" || levels === 0) return true;
  const matches = matchFields(reader, writer);
  const matched = new Set(matches);
  return (
    reader.fields.every((field) => field.default !== undefined || matched.has(field)) &&
    matches.every((field, index) => !field || fits(field.type, writer.fields[index]!.type, levels - 1))
  );
}

/** Where only a short name or an alias matches and several branches have it, the first whose own fields fit wins. */
export function matchBranch(reader: UnionSchema, writer: Schema): number | undefined {
  const candidates = candidateBranches(reader, writer);
  if (candidates.length < 2) return candidates[0];
  return candidates.find((position) => fits(reader.branches[position]!, writer, 1)) ?? candidates[0];
}
