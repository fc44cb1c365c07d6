// Opens what each release wrote. scripts/stored-stream.ts made it; never make it again.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "@jest/globals";
import { MirrorCheckpoint } from "../../src/generated/MirrorCheckpoint.js";
import { compileCodec } from "../../src/index.js";
import { crc32 } from "../../src/stream/bytes.js";
import * as stream from "../../src/stream/index.js";
import { checkpointTopic } from "../../src/stream/mirror/checkpoints.js";
import { contentOf } from "../stream/mirror/support.js";
import { messagesOf, newLog } from "../stream/store/support.js";
import { BUNDLE_ENV, bundled } from "../support/bundled.js";
import { project } from "../support/project.js";

const LARGE = "0123456789".repeat(200);

function protocolOf(name, keyType, ...more) {
  const fields = [{ name: "id", type: keyType }, { name: "text", type: "string" }, ...more];
  const schema = JSON.stringify({ type: "record", name, fields });
  return { ...compileCodec(schema), name, version: 1, versions: [1], schema, options: {} };
}

const Note = protocolOf("User", "string");
const PROTOCOLS = {
  users: protocolOf("User", "string", { name: "age", type: "int", default: -1 }),
  scores: protocolOf("Score", "long"),
  undone: Note,
};

const byId = (...records) => new Map(records.map((record) => [record.id, record]));
const TEXTS = { ada: "first", zoë: "ünïcode", large: LARGE, ["k".repeat(600)]: "long key" };
const USERS = byId(...Object.entries(TEXTS).map(([id, text]) => ({ id, text, age: -1 })));
const SECOND = ["ada", "bo", "cy", "di"].map((id, age) => ({ id, text: "second", age }));
const SCORES = [
  { id: 1n, text: "written" },
  { id: 3n, text: "pushed" },
  { id: 2n ** 62n, text: LARGE },
];
const UNRELAYED = { id: 4n, text: "not yet relayed" };
const NOTES = [
  ["a", { id: "a", text: "one" }],
  ["b", { id: "b", text: LARGE }],
  ["a", null],
  ["c", { id: "c", text: "three" }],
];

function filesIn(folder) {
  const files = readdirSync(folder, { recursive: true }).filter((file) => statSync(join(folder, file)).isFile());
  return Object.fromEntries(files.map((file) => [file, readFileSync(join(folder, file))]));
}

/** A copy of both fixtures. */
function unpacked(format = 1) {
  const place = project();
  for (const [fixture, to] of Object.entries({ [`log-v${format}`]: ".", [`replica-v${format}`]: "replica" })) {
    for (const [file, bytes] of Object.entries(filesIn(join(__dirname, fixture)))) {
      place.write({ [join(to, file.replace(/\.gz$/, ""))]: file.endsWith(".gz") ? gunzipSync(bytes) : bytes });
    }
  }
  const ticket = JSON.parse(place.read("ticket.json"));
  return { ...place, ticket, checkpoint: readFileSync(place.path("consumer.checkpoint")) };
}

/** Every record, each also looked up by its key. */
async function served(folder, name) {
  const replica = await stream.openReplica(folder, name, PROTOCOLS[name]);
  const records = new Map();
  try {
    for await (const [key, value] of replica.entries()) records.set(key, value);
    for (const [key, value] of records) expect(await replica.get(key)).toEqual(value);
  } finally {
    await replica.close();
  }
  return records;
}

async function notesIn(log, checkpoint) {
  const changes = [];
  for await (const { key, value } of await stream.openConsumer(log, "notes", Note, { follow: false, checkpoint })) {
    changes.push([key, value]);
  }
  return changes;
}

/** Gives the events of one type, and the sum of one of their fields. */
function recorder() {
  const events = [];
  const of = (type) => events.filter((event) => event.type === type);
  const sum = (type, field, topic) =>
    of(type).reduce((total, event) => total + (event.topic === topic ? event[field] : 0), 0);
  return { onEvent: (event) => events.push(event), of, sum };
}

