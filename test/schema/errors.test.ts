import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { canonicalForm, fingerprint, parseSchema, SchemaError } from "../../src/index.js";
import { schemaText } from "../../src/schema/print.js";
import { arrayOf, enumOf, fixedOf, mapOf, parse, record, thrownBy, withDefault } from "../support/schemas.js";

const withField = (type) => record("R", { a: type });

test.each([
  ['Did you mean "string"?', withField("String")],
  ['Did you mean "string"?', withField("stirng")],
  ['Did you mean "long"?', withField(" ｌｏｎｇ ")],
  ["Choose another name", record("$", {})],
  ['Did you mean "int"?', withField("integer")],
  ['Did you mean "record"?', { type: "Record", name: "R", fields: [] }],
  ['Did you mean "other.Lid"?', record("n.R", { a: fixedOf("other.Lid", 1), b: "Lid" })],
  ['field a: The type "orchard.Lid" is not defined', withField("orchard.Lid")],
  ['"logicalType": "timestamp-millis"', withField("timestamp")],
  ["Nest it in an object of its own", withField({ field: arrayOf("int") })],
  ["as an array of its branches", withField("union")],
  ['Write "null" in quotes', withField([null, "int"])],
  ['Remove the { "type": ... } around it', withField({ type: ["null", "int"] })],
  ['Did you mean "fields" for "feilds"?', { type: "record", name: "R", feilds: [] }],
  ['Did you mean "items" for "item"?', { type: "array", item: "int" }],
  ['A map needs "values"', { type: "map", items: "int" }],
  ['A record needs "name"', { type: "record", fields: [] }],
  ['"fields" is an array', { type: "record", name: "R", fields: { a: "int" } }],
  ["A field is an object", { type: "record", name: "R", fields: ["a"] }],
  ['"aliases" is an array', fixedOf("F", 1, { aliases: "G" })],
  ['Use "first_name"', record("R", { "first-name": "int" })],
  ['Use "Cafe_"', record("Café$", {})],
  ['Use "_1ST"', enumOf("E", ["1ST"])],
  ['Use "my_server.shop"', record("R", {}, { namespace: "my-server.shop" })],
  ["stray dot", record("R", {}, { namespace: ".shop" })],
  ["is a primitive type", fixedOf("int", 4)],
  ["not a size", fixedOf("F", "16")],
  ["not a size", fixedOf("F", -1)],
  ["not an order", withField({ field: { type: "int", order: "up" } })],
  ["symbol A twice", enumOf("E", ["A", "A"])],
  ['Did you mean "UNKNOWN"?', enumOf("E", ["UNKNOWN"], { default: "UNKOWN" })],
  ['two fields named "a"', { type: "record", name: "R", fields: [0, 1].map(() => ({ name: "a", type: "int" })) }],
  ["two branches of type long", ["long", { type: "long", logicalType: "time-micros" }]],
  ["two branches of type array", [arrayOf("int"), arrayOf("long")]],
  ["two branches of type F", [fixedOf("F", 1), "F"]],
  ["cannot hold a union", ["null", ["int"]]],
  ["F is already defined differently", record("R", { a: fixedOf("F", 1), b: fixedOf("F", 2) })],
  ["wrapped in a JSON string", '{"type":"int"}'],
  ["a registry's reply", { subject: "s", id: 1, schema: '"int"' }],
  ["an Avro RPC protocol", { protocol: "P", types: [] }],
  ["a JSON Schema", { type: "object", properties: {} }],
  ["Spark or Kafka Connect", { type: "struct", fields: [] }],
])("a slip in a schema: %s", (advice, json) => {
  expect(thrownBy(() => parse(json))).toMatchObject({ name: "SchemaError", message: expect.stringContaining(advice) });
});

