import { join } from "node:path";
import { describe, expect, jest, test } from "@jest/globals";
import { GlobalRtDivState } from "../../../src/generated/GlobalRtDivState.js";
import { INTERNAL } from "../../../src/stream/envelope/keys.js";
import { LmdbStorage } from "../../../src/stream/replica/storage/lmdb-storage.js";
import { altered } from "../../support/altered.js";
import { items, keys, until, values } from "../replica/support.js";
import { consume } from "../topic.js";
import { copy, HOUR, hybridWorld, MINUTE, RT, service, VT, watchingReads } from "./support.js";

const every = (bytes) => ({ snapshotsEnabled: true, snapshotIntervalBytes: bytes });
const sizeOf = (messages) => messages.reduce((sum, { key, value }) => sum + key.length + value.length, 0);
const numbered = (count, text = "x") => Array.from({ length: count }, (_, n) => `k${n} ${text}`);
const put = (id, text) => ({ type: "put", key: keys.encode(id), valueVersion: 1, value: values.encode({ id, text }) });

describe("terms", () => {
  test("a deposed leader's late writes are dropped, and it then claims a later term", async () => {
    const store = await hybridWorld();
    await store.push([]);
    let [isStalled, isWaiting] = [false, false];
    const append = async (...args) => {
      isWaiting = isStalled;
      await until(() => !isStalled);
      return store.log.append(...args);
    };
    const old = await store.lead(altered(store.log, { append }));
    await until(async () => (await store.envelopes()).some(({ payload }) => payload.value.endOfReplay));
    isStalled = true;
    const writer = service();
    await store.append(await writer.write("a stale"));
    await until(() => isWaiting);
    await store.ingest();
    await store.append(await writer.write("a fresh"));
    await store.ingest();
    isStalled = false;
    await until(() => old.terms.length === 2);
    await old.end();

    expect(old.terms).toEqual([1, 4]);
    expect(await store.relayed()).toEqual([1, 2, 1]);
    await store.ingest();
    expect(await store.contents()).toEqual({ a: "fresh" });
  });

  test("the first claim of a term holds it, and no one else's records count after the end of the push", async () => {
    const store = await hybridWorld();
    const push = await store.begin();
    await push.finish([await push.write(items(1))]);
    await push.write(items(1, "losing attempt"));
    const [first, second] = [await store.term(1n), await store.term(1n)];
    for (const term of [first, second]) await (term.claim("test"), term.producer.flush());
    first.relay(put("a", "first"), { logId: "x", offset: 0n });
    second.relay(put("a", "second"), { logId: "x", offset: 0n });
    for (const term of [first, second]) await term.producer.close();
    await store.ingest();
    expect(await store.contents()).toEqual({ k0: "a", a: "first" });
  });

  test("a takeover reads the version topic from the replica's checkpoint", async () => {
    const store = await hybridWorld();
    await store.push(items(100));
    await store.ingest();
    await store.write(items(1, "b"));
    const reads = [];
    await store.ingest({ log: altered(store.log, watchingReads(store.log, VT, reads)) });
    expect(Math.min(...reads.map(({ from }) => from))).toBeGreaterThan(100);
  });

  test.each([
    ["a write", ({ relay }) => relay?.upstream?.offset === 1n],
    ["a claim", ({ relay, payload }) => relay?.term === 2n && payload.value.startOfTerm],
    ["a leader's last messages", ({ relay, payload }) => relay?.term === 1n && !payload.value.startOfTerm],
  ])("a follower whose copy lacks %s says so, and goes on", async (what, isLost) => {
    const store = await hybridWorld();
    await store.push([]);
    for (const text of ["a", "b"]) await store.write(items(2, text)).then(() => store.ingest());
    const envelopes = await store.envelopes();
    const lost = envelopes.find(isLost);
    const isTail = (each) =>
      what.includes("last") && lost.producerId.join() === each.producerId.join() && each.sequence > lost.sequence;
    const [remote, data] = [await store.otherLog("remote"), join(store.root, "far")];
    await copy(store.log, remote, ["avrolve.admin", VT], (all) =>
      all.filter((_, at) => envelopes[at] !== lost && !isTail(envelopes[at])),
    );
    await expect(store.ingest({ log: remote, data })).rejects.toThrow("MISSING_DATA");
    expect(await store.contents(data)).toEqual({ k0: "b", k1: "b" });
  });
});

