import { describe, expect, jest, test } from "@jest/globals";
import avro from "avsc";
import { createDeserializer, createSerializer, RegistryClient } from "../../../src/registry/client/index.js";
import { mirrorTopic, openConsumer, openWriter } from "../../../src/stream/index.js";
import { javaPartitionOf } from "../../../src/stream/confluent/partitioner.js";
import { altered } from "../../support/altered.js";
import { text } from "../log/contract.js";
import { newLog, rawMessages } from "../topic.js";
import { foreign, OldOrder, Order, order, OrderKey, Refund, useRegistry, voucher } from "./support.js";

const registry = useRegistry();
const writerOf = (log, protocol = OldOrder, options = {}) =>
  openWriter(log, "orders", protocol, { registry: registry.url, register: true, ...options });
const subjects = () => registry.call("GET", "/subjects");

describe("a message", () => {
  test("is a text key and a plain frame, which another library reads", async () => {
    const log = await newLog("orders");
    await registry.write(log, [order(7)]);
    const [{ key, value, headers }] = await rawMessages(log, "orders");
    expect([text(key), [...value.subarray(0, 5)]]).toEqual(["7", [0, 0, 0, 0, 1]]);
    expect(avro.Type.forSchema(JSON.parse(OldOrder.schema)).fromBuffer(Buffer.from(value.subarray(5)))).toMatchObject({
      id: 7,
      payment: { last4: "4242" },
    });
    expect(headers.map(([name]) => name)).toEqual(["avrolve.seq"]);
    expect(await subjects()).toEqual(["orders-value"]);
  });

  test("may name its schemas in headers", async () => {
    const log = await newLog("orders");
    const writer = await writerOf(log, OldOrder, { header: true, keys: OrderKey });
    await writer.put({ shop: "north", number: 1 }, order(1));
    await writer.close();
    const [{ value, headers }] = await rawMessages(log, "orders");
    expect([...value]).toEqual([...OldOrder.encode(order(1))]);
    const deserialize = createDeserializer(new RegistryClient(registry.url), OldOrder);
    expect(await deserialize(value, Object.fromEntries(headers))).toEqual(order(1));
    const { changes } = await registry.read(log, { keys: OrderKey });
    expect(changes).toMatchObject([{ key: { shop: "north", number: 1 }, value: order(1), headers: {} }]);
  });

  test("keeps its headers, timestamp and partition, and may lack a key or a value", async () => {
    const log = await newLog("orders", 3);
    const writer = await writerOf(log);
    const headers = { source: "web", hop: ["a", null, Uint8Array.of(255)], ["__proto__"]: "p", absent: undefined };
    await writer.put(null, order(1), { headers, timestamp: new Date(1000), partition: 2 });
    await writer.delete("1", { partition: 2, timestamp: 2000 });
    await writer.close();
    const [put, tombstone] = (await registry.read(log)).changes;
    expect(put).toMatchObject({
      type: "put",
      key: null,
      partition: 2,
      offset: 0,
      timestamp: new Date(1000),
      schemaId: 1,
    });
    expect(Object.keys(put.headers)).toEqual(["source", "hop", "__proto__"]);
    expect(put.headers.hop.map((bytes) => bytes && [...bytes])).toEqual([[97], null, [255]]);
    expect(tombstone).toMatchObject({ type: "delete", key: "1", value: null, timestamp: new Date(2000) });
  });

  test("that another client wrote is read as the consumer's type, or as its writer's", async () => {
    const log = await newLog("orders");
    const serialize = createSerializer(new RegistryClient(registry.url), OldOrder, { topic: "orders", register: true });
    await log.append("orders", 0, [foreign(await serialize(order(1)))]);
    expect((await registry.read(log, { protocol: Order })).changes[0].value).toEqual(order(1));
    expect((await registry.read(log, { protocol: null })).changes).toMatchObject([
      { value: order(1), schema: { fullName: "shop.Order" } },
    ]);
  });

  test("is refused whole, and the writer goes on", async () => {
    const log = await newLog("orders");
    const writer = await writerOf(log, OldOrder, { maxMessageBytes: 200 });
    await expect(writer.put("1", { id: "one" })).rejects.toThrow(/id/);
    await expect(writer.put(1, order(1))).rejects.toThrow(/give the option keys/);
    await expect(writer.put("1", order(1), { header: {} })).rejects.toThrow(/headers/);
    await expect(writer.put("1", order(1), { headers: { n: 1 } })).rejects.toThrow(/"n" is text, bytes or null/);
    await expect(writer.put("1", order(1), { partition: 1 })).rejects.toThrow(/partition/);
    await expect(writer.put("1", order(1), { timestamp: new Date(NaN) })).rejects.toThrow(/timestamp/);
    await expect(writer.put("1".repeat(200), order(1))).rejects.toMatchObject({ code: "VALUE_TOO_LARGE" });
    await expect(writer.delete(null)).rejects.toThrow("A tombstone needs a key.");
    await writer.put("2", order(2));
    await writer.close();
    expect(await registry.read(log)).toMatchObject({ ids: [2], error: undefined });
  });
});

