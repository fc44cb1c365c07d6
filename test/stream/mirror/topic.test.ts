import { expect, test } from "@jest/globals";
import { LogTopic } from "../../../src/generated/LogTopic.js";
import { LogError, mirrorTopic } from "../../../src/stream/index.js";
import { openWriter } from "../../../src/stream/write/writer.js";
import {
  Checkpoints,
  checkpointTopic,
  checkpointTopicsOf,
  RETAINED_CHECKPOINTS,
} from "../../../src/stream/mirror/checkpoints.js";
import { Cluster } from "../../simulation/log/cluster.js";
import { MemoryLog } from "../../simulation/log/memory-log.js";
import { altered } from "../../support/altered.js";
import { project } from "../../support/project.js";
import { readToEnd } from "../log/contract.js";
import { newLog } from "../store/support.js";
import { contentOf, following, gated, numbered, until } from "./support.js";

const create = (log, partitions = 1) => log.createTopic("t", { partitions, maxMessageBytes: 4_000_000 });
const checkpointsIn = async (from) => checkpointTopic(await from.id(), "topic t");
const refusal = (text) => ({ code: "LOG_REFUSED", message: expect.stringContaining(text) });

async function logs(messages = numbered(10), partitions = 1) {
  const [from, to] = [await newLog(), await newLog()];
  await create(from, partitions);
  await from.append("t", 0, messages);
  return { from, to };
}

/** A log that can have gaps, and gives one offset at a time. */
async function inMemory(name) {
  const cluster = new Cluster(name);
  const store = (topic, partition, messages) => topic.store(partition, messages);
  const soon = (arrive) => void setImmediate(arrive);
  const log = new MemoryLog(cluster, { send: soon, reply: soon, store, fetchSize: () => 1, watch: () => undefined });
  await create(log);
  return { log, cluster, topic: cluster.topic("t") };
}

async function expectSame({ from, to }) {
  expect(await contentOf(to, "t")).toEqual(await contentOf(from, "t"));
}

test("keys, headers, tombstones, large messages, partitions and order are kept, and a second run copies what is new", async () => {
  const { from, to } = await logs(numbered(500, 0, 600), 3);
  const [a, empty] = [Buffer.from("a"), Buffer.alloc(0)];
  await from.append("t", 2, [
    {
      key: a,
      value: null,
      headers: [
        ["h", a],
        ["h", empty],
      ],
    },
    { key: null, value: Buffer.alloc(3_000_000, "y"), headers: [] },
    { key: empty, value: empty, headers: [] },
  ]);
  await mirrorTopic(from, to, "t", { maxInFlightBytes: 1 });
  await from.append("t", 1, numbered(5));
  await mirrorTopic(from, to, "t");
  await expectSame({ from, to });
});

test("a stall is told, bounds what is in flight, and saves no checkpoint ahead of the data", async () => {
  const { from, to } = await logs(numbered(3));
  await mirrorTopic(from, to, "t");
  await from.append("t", 0, numbered(2000, 3, 1000));
  const gate = gated(to, "t");
  const stalled = following(mirrorTopic, from, gate.log, "t", { checkpointMillis: 5, maxInFlightBytes: 300_000 });
  await until(() => stalled.events.at(-1)?.oldest?.ageMillis > 100);
  expect(stalled.events.at(-1)).toMatchObject({ inFlight: gate.waiting, checkpoint: 3, oldest: { offset: 3 } });
  expect(gate.waiting).toBeLessThan(450);
  // As if the first had been killed.
  await mirrorTopic(from, to, "t");
  await expectSame({ from, to });
  gate.open();
  await stalled.stop();
});

test("a failed append reaches the caller, and the next run resumes before it", async () => {
  const { from, to } = await logs(numbered(1000, 0, 1000));
  const error = new LogError("LOG_FULL", "The disk is full.");
  let appends = 0;
  const append = (topic, ...rest) =>
    topic === "t" && ++appends === 3 ? Promise.reject(error) : to.append(topic, ...rest);
  await expect(mirrorTopic(from, altered(to, { append }), "t", { follow: true })).rejects.toBe(error);
  expect(appends).toBe(3);
  await mirrorTopic(from, to, "t");
  await expectSame({ from, to });
});

test("a failure in the background, of a checkpoint or a listener, ends a mirror that follows", async () => {
  const { from, to } = await logs();
  const [error, topic] = [new LogError("LOG_REFUSED", "Not allowed."), await checkpointsIn(from)];
  let saves = 0;
  const append = (name, ...rest) => (name === topic && ++saves > 1 ? Promise.reject(error) : to.append(name, ...rest));
  const options = { follow: true, checkpointMillis: 5 };
  await expect(mirrorTopic(from, altered(to, { append }), "t", options)).rejects.toBe(error);
  const onEvent = () => {
    throw error;
  };
  await expect(mirrorTopic(from, to, "t", { ...options, onEvent })).rejects.toBe(error);
});

