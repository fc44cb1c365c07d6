import { expect, test } from "@jest/globals";
import { StoreMetaValue } from "../../../src/generated/StoreMetaValue.js";
import { abortPush, beginPush, push, waitForPush, writeTask } from "../../../src/stream/index.js";
import { withAdmin } from "../../../src/stream/store/admin/admin.js";
import { versionTopic } from "../../../src/stream/store/names.js";
import { retireOldVersions } from "../../../src/stream/store/retire.js";
import { altered } from "../../support/altered.js";
import { metaOf } from "../meta.js";
import { logWithStore, report, statuses, users } from "./support.js";

const key = { key: "id" };
const retire = (log) => withAdmin(log, {}, (admin) => retireOldVersions(admin, "users"));
const serve = async (log) => report(log, await push(log, "users", users(1), key));

async function topicsLeft(log, count) {
  const numbers = Array.from({ length: count }, (_, index) => index + 1);
  const extents = await Promise.all(numbers.map((number) => log.extents(versionTopic("users", number))));
  return numbers.filter((_, index) => extents[index]);
}

test("what a ready version has passed goes, but for the retained ones; what is newer stays", async () => {
  const log = await logWithStore();
  await serve(log);
  await serve(log);
  const abandoned = await beginPush(log, "users", key);
  await abortPush(log, await beginPush(log, "users", key), "No.");
  await serve(log);
  await abortPush(log, await beginPush(log, "users", key), "No.");
  await beginPush(log, "users", key);
  expect(await retire(log)).toEqual([1, 3, 4]);
  expect(statuses(await metaOf(log, "users"))).toEqual(["2 READY", "5 READY", "6 FAILED", "7 PUSHING"]);
  expect(await topicsLeft(log, 7)).toEqual([2, 5, 6, 7]);
  await expect(writeTask(log, abandoned, 0, [])).rejects.toMatchObject({ code: "PUSH_SUPERSEDED" });
  await expect(waitForPush(log, abandoned)).rejects.toMatchObject({ code: "PUSH_SUPERSEDED" });
});

test.each([0, 1, 2])("a call that dies at its write number %i is finished by the next", async (lastWrite) => {
  const log = await logWithStore({ retainedVersionCount: 1 });
  await serve(log);
  await serve(log);
  let writes = 0;
  const dying =
    (name) =>
    (...rest) =>
      writes++ < lastWrite ? log[name](...rest) : Promise.reject(new Error("Dead."));
  await expect(retire(altered(log, { append: dying("append"), deleteTopic: dying("deleteTopic") }))).rejects.toThrow(
    "Dead.",
  );
  await Promise.all([retire(log), retire(log)]);
  expect([statuses(await metaOf(log, "users")), await topicsLeft(log, 2)]).toEqual([["2 READY"], [2]]);
});

test("a pusher that stalls until its version is retired leaves no topic", async () => {
  const log = await logWithStore();
  const createTopic = async (topic, settings) => {
    if (topic === versionTopic("users", 1)) await serve(log).then(() => retire(log));
    await log.createTopic(topic, settings);
  };
  const stalled = push(altered(log, { createTopic }), "users", users(1), key);
  await expect(stalled).rejects.toMatchObject({ code: "PUSH_SUPERSEDED" });
  expect(await topicsLeft(log, 2)).toEqual([2]);
});

test("a store's value does not grow with its pushes or its replicas", async () => {
  const log = await logWithStore();
  const sizes = [];
  for (let round = 0; round < 6; round++) {
    const ticket = await push(log, "users", users(1), key);
    for (let replica = 0; replica <= round; replica++) {
      await report(
        log,
        ticket,
        [0, 1, 2].map((partition) => ({ partition, replicaId: `r${replica}` })),
      );
    }
    await retire(log);
    sizes.push(StoreMetaValue.encode(await metaOf(log, "users")).length);
  }
  expect(new Set(sizes.slice(1)).size).toBe(1);
});
