// Stores that the first release led: their positions name no topic, and only the served version got writes.
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { describe, expect, test } from "@jest/globals";
import { mirrorStore, readStore, readStoreHealth, rollbackStore, updateStore } from "../../../src/stream/index.js";
import { altered } from "../../support/altered.js";
import { byId, items, until } from "../replica/support.js";
import { HOUR, hybridWorld, RT, service, withClockOff } from "./support.js";

/** An ingest that writes no topic's id, in a header or in a mark. */
function oldIngest(store) {
  const withoutId = (message) => ({ ...message, headers: message.headers.filter(([name]) => name !== "sti") });
  const append = (topic, partition, messages) => store.log.append(topic, partition, messages.map(withoutId));
  const stop = store.follow({ log: altered(store.log, { append }), adminVersion: 3 });
  const isDone = async () => (await readStoreHealth(store.log, "items")).realTime?.unrelayedWrites === 0;
  return until(async () => store.eventsOf("serving").length > 0 && (await isDone())).then(stop);
}

const lines = (records) => records.map(({ id, text }) => `${id} ${text}`);

async function oldStore(records = items(50), settings = {}) {
  const store = await hybridWorld(1, {}, settings);
  await store.push([]);
  await store.append(await service().write(...lines(records)));
  await oldIngest(store);
  expect((await store.stored()).state.sources).toMatchObject([{ topicId: null }]);
  return store;
}

describe("a position without a topic's id", () => {
  test("gains it from an ingest that has nothing to relay", async () => {
    const store = await oldStore([...items(3), ...items(1, "x".repeat(3000))], { maxMessageBytes: 1024 });
    await store.ingest();
    expect((await store.stored()).state.sources).toMatchObject([{ topicId: await store.log.topicId(RT) }]);
    await store.push(items(1));
    await store.ingest();
    expect([store.faults(), Object.keys(await store.contents()).length]).toEqual([[], 3]);
  });

  test.each([
    ["fewer writes", items(9, "b", 50)],
    ["as many", items(49, "b", 50)],
    ["more", items(100, "b", 50)],
    ["the same keys", items(100, "b")],
    ["the same last write", [...items(49, "b"), ...items(9, "a", 49)]],
  ])("shows a topic that was made again, with %s", async (_, records) => {
    const store = await oldStore();
    await store.log.deleteTopic(RT);
    await store.write(records);
    expect(await readStoreHealth(store.log, "items")).toMatchObject({
      realTime: { unrelayedWrites: records.length },
      warnings: [expect.stringContaining("was deleted or cut")],
    });
    await expect(store.ingest()).rejects.toMatchObject({ code: "REAL_TIME_FAULT" });
    await store.ingest();
    expect([store.faults(), await store.contents()]).toEqual([["MISSING_DATA"], byId([...items(50), ...records])]);
  });

  test("shows it too where the replay passed over every write", async () => {
    const store = await withClockOff(-3 * HOUR, hybridWorld);
    await store.append(await service({ now: () => Date.now() - 2 * HOUR }).write(...lines(items(9))));
    await store.push([]);
    await oldIngest(store);
    await store.log.deleteTopic(RT);
    await store.write(items(20, "b"));
    await expect(store.ingest()).rejects.toMatchObject({ code: "REAL_TIME_FAULT" });
    expect(await store.contents()).toEqual(byId(items(20, "b")));
  });
});

describe("a push after the topic was deleted fails", () => {
  const write = (store) => store.write(items(100, "b", 50));
  test.each([
    ["at once", async () => undefined, "data"],
    ["after more writes", write, "data"],
    ["in a new folder", write, "new"],
    ["after a leader has gone on", (store) => write(store).then(() => store.ingest().catch(() => undefined)), "data"],
  ])("%s, until its rewind time lies after that", async (_, between, folder) => {
    const store = await oldStore();
    const data = join(store.root, folder);
    await store.log.deleteTopic(RT);
    await between(store);
    await store.push(items(1));
    await expect(store.ingest({ data })).rejects.toMatchObject({ code: "REPLAY_INCOMPLETE" });
    expect((await readStore(store.log, "items")).servingVersion).toBe(1);
    expect(await store.contents(data)).toMatchObject(byId(items(50)));

    await updateStore(store.log, "items", { hybrid: { rewindMillis: 50 } });
    await setTimeout(100);
    await store.push(items(1, "c"));
    await store.ingest({ data });
    expect(await store.contents(data)).toEqual({ k0: "c" });
  });
});

describe("a rollback to a version that lacks writes", () => {
  async function rolledBack() {
    const store = await hybridWorld(2);
    for (const text of ["one", "two"]) await store.push(items(1, text)).then(() => store.ingest());
    await store.write(items(20, "w", 1));
    const extents = (topic) => (topic.endsWith(".v1") ? Promise.resolve(undefined) : store.log.extents(topic));
    await store.ingest({ log: altered(store.log, { extents }) });
    await rollbackStore(store.log, "items");
    store.events.length = 0;
    return store;
  }
  const WAITS = [{ storeVersion: 1, message: expect.stringMatching(/rollback of items to v1 waits.* needs a leader/) }];

  test.each(["without leading", "behind a mirror"])("is not served by a new replica %s", async (how) => {
    const store = await rolledBack();
    const [data, log] = [join(store.root, "new"), how === "behind a mirror" ? await store.otherLog("east") : store.log];
    const run = async () => {
      if (log !== store.log) await mirrorStore(store.log, log, "items");
      await store.ingest({ log, data, lead: false });
    };
    await run();
    expect([store.eventsOf("serving"), store.eventsOf("leaderless")]).toMatchObject([[], WAITS]);
    await store.ingest();
    await run();
    expect(await store.contents(data)).toEqual(byId([...items(1, "one"), ...items(20, "w", 1)]));
  });

  test("is said to wait by a replica that stays on the later version", async () => {
    const store = await rolledBack();
    await store.ingest({ lead: false });
    expect([store.eventsOf("serving"), store.eventsOf("leaderless")]).toMatchObject([[{ storeVersion: 2 }], WAITS]);
    store.follow({ lead: false });
    await until(() => store.eventsOf("leaderless").length === 2);
  });
});
