import { describe, expect, test } from "@jest/globals";
import { PairChecker } from "../../src/compat/pair/checker.js";
import { checkCompatibility } from "../../src/index.js";
import { arrayOf, enumOf, fixedOf, mapOf, parse, record, withDefault } from "../support/schemas.js";
import { crate, field, findingsOf, logical, summary } from "./support.js";

const found = (reader, writer) => summary(findingsOf(reader, writer));
const foundInField = (reader, writer) => found(crate({ x: reader }), crate({ x: writer }));
const strap = record("Strap", { length: "int" });

describe("breaks", () => {
  test("are all reported, with paths through unions, arrays and maps", () => {
    const schema = (type) =>
      crate({
        payload: ["null", record("Put", { id: type }), strap],
        items: arrayOf(record("Item", { x: type })),
        tags: mapOf(type),
      });
    expect(found(schema("int"), schema("long"))).toEqual([
      "type-mismatch payload<Put>.id",
      "type-mismatch items[].x",
      "type-mismatch tags{}",
    ]);
  });

  test("at the root have an empty path", () => {
    expect(findingsOf("int", "string")).toMatchObject([{ rule: "type-mismatch", path: "", line: 1, column: 1 }]);
  });

  test("in a type that is used twice are one", () => {
    const schema = (name, fields) => crate({ a: record(name, fields), b: arrayOf(name) });
    expect(found(schema("Lid", { n: "int" }), schema("Lid", {}))).toEqual(["field-without-default a.n"]);
    expect(found(schema("Cap", {}), schema("Lid", {}))).toEqual(["name-mismatch a"]);
  });

  test("are one for each field that moves to another existing type", () => {
    const schema = (type) => crate({ a: record("A", {}), b: record("B", {}), c: type, d: type });
    expect(found(schema("A"), schema("B"))).toEqual(["name-mismatch c", "name-mismatch d"]);
  });

  test("inside a renamed type are reported with the rename, in a union too", () => {
    const reader = ["null", strap, record("Cap", { a: "int", b: "int", c: "int" })];
    const writer = ["null", record("Lid", { a: "int", b: "long" }), strap];
    expect(foundInField(reader, writer)).toEqual([
      "name-mismatch x<Cap>",
      "type-mismatch x<Cap>.b",
      "field-without-default x<Cap>.c",
    ]);
  });

  test("do not take an unlike branch for a renamed one", () => {
    expect(foundInField(["int", strap], ["int", record("Lid", { a: "int" })])).toEqual(["missing-union-branch x<Lid>"]);
  });

  test("call the change of a nullable type a change of type", () => {
    expect(foundInField(["null", "int"], ["null", "string"])).toEqual(["type-mismatch x"]);
    expect(foundInField("int", ["null", "int"])).toEqual(["missing-union-branch x"]);
  });

  test("suggest an alias that works across namespaces", () => {
    const [{ fix }] = findingsOf(record("farm.Cap", {}), record("Lid", {}));
    const aliases = JSON.parse(/\[.*?\]/.exec(fix)[0]);
    expect(found(record("farm.Cap", {}, { aliases }), record("Lid", {}))).toEqual([]);
  });

  test("include a field whose value an alias takes away", () => {
    const reader = crate({ old: field("int", { aliases: ["a"] }), a: "int" });
    expect(findingsOf(reader, crate({ a: "int" }))).toMatchObject([
      { path: "a", message: expect.stringContaining("an alias") },
    ]);
  });

  test("are found under names that objects inherit", () => {
    const reader = record("constructor", { ["__proto__"]: "int", toString: enumOf("valueOf", ["A"]) });
    const writer = record("constructor", { toString: enumOf("valueOf", ["A", "__proto__"]) });
    expect(found(reader, writer)).toEqual(["field-without-default __proto__", "missing-enum-symbol toString"]);
  });
});

