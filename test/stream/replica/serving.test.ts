import { cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "@jest/globals";
import { Registry } from "prom-client";
import { abortPush, LogError, openLog, push, updateStore } from "../../../src/stream/index.js";
import { openReplica, prometheusListener } from "../../../src/stream/index.js";
import { altered } from "../../support/altered.js";
import { byId, FIELDS, intercepted, items, nowhere, SCHEMA, until, world } from "./support.js";
import { metaOf } from "../meta.js";

/** No member's lease expires on a busy machine, which would rightly make another member load its partitions. */
const PATIENT_LEASE = 60_000;

const onDisk = (w) => readdirSync(join(w.data, "versions")).map((name) => name.split(".")[1]);
const served = (w) => w.eventsOf("serving").map(({ storeVersion }) => storeVersion);

describe("versions", () => {
  test("the newest is loaded first, and older ones not at all", async () => {
    const w = await world(2, { retainedVersionCount: 1 });
    for (const text of ["one", "two", "three"]) await w.push(items(5, text));
    await w.ingest();
    expect(new Set(w.eventsOf("read").map(({ topic }) => topic))).toEqual(new Set(["avrolve.items.v3"]));
    expect(await w.contents()).toEqual(byId(items(5, "three")));
    expect((await metaOf(w.log, "items")).versions).toMatchObject([{ storeVersion: 3, status: "READY" }]);
    expect(await w.log.extents("avrolve.items.v2")).toBeUndefined();
  });

  test("where the newest fails, an older one is served, and the failed one's space is given back", async () => {
    const w = await world();
    await w.push(items(5));
    const short = await w.begin();
    await short.finish([await short.write(items(9), short.producer(nowhere))]);
    await expect(w.ingest()).rejects.toMatchObject({ name: "PushRejectedError", storeVersion: 2 });
    expect([served(w), onDisk(w)]).toEqual([[1], ["v1"]]);
    await w.push(items(2, "b"));
    await w.ingest();
    expect([await w.contents(), onDisk(w)]).toEqual([byId(items(2, "b")), ["v3"]]);
  });

  test("an abandoned push blocks nothing, and an aborted one is never served, however whole", async () => {
    const w = await world();
    await w.push(items(5));
    await (await w.begin()).write(items(3, "abandoned"));
    const aborted = await w.begin();
    await aborted.end([await aborted.write(items(3, "aborted"))]);
    const abort = () => (served(w).length > 0 ? abortPush(w.log, aborted.ticket, "No") : undefined);
    await w.ingest({ log: intercepted(w.log, abort) });
    expect(w.eventsOf("failed")).toMatchObject([{ storeVersion: 3, aborted: true }]);
    expect([await w.contents(), onDisk(w)]).toEqual([byId(items(5)), ["v1", "v2"]]);
  });

  test("a push whose pusher died just before saying so is served", async () => {
    const w = await world();
    const unsaid = await w.begin();
    await unsaid.end([await unsaid.write(items(3))]);
    await w.ingest();
    expect(await w.contents()).toEqual(byId(items(3)));
  });

  test("a replica that finds a fault keeps to its verdict, whatever others serve", async () => {
    const w = await world(1);
    await w.push(items(5));
    await w.ingest({ data: join(w.root, "other") });
    const log = intercepted(w.log, (batch) => ({ ...batch, messages: batch.messages.toSpliced(5, 1) }));
    await expect(w.ingest({ log })).rejects.toMatchObject({ code: "MISSING_DATA" });
    await expect(w.ingest()).rejects.toMatchObject({ code: "MISSING_DATA" });
    expect([(await w.version(1)).status, onDisk(w)]).toEqual(["READY", []]);
  });

  test("a replica that may not delete topics serves all the same", async () => {
    const w = await world(1, { retainedVersionCount: 1 });
    for (const text of ["one", "two"]) await w.push(items(1, text));
    const deleteTopic = () => Promise.reject(new LogError("LOG_REFUSED", "Not allowed."));
    await w.ingest({ log: altered(w.log, { deleteTopic }) });
    expect([served(w), w.eventsOf("retry")[0].error.code]).toEqual([[2], "LOG_REFUSED"]);
  });

  test("following takes each push, during it and after a failure", async () => {
    const w = await world();
    const stop = w.follow();
    const slow = await w.begin();
    const producer = await slow.write(items(10));
    await until(() => w.eventsOf("read").reduce((sum, { records }) => sum + records, 0) === 10);
    await slow.finish([producer]);
    await until(() => served(w).includes(1));
    const replica = await w.open();
    expect(await replica.get("k1")).toEqual({ id: "k1", text: "a" });
    await (await w.begin()).complete();
    await until(() => w.eventsOf("failed").length > 0);
    await w.push(items(1, "c"));
    await until(() => served(w).includes(3));
    expect([replica.storeVersion(), await replica.get("k0"), await replica.get("k1")]).toEqual([
      3,
      { id: "k0", text: "c" },
      undefined,
    ]);
    await stop();
  });

  test("a reader of all sees one version whole, which stays on disk until it has done", async () => {
    const w = await world(3);
    await w.push(items(50, "old"));
    await w.ingest();
    const seen = [];
    for await (const [, value] of (await w.open()).entries()) {
      if (seen.push(value) > 1) continue;
      await w.push(items(5, "new"));
      await w.ingest();
      expect(onDisk(w)).toEqual(["v1", "v2"]);
    }
    expect(byId(seen)).toEqual(byId(items(50, "old")));
    await w.ingest();
    expect(onDisk(w)).toEqual(["v2"]);
  });
});

describe("the folder", () => {
  test("follows one log", async () => {
    const [w, other] = [await world(), await world()];
    await w.ingest();
    await expect(other.ingest({ data: w.data })).rejects.toThrow("follows another log");
  });

  test("refuses a log that was put back to an earlier copy", async () => {
    const w = await world();
    cpSync(join(w.root, "log"), join(w.root, "copy"), {
      recursive: true,
      filter: (path) => !path.endsWith("lock.mdb"),
    });
    await w.push(items(1));
    await w.ingest();
    const log = await openLog(join(w.root, "copy"));
    await expect(w.ingest({ log })).rejects.toThrow("never had");
    await log.close();
  });

  test("ends a following ingest if it is deleted", async () => {
    const w = await world();
    await w.push(items(1));
    const log = intercepted(w.log, () => rmSync(w.data, { recursive: true, force: true }));
    await expect(w.ingest({ log, follow: true })).rejects.toThrow("deleted or replaced");
  });

  test("takes keys of any length, and values larger than a commit", async () => {
    const w = await world(3);
    const lengths = [0, 497, 498, 499, 500, 2000, 100_000];
    const records = lengths.flatMap((length) => ["a", "b"].map((text) => ({ id: "k".repeat(length) + text, text })));
    records.push({ id: "", text: "x".repeat(9 * 2 ** 20) });
    await w.push(records);
    await w.ingest();
    const replica = await w.open();
    for (const { id, text } of records) expect((await replica.get(id)).text === text).toBe(true);
    const ids = [];
    for await (const [key] of replica.entries()) ids.push(key);
    expect(ids.sort()).toEqual(records.map(({ id }) => id).sort());
  });

  test("takes more partitions than buckets", async () => {
    const w = await world(300);
    await w.push(items(1000));
    await w.ingest();
    expect(await w.contents()).toEqual(byId(items(1000)));
  });

  test("is read as the reader's schema, and with the right kind of key", async () => {
    const w = await world();
    const fields = [...FIELDS, { name: "n", type: "long", default: 5 }];
    const schema = JSON.stringify({ type: "record", name: "Item", fields });
    await updateStore(w.log, "items", { schema });
    await push(w.log, "items", [{ id: "a", text: "b", n: -7n }], { key: "n" });
    await w.ingest();
    await expect((await w.open()).get("a")).rejects.toThrow("expected a long");
    const replica = await openReplica(w.data, "items", SCHEMA);
    expect(await replica.get(-7n)).toEqual({ id: "a", text: "b" });
    await replica.close();
  });
});

describe("a group", () => {
  /** Starts two members on folders of their own, and resolves once each has half of the four partitions. */
  async function twoMembers(w, logs = [w.log, w.log]) {
    const members = logs.map((log, index) => ({ log, data: join(w.root, `member${index}`), share: [] }));
    for (const member of members) {
      async function* join(...args) {
        for await (const share of w.log.join(...args)) yield (member.share = share);
      }
      w.follow({ group: "g", data: member.data, log: altered(member.log, { join }) });
    }
    await until(() => members.every(({ share }) => share.length === 2));
    return members;
  }

  test("on several folders divides the partitions, and each folder says what it lacks", async () => {
    const w = await world(4, {}, PATIENT_LEASE);
    const push = await w.begin();
    const folders = (await twoMembers(w)).map(({ data }) => data);
    await push.finish([await push.write(items(100))]);
    await until(() => served(w).length === 2);

    const parts = await Promise.all(folders.map((data) => w.contents(data, { partial: true })));
    expect(Object.keys(parts[0]).length + Object.keys(parts[1]).length).toBe(100);
    expect({ ...parts[0], ...parts[1] }).toEqual(byId(items(100)));
    await expect(w.contents(folders[0])).rejects.toMatchObject({ code: "PARTITION_NOT_HELD" });
    const replica = await w.open(folders[0]);
    const elsewhere = Object.keys(parts[1])[0];
    await expect(replica.get(elsewhere)).rejects.toMatchObject({ code: "PARTITION_NOT_HELD" });
    await w.ingest({ data: folders[0] });
    expect(await replica.get(elsewhere)).toMatchObject({ id: elsewhere });
  });

  test.each(["publishing", "reading"])("keeps to its shares where %s the progress is slow", async (slow) => {
    const w = await world(4, {}, PATIENT_LEASE);
    const push = await w.begin();
    const isProgress = (topic) => topic.endsWith(".group.g");
    const readByFirst = new Set();
    let looks = 0;
    let isPushed = false;
    let isFirstDone = false;
    const first = altered(w.log, {
      read(topic, from, signal) {
        if (isPushed && topic === push.topic) for (const partition of from.keys()) readByFirst.add(partition);
        return w.log.read(topic, from, signal);
      },
      async extents(topic) {
        const extents = await w.log.extents(topic);
        // The first look after it has finished finds only its own news.
        if (!isProgress(topic) || w.eventsOf("waiting").length === 0 || ++looks !== 2) return extents;
        isFirstDone = true;
        // This answer arrives only after the other member has finished and left.
        if (slow === "reading") await until(() => members[0].share.length === 4);
        return extents;
      },
    });
    const heldBack = intercepted(w.log, () => until(() => !isPushed || isFirstDone));
    const last = altered(heldBack, {
      async append(topic, ...rest) {
        if (isFirstDone && isProgress(topic) && slow === "publishing") await sleep(500);
        return w.log.append(topic, ...rest);
      },
    });
    const members = await twoMembers(w, [first, last]);
    const { share } = members[0];
    isPushed = true;
    await push.finish([await push.write(items(100))]);
    await until(() => served(w).length === 2);
    expect([...readByFirst].sort()).toEqual(share);
  });

  test.each([
    ["one folder", ["data", "data", "data"]],
    ["several", ["a", "b", "c"]],
  ])("on %s ends, even where another replica was first", async (_, names) => {
    const w = await world(4);
    await w.push(items(100));
    await w.ingest({ data: join(w.root, "first") });
    const folders = names.map((name) => join(w.root, name));
    await Promise.all(folders.map((data) => w.ingest({ group: "g", data })));
    const parts = await Promise.all(folders.map((data) => w.contents(data, { partial: true })));
    expect(Object.assign({}, ...parts)).toEqual(byId(items(100)));
  });

  test.each([true, false])(
    "waits for a member that holds partitions, and takes over (complete: %s)",
    async (isComplete) => {
      const w = await world(4);
      const push = await w.begin();
      const producer = await push.write(items(100));
      await (isComplete ? push.finish([producer]) : push.end([producer]));
      const silent = w.log.join(push.topic, "g")[Symbol.asyncIterator]();
      await silent.next();
      let hasEnded = false;
      const running = w.ingest({ group: "g" }).then(() => (hasEnded = true));
      await until(() => w.eventsOf("partition").length === 2 && w.eventsOf("waiting").at(-1)?.partitions.length === 2);
      expect([hasEnded, served(w)]).toEqual([false, []]);
      await silent.return();
      await running;
      expect(await w.contents()).toEqual(byId(items(100)));
    },
  );

  test("catches up with a push that is under way", async () => {
    const w = await world(4);
    await (await w.begin()).write(items(100));
    await Promise.all(["a", "b"].map((name) => w.ingest({ group: "g", data: join(w.root, name) })));
    expect(w.eventsOf("read").reduce((sum, { records }) => sum + records, 0)).toBeGreaterThanOrEqual(100);
  });
});

test("metrics follow writers and ingests, and a dropped version's series go with it", async () => {
  const w = await world(1);
  const registry = new Registry();
  const [writing, reading] = [await prometheusListener(registry), await prometheusListener(registry)];
  await push(w.log, "items", items(7), { key: "id", onEvent: writing });
  await w.ingest({ onEvent: reading });
  const first = '{topic="avrolve.items.v1",partition="0"}';
  expect((await registry.metrics()).split("\n")).toEqual(
    expect.arrayContaining([
      `avrolve_written_messages_total${first} 9`,
      `avrolve_read_records_total${first} 7`,
      `avrolve_lag_messages${first} 0`,
      'avrolve_partition_verdicts_total{store="items",phase="READY",counts="VERIFIED"} 1',
      'avrolve_serving_version{store="items"} 1',
    ]),
  );
  await w.push(items(1));
  await w.ingest({ onEvent: reading });
  expect(await registry.metrics()).not.toContain(first);
});
