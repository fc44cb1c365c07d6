import { expect, test } from "@jest/globals";
import { canonicalForm, parseSchema } from "../../src/index.js";
import { parseJson } from "../../src/schema/json.js";
import { meaningDigest } from "../../src/schema/meaning.js";
import { namedTypesOf } from "../../src/schema/model.js";
import { outlineOf, TypeLibrary } from "../../src/schema/parse/library.js";
import { schemaFromJson } from "../../src/schema/parse/parse.js";
import { schemaText } from "../../src/schema/print.js";
import { arrayOf, enumOf, fixedOf, mapOf, parse, record, thrownBy, withDefault } from "../support/schemas.js";

const jsonOf = (value) => parseJson(JSON.stringify(value), undefined);

function parseWith(main, ...others) {
  const references = others.map((other, index) => ({ text: JSON.stringify(other), file: `${index}.avsc` }));
  const schema = parseSchema(JSON.stringify(main), { file: "main.avsc", references });
  expect(meaningDigest(parseSchema(schemaText(schema)))).toBe(meaningDigest(schema));
  return schema;
}

const orders = (items) =>
  items.length < 2
    ? [items]
    : items.flatMap((item, index) => orders(items.toSpliced(index, 1)).map((rest) => [item, ...rest]));

test("files resolve in any order, to what one file would give", () => {
  const currency = enumOf("Currency", ["EUR"], { namespace: "bank" });
  const files = [record("shop.Line", { price: "bank.Money" }), record("bank.Money", { unit: "Currency" }), currency];
  const whole = record("shop.Order", {
    lines: arrayOf(record("Line", { price: record("bank.Money", { unit: currency }) })),
  });
  for (const order of orders(files)) {
    const schema = parseWith(record("shop.Order", { lines: arrayOf("Line") }), ...order);
    expect(canonicalForm(schema)).toBe(canonicalForm(parse(whole)));
  }
});

test("files may refer to each other, and to types within the main file", () => {
  const files = [
    record("A", { b: ["null", "B"], tag: fixedOf("Tag", 1) }),
    record("B", { c: ["null", "C"], tag: "Tag" }),
    record("C", { a: withDefault(arrayOf("A"), [{ b: null, tag: "x" }]) }),
  ];
  for (const [main, ...others] of orders(files)) {
    const schema = parseWith(main, ...others);
    expect(
      namedTypesOf(schema)
        .map((type) => type.name)
        .sort(),
    ).toEqual(["A", "B", "C", "Tag"]);
    expect(schema.recursive).toBe(true);
  }
});

test("a type nested in another file keeps its namespace and location, and may name its parent", () => {
  const other = record("n.Outer", { inner: record("Inner", { up: ["null", "Outer"] }) });
  const types = namedTypesOf(parseWith(record("m.R", { a: "n.Inner" }), other));
  expect(types.map((type) => `${type.fullName} ${type.location.file}`)).toEqual([
    "m.R main.avsc",
    "n.Inner 0.avsc",
    "n.Outer 0.avsc",
  ]);
});

test("a file may be a list of definitions, and the main file just a name", () => {
  expect(parseWith("B", [fixedOf("A", 1), record("B", { a: "A" })]).fields[0].type.size).toBe(1);
});

test("a type of the null namespace stays apart from its namesake when printed", () => {
  const holder = record("n.Holder", { id: fixedOf("Id", 1, { namespace: "" }) });
  const schema = parseWith(record("R", { bare: "Id", named: fixedOf("n.Id", 2), holder: "n.Holder" }), holder);
  expect(schema.fields[2].type.fields[0].type.size).toBe(1);
});

test("the main file's definition wins, then the nearer library's", () => {
  const schema = parseWith(record("R", { a: "S", f: fixedOf("F", 1) }), record("S", { f: fixedOf("F", 2) }));
  expect(schema.fields[0].type.fields[0].type.size).toBe(1);
  const root = new TypeLibrary([jsonOf(record("S", { f: fixedOf("F", 2) }))]);
  const library = new TypeLibrary([jsonOf(fixedOf("F", 3))], root);
  expect(schemaFromJson(jsonOf("S"), library).fields[0].type.size).toBe(3);
});

test.each([
  ["int", { type: "int" }],
  ["string", { type: "string", "avro.java.string": "String" }],
  ["F", "n.F"],
  ["F", fixedOf("F", 1, { doc: "Inlined." })],
  ["Bare", fixedOf("Bare", 1, { namespace: "" })],
  [mapOf("int"), { ...mapOf("int"), name: "counts" }],
])("copies of a type agree when a field is %j in one and %j in the other", (one, other) => {
  const copies = [record("n.S", { a: one }), record("S", { a: other }, { namespace: "n", doc: "A copy." })];
  const [first, second] = orders(copies).map((order) =>
    parseWith("n.S", ...order, fixedOf("n.F", 1), fixedOf("Bare", 1)),
  );
  expect(meaningDigest(first)).toBe(meaningDigest(second));
});

test.each([
  ["int", "long"],
  ["n.F", "m.F"],
  ["int", withDefault("int", 0)],
  ["int", { type: "int", logicalType: "date" }],
  ["int", { field: { type: "int", aliases: ["b"] } }],
  [
    ["null", "int"],
    ["int", "null"],
  ],
  [
    { ...mapOf("int"), name: "counts" },
    { ...mapOf("long"), name: "counts" },
  ],
])("copies of a type clash when a field is %j in one and %j in the other", (one, other) => {
  const files = [record("S", { a: one }), record("S", { a: other }), fixedOf("n.F", 1), fixedOf("m.F", 2)];
  expect(() => parseWith("S", ...files)).toThrow("1.avsc:1:1: S is defined differently here and at 0.avsc:1:1.");
});

test("a mistake is located in the file that holds it, and matters only if the type is used", () => {
  const broken = record("S", { a: "Int" });
  expect(thrownBy(() => parseWith(record("R", { s: "S" }), broken)).file).toBe("0.avsc");
  expect(parseWith("int", broken).type).toBe("int");
});

test("an outline lists what a file defines and names", () => {
  const { definitions, references } = outlineOf(
    jsonOf(record("n.R", { a: mapOf(["map", fixedOf("F", 1)]), b: "m.S" })),
  );
  expect(definitions.map((definition) => definition.fullName)).toEqual(["n.R", "n.F"]);
  expect(references).toEqual([
    ["map", "n"],
    ["m.S", "n"],
  ]);
});
