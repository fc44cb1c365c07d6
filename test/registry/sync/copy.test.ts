import { beforeAll, expect, test } from "@jest/globals";
import { RegistryClient } from "../../../src/registry/client/index.js";
import { copyContentsOf } from "../../../src/registry/sync/copy/contents.js";
import { copy } from "../../../src/registry/sync/copy/copy.js";
import { planCopy } from "../../../src/registry/sync/copy/plan.js";
import { levelOf } from "../../../src/registry/sync/model.js";
import { proxyTo } from "./proxy.js";
import { fill, order, registry, session, snapshotOf } from "./support.js";

let record;
beforeAll(async () => {
  const source = await registry();
  await fill(source);
  record = await source.snapshot();
});

const restore = async (client, options, from = record) => copy(session(client, options), await planCopy(client, from));
const modesOf = ({ client }) => Promise.all([undefined, ...record.subjects.keys()].map((name) => client.mode(name)));
const IN_SERVICE = ["READWRITE", ...Array(5).fill(undefined)];

test("a copy is the same registry, soft-deleted ids included", async () => {
  const target = await registry();
  await restore(target.client);
  expect(await target.snapshot()).toEqual(record);
  expect((await target.client.schema(2)).schema).toContain('"b"');
  expect(await modesOf(target)).toEqual(IN_SERVICE);
  expect(await planCopy(target.client, record)).toMatchObject({ steps: [], obstacles: [] });
  expect(await target.register("next", "float")).toBe(7);
});

test("a copy that loses its connection at any change is finished by the next run", async () => {
  const target = await registry();
  // Each run gets a little further, and then can no longer even leave IMPORT mode.
  for (let allowed = 1, isDone = false; !isDone; allowed = (allowed % 3) + 1) {
    let changes = 0;
    const failing = (url, init) =>
      init.method !== "GET" && ++changes > allowed ? Promise.reject(new Error("Gone.")) : fetch(url, init);
    const client = new RegistryClient({ url: target.url, retries: 0, fetch: failing });
    isDone = await restore(client).then(
      () => true,
      (error) => expect(error.message).toContain("Gone."),
    );
  }
  expect(await target.snapshot()).toEqual(record);
  expect(await modesOf(target)).toEqual(IN_SERVICE);
});

test("an interrupted copy leaves IMPORT mode", async () => {
  const target = await registry();
  const controller = new AbortController();
  const report = (line) => line.startsWith("Imported") && controller.abort(new Error("Stop."));
  await expect(restore(target.client, { signal: controller.signal, report })).rejects.toThrow("Stop.");
  expect(await modesOf(target)).toEqual(IN_SERVICE);
});

test("a registry that is in use keeps its own level", async () => {
  const target = await registry();
  await target.register("theirs", order("a"));
  await restore(target.client);
  const copied = await target.snapshot();
  expect(["theirs", "money", "orders-value"].map((name) => levelOf(copied, name))).toEqual([
    "BACKWARD",
    "FORWARD",
    "NONE",
  ]);
});

test("taken ids, other versions and read-only subjects are found beforehand", async () => {
  const target = await registry();
  await target.register("money", "double");
  await target.client.setMode("READONLY", "copy");
  expect((await planCopy(target.client, record)).obstacles).toEqual(
    expect.arrayContaining([
      'The registry has version 1 of "money" with the id 1, not 3.',
      'The registry has another schema under the id 1, which version 1 of "orders-value" needs.',
      expect.stringContaining("Copy into a new, empty registry"),
      expect.stringContaining('"copy" is in READONLY mode'),
    ]),
  );
});

async function moved() {
  const [old, next] = [await registry(), await registry()];
  for (const schema of [order("a"), order("a", "b")]) await old.register("s", schema);
  await restore(next.client, {}, await old.snapshot());
  return [old, next];
}

