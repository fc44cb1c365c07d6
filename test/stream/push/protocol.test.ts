import { describe, expect, test } from "@jest/globals";
import { compileCodec } from "../../../src/index.js";
import { beginPush, finishPush, ingest, openReplica, push, updateStore, writeTask } from "../../../src/stream/index.js";
import { generated, source, typeErrors } from "../../support/generated.js";
import { project } from "../../support/project.js";
import { arrayOf, mapOf, record, withDefault } from "../../support/schemas.js";
import { metaOf } from "../meta.js";
import { logWithStore, statuses, userWith } from "../store/support.js";

const protocolOf = (schema, options = {}) => ({ schema, options, versions: [], ...compileCodec(schema, options) });
const V1 = protocolOf(userWith());
const V2 = protocolOf(userWith({ name: "score", type: "long", default: 0 }), { longs: "number" });
const [older, newer] = [
  { id: "a", age: 1 },
  { id: "b", age: 2, score: 3 },
];
const key = { key: "id" };

async function served(log, protocol) {
  const folder = project().path("data");
  await ingest(log, "users", folder);
  const replica = await openReplica(folder, "users", protocol);
  const entries = [];
  for await (const entry of replica.entries()) entries.push(entry);
  await replica.close();
  return Object.fromEntries(entries);
}

async function logWithBoth() {
  const log = await logWithStore();
  await updateStore(log, "users", { schema: V2 });
  return log;
}

describe("with a protocol", () => {
  test("a schema that the store lacks is refused before a version is claimed", async () => {
    const log = await logWithStore();
    const refusal = { code: "NO_SUCH_SCHEMA", message: expect.stringContaining("avrolve store update users") };
    await expect(push(log, "users", [newer], { ...key, protocol: V2 })).rejects.toMatchObject(refusal);
    await expect(beginPush(log, "users", { ...key, protocol: V2 })).rejects.toMatchObject(refusal);
    expect(statuses(await metaOf(log, "users"))).toEqual([]);
    const ticket = await beginPush(log, "users", key);
    await expect(writeTask(log, ticket, 0, [newer], { protocol: V2 })).rejects.toMatchObject(refusal);
    expect(statuses(await metaOf(log, "users"))).toEqual(["1 PUSHING"]);
  });

  test("an older and a newer program each push with their own schema and options", async () => {
    const log = await logWithBoth();
    await push(log, "users", [older], { ...key, protocol: V1 });
    expect(await served(log, V2)).toEqual({ a: { ...older, score: 0 } });
    await push(log, "users", [newer], { ...key, protocol: V2 });
    expect(await served(log, V2)).toEqual({ b: newer });
  });

  test("a task goes by its own protocol, or else by the ticket's", async () => {
    const log = await logWithBoth();
    const ticket = await beginPush(log, "users", { ...key, tasks: 2, protocol: V1 });
    await writeTask(log, ticket, 0, [older]);
    await writeTask(log, ticket, 1, [newer], { protocol: V2 });
    await finishPush(log, ticket);
    expect(await served(log, V2)).toEqual({ a: { ...older, score: 0 }, b: newer });
  });

  test("a task's key must have the type of the push's", async () => {
    const keyed = (fields) => protocolOf(JSON.stringify(record("User", { id: record("Id", fields) })));
    const [before, after] = [keyed({ a: "int" }), keyed({ a: "int", b: withDefault("int", 0) })];
    const log = await logWithStore({ schema: before });
    await updateStore(log, "users", { schema: after });
    const ticket = await beginPush(log, "users", { ...key, protocol: before });
    const writing = writeTask(log, ticket, 0, [{ id: { a: 1, b: 2 } }], { protocol: after });
    await expect(writing).rejects.toMatchObject({ code: "JOB_MISMATCH" });
  });

  test("a replica takes a time that no Date can hold, as a key too", async () => {
    const schema = JSON.stringify(record("User", { id: { type: "long", logicalType: "timestamp-millis" } }));
    const protocol = protocolOf(schema, { logicalTypes: "raw" });
    const log = await logWithStore({ schema });
    const id = 2n ** 63n - 1n;
    await push(log, "users", [{ id }], { ...key, protocol });
    expect(await served(log, protocol)).toEqual({ [`${id}`]: { id } });
  });

  test.each([
    [{ protocol: V1, valueSchemaVersion: 1 }, "decides `valueSchemaVersion`"],
    [{ protocol: V1, valueOptions: {} }, "decides `valueOptions`"],
    [{ protocol: V1.schema }, "one that avrolve generate wrote"],
  ])("bad options are refused (%#)", async (options, problem) => {
    await expect(push(await logWithStore(), "users", [older], { ...key, ...options })).rejects.toThrow(problem);
  });

  test("the compiler checks the records", () => {
    const use = `import { beginPush, type Log, push, writeTask } from "avrolve/stream";
      import { User } from "./index.js";
      export async function run(log: Log, later: AsyncIterable<User>): Promise<void> {
        const options = { key: "id", protocol: User };
        const ticket = await beginPush(log, "users", options);
        await push(log, "users", [{ id: 1n }], options);
        await push(log, "users", [{ any: 1 }], { key: "any" });
        await writeTask(log, ticket, 0, later, { protocol: User });
        await push(log, "users", [{ id: "wrong type" }], options);
        await writeTask(log, ticket, 0, [{ id: 1n, stray: 1 }], { protocol: User });
      }`;
    const output = generated(source("User", [record("User", { id: "long" })]));
    const settings = { module: "nodenext", lib: ["es2022", "dom"], skipLibCheck: true };
    expect(typeErrors(output.files, { "use.ts": use }, [{ type: "module" }, settings])).toEqual([
      expect.stringContaining("wrong type"),
      expect.stringContaining("stray"),
    ]);
  });
});

