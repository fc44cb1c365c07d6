// Ordinary topics and consumer groups on a real broker, beside other people's clients and Kafka's own tool.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { afterEach, beforeAll, expect, test } from "@jest/globals";
import { buildSync } from "esbuild";
import { Kafka, logLevel, Partitioners } from "kafkajs";
import { classPath } from "../../scripts/kafka/broker.js";
import { openConsumer, openLog, openWriter } from "../../src/stream/index.js";
import { startRegistry } from "../registry/support.js";
import { closedAfterEach, follow, newTopic, numbers, readToEnd, until } from "../stream/log/contract.js";
import { altered } from "../support/altered.js";
import { generated, source, withPackage } from "../support/generated.js";
import { runInBackground } from "../support/project.js";
import { record, withDefault } from "../support/schemas.js";
import { useBroker } from "./broker.js";
import { CLIENTS, installNpmClients, installPythonClient } from "./clients/install.js";
import { jarFolder } from "./java/java.js";

const SCHEMAS = [record("Step", { number: "int" }), record("Step", { number: "int", note: withDefault("string", "") })];
const builds = [generated(source("Step", SCHEMAS.slice(0, 1))), generated(source("Step", SCHEMAS))];
const [OldStep, Step] = builds.map((build) => build.load().Step);

const broker = useBroker(() => ({ settings: { "log.cleaner.backoff.ms": 100 } }));
const address = () => broker().addresses.PLAINTEXT;
const open = closedAfterEach((options = {}) => openLog(broker().location, { replicationFactor: 1, ...options }));

let registry, python;
beforeAll(
  async () => void ([{ url: registry }, python] = [await startRegistry(), await installPythonClient()]),
  600_000,
);

const children = [];
afterEach(() => children.splice(0).forEach((child) => child.kill("SIGKILL")));

/** Each line that it prints is a JSON value, which is added to `lines`. */
function start(command, args, lines = []) {
  const child = spawn(command, args, { env: {}, stdio: ["pipe", "pipe", "inherit"] });
  children.push(child);
  createInterface({ input: child.stdout }).on("line", (line) => lines.push(JSON.parse(line)));
  const ended = once(child, "close");
  return { child, lines, ended, stop: (signal = "SIGTERM") => (child.kill(signal), ended) };
}

const inPython = (topic, ...args) => start(python, [join(CLIENTS, "topic.py"), address(), registry, topic, ...args]);

async function produceInPython(topic, protocol, records, ...flags) {
  const { child, ended } = inPython(topic, "produce", protocol.schema, ...flags);
  child.stdin.end(records.map((each) => `${JSON.stringify(each)}\n`).join(""));
  expect(await ended).toEqual([0, null]);
}

async function produce(log, topic, protocol, records, options = {}) {
  const writer = await openWriter(log, topic, protocol, { registry, register: true, ...options });
  for (const { key, value } of records) {
    const extras = { headers: { source: "avrolve" }, timestamp: 1234 };
    await (value ? writer.put(key, value, extras) : writer.delete(key, extras));
  }
  await writer.close();
}

async function consume(log, topic, options = {}) {
  const changes = [];
  for await (const change of await openConsumer(log, topic, Step, { registry, follow: false, ...options }))
    changes.push(change);
  return changes;
}

const steps = (from, to, keys = Infinity) =>
  Array.from({ length: to - from }, (_, at) => from + at).map((number) => ({
    key: `clé ${number % keys}`,
    // Python refuses a value of five bytes or fewer, even where the schema is named in a header.
    value: { number, note: "a note" },
  }));
const byKey = (records) => Object.fromEntries(records.map(({ key, value }) => [key, value]));
const partitionsOf = (records) => Object.fromEntries(records.map(({ key, partition }) => [key, partition]));

/** The group's lag in each partition, as Kafka's tool prints it. */
async function lagsOf(group) {
  const rows = (await broker().groupTool("--describe", "--group", group)).split("\n").map((row) => row.split(/\s+/));
  const column = rows.find(([first]) => first === "GROUP").indexOf("LAG");
  return rows.filter(([first]) => first === group).map((row) => Number(row[column]));
}
const sum = (counts) => counts.reduce((total, count) => total + count, 0);

const RECORDS = [...steps(0, 200), { key: "gone", value: null }];

test.each([false, true])(
  "Python reads what avrolve writes, and the reverse; schema in a header: %s",
  async (header) => {
    const log = await open();
    const [ours, theirs] = [await newTopic(log, { partitions: 7 }), await newTopic(log, { partitions: 7 })];
    await produce(log, ours, Step, RECORDS, { header });
    const { lines } = inPython(ours, "consume", ours);
    await produceInPython(theirs, Step, RECORDS, ...(header ? ["header"] : []));
    const changes = await consume(log, theirs);
    await until(() => lines.length === RECORDS.length);
    expect([byKey(lines), byKey(changes)]).toEqual([byKey(RECORDS), byKey(RECORDS)]);
    expect(partitionsOf(lines)).toEqual(partitionsOf(changes));
    expect(lines[0]).toMatchObject({ source: "avrolve", time: 1234 });
    expect(Buffer.from(changes[0].headers.source).toString()).toBe("python");
  },
);

