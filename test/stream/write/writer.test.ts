import { setImmediate } from "node:timers/promises";
import { expect, test } from "@jest/globals";
import { KafkaMessageEnvelope } from "../../../src/generated/index.js";
import { compileCodec } from "../../../src/index.js";
import { partitionOf } from "../../../src/stream/envelope/keys.js";
import { LogError, openConsumer, openWriter } from "../../../src/stream/index.js";
import { altered } from "../../support/altered.js";
import { consume, newLog, Note, OldNote, rawMessages, recorder } from "../topic.js";

const kindsOf = (messages) => messages.map(({ value }) => KafkaMessageEnvelope.deserialize(value).payload.type);

test("puts and deletes arrive typed, in order for each key, as envelopes", async () => {
  const log = await newLog(null);
  const writer = await openWriter(log, "notes", Note, { partitions: 3 });
  for (let stars = 0; stars < 300; stars++) await writer.put(`k${stars % 7}`, { text: "é😀", stars });
  await writer.delete("k1");
  await writer.close();

  const { changes, error } = await consume(log, { protocol: Note });
  expect([changes.length, error, new Set(changes.map((change) => change.partition)).size]).toEqual([301, undefined, 3]);
  const ofKey = changes.filter(({ key }) => key === "k1");
  expect(ofKey.map(({ value }) => value?.stars)).toEqual([
    ...Array.from({ length: 43 }, (_, n) => 1 + 7 * n),
    undefined,
  ]);
  expect(ofKey[0]).toMatchObject({ type: "put", version: 2, value: { text: "é😀" }, sentAt: expect.any(Date) });
  expect(ofKey.at(-1)).toMatchObject({ type: "delete", value: null });
  expect(new Set(kindsOf(await rawMessages(log)))).toContain("EndOfSegment");
});

test("a key's partition never changes", () => {
  expect(["", "a", "order-17"].map((key) => partitionOf(Buffer.from(key), 1000))).toEqual([0, 907, 420]);
});

test("a chunked value, a small one and a delete of one key share a partition", async () => {
  const log = await newLog("notes", 8);
  const writer = await openWriter(log, "notes", OldNote, { maxMessageBytes: 1024 });
  await writer.put("k", { text: "x".repeat(5000) });
  await writer.put("k", { text: "y" });
  await writer.delete("k");
  await writer.close();
  expect((await log.extents("notes")).filter(({ end }) => end > 0)).toHaveLength(1);
  expect((await consume(log)).texts).toEqual(["x".repeat(5000), "y", null]);
});

test("no message but the start of a segment passes the limit, whatever the value's size", async () => {
  const { write } = recorder({ maxMessageBytes: 1024 });
  const messages = await write(...Array.from({ length: 1700 }, (_, size) => "x".repeat(size + 1)));
  expect(Math.max(...messages.slice(1).map(({ key, value }) => key.length + value.length))).toBeLessThanOrEqual(1024);
});

test("keys may be of any schema", async () => {
  const log = await newLog();
  const keys = compileCodec('"long"');
  const writer = await openWriter(log, "notes", OldNote, { keys });
  await writer.put(2n ** 62n, { text: "a" });
  await writer.close();
  expect((await consume(log, { keys })).changes[0].key).toBe(2n ** 62n);
});

test("a bad record is refused alone, and leaves no gap", async () => {
  const log = await newLog();
  const writer = await openWriter(log, "notes", OldNote, { maxMessageBytes: 1024 });
  await writer.put("a", { text: "a" });
  await expect(writer.put("b", { text: 1 })).rejects.toMatchObject({ name: "EncodeError", path: "text" });
  await expect(writer.put(7, { text: "b" })).rejects.toMatchObject({ name: "EncodeError" });
  await expect(writer.put("k".repeat(1000), { text: "b" })).rejects.toMatchObject({ code: "KEY_TOO_LARGE" });
  await writer.put("c", { text: "c" });
  await writer.close();
  expect(await consume(log)).toMatchObject({ texts: ["a", "c"], error: undefined });
});

