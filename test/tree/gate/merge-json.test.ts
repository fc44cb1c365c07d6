import { describe, expect, test } from "@jest/globals";
import fc from "fast-check";
import { canonicalForm, parseSchema } from "../../../src/index.js";
import { MAX_TYPE_DEPTH } from "../../../src/schema/limits.js";
import { mergeJson } from "../../../src/tree/merge/json.js";
import { arrayOf, enumOf, record, withDefault } from "../../support/schemas.js";

const print = (json) => JSON.stringify(json, null, 2);
const merge = (base, own, other, role = "type") =>
  mergeJson({ base: base && print(base), own: print(own), other: print(other) }, role);

function merged(base, own, other, role?) {
  const { text, conflicts } = merge(base, own, other, role);
  expect(conflicts).toEqual([]);
  return JSON.parse(text);
}

const R = (fields, attributes?) => record("R", fields, attributes);

describe("merging schemas", () => {
  test("two appended fields both arrive, the other side's first, with comments and layout", () => {
    const file = (last) => `// Header
{
\t"type": "record", "name": "R",
\t"fields": [
\t\t{"name":"id",  "type":"long", "default":9007199254740993}${last}
\t]
}
`;
    const theirs = `\n\t\t/* theirs, too */\n\t\t{"name": "a", "type": "int"}`;
    const ours = `\n\t\t{ "name": "b", "type": "int" } // ours, too`;
    const texts = { base: file(" // the key"), own: file(`, // the key${ours}`), other: file(`, // the key${theirs}`) };
    expect(mergeJson(texts, "type")).toEqual({ text: file(`, // the key${theirs},${ours}`), conflicts: [] });
  });

  test("a field after a line comment stays out of the comment", () => {
    const file = (more) => `{"type":"record","name":"R","fields":[{"name":"id","type":"int"}${more}]}`;
    const [own, other] = [file(`,{"name":"b","type":"int"}`), file(`,{"name":"a","type":"int"} // new\n`)];
    const { text } = mergeJson({ base: file(""), own, other }, "type");
    expect(parseSchema(text).fields.map(({ name }) => name)).toEqual(["id", "a", "b"]);
  });

  test("symbols, branches, aliases and nested fields merge", () => {
    const schema = (symbols, branches, aliases, inner) =>
      R({ e: enumOf("E", symbols), u: branches, list: arrayOf(record("Inner", inner)) }, { aliases });
    expect(
      merged(
        schema(["A"], ["null"], ["Old"], { x: "int" }),
        schema(["A", "C"], ["null", "int"], ["Old", "Own"], { x: "long" }),
        schema(["A", "B"], ["null", record("S", {})], [], { x: "int", y: "int" }),
      ),
    ).toEqual(schema(["A", "B", "C"], ["null", record("S", {}), "int"], ["Own"], { x: "long", y: "int" }));
  });

  test("one side's order stands, with the other's insertion and removal", () => {
    const [base, own] = [R({ a: "int", b: "int", c: "int" }), R({ c: "int", b: "int", a: "int" })];
    expect(merged(base, own, R({ a: "int", n: "int", c: "int" }))).toEqual(R({ c: "int", a: "int", n: "int" }));
  });

  test("a definition that one side moved keeps what the other added to it, and its namespace", () => {
    const [T, grown] = [record("T", { x: "int" }), record("T", { x: "int", y: "int" })];
    const first = (fields) => record("First", fields, { namespace: "elsewhere" });
    const schema = (fields) => R(fields, { namespace: "home" });
    const { text, conflicts } = merge(
      schema({ first: first({}), t: T }),
      schema({ first: first({ early: { ...T, name: "home.T" } }), t: "T" }),
      schema({ first: first({}), t: grown }),
    );
    const expected = schema({ first: first({ early: { ...grown, namespace: "home" } }), t: "T" });
    expect(conflicts).toEqual([]);
    expect(canonicalForm(parseSchema(text))).toBe(canonicalForm(parseSchema(print(expected))));
  });

  test("a type that both sides define alike is defined once", () => {
    const E = enumOf("E", ["A"]);
    expect(merged(R({}), R({ b: E }), R({ a: E }))).toEqual(R({ a: E, b: "E" }));
  });

  test("a definition goes to the use that is left when its field is removed", () => {
    const E = enumOf("E", ["A"]);
    expect(merged(R({ a: E }), R({ a: E, b: "E" }), R({}))).toEqual(R({ b: E }));
  });

  test.each([
    [
      "one name, two types",
      {},
      { a: "int" },
      { a: "long" },
      'R.a.type: this branch has "int", and the other has "long".',
    ],
    ["one name, two unions", {}, { a: ["null", "int"] }, { a: ["null", "long"] }, "R.a.type: this branch has"],
    ["a change and a removal", { a: "int" }, { a: "long" }, {}, "and the other removed it."],
    [
      "two defaults",
      { a: withDefault(arrayOf("int"), []) },
      { a: withDefault(arrayOf("int"), [1]) },
      { a: withDefault(arrayOf("int"), [2]) },
      "R.a.default: this branch has [ 1 ]",
    ],
    [
      "a changed type that is dropped",
      { a: enumOf("E", ["A"]) },
      { a: enumOf("E", ["A", "B"]) },
      {},
      "E: one side changed it",
    ],
    [
      "two orders",
      { a: "int", b: "int", c: "int" },
      { b: "int", a: "int", c: "int" },
      { a: "int", c: "int", b: "int" },
      "R: the two branches changed the order",
    ],
  ])("%s is a conflict", (_title, base, own, other, message) => {
    expect(merge(R(base), R(own), R(other)).conflicts).toEqual([expect.stringContaining(message)]);
  });

  test("a schema at the depth limit merges", () => {
    const levels = Array.from({ length: MAX_TYPE_DEPTH - 2 }, (_, level) => `L${level}`);
    const text = (fields) => JSON.stringify(levels.reduce((inner, name) => record(name, { inner }), R(fields)));
    const texts = { base: text({}), own: text({ b: "int" }), other: text({ a: "int" }) };
    expect(mergeJson(texts, "type").text).toBe(text({ a: "int", b: "int" }));
  });

  test("a change on one side alone comes through to the letter", () => {
    const types = fc.constantFrom("int", "string", ["null", "int"], ["int", "null", "bytes"], arrayOf("long"));
    const schemas = fc.dictionary(fc.constantFrom("a", "b", "c", "constructor"), types).map((fields) => R(fields));
    const property = fc.property(schemas, schemas, (base, changed) => {
      expect(merge(base, changed, base)).toEqual({ text: print(changed), conflicts: [] });
      expect(merge(base, base, changed)).toEqual({ text: print(changed), conflicts: [] });
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

test("configs merge by key, and waivers as a set", () => {
  const [own, other] = ["A", "B"].map((name) => ({
    settings: { [name]: { magicByte: 1 } },
    waivers: [{ protocol: name }],
  }));
  expect(merged({}, own, other, "settings")).toEqual({
    settings: { B: { magicByte: 1 }, A: { magicByte: 1 } },
    waivers: [{ protocol: "B" }, { protocol: "A" }],
  });
});
