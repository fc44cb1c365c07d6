import type { CompoundDatum, Datum, RecordSchema } from "../../schema/model.js";
import type { ValueOptions } from "../../wire/codec.js";
import { type Fields, spelling } from "../../wire/values.js";
import { linkConversion } from "../calls.js";
import { requireSmall, scalarDefault } from "../defaults.js";
import { memoize } from "../memoize.js";
import { conversionOf } from "../options.js";
import { shapeOf, wrapperOf } from "../unions.js";

/** Makes a fresh default, or throws a Fault where the options give it no value. */
export type MakeDefault = () => unknown;

/** With `isForComparing`, the defaults are arguments of `isDefault`, and match any spelling of converted text. */
export function defaultMakers(options: ValueOptions, isForComparing = false): (datum: Datum) => MakeDefault {
  const compound = (datum: CompoundDatum): MakeDefault => {
    requireSmall(datum);
    const { schema, children } = datum;
    const makers = children.map(makerOf);
    const entries = (keys: readonly string[]): [string, unknown][] => keys.map((key, index) => [key, makers[index]!()]);
    switch (schema.type) {
      case "record": {
        const names = schema.fields.map(({ name }) => name);
        return () => Object.fromEntries(entries(names));
      }
      case "array":
        return () => makers.map((make) => make());
      case "map":
        return options.maps === "object"
          ? () => Object.fromEntries(entries(datum.keys))
          : () => new Map(entries(datum.keys));
      case "union": {
        const wrap = wrapperOf(shapeOf(schema, options), schema.branches.indexOf(children[0]!.schema));
        return () => wrap(makers[0]!());
      }
    }
  };

  const makerOf = memoize((datum: Datum): MakeDefault => {
    if (datum.kind === "compound") {
      let make: MakeDefault | undefined;
      return () => (make ??= compound(datum))();
    }
    const conversion = isForComparing ? conversionOf(datum.schema, options) : undefined;
    if (conversion?.kind === "string" && conversion.fromUnderlying) {
      const [from, to] = [linkConversion(conversion.fromUnderlying), linkConversion(conversion.toUnderlying)];
      return () => spelling(scalarDefault(datum, options), (text) => from(to(text)));
    }
    let value: unknown;
    // A primitive is cached, but an object is made anew each time.
    return () => (typeof value === "object" || value === undefined ? (value = scalarDefault(datum, options)) : value);
  });
  return makerOf;
}

/**
 * Makes a record's template. Its copies have the fields in order, one hidden class, and `__proto__` as an own property.
 */
export function blankOf({ fields }: RecordSchema): Fields {
  return Object.fromEntries(fields.map(({ name }) => [name, null]));
}
