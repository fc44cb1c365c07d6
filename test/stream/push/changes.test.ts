// Input that a store's schema would alter or drop.
import { expect, test } from "@jest/globals";
import { writeContainer } from "../../../src/data/index.js";
import {
  beginPush,
  openStoreWriter,
  push,
  pushTask,
  readStore,
  RecordFile,
  updateStore,
  writeRecords,
  writeTask,
} from "../../../src/stream/index.js";
import { project } from "../../support/project.js";
import { logWithStore, messagesOf } from "../store/support.js";

const BY_ID = { key: "id" };
const record = (name, fields) => ({
  type: "record",
  name,
  fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
});
const row = (x) => JSON.stringify(record("Row", { id: "int", x }));
const long = (logicalType) => ({ type: "long", logicalType });
const decimal = (precision, scale) => ({ type: "bytes", logicalType: "decimal", precision, scale });
const colour = (...symbols) => ({ type: "enum", name: "Colour", symbols, default: "RED" });
const connect = (name) => ({ type: "long", "connect.name": `io.debezium.time.${name}` });
const listOf = (items) => ["null", { type: "map", values: { type: "array", items } }];
const ONE = Uint8Array.of(1);

async function setUp(written, stored, x, settings = {}) {
  const path = project().path("rows.avro");
  await writeContainer(path, row(written), [{ id: 1, x }], { logicalTypes: "raw" });
  const log = await logWithStore({ schema: row(stored), ...settings });
  return { log, path, versions: async () => (await readStore(log, "users")).versions.length };
}

test.each([
  ["a unit of time", long("timestamp-millis"), long("timestamp-micros"), 1n, "logical-type-changed"],
  ["a time zone", long("local-timestamp-millis"), long("timestamp-millis"), 1n, "logical-type-changed"],
  ["a promoted date", { type: "int", logicalType: "date" }, long("timestamp-millis"), 1, "logical-type-changed"],
  ["a nullable time", ["null", long("time-micros")], ["null", long("timestamp-micros")], 1n, "logical-type-changed"],
  ["a decimal as bytes", decimal(4, 2), "bytes", ONE, "logical-type-changed"],
  ["a plain long as a time", "long", long("timestamp-micros"), 1n, "Row.x is long in"],
  ["a plain long as a Date", "long", long("timestamp-millis"), 1n, "logical-type-changed"],
  ["a plain int as a time of day", "int", { type: "int", logicalType: "time-millis" }, 1, "logical-type-changed"],
  ["a promoted int as a time", "int", ["null", long("local-timestamp-nanos")], 1, "logical-type-changed"],
  ["deep plain longs as times", listOf("long"), listOf(long("time-micros")), null, "logical-type-changed"],
  ["plain bytes as a decimal", "bytes", decimal(4, 2), ONE, "logical-type-changed"],
  ["a time as a plain long", long("timestamp-micros"), "long", 1n, "logical-type-changed"],
  ["a plain long as a Connect time", "long", connect("MicroTimestamp"), 1n, "connect-type-changed"],
  ["a Connect unit", connect("Timestamp"), connect("MicroTimestamp"), 1n, "connect-type-changed"],
  ["an unknown symbol", colour("RED", "TEAL"), colour("RED"), "TEAL", "can be TEAL"],
  ["a long as a float", "long", "float", 1n, "lossy-promotion"],
  ["bytes as a string", "bytes", "string", ONE, "bytes-read-as-string"],
  [
    "a deep field",
    listOf(record("In", { a: "int", b: "int" })),
    listOf(record("In", { a: "int" })),
    null,
    "In.b is in",
  ],
])("%s is refused before a version is claimed, and told once accepted", async (_, written, stored, x, named) => {
  const { log, path, versions } = await setUp(written, stored, x);
  const refusal = { code: "INPUT_WOULD_CHANGE", message: expect.stringContaining(named) };
  for (const logicalTypes of ["convert", "raw"]) {
    await expect(push(log, "users", new RecordFile(path, { logicalTypes }), BY_ID)).rejects.toMatchObject(refusal);
  }
  const task = { ...BY_ID, job: "night", task: 0, tasks: 2 };
  await expect(pushTask(log, "users", new RecordFile(path), task)).rejects.toMatchObject(refusal);
  expect(await versions()).toBe(0);
  const told = [];
  await push(log, "users", new RecordFile(path, { acceptChanges: true, onChanges: (all) => told.push(...all) }), BY_ID);
  expect(told).toEqual([refusal.message]);
});

