// Value schemas that are compatible, but under which a stored value would be read as another.
import { expect, test } from "@jest/globals";
import { readStore, updateStore } from "../../../src/stream/index.js";
import { logWithStore, userWith } from "./support.js";

const schemaWith = (type, ...more) => userWith({ name: "x", type }, ...more);
const logical = (type, logicalType) => ({ type, logicalType });
const [MILLIS, MICROS] = [logical("long", "timestamp-millis"), logical("long", "timestamp-micros")];
const connect = (name) => ({ type: "long", "connect.name": `io.debezium.time.${name}` });
const colour = (...symbols) => ({ type: "enum", name: "Colour", symbols, default: "RED" });
const nested = (type) => [
  "null",
  { type: "array", items: { type: "record", name: "In", fields: [{ name: "a", type }] } },
];
const twelve = { type: "fixed", name: "Twelve", size: 12 };
const REFUSAL = { code: "INCOMPATIBLE_SCHEMA", message: expect.stringContaining("would change") };

test.each([
  ["a plain long as a timestamp", "long", MICROS],
  ["a timestamp as a plain long", MICROS, "long"],
  ["a plain long as a Date", "long", MILLIS],
  ["milliseconds as microseconds", MILLIS, MICROS],
  ["a local time as UTC", logical("long", "local-timestamp-micros"), MICROS],
  ["a plain int as a time of day", "int", logical("int", "time-millis")],
  ["a date as a plain int", logical("int", "date"), "int"],
  ["a nested long as a timestamp", nested("long"), nested(MICROS)],
  ["plain bytes as a decimal", "bytes", { ...logical("bytes", "decimal"), precision: 4, scale: 2 }],
  ["a fixed as a duration", twelve, { ...twelve, logicalType: "duration" }],
  ["a Connect time in another unit", connect("Timestamp"), connect("MicroTimestamp")],
  ["a Connect time as a timestamp of another unit", connect("Timestamp"), MICROS],
  ["a timestamp as a long with an unknown Connect name", MICROS, { type: "long", "connect.name": "acme.Count" }],
  ["a removed symbol as the default", colour("RED", "TEAL"), colour("RED")],
  ["bytes as a string", "bytes", "string"],
  ["an int as a float", ["int", "float"], ["float"]],
])("a schema that reads %s is refused unless that is accepted", async (_, before, after) => {
  const log = await logWithStore({ schema: schemaWith(before) });
  const changes = { schema: schemaWith(after), partitions: 9 };
  await expect(updateStore(log, "users", changes)).rejects.toMatchObject(REFUSAL);
  expect(await readStore(log, "users")).toMatchObject({ partitions: 3, valueSchemas: { length: 1 } });
  await updateStore(log, "users", { ...changes, acceptChanges: true });
  expect(await readStore(log, "users")).toMatchObject({ partitions: 9, valueSchemas: { length: 2 } });
});

test.each([
  ["a new symbol", colour("RED"), colour("RED", "TEAL")],
  ["a Connect time as a timestamp of the same unit", connect("MicroTimestamp"), MICROS],
  ["a uuid as a string", logical("string", "uuid"), "string"],
])("%s changes no stored value", async (_, before, after) => {
  const log = await logWithStore({ schema: schemaWith(before) });
  await updateStore(log, "users", { schema: schemaWith(after) });
  expect((await readStore(log, "users")).valueSchemas).toHaveLength(2);
});

test("a field that is removed cannot come back in another unit", async () => {
  const optional = (type) => userWith({ name: "x", type, default: 0 });
  const log = await logWithStore({ schema: optional("long") });
  await updateStore(log, "users", { schema: userWith() });
  await expect(updateStore(log, "users", { schema: optional(MICROS) })).rejects.toMatchObject(REFUSAL);
});

test("a change is accepted once, and that accepts no further change", async () => {
  const log = await logWithStore({ schema: schemaWith("long") });
  await updateStore(log, "users", { schema: schemaWith(MICROS), acceptChanges: true });
  await updateStore(log, "users", { schema: schemaWith(MICROS, { name: "y", type: "int", default: 0 }) });
  await expect(updateStore(log, "users", { schema: schemaWith("long") })).rejects.toMatchObject(REFUSAL);
});
