import { afterEach, expect, jest, test } from "@jest/globals";
import { LogError, openStoreWriter, updateStore } from "../../../src/stream/index.js";
import { altered, items } from "../replica/support.js";
import { HOUR, hybridWorld, Item } from "./support.js";

const [item] = items(1, "written");
const leap = () => jest.spyOn(Date, "now").mockReturnValue(Date.now() + 1000);
afterEach(() => jest.restoreAllMocks());

test("an open writer fails once a push has made the store take no writes", async () => {
  const { log, push } = await hybridWorld();
  await push(items(1));
  const [busy, closing] = [await openStoreWriter(log, "items", Item), await openStoreWriter(log, "items", Item)];
  await updateStore(log, "items", { hybrid: null });
  await push(items(1));
  await closing.put(item);
  await expect(closing.close()).rejects.toMatchObject({ code: "NOT_HYBRID" });
  leap();
  await busy.put(item);
  await expect(busy.flush()).rejects.toThrow("its newest push gets none of these writes");
  await expect(busy.delete("k0")).rejects.toMatchObject({ code: "NOT_HYBRID" });
});

test("a push that ends a route drops the writes flushed before and after it alike, and close tells of it", async () => {
  const store = await hybridWorld();
  const [before, after] = items(2, "written", 1);
  await store.push(items(1));
  jest.spyOn(Date, "now").mockReturnValue(Date.now());
  const writer = await openStoreWriter(store.log, "items", Item);
  await writer.put(before).then(writer.flush);
  await store.ingest();
  expect(await store.contents()).toEqual({ k0: "a", k1: "written" });
  await updateStore(store.log, "items", { hybrid: null });
  await store.push(items(1));
  await writer.put(after).then(writer.flush);
  await store.ingest();
  expect(await store.contents()).toEqual({ k0: "a" });
  await expect(writer.close()).rejects.toThrow("not even those that were flushed");

  await updateStore(store.log, "items", { hybrid: { rewindMillis: HOUR } });
  await store.push(items(1));
  await store.ingest();
  expect(await store.contents()).toEqual({ k0: "a", k1: "written", k2: "written" });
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

test("a source takes writes while the store's own log is out of reach", async () => {
  const store = await hybridWorld();
  const source = await store.addSource();
  await store.push(items(1));
  const overrides = {};
  const writer = await openStoreWriter(altered(store.log, overrides), "items", Item, { source });
  overrides.extents = () => Promise.reject(new LogError("LOG_UNAVAILABLE", "No broker."));
  await writer.put(item);
  await writer.close();
  await store.ingest({ sources: [source] });
  expect(await store.contents()).toEqual({ k0: "written" });
});
