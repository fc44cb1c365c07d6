import { describe, expect, test } from "@jest/globals";
import fc from "fast-check";
import { compileCodec, parseSchema } from "../../src/index.js";
import { generated, source } from "../support/generated.js";
import { outcomeOf } from "../support/outcome.js";
import { arrayOf, enumOf, fromHex, mapOf, parse, record, thrownBy, toHex, withDefault } from "../support/schemas.js";

const v1 = record("Job", { id: "int", owner: "string", queue: withDefault("string", "main") });
const v2 = record("Job", { id: "long", owner: "string", retries: withDefault("int", 0) });
const v3 = record("Job", {
  user: { field: { type: "string", aliases: ["owner"] } },
  id: "long",
  retries: withDefault("int", 0),
  tags: withDefault(arrayOf("string"), []),
});
const job = { user: "a", id: 1n, retries: 0, tags: [] };

describe("a protocol object", () => {
  const { Job } = generated(source("Job", [v1, v2, v3], { magicByte: 200 })).load();

  test("reads each released version into the current type", () => {
    expect(Job).toMatchObject({ name: "Job", version: 3, versions: [1, 2, 3], magicByte: 200 });
    expect(Job.decode(fromHex("0202610278"), 1)).toEqual(job);
    expect(Job.decode(fromHex("02026104"), 2)).toEqual({ ...job, retries: 2 });
    expect(Job.decode(Job.encode(Job.create({ user: "a", id: 1n })))).toEqual(job);
    expect(JSON.parse(Job.schema)).toEqual(v3);
  });

  test("frames a message with the magic byte and the version", () => {
    expect(toHex(Job.serialize(job))).toBe("c8030261020000");
    expect(Job.deserialize(fromHex("c80202026100"))).toEqual(job);
    expect(thrownBy(() => Job.deserialize(fromHex("170202026100")))).toMatchObject({ name: "DecodeError", offset: 0 });
    expect(thrownBy(() => Job.deserialize(fromHex("c8")))).toMatchObject({ name: "DecodeError", offset: 1 });
    expect(thrownBy(() => Job.deserialize(fromHex("c8020208")))).toMatchObject({ path: "user", offset: 3 });
  });

  test.each([4, 0, 1.5, "1", null])("throws UnknownVersionError on version %j", (version) => {
    expect(thrownBy(() => Job.decode(fromHex(""), version))).toMatchObject({ name: "UnknownVersionError", version });
  });

  test("advises what fits the version that it was given", () => {
    expect(() => Job.decode(fromHex(""), "2")).toThrow(/no version "2" .* A version is a number\.$/);
    expect(() => Job.decode(fromHex(""), 0)).toThrow(/knows 1 to 3\.$/);
    expect(() => Job.decode(fromHex(""), 4)).toThrow(/Upgrade/);
    expect(() =>
      generated(source("Job", [v1]))
        .load()
        .Job.decode(fromHex(""), 0),
    ).toThrow(/knows 1\.$/);
  });

  test("reads a newer version through its schema, with its own options", () => {
    const old = generated(source("Job", [v1, v2], { longs: "number" })).load().Job;
    const writer = JSON.stringify({ ...v2, fields: [...v2.fields, { name: "later", type: "int" }] });
    expect(compileCodec(old, { writer }).decode(fromHex("0202610404"))).toEqual({ id: 1, owner: "a", retries: 2 });
    expect(old.serialize).toBeUndefined();
  });

  test("writes its pinned version, and still reads a frozen one", () => {
    const pinned = generated(source("Job", [v1, v2], { current: 1, magicByte: 1 })).load().Job;
    expect(toHex(pinned.serialize(pinned.create({ id: 1n, owner: "" })))).toBe("01010200086d61696e");
    expect(pinned.versions).toEqual([1, 2]);
  });
});

test("negative numbers, gaps and a root that changes its kind are read", () => {
  const versions = [
    [-20, "int"],
    [0, ["null", "long"]],
    [7, ["null", "string", "double"]],
  ];
  const output = generated(
    source(
      "P",
      versions.map(([version, json]) => ({ version, schema: parse(json) })),
    ),
  );
  const { P } = output.load();
  expect(P.decode(fromHex("02"), -20)).toEqual({ type: "double", value: 1 });
  expect(P.decode(fromHex("00"), 0)).toBeNull();
  expect(() => P.decode(fromHex("00"), 1)).toThrow(/no version 1/);
  expect(output.errors()).toEqual([]);
});

test("one record is read from two of a version's records", () => {
  const writer = record("R", {
    a: record("x.Part", { id: "int" }),
    b: record("y.Part", { gone: "string", id: "int" }),
  });
  const reader = record("R", { a: record("Part", { id: "int" }), b: "Part" });
  const { R } = generated(source("R", [writer, reader])).load();
  expect(R.decode(fromHex("020004"), 1)).toEqual({ a: { id: 1 }, b: { id: 2 } });
});

