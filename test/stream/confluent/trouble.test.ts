// Three kinds of trouble: a message that nobody can read, a build that is too old, and a registry that is down.
import { once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, test } from "@jest/globals";
import { RegistryClient } from "../../../src/registry/client/index.js";
import { openConsumer, openWriter } from "../../../src/stream/index.js";
import { startRegistry } from "../../registry/support.js";
import { proxyTo } from "../../registry/sync/proxy.js";
import { altered } from "../../support/altered.js";
import { follow, text, until } from "../log/contract.js";
import { newLog, rawMessages } from "../topic.js";
import { foreign, OldOrder, Order, order, useRegistry, voucher } from "./support.js";

const registry = useRegistry();
const headersOf = ({ headers }) => Object.fromEntries(headers.map(([name, value]) => [name, text(value)]));

describe.each([
  ["text", '{"id":1}'],
  ["no bytes", []],
  ["half a frame", [0, 0, 0]],
  ["an id that the registry lacks", [0, 0, 0, 0, 99, 2]],
  ["a value that is cut short", [0, 0, 0, 0, 1, 2]],
  ["a branch that its own schema lacks", [0, 0, 0, 0, 1, 2, 8]],
  ["bytes after the value", [0, 0, 0, 0, 1, 2, 0, 0, 0]],
])("a message of %s", (_, bytes) => {
  async function poisoned() {
    const log = await newLog("orders");
    await registry.write(log, [order(1)]);
    await log.append("orders", 0, [{ ...foreign(bytes), headers: [["trace", Buffer.from("t")]], timestamp: 5 }]);
    await registry.write(log, [order(2)]);
    return log;
  }

  test("stops a consumer, and its group stays before it", async () => {
    const log = await poisoned();
    const error = { code: "UNREADABLE_RECORD", topic: "orders", partition: 0, offset: 1 };
    expect(await registry.read(log, { group: "billing" })).toMatchObject({ ids: [1], error });
    expect(await registry.read(log, { group: "billing" })).toMatchObject({ ids: [], error });
  });

  test("goes to the dead letters whole, with its cause", async () => {
    const log = await poisoned();
    const result = await registry.read(log, { group: "billing", deadLetterTopic: "orders.dead" });
    expect(result).toMatchObject({ ids: [1, 2], error: undefined });
    const [dead, ...more] = await rawMessages(log, "orders.dead");
    expect([text(dead.key), [...dead.value], more]).toEqual(["x", [...Buffer.from(bytes)], []]);
    expect(headersOf(dead)).toEqual({
      trace: "t",
      "avrolve.error.code": "UNREADABLE_RECORD",
      "avrolve.error.message": expect.stringContaining("the value"),
      "avrolve.error.topic": "orders",
      "avrolve.error.partition": "0",
      "avrolve.error.offset": "1",
      "avrolve.error.timestamp": "5",
      "avrolve.error.group": "billing",
    });
  });
});

test("a message that cannot become a dead letter is not passed over", async () => {
  const log = await newLog("orders");
  await log.append("orders", 0, [foreign("poison")]);
  const options = { group: "billing", deadLetterTopic: "orders.dead" };
  const failing = altered(log, { append: () => Promise.reject(new Error("No room")) });
  expect((await registry.read(failing, options)).error.message).toBe("No room");
  await registry.read(log, options);
  expect(await rawMessages(log, "orders.dead")).toHaveLength(1);
});

test("onFault is given the message", async () => {
  const log = await newLog("orders");
  await log.append("orders", 0, [foreign("poison")]);
  const faults = [];
  await registry.read(log, { onFault: ({ code }, { value }) => faults.push([code, text(value)]) });
  expect(faults).toEqual([["UNREADABLE_RECORD", "poison"]]);
});

describe.each([
  ["Confluent's format", () => ({ registry: registry.url }), { register: true }],
  ["avrolve's own", () => ({}), {}],
])("in %s", (_, format, writing) => {
  async function read(log, protocol, options) {
    const consumer = await openConsumer(log, "orders", protocol, { ...format(), follow: false, ...options });
    const { items, ended } = follow(consumer);
    const error = await ended;
    await consumer.close();
    return { ids: items.map(({ value }) => value.id), error };
  }

  test("a build that is too old skips nothing, and the next build goes on from there", async () => {
    const log = await newLog("orders");
    const writer = await openWriter(log, "orders", Order, { ...format(), ...writing });
    for (const value of [order(1), voucher(2), order(3)]) await writer.put("k", value);
    await writer.close();
    const options = { group: "billing", deadLetterTopic: "orders.dead", onFault() {} };
    const error = { code: "READER_TOO_OLD", message: expect.stringMatching(/Voucher.*Upgrade this build/) };
    expect(await read(log, OldOrder, options)).toMatchObject({ ids: [1], error });
    expect(await read(log, Order, options)).toEqual({ ids: [2, 3], error: undefined });
    expect(await rawMessages(log, "orders.dead")).toEqual([]);
  });

  test("an old build that starts at the end reads a newer writer's records", async () => {
    const log = await newLog("orders");
    const writer = await openWriter(log, "orders", Order, { ...format(), ...writing });
    for (let id = 0; id < 3000; id++) await writer.put("k", order(id));
    await writer.flush();
    const consumer = await openConsumer(log, "orders", OldOrder, { ...format(), from: "end", follow: false });
    await writer.put("k", order(-1));
    await writer.close();
    const { items, ended } = follow(consumer);
    expect([await ended, items.map(({ value }) => value)]).toEqual([undefined, [order(-1)]]);
  });
});

