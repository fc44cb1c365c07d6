import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, jest, test } from "@jest/globals";
import { announceReader } from "../../../src/registry/client/announce.js";
import { createDeserializer, createSerializer, RegistryClient } from "../../../src/registry/client/index.js";
import { listReaders } from "../../../src/registry/client/readers.js";
import { generated, source, withPackage } from "../../support/generated.js";
import { record } from "../../support/schemas.js";
import { bearer, until } from "../server/fixtures.js";
import { startRegistry } from "../support.js";
import { stub } from "./stub.js";
import { frame, Order, order, Stamp, text, V1, V2 } from "./support.js";

const BILLING = { topic: "orders", service: "billing" };

async function readersAt(client, count = 1) {
  await until(async () => (await listReaders(client)).readers.length >= count);
  return (await listReaders(client)).readers;
}

async function started(options) {
  const server = await startRegistry(options);
  return { ...server, client: new RegistryClient(server.url) };
}

/** A program that makes a deserializer and has nothing else to do. It resolves only if that ends by itself. */
function job(url) {
  const program = `import { createDeserializer, RegistryClient } from "avrolve/registry";
    createDeserializer(new RegistryClient({ url: process.argv[2], timeoutMillis: 2 ** 30 }), '"int"', ${text(BILLING)});`;
  return promisify(execFile)(process.execPath, [withPackage({ "job.mjs": program }).path("job.mjs"), url]);
}

test("a deserializer announces itself as it is made, until it is closed", async () => {
  const { client, register } = await started();
  for (const schema of [V1, V2]) await register("orders-value", schema);
  const [one, same] = [0, 1].map(() => createDeserializer(client, Order, BILLING));
  const known = { service: "billing", subject: "orders-value", versions: [1, 2], fields: ["Order.id", "Order.note"] };
  expect(await readersAt(client)).toMatchObject([{ ...known, instances: 1 }]);
  await Promise.all([one.close(), one.close()]);
  expect(await readersAt(client)).toMatchObject([{ instances: 1 }]);
  await same.close();
  expect(await readersAt(client)).toMatchObject([{ ...known, instances: 0 }]);
  expect(await one(frame(1, "02"))).toEqual({ id: 1n, note: "none" });
});

test("a frozen build announces what it reads, and not what it writes", async () => {
  const { client, register } = await started();
  const schemas = [order({ id: ["int"] }), order({ id: ["int", "string"] })];
  const { Old, Frozen } = generated(
    source("Old", schemas.slice(0, 1)),
    source("Frozen", schemas, { current: 1 }),
  ).load();
  for (const schema of schemas) await register("orders-value", schema);
  const all = [Frozen, Old].map((one) => createDeserializer(client, one, { ...BILLING, service: one.name }));
  expect(await readersAt(client, 2)).toMatchObject([{ versions: [1, 2] }, { versions: [1], unreadable: [2] }]);
  const outcomes = await Promise.allSettled(all.map((deserialize) => deserialize(frame(2, "0200"))));
  expect(outcomes.map(({ status }) => status)).toEqual(["fulfilled", "rejected"]);
  await Promise.all(all.map((one) => one.close()));
});

test("names the subject as a serializer would, for keys, strategies, contexts and several protocols", async () => {
  const { client, url, register } = await started();
  await register(":.east:money", record("Money", { cents: "int" }));
  const referring = {
    schema: text(record("Price", { of: "Money" })),
    references: [{ name: "Money", subject: "money", version: 1 }],
  };
  const all = [
    createDeserializer(client, '"string"', { ...BILLING, key: true }),
    createDeserializer(client, Order, { service: "billing", strategy: "record" }),
    createDeserializer(client, { topic: "a/b?c", service: `x\n${"y".repeat(300)}` }),
    createDeserializer(client, { service: "none", strategy: "record" }),
    createDeserializer(new RegistryClient(`${url}/contexts/.east`), referring, BILLING),
    announceReader(client, [Order, Stamp], { ...BILLING, topic: "all" }),
    announceReader(client, [Order, Stamp], { ...BILLING, topic: ":.west:each", strategy: "topic-record" }),
  ];
  await Promise.all(all.map((one) => one.close()));
  expect(
    (await listReaders(client)).readers.map(({ subject, service, fields }) => [
      subject,
      service.length,
      fields?.join(),
    ]),
  ).toEqual([
    [":.east:orders-value", 7, "Price.of,Money.cents"],
    [":.west:each-Stamp", 7, "Stamp.at"],
    [":.west:each-shop.Order", 7, "Order.id,Order.note"],
    ["a/b?c-value", 255, undefined],
    ["all-value", 7, "Order.id,Order.note,Stamp.at"],
    ["orders-key", 7, ""],
    ["shop.Order", 7, "Order.id,Order.note"],
  ]);
  expect(() => createDeserializer(client, Order, { service: "billing" })).toThrow("with topic or subject");
  expect(() => createDeserializer(client, Order, { ...BILLING, service: "" })).toThrow("service is a name");
});

