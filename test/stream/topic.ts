// A real log to write to, and ways to spoil what is in it.
import { afterEach } from "@jest/globals";
import { stamp } from "../../src/stream/envelope/envelope.js";
import { keyCodec } from "../../src/stream/envelope/keys.js";
import { openLog } from "../../src/stream/log/open.js";
import { openConsumer } from "../../src/stream/read/consumer.js";
import { createTopic } from "../../src/stream/topics.js";
import { Producer } from "../../src/stream/write/producer.js";
import { typedWriter } from "../../src/stream/write/writer.js";
import { generated, source } from "../support/generated.js";
import { project } from "../support/project.js";

const text = { name: "text", type: "string" };
const note = (...fields) => ({ type: "record", name: "Note", fields });
const NOTES = [note(text), note(text, { name: "stars", type: "int", default: 0 })];

export const { Note: OldNote } = generated(source("Note", NOTES.slice(0, 1))).load();
export const { Note } = generated(source("Note", NOTES)).load();

const logs = [];
afterEach(() => Promise.all(logs.splice(0).map((log) => log.close())));

export async function newLog(topic = "notes", partitions = 1) {
  const log = await openLog(project().path("log"));
  logs.push(log);
  if (topic) await createTopic(log, topic, partitions);
  return log;
}

/** A writer of one partition whose messages go to `messages`, so that a test can lose, repeat or reorder them. */
export function recorder(options = {}, protocol = OldNote) {
  const messages = [];
  const log = { append: async (_topic, _partition, more) => void messages.push(...more) };
  const producer = new Producer(log, "notes", { partitionCount: 1, ...options });
  const writer = typedWriter(producer, protocol, keyCodec(undefined));
  /** Puts each text under its first letter, and returns the messages that this made. */
  const write = async (...texts) => {
    for (const text of texts) await writer.put(text[0], protocol.create({ text }));
    await writer.flush();
    return messages.splice(0);
  };
  return { producer, writer, write, id: Buffer.from(producer.id).toString("hex") };
}

/** Messages of one producer that show time to pass, which a single leap does not. */
export async function passingTime(from, to) {
  let now = from;
  const { producer, write } = recorder({ now: () => now });
  for (let step = 0; step < 100; now = from + Math.round((++step * (to - from)) / 100)) {
    producer.control(0, { type: "EndOfSegment", value: {} });
  }
  return write("b");
}

export async function logWith(messages) {
  const log = await newLog();
  await log.append("notes", 0, messages);
  return log;
}

export async function rawMessages(log, topic = "notes", partition = 0) {
  const { start, end } = (await log.extents(topic))[partition];
  const messages = [];
  if (start === end) return messages;
  for await (const batch of log.read(topic, new Map([[partition, start]]))) {
    messages.push(...batch.messages);
    if (batch.next >= end) return messages;
  }
}

/** The same message with another key or value, and a checksum to match. */
export function resealed(message, { key = message.key, value = message.value, headers = message.headers }) {
  return { key, value: stamp(key, Buffer.from(value)), headers };
}

/** Reads what is there, or `limit` changes of it. */
export async function consume(log, { limit = Infinity, protocol = OldNote, ...options } = {}) {
  const counts = { records: 0, duplicates: 0, skipped: 0, faults: 0 };
  const onEvent = (event) => Object.keys(counts).forEach((key) => (counts[key] += event[key]));
  const consumer = await openConsumer(log, "notes", protocol, { follow: false, onEvent, ...options });
  const changes = [];
  let error;
  try {
    for await (const change of consumer) if (changes.push(change) >= limit) break;
  } catch (thrown) {
    error = thrown;
  }
  const texts = changes.map((change) => change.value?.text ?? null);
  return { changes, texts, error, counts, checkpoint: consumer.checkpoint() };
}
