import { beforeAll, describe, expect, test } from "@jest/globals";
import { createDeserializer, createSchemaSource, createSerializer, RegistryClient } from "avrolve/registry";
import { readPlans } from "../../../src/registry/sync/publish/compare.js";
import { publish } from "../../../src/registry/sync/publish/publish.js";
import { consume, logWith, Note, OldNote, recorder } from "../../stream/topic.js";
import { expectOwnMemory, scribble } from "../../support/memory.js";
import { project } from "../../support/project.js";
import { record, withDefault } from "../../support/schemas.js";
import { startRegistry } from "../support.js";
import { session, treeOf } from "../sync/support.js";
import { stub } from "./stub.js";
import { Blob, frame, MICROS, Order, order, Stamp, text, V1, V2, V3, watched } from "./support.js";

const VALUE = { id: 1n, note: "a" };
const HEX = "020261";

let url, client;
beforeAll(async () => {
  ({ url } = await startRegistry());
  client = new RegistryClient(url);
  await client.setConfig({ compatibility: "NONE" });
});

test.each([
  [Order, VALUE],
  [Blob, new Uint8Array(5000).fill(1)],
])("messages own their memory, and may change while their schema is being fetched: %#", async (protocol, value) => {
  const serialize = createSerializer(client, protocol, { subject: `own-${protocol.name}`, register: true });
  const messages = [await serialize(value), await serialize(value), await serialize(value)];
  expectOwnMemory(...messages);
  const deserialize = createDeserializer(new RegistryClient(url), protocol);
  for (const message of messages) {
    const decoding = deserialize(message);
    scribble(message);
    expect(await decoding).toEqual(value);
  }
});

