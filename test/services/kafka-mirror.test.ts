import { expect, test } from "@jest/globals";
import { createStore, ingest, mirrorTopic, push } from "../../src/stream/index.js";
import { checkpointTopic } from "../../src/stream/mirror/checkpoints.js";
import { versionTopic } from "../../src/stream/store/names.js";
import { start } from "../cli/ingest-support.js";
import { contentOf, numbered } from "../stream/mirror/support.js";
import { newLog, servedIn, statuses, users, userWith } from "../stream/store/support.js";
import { project } from "../support/project.js";
import { useBroker } from "./broker.js";
import { metaOf } from "../stream/meta.js";

const broker = useBroker();
const sizeOf = async (log, topic) => ((await log.extents(topic)) ?? []).reduce((sum, { end }) => sum + end, 0);

test("a mirror to Kafka that is killed in mid-stream resumes, and the destination verifies the push", async () => {
  const { path, run } = project();
  const [source, kafka] = [await newLog(path("source")), await newLog(broker().location)];
  const [topic, checkpoints] = [versionTopic("users", 1), checkpointTopic(await source.id(), "store users")];
  const command = ["mirror", "users", "--from", "source", "--to", broker().location];
  await createStore(source, "users", { schema: userWith(), partitions: 3 });
  const mirror = start(path("."), ...command, "--follow");

  // The push goes on until the mirror has saved a checkpoint, and has then copied past it.
  let [count, sizeAtCheckpoint] = [0, Infinity];
  async function* records() {
    while ((await sizeOf(kafka, topic)) <= sizeAtCheckpoint && mirror.isRunning()) {
      if (sizeAtCheckpoint === Infinity && (await sizeOf(kafka, checkpoints)) > 1)
        sizeAtCheckpoint = await sizeOf(kafka, topic);
      yield* users(20, (count += 20) - 20);
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
    mirror.child.kill("SIGKILL");
    yield* users(2000, (count += 2000) - 2000);
  }
  await push(source, "users", records(), { key: "id" });
  expect(await mirror.ended).toMatchObject({ signal: "SIGKILL" });
  expect(statuses(await metaOf(kafka, "users"))).toEqual(["1 PUSHING"]);

  const { status, stdout } = run(...command);
  expect([status, stdout]).toEqual([0, expect.stringContaining("Mirrored users v1")]);
  const resumed = Number(/Copied ([\d,]+)/.exec(stdout)[1].replaceAll(",", ""));
  expect(resumed).toBeLessThan(await sizeOf(source, topic));
  let duplicates = 0;
  await ingest(kafka, "users", path("data"), { onEvent: (event) => (duplicates += event.duplicates ?? 0) });
  expect(duplicates).toBe((await sizeOf(kafka, topic)) - (await sizeOf(source, topic)));
  expect(await servedIn(path("data"))).toEqual(users(count));
});

test("a plain topic goes through Kafka and back unchanged, and resumes there", async () => {
  const [source, kafka, back] = [await newLog(), await newLog(broker().location), await newLog()];
  const a = Buffer.from("a");
  await source.createTopic("plain", { partitions: 2, maxMessageBytes: 4_000_000 });
  for (const last of [
    { key: a, value: null, headers: [["h", a]] },
    { key: null, value: Buffer.alloc(3_000_000), headers: [] },
  ]) {
    await source.append("plain", 1, [...numbered(1500), last]);
    await mirrorTopic(source, kafka, "plain");
    await mirrorTopic(kafka, back, "plain");
  }
  expect(await contentOf(back, "plain")).toEqual(await contentOf(source, "plain"));
});
