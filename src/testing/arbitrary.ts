import type { Arbitrary } from "fast-check";
import { schemaOf, type SchemaSource } from "../codec/compile.js";
import { checkedOptions } from "../codec/options.js";
import { requireWholeNumber } from "../data/container/options.js";
import type { Schema } from "../schema/model.js";
import type { ValueOptions } from "../wire/codec.js";
import type { Protocol } from "../wire/protocol.js";
import { datumArbitrary } from "./datum-arbitrary.js";
import { valueOfDatum } from "./value.js";

export interface ArbitraryOptions extends ValueOptions {
  /** About how many values one may hold beyond those that its type requires. Default 200. */
  maxSize?: number;
}

/** A fast-check arbitrary of a generated protocol's current type, under the protocol's options. */
export function arbitrary<T, Init>(
  protocol: Protocol<T, Init>,
  options?: Pick<ArbitraryOptions, "maxSize">,
): Arbitrary<T>;
/** A fast-check arbitrary of the values that `compileCodec` takes and gives for a schema, under the same options. */
export function arbitrary<T = unknown>(schema: Schema | string, options?: ArbitraryOptions): Arbitrary<T>;
export function arbitrary(source: SchemaSource, { maxSize, ...given }: ArbitraryOptions = {}): Arbitrary<unknown> {
  const schema = schemaOf(source, "schema");
  const options = { ...(source as Partial<Protocol<unknown>>).options, ...checkedOptions(given, "maxSize") };
  const size = maxSize === undefined ? {} : { maxSize: requireWholeNumber("maxSize", maxSize, 0) };
  return datumArbitrary(schema, { ...options, ...size }).map((datum) => valueOfDatum(schema, datum, options));
}
