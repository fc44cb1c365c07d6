import { expect, test } from "@jest/globals";
import { ConsumerCheckpoint, KafkaMessageEnvelope, PartitionState } from "../../../src/generated/index.js";
import { openWriter } from "../../../src/stream/index.js";
import { ChunkCache } from "../../../src/stream/read/chunk-cache.js";
import { altered } from "../../support/altered.js";
import { consume, logWith, passingTime, newLog, OldNote, recorder, resealed } from "../topic.js";

const small = { maxMessageBytes: 1024 };
const [A, B] = ["a".repeat(3000), "b".repeat(3000)];

test("a value of many megabytes passes at the default limit, and counts once", async () => {
  const log = await newLog();
  const writer = await openWriter(log, "notes", OldNote);
  const text = Array.from({ length: 700_000 }, (_, n) => n).join();
  await writer.put("k", { text });
  await writer.close();
  const { texts, counts } = await consume(log);
  expect([texts.length, texts[0] === text, counts.records]).toEqual([1, true, 1]);
});

test.each([
  [undefined, 1],
  [0, 2],
])("with room for %s bytes, interleaved values take %s reads", async (maxChunkBytes, expected) => {
  const [first, second] = [await recorder(small).write(A), await recorder(small).write(B)];
  const log = await logWith(first.flatMap((message, n) => [message, second[n]]));
  let reads = 0;
  const counting = altered(log, { read: (...args) => (reads++, log.read(...args)) });
  expect([(await consume(counting, { maxChunkBytes })).texts, reads]).toEqual([[A, B], expected]);
});

test("a value survives a restart after any of its chunks", async () => {
  const messages = await recorder(small).write(A);
  for (let cut = 1; cut < messages.length; cut++) {
    const log = await logWith(messages.slice(0, cut));
    const { checkpoint, texts } = await consume(log);
    await log.append("notes", 0, messages.slice(cut - 1));
    expect([texts, (await consume(log, { checkpoint })).texts]).toEqual([[], [A]]);
  }
});

test("the orphans of a dead producer show nothing, and expire with it", async () => {
  const orphans = (await recorder({ ...small, now: () => 1 }).write(A)).slice(0, -1);
  const log = await logWith([...orphans, ...(await passingTime(1, 5000))]);
  const { texts, checkpoint } = await consume(log, { producerMaxAgeMillis: 1000 });
  const { producers } = PartitionState.deserialize(ConsumerCheckpoint.deserialize(checkpoint).states[0]);
  expect([texts, producers.map((producer) => producer.firstChunkOffset)]).toEqual([["b"], [null]]);
});

test("a value that lost a chunk is a fault, and never a part of a value or a delete", async () => {
  const messages = await recorder(small).write(A, "c");
  for (let lost = 1; lost <= 5; lost++) {
    const faults = [];
    const { texts } = await consume(await logWith(messages.toSpliced(lost, 1)), {
      onFault: ({ code }) => faults.push(code),
    });
    expect([texts, faults]).toEqual([["c"], ["MISSING_DATA"]]);
  }
});

test("a manifest that does not match its chunks is corrupt", async () => {
  const messages = await recorder(small).write(A);
  const envelope = KafkaMessageEnvelope.deserialize(messages.at(-1).value);
  envelope.payload.value.size += 1n;
  const forged = resealed(messages.at(-1), { value: KafkaMessageEnvelope.serialize(envelope) });
  expect(await consume(await logWith(messages.with(-1, forged)))).toMatchObject({
    texts: [],
    error: { code: "CORRUPT_DATA" },
  });
});

test("the cache keeps to its limit, by forgetting what has waited longest", () => {
  const cache = new ChunkCache(1000);
  const owners = Array.from({ length: 50 }, () => ({}));
  for (const owner of owners) cache.add(owner, 0, new Uint8Array(300));
  expect([cache.bytes, owners.filter((owner) => cache.chunksOf(owner)).length]).toEqual([900, 3]);
  cache.add(owners[0], 1, new Uint8Array(300));
  expect([cache.chunksOf(owners[0]), cache.chunksOf(owners[49]).length]).toEqual([undefined, 1]);
});
