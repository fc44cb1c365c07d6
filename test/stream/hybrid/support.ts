import { once } from "node:events";
import { join } from "node:path";
import { afterEach, jest } from "@jest/globals";
import { GlobalRtDivState } from "../../../src/generated/GlobalRtDivState.js";
import { KafkaMessageEnvelope } from "../../../src/generated/KafkaMessageEnvelope.js";
import { INTERNAL } from "../../../src/stream/envelope/keys.js";
import { openLog, openStoreWriter, updateStore } from "../../../src/stream/index.js";
import { ReplicaFolder } from "../../../src/stream/replica/storage/folder.js";
import { VersionContext } from "../../../src/stream/replica/partition/context.js";
import { Term } from "../../../src/stream/replica/leader/term.js";
import { createTopic } from "../../../src/stream/topics.js";
import { Producer } from "../../../src/stream/write/producer.js";
import { altered } from "../../support/altered.js";
import { keys, SCHEMA, values, world } from "../replica/support.js";
import { rawMessages } from "../topic.js";
import { metaOf } from "../meta.js";

export const RT = "avrolve.items.rt";
export const VT = "avrolve.items.v1";
export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const Item = { schema: SCHEMA, encode: values.encode, options: {} };

const closers = [];
afterEach(async () => {
  for (const close of closers.splice(0).reverse()) await close();
});

/** Timers run as ever. */
export function withClockOff(millis, work) {
  const timers = ["Immediate", "Interval", "Timeout"].flatMap((kind) => [`set${kind}`, `clear${kind}`]);
  const doNotFake = ["hrtime", "nextTick", "performance", "queueMicrotask", ...timers];
  jest.useFakeTimers({ now: Date.now() + millis, doNotFake });
  return work().finally(() => jest.useRealTimers());
}

/** A producer of one partition whose messages the test appends, loses or repeats. */
export function service(options = {}) {
  const messages = [];
  const log = { append: async (_topic, _partition, more) => void messages.push(...more) };
  const producer = new Producer(log, RT, { partitionCount: 1, ...options });
  const taken = async () => (await producer.flush(), messages.splice(0));
  /** Each is an id, a space and a text. */
  const write = (...records) => {
    for (const [id, text] of records.map((record) => record.split(" ")))
      producer.put(keys.encode(id), 1, values.encode({ id, text }));
    return taken();
  };
  return { producer, write, taken };
}

export async function hybridWorld(partitions = 1, hybrid = {}, settings = {}) {
  // Tests count terms, and on a busy machine a short lease would run out and add some.
  const base = await world(partitions, { hybrid: { rewindMillis: HOUR, ...hybrid }, ...settings }, 60_000);
  const { log, root } = base;
  const logId = await log.id();
  await createTopic(log, RT, partitions);
  const envelopes = async (topic = VT) =>
    (await rawMessages(log, topic)).map(({ key, value }) => ({ key, ...KafkaMessageEnvelope.deserialize(value) }));
  const context = async (on = log) => {
    const currentStore = () => metaOf(log, "items");
    const store = await currentStore();
    return new VersionContext({ log: on, logId, store, version: store.versions[0], currentStore });
  };
  const otherLog = async (name) => {
    const other = await openLog(join(root, name));
    closers.push(() => other.close());
    return other;
  };
  return {
    ...base,
    logId,
    context,
    envelopes,
    otherLog,
    append: (messages, to = log) => to.append(RT, 0, messages),
    faults: () => base.eventsOf("fault").map(({ code }) => code),
    async addSource() {
      const east = await otherLog("east");
      await createTopic(east, RT, partitions);
      await updateStore(log, "items", { hybrid: { sourceLogIds: [logId, await east.id()] } });
      return east;
    },
    async write(records, options = {}) {
      const writer = await openStoreWriter(log, "items", Item, options);
      for (const record of records) await (typeof record === "string" ? writer.delete(record) : writer.put(record));
      await writer.close();
    },
    /** The offsets of the real-time writes in the version topic, a deposed leader's included. */
    relayed: async () =>
      (await envelopes()).flatMap(({ relay }) => (relay?.upstream ? [Number(relay.upstream.offset)] : [])),
    snapshots: async () =>
      (await envelopes())
        .filter(({ key, payload }) => key[0] === INTERNAL && payload.type === "Put")
        .map(({ payload }) => GlobalRtDivState.deserialize(payload.value.value)),
    /** What the replica's folder holds for partition 0 of version 1. */
    async stored(sourceLogId = logId, path = base.data) {
      const folder = await ReplicaFolder.open(path, false);
      const data = await folder.openVersion("items", await base.version(1), false);
      const bytes = data.storage().snapshot(0, sourceLogId);
      const state = data.state(0);
      data.close();
      folder.close();
      return { state, snapshot: bytes && GlobalRtDivState.deserialize(bytes) };
    },
    /** A leader of partition 0 that no group knows of. */
    async lead(on = log) {
      const terms = [];
      async function* alone(_topic, _group, signal) {
        yield [0];
        if (!signal.aborted) await once(signal, "abort");
      }
      const onEvent = (event) => event.type === "leading" && terms.push(event.term);
      return { terms, end: base.follow({ log: altered(on, { join: alone }), data: join(root, "rival"), onEvent }) };
    },
    /** A term of partition 0 of version 1, whose messages the test writes. */
    term: async (number) => new Term(await context(), new Producer(log, VT, { partitionCount: 1 }), 0, number),
  };
}

/** Notes where each read of the topic starts, and how many messages it is given. */
export function watchingReads(log, topic, reads) {
  return {
    read(name, from, signal) {
      const reader = log.read(name, from, signal);
      if (name !== topic) return reader;
      const read = { from: from.get(0), messages: 0 };
      reads.push(read);
      async function* batches() {
        for await (const batch of reader) yield ((read.messages += batch.messages.length), batch);
      }
      return { ...reader, [Symbol.asyncIterator]: batches };
    },
  };
}

/** Copies topics as they are, as a mirror does. `change` may lose or add messages. */
export async function copy(from, to, topics, change = (messages) => messages) {
  for (const topic of topics) {
    await createTopic(to, topic, 1);
    const messages = await rawMessages(from, topic);
    await to.append(topic, 0, topic === VT ? change(messages) : messages);
  }
}
