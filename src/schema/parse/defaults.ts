import { compoundDatum, scalarDatum } from "../datum.js";
import { describeType } from "../describe.js";
import { pastLimit, type SchemaError } from "../error.js";
import { excerpt, isInteger, type Json, LONE_SURROGATE, member } from "../json.js";
import { MAX_DEFAULT_STEPS, MAX_TYPE_DEPTH } from "../limits.js";
import {
  type Datum,
  type Field,
  type Flaw,
  type RecordSchema,
  type Scalar,
  type ScalarDatum,
  type Schema,
  symbolIndexesOf,
  type UnionSchema,
} from "../model.js";
import { didYouMean } from "../suggest.js";
import { COUNTS_AS_NONE } from "./flaws.js";
import { javaBytes, javaDouble, javaString } from "./java-defaults.js";

/** Why a piece of JSON is no value of a type. */
interface Mismatch {
  readonly kind: "mismatch";
  readonly json: Json;
  readonly schema: Schema;
  readonly missingField?: string;
  /** Set where the missing field's default is the one that is being read. */
  readonly isCircular?: boolean;
}

/**
 * Which defaults are accepted: "specified" takes those that the specification allows, "repaired" also those that Avro
 * Java makes a value of, and "parsed" all that Java's parser takes, such as any string for an enum.
 */
type Tolerance = "specified" | "repaired" | "parsed";

/** A field's effective default, and what is wrong with the declared one. */
export interface Default {
  readonly value: Datum | undefined;
  readonly flaw?: Flaw;
}

const NO_DEFAULT: Default = { value: undefined };

const NON_FINITE = ["NaN", "Infinity", "-Infinity"];

function scalarOf(schema: ScalarDatum["schema"], json: Json): Scalar | undefined {
  if (json.kind === "object" || json.kind === "array") return undefined;
  const { kind, text } = json;
  switch (schema.type) {
    case "null":
      return kind === "null" ? null : undefined;
    case "boolean":
      return kind === "boolean" ? text === "true" : undefined;
    case "int":
    case "long": {
      if (!isInteger(json) || text.length > 20) return undefined;
      const whole = BigInt(text);
      if (BigInt.asIntN(schema.type === "int" ? 32 : 64, whole) !== whole) return undefined;
      return schema.type === "int" ? Number(whole) : whole;
    }
    case "float":
    case "double":
      if (kind !== "number" && !(kind === "string" && NON_FINITE.includes(text))) return undefined;
      return schema.type === "float" ? Math.fround(Number(text)) : Number(text);
    case "string":
      return kind === "string" && !LONE_SURROGATE.test(text) ? text : undefined;
    case "enum":
      return kind === "string" && symbolIndexesOf(schema).has(text) ? text : undefined;
    case "bytes":
    case "fixed":
      if (schema.type === "fixed" && text.length !== schema.size) return undefined;
      if (kind !== "string" || /[\u0100-\uffff]/.test(text)) return undefined;
      return Uint8Array.from(text, (character) => character.charCodeAt(0));
  }
}

function toleratedScalarOf(schema: ScalarDatum["schema"], json: Json, tolerance: Tolerance): Scalar | undefined {
  if (tolerance === "specified" || json.kind !== "string") return undefined;
  if (schema.type === "string") return javaString(json.text);
  if (schema.type === "bytes") return javaBytes(json.text);
  if (schema.type === "fixed") return javaBytes(json.text, schema.size);
  return schema.type === "enum" && tolerance === "parsed" ? json.text : undefined;
}

/** Java takes a number in quotes only where it is the whole default of a float or a double. */
function quotedNumber({ type }: Field, json: Json): Datum | undefined {
  if (json.kind !== "string" || (type.type !== "float" && type.type !== "double")) return undefined;
  const value = javaDouble(json.text);
  return value === undefined ? undefined : scalarDatum(type, type.type === "float" ? Math.fround(value) : value);
}

function repairOf({ json, schema }: Mismatch, value: Datum): string {
  if (value.kind === "scalar" && typeof value.value === "number") return `it is read as ${value.value}`;
  if (json.kind !== "string") return "it is read as the nearest value";
  if (schema.type === "union") return "it is read as the first branch that takes a string";
  if (schema.type !== "fixed" || json.text.length === schema.size) return 'what does not fit is read as "?"';
  return json.text.length < schema.size ? "it is filled up with zeros" : "it is cut to that size";
}

