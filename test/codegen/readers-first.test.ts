// A pinned protocol whose values have the type of a later version, and everything that takes such a protocol.
import { describe, expect, test } from "@jest/globals";
import fc from "fast-check";
import { generateFiles } from "../../codegen/files.js";
import { codecWith } from "../../src/codec/compile.js";
import { WALKING_ENGINE } from "../../src/codec/engine.js";
import {
  fromJson,
  messageDecoder,
  messageEncoder,
  readContainer,
  toJson,
  writeContainer,
} from "../../src/data/index.js";
import { compileCodec } from "../../src/index.js";
import { createDeserializer, createSerializer, RegistryClient } from "../../src/registry/client/index.js";
import { createStore, ingest, openReplica, openStoreWriter, openWriter, push } from "../../src/stream/index.js";
import { arbitrary, proveHistory } from "../../src/testing/index.js";
import { startRegistry } from "../registry/support.js";
import { consume, newLog } from "../stream/topic.js";
import { generated, load, source, typeErrors } from "../support/generated.js";
import { project } from "../support/project.js";
import { arrayOf, enumOf, mapOf, record, thrownBy, toHex, withDefault } from "../support/schemas.js";

const decimal = (precision) => ({ type: "bytes", logicalType: "decimal", precision, scale: 2 });
const millis = { type: "long", logicalType: "timestamp-millis" };
const tagged = (type, value) => ({ type, value });
const [Card, Cash] = [record("Card", { number: "string" }), record("Cash", {})];
const AVSC = { values: "avsc" };

/** What changes, its two types, the options, a value before and while frozen, and a value that only v2 holds. */
const CHANGES = [
  [
    "a new branch",
    ["int", "string"],
    ["int", "string", Card],
    {},
    tagged("int", 1),
    tagged("int", 1),
    tagged("Card", { number: "" }),
  ],
  ["a branch that the old type could pass for", "int", ["int", "long"], {}, 1, tagged("int", 1), tagged("long", 1n)],
  [
    "bytes beside a string",
    ["null", "string"],
    ["null", "string", "bytes", "int"],
    {},
    "a",
    tagged("string", "a"),
    tagged("bytes", Buffer.from("a")),
  ],
  ["a time beside a number", "int", ["int", millis], {}, 1, tagged("int", 1), tagged("long", new Date(1))],
  ["a new symbol", enumOf("E", ["A", "B"]), enumOf("E", ["C", "B", "A"]), {}, "A", "A", "C"],
  ["null", "string", ["null", "string"], {}, "a", "a", null],
  ["int to long", "int", "long", {}, 1, 1n, 2n ** 31n],
  ["int to long, as numbers", "int", "long", { longs: "number" }, 1, 1, 2 ** 31],
  ["float to double", "float", "double", {}, 0.5, 0.5, 0.1],
  ["two numbers to one", ["int", "float"], "double", {}, tagged("float", 0.5), 0.5, 0.1],
  ["a string to bytes or null", "string", ["null", "bytes"], {}, "a", Buffer.from("a"), Buffer.from([255])],
  ["items", arrayOf("int"), arrayOf("long"), {}, [1], [1n], [1n, 2n ** 40n]],
  ["a map's values", mapOf("int"), mapOf(["int", "null"]), { maps: "object" }, { a: 1 }, { a: 1 }, { a: null }],
  [
    "a nested field",
    record("In", { n: "int" }),
    record("In", { n: "long" }),
    {},
    { n: 1 },
    { n: 1n },
    { n: 2n ** 40n },
  ],
  [
    "a rename",
    record("In", { a: "int" }),
    record("In", { b: { field: { type: "long", aliases: ["a"] } } }),
    {},
    { a: 1 },
    { b: 1n },
    { b: 2n ** 40n },
  ],
  ["a time made optional", millis, ["null", millis], {}, new Date(5), new Date(5), null],
  ["more digits", decimal(4), decimal(6), {}, "1.50", "1.50", "1234.50"],
  ["a bare branch of avsc", ["null", "string"], ["null", "string", "int"], AVSC, "a", "a", 1],
  [
    "a branch that makes avsc wrap",
    ["null", Card],
    ["null", Card, Cash],
    AVSC,
    { number: "" },
    { Card: { number: "" } },
    { Cash: {} },
  ],
];

