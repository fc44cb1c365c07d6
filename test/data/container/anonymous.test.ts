import { expect, test } from "@jest/globals";
import avsc from "avsc";
import { readContainer } from "../../../src/data/index.js";
import { parseSchema } from "../../../src/index.js";
import { namedTypesOf } from "../../../src/schema/model.js";
import { parseStoredSchema } from "../../../src/schema/parse.js";
import { schemaText } from "../../../src/schema/print.js";
import { arrayOf, enumOf, fixedOf, mapOf, record, withDefault } from "../../support/schemas.js";
import { bytesOf, collect, recordsOf } from "./support.js";

const nameless = (fields) => record(undefined, fields);
const KIND = enumOf(undefined, ["CAT", "DOG"]);
const PET = nameless({ kind: KIND, name: "string" });
const ALBERT = { kind: "CAT", name: "Albert" };

async function writtenByAvsc(schema, value) {
  const encoder = new avsc.streams.BlockEncoder(avsc.Type.forSchema(JSON.parse(JSON.stringify(schema))));
  encoder.end(value);
  return Buffer.concat(await collect(encoder));
}

test.each([
  [PET, ALBERT, ["Anonymous", "AnonymousKind"]],
  [arrayOf(mapOf(["null", KIND])), [{ a: "DOG", b: null }], ["Anonymous"]],
  [nameless({ id: fixedOf(undefined, 1) }), { id: Buffer.of(7) }, ["Anonymous", "AnonymousId"]],
  [
    record("shop.Anonymous", { kind: KIND, pet: PET, taken: enumOf("AnonymousKind", ["X"]), again: "AnonymousKind" }),
    { kind: "DOG", pet: ALBERT, taken: "X", again: "X" },
    ["Anonymous", "AnonymousKind2", "AnonymousPet", "AnonymousKind3", "AnonymousKind"],
  ],
])("avsc's types without names are read, and written back with names: %#", async (schema, value, names) => {
  const container = await readContainer(await writtenByAvsc(schema, value), { values: "avsc" });
  expect(await collect(container)).toEqual([value]);
  expect(namedTypesOf(parseSchema(schemaText(container.schema))).map(({ name }) => name)).toEqual(names);
});

test("a reader's type of the same kind reads them under any name", async () => {
  const kind = ["null", enumOf("Kind", ["DOG", "CAT"])];
  const reader = JSON.stringify(record("Pet", { kind, age: withDefault("int", 3) }));
  const file = await writtenByAvsc(PET, ALBERT);
  expect(await recordsOf(file, { reader })).toEqual([{ kind: "CAT", age: 3 }]);

  const container = await readContainer(file);
  const named = await bytesOf(container.schema, await collect(container));
  await expect(recordsOf(named, { reader })).rejects.toThrow("Anonymous");
});

test("among several branches of its kind, only an alias chooses", async () => {
  const file = await writtenByAvsc(KIND, "CAT");
  const options = (aliases) => ({
    values: "avsc",
    reader: JSON.stringify([enumOf("A", ["CAT"]), enumOf("B", ["CAT"], { aliases })]),
  });
  await expect(recordsOf(file, options([]))).rejects.toThrow("Anonymous");
  expect(await recordsOf(file, options(["Anonymous"]))).toEqual([{ B: "CAT" }]);
});

test.each([parseSchema, parseStoredSchema])("any other schema needs names: %#", (parse) => {
  expect(() => parse(JSON.stringify(PET))).toThrow('A record needs "name".');
});
