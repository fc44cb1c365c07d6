// A job's records went to the wrong cluster, and its control messages to the right one.
import { spawnSync } from "node:child_process";
import { expect, test } from "@jest/globals";
import { KafkaMessageEnvelope } from "../../../src/generated/KafkaMessageEnvelope.js";
import { beginPush, finishPush, ingest, push, updateStore, waitForPush, writeTask } from "../../../src/stream/index.js";
import { altered } from "../../support/altered.js";
import { project, ROOT } from "../../support/project.js";
import { logWithStore, newLog, servedIn, users } from "../store/support.js";

const key = { key: "id" };

/** It passes for the right log, but whatever a task writes goes to another. */
async function misrouted(log) {
  const [wrong, tasks] = [await newLog(), new Set()];
  const append = async (topic, partition, messages) => {
    const { producerId, payload } = KafkaMessageEnvelope.deserialize(messages[0].value);
    if (payload.value.taskAttempt) tasks.add(String(producerId));
    if (!tasks.has(String(producerId))) return log.append(topic, partition, messages);
    await wrong.createTopic(topic, { partitions: 3, maxMessageBytes: 1_000_000 });
    return wrong.append(topic, partition, messages);
  };
  return altered(log, { append });
}

async function serving(records, options) {
  const [log, data] = [await logWithStore(options), project().path("data")];
  await push(log, "users", records, key);
  await ingest(log, "users", data);
  return { log, data };
}

test("the push fails, naming a partition and both counts, and the old version still serves", async () => {
  const { log, data } = await serving(users(5));
  const ticket = await push(await misrouted(log), "users", users(30, 100), key);
  await expect(ingest(log, "users", data)).rejects.toMatchObject({ code: "RECORD_COUNT_DEFICIT" });
  await expect(waitForPush(log, ticket)).rejects.toMatchObject({
    code: "RECORD_COUNT_DEFICIT",
    message: expect.stringMatching(/partition \d: expected \d+ records, but received 0\. v1 is still served/),
  });
  expect(await servedIn(data)).toEqual(users(5));
});

test("one task's retry does not hide that another wrote to the wrong cluster", async () => {
  const { log, data } = await serving(users(5), { partitions: 1 });
  const ticket = await beginPush(log, "users", { ...key, tasks: 2 });
  await Promise.all([0, 1].map((attempt) => writeTask(log, ticket, 0, users(20), { attempt })));
  await writeTask(await misrouted(log), ticket, 1, users(10, 20));
  await finishPush(log, ticket);
  await expect(ingest(log, "users", data)).rejects.toThrow("Task 1 sent 10");
  await expect(waitForPush(log, ticket)).rejects.toThrow("expected 30 records, but received 20");
  expect(await servedIn(data)).toEqual(users(5));
});

test("with verification off, the deficit is served, and only reported", async () => {
  const { log, data } = await serving(users(5), { partitions: 1 });
  await updateStore(log, "users", { batchPushRecordCountVerificationEnabled: false });
  const ticket = await push(await misrouted(log), "users", users(30), key);
  await ingest(log, "users", data);
  expect(await waitForPush(log, ticket)).toEqual([expect.stringMatching(/^RECORD_COUNT_DEFICIT: .* 0 of 30 records/)]);
  expect(await servedIn(data)).toEqual([]);
});

test("the example shows it", () => {
  const command = ["--import", "tsx", "examples/wrong-cluster.ts"];
  const { status, stdout } = spawnSync(process.execPath, command, { cwd: ROOT, encoding: "utf8" });
  expect([status, stdout]).toEqual([0, expect.stringMatching(/RECORD_COUNT_DEFICIT[^]*serves v1/)]);
});
