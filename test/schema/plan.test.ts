import { expect, test } from "@jest/globals";
import { PRIMITIVE_TYPES, tagsOf } from "../../src/schema/model.js";
import { resolve } from "../../src/schema/plan.js";
import { arrayOf, enumOf, fixedOf, mapOf, parse, record, withDefault } from "../support/schemas.js";

const plan = (reader, writer) => resolve(parse(reader), parse(writer));
const decimal = (scale) => ({ type: "bytes", logicalType: "decimal", precision: 9, scale });
const aliased = (...aliases) => ({ field: { type: "int", aliases } });

test("exactly the specification's promotions resolve", () => {
  const promotions = PRIMITIVE_TYPES.flatMap((writer) =>
    PRIMITIVE_TYPES.filter((reader) => reader !== writer && plan(reader, writer).kind === "scalar").map(
      (reader) => `${writer}>${reader}`,
    ),
  );
  expect(promotions.join(" ")).toBe(
    "int>long int>float int>double long>float long>double float>double bytes>string string>bytes",
  );
});

test.each([
  ["type", arrayOf("int"), mapOf("int")],
  ["type", fixedOf("T", 1), enumOf("T", [])],
  ["name", record("A", {}), record("B", {}, { aliases: ["A"] })],
  ["size", fixedOf("F", 1), fixedOf("F", 2)],
  ["decimal", decimal(2), decimal(3)],
  ["branch", ["null", "int"], "long"],
])("fails on the %s", (reason, reader, writer) => {
  expect(plan(reader, writer)).toMatchObject({ kind: "fail", reason });
});

test.each([
  ["the same type before a promotion", ["double", "int"], "int"],
  ["the first promotion", ["null", "double", "long"], "int"],
  ["the full name before a short one", [fixedOf("a.F", 1), fixedOf("b.F", 1)], fixedOf("b.F", 1)],
  ["an alias", [fixedOf("G", 1), fixedOf("H", 1, { aliases: ["F"] })], fixedOf("F", 1)],
  ["the namesake that fits", [record("a.R", { x: "int" }), record("b.R", { y: "int" })], record("c.R", { y: "int" })],
])("a reader's union takes %s", (_, reader, writer) => {
  expect(plan(reader, writer)).toMatchObject({ kind: "branch", index: 1 });
});

test("symbols match by name, then fall to the reader's default", () => {
  const writer = enumOf("E", ["A", "B", "C"]);
  expect(plan(enumOf("E", ["B", "A"]), writer).symbols).toEqual(["A", "B", undefined]);
  expect(plan(enumOf("E", ["B", "A"], { default: "B" }), writer).symbols).toEqual(["A", "B", "B"]);
});

test("fields are read, renamed, skipped or absent", () => {
  const reader = record("R", { added: withDefault("int", 0), renamed: aliased("old"), kept: aliased("dropped") });
  const { steps, absent } = plan(reader, record("R", { kept: "int", dropped: "int", old: "int" })).body();
  expect(steps.map((step) => step.reader?.name ?? step.kind)).toEqual(["kept", "skip", "renamed"]);
  expect(absent.map((field) => field.name)).toEqual(["added"]);
});

test("a recursive pair has a cyclic plan", () => {
  const tree = record("Tree", { kids: arrayOf("Tree") });
  const root = plan(tree, tree);
  expect(root.body().steps[0].plan.items === root).toBe(true);
});

test.each([
  [
    ["int", "null"],
    [undefined, undefined],
  ],
  [
    ["null", "int", fixedOf("n.F", 1)],
    [undefined, "int", "F"],
  ],
  [
    [fixedOf("a.F", 1), fixedOf("b.F", 1)],
    ["a.F", "b.F"],
  ],
  [
    [mapOf("int"), record("map", {})],
    ["map", ".map"],
  ],
])("the branches of %j have the tags %j", (union, tags) => {
  expect(tagsOf(parse(union))).toEqual(tags);
});

test("of thousands of namesakes in a union, only the first 32 are tried for a fit", () => {
  const union = (namespace) =>
    parse(Array.from({ length: 3000 }, (_, index) => record(`${namespace}${index}.Lid`, { [`f${index}`]: "int" })));
  const chosen = resolve(union("reader"), union("writer")).branches.map(({ index }) => index);
  expect(chosen).toEqual(chosen.map((_, index) => (index < 32 ? index : 0)));
});
