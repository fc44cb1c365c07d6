// Gives ids to types, fields and branches, so that the checker can skip what two versions share. Equal ids mean the
// same meaning and the same Connect types. Different ids prove nothing, so those parts are resolved and checked.
import { connectText } from "./connect.js";
import { describeLogicalType } from "./describe.js";
import { datumDigest } from "./meaning.js";
import { measure } from "./measure.js";
import { type Field, type NamedSchema, type RecordSchema, type Schema, tagsOf, type UnionSchema } from "./model.js";

/** The table is emptied at this many characters, so that a server's memory is bounded. Numbers are never used again. */
const MAX_REMEMBERED = 8_000_000;

const idsByText = new Map<string, number>();
const typeIds = new WeakMap<Schema, number>();
let remembered = 0;
let lastId = 0;

function intern(text: string): number {
  let id = idsByText.get(text);
  if (id === undefined) {
    if (remembered > MAX_REMEMBERED) {
      idsByText.clear();
      remembered = 0;
    }
    remembered += text.length;
    idsByText.set(text, (id = ++lastId));
  }
  return id;
}

/** Spells a type as a key. A named type may be used many times, so it is spelled as its id. */
function spell(schema: Schema): string {
  switch (schema.type) {
    case "record":
    case "enum":
    case "fixed":
      return String(idOf(schema));
    case "array":
      return `[${spell(schema.items)}]`;
    case "map":
      return `{${spell(schema.values)}}`;
    case "union":
      return `(${schema.branches.map(spell).join()})`;
    default:
      return (
        schema.type + (schema.logicalType ? ` ${describeLogicalType(schema.logicalType)}` : "") + connectText(schema)
      );
  }
}

function contentOf(named: NamedSchema): unknown {
  if (named.type === "record") return membersOf(named).inOrder;
  return named.type === "enum" ? [named.symbols, named.default] : [named.size, named.logicalType, connectText(named)];
}

/** Gives a named type's id. A type that reaches a recursive record shares its id with no other. */
export function idOf(named: NamedSchema): number {
  let id = typeIds.get(named);
  if (id === undefined) {
    const { type, fullName, aliases } = named;
    id = measure(named).cyclic ? ++lastId : intern(JSON.stringify([type, fullName, aliases, contentOf(named)]));
    typeIds.set(named, id);
  }
  return id;
}

export function sameMeaning(a: Schema, b: Schema): boolean {
  return spell(a) === spell(b);
}

function spellField({ name, aliases, type, default: value }: Field): string {
  return `${name.length}:${name}${aliases.length > 0 ? JSON.stringify(aliases) : ""}:${spell(type)}=${value ? datumDigest(value) : ""}`;
}

interface Members {
  readonly inOrder: readonly number[];
  /** Made when first needed. */
  indexes?: ReadonlyMap<number, number>;
}
const members = new WeakMap<Schema, Members>();

function membersOf(schema: RecordSchema | UnionSchema): Members {
  let known = members.get(schema);
  if (!known) {
    const inOrder =
      schema.type === "record"
        ? schema.fields.map((field) => intern(spellField(field)))
        : schema.branches.map((branch, index) =>
            intern(`<${JSON.stringify(tagsOf(schema)[index] ?? null)}>${spell(branch)}`),
          );
    members.set(schema, (known = { inOrder }));
  }
  return known;
}

function indexIn(members: Members, id: number): number | undefined {
  return (members.indexes ??= new Map(members.inOrder.map((one, index) => [one, index]))).get(id);
}

/** The indexes of the fields or branches of `schema` that `other` is not known to have in just the same form. */
export function unsharedMembers<T extends RecordSchema | UnionSchema>(schema: T, other: T): number[] {
  const { inOrder } = membersOf(schema);
  const others = membersOf(other);
  const unshared: number[] = [];
  // Members mostly keep their order, which saves looking them up.
  for (let index = 0, next = 0; index < inOrder.length; index++) {
    const id = inOrder[index]!;
    const found = next < others.inOrder.length && others.inOrder[next] === id ? next : indexIn(others, id);
    if (found === undefined) unshared.push(index);
    else next = found + 1;
  }
  return unshared;
}
