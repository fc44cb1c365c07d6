import type { Location } from "./error.js";
import type { Json } from "./json.js";

export const PRIMITIVE_TYPES = ["null", "boolean", "int", "long", "float", "double", "bytes", "string"] as const;
export type PrimitiveType = (typeof PRIMITIVE_TYPES)[number];

export type LogicalType =
  | { readonly name: "decimal"; readonly precision: number; readonly scale: number }
  | {
      readonly name:
        | "big-decimal"
        | "uuid"
        | "date"
        | "duration"
        | `time-${"millis" | "micros"}`
        | `${"" | "local-"}timestamp-${"millis" | "micros" | "nanos"}`;
    };

interface Declared {
  /** Where it is declared. A named type has one location, however often it is used. */
  readonly location: Location;
  /** The attributes that Avro does not define here. A whole number beyond 2^53 is a bigint. */
  readonly attributes: Readonly<Record<string, unknown>>;
  /** @internal */
  readonly json: Json;
}

interface Named {
  readonly name: string;
  /** Empty for the null namespace. */
  readonly namespace: string;
  readonly fullName: string;
  /** Full names. */
  readonly aliases: readonly string[];
  readonly doc: string | undefined;
  /** @internal */
  readonly flaws: readonly Flaw[];
}

export interface PrimitiveSchema extends Declared {
  readonly type: PrimitiveType;
  /** Undefined also where the declared one is unknown or invalid, which the specification says to ignore. */
  readonly logicalType: LogicalType | undefined;
}

export interface FixedSchema extends Declared, Named {
  readonly type: "fixed";
  readonly size: number;
  readonly logicalType: LogicalType | undefined;
}

export interface EnumSchema extends Declared, Named {
  readonly type: "enum";
  readonly symbols: readonly string[];
  /** The symbol that stands in for one that this enum lacks. */
  readonly default: string | undefined;
}

export interface ArraySchema extends Declared {
  readonly type: "array";
  readonly items: Schema;
}

export interface MapSchema extends Declared {
  readonly type: "map";
  readonly values: Schema;
}

export interface UnionSchema extends Declared {
  readonly type: "union";
  readonly branches: readonly Schema[];
}

export interface RecordSchema extends Declared, Named {
  readonly type: "record";
  readonly fields: readonly Field[];
  /** @internal Whether it is used within its own definition. Every cycle of types passes through such a record. */
  readonly recursive: boolean;
  /** @internal */
  readonly measure: Measure;
}

export interface Field extends Declared {
  readonly name: string;
  readonly type: Schema;
  readonly aliases: readonly string[];
  readonly doc: string | undefined;
  readonly order: "ascending" | "descending" | "ignore";
  /** @internal Undefined also where the declared one is invalid. */
  readonly default: Datum | undefined;
  /** @internal */
  readonly flaws: readonly Flaw[];
}

/** @internal */
export interface Measure {
  /** No value takes fewer bytes. Zero only for a type whose values take none. */
  readonly minSize: number;
  /** Levels of types, not counting those reached by recursion. */
  readonly height: number;
  /** Whether a recursive record can be reached. */
  readonly cyclic: boolean;
}

export type NamedSchema = RecordSchema | EnumSchema | FixedSchema;

/**
 * A parsed Avro schema, which only `parseSchema` makes. A named type is one object wherever it is used, so a recursive
 * schema is a cyclic graph. The objects have further members, which are not declared and may change.
 */
export type Schema = PrimitiveSchema | NamedSchema | ArraySchema | MapSchema | UnionSchema;

export type Scalar = null | boolean | number | bigint | string | Uint8Array;

/** @internal */
interface Extent {
  /** The number of values in it, written out. Children may be shared, so this can be far more than it takes to hold. */
  readonly size: number;
  readonly height: number;
}

/** @internal */
export interface ScalarDatum extends Extent {
  readonly kind: "scalar";
  readonly schema: PrimitiveSchema | EnumSchema | FixedSchema;
  /** A value of the underlying type. Logical types play no part. */
  readonly value: Scalar;
}

/** @internal */
export interface CompoundDatum extends Extent {
  readonly kind: "compound";
  readonly schema: RecordSchema | ArraySchema | MapSchema | UnionSchema;
  /** A record's fields in order, a collection's items, or a union's one value. */
  readonly children: readonly Datum[];
  /** A map's keys, in the order of its items. */
  readonly keys: readonly string[];
}

/** @internal An exact Avro value that knows its schema: a field's default, or a witness. */
export type Datum = ScalarDatum | CompoundDatum;

