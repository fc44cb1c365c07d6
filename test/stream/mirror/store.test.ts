import { expect, test } from "@jest/globals";
import { compileCodec } from "../../../src/index.js";
import {
  abortPush,
  beginPush,
  createStore,
  finishPush,
  ingest,
  mirrorStore,
  openStoreWriter,
  push,
  updateStore,
  waitForPush,
  writeTask,
} from "../../../src/stream/index.js";
import { checkpointTopic } from "../../../src/stream/mirror/checkpoints.js";
import { withAdmin } from "../../../src/stream/store/admin/admin.js";
import { versionTopic } from "../../../src/stream/store/names.js";
import { retireOldVersions } from "../../../src/stream/store/retire.js";
import { altered } from "../../support/altered.js";
import { project } from "../../support/project.js";
import { metaOf } from "../meta.js";
import { logWithStore, newLog, report, servedIn, statuses, users, userWith } from "../store/support.js";
import { contentOf, following, gated, numbered, until } from "./support.js";

const key = { key: "id" };
const [V1, V2] = [versionTopic("users", 1), versionTopic("users", 2)];
const stateOf = (log) => metaOf(log, "users").then(statuses, () => []);
const reaches = (log, ...states) => until(async () => String(await stateOf(log)) === String(states));
const retire = (log) => withAdmin(log, {}, (admin) => retireOldVersions(admin, "users"));

async function logs(options = {}) {
  return { from: await logWithStore(options), to: await newLog(), data: project().path("data") };
}

test("settings, schemas and versions are copied once, and the destination verifies by itself", async () => {
  const { from, to, data } = await logs();
  await report(from, await push(from, "users", users(50), key));
  await createStore(from, "others", { schema: userWith(), partitions: 1 });
  await updateStore(from, "users", {
    retainedVersionCount: 5,
    schema: userWith({ name: "n", type: "int", default: 0 }),
  });
  await mirrorStore(from, to, "users");
  const { valueSchemas, createdAt } = await metaOf(from, "users");
  expect(await metaOf(to, "users")).toMatchObject({ valueSchemas, createdAt, retainedVersionCount: 5 });
  expect(await stateOf(to)).toEqual(["1 PUSHED"]);
  await expect(metaOf(to, "others")).rejects.toMatchObject({ code: "NO_SUCH_STORE" });
  await ingest(to, "users", data);
  expect(await servedIn(data)).toEqual(users(50));

  await updateStore(to, "users", { retainedVersionCount: 1 });
  const before = await to.extents("avrolve.admin");
  await mirrorStore(from, to, "users");
  expect(await to.extents("avrolve.admin")).toEqual(before);
});

test("a push is complete only once the destination has acknowledged its data", async () => {
  const { from, to } = await logs();
  await push(from, "users", users(50), key);
  const gate = gated(to, V1);
  const mirror = following(mirrorStore, from, gate.log, "users", { checkpointMillis: 5 });
  await until(() => mirror.events.at(-1)?.oldest?.ageMillis > 250);
  expect(await stateOf(to)).toEqual(["1 PUSHING"]);
  gate.open();
  await reaches(to, "1 PUSHED");
  await until(() => mirror.events.some(({ type }) => type === "pushMirrored"));
  await mirror.stop();
  expect(await contentOf(to, V1)).toEqual(await contentOf(from, V1));
});

test("a push under way is copied as far as it goes, and a restart's duplicates are dropped", async () => {
  const { from, to, data } = await logs();
  const ticket = await beginPush(from, "users", { ...key, tasks: 2, job: "nightly" });
  await writeTask(from, ticket, 0, users(30));
  await mirrorStore(from, to, "users");
  expect([await stateOf(to), await contentOf(to, V1)]).toEqual([["1 PUSHING"], await contentOf(from, V1)]);
  await to.deleteTopic(checkpointTopic(await from.id(), "store users"));
  await writeTask(from, ticket, 1, users(30, 30));
  await finishPush(from, ticket);
  await mirrorStore(from, to, "users");
  let duplicates = 0;
  await ingest(to, "users", data, { onEvent: (event) => (duplicates += event.duplicates ?? 0) });
  expect(duplicates).toBeGreaterThan(30);
  expect(await servedIn(data)).toEqual(users(60));
});

test("versions that are retired, aborted, failed or deleted at the source leave nobody waiting", async () => {
  const { from, to, data } = await logs({ retainedVersionCount: 1 });
  await report(from, await push(from, "users", users(1), key));
  await report(from, await push(from, "users", users(2), key));
  await retire(from);
  await abortPush(from, await beginPush(from, "users", key), "No more");
  await report(from, await push(from, "users", users(4), key), [{ partition: 0, phase: "FAILED" }]);
  await push(from, "users", users(5), key);
  await from.deleteTopic(versionTopic("users", 5));
  await mirrorStore(from, to, "users");
  const codes = (await metaOf(to, "users")).versions.map(({ failure }) => failure?.code);
  expect(codes).toEqual(["PUSH_SUPERSEDED", undefined, "PUSH_ABORTED", "PARTITION_FAILED", "NO_SUCH_TOPIC"]);
  await ingest(to, "users", data);
  expect([await servedIn(data), await to.extents(V1)]).toEqual([users(2), undefined]);
});

