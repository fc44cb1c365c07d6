import { describe, expect, test } from "@jest/globals";
import fc from "fast-check";
import { ConsumerCheckpoint, PartitionState } from "../../../src/generated/index.js";
import { CorruptDataError, MissingDataError, UnregisteredDataError } from "../../../src/stream/errors.js";
import { sealCheckpoint } from "../../../src/stream/read/checkpoint.js";
import { consume, logWith, newLog, passingTime, recorder } from "../topic.js";

const HOUR = 3_600_000;
const stateIn = (checkpoint) => PartitionState.deserialize(ConsumerCheckpoint.deserialize(checkpoint).states[0]);

test("duplicates are dropped before they are counted", async () => {
  const [start, a, b, c] = await recorder().write("a", "b", "c");
  const result = await consume(await logWith([start, a, b, start, a, b, c, c]));
  expect(result).toMatchObject({ texts: ["a", "b", "c"], counts: { records: 3, duplicates: 4 }, error: undefined });
});

test("a gap is missing data, and says where and how much", async () => {
  const { write, id } = recorder();
  const [start, a, , , d] = await write("a", "b", "c", "d");
  const { texts, error } = await consume(await logWith([start, a, d]));
  expect(texts).toEqual(["a"]);
  expect(error).toBeInstanceOf(MissingDataError);
  expect(error).toMatchObject({ code: "MISSING_DATA", topic: "notes", partition: 0, offset: 2, producer: id });
  expect(error.message).toContain("2 messages are missing between message 1 of segment 0 and message 4 of segment 0");
});

test("a producer that was never seen to start is unregistered", async () => {
  const [, a] = await recorder().write("a");
  const { error } = await consume(await logWith([a]));
  expect([error instanceof UnregisteredDataError, error instanceof MissingDataError]).toEqual([true, false]);
});

test("the loss of any one message but the last is noticed, across segments", async () => {
  let now = 0;
  const { write, writer } = recorder({ now: () => (now += 400), segmentMillis: 1000, maxMessageBytes: 1024 });
  const messages = await write("a", "b", "c".repeat(1500), "d", "e", "f", "g");
  await writer.close();
  messages.push(...(await write()));
  for (let lost = 0; lost < messages.length - 1; lost++) {
    const { error } = await consume(await logWith(messages.toSpliced(lost, 1)));
    expect([lost, error?.code]).toEqual([lost, lost === 0 ? "UNREGISTERED_DATA" : "MISSING_DATA"]);
  }
});

test("damage to any byte is corrupt data, found before the record is used", async () => {
  const [start, a] = await recorder().write("a");
  const damaged = ["key", "value"].flatMap((part) =>
    Array.from(a[part], (byte, at) => ({ ...a, [part]: Uint8Array.from(a[part]).fill(byte ^ 1, at, at + 1) })),
  );
  damaged.push({ ...a, value: a.value.subarray(0, -1) }, { ...a, value: null }, { ...a, key: null });
  const faults = [];
  const { texts } = await consume(await logWith([start, ...damaged]), { onFault: (fault) => faults.push(fault) });
  expect(texts).toEqual([]);
  expect(faults.map((fault) => [fault instanceof CorruptDataError, fault.offset])).toEqual(
    damaged.map((_, n) => [true, n + 1]),
  );
});

test("a checkpoint taken after a fault lies before it, and onFault reads on", async () => {
  const [start, a, , c] = await recorder().write("a", "b", "c");
  const log = await logWith([start, a, c]);
  const { checkpoint } = await consume(log);
  expect((await consume(log, { checkpoint })).error.code).toBe("MISSING_DATA");
  const onward = await consume(log, { checkpoint, onFault: () => undefined });
  expect([onward.texts, onward.counts.faults, stateIn(onward.checkpoint).faultCount]).toEqual([["c"], 1, 1n]);
});