function adviceFor({ json, schema, missingField, isCircular }: Mismatch): string {
  if (isCircular) return "End the recursion with null or [].";
  if (missingField !== undefined)
    return `Give it a value for "${missingField}", which has no valid default of its own.`;
  if (json.kind === "null") return `Give it a value of that type, or add "null" to the type, in a union.`;
  if (json.kind === "string" && json.text === "null") return "Write null without quotes.";
  switch (schema.type) {
    case "null":
      return "Write null.";
    case "boolean":
      return "Write true or false, without quotes.";
    case "int":
    case "long":
      return `Write a whole number that fits ${schema.type === "int" ? 32 : 64} bits, without quotes or a point.`;
    case "float":
    case "double":
      return "Write a number, without quotes.";
    case "string":
      return "Write a string of whole characters, in quotes.";
    case "bytes":
      return "Write a string of characters from \\u0000 to \\u00ff, one for each byte.";
    case "fixed":
      return `Write a string of ${schema.size} characters from \\u0000 to \\u00ff, one for each byte.`;
    case "enum":
      return didYouMean(json.kind === "string" ? json.text : "", schema.symbols) ?? "Write one of its symbols.";
    case "array":
      return "Write an array, such as [].";
    case "map":
      return json.kind === "object" ? "Write keys of whole characters." : "Write an object, such as {}.";
    case "record":
      return "Write an object.";
    case "union":
      return "Write a bare value of one of the branches.";
  }
}

/** Reads fields' defaults, each once: a record's default shares the defaults of the fields that it leaves out. */
export class DefaultReader {
  private readonly defaults = new Map<Field, Default>();
  private readonly unfinished = new Set<Field>();
  /** Nested unions of records would otherwise try the same pair exponentially often. */
  private readonly tried = {
    specified: new Map<Json, Map<Schema, Datum | Mismatch>>(),
    repaired: new Map<Json, Map<Schema, Datum | Mismatch>>(),
    parsed: new Map<Json, Map<Schema, Datum | Mismatch>>(),
  };
  private steps = 0;
  private exhausted: SchemaError | undefined;

  /** Reads a field's default. It throws only where a limit is exceeded, and returns other problems as a flaw. */
  defaultOf(field: Field, depth = 0): Default {
    const json = member(field.json, "default");
    if (!json) return NO_DEFAULT;
    const known = this.defaults.get(field);
    if (known) return known;
    this.unfinished.add(field);
    try {
      const read = this.read(field.type, json, depth, "specified");
      const result = read.kind === "mismatch" ? this.flawed(field, json, depth, read) : { value: read };
      if (result.value && result.value.height > MAX_TYPE_DEPTH) throw tooDeep(json);
      this.defaults.set(field, result);
      return result;
    } finally {
      this.unfinished.delete(field);
    }
  }

  private flawed(field: Field, json: Json, depth: number, mismatch: Mismatch): Default {
    const repaired = quotedNumber(field, json) ?? this.read(field.type, json, depth, "repaired");
    const value = repaired.kind === "mismatch" ? undefined : repaired;
    const parsed = value ?? this.read(field.type, json, depth, "parsed");
    const isRefused = parsed.kind === "mismatch";
    const cause = parsed.kind === "mismatch" ? parsed : repaired.kind === "mismatch" ? repaired : mismatch;
    const problem = cause.isCircular
      ? "contains itself"
      : `does not fit: ${excerpt(cause.json)} is not a value of type ${describeType(cause.schema)}`;
    const outcome = value ? ` As in Avro Java, ${repairOf(cause, value)}.` : COUNTS_AS_NONE;
    const flaw: Flaw = {
      rule: isRefused ? "invalid-default" : "nonstandard-default",
      subject: excerpt(json),
      isRefused,
      message: `The default of ${JSON.stringify(field.name)} ${problem}.${outcome}`,
      fix: adviceFor(cause),
      location: cause.json.location,
    };
    return { value, flaw };
  }

  private spend(steps: number, json: Json): void {
    this.steps += steps;
    if (this.steps <= MAX_DEFAULT_STEPS) return;
    const message = `The defaults hold too many values; the limit is ${MAX_DEFAULT_STEPS} for a schema.`;
    throw (this.exhausted ??= pastLimit(json, message));
  }