describe("the serializer", () => {
  test.each([
    [{ topic: "orders" }, "orders-value"],
    [{ topic: "orders", key: true }, "orders-key"],
    [{ strategy: "record" }, "shop.Order"],
    [{ topic: "orders", strategy: "topic-record" }, "orders-shop.Order"],
    [{ subject: "mine" }, "mine"],
  ])("with %j registers under %s, and gives a Buffer", async (options, subject) => {
    const message = await createSerializer(client, Order, { ...options, register: true })(VALUE);
    expect(Buffer.isBuffer(message)).toBe(true);
    expect(message).toEqual(frame((await client.version(subject)).id, HEX));
    expect(await createDeserializer(client, Order, options)(message)).toEqual(VALUE);
  });

  test("registers only when told to, and asks once when the schema has come", async () => {
    const { client, requests } = watched(url);
    const serialize = createSerializer(client, Order, { topic: "late" });
    await expect(serialize(VALUE)).rejects.toThrow(/"late-value" .* does not have Order v2\. Run `avrolve publish`/);
    expect(await client.versions("late-value")).toEqual([]);
    const id = await client.register("late-value", Order);
    requests.length = 0;
    const value = { ...VALUE };
    const pending = [serialize(value), serialize(value)];
    value.note = "changed meanwhile";
    expect([...(await Promise.all(pending)), await serialize(VALUE)]).toEqual(Array(3).fill(frame(id, HEX)));
    expect(requests).toEqual(["POST /subjects/late-value"]);
  });

  test("keeps the options that it was made with", async () => {
    const options = { topic: "first", register: true };
    const serialize = createSerializer(client, Order, options);
    options.topic = "second";
    await serialize(VALUE);
    expect([await client.versions("first-value"), await client.versions("second-value")]).toEqual([[1], []]);
  });

  test("says how to have its subject published, as does a schema source", async () => {
    const empty = new RegistryClient((await startRegistry()).url);
    const listIt = /under "shop.Order" by default, so first add "u-value" to settings.Order.subjects/;
    const byTopic = createSerializer(empty, Order, { topic: "u" });
    await expect(byTopic(VALUE)).rejects.toThrow(listIt);
    await expect(byTopic(VALUE)).rejects.toThrow("the subject or strategy under which it is published");
    await expect(createSchemaSource(empty, Order, { topic: "u" })(1)).rejects.toThrow(listIt);
    await expect(createSerializer(empty, Order, { strategy: "record" })(VALUE)).rejects.toThrow(
      'Run `avrolve publish`. If the config has settings.Order.subjects, that must list "shop.Order".',
    );
  });

  test("finds a version whose docs differ, and none whose defaults do", async () => {
    const id = await client.register("edited-value", text({ ...V2, doc: "As it was released." }));
    await client.register("edited-value", text(order({ id: "long", note: withDefault("string", "other") })));
    for (const register of [false, true]) {
      expect(await createSerializer(client, Order, { topic: "edited", register })(VALUE)).toEqual(frame(id, HEX));
    }
    expect(await client.versions("edited-value")).toEqual([1, 2]);
  });

  test("writes a fixed id only where its schema has the same bytes for a value", async () => {
    await client.setMode("IMPORT", "large");
    const id = await client.import("large", { schema: text(order({ id: "long", note: "string" })), id: 0x7f818283 });
    const message = await createSerializer(client, Order, { id })(VALUE);
    expect([message, await createDeserializer(client, Order)(message)]).toEqual([frame(id, HEX), VALUE]);
    for (const [protocol, value, schema] of [
      [Order, VALUE, V1],
      [Order, VALUE, order({ note: "string", id: "long" })],
      [Stamp, { at: new Date(0) }, MICROS],
    ]) {
      const serialize = createSerializer(client, protocol, { id: await client.register("fixed", text(schema)) });
      await expect(serialize(value)).rejects.toThrow("readers would misread");
    }
  });

  test("needs no registry for a tombstone or to refuse a value", async () => {
    const { client, requests } = watched(url);
    const serialize = createSerializer(client, Order, { topic: "none", register: true });
    const deserialize = createDeserializer(client, Order);
    expect(await Promise.all([serialize(null), deserialize(null), deserialize(undefined)])).toEqual([null, null, null]);
    await expect(serialize({ id: 1, note: "" })).rejects.toMatchObject({ name: "EncodeError", path: "id" });
    await expect(serialize(undefined)).rejects.toMatchObject({ name: "EncodeError" });
    expect(requests).toEqual([]);
  });

  test("gives plain bytes no length, as Confluent's do", async () => {
    const value = Buffer.alloc(200, 0xab);
    const message = await createSerializer(client, Blob, { topic: "blobs", register: true })(value);
    expect(message.subarray(5)).toEqual(value);
    expect(Buffer.from(await createDeserializer(client, Blob)(message))).toEqual(value);
  });

  test.each([
    [Order, {}, "Name the subject"],
    [Order, "orders", "third argument is options"],
    [Order, { topic: "t", autoRegister: true }, 'no option "autoRegister"'],
    [Order, { topic: "t", register: "false" }, "true or false"],
    [Order, { topic: "t", strategy: "TopicName" }, "strategy is"],
    [Order, { strategy: "topic-record" }, "needs a topic"],
    [Order, { topic: "t", key: "false" }, "key is true or false"],
    [Order, { id: 1, register: true }, "not both"],
    [Order, { id: 2 ** 31 }, "id is a whole number"],
    [Blob, { strategy: "record" }, "needs a schema with a name"],
    [V2, { topic: "t" }, "JSON.stringify(schema)"],
    [Order.schema, { topic: "t", references: [] }, "References go with the schema"],
    [Order.schema, { topic: "t", longs: "float" }, "The option longs is"],
    [Order, { topic: "t", header: "guid" }, "header is true or false"],
    [Order, { topic: "t", identifier: "uuid" }, "identifier is"],
    [Order, { subject: "t-key", header: true }, "key: true or false"],
  ])("refuses a mistake at once (%#)", (protocol, options, message) => {
    expect(() => createSerializer(client, protocol, options)).toThrow(message);
  });

  test("refuses a URL in place of a client at once", () => {
    expect(() => createSerializer(url, Order, { topic: "t" })).toThrow("The first argument is a client");
  });
});

