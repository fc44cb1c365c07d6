// The admin topic as it ages: what it costs to read, and what is left once it has lost its beginning.
import { describe, expect, test } from "@jest/globals";
import {
  abortPush,
  beginPush,
  createStore,
  deleteStore,
  ingest,
  listStores,
  LogError,
  push,
  readStore,
  repairStores,
  rollbackStore,
  updateStore,
} from "../../../src/stream/index.js";
import { NO_TOPIC_ID } from "../../../src/stream/log/checks.js";
import { Admin } from "../../../src/stream/store/admin/admin.js";
import { SNAPSHOT_EVERY } from "../../../src/stream/store/admin/reader.js";
import { unpackSnapshot } from "../../../src/stream/store/admin/snapshots.js";
import { ADMIN_TOPIC, SNAPSHOT_TOPIC } from "../../../src/stream/store/names.js";
import { altered } from "../../support/altered.js";
import { project } from "../../support/project.js";
import { rawMessages } from "../topic.js";
import { logWithStore, newLog, report, servedIn, users, userWith } from "./support.js";

const key = { key: "id" };
const LOST = { code: "ADMIN_HISTORY_LOST" };
const create = (log, name) => createStore(log, name, { schema: userWith(), partitions: 3 });
const endOf = async (log) => (await log.extents(ADMIN_TOPIC))[0].end;
const trim = async (log, before) => log.trim(ADMIN_TOPIC, new Map([[0, before ?? (await endOf(log))]]));
/** As a build that writes no snapshots has it, or a process without the right to. */
const withoutSnapshots = (log) =>
  altered(log, {
    append: (topic, ...rest) => (topic === SNAPSHOT_TOPIC ? Promise.reject(new Error()) : log.append(topic, ...rest)),
  });

async function messagesReadBy(log, work) {
  let count = 0;
  const read = (topic, ...rest) => {
    const reader = log.read(topic, ...rest);
    async function* batches() {
      for await (const batch of reader) yield ((count += batch.messages.length), batch);
    }
    return topic.startsWith(ADMIN_TOPIC) ? { ...reader, [Symbol.asyncIterator]: batches } : reader;
  };
  await work(altered(log, { read }));
  return count;
}

async function churn(log, name, rounds) {
  for (let round = 0; round < rounds; round++) {
    await updateStore(log, name, { maxShrinkPercent: round });
    await report(log, await push(log, name, users(1), key));
  }
}

describe("the cost of the admin topic", () => {
  test("does not grow with another store's history", async () => {
    const log = await logWithStore();
    await create(log, "busy");
    const costs = async () => [
      await messagesReadBy(log, (counted) => readStore(counted, "users")),
      await messagesReadBy(log, (counted) => push(counted, "users", users(1), key)),
    ];
    await churn(log, "busy", 3);
    const before = await costs();
    await churn(log, "busy", 15);
    expect(await endOf(log)).toBeGreaterThan(200);
    for (const [at, cost] of (await costs()).entries()) expect(cost).toBeLessThanOrEqual(before[at]);
  });

  test("is paid once where the writers left no snapshot", async () => {
    const log = await logWithStore();
    await churn(withoutSnapshots(log), "users", 20);
    const cost = () => messagesReadBy(log, (counted) => readStore(counted, "users"));
    expect(await cost()).toBeGreaterThan(SNAPSHOT_EVERY);
    expect(await cost()).toBeLessThan(10);
  });

  test("in snapshots does not grow with pushes, failures, rollbacks or deletions", async () => {
    const log = await logWithStore();
    const sizeAfter = async (rounds) => {
      for (let round = 0; round < rounds; round++) {
        await churn(log, "users", 2);
        await rollbackStore(log, "users");
        await create(log, "brief");
        await deleteStore(log, "brief");
      }
      for (let round = 0; round < Math.max(rounds, 11); round++)
        await abortPush(log, await beginPush(log, "users", key), "No");
      await push(log, "users", users(1), key);
      const snapshots = await rawMessages(log, SNAPSHOT_TOPIC);
      const { catalog } = unpackSnapshot(snapshots.at(-1).value, await log.id());
      const { store, definition } = catalog.entry("users");
      const lists = [store.versions, store.rollback.rolledBackVersions, definition, catalog.entry("brief").deletions];
      return [snapshots, ...lists].map(({ length }) => length);
    };
    expect(await sizeAfter(18)).toEqual(await sizeAfter(3));
  });
});

