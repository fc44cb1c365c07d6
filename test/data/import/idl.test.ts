import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { parseIdl } from "../../../src/schema/idl/parse.js";
import { parseJson, plainValue, printJson, stringNode } from "../../../src/schema/json.js";
import { TypeLibrary } from "../../../src/schema/parse/library.js";
import { schemaFromJson } from "../../../src/schema/parse/parse.js";
import { layOut, schemaText } from "../../../src/schema/print.js";
import { thrownBy } from "../../support/schemas.js";

const fixture = (name) => readFileSync(join(__dirname, name), "utf8");
const SHOP = fixture("shop.avdl");

function schemaOf(idl, name = "R") {
  const { types, main } = parseIdl(idl, "a.avdl");
  return schemaText(schemaFromJson(main ?? stringNode(name, types[0].location), new TypeLibrary(types)));
}

const valueOf = (text) => plainValue(parseJson(text, undefined));
const fieldOf = (text) => valueOf(schemaOf(`record R { ${text}; }`)).fields[0];

test("a protocol gives what Avro Java gives", () => {
  // Order.avsc is from `avro-tools idl2schemata` 1.12.1, which leaves out a namespace that is inherited.
  const ours = schemaOf(SHOP, "shop.sales.Order").replace(/(?<!"Order"),"namespace":"shop.sales"/g, "");
  expect(valueOf(ours)).toEqual(valueOf(fixture("Order.avsc")));
});

test.each([
  ["CRLF", SHOP.replaceAll("\n", "\r\n")],
  ["CR", SHOP.replaceAll("\n", "\r")],
  ["a byte order mark", `\ufeff${SHOP}`],
  ["a last comment with no line end", `${SHOP}// end`],
])("%s changes nothing", (_, text) => {
  expect(schemaOf(text, "shop.sales.Order")).toBe(schemaOf(SHOP, "shop.sales.Order"));
});

test("the schema syntax names the main schema, within the file's namespace", () => {
  const idl = 'namespace a.b;\nschema map<array<E?>>;\nenum E { X }\n@namespace("") fixed F(1);';
  const items = ["null", { type: "enum", name: "E", namespace: "a.b", symbols: ["X"] }];
  expect(valueOf(schemaOf(idl))).toEqual({ type: "map", values: { type: "array", items } });
  expect(parseIdl(idl, "a.avdl").types.map(plainValue)[1]).toEqual({ type: "fixed", name: "F", size: 1 });
});

test("a dotted protocol name gives the namespace, and a dotted type name overrides it", () => {
  const idl = '@namespace("x") protocol a.P { record R { b.S s; } @namespace("y") record b.S { T t; } enum b.T { X } }';
  expect(JSON.parse(schemaOf(idl, "a.R")).fields[0].type.fields[0].type.name).toBe("b.T");
});

test.each([
  ["1e3", 1000],
  ["+1.", 1],
  ["-0.0", -0],
  ["007.50d", 7.5],
  ["2F", 2],
  ["-0x10", -16],
  ["0x1.8p-1", 0.75],
  ["NaN", "NaN"],
  ["+Infinity", "Infinity"],
])("the literal %s is %p", (literal, value) => {
  expect(fieldOf(`double x = ${literal}`).default).toBe(value);
});

test.each([
  ["/** One line. */", "One line."],
  ["/** First,\n      second,\n        third. */", "First,\nsecond,\n  third."],
  ["/**\n * A list:\n *\n * * one\n */", "A list:\n\n* one"],
  ["/** Stale. */ /* plain */ /** Last. */ // more\n", "Last."],
  ["/** First,\n * second. */", "First,\n* second."],
  ["/**\n  One,\n\n  two.\n*/", "One,\n\n  two."],
  ["/**/", undefined],
])("the doc comment %j", (comment, doc) => {
  expect(fieldOf(`${comment} int x`).doc).toBe(doc);
});

