import { randomUUID } from "node:crypto";
import { expect, test } from "@jest/globals";
import { AdminOperation } from "../../../src/generated/AdminOperation.js";
import { StoreMetaValue } from "../../../src/generated/StoreMetaValue.js";
import { Catalog } from "../../../src/stream/store/state/catalog.js";
import { silentPartitions, warningsOf } from "../../../src/stream/store/version-status.js";

const failure = { code: "RECORD_COUNT_DEFICIT", message: "Short." };

/** A store of two partitions. Each method gives undefined where the operation applies, and otherwise the reason. */
function folding() {
  const catalog = new Catalog("here");
  const { stores } = catalog;
  const ids = [randomUUID(), randomUUID(), randomUUID()];
  const apply = (type, value, storeName = "users") => {
    const change = { type, value };
    const operation = AdminOperation.create({ operationId: randomUUID(), issuedAt: new Date(0), storeName, change });
    const reason = catalog.apply(operation);
    if (reason !== undefined) return reason;
    const result = catalog.stores.get(storeName);
    expect(StoreMetaValue.decode(StoreMetaValue.encode(result)).versions).toHaveLength(result.versions.length);
  };
  const push = (storeVersion) => ({ storeVersion, pushId: ids[storeVersion] });
  const create = (name) => apply("CreateStore", { partitionCount: 2, valueSchema: "{}", settings: {} }, name);
  create("users");
  return {
    apply,
    push,
    create,
    store: () => stores.get("users"),
    version: (index = 0) => stores.get("users").versions[index],
    begin: (number, more = {}) =>
      apply("BeginPush", { ...push(number), partitionCount: 2, keyField: "id", keySchema: '"int"', ...more }),
    report: (number, partition, more = {}) =>
      apply("ReportPartition", {
        ...push(number),
        report: { logId: "here", replicaId: "a", partition, phase: "READY", ...more },
      }),
  };
}

test.each(["users", "Users", "", "a/b", "..", "a.b", "-x", "é", "x".repeat(101)])("the name %j is not free", (name) => {
  expect(folding().create(name)).toMatch(/exists already|cannot name a store/);
});

test("an update changes the named settings alone, and never the value that it replaces", () => {
  const { apply, store } = folding();
  const before = store();
  const settings = { retainedVersionCount: 5, maxMessageBytes: 2048 };
  apply("UpdateStore", { changedSettings: ["retainedVersionCount", "ofTheFuture", "storeName"], settings });
  expect(store()).toEqual({ ...before, retainedVersionCount: 5 });
  expect(before.retainedVersionCount).toBe(2);
  expect(apply("UpdateStore", { settings, partitionCount: 0 })).toMatch(/number of partitions/);
});

test("a version or a job is claimed once, and only its push can end it", () => {
  const { apply, begin, version } = folding();
  expect([begin(1, { jobId: "j" }), begin(1), begin(2, { jobId: "j" })]).toEqual([
    undefined,
    "The next free version is 2, not 1.",
    "The job has version 1 already.",
  ]);
  expect(apply("AbortPush", { storeVersion: 1, pushId: randomUUID(), failure })).toMatch(/does not hold/);
  expect(version().status).toBe("PUSHING");
});

test("a version is ready once one replica has reported every partition, even if its pusher died", () => {
  const { apply, push, begin, report, store, version } = folding();
  begin(1);
  report(1, 0);
  report(1, 1, { replicaId: "b" });
  expect(report(1, 0)).toMatch(/reported already/);
  expect(report(1, 1, { logId: "elsewhere" })).toMatch(/another log/);
  expect(report(1, 1, { logId: "elsewhere", phase: "FAILED", failure })).toMatch(/another log/);
  expect(report(1, 2)).toMatch(/no partition 2/);
  expect([version().status, store().servingVersion, silentPartitions(version())]).toEqual(["PUSHING", null, [1]]);
  report(1, 1);
  expect([version().status, store().servingVersion]).toEqual(["READY", 1]);
  expect(apply("AbortPush", { ...push(1), failure })).toMatch(/READY by now/);
});

test("a failure that comes first is final, and one that comes later is a warning, kept once", () => {
  const { begin, report, store, version } = folding();
  for (const number of [1, 2]) begin(number);
  for (const partition of [0, 1]) report(1, partition);
  for (const replicaId of "bcd") report(1, 1, { replicaId, phase: "FAILED", failure });
  report(2, 0, { replicaId: "b", phase: "FAILED", failure });
  for (const partition of [0, 1]) report(2, partition);
  expect([store().servingVersion, version(1).status, version(1).failure]).toEqual([1, "FAILED", failure]);
  expect(warningsOf(version(0))).toEqual(["The replica b cannot serve partition 1. RECORD_COUNT_DEFICIT: Short."]);
});

test("an older push that becomes ready late does not replace a newer one", () => {
  const { begin, report, store } = folding();
  for (const number of [1, 2]) begin(number);
  for (const number of [2, 1]) for (const partition of [0, 1]) report(number, partition);
  expect(store().servingVersion).toBe(2);
});

test("the serving version is never retired, and no version is forgotten before it is", () => {
  const { apply, begin, report } = folding();
  for (const number of [1, 2]) begin(number);
  for (const partition of [0, 1]) report(2, partition);
  expect(apply("RetireVersion", { storeVersion: 2 })).toMatch(/is serving/);
  expect(apply("RetireVersion", { storeVersion: 1, topicDeleted: true })).toMatch(/is PUSHING/);
});
