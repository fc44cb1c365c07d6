import { describe, expect, test } from "@jest/globals";
import { writeContainer } from "../../src/data/index.js";
import { fileOf } from "../data/container/support.js";
import { createStore, updateStore } from "../../src/stream/index.js";
import { newLog, USER, userWith } from "../stream/store/support.js";
import { project } from "../support/project.js";

const CREATE = ["store", "create", "users", "--schema", "User.avsc", "--partitions", "2"];
const statusOf = (run) => JSON.parse(run("store", "status", "--format", "json").stdout).stores[0];

test("a store is created with verification on, changed, and shown", () => {
  const { run } = project({ "User.avsc": USER, "Next.avsc": userWith({ name: "x", type: "int", default: 0 }) });
  expect(run(...CREATE)).toMatchObject({ status: 0, stderr: "", stdout: expect.stringContaining("counts verified") });
  expect(run(...CREATE)).toMatchObject({ status: 1, stderr: expect.stringMatching(/^STORE_EXISTS: /) });
  const update = ["store", "update", "users", "--schema", "Next.avsc"];
  const settings = ["--no-verify-counts", "--partitions", "5", "--retain", "3", "--producer-max-age", "2h"];
  expect(run(...update, ...settings).stdout).toContain("Added value schema 2.");
  expect(run(...update).stdout).toContain("There is no change from value schema 2.");
  expect(statusOf(run)).toMatchObject({
    name: "users",
    partitions: 5,
    batchPushRecordCountVerificationEnabled: false,
    retainedVersionCount: 3,
    producerMaxAgeMillis: 7_200_000,
    valueSchemas: [{ version: 1 }, { version: 2 }],
  });
  expect(run("store", "status", "users").stdout).toMatch(/^users: no version is served\n {2}5 partitions, 2 value/);
});

test("a schema that breaks an earlier one is refused with the checker's findings", () => {
  const { run } = project({ "User.avsc": USER, "Next.avsc": userWith({ name: "email", type: "string" }) });
  run(...CREATE);
  const { status, stderr } = run("store", "update", "users", "--schema", "Next.avsc", "--partitions", "9");
  expect([status, stderr]).toEqual([1, expect.stringMatching(/email[^]*at Next.avsc:1:[^]*\nINCOMPATIBLE_SCHEMA: /)]);
  expect(statusOf(run)).toMatchObject({ partitions: 2, valueSchemas: [{ version: 1 }] });
});

test("a schema may be UTF-16, and take types from its folder and its tree", () => {
  const { run } = project({
    "protocols/Id.avsc": { type: "fixed", name: "Id", size: 4 },
    "protocols/broken.avsc": "{",
    "protocols/User/v1/Kind.avsc": { type: "enum", name: "Kind", symbols: ["A"] },
    "protocols/User/v1/User.avsc": Buffer.from(
      `\ufeff${userWith({ name: "a", type: "Id" }, { name: "b", type: "Kind" })}\r\n`,
      "utf16le",
    ),
  });
  expect(run(...CREATE.with(4, "protocols/User/v1/User.avsc")).status).toBe(0);
  const { fields } = JSON.parse(statusOf(run).valueSchemas[0].schema);
  expect(fields.slice(2).map(({ type }) => type.type)).toEqual(["fixed", "enum"]);
});

test("a container stands for its schema, odd names and all", async () => {
  const odd = { type: "record", name: "User", fields: [{ name: "user-id", type: "int" }] };
  const { run, path } = project({ "odd.avro": fileOf(JSON.stringify(odd), "null"), "cut.avro": "Obj\x01" });
  await writeContainer(path("users.avro"), JSON.stringify(USER), []);
  const refusal = (text) => ({ status: 1, stderr: expect.stringContaining(text) });
  expect(run(...CREATE.with(4, "cut.avro"))).toMatchObject(refusal("ends within the header"));
  expect(run(...CREATE.with(4, "users.avro")).status).toBe(0);
  expect(JSON.parse(statusOf(run).valueSchemas[0].schema)).toEqual(USER);
  const other = project();
  expect(other.run(...CREATE.with(4, path("odd.avro"))).status).toBe(0);
  expect(JSON.parse(statusOf(other.run).valueSchemas[0].schema)).toEqual(odd);
});

test("an older admin version, by flag or environment, refuses the flag and takes a store without it", () => {
  const { run, runWith } = project({ "User.avsc": USER });
  const refusal = { status: 1, stderr: expect.stringMatching(/^ADMIN_VERSION_TOO_OLD: .*--no-verify-counts/) };
  expect(runWith({ env: { AVROLVE_ADMIN_VERSION: "2" } }, ...CREATE)).toMatchObject(refusal);
  expect(run(...CREATE, "--admin-version", "1", "--no-verify-counts").status).toBe(0);
  expect(run("store", "update", "users", "--verify-counts", "--admin-version", "2").status).toBe(1);
  expect(statusOf(run).batchPushRecordCountVerificationEnabled).toBe(false);
});

