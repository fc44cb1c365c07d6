import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { KafkaMessageEnvelope } from "../../../src/generated/KafkaMessageEnvelope.js";
import { seal } from "../../../src/stream/envelope/envelope.js";
import { recordCountHeader } from "../../../src/stream/envelope/headers.js";
import { CHUNK, INTERNAL } from "../../../src/stream/envelope/keys.js";
import { openLog, updateStore, waitForPush } from "../../../src/stream/index.js";
import { byId, FIELDS, intercepted, items, keyIn, keys, nowhere, values, world } from "./support.js";

/** Passes appends through `change`. */
function lossy(log, change) {
  return { append: (topic, partition, messages) => log.append(topic, partition, change(messages)) };
}

describe("counts", () => {
  test("records that go to another log fail the push, and the old version still serves", async () => {
    const w = await world(1);
    await w.push(items(3, "old"));
    await w.ingest();
    const push = await w.begin();
    const wrong = await openLog(join(w.root, "wrong"));
    await wrong.createTopic(push.topic, { partitions: 1, maxMessageBytes: 1e6 });
    await push.finish([await push.write(items(5, "new"), push.producer(wrong))]);
    await wrong.close();

    const message = "avrolve.items.v2, partition 0: expected 5 records, but received 0.";
    await expect(w.ingest()).rejects.toMatchObject({ code: "RECORD_COUNT_DEFICIT", message, storeVersion: 2 });
    await expect(waitForPush(w.log, push.ticket)).rejects.toMatchObject({ code: "RECORD_COUNT_DEFICIT" });
    expect((await w.version(2)).reports).toMatchObject([{ phase: "FAILED", recordCount: 0n, expectedRecordCount: 5n }]);
    expect(await w.contents()).toEqual(byId(items(3, "old")));
    await expect(w.ingest()).rejects.toMatchObject({ message });
  });

  test("empty partitions verify, with a count of zero", async () => {
    const w = await world(4);
    await w.push(items(1));
    await w.ingest();
    const verdicts = w.eventsOf("partition");
    expect(verdicts.map(({ counts }) => counts)).toEqual(Array(4).fill("VERIFIED"));
    expect(verdicts.map(({ records }) => records).sort()).toEqual([0, 0, 0, 1]);
  });

  test("duplicates are dropped before they are counted, and so cannot hide a loss", async () => {
    const w = await world(1);
    const push = await w.begin();
    const twiceWithoutTheLast = (messages) => [...messages.slice(0, -1), ...messages.slice(0, -1)];
    await push.finish([await push.write(items(4), push.producer(lossy(w.log, twiceWithoutTheLast)))], {
      byTask: false,
    });
    await expect(w.ingest()).rejects.toThrow("expected 4 records, but received 3.");
    expect(w.eventsOf("read")).toMatchObject([{ records: 3, duplicates: 4 }]);
  });

  test("a retry's records do not hide another task's loss", async () => {
    const w = await world(1);
    const push = await w.begin(2);
    await push.write(items(5));
    const retry = await push.write(items(5));
    await push.finish([retry, await push.write(items(3, "a", 5), push.producer(nowhere))]);
    await expect(w.ingest()).rejects.toThrow("expected 8 records, but received 5. Task 1 sent 3, of which 0 arrived.");
  });

  test("nor does one winner's surplus", async () => {
    const w = await world(1);
    const push = await w.begin(2);
    const generous = await push.write(items(8));
    generous.recordCounts[0] = 5;
    await push.finish([generous, await push.write(items(3, "a", 8), push.producer(nowhere))]);
    await expect(w.ingest()).rejects.toThrow("Task 1 sent 3, of which 0 arrived.");
  });

  test("a task's count outlives its producer's state", async () => {
    const w = await world(1, { producerMaxAgeMillis: 600_000 });
    const push = await w.begin(2);
    const early = await push.write(items(3));
    const nextDay = push.producer(w.log, { now: () => Date.now() + 86_400_000 });
    await push.write(items(2, "a", 3), nextDay);
    await w.ingest();
    const taskCounts = [early, nextDay].map(({ id, recordCounts }, task) => ({
      taskAttempt: { task, attempt: 0 },
      producerId: id,
      recordCount: BigInt(recordCounts[0]),
    }));
    nextDay.control(0, { type: "EndOfPush", value: { pushId: push.ticket.pushId, taskCounts } }, [
      recordCountHeader(5n),
    ]);
    await nextDay.close();
    await w.ingest();
    expect(w.eventsOf("partition")).toMatchObject([{ counts: "VERIFIED", records: 5 }]);
  });

  test("a surplus passes", async () => {
    const w = await world(1);
    const push = await w.begin();
    const winner = await push.write(items(3));
    await push.write(items(3));
    await push.finish([winner], { byTask: false });
    await w.ingest();
    expect(w.eventsOf("partition")).toMatchObject([{ counts: "VERIFIED", records: 6, expectedRecords: 3 }]);
  });

  test("a chunked value and a delete count once each, and an orphan's chunks not at all", async () => {
    const w = await world(1);
    const push = await w.begin();
    const big = { id: "big", text: "x".repeat(5000) };
    await push.write(
      [big],
      push.producer(
        lossy(w.log, (messages) => messages.slice(0, 3)),
        { maxMessageBytes: 1024 },
      ),
    );
    const winner = await push.write([big, ...items(2)], push.producer(w.log, { maxMessageBytes: 1024 }));
    winner.delete(keys.encode("k0"));
    await winner.close();
    await push.finish([winner], { byTask: false });
    await w.ingest();
    expect(w.eventsOf("partition")).toMatchObject([{ counts: "VERIFIED", records: 4, expectedRecords: 4 }]);
    expect(await w.contents()).toEqual({ big: big.text, k1: "a" });
  });

  test("without the header, a push is served as unverified", async () => {
    const w = await world(1);
    const push = await w.begin();
    await push.finish([await push.write(items(2))], { headers: () => [], byTask: false });
    await w.ingest();
    expect((await w.version(1)).reports).toMatchObject([
      { phase: "READY", countVerdict: "UNVERIFIED", recordCount: 2n },
    ]);
  });

  test.each([
    ["too short", [["prc", Buffer.alloc(4)]]],
    ["negative", [recordCountHeader(-1n)]],
  ])("a header that is %s fails the partition, even with verification off", async (_, headers) => {
    const w = await world(1, { batchPushRecordCountVerificationEnabled: false });
    const push = await w.begin();
    await push.finish([await push.write(items(2))], { headers: () => headers });
    await expect(w.ingest()).rejects.toMatchObject({ code: "MALFORMED_RECORD_COUNT" });
  });

  test.each([true, false])("the flag is taken as it is at the verdict: %s", async (enabled) => {
    const w = await world(1, { batchPushRecordCountVerificationEnabled: !enabled });
    const push = await w.begin();
    await push.finish([await push.write(items(2), push.producer(nowhere))]);
    const change = async () =>
      void (await updateStore(w.log, "items", { batchPushRecordCountVerificationEnabled: enabled }));
    await w.ingest({ log: intercepted(w.log, change) }).catch(() => undefined);
    const status = enabled ? "FAILED" : "READY";
    expect(await w.version(1)).toMatchObject({ status, reports: [{ phase: status, countVerdict: "DEFICIT" }] });
  });
});

