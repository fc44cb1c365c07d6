// This script made test/stored/log-v2 and replica-v2, and in the first release those of format 1. They never change:
// for a new format, write new folders beside them.
//   npx tsx scripts/stored-stream.ts FOLDER
import * as fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import os from "node:os";
import { dirname, join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { compileCodec } from "avrolve";
import * as stream from "avrolve/stream";
import type { Protocol } from "../src/wire/protocol.js";

const CENTURY_MILLIS = 36_500 * 86_400_000;
/** This text takes three chunks where a message has 1,024 bytes. */
const LARGE = "0123456789".repeat(200);

function protocolOf(name: string, keyType: string, ...more: object[]): Protocol<unknown> {
  const fields = [{ name: "id", type: keyType }, { name: "text", type: "string" }, ...more];
  const schema = JSON.stringify({ type: "record", name, fields });
  const { encode, decode } = compileCodec(schema);
  return { name, version: 1, versions: [1], schema, options: {}, encode, decode } as unknown as Protocol<unknown>;
}

const User = protocolOf("User", "string");
const Score = protocolOf("Score", "long");

/** Writes a served version, and one that a group has half loaded. */
async function batchStore(log: stream.Log): Promise<stream.PushTicket> {
  await stream.createStore(log, "users", { schema: User.schema, partitions: 2, maxMessageBytes: 1024 });
  const texts = { ada: "first", zoë: "ünïcode", large: LARGE, ["k".repeat(600)]: "long key" };
  const records = Object.entries(texts).map(([id, text]) => ({ id, text }));
  await stream.push(log, "users", records, { key: "id" });
  const { schema } = protocolOf("User", "string", { name: "age", type: "int", default: -1 });
  await stream.updateStore(log, "users", { schema, retainedVersionCount: 3 });
  const ticket = await stream.beginPush(log, "users", { key: "id", tasks: 2, job: "nightly" });
  const half = ["ada", "bo", "cy"].map((id, age) => ({ id, text: "second", age }));
  await stream.writeTask(log, ticket, 0, half);
  await stream.ingest(log, "users", "replica", { group: "readers" });
  return ticket;
}

/** Makes writes that have been relayed, snapshots of them, and one write that has not. */
async function hybridStore(log: stream.Log): Promise<void> {
  const hybrid = { rewindMillis: CENTURY_MILLIS, snapshotsEnabled: true, snapshotIntervalBytes: 1 };
  await stream.createStore(log, "scores", { schema: Score.schema, partitions: 1, maxMessageBytes: 1024, hybrid });
  const pushed = [1n, 2n, 3n].map((id) => ({ id, text: "pushed" }));
  await stream.push(log, "scores", pushed, { key: "id" });
  const writer = await stream.openStoreWriter(log, "scores", Score);
  await writer.put({ id: 1n, text: "written" });
  await writer.delete(2n);
  await writer.put({ id: 2n ** 62n, text: LARGE });
  await writer.flush();
  await stream.ingest(log, "scores", "replica");
  await writer.put({ id: 4n, text: "not yet relayed" });
  await writer.close();
}

/** Writes a push whose record was lost, which the replica has given up. */
async function shortStore(log: stream.Log): Promise<void> {
  await stream.createStore(log, "short", { schema: User.schema, partitions: 1 });
  const ticket = await stream.beginPush(log, "short", { key: "id" });
  const append: stream.Log["append"] = (topic, partition, messages) =>
    topic === "avrolve.admin" ? log.append(topic, partition, messages) : Promise.resolve();
  const lossy = Object.assign(Object.create(log) as stream.Log, { append });
  await stream.writeTask(lossy, ticket, 0, [{ id: "lost", text: "" }]);
  await stream.finishPush(log, ticket);
  await stream.ingest(log, "short", "replica").catch((error: unknown) => {
    if ((error as stream.StreamError).code !== "RECORD_COUNT_DEFICIT") throw error;
  });
}

/** Writes a store that was rolled back from its second version, and that has the name of a deleted one. */
async function undoneStore(log: stream.Log): Promise<void> {
  const pushOf = (text: string): Promise<unknown> => stream.push(log, "undone", [{ id: "a", text }], { key: "id" });
  await stream.createStore(log, "undone", { schema: User.schema, partitions: 1 });
  await pushOf("deleted");
  await stream.deleteStore(log, "undone");
  await stream.createStore(log, "undone", { schema: User.schema, partitions: 1 });
  for (const text of ["good", "bad"]) {
    await pushOf(text);
    await stream.ingest(log, "undone", "replica");
  }
  await stream.rollbackStore(log, "undone");
  await stream.ingest(log, "undone", "replica");
}

/** Writes a consumer's checkpoint and a mirror's, both before the last two changes. */
async function plainTopic(log: stream.Log, copy: stream.Log): Promise<Uint8Array> {
  const writer = await stream.openWriter(log, "notes", User, { partitions: 1, maxMessageBytes: 1024 });
  await writer.put("a", { id: "a", text: "one" });
  await writer.put("b", { id: "b", text: LARGE });
  await writer.flush();
  const consumer = await stream.openConsumer(log, "notes", User, { follow: false });
  for await (const change of consumer) console.log(`Consumed ${change.key}.`);
  await stream.mirrorTopic(log, copy, "notes");
  await writer.delete("a");
  await writer.put("c", { id: "c", text: "three" });
  await writer.close();
  return consumer.checkpoint();
}

function save(file: string, bytes: Uint8Array, secrets: readonly string[]): void {
  const found = secrets.find((secret) => Buffer.from(bytes).includes(secret));
  if (found !== undefined) throw new Error(`${file} would hold ${found}.`);
  fs.mkdirSync(dirname(file), { recursive: true });
  if (file.endsWith(".mdb")) fs.writeFileSync(`${file}.gz`, gzipSync(bytes, { level: 9 }), { flag: "wx" });
  else fs.writeFileSync(file, bytes, { flag: "wx" });
}

if (process.argv[2] === undefined) throw new Error("Name the folder to write into.");
const out = resolve(process.argv[2]);
// A replica reports its folder's whole path, so this one is the same on any machine.
const scratch = "/tmp/avrolve-stored";
fs.mkdirSync(scratch);
const secrets = [process.cwd(), `${os.hostname()}, process`];
// A leader signs its term with the host's name, and messages name logs by their paths.
os.hostname = (): string => "example";
syncBuiltinESMExports();
process.chdir(scratch);
try {
  const [log, copy] = [await stream.openLog("log"), await stream.openLog("copy")];
  const ticket = await batchStore(log);
  await stream.mirrorStore(log, copy, "users");
  await hybridStore(log);
  await shortStore(log);
  await undoneStore(log);
  const checkpoint = await plainTopic(log, copy);
  await Promise.all([log.close(), copy.close()]);

  save(join(out, "log-v2/ticket.json"), Buffer.from(`${JSON.stringify(ticket, null, 2)}\n`), secrets);
  save(join(out, "log-v2/consumer.checkpoint"), checkpoint, secrets);
  for (const [from, to] of Object.entries({ log: "log-v2/log", copy: "log-v2/copy", replica: "replica-v2" })) {
    for (const file of fs.readdirSync(from, { recursive: true, encoding: "utf8" })) {
      if (file.endsWith("-lock") || fs.statSync(join(from, file)).isDirectory()) continue;
      save(join(out, to, file), fs.readFileSync(join(from, file)), secrets);
    }
  }
} finally {
  process.chdir(os.tmpdir());
  fs.rmSync(scratch, { recursive: true });
}