test.each([
  ["a wider number", "int", "long", 1],
  ["a Connect time of the same unit", connect("MicroTimestamp"), long("timestamp-micros"), 1n],
  ["a uuid as a string", { type: "string", logicalType: "uuid" }, "string", "00000000-0000-0000-0000-000000000000"],
  ["a wider decimal", decimal(4, 2), decimal(9, 2), ONE],
  ["a symbol that the input lacks", colour("RED"), colour("RED", "TEAL"), "RED"],
  ["a null that no record has", ["null", "int"], "int", 1],
  ["a further branch", ["null", "int"], ["null", "int", "string"], 1],
])("%s is harmless", async (_, written, stored, x) => {
  const { log, path } = await setUp(written, stored, x);
  expect((await push(log, "users", new RecordFile(path), BY_ID)).size.recordCount).toBe(1);
});

test.each(["convert", "raw"])("another scale cannot be accepted, and claims no version (%s)", async (logicalTypes) => {
  const { log, path, versions } = await setUp(decimal(4, 2), decimal(4, 3), ONE);
  const file = new RecordFile(path, { acceptChanges: true, logicalTypes });
  await expect(push(log, "users", file, BY_ID)).rejects.toMatchObject({ code: "BAD_RECORD" });
  expect(await versions()).toBe(0);
});

test("an older schema of the store is no way round, for a container or for JSON", async () => {
  const { log, path } = await setUp(long("timestamp-millis"), long("timestamp-millis"), 1n);
  await updateStore(log, "users", { schema: row(long("timestamp-micros")), acceptChanges: true });
  for (const source of [path, Buffer.from('{"id": 1, "x": "2024-01-01T00:00:00Z"}')]) {
    await expect(push(log, "users", new RecordFile(source), { ...BY_ID, valueSchemaVersion: 1 })).rejects.toThrow(
      /timestamp-millis.* in schema 1 of users and .*timestamp-micros.* in schema 2/,
    );
  }
});

test.each([
  ["an unknown symbol", colour("RED"), '"x": "TEAL"'],
  ["a value of another type", "int", '"x": "1"'],
])("in JSON, %s is a bad record even with acceptChanges", async (_, stored, text) => {
  const log = await logWithStore({ schema: row(stored) });
  const file = new RecordFile(Buffer.from(`{"id": 1, ${text}}`), { acceptChanges: true });
  await expect(push(log, "users", file, BY_ID)).rejects.toMatchObject({ code: "BAD_RECORD" });
});

test("a task's file is refused without failing the push", async () => {
  const { log, path } = await setUp("long", "float", 1n);
  const ticket = await beginPush(log, "users", BY_ID);
  await expect(writeTask(log, ticket, 0, new RecordFile(path))).rejects.toMatchObject({ code: "INPUT_WOULD_CHANGE" });
  expect((await writeTask(log, ticket, 0, new RecordFile(path, { acceptChanges: true }))).won).toBe(true);
});

test("real-time writes are refused alike, from a file and from a writer without a protocol", async () => {
  const { log, path } = await setUp("long", "float", 1n, { hybrid: { rewindMillis: 60_000 } });
  await push(log, "users", [], BY_ID);
  await expect(writeRecords(log, "users", new RecordFile(path))).rejects.toMatchObject({ code: "INPUT_WOULD_CHANGE" });
  const writer = await openStoreWriter(log, "users", null);
  await expect(writer.put({ id: 1, x: 1, y: 2 })).rejects.toMatchObject({ code: "BAD_RECORD" });
  await writer.close();
  expect((await messagesOf(log, "avrolve.users.rt")).flat()).toEqual([]);
  expect(await writeRecords(log, "users", new RecordFile(path, { acceptChanges: true }))).toBe(1);
});

test("JSON's extra fields are refused, or where that is accepted, dropped and named once", async () => {
  const log = await logWithStore({ schema: row(["null", record("Inner", { a: "int" })]) });
  const file = (line, options) => new RecordFile(Buffer.from(`${line}\n${line}\n`), options);
  const wide = '{"y": [{"z": "}"}], "id": 1, "x": {"b": 0, "a": 2}}';
  await expect(push(log, "users", file(wide), BY_ID)).rejects.toMatchObject({ code: "BAD_RECORD" });
  const told = [];
  const options = { acceptChanges: true, onChanges: (changes) => told.push(...changes) };
  await expect(push(log, "users", file('{"id": 1, "y": 2}', { acceptChanges: true }), BY_ID)).rejects.toThrow(
    "missing",
  );
  const { size } = await push(log, "users", file(wide, options), BY_ID);
  expect(told).toEqual([
    expect.stringContaining('Row has no field "y"'),
    expect.stringContaining('Inner has no field "b"'),
  ]);
  expect(size).toEqual((await push(log, "users", file('{"id": 1, "x": {"a": 2}}'), BY_ID)).size);
});