test("a missing topic is an error unless the writer is told to create it", async () => {
  const log = await newLog(null);
  await expect(openWriter(log, "notes", Note)).rejects.toThrow(/has no topic "notes".*`partitions`/);
  await expect(openConsumer(log, "notes", Note)).rejects.toMatchObject({ code: "NO_SUCH_TOPIC" });
  await expect(openWriter(log, "notes", Note, { partitions: 0 })).rejects.toThrow("partitions is a whole number");
});

/** Holds every append until `release` is called. */
function held(log) {
  let release;
  const gate = new Promise((resolve) => (release = resolve));
  return { release, log: altered(log, { append: (...args) => gate.then(() => log.append(...args)) }) };
}

test("put waits while too much is unacknowledged", async () => {
  const real = await newLog();
  const { log, release } = held(real);
  const writer = await openWriter(log, "notes", OldNote, { maxBufferedBytes: 20_000 });
  let accepted = 0;
  const writing = (async () => {
    for (; accepted < 500; accepted++) await writer.put("k", { text: "x".repeat(1000) });
    await writer.close();
  })();
  for (let turn = 0; turn < 20; turn++) await setImmediate();
  expect(accepted).toBeGreaterThan(5);
  expect(accepted).toBeLessThan(20);
  release();
  await writing;
  expect((await consume(real)).changes).toHaveLength(500);
});

test("a signal ends a wait for room, and the writer", async () => {
  const { log } = held(await newLog());
  const controller = new AbortController();
  const writer = await openWriter(log, "notes", OldNote, { maxBufferedBytes: 1, signal: controller.signal });
  const waiting = writer.put("k", { text: "a" });
  controller.abort(new Error("enough"));
  for (const call of [waiting, writer.delete("k"), writer.flush(), writer.close()])
    await expect(call).rejects.toThrow("enough");
});

test("after a failed append every call fails, and nothing follows the gap", async () => {
  const real = await newLog();
  let appends = 0;
  const append = (...args) =>
    ++appends === 2 ? Promise.reject(new LogError("LOG_FULL", "full")) : real.append(...args);
  const writer = await openWriter(altered(real, { append }), "notes", OldNote);
  await writer.put("a", { text: "a" });
  await writer.flush();
  await writer.put("b", { text: "b" });
  await expect(writer.flush()).rejects.toThrow("full");
  await expect(writer.put("c", { text: "c" })).rejects.toThrow("full");
  await expect(writer.close()).rejects.toThrow("full");
  expect(await consume(real)).toMatchObject({ texts: ["a"], error: undefined });
});

test("a record is sent without a flush, and a closed writer takes no more", async () => {
  const log = await newLog();
  const writer = await openWriter(log, "notes", OldNote);
  await writer.put("a", { text: "a" });
  expect((await consume(log, { follow: true, limit: 1 })).texts).toEqual(["a"]);
  await Promise.all([writer.close(), writer.close()]);
  await expect(writer.put("b", { text: "b" })).rejects.toMatchObject({ code: "WRITER_CLOSED" });
  expect(kindsOf(await rawMessages(log))).toEqual(["StartOfSegment", "Put", "EndOfSegment"]);
});

test("segments roll by age, never within a value, and each start carries the envelope's schema", async () => {
  let now = 0;
  const { write, writer } = recorder({ now: () => (now += 400), segmentMillis: 1000, maxMessageBytes: 1024 });
  const messages = await write("a", "b", "c".repeat(2000), "d");
  now += 5000;
  await writer.close();
  messages.push(...(await write()));
  const numbers = messages
    .map(({ value }) => KafkaMessageEnvelope.deserialize(value))
    .map((e) => `${e.segment}/${e.sequence}`);
  expect(numbers.join(" ")).toBe("0/0 0/1 0/2 0/3 0/4 0/5 0/6 1/0 1/1 2/0 2/1");
  expect(messages.map(({ headers }) => headers[0]?.[0] === "vtp")).toEqual(
    numbers.map((number) => number.endsWith("/0")),
  );
});
