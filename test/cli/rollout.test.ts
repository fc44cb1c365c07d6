import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { buildSync } from "esbuild";
import { ROOT } from "../support/project.js";
import { enumOf, thrownBy } from "../support/schemas.js";
import { fileOf, OPTIONAL, repository, rulesOf, state } from "../tree/gate/repository.js";
import { snapshot } from "./snapshot.js";

/** The protocol object as it would be deployed now, with a runtime of its own. */
function build(repo) {
  const { outputFiles } = buildSync({
    entryPoints: [repo.path("src/generated/index.ts")],
    alias: { "avrolve/wire": join(ROOT, "src/wire/index.ts") },
    bundle: true,
    format: "cjs",
    write: false,
  });
  const module = { exports: {} };
  new Function("module", outputFiles[0].text)(module);
  return module.exports.State;
}

function reads(reader, writer, value) {
  const message = writer.serialize(value);
  try {
    return reader.deserialize(message).id === value.id;
  } catch (error) {
    if (!["DecodeError", "UnknownVersionError"].includes(error.name)) throw error;
    return false;
  }
}

function mergeToMain(repo) {
  repo.commit();
  repo.git("branch", "--force", "main");
}

function staged(before, after, compatibility) {
  const config = { compatibility, settings: { State: { magicByte: 7 } } };
  const repo = repository({ [fileOf(1)]: state(before), "avrolve.json": config }, ({ avrolve }) => {
    avrolve("init");
    avrolve("generate");
  });
  repo.avrolve("bump", "State");
  repo.write({ [fileOf(2)]: state(after) });
  return repo;
}

const report = (repo) => JSON.parse(repo.avrolve("check", "--base", "main", "--format", "json"));
const kinds = (...symbols) => ({ kind: enumOf("Kind", symbols) });

test.each([
  ["any order", "FULL", true, {}, { count: OPTIONAL }, {}, { count: 5n }],
  ["readers first", "BACKWARD", false, kinds("A"), kinds("A", "B"), { kind: "A" }, { kind: "B" }],
  ["writers first", "FORWARD", true, {}, { name: "string" }, {}, { name: "n" }],
  ["no safe order", "NONE", false, { size: "string" }, { size: "int" }, { size: "s" }, { size: 1 }],
])("the builds behave as the advice says: %s", (order, level, isFrozen, before, after, oldValue, newValue) => {
  const repo = staged(before, after, level);
  if (isFrozen) repo.avrolve("freeze", "State");
  mergeToMain(repo);
  const old = build(repo);
  repo.avrolve("promote", "State");
  const next = build(repo);
  expect([old.version, next.version]).toEqual([1, 2]);

  const { findings, advice } = report(repo);
  const readersMayGoFirst = reads(next, old, { id: 1, ...oldValue });
  const writersMayGoFirst = reads(old, next, { id: 2, ...newValue });
  expect(readersMayGoFirst).toBe(["any order", "readers first"].includes(order));
  expect(writersMayGoFirst).toBe(["any order", "writers first"].includes(order));
  const start = `${order}; a rollback is ${writersMayGoFirst ? "safe" : "not safe"}.`;
  const facts = { order, rollbackSafe: writersMayGoFirst, needsFreeze: false };
  expect(advice).toEqual([{ protocol: "State", version: 2, ...facts, text: expect.stringContaining(start) }]);
  expect(rulesOf(findings).includes("warning freeze-skipped")).toBe(!isFrozen);
});

