import { createHash } from "node:crypto";
import { describe, expect, jest, test } from "@jest/globals";
import { analyse } from "../../../src/registry/core/analysis/analyse.js";
import { AnalysisThread } from "../../../src/registry/core/analysis/thread.js";
import { describeCorpus, notesOf, schemaRowsOf } from "../../support/corpus.js";
import { enumOf, fixedOf, record, withDefault } from "../../support/schemas.js";
import { contextsContract } from "./contexts.js";
import { rulesContract } from "./contract.js";
import { body, codeOf, opener, referring, withFields } from "./support.js";

const open = opener();

rulesContract(() => ":memory:");
contextsContract(() => ":memory:");

describe("identity", () => {
  const stored = async (schema, query = {}) => (await (await open()).register("s", { schema }, query)).schema;

  test.each([
    ['{ "type": "int" }', '"int"'],
    [
      '{"x":1,"aliases":["a.G","b.H",".I"],"size":2,"name":"a.F","type":"fixed"}',
      '{"type":"fixed","name":"F","namespace":"a","size":2,"x":1,"aliases":["G","b.H",".I"]}',
    ],
    [
      '{"type":"error","name":"a.R","fields":[{"x":0,"order":"ascending","default":null,"doc":"d","type":["null","a.R"],"name":"f"}]}',
      '{"type":"error","name":"R","namespace":"a","fields":[{"name":"f","type":["null","R"],"doc":"d","default":null,"x":0}]}',
    ],
  ])("%s is stored as %s", async (given, expected) => {
    expect(await stored(given)).toBe(expected);
  });

  test.each([
    '{"type":"record","name":"R","fields":[{"name":"f","type":"long","default":9223372036854775807,"x":1e400}]}',
    '{"type":"record","name":"R","namespace":"a","fields":[{"name":"f","type":{"type":"fixed","name":"R","namespace":"","size":1}},{"name":"g","type":".R"}]}',
    '{"type":"array","items":{"type":"bytes","logicalType":"decimal","precision":4},"__proto__":"\\u0000\\ud800"}',
  ])("%s is stored as it is", async (text) => {
    expect(await stored(text)).toBe(text);
  });

  // What a running Confluent 8.3.1 stores.
  test.each([
    ["double", "1e3", "1000.0", "1000.0"],
    ["double", "3", "3", "3.0"],
    ["double", "-0", "0", "0.0"],
    ["double", "12345678.9", "1.23456789E7", "1.23456789E7"],
    ["double", "0.00099", "9.9E-4", "9.9E-4"],
    ["double", "5e-324", "4.9E-324", "4.9E-324"],
    ["double", '"1.50"', "1.5", "1.5"],
    ["float", "0.1234567890123", "0.1234567890123", "0.12345679"],
    ["float", "16777217", "16777217", "1.6777216E7"],
    ["string", '"\\u001f\\\\u001f"', '"\\u001F\\\\u001f"', '"\\u001F\\\\u001f"'],
  ])("a %s's default %s is stored as %s, and normalized as %s", async (type, given, plain, normalized) => {
    const text = (fallback) =>
      `{"type":"record","name":"R","fields":[{"name":"f","type":"${type}","default":${fallback}}]}`;
    expect([await stored(text(given)), await stored(text(given), { normalize: true })]).toEqual([
      text(plain),
      text(normalized),
    ]);
  });

  test("normalizing puts a logical type first, as Confluent does", async () => {
    expect(
      await stored('{"type":"bytes","scale":2,"a":1,"precision":4,"logicalType":"decimal"}', { normalize: true }),
    ).toBe('{"type":"bytes","logicalType":"decimal","precision":4,"scale":2,"a":1}');
  });

  // Confluent drops the default, and moves F into the namespace a.
  test.each([
    '{"type":"record","name":"R","fields":[{"name":"f","type":["null","string"],"default":"text"}]}',
    '{"type":"record","name":"R","namespace":"a","fields":[{"name":"f","type":{"type":"fixed","name":"F","namespace":"","size":1}}]}',
  ])("normalizing leaves the meaning of %s", async (text) => {
    expect(await stored(text, { normalize: true })).toBe(text);
  });

  test("a type may be repeated from a reference, but not changed", async () => {
    const registry = await open();
    await registry.register("e", body(enumOf("E", ["A"])));
    await registry.register("other", body(enumOf("E", ["B"])));
    const references = (...subjects) => subjects.map((subject) => ({ name: subject, subject, version: 1 }));
    const register = (type, ...subjects) =>
      registry.register("s", body(record("R", { e: type }), { references: references(...subjects) }));
    const first = await register({ ...enumOf("E", ["A"]), doc: "again" }, "e");
    expect(first.schema).toBe(JSON.stringify(record("R", { e: "E" })));
    expect(await register("E", "e")).toEqual(first);
    await expect(register(enumOf("E", ["B"]), "e")).rejects.toThrow("E is defined differently");
    await expect(register({ ...enumOf("E", ["A"]), owner: "a" }, "e")).rejects.toThrow("with other attributes");
    await expect(register("int", "e", "other")).rejects.toThrow("E is defined differently");
  });

  test("normalizing does not let another of two references with one name win", async () => {
    const registry = await open();
    await registry.register("a", body(enumOf("E", ["A"])));
    await registry.register("b", body(enumOf("E", ["B"])));
    const references = ["b", "a"].map((subject) => ({ name: "E", subject, version: 1 }));
    const answer = await registry.register("s", body(["E"], { references }), { normalize: true, format: "resolved" });
    expect(answer.schema).toContain('["B"]');
  });

  test("the order of custom attributes counts across subjects only, and not when normalizing", async () => {
    const registry = await open();
    const [xy, yx] = [body({ type: "int", x: 1, y: 2 }), body({ type: "int", y: 2, x: 1 })];
    const idOf = async (...args) => (await registry.register(...args)).id;
    expect([await idOf("s", xy), await idOf("s", yx), await idOf("t", yx)]).toEqual([1, 1, 2]);
    expect(await idOf("u", yx, { normalize: true })).toBe(1);
    await registry.setConfig(undefined, { normalize: true });
    expect(await idOf("v", yx)).toBe(1);
    expect(await idOf("s", body({ type: "int", x: 1, y: 3 }))).toBe(3);
  });

  test("a schema finds the copy of it that Java printed, and no other", async () => {
    const registry = await open();
    const text = (items, fallback) => ({
      schema: `{"type":"record","name":"R","fields":[{"name":"f","type":{"type":"array","items":${items}},"default":[${fallback}]}]}`,
    });
    await registry.register("s", text('"double"', "-2.5E-7,0.0"));
    const found = (...parts) => codeOf(registry.lookUp("s", text(...parts)));
    expect(await found('{"type":"double","doc":"dropped"}', "-2.5e-07,0.00")).toBe("accepted");
    expect(await found('"double"', "-2.5e-07,0")).toBe(40403);
    expect(await found('"double"', "-2.5e-07,-0.0")).toBe(40403);
    await registry.register("s", text('"double"', "9223372036854775807"));
    expect(await found('"double"', "9223372036854775806")).toBe(40403);
  });

  test("the guid is the MD5 of the text and the references", async () => {
    const registry = await open();
    await registry.register("r", withFields("a"));
    const { guid, schema } = await registry.register("m", referring("M", "R", "r"));
    expect(guid).toMatch(/^\w{8}(-\w{4}){3}-\w{12}$/);
    expect(guid.replaceAll("-", "")).toBe(createHash("md5").update(`${schema}Rr\0\0\0\x01`).digest("hex"));
  });
});

