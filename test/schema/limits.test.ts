// No test here is timed: the sizes are such that a quadratic or exponential cost would not finish.
import { describe, expect, test } from "@jest/globals";
import { canonicalForm, parseSchema } from "../../src/index.js";
import { encodeDatum } from "../../src/schema/datum.js";
import { describeType } from "../../src/schema/describe.js";
import { sameMeaning } from "../../src/schema/identity.js";
import {
  MAX_DECIMAL_PRECISION,
  MAX_DEFAULT_STEPS,
  MAX_JSON_DEPTH,
  MAX_NAME_LENGTH,
  MAX_PROBLEMS,
  MAX_SCHEMA_LENGTH,
  MAX_TYPE_DEPTH,
} from "../../src/schema/limits.js";
import { meaningDigest } from "../../src/schema/meaning.js";
import { measure } from "../../src/schema/measure.js";
import { namedTypesOf, tagsOf } from "../../src/schema/model.js";
import { resolve } from "../../src/schema/plan.js";
import { schemaText } from "../../src/schema/print.js";
import { arrayOf, enumOf, fixedOf, mapOf, record, thrownBy, toHex, withDefault } from "../support/schemas.js";

const parse = (json, references = []) =>
  parseSchema(JSON.stringify(json), { references: references.map((other) => JSON.stringify(other)) });
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const nest = (count, core, wrap) => times(count, (index) => index).reduce(wrap, core);
const wide = (name, count, type) =>
  record(name, Object.fromEntries(times(count, (index) => [`f${index}`, type(index)])));
const limit = (value) => `the limit is ${value}`;

function expectEveryWalkToEnd(schema) {
  const copy = parseSchema(schemaText(schema));
  expect(meaningDigest(copy)).toBe(meaningDigest(schema));
  expect(sameMeaning(copy, schema)).toBe(!measure(schema).cyclic);
  expect(canonicalForm(copy) === canonicalForm(schema)).toBe(true);
  expect(describeType(copy)).toBe(describeType(schema));
  expect(resolve(copy, schema).kind).toBe(schema.type);
}

describe("depth", () => {
  const link = (index, depth) => record(`T${index}`, { a: index === depth - 2 ? "int" : `T${index + 1}` });

  test.each([
    ["arrays", (depth) => parse(nest(depth - 1, "int", arrayOf))],
    ["unions of maps", (depth) => parse(nest(depth - 1, "int", (inner, at) => (at % 2 ? [inner] : mapOf(inner))))],
    ["records", (depth) => parse(nest(depth - 1, "int", (inner, at) => record(`T${at}`, { a: inner })))],
    [
      "files",
      (depth) =>
        parse(
          "T0",
          times(depth - 1, (index) => link(index, depth)),
        ),
    ],
    ["names", (depth) => parse(times(depth - 2, (index) => link(index, depth - 1)).reverse())],
  ])("%s nest up to the limit, and no further", (_, parseAt) => {
    expectEveryWalkToEnd(parseAt(MAX_TYPE_DEPTH));
    expect(() => parseAt(MAX_TYPE_DEPTH + 1)).toThrow(limit(MAX_TYPE_DEPTH));
  });

  test("a default nests up to the limit, and no further", () => {
    const list = (links) =>
      parse(
        record("R", {
          a: withDefault(
            ["null", "R"],
            nest(links, null, (a) => ({ a })),
          ),
        }),
      );
    const deepest = list(MAX_TYPE_DEPTH / 2 - 1);
    expectEveryWalkToEnd(deepest);
    expect(encodeDatum(deepest.fields[0].default)).toHaveLength(MAX_TYPE_DEPTH / 2);
    expect(() => list(MAX_TYPE_DEPTH / 2)).toThrow(limit(MAX_TYPE_DEPTH));
  });

  test("JSON nests up to the limit, and no further", () => {
    const attribute = (depth) => parseSchema(`{"type":"int","x":${"[".repeat(depth - 1)}${"]".repeat(depth - 1)}}`);
    expect(schemaText(attribute(MAX_JSON_DEPTH))).toContain("[]");
    expect(() => attribute(MAX_JSON_DEPTH + 1)).toThrow(limit(MAX_JSON_DEPTH));
    expect(() => parseSchema("[".repeat(1_000_000))).toThrow(limit(MAX_JSON_DEPTH));
  });

  test("types are listed from within a chain of cycles, however long", () => {
    const ring = (at) =>
      record(`A${at}`, { back: record(`B${at}`, { a: ["null", `A${at}`] }), on: at === 0 ? "int" : `B${at - 1}` });
    const last = parse(times(10_000, ring)).branches.at(-1);
    expect(namedTypesOf(last)).toHaveLength(20_000);
  });
});