test("a frozen build reads a new symbol, and so does one that is pinned back", () => {
  const repo = staged(kinds("A"), { ...kinds("A", "B"), count: OPTIONAL }, "BACKWARD");
  const original = build(repo);
  expect(report(repo).advice).toMatchObject([{ order: "readers first", text: expect.stringContaining("Freeze v2") }]);
  expect(repo.avrolve("freeze", "State")).toMatch(
    /Code reads v2.*\n.*type of v2.*\n.*defaults: State.count.*\n.*readers first/,
  );
  expect(repo.avrolve("status")).toMatch(/v1 \(pinned\) +v1, v2 .*\nState's values have the type of v2\./);
  expect(repo.run("generate", "--check").status).toBe(0);
  mergeToMain(repo);
  const frozen = build(repo);
  expect(repo.avrolve("promote", "State")).toContain("any order; a rollback is safe.");
  expect(report(repo).advice).toMatchObject([{ order: "any order", rollbackSafe: true }]);
  mergeToMain(repo);
  const promoted = build(repo);
  expect(repo.run("pin", "State", "1")).toMatchObject({ stdout: expect.not.stringContaining("dropped"), stderr: "" });

  const [older, newer] = [
    { id: 1, kind: "A", count: 0n },
    { id: 2, kind: "B", count: 5n },
  ];
  for (const code of [frozen, build(repo)]) {
    expect(code.deserialize(promoted.serialize(newer))).toEqual(newer);
    expect(original.deserialize(code.serialize(older))).toEqual({ id: 1, kind: "A" });
    expect(thrownBy(() => code.serialize({ ...older, kind: "B" }))).toMatchObject({
      name: "EncodeError",
      path: "kind",
    });
    expect(thrownBy(() => code.serialize({ ...older, count: 5n }))).toMatchObject({
      name: "EncodeError",
      path: "count",
    });
  }
});

test.each([
  [
    "NONE",
    { size: "string" },
    { size: "int" },
    /v1 cannot read data from v2: .*size.*\n {2}v2 cannot read data from v1/,
  ],
  ["BACKWARD", { size: "int" }, {}, /v2 cannot be written as v1: it lacks State.size.*gives it a default/],
])("where no version's type serves, freeze refuses, and a pin back claims nothing: %s", (level, before, after, why) => {
  const repo = staged(before, after, level);
  expect(report(repo).advice[0].text).not.toContain("Freeze v2");
  const files = snapshot(repo.folder);
  expect(repo.run("freeze", "State")).toMatchObject({ status: 1, stdout: "", stderr: expect.stringMatching(why) });
  expect(snapshot(repo.folder)).toEqual(files);
  expect(repo.run("promote", "State")).toMatchObject({ status: 0, stderr: expect.not.stringContaining("avrolve pin") });

  const { status, stdout, stderr } = repo.run("pin", "State", "1");
  expect([status, stdout.split("\n")[0], stderr]).toEqual([
    0,
    "Pinned State. Code writes v1.",
    expect.stringMatching(why),
  ]);
  expect(repo.run("generate", "--check").status).toBe(0);
  expect(build(repo)).toMatchObject({ version: 1, versions: [1] });
  expect(repo.avrolve("status")).toMatch(/\(pinned\) +v1 +- +v1, v2 .*\nState cannot read all data written with v2\./);
  const [json] = JSON.parse(repo.avrolve("status", "--format", "json")).protocols;
  expect(json).toMatchObject({ released: [1, 2], unread: [2] });
});

test("freeze refuses a type that would stop reading an earlier version, but a pin back takes it", () => {
  const repo = staged({}, { count: OPTIONAL }, "BACKWARD");
  repo.avrolve("promote", "State");
  repo.avrolve("bump", "State");
  repo.write({ [fileOf(3)]: state({ count: ["null", "long"] }) });
  const stderr = expect.stringContaining("v3 cannot read data from v1");
  expect(repo.run("freeze", "State")).toMatchObject({ status: 1, stderr });
  repo.avrolve("promote", "State");
  const message = build(repo).serialize({ id: 1, count: null });
  repo.avrolve("pin", "State", "2");
  expect(build(repo).deserialize(message)).toEqual({ id: 1, count: null });
});

test("without a freeze, a compatible version is readers first, and the old build refuses it", () => {
  const repo = staged({}, { count: OPTIONAL }, "FULL");
  const old = build(repo);
  repo.avrolve("promote", "State");
  const next = build(repo);
  const { findings, advice } = report(repo);
  expect(rulesOf(findings)).toEqual(["warning freeze-skipped"]);
  expect(advice).toMatchObject([{ order: "readers first", rollbackSafe: false, needsFreeze: true }]);
  expect(advice[0].text).toMatch(/^readers first; a rollback is not safe\./);
  expect(next.deserialize(old.serialize({ id: 1 }))).toEqual({ id: 1, count: 0n });
  expect(thrownBy(() => old.deserialize(next.serialize({ id: 2, count: 5n }))).name).toBe("UnknownVersionError");
});

test("a rollback passes the gate, writes what every build reads, and reads what was written meanwhile", () => {
  const repo = staged({}, { count: OPTIONAL }, "FULL");
  const original = build(repo);
  repo.avrolve("promote", "State");
  mergeToMain(repo);
  const promoted = build(repo);
  repo.avrolve("pin", "State", "1");
  const rolledBack = build(repo);
  expect(report(repo)).toMatchObject({
    ok: true,
    findings: [{ rule: "version-rolled-back", severity: "note" }],
    advice: [],
  });
  expect(rolledBack.deserialize(promoted.serialize({ id: 1, count: 5n }))).toEqual({ id: 1 });
  expect([original, promoted].map((reader) => reads(reader, rolledBack, { id: 2 }))).toEqual([true, true]);
});

test("a frozen build reads an optional field that the new version renames with an alias", () => {
  const optional = (more = {}) => ({ field: { type: ["null", "string"], default: null, ...more } });
  const repo = repository({ [fileOf(1)]: state({ mail: optional() }) }, (start) => start.avrolve("init"));
  repo.avrolve("bump", "State");
  repo.write({ [fileOf(2)]: state({ address: optional({ aliases: ["mail"] }) }) });
  expect(repo.avrolve("freeze", "State")).not.toContain("must keep their defaults");
  const frozen = build(repo);
  repo.avrolve("promote", "State");
  const [promoted, value] = [build(repo), { id: 1, address: "a@example.invalid" }];
  expect(frozen.decode(promoted.encode(value), 2)).toEqual(value);
  expect(promoted.decode(frozen.encode(value), 1)).toEqual(value);
});
