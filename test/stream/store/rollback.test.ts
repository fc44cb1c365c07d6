import { describe, expect, test } from "@jest/globals";
import {
  beginPush,
  finishPush,
  ingest,
  LogError,
  mirrorStore,
  openStoreWriter,
  push,
  readStore,
  rollbackStore,
  updateStore,
  waitForPush,
  writeTask,
} from "../../../src/stream/index.js";
import { altered } from "../../support/altered.js";
import { project } from "../../support/project.js";
import { rawMessages } from "../topic.js";
import { following, gated, until } from "../mirror/support.js";
import { intercepted } from "../replica/support.js";
import { logWithStore, newLog, running, servedIn, User, users } from "./support.js";

const key = { key: "id" };
const HYBRID = { hybrid: { rewindMillis: 3_600_000 } };
const folder = () => project().path("data");
const serves = (data, records) =>
  until(async () => JSON.stringify(await servedIn(data).catch(() => [])) === JSON.stringify(records));
const statesOf = async (log) =>
  (await readStore(log, "users")).versions.map(
    ({ version, status, rolledBack }) => `${version} ${status}${rolledBack ? ", rolled back" : ""}`,
  );

/** Version N has N records. */
async function served(versions, options = {}) {
  const [log, data] = [await logWithStore(options), folder()];
  for (let version = 1; version <= versions; version++) {
    await push(log, "users", users(version), key);
    await ingest(log, "users", data);
  }
  return { log, data };
}

async function write(log, records) {
  const writer = await openStoreWriter(log, "users", User);
  for (const record of records) await writer.put(record);
  await writer.close();
}

test("a replica that is running, one that was stopped and a new one all serve the version before", async () => {
  const { log, data: stopped } = await served(2);
  const [live, fresh] = [folder(), folder()];
  running(log, live);
  await serves(live, users(2));
  expect(await rollbackStore(log, "users")).toEqual({ from: 2, to: 1, warnings: [] });
  await serves(live, users(1));
  for (const data of [stopped, fresh]) {
    await ingest(log, "users", data);
    expect(await servedIn(data)).toEqual(users(1));
  }
  expect(await statesOf(log)).toEqual(["1 READY", "2 READY, rolled back"]);
});

test("it goes back step by step or to a named version, and forward again", async () => {
  const { log, data } = await served(4, { retainedVersionCount: 4 });
  for (const [to, expected] of [
    [undefined, 3],
    [undefined, 2],
    [3, 3],
    [3, 3],
    [1, 1],
    [4, 4],
    [undefined, 1],
  ]) {
    expect((await rollbackStore(log, "users", { to })).to).toBe(expected);
    await ingest(log, "users", data);
    expect(await servedIn(data)).toEqual(users(expected));
  }
});

test("the version is kept while it is served, and the bad one is never the way back", async () => {
  const { log, data } = await served(2);
  await rollbackStore(log, "users");
  await updateStore(log, "users", { retainedVersionCount: 1 });
  await expect(push(log, "users", [{ id: "bad" }], key)).rejects.toMatchObject({ code: "BAD_RECORD" });
  await ingest(log, "users", data);
  expect(await statesOf(log)).toEqual(["1 READY", "2 READY, rolled back", "3 FAILED"]);
  await updateStore(log, "users", { retainedVersionCount: 2 });
  const { replaces } = await push(log, "users", users(4), key);
  await ingest(log, "users", data);
  expect([replaces.storeVersion, await statesOf(log)]).toEqual([1, ["1 READY", "4 READY"]]);
  expect(await rollbackStore(log, "users")).toMatchObject({ from: 4, to: 1 });
});

test("a version that cannot be served is refused, and nothing changes", async () => {
  const { log } = await served(3);
  await beginPush(log, "users", key);
  const refusal = (text) => ({ code: "NO_SUCH_VERSION", message: expect.stringContaining(text) });
  await expect(rollbackStore(log, "users", { to: 1 })).rejects.toMatchObject(refusal("v1 was retired"));
  await expect(rollbackStore(log, "users", { to: 4 })).rejects.toMatchObject(refusal("v4 is PUSHING"));
  await expect(rollbackStore(log, "users", { to: 5 })).rejects.toMatchObject(refusal("v5 does not exist"));
  await expect(rollbackStore(log, "users", { adminVersion: 3 })).rejects.toMatchObject({
    code: "ADMIN_VERSION_TOO_OLD",
  });
  await log.deleteTopic("avrolve.users.v2");
  await expect(rollbackStore(log, "users")).rejects.toMatchObject(refusal("is gone"));
  expect((await readStore(log, "users")).servingVersion).toBe(3);
  await expect(rollbackStore((await served(1)).log, "users")).rejects.toMatchObject(refusal("no ready version before"));
});

