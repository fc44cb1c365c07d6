import { describe, expect, test } from "@jest/globals";
import { fromJson, messageEncoder, toJson } from "../../src/data/index.js";
import { compileCodec } from "../../src/index.js";
import { parseStoredSchema } from "../../src/schema/parse/parse.js";

const text = JSON.stringify;
const record = (name, fields) => ({
  type: "record",
  name,
  fields: Object.entries(fields).map(([name, type]) =>
    type.default === undefined ? { name, type } : { name, ...type },
  ),
});
const logical = (type, logicalType, more = {}) => ({ type, logicalType, ...more });
const tag = (type, value) => ({ type, value });
const bytes = (...values) => Uint8Array.from(values);

const MAP = { type: "map", values: "int" };
const ENUM = { type: "enum", name: "Colour", namespace: "paint", symbols: ["RED", "GREEN"] };
const DECIMAL = logical("bytes", "decimal", { precision: 30, scale: 2 });
const DURATION = logical("fixed", "duration", { name: "D", size: 12 });
const [PUT, DELETE] = [record("Put", { key: "int", body: "string" }), record("Delete", { key: "int" })];
const TWINS = [record("A", { x: "int" }), record("B", { x: "int" })];

describe("a value, its plain JSON and the specification's", () => {
  test.each(
    [
      ["long", -(2n ** 63n), "-9223372036854775808"],
      ["long", 2n ** 53n + 1n, "9007199254740993"],
      ["double", -0, "-0.0"],
      ["double", NaN, '"NaN"'],
      ["float", -Infinity, '"-Infinity"'],
      ["float", Math.fround(0.1), "0.1"],
      ["string", 'é😀"\n', '"é😀\\"\\n"'],
      ["bytes", bytes(0, 255), '"AP8="', '"\\u0000ÿ"'],
      [
        MAP,
        new Map([
          ["b", 1],
          ["2", 2],
          ["__proto__", 3],
        ]),
        '{"b":1,"2":2,"__proto__":3}',
      ],
      [
        record("R", { ["__proto__"]: "int", toString: "int" }),
        { ["__proto__"]: 1, toString: 2 },
        '{"__proto__":1,"toString":2}',
      ],
      [logical("int", "date"), "1969-12-31", '"1969-12-31"', "-1"],
      [logical("int", "time-millis"), 45_296_007, '"12:34:56.007"', "45296007"],
      [logical("long", "time-micros"), -1n, "-1"],
      [logical("long", "timestamp-millis"), new Date(-1), '"1969-12-31T23:59:59.999Z"', "-1"],
      [logical("long", "timestamp-nanos"), 2n ** 63n - 1n, '"2262-04-11T23:47:16.854775807Z"', "9223372036854775807"],
      [logical("long", "local-timestamp-micros"), 1n, '"1970-01-01T00:00:00.000001"', "1"],
      [DECIMAL, "-0.01", '"-0.01"', '"ÿ"'],
      [DURATION, { months: 65, days: 0, millis: 0 }, '{"months":65,"days":0,"millis":0}', text("A".padEnd(12, "\0"))],
      [["null", "string"], "a", '"a"', '{"string":"a"}'],
      [["null", MAP], new Map([["map", 1]]), '{"map":1}', '{"map":{"map":1}}'],
      [["int", "long"], tag("int", 1), "1", '{"int":1}'],
      [["int", "long"], tag("long", 1n), '{"long":1}'],
      [["int", "long"], tag("long", 2n ** 40n), "1099511627776", '{"long":1099511627776}'],
      [["double", "long"], tag("double", 1.5), "1.5", '{"double":1.5}'],
      [["double", "long"], tag("double", 1), '{"double":1}'],
      [["float", "double"], tag("double", 0.123456789012), "0.123456789012", '{"double":0.123456789012}'],
      [["string", "double"], tag("double", NaN), '{"double":"NaN"}'],
      [["string", ENUM], tag("Colour", "RED"), '"RED"', '{"paint.Colour":"RED"}'],
      [["string", ENUM], tag("string", "RED"), '{"string":"RED"}'],
      [[PUT, DELETE], tag("Delete", { key: 1 }), '{"key":1}', '{"Delete":{"key":1}}'],
      [TWINS, tag("A", { x: 1 }), '{"A":{"x":1}}'],
      [[MAP, DELETE], tag("map", new Map([["key", 1]])), '{"map":{"key":1}}'],
      [[MAP, "int"], tag("map", new Map([["int", 1]])), '{"map":{"int":1}}'],
    ].map(([schema, value, plain, avro = plain]) => [text(schema), plain, avro, value]),
  )("%s: %s", (schema, plain, avro, value) => {
    expect(toJson(schema, value)).toBe(plain);
    expect(toJson(schema, value, { json: "avro" })).toBe(avro);
    const { encode } = compileCodec(schema);
    expect(fromJson(schema, plain)).toEqual(value);
    expect(encode(fromJson(schema, plain))).toEqual(encode(value));
    expect(fromJson(schema, avro, { json: "avro" })).toEqual(value);
  });
});

test.each([
  ["long", "1.0e18", 10n ** 18n],
  ["long", "9007199254740993.000", 2n ** 53n + 1n],
  ["long", '"-9007199254740993"', -(2n ** 53n) - 1n],
  [["null", "long"], '"5"', 5n],
  [["long", "string"], '"5"', tag("string", "5")],
  [[logical("long", "timestamp-micros"), "string"], '"5"', tag("string", "5")],
  ["double", "-Infinity", -Infinity],
  [DECIMAL, "12345678901234567890.5", "12345678901234567890.50"],
  [logical("long", "timestamp-millis"), '"1970-01-01 05:30+05:30"', new Date(0)],
  [logical("long", "timestamp-millis"), "5", new Date(5)],
  [logical("int", "date"), "1", "1970-01-02"],
  [["null", "string"], '{"string":"a"}', "a"],
  [["long", "double"], "1.0", tag("double", 1)],
  [[PUT, DELETE], '{"type":"Delete","value":{"key":1}}', tag("Delete", { key: 1 })],
  [PUT, '\ufeff { "body" : "", "k\\u0065y": 1, }\r\n', { key: 1, body: "" }],
])("other spellings are read: %j from %s", (schema, json, value) => {
  expect(fromJson(text(schema), json)).toEqual(value);
});