test("interleaved producers, replays and restarts at any point give each record once", async () => {
  const writes = fc.array(fc.array(fc.constantFrom(1, 1, 2000), { minLength: 1, maxLength: 5 }), {
    minLength: 1,
    maxLength: 3,
  });
  const choices = fc.infiniteStream(fc.nat(99));
  const property = fc.asyncProperty(
    writes,
    choices,
    fc.constantFrom(0, 2 ** 20),
    async (sizes, dice, maxChunkBytes) => {
      const roll = () => dice.next().value;
      const texts = sizes.map((list, who) => list.map((size, n) => `${who}${n}`.padEnd(size, "x")));
      let now = 0;
      const options = { maxMessageBytes: 1024, segmentMillis: 3, now: () => now++ };
      const queues = await Promise.all(
        texts.map(async (list) => ({ all: await recorder(options).write(...list), at: 0 })),
      );
      const messages = [];
      for (let open = queues, replays = 3; open.length > 0; open = open.filter(({ all, at }) => at < all.length)) {
        const queue = open[roll() % open.length];
        if (roll() > 80 && replays-- > 0) queue.at = roll() % (queue.at + 1);
        messages.push(queue.all[queue.at++]);
      }
      const log = await logWith(messages);
      const seen = [];
      for (let result; result?.texts.length !== 0; seen.push(...result.texts)) {
        result = await consume(log, { checkpoint: result?.checkpoint, limit: 1 + (roll() % 3), maxChunkBytes });
        expect(result.error).toBeUndefined();
      }
      expect(texts.map((_, who) => seen.filter((text) => text[0] === String(who)))).toEqual(texts);
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 40 });
});

describe("a reader that joins late", () => {
  test("takes producers in mid-segment, and reads back for the chunks of a value that began before it", async () => {
    const { write } = recorder({ maxMessageBytes: 1024 });
    const messages = await write("a".repeat(2000), "b");
    const log = await logWith(messages.slice(0, 2));
    const { checkpoint } = await consume(log, { from: "end" });
    await log.append("notes", 0, messages.slice(2));
    expect(await consume(log, { checkpoint })).toMatchObject({ texts: ["a".repeat(2000), "b"], error: undefined });
  });

  test("gets a chunked record from that record's own offset, however far back its chunks lie", async () => {
    const own = await recorder({ maxMessageBytes: 1024 }).write("a".repeat(5000));
    const others = await recorder().write(...Array(100).fill("other"));
    const log = await logWith([...own.slice(0, 2), ...others, ...own.slice(2)]);
    const from = own.length + others.length - 1;
    expect(await consume(log, { from })).toMatchObject({ texts: ["a".repeat(5000)], error: undefined });
  });

  test("passes over a value whose first chunks have expired", async () => {
    const log = await logWith(await recorder({ maxMessageBytes: 1024 }).write("a".repeat(2000), "b"));
    await log.trim("notes", new Map([[0, 2]]));
    expect(await consume(log)).toMatchObject({ texts: ["b"], error: undefined });
  });

  test("still notices a later producer that lost its start", async () => {
    const [start, a, b] = await recorder({ now: () => 0 }).write("a", "b");
    const [, c] = await recorder({ now: () => HOUR }).write("c");
    const log = await logWith([start, a]);
    const { checkpoint } = await consume(log, { from: "end" });
    await log.append("notes", 0, [b, ...(await passingTime(0, HOUR)), c]);
    expect(await consume(log, { checkpoint })).toMatchObject({
      texts: ["b", "b"],
      error: { code: "UNREGISTERED_DATA" },
    });
  });
});