test("two rollbacks at once go back one version", async () => {
  const { log } = await served(3, { retainedVersionCount: 3 });
  const outcomes = await Promise.all([rollbackStore(log, "users"), rollbackStore(log, "users")]);
  expect(outcomes.map(({ to }) => to)).toEqual([2, 2]);
});

test("a push under way goes on, with a warning, and one that was rolled back says so", async () => {
  const { log, data } = await served(1);
  const bad = await push(log, "users", users(2), key);
  await ingest(log, "users", data);
  const ticket = await beginPush(log, "users", key);
  expect((await rollbackStore(log, "users")).warnings).toEqual([expect.stringContaining("v3 is under way")]);
  await expect(waitForPush(log, bad)).rejects.toMatchObject({ code: "PUSH_ROLLED_BACK" });
  await writeTask(log, ticket, 0, users(3));
  await finishPush(log, ticket);
  await ingest(log, "users", data);
  expect(await servedIn(data)).toEqual(users(3));
});

test("a hybrid version comes back with the writes made since, and takes further ones", async () => {
  const { log, data } = await served(2, HYBRID);
  await write(log, users(2, 10));
  await ingest(log, "users", data);
  await write(log, users(1, 12));
  await rollbackStore(log, "users");
  await write(log, users(1, 13));
  for (const each of [data, folder()]) {
    await ingest(log, "users", each);
    expect(await servedIn(each)).toEqual([...users(1), ...users(4, 10)]);
  }
});

describe.each([
  ["a store", {}, []],
  ["a hybrid store", HYBRID, users(2, 10)],
])("the mirrors of %s", (_, options, later) => {
  /** The source serves v2, and has taken any later writes. */
  async function mirrored() {
    const { log: from, data: home } = await served(1, options);
    const [to, data] = [await newLog(), folder()];
    const sync = async (log = to, into = data) => {
      await ingest(from, "users", home);
      await mirrorStore(from, log, "users");
      await ingest(log, "users", into);
      return servedIn(into);
    };
    const advance = async () => {
      await push(from, "users", users(2), key);
      if (later.length > 0) await write(from, later);
      await ingest(from, "users", home);
    };
    return { from, to, home, data, sync, advance };
  }
  const [first, second] = [1, 2].map((count) => [...users(count), ...later]);

  test("follow while they run, along a chain", async () => {
    const { from, to, home, data, advance } = await mirrored();
    const [last, far] = [await newLog(), folder()];
    await mirrorStore(from, to, "users");
    await mirrorStore(to, last, "users");
    const mirrors = [following(mirrorStore, from, to, "users"), following(mirrorStore, to, last, "users")];
    await advance();
    for (const [log, into] of [
      [from, home],
      [to, data],
      [last, far],
    ])
      running(log, into);
    for (const [version, records] of [
      [2, second],
      [1, first],
      [2, second],
    ]) {
      await rollbackStore(from, "users", { to: version });
      for (const into of [data, far]) await serves(into, records);
    }
    for (const { stop } of mirrors) await stop();
    expect((await readStore(last, "users")).servingVersion).toBe(2);
  });

  test("follow when they start again, or for the first time", async () => {
    const { from, sync, advance } = await mirrored();
    await sync();
    await advance();
    expect(await sync()).toEqual(second);
    await rollbackStore(from, "users");
    expect(await sync()).toEqual(first);
    expect(await sync(await newLog(), folder())).toEqual(first);
  });

  test("never serve a push that was rolled back while they were stopped", async () => {
    const { from, sync, advance } = await mirrored();
    await sync();
    await advance();
    await rollbackStore(from, "users");
    expect(await sync()).toEqual(first);
  });

  test("copy the version again where the destination has retired it", async () => {
    const { from, to, sync, advance } = await mirrored();
    await sync();
    await updateStore(to, "users", { retainedVersionCount: 1 });
    await advance();
    await sync();
    expect(await statesOf(to)).toEqual(["2 READY"]);
    await rollbackStore(from, "users");
    expect(await sync()).toEqual(first);
    await rollbackStore(from, "users", { to: 2 });
    expect(await sync()).toEqual(second);
  });

  test("take a version that is copied again for a new one, whatever they knew of its first copy", async () => {
    const { from, to, sync, advance } = await mirrored();
    const [stale, rejecting] = [folder(), folder()];
    await sync();
    await ingest(to, "users", stale);
    const hiding = intercepted(to, (batch) => ({ ...batch, messages: batch.messages.slice(1) }));
    await expect(ingest(hiding, "users", rejecting)).rejects.toMatchObject({ name: "PushRejectedError" });
    await updateStore(to, "users", { retainedVersionCount: 1 });
    await advance();
    await sync();
    await rollbackStore(from, "users");
    await sync();
    for (const data of [stale, rejecting]) {
      await ingest(to, "users", data);
      expect(await servedIn(data)).toEqual(first);
    }
  });

  test("serve a version that they had passed over", async () => {
    const { from, sync, advance } = await mirrored();
    await advance();
    expect(await sync()).toEqual(second);
    await rollbackStore(from, "users");
    expect(await sync()).toEqual(first);
  });
});

