import { describe, expect, test } from "@jest/globals";
import { altersMeaning, diffSchemas } from "../../src/compat/diff.js";
import { parseSchema } from "../../src/index.js";
import { arrayOf, enumOf, fixedOf, mapOf, parse, record, withDefault } from "../support/schemas.js";
import { crate, decimal, field, logical, textAt } from "./support.js";

const diff = (before, after) => diffSchemas(parse(before), parse(after));
const lines = (before, after) =>
  diff(before, after).map(({ kind, path, description }) => `${kind} ${path}: ${description}`);
const lid = (fields = {}, attributes = {}) => record("Lid", fields, attributes);

test.each([
  ["int", "long", ["type x: Crate.x changes from int to long."]],
  ["int", ["null", "int"], ["type x: Crate.x changes from int to null | int."]],
  [["null", "int"], ["null", "string"], ["type x: Crate.x changes from int to string."]],
  [arrayOf(mapOf("int")), arrayOf(mapOf("long")), ["type x[]{}: Crate.x[]{} changes from int to long."]],
  ["int", withDefault("int", 1), ["default x: The default of Crate.x changes from none to 1."]],
  ["int", logical("int", "date"), ["logical-type x: The logical type of Crate.x changes from none to date."]],
  ["int", logical("int", "day"), ['logical-type x: The logical type of Crate.x changes from none to "day" (ignored).']],
  [
    decimal(4, 2),
    decimal(5, 2),
    ["logical-type x: The logical type of Crate.x changes from decimal(4, 2) to decimal(5, 2)."],
  ],
  ["int", field("int", { doc: "Crates\nin all" }), ["doc x: The doc of Crate.x is added."]],
  ["int", field("int", { aliases: ["a\nb"] }), ["aliases x: The aliases of Crate.x change from none to a\\nb."]],
  [
    "int",
    field("int", { order: "ignore" }),
    ["sort-order x: The sort order of Crate.x changes from ascending to ignore."],
  ],
  [fixedOf("Seal", 4), fixedOf("Seal", 8), ["size x: The size of Seal changes from 4 to 8."]],
  [lid(), lid({}, { namespace: "farm" }), ["name x: The record Lid becomes farm.Lid."]],
  [["int", lid({ a: "int" })], ["int", record("Cap", { a: "int" })], ["name x<Cap>: The record Lid becomes Cap."]],
  [["int", "long"], ["long", "int"], ["branch-order x: The branches of Crate.x are in another order."]],
  [
    ["int", "long"],
    ["long", "string"],
    [
      "branch-removed x<int>: Crate.x loses the branch int.",
      "branch-added x<string>: Crate.x gains the branch string.",
    ],
  ],
  [
    enumOf("Size", ["S", "M", "L"]),
    enumOf("Size", ["L", "S", "XL"], { default: "S" }),
    [
      "symbol-removed x: Size loses the symbol M.",
      "symbol-order x: The symbols of Size are in another order.",
      "symbol-added x: Size gains the symbol XL.",
      "default x: The default of Size changes from none to S.",
    ],
  ],
  [
    lid({ a: "int", b: "int", c: "int" }),
    lid({ c: "int", a: "int", d: withDefault("string", "") }),
    [
      "field-removed x.b: Lid.b is removed; it was int.",
      "field-order x: The fields of Lid are in another order.",
      'field-added x.d: Lid.d is added: string, with the default "".',
    ],
  ],
])("case %#: %j to %j", (before, after, expected) => {
  expect(lines(crate({ x: before }), crate({ x: after }))).toEqual(expected);
});

test("a rename by alias is one change, in either direction", () => {
  const [old, renamed] = [crate({ a: "int" }), crate({ b: field("int", { aliases: ["a"] }) })];
  expect(lines(old, renamed)).toEqual(["field-renamed b: Crate.b is renamed from a, by an alias."]);
  expect(lines(renamed, old)).toEqual(["field-renamed a: Crate.a is renamed from b, by an alias."]);
});

