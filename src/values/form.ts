// A form says how a type's values are represented in JSON. JSON text, plain values, JSON Schema and `equals` are each a
// walk over forms.
import { isVariableDecimal } from "../codec/options.js";
import { defaultMakers } from "../codec/walk/defaults.js";
import { describeType } from "../schema/describe.js";
import type { EnumSchema, Field, FixedSchema, PrimitiveSchema, Schema } from "../schema/model.js";
import type { ValueOptions } from "../wire/codec.js";
import { mismatch, refuseDepth, reject, unlessFault } from "../wire/fault.js";
import { type Fields, type GivenField, givenField, isMap, isObject, valueIn } from "../wire/values.js";
import { Branches } from "./branches.js";

export { unlessFault };

export type JsonSchema = Record<string, unknown>;

interface Base {
  /** Describes the expected JSON, for messages. */
  readonly expected: string;
  /** This is absent for a part of a logical type, such as a duration's days. */
  readonly schema?: Schema;
}

/** Parses a JSON token. Returns undefined if the token is not a value of the type. */
export type FromToken = (text: string) => unknown;

/**
 * A type whose JSON is a string or a number. The functions that take a value throw a Fault if it has the wrong type.
 */
export interface ScalarForm extends Base {
  readonly kind: "scalar";
  readonly toPlain: (value: unknown) => string | number;
  /** Prints JSON text, which unlike a plain value can hold any long, and -0, as a number. */
  readonly print: (value: unknown) => string;
  /** Returns undefined for anything that is not a value of the type, and for a number that parsing may have rounded. */
  readonly fromPlain: (plain: unknown) => unknown;
  /** These three read JSON text: a string, a number as it is written, and a string that holds a long's digits. */
  readonly fromString?: FromToken | undefined;
  readonly fromNumber?: FromToken | undefined;
  readonly fromQuotedLong?: FromToken | undefined;
  /**
   * The whole numbers up to this size, and the strings of this pattern, go to this type in JSON text. `fromPlain`
   * refuses some of them, and a union must not pass those on to a later branch.
   */
  readonly claims?: { readonly wholes: number; readonly strings?: RegExp };
  /** Returns a key that is equal for equal values. It is needed where their plain values may differ. */
  readonly equalityKey?: (value: unknown) => string;
  /** Describes what `fromPlain` takes. */
  readonly jsonSchema: () => JsonSchema;
  /** Returns advice, or "", to append to the error about a plain value or a string. */
  readonly advise?: ((plain: unknown) => string) | undefined;
  /** Ends the message about a long that has no value of this type, if there are such longs. */
  readonly unfit?: string | undefined;
}

export interface FieldForm extends GivenField {
  /** This is absent for a part of a logical type. */
  readonly field?: Field;
  /** This is set after the record's form exists, since the field may refer to the record. */
  form: Form;
  /** Makes a fresh default. Returns undefined if the default has no value under the options. */
  readonly fallback: (() => unknown) | undefined;
}

export interface RecordForm extends Base {
  readonly kind: "record";
  readonly name: string;
  readonly fields: readonly FieldForm[];
  readonly indexes: ReadonlyMap<string, number>;
  /** How much of maxDepth the record takes: 1 if it is recursive. */
  readonly depth: 0 | 1;
  /**
   * The template of its values. Copies have the fields in order, one hidden class, and `__proto__` as an own property.
   */
  readonly blank: Fields;
  /** Whether a value may leave out a field that has a default, as avsc's may. */
  readonly fillsIn: boolean;
}

export interface ArrayForm extends Base {
  readonly kind: "array";
  readonly item: Form;
}

export interface MapForm extends Base {
  readonly kind: "map";
  readonly item: Form;
  /** Whether the values are plain objects and not Maps. */
  readonly isObject: boolean;
}

export interface UnionForm extends Base {
  readonly kind: "union";
  readonly branches: Branches;
}

export type Form =
  ScalarForm | RecordForm | ArrayForm | MapForm | UnionForm | (Base & { readonly kind: "null" | "boolean" });

export type Leaf = PrimitiveSchema | FixedSchema | EnumSchema;

export function recordForm(name: string, fields: readonly FieldForm[]): RecordForm {
  return {
    kind: "record",
    expected: `a record ${name} (an object)`,
    name,
    fields,
    indexes: new Map(fields.map((field, index) => [field.name, index])),
    depth: 0,
    blank: Object.fromEntries(fields.map((field) => [field.name, undefined])),
    fillsIn: false,
  };
}

/**
 * Builds a schema's form, which works on values before converters apply. `decimalForm` replaces the record form of a
 * VariableScaleDecimal.
 */
export function formOf(
  root: Schema,
  options: ValueOptions,
  leafForm: (schema: Leaf, options: ValueOptions) => Form,
  decimalForm?: () => Form,
): Form {
  const known = new Map<Schema, Form>();
  const makerOf = defaultMakers(options);
  const fieldForm = (field: Field): Omit<FieldForm, "form"> => {
    const make = field.default && makerOf(field.default);
    return { ...givenField(field.name), field, fallback: make && (() => unlessFault(make)) };
  };
  const build = (schema: Schema): Form => {
    switch (schema.type) {
      case "record": {
        if (decimalForm && isVariableDecimal(schema, options)) return { ...decimalForm(), schema };
        const fields = schema.fields.map(fieldForm) as FieldForm[];
        const [depth, fillsIn] = [schema.recursive ? 1 : 0, options.values === "avsc"] as const;
        const form = { ...recordForm(schema.name, fields), schema, depth, fillsIn };
        known.set(schema, form);
        for (const field of fields) field.form = within(field.field!.type);
        return form;
      }
      case "array":
        return { kind: "array", expected: "an array", schema, item: within(schema.items) };
      case "map": {
        const isObject = options.maps === "object";
        return { kind: "map", expected: "a map (an object)", schema, item: within(schema.values), isObject };
      }
      case "union": {
        const branches = new Branches(schema, schema.branches.map(within), options);
        return { kind: "union", expected: describeType(schema), schema, branches };
      }
      default:
        return { ...leafForm(schema, options), schema };
    }
  };
  const within = (schema: Schema): Form => {
    if (!known.has(schema)) known.set(schema, build(schema));
    return known.get(schema)!;
  };
  return within(root);
}

// The next three functions take a caller's value apart. They throw a Fault where `encode` would.

export function checkedRecord(form: RecordForm, value: unknown, depthLeft: number): object {
  if (typeof value !== "object" || value === null || Array.isArray(value)) throw mismatch(form.expected, value);
  return depthLeft >= form.depth ? value : refuseDepth();
}

export function fieldIn(record: object, { fillsIn }: RecordForm, field: FieldForm): unknown {
  const value = valueIn(record, field);
  return value === undefined && fillsIn ? field.fallback?.() : value;
}

export function entriesOf(form: MapForm, value: unknown): Iterable<readonly [string, unknown]> {
  if (form.isObject) return isObject(value) ? Object.entries(value) : reject("a plain object", value);
  if (!isMap(value)) throw mismatch("a Map", value);
  for (const key of value.keys()) if (typeof key !== "string") throw mismatch("a string as a key", key);
  return value as ReadonlyMap<string, unknown>;
}
