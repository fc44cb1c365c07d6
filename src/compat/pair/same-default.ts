import { withoutUnion } from "../../codec/defaults.js";
import { member, printJson } from "../../schema/json.js";
import { matchFields } from "../../schema/match.js";
import type { Datum, Field, Scalar, ScalarDatum } from "../../schema/model.js";
import { toHex } from "../../wire/hex.js";
import { PairSet } from "./pair-set.js";

const utf8 = new TextEncoder();

/** Returns a key that is equal for a value and its promotion. */
function scalarKey(value: Scalar): string {
  if (typeof value === "string") return `0x${toHex(utf8.encode(value))}`;
  if (value instanceof Uint8Array) return `0x${toHex(value)}`;
  return String(Number.isInteger(value) ? BigInt(value as number) : value);
}

const sameScalar = (a: ScalarDatum, b: ScalarDatum): boolean =>
  a.value === b.value || scalarKey(a.value) === scalarKey(b.value);

/** Compares two datums, and records only on their common fields. Datums share parts, so `seen` keeps this linear. */
function sameValue(first: Datum, second: Datum, seen: PairSet<Datum, Datum>): boolean {
  const [a, b] = [withoutUnion(first), withoutUnion(second)];
  if (a.kind === "scalar" || b.kind === "scalar") return a.kind === "scalar" && b.kind === "scalar" && sameScalar(a, b);
  if (!seen.add(a, b)) return true;
  if (a.schema.type === "record" && b.schema.type === "record") {
    const values = new Map(a.schema.fields.map((field, index) => [field, a.children[index]!]));
    const matches = matchFields(a.schema, b.schema);
    return matches.every((field, index) => !field || sameValue(values.get(field)!, b.children[index]!, seen));
  }
  if (a.schema.type !== b.schema.type || a.children.length !== b.children.length) return false;
  const entries = new Map(b.keys.map((key, index) => [key, b.children[index]]));
  return a.children.every((child, index) => {
    const other = a.schema.type === "map" ? entries.get(a.keys[index]!) : b.children[index];
    return other !== undefined && sameValue(child, other, seen);
  });
}

/** Whether two fields default to the same value, whatever their spelling, union branch or promotion. */
export function sameDefault(a: Field, b: Field): boolean {
  if (!a.default || !b.default) return a.default === b.default;
  const first = withoutUnion(a.default);
  const second = withoutUnion(b.default);
  if (first.kind === "scalar" && second.kind === "scalar" && first.value === second.value) return true;
  if (printJson(member(a.json, "default")!) === printJson(member(b.json, "default")!)) return true;
  return sameValue(first, second, new PairSet());
}
