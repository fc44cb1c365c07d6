import { quote } from "../src/codec/code.js";
import { scalarDefault } from "../src/codec/defaults.js";
import { conversionOf } from "../src/codec/options.js";
import type { Datum } from "../src/schema/datum.js";
import { excerpt, member } from "../src/schema/json.js";
import type { Field } from "../src/schema/model.js";
import type { ValueOptions } from "../src/wire/codec.js";
import { Fault } from "../src/wire/fault.js";

const MAX_LENGTH = 60;

/** Shows the converted value of a logical type's default, for which the schema's text would mislead. */
function convertedText(datum: Datum, options: ValueOptions): string | undefined {
  const bare = datum.kind === "compound" && datum.schema.type === "union" ? datum.children[0]! : datum;
  if (bare.kind !== "scalar" || !conversionOf(bare.schema, options)) return undefined;
  try {
    const value = scalarDefault(bare, options);
    if (value instanceof Date) return value.toISOString();
    if (typeof value !== "string") return typeof value === "object" ? JSON.stringify(value) : undefined;
    return quote(value.length > MAX_LENGTH ? `${value.slice(0, MAX_LENGTH)}…` : value);
  } catch (error) {
    if (error instanceof Fault) return undefined;
    throw error;
  }
}

/** Words a field's default for the JSDoc of the `Init` type. */
export function defaultNote(field: Field, options: ValueOptions): string {
  const json = member(field.json, "default");
  return json && field.default ? `Default: ${convertedText(field.default, options) ?? excerpt(json)}` : "";
}
