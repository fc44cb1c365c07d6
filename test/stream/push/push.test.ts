import { describe, expect, test } from "@jest/globals";
import { compileCodec } from "../../../src/index.js";
import { recordCountIn } from "../../../src/stream/envelope/headers.js";
import {
  abortPush,
  beginPush,
  finishPush,
  LogError,
  push,
  updateStore,
  waitForPush,
  writeTask,
} from "../../../src/stream/index.js";
import { versionTopic } from "../../../src/stream/store/names.js";
import { altered } from "../../support/altered.js";
import { logWithStore, messagesOf, report, statuses, users, userWith } from "../store/support.js";
import { metaOf } from "../meta.js";

const key = { key: "id" };
const TOPIC = versionTopic("users", 1);
const ofType = (messages, ...types) => messages.filter(({ payload }) => types.includes(payload.type));
const countsIn = (partitions) => partitions.map((one) => recordCountIn(ofType(one, "EndOfPush")[0].headers, {}));
const sum = (counts) => counts.reduce((total, count) => total + count);
const stateOf = async (log) => statuses(await metaOf(log, "users"));

function* failingAfter(records) {
  yield* records;
  throw new Error("The source broke.");
}

describe("a whole push", () => {
  test("opens and closes every partition, with its count: zero included, and one for a chunked value", async () => {
    const log = await logWithStore({ schema: userWith({ name: "bio", type: "string" }), maxMessageBytes: 1024 });
    await push(log, "users", [{ id: "a", age: 1, bio: "x".repeat(5000) }], key);
    const partitions = await messagesOf(log, TOPIC);
    for (const messages of partitions) {
      const kinds = ofType(messages, "StartOfPush", "ChunkManifest", "EndOfPush").map(({ payload }) => payload.type);
      expect([kinds[0], kinds.at(-1)]).toEqual(["StartOfPush", "EndOfPush"]);
    }
    expect(countsIn(partitions).sort()).toEqual([0n, 0n, 1n]);
    expect(await stateOf(log)).toEqual(["1 PUSHED"]);
  });

  test("takes its key's bytes and schema from the field, whose type may be defined by another", async () => {
    const place = { type: "record", name: "Place", fields: [{ name: "x", type: "long" }] };
    const fields = [
      { name: "from", type: place },
      { name: "to", type: "Place" },
    ];
    const log = await logWithStore({ schema: JSON.stringify({ type: "record", name: "a.Trip", fields }) });
    await push(log, "users", [{ from: { x: 1 }, to: { x: 2 } }], { key: "to", valueOptions: { longs: "number" } });
    const [put] = ofType((await messagesOf(log, TOPIC)).flat(), "Put");
    const { keySchema } = (await metaOf(log, "users")).versions[0];
    expect(compileCodec(keySchema).decode(put.key.subarray(1))).toEqual({ x: 2n });
  });

  test("uses the newest value schema unless told", async () => {
    const log = await logWithStore();
    await updateStore(log, "users", { schema: userWith({ name: "x", type: "int", default: 0 }) });
    await push(log, "users", [{ id: "a", age: 1, x: 1 }], key);
    await push(log, "users", users(1), { ...key, valueSchemaVersion: 1 });
    const topics = await Promise.all([1, 2].map((number) => messagesOf(log, versionTopic("users", number))));
    expect(ofType(topics.flat(2), "Put").map(({ payload }) => payload.value.valueSchemaVersion)).toEqual([2, 1]);
  });

  test("rivals each get a version", async () => {
    const log = await logWithStore();
    await Promise.all([1, 2, 3].map(() => push(log, "users", users(5), key)));
    expect(await stateOf(log)).toEqual(["1 PUSHED", "2 PUSHED", "3 PUSHED"]);
  });

  test.each([
    [{ id: "a", age: "old", tag: "t" }, /^Record 3: Cannot encode .* at age/],
    [{ id: "a", age: 1, tag: null }, /^Record 3: the key, tag, is null/],
    [{ id: "a", age: 1, tag: "t".repeat(2 ** 20) }, /^Record 3: The key has 1048581 bytes/],
    [null, /^Record 3: Cannot encode/],
  ])("stops at bad record %#, and never ends a partition", async (bad, message) => {
    const log = await logWithStore({ schema: userWith({ name: "tag", type: ["null", "string"] }) });
    async function* records() {
      yield* [...users(2).map((user) => ({ ...user, tag: user.id })), bad];
    }
    await expect(push(log, "users", records(), { key: "tag" })).rejects.toThrow(message);
    expect((await metaOf(log, "users")).versions[0]).toMatchObject({
      status: "FAILED",
      failure: { code: "BAD_RECORD" },
    });
    expect(ofType((await messagesOf(log, TOPIC)).flat(), "EndOfPush")).toEqual([]);
  });

  test("is aborted by its signal while its source is silent", async () => {
    const [log, stop] = [await logWithStore(), new AbortController()];
    async function* records() {
      yield* users(2);
      await new Promise(() => stop.abort(new Error("Enough.")));
    }
    await expect(push(log, "users", records(), { ...key, signal: stop.signal })).rejects.toThrow("Enough.");
    expect(await stateOf(log)).toEqual(["1 FAILED"]);
  });

  test("that is empty replaces another only if allowed", async () => {
    const log = await logWithStore();
    await push(log, "users", [], key);
    await expect(push(log, "users", [], key)).rejects.toMatchObject({ code: "EMPTY_PUSH" });
    await push(log, "users", [], { ...key, allowEmpty: true });
    expect(await stateOf(log)).toEqual(["1 PUSHED", "2 FAILED", "3 PUSHED"]);
  });
});