test.each([
  [CREATE.with(2, "../x"), 1, "cannot name a store"],
  [CREATE.with(4, "bad.avsc"), 1, "at bad.avsc:1:"],
  [CREATE.with(4, "none.avsc"), 2, "Cannot open none.avsc"],
  [CREATE.with(6, "1.5"), 2, "--partitions is a whole number"],
  [[...CREATE, "--admin-version", "9"], 2, "from 1 to 4"],
  [["store", "update", "users"], 2, "Name what to change"],
  [["store", "status"], 2, "There is no log"],
])("%j exits with %i", (args, status, message) => {
  const { run } = project({ "User.avsc": USER, "bad.avsc": userWith({ name: "x", type: "strng" }) });
  expect(run(...args)).toMatchObject({ status, stdout: "", stderr: expect.stringContaining(message) });
});

test("a stranger's message in the admin topic stops every command, until it is skipped", async () => {
  const { run, path } = project();
  const log = await newLog(path(".avrolve/log"));
  await createStore(log, "users", { schema: userWith(), partitions: 1 });
  await log.append("avrolve.admin", 0, [{ key: null, value: Buffer.from("hello"), headers: [] }]);
  expect(run("store", "status")).toMatchObject({ status: 1, stderr: expect.stringContaining("avrolve store repair") });
  const listed = expect.stringContaining("CORRUPT_DATA: avrolve.admin, partition 0, offset 3");
  expect(run("store", "repair")).toMatchObject({ status: 1, stdout: listed });
  expect(run("store", "repair", "--skip")).toMatchObject({ status: 0, stdout: listed });
  expect(await updateStore(log, "users", { partitions: 2 })).toEqual([]);
  expect(run("store", "repair")).toMatchObject({ status: 0, stdout: expect.stringContaining("needs no repair") });
});

test("a push is rolled back, and the store is deleted and its name used again", () => {
  const { run } = project({ "User.avsc": USER, "1.json": { id: "a", age: 1 }, "2.json": { id: "a", age: 2 } });
  const age = () => (run("ingest", "users"), JSON.parse(run("get", "users", "a").stdout).age);
  const pushed = (file) => (run("push", "users", file, "--key", "id"), age());
  run(...CREATE);
  expect([pushed("1.json"), pushed("2.json")]).toEqual([1, 2]);
  expect(run("store", "rollback", "users").stdout).toContain("users now serves v1 in place of v2.");
  expect([age(), run("store", "status").stdout]).toEqual([1, expect.stringMatching(/v2 .* rolled back/)]);
  expect(run("store", "rollback", "users")).toMatchObject({ status: 1, stderr: expect.stringMatching(/^NO_SUCH_VER/) });
  expect([run("store", "rollback", "users", "--to", "2").status, age()]).toEqual([0, 2]);

  expect(run("store", "delete", "users")).toMatchObject({ status: 2, stderr: expect.stringContaining("--yes") });
  expect(run("store", "delete", "users", "--yes")).toMatchObject({ status: 0, stderr: "" });
  expect(run("store", "status", "users")).toMatchObject({ status: 1, stderr: expect.stringContaining("was deleted") });
  run(...CREATE);
  expect(pushed("1.json")).toBe(1);
});

test("an admin topic that has lost its messages is reported, and repaired with its stores", async () => {
  const { run, path } = project({ "User.avsc": USER });
  run(...CREATE);
  const log = await newLog(path(".avrolve/log"));
  await log.trim("avrolve.admin", new Map([[0, (await log.extents("avrolve.admin"))[0].end]]));
  for (const command of [["store", "status"], CREATE])
    expect(run(...command)).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^ADMIN_HISTORY_LOST: .*repair/),
    });
  expect(run("store", "repair")).toMatchObject({ status: 1, stderr: expect.stringContaining("No store loses") });
  expect(run("store", "repair", "--skip")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("whole: users"),
  });
  expect(statusOf(run).name).toBe("users");
});

test("a deleted admin topic is repaired without a word of failure, and a lost version is warned of", async () => {
  const { run, path } = project({ "User.avsc": USER, "1.json": { id: "a", age: 1 } });
  run(...CREATE);
  run("push", "users", "1.json", "--key", "id");
  const log = await newLog(path(".avrolve/log"));
  for (const topic of ["avrolve.admin", "avrolve.users.v1"]) await log.deleteTopic(topic);
  expect(run(...CREATE)).toMatchObject({ status: 1, stderr: expect.stringMatching(/^ADMIN_HISTORY_LOST: .*afresh/) });
  const repaired = run("store", "repair", "--skip");
  expect(repaired).toMatchObject({ status: 0, stdout: expect.stringMatching(/^Repaired: .* was deleted/) });
  expect(repaired.stdout + repaired.stderr).not.toMatch(/ADMIN_HISTORY_LOST|store repair|--skip/);
  expect(run("store", "status").stdout).toMatch(/v1 .*\n +warning: The topic of users v1 is gone/);
});