test("a writer registers nothing unless it is asked to", async () => {
  const log = await newLog("orders");
  await expect(writerOf(log, OldOrder, { register: false })).rejects.toThrow(/orders-value/);
  expect(await subjects()).toEqual([]);
});

describe("keys", () => {
  test("choose the partition, and records without one go to all in turn", async () => {
    const log = await newLog("orders", 5);
    const writer = await writerOf(log);
    for (let id = 0; id < 3000; id++) await writer.put(id < 50 ? `clé ${id}` : null, order(id));
    await writer.close();
    const { changes } = await registry.read(log);
    for (const { key, partition } of changes.filter(({ key }) => key !== null))
      expect(partition).toBe(javaPartitionOf(Buffer.from(key), 5));
    expect(new Set(changes.filter(({ key }) => key === null).map(({ partition }) => partition)).size).toBe(5);
  });

  test("that are Avro never pass for text", async () => {
    const log = await newLog("orders");
    const writer = await writerOf(log, OldOrder, { keys: OrderKey });
    await writer.put({ shop: "north", number: 1 }, order(1));
    await writer.close();
    expect(await subjects()).toEqual(["orders-key", "orders-value"]);
    expect((await registry.read(log)).error.message).toMatch(/the key is Avro.*the option keys/);
    expect((await registry.read(log, { keys: null })).changes[0].key).toEqual({ shop: "north", number: 1 });
  });

  test("may be Avro strings, or have a codec of the user's", async () => {
    const [avroLog, ownLog] = [await newLog("orders"), await newLog("orders")];
    await registry.write(avroLog, [order(1)], { keys: '"string"' });
    expect((await registry.read(avroLog)).changes[0].key).toBe("1");
    const keys = { encode: (key) => Uint8Array.of(0, 0, 0, 0, 255, Number(key)), decode: (bytes) => bytes[5] };
    await registry.write(ownLog, [order(9)], { keys });
    expect((await registry.read(ownLog, { keys })).changes[0].key).toBe(9);
    const { error } = await registry.read(ownLog, { deadLetterTopic: "dead" });
    expect(error).toMatchObject({ code: "READER_TOO_OLD", message: expect.stringContaining("the option keys") });
  });
});

describe("several kinds of record", () => {
  const protocol = { placed: Order, refunded: Refund };
  const events = [
    { type: "placed", value: voucher(1) },
    { type: "refunded", value: { id: 1 } },
  ];

  test("each have a subject, and a consumer that lacks one stops before it", async () => {
    const log = await newLog("orders");
    await registry.write(log, events, { protocol });
    expect(await subjects()).toEqual(["orders-shop.Order", "orders-shop.Refund"]);
    expect((await registry.read(log, { protocol })).changes.map(({ value }) => value)).toEqual(events);
    const { changes, error } = await registry.read(log, { protocol: { placed: Order }, deadLetterTopic: "dead" });
    expect([changes.length, error.code, error.offset]).toEqual([1, "READER_TOO_OLD", 1]);
  });

  test("are protected from a kind that a known consumer lacks, in a union or in a subject of its own", async () => {
    const log = await newLog("orders");
    await registry.call("PUT", "/config", { protectReaders: true, compatibility: "NONE" });
    await registry.read(log, { protocol, group: "billing" });
    const refusal = /cannot be read by "billing"/;
    await registry.write(log, [], { protocol: `[${Order.schema},${Refund.schema}]` });
    await registry.write(log, [], { protocol });
    const union = `[${Order.schema},${Refund.schema},${OrderKey.schema}]`;
    await expect(registry.write(log, [], { protocol: union })).rejects.toThrow(refusal);
    await expect(registry.write(log, [], { protocol: { ...protocol, keyed: OrderKey } })).rejects.toThrow(refusal);
    expect(await registry.register("orders-archive", OrderKey.schema)).toHaveProperty("id");
    await registry.read(log, { protocol: { ...protocol, keyed: OrderKey }, group: "billing" });
    await registry.write(log, [], { protocol: { ...protocol, keyed: OrderKey } });
  });

  test("are read from a union of them", async () => {
    const log = await newLog("orders");
    const values = [
      { type: "Order", value: voucher(1) },
      { type: "Refund", value: { id: 1 } },
    ];
    await registry.write(log, values, { protocol: `[${Order.schema},${Refund.schema}]` });
    expect((await registry.read(log, { protocol })).changes.map(({ value }) => value)).toEqual(events);
  });
});