test("a recursive type's change is listed once, and located in the new schema", () => {
  const node = (fields) => record("Node", { next: ["null", "Node"], all: arrayOf("Node"), ...fields });
  expect(diff(node({}), node({}))).toEqual([]);
  const changes = diff(node({}), node({ n: "int" }));
  expect(changes).toHaveLength(1);
  expect(textAt(node({ n: "int" }), changes[0].location)).toMatch(/^{ "name": "n"/);
});

describe("attributes", () => {
  const time = (name) => ({ type: "long", "connect.name": name });
  const renamed = (at) =>
    `The attribute "connect.name" of the long at ${at} changes from "Timestamp" to "MicroTimestamp".`;
  const both = (wrap) => [wrap(time("Timestamp")), wrap(time("MicroTimestamp"))];

  test.each([
    [...both((type) => type), [`attribute-changed x: ${renamed("Crate.x")}`]],
    [...both((type) => ["null", type]), [`attribute-changed x: ${renamed("Crate.x")}`]],
    [...both((type) => ["string", type]), [`attribute-changed x<long>: ${renamed("Crate.x")}`]],
    [...both((type) => arrayOf(mapOf(type))), [`attribute-changed x[]{}: ${renamed("Crate.x[]{}")}`]],
    [...both((type) => lid({ at: type })), [`attribute-changed x.at: ${renamed("Lid.at")}`]],
    ["int", field("int", { pii: true }), ['attribute-added x: The attribute "pii" of Crate.x is added: true.']],
    [lid({}, { owner: "a" }), lid(), ['attribute-removed x: The attribute "owner" of Lid is removed; it was "a".']],
    [
      enumOf("E", ["A"]),
      enumOf("E", ["A"], { v: null }),
      ['attribute-added x: The attribute "v" of E is added: null.'],
    ],
    [
      fixedOf("F", 1, { v: 1 }),
      fixedOf("F", 1, { v: "1" }),
      ['attribute-changed x: The attribute "v" of F changes from 1 to "1".'],
    ],
    [
      arrayOf("int"),
      { ...arrayOf("int"), ["__proto__"]: [1] },
      ['attribute-added x: The attribute "__proto__" of the array at Crate.x is added: [1].'],
    ],
    [
      { type: "int", "connect.name": "Timestamp" },
      time("MicroTimestamp"),
      ["type x: Crate.x changes from int to long.", `attribute-changed x: ${renamed("Crate.x")}`],
    ],
    [
      field("int", { p: { scale: "2", unit: "kg" } }),
      field("int", { p: { unit: "kg", scale: "3" } }),
      ['attribute-changed x: The attribute "p"."scale" of Crate.x changes from "2" to "3".'],
    ],
    [
      "long",
      field("long", { logicalType: "date" }),
      ['attribute-added x: The attribute "logicalType" of Crate.x is added: "date".'],
    ],
    [
      logical("string", "varchar", { maxLength: 5 }),
      logical("string", "char", { maxLength: 9 }),
      [
        'logical-type x: The logical type of Crate.x changes from "varchar" (ignored) to "char" (ignored).',
        'attribute-changed x: The attribute "maxLength" of the string at Crate.x changes from 5 to 9.',
      ],
    ],
    [
      decimal(4, 2),
      decimal(4, 9),
      ['logical-type x: The logical type of Crate.x changes from decimal(4, 2) to "decimal" (ignored).'],
    ],
    [field("int", { p: [{ a: 1, b: 2 }] }), field("int", { p: [{ b: 2, a: 1 }] }), []],
  ])("case %#: %j to %j", (before, after, expected) => {
    expect(lines(crate({ x: before }), crate({ x: after }))).toEqual(expected);
  });

  test("are no part of the meaning, and are located at the new value", () => {
    const [before, after] = both((type) => crate({ x: type }));
    const [change] = diff(before, after);
    expect(altersMeaning(change)).toBe(false);
    expect(textAt(after, change.location)).toMatch(/^"MicroTimestamp"/);
    expect(diff(crate({ x: "int" }), crate({ x: "long" })).map(altersMeaning)).toEqual([true]);
  });

  test("compare numbers by value, to the last digit", () => {
    const count = (a, b) => diffSchemas(...[a, b].map((n) => parseSchema(`{"type":"int","n":${n}}`))).length;
    expect([count("1", "1.0"), count("9007199254740992", "9007199254740993")]).toEqual([0, 1]);
  });

  test.each(["default", "note"])("show where a long %s differs", (key) => {
    const [before, after] = ["old", "new"].map((end) =>
      crate({ x: field("string", { [key]: "a".repeat(200) + end }) }),
    );
    expect(diff(before, after)[0].description).toMatch(/from …a{20}old" to …a{20}new"\.$/);
  });
});