  private read(schema: Schema, json: Json, depth: number, tolerance: Tolerance): Datum | Mismatch {
    if (depth > MAX_TYPE_DEPTH) throw tooDeep(json);
    this.spend(1, json);
    const mismatch: Mismatch = { kind: "mismatch", json, schema };
    switch (schema.type) {
      case "union":
        return this.readUnion(schema, json, depth, tolerance);
      case "record": {
        if (json.kind !== "object") return mismatch;
        const tried = this.tried[tolerance].get(json) ?? new Map<Schema, Datum | Mismatch>();
        const result = tried.get(schema) ?? this.readRecord(schema, json, depth, tolerance);
        this.tried[tolerance].set(json, tried.set(schema, result));
        return result;
      }
      case "array": {
        if (json.kind !== "array") return mismatch;
        const items = this.readAll(schema.items, json.items, depth, tolerance);
        return Array.isArray(items) ? compoundDatum(schema, items) : items;
      }
      case "map": {
        if (json.kind !== "object") return mismatch;
        this.spend(json.members.size, json);
        const keys = [...json.members.keys()];
        if (tolerance === "specified" && keys.some((key) => LONE_SURROGATE.test(key))) return mismatch;
        const entries = Array.from(json.members.values(), (entry) => entry.value);
        const values = this.readAll(schema.values, entries, depth, tolerance);
        return Array.isArray(values) ? compoundDatum(schema, values, keys.map(javaString)) : values;
      }
      default: {
        if (schema.type === "fixed" && tolerance !== "specified" && json.kind === "string")
          this.spend(schema.size, json);
        const specified = scalarOf(schema, json);
        const value = specified === undefined ? toleratedScalarOf(schema, json, tolerance) : specified;
        return value === undefined ? mismatch : scalarDatum(schema, value);
      }
    }
  }

  private readUnion(schema: UnionSchema, json: Json, depth: number, tolerance: Tolerance): Datum | Mismatch {
    const mismatches: Mismatch[] = [];
    for (const branch of schema.branches) {
      const value = this.read(branch, json, depth + 1, tolerance);
      if (value.kind !== "mismatch") return compoundDatum(schema, [value]);
      if (branch.type !== "null") mismatches.push(value);
    }
    // With only one possible branch, that branch's reason is the more useful. The exception is { "int": 1 }, which
    // mistakes a default for Avro's JSON encoding.
    const only = mismatches.length === 1 ? mismatches[0] : undefined;
    const isWrapped = json.kind === "object" && only?.json === json && only.missingField === undefined;
    return only && !isWrapped ? only : { kind: "mismatch", json, schema };
  }

  private readAll(schema: Schema, items: readonly Json[], depth: number, tolerance: Tolerance): Datum[] | Mismatch {
    const values: Datum[] = [];
    for (const item of items) {
      const value = this.read(schema, item, depth + 1, tolerance);
      if (value.kind === "mismatch") return value;
      values.push(value);
    }
    return values;
  }

  private readRecord(schema: RecordSchema, json: Json, depth: number, tolerance: Tolerance): Datum | Mismatch {
    this.spend(schema.fields.length, json);
    const missing = schema.fields.find((field) => !member(json, field.name) && !member(field.json, "default"));
    if (missing) return { kind: "mismatch", json, schema, missingField: missing.name };
    const values: Datum[] = [];
    for (const field of schema.fields) {
      const given = member(json, field.name);
      const value = given ? this.read(field.type, given, depth + 1, tolerance) : this.leftOut(field, depth, tolerance);
      if (!value)
        return { kind: "mismatch", json, schema, missingField: field.name, isCircular: this.unfinished.has(field) };
      if (value.kind === "mismatch") return value;
      values.push(value);
    }
    return compoundDatum(schema, values);
  }

  /** The value of a field that a record's default leaves out. */
  private leftOut(field: Field, depth: number, tolerance: Tolerance): Datum | Mismatch | undefined {
    if (this.unfinished.has(field)) return undefined;
    const { value, flaw } = this.defaultOf(field, depth + 1);
    if (value || flaw?.isRefused || tolerance !== "parsed") return value;
    return this.read(field.type, member(field.json, "default")!, depth + 1, tolerance);
  }
}

function tooDeep(json: Json): Error {
  return pastLimit(json, `The default is nested too deeply; the limit is ${MAX_TYPE_DEPTH} levels.`);
}
