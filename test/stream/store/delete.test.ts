import { describe, expect, test } from "@jest/globals";
import {
  beginPush,
  createStore,
  deleteStore,
  finishPush,
  ingest,
  listStores,
  mirrorStore,
  openStoreWriter,
  push,
  readStore,
  updateStore,
  waitForPush,
  writeTask,
} from "../../../src/stream/index.js";
import { altered } from "../../support/altered.js";
import { project } from "../../support/project.js";
import { following, until } from "../mirror/support.js";
import { logWithStore, newLog, running, servedIn, User, users, userWith } from "./support.js";

const key = { key: "id" };
const HYBRID = { hybrid: { rewindMillis: 3_600_000 } };
const GONE = { code: "NO_SUCH_STORE" };
const folder = () => project().path("data");
const create = (log, options = {}, name = "users") =>
  createStore(log, name, { schema: userWith(), partitions: 3, ...options });
const topicsOf = async (log) =>
  (await log.topicsStartingWith("")).filter((topic) => !topic.startsWith("avrolve.admin"));

async function write(log, records, options = {}) {
  const writer = await openStoreWriter(log, "users", User, options);
  for (const record of records) await writer.put(record);
  await writer.close();
}

async function servedBy(log, data = folder()) {
  await ingest(log, "users", data);
  return servedIn(data);
}

test("every topic of the store goes, at the source and at a mirror's destination, and no other", async () => {
  const [from, to] = [await logWithStore(HYBRID), await newLog()];
  for (const name of ["users2", "mirror"]) {
    await create(from, {}, name);
    await push(from, name, users(1), key);
    await mirrorStore(from, to, name);
  }
  await from.createTopic("users", { partitions: 1, maxMessageBytes: 1000 });
  const others = [await topicsOf(from), await topicsOf(to)];
  await push(from, "users", users(5), key);
  await write(from, users(1, 5));
  await mirrorStore(from, to, "users");
  for (const log of [from, to]) {
    const replica = running(log, folder(), { group: "g" });
    await until(async () => (await log.extents("avrolve.users.replicas")) && log.extents("avrolve.users.group.g"));
    await replica.stop();
    await deleteStore(log, "users");
  }
  expect([await topicsOf(from), await topicsOf(to)]).toEqual(others);
  expect((await listStores(to)).map(({ name }) => name)).toEqual(["mirror", "users2"]);
  await expect(readStore(from, "users")).rejects.toMatchObject({ ...GONE, message: expect.stringMatching(/deleted/) });
  await expect(deleteStore(from, "users")).rejects.toMatchObject(GONE);
  await deleteStore(to, "mirror");
  await mirrorStore(from, to, "users2");
  expect(await topicsOf(to)).toHaveLength(others[1].length / 2);
});

test("the name is used again, with nothing of the old store", async () => {
  const [log, data] = [await logWithStore({ ...HYBRID, maxShrinkPercent: 1 }), folder()];
  await push(log, "users", users(5), key);
  await write(log, users(1, 5));
  await ingest(log, "users", data);
  await deleteStore(log, "users");
  expect(await create(log, { ...HYBRID, partitions: 2 })).toMatchObject({ versions: [], maxShrinkPercent: null });
  expect(await push(log, "users", users(1, 50), key)).toMatchObject({ storeVersion: 1, replaces: null });
  expect([await servedBy(log), await servedBy(log, data)]).toEqual([users(1, 50), users(1, 50)]);
});

test("a ticket of the old store writes nothing to the new one", async () => {
  const log = await logWithStore();
  const old = await beginPush(log, "users", { ...key, job: "nightly" });
  await deleteStore(log, "users");
  await create(log);
  await expect(writeTask(log, old, 0, users(5))).rejects.toMatchObject(GONE);
  const ticket = await beginPush(log, "users", { ...key, job: "nightly" });
  await expect(writeTask(log, old, 0, users(5))).rejects.toMatchObject(GONE);
  await writeTask(log, ticket, 0, users(1, 50));
  await expect(finishPush(log, old)).rejects.toMatchObject(GONE);
  await finishPush(log, ticket);
  expect(await servedBy(log)).toEqual(users(1, 50));
  await expect(waitForPush(log, old)).rejects.toMatchObject(GONE);
});

test.each([0, 100_000])("a push that had written %i records adds nothing to the new store", async (count) => {
  const log = await logWithStore();
  async function* records() {
    yield* users(count);
    await deleteStore(log, "users");
    await create(log);
    await push(log, "users", users(1, 50), key);
    yield* users(5);
  }
  await expect(push(log, "users", records(), key)).rejects.toMatchObject(GONE);
  expect(await servedBy(log)).toEqual(users(1, 50));
});

test("a writer of the old store adds nothing to the new one", async () => {
  const log = await logWithStore(HYBRID);
  await push(log, "users", users(1), key);
  const writer = await openStoreWriter(log, "users", User);
  await deleteStore(log, "users");
  await create(log, HYBRID);
  await push(log, "users", users(1, 50), key);
  await write(log, users(1, 51));
  await expect(writer.put(users(1, 7)[0]).then(() => writer.flush())).rejects.toMatchObject(GONE);
  expect(await servedBy(log)).toEqual(users(2, 50));
});