test("a snapshot forgets writers that were killed, and one that was only silent is still heard", async () => {
  const log = await logWithStore();
  const update = (admin, partitionCount) =>
    admin.issue("users", { type: "UpdateStore", value: { changedSettings: [], settings: {}, partitionCount } });
  const checkpointAfter = async (kills) => {
    for (let kill = 0; kill < kills; kill++) await update(await Admin.open(log), 4);
    await updateStore(log, "users", { partitions: 5 });
    return unpackSnapshot((await rawMessages(log, SNAPSHOT_TOPIC)).at(-1).value, await log.id()).checkpoint.length;
  };
  const silent = await Admin.open(log);
  await update(silent, 2);
  const size = await checkpointAfter(100);
  expect(await checkpointAfter(50)).toBeLessThan(1.1 * size);
  await update(silent, 7);
  expect((await readStore(log, "users")).partitions).toBe(7);
});

test("a command that has lost its log does not try it again for a snapshot", async () => {
  const log = await logWithStore();
  let [isDown, attempts] = [false, 0];
  const extents = (topic) =>
    isDown ? (attempts++, Promise.reject(new LogError("LOG_UNAVAILABLE", "Gone."))) : log.extents(topic);
  const admin = await Admin.open(altered(log, { extents }));
  await admin.issue("users", { type: "UpdateStore", value: { changedSettings: [], settings: {}, partitionCount: 2 } });
  isDown = true;
  await expect(admin.catchUp()).rejects.toThrow("Gone.");
  await admin.close();
  expect(attempts).toBe(1);
});

test("a snapshot gives the same stores as the whole topic, and one that is damaged is passed over", async () => {
  const log = await logWithStore({ hybrid: { rewindMillis: 1000 } });
  await churn(log, "users", 4);
  await rollbackStore(log, "users");
  const entry = async () => (await Admin.open(withoutSnapshots(log))).entry("users");
  const fromSnapshot = await entry();
  const { key: foldKey, value } = (await rawMessages(log, SNAPSHOT_TOPIC)).at(-1);
  await log.append(SNAPSHOT_TOPIC, 0, [{ key: foldKey, value: value.slice(0, -9), headers: [] }]);
  expect(await entry()).toEqual(fromSnapshot);
  await log.deleteTopic(SNAPSHOT_TOPIC);
  expect(await entry()).toEqual(fromSnapshot);
});

