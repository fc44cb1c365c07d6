import { invalid } from "./error.js";
import { isInteger, type Json, member, stringMember } from "./json.js";
import { MAX_DECIMAL_PRECISION } from "./limits.js";
import type { LogicalType } from "./model.js";

/** The types that each logical type annotates; a number is a fixed of that size. */
const UNDERLYING: Readonly<Record<LogicalType["name"], readonly (string | number)[]>> = {
  decimal: ["bytes", "fixed"],
  "big-decimal": ["bytes"],
  uuid: ["string", 16],
  date: ["int"],
  duration: [12],
  "time-millis": ["int"],
  "time-micros": ["long"],
  "timestamp-millis": ["long"],
  "timestamp-micros": ["long"],
  "timestamp-nanos": ["long"],
  "local-timestamp-millis": ["long"],
  "local-timestamp-micros": ["long"],
  "local-timestamp-nanos": ["long"],
};

export const LOGICAL_TYPE_NAMES = Object.keys(UNDERLYING);

export function isLogicalTypeName(name: string): name is LogicalType["name"] {
  return Object.hasOwn(UNDERLYING, name);
}

export function underlyingTypeOf(name: LogicalType["name"]): string {
  const first = UNDERLYING[name][0];
  return typeof first === "string" ? first : "fixed";
}

/** The declared logical type; or, where Avro knows its name but says to ignore it here, the reason. */
export function readLogicalType(json: Json, type: string, size?: number): LogicalType | string | undefined {
  const name = stringMember(json, "logicalType");
  if (name === undefined || !isLogicalTypeName(name)) return undefined;
  const underlying = UNDERLYING[name];
  if (!underlying.some((allowed) => allowed === type || allowed === size)) {
    const names = underlying.map((allowed) => (typeof allowed === "number" ? `a fixed of size ${allowed}` : allowed));
    return `it annotates only ${names.join(" or ")}`;
  }
  return name === "decimal" ? readDecimal(json, size) : { name };
}

function readDecimal(json: Json, size: number | undefined): LogicalType | string {
  const precisionJson = member(json, "precision");
  const scaleJson = member(json, "scale");
  if (!isInteger(precisionJson) || Number(precisionJson.text) < 1) return "it needs a whole precision of 1 or more";
  const precision = Number(precisionJson.text);
  // Avro Java ignores such a decimal too.
  if (precision >= 2 ** 31) return "its precision must fit an int";
  const scale = scaleJson === undefined ? 0 : isInteger(scaleJson) ? Number(scaleJson.text) : -1;
  if (scale < 0 || scale > precision) return "its scale must be a whole number from 0 to its precision";
  if (size !== undefined && precision > Math.floor((8 * size - 1) * Math.log10(2))) {
    return `${size} bytes cannot hold ${precision} digits`;
  }
  if (precision > MAX_DECIMAL_PRECISION) {
    throw invalid(precisionJson, `The precision is too large; the limit is ${MAX_DECIMAL_PRECISION}.`);
  }
  return { name: "decimal", precision, scale };
}