describe.each([
  ["without snapshots", {}],
  ["from a snapshot", every(1)],
  ["from an older snapshot", every(300)],
])("a new leader, %s,", (_, settings) => {
  test("drops a duplicate and catches a gap that span the change, and repeats no old fault", async () => {
    const store = await hybridWorld(1, settings);
    await store.push([]);
    const [repeater, loser] = [service(), service()];
    const first = await repeater.write("a old", "a new");
    await store.append([...first, ...(await loser.write(...numbered(8)))]);
    await store.ingest();
    await store.append(first.slice(0, 2));
    await store.ingest();
    await loser.write("b lost");
    await store.append(await loser.write("c 1"));
    await expect(store.ingest()).rejects.toThrow("1 message is missing");
    await store.append(await loser.write("d 1"));
    await store.ingest();

    expect(store.eventsOf("leading").map(({ term }) => term)).toEqual([1, 2, 3, 4]);
    expect(store.faults()).toEqual(["MISSING_DATA"]);
    expect(await store.contents()).toMatchObject({ a: "new", c: "1", d: "1" });
    expect(await store.relayed()).toHaveLength(12);
    expect((await store.snapshots()).length > 0).toBe("snapshotsEnabled" in settings);
  });

  test("finishes a value whose chunks began before the change", async () => {
    const store = await hybridWorld(1, settings);
    await store.push([]);
    const messages = await service({ maxMessageBytes: 1024 }).write(`a ${"x".repeat(5000)}`);
    for (const part of [messages.slice(0, 4), messages.slice(4)]) await store.append(part).then(() => store.ingest());
    expect(await store.contents()).toEqual({ a: "x".repeat(5000) });
  });

  test("goes on past a value whose first chunks retention has removed", async () => {
    const store = await hybridWorld(1, settings);
    await store.push([]);
    const messages = await service({ maxMessageBytes: 1024 }).write(`a ${"x".repeat(5000)}`, "b 1");
    await store.append(messages.slice(0, 4)).then(() => store.ingest());
    await store.log.trim(RT, new Map([[0, 2]]));
    await store.append(messages.slice(4));
    await expect(store.ingest()).rejects.toMatchObject({ code: "REAL_TIME_FAULT" });
    expect([store.faults(), await store.contents()]).toEqual([["MISSING_DATA"], { b: "1" }]);
  });
});

test("a new leader reports a writer that it cannot check, since retention has removed all that it wrote before", async () => {
  const store = await hybridWorld();
  await store.push([]);
  const writer = service();
  await store.append(await writer.write("a 1")).then(() => store.ingest());
  await store.log.trim(RT, new Map([[0, 2]]));
  await writer.write("b lost");
  await store.append(await writer.write("c 1"));
  await expect(store.ingest()).rejects.toMatchObject({ code: "REAL_TIME_FAULT" });
  expect([store.faults(), await store.contents()]).toEqual([["UNREGISTERED_DATA"], { a: "1", c: "1" }]);
});