describe("compatibility", () => {
  test.each([
    ["NONE", "abc ab a c"],
    ["BACKWARD", "ab a"],
    ["BACKWARD_TRANSITIVE", "a"],
    ["FORWARD", "abc ab"],
    ["FORWARD_TRANSITIVE", "abc"],
    ["FULL", "ab"],
    ["FULL_TRANSITIVE", ""],
  ])("after ac and ba, %s accepts: %s", async (compatibility, expected) => {
    const registry = await open();
    await registry.setConfig("s", { compatibility: "NONE" });
    for (const names of ["ac", "ba", "z"]) await registry.register("s", withFields(...names));
    await registry.deleteVersion("s", 3);
    await registry.setConfig("s", { compatibility });
    const accepted = [];
    for (const names of ["abc", "ab", "a", "c"]) {
      if ((await registry.testCompatibility("s", undefined, withFields(...names))).is_compatible) accepted.push(names);
    }
    expect(accepted.join(" ")).toBe(expected);
  });

  test("a refusal lists every break with its category, path and fix", async () => {
    const registry = await open();
    const before = {
      t: "long",
      e: enumOf("E", ["A", "B"]),
      f: fixedOf("F", 1),
      n: fixedOf("N", 1),
      u: ["null", "int"],
    };
    const after = { t: "int", e: enumOf("E", ["A"]), f: fixedOf("F", 2), n: fixedOf("O", 1), u: ["null"], x: "int" };
    await registry.register("s", body(record("R", before)));
    const error = await registry.register("s", body(record("R", after))).catch((caught) => caught);
    expect(error).toMatchObject({ code: 40901, status: 409 });
    const { messages } = await registry.testCompatibility("s", "latest", body(record("R", after)), { verbose: true });
    expect(error.message.split("\n").slice(1)).toEqual(messages);
    expect(messages.map((message) => /^(\w+ at \w).* Fix: \w/.exec(message)[1])).toEqual([
      "TYPE_MISMATCH at t",
      "MISSING_ENUM_SYMBOLS at e",
      "FIXED_SIZE_MISMATCH at f",
      "NAME_MISMATCH at n",
      "MISSING_UNION_BRANCH at u",
      "READER_FIELD_MISSING_DEFAULT_VALUE at x",
    ]);
    const lowerable = messages.filter((message) => message.includes("lower the subject's compatibility level"));
    expect(lowerable.map((message) => message.split(" ")[0])).toEqual(["MISSING_ENUM_SYMBOLS", "MISSING_UNION_BRANCH"]);
    expect(error.message).not.toMatch(/waive/i);
    expect(await registry.versions("s")).toEqual([1]);
  });

  test("the test checks one version where it is given one, and registers nothing", async () => {
    const registry = await open();
    const verdict = (version, given, query = {}) => registry.testCompatibility("s", version, given, query);
    expect(await verdict("latest", withFields("a"))).toEqual({ is_compatible: true });
    expect(await codeOf(verdict(1, withFields("a")))).toBe(40402);
    await registry.register("s", withFields("a", "b"));
    await registry.register("s", withFields("a"));
    expect(await verdict(1, withFields("b"), { verbose: true })).toEqual({ is_compatible: true, messages: [] });
    expect(await verdict(2, withFields("a", "b"))).toEqual({ is_compatible: false });
    expect(await verdict(undefined, withFields("a", "b"))).toEqual({ is_compatible: false });
    expect(await codeOf(verdict(1, body("nothing")))).toBe(42201);
    expect(await verdict(1, body("nothing"), { verbose: true })).toMatchObject({ is_compatible: false });
  });

  test("a break inside a referenced type is found", async () => {
    const registry = await open();
    await registry.register("r1", withFields("a"));
    await registry.register("r2", withFields("a", "b"));
    await registry.register("m", referring("M", "R", "r1"));
    await expect(registry.register("m", referring("M", "R", "r2"))).rejects.toThrow("DEFAULT_VALUE at to.b");
  });
});

