import { spawnSync } from "node:child_process";
import { expect, test } from "@jest/globals";
import { KafkaMessageEnvelope } from "../../../src/generated/KafkaMessageEnvelope.js";
import { abortPush, beginPush, ingest, LogError, mirrorStore, push, waitForPush } from "../../../src/stream/index.js";
import { altered } from "../../support/altered.js";
import { project, ROOT } from "../../support/project.js";
import { logWithStore, newLog, report, servedIn, users } from "../store/support.js";

const key = { key: "id" };
const failureOf = (waiting) =>
  waiting.then(
    () => Promise.reject(new Error("It verified.")),
    (error) => error,
  );
const failure = (log, code, text) => ({ destination: log.name, code, message: expect.stringMatching(text) });

/** A route that acknowledges everything, and loses each partition's records after the first few. */
function leaky(log, delivered) {
  const [seen, cut] = [new Map(), new Set()];
  const arrives = (partition, { value }) => {
    const { producerId, payload } = KafkaMessageEnvelope.deserialize(value);
    if (payload.type === "Put") seen.set(partition, (seen.get(partition) ?? 0) + 1);
    if (payload.type === "Put" && seen.get(partition) > delivered) cut.add(`${partition} ${producerId}`);
    return !cut.has(`${partition} ${producerId}`);
  };
  const append = (topic, partition, messages) =>
    log.append(
      topic,
      partition,
      topic.includes("users.v") ? messages.filter((one) => arrives(partition, one)) : messages,
    );
  return altered(log, { append });
}

test("of three destinations two are short: the push fails, names both, and they serve the version before", async () => {
  const source = await logWithStore({ partitions: 1 });
  const destinations = [await newLog(), await newLog(), await newLog()];
  const folders = destinations.map(() => project().path("data"));
  const deliver = async (routes) => {
    await Promise.all(routes.map((route) => mirrorStore(source, route, "users")));
    await Promise.allSettled(destinations.map((log, index) => ingest(log, "users", folders[index])));
  };
  const first = await push(source, "users", users(5), key);
  // The source has no replica, and the wait begins before the destinations know of the store.
  const [warnings] = await Promise.all([waitForPush(source, first, { destinations }), deliver(destinations)]);
  expect(warnings).toEqual([]);

  const second = await push(source, "users", users(30, 100), key);
  await ingest(source, "users", project().path("data"));
  const [east, west, north] = destinations;
  const waiting = failureOf(waitForPush(source, second, { destinations }));
  await deliver([leaky(east, 0), west, leaky(north, 29)]);
  const error = await waiting;
  expect(error).toMatchObject({ name: "DestinationsError", code: "PUSH_NOT_VERIFIED" });
  expect(error.failures).toEqual([
    failure(east, "RECORD_COUNT_DEFICIT", /partition 0: expected 30 records, but received 0\. v1 is still served/),
    failure(north, "RECORD_COUNT_DEFICIT", /partition 0: expected 30 records, but received 29\./),
  ]);
  expect(destinations.map(({ name }) => error.message.includes(name))).toEqual([true, false, true]);
  expect(await Promise.all(folders.map(servedIn))).toEqual([users(5), users(30, 100), users(5)]);
});

test("each destination that is silent, unreachable or no mirror is named, with its reason", async () => {
  const source = await logWithStore();
  const ticket = await push(source, "users", users(5), key);
  const [empty, idle, verified, foreign] = [await newLog(), await newLog(), await newLog(), await logWithStore()];
  for (const log of [idle, verified]) await mirrorStore(source, log, "users");
  await report(idle, ticket, [{ partition: 1 }]);
  await report(verified, ticket);
  await report(foreign, await push(foreign, "users", users(5), key));
  const down = altered(empty, {
    name: "down",
    id: () => Promise.reject(new LogError("LOG_UNAVAILABLE", "No broker.")),
  });
  const hung = altered(empty, { name: "hung", id: () => new Promise(() => undefined) });
  const twin = altered(verified, { name: "twin" });
  const destinations = [empty, idle, verified, foreign, down, hung, twin];
  const { failures } = await failureOf(waitForPush(source, ticket, { destinations, timeoutMillis: 0 }));
  expect(failures).toEqual([
    failure(empty, "PUSH_TIMED_OUT", "has not arrived .* Is a mirror copying it"),
    failure(idle, "PUSH_TIMED_OUT", "No word from partitions 0.* 2"),
    failure(foreign, "FOREIGN_PUSH", "another push"),
    failure(down, "LOG_UNAVAILABLE", "No broker"),
    failure(hung, "LOG_UNAVAILABLE", "does not answer"),
    failure(twin, "WRONG_LOG", "the same log as"),
  ]);
});

test("the wait ends early where the source gives the push up, or on a signal", async () => {
  const [source, destinations] = [await logWithStore(), [await newLog()]];
  const ticket = await beginPush(source, "users", key);
  const signal = AbortSignal.timeout(20);
  expect(await failureOf(waitForPush(source, ticket, { destinations, signal }))).toBe(signal.reason);
  const waiting = failureOf(waitForPush(source, ticket, { destinations }));
  await abortPush(source, ticket, "No more");
  expect((await waiting).failures).toEqual([failure(destinations[0], "PUSH_ABORTED", "No more")]);
});

test("the example shows it", () => {
  const command = ["--import", "tsx", "examples/three-destinations.ts"];
  const { status, stdout } = spawnSync(process.execPath, command, { cwd: ROOT, encoding: "utf8" });
  const story = /west: RECORD_COUNT_DEFICIT.*received 400[^]*north: .*received 0[^]*east serves v2.\nwest serves v1/;
  expect([status, stdout]).toEqual([0, expect.stringMatching(story)]);
});
