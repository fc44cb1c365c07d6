import { expect, test } from "@jest/globals";
import { parseSchema } from "../../src/index.js";
import { encodeDatum } from "../../src/schema/datum.js";
import { arrayOf, enumOf, fixedOf, mapOf, parse, record, thrownBy, toHex, withDefault } from "../support/schemas.js";

const fieldOf = (type, text, options?) =>
  parseSchema(
    `{"type":"record","name":"R","fields":[{"name":"a","type":${JSON.stringify(type)},"default":${text}}]}`,
    options,
  ).fields[0];
const defaultOf = (type, text) => fieldOf(type, text).default;

const suit = enumOf("Suit", ["CLUBS", "HEARTS"]);
const point = record("Point", { x: "int", y: withDefault("int", 2) });

test.each([
  ["null", "null", ""],
  ["boolean", "true", "01"],
  ["int", "-2147483648", "ffffffff0f"],
  ["long", "9223372036854775807", "feffffffffffffffff01"],
  ["long", "-9223372036854775808", "ffffffffffffffffff01"],
  ["long", "9007199254740993", "8280808080808020"],
  ["float", "0.1", "cdcccc3d"],
  ["float", '"-Infinity"', "000080ff"],
  ["double", "1", "000000000000f03f"],
  ["double", "-0.0", "0000000000000080"],
  ["string", '"é😀"', "0cc3a9f09f9880"],
  ["bytes", '"\\u0000ÿ"', "0400ff"],
  [fixedOf("F", 2), '"ab"', "6162"],
  [suit, '"HEARTS"', "02"],
  [arrayOf("int"), "[]", "00"],
  [arrayOf("int"), "[1, 2]", "04020400"],
  [mapOf("int"), '{"b": 1, "1": 2}', "0402620202310400"],
  [mapOf("null"), '{"__proto__": null}', "02125f5f70726f746f5f5f00"],
  [point, '{"x": 1}', "0204"],
  [point, '{"y": 3, "x": 1, "other": true}', "0206"],
  [["null", "string"], '"a"', "020261"],
  [[arrayOf("int"), "null"], "null", "02"],
  [["int", "long"], "2147483648", "028080808010"],
  [[suit, "string"], '"x"', "020278"],
  [[record("Other", { z: "int" }), point], '{"x": 1}', "020204"],
  [["null", "R"], '{"a": {"a": null}}', "020200"],
])("%j takes %s", (type, text, hex) => {
  expect(toHex(encodeDatum(defaultOf(type, text)))).toBe(hex);
});

test.each([
  ["string", "null", 'add "null" to the type'],
  ["boolean", '"true"', "without quotes"],
  ["int", "2147483648", "fits 32 bits"],
  ["int", "1.0", "without quotes or a point"],
  ["long", "9223372036854775808", "fits 64 bits"],
  ["double", '"one"', "without quotes"],
  [["null", "double"], '"1.5"', "without quotes"],
  ["int", '"1"', "without quotes"],
  [["null", "int"], '"null"', "Write null without quotes."],
  [["null", "int"], '{"int": 1}', "a bare value"],
  [["null", point], "{}", 'a value for "x"'],
  [arrayOf("int"), '[1, "2"]', '"2" is not a value of type int'],
  [mapOf("int"), "[]", "Write an object"],
  [[], "null", "the empty union"],
  [["R", "null"], "{}", "contains itself"],
])("%j refuses %s", (type, text, advice) => {
  expect(thrownBy(() => defaultOf(type, text))).toMatchObject({
    name: "SchemaError",
    message: expect.stringContaining(advice),
  });
  const field = fieldOf(type, text, { lenient: true });
  expect(field).toMatchObject({ default: undefined, flaws: [{ rule: "invalid-default" }] });
});

test.each([
  ["string", '"\\ud800"', "023f", "whole characters"],
  ["double", '"1.5"', "000000000000f83f", "without quotes"],
  ["float", '" -0x1.8p1f "', "000040c0", "without quotes"],
  ["bytes", '"€😀"', "043f3f", "one for each byte"],
  [fixedOf("F", 2), '"a"', "6100", "of 2 characters"],
  [fixedOf("F", 2), '"abc"', "6162", "of 2 characters"],
  [["null", arrayOf(fixedOf("F", 1))], '[""]', "02020000", "of 1 characters"],
  [mapOf("int"), '{"\\ud800": 1}', "02023f0200", "whole characters"],
  [suit, '"hearts"', undefined, 'Did you mean "HEARTS"?'],
  [["null", suit], '"HAERTS"', undefined, 'Did you mean "HEARTS"?'],
])("%j takes %s as Avro Java does, with a flaw", (type, text, hex, advice) => {
  const field = fieldOf(type, text);
  expect(field.default && toHex(encodeDatum(field.default))).toBe(hex);
  expect(field.flaws).toMatchObject([{ rule: "nonstandard-default", fix: expect.stringContaining(advice) }]);
});

test("a branch that a default fits wins over an earlier one that it would be cut to", () => {
  expect(toHex(encodeDatum(defaultOf([fixedOf("F", 1), "string"], '"ab"')))).toBe("02046162");
});

test("a record's default cannot lean on an invalid one", () => {
  const field = fieldOf(record("S", { s: withDefault("string", null) }), "{}", { lenient: true });
  expect(field).toMatchObject({ default: undefined, flaws: [{ fix: expect.stringContaining('a value for "s"') }] });
});

test("a short default of a huge fixed is refused before it is filled up", () => {
  expect(() => defaultOf(fixedOf("F", 2 ** 31 - 1), '""')).toThrow("too many values");
});

test("a nullable field has no default unless it says so", () => {
  expect(parse(record("R", { a: ["null", "int"] })).fields[0].default).toBeUndefined();
});

test("a default may be of a record whose later fields are not yet declared", () => {
  const schema = parse(record("R", { kids: withDefault(arrayOf("R"), [{ kids: [] }]), n: withDefault("int", 3) }));
  expect(toHex(encodeDatum(schema.fields[0].default))).toBe("02000600");
});