test("Java reads what avrolve writes, and writes it again to the same partitions", async () => {
  const log = await open();
  const [ours, theirs] = [await newTopic(log, { partitions: 7 }), await newTopic(log, { partitions: 7 })];
  await produce(log, ours, Step, RECORDS);
  const jars = [await classPath(), join(jarFolder(), "*")].join(delimiter);
  const program = [join(__dirname, "java/Topic.java"), address(), registry, ours, theirs, String(RECORDS.length)];
  const { stdout } = await promisify(execFile)("java", ["-XX:TieredStopAtLevel=1", "-cp", jars, ...program]);
  const lines = Array.from(stdout.matchAll(/^(\d+) (.+?) (\{.*|null)$/gm), ([, partition, key, value]) => ({
    partition: Number(partition),
    key,
    value: JSON.parse(value),
  }));
  const changes = await consume(log, theirs);
  expect([byKey(lines), byKey(changes)]).toEqual([byKey(RECORDS), byKey(RECORDS)]);
  expect(partitionsOf(changes)).toEqual(partitionsOf(lines));
  expect(changes[0].timestamp).toEqual(new Date(1234));
}, 600_000);

test("kafkajs reads what avrolve writes, and the reverse", async () => {
  const log = await open();
  const [ours, theirs] = [await newTopic(log, { partitions: 7 }), await newTopic(log, { partitions: 7 })];
  await produce(log, ours, Step, RECORDS);
  const { SchemaRegistry } = createRequire(await installNpmClients())("@kafkajs/confluent-schema-registry");
  const [schemas, kafka] = [
    new SchemaRegistry({ host: registry }),
    new Kafka({ brokers: [address()], logLevel: logLevel.NOTHING }),
  ];
  const consumer = kafka.consumer({ groupId: ours, maxWaitTimeInMs: 100 });
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  const read = [];
  try {
    await consumer.subscribe({ topic: ours, fromBeginning: true });
    const eachMessage = async ({ partition, message: { key, value } }) =>
      void read.push({ partition, key: String(key), value: value && { ...(await schemas.decode(value)) } });
    await consumer.run({ eachMessage });
    const id = await schemas.getLatestSchemaId(`${ours}-value`);
    const messages = [];
    for (const { key, value } of RECORDS) messages.push({ key, value: value && (await schemas.encode(id, value)) });
    await producer.connect();
    await producer.send({ topic: theirs, messages });
    await until(() => read.length === RECORDS.length);
  } finally {
    await Promise.all([consumer.disconnect(), producer.disconnect()]);
  }
  const changes = await consume(log, theirs);
  expect([byKey(read), byKey(changes)]).toEqual([byKey(RECORDS), byKey(RECORDS)]);
  expect(partitionsOf(changes)).toEqual(partitionsOf(read));
}, 600_000);

test("a compacted topic shows no loss, and takes no writer of avrolve's own format", async () => {
  const topicConfig = { "cleanup.policy": "compact", "segment.ms": "10", "min.cleanable.dirty.ratio": "0.01" };
  const log = await open({ topicConfig });
  const topic = await newTopic(log);
  await expect(openWriter(log, topic, Step)).rejects.toThrow(/compact/);
  const writer = await openWriter(log, topic, Step, { registry, register: true });
  await writer.put("first", { number: -1, note: "" });
  let number = 0;
  await until(async () => {
    await writer.put("often", { number: number++, note: "" });
    await writer.flush();
    return (await readToEnd(log, topic)).length <= number;
  });
  const latest = { first: { number: -1 }, often: { number: number - 1 } };
  expect(byKey(await consume(log, topic))).toMatchObject(latest);
  expect(byKey(await consume(altered(log, { isCompacted: async () => undefined }), topic))).toMatchObject(latest);
});

test("a group moves over from Python while it runs, and Kafka's tool resets it", async () => {
  const log = await open();
  const group = await newTopic(log, { partitions: 4 });
  await produce(log, group, Step, steps(0, 100));
  const before = inPython(group, "consume", group);
  await until(() => before.lines.length === 100);
  let share = [];
  const onEvent = (event) => event.type === "assigned" && (share = event.partitions);
  const consumer = await openConsumer(log, group, Step, { registry, group, onEvent });
  const { items, ended } = follow(consumer);
  await until(() => share.length === 2);
  await produce(log, group, Step, steps(100, 200));
  await until(() => before.lines.length + items.length >= 200);
  await before.stop();
  await produce(log, group, Step, steps(200, 300));
  await until(() => before.lines.length + items.length >= 300);
  await consumer.close();
  expect(await ended).toBeUndefined();
  const handled = [...before.lines, ...items].map(({ value }) => value.number);
  expect(handled.sort((a, b) => a - b).map(String)).toEqual(numbers(300));

  await broker().groupTool("--reset-offsets", "--group", group, "--topic", group, "--shift-by", "-5", "--execute");
  expect(await lagsOf(group)).toEqual([5, 5, 5, 5]);
  expect(await consume(log, group, { group })).toHaveLength(20);
});

test("a handler that never waits keeps its partitions for longer than a session", async () => {
  const log = await open({ leaseMillis: 6000 });
  const group = await newTopic(log);
  await produce(log, group, Step, steps(0, 80));
  const handled = [];
  for await (const { value } of await openConsumer(log, group, Step, { registry, group, follow: false })) {
    if (handled.push(String(value.number)) > 80) break;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, value.number < 2 ? 2500 : 100);
  }
  expect([handled, (await log.committed(group, group)).get(0).offset]).toEqual([numbers(80), 80]);
});