describe("tasks", () => {
  test("only the winning attempts count, among failed, repeated and rival ones", async () => {
    const log = await logWithStore();
    const ticket = JSON.parse(JSON.stringify(await beginPush(log, "users", { ...key, tasks: 2 })));
    await expect(writeTask(log, ticket, 0, failingAfter(users(7)))).rejects.toThrow("The source broke.");
    expect(await writeTask(log, ticket, 0, users(10), { attempt: 1 })).toEqual({ won: true, recordCount: 10 });
    expect(await writeTask(log, ticket, 0, users(10), { attempt: 2 })).toEqual({ won: false, recordCount: 0 });
    await expect(finishPush(log, ticket)).rejects.toThrow("users v1 still waits for task 1.");
    const rivals = await Promise.all([0, 0].map(() => writeTask(log, ticket, 1, users(20, 10))));
    expect(rivals.map(({ won }) => won).sort()).toEqual([false, true]);
    await Promise.all([finishPush(log, ticket), finishPush(log, ticket)]);
    await finishPush(log, ticket);

    const partitions = await messagesOf(log, TOPIC);
    expect(sum(countsIn(partitions))).toBe(30n);
    for (const messages of partitions) {
      const [first, ...others] = ofType(messages, "EndOfPush").map(({ payload }) => payload.value.taskCounts);
      for (const other of others) expect(other).toEqual(first);
      expect(first.map(({ taskAttempt }) => taskAttempt)).toEqual([
        { task: 0, attempt: 1 },
        { task: 1, attempt: 0 },
      ]);
      for (const { producerId, recordCount } of first) {
        const own = ofType(messages, "Put").filter((put) => Buffer.compare(put.producerId, producerId) === 0);
        expect(BigInt(own.length)).toBe(recordCount);
      }
    }
  });

  test("an attempt whose last segment cannot be ended does not report, and its retry numbers under a new id", async () => {
    const log = await logWithStore({ partitions: 1 });
    const ticket = await beginPush(log, "users", key);
    const append = async (topic, partition, messages) => {
      await log.append(topic, partition, topic === TOPIC ? messages.slice(0, -1) : messages);
      if (topic === TOPIC) throw new LogError("LOG_FULL", "Full.");
    };
    await expect(writeTask(altered(log, { append }), ticket, 0, users(3))).rejects.toThrow("Full.");
    await expect(finishPush(log, ticket)).rejects.toMatchObject({ code: "TASKS_UNFINISHED" });
    await writeTask(log, ticket, 0, users(3));
    await finishPush(log, ticket);
    const [messages] = await messagesOf(log, TOPIC);
    const numbers = messages.map(({ producerId, segment, sequence }) => [...producerId, segment, sequence].join());
    expect([new Set(numbers).size, ofType(messages, "Put").length, countsIn([messages])]).toEqual([
      messages.length,
      6,
      [3n],
    ]);
  });

  test("a task on another log than its ticket's writes nothing", async () => {
    const [log, other] = [await logWithStore(), await logWithStore()];
    const ticket = await beginPush(log, "users", key);
    await beginPush(other, "users", key);
    const before = await other.extents(TOPIC);
    await expect(writeTask(other, ticket, 0, users(3))).rejects.toMatchObject({ code: "WRONG_LOG" });
    await expect(finishPush(other, ticket)).rejects.toMatchObject({ code: "WRONG_LOG" });
    expect(await other.extents(TOPIC)).toEqual(before);
  });

  test("a mistaken call says what is wrong", async () => {
    const log = await logWithStore();
    await expect(beginPush(log, "users", { key: "ID" })).rejects.toThrow('no field "ID". Did you mean id?');
    await expect(beginPush(log, "users", { ...key, tasks: 0 })).rejects.toThrow("number of tasks");
    await expect(beginPush(log, "users", { ...key, valueSchemaVersion: 2 })).rejects.toThrow("Its newest is 1.");
    const ticket = await beginPush(log, "users", { ...key, tasks: 2, job: "j" });
    await expect(beginPush(log, "users", { key: "age", tasks: 2, job: "j" })).rejects.toMatchObject({
      code: "JOB_MISMATCH",
    });
    await expect(writeTask(log, ticket, 2, [])).rejects.toThrow("has tasks 0 to 1, not 2");
    await expect(writeTask(log, JSON.stringify(ticket), 0, [])).rejects.toMatchObject({ code: "BAD_TICKET" });
    await expect(writeTask(log, ticket, 0, [], { adminVersion: 2 })).rejects.toThrow("cannot carry finishTask");
    expect(await stateOf(log)).toEqual(["1 PUSHING"]);
  });

  test("callers that name one job at once share a version", async () => {
    const log = await logWithStore();
    const tickets = await Promise.all([1, 2, 3].map(() => beginPush(log, "users", { ...key, tasks: 3, job: "j" })));
    expect(tickets).toEqual(Array(3).fill(tickets[0]));
  });

  test("a bad record, or an abort, reaches the other tasks and those who wait", async () => {
    const log = await logWithStore();
    const [first, second] = [await beginPush(log, "users", { ...key, tasks: 2 }), await beginPush(log, "users", key)];
    await expect(writeTask(log, first, 0, [{ id: 1 }])).rejects.toMatchObject({ code: "BAD_RECORD" });
    await expect(writeTask(log, first, 1, users(1))).rejects.toThrow(/^The push of users v1 failed. Record 1/);
    await abortPush(log, second, `${"x".repeat(1999)}😀`);
    await expect(waitForPush(log, second)).rejects.toMatchObject({ code: "PUSH_ABORTED" });
  });
});