describe("each change that needs its readers first", () => {
  const output = generated(
    ...CHANGES.flatMap(([, before, after, options], index) => {
      const schemas = [record("R", { x: before }), record("R", { x: after })];
      const settings = { magicByte: 1, ...options };
      return [
        source(`Before${index}`, schemas.slice(0, 1), settings),
        source(`Frozen${index}`, schemas, { ...settings, current: 1 }),
        source(`Promoted${index}`, schemas, settings),
      ];
    }),
  );
  const protocols = output.load();

  test.each(CHANGES.map(([name, , , , old, fits, misfit], index) => ({ name, index, old, fits, misfit })))(
    "$name",
    ({ index, old, fits, misfit }) => {
      const [before, frozen, promoted] = ["Before", "Frozen", "Promoted"].map((step) => protocols[`${step}${index}`]);
      expect(frozen).toMatchObject({
        version: 1,
        schema: before.schema,
        valueType: { version: 2, schema: promoted.schema },
      });
      expect(frozen.deserialize(Buffer.from(promoted.serialize({ x: misfit })))).toEqual({ x: misfit });
      expect(frozen.deserialize(Buffer.from(before.serialize({ x: old })))).toEqual({ x: fits });
      expect(toHex(frozen.serialize({ x: fits }))).toBe(toHex(before.serialize({ x: old })));
      for (const { encode, decode } of [frozen, compileCodec(frozen), codecWith(WALKING_ENGINE, frozen)]) {
        expect(toHex(encode({ x: fits }))).toBe(toHex(before.encode({ x: old })));
        expect(decode(Buffer.from(before.encode({ x: old })))).toEqual({ x: fits });
        expect(thrownBy(() => encode({ x: misfit }))).toMatchObject({
          name: "EncodeError",
          path: expect.stringMatching(/^x/),
        });
      }
    },
  );

  test("compiles", () => {
    expect(output.errors()).toEqual([]);
  });
});

const V1 = record("Job", { id: "int", kind: enumOf("Kind", ["A"]), queue: withDefault("string", "main") });
const V2 = record("Job", {
  number: { field: { type: "long", aliases: ["id"] } },
  kind: enumOf("Kind", ["A", "B"]),
  note: withDefault("string", ""),
});
const withFields = (schema, fields) => ({ ...schema, fields: [...schema.fields, ...record("R", fields).fields] });
const build = (schemas, settings = {}) => generated(source("Job", schemas, settings)).load().Job;
const output = generated(source("Job", [V1, V2], { current: 1, magicByte: 9 }));
const [Before, Frozen, Promoted] = [build([V1]), output.load().Job, build([V1, V2])];
const OLD = { id: 1, kind: "A", queue: "main" };
const FITS = { number: 1n, kind: "A", note: "" };
const NOTED = { ...FITS, note: "n" };
const NEW = { number: 2n ** 40n, kind: "B", note: "n" };
const LOST_NOTE = /at note: expected the default/;