test.each([[[]], [[3]], [[3, 4]]])("a subject that was deleted and filled again goes back, less %j", async (gone) => {
  const [old, next] = await moved();
  await next.client.deleteSubject("s");
  for (const schema of [order("a"), order("a", "b")]) await next.register("s", schema);
  for (const version of gone) await next.client.deleteVersion("s", version);
  const from = await next.snapshot();
  expect((await planCopy(old.client, from)).obstacles).toEqual([]);
  await restore(old.client, {}, from);
  expect(await old.client.versions("s")).toEqual([3, 4].filter((version) => !gone.includes(version)));
  for (const id of [1, 2]) expect(await old.client.schema(id)).toEqual(await next.client.schema(id));
  expect(await planCopy(old.client, from)).toMatchObject({ steps: [], obstacles: [] });
});

test("a live version that the record lacks stands in the way until it is soft-deleted, as advised", async () => {
  const [old, next] = await moved();
  await next.register("s", order("a", "b", "c"));
  for (const permanent of [false, true]) await next.client.deleteVersion("s", 1, { permanent });
  const from = await next.snapshot();
  expect((await planCopy(old.client, from)).obstacles).toEqual([
    'The registry has a version 1 of "s", which the record lacks.',
    expect.stringContaining("soft-delete what the record lacks"),
  ]);
  await old.client.deleteVersion("s", 1);
  expect((await planCopy(old.client, from)).obstacles).toEqual([]);
  await restore(old.client, {}, from);
  expect(await old.client.versions("s")).toEqual([2, 3]);
  expect((await old.client.schema(1)).schema).toContain('"a"');
});

test("a schema that was deleted and registered again keeps its later number", async () => {
  const versions = [
    { version: 1, id: 5, deleted: true, schema: '"int"' },
    { version: 2, id: 5, schema: '"int"' },
  ];
  const again = snapshotOf("a", versions);
  const { client } = await registry();
  await restore(client, {}, again);
  expect(await client.version("a")).toMatchObject({ version: 2, id: 5 });
  expect((await planCopy(client, again)).steps).toEqual([]);
});

test.each([0, 1, 2, 3, 4])("ids beyond the record's stay unissued, though a run ends after %d changes", async (n) => {
  const target = await registry();
  const versions = [{ version: 1, id: 5, schema: '"int"' }];
  const from = snapshotOf("a", versions, { highestId: 9 });
  let changes = 0;
  const failing = (url, init) =>
    init.method !== "GET" && ++changes > n ? Promise.reject(new Error("Gone.")) : fetch(url, init);
  await expect(restore(new RegistryClient({ url: target.url, retries: 0, fetch: failing }), {}, from)).rejects.toThrow(
    "Gone.",
  );
  await restore(target.client, {}, from);
  expect(await target.client.subjects({ deleted: true })).toEqual(["a"]);
  expect(await planCopy(target.client, from)).toMatchObject({ steps: [] });
  await expect(target.client.schema(9)).rejects.toMatchObject({ code: 40403 });
  expect(await target.register("next", "float")).toBe(10);
});

test("an alias of a context, which has no effect at Confluent, is copied to no scope", async () => {
  const source = await registry();
  await source.client.setConfig({ compatibility: "FULL" });
  await source.register("orders", order("a"));
  const confluent = await proxyTo(source, async ({ path }, forward) => {
    const [status, body] = await forward();
    return [status, status === 200 && path.startsWith("/config") ? { ...body, alias: "other" } : body];
  });
  // With another subject there, the copied one gets the context's config as its own.
  const target = await registry();
  await target.client.setMode("IMPORT", "other");
  await target.client.import("other", { schema: '"int"', id: 9 });
  await restore(target.client, {}, await confluent.snapshot());
  expect(await target.client.config("orders")).toEqual({ compatibility: "FULL" });
});

test("a subject that has only a context for a name is found before anything is sent", () => {
  const { leftOut } = copyContentsOf(snapshotOf(":.east:", [{ version: 1, id: 1, schema: '"int"' }]), ".");
  expect(leftOut).toEqual([expect.stringContaining("has no name")]);
});