describe("size", () => {
  test("of the text", () => {
    expect(parseSchema('"int"'.padEnd(MAX_SCHEMA_LENGTH)).type).toBe("int");
    expect(() => parseSchema('"int"'.padEnd(MAX_SCHEMA_LENGTH + 1))).toThrow(limit(MAX_SCHEMA_LENGTH));
  });

  test("of a name", () => {
    const long = "n".repeat(MAX_NAME_LENGTH);
    expect(parse(fixedOf(long, 1)).name).toBe(long);
    expect(() => parse(fixedOf("F", 1, { namespace: long }))).toThrow(limit(MAX_NAME_LENGTH));
    expect(() => parse(enumOf("E", [`${long}n`]))).toThrow(limit(MAX_NAME_LENGTH));
  });

  test("of a decimal", () => {
    const decimal = (precision) => parse({ type: "bytes", logicalType: "decimal", precision });
    expect(decimal(MAX_DECIMAL_PRECISION).logicalType.precision).toBe(MAX_DECIMAL_PRECISION);
    expect(decimal(2 ** 31).logicalType).toBeUndefined();
    expect(() => decimal(MAX_DECIMAL_PRECISION + 1)).toThrow(limit(MAX_DECIMAL_PRECISION));
  });

  test("of the list of problems", () => {
    expect(thrownBy(() => parse(wide("R", 20_000, (index) => `No${index}`))).problems).toHaveLength(MAX_PROBLEMS);
  });

  test("of defaults that multiply out", () => {
    const filled = withDefault(
      arrayOf(wide("Wide", 20_000, () => withDefault("int", 0))),
      times(200_000, () => ({})),
    );
    const { problems } = thrownBy(() => parse(record("R", { a: filled, b: withDefault("int", 0) })));
    expect(problems.map((problem) => problem.message)).toEqual([expect.stringContaining(limit(MAX_DEFAULT_STEPS))]);
  });
});

describe("cost", () => {
  test("a record of 100,000 fields", () => {
    const schema = parse(wide("R", 100_000, () => "int"));
    expectEveryWalkToEnd(schema);
    expect(resolve(schema, schema).body().steps).toHaveLength(100_000);
  });

  test("a union of 50,000 types of one short name", () => {
    const schema = parse(times(50_000, (index) => fixedOf(`n${index}.F`, 1)));
    expect(tagsOf(schema).at(-1)).toBe("n49999.F");
    expect(resolve(schema, schema).branches.at(-1).index).toBe(49_999);
  });

  test("an enum of 200,000 symbols, each in a default", () => {
    const symbols = times(200_000, (index) => `S${index}`);
    const schema = parse(record("R", { a: withDefault(arrayOf(enumOf("E", symbols)), symbols) }));
    expect(schema.fields[0].default.children).toHaveLength(200_000);
    expect(toHex(encodeDatum(schema.fields[0].default).subarray(-4))).toBe("feb41800");
  });

  test("a long default that 30,000 others share", () => {
    const shared = record("S", { text: withDefault("string", "x".repeat(2_000_000)) });
    const schema = parse(
      record("R", {
        a: withDefault(
          arrayOf(shared),
          times(30_000, () => ({})),
        ),
      }),
    );
    expect(meaningDigest(schema)).toHaveLength(64);
  });

  test("a type, and a default, reused 2^200 times", () => {
    const double = (inner, at) => record(`T${at + 1}`, { a: withDefault(inner, {}), b: withDefault(`T${at}`, {}) });
    const schema = parse(nest(200, record("T0", {}), double));
    expectEveryWalkToEnd(schema);
    expect(schema.fields[0].default.size).toBeGreaterThan(2 ** 199);
  });

  test("a wrong default under 2^100 choices of branch", () => {
    const node = record("A", { next: ["A", record("B", { next: ["A", "B"] })] });
    const value = nest(100, 0, (next) => ({ next }));
    expect(() => parse(record("R", { a: withDefault(node, value) }))).toThrow("does not fit");
  });

  test("two large definitions that clash, used 20,000 times", () => {
    const copies = ["int", "long"].map((type) => wide("S", 20_000, () => type));
    expect(
      thrownBy(() =>
        parse(
          wide("R", 20_000, () => "S"),
          copies,
        ),
      ).problems,
    ).toHaveLength(1);
  });
});
