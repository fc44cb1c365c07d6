import { expect, test } from "@jest/globals";
import { LogError, mirrorStore, mirrorTopic, push, readStore } from "../../../src/stream/index.js";
import { altered } from "../../support/altered.js";
import { logWithStore, newLog, users } from "../store/support.js";
import { following, gated, numbered, until } from "./support.js";

const key = { key: "id" };
const V2 = "avrolve.users.v2";
const reportIn = async (log) => (await readStore(log, "users")).mirror;
const lagsOf = ({ events }) => events.filter(({ type }) => type === "mirrorLag");

test("a copy's status has the mirror's lag, while it is stuck and once it has caught up", async () => {
  const [from, to] = [await logWithStore(), await newLog()];
  await push(from, "users", users(5), key);
  const began = new Date();
  await mirrorStore(from, to, "users");
  const first = await reportIn(to);
  expect([await reportIn(from), first]).toMatchObject([null, { source: from.name, lagMessages: 0 }]);
  expect(first.completeAsOf >= began).toBe(true);

  await push(from, "users", users(50), key);
  const lagMessages = (await from.extents(V2)).reduce((sum, { end }) => sum + end, 0);
  const gate = gated(to, V2);
  const mirror = following(mirrorStore, from, gate.log, "users");
  await until(async () => (await reportIn(to)).lagMessages > 0);
  expect(await reportIn(to)).toMatchObject({ lagMessages, completeAsOf: first.completeAsOf });
  gate.open();
  await until(async () => (await reportIn(to)).lagMessages === 0);
  await mirror.stop();
  expect((await reportIn(to)).completeAsOf > first.reportedAt).toBe(true);
});

test("a mirror that has lost its source goes on reporting, with the time when it last reached it", async () => {
  const [from, to] = [await logWithStore({ hybrid: { rewindMillis: 1000 } }), await newLog()];
  await push(from, "users", users(5), key);
  await mirrorStore(from, to, "users");
  let isDown = false;
  const extents = (topic) => (isDown ? Promise.reject(new LogError("LOG_UNAVAILABLE", "Gone.")) : from.extents(topic));
  const mirror = following(mirrorStore, altered(from, { extents }), to, "users");
  await until(() => lagsOf(mirror).length > 0);
  isDown = true;
  const [{ reachedSourceAt, completeAsOf }] = lagsOf(mirror);
  await until(async () => (await reportIn(to)).reportedAt - reachedSourceAt > 1000);
  await mirror.stop();
  expect(await reportIn(to)).toMatchObject({ reachedSourceAt, completeAsOf });
});

test("a topic that never stops growing is complete as of the last look that the copy has reached", async () => {
  const [from, to] = [await newLog(), await newLog()];
  await from.createTopic("a", { partitions: 1, maxMessageBytes: 100 });
  await from.append("a", 0, numbered(7));
  const gate = gated(to, "a");
  // Each look finds a message that the copy cannot have yet.
  const extents = (topic) =>
    (topic === "a" ? from.append("a", 0, numbered(1)) : Promise.resolve()).then(() => from.extents(topic));
  const mirror = following(mirrorTopic, altered(from, { extents }), gate.log, "a", { checkpointMillis: 10 });
  await until(() => lagsOf(mirror).length > 0);
  gate.open();
  await until(() => lagsOf(mirror).length > 1);
  await mirror.stop();
  const [stuck, moving] = lagsOf(mirror);
  expect([stuck.lagMessages > 7, stuck.completeAsOf]).toEqual([true, null]);
  expect(moving.completeAsOf).toBeInstanceOf(Date);
  expect(moving.lagMessages).toBeLessThan(7);
});

test("a destination that refuses the reports is mirrored to all the same, with a warning", async () => {
  const [from, to, events] = [await logWithStore(), await newLog(), []];
  await push(from, "users", users(5), key);
  const createTopic = (topic, settings) =>
    topic.endsWith(".mirror") ? Promise.reject(new LogError("LOG_REFUSED", "No.")) : to.createTopic(topic, settings);
  await mirrorStore(from, altered(to, { createTopic }), "users", { onEvent: (event) => events.push(event) });
  expect(events.at(-1)).toMatchObject({ type: "retry", error: { message: "No." } });
  expect(await readStore(to, "users")).toMatchObject({ mirror: null, versions: [{ status: "PUSHED" }] });
});
