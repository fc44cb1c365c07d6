import { expect, jest, test } from "@jest/globals";
import { MirrorReporter } from "../../src/cli/stream/mirror.js";
import { createStore, ingest } from "../../src/stream/index.js";
import { contentOf, numbered, until } from "../stream/mirror/support.js";
import { newLog, statuses, users, userWith } from "../stream/store/support.js";
import { project } from "../support/project.js";
import { jsonLines, start } from "./ingest-support.js";
import { metaOf } from "../stream/meta.js";

async function withStore() {
  const folder = project({ "users.jsonl": jsonLines(users(20)) });
  const source = await newLog(folder.path("source"));
  await createStore(source, "users", { schema: userWith(), partitions: 2 });
  return { ...folder, source };
}

const PUSH = ["push", "users", "users.jsonl", "--key", "id", "--log", "source"];

test("a mirror that follows carries a push to a destination, which the pusher waits for", async () => {
  const { path } = await withStore();
  const east = await newLog(path("east"));
  const mirror = start(path("."), "mirror", "users", "--from", "source", "--to", "east", "--follow");
  const pusher = start(path("."), ...PUSH, "--destination", "east");
  await until(() => mirror.output.stdout.includes("Mirrored users v1 to east."));
  expect(pusher.isRunning()).toBe(true);
  await ingest(east, "users", path("data"));
  const verified = expect.stringContaining("east has verified users v1.\nusers v1 is ready.\n");
  expect(await pusher.ended).toMatchObject({ status: 0, stdout: verified, stderr: "" });
  mirror.child.kill("SIGTERM");
  expect(await mirror.ended).toMatchObject({ status: 0, stdout: expect.stringContaining("and stopped"), stderr: "" });
});

test("a push names each destination that stays silent, and refuses a bad location before it writes", async () => {
  const { run, path, source } = await withStore();
  await newLog(path("east"));
  expect(run(...PUSH, "--destination", "kafka:/east")).toMatchObject({ status: 2 });
  expect(statuses(await metaOf(source, "users"))).toEqual([]);
  const named = /PUSH_NOT_VERIFIED: 2 of 2 .*\n {2}east: PUSH_TIMED_OUT: .*\n {2}west: LOG_UNAVAILABLE: /;
  const result = run("push", "--destination", "east", ...PUSH.slice(1), "--destination", "west", "--timeout", "0");
  expect(result).toMatchObject({ status: 1, stderr: expect.stringMatching(named) });
});

test("plain topics are copied until it has caught up, and a refusal exits with 2", async () => {
  const { run, path, source } = await withStore();
  for (const topic of ["a", "b"]) {
    await source.createTopic(topic, { partitions: 2, maxMessageBytes: 100 });
    await source.append(topic, 1, numbered(4));
  }
  const mirror = (to) => run("mirror", "a", "b", "--topic", "--from", "source", "--to", to);
  expect(mirror("east")).toMatchObject({ status: 0, stdout: "Copied 8 messages. east has caught up with source.\n" });
  expect(await contentOf(await newLog(path("east")), "b")).toEqual(await contentOf(source, "b"));
  expect(mirror("./source")).toMatchObject({ status: 2, stderr: expect.stringMatching(/LOG_REFUSED: .* same log/) });
  const back = run("mirror", "a", "--topic", "--from", "east", "--to", "source");
  expect(back).toMatchObject({ status: 2, stderr: expect.stringContaining("cannot be mirrored back") });
  expect((await contentOf(source, "a"))[1]).toHaveLength(4);
  expect(run("mirror", "a", "--from", "source", "--to", "east").stderr).toContain("Mirror it with --topic");
});

test("a stall and an outage are each told twice in 30 seconds at most", () => {
  const lines = [];
  const write = jest.spyOn(process.stderr, "write").mockImplementation((line) => lines.push(line) > 0);
  jest.useFakeTimers();
  const { onEvent, throttle } = new MirrorReporter("east");
  for (let second = 0; second < 30; second++, jest.advanceTimersByTime(1000)) {
    const oldest = { offset: 70, ageMillis: second * 1000 };
    onEvent({ type: "mirrored", topic: "t", partition: 2, messages: 0, inFlight: 9, checkpoint: 70, oldest, lag: 9 });
    onEvent({ type: "retry", store: "t", error: new Error("No broker.") });
  }
  throttle.close();
  jest.useRealTimers();
  write.mockRestore();
  const stall = "Partition 2 of t has stalled, with 9 messages in flight, and the safe checkpoint at offset 70.";
  expect(lines).toEqual([
    "warning: No broker. It will be tried again.\n",
    `warning: ${stall} Offset 70 has not been acknowledged for 5 s.\n`,
    "warning: No broker. It will be tried again. (28 more like it were not shown.)\n",
    `warning: ${stall} Offset 70 has not been acknowledged for 29 s. (23 more like it were not shown.)\n`,
  ]);
});

test.each([
  ["users", []],
  ["a", ["--topic"]],
])("the lag of %s is served as metrics", async (name, flags) => {
  const { run, path, source } = await withStore();
  run(...PUSH);
  await source.createTopic("a", { partitions: 1, maxMessageBytes: 100 });
  await source.append("a", 0, numbered(4));
  const route = ["--from", "source", "--to", "east"];
  const mirror = start(path("."), "mirror", name, ...flags, ...route, "--follow", "--metrics-port", "0");
  await until(() => mirror.output.stderr.includes("/metrics"));
  const [url] = /http:\/\/127\.0\.0\.1:\d+\/metrics/.exec(mirror.output.stderr);
  const metrics = async () => (await fetch(url)).text();
  await until(async () => (await metrics()).includes(`avrolve_mirror_lag_messages{name="${name}"} 0`));
  for (const metric of [
    "mirror_complete_timestamp_seconds",
    "mirror_source_timestamp_seconds",
    "mirrored_messages_total",
  ])
    expect(await metrics()).toMatch(new RegExp(`^avrolve_${metric}{name="${name}"} [1-9]`, "m"));
  mirror.child.kill("SIGTERM");
  expect(await mirror.ended).toMatchObject({ status: 0 });
});

test("a copy's status shows the mirror's lag", async () => {
  const { run } = await withStore();
  run(...PUSH);
  run("mirror", "users", "--from", "source", "--to", "east");
  expect(run("store", "status", "--log", "east").stdout).toContain("mirrored from source: 0 messages behind");
});
