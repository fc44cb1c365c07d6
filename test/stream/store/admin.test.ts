import { randomUUID } from "node:crypto";
import { describe, expect, test } from "@jest/globals";
import { AdminOperation } from "../../../src/generated/AdminOperation.js";
import { compileCodec } from "../../../src/index.js";
import { createStore, LogError, push, updateStore } from "../../../src/stream/index.js";
import { openConsumer } from "../../../src/stream/read/consumer.js";
import { Admin } from "../../../src/stream/store/admin/admin.js";
import { findAdminFaults, skipAdminFaults } from "../../../src/stream/store/admin/faults.js";
import { ADMIN_TOPIC } from "../../../src/stream/store/names.js";
import { openWriter } from "../../../src/stream/write/writer.js";
import { altered } from "../../support/altered.js";
import { metaOf } from "../meta.js";
import { logWithStore, newLog, users, userWith } from "./support.js";

const FLAG = "batchPushRecordCountVerificationEnabled";
const retain = (count) => ({
  type: "UpdateStore",
  value: { changedSettings: ["retainedVersionCount"], settings: { retainedVersionCount: count } },
});
const operation = (change) => ({ operationId: randomUUID(), issuedAt: new Date(), storeName: "users", change });

test("reading creates nothing, and a mistyped name gets a suggestion", async () => {
  const log = await newLog();
  expect((await Admin.open(log)).stores.size).toBe(0);
  expect(await log.extents(ADMIN_TOPIC)).toBeUndefined();
  await expect(metaOf(await logWithStore(), "user")).rejects.toThrow('no store "user". Did you mean users?');
});

test("of rivals that create one store, one wins and the others say why", async () => {
  const log = await newLog();
  const results = await Promise.allSettled(
    [1, 2, 3, 4].map((partitions) => createStore(log, "users", { schema: userWith(), partitions })),
  );
  expect(results.map(({ reason }) => reason?.code).sort()).toEqual([...Array(3).fill("STORE_EXISTS"), undefined]);
  const winner = results.findIndex(({ status }) => status === "fulfilled");
  expect(await metaOf(log, "users")).toMatchObject({ partitionCount: winner + 1, [FLAG]: true });
});

test("a schema that loses a race is checked against the winner's", async () => {
  const log = await logWithStore();
  const add = (type, value) => updateStore(log, "users", { schema: userWith({ name: "x", type, default: value }) });
  const results = await Promise.allSettled([add("int", 0), add("string", "")]);
  expect(results.map(({ reason }) => reason?.code).sort()).toEqual(["INCOMPATIBLE_SCHEMA", undefined]);
  expect((await metaOf(log, "users")).valueSchemas).toHaveLength(2);
});

test("an update with one bad part changes nothing", async () => {
  const log = await logWithStore();
  const before = await metaOf(log, "users");
  const [good, bad] = [userWith({ name: "x", type: "int", default: 0 }), userWith({ name: "x", type: "int" })];
  for (const [changes, code] of [
    [{ schema: bad, partitions: 9 }, "INCOMPATIBLE_SCHEMA"],
    [{ schema: good, partitions: 1025 }, "BAD_SETTING"],
    [{ schema: good, producerMaxAgeMillis: 1000 }, "BAD_SETTING"],
    [{ schema: good, [FLAG]: false, adminVersion: 2 }, "ADMIN_VERSION_TOO_OLD"],
    [{ schema: '"int"', partitions: 9 }, "BAD_SCHEMA"],
  ]) {
    await expect(updateStore(log, "users", changes)).rejects.toMatchObject({ code });
  }
  expect(await metaOf(log, "users")).toEqual(before);
});

test("an open Admin sees the changes of others, and may catch up while it issues its own", async () => {
  const log = await logWithStore();
  const admin = await Admin.open(log);
  const seen = [admin.store("users")];
  await updateStore(log, "users", { [FLAG]: false });
  await admin.catchUp();
  seen.push(admin.store("users"));
  await Promise.all([admin.issue("users", retain(7)), admin.catchUp()]);
  seen.push(admin.store("users"));
  expect(seen.map((store) => [store[FLAG], store.retainedVersionCount])).toEqual([
    [true, 2],
    [false, 2],
    [false, 7],
  ]);
});

test("an update that reaches the log twice does not undo a later one", async () => {
  const log = await logWithStore();
  const writer = await openWriter(log, ADMIN_TOPIC, AdminOperation);
  const [first, second] = [3, 4].map((count) => AdminOperation.create(operation(retain(count))));
  for (const one of [first, second, first]) await writer.put("users", one);
  await writer.close();
  expect((await metaOf(log, "users")).retainedVersionCount).toBe(4);
});

test.each([0, 1, 2])("an append that fails after %i messages blocks nobody, not even its issuer", async (landed) => {
  const log = await logWithStore();
  let isBroken = true;
  const append = async (topic, partition, messages) => {
    await log.append(topic, partition, isBroken ? messages.slice(0, landed) : messages);
    if (isBroken) throw new LogError("LOG_UNAVAILABLE", "Gone.");
  };
  const admin = await Admin.open(altered(log, { append }));
  await expect(admin.issueAll("users", [retain(3), retain(4)])).rejects.toThrow("Gone.");
  isBroken = false;
  expect(await admin.issue("users", retain(5))).toEqual({ applied: true });
  await admin.close();
  expect((await metaOf(log, "users")).retainedVersionCount).toBe(5);
});