test("after a kill, envelopes that have landed are passed over, and other messages are sent again", async () => {
  const { from, to } = await logs(numbered(3), 3);
  const writer = await openWriter(from, "t", LogTopic);
  const write = async () => {
    for (let index = 0; index < 3000; index++)
      await writer.put(`${index}`, { id: crypto.randomUUID(), partitions: 1, maxMessageBytes: 1 });
    await writer.flush();
  };
  const topic = await checkpointsIn(from);
  for (let kills = 0; kills < 2; kills++) {
    await write();
    let saves = 0;
    const append = (name, ...rest) => (name === topic && ++saves > 1 ? Promise.resolve() : to.append(name, ...rest));
    await mirrorTopic(from, altered(to, { append }), "t");
  }
  await write();
  await mirrorTopic(from, to, "t");
  const [[mixed, ...envelopes], [mixedCopy, ...copies]] = [await contentOf(from, "t"), await contentOf(to, "t")];
  expect(JSON.stringify(copies) === JSON.stringify(envelopes)).toBe(true);
  expect(mixedCopy.filter(([key]) => key === mixed[0][0])).toHaveLength(3);
});

test("a mirror that follows outlasts an outage", async () => {
  const { from, to } = await logs();
  const outages = [new LogError("LOG_UNAVAILABLE", "No broker answers.")];
  const append = (topic, ...rest) =>
    topic === "t" && outages[0] ? Promise.reject(outages.pop()) : to.append(topic, ...rest);
  const mirror = following(mirrorTopic, from, altered(to, { append }), "t");
  await until(async () => (await to.extents("t"))?.[0].end === 10);
  await mirror.stop();
  expect(mirror.events.filter(({ type }) => type === "retry")).toHaveLength(1);
});

test("a source that is closed is not taken for one that has no more", async () => {
  const { from, to } = await logs();
  const mirror = following(mirrorTopic, from, to, "t");
  await until(async () => (await to.extents("t"))?.[0].end === 10);
  await Promise.all([expect(mirror.done).rejects.toMatchObject({ code: "LOG_CLOSED" }), from.close()]);
});

test.each([false, true])("a destination topic that was deleted starts again (made again: %s)", async (isRemade) => {
  const { from, to } = await logs();
  await mirrorTopic(from, to, "t");
  await to.deleteTopic("t");
  if (isRemade) await create(to);
  await mirrorTopic(from, to, "t");
  await expectSame({ from, to });
});

test("two sources keep their own checkpoints in one destination, of which only the last is read", async () => {
  const [{ from, to }, other] = [await logs(), await logs(numbered(3, 100))];
  for (const source of [from, other.from, from]) await mirrorTopic(source, to, "t");
  expect((await to.extents("t"))[0].end).toBe(13);
  const [reads, [{ end }]] = [[], await to.extents(await checkpointsIn(from))];
  const read = (topic, at) => (topic !== "t" && reads.push(at.get(0)), to.read(topic, at));
  await mirrorTopic(from, altered(to, { read }), "t");
  expect(reads).toEqual([end - 1]);
});

test.each([4, 10, 20])("a source topic that was made again with %i messages is refused", async (count) => {
  const { from, to } = await logs();
  await mirrorTopic(from, to, "t");
  await from.deleteTopic("t");
  await create(from);
  await from.append("t", 0, numbered(count, 50));
  await expect(mirrorTopic(from, to, "t")).rejects.toMatchObject(refusal("it was made again"));
  await to.deleteTopic("t");
  await mirrorTopic(from, to, "t");
  await expectSame({ from, to });
});

test("a destination that has lost messages, or a damaged checkpoint, is refused", async () => {
  const { from, to } = await logs();
  await mirrorTopic(from, to, "t");
  await to.deleteTopic("t");
  await create(to);
  await to.append("t", 0, numbered(4));
  await expect(mirrorTopic(from, to, "t")).rejects.toMatchObject(refusal("acknowledged 10 messages, but ends at 4"));
  await to.append(await checkpointsIn(from), 0, numbered(1));
  await expect(mirrorTopic(from, to, "t")).rejects.toMatchObject(refusal("cannot read its checkpoint"));
});