describe("the value type", () => {
  const widened = record("Job", { id: "long" });
  const optional = { note: withDefault("string", "") };

  test.each([
    ["the current one, where that reads the rest", [V1, withFields(V1, optional)], undefined],
    ["the lowest that reads the rest", [record("Job", { id: "int" }), widened, withFields(widened, optional)], 2],
    ["the highest, where each widens", ["int", "long", ["null", "long"]], 3],
    ["one that reads the versions below it", ["int", "string", ["int", "string"], ["string", "int", "null"]], 4],
    ["the current one, where none reads them all", ["int", "string", "long"], undefined],
  ])("is %s", (_, schemas, version) => {
    expect(build(schemas, { current: 1 }).valueType?.version).toBe(version);
  });

  test("is a higher one's, where only that goes on reading an earlier version", () => {
    const [required, defaulted] = [record("Job", { id: "long" }), record("Job", { id: withDefault("long", 0) })];
    const schemas = [record("Job", {}), record("Job", { id: withDefault("int", 0) }), required, defaulted];
    expect(build(schemas, { current: 2 }).valueType.version).toBe(4);
  });

  test("leaves no trace in a fully compatible freeze", () => {
    const { valueType, unread, ...plain } = source("Job", [V1, withFields(V1, optional)], { current: 1 });
    expect(generateFiles([{ ...plain, valueType, unread }], ".js")).toEqual(generateFiles([plain], ".js"));
  });

  test("that cannot read a version does not list it, and still reads what avoids the break", () => {
    const Job = build(
      [
        ["int", "string"],
        ["int", "boolean"],
      ],
      { current: 1 },
    );
    expect(Job.versions).toEqual([1]);
    expect(Job.decode(Uint8Array.of(0, 2), 2)).toEqual(tagged("int", 1));
    expect(thrownBy(() => Job.decode(Uint8Array.of(2, 1), 2)).name).toBe("DecodeError");
  });

  test("is what TypeScript sees, on a copied runtime too", () => {
    const files = Object.fromEntries(generateFiles([source("Job", [V1, V2], { current: 1 })], ".js", "copy"));
    const use = 'import { Job } from "./index.js";\nexport const job: Job = Job.create({ number: 1n, kind: "B" });';
    expect(typeErrors(files, { "use.ts": use })).toEqual([]);
    const { Job } = load(project(files).path("index.ts"));
    expect(compileCodec(Job, { writer: Promoted }).decode(Promoted.encode(NEW))).toEqual(NEW);
    expect(() => Job.encode(NOTED)).toThrow(LOST_NOTE);
  });
});