test("a job's name that the source has forgotten may come again", async () => {
  const { from, to } = await logs({ retainedVersionCount: 1 });
  await beginPush(from, "users", { ...key, job: "nightly" });
  await report(from, await push(from, "users", users(2), key));
  await retire(from);
  await beginPush(from, "users", { ...key, job: "nightly" });
  await mirrorStore(from, to, "users");
  expect(await stateOf(to)).toEqual(["1 FAILED", "2 PUSHED", "3 PUSHING"]);
});

test.each(["from", "to"])("a version that is retired in mid-copy (%s) blocks and leaks nothing", async (end) => {
  const both = await logs({ retainedVersionCount: 1 });
  const { from, to, data } = both;
  await push(from, "users", users(50), key);
  const gate = gated(to, V1);
  const mirror = following(mirrorStore, from, gate.log, "users");
  await until(() => gate.waiting > 0);
  const ticket = await push(from, "users", users(7), key);
  await reaches(to, "1 PUSHING", "2 PUSHED");
  await report(both[end], ticket);
  await retire(both[end]);
  gate.open();
  if (end === "from") await reaches(to, "1 FAILED", "2 PUSHED");
  await ingest(to, "users", data);
  await push(from, "users", users(8), key);
  await reaches(to, "2 READY", "3 PUSHED");
  await mirror.stop();
  expect([await servedIn(data), await to.extents(V1)]).toEqual([users(7), undefined]);
});

test("a version that the source retires just before its copy starts is superseded, not deleted", async () => {
  const { from, to } = await logs();
  await push(from, "users", users(1), key);
  const ticket = await push(from, "users", users(2), key);
  const extents = async (topic) => {
    if (topic === V1) await report(from, ticket).then(() => retire(from));
    return from.extents(topic);
  };
  await mirrorStore(altered(from, { extents }), to, "users");
  expect((await metaOf(to, "users")).versions.map(({ failure }) => failure?.code)).toEqual([
    "PUSH_SUPERSEDED",
    undefined,
  ]);
});

test.each([
  ["retired", undefined],
  ["deleted", "NO_SUCH_TOPIC"],
])("a mirror that is stopping fails only for a topic that it still needs: %s", async (fate, code) => {
  const { from, to } = await logs();
  await push(from, "users", users(50), key);
  const gate = gated(to, V1);
  const mirror = following(mirrorStore, from, gate.log, "users");
  await until(() => gate.waiting > 0);
  const ticket = await push(from, "users", users(7), key);
  await reaches(to, "1 PUSHING", "2 PUSHED");
  const stopped = mirror.stop().catch((error) => error.code);
  await (fate === "retired" ? report(to, ticket).then(() => retire(to)) : to.deleteTopic(V1));
  gate.open();
  expect(await stopped).toBe(code);
});

test("a topic that is made just after the destination retired its version is deleted", async () => {
  const { from, to } = await logs();
  await push(from, "users", users(1), key);
  const ticket = await push(from, "users", users(2), key);
  const createTopic = async (topic, settings) => {
    if (topic === V1) await report(to, ticket).then(() => retire(to));
    await to.createTopic(topic, settings);
  };
  await mirrorStore(from, altered(to, { createTopic }), "users");
  expect([await stateOf(to), await to.extents(V1)]).toEqual([["2 READY"], undefined]);
});

test("a hybrid store's retained versions are followed after their pushes", async () => {
  const { from, to } = await logs({ hybrid: { rewindMillis: 1000 } });
  for (const count of [1, 2]) await push(from, "users", users(count), key);
  const grow = () => Promise.all([V1, V2].map((topic) => from.append(topic, 1, numbered(3))));
  const ends = (log) => Promise.all([V1, V2].map((topic) => log.extents(topic))).then(JSON.stringify);
  await mirrorStore(from, to, "users");
  await grow();
  await mirrorStore(from, to, "users");
  expect(await ends(to)).toBe(await ends(from));
  const mirror = following(mirrorStore, from, to, "users");
  await grow();
  await until(async () => (await ends(to)) === (await ends(from)));
  await mirror.stop();
});

test.each([
  [false, "deleted"],
  [true, "deleted"],
  [false, "made again"],
])(
  "a hybrid version whose source topic is gone is an error, until the next push (follow: %s, %s)",
  async (follow, fate) => {
    const { from, to } = await logs({ hybrid: { rewindMillis: 1000 } });
    await push(from, "users", users(3), key);
    await mirrorStore(from, to, "users");
    const { length: partitions } = await from.extents(V1);
    await from.deleteTopic(V1);
    if (fate === "made again") await from.createTopic(V1, { partitions, maxMessageBytes: 1000 });
    await expect(mirrorStore(from, to, "users", { follow })).rejects.toMatchObject({
      code: "NO_SUCH_TOPIC",
      message: expect.stringContaining(fate),
    });
    await push(from, "users", users(4), key);
    await mirrorStore(from, to, "users");
    expect(await stateOf(to)).toEqual(["1 PUSHED", "2 PUSHED"]);
  },
);