describe("an admin topic that has lost its beginning", () => {
  async function served() {
    const [log, data] = [await logWithStore(), project().path("data")];
    await push(log, "users", users(5), key);
    await ingest(log, "users", data);
    return { log, data };
  }

  async function pushAndServe(log, data, storeVersion) {
    expect(await push(log, "users", users(7), key)).toMatchObject({ storeVersion });
    await ingest(log, "users", data);
    expect(await servedIn(data)).toEqual(users(7));
  }

  test.each([1, 4, 7, undefined])("stops each command until a repair, which keeps all (offset %s)", async (before) => {
    const { log, data } = await served();
    const stores = await listStores(log);
    await trim(log, before);
    await expect(readStore(log, "users")).rejects.toThrow(/retention\.ms.*avrolve store repair/);
    for (const work of [() => listStores(log), () => create(log, "users"), () => ingest(log, "users", data)])
      await expect(work()).rejects.toMatchObject(LOST);
    const found = { faults: [LOST], stores: { kept: ["users"], outdated: [], lost: [] } };
    expect(await repairStores(log)).toMatchObject(found);
    await expect(listStores(log)).rejects.toMatchObject(LOST);
    expect(await repairStores(log, { skip: true })).toMatchObject(found);
    expect(await repairStores(log)).toEqual({ faults: [], stores: null });
    expect(await listStores(log)).toEqual(stores);
    await pushAndServe(log, data, 2);
    await log.deleteTopic(SNAPSHOT_TOPIC);
    expect((await readStore(log, "users")).servingVersion).toBe(2);
  });

  test("is reported and repaired again when it loses more", async () => {
    const { log, data } = await served();
    for (let loss = 0; loss < 2; loss++) {
      await trim(log);
      await expect(listStores(log)).rejects.toMatchObject(LOST);
      expect((await repairStores(log, { skip: true })).stores.kept).toEqual(["users"]);
    }
    await pushAndServe(log, data, 2);
  });

  test("keeps the settings of a store that changed after the last snapshot, and takes no replica back", async () => {
    const { log, data } = await served();
    await push(withoutSnapshots(log), "users", users(6), key);
    await ingest(withoutSnapshots(log), "users", data);
    await create(withoutSnapshots(log), "late");
    await push(withoutSnapshots(log), "late", users(1), key);
    await trim(log);
    expect((await repairStores(log, { skip: true })).stores).toEqual({ kept: [], outdated: ["users"], lost: ["late"] });
    await ingest(log, "users", data);
    expect(await servedIn(data)).toEqual(users(6));
    await pushAndServe(log, data, 3);
  });

  test("without a snapshot keeps the later stores, and frees a lost one's name only with its topics", async () => {
    const { log, data } = await served();
    const before = await endOf(log);
    await create(log, "late");
    await log.deleteTopic(SNAPSHOT_TOPIC);
    await trim(log, before);
    expect((await repairStores(log, { skip: true })).stores).toEqual({ kept: ["late"], outdated: [], lost: ["users"] });
    await expect(create(log, "users")).rejects.toThrow("avrolve store delete users");
    expect(await servedIn(data)).toEqual(users(5));
    await deleteStore(log, "users");
    await create(log, "users");
    await pushAndServe(log, project().path("data"), 1);
  });
});

