import { execFileSync } from "node:child_process";
import { expect, jest, test } from "@jest/globals";
import { openConsumer, openWriter } from "../../../src/stream/index.js";
import { altered } from "../../support/altered.js";
import { ROOT } from "../../support/project.js";
import { consume, logWith, newLog, OldNote, rawMessages, recorder } from "../topic.js";

test("a consumer follows new writes until its signal, and then ends quietly", async () => {
  const log = await newLog("notes", 2);
  const controller = new AbortController();
  const writer = await openWriter(log, "notes", OldNote);
  await writer.put("a", { text: "a" });
  const texts = [];
  for await (const { value } of await openConsumer(log, "notes", OldNote, { signal: controller.signal })) {
    if (texts.push(value.text) < 3) await writer.put(`k${texts.length}`, { text: `${value.text}+` });
    else controller.abort();
  }
  expect(texts).toEqual(["a", "a+", "a++"]);
});

test("iterating again begins with the record that was not done, and two iterations at once are refused", async () => {
  const log = await logWith(await recorder().write("a", "b", "c"));
  const consumer = await openConsumer(log, "notes", OldNote, { follow: false });
  const texts = [];
  for await (const { value } of consumer) {
    texts.push(value.text);
    await expect(consumer[Symbol.asyncIterator]().next()).rejects.toThrow("one iteration at a time");
    break;
  }
  for await (const { value } of consumer) texts.push(value.text);
  expect(texts).toEqual(["a", "a", "b", "c"]);
});

test("consumers can share out the partitions", async () => {
  const log = await newLog("notes", 3);
  const writer = await openWriter(log, "notes", OldNote);
  for (let n = 0; n < 30; n++) await writer.put(`k${n}`, { text: String(n) });
  await writer.close();
  const [some, rest] = [await consume(log, { partitions: [0, 2] }), await consume(log, { partitions: [1] })];
  expect([some.texts.length + rest.texts.length, new Set([...some.texts, ...rest.texts]).size]).toEqual([30, 30]);
  await expect(consume(log, { partitions: [3] })).rejects.toThrow("has partitions 0 to 2, and no 3");
});

test("gaps in offsets are no loss, and lag is reported", async () => {
  const log = await logWith(await recorder().write("a", "b"));
  const gapped = altered(log, {
    extents: async () => [{ start: 0, end: 30 }],
    async *read(topic, from) {
      for await (const { messages } of log.read(topic, from)) {
        for (const message of messages) {
          const offset = message.offset * 10;
          yield { partition: 0, messages: [{ ...message, offset }], next: offset + 1, end: 30 };
        }
        yield { partition: 0, messages: [], next: 30, end: 30 };
      }
    },
  });
  const lags = [];
  expect((await consume(gapped, { onEvent: ({ lag }) => lags.push(lag) })).texts).toEqual(["a", "b"]);
  expect(lags).toEqual([29, 19, 9, 0]);
});

test.each([[[]], [["c", "d"]], [["c", "d", "e"]]])(
  "a checkpoint is refused on a topic made again with %j",
  async (texts) => {
    const log = await logWith(await recorder().write("a", "b"));
    // A consumer that has read nothing hands the checkpoint's landmarks on.
    const { checkpoint } = await consume(log, { checkpoint: (await consume(log)).checkpoint });
    await log.deleteTopic("notes");
    await log.createTopic("notes", { partitions: 1, maxMessageBytes: 100_000 });
    await log.append("notes", 0, await recorder().write(...texts));
    await expect(consume(log, { checkpoint })).rejects.toThrow("the topic was made again");
  },
);

async function makeAgain(log, messages) {
  await log.deleteTopic("notes");
  await log.createTopic("notes", { partitions: 1, maxMessageBytes: 100_000 });
  await log.append("notes", 0, messages);
}

test("a checkpoint that has no landmark is refused on a topic made again", async () => {
  const log = await logWith(await recorder().write("a"));
  const { checkpoint } = await consume(log, { from: "end" });
  await makeAgain(log, await recorder().write("b", "c"));
  await expect(consume(log, { checkpoint })).rejects.toThrow("the topic was made again");
});

