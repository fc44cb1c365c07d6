import { LONE_SURROGATE } from "./characters.js";
import { compoundDatum, type Datum, type Scalar, type ScalarDatum, scalarDatum } from "./datum.js";
import { describeType } from "./describe.js";
import { invalid, SchemaError } from "./error.js";
import { excerpt, isInteger, type Json, member } from "./json.js";
import { MAX_DEFAULT_STEPS, MAX_TYPE_DEPTH } from "./limits.js";
import { type Field, type RecordSchema, type Schema, symbolIndexesOf, type UnionSchema } from "./model.js";
import { didYouMean } from "./suggest.js";

/** Why a piece of JSON is no value of a type. */
interface Misfit {
  readonly kind: "misfit";
  readonly json: Json;
  readonly schema: Schema;
  readonly missingField?: string;
}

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

function adviceFor({ json, schema, missingField }: Misfit): string {
  if (missingField !== undefined) return `Give it a value for "${missingField}", which has no default of its own.`;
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
  private readonly defaults = new Map<Field, Datum | SchemaError>();
  private readonly unfinished = new Set<Field>();
  /** Nested unions of records would otherwise try the same pair exponentially often. */
  private readonly tried = new Map<Json, Map<Schema, Datum | Misfit>>();
  private steps = 0;
  private exhausted: SchemaError | undefined;

  defaultOf(field: Field, depth = 0): Datum | undefined {
    const json = member(field.json, "default");
    const known = this.defaults.get(field);
    if (known instanceof SchemaError) throw known;
    if (!json || known) return known;
    if (this.unfinished.has(field)) {
      throw invalid(json, `The default of "${field.name}" contains itself.`, "End the recursion with null or [].");
    }
    this.unfinished.add(field);
    try {
      const result = this.read(field.type, json, depth);
      if (result.kind === "misfit") {
        const message = `The default of "${field.name}" does not fit: ${excerpt(result.json)} is not a value of type`;
        throw invalid(result.json, `${message} ${describeType(result.schema)}.`, adviceFor(result));
      }
      if (result.height > MAX_TYPE_DEPTH) throw tooDeep(json);
      this.defaults.set(field, result);
      return result;
    } catch (error) {
      if (error instanceof SchemaError) this.defaults.set(field, error);
      throw error;
    } finally {
      this.unfinished.delete(field);
    }
  }

  /** Undefined where the default is invalid. */
  validDefaultOf(field: Field): Datum | undefined {
    try {
      return this.defaultOf(field);
    } catch (error) {
      if (error instanceof SchemaError) return undefined;
      throw error;
    }
  }

  private spend(steps: number, json: Json): void {
    this.steps += steps;
    if (this.steps <= MAX_DEFAULT_STEPS) return;
    const message = `The defaults hold too many values; the limit is ${MAX_DEFAULT_STEPS} for a schema.`;
    throw (this.exhausted ??= invalid(json, message));
  }

  private read(schema: Schema, json: Json, depth: number): Datum | Misfit {
    if (depth > MAX_TYPE_DEPTH) throw tooDeep(json);
    this.spend(1, json);
    const misfit: Misfit = { kind: "misfit", json, schema };
    switch (schema.type) {
      case "union":
        return this.readUnion(schema, json, depth);
      case "record": {
        if (json.kind !== "object") return misfit;
        const tried = this.tried.get(json) ?? new Map<Schema, Datum | Misfit>();
        const result = tried.get(schema) ?? this.readRecord(schema, json, depth);
        this.tried.set(json, tried.set(schema, result));
        return result;
      }
      case "array": {
        if (json.kind !== "array") return misfit;
        const items = this.readAll(schema.items, json.items, depth);
        return Array.isArray(items) ? compoundDatum(schema, items) : items;
      }
      case "map": {
        if (json.kind !== "object") return misfit;
        this.spend(json.members.size, json);
        const keys = [...json.members.keys()];
        if (keys.some((key) => LONE_SURROGATE.test(key))) return misfit;
        const entries = Array.from(json.members.values(), (entry) => entry.value);
        const values = this.readAll(schema.values, entries, depth);
        return Array.isArray(values) ? compoundDatum(schema, values, keys) : values;
      }
      default: {
        const value = scalarOf(schema, json);
        return value === undefined ? misfit : scalarDatum(schema, value);
      }
    }
  }

  private readUnion(schema: UnionSchema, json: Json, depth: number): Datum | Misfit {
    const misfits: Misfit[] = [];
    for (const branch of schema.branches) {
      const value = this.read(branch, json, depth + 1);
      if (value.kind !== "misfit") return compoundDatum(schema, [value]);
      if (branch.type !== "null") misfits.push(value);
    }
    // With one branch to be meant, its reason says more; but { "int": 1 } is the slip of Avro's JSON encoding.
    const only = misfits.length === 1 ? misfits[0] : undefined;
    const isWrapped = json.kind === "object" && only?.json === json && only.missingField === undefined;
    return only && !isWrapped ? only : { kind: "misfit", json, schema };
  }

  private readAll(schema: Schema, items: readonly Json[], depth: number): Datum[] | Misfit {
    const values: Datum[] = [];
    for (const item of items) {
      const value = this.read(schema, item, depth + 1);
      if (value.kind === "misfit") return value;
      values.push(value);
    }
    return values;
  }

  private readRecord(schema: RecordSchema, json: Json, depth: number): Datum | Misfit {
    this.spend(schema.fields.length, json);
    const missing = schema.fields.find((field) => !member(json, field.name) && !member(field.json, "default"));
    if (missing) return { kind: "misfit", json, schema, missingField: missing.name };
    const values: Datum[] = [];
    for (const field of schema.fields) {
      const given = member(json, field.name);
      const value = given ? this.read(field.type, given, depth + 1) : this.defaultOf(field, depth + 1)!;
      if (value.kind === "misfit") return value;
      values.push(value);
    }
    return compoundDatum(schema, values);
  }
}

function tooDeep(json: Json): Error {
  return invalid(json, `The default is nested too deeply; the limit is ${MAX_TYPE_DEPTH} levels.`);
}