describe("a history", () => {
  const historyOf = (...schemas) => generated(source("P", schemas, { magicByte: 9 })).load("P.history.ts").PHistory;
  const history = historyOf(v1, v2, v3);

  test("holds every schema, and writes each version", () => {
    expect(history.versions.map((version) => JSON.parse(history.schema(version)))).toEqual([v1, v2, v3]);
    expect(toHex(history.encode(job, 1))).toBe("020261086d61696e");
    expect(toHex(history.serialize({ ...job, retries: 1 }, 2))).toBe("090202026102");
    expect(thrownBy(() => history.encode(job, 4)).name).toBe("UnknownVersionError");
  });

  test("throws rather than drop or change a value", () => {
    expect(thrownBy(() => history.encode({ ...job, tags: ["x"] }, 2))).toMatchObject({
      name: "EncodeError",
      path: "tags",
    });
    expect(() => history.encode({ ...job, retries: 1 }, 1)).toThrow(/P as v1 at retries: expected the default/);
    expect(thrownBy(() => history.encode({ ...job, id: 2n ** 31n }, 1)).path).toBe("id");
  });

  const Inner = record("Inner", { at: { type: "long", logicalType: "timestamp-millis" }, blob: "bytes" });
  const inner = (blob) => new Map([["k", { at: new Date(1), blob }]]);
  test.each([
    ["float", "double", 0.5, "0000003f", 0.1],
    ["long", "double", 2 ** 60, "808080808080808020", 0.5],
    ["double", "long", 2n ** 53n, "0000000000004043", 2n ** 53n + 1n],
    ["long", "int", 1, "02", 1n],
    ["string", "bytes", Buffer.from("a"), "0261", Buffer.from([255])],
    ["int", ["null", "int"], 1, "02", null],
    [["null", "int"], "long", 1n, "0202", 2n ** 40n],
    [
      ["int", "double"],
      ["string", "long", "double"],
      { type: "long", value: 1n },
      "0002",
      { type: "string", value: "" },
    ],
    // The union reads an int or a long back into its first branch that takes one, which may round it.
    ["int", ["float", "long"], { type: "long", value: 1n }, "02", { type: "long", value: 2n ** 24n + 1n }],
    ["long", ["float", "double"], { type: "double", value: 1 }, "02", { type: "double", value: 2 ** 24 + 1 }],
    [["null", "long"], ["int", "float"], { type: "int", value: 1 }, "0202", { type: "int", value: 2 ** 24 + 1 }],
    [enumOf("E", ["B", "A"], { default: "A" }), enumOf("E", ["A", "B", "C"]), "A", "02", "C"],
    [arrayOf("int"), arrayOf("string"), [], "00", ["a"]],
    [
      record("R", {}),
      record("R", { m: withDefault(mapOf(Inner), { k: { at: 1, blob: "a" } }) }),
      { m: inner(Buffer.from("a")) },
      "",
      { m: inner(Buffer.from("b")) },
    ],
  ])("writes %j from %j only where it is exact", (old, current, fits, hex, misfit) => {
    const { encode } = historyOf(old, current);
    expect(toHex(encode(fits, 1))).toBe(hex);
    expect(thrownBy(() => encode(misfit, 1)).name).toBe("EncodeError");
  });

  test("does not write a big-decimal's bytes where a version has a string", () => {
    const { encode } = historyOf("string", { type: "bytes", logicalType: "big-decimal" });
    expect(() => encode("-1", 1)).toThrow(/this version has a string here/);
  });

  test("cannot write a version that needs a field which is gone, or lacks one that has no default", () => {
    expect(() => historyOf(record("R", { gone: "int" }), record("R", {})).encode({}, 1)).toThrow(/at gone/);
    expect(() => historyOf(record("R", {}), record("R", { added: "int" })).encode({ added: 0 }, 1)).toThrow(/at added/);
  });
});

test("the merged reader of a random history does as each pair's own codec does", () => {
  const types = [
    ["int", 1],
    ["long", 2],
    ["string", "s"],
    [["null", "int"], null],
    [arrayOf("int"), [3]],
  ];
  const field = fc.record({ name: fc.constantFrom(..."abcdefg"), type: fc.constantFrom(...types) });
  const version = fc
    .uniqueArray(field, { selector: ({ name }) => name })
    .map((fields) => record("R", Object.fromEntries(fields.map(({ name, type }) => [name, withDefault(...type)]))));
  const histories = fc.sample(fc.array(version, { minLength: 2, maxLength: 12, size: "max" }), {
    numRuns: 150,
    seed: 1,
  });
  const protocols = generated(...histories.map((schemas, index) => source(`P${index}`, schemas))).load();
  histories.forEach((schemas, index) => {
    const { decode, encode, schema } = protocols[`P${index}`];
    schemas.forEach((writer, position) => {
      const written = compileCodec(parse(writer));
      const values = { int: 5, long: 6n, string: "t", "null,int": 7 };
      const hex = toHex(
        written.encode(Object.fromEntries(writer.fields.map(({ name, type }) => [name, values[type] ?? [8]]))),
      );
      const pair = compileCodec(parseSchema(schema), { writer: parse(writer) });
      expect(outcomeOf((bytes) => decode(bytes, position + 1), encode, hex)).toBe(
        outcomeOf(pair.decode, pair.encode, hex),
      );
    });
  });
});
