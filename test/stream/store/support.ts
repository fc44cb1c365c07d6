import { afterEach } from "@jest/globals";
import { KafkaMessageEnvelope } from "../../../src/generated/KafkaMessageEnvelope.js";
import { compileCodec } from "../../../src/index.js";
import { createStore, ingest, openLog, openReplica } from "../../../src/stream/index.js";
import { withAdmin } from "../../../src/stream/store/admin/admin.js";
import { project } from "../../support/project.js";

export const USER = {
  type: "record",
  name: "User",
  fields: [
    { name: "id", type: "string" },
    { name: "age", type: "int" },
  ],
};

export const userWith = (...fields) => JSON.stringify({ ...USER, fields: [...USER.fields, ...fields] });

export const users = (count, from = 0) =>
  Array.from({ length: count }, (_, index) => ({ id: `u${from + index}`, age: from + index }));

export const User = { schema: userWith(), options: {}, ...compileCodec(userWith()) };

const [logs, stops] = [[], []];
afterEach(async () => {
  await Promise.all(stops.splice(0).map((stop) => stop()));
  await Promise.all(logs.splice(0).map((log) => log.close()));
});

/** Runs an ingest that follows, until `stop` or the test's end. */
export function running(log, data, options = {}) {
  const stopping = new AbortController();
  const done = ingest(log, "users", data, { follow: true, signal: stopping.signal, ...options });
  stops.push(() => (stopping.abort(), done));
  return { stop: stops.at(-1) };
}

export async function newLog(folder = project().path("log")) {
  logs.push(await openLog(folder));
  return logs.at(-1);
}

export async function logWithStore(options = {}) {
  const log = await newLog();
  await createStore(log, "users", { schema: userWith(), partitions: 3, ...options });
  return log;
}

/** Each partition's messages, with their envelopes opened. */
export async function messagesOf(log, topic) {
  const extents = await log.extents(topic);
  return Promise.all(
    extents.map(async ({ end }, partition) => {
      const messages = [];
      for await (const batch of end > 0 ? log.read(topic, new Map([[partition, 0]])) : []) {
        messages.push(...batch.messages);
        if (batch.next >= end) break;
      }
      return messages.map(({ headers, key, value }) => ({ headers, key, ...KafkaMessageEnvelope.deserialize(value) }));
    }),
  );
}

/** Reports as a replica would. `reports` defaults to READY for every partition. */
export function report(log, ticket, reports = [0, 1, 2].map((partition) => ({ partition }))) {
  const whole = reports.map((one) => ({ replicaId: "replica", phase: "READY", ...one }));
  return withAdmin(log, {}, (admin) => admin.report(ticket.storeName, ticket, whole));
}

export const statuses = ({ versions }) => versions.map(({ storeVersion, status }) => `${storeVersion} ${status}`);

/** What the replica in a folder serves, in the order of `users`. */
export async function servedIn(folder) {
  const schema = userWith();
  const replica = await openReplica(folder, "users", { schema, versions: [], ...compileCodec(schema) });
  const values = [];
  for await (const [, value] of replica.entries()) values.push(value);
  await replica.close();
  return values.sort((a, b) => a.age - b.age);
}
