import type { Arbitrary } from "fast-check";
import { compileCodec, schemaOf, type SchemaSource } from "../codec/compile.js";
import { checkedOptions } from "../codec/options.js";
import { requireWholeNumber } from "../data/container/limits.js";
import { encodeDatum } from "../schema/datum.js";
import type { Datum, Schema } from "../schema/model.js";
import type { ValueOptions } from "../wire/codec.js";
import { DecodeError, EncodeError } from "../wire/errors.js";
import type { Protocol } from "../wire/protocol.js";
import { datumArbitrary } from "./datum-arbitrary.js";
import { valueOfDatum } from "./expected-value.js";

export interface ArbitraryOptions extends ValueOptions {
  /** Roughly how many parts a value may hold beyond those that its type requires. Default 200. */
  maxSize?: number;
}

/** Without a limit, fast-check would draw for ever where no value fits. */
const MAX_MISSES = 10_000;

/**
 * Decodes the datums with a codec, and drops those that it cannot decode and encode again. A converter may refuse a
 * value, and a later version's type may not hold a value of the current version.
 */
function throughCodec(datums: Arbitrary<Datum>, source: SchemaSource, options: ValueOptions): Arbitrary<unknown> {
  const { encode, decode } = compileCodec(source as Schema, options);
  const valueOf = (datum: Datum): unknown => decode(Uint8Array.from(encodeDatum(datum)));
  let misses = 0;
  const fits = (datum: Datum): boolean => {
    try {
      encode(valueOf(datum));
      misses = 0;
      return true;
    } catch (cause) {
      if (!(cause instanceof DecodeError || cause instanceof EncodeError)) throw cause;
      if (++misses < MAX_MISSES) return false;
      const { name, version } = source as Partial<Protocol<unknown>>;
      const problem =
        cause.code === "CONVERTER_FAILED"
          ? "the converters take. In the option converters, give arbitrary one whose fromAvro takes any value"
          : `${name!} can write as v${version!}`;
      throw new Error(`No value was found that ${problem}.`, { cause });
    }
  };
  return datums.filter(fits).map(valueOf);
}

/** Makes a fast-check arbitrary of the values that a generated protocol can encode, under the protocol's options. */
export function arbitrary<T, Init>(
  protocol: Protocol<T, Init>,
  options?: Pick<ArbitraryOptions, "maxSize" | "converters">,
): Arbitrary<T>;
/** Makes a fast-check arbitrary of the values that `compileCodec` takes and returns for a schema and these options. */
export function arbitrary<T = unknown>(schema: Schema | string, options?: ArbitraryOptions): Arbitrary<T>;
export function arbitrary(source: SchemaSource, { maxSize, ...given }: ArbitraryOptions = {}): Arbitrary<unknown> {
  const schema = schemaOf(source, "schema");
  const { options: inherited, valueType } = source as Partial<Protocol<unknown>>;
  const checked = checkedOptions(given, "maxSize");
  const converters = { ...inherited?.converters, ...checked.converters };
  const options = { ...inherited, ...checked, converters };
  const size = maxSize === undefined ? {} : { maxSize: requireWholeNumber("maxSize", maxSize, 0) };
  const datums = datumArbitrary(schema, { ...options, ...size });
  return valueType || Object.keys(converters).length > 0
    ? throughCodec(datums, source, options)
    : datums.map((datum) => valueOfDatum(schema, datum, options));
}