test("the list goes on past a page", async () => {
  const { client } = await started();
  const subjects = Array.from({ length: 120 }, (_, index) => `s${1000 + index}`);
  for (const subject of subjects) await createDeserializer(client, { subject, service: "billing" }).close();
  expect((await listReaders(client)).readers.map(({ subject }) => subject)).toEqual(subjects);
});

test("reaches a registry that was down at the start, and one that has lost or forgotten it", async () => {
  const options = { readerLimits: { timeoutMillis: 600 } };
  let server = await started(options);
  let isDown = true;
  const client = new RegistryClient({
    url: server.url,
    fetch: (address, init) =>
      isDown ? Promise.reject(new Error("down")) : fetch(server.url + new URL(address).pathname, init),
  });
  const deserialize = createDeserializer(client, Order, BILLING);
  await new Promise(setImmediate);
  isDown = false;
  expect(await readersAt(server.client)).toHaveLength(1);
  await server.call("DELETE", "/avrolve/readers?service=billing");
  expect(await readersAt(server.client)).toHaveLength(1);
  server = await started(options);
  expect(await readersAt(server.client)).toHaveLength(1);
  await deserialize.close();
});

test("a reader that a proxy turned away at its start tries again as soon as the registry answers it", async () => {
  const server = await started();
  await server.register("orders-value", V1);
  const answers = [new Response("No backend", { status: 404 })];
  const client = new RegistryClient({
    url: server.url,
    fetch: async (...request) => answers.pop() ?? fetch(...request),
  });
  const deserialize = createDeserializer(client, Order, BILLING);
  await until(() => answers.length === 0);
  await deserialize(frame(1, "02"));
  await deserialize.close();
  expect((await listReaders(client)).readers).toMatchObject([{ service: "billing", instances: 0 }]);
});

test.each([
  ["lacks the route", [404, { error_code: 404, message: "HTTP 404 Not Found" }]],
  ["answers with a page", [200, "<html></html>"]],
  ["refuses the user", [403, { error_code: 40301, message: "No." }]],
  ["never answers", undefined],
])("reads go on, and nothing fails, where the registry %s", async (_, answer) => {
  const { url, requests } = await stub(({ url: path }) =>
    path.startsWith("/avrolve/") ? answer : [200, { schema: text(V1) }],
  );
  const deserialize = createDeserializer(new RegistryClient(url), Order, { ...BILLING, ignoreRules: true });
  expect(await deserialize(frame(1, "02"))).toEqual({ id: 1n, note: "none" });
  await deserialize.close();
  expect(
    requests
      .map(({ method }) => method)
      .sort()
      .join(),
  ).toMatch(/^GET(,PUT){1,2}$/);
  expect(await job(url)).toEqual({ stdout: "", stderr: "" });
});

test("a job that runs out of work is known, and has said that it stopped", async () => {
  const { client, url } = await started();
  await job(url);
  expect((await listReaders(client)).readers).toMatchObject([{ service: "billing", instances: 0 }]);
});

test("a reader that is turned away warns, and still reads", async () => {
  const { client } = await started({ readerLimits: { announcements: 0 } });
  const warn = jest.spyOn(process, "emitWarning").mockImplementation(() => {});
  const deserialize = createDeserializer(client, Order, BILLING);
  const value = { id: 1n, note: "a" };
  expect(await deserialize(await createSerializer(client, Order, { topic: "orders", register: true })(value))).toEqual(
    value,
  );
  await deserialize.close();
  expect(warn.mock.calls).toEqual([
    [expect.stringMatching(/billing reads orders-value.*A user may/), { code: "AVROLVE_READER_REFUSED" }],
  ]);
  warn.mockRestore();
});

test("the read role announces under its own name, and only the write role forgets", async () => {
  const users = ["read", "write"].map((role) => ({ name: `${role}r`, role, secret: `${role}-secret` }));
  const { url, call } = await startRegistry({ users });
  const client = new RegistryClient({ url, token: "read-secret" });
  await createDeserializer(client, Order, BILLING).close();
  expect((await listReaders(client)).readers).toMatchObject([{ service: "billing", user: "readr" }]);
  const forget = (role) => call("DELETE", "/avrolve/readers?service=billing", undefined, bearer(`${role}-secret`));
  expect(await forget("read")).toMatchObject({ error_code: 40301 });
  expect(await forget("write")).toEqual({ subjects: ["orders-value"], instances: 0 });
});