describe("expiry", () => {
  const options = { producerMaxAgeMillis: HOUR };

  test("goes by the data's time, so a reader that is years behind forgets no live producer", async () => {
    const [start, a, , c] = await recorder({ now: () => 1000 }).write("a", "b", "c");
    const log = await logWith([start, a, a, c]);
    const { checkpoint } = await consume(log, { ...options, limit: 1 });
    expect(await consume(log, { ...options, checkpoint })).toMatchObject({
      texts: [],
      error: { code: "MISSING_DATA" },
    });
  });

  async function afterExpiry() {
    const clock = { now: 1 };
    const idle = recorder({ now: () => clock.now });
    const early = await idle.write("a");
    clock.now += 2 * HOUR;
    const log = await logWith([...early, ...(await passingTime(1, clock.now))]);
    return { idle, early, log };
  }

  test("applies when a checkpoint is taken, and when one is restored", async () => {
    const { log } = await afterExpiry();
    expect(stateIn((await consume(log, options)).checkpoint).producers).toHaveLength(1);
    const { checkpoint } = await consume(log);
    expect(stateIn(checkpoint).producers).toHaveLength(2);
    expect(stateIn((await consume(log, { ...options, checkpoint })).checkpoint).producers).toHaveLength(1);
  });

  test("lets a forgotten producer write again", async () => {
    const { idle, log } = await afterExpiry();
    const { checkpoint } = await consume(log, options);
    await log.append("notes", 0, await idle.write("c"));
    expect(await consume(log, { ...options, checkpoint })).toMatchObject({ texts: ["c"], error: undefined });
  });

  test("lets a forgotten producer finish a chunked value", async () => {
    const value = "a".repeat(3000);
    const messages = await recorder({ now: () => 1, maxMessageBytes: 1024 }).write(value);
    for (const cut of [-2, -1]) {
      const log = await logWith([...messages.slice(0, cut), ...(await passingTime(1, 2 * HOUR))]);
      const { checkpoint } = await consume(log, options);
      expect(stateIn(checkpoint).producers).toHaveLength(1);
      await log.append("notes", 0, messages.slice(cut));
      expect(await consume(log, { ...options, checkpoint })).toMatchObject({ texts: [value], error: undefined });
    }
  });

  test.each([24, -24, 9600, -9600])("is not upset by a writer whose clock is %d hours off", async (hours) => {
    const now = () => 10_000 * HOUR;
    const [running, skewed] = [recorder({ now }), recorder({ now: () => now() + hours * HOUR })];
    const log = await logWith([...(await running.write("a")), ...(await skewed.write("b"))]);
    const first = await consume(log, options);
    const later = [await running.write("c"), await recorder({ now }).write("d"), await skewed.write("e")];
    await log.append("notes", 0, [...later.flat(), ...(await running.write("lost", "f")).slice(1)]);
    const { texts, error } = await consume(log, { ...options, checkpoint: first.checkpoint });
    expect([first.texts, texts, error.code]).toEqual([["a", "b"], ["c", "d", "e"], "MISSING_DATA"]);
  });

  test("never takes a replay of a forgotten producer for new data", async () => {
    const { early, log } = await afterExpiry();
    const { checkpoint } = await consume(log, options);
    await log.append("notes", 0, early);
    const { texts, error } = await consume(log, { ...options, checkpoint });
    expect([texts, error.message]).toEqual([[], expect.stringContaining("cannot be told from a duplicate")]);
  });
});

test("a checkpoint is refused on another log or topic, and so are other bytes", async () => {
  const log = await logWith(await recorder().write("a"));
  const { checkpoint } = await consume(log);
  await expect(consume(await newLog(), { checkpoint })).rejects.toThrow("was taken on another log");
  const saved = ConsumerCheckpoint.deserialize(checkpoint);
  const foreign = sealCheckpoint({ ...saved, topic: "orders" });
  await expect(consume(log, { checkpoint: foreign })).rejects.toThrow('is for the topic "orders"');
  await expect(consume(log, { checkpoint: checkpoint.subarray(0, 50) })).rejects.toMatchObject({
    code: "BAD_CHECKPOINT",
  });
});

test("a checkpoint with any byte damaged is refused", async () => {
  const log = await logWith(await recorder().write("a", "b"));
  const { checkpoint } = await consume(log, { limit: 1 });
  for (let at = checkpoint.length - 1; at >= 0; at -= at > checkpoint.length - 100 ? 1 : 97) {
    const damaged = checkpoint.with(at, checkpoint[at] ^ 2);
    await expect(consume(log, { checkpoint: damaged })).rejects.toMatchObject({ code: "BAD_CHECKPOINT" });
  }
});