describe("waiting", () => {
  test("names the silent partitions, or the unfinished tasks", async () => {
    const log = await logWithStore({ partitions: 6 });
    const ticket = await push(log, "users", users(1), key);
    await report(log, ticket, [{ partition: 1 }]);
    await expect(waitForPush(log, ticket, { timeoutMillis: 0 })).rejects.toThrow("No word from partitions 0, 2 to 5.");
    const shared = await beginPush(log, "users", { ...key, tasks: 2 });
    await expect(waitForPush(log, shared, { timeoutMillis: 0 })).rejects.toThrow("still waits for tasks 0, 1.");
  });

  test("warns of a deficit that was let pass, and of partitions without a count", async () => {
    const log = await logWithStore();
    const ticket = await push(log, "users", users(1), key);
    const waiting = waitForPush(log, ticket);
    await report(log, ticket, [
      { partition: 2, countVerdict: "UNVERIFIED" },
      { partition: 1, countVerdict: "DEFICIT", recordCount: 3n, expectedRecordCount: 5n },
      { partition: 0, countVerdict: "UNVERIFIED" },
    ]);
    expect(await waiting).toEqual([
      expect.stringMatching(/^RECORD_COUNT_DEFICIT: Partition 1 has 3 of 5 records/),
      "UNVERIFIED: The writer sent no record count for partitions 0, 2.",
    ]);
  });
});