test("a checkpoint is refused on a topic that was restored and written anew, which keeps its id", async () => {
  const log = await logWith(await recorder().write("a"));
  const [{ checkpoint }, id] = [await consume(log), await log.topicId("notes")];
  await makeAgain(log, await recorder().write("b", "c"));
  const restored = altered(log, { topicId: async () => id, read: (topic, from) => log.read(topic, from) });
  await expect(consume(restored, { checkpoint })).rejects.toThrow("or restored");
});

test.each([
  [false, ["c", "d"]],
  [false, ["c", "d", "e"]],
  [true, ["c", "d", "e"]],
])("a consumer that is iterated again notices a topic made again (follow: %s, %j)", async (follow, texts) => {
  const log = await logWith(await recorder().write("a", "b"));
  const consumer = await openConsumer(log, "notes", OldNote, { follow });
  for await (const { key } of consumer) if (key === "b") break;
  await makeAgain(log, await recorder().write(...texts));
  await expect(consumer[Symbol.asyncIterator]().next()).rejects.toMatchObject({
    code: "NO_SUCH_TOPIC",
    message: expect.stringContaining("made again"),
  });
});

test("a following consumer takes in partitions that are added", async () => {
  const real = await newLog("notes", 2);
  await real.append("notes", 0, await recorder().write("a"));
  await real.append("notes", 1, await recorder().write("b"));
  let count = 1;
  const log = altered(real, { extents: async (topic) => (await real.extents(topic)).slice(0, count) });
  const timers = jest.spyOn(globalThis, "setInterval");
  const texts = [];
  for await (const { value } of await openConsumer(log, "notes", OldNote)) {
    if (texts.push(value.text) === 2) break;
    count = 2;
    timers.mock.calls.at(-1)[0]();
  }
  timers.mockRestore();
  expect(texts).toEqual(["a", "b"]);
});

test.each([
  [{ partitions: ["0"] }, "partitions[i] is a whole number"],
  [{ partitions: [] }, "partitions lists one or more"],
  [{ partitions: 4 }, "partitions lists one or more"],
  [{ from: "latest" }, 'from is "start", "end", a Date'],
  [{ follow: "false" }, "follow is true or false"],
])("the options %j are refused", async (options, message) => {
  await expect(openConsumer(await newLog(), "notes", OldNote, options)).rejects.toThrow(message);
});

test.each([openWriter, openConsumer])("%p refuses a store's topic, and what is no protocol", async (open) => {
  const log = await newLog();
  await expect(open(log, "avrolve.admin", OldNote)).rejects.toThrow("belong to stores");
  await expect(open(log, "notes", undefined)).rejects.toThrow("one that avrolve generate wrote");
});

test("onFault may pass over an unreadable record, but may not be async", async () => {
  const { producer, write } = recorder();
  producer.put(Uint8Array.of(9), 1, OldNote.encode({ text: "x" }));
  const log = await logWith(await write("a"));
  const faults = [];
  expect((await consume(log, { onFault: ({ message }) => faults.push(message) })).texts).toEqual(["a"]);
  expect(faults).toEqual([expect.stringContaining("the key does not fit")]);
  const { texts, error } = await consume(log, { onFault: () => Promise.reject(new Error("too late")) });
  expect([texts, error.message]).toEqual([[], expect.stringContaining("cannot be async")]);
});

test("keys that do not fit the option make no dead letters", async () => {
  const { producer, write } = recorder();
  producer.put(Uint8Array.of(9), 1, OldNote.encode({ text: "x" }));
  const log = await logWith(await write("a"));
  const { error } = await consume(log, { deadLetterTopic: "dead", onFault: () => {} });
  expect(error).toMatchObject({ code: "READER_TOO_OLD", message: expect.stringContaining("`keys`") });
  expect(await rawMessages(log, "dead")).toEqual([]);
  await expect(consume(log, { keys: '"string"' })).rejects.toThrow("keys is a generated protocol");
});

test("the example runs", () => {
  const args = ["--import", "tsx", "examples/write-and-consume.ts"];
  expect(execFileSync(process.execPath, args, { cwd: ROOT, encoding: "utf8" })).toBe("put orders 7\ndelete orders \n");
});