/** @internal A departure from the specification that the parser notes and lets through. */
export interface Flaw {
  readonly rule:
    | "invalid-name"
    | "invalid-default"
    | "nonstandard-name"
    | "nonstandard-default"
    | "defined-twice"
    | "used-before-definition";
  /** Tells the flaws of one type or field apart. */
  readonly subject: string;
  /** Set for a flaw of a namespace, which is reported once for all the types in it. */
  readonly ofNamespace?: true;
  /** Whether Avro Java's parser refuses it too. */
  readonly isRefused: boolean;
  readonly message: string;
  readonly fix: string;
  readonly location: Location;
}

export function isPrimitiveType(name: string): name is PrimitiveType {
  return (PRIMITIVE_TYPES as readonly string[]).includes(name);
}

export function isPrimitive(schema: Schema): schema is PrimitiveSchema {
  return isPrimitiveType(schema.type);
}

export function isNamed(schema: Schema): schema is NamedSchema {
  return schema.type === "record" || schema.type === "enum" || schema.type === "fixed";
}

/** Whether it was stored without a name, and goes by one that was made up. */
export function isAnonymous({ json }: Schema): boolean {
  return json.kind === "object" && json.isAnonymous === true;
}

export function logicalTypeOf(schema: Schema): LogicalType | undefined {
  return "logicalType" in schema ? schema.logicalType : undefined;
}

const symbolIndexes = new WeakMap<EnumSchema, ReadonlyMap<string, number>>();

export function symbolIndexesOf(schema: EnumSchema): ReadonlyMap<string, number> {
  let indexes = symbolIndexes.get(schema);
  if (!indexes) symbolIndexes.set(schema, (indexes = new Map(schema.symbols.map((symbol, index) => [symbol, index]))));
  return indexes;
}

export function childrenOf(schema: Schema): readonly Schema[] {
  switch (schema.type) {
    case "record":
      return schema.fields.map((field) => field.type);
    case "array":
      return [schema.items];
    case "map":
      return [schema.values];
    case "union":
      return schema.branches;
    default:
      return [];
  }
}

/**
 * Lists the named types in the order of their definitions. It does not recurse, since a path from within a cycle may
 * exceed the depth limit.
 */
export function namedTypesOf(root: Schema): NamedSchema[] {
  const found = new Set<NamedSchema>();
  const pending = [root];
  for (let schema = pending.pop(); schema; schema = pending.pop()) {
    if (isNamed(schema)) {
      if (found.has(schema)) continue;
      found.add(schema);
    }
    for (const child of childrenOf(schema).toReversed()) pending.push(child);
  }
  return [...found];
}

/** The types within `root` that pass the test, and those that hold one of them at any depth. */
export function holdersOf(root: Schema, test: (schema: Schema) => boolean): Set<Schema> {
  const users = new Map<Schema, Schema[]>([[root, []]]);
  const found = new Set<Schema>();
  for (const schema of users.keys()) {
    if (test(schema)) found.add(schema);
    for (const child of childrenOf(schema)) {
      if (!users.has(child)) users.set(child, []);
      users.get(child)!.push(schema);
    }
  }
  for (const schema of found) for (const user of users.get(schema)!) found.add(user);
  return found;
}

/**
 * Guards the library's entry points, where a schema's text or plain JSON would otherwise give a wrong answer in
 * silence.
 */
export function requireSchema(value: unknown, caller: string): void {
  if (typeof value === "object" && value !== null && "json" in value && "location" in value) return;
  throw new TypeError(`${caller} takes what parseSchema returns, not a schema's text or plain JSON.`);
}

const tagsByUnion = new WeakMap<UnionSchema, readonly (string | undefined)[]>();

function computeTags({ branches }: UnionSchema): (string | undefined)[] {
  if (branches.length === 2 && branches.some((branch) => branch.type === "null")) return [undefined, undefined];
  const shortName = (branch: Schema): string => (isNamed(branch) ? branch.name : branch.type);
  const uses = new Map<string, number>();
  for (const branch of branches) uses.set(shortName(branch), (uses.get(shortName(branch)) ?? 0) + 1);
  const unnamed = new Set<string>(branches.filter((branch) => !isNamed(branch)).map((branch) => branch.type));
  return branches.map((branch) => {
    if (branch.type === "null") return undefined;
    if (!isNamed(branch) || uses.get(branch.name) === 1) return shortName(branch);
    // A record may be called "map" and stand beside a map, with no namespace to tell them apart.
    return unnamed.has(branch.fullName) ? `.${branch.fullName}` : branch.fullName;
  });
}

/** Each branch's name in values and paths. Null has none, and nor has T in `["null", T]`: their values are bare. */
export function tagsOf(union: UnionSchema): readonly (string | undefined)[] {
  let tags = tagsByUnion.get(union);
  if (!tags) tagsByUnion.set(union, (tags = computeTags(union)));
  return tags;
}

export function branchSegment(union: UnionSchema, index: number): string {
  const tag = tagsOf(union)[index];
  return tag === undefined ? "" : `<${tag}>`;
}
