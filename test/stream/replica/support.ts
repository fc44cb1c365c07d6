import { join } from "node:path";
import { afterEach } from "@jest/globals";
import { compileCodec } from "../../../src/codec/compile.js";
import { recordCountHeader } from "../../../src/stream/envelope/headers.js";
import { partitionOf } from "../../../src/stream/envelope/keys.js";
import { beginPush, createStore, ingest, openLog, openReplica, push } from "../../../src/stream/index.js";
import { withAdmin } from "../../../src/stream/store/admin/admin.js";
import { versionTopic } from "../../../src/stream/store/names.js";
import { Producer } from "../../../src/stream/write/producer.js";
import { altered } from "../../support/altered.js";
import { project } from "../../support/project.js";
import { metaOf } from "../meta.js";

export const FIELDS = [
  { name: "id", type: "string" },
  { name: "text", type: "string" },
];
export const SCHEMA = JSON.stringify({ type: "record", name: "Item", fields: FIELDS });
export const keys = compileCodec('"string"');
export const values = compileCodec(SCHEMA);

export function items(count, text = "a", from = 0) {
  return Array.from({ length: count }, (_, index) => ({ id: `k${from + index}`, text }));
}

export function byId(records) {
  return Object.fromEntries(records.map(({ id, text }) => [id, text]));
}

export async function until(condition) {
  while (!(await condition())) await new Promise((resolve) => setTimeout(resolve, 10));
}

/** Passes each batch of a version's topic through `change`, which may throw. */
export function intercepted(log, change) {
  return altered(log, {
    read(topic, from, signal) {
      const reader = log.read(topic, from, signal);
      if (!/\.v\d+$/.test(topic)) return reader;
      async function* batches() {
        for await (const batch of reader) yield (await change(batch, from)) ?? batch;
      }
      return { ...reader, [Symbol.asyncIterator]: batches };
    },
  });
}

const closers = [];
afterEach(async () => {
  for (const close of closers.splice(0).reverse()) await close();
});

/** A log with the store "items", and a folder for its replica. */
export async function world(partitions = 2, settings = {}, leaseMillis = 600) {
  const { folder: root } = project();
  const log = await openLog(join(root, "log"), { leaseMillis });
  closers.push(() => log.close());
  await createStore(log, "items", { schema: SCHEMA, partitions, ...settings });
  const data = join(root, "data");
  const events = [];
  const run = (options = {}) =>
    ingest(options.log ?? log, "items", options.data ?? data, { onEvent: (event) => events.push(event), ...options });
  const open = async (folder = data, protocol = SCHEMA) => {
    const replica = await openReplica(folder, "items", protocol);
    closers.push(() => replica.close());
    return replica;
  };
  return {
    root,
    log,
    data,
    events,
    open,
    ingest: run,
    eventsOf: (type) => events.filter((event) => event.type === type),
    push: (records) => push(log, "items", records, { key: "id" }),
    version: async (number) => (await metaOf(log, "items")).versions.find((each) => each.storeVersion === number),
    begin: (tasks = 1) => pushByHand(log, partitions, tasks),
    /** Gives the function that stops it. */
    follow(options = {}) {
      const stop = new AbortController();
      const running = run({ ...options, follow: true, signal: stop.signal });
      const end = () => (stop.abort(), running);
      closers.push(end);
      return end;
    },
    async contents(folder = data, options = {}) {
      const records = [];
      for await (const [, value] of (await open(folder)).entries(options)) records.push(value);
      return byId(records);
    },
  };
}

/** A push whose every message the test chooses. */
export async function pushByHand(log, partitionCount, tasks = 1) {
  const ticket = await beginPush(log, "items", { key: "id", tasks });
  const { storeVersion, pushId } = ticket;
  const topic = versionTopic("items", storeVersion);
  const producer = (to = log, options = {}) => new Producer(to, topic, { partitionCount, ...options });
  const write = async (records, by = producer()) => {
    for (const record of records) by.put(keys.encode(record.id), 1, values.encode(record));
    await by.flush();
    return by;
  };
  /** `winners` are producers, one for each task. */
  const end = async (winners, { headers = (total) => [recordCountHeader(total)], byTask = true, id = pushId } = {}) => {
    const finisher = producer();
    for (let partition = 0; partition < partitionCount; partition++) {
      const taskCounts = winners.map((winner, task) => ({
        taskAttempt: { task, attempt: 0 },
        producerId: winner.id,
        recordCount: BigInt(winner.recordCounts[partition]),
      }));
      const total = taskCounts.reduce((sum, { recordCount }) => sum + recordCount, 0n);
      const value = { pushId: id, taskCounts: byTask ? taskCounts : [] };
      finisher.control(partition, { type: "EndOfPush", value }, headers(total));
    }
    await finisher.close();
  };
  const complete = () =>
    withAdmin(log, {}, (admin) => admin.issue("items", { type: "CompletePush", value: { storeVersion, pushId } }));
  const finish = async (winners, options) => {
    await end(winners, options);
    await complete();
  };
  return { ticket, topic, producer, write, end, complete, finish };
}

/** A log that acknowledges everything, and keeps nothing. */
export const nowhere = { append: async () => undefined };

export function keyIn(partition, partitionCount) {
  return items(1000).find(({ id }) => partitionOf(keys.encode(id), partitionCount) === partition).id;
}