test("an absent field takes a fresh default", () => {
  const schema = text(record("R", { n: { type: "long", default: 7 }, tags: { type: MAP, default: { a: 1 } } }));
  const first = fromJson(schema, "{}");
  first.tags.clear();
  expect(fromJson(schema, "{}")).toEqual({ n: 7n, tags: new Map([["a", 1]]) });
  expect(fromJson(schema, "{}", { longs: "number", maps: "object" })).toEqual({ n: 7, tags: { a: 1 } });
});

test.each([
  [PUT, '{"key":1,"bdoy":""}', 'column 10: Put has no field "bdoy". Did you mean "body"?'],
  [PUT, '{"key":1}', "field body: the field is missing, and it has no default"],
  [PUT, '{"key":1,"key":2}', "field key: the field is given twice"],
  [MAP, '{"a":1,"a":2}', 'field ["a"]: the key is given twice'],
  [
    { type: "array", items: [PUT, DELETE] },
    '[{"key":1},\n{"key":"1","body":""}]',
    "line 2, column 8, field [1]<Put>.key: expected an int",
  ],
  [[PUT, DELETE], '{"Delte":{}}', 'Did you mean "Delete"?'],
  [["null", PUT], '{"kye":1}', 'Did you mean "key"?'],
  [TWINS, '{"x":1}', 'could be A or B; write it as {"A": {…}}'],
  [ENUM, '"red"', 'Did you mean "RED"?'],
  ["int", "2147483648", "expected an int"],
  ["long", "9223372036854775808", "expected a long"],
  ["long", "1.0000000000000000001", "expected a long"],
  ["long", "1e-400", "expected a long"],
  ["float", "1e39", "expected a float"],
  ["double", "1e999", "expected a double"],
  ["int", "007", "not JSON"],
  ["bytes", '"hello"', "in base64"],
  ["string", '"\\ud800"', "half of a surrogate pair"],
  ["string", "'a'", "straight double quotes"],
  ["boolean", "True", "in lower case"],
  ["int", "1 2", "nothing after the value"],
  [DECIMAL, '"0.001"', "2 after"],
  [logical("int", "date"), '"2023-02-29"', "YYYY-MM-DD"],
  [logical("long", "timestamp-millis"), '"2024-01-01T00:00:00"', '"2024-02-29T13:45:00Z"'],
  [logical("long", "timestamp-millis"), '"2024-01-01T00:00:00.0001Z"', "timestamp-millis"],
])("%j refuses %s", (schema, json, message) => {
  expect(() => fromJson(text(schema), json)).toThrow(
    expect.objectContaining({ name: "JsonError", message: expect.stringContaining(message) }),
  );
});

test("a long is never rounded to a number", () => {
  expect(() => fromJson('"long"', "9007199254740993", { longs: "number" })).toThrow("safe whole number");
});

test("toJson names the part of a value that does not fit", () => {
  expect(() => toJson(text({ type: "array", items: [PUT, DELETE] }), [tag("Put", { key: 1 })])).toThrow(
    expect.objectContaining({ name: "EncodeError", path: "[0]<Put>.body" }),
  );
});

test("nested branches that only their last field tells apart are found", () => {
  const inner = ["null", "Left", record("Right", { inner: ["null", "Left", "Right"], right: "int" })];
  const schema = text(record("Left", { inner, left: "int" }));
  let json = "null";
  for (let depth = 200; depth >= 0; depth--) json = `{"inner":${json},"${depth % 3 ? "right" : "left"}":${depth}}`;
  expect(toJson(schema, fromJson(schema, json))).toBe(json);
});

test("recursion ends at maxDepth", () => {
  const schema = text(record("Node", { next: ["null", "Node"] }));
  const nested = (depth) => '{"next":'.repeat(depth) + "null" + "}".repeat(depth);
  expect(toJson(schema, fromJson(schema, nested(1000)))).toBe(nested(1000));
  expect(() => fromJson(schema, nested(100_000))).toThrow("maxDepth");
  const loop = {};
  expect(() => toJson(schema, Object.assign(loop, { next: loop }))).toThrow("circular");
});

test.each(["plain", "avro"])("names of any text, as a container's header may hold, are escaped in %s JSON", (json) => {
  const [name, symbol, branch] = ['say "hi"', "a\\b\n", 'En"um'];
  const schema = parseStoredSchema(
    text(record("R", { [name]: ["string", { type: "enum", name: branch, symbols: [symbol] }] })),
  );
  const value = { [name]: tag(branch, symbol) };
  const printed = toJson(schema, value, { json });
  expect(JSON.parse(printed)).toEqual({ [name]: json === "plain" ? symbol : { [branch]: symbol } });
  expect(fromJson(schema, printed, { json })).toEqual(value);
});

test("a wrong argument is named as the function has it", () => {
  expect(() => toJson({ type: "int" }, 1)).toThrow(/^The schema is a schema's text/);
  expect(() => toJson('"int"', 1, { jsn: "avro" })).toThrow('Did you mean "json"?');
  expect(() => messageEncoder(7)).toThrow(/^The schema is/);
  expect(() => messageEncoder('"int"', { schemaID: 1 })).toThrow('Did you mean "schemaId"?');
});