test("what only an import accepts can be read, referred to and evolved, but not added to", async () => {
  const registry = await open();
  const old = (more = {}) =>
    record("Order", { größe: "int", n: withDefault("int", null), ...more }, { namespace: "my-db" });
  expect(await codeOf(registry.register("s", body(old())))).toBe(42201);
  await registry.setMode("s", { mode: "IMPORT" });
  expect(await registry.register("s", body(old(), { id: 5 }))).toMatchObject({
    schema: expect.stringContaining('"default":null'),
  });
  await registry.deleteMode("s");
  expect(await registry.lookUp("s", body(old()))).toMatchObject({ id: 5 });
  await registry.setMode("odd", { mode: "IMPORT" });
  await registry.register("odd", { ...withFields("a-b"), id: 6 });
  const lookUps = [withFields("a-b"), withFields("a-b", "c"), withFields("c-d")].map((one) =>
    registry.lookUp("odd", one),
  );
  expect(await Promise.all(lookUps.map(codeOf))).toEqual(["accepted", 40403, 42201]);
  expect(await registry.register("s", body(old({ added: withDefault("int", 0) })))).toMatchObject({ version: 2 });
  expect(await registry.register("t", referring("T", "my-db.Order", "s"))).toMatchObject({ version: 1 });
  await expect(registry.register("s", body(old({ bad: withDefault("int", "") })))).rejects.toThrow('default of "bad"');
  await expect(registry.register("s", body(old({ "b-d": withDefault("int", 0) })))).rejects.toThrow('"b-d" cannot');
});

