import { setTimeout } from "node:timers/promises";
import { afterEach, expect, jest, test } from "@jest/globals";
import {
  LogError,
  abortPush,
  beginPush,
  createStore,
  deleteStore,
  openStoreWriter,
  updateStore,
} from "../../../src/stream/index.js";
import { altered } from "../../support/altered.js";
import { items } from "../replica/support.js";
import { HOUR, hybridWorld, Item, RT, withClockOff } from "./support.js";

const [item] = items(1, "written");
const skew = (millis) => jest.spyOn(Date, "now").mockImplementation(() => new Date().getTime() + millis);
afterEach(() => jest.restoreAllMocks());

test("an open writer fails once a push has made the store take no writes", async () => {
  const { log, push } = await hybridWorld();
  await push(items(1));
  const [busy, closing] = [await openStoreWriter(log, "items", Item), await openStoreWriter(log, "items", Item)];
  await updateStore(log, "items", { hybrid: null });
  await push(items(1));
  await closing.put(item);
  await expect(closing.close()).rejects.toMatchObject({ code: "NOT_HYBRID" });
  await busy.put(item);
  await expect(busy.flush()).rejects.toThrow("its newest push gets none of these writes");
  await expect(busy.delete("k0")).rejects.toMatchObject({ code: "NOT_HYBRID" });
});

test("no flush resolves after a push has ended real-time writes, however soon after it and however many wait", async () => {
  const store = await hybridWorld();
  const [before, after] = items(2, "written", 1);
  await store.push(items(1));
  const writer = await openStoreWriter(store.log, "items", Item);
  await writer.put(before).then(writer.flush);
  await store.ingest();
  expect(await store.contents()).toEqual({ k0: "a", k1: "written" });
  await updateStore(store.log, "items", { hybrid: null });
  await store.push(items(1));
  const flushes = await Promise.allSettled(Array.from({ length: 186 }, () => writer.put(after).then(writer.flush)));
  expect(new Set(flushes.map(({ reason }) => reason?.code))).toEqual(new Set(["NOT_HYBRID"]));

  await updateStore(store.log, "items", { hybrid: { rewindMillis: HOUR } });
  await store.push(items(1));
  await store.ingest();
  expect(await store.contents()).toMatchObject({ k0: "a", k1: "written" });
});

test("nor once that push has begun, until it is aborted or the store takes writes again", async () => {
  const { log, push, write } = await hybridWorld();
  await push(items(1));
  const writer = await openStoreWriter(log, "items", Item);
  await updateStore(log, "items", { hybrid: null });
  await writer.put(item).then(writer.flush);
  const ticket = await beginPush(log, "items", { key: "id" });
  await expect(writer.put(item).then(writer.flush)).rejects.toThrow("v2 is under way");
  await abortPush(log, ticket, "No");
  await write([item]);
  await beginPush(log, "items", { key: "id" });
  await expect(write([item])).rejects.toMatchObject({ code: "NOT_HYBRID" });
  await updateStore(log, "items", { hybrid: { rewindMillis: HOUR } });
  await write([item]);
});

test("nor once the real-time topic was made again", async () => {
  const { log, push, write } = await hybridWorld();
  await push(items(1));
  const writer = await openStoreWriter(log, "items", Item);
  await log.deleteTopic(RT);
  await write([item]);
  await expect(writer.put(item).then(writer.flush)).rejects.toThrow("was deleted under the writer");
});

test("and it adds nothing to a later store of the same name", async () => {
  const store = await hybridWorld();
  await store.push([]);
  const writer = await openStoreWriter(store.log, "items", Item);
  await deleteStore(store.log, "items");
  await createStore(store.log, "items", { schema: Item.schema, partitions: 1, hybrid: { rewindMillis: HOUR } });
  await store.push([]);
  await store.write(items(1, "new", 1));
  await expect(writer.put(item).then(writer.flush)).rejects.toMatchObject({ code: "NO_SUCH_STORE" });
  await store.ingest();
  expect(await store.contents()).toEqual({ k1: "new" });
});

test("a writer whose clock is behind by more than the rewind time is served by the push that it knows of", async () => {
  const store = await hybridWorld();
  await store.push([]);
  skew(-24 * HOUR);
  await store.write([item]);
  jest.restoreAllMocks();
  await store.ingest();
  expect(await store.contents()).toEqual({ k0: "written" });
});

