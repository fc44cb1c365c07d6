// A replica behind a mirror serves what the source does, or says why not.
import { expect, test } from "@jest/globals";
import {
  abortPush,
  beginPush,
  ingest,
  mirrorStore,
  openStoreWriter,
  push,
  readStore,
  rollbackStore,
  writeTask,
} from "../../../src/stream/index.js";
import { altered } from "../../support/altered.js";
import { project } from "../../support/project.js";
import { logWithStore, newLog, report, servedIn, User, users } from "../store/support.js";

const key = { key: "id" };

async function world(options = {}) {
  const [from, to] = [await logWithStore({ hybrid: { rewindMillis: 3_600_000 }, ...options }), await newLog()];
  const { path } = project();
  const lead = () => ingest(from, "users", path("home"));
  /** Gives what the destination's replica serves. */
  const sync = async (through = to) => {
    await mirrorStore(from, through, "users");
    await ingest(to, "users", path("data"));
    return servedIn(path("data"));
  };
  const write = async (records) => {
    const writer = await openStoreWriter(from, "users", User);
    for (const record of records) await writer.put(record);
    await writer.close();
    await lead();
  };
  return { from, to, path, lead, sync, write, push: (count) => push(from, "users", users(count), key) };
}

/** A route that loses one version's partition 0. */
const losing = (log, number) =>
  altered(log, {
    append: async (topic, partition, messages) => {
      if (topic !== `avrolve.users.v${number}` || partition !== 0) await log.append(topic, partition, messages);
    },
  });

test("where a push fails only at the destination, the version before gets writes for as long as it is retained", async () => {
  const w = await world();
  await w.push(1).then(w.lead);
  await w.sync();
  await w.push(20).then(w.lead);
  await expect(w.sync(losing(w.to, 2))).rejects.toMatchObject({ name: "PushRejectedError" });
  await w.write(users(1, 50));
  await expect(w.sync()).rejects.toMatchObject({ name: "PushRejectedError" });
  expect(await servedIn(w.path("data"))).toEqual([...users(1), ...users(1, 50)]);
});

test("once the source has retired the served version, the destination's status and its replica say so", async () => {
  const w = await world({ retainedVersionCount: 1 });
  await w.push(1).then(w.lead);
  await w.sync();
  await w.push(20).then(w.lead);
  await expect(w.sync(losing(w.to, 2))).rejects.toMatchObject({ name: "PushRejectedError" });
  const [served] = (await readStore(w.to, "users")).versions;
  expect(served.warnings).toEqual([expect.stringMatching(/VERSION_RETIRED: .* no more real-time writes/)]);
  const events = [];
  await ingest(w.to, "users", w.path("data"), { onEvent: (event) => events.push(event) }).catch(() => {});
  expect(events.filter(({ type }) => type === "fault")).toMatchObject([{ storeVersion: 1, code: "VERSION_RETIRED" }]);
  await w.push(3).then(w.lead);
  expect(await w.sync()).toEqual(users(3));
});

test("while the newest push has no leader, a new replica serves the ready one", async () => {
  const w = await world();
  await w.push(1).then(w.lead);
  await mirrorStore(w.from, w.to, "users");
  await ingest(w.to, "users", w.path("first"));
  await w.push(2);
  expect(await w.sync()).toEqual(users(1));
  await ingest(w.from, "users", w.path("follower"), { lead: false });
  expect(await servedIn(w.path("follower"))).toEqual(users(1));
  await w.lead();
  expect(await w.sync()).toEqual(users(2));
});

test.each([
  ["abandoned", () => undefined],
  ["aborted", (log, ticket) => abortPush(log, ticket, "No more")],
])("a push that is %s half way leaves the served version getting writes", async (_, end) => {
  const w = await world({ retainedVersionCount: 1 });
  await w.push(1).then(w.lead);
  const ticket = await beginPush(w.from, "users", { ...key, tasks: 2 });
  await writeTask(w.from, ticket, 0, users(9));
  expect(await w.sync()).toEqual(users(1));
  await end(w.from, ticket);
  await w.write(users(1, 50));
  expect(await w.sync()).toEqual([...users(1), ...users(1, 50)]);
});

test("a complete push that fails at the source before it is ready gives way to the version before", async () => {
  const w = await world();
  await w.push(1).then(w.lead);
  const ticket = await w.push(2);
  await mirrorStore(w.from, w.to, "users");
  await report(w.from, ticket, [{ partition: 0, phase: "FAILED" }]);
  const rejected = { name: "PushRejectedError" };
  await expect(w.write(users(1, 50))).rejects.toMatchObject(rejected);
  await expect(w.sync()).rejects.toMatchObject(rejected);
  expect(await servedIn(w.path("data"))).toEqual([...users(1), ...users(1, 50)]);
  expect((await readStore(w.to, "users")).versions.at(-1).failure.message).toContain("At the source");
});

test("a rollback's target that then fails at the source fails along a chain of mirrors", async () => {
  const [w, far] = [await world(), await newLog()];
  const ticket = await w.push(1);
  await w.push(2);
  await rollbackStore(w.from, "users", { to: 1 });
  const sync = () => mirrorStore(w.from, w.to, "users").then(() => mirrorStore(w.to, far, "users"));
  await sync();
  await report(w.from, ticket, [{ partition: 0, phase: "FAILED" }]);
  await sync();
  for (const log of [w.to, far]) expect((await readStore(log, "users")).versions[0].status).toBe("FAILED");
});

test("versions that were retired before they were copied are passed over", async () => {
  const w = await world({ retainedVersionCount: 1 });
  await w.push(1);
  await mirrorStore(w.from, w.to, "users");
  for (const count of [2, 3]) await w.push(count).then(w.lead);
  await w.write(users(1, 50));
  expect(await w.sync()).toEqual([...users(3), ...users(1, 50)]);
});
