import { expect, test } from "@jest/globals";
import { readContainer } from "../../../src/data/index.js";
import { compileCodec } from "../../../src/index.js";
import { LENIENT_FILES, recordOf } from "./lenient.js";
import { blockOf, bytesOf, collect, fileOf, long, outcomeOf, recordsOf } from "./support.js";

test.each(LENIENT_FILES)("a header may have $title", async ({ schema, data, value }) => {
  const container = await readContainer(fileOf(schema, "null", blockOf(1, data)));
  expect(await collect(container)).toEqual([value]);
  expect(await recordsOf(await bytesOf(container.schema, [value]))).toEqual([value]);
});

test("a doc that is not UTF-8 does not keep the records from being read", async () => {
  const schema = Buffer.from('{"type":"int","doc":"caf\xe9"}', "latin1");
  expect(await recordsOf(fileOf(schema, "null", blockOf(1, long(3))))).toEqual([3]);
});

test("a reader takes a field with an invalid name by its alias", async () => {
  const file = fileOf(JSON.stringify(recordOf("R", { "user-id": "int" })), "null", blockOf(1, long(3)));
  const reader = '{"type":"record","name":"R","fields":[{"name":"userId","aliases":["user-id"],"type":"long"}]}';
  expect(await recordsOf(file, { reader })).toEqual([{ userId: 3n }]);
});

test.each([1, 15])("names stay text in compiled code, %i times over", async (copies) => {
  const texts = [
    '"',
    "'",
    "`${r}`",
    "\\",
    "a\nat = 1",
    "*/",
    "\u2028",
    "x = 1; //",
    "a-b",
    "a_b",
    "a$45$b",
    "$",
    "$2",
    "",
  ];
  const names = Array.from({ length: copies }, (_, copy) => texts.map((text) => text + "-".repeat(copy))).flat();
  const types = names.map((name) => [name, recordOf(`n.${name}`, { [name]: "int" })]);
  const schema = recordOf("n.top-", Object.fromEntries(types));
  schema.fields.push({ name: "d", type: "n.a-b", default: { "a-b": 1 } });
  const value = { ...Object.fromEntries(names.map((name, at) => [name, { [name]: at }])), d: { "a-b": 1 } };
  const data = Buffer.concat([...names.map((_, at) => long(at)), long(1)]);

  const container = await readContainer(fileOf(JSON.stringify(schema), "null", blockOf(1, data)));
  expect(await collect(container)).toEqual([value]);
  const { create, encode } = compileCodec(container.schema);
  expect(encode(create({ ...value, d: undefined })).equals(data)).toBe(true);
  const reader = JSON.stringify({ ...recordOf("Top", {}), aliases: ["n.top-"] });
  expect(await recordsOf(fileOf(JSON.stringify(schema), "null", blockOf(1, data)), { reader })).toEqual([{}]);
});

test.each([
  ["{", "Not JSON"],
  ['"Missing"', "Missing"],
  ['{"type":"fixed","name":"int","size":1}', "primitive"],
  [
    '[{"type":"fixed","name":"F","size":1},{"type":"array","items":{"type":"fixed","name":"F","size":2}}]',
    "differently",
  ],
])("the schema %s is refused", async (schema, problem) => {
  const { error } = await outcomeOf(fileOf(schema));
  expect(error).toMatchObject({ name: "DecodeError", cause: { name: "SchemaError" } });
  expect(error.message).toContain(problem);
});