describe("a frozen protocol that has a later version's type", () => {
  test("keeps a new field to its default, which avsc's values may leave out", () => {
    expect(Before.decode(Frozen.encode(Frozen.create({ number: 1n, kind: "A" })))).toEqual(OLD);
    expect(() => Frozen.encode(NOTED)).toThrow(LOST_NOTE);
    const Job = build([V1, V2], { current: 1, ...AVSC });
    for (const { encode } of [Job, codecWith(WALKING_ENGINE, Job)]) {
      expect(Before.decode(encode({ number: 1, kind: "A" }))).toEqual(OLD);
      expect(() => encode({ number: 1, kind: "A", note: "n" })).toThrow(LOST_NOTE);
    }
  });

  test("writes a removed field as its default, and refuses another value for it", () => {
    const gone = withDefault(mapOf(record("Part", { n: withDefault("int", 0) })), { a: { n: 1 } });
    const removal = generated(
      source("Job", [record("Job", { id: "int", gone }), record("Job", { id: "long" })], { current: 1, ...AVSC }),
      source("Other", [record("Job", { id: "int", gone }), record("Job", { id: "long" })], { current: 1 }),
    );
    expect(removal.errors()).toEqual([]);
    const { Job } = removal.load();
    for (const { encode } of [Job, codecWith(WALKING_ENGINE, Job)]) {
      for (const value of [{ id: 1 }, { id: 1, gone: { a: { n: 1 } } }])
        expect(toHex(encode(value))).toBe("020202610200");
      expect(() => encode({ id: 1, gone: {} })).toThrow(/at gone: expected no value but the default/);
    }
  });

  test("has a history that writes either version, and passes its proof", () => {
    const { JobHistory } = output.load("Job.history.ts");
    expect(Before.decode(JobHistory.encode(FITS, 1))).toEqual(OLD);
    expect(Promoted.decode(JobHistory.encode(NEW, 2))).toEqual(NEW);
    const options = { level: "BACKWARD", seed: 1 };
    proveHistory(Frozen, JobHistory, options);
    const lossy = { ...Frozen, encode: (value) => Frozen.encode({ ...value, note: "" }) };
    expect(() => proveHistory(lossy, JobHistory, options)).toThrow(/note/);
  });

  test("has arbitrary values that it can encode", () => {
    const Rounded = build(["long", ["null", "double"]], { current: 1 });
    for (const protocol of [Frozen, Rounded]) {
      for (const value of fc.sample(arbitrary(protocol), { seed: 1, numRuns: 300 })) {
        expect(protocol.decode(protocol.encode(value))).toEqual(value);
      }
    }
    const Never = build([enumOf("E", ["A"]), enumOf("E", ["B"], { default: "B" })], { current: 1 });
    expect(() => fc.sample(arbitrary(Never), 1)).toThrow("No value was found that Job can write as v1.");
  });

  test("has any value as plain JSON, and the current version as Avro's JSON", () => {
    expect(fromJson(Frozen, toJson(Frozen, NEW))).toEqual(NEW);
    const avro = { json: "avro" };
    expect(toJson(Frozen, FITS, avro)).toBe(toJson(Before, OLD, avro));
    expect(fromJson(Frozen, toJson(Before, OLD, avro), avro)).toEqual(FITS);
    expect(() => toJson(Frozen, NOTED, avro)).toThrow(LOST_NOTE);
  });

  test("writes containers of the current version, and reads those of both", async () => {
    const file = project().path("jobs.avro");
    const read = async (reader = undefined) => {
      const records = [];
      for await (const one of await readContainer(file, { reader })) records.push(one);
      return records;
    };
    await writeContainer(file, Promoted, [NEW]);
    expect(await read(Frozen)).toEqual([NEW]);
    await writeContainer(file, Frozen, [FITS]);
    expect([await read(), await read(Frozen)]).toEqual([[OLD], [FITS]]);
    await expect(writeContainer(file, Frozen, [NOTED])).rejects.toThrow(LOST_NOTE);
  });

  test("frames messages as the current version, and reads those of both", async () => {
    const framing = "single-object";
    const [before, frozen, promoted] = [Before, Frozen, Promoted].map((one) => messageEncoder(one, { framing }));
    expect(toHex(frozen(FITS))).toBe(toHex(before(OLD)));
    expect(() => frozen(NOTED)).toThrow(LOST_NOTE);
    const { decode } = messageDecoder({ framing, reader: Frozen, writer: [Frozen, Promoted] });
    expect([await decode(frozen(FITS)), await decode(promoted(NEW))]).toEqual([FITS, NEW]);
  });

  test("registers the current version, and deserializes both", async () => {
    const client = new RegistryClient((await startRegistry()).url);
    const options = { topic: "jobs", register: true };
    const older = await createSerializer(client, Frozen, options)(FITS);
    expect(JSON.parse((await client.version("jobs-value")).schema)).toEqual(V1);
    const newer = await createSerializer(client, Promoted, options)(NEW);
    const deserialize = createDeserializer(client, Frozen);
    expect([await deserialize(older), await deserialize(newer)]).toEqual([FITS, NEW]);
  });

  test("writes a topic that the build before it reads, and reads that of the build after it", async () => {
    const log = await newLog();
    const write = async (protocol, value) => {
      const writer = await openWriter(log, "notes", protocol);
      await writer.put("k", value).finally(() => writer.close());
    };
    const read = async (protocol) => (await consume(log, { protocol })).changes.map(({ value }) => value);
    await write(Frozen, FITS);
    await expect(write(Frozen, NOTED)).rejects.toThrow(LOST_NOTE);
    expect(await read(Before)).toEqual([OLD]);
    await write(Promoted, NEW);
    expect(await read(Frozen)).toEqual([FITS, NEW]);
  });

  test("writes a store by the store's key, which its values have under another name and type", async () => {
    const log = await newLog();
    await createStore(log, "jobs", { partitions: 2, schema: Frozen, hybrid: { rewindMillis: 3_600_000 } });
    await expect(push(log, "jobs", [NOTED], { key: "id", protocol: Frozen })).rejects.toThrow(LOST_NOTE);
    await expect(push(log, "jobs", [FITS], { key: "queue", protocol: Frozen })).rejects.toThrow(/lacks the key, queue/);
    await push(log, "jobs", [FITS], { key: "id", protocol: Frozen });
    const writer = await openStoreWriter(log, "jobs", Frozen);
    await writer.put({ ...FITS, number: 2n });
    await writer.close();
    const folder = project().path("data");
    await ingest(log, "jobs", folder);
    for (const [protocol, values] of [
      [Before, [OLD, { ...OLD, id: 2 }]],
      [Frozen, [FITS, { ...FITS, number: 2n }]],
    ]) {
      const replica = await openReplica(folder, "jobs", protocol);
      expect([await replica.get(1), await replica.get(2)]).toEqual(values);
      await replica.close();
    }
  });
});