describe("hazards", () => {
  const uuid = logical("string", "uuid");
  const changed = ["logical-type-changed x"];

  test.each([
    ["a Date is added", logical("long", "timestamp-millis"), "long", changed],
    ["a date is removed", "int", logical("int", "date"), changed],
    ["a time becomes local", logical("long", "local-timestamp-micros"), logical("long", "timestamp-micros"), changed],
    ["any string is taken for a uuid", uuid, "string", changed],
    ["a fixed uuid is removed", fixedOf("Id", 16), fixedOf("Id", 16, { logicalType: "uuid" }), changed],
    ["a uuid is read as the same string", "string", uuid, []],
    ["a unit is stated for the same number", logical("long", "timestamp-micros"), "long", []],
    ["long becomes double", "double", "long", ["lossy-promotion x"]],
    ["int becomes double", "double", "int", []],
    ["float becomes double", "double", "float", []],
    ["string becomes bytes", "bytes", "string", []],
    ["a branch is promoted", ["string", "long"], ["string", "int"], ["union-tag-changed x<long>"]],
    ["a nullable gains a branch", ["null", "int", "string"], ["null", "int"], ["union-tag-changed x<int>"]],
    [
      "a union becomes a nullable",
      ["null", "long"],
      ["null", "int", "long"],
      ["union-tag-changed x", "union-tag-changed x"],
    ],
    ["a plain type becomes a union, which is plain to see", ["int", "string"], "int", []],
    ["branches are reordered", ["string", "int"], ["int", "string"], []],
    [
      "an enum's default changes",
      ...["A", "B"].map((one) => enumOf("E", ["A", "B"], { default: one })),
      ["default-changed x"],
    ],
  ])("when %s", (_title, reader, writer, expected) => {
    expect(foundInField(reader, writer)).toEqual(expected);
  });

  const inner = (fields) => record("Inner", { a: "int", ...fields });
  test.each([
    ["a promotion", withDefault("double", 1), withDefault("int", 1), []],
    ["a union", withDefault(["long", "null"], 7), withDefault("int", 7), []],
    ["the order of keys", withDefault(mapOf("int"), { a: 1, b: 2 }), withDefault(mapOf("int"), { b: 2, a: 1 }), []],
    [
      "a new field",
      withDefault(inner({ b: withDefault("int", 0) }), { a: 1, b: 0 }),
      withDefault(inner({}), { a: 1 }),
      [],
    ],
    ["a nested value", withDefault(inner({}), { a: 2 }), withDefault(inner({}), { a: 1 }), ["default-changed x"]],
    ["an item", withDefault(arrayOf("int"), [1]), withDefault(arrayOf("int"), []), ["default-changed x"]],
  ])("of a default that differs by %s", (_title, reader, writer, expected) => {
    expect(foundInField(reader, writer)).toEqual(expected);
  });

  const text = (attributes = {}) => field("string", { default: "", ...attributes });
  test.each([
    ["spelling", { id: "int", farm_name: text() }, { farmName: text(), id: "int" }, true],
    ["doc", { id: "int", b: text({ doc: "Who grew it" }) }, { a: text({ doc: "Who grew it" }), id: "int" }, true],
    ["another position", { id: "int", b: text() }, { a: text(), id: "int" }, false],
    ["another type", { b: withDefault("int", 0) }, { a: text() }, false],
    ["another default", { b: text({ default: "none" }) }, { a: text() }, false],
    ["another doc", { b: text({ doc: "Delivery note" }) }, { a: text({ doc: "Who grew it" }) }, false],
    ["an alias", { b: text({ aliases: ["a"] }) }, { a: text() }, false],
  ])("of a rename, judged by %s", (_title, reader, writer, isRename) => {
    const rules = findingsOf(crate(reader), crate(writer)).map(({ rule }) => rule);
    expect(rules).toEqual(isRename ? ["rename-without-alias"] : []);
  });

  test("of a field in another's place, which is no rename", () => {
    expect(found(crate({ id: "int", farm: text() }), crate({ id: "int", grower: text() }))).toEqual([
      "field-replaced farm",
    ]);
  });

  test("of names that are swapped through aliases", () => {
    const reader = crate({ a: field("int", { aliases: ["b"] }), b: field("int", { aliases: ["a"] }) });
    expect(found(reader, crate({ a: "int", b: "int" }))).toEqual(["ambiguous-alias a", "ambiguous-alias b"]);
  });

  test("leave a pair compatible", () => {
    expect(checkCompatibility({ reader: parse("float"), writer: parse("long") }).compatible).toBe(true);
  });
});

describe("large schemas", () => {
  test("a type that is reused 2^200 times is looked at once", () => {
    const doubling = (leaf) => {
      let type = record("R0", { leaf });
      for (let level = 1; level <= 200; level++) type = record(`R${level}`, { a: type, b: `R${level - 1}` });
      return type;
    };
    const findings = findingsOf(doubling("int"), doubling("long"));
    expect(summary(findings)).toEqual([`type-mismatch ${"a.".repeat(200)}leaf`]);
    expect(findings[0].witness).toBeUndefined();
  });

  test("recursive types are walked once", () => {
    const node = (value) => record("Node", { next: ["null", "Node"], children: arrayOf("Node"), value });
    expect(found(node("int"), node("long"))).toEqual(["type-mismatch value"]);
    expect(found(node("int"), node("int"))).toEqual([]);
  });

  test("20,000 fields and branches that all differ are each reported", () => {
    const many = (make) => Array.from({ length: 20_000 }, (_, index) => make(index));
    const schema = (prefix) =>
      crate({
        ...Object.fromEntries(many((index) => [`${prefix}${index}`, "int"])),
        union: many((index) => enumOf(`${prefix}Enum${index}`, [`${prefix}${index}`])),
      });
    expect(findingsOf(schema("a"), schema("b"))).toHaveLength(40_000);
  }, 30_000);
});

test("a PairChecker does not take a record for sound because its break was reported elsewhere", () => {
  const lid = (type) => record("Lid", { n: type });
  const both = (type) => parse(crate({ lid: lid(type), box: record("Box", { lid: "Lid" }) }));
  const boxed = (type) => parse(crate({ box: record("Box", { lid: lid(type) }) }));
  const checker = new PairChecker();
  expect(summary(checker.findings(both("int"), both("long")))).toEqual(["type-mismatch lid.n"]);
  expect(summary(checker.findings(boxed("int"), boxed("long")))).toEqual(["type-mismatch box.lid.n"]);
});

test("checkCompatibility refuses what is not a parsed schema", () => {
  expect(() => checkCompatibility({ reader: '"int"', writer: parse("int") })).toThrow(/parseSchema/);
  expect(() => checkCompatibility({ reader: parse("int"), writer: { type: "int" } })).toThrow(/parseSchema/);
});