test("a source that holds a deleted store's writes is taken only once they are discarded", async () => {
  const { run, path } = project({ "User.avsc": USER, "1.json": { id: "a", age: 1 } });
  const hybrid = [...CREATE, "--rewind", "1h", "--source", "far"];
  run(...hybrid);
  run("push", "users", "1.json", "--key", "id");
  run("write", "users", "1.json", "--source", "far");
  const far = await newLog(path("far"));
  run("store", "delete", "users", "--yes", "--lost-source", await far.id());
  expect(run(...hybrid)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^FOREIGN_WRITES: .*--discard-old/),
  });
  expect(run(...hybrid, "--discard-old-writes").status).toBe(0);
  expect(await far.extents("avrolve.users.rt")).toBeUndefined();
});

test("a schema that changes what stored values mean needs --accept-changes", () => {
  const at = (type) => userWith({ name: "at", type });
  const { run } = project({
    "User.avsc": at("long"),
    "Next.avsc": at({ type: "long", logicalType: "timestamp-micros" }),
  });
  run(...CREATE);
  const update = ["store", "update", "users", "--schema", "Next.avsc"];
  expect(run(...update)).toMatchObject({ status: 1, stderr: expect.stringContaining("--accept-changes") });
  expect(run(...update, "--accept-changes").stdout).toContain("Added value schema 2.");
});

describe("real-time writes outlive", () => {
  /** A hybrid store that serves one pushed record, and one that was written to `source`. */
  function hybrid(...source) {
    const { run, ...app } = project({
      "User.avsc": USER,
      "a.json": { id: "a", age: 1 },
      "b.json": { id: "b", age: 2 },
    });
    run(...CREATE, "--rewind", "1h", ...source);
    run("push", "users", "a.json", "--key", "id");
    run("write", "users", "b.json", ...source);
    const served = (...args) => {
      expect(run("ingest", "users", ...args).status).toBe(0);
      const folder = args.includes("--data") ? args.slice(-2) : [];
      return run("dump", "users", ...folder)
        .stdout.trim()
        .split("\n")
        .sort();
    };
    return { run, ...app, served, both: served(...source) };
  }

  test("a further source, until their own is removed by name", () => {
    const { run, served, both } = hybrid("--source", "east");
    expect(both).toHaveLength(2);
    expect(run("store", "update", "users", "--source", "west").stdout).toContain("from 3 logs");
    run("push", "users", "a.json", "--key", "id");
    expect(served("--source", "east", "--source", "west")).toEqual(both);

    const [own, , west] = statusOf(run).hybrid.sourceLogIds;
    const remove = (...names) => run("store", "update", "users", ...names.flatMap((name) => ["--remove-source", name]));
    expect(remove("east", west)).toMatchObject({ status: 0, stderr: expect.stringContaining("replays none") });
    expect(statusOf(run).hybrid.sourceLogIds).toEqual([own]);
    expect(remove("east")).toMatchObject({ status: 2, stderr: expect.stringContaining("east is no source") });
    expect(remove(own)).toMatchObject({ status: 2, stderr: expect.stringContaining("--rewind off") });
    expect(remove("gone")).toMatchObject({ status: 2, stderr: expect.stringContaining("give its id") });
    expect(run("store", "update", "users", "--rewind", "off").stderr).toContain("replays no real-time writes");
  });

  test.each(["exported", "replayed"])("the take-over of a copy, where they are %s", (way) => {
    const { run, write, served, both } = hybrid();
    const copy = ["--log", "copy", "--data", "there"];
    run("mirror", "users", "--from", ".avrolve/log", "--to", "copy");
    served(...copy);
    write({ "export.jsonl": run("dump", "users", "--values", "--data", "there").stdout });
    const takeOver = (file, ...args) =>
      run("push", "users", file, "--key", "id", "--log", "copy", "--take-over", ...args);
    expect(takeOver("a.json")).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^REPLAY_INCOMPLETE: .*--without-replay/),
    });
    // A push that fails has taken the copy over too.
    write({ "empty.jsonl": "" });
    expect(takeOver("empty.jsonl", "--without-replay").stderr).toMatch(/EMPTY_PUSH/);
    expect(run("push", "users", "a.json", "--key", "id", "--log", "copy").stderr).toMatch(/^REPLAY_INCOMPLETE/);
    const home = way === "replayed" ? ["--source", ".avrolve/log"] : [];
    if (way === "replayed") run("store", "update", "users", "--log", "copy", ...home);
    expect(way === "replayed" ? takeOver("a.json") : takeOver("export.jsonl", "--without-replay")).toMatchObject({
      status: 0,
    });
    expect(served(...home, ...copy)).toEqual(both);
    expect(run("store", "status", "--log", "copy").stdout).toContain("serving v3");
  });
});
