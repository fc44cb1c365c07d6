// Avro checks a default against the underlying type alone. These find those that are no value in TypeScript.
import { type Datum, encodeDatum, type ScalarDatum } from "../schema/datum.js";
import { member } from "../schema/json.js";
import { type Field, logicalTypeOf } from "../schema/model.js";
import { decimalBytes, decimalText, readBigDecimal } from "../extras/decimal.js";
import { Reader } from "../wire/reader.js";
import { readTimestamp } from "../extras/time.js";
import { checkedUuid } from "../extras/uuid.js";
import type { Wording } from "./issue.js";
import type { LintCheck } from "./lints.js";

/** Those that the field itself spells out: the defaults that it takes from other fields are theirs. */
export function scalarsInDefault(field: Field): ScalarDatum[] {
  const found: Datum[] = field.default ? [field.default] : [];
  for (const datum of found) {
    if (datum.kind === "scalar") continue;
    const fields = datum.schema.type === "record" ? datum.schema.fields : [];
    for (const [index, child] of datum.children.entries()) if (child !== fields[index]?.default) found.push(child);
  }
  return found.filter((datum) => datum.kind === "scalar");
}

function throws(action: () => unknown): boolean {
  try {
    action();
    return false;
  } catch {
    return true;
  }
}

function decimalSlip({ schema, value }: ScalarDatum, precision: number, scale: number): Wording | undefined {
  const bytes = value as Uint8Array;
  const number = decimalText(bytes, scale);
  const looksLikeNumber = /^[+-]?\d+(\.\d+)?$/.test(new TextDecoder().decode(bytes));
  if (!looksLikeNumber && !throws(() => decimalBytes(number, precision, scale))) return undefined;
  const zero = "\\u0000".repeat(schema.type === "fixed" ? Math.min(schema.size, 32) : 1);
  return {
    message: `stands for ${number.slice(0, 60)}${looksLikeNumber ? "" : `, which has more than ${precision} digits`}.`,
    fix: `A decimal's default is the bytes of its unscaled value, one character each. Zero is "${zero}".`,
  };
}

function slipIn(datum: ScalarDatum, isRaw: boolean): Wording | undefined {
  const logical = logicalTypeOf(datum.schema);
  // A decimal stands for the wrong amount in any code; the others fail only in being converted.
  if (isRaw && logical?.name !== "decimal") return undefined;
  const reader = (): Reader => new Reader(encodeDatum(datum), 0, 0, 0);
  const unreadable = "so reading data that lacks the field throws";
  switch (logical?.name) {
    case "decimal":
      return decimalSlip(datum, logical.precision, logical.scale);
    case "big-decimal":
      if (!throws(() => readBigDecimal(reader(), 0))) return undefined;
      return { message: `is not a big-decimal, ${unreadable}.`, fix: 'Zero is "\\u0002\\u0000\\u0000".' };
    case "timestamp-millis":
      if (!throws(() => readTimestamp(reader(), 0))) return undefined;
      return {
        message: `is too far off for a Date, ${unreadable}.`,
        fix: 'Keep it within ±8640000000000000, use null in a union, or set logicalTypes to "raw".',
      };
    case "uuid":
      if (datum.schema.type === "fixed" || !throws(() => checkedUuid(datum.value))) return undefined;
      return {
        message: "is not a UUID, so a value that takes it cannot be encoded.",
        fix: 'Use "00000000-0000-0000-0000-000000000000", or null in a union.',
      };
    default:
      return undefined;
  }
}

export const defaultUnfit: LintCheck = (part, report, isRaw) => {
  if (part.kind !== "field") return;
  const slip = scalarsInDefault(part.field)
    .map((datum) => slipIn(datum, isRaw))
    .find(Boolean);
  if (!slip) return;
  const wording = { ...slip, message: `The default of ${part.label} ${slip.message}` };
  report(slip.message, member(part.field.json, "default")!.location, wording);
};