describe("the deserializer", () => {
  test("resolves older and newer writers, asking once for each", async () => {
    const [older, newer] = [await client.register("all", text(V1)), await client.register("all", text(V3))];
    const { client: own, requests } = watched(url);
    const deserialize = createDeserializer(own, Order);
    const messages = [frame(older, "02"), frame(newer, `01${HEX}`), frame(older, "04")];
    const values = [{ id: 1n, note: "none" }, VALUE, { id: 2n, note: "none" }];
    expect(await Promise.all(messages.map(deserialize))).toEqual(values);
    // The other requests look for migration rules.
    const byId = requests.splice(0).filter((request) => /ids\/\d+$/.test(request));
    expect(byId).toEqual([`GET /schemas/ids/${older}`, `GET /schemas/ids/${newer}`]);
    expect(await Promise.all(messages.map(deserialize))).toEqual(values);
    expect(requests).toEqual([]);
    await Promise.all(messages.map(createDeserializer(own, Order, { subject: "all" })));
    expect(requests.filter((request) => request.includes("subjectPrefix"))).toHaveLength(2);
    expect(requests).toHaveLength(4);
  });

  test("follows references, also to deleted versions, and takes a shared one once", async () => {
    const define = async (name, fields, ...uses) => {
      const references = uses.map((used) => ({ name: `shop.${used}`, subject: used, version: 1 }));
      return client.register(name, { schema: text(record(name, fields, { namespace: "shop" })), references });
    };
    await define("Money", { cents: "int" });
    await define("Tax", { amount: "Money" }, "Money");
    await define("Fee", { amount: "Money" }, "Money");
    const id = await define("Order", { tax: "Tax", fee: "Fee", id: "long", note: "string" }, "Tax", "Fee");
    for (const subject of ["Order", "Tax"]) await client.deleteSubject(subject);
    const { client: own, requests } = watched(url);
    expect(await createDeserializer(own, Order)(frame(id, `0608${HEX}`))).toEqual(VALUE);
    // They are for the id, its three references, the subjects that hold it, and the versions of the one that does.
    expect(requests).toHaveLength(6);
  });

  test("reads what a laxer registry holds, and says what is wrong with the rest", async () => {
    const lax = order({ "old-name": withDefault("int", null), id: "long", note: "string" });
    const answers = [{ schema: text(lax) }, { schema: "message A {}", schemaType: "PROTOBUF" }, { schema: '"Gone"' }];
    const { url } = await stub((request) => [200, answers[request.url.at(-1)]]);
    const deserialize = createDeserializer(new RegistryClient(url), Order);
    expect(await deserialize(frame(0, `00${HEX}`))).toEqual(VALUE);
    await expect(deserialize(frame(1, ""))).rejects.toThrow(`Schema 1 of ${url} is PROTOBUF, not Avro.`);
    await expect(deserialize(frame(2, ""))).rejects.toThrow(/^Schema 2 of .* is not valid: .*Gone/);
  });

  test("rejects a bad message with where it goes wrong, and goes on", async () => {
    const id = await client.register("bad", Order);
    const other = await client.register("bad", text(order({ id: "string" })));
    const deserialize = createDeserializer(client, Order);
    for (const [message, offset, path] of [
      [Buffer.alloc(0), 0, ""],
      [Buffer.from('{"id":1}'), 0, ""],
      [Buffer.alloc(3), 3, ""],
      [frame(2 ** 31, HEX), 1, ""],
      ["text", 0, ""],
      [frame(id, "0204"), 6, "note"],
      [frame(id, `${HEX}00`), 8, ""],
      [frame(other, "00"), 5, "id"],
    ]) {
      await expect(deserialize(message)).rejects.toMatchObject({ name: "DecodeError", offset, path });
    }
    await expect(deserialize(frame(5000, HEX))).rejects.toMatchObject({ name: "RegistryError", code: 40403 });
    expect(await deserialize(frame(id, HEX))).toEqual(VALUE);
  });
});

describe("a schema source", () => {
  test("lets a consumer read a newer version, whatever else the subject holds", async () => {
    const place = project({
      "protocols/Note/v1/Note.avsc": OldNote.schema,
      "protocols/Note/v2/Note.avsc": Note.schema,
      "avrolve.json": { settings: { Note: { subjects: ["notes-value"], versionSubjects: true } } },
    });
    await client.register("notes-value", OldNote);
    await client.register("notes-value", text(record("Note", { foreign: "string" })));
    for (const plan of await readPlans(client, treeOf(place), {})) await publish(session(client), [plan]);
    const log = await logWith(await recorder({}, Note).write("a", "b"));
    const { checkpoint, error } = await consume(log);
    expect(error).toMatchObject({ code: "READER_TOO_OLD" });
    const schemaSource = createSchemaSource(client, OldNote, { topic: "notes" });
    expect(JSON.parse(await schemaSource(2))).toEqual(JSON.parse(Note.schema));
    expect((await consume(log, { checkpoint, schemaSource })).texts).toEqual(["a", "b"]);
  });

  test("never guesses", async () => {
    for (const subject of ["plain", "twice@v2"]) for (const one of [OldNote, Note]) await client.register(subject, one);
    const source = (subject) => createSchemaSource(client, OldNote, { subject })(2);
    await expect(source("plain")).rejects.toThrow('Set "versionSubjects": true');
    await expect(source("twice")).rejects.toThrow("has several schemas");
  });
});