describe("attempts", () => {
  test("nothing of a loser's is served, whether it wrote before, after or beyond the end", async () => {
    const w = await world();
    const push = await w.begin();
    const loser = await push.write([...items(10, "early"), { id: "extra", text: "early" }]);
    const winner = await push.write(items(10, "won"));
    loser.delete(keys.encode("k1"));
    await push.write(items(5, "stale", 5), loser);
    await push.finish([winner]);
    await push.write(items(20, "late"), loser);
    await w.ingest();
    expect(await w.contents()).toEqual(byId(items(10, "won")));
  });

  test("two finishers are harmless", async () => {
    const w = await world();
    const push = await w.begin();
    const again = push.producer();
    again.control(0, { type: "StartOfPush", value: { pushId: push.ticket.pushId, partitionCount: 2 } });
    const winner = await push.write(items(10));
    await again.close();
    await push.end([winner]);
    await push.finish([winner]);
    await w.ingest();
    expect(await w.contents()).toEqual(byId(items(10)));
  });

  test("the end of another push is a fault", async () => {
    const w = await world();
    const push = await w.begin();
    await push.finish([await push.write(items(10))], { id: "00000000-0000-4000-8000-000000000000" });
    await expect(w.ingest()).rejects.toMatchObject({ code: "FOREIGN_PUSH" });
  });

  test("a partition without its end is silent only while the push is under way", async () => {
    const w = await world(1);
    const push = await w.begin();
    await push.write(items(10));
    await w.ingest();
    expect(await w.version(1)).toMatchObject({ status: "PUSHING", reports: [] });
    await push.complete();
    await expect(w.ingest()).rejects.toMatchObject({
      code: "END_OF_PUSH_MISSING",
      message: expect.stringContaining("after 10 records"),
    });
  });
});