test("an operation that is acknowledged elsewhere is not taken for applied", async () => {
  const [log, other] = [await logWithStore(), await logWithStore()];
  const misrouted = altered(log, { append: (...rest) => other.append(...rest) });
  await expect(updateStore(misrouted, "users", { partitions: 9 })).rejects.toMatchObject({
    code: "ADMIN_OPERATION_LOST",
  });
});

test("a damaged operation stops an open reader until it is skipped, and a later fault stops it again", async () => {
  const log = await logWithStore();
  const admin = await Admin.open(log);
  const damage = (message, index) => (index === 1 ? { ...message, key: Buffer.from("?") } : message);
  const append = (topic, partition, messages) => log.append(topic, partition, messages.map(damage));
  const writer = await openWriter(altered(log, { append }), ADMIN_TOPIC, AdminOperation);
  await writer.put("users", AdminOperation.create(operation(retain(3))));
  await writer.close();
  await expect(admin.issue("users", retain(4))).rejects.toMatchObject({ code: "CORRUPT_DATA", offset: 4 });
  await expect(admin.catchUp()).rejects.toThrow("store repair");
  const faults = await findAdminFaults(log);
  expect(faults.map(({ code }) => code)).toEqual(["CORRUPT_DATA", "MISSING_DATA"]);
  await skipAdminFaults(log, faults);
  await admin.catchUp();
  expect(admin.store("users").retainedVersionCount).toBe(2);
  await log.append(ADMIN_TOPIC, 0, [{ key: null, value: null, headers: [] }]);
  await expect(admin.catchUp()).rejects.toMatchObject({ code: "CORRUPT_DATA" });
});

describe("for an older fleet", () => {
  test.each([1, 2])("a store is created and pushed to at version %i, without the flag", async (adminVersion) => {
    const log = await newLog();
    const options = { schema: userWith(), partitions: 1, adminVersion };
    await expect(createStore(log, "users", options)).rejects.toThrow(`version ${adminVersion} cannot carry ${FLAG}`);
    expect(await log.extents(ADMIN_TOPIC)).toBeUndefined();
    await createStore(log, "users", { ...options, [FLAG]: false });
    const ticket = await push(log, "users", users(2), { key: "id", adminVersion });
    const counts = { recordCount: 2n, countVerdict: "VERIFIED" };
    const admin = await Admin.open(log, { adminVersion });
    await admin.report("users", ticket, [{ replicaId: "a", partition: 0, phase: "READY", ...counts }]);
    const versions = [];
    for await (const change of await openConsumer(log, ADMIN_TOPIC, AdminOperation, { follow: false })) {
      versions.push(change.version);
    }
    expect([versions, admin.store("users").servingVersion]).toEqual([Array(4).fill(adminVersion), 1]);
  });

  test.each([
    [2, { [FLAG]: true }],
    [2, { [FLAG]: false }],
    [1, { hybrid: null }],
  ])("version %i refuses %j before it takes a sequence number", async (adminVersion, settings) => {
    const log = await logWithStore();
    const admin = await Admin.open(log, { adminVersion });
    await admin.issue("users", retain(3));
    const before = await log.extents(ADMIN_TOPIC);
    const change = { type: "UpdateStore", value: { changedSettings: Object.keys(settings), settings } };
    await expect(admin.issueAll("users", [retain(4), change])).rejects.toThrow(`carry ${Object.keys(settings)[0]}`);
    expect(await log.extents(ADMIN_TOPIC)).toEqual(before);
    await admin.issue("users", retain(5));
    expect(await metaOf(log, "users")).toMatchObject({ retainedVersionCount: 5, [FLAG]: true });
  });
});

describe("from a newer fleet", () => {
  async function writeNewer(log, ...changes) {
    const json = JSON.parse(AdminOperation.schema);
    json.fields.splice(1, 0, { name: "issuer", type: "string", default: "someone" });
    const schema = JSON.stringify(json);
    const { create, encode } = compileCodec(schema);
    const writer = await openWriter(log, ADMIN_TOPIC, { version: AdminOperation.version + 1, schema, encode });
    for (const change of changes) await writer.put("users", create(operation(change)));
    await writer.close();
  }
  const pause = (optional) => ({ type: "Extension", value: { kind: "pause", optional } });

  test("an operation is read through the schema that travels with it, and an optional kind is skipped", async () => {
    const log = await logWithStore();
    await writeNewer(log, pause(true), retain(6));
    expect((await metaOf(log, "users")).retainedVersionCount).toBe(6);
  });

  test("a kind that is not optional stops the reader, each time that it tries", async () => {
    const log = await logWithStore();
    const admin = await Admin.open(log);
    await writeNewer(log, pause(false), retain(6));
    await expect(admin.catchUp()).rejects.toThrow('does not know the operation "pause"');
    await expect(admin.catchUp()).rejects.toMatchObject({ code: "UNKNOWN_ADMIN_OPERATION" });
    expect(admin.store("users").retainedVersionCount).toBe(2);
  });
});