describe.each([1, 2])("a log of format %i", (format) => {
  test("has its stores", async () => {
    const log = await newLog(unpacked(format).path("log"));
    expect(await stream.readStore(log, "users")).toMatchObject({
      servingVersion: 1,
      partitions: 2,
      batchPushRecordCountVerificationEnabled: true,
      retainedVersionCount: 3,
      maxMessageBytes: 1024,
      hybrid: null,
      valueSchemas: [{ schema: Note.schema }, { schema: PROTOCOLS.users.schema }],
      versions: [
        { version: 1, status: "READY", key: "id", recordCount: 4, warnings: [] },
        { version: 2, status: "PUSHING", job: "nightly", unfinishedTasks: [1] },
      ],
    });
    expect(await stream.readStore(log, "scores")).toMatchObject({
      hybrid: { rewindMillis: 36_500 * 86_400_000, snapshotsEnabled: true, snapshotIntervalBytes: 1 },
      versions: [{ status: "READY", hybrid: { sourceLogIds: [await log.id()] }, faults: [] }],
    });
    const versions = [{ status: "FAILED", failure: { code: "RECORD_COUNT_DEFICIT" } }];
    expect(await stream.readStore(log, "short")).toMatchObject({ servingVersion: null, versions });
  });

  test("fills a new replica, and takes new pushes, into which its writes are replayed", async () => {
    const { path } = unpacked(format);
    const [log, data] = [await newLog(path("log")), path("new")];
    for (const name of ["users", "scores"]) await stream.ingest(log, name, data);
    expect(await served(data, "users")).toEqual(USERS);
    expect(await served(data, "scores")).toEqual(byId(...SCORES, UNRELAYED));

    const pushed = [2n, 3n, 9n].map((id) => ({ id, text: "pushed" }));
    await stream.push(log, "users", SECOND, { key: "id" });
    await stream.push(log, "scores", pushed, { key: "id" });
    for (const name of ["users", "scores"]) await stream.ingest(log, name, data);
    expect(await served(data, "users")).toEqual(byId(...SECOND));
    expect(await served(data, "scores")).toEqual(byId(...SCORES, UNRELAYED, pushed[2]));
  });

  test("has a plain topic, in which a consumer resumes from its checkpoint", async () => {
    const { path, checkpoint } = unpacked(format);
    const log = await newLog(path("log"));
    expect(await notesIn(log)).toEqual(NOTES);
    const writer = await stream.openWriter(log, "notes", Note);
    await writer.delete("b");
    await writer.close();
    expect(await notesIn(log, checkpoint)).toEqual([...NOTES.slice(2), ["b", null]]);
  });

  test("has checkpoints from which mirrors resume", async () => {
    const { path, ticket } = unpacked(format);
    const [log, copy] = [await newLog(path("log")), await newLog(path("copy"))];
    await stream.writeTask(log, ticket, 1, SECOND.slice(3));
    await stream.finishPush(log, ticket);
    await stream.mirrorTopic(log, copy, "notes");
    await stream.mirrorStore(log, copy, "users");
    for (const topic of ["notes", "avrolve.users.v1", "avrolve.users.v2"]) {
      expect(await contentOf(copy, topic)).toEqual(await contentOf(log, topic));
    }
    await stream.ingest(copy, "users", path("new"));
    expect(await served(path("new"), "users")).toEqual(byId(...SECOND));
  });

  // Kafka is given the same keys, values and headers.
  test("holds a push as the messages that this build sends for it", async () => {
    const log = await newLog(unpacked(format).path("log"));
    const records = Array.from(USERS.values(), ({ id, text }) => ({ id, text }));
    await stream.push(log, "users", records, { key: "id", valueSchemaVersion: 1 });
    const outline = async (topic) =>
      (await messagesOf(log, topic)).map((messages) =>
        messages.map(({ key, headers, payload: { type, value } }) => ({
          key,
          headers: headers.map(([name, bytes]) => (name === "vtp" ? name : [name, bytes])),
          type,
          content: value.value ?? value.content,
        })),
      );
    const stored = await outline("avrolve.users.v1");
    expect(stored.flat().filter(({ type }) => type === "Chunk")).toHaveLength(4);
    expect(await outline("avrolve.users.v3")).toEqual(stored);
  });
});

