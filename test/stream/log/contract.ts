// What src/stream/log/log.ts promises, for any transport.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, expect, test } from "@jest/globals";
import type { Log, LoggedMessage, Message } from "../../../src/stream/log/log.js";

export const SETTINGS = { partitions: 1, maxMessageBytes: 100_000 };
export const text = (bytes: Uint8Array | null) => bytes && Buffer.from(bytes).toString();
export const message = (value: string): Message => ({ key: null, value: Buffer.from(value), headers: [] });
export const values = (messages: readonly Message[]) => messages.map(({ value }) => text(value));
export const numbers = (count: number) => Array.from({ length: count }, (_, index) => String(index));
export const coded = (code: string) => ({ name: "LogError", code });
export const start = (offset = 0, partition = 0) => new Map([[partition, offset]]);

export async function until(condition: () => unknown) {
  const deadline = Date.now() + 60_000;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`Never true: ${condition}`);
    await sleep(10);
  }
}

export async function newTopic(log: Log, settings = {}) {
  const topic = `topic-${randomUUID()}`;
  await log.createTopic(topic, { ...SETTINGS, ...settings });
  return topic;
}

export async function readToEnd(log: Log, topic: string, offset = 0, partition = 0) {
  const messages: LoggedMessage[] = [];
  for await (const batch of log.read(topic, start(offset, partition))) {
    for (const each of batch.messages) messages.push(each);
    if (batch.next >= batch.end) break;
  }
  return messages;
}

/** Gathers in the background. `ended` gives the error, if there was one. */
export function follow<T>(iterable: AsyncIterable<T>) {
  const items: T[] = [];
  const gather = async () => {
    for await (const item of iterable) items.push(item);
  };
  return { items, ended: gather().catch((error) => error) };
}

/** Closes after each test what `connect` has opened. */
export function closedAfterEach<Args extends unknown[]>(connect: (...args: Args) => Promise<Log> | Log) {
  const opened: Log[] = [];
  afterEach(() => Promise.all(opened.splice(0).map((log) => log.close())));
  return async (...args: Args) => opened[opened.push(await connect(...args)) - 1];
}