describe("a registry that is down", () => {
  async function waiting(more = {}) {
    const log = await newLog("orders");
    await registry.write(log, [order(1)]);
    await registry.close();
    const events = [];
    const consumer = await openConsumer(log, "orders", OldOrder, {
      registry: new RegistryClient({ url: registry.url, retries: 0 }),
      follow: false,
      deadLetterTopic: "orders.dead",
      onEvent: (event) => events.push(event.type),
      ...more,
    });
    const reading = follow(consumer);
    await until(() => events.filter((type) => type === "retry").length >= 2);
    return { log, consumer, ...reading };
  }

  test("is waited for", async () => {
    const { log, items, ended } = await waiting();
    await startRegistry({ port: Number(new URL(registry.url).port), database: registry.database });
    expect([await ended, items.length, await rawMessages(log, "orders.dead")]).toEqual([undefined, 1, []]);
  });

  test("does not keep a consumer from closing, and its group stays before the record", async () => {
    const { log, consumer, items, ended } = await waiting({ group: "billing" });
    await consumer.close();
    expect([await ended, items, (await log.committed("orders", "billing")).get(0).offset]).toEqual([undefined, [], 0]);
  });
});

test("a registry that refuses the consumer makes no dead letter", async () => {
  const log = await newLog("orders");
  await registry.write(log, [order(1)]);
  const guarded = await startRegistry({ users: [{ name: "ci", role: "read", secret: "s".repeat(32) }] });
  const { error } = await registry.read(log, { registry: guarded.url, deadLetterTopic: "orders.dead" });
  expect([error.name, await rawMessages(log, "orders.dead")]).toEqual(["RegistryError", []]);
});

test("the wrong context does not drain a topic into the dead letters", async () => {
  const log = await newLog("orders");
  const writer = await openWriter(log, "orders", OldOrder, { registry: registry.url, register: true });
  await writer.put("1", order(1), { timestamp: 0 });
  await writer.close();
  const { error } = await registry.read(log, { registry: `${registry.url}/contexts/.typo`, deadLetterTopic: "dead" });
  expect([error.code, await rawMessages(log, "dead")]).toEqual(["WRONG_REGISTRY", []]);
});

test("a registry that never answers does not hold up the signal", async () => {
  const [log, stop] = [await newLog("orders"), new AbortController()];
  await registry.write(log, [order(1)]);
  const silent = createServer(() => stop.abort()).listen(0, "127.0.0.1");
  await once(silent, "listening");
  const client = new RegistryClient({
    url: `http://127.0.0.1:${silent.address().port}`,
    timeoutMillis: 10 ** 9,
    retries: 0,
  });
  expect(await registry.read(log, { registry: client, signal: stop.signal })).toMatchObject({
    ids: [],
    error: undefined,
  });
  silent.close().closeAllConnections();
});

test("a dead letter is an event, and one that is too large names its place and the remedy", async () => {
  const log = await newLog("orders");
  await log.createTopic("dead", { partitions: 1, maxMessageBytes: 2000 });
  await log.append("orders", 0, [foreign("small"), foreign("large".repeat(1000))]);
  const events = [];
  const { error } = await registry.read(log, { deadLetterTopic: "dead", onEvent: (event) => events.push(event) });
  expect(events).toEqual([{ type: "deadLetter", topic: "orders", partition: 0, offset: 0, code: "UNREADABLE_RECORD" }]);
  expect(error.message).toMatch(/offset 1.*too large for dead, so raise that topic's max.message.bytes/);
});

test("a consumer stops before a message that a migration rule would change, unless it ignores rules", async () => {
  const log = await newLog("orders");
  await registry.write(log, [order(1)]);
  await registry.write(log, [voucher(2)], { protocol: Order });
  const ruleSet = { migrationRules: [{ name: "move", kind: "TRANSFORM", type: "JSONATA", mode: "UPGRADE" }] };
  const withRules = (one) => (one.version === 2 && one.schema ? { ...one, ruleSet } : one);
  const { url } = await proxyTo(registry, async (_, forward) => {
    const [status, body] = await forward();
    return [status, Array.isArray(body) ? body.map(withRules) : withRules(body)];
  });
  const error = { message: expect.stringContaining('has the rule "move"') };
  expect(await registry.read(log, { registry: url, protocol: Order })).toMatchObject({ ids: [], error });
  const ignoring = await registry.read(log, { registry: url, protocol: Order, ignoreRules: true });
  expect(ignoring).toMatchObject({ ids: [1, 2], error: undefined });
});

test("text keys make no dead letters for a consumer that expects Avro keys, unless the topic has those", async () => {
  const log = await newLog("orders");
  await registry.write(log, [order(1)]);
  const options = { keys: '"string"', deadLetterTopic: "dead" };
  const { error } = await registry.read(log, options);
  expect(error).toMatchObject({ code: "READER_TOO_OLD", message: expect.stringContaining("orders-key") });
  expect(await rawMessages(log, "dead")).toEqual([]);
  await registry.write(log, [order(2)], { keys: '"string"' });
  expect(await registry.read(log, options)).toMatchObject({ ids: [2], error: undefined });
  expect(await rawMessages(log, "dead")).toHaveLength(1);
});

test("a codec that does not fit the keys makes no dead letters", async () => {
  const log = await newLog("orders");
  await registry.write(log, [order(1)]);
  const keys = { decode: (bytes) => Buffer.from(bytes).readBigInt64BE() };
  expect((await registry.read(log, { keys, deadLetterTopic: "dead" })).error.code).toBe("READER_TOO_OLD");
  expect(await rawMessages(log, "dead")).toEqual([]);
});