test("a source that was made again with the same messages is refused", async () => {
  const { from, to } = await logs();
  await mirrorTopic(from, to, "t");
  await from.deleteTopic("t");
  await create(from);
  await from.append("t", 0, [...numbered(9, 50), ...numbered(1, 9)]);
  await expect(mirrorTopic(from, to, "t")).rejects.toMatchObject(refusal("it was made again"));
});

test("a source that was restored and written anew is refused, also where a gap now lies at the checkpoint", async () => {
  for (const since of [numbered(5, 50), [...Array(5).fill(null), ...numbered(5, 50)]]) {
    const [{ log: from, topic }, to] = [await inMemory("from"), await newLog()];
    topic.store(0, numbered(10));
    await mirrorTopic(from, to, "t");
    topic.partitions[0].messages.length = topic.partitions[0].end = 5;
    topic.store(0, since);
    await expect(mirrorTopic(from, to, "t")).rejects.toMatchObject(refusal("or restored"));
  }
});

test.each([false, true])("a source that goes during the run is an error (made again: %s)", async (isRemade) => {
  const { from, to } = await logs();
  await mirrorTopic(from, to, "t");
  const append = async (...args) => {
    await from.deleteTopic("t");
    if (isRemade) await create(from);
    return to.append(...args);
  };
  await expect(mirrorTopic(from, altered(to, { append }), "t")).rejects.toMatchObject({ code: "NO_SUCH_TOPIC" });
});

test("a destination that is made again ends a mirror that follows, and is refused however much it holds", async () => {
  const { from, to } = await logs();
  const mirror = following(mirrorTopic, from, to, "t", { checkpointMillis: 5 });
  const ended = mirror.done.catch((error) => error);
  await until(() => mirror.events.at(-1)?.checkpoint === 10);
  await to.deleteTopic("t");
  await create(to);
  expect(await ended).toMatchObject({ code: "NO_SUCH_TOPIC" });
  await to.append("t", 0, numbered(20, 50));
  await expect(mirrorTopic(from, to, "t")).rejects.toMatchObject(refusal("not the one that was mirrored to"));
  await to.deleteTopic(await checkpointsIn(from));
  await mirrorTopic(from, to, "t");
  expect((await to.extents("t"))[0].end).toBe(30);
});

test("gaps at the destination hide neither what has landed nor the last checkpoint", async () => {
  const [from, { log: to, topic, cluster }] = [await newLog(), await inMemory("to")];
  const writer = await openWriter(from, "t", LogTopic, { partitions: 1 });
  const write = async (id) => {
    await writer.put(id, { id: crypto.randomUUID(), partitions: 1, maxMessageBytes: 1 });
    await writer.flush();
  };
  await write("a");
  await mirrorTopic(from, to, "t");
  await write("b");
  // As if a mirror had been killed after it copied this.
  topic.store(0, [null, null, ...(await readToEnd(from, "t")).slice(-1)]);
  cluster.topic(await checkpointsIn(from)).store(0, Array(7).fill(null));
  expect(await checkpointTopicsOf(to, "topic t")).toEqual([await checkpointsIn(from)]);
  await mirrorTopic(from, to, "t");
  await expectSame({ from, to });
});

test("old checkpoints are trimmed, where the log allows it", async () => {
  const { from, to } = await logs();
  const save = async (log, count) => {
    const checkpoints = await Checkpoints.open(from, log, "topic t");
    for (let index = 0; index < count; index++) await (checkpoints.set("t", []), checkpoints.save());
    const [{ start, end }] = await to.extents(checkpoints.topic);
    return end - start;
  };
  expect(await save(to, 2 * RETAINED_CHECKPOINTS + 1)).toBe(RETAINED_CHECKPOINTS);
  const trim = () => Promise.reject(new LogError("LOG_REFUSED", "Not allowed."));
  expect(await save(altered(to, { trim }), 1)).toBe(RETAINED_CHECKPOINTS + 1);
  await mirrorTopic(from, to, "t");
  await expectSame({ from, to });
});

test("the log itself, another partition count, a missing topic and the admin topic are refused", async () => {
  const folder = project().path("log");
  await expect(mirrorTopic(await newLog(folder), await newLog(`${folder}/.`), "t")).rejects.toMatchObject(
    refusal("same log"),
  );
  const { from, to } = await logs();
  await create(to, 2);
  await expect(mirrorTopic(from, to, "t")).rejects.toMatchObject(refusal(`is 1 in ${from.name}, but 2 in`));
  await expect(mirrorTopic(from, to, "u")).rejects.toMatchObject({ code: "NO_SUCH_TOPIC" });
  await expect(mirrorTopic(from, to, "avrolve.admin")).rejects.toMatchObject(refusal("Mirror a store"));
});