describe.each([1, 2])("a replica of format %i", (format) => {
  test("serves its records without a log", async () => {
    const data = unpacked(format).path("replica");
    expect(await served(data, "users")).toEqual(USERS);
    expect(await served(data, "scores")).toEqual(byId(...SCORES));
  });

  test("resumes the push that it had half loaded, which the ticket finishes", async () => {
    const { path, ticket } = unpacked(format);
    const [log, { onEvent, sum }] = [await newLog(path("log")), recorder()];
    await stream.writeTask(log, ticket, 1, SECOND.slice(3));
    await stream.finishPush(log, ticket);
    await stream.ingest(log, "users", path("replica"), { group: "readers", onEvent });
    expect(sum("read", "records", "avrolve.users.v2")).toBe(1);
    expect(await stream.waitForPush(log, ticket)).toEqual([]);
    expect(await served(path("replica"), "users")).toEqual(byId(...SECOND));
  });

  test("leads again from its snapshot, in the next term", async () => {
    const { path } = unpacked(format);
    const [log, { onEvent, of, sum }] = [await newLog(path("log")), recorder()];
    const writer = await stream.openStoreWriter(log, "scores", PROTOCOLS.scores);
    await writer.delete(1n);
    await writer.close();
    await stream.ingest(log, "scores", path("replica"), { onEvent });
    expect(of("leading")).toMatchObject([{ term: 2 }]);
    expect(sum("read", "records", "avrolve.scores.rt")).toBe(2);
    expect(await served(path("replica"), "scores")).toEqual(byId(...SCORES.slice(1), UNRELAYED));
  });

  test("keeps to its verdict on a short push", async () => {
    const { path } = unpacked(format);
    const verdict = { code: "RECORD_COUNT_DEFICIT", message: expect.stringContaining("expected 1 records") };
    await expect(stream.ingest(await newLog(path("log")), "short", path("replica"))).rejects.toMatchObject(verdict);
  });
});

test("in format 2, a store stays rolled back, and knows nothing of the deleted one that had its name", async () => {
  const { path } = unpacked(2);
  const log = await newLog(path("log"));
  const good = byId({ id: "a", text: "good" });
  expect(await served(path("replica"), "undone")).toEqual(good);
  for (const data of [path("replica"), path("new")]) {
    await stream.ingest(log, "undone", data);
    expect(await served(data, "undone")).toEqual(good);
  }
  await stream.push(log, "undone", [{ id: "a", text: "mended" }], { key: "id" });
  await stream.ingest(log, "undone", path("replica"));
  expect(await served(path("replica"), "undone")).toEqual(byId({ id: "a", text: "mended" }));
});

