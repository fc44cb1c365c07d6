// Prints defaults and attributes as Avro Java does. A guid is a hash of the text, so every character counts.
import { isInteger, type Json, type JsonScalar, membersOf, printJson, printObject } from "../../../schema/json.js";
import type { Field, Schema } from "../../../schema/model.js";
import { javaDouble } from "../../../schema/parse/java-defaults.js";

export type Members = [key: string, printed: string][];

export const byKey = ([a]: Members[number], [b]: Members[number]): number => (a < b ? -1 : 1);

/** Prints a number as `Double.toString` does, from the digits that `toExponential` gives. */
function decimal(value: number, exponential = value.toExponential()): string {
  if (value === 0) return Object.is(value, -0) ? "-0.0" : "0.0";
  // The smallest double is the only one for which Java writes a second digit that it does not need.
  if (Math.abs(value) === Number.MIN_VALUE) return exponential.replace("5e", "4.9E");
  const withPoint = (digits: string): string => (digits.includes(".") ? digits : `${digits}.0`);
  if (Math.abs(value) >= 1e-3 && Math.abs(value) < 1e7) return withPoint(String(Number(exponential)));
  const [digits, exponent] = exponential.split("e");
  return `${withPoint(digits!)}E${Number(exponent)}`;
}

function float(value: number): string {
  let digits = 0;
  while (Math.fround(Number(value.toExponential(digits))) !== value) digits++;
  return decimal(value, value.toExponential(digits));
}

function number(json: JsonScalar, type: Schema | undefined): string {
  const text = json.text.replace(/^-0$/, "0");
  const value = Number(text);
  // Java would turn a number this large into the string "Infinity".
  if (!Number.isFinite(value)) return json.text;
  if (type?.type === "float" && Number.isFinite(Math.fround(value))) return float(Math.fround(value));
  return isInteger(json) && type?.type !== "double" ? text : decimal(value);
}

const fieldTypes = new WeakMap<Schema, Map<string, Schema>>();

function typeOfMember(type: Schema | undefined, key: string): Schema | undefined {
  if (type?.type !== "record") return type?.type === "map" ? type.values : undefined;
  if (!fieldTypes.has(type)) fieldTypes.set(type, new Map(type.fields.map((field) => [field.name, field.type])));
  return fieldTypes.get(type)!.get(key);
}

/** Prints a JSON value. With `declared`, numbers are printed in that type, as normalizing does for a default. */
export function javaValue(json: Json, sorted: boolean, declared?: Schema): string {
  const type = declared?.type === "union" ? declared.branches[0] : declared;
  if (json.kind === "array") {
    const items = type?.type === "array" ? type.items : undefined;
    return `[${json.items.map((item) => javaValue(item, sorted, items)).join(",")}]`;
  }
  if (json.kind !== "object") return json.kind === "number" ? number(json, type) : printJson(json);
  const members: Members = membersOf(json).map(({ key, value }) => [
    key,
    javaValue(value, sorted, typeOfMember(type, key)),
  ]);
  return printObject(sorted ? members.sort(byKey) : members);
}

/** Java's parser reads a quoted number as a number, if it is the whole default of a float or a double. */
export function unquoted({ type }: Field, json: Json): Json {
  const value = json.kind === "string" && /^(float|double)$/.test(type.type) ? javaDouble(json.text) : undefined;
  return value !== undefined && Number.isFinite(value) ? { ...json, kind: "number", text: decimal(value) } : json;
}

/** Jackson writes the hex digits of a control character in upper case. */
export function withJavaEscapes(text: string): string {
  return text.replace(/\\(?:u(00[01][a-f])|.)/g, (escape, hex?: string) => (hex ? `\\u${hex.toUpperCase()}` : escape));
}
