// A second, independent statement of Avro's resolution rules, on values. Proofs compare the codecs with it, so it must
// share no code with them or with the plan. It imports only the data model, and a test checks that.
import { compoundDatum, scalarDatum } from "../schema/datum.js";
import type {
  CompoundDatum,
  Datum,
  Field,
  NamedSchema,
  RecordSchema,
  ScalarDatum,
  Schema,
  UnionSchema,
} from "../schema/model.js";

/** The result when the reader cannot read the datum. */
export interface Refusal {
  readonly kind: "refusal";
  readonly reason: string;
  /** The innermost of the writer's types that fails. */
  readonly writer: Schema;
  /** This is false if the types agree and only the content fails: bytes that are not UTF-8, read as a string. */
  readonly isBreak: boolean;
}

const PROMOTIONS: Readonly<Partial<Record<Schema["type"], readonly Schema["type"][]>>> = {
  int: ["long", "float", "double"],
  long: ["float", "double"],
  float: ["double"],
  string: ["bytes"],
  bytes: ["string"],
};
const MAX_NAMESAKES = 32;
const UTF8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Resolves a datum that `writer` wrote into a datum of `reader`. */
export function resolveDatum(reader: Schema, writer: Schema, datum: Datum): Datum | Refusal {
  if (writer.type === "union") {
    const held = (datum as CompoundDatum).children[0]!;
    return resolveDatum(reader, held.schema, held);
  }
  if (reader.type === "union") {
    const branch = branchFor(reader, writer);
    if (!branch) return refusal(writer, `no branch takes ${nameOf(writer)}`);
    const held = resolveDatum(branch, writer, datum);
    return held.kind === "refusal" ? held : compoundDatum(reader, [held]);
  }
  if (!matches(reader, writer)) return refusal(writer, `${nameOf(writer)} does not match ${nameOf(reader)}`);
  if (datum.kind === "scalar") return resolveScalar(reader as ScalarDatum["schema"], datum);

  const children: Datum[] = [];
  if (reader.type === "record") {
    const sources = sourcesOf(reader, writer as RecordSchema);
    for (let index = 0; index < sources.length; index++) {
      const field = reader.fields[index]!;
      const written = sources[index]! < 0 ? undefined : datum.children[sources[index]!];
      const value = written ? resolveDatum(field.type, written.schema, written) : field.default;
      if (!value) return refusal(writer, `${reader.name}.${field.name} is not written and has no default`);
      if (value.kind === "refusal") return value;
      children.push(value);
    }
    return compoundDatum(reader, children);
  }
  for (const item of datum.children) {
    const value = resolveDatum(itemsOf(reader)!, item.schema, item);
    if (value.kind === "refusal") return value;
    children.push(value);
  }
  return compoundDatum(reader as CompoundDatum["schema"], children, [...datum.keys]);
}

function resolveScalar(reader: ScalarDatum["schema"], { schema: writer, value }: ScalarDatum): Datum | Refusal {
  if (reader.type === "enum") {
    const symbol = reader.symbols.includes(value as string) ? value : reader.default;
    if (symbol === undefined) return refusal(writer, `${reader.name} has no symbol ${value as string}, and no default`);
    return scalarDatum(reader, symbol);
  }
  const [read, written] = [reader.logicalType, writer.type === "enum" ? undefined : writer.logicalType];
  if (read?.name === "decimal" && written?.name === "decimal") {
    const holdsAll = read.scale === written.scale && read.precision >= written.precision;
    if (!holdsAll) return refusal(writer, "the reader's decimal has another scale, or fewer digits");
  }
  if (reader.type === writer.type) return scalarDatum(reader, value);
  switch (reader.type) {
    case "long":
      return scalarDatum(reader, BigInt(value as number));
    case "float":
      return scalarDatum(reader, nearestFloat(BigInt(value as number | bigint)));
    case "double":
      return scalarDatum(reader, Number(value));
    case "bytes":
      return scalarDatum(reader, Uint8Array.from(new TextEncoder().encode(value as string)));
    default:
      try {
        return scalarDatum(reader, UTF8.decode(value as Uint8Array));
      } catch {
        return { ...refusal(writer, "the bytes are not UTF-8"), isBreak: false };
      }
  }
}

/** Rounds once, to 24 bits and ties to even. Going through a double would round twice. */
function nearestFloat(whole: bigint): number {
  if (whole < 0n) return -nearestFloat(-whole);
  const unit = 1n << BigInt(Math.max(whole.toString(2).length - 24, 0));
  const [mantissa, twiceRest] = [whole / unit, (whole % unit) * 2n];
  const isUp = twiceRest > unit || (twiceRest === unit && mantissa % 2n === 1n);
  return Number((isUp ? mantissa + 1n : mantissa) * unit);
}