describe("faults", () => {
  const flipped = ({ value, ...rest }) => ({
    ...rest,
    value: Buffer.concat([value.subarray(0, -2), Buffer.from("!\0")]),
  });

  test.each([
    ["MISSING_DATA", (messages) => messages.toSpliced(2, 1)],
    ["CORRUPT_DATA", (messages) => messages.with(2, flipped(messages[2]))],
    ["UNREGISTERED_DATA", (messages) => messages.slice(1)],
  ])("%s fails the partition", async (code, change) => {
    const w = await world(1);
    const push = await w.begin();
    await push.finish([await push.write(items(5), push.producer(lossy(w.log, change)))]);
    await expect(w.ingest()).rejects.toMatchObject({ code, message: expect.stringMatching(/partition 0, offset \d/) });
    expect(w.eventsOf("read")).toMatchObject([{ faults: 1 }]);
    expect(await w.version(1)).toMatchObject({ status: "FAILED", failure: { code } });
  });

  test("a value that cannot be assembled is a fault, and never a delete", async () => {
    const w = await world(1);
    const push = await w.begin();
    const overstate = (message) => {
      const envelope = KafkaMessageEnvelope.deserialize(message.value);
      if (envelope.payload.type === "ChunkManifest") envelope.payload.value.size++;
      return { ...message, value: seal(message.key, envelope) };
    };
    const producer = push.producer(
      lossy(w.log, (messages) => messages.map(overstate)),
      { maxMessageBytes: 1024 },
    );
    await push.finish([await push.write([...items(1), ...items(1, "x".repeat(3000))], producer)]);
    await expect(w.ingest()).rejects.toMatchObject({
      code: "CORRUPT_DATA",
      message: expect.stringContaining("manifest"),
    });
  });

  test("a topic whose start has been trimmed has missing data", async () => {
    const w = await world(1);
    await w.push(items(5));
    await w.log.trim("avrolve.items.v1", new Map([[0, 3]]));
    await expect(w.ingest()).rejects.toThrow("no longer has offsets 0 to 2");
  });

  const good = values.encode({ id: "k", text: "a" });
  test.each([
    ["the value does not fit", (by) => by.put(keys.encode("k"), 1, good.subarray(0, 3))],
    ["the key does not fit", (by) => by.put(Buffer.from([9]), 1, good)],
    ["no value schema 7", (by) => by.put(keys.encode("k"), 7, good)],
    ["belongs in partition 1", (by) => by.put(keys.encode(keyIn(1, 2)), 1, good, { partition: 0 })],
  ])("a record that could not be read back is found at once: %s", async (problem, write) => {
    const w = await world();
    const push = await w.begin();
    const producer = push.producer();
    write(producer);
    await producer.close();
    await push.finish([producer]);
    await expect(w.ingest()).rejects.toMatchObject({
      code: "UNREADABLE_RECORD",
      message: expect.stringContaining(problem),
    });
  });

  test("a value schema that was added during the load is no fault", async () => {
    const w = await world(1);
    const push = await w.begin();
    const producer = push.producer();
    producer.put(keys.encode("k"), 2, Buffer.concat([good, Buffer.from([2])]));
    await producer.close();
    await push.finish([producer]);
    const schema = JSON.stringify({
      type: "record",
      name: "Item",
      fields: [...FIELDS, { name: "n", type: "int", default: 0 }],
    });
    await w.ingest({ log: intercepted(w.log, async () => void (await updateStore(w.log, "items", { schema }))) });
    expect(await (await w.open(w.data, schema)).get("k")).toEqual({ id: "k", text: "a", n: 1 });
  });

  test("the runtime's own puts, chunks and deletes are neither stored nor counted, and erase nothing", async () => {
    const w = await world(1);
    const push = await w.begin();
    const producer = await push.write(items(2), push.producer(w.log, { maxMessageBytes: 1024 }));
    producer.put(keys.encode("snapshot"), 1, good, { header: INTERNAL });
    producer.put(keys.encode("k0"), 1, Buffer.alloc(3000), { header: INTERNAL });
    producer.delete(keys.encode("k1"), { header: INTERNAL });
    producer.delete(keys.encode("k1"), { header: INTERNAL | CHUNK });
    await producer.close();
    await push.finish([producer]);
    await w.ingest();
    expect(w.eventsOf("partition")).toMatchObject([{ records: 2 }]);
    expect(await w.contents()).toEqual(byId(items(2)));
  });

  test.each([true, false])(
    "a kind that this build lacks is no verdict on the push (optional: %s)",
    async (optional) => {
      const w = await world(1);
      const push = await w.begin();
      const producer = push.producer();
      const value = { kind: "future", optional, startOfTerm: null, sourcePosition: null, endOfReplay: null };
      producer.control(0, { type: "Extension", value });
      await push.finish([await push.write(items(2), producer)]);
      expect(await w.ingest().catch(({ code }) => code)).toBe(optional ? undefined : "UNKNOWN_MESSAGE_KIND");
      expect((await w.version(1)).status).toBe(optional ? "READY" : "PUSHED");
    },
  );
});
