import { describe, expect, test } from "@jest/globals";
import fc from "fast-check";
import { compileCodec } from "../../src/index.js";
import { encodeDatum } from "../../src/schema/datum.js";
import { coveringDatums, datumArbitrary } from "../../src/testing/datum-arbitrary.js";
import { valueOfDatum } from "../../src/testing/expected-value.js";
import { arbitrary } from "../../src/testing/index.js";
import { generated, source } from "../support/generated.js";
import { arrayOf, enumOf, mapOf, parse, record, toHex } from "../support/schemas.js";
import { EVERYTHING } from "./support.js";

const sample = (json, numRuns, options = {}) => fc.sample(arbitrary(parse(json), options), { seed: 1, numRuns });
const shrunk = (json, holds) =>
  fc.check(fc.property(arbitrary(parse(json)), holds), { seed: 1, numRuns: 2000 }).counterexample[0];

test.each([{}, { longs: "number", maps: "object" }, { logicalTypes: "raw" }, { maxDepth: 1, maxZeroWidthItems: 0 }])(
  "a datum's value is what the codec reads and writes, with %j",
  (options) => {
    const schema = parse(EVERYTHING);
    const codec = compileCodec(schema, options);
    for (const datum of fc.sample(datumArbitrary(schema, options), { seed: 1, numRuns: 300 })) {
      const [value, bytes] = [valueOfDatum(schema, datum, options), encodeDatum(datum)];
      expect(codec.decode(new Uint8Array(bytes))).toEqual(value);
      if (!options.maps) expect(toHex(codec.encode(value))).toBe(toHex(bytes));
    }
  },
);

test("a generated protocol's options are honoured", () => {
  const schema = record("Tally", { counts: mapOf("long") });
  const { Tally } = generated(source("Tally", [schema], { longs: "number", maps: "object" })).load();
  const counts = fc.sample(arbitrary(Tally), { seed: 1, numRuns: 100 }).flatMap(({ counts }) => Object.values(counts));
  expect(counts.every(Number.isSafeInteger)).toBe(true);
  expect(counts).toContain(Number.MAX_SAFE_INTEGER);
});

describe("reach", () => {
  test.each([
    ["int", [0, -(2 ** 31), 2 ** 31 - 1]],
    ["long", [0n, -(2n ** 63n), 2n ** 63n - 1n]],
    ["float", [NaN, -0, Infinity, -Infinity, 2 ** -149]],
    ["double", [NaN, -0, Number.MAX_VALUE, Number.MIN_VALUE]],
    ["string", ["", "__proto__", "😀", "\0"]],
  ])("the edges of %s", (type, edges) => {
    const values = sample(type, 500);
    expect(edges.filter((edge) => !values.some((value) => Object.is(value, edge)))).toEqual([]);
  });

  test("__proto__ is a key of its own in an object", () => {
    expect(sample(mapOf("int"), 300, { maps: "object" }).some((map) => Object.hasOwn(map, "__proto__"))).toBe(true);
  });

  test("every symbol, behind 40 optional records", () => {
    let type = enumOf("Deep", ["A", "B", "C"]);
    for (let level = 0; level < 40; level++) type = ["null", record(`Level${level}`, { next: type })];
    const bottom = (value) => (value?.next === undefined ? value : bottom(value.next));
    expect(new Set(sample(type, 1000).map(bottom))).toEqual(new Set([null, "A", "B", "C"]));
  });

  test("a wide record is covered by few datums", () => {
    const fields = Array.from({ length: 500 }, (_, index) => [`f${index}`, ["null", arrayOf("int")]]);
    const datums = coveringDatums(parse(record("Wide", Object.fromEntries(fields))), {}, 1, 1);
    const hasItem = (index) => datums.some(({ children }) => children[index].children[0].children?.length > 0);
    expect(fields.filter((_, index) => !hasItem(index))).toEqual([]);
    expect(datums.length).toBeLessThan(60);
  });
});

describe("size", () => {
  const largest = (json, options = {}) => {
    const datums = fc.sample(datumArbitrary(parse(json), options), { seed: 1, numRuns: 200 });
    return Math.max(...datums.map(({ size }) => size));
  };

  test("a recursive type that branches widely stays small", () => {
    const tree = record("Tree", { a: arrayOf("Tree"), b: mapOf("Tree"), c: ["Tree", "int"], d: ["Tree", "null"] });
    expect(largest(tree)).toBeLessThan(250);
    expect(largest(tree, { maxSize: 2000 })).toBeGreaterThan(1000);
  });

  test("a type that doubles at each of 60 levels stays small", () => {
    let type = record("L0", {});
    for (let n = 1; n < 60; n++) type = record(`L${n}`, { a: ["null", type], b: ["null", `L${n - 1}`] });
    expect(largest(type)).toBeLessThan(500);
  });

  test("a branch with no finite value is never taken", () => {
    const loop = record("Loop", { again: "Loop" });
    const values = sample(record("R", { one: ["null", loop], many: arrayOf("Loop"), none: mapOf([]) }), 50);
    for (const value of values) expect(value).toEqual({ one: null, many: [], none: new Map() });
  });

  test("a type with no finite value is refused", () => {
    for (const json of [record("Loop", { again: "Loop" }), record("R", { e: enumOf("E", []) }), []]) {
      expect(() => arbitrary(parse(json))).toThrow("has no finite value");
    }
  });
});

describe("shrinking", () => {
  test("leaves only what makes the property fail", () => {
    const order = record("Order", {
      id: "string",
      lines: arrayOf(record("Line", { count: "long", note: ["string", "null"] })),
    });
    expect(shrunk(order, ({ lines }) => lines.every(({ count }) => count < 1000n))).toEqual({
      id: "",
      lines: [{ count: 1000n, note: null }],
    });
  });

  test("lifts a nested record to the top", () => {
    const list = record("List", { n: "int", next: ["null", "List"] });
    const holds = (node) => node === null || (node.n > -50 && holds(node.next));
    expect(shrunk(list, holds)).toEqual({ n: -50, next: null });
  });

  test("shortens keys and keeps them apart", () => {
    expect([...shrunk(mapOf("null"), (map) => map.size < 2).keys()].sort()).toEqual(["", "a"]);
  });
});

test("a mistaken argument is named", () => {
  expect(() => arbitrary({ type: "int" })).toThrow("The schema is a schema's text");
  expect(() => arbitrary('"int"', { maxSise: 3 })).toThrow("maxSize");
  expect(() => arbitrary('"int"', { maxSize: -1 })).toThrow("maxSize is a whole number of at least 0");
});