/** It prints each record before it asks for the next. */
const INSTANCE = `import { writeSync } from "node:fs";
  import { setTimeout as sleep } from "node:timers/promises";
  import { openConsumer, openLog } from "avrolve/stream";
  import { Step } from "./index.js";
  const [location, registry, topic] = process.argv.slice(2);
  const [log, stop] = [await openLog(location), new AbortController()];
  process.once("SIGTERM", () => stop.abort());
  const options = { registry, group: "billing", deadLetterTopic: topic + ".dead", signal: stop.signal };
  for await (const { key, value } of await openConsumer(log, topic, Step, options)) {
    await sleep(2);
    writeSync(1, JSON.stringify({ key, value, by: process.pid }) + "\\n");
  }
  await log.close();`;

test("a group of three handles every record in order, through an upgrade, poison, kills and rebalances", async () => {
  const [KEYS, ROUND, PARTITIONS] = [30, 1500, 6];
  const log = await open();
  const topic = await newTopic(log, { partitions: PARTITIONS });
  const handled = [];
  const [oldBuild, newBuild] = builds.map(({ files }) => {
    const { path } = withPackage({ ...files, "instance.ts": INSTANCE });
    const options = { bundle: true, packages: "external", format: "esm", platform: "node" };
    buildSync({ ...options, entryPoints: [path("instance.ts")], outfile: path("instance.mjs") });
    const location = `${broker().location}?session.timeout.ms=6000&replication.factor=1`;
    return () => start(process.execPath, [path("instance.mjs"), location, registry, topic], handled);
  });
  let written = 0;
  /** Resolves while the instances are amid these records. */
  async function round(write) {
    const poison = { key: Buffer.from("poison"), value: Buffer.from(`not Avro ${written}`), headers: [] };
    await log.append(topic, (written / ROUND) % PARTITIONS, [poison]);
    await write(steps(written, (written += ROUND), KEYS));
    await until(() => handled.some(({ value }) => value.number > written - ROUND + 100));
  }
  const distinct = () => new Set(handled.map(({ value }) => value.number)).size;
  const isAtWork = ({ child }) => handled.some(({ by }) => by === child.pid);

  const audit = inPython(topic, "consume", "audit");
  const instances = [oldBuild(), oldBuild(), oldBuild()];
  await round((records) => produceInPython(topic, OldStep, records));
  await round((records) => produce(log, topic, OldStep, records));
  await until(() => instances.every(isAtWork));
  await instances[0].stop("SIGKILL");
  instances[0] = newBuild();
  await round((records) => produceInPython(topic, Step, records));
  expect(await instances[1].stop()).toEqual([0, null]);
  instances[1] = newBuild();
  await round((records) => produce(log, topic, Step, records));
  await instances[2].stop("SIGKILL");
  instances[2] = newBuild();
  await round((records) => produceInPython(topic, Step, records, "header"));
  await until(() => distinct() === written && audit.lines.length === written);
  expect(await Promise.all(instances.map(({ stop }) => stop()))).toEqual(instances.map(() => [0, null]));

  // After a kill, an instance goes back to the last commit. None ever leaps ahead.
  const next = new Map();
  for (const { key, value } of handled) {
    const expected = next.get(key) ?? value.number % KEYS;
    expect(value.number).toBeLessThanOrEqual(expected);
    next.set(key, Math.max(expected, value.number + KEYS));
  }
  const dead = await readToEnd(log, `${topic}.dead`);
  expect(new Set(dead.map(({ value }) => Buffer.from(value).toString())).size).toBe(5);
  expect(await lagsOf("billing")).toEqual([0, 0, 0, 0, 0, 0]);
  await produce(log, topic, Step, steps(0, 42));
  expect(sum(await lagsOf("billing"))).toBe(42);

  const tail = ["tail", topic, "--log", broker().location, "--registry", registry, "--no-follow", "--partition", "0"];
  const { status, stdout } = await runInBackground({}, tail);
  expect([status, stdout.split("\n").length - 1]).toEqual([0, (await log.extents(topic))[0].end]);
});