describe("an admin topic that was deleted", () => {
  const remake = (log) => log.createTopic(ADMIN_TOPIC, { partitions: 1, maxMessageBytes: 1_000_000 });
  const withoutIds = (log) => altered(log, { topicId: async (topic) => (await log.topicId(topic)) && NO_TOPIC_ID });

  async function deleted(wrap = (log) => log) {
    const [log, data] = [wrap(await logWithStore()), project().path("data")];
    await push(log, "users", users(5), key);
    await ingest(log, "users", data);
    const [stores, messages] = [await listStores(log), await rawMessages(log, ADMIN_TOPIC)];
    await log.deleteTopic(ADMIN_TOPIC);
    return { log, data, stores, messages };
  }

  test.each([
    ["for good", () => undefined, undefined],
    ["and made again", remake, undefined],
    ["and made again where topics have no ids", remake, withoutIds],
  ])("%s stops each command until it is repaired from the snapshot", async (_, after, wrap) => {
    const { log, data, stores } = await deleted(wrap);
    await after(log);
    await expect(readStore(log, "users")).rejects.toThrow(/avrolve store repair.*start afresh.*store delete/);
    for (const work of [() => listStores(log), () => create(log, "other"), () => ingest(log, "users", data)])
      await expect(work()).rejects.toMatchObject(LOST);
    const found = { faults: [LOST], stores: { kept: [], outdated: ["users"], lost: [] } };
    expect(await repairStores(log)).toMatchObject(found);
    await expect(listStores(log)).rejects.toMatchObject(LOST);
    expect(await repairStores(log, { skip: true })).toMatchObject(found);
    expect(await repairStores(log)).toEqual({ faults: [], stores: null });
    expect(await listStores(log)).toEqual(stores);
    await push(log, "users", users(7), key);
    await ingest(log, "users", data);
    expect(await servedIn(data)).toEqual(users(7));
    await log.deleteTopic(SNAPSHOT_TOPIC);
    expect((await readStore(log, "users")).servingVersion).toBe(2);
  });

  test("is repaired a second time, also by one who cannot write a snapshot, and its names can be freed", async () => {
    const { log } = await deleted();
    await repairStores(log, { skip: true });
    await log.deleteTopic(ADMIN_TOPIC);
    await expect(listStores(log)).rejects.toMatchObject(LOST);
    await repairStores(withoutSnapshots(log), { skip: true });
    await deleteStore(withoutSnapshots(log), "users");
    await create(log, "users");
    expect(await push(log, "users", users(1), key)).toMatchObject({ storeVersion: 1 });
  });

  test("keeps the stores that a build without snapshots has made since", async () => {
    const { log } = await deleted();
    const blind = altered(withoutSnapshots(log), {
      extents: async (topic) => (topic === SNAPSHOT_TOPIC ? undefined : log.extents(topic)),
    });
    await create(blind, "late");
    await expect(listStores(log)).rejects.toMatchObject(LOST);
    expect((await repairStores(log, { skip: true })).stores).toEqual({ kept: ["late"], outdated: ["users"], lost: [] });
    expect((await listStores(log)).map(({ name }) => name)).toEqual(["late", "users"]);
  });

  test("needs no repair once all its messages are put back", async () => {
    const { log, stores, messages } = await deleted();
    await remake(log);
    await log.append(ADMIN_TOPIC, 0, messages);
    expect(await listStores(log)).toEqual(stores);
  });

  test("and put back from a copy that lacks a store vouches for none", async () => {
    const log = await logWithStore();
    const messages = await rawMessages(log, ADMIN_TOPIC);
    await create(log, "late");
    await log.deleteTopic(ADMIN_TOPIC);
    await remake(log);
    await log.append(ADMIN_TOPIC, 0, messages);
    expect((await repairStores(log, { skip: true })).stores).toEqual({
      kept: [],
      outdated: ["late", "users"],
      lost: [],
    });
    expect(await listStores(log)).toHaveLength(2);
  });

  test("with its snapshots leaves topics that no new push writes into", async () => {
    const { log } = await deleted();
    await log.deleteTopic(SNAPSHOT_TOPIC);
    await log.createTopic("avrolve.users.v2", { partitions: 3, maxMessageBytes: 1000 });
    await log.append("avrolve.users.v2", 1, [{ key: null, value: Uint8Array.of(1), headers: [] }]);
    const extents = () => Promise.all([1, 2].map((number) => log.extents(`avrolve.users.v${number}`)));
    const before = await extents();
    await create(log, "users");
    const refusal = { code: "FOREIGN_PUSH", message: expect.stringContaining("avrolve store delete users") };
    await expect(push(log, "users", users(1), key)).rejects.toMatchObject(refusal);
    await expect(beginPush(log, "users", { ...key, job: "night", tasks: 2 })).rejects.toMatchObject(refusal);
    expect(await extents()).toEqual(before);
    expect((await readStore(log, "users")).versions.map(({ status }) => status)).toEqual(["FAILED", "FAILED"]);
    expect(await push(log, "users", users(1), key)).toMatchObject({ storeVersion: 3 });
  });
});

test("a push whose own start is damaged is not taken for another store's", async () => {
  const log = await newLog();
  await create(log, "users");
  const damage = (message, at) =>
    at === 1 ? { ...message, value: Buffer.from(message.value).fill(7, 8, 12) } : message;
  const append = (topic, partition, messages) =>
    log.append(topic, partition, topic === "avrolve.users.v1" ? messages.map(damage) : messages);
  const job = { ...key, job: "night", tasks: 2 };
  const ticket = await beginPush(altered(log, { append }), "users", job);
  expect(await beginPush(log, "users", job)).toEqual(ticket);
});
