import { linkConversion } from "../codec/calls.js";
import { conversionOf } from "../codec/options.js";
import type { Datum } from "../schema/datum.js";
import type { ValueOptions } from "../wire/codec.js";
import { type FieldForm, unlessFault } from "./form.js";

function depthOf(datum: Datum, options: ValueOptions): number {
  if (datum.kind === "compound") {
    const own = datum.schema.type === "record" && datum.schema.recursive ? 1 : 0;
    return own + datum.children.reduce((most, child) => Math.max(most, depthOf(child, options)), 0);
  }
  const conversion = conversionOf(datum.schema, options);
  if (!conversion) return 0;
  const [from, to] = [linkConversion(conversion.fromUnderlying), linkConversion(conversion.toUnderlying)];
  return unlessFault(() => to(from(datum.value))) === undefined ? Infinity : 0;
}

/**
 * Returns how much of maxDepth a field's default takes. It is Infinity if a plain value must supply the field, because
 * there is no default or `encode` refuses it, as it does "" for a UUID.
 */
export function defaultDepth({ field, fallback }: FieldForm, options: ValueOptions): number {
  return field?.default && fallback?.() !== undefined ? depthOf(field.default, options) : Infinity;
}