describe("bad input", () => {
  const int = body("int");
  test.each([
    [undefined, 422, "JSON object"],
    [{}, 42201, "in a string"],
    [{ schema: { type: "int" } }, 400, "in a string"],
    [{ schema: "{" }, 42201, "Not JSON"],
    [{ schema: 'syntax = "proto3";', schemaType: "PROTOBUF" }, 42201, "Avro only"],
    [body({ type: "object", properties: {} }), 42201, "JSON Schema"],
    [{ ...int, references: {} }, 400, "array"],
    [{ ...int, references: [{ name: "R", subject: "r" }] }, 42201, '"version"'],
    [{ ...int, id: 2 ** 31 }, 400, '"id"'],
    [{ ...int, version: 1.5 }, 400, '"version"'],
    [{ schema: '{"type":"array","items":'.repeat(501) + '"int"' + "}".repeat(501) }, 42201, "500 levels"],
    [{ schema: '"int"'.padEnd(2 ** 21 + 1) }, 42209, "2097152"],
  ])("body %#", async (given, code, words) => {
    await expect((await open()).register("s", given)).rejects.toMatchObject({
      code,
      message: expect.stringContaining(words),
    });
  });

  test("subjects, versions, ids, levels and modes", async () => {
    const registry = await open();
    const codes = async (values, call) => [...new Set(await Promise.all(values.map((value) => codeOf(call(value)))))];
    expect(
      await codes(["", "a\x85", "\ud800", "__GLOBAL", "é".repeat(513)], (name) => registry.register(name, int)),
    ).toEqual([42208]);
    expect(await codes(["0", "-2", "1.0", "2147483648", "x"], (version) => registry.version("s", version))).toEqual([
      42202,
    ]);
    expect(await codes(["x", "", "99999999999"], (id) => registry.schemaBodyById(id))).toEqual([404]);
    expect(await codes(["x", 1, "constructor"], (compatibility) => registry.setConfig("s", { compatibility }))).toEqual(
      [42203],
    );
    expect(await codes(["x", undefined], (mode) => registry.setMode("s", { mode }))).toEqual([42204]);
  });

  test("a chain of references ends at the limit", async () => {
    const registry = await open();
    const link = (index) =>
      body("int", { references: [{ name: `T${index - 1}`, subject: `s${index - 1}`, version: 1 }] });
    await registry.register("s0", int);
    for (let index = 1; index <= 100; index++) await registry.register(`s${index}`, link(index));
    await expect(registry.register("s101", link(101))).rejects.toMatchObject({ code: 42209 });
  });
});

describe("large schemas", () => {
  const large = (...names) => withFields(...Array.from({ length: 200 }, (_, index) => `f${index}`), ...names);

  test("are checked aside while other writes go on, and again if the subject changes meanwhile", async () => {
    const registry = await open();
    await registry.register("s", large("a", "b"));
    const rivals = Promise.all([large("a"), large("b")].map((one) => codeOf(registry.register("s", one))));
    expect(await Promise.race([rivals, registry.register("t", body("int"))])).toMatchObject({ id: 2 });
    expect((await rivals).sort()).toEqual([40901, "accepted"]);
  });

  test("are each checked once, however many arrive together for one subject", async () => {
    const registry = await open();
    await registry.setConfig("s", { compatibility: "NONE" });
    const run = jest.spyOn(AnalysisThread.prototype, "run");
    const answers = await Promise.all(Array.from({ length: 20 }, (_, at) => registry.register("s", large(`n${at}`))));
    expect(new Set(answers.map(({ version }) => version)).size).toBe(20);
    expect(run.mock.calls.map(([{ kind }]) => kind).sort()).toEqual([
      ...Array(20).fill("check"),
      ...Array(20).fill("print"),
    ]);
    run.mockRestore();
  });

  test("are refused at the time limit", async () => {
    const registry = await open(":memory:", { timeLimitMs: 1 });
    await expect(registry.register("s", large())).rejects.toMatchObject({ code: 42209 });
    expect(await registry.register("s", body("int"))).toMatchObject({ id: 1, version: 1 });
  });
});

describeCorpus("the registry, on the corpus", () => {
  test("gives Java's verdicts on stored text, but for the two stricter rules, and a reprint is stable", () => {
    const source = (text) => ({ text, references: [] });
    const stored = (text) => analyse({ kind: "print", source: source(text), normalize: false }).result.text;
    const accepts = (text, level, earlier) => {
      const check = { level, earlier: [{ ...source(stored(earlier)), version: 1 }], reserved: [] };
      return analyse({ kind: "check", source: source(text), check }).result.breaks.length === 0;
    };
    for (const row of schemaRowsOf("pairs.jsonl").filter(
      ({ change }, index) => index % 5 === 0 || change.startsWith("decimal"),
    )) {
      const [{ id, reader, writer, compatible }, notes] = [row, notesOf(row)];
      const expected = compatible && !notes.includes("decimal-ignored") && !notes.includes("union-any-branch");
      expect([id, accepts(reader, "BACKWARD", writer), accepts(writer, "FORWARD", reader)]).toEqual([
        id,
        expected,
        expected,
      ]);
      expect(stored(stored(reader))).toBe(stored(reader));
    }
  });
});