/** Whether two types match, whatever they hold. */
function matches(reader: Schema, writer: Schema): boolean {
  if (reader.type !== writer.type) return PROMOTIONS[writer.type]?.includes(reader.type) ?? false;
  if (reader.type === "fixed" && writer.type === "fixed" && reader.size !== writer.size) return false;
  if (!("name" in reader && "name" in writer)) return true;
  return reader.name === writer.name || hasAliasFor(reader, writer);
}

/** Parsing strips an alias's leading dot, even if the writer's namespace really starts with one, so both are tried. */
function hasAliasFor({ aliases }: NamedSchema, { fullName }: NamedSchema): boolean {
  return aliases.includes(fullName.replace(/^\./, "")) || aliases.includes(fullName);
}

/**
 * Picks the branch of the same type or full name; else by alias or short name, preferring one that fits; else by
 * promotion.
 */
const branchFor = memoizeLastReader(({ branches }: UnionSchema, writer: Schema): Schema | undefined => {
  const alike = branches.filter((branch) => branch.type === writer.type);
  if (!("name" in writer)) return alike[0] ?? branches.find((branch) => matches(branch, writer));
  const named = alike as NamedSchema[];
  const namesakes = [
    ...named.filter((branch) => hasAliasFor(branch, writer)).slice(0, MAX_NAMESAKES),
    ...named.filter((branch) => branch.name === writer.name).slice(0, MAX_NAMESAKES),
  ];
  const same = named.find((branch) => branch.fullName === writer.fullName);
  return same ?? namesakes.find((branch) => fits(branch, writer, true)) ?? namesakes[0];
});

/** Whether every value of a type matches. A record is judged by its own fields, and records within it by name. */
function fits(reader: Schema, writer: Schema, byFields: boolean): boolean {
  if (writer.type === "union") return writer.branches.every((branch) => fits(reader, branch, false));
  if (reader.type === "union") return reader.branches.some((branch) => fits(branch, writer, false));
  if (!matches(reader, writer)) return false;
  if (reader.type === "enum" && writer.type === "enum") {
    return reader.default !== undefined || writer.symbols.every((symbol) => reader.symbols.includes(symbol));
  }
  if (reader.type === "record" && writer.type === "record" && byFields) {
    return sourcesOf(reader, writer).every((source, index) => {
      const [field, written] = [reader.fields[index]!, writer.fields[source]];
      return written ? fits(field.type, written.type, false) : field.default !== undefined;
    });
  }
  const items = itemsOf(reader);
  return !items || fits(items, itemsOf(writer)!, false);
}

/**
 * Returns, for each of the reader's fields, the position of the writer's field that fills it, or -1. A field matches by
 * its name if the writer has that, or else by an alias. An alias renames the writer's field, so no other field can
 * match it.
 */
const sourcesOf = memoizeLastReader((reader: RecordSchema, writer: RecordSchema): number[] => {
  const positions = new Map(writer.fields.map(({ name }, position) => [name, position]));
  const sought = ({ name, aliases }: Field): string => [name, ...aliases].find((one) => positions.has(one)) ?? name;
  const renamed = new Map(reader.fields.filter((one) => sought(one) !== one.name).map((one) => [sought(one), one]));
  return reader.fields.map((field) => {
    const name = sought(field);
    return (renamed.get(name) ?? field) === field ? (positions.get(name) ?? -1) : -1;
  });
});

/** Caches each writer's result for the last reader only, since proofs take very many readers, one at a time. */
function memoizeLastReader<R extends Schema, W extends Schema, T>(answer: (reader: R, writer: W) => T): typeof answer {
  const known = new WeakMap<W, { reader: R; found: T }>();
  return (reader, writer) => {
    let last = known.get(writer);
    if (last?.reader !== reader) known.set(writer, (last = { reader, found: answer(reader, writer) }));
    return last.found;
  };
}

function itemsOf(schema: Schema): Schema | undefined {
  return schema.type === "array" ? schema.items : schema.type === "map" ? schema.values : undefined;
}

function nameOf(schema: Schema): string {
  if (schema.type === "fixed") return `${schema.name} of ${schema.size} bytes`;
  return "name" in schema ? `${schema.type} ${schema.name}` : schema.type;
}

function refusal(writer: Schema, reason: string): Refusal {
  return { kind: "refusal", reason, writer, isBreak: true };
}