test("real-time writes reach a destination's replica through the source's leader", async () => {
  const { from, to, data } = await logs({ hybrid: { rewindMillis: 3_600_000 } });
  const [User, home] = [{ schema: userWith(), options: {}, ...compileCodec(userWith()) }, project().path("home")];
  await push(from, "users", users(5), key);
  for (const user of users(2, 5)) {
    const writer = await openStoreWriter(from, "users", User);
    await writer.put(user);
    await writer.close();
    await ingest(from, "users", home);
    await mirrorStore(from, to, "users");
    await ingest(to, "users", data);
    expect(await servedIn(data)).toEqual(users(user.age + 1));
  }
  expect(await contentOf(to, V1)).toEqual(await contentOf(from, V1));
  expect(await to.extents("avrolve.users.rt")).toBeUndefined();
});

test("a mirror can be mirrored", async () => {
  const [{ from, to, data }, last] = [await logs(), await newLog()];
  await push(from, "users", users(9), key);
  await mirrorStore(from, to, "users");
  await mirrorStore(to, last, "users");
  await ingest(last, "users", data);
  expect(await servedIn(data)).toEqual(users(9));
});

test("a destination store with a history of its own is refused, and left as it is", async () => {
  const { from, to } = await logs();
  await expect(mirrorStore(from, await logWithStore(), "users")).rejects.toThrow("history of its own: it was created");
  await expect(mirrorStore(from, to, "user")).rejects.toThrow("Did you mean users?");
  await mirrorStore(from, to, "users");
  await push(to, "users", users(1), key);
  for (const count of [2, 3]) await push(from, "users", users(count), key);
  await expect(mirrorStore(from, to, "users")).rejects.toThrow("its version 1 was pushed elsewhere");
  expect(await stateOf(to)).toEqual(["1 PUSHED"]);
});

test("a store is not mirrored back into its original", async () => {
  const { from, to } = await logs({ hybrid: { rewindMillis: 1000 } });
  await push(from, "users", users(5), key);
  await mirrorStore(from, to, "users");
  const ends = () => Promise.all([V1, "avrolve.admin"].map((topic) => from.extents(topic)));
  const before = await ends();
  await expect(mirrorStore(to, from, "users")).rejects.toThrow("cannot be mirrored back");
  expect(await ends()).toEqual(before);
});

test("of two mirrors that follow, one each way, the one that would copy back is refused", async () => {
  const { from, to } = await logs({ hybrid: { rewindMillis: 1000 } });
  await mirrorStore(from, to, "users");
  const [forth, back] = [following(mirrorStore, from, to, "users"), following(mirrorStore, to, from, "users")];
  // For the push or for the checkpoint, whichever it sees first.
  const refused = expect(back.done).rejects.toMatchObject({ code: "LOG_REFUSED" });
  await push(from, "users", users(5), key);
  await refused;
  await reaches(to, "1 PUSHED");
  await forth.stop();
  expect(await contentOf(to, V1)).toEqual(await contentOf(from, V1));
});

test("a copy takes no push or schema of its own, until a push takes it over", async () => {
  const { from, to, data } = await logs();
  const schema = userWith({ name: "n", type: "int", default: 0 });
  await push(from, "users", users(1), key);
  await mirrorStore(from, to, "users");
  await expect(push(to, "users", users(2), key)).rejects.toMatchObject({ code: "MIRRORED_STORE" });
  await expect(beginPush(to, "users", key)).rejects.toMatchObject({ code: "MIRRORED_STORE" });
  await expect(updateStore(to, "users", { schema })).rejects.toMatchObject({ code: "MIRRORED_STORE" });
  await mirrorStore(from, to, "users");
  await push(to, "users", users(2), { ...key, takeOver: true });
  await push(to, "users", users(3), key);
  await updateStore(to, "users", { schema });
  await ingest(to, "users", data);
  expect(await servedIn(data)).toEqual(users(3));
});

test("a copy of a hybrid store says that writes and leaders belong at the source", async () => {
  const { from, to, data } = await logs({ hybrid: { rewindMillis: 1000 } });
  const ticket = await push(from, "users", users(1), key);
  await mirrorStore(from, to, "users");
  await ingest(to, "users", data);
  const waiting = waitForPush(from, ticket, { destinations: [to], timeoutMillis: 0 });
  await expect(waiting).rejects.toThrow(/needs a leader.* on the log where it was pushed/);
  const User = { schema: userWith(), options: {}, ...compileCodec(userWith()) };
  await expect(openStoreWriter(to, "users", User)).rejects.toThrow("Write to the log that the store is mirrored from");
});

test("a copy that fails ends a mirror that follows", async () => {
  const { from, to } = await logs();
  await to.createTopic(V1, { partitions: 3, maxMessageBytes: 10 });
  await push(from, "users", users(5), key);
  await expect(mirrorStore(from, to, "users", { follow: true })).rejects.toMatchObject({ code: "MESSAGE_TOO_LARGE" });
  expect(await stateOf(to)).toEqual(["1 PUSHING"]);
});