describe("the numbers in a header", () => {
  async function logOf(pick) {
    const [first, log] = [await newLog("orders"), await newLog("orders")];
    await registry.write(first, [0, 1, 2, 3].map(order));
    await log.append("orders", 0, pick(await rawMessages(first, "orders")));
    return log;
  }

  test("drop a duplicate, among other clients' messages", async () => {
    const log = await logOf(([a, b, c, d]) => [a, b, { ...d, headers: [] }, b, c]);
    expect(await registry.read(log)).toMatchObject({ ids: [0, 1, 3, 2], error: undefined });
  });

  test.each([
    ["MISSING_DATA", ([a, , , d]) => [a, d], [0]],
    ["UNREGISTERED_DATA", ([, , c]) => [c], []],
  ])("show a loss as %s, which is no dead letter", async (code, pick, ids) => {
    const log = await logOf(pick);
    const result = await registry.read(log, { deadLetterTopic: "dead" });
    expect(result).toMatchObject({ ids, error: { code, message: expect.stringContaining("2 messages are missing") } });
    expect((await registry.read(log, { onFault() {} })).ids).toHaveLength(ids.length + 1);
  });

  test("show a loss across a checkpoint, and across a group's members", async () => {
    const [first, log] = [await newLog("orders"), await newLog("orders")];
    await registry.write(first, [0, 1, 2].map(order));
    const [a, , c] = await rawMessages(first, "orders");
    await log.append("orders", 0, [a]);
    const checkpoint = (await registry.read(log)).consumer.checkpoint();
    await registry.read(log, { group: "billing" });
    await log.append("orders", 0, [c]);
    expect((await registry.read(log, { checkpoint })).error.code).toBe("MISSING_DATA");
    expect((await registry.read(log, { group: "billing" })).error.code).toBe("MISSING_DATA");
  });

  test("count for nothing where the topic is compacted", async () => {
    const log = altered(await logOf(([, b, , d]) => [b, d]), { isCompacted: async () => true });
    expect(await registry.read(log)).toMatchObject({ ids: [1, 3], error: undefined });
  });

  test("count again a minute after the topic has stopped being compacted", async () => {
    const answers = [true];
    const log = altered(await logOf(([a, , c]) => [a, c]), { isCompacted: async () => answers.pop() ?? false });
    const consumer = await openConsumer(log, "orders", null, { registry: registry.url, follow: false });
    const now = performance.now.bind(performance);
    const clock = jest.spyOn(performance, "now").mockImplementation(() => now() + 61_000);
    const read = async () => {
      for await (const change of consumer) expect(change.offset).toBe(0);
    };
    await expect(read().finally(() => clock.mockRestore())).rejects.toMatchObject({ code: "MISSING_DATA" });
    await consumer.close();
  });

  const isCompacted = async () => undefined;
  /** The log as it reads once compaction has removed these offsets. */
  const compacted = (log, ...removed) =>
    altered(log, {
      isCompacted,
      read(...args) {
        const reader = log.read(...args);
        async function* batches() {
          for await (const batch of reader)
            yield { ...batch, messages: batch.messages.filter(({ offset }) => !removed.includes(offset)) };
        }
        return { ...reader, [Symbol.asyncIterator]: batches };
      },
    });

  test.each([true, undefined])("a checkpoint outlives the compaction of its last record (known: %s)", async (isOn) => {
    const log = await newLog("orders");
    await registry.write(log, [order(0), order(1)]);
    const checkpoint = (await registry.read(log)).consumer.checkpoint();
    await registry.write(log, [order(1), order(2)]);
    const cleaned = (answer) => altered(compacted(log, 1), { isCompacted: async () => answer });
    expect(await registry.read(cleaned(isOn), { checkpoint })).toMatchObject({ ids: [1, 2], error: undefined });
    await expect(registry.read(cleaned(false), { checkpoint })).rejects.toMatchObject({ code: "BAD_CHECKPOINT" });
  });

  test("show no loss in a mirror's copy of a compacted topic", async () => {
    const [source, copy] = [await logOf(([, b, , d]) => [b, d]), await newLog(null)];
    await mirrorTopic(altered(source, { isCompacted: async () => true }), copy, "orders");
    expect(await registry.read(copy)).toMatchObject({ ids: [1, 3], error: undefined });
  });

  test("still show a loss in the copy of any other topic", async () => {
    const [source, copy] = [await logOf(([a, , c]) => [a, c]), await newLog(null)];
    await mirrorTopic(source, copy, "orders");
    expect((await registry.read(copy)).error.code).toBe("MISSING_DATA");
  });

  describe("where the topic's settings are hidden", () => {
    test.each([
      ["MISSING_DATA", ([a, , , d]) => [a, d], [0]],
      ["UNREGISTERED_DATA", ([, , c]) => [c], []],
    ])("show a loss that compaction cannot explain as %s", async (code, pick, ids) => {
      const result = await registry.read(altered(await logOf(pick), { isCompacted }));
      expect(result).toMatchObject({ ids, error: { code, message: expect.stringContaining("DescribeConfigs") } });
    });

    test("drop a duplicate, unless its original may be gone", async () => {
      const log = await logOf(([a, b, c]) => [a, b, c, b]);
      expect(await registry.read(compacted(log))).toMatchObject({ ids: [0, 1, 2], error: undefined });
      expect(await registry.read(compacted(log, 1))).toMatchObject({ ids: [0, 2, 1], error: undefined });
      expect(await registry.read(compacted(log, 0))).toMatchObject({ ids: [1, 2], error: undefined });
    });

    test.each([[[0]], [[1]], [[0, 2]], [[1, 2]]])("pass the removed offsets %j", async (removed) => {
      const ids = [0, 1, 2, 3].filter((id) => !removed.includes(id));
      expect(await registry.read(compacted(await logOf((all) => all), ...removed))).toMatchObject({
        ids,
        error: undefined,
      });
    });

    test("pass them across a checkpoint and a group's members, and show the next loss", async () => {
      const [first, whole] = [await newLog("orders"), await newLog("orders")];
      await registry.write(first, [0, 1, 2, 3, 4].map(order));
      const [a, b, c, , e] = await rawMessages(first, "orders");
      const log = compacted(whole, 1);
      await log.append("orders", 0, [a, b]);
      const checkpoint = (await registry.read(log)).consumer.checkpoint();
      await registry.read(log, { group: "billing" });
      await log.append("orders", 0, [c, e]);
      for (const options of [{ checkpoint }, { group: "billing" }])
        expect(await registry.read(log, options)).toMatchObject({ ids: [2], error: { code: "MISSING_DATA" } });
    });
  });

  test("count for nothing on a message that another program has passed on or changed", async () => {
    const log = await logOf(([a, b]) => [a, b, { ...b, value: a.value }, { ...b, timestamp: b.timestamp + 1 }]);
    expect(await registry.read(log)).toMatchObject({ ids: [0, 1, 0, 1], error: undefined });
    await log.createTopic("retries", { partitions: 1, maxMessageBytes: 1000 });
    await log.append("retries", 0, (await rawMessages(log, "orders")).slice(1, 2));
    const changes = [];
    for await (const change of await openConsumer(log, "retries", OldOrder, { registry: registry.url, follow: false }))
      changes.push(change);
    expect(changes).toHaveLength(1);
  });
});