describe("the upgrade from format 1", () => {
  const script = bundled(join(__dirname, "killed-upgrade.ts"));
  const formatOf = (folder) => readFileSync(join(folder, "FORMAT"), "utf8").trim().at(-1);
  const versionsIn = (data, name) =>
    readdirSync(join(data, "versions")).flatMap((each) => (each.startsWith(name) ? join(data, "versions", each) : []));

  test("waits for a write, and from then on damage is found", async () => {
    const { path, write } = unpacked();
    const folders = [path("log"), path("replica"), ...versionsIn(path("replica"), "scores")];
    const log = await newLog(path("log"));
    await notesIn(log);
    await served(path("replica"), "scores");
    expect(folders.map(formatOf)).toEqual(["1", "1", "1"]);
    await stream.ingest(log, "scores", path("replica"));
    expect(folders.map(formatOf)).toEqual(["2", "2", "2"]);
    const file = relative(path("."), join(folders[2], "data.mdb"));
    write({ [file]: Buffer.from(readFileSync(path(file), "latin1").replaceAll("pushed", "pusher"), "latin1") });
    await expect(served(path("replica"), "scores")).rejects.toThrow("is damaged");
  });

  test("by another process is followed by those that have the folders open", async () => {
    const { path } = unpacked();
    const log = await newLog(path("log"));
    const replica = await stream.openReplica(path("replica"), "scores", PROTOCOLS.scores);
    expect(await replica.get(4n)).toBeUndefined();
    expect(project().run("ingest", "scores", "--log", path("log"), "--data", path("replica")).status).toBe(0);
    expect(await replica.get(4n).finally(() => replica.close())).toEqual(UNRELAYED);
    expect(await notesIn(log)).toEqual(NOTES);
  });

  test.each(["log", "replica", "version"])("of a %s loses nothing, at whichever step it is killed", async (kind) => {
    const states = new Set();
    for (let step = 0, isKilled = true; isKilled; step++) {
      const { path } = unpacked();
      const folder = kind === "version" ? versionsIn(path("replica"), "scores")[0] : path(kind);
      const { status, signal } = spawnSync(process.execPath, [script, folder, kind, `${step}`], { env: BUNDLE_ENV });
      isKilled = signal === "SIGKILL";
      expect(status).toBe(isKilled ? null : 0);
      states.add(`${formatOf(folder)}${readdirSync(folder).includes("upgrade.mdb") ? " and a draft" : ""}`);
      const log = await stream.openLog(path("log"));
      expect(await notesIn(log)).toEqual(NOTES);
      expect(await served(path("replica"), "scores")).toEqual(byId(...SCORES));
      await stream.ingest(log, "scores", path("replica"));
      expect(await served(path("replica"), "scores")).toEqual(byId(...SCORES, UNRELAYED));
      expect(await notesIn(log).finally(() => log.close())).toEqual(NOTES);
      expect([formatOf(folder), readdirSync(folder).includes("upgrade.mdb")]).toEqual(["2", false]);
    }
    expect([...states]).toEqual(["1", "1 and a draft", "2 and a draft", "2"]);
  });
});

describe("a later format is refused, and left as it is", () => {
  const refusal = { code: "LOG_REFUSED", message: expect.stringMatching(/has format 3, .* reads format 2\. Upgrade/) };

  test("of a log", async () => {
    const { path, write } = unpacked();
    write({ "log/FORMAT": "avrolve log 3\n" });
    const before = filesIn(path("log"));
    await expect(stream.openLog(path("log"))).rejects.toMatchObject(refusal);
    expect(filesIn(path("log"))).toEqual(before);
  });

  test.each(["replica", "version"])("of a %s", async (kind) => {
    const { path, write } = unpacked();
    const version = readdirSync(path("replica/versions")).find((name) => name.startsWith("scores."));
    const folder = kind === "replica" ? "replica" : `replica/versions/${version}`;
    write({ [`${folder}/FORMAT`]: `avrolve ${kind} 3\n` });
    const before = filesIn(path(folder));
    await expect(served(path("replica"), "scores")).rejects.toMatchObject(refusal);
    await expect(stream.ingest(await newLog(path("log")), "scores", path("replica"))).rejects.toMatchObject(refusal);
    expect(filesIn(path(folder))).toEqual(before);
  });

  test("of a ticket, and of a consumer's checkpoint", async () => {
    const { path, ticket, checkpoint } = unpacked();
    const log = await newLog(path("log"));
    const before = await log.extents("avrolve.users.v2");
    await expect(stream.writeTask(log, { ...ticket, format: 2 }, 1, SECOND)).rejects.toThrow(/format 2.* Upgrade/);
    expect(await log.extents("avrolve.users.v2")).toEqual(before);
    checkpoint[1] = 200;
    await expect(notesIn(log, checkpoint)).rejects.toThrow(/format 200.* Upgrade/);
  });

  test("of a mirror's checkpoint", async () => {
    const { path } = unpacked();
    const [log, copy] = [await newLog(path("log")), await newLog(path("copy"))];
    const topic = checkpointTopic(await log.id(), "topic notes");
    const value = Buffer.from([MirrorCheckpoint.magicByte, 200, 0, 0]);
    await copy.append(topic, 0, [{ key: Buffer.from(crc32(value).toString(16)), value, headers: [] }]);
    const ends = () => Promise.all([topic, "notes"].map((each) => copy.extents(each)));
    const before = await ends();
    await expect(stream.mirrorTopic(log, copy, "notes")).rejects.toThrow(/200.* upgrade/s);
    expect(await ends()).toEqual(before);
  });
});
