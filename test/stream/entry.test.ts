import { expect, test } from "@jest/globals";
import * as stream from "../../src/stream/index.js";
import { logWithStore, newLog, report, users, userWith } from "./store/support.js";

test("a store is read back in the terms that it was made in", async () => {
  const log = await newLog();
  const hybrid = { rewindMillis: 1000, sourceLogIds: [], snapshotsEnabled: true, snapshotIntervalBytes: 50 };
  const settings = { partitions: 3, producerMaxAgeMillis: 600_000, hybrid };
  const made = await stream.createStore(log, "users", { schema: userWith(), ...settings });
  expect(made).toMatchObject({ name: "users", servingVersion: null, versions: [], ...settings });
  await report(log, await stream.push(log, "users", users(2), { key: "id" }));
  const versions = [{ version: 1, status: "READY", key: "id", partitions: 3 }];
  expect(await stream.readStore(log, "users")).toMatchObject({ ...made, servingVersion: 1, versions });
});

test.each([
  [{ rewindMillis: 1000 }, 'There is no option "rewindMillis"'],
  [{ partition: 2 }, "Did you mean"],
  [{ hybrid: { rewind: 1000 } }, 'There is no option "rewind"'],
  [{ hybrid: { rewindMillis: "1d" } }, 'rewindMillis is a whole number, not "1d"'],
])("the settings %j are refused", async (settings, message) => {
  await expect(stream.updateStore(await logWithStore(), "users", settings)).rejects.toThrow(message);
});

test("a location where a log belongs, and a missing protocol, are TypeErrors that say so", async () => {
  const log = await logWithStore();
  const ticket = await stream.push(log, "users", [], { key: "id" });
  const calls = [
    () => stream.readStore("log", "users"),
    () => stream.mirrorStore(log, "east", "users"),
    () => stream.openConsumer("log", "users"),
    () => stream.ingest(log, "users", "data", { sources: ["east"] }),
    async () => stream.waitForPush(log, ticket, { destinations: ["east"] }),
  ];
  for (const call of calls) await expect(call()).rejects.toThrow("A log is what openLog resolves with");
  await expect(stream.openStoreWriter(log, "users")).rejects.toThrow("one that avrolve generate wrote");
});