describe("snapshots", () => {
  test("come once in N bytes of each source, after the writes that they cover, however far the log lags", async () => {
    const store = await hybridWorld(1, every(1000));
    const east = await store.addSource();
    await store.push([]);
    const [here, there] = [await service().write(...numbered(200)), await service().write(...numbered(70))];
    await Promise.all([store.append(here), store.append(there, east)]);
    const append = (...args) => new Promise((resolve) => setTimeout(resolve, 20)).then(() => store.log.append(...args));
    await store.ingest({ sources: [east], log: altered(store.log, { append }) });

    const [snapshots, relayedTo] = [await store.snapshots(), new Map()];
    for (const { key, relay, payload } of await store.envelopes()) {
      if (relay?.upstream) relayedTo.set(relay.upstream.logId, relay.upstream.offset + 1n);
      if (key[0] !== INTERNAL) continue;
      const { sourceLogId, position, producers } = GlobalRtDivState.deserialize(payload.value.value);
      expect([position, BigInt(producers[0].sequence) + 1n]).toEqual([relayedTo.get(sourceLogId), position]);
    }
    for (const [logId, messages] of [
      [store.logId, here],
      [await east.id(), there],
    ]) {
      const own = snapshots.filter(({ sourceLogId }) => sourceLogId === logId);
      expect(own).toHaveLength(Math.floor(sizeOf(messages) / 1000));
      expect((await store.stored(logId)).snapshot.position).toBe(own.at(-1).position);
    }
    expect((await store.stored()).state.sources.map(({ position }) => position).sort()).toEqual([201n, 71n]);
  });

  test("a large one is chunked, restored whole, and seen by no reader of records", async () => {
    const store = await hybridWorld(1, every(8000), { maxMessageBytes: 1024 });
    await store.push([]);
    const services = Array.from({ length: 150 }, () => service());
    const first = await Promise.all(services.map(({ write }) => write("a old")));
    await store.append([...first.flat(), ...(await service().write("a new"))]);
    await store.ingest();
    expect((await store.envelopes()).some(({ key, payload }) => key[0] & INTERNAL && payload.type === "Chunk")).toBe(
      true,
    );
    const { snapshot } = await store.stored();
    expect(snapshot.producers.length).toBeGreaterThan(70);

    await store.append(first[0]);
    const reads = [];
    await store.ingest({ log: altered(store.log, watchingReads(store.log, RT, reads)) });
    expect(reads.map(({ from }) => BigInt(from))).toEqual([snapshot.position]);
    expect(await store.contents()).toEqual({ a: "new" });
    const protocol = { versions: [1], decode: values.decode };
    const log = altered(store.log, {
      topicId: () => store.log.topicId(VT),
      extents: () => store.log.extents(VT),
      read: (_, ...rest) => store.log.read(VT, ...rest),
    });
    expect((await consume(log, { protocol })).texts).toEqual([...Array(150).fill("old"), "new"]);
  });

  test("one from a real-time topic, another log or another version topic is ignored", async () => {
    const store = await hybridWorld(1);
    await store.push([]);
    const { logId } = store;
    const bytes = (changes) =>
      GlobalRtDivState.serialize(
        GlobalRtDivState.create({ logId, topic: VT, sourceLogId: logId, position: 3n, ...changes }),
      );
    const { producer, write } = service();
    producer.put(Buffer.from(logId), 1, bytes({}), { header: INTERNAL });
    producer.delete(keys.encode("a"), { header: INTERNAL });
    await store.append([...(await service().write("a 1")), ...(await write("b 1"))]);
    const term = await store.term(1n);
    term.claim("test");
    for (const value of [bytes({ logId: "other" }), bytes({ topic: "avrolve.items.v7" }), Buffer.from([29, 200])])
      term.producer.put(Buffer.from(logId), 1, value, { header: INTERNAL, relay: { term: 1n, upstream: null } });
    await term.producer.close();
    await store.ingest();
    expect(await store.contents()).toEqual({ a: "1", b: "1" });
    expect((await store.stored()).snapshot).toBeUndefined();
  });

  test("a source's position is saved although it has no producer", async () => {
    const store = await hybridWorld(1, every(1));
    await store.push([]);
    await store.ingest();
    await store.append([{ key: null, value: Buffer.from("?"), headers: [] }]);
    await expect(store.ingest()).rejects.toThrow("CORRUPT_DATA");
    expect(await store.stored()).toMatchObject({
      snapshot: { position: 1n, producers: [] },
      state: { sources: [{ position: 1n }] },
    });
    await store.ingest();
  });
});

test("a crash in each kind of commit, before or after the end of the push, with expiry and a snapshot coinciding", async () => {
  const settings = { producerMaxAgeMillis: 10 * MINUTE };
  const store = await hybridWorld(1, { ...every(1), rewindMillis: 9 * HOUR }, settings);
  // Hours behind the wall clock, by which every producer would have expired.
  let now = Date.now() - 8 * HOUR;
  const [brief, steady] = [service({ now: () => now }), service({ now: () => now })];
  const crashThenCatchUp = async () => {
    for (const method of ["commit", "settle", "apply"]) {
      const crash = jest.spyOn(LmdbStorage.prototype, method).mockImplementation(() => {
        throw new Error("crash");
      });
      await store.ingest().catch((error) => expect(error.message).toBe("crash"));
      crash.mockRestore();
    }
    await store.ingest();
  };
  const push = await store.begin();
  const pusher = await push.write(items(2));
  await store.append([...(await brief.write("k0 brief")), ...(await steady.write("k1 0"))]);
  await crashThenCatchUp();
  await push.finish([await push.write(items(2, "a", 2), pusher)]);
  const remembered = [];
  for (let step = 1; step <= 4; step++) {
    now += 4 * MINUTE;
    await store.append(await steady.write(`k1 ${step}`));
    await crashThenCatchUp();
    remembered.push((await store.stored()).snapshot.producers.length);
  }
  expect(remembered).toEqual([2, 2, 1, 1]);

  await store.append(await brief.write("k2 back"));
  await crashThenCatchUp();
  expect(await store.contents()).toEqual({ k0: "brief", k1: "4", k2: "back", k3: "a" });
  expect(await store.relayed()).toHaveLength(7);
  expect(store.faults()).toEqual([]);
});
