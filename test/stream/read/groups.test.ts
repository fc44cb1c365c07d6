import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, describe, expect, test } from "@jest/globals";
import { openConsumer, openWriter } from "../../../src/stream/index.js";
import { useRegistry } from "../confluent/support.js";
import { follow, numbers, until } from "../log/contract.js";
import { newLog, OldNote } from "../topic.js";

const registry = useRegistry();
const consumers = [];
afterEach(() => Promise.all(consumers.splice(0).map((consumer) => consumer.close().catch(() => undefined))));

const textsOf = (changes) => changes.map(({ value }) => value.text);
const sorted = (texts) => texts.toSorted((a, b) => a - b);

describe.each([
  ["Confluent's format", () => ({ registry: registry.url }), { register: true }],
  ["avrolve's own format", () => ({}), {}],
])("in %s", (_, format, writing) => {
  async function write(log, texts) {
    const writer = await openWriter(log, "notes", OldNote, { ...format(), ...writing });
    for (const text of texts) await writer.put(text, { text });
    await writer.close();
  }
  async function logWith(texts, partitions = 1) {
    const log = await newLog("notes", partitions);
    await write(log, texts);
    return log;
  }
  const open = async (log, options) =>
    consumers[consumers.push(await openConsumer(log, "notes", OldNote, { ...format(), ...options })) - 1];
  async function rest(consumer) {
    const changes = [];
    for await (const change of consumer) changes.push(change);
    return textsOf(changes);
  }
  const read = async (log, options) => rest(await open(log, { follow: false, ...options }));

  describe("a group", () => {
    async function member(log, options = {}) {
      const state = { share: [] };
      const onEvent = (event) => event.type === "assigned" && (state.share = event.partitions);
      const consumer = await open(log, { group: "billing", onEvent, ...options });
      return Object.assign(state, { consumer }, follow(consumer));
    }
    const settled = (members, size) => until(() => members.every(({ share }) => share.length === size));

    test("divides the partitions, and deals them again when a member leaves", async () => {
      const log = await newLog("notes", 6);
      const members = [await member(log), await member(log), await member(log)];
      const all = () => sorted(members.flatMap(({ items }) => textsOf(items)));
      await settled(members, 2);
      await write(log, numbers(60));
      await until(() => all().length >= 60);
      for (const { items, share } of members)
        expect(new Set(items.map(({ partition }) => partition))).toEqual(new Set(share));
      await members[0].consumer.close();
      await write(log, numbers(120).slice(60));
      await until(() => all().length >= 120);
      expect(all()).toEqual(numbers(120));
    });

    test("repeats and loses nothing while members come and go amid a backlog", async () => {
      const log = await logWith(numbers(600), 4);
      const handled = [];
      const work = async (count) => {
        const consumer = await open(log, { group: "billing", follow: false });
        for await (const { value } of consumer) {
          if (count-- === 0) break;
          await sleep(1);
          handled.push(value.text);
        }
        await consumer.close();
      };
      await Promise.all([work(Infinity), sleep(50).then(() => work(40)), sleep(150).then(() => work(Infinity))]);
      expect(sorted(handled)).toEqual(numbers(600));
    });

    test("resumes where it was, whatever `from` says, and another group has its own place", async () => {
      const log = await logWith(["a", "b"]);
      expect(await read(log, { group: "billing" })).toEqual(["a", "b"]);
      expect(await read(log, { group: "late", from: "end" })).toEqual([]);
      await write(log, ["c"]);
      expect(await read(log, { group: "billing", from: "end" })).toEqual(["c"]);
      expect(await read(log, { group: "late", from: "end" })).toEqual(["c"]);
      expect(await read(log, { group: "audit" })).toEqual(["a", "b", "c"]);
    });

    test("commits while it runs, but never the record in hand", async () => {
      const log = await logWith(["a", "b", "c"]);
      const iterator = (await open(log, { group: "billing", commitMillis: 10 }))[Symbol.asyncIterator]();
      await iterator.next();
      const { offset } = (await iterator.next()).value;
      await until(async () => (await log.committed("notes", "billing")).get(0).offset >= offset);
      await sleep(50);
      expect((await log.committed("notes", "billing")).get(0).offset).toBe(offset);
      await iterator.return();
    });

    test("lets timers run, and so commits, while a handler never waits", async () => {
      const log = await logWith(numbers(400));
      let [hasTurned, handled] = [false, 0];
      for await (const { value } of await open(log, { group: "billing", follow: false })) {
        handled++;
        if (value.text === "0") setImmediate(() => (hasTurned = true));
        if (hasTurned) break;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
      }
      expect(handled).toBeLessThan(50);
    });

    test("has no checkpoint, and takes no list of partitions", async () => {
      const log = await logWith([]);
      const consumer = await open(log, { group: "billing" });
      expect(() => consumer.checkpoint()).toThrow(/Use commit/);
      await expect(open(log, { group: "billing", partitions: [0] })).rejects.toThrow(/either group or partitions/);
      await expect(open(log, { group: "" })).rejects.toThrow(/group is a name/);
    });
  });

  describe.each([
    ["in a group", { group: "billing" }],
    ["without a group", {}],
  ])("a record %s", (_, options) => {
    async function failAt(consumer, text) {
      const handle = async () => {
        for await (const { value } of consumer) if (value.text === text) throw new Error("The handler failed");
      };
      await expect(handle()).rejects.toThrow("The handler failed");
    }

    test("comes again where its handler threw", async () => {
      const consumer = await open(await logWith(["a", "b", "c"]), { follow: false, ...options });
      await failAt(consumer, "b");
      await failAt(consumer, "b");
      expect(await rest(consumer)).toEqual(["b", "c"]);
    });

    test("is done once it is committed within the loop", async () => {
      const consumer = await open(await logWith(["a", "b", "c"]), { follow: false, ...options });
      for await (const { value } of consumer) {
        if (value.text !== "b") continue;
        await consumer.commit();
        break;
      }
      expect(await rest(consumer)).toEqual(["c"]);
    });

    test("is not lost to a commit after its handler threw", async () => {
      const consumer = await open(await logWith(["a", "b", "c"]), { follow: false, ...options });
      await failAt(consumer, "b");
      await consumer.commit();
      expect(await rest(consumer)).toEqual(["b", "c"]);
    });

    test("is done where the loop goes on after the signal", async () => {
      const [log, stop] = [await logWith(["a", "b", "c"]), new AbortController()];
      const consumer = await open(log, { signal: stop.signal, ...options });
      for await (const { value } of consumer) if (value.text === "b") stop.abort();
      expect(await read(log, options.group ? options : { checkpoint: consumer.checkpoint() })).toEqual(["c"]);
    });
  });

  test("the next member gets the record whose handler threw", async () => {
    const log = await logWith(["a", "b", "c"]);
    const consumer = await open(log, { group: "billing" });
    for await (const { value } of consumer) if (value.text === "b") break;
    await consumer.close();
    expect(await read(log, { group: "billing" })).toEqual(["b", "c"]);
  });

  test("a commit within the loop is refused once the consumer has left its group", async () => {
    const consumer = await open(await logWith(["a"]), { group: "billing" });
    await consumer[Symbol.asyncIterator]().next();
    await consumer.close();
    await expect(consumer.commit()).rejects.toMatchObject({ code: "COMMIT_REFUSED" });
  });

  test("committing and closing in a finally block commits all but the record whose handler threw", async () => {
    const log = await logWith(["a", "b", "c"]);
    const consumer = await open(log, { group: "billing" });
    const handle = async () => {
      try {
        for await (const { value } of consumer) if (value.text === "b") throw new Error("The handler failed");
      } finally {
        await consumer.commit();
        await consumer.close();
      }
    };
    await expect(handle()).rejects.toThrow("The handler failed");
    expect(await read(log, { group: "billing" })).toEqual(["b", "c"]);
  });

  test("reading starts at an offset or a time", async () => {
    const log = await logWith(["a"]);
    await sleep(5);
    const [time, [{ end }]] = [new Date(), await log.extents("notes")];
    await write(log, ["b"]);
    for (const from of [time, end, { 0: end }]) expect(await read(log, { from })).toEqual(["b"]);
    expect(await read(log, { from: new Date(Date.now() + 60_000) })).toEqual([]);
    await expect(read(log, { from: 1000 })).rejects.toMatchObject({ code: "OFFSET_OUT_OF_RANGE" });
    await expect(read(log, { from: "latest" })).rejects.toThrow(/from is "start", "end"/);
    await expect(read(log, { from: { 1: 0 } })).rejects.toThrow(/has partitions 0 to 0, and no 1/);
  });

  describe("a position that retention has removed", () => {
    async function trimmed() {
      const log = await logWith(numbers(10), 2);
      await read(log, { group: "billing" });
      await write(log, numbers(20).slice(10));
      await log.trim("notes", new Map([[0, (await log.extents("notes"))[0].end]]));
      await write(log, numbers(30).slice(20));
      const { items, ended } = follow(await open(log, { follow: false }));
      await ended;
      const textsIn = (partition) => textsOf(items.filter((change) => change.partition === partition));
      return { log, first: textsIn(0), second: textsIn(1).filter((text) => text >= 10) };
    }

    test("is an error that names the way on", async () => {
      const { log } = await trimmed();
      const error = { code: "OFFSET_OUT_OF_RANGE", message: expect.stringContaining('outOfRange: "start"') };
      for (let time = 0; time < 2; time++) await expect(read(log, { group: "billing" })).rejects.toMatchObject(error);
    });

    test.each(["start", "end"])("moves to the %s, and the other partition stays", async (choice) => {
      const { log, first, second } = await trimmed();
      const moved = [];
      const onEvent = (event) => event.type === "outOfRange" && moved.push(event.partition);
      const texts = await read(log, { group: "billing", outOfRange: () => choice, onEvent });
      expect([sorted(texts), moved]).toEqual([sorted([...(choice === "start" ? first : []), ...second]), [0]]);
      expect(await read(log, { group: "billing" })).toEqual([]);
    });
  });
});

test("a value in chunks is whole for the member that takes over", async () => {
  const log = await newLog();
  const writer = await openWriter(log, "notes", OldNote, { maxMessageBytes: 2000 });
  const texts = ["a", "b".repeat(20_000), "c"];
  for (const text of texts) await writer.put("k", { text });
  await writer.close();
  const seen = [];
  for (const count of [1, 1, 1]) {
    const consumer = await openConsumer(log, "notes", OldNote, { group: "billing" });
    let left = count;
    for await (const { value } of consumer) {
      if (left-- === 0) break;
      if (seen.push(value.text) === texts.length) break;
    }
    await consumer.close();
  }
  expect(seen).toEqual(texts);
});
