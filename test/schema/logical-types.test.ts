// What every entry of the table must hold to, so that a new one is tested by being added.
import { describe, expect, test } from "@jest/globals";
import { SmallestValues } from "../../src/compat/smallest-values.js";
import { fromJson, toJson } from "../../src/data/index.js";
import { compileCodec } from "../../src/index.js";
import { encodeDatum } from "../../src/schema/datum.js";
import { definitionOf, LOGICAL_TYPE_NAMES } from "../../src/schema/logical-type.js";
import { coveringDatums } from "../../src/testing/datum-arbitrary.js";
import { valueOfDatum } from "../../src/testing/expected-value.js";
import { fixedOf, parse, toHex } from "../support/schemas.js";

const UNDERLYING = [
  ...["boolean", "int", "long", "float", "double", "bytes", "string"].map((type) => ({ type })),
  ...Array.from({ length: 16 }, (_, index) => fixedOf("F", index + 1)),
];

describe.each(LOGICAL_TYPE_NAMES)("%s", (logicalType) => {
  const schemas = UNDERLYING.map((type) => parse({ ...type, logicalType, precision: 4, scale: 2 })).filter(
    (schema) => schema.logicalType,
  );

  test("annotates some type", () => {
    expect(schemas).not.toEqual([]);
  });

  test("its smallest and its random values are read as the oracle says, and written back", () => {
    for (const schema of schemas) {
      const { encode, decode } = compileCodec(schema);
      for (const datum of [new SmallestValues().datumOf(schema), ...coveringDatums(schema, {}, 20, 1)]) {
        const value = valueOfDatum(schema, datum);
        expect(decode(encodeDatum(datum))).toEqual(value);
        expect(toHex(encode(value))).toBe(toHex(encodeDatum(datum)));
      }
    }
  });

  test("its examples pass through Avro and both kinds of JSON", () => {
    for (const schema of schemas) {
      const { encode, decode } = compileCodec(schema);
      for (const share of [0, 0.5, 0.999]) {
        const value = definitionOf(schema).example((count) => Math.floor(count * share));
        expect(decode(encode(value))).toEqual(value);
        for (const json of ["plain", "avro"]) {
          expect(fromJson(schema, toJson(schema, value, { json }), { json })).toEqual(value);
        }
      }
    }
  });
});