describe("without a protocol", () => {
  async function* later(records) {
    yield* records;
  }

  test("a property that the schema lacks fails the push, whole or in tasks", async () => {
    const log = await logWithStore();
    const problem = /Record 2: User has no field "score".*`protocol`.*store update users/;
    await expect(push(log, "users", [older, newer], key)).rejects.toThrow(problem);
    const ticket = await beginPush(log, "users", key);
    await expect(writeTask(log, ticket, 0, later([older, newer]))).rejects.toThrow(problem);
    expect(statuses(await metaOf(log, "users"))).toEqual(["1 FAILED", "2 FAILED"]);
  });

  test("a missing field names the remedy", async () => {
    const pushing = push(await logWithBoth(), "users", [older], key);
    await expect(pushing).rejects.toThrow(/at score.*value schema 2 of users.*`protocol`.*`valueSchemaVersion`/);
  });

  const Item = record("Item", { n: "int" });
  const avsc = { values: "avsc" };
  test.each([
    [Item, {}, (item) => item, "x"],
    [["null", Item], {}, (item) => item, "x"],
    [arrayOf([Item, "null"]), {}, (item) => [null, item], "x[1]"],
    [mapOf(Item), {}, (item) => new Map([["k", item]]), 'x["k"]'],
    [mapOf(Item), avsc, (item) => ({ k: item }), 'x["k"]'],
    [arrayOf(["int", Item]), avsc, (item) => [1, item], "x[1]<Item>"],
    [["null", "int", Item], {}, (value) => ({ type: "Item", value }), "x<Item>"],
    [[record("Other", {}), Item], avsc, (item) => ({ Item: item }), "x<Item>"],
    [
      record("Link", { n: "int", next: withDefault(["null", "Link"], null) }),
      avsc,
      (next) => ({ n: 0, next }),
      "x.next",
    ],
  ])("it is found at any depth (%#)", async (type, valueOptions, around, path) => {
    const log = await logWithStore({ schema: userWith({ name: "x", type }) });
    const pushOf = (item) => push(log, "users", [{ x: around(item), ...older }], { ...key, valueOptions });
    await pushOf({ n: 1, unset: undefined, method: () => 1 });
    await expect(pushOf({ n: 1, more: null })).rejects.toThrow(`has no field "more" (at ${path})`);
  });
});