test("a deletion that was cut short holds the name until it is run again", async () => {
  const log = await logWithStore();
  await push(log, "users", users(1), key);
  const broken = altered(log, { deleteTopic: () => Promise.reject(new Error("Cut.")) });
  await expect(deleteStore(broken, "users")).rejects.toThrow("Cut.");
  await expect(create(log)).rejects.toThrow("avrolve store delete users --yes");
  await deleteStore(log, "users");
  expect(await topicsOf(log)).toEqual([]);
  await create(log);
});

test("other sources lose their real-time topics, and must be given or declared lost", async () => {
  const [log, east, west] = [await logWithStore(HYBRID), await newLog(), await newLog()];
  const ids = await Promise.all([log, east, west].map((each) => each.id()));
  await updateStore(log, "users", { hybrid: { sourceLogIds: ids } });
  await push(log, "users", users(1), key);
  await write(log, users(1, 5), { source: east });
  await expect(deleteStore(log, "users", { sources: [east] })).rejects.toMatchObject({ code: "SOURCES_MISSING" });
  await readStore(log, "users");
  await deleteStore(log, "users", { sources: [east], lostSourceLogIds: [ids[2]] });
  expect([await topicsOf(log), await topicsOf(east)]).toEqual([[], []]);
});

test("a mirror leaves the copy of a deleted store, and copies its successor once that copy is deleted", async () => {
  const [from, to, data] = [await logWithStore(), await newLog(), folder()];
  await push(from, "users", users(50), key);
  await mirrorStore(from, to, "users");
  await ingest(to, "users", data);
  const refused = expect(following(mirrorStore, from, to, "users").done).rejects.toThrow("does not delete its copy");
  await deleteStore(from, "users");
  await refused;
  await create(from);
  await push(from, "users", users(1, 50), key);
  await expect(mirrorStore(from, to, "users")).rejects.toThrow("avrolve store delete users --yes");
  expect(await servedBy(to, data)).toEqual(users(50));
  await deleteStore(to, "users");
  await mirrorStore(from, to, "users");
  expect(await servedBy(to, data)).toEqual(users(1, 50));
});

test("a mirror whose copy is deleted stops, and when it is started again copies afresh", async () => {
  const [from, to, data] = [await logWithStore(), await newLog(), folder()];
  await push(from, "users", users(50), key);
  const mirror = following(mirrorStore, from, to, "users");
  await until(() => mirror.events.some(({ type }) => type === "pushMirrored"));
  await ingest(to, "users", data);
  await Promise.all([expect(mirror.done).rejects.toMatchObject(GONE), deleteStore(to, "users")]);
  expect([await listStores(to), await topicsOf(to)]).toEqual([[], []]);
  await mirrorStore(from, to, "users");
  expect(await servedBy(to, data)).toEqual(users(50));
});

describe("the writes that a lost source still holds", () => {
  const OLD = { code: "FOREIGN_WRITES", message: expect.stringContaining("--discard-old-writes") };

  async function lost() {
    const [log, far] = [await newLog(), await newLog()];
    const sourceLogIds = [await log.id(), await far.id()];
    await create(log, { hybrid: { ...HYBRID.hybrid, sourceLogIds } });
    await push(log, "users", users(1), key);
    await write(log, users(1, 5), { source: far });
    await deleteStore(log, "users", { lostSourceLogIds: [await far.id()] });
    return { log, far, sourceLogIds };
  }

  test.each([
    ["is created with it", async () => undefined, create],
    ["adds it later", (log) => create(log, HYBRID), (log, options) => updateStore(log, "users", options)],
  ])("are not served by a new store that %s", async (_, prepare, change) => {
    const { log, far, sourceLogIds } = await lost();
    await prepare(log);
    await expect(change(log, { hybrid: { ...HYBRID.hybrid, sourceLogIds } })).rejects.toMatchObject({
      code: "SOURCES_MISSING",
    });
    await expect(change(log, { ...HYBRID, sources: [far] })).rejects.toMatchObject(OLD);
    await change(log, { ...HYBRID, sources: [far], discardOldWrites: true });
    await push(log, "users", users(1, 50), key);
    await write(log, users(1, 51), { source: far });
    // Its own writes stay, even where the source is taken away and named again.
    await updateStore(log, "users", { hybrid: { sourceLogIds: [await log.id()] } });
    await updateStore(log, "users", { sources: [far], discardOldWrites: true });
    const data = folder();
    await ingest(log, "users", data, { sources: [far] });
    expect(await servedIn(data)).toEqual(users(2, 50));
  });

  test("are not served by a store of that log either", async () => {
    const { far } = await lost();
    await expect(create(far, HYBRID)).rejects.toMatchObject(OLD);
    await create(far);
    await expect(updateStore(far, "users", HYBRID)).rejects.toMatchObject(OLD);
  });

  test("are never discarded while a store of that log takes them", async () => {
    const [log, far] = [await newLog(), await logWithStore(HYBRID)];
    await push(far, "users", users(1), key);
    await write(far, users(1, 1));
    await expect(create(log, { ...HYBRID, sources: [far], discardOldWrites: true })).rejects.toMatchObject({
      code: "FOREIGN_WRITES",
    });
    expect(await servedBy(far)).toEqual(users(2));
  });
});