describe("a topic in the other format", () => {
  const wrongFormat = (advice) => ({ code: "WRONG_FORMAT", message: expect.stringMatching(advice) });

  test("is refused without a registry", async () => {
    const log = await newLog("orders");
    await registry.write(log, [order(1)]);
    await expect(openWriter(log, "orders", OldOrder)).rejects.toMatchObject(wrongFormat(/give the option registry/));
    await expect(openConsumer(log, "orders", OldOrder)).rejects.toMatchObject(wrongFormat(/give the option registry/));
    const json = await newLog("orders");
    await json.append("orders", 0, [foreign("{}")]);
    await expect(openWriter(json, "orders", OldOrder)).rejects.toMatchObject({ code: "WRONG_FORMAT" });
  });

  test("is refused with one, and nothing is registered", async () => {
    const log = await newLog("orders");
    const writer = await openWriter(log, "orders", OldOrder);
    await writer.put("1", order(1));
    await writer.close();
    await expect(writerOf(log)).rejects.toMatchObject(wrongFormat(/needs no registry/));
    await expect(registry.read(log)).rejects.toMatchObject(wrongFormat(/needs no registry/));
    expect(await subjects()).toEqual([]);
  });

  test("is not chosen by a variable that is unset", async () => {
    const log = await newLog("orders");
    await expect(openWriter(log, "orders", OldOrder, { registry: undefined })).rejects.toThrow(/registry is a/);
    await expect(openWriter(log, "orders", OldOrder, { register: true })).rejects.toThrow(/with a registry/);
  });
});

test("a consumer announces itself under its group's name", async () => {
  const log = await newLog("orders");
  await registry.write(log, [order(1)]);
  await registry.read(log, { group: "billing" });
  await registry.read(log, { group: "scratch", service: null });
  const { readers } = await registry.call("GET", "/avrolve/readers");
  expect(readers).toMatchObject([{ service: "billing", subject: "orders-value" }]);
});
