// Makes defaults into values under the value options, for both printed code and the walker.
import { MAX_DATUM_SIZE } from "../schema/datum.js";
import { type Datum, holdersOf, type ScalarDatum, type Schema } from "../schema/model.js";
import type { ValueOptions } from "../wire/codec.js";
import { Fault } from "../wire/fault.js";
import { toBuffer } from "../wire/scalars.js";
import { linkConversion } from "./calls.js";
import { conversionOf } from "./options.js";

/** A default with more values than this counts against maxZeroWidthItems, since it takes no input bytes. */
export const MAX_FREE_DEFAULT_SIZE = 100;

export function requireSmall({ size }: Datum): void {
  if (size > MAX_DATUM_SIZE)
    throw new Fault(`a default of at most ${MAX_DATUM_SIZE} values`, "a larger one", "LIMIT_EXCEEDED");
}

/** Makes a fresh value of a scalar default. Throws a Fault if it has no value under the options. */
export function scalarDefault({ schema, value }: ScalarDatum, options: ValueOptions): unknown {
  const conversion = conversionOf(schema, options);
  if (conversion) {
    try {
      return linkConversion(conversion.fromUnderlying)(value);
    } catch (error) {
      if (!(error instanceof Fault) || !conversion.unfit) throw error;
      const found = typeof value === "object" ? "other bytes" : String(value);
      throw new Fault(`a default that is ${conversion.unfit.noun}`, found, "UNREPRESENTABLE", "logicalTypes");
    }
  }
  if (typeof value === "object" && value !== null) {
    return options.values === "avsc" ? toBuffer(value) : new Uint8Array(value);
  }
  if (typeof value !== "bigint" || options.longs !== "number") return value;
  if (Number.isSafeInteger(Number(value))) return Number(value);
  throw new Fault("a default that fits a number", String(value), "UNREPRESENTABLE", "longs");
}

/** Returns the datum of a union's branch, or the datum itself if it is not a union's. */
export function withoutUnion(datum: Datum): Datum {
  return datum.kind === "compound" && datum.schema.type === "union" ? datum.children[0]! : datum;
}

/** Returns the types within `root` whose values can leave out a field, at any depth. */
export function typesWithDefaults(root: Schema): Set<Schema> {
  return holdersOf(root, (schema) => schema.type === "record" && schema.fields.some((field) => field.default));
}
