import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { beginPush, finishPush, ingest, push, writeTask } from "../../../src/stream/index.js";
import { versionTopic } from "../../../src/stream/store/names.js";
import { recordCountOf } from "../../../src/stream/store/version-status.js";
import { project } from "../../support/project.js";
import { metaOf } from "../meta.js";
import { logWithStore, messagesOf, servedIn, statuses, users } from "../store/support.js";

/** Whether the pusher lived to the end. */
function survives(log, options) {
  const argument = JSON.stringify({ folder: log.name, ...options });
  const { status, signal, stderr } = spawnSync(process.execPath, [join(__dirname, "dying-pusher.cjs"), argument]);
  expect([String(stderr), signal]).toEqual(["", status === 0 ? null : "SIGKILL"]);
  return status === 0;
}

/** In how many partitions the store's newest version has been ended. */
async function endedPartitions(log) {
  const topic = versionTopic("users", (await metaOf(log, "users")).lastStoreVersion);
  const partitions = (await log.extents(topic)) ? await messagesOf(log, topic) : [];
  return partitions.filter((messages) => messages.some(({ payload }) => payload.type === "EndOfPush")).length;
}

test("a pusher killed before each of its writes in turn is served whole or not at all, and blocks no other", async () => {
  const [log, data] = [await logWithStore({ partitions: 2, retainedVersionCount: 1 }), project().path("data")];
  let served = users(20);
  await push(log, "users", served, { key: "id" });
  const endings = new Set();
  for (let lastWrite = 0, isDone = false; !isDone; lastWrite++) {
    const records = users(20, 100 * (lastWrite + 1));
    const before = (await metaOf(log, "users")).lastStoreVersion;
    isDone = survives(log, { lastWrite, records });
    const ended = (await metaOf(log, "users")).lastStoreVersion > before ? await endedPartitions(log) : 0;
    endings.add(ended);
    if (ended === 2) served = records;
    await ingest(log, "users", data);
    expect(await servedIn(data)).toEqual(served);
  }
  expect(endings).toEqual(new Set([0, 1, 2]));
  expect(statuses(await metaOf(log, "users"))).toEqual([expect.stringMatching(/READY/)]);
});

test("a task killed before each of its writes in turn, and run again, loses nothing and counts nothing twice", async () => {
  const [log, data] = [await logWithStore({ partitions: 2 }), project().path("data")];
  const endings = new Set();
  for (let round = 0, isDone = false; !isDone; round++) {
    const job = `job-${round}`;
    const parts = [users(10, 100 * round), users(10, 100 * round + 10)];
    const begin = () => beginPush(log, "users", { key: "id", job, tasks: 2 });
    // In the first rounds it is the job's first task, and dies within the five writes that begin the push.
    const isFirst = round < 5;
    if (!isFirst) await writeTask(log, await begin(), 0, parts[0]);
    isDone = survives(log, { lastWrite: isFirst ? round : round - 5, records: parts[1], job });
    if (!isFirst) endings.add(await endedPartitions(log));

    const ticket = await begin();
    for (const task of [0, 1]) await writeTask(log, ticket, task, parts[task]);
    await finishPush(log, ticket);
    await ingest(log, "users", data);
    expect(await servedIn(data)).toEqual(parts.flat());
    expect(recordCountOf((await metaOf(log, "users")).versions.at(-1))).toBe(20);
  }
  expect(endings).toEqual(new Set([0, 1, 2]));
});
