import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { compileCodec } from "../../../src/codec/compile.js";
import {
  beginPush,
  finishPush,
  LogError,
  openStoreWriter,
  push,
  updateStore,
  writeTask,
} from "../../../src/stream/index.js";
import { warningsOf } from "../../../src/stream/store/version-status.js";
import { createTopic } from "../../../src/stream/topics.js";
import { altered } from "../../support/altered.js";
import { metaOf } from "../meta.js";
import { byId, FIELDS, intercepted, items, keys, until, world } from "../replica/support.js";
import { copy, HOUR, hybridWorld, Item, MINUTE, RT, service, VT, watchingReads } from "./support.js";

test("puts, deletes and chunked values follow the push, and each is relayed once", async () => {
  const store = await hybridWorld(3);
  await store.push(items(20));
  const big = { id: "big", text: "x".repeat(2.5e6) };
  await store.write([...items(10, "b", 15), "k0", big]);
  await store.ingest();
  const expected = byId([...items(19, "a", 1), ...items(10, "b", 15), big]);
  expect(await store.contents()).toEqual(expected);
  expect(store.eventsOf("partition")).toHaveLength(3);

  const before = await store.log.extents(VT);
  await store.ingest();
  await store.ingest({ data: join(store.root, "second") });
  expect(await store.contents(join(store.root, "second"))).toEqual(expected);
  expect(await store.log.extents(VT)).toEqual(before);
});

test("a new push replays the rewind time before it serves, while the old version takes writes", async () => {
  const store = await hybridWorld();
  await store.append(await service({ now: () => Date.now() - 2 * HOUR }).write("k0 old"));
  await store.append(await service({ now: () => Date.now() - HOUR / 2 }).write("k1 recent"));
  await store.append(await service({ now: () => Date.now() - 2 * HOUR }).write("k2 slow-clock"));
  await store.push(items(4));
  let [isHeld, isAsked] = [true, false];
  const hold =
    (batch) =>
    (topic, ...rest) =>
      (topic === "avrolve.items.v2" ? batch : store.log).read(topic, ...rest);
  const slow = intercepted(store.log, () => ((isAsked = true), until(() => !isHeld)));
  const end = store.follow({ log: altered(store.log, { read: hold(slow) }) });
  await until(() => store.eventsOf("serving").length > 0);
  await store.push(items(4, "b"));
  await until(() => isAsked);
  await store.write(items(1, "live", 3));
  const replica = await store.open();
  await until(async () => (await replica.get("k3")).text === "live");
  expect(replica.storeVersion()).toBe(1);
  isHeld = false;
  await until(() => replica.storeVersion() === 2);
  await end();
  expect(await store.contents()).toEqual({ k0: "b", k1: "recent", k2: "slow-clock", k3: "live" });
});

test("the start of the replay is found without reading the topic, in mid-segment and with no false fault", async () => {
  const store = await hybridWorld();
  let now = Date.now() - 10 * HOUR;
  const writer = service({ now: () => (now += 2700) });
  await store.append(await writer.write(...Array.from({ length: 13_000 }, (_, n) => `k${n} x`)));
  await store.push([]);
  const reads = [];
  await store.ingest({ log: altered(store.log, watchingReads(store.log, RT, reads)) });
  const since = (await store.version(1)).hybrid.replaySince;
  const recent = (await store.envelopes(RT)).filter(({ sentAt, payload }) => sentAt >= since && payload.type === "Put");
  expect(recent.length).toBeGreaterThan(800);
  expect(Object.keys(await store.contents())).toHaveLength(recent.length);
  // The last read is the trim's, once the version is served.
  expect(reads.at(-2).from).toBeGreaterThan(10_000);
  expect(reads.length - 1).toBeLessThan(7);
});

test("a running ingest takes writes with a value schema that is newer than it", async () => {
  const store = await hybridWorld();
  await store.push(items(1));
  const end = store.follow();
  await until(() => store.eventsOf("serving").length > 0);
  const replica = await store.open();
  const schema = JSON.stringify({
    type: "record",
    name: "Item",
    fields: [{ name: "n", type: "int", default: 0 }, ...FIELDS],
  });
  const Newer = { schema, encode: compileCodec(schema).encode, options: {} };
  await expect(openStoreWriter(store.log, "items", Newer)).rejects.toMatchObject({ code: "NO_SUCH_SCHEMA" });
  await updateStore(store.log, "items", { schema });
  const writer = await openStoreWriter(store.log, "items", Newer);
  await writer.put({ n: 7, id: "new", text: "b" });
  await writer.close();
  await store.write(items(1, "c"));
  await until(async () => (await replica.get("k0")).text === "c");
  await end();
  expect(await store.contents()).toEqual({ k0: "c", new: "b" });
});