test.each([
  ["empty", " \n", 1, 1],
  ["A value is expected", "// nothing", 1, 11],
  ["A comma is missing", '{"type": "int"\n "doc": ""}', 2, 2],
  ["A closing } is missing", '{"type": "int"', 1, 15],
  ["more text after the end", '"int"\n"long"', 2, 1],
  ["double quotes", "{'type': 'int'}", 1, 2],
  ["U+201C", "{“type”: “int”}", 1, 2],
  ["U+00A0", '{"type":\u00a0"int"}', 1, 9],
  ["U+001B", "a\u001bc", 1, 1],
  ["no closing quote", '{"doc": "a\nb"}', 1, 9],
  ["starts no escape", '{"doc": "C:\\data"}', 1, 9],
  ["leading zero", '{"size": 016}', 1, 10],
  ["code fence", '```json\n"int"\n```', 1, 1],
  ["merge conflict", '{\n<<<<<<< HEAD\n"type": "int"}', 2, 1],
  ["UTF-16", Buffer.from('\ufeff"int"', "utf16le").toString(), 1, 1],
  ["UTF-16", Buffer.from('{"type":"int"}', "utf16le").toString(), 1, 2],
  ["Avro IDL", '/** A shop. */\n@namespace("shop") protocol Shop {}', 2, 1],
  ["Unexpected namespace", '{namespace: "shop"}', 1, 2],
])("a slip in the JSON: %s", (cause, text, line, column) => {
  const error = thrownBy(() => parseSchema(text, { file: "R.avsc" }));
  expect(error).toMatchObject({ file: "R.avsc", line, column, message: expect.stringContaining(cause) });
});

test("a message gives the place, the field, the cause and the fix", () => {
  const text = JSON.stringify(record("R", { lid: record("Lid", { colour: "String" }) }), null, 2);
  expect(thrownBy(() => parseSchema(text, { file: "R.avsc" })).message).toBe(
    'R.avsc:13:21, field lid.colour: The type "String" is not defined. Did you mean "string"?',
  );
});

test("each mistake is reported once, and hides no other", () => {
  const json = record("R", { a: "Long", b: enumOf("E", ["no good"]), c: "E", d: withDefault("int", "1"), e: "int" });
  expect(thrownBy(() => parse(json)).problems.map((problem) => problem.path)).toEqual(["a", "b", "d"]);
});

test("arguments of the wrong kind are refused, not misread", () => {
  expect(() => parseSchema({ type: "int" })).toThrow("JSON.stringify");
  expect(() => parseSchema('"int"', { references: [fixedOf("F", 1)] })).toThrow("JSON.stringify");
  expect(() => canonicalForm('"int"')).toThrow("what parseSchema returns");
  expect(() => fingerprint(record("R", {}))).toThrow("what parseSchema returns");
  expect(() => fingerprint(parse("int"), "md5")).toThrow('"crc64" or "sha256"');
});

test("a schema with any value replaced either parses and prints, or is a SchemaError", () => {
  const sound = JSON.stringify(
    record("n.R", {
      a: withDefault(["null", "R", enumOf("E", ["A"], { default: "A", aliases: ["D"] })], "A"),
      b: withDefault(mapOf(arrayOf(record("S", { e: withDefault("E", "A") }))), { k: [{}] }),
      c: fixedOf("F", 4, { logicalType: "decimal", precision: 2, namespace: "m" }),
    }),
  );
  const word = fc.constantFrom("R", "S", "m.F", "record", "array", "null", "", ".", [], {}, null, -1, 1e99);
  const replacement = fc.oneof(word, fc.record({ type: word, name: word }), fc.jsonValue({ maxDepth: 2 }));
  const property = fc.property(fc.nat(60), replacement, (target, value) => {
    let seen = 0;
    const text = JSON.stringify(JSON.parse(sound), (_key, original) => (seen++ === target ? value : original));
    let schema;
    try {
      schema = parseSchema(text);
    } catch (error) {
      return error instanceof SchemaError;
    }
    return canonicalForm(parseSchema(schemaText(schema))) === canonicalForm(schema);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