/** `connect` gives another connection to the same log each time. */
export function logContract(connect: () => Promise<Log> | Log) {
  const open = closedAfterEach(connect);
  const withTopic = async (settings = {}) => {
    const log = await open();
    return { log, topic: await newTopic(log, settings) };
  };

  test("every connection gives the same id", async () => {
    const id = await (await open()).id();
    expect(id).toMatch(/.{16}/);
    expect(await (await open()).id()).toBe(id);
  });

  test("a topic is made once, however many ask, and deleted once", async () => {
    const [log, other] = [await open(), await open()];
    const topic = `topic-${randomUUID()}`;
    expect(await log.extents(topic)).toBeUndefined();
    await Promise.all([log, other].map((each) => each.createTopic(topic, { ...SETTINGS, partitions: 2 })));
    await other.append(topic, 1, [message("a")]);
    await log.createTopic(topic, { ...SETTINGS, partitions: 5 });
    expect(await log.extents(topic)).toEqual([
      { start: 0, end: 0 },
      { start: 0, end: 1 },
    ]);
    await log.deleteTopic(topic);
    await log.deleteTopic(topic);
    expect(await other.extents(topic)).toBeUndefined();
  });

  test("a bad name or bad settings make no topic", async () => {
    const log = await open();
    for (const name of ["", "..", "a b", "é", "x".repeat(3000)]) {
      await expect(log.createTopic(name, SETTINGS)).rejects.toMatchObject(coded("LOG_REFUSED"));
      expect(await log.extents(name)).toBeUndefined();
    }
    for (const bad of [{ partitions: 0 }, { partitions: 1.5 }, { partitions: 1e6 }, { maxMessageBytes: NaN }]) {
      await expect(newTopic(log, bad)).rejects.toMatchObject(coded("LOG_REFUSED"));
    }
  });

  test("keys, values and headers come back as they went in", async () => {
    const { log, topic } = await withTopic();
    const sent: Message[] = [
      { key: null, value: null, headers: [] },
      { key: new Uint8Array(0), value: new Uint8Array(0), headers: [["empty", new Uint8Array(0)]] },
      {
        key: Uint8Array.of(9, 0, 255, 9).subarray(1, 3),
        value: Uint8Array.of(0xc3, 0x28),
        headers: [
          ["é", Uint8Array.of(255)],
          ["é", Uint8Array.of(1)],
          ["prc", new Uint8Array(8)],
        ],
      },
    ];
    await log.append(topic, 0, sent);
    await log.append(topic, 0, []);
    const plain = ({ key, value, headers }: Message) => [
      key && [...key],
      value && [...value],
      headers.map(([name, bytes]) => [name, [...bytes]]),
    ];
    expect((await readToEnd(await open(), topic)).map(plain)).toEqual(sent.map(plain));
  });

  test("appends that nobody awaits land in order, and can be read from any offset", async () => {
    const { log, topic } = await withTopic({ partitions: 2 });
    const sent = numbers(6000).map((number) => number.padEnd(600));
    const appends = [];
    for (const [index, value] of sent.entries()) {
      appends.push(log.append(topic, 0, [message(value)]), log.append(topic, 1, [message(value)]));
      if (index % 2500 === 0) await sleep(1);
    }
    await Promise.all(appends);
    const read = await readToEnd(log, topic);
    expect(values(read)).toEqual(sent);
    expect(read.map(({ offset }) => String(offset))).toEqual(numbers(6000));
    expect(values(await readToEnd(log, topic, 4321, 1))).toEqual(sent.slice(4321));
  });

  test("the largest message is taken, and a larger one fails with those behind it", async () => {
    const { log, topic } = await withTopic({ partitions: 2, maxMessageBytes: 2_000_000 });
    const largest = message("x".repeat(2_000_000));
    await log.append(topic, 0, [largest, largest]);
    const results = await Promise.allSettled([
      log.append(topic, 0, [{ ...largest, key: new Uint8Array(300) }]),
      log.append(topic, 0, [message("behind")]),
      log.append(topic, 1, [message("beside")]),
    ]);
    const failed = { reason: coded("MESSAGE_TOO_LARGE") };
    expect(results).toMatchObject([failed, failed, { status: "fulfilled" }]);
    await log.append(topic, 0, [message("later")]);
    expect((await readToEnd(log, topic)).map(({ value }) => value.length)).toEqual([2_000_000, 2_000_000, 5]);
  });

  test("a missing topic or partition is an error, and is not created", async () => {
    const { log, topic } = await withTopic();
    const missing = coded("NO_SUCH_TOPIC");
    await expect(log.append("missing", 0, [message("a")])).rejects.toMatchObject(missing);
    await expect(log.append(topic, 1, [message("a")])).rejects.toMatchObject(missing);
    await expect(readToEnd(log, "missing")).rejects.toMatchObject(missing);
    await expect(readToEnd(log, topic, 0, 1)).rejects.toMatchObject(missing);
    expect(await follow(log.join("missing", "group")).ended).toMatchObject(missing);
    expect(await log.extents("missing")).toBeUndefined();
  });

  test("an offset outside the partition is an error", async () => {
    const { log, topic } = await withTopic();
    await log.append(topic, 0, [message("a")]);
    for (const offset of [2, -1]) {
      await expect(readToEnd(log, topic, offset)).rejects.toMatchObject(coded("OFFSET_OUT_OF_RANGE"));
    }
  });

  test("topics are listed by the start of their names", async () => {
    const log = await open();
    const prefix = `${randomUUID()}.`;
    for (const name of [`${prefix}b`, `${prefix}a.v1`, `${prefix}c`, prefix.slice(0, -1), `x${prefix}`]) {
      await log.createTopic(name, SETTINGS);
    }
    await log.deleteTopic(`${prefix}c`);
    expect(await log.topicsStartingWith(prefix)).toEqual([`${prefix}a.v1`, `${prefix}b`]);
    expect(await log.topicsStartingWith(`${prefix}é`)).toEqual([]);
  });

  test("trimming moves the start exactly and never back, and keeps the end", async () => {
    const { log, topic } = await withTopic({ partitions: 3 });
    for (const partition of [0, 1, 2]) await log.append(topic, partition, numbers(10).map(message));
    await log.trim(topic, new Map([...start(4, 0), ...start(10, 1)]));
    await log.trim(topic, new Map([...start(2, 0), ...start(10, 1), ...start(0, 2)]));
    await log.trim(topic, new Map());
    await expect(log.trim(topic, start(11))).rejects.toMatchObject(coded("OFFSET_OUT_OF_RANGE"));
    await expect(log.trim(topic, start(0, 3))).rejects.toMatchObject(coded("NO_SUCH_TOPIC"));
    await expect(log.trim("missing", start(0))).rejects.toMatchObject(coded("NO_SUCH_TOPIC"));
    expect(await (await open()).extents(topic)).toEqual([4, 10, 0].map((start) => ({ start, end: 10 })));
    expect(values(await readToEnd(log, topic, 4))).toEqual(numbers(10).slice(4));
    await expect(readToEnd(log, topic, 3)).rejects.toMatchObject(coded("OFFSET_OUT_OF_RANGE"));
    await log.append(topic, 1, [message("next")]);
    expect(await readToEnd(log, topic, 10, 1)).toMatchObject([{ offset: 10 }]);
  });

  test("a reader fails when what it has yet to read is trimmed", async () => {
    const { log, topic } = await withTopic();
    await log.append(topic, 0, Array(400).fill(message("x".repeat(50_000))));
    const read = async () => {
      for await (const { next, end } of log.read(topic, start())) {
        if (next === end) return;
        await log.trim(topic, start(399));
      }
    };
    await expect(read()).rejects.toMatchObject(coded("OFFSET_OUT_OF_RANGE"));
  });

  test("a reader waits for more, and ends quietly on its signal", async () => {
    const { log, topic } = await withTopic({ partitions: 3 });
    const stop = new AbortController();
    const { items, ended } = follow((await open()).read(topic, new Map([...start(0, 0), ...start(0, 2)]), stop.signal));
    for (const [count, partition] of [2, 0, 2].entries()) {
      await log.append(topic, 1, [message("not asked for")]);
      await log.append(topic, partition, [message("a")]);
      await until(() => items.length > count);
    }
    stop.abort();
    expect(await ended).toBeUndefined();
    expect(items).toMatchObject([
      { partition: 2, next: 1, end: 1 },
      { partition: 0, next: 1, end: 1 },
      { partition: 2, next: 2, end: 2 },
    ]);
    expect(await follow(log.read(topic, start(), stop.signal)).ended).toBeUndefined();
  });

  test("a paused partition gives nothing, and loses nothing", async () => {
    const { log, topic } = await withTopic({ partitions: 2 });
    const sent = numbers(300).map((number) => number.padEnd(20_000));
    await Promise.all([0, 1].map((partition) => log.append(topic, partition, sent.map(message))));
    const reader = log.read(topic, new Map([...start(0, 0), ...start(0, 1)]));
    const read = [[], []];
    let paused: number | undefined;
    for await (const { partition, messages } of reader) {
      if (paused === undefined) reader.pause((paused = partition));
      else if (partition === paused) expect(read[1 - paused]).toHaveLength(300);
      read[partition].push(...values(messages));
      if (read[1 - paused].length === 300) reader.resume(paused);
      if (read.flat().length === 600) break;
    }
    expect(read).toEqual([sent, sent]);
  });

  test("deleting a topic ends its readers and members, and fails its writers", async () => {
    const { log, topic } = await withTopic();
    await log.append(topic, 0, [message("a")]);
    const followers = [follow(log.read(topic, start())), follow(log.join(topic, "group"))];
    await until(() => followers.every(({ items }) => items.length > 0));
    await (await open()).deleteTopic(topic);
    for (const { ended } of followers) expect(await ended).toMatchObject(coded("NO_SUCH_TOPIC"));
    await expect(log.append(topic, 0, [message("b")])).rejects.toMatchObject(coded("NO_SUCH_TOPIC"));
  });

  test("a topic has one id for all connections, and another once it is made again", async () => {
    const [log, other] = [await open(), await open()];
    const topic = `topic-${randomUUID()}`.padEnd(249, "x");
    expect([await log.topicId(topic), await log.topicId("é")]).toEqual([undefined, undefined]);
    await log.createTopic(topic, SETTINGS);
    const id = await log.topicId(topic);
    expect(id).toEqual(expect.any(String));
    expect(await other.topicId(topic)).toBe(id);
    await log.deleteTopic(topic);
    expect(await other.topicId(topic)).toBeUndefined();
    await log.createTopic(topic, SETTINGS);
    expect([id, undefined]).not.toContain(await other.topicId(topic));
  });

  const madeAgain = { ...coded("NO_SUCH_TOPIC"), message: expect.stringContaining("made again") };
  const makeAgain = async (log: Log, topic: string, count: number) => {
    await log.deleteTopic(topic);
    await log.createTopic(topic, SETTINGS);
    await log.append(topic, 0, Array(count).fill(message("new")));
  };

  test("a read that names a topic's id reads no other, wherever its offset lies", async () => {
    const { log, topic } = await withTopic();
    const id = await log.topicId(topic);
    await makeAgain(await open(), topic, 2);
    for (const offset of [1, 5]) {
      const { items, ended } = follow(log.read(topic, start(offset), undefined, id));
      expect([await ended, items]).toMatchObject([madeAgain, []]);
    }
    const reader = log.read(topic, start(), undefined, await log.topicId(topic))[Symbol.asyncIterator]();
    expect(values((await reader.next()).value.messages)).toEqual(["new", "new"]);
  });

  test.each([
    ["longer", 5, false],
    ["as long", 2, false],
    ["shorter", 1, false],
    ["longer, while it is paused", 5, true],
  ])("a reader notices that its topic was made again between two batches: %s", async (_, count, isPaused) => {
    const { log, topic } = await withTopic();
    await log.append(topic, 0, [message("a"), message("b")]);
    const reader = log.read(topic, start());
    const batches = reader[Symbol.asyncIterator]();
    await batches.next();
    if (isPaused) reader.pause(0);
    await makeAgain(await open(), topic, count);
    await expect(batches.next()).rejects.toMatchObject(madeAgain);
  });

  test("members divide the partitions, and take over from one that leaves", async () => {
    const { log, topic } = await withTopic({ partitions: 5 });
    const stop = new AbortController();
    const first = follow(log.join(topic, "group", stop.signal));
    const apart = follow(log.join(topic, "another group"));
    await until(() => first.items.at(-1)?.length === 5 && apart.items.at(-1)?.length === 5);
    const second = follow((await open()).join(topic, "group"));
    await until(() => second.items.at(-1)?.length >= 2 && [2, 3].includes(first.items.at(-1).length));
    expect([...first.items.at(-1), ...second.items.at(-1)].sort()).toEqual([0, 1, 2, 3, 4]);
    stop.abort();
    expect(await first.ended).toBeUndefined();
    await until(() => second.items.at(-1).length === 5);
    expect(apart.items).toEqual([[0, 1, 2, 3, 4]]);
  });

  test("a group of the same name on another topic is another group", async () => {
    const { log, topic } = await withTopic();
    const members = [topic, await newTopic(log)].map((each) => follow(log.join(each, "group")));
    await until(() => members.every(({ items }) => items.length > 0));
    expect(members.map(({ items }) => items)).toEqual([[[0]], [[0]]]);
  });

  test("closing waits for appends, ends readers and members, and refuses more", async () => {
    const { log, topic } = await withTopic();
    const followers = [follow(log.read(topic, start())), follow(log.join(topic, "group"))];
    await until(() => followers[1].items.length > 0);
    const appended = log.append(topic, 0, [message("last")]);
    await log.close();
    await appended;
    for (const { ended } of followers) expect(await ended).toBeUndefined();
    await expect(log.append(topic, 0, [message("late")])).rejects.toMatchObject(coded("LOG_CLOSED"));
    await expect(log.extents(topic)).rejects.toMatchObject(coded("LOG_CLOSED"));
    expect(values(await readToEnd(await open(), topic))).toEqual(["last"]);
  });
}