test("and its flush fails where a push has begun that leaves its writes out", async () => {
  const store = await hybridWorld();
  await store.push([]);
  await store.ingest();
  const writer = await openStoreWriter(store.log, "items", Item);
  await store.push(items(1));
  await store.ingest();
  skew(-24 * HOUR);
  await expect(writer.put(item).then(writer.flush)).rejects.toMatchObject({ code: "CLOCK_SKEW" });
});

test("a push whose clock is a day ahead fails, where it would leave out the last hour's writes", async () => {
  const store = await hybridWorld();
  await store.push([]);
  await store.write([item]);
  await store.ingest();
  await withClockOff(24 * HOUR, () => store.push(items(1)));
  await expect(store.ingest()).rejects.toMatchObject({
    code: "REPLAY_INCOMPLETE",
    message: expect.stringContaining("Check both clocks"),
  });
  expect(await store.contents()).toEqual({ k0: "written" });
});

test("an open writer fails once its source is removed, and an ingest no longer asks for that source", async () => {
  const store = await hybridWorld();
  const source = await store.addSource();
  await store.push(items(1));
  await store.ingest({ sources: [source] });
  const writer = await openStoreWriter(store.log, "items", Item, { source });
  await updateStore(store.log, "items", { hybrid: { sourceLogIds: [store.logId] } });
  await store.push(items(2));
  await writer.put(item);
  await expect(writer.close()).rejects.toMatchObject({ code: "NOT_A_SOURCE" });
  await store.ingest();
  expect(await store.contents()).toEqual({ k0: "a", k1: "a" });
});

test("a source takes writes while the store's own log is out of reach, and a flush waits for that log", async () => {
  const store = await hybridWorld();
  const source = await store.addSource();
  await store.push(items(1));
  const overrides = {};
  const writer = await openStoreWriter(altered(store.log, overrides), "items", Item, { source });
  overrides.extents = () => Promise.reject(new LogError("LOG_UNAVAILABLE", "No broker."));
  await writer.put(item);
  await expect(writer.flush()).rejects.toMatchObject({ code: "LOG_UNAVAILABLE" });
  delete overrides.extents;
  await writer.close();
  await store.ingest({ sources: [source] });
  expect(await store.contents()).toEqual({ k0: "written" });
});

test("an append that waits for a look at the topic is not sent once an earlier one has failed", async () => {
  const store = await hybridWorld();
  await store.push([]);
  const [appends, looks] = [[], []];
  const held = (calls) => new Promise((resolve, reject) => calls.push({ resolve, reject }));
  const source = altered(store.log, {
    append: () => held(appends),
    topicId: (topic) => (appends.length > 0 ? held(looks) : Promise.resolve()).then(() => store.log.topicId(topic)),
  });
  const writer = await openStoreWriter(store.log, "items", Item, { source });
  await writer.put(item);
  await setTimeout(150);
  await writer.put(item);
  await setTimeout(10);
  appends[0].reject(new LogError("LOG_FULL", "full"));
  await expect(writer.flush()).rejects.toThrow("full");
  for (const { resolve } of looks) resolve();
  await setTimeout(10);
  expect([looks.length > 0, appends.length]).toEqual([true, 1]);
});

test("a writer is told to wait for the first hybrid push, while that is under way", async () => {
  const store = await hybridWorld();
  await store.begin();
  await expect(store.write([item])).rejects.toMatchObject({
    code: "NOT_HYBRID",
    message: expect.stringContaining("Wait for the push of v1"),
  });
});

test("a flush rejects where a push has begun that does not replay as far back as its writes", async () => {
  const store = await hybridWorld(1, { rewindMillis: 1000 });
  await store.push(items(1));
  const writer = await openStoreWriter(store.log, "items", Item);
  await writer.put(item);
  await setTimeout(1100);
  await store.push(items(1));
  // A writer that seldom flushes must not be stopped by each push.
  for (const id of ["x", "y"]) await writer.put({ id, text: "later" });
  const flushes = await Promise.allSettled([writer.flush(), writer.flush()]);
  expect(flushes.map(({ reason }) => reason?.code)).toEqual(["WRITES_TOO_OLD", "WRITES_TOO_OLD"]);
  await writer.put(item);
  await writer.close();
  await store.ingest();
  expect(await store.contents()).toEqual({ k0: "written", x: "later", y: "later" });
});
