import type { Arbitrary } from "fast-check";
import { MAX_DATUM_SIZE } from "../schema/datum.js";
import { describeType } from "../schema/describe.js";
import type { Datum, Schema } from "../schema/model.js";
import { customArbitrary, fastCheck } from "./fast-check.js";
import { DatumGenerator, type DatumOptions } from "./generator.js";
import { simplerDatums } from "./shrink.js";

/** Makes an arbitrary of datums that are valid for their logical types, and have a value under the options. */
export function datumArbitrary(schema: Schema, options: DatumOptions = {}): Arbitrary<Datum> {
  const generator = new DatumGenerator(schema, options);
  if (!generator.hasValues) {
    throw new TypeError(
      `${describeType(schema)} has no finite value, or none of at most ${MAX_DATUM_SIZE} values. ` +
        "Look for an empty enum or union, or a record that must hold itself.",
    );
  }
  return customArbitrary(
    (random) => generator.any(random),
    (value) => (value as Partial<Datum> | null | undefined)?.schema === schema,
    (datum) => simplerDatums(datum, generator),
  );
}

/** Returns `runs` random datums, and as many more as it takes to reach every branch and symbol. */
export function coveringDatums(schema: Schema, options: DatumOptions, runs: number, seed: number): Datum[] {
  const generator = new DatumGenerator(schema, options);
  if (!generator.hasValues) return [];
  const all = customArbitrary((random) => {
    const drawn = Array.from({ length: runs }, () => generator.any(random));
    return [...drawn, ...generator.covering(random, drawn)];
  });
  return fastCheck().sample(all, { seed, numRuns: 1, examples: [] })[0]!;
}

/** Shrinks a failing datum to the simplest one that still fails. */
export function shrinkFailure(datum: Datum, options: DatumOptions, fails: (datum: Datum) => boolean): Datum {
  const fc = fastCheck();
  const holds = fc.property(datumArbitrary(datum.schema, options), (one) => !fails(one));
  return fc.check(holds, { examples: [[datum]], numRuns: 1, endOnFailure: false }).counterexample?.[0] ?? datum;
}
