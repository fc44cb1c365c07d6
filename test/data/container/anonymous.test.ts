import { expect, test } from "@jest/globals";
import avsc from "avsc";
import { readContainer } from "../../../src/data/index.js";
import { parseSchema } from "../../../src/index.js";
import { namedTypesOf } from "../../../src/schema/model.js";
import { parseHeaderSchema, parseStoredSchema } from "../../../src/schema/parse/parse.js";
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
  [PET, ALBERT, ["Anonymous", "AnonymousKindEnum"]],
  [arrayOf(mapOf(["null", KIND])), [{ a: "DOG", b: null }], ["AnonymousElementEntryEnum"]],
  [nameless({ id: fixedOf(undefined, 1) }), { id: Buffer.of(7) }, ["Anonymous", "AnonymousIdFixed"]],
  [
    record("shop.Anonymous", {
      kind: KIND,
      pet: PET,
      taken: enumOf("AnonymousKindEnum", ["X"]),
      again: "AnonymousKindEnum",
    }),
    { kind: "DOG", pet: ALBERT, taken: "X", again: "X" },
    ["Anonymous", "AnonymousKindEnum__2", "AnonymousPet", "AnonymousPetKindEnum", "AnonymousKindEnum"],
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
  expect(await recordsOf(file, options(["AnonymousEnum"]))).toEqual([{ B: "CAT" }]);
});

test.each([parseSchema, parseStoredSchema])("any other schema needs names: %#", (parse) => {
  expect(() => parse(JSON.stringify(PET))).toThrow('A record needs "name".');
});

const EMPTY = nameless({});
/** Through the strict parser, which refuses a name that is invalid, too long or used twice. */
const namesOf = (schema) =>
  namedTypesOf(parseSchema(schemaText(parseHeaderSchema(JSON.stringify(schema))))).map(({ fullName }) => fullName);

test("a copy is read by the schema of a file whose fields are in another order", async () => {
  const [bill, ship] = [{ addr: { city: "B" } }, { addr: { city: "S" } }];
  const open = async (value) => readContainer(await writtenByAvsc(avsc.Type.forValue(value).schema(), value));
  const [first, second] = [await open({ bill, ship }), await open({ ship, bill })];
  const copy = await bytesOf(second.schema, await collect(second));
  expect(await recordsOf(copy, { reader: schemaText(first.schema) })).toEqual(await collect(first));
});

test("paths are spelled so", () => {
  const fields = { bill: nameless({ addr: EMPTY }), billAddr: EMPTY, bill_addr: EMPTY, _id: EMPTY };
  expect(namesOf(nameless({ ...fields, pet: record("Pet", { kind: KIND }) }))).toEqual([
    "Anonymous",
    "AnonymousBill",
    "AnonymousBillAddr",
    "AnonymousBill_Addr",
    "AnonymousBill_addr",
    "Anonymous_id__4a9ab0e924ce",
    "Pet",
    "Anonymous_PetKindEnum",
  ]);
});

test("a name depends on no other field or branch", () => {
  const inner = nameless({ b: EMPTY, element: EMPTY, entry: EMPTY, enum: EMPTY, fixed: EMPTY });
  const branches = [inner, KIND, fixedOf(undefined, 1), arrayOf(inner), mapOf(inner)];
  const long = "x".repeat(200);
  const fields = ["a", "A", "aB", "a_b", "a_B", "a_", "_a", "a__2", "a2", "aEnum", `${long}1`, `${long}2`];
  const below = (type) => namesOf(nameless(type)).slice(1);
  const alone = fields.flatMap((field) => branches.flatMap((branch) => below({ [field]: branch })));
  const together = below(Object.fromEntries(fields.toReversed().map((field) => [field, branches.toReversed()])));
  expect(together.toSorted()).toEqual(alone.toSorted());
});

test("nor on where a named type is first used", () => {
  const [one, two] = ["one.Pet", "two.Pet"].map((name) => record(name, { kind: KIND }));
  const names = namesOf(nameless({ a: one, b: "one.Pet", c: two }));
  expect(names).toContain("two.Anonymous_PetKindEnum");
  expect(namesOf(nameless({ c: two, b: one, a: "one.Pet" })).toSorted()).toEqual(names.toSorted());
});

test.each([
  [1, 102],
  [950, 1000],
])("names stay short at any depth, in a namespace of %d characters", (length, most) => {
  let type = KIND;
  for (let depth = 0; depth < 400; depth++) type = nameless({ [`f${"x".repeat(depth)}`]: type });
  const names = namesOf(record(`${"n".repeat(length)}.Deep`, { type }));
  expect(names).toHaveLength(402);
  expect(Math.max(...names.map((name) => name.length))).toBeLessThanOrEqual(most);
});

test("two of one kind in a union are numbered", () => {
  expect(namesOf([EMPTY, EMPTY])).toEqual(["Anonymous", "Anonymous__2"]);
});