test("members of a group, and ingests on one folder, all end with every write", async () => {
  const store = await hybridWorld(4);
  await store.push(items(40));
  await store.write(items(40, "b", 20));
  await Promise.all([store.ingest({ group: "g" }), store.ingest({ group: "g" }), store.ingest()]);
  expect(await store.contents()).toEqual(byId([...items(20), ...items(40, "b", 20)]));
});

describe("sources", () => {
  test("each keeps its own position, and an ingest that lacks one only follows", async () => {
    const store = await hybridWorld();
    const east = await store.addSource();
    await store.push(items(1));
    await store.write(items(30, "east", 1), { source: east });
    await store.write(items(2, "home", 40));
    await expect(store.ingest()).rejects.toThrow(await east.id());
    await store.ingest({ lead: false });
    expect(store.eventsOf("leading")).toEqual([]);
    expect((await store.version(1)).status).toBe("PUSHED");

    await store.ingest({ sources: [east] });
    await store.write(items(2, "home", 42));
    await store.ingest({ sources: [east] });
    expect(await store.contents()).toEqual(byId([...items(1), ...items(30, "east", 1), ...items(4, "home", 40)]));
    expect(await store.relayed()).toHaveLength(34);
  });

  test("one that is out of reach holds up no other, and ends no term", async () => {
    const store = await hybridWorld();
    const east = await store.addSource();
    await store.push([]);
    await store.write(items(1, "east"), { source: east });
    await store.ingest({ sources: [east] });
    await store.write(items(1, "east", 1), { source: east });
    let isDown = true;
    const read = (...args) => {
      if (isDown) throw new LogError("LOG_UNAVAILABLE", "No broker answered.");
      return east.read(...args);
    };
    const end = store.follow({ sources: [altered(east, { read })] });
    await until(() => store.eventsOf("retry").length > 0);
    await store.write(items(1, "home", 2));
    const replica = await store.open();
    await until(() => replica.get("k2"));
    isDown = false;
    await until(() => replica.get("k1"));
    await end();
    expect(store.eventsOf("leading")).toHaveLength(2);
    expect(await store.relayed()).toHaveLength(3);
  });

  test("a replica of a copied log follows, never leads, and keeps no snapshot", async () => {
    const store = await hybridWorld(1, { snapshotsEnabled: true, snapshotIntervalBytes: 1 });
    await store.push(items(2));
    await store.write(items(2, "b", 1));
    await store.ingest();
    const [remote, data] = [await store.otherLog("remote"), join(store.root, "far")];
    await copy(store.log, remote, ["avrolve.admin", VT]);
    const before = await remote.extents(VT);
    await store.ingest({ log: remote, data, sources: [store.log] });
    expect(await store.contents(data)).toEqual({ k0: "a", k1: "b", k2: "b" });
    expect(await remote.extents(VT)).toEqual(before);
    expect((await store.stored()).snapshot).toBeDefined();
    expect((await store.stored(store.logId, data)).snapshot).toBeUndefined();
  });

  test("a replica that skips snapshots sees no loss where a leader resumes from one", async () => {
    const store = await hybridWorld(1, { snapshotsEnabled: true, snapshotIntervalBytes: 1 });
    await store.push([]);
    for (const text of ["a", "b"]) {
      // The last snapshot follows the end of the writer's segment, which is not relayed.
      await store.write(items(1, text));
      await store.ingest();
    }
    const [remote, data] = [await store.otherLog("remote"), join(store.root, "far")];
    await copy(store.log, remote, ["avrolve.admin", VT]);
    await store.ingest({ log: remote, data });
    expect(await store.contents(data)).toEqual({ k0: "b" });
    expect(store.faults()).toEqual([]);
  });
});