test.each([
  ["record R {\n  int a\n  int b;\n}", '3:3: Not Avro IDL. Expected ";", but found "int".'],
  ["protocol P {\n  record R {}\n", '3:1: Not Avro IDL. Expected the "}" that closes the protocol'],
  ["protocol P {}\nrecord R {}", "2:1: Not Avro IDL. Expected the end of the file"],
  ["record R {\n  Strng a; }", '2:3, field a: The type "Strng" is not defined.'],
  ["record R { int a = 09; }", "Cannot read the number 09."],
  ["record R { double a = 0x1.8; }", "Cannot read the number 0x1.8."],
  ["record R { E a = X; } enum E { X }", "Expected a JSON value"],
  ['record R { string a = "\\q"; }', "\\q, which is no escape"],
  ['record R { string a = "x; }', "no closing quote"],
  ["record R { string a = “x”; }", "the character U+201C"],
  ["record R {} /* open", "1:13: This comment is never closed."],
  ["record R {\n<<<<<<< HEAD\n", "2:1: The file holds a merge conflict marker."],
  ["record R { decimal(2, 3) a; }", "its scale lies between 0 and that"],
  ["record R { @x(1) R? a; }", "@x cannot annotate the use of a named type."],
  ['record R { @aliases(["b"]) int a; }', "between the type and the field's name"],
  ['record R { @logicalType("time-millis") date a; }', "@logicalType would override"],
  ["record R { int @default(1) a; }", "@default would override"],
  ["record R { record S { int a; } s; }", 'IDL has no "record" within a type.'],
  ["record R { int a; }\nrecord R { long a; }", "R is defined differently here and at a.avdl:1:8."],
  [`record R { ${"array<".repeat(100_000)}`, "nested too deeply"],
  [`record R { int a = ${"[".repeat(100_000)}`, "nested too deeply"],
])("bad IDL is refused with its place: %#", (idl, message) => {
  const error = thrownBy(() => schemaOf(idl));
  expect(error.name).toBe("SchemaError");
  expect(error.message).toContain(message);
});

test.each([
  ['int @order("DESCENDING") x', { type: "int", order: "descending" }],
  ['int @order("Ascending") @aliases([]) x', { type: "int" }],
  ["@tag(1) union { null, int } x", { type: ["null", "int"] }],
  ['@logicalType("date") date x', { type: { type: "int", logicalType: "date" } }],
  [
    '@logicalType("decimal") @precision(4) bytes x',
    { type: { type: "bytes", logicalType: "decimal", precision: 4, scale: 0 } },
  ],
])("the field %s is spelled as Java spells it", (idl, field) => {
  expect(fieldOf(idl)).toEqual({ name: "x", ...field });
});

test("a type, a field and its parts each have the place where they are written", () => {
  const idl =
    "/** A\r\n doc. */\r\nrecord R {\r\n  /** B\n */ map<\n int> a,\n    b = {};\n\trecord c;\n}\nenum `record` { X }";
  const { types } = parseIdl(idl, "a.avdl");
  const schema = schemaFromJson(types[0], new TypeLibrary(types));
  const [a, b, c] = schema.fields;
  const places = [schema, a, a.type, a.type.values, b, c, c.type].map(
    ({ location }) => `${location.line}:${location.column}`,
  );
  expect(places).toEqual(["3:8", "6:7", "5:5", "6:2", "7:5", "8:9", "10:6"]);
});

test("layout keeps every digit, and puts what is short on one line", () => {
  const json = parseJson('{"name":"R","fields":[{"name":"a","type":["long","null"],"default":9007199254740993}]}', "");
  const field = '{ "name": "a", "type": ["long", "null"], "default": 9007199254740993 }';
  expect(layOut(json)).toBe(`{\n  "name": "R",\n  "fields": [\n    ${field}\n  ]\n}`);
  const whole = parseJson(fixture("Order.avsc"), "");
  expect(printJson(parseJson(layOut(whole), ""))).toBe(printJson(whole));
});