describe("a new replica behind a mirror", () => {
  test("waits for the rolled-back version to be copied, and then for the writes that only it has", async () => {
    const [from, to, home, data] = [await logWithStore(HYBRID), await newLog(), folder(), folder()];
    for (const count of [1, 2]) await push(from, "users", users(count), key).then(() => ingest(from, "users", home));
    await write(from, users(2, 10));
    // The leader cannot reach v1, so only v2 gets these writes.
    const refusal = () => Promise.reject(new LogError("LOG_REFUSED", "No permission."));
    const extents = (topic) => (topic === "avrolve.users.v1" ? refusal() : from.extents(topic));
    await ingest(altered(from, { extents }), "users", home);
    await rollbackStore(from, "users");

    const gate = gated(to, "avrolve.users.v2");
    const mirror = following(mirrorStore, from, gate.log, "users");
    const expectWaiting = async () => {
      const events = [];
      await ingest(to, "users", data, { onEvent: (event) => events.push(event.type) });
      await expect(servedIn(data)).rejects.toMatchObject({ code: "NOTHING_SERVED" });
      expect(events).toContain("leaderless");
    };
    try {
      await until(() => gate.waiting > 0);
      await expectWaiting();
      gate.open();
      await until(async () => (await statesOf(to)).includes("2 PUSHED, rolled back"));
      await expectWaiting();
      await ingest(from, "users", home);
      running(to, data);
      await serves(data, [...users(1), ...users(2, 10)]);
    } finally {
      gate.open();
      await mirror.stop();
    }
  });

  test("does not wait for a rolled-back push that was abandoned, even along a chain", async () => {
    const { log: from, data: home } = await served(1, HYBRID);
    await beginPush(from, "users", key);
    await push(from, "users", users(3), key).then(() => ingest(from, "users", home));
    await rollbackStore(from, "users");
    const [to, last] = [await newLog(), await newLog()];
    await mirrorStore(from, to, "users");
    await mirrorStore(to, last, "users");
    for (const log of [from, to, last]) {
      const data = folder();
      await ingest(log, "users", data);
      expect(await servedIn(data)).toEqual(users(1));
    }
  });
});

test("a copy is rolled back at its source, which needs no replica of its own", async () => {
  const [from, to, data] = [await logWithStore(), await newLog(), folder()];
  const sync = () => mirrorStore(from, to, "users").then(() => ingest(to, "users", data));
  for (const count of [1, 2]) await push(from, "users", users(count), key).then(sync);
  await expect(rollbackStore(to, "users")).rejects.toMatchObject({ code: "MIRRORED_STORE" });
  await expect(rollbackStore(from, "users")).rejects.toThrow("name the version with --to");
  expect(await rollbackStore(from, "users", { to: 1 })).toMatchObject({ from: null, to: 1 });
  await sync();
  expect(await servedIn(data)).toEqual(users(1));
});

describe("a retained version whose topic", () => {
  const TOPIC = "avrolve.users.v1";
  const remake = async (log, partitions = 3) => {
    await log.deleteTopic(TOPIC);
    await log.createTopic(TOPIC, { partitions, maxMessageBytes: 1_000_000 });
  };
  const refill = async (log, from, count) => {
    const all = await Promise.all([0, 1, 2].map((partition) => rawMessages(log, from, partition)));
    await remake(log);
    for (const [partition, messages] of all.entries()) await log.append(TOPIC, partition, messages.slice(0, count));
  };

  test.each([
    ["is gone", (log) => log.deleteTopic(TOPIC)],
    ["has lost its beginning", (log) => log.trim(TOPIC, new Map([[2, 1]]))],
    ["has lost messages", remake],
    ["has lost messages", (log) => remake(log, 1)],
    ["has lost messages", (log) => refill(log, TOPIC, 3)],
    ["holds other data", (log) => refill(log, "avrolve.users.v2")],
  ])("%s is warned of in the status, and refused (%#)", async (words, harm) => {
    const log = await logWithStore();
    for (let count = 0; count < 2; count++) {
      await push(log, "users", users(30), { key: "id" });
      await ingest(log, "users", project().path("data"));
    }
    const warnings = async () => (await readStore(log, "users")).versions.map((version) => version.warnings);
    expect(await warnings()).toEqual([[], []]);
    await harm(log);
    const message = expect.stringContaining(words);
    await expect(rollbackStore(log, "users")).rejects.toMatchObject({ code: "NO_SUCH_VERSION", message });
    expect(await warnings()).toEqual([[message], []]);
  });
});