describe("a fault", () => {
  test.each([
    ["MISSING_DATA", (messages) => messages.toSpliced(2, 1)],
    ["UNREGISTERED_DATA", (messages) => messages.slice(3)],
    ["CORRUPT_DATA", (messages) => messages.toSpliced(2, 0, { key: null, value: Buffer.from("?"), headers: [] })],
  ])("in a real-time topic, %s, reaches every replica and the store, and later writes go on", async (code, spoil) => {
    const store = await hybridWorld();
    await store.push([]);
    await store.append(spoil(await service().write("a 1", "b 1", "c 1")));
    for (const data of [store.data, join(store.root, "second")]) {
      await expect(store.ingest({ data })).rejects.toMatchObject({ code: "REAL_TIME_FAULT" });
      expect(await store.contents(data)).toMatchObject({ c: "1" });
    }
    await store.write(items(1));
    await store.ingest();
    expect(store.faults()).toEqual([code, code]);
    expect(warningsOf(await store.version(1))).toEqual([expect.stringContaining(code)]);
  });

  test("damage is reported where it may be the replay's first write, and not where older writes follow it", async () => {
    const store = await hybridWorld();
    const damaged = { key: null, value: Buffer.from("?"), headers: [] };
    await store.append([damaged, ...(await service({ now: () => Date.now() - 2 * HOUR }).write("a 1")), damaged]);
    await store.push([]);
    await expect(store.ingest()).rejects.toThrow("offset 3");
    expect(store.faults()).toEqual(["CORRUPT_DATA"]);
  });

  test("a record that does not fit the store is reported, and never served", async () => {
    const store = await hybridWorld();
    await store.push([]);
    const { producer, write } = service();
    producer.put(keys.encode("a"), 1, Buffer.from([99]));
    producer.put(keys.encode("b"), 9, Buffer.from([0, 0]));
    await store.append(await write("c 1"));
    await expect(store.ingest()).rejects.toThrow("does not fit its schema");
    expect(store.faults()).toEqual(["UNREADABLE_RECORD", "UNREADABLE_RECORD"]);
    expect(await store.contents()).toEqual({ c: "1" });
  });

  test("a real-time topic that was made again is reported, and read from its start", async () => {
    const store = await hybridWorld();
    await store.push([]);
    await store.write(items(9));
    await store.ingest();
    await store.log.deleteTopic(RT);
    await store.write(items(1, "b"));
    await expect(store.ingest()).rejects.toThrow("the topic was made again");
    expect(await store.contents()).toMatchObject({ k0: "b", k1: "a" });
  });

  test.each([
    ["append", VT],
    ["read", RT],
    ["join", VT],
  ])("a failure to %s %s in the background reaches the caller", async (method, topic) => {
    const store = await hybridWorld();
    await store.push(items(1));
    const refuse = (name, ...rest) => {
      if (name === topic) throw new LogError("LOG_REFUSED", "No permission.");
      return store.log[method](name, ...rest);
    };
    const log = altered(store.log, { [method]: refuse });
    await expect(store.ingest({ log, follow: true })).rejects.toThrow("No permission.");
  });
});

describe("what cannot work is refused:", () => {
  test("a writer to a store without a hybrid version, or to a log that is no source", async () => {
    const plain = await world();
    await plain.push(items(1));
    await updateStore(plain.log, "items", { hybrid: { rewindMillis: 0 } });
    await expect(openStoreWriter(plain.log, "items", Item)).rejects.toMatchObject({ code: "NOT_HYBRID" });
    const store = await hybridWorld(2);
    await store.push([]);
    await expect(store.write([], { source: plain.log })).rejects.toMatchObject({ code: "NOT_A_SOURCE" });
    await store.log.deleteTopic(RT);
    await createTopic(store.log, RT, 5);
    await expect(store.write([])).rejects.toThrow("has 5 partitions, but its store has 2");
  });

  test("other keys or partitions, once a hybrid push is complete", async () => {
    const { log } = await hybridWorld();
    const rival = await beginPush(log, "items", { key: "text" });
    await push(log, "items", items(1), { key: "id" });
    await writeTask(log, rival, 0, items(1));
    const refusal = { code: "HYBRID_LAYOUT" };
    await expect(finishPush(log, rival)).rejects.toMatchObject(refusal);
    await expect(beginPush(log, "items", { key: "text" })).rejects.toMatchObject(refusal);
    await expect(updateStore(log, "items", { partitions: 2 })).rejects.toMatchObject(refusal);
    await updateStore(log, "items", { partitions: 2, hybrid: null });
    await expect(updateStore(log, "items", { hybrid: { rewindMillis: 1 } })).rejects.toMatchObject(refusal);
  });

  test("snapshots without a rewind time, while one setting changes no other", async () => {
    const { log } = await world();
    const snapshots = { hybrid: { snapshotsEnabled: true } };
    await expect(updateStore(log, "items", snapshots)).rejects.toMatchObject({ code: "BAD_SETTING" });
    await updateStore(log, "items", { hybrid: { rewindMillis: MINUTE } });
    await updateStore(log, "items", snapshots);
    expect((await metaOf(log, "items")).hybrid).toMatchObject({ rewindMillis: 60_000n, snapshotsEnabled: true });
  });
});
