import { cpSync, readFileSync, rmSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { errorsIn } from "../../src/tree/check/check.js";
import { describeCorpus, VENICE } from "../support/corpus.js";
import { record, withDefault } from "../support/schemas.js";
import { BREAKING, fileOf, FIRST, history, SAFE, tree } from "../tree/trees.js";
import { snapshot } from "./snapshot.js";

const says = (text) => expect.stringContaining(text);

/** Each protocol has v1 locked and pinned, and these versions staged. */
function staged(protocols, config = {}) {
  const files = Object.entries(protocols).map(([name, versions]) => history(name, FIRST, ...versions));
  const versionOverrides = Object.fromEntries(Object.keys(protocols).map((name) => [name, 1]));
  const app = tree(Object.assign({ "avrolve.json": { versionOverrides, ...config } }, ...files));
  app.lockAll();
  return app;
}

function stateOf(app) {
  const { protocols, lock } = app.load();
  return protocols.map(({ name, current, pinned }) => {
    return `${name} ${pinned ? "pinned at" : "at"} ${current}, locked ${[...lock.get(name).keys()]}`;
  });
}

function expectUnchanged(app, args, expected) {
  const before = snapshot(app.folder);
  expect(app.run(...args)).toMatchObject(expected);
  expect(snapshot(app.folder)).toEqual(before);
}

describe("init", () => {
  test("locks what is released, and never changes an existing config or lock", () => {
    const config = '{ "versionOverrides": { "A": 2 } } // mine';
    const app = tree({ ...history("A", FIRST, BREAKING, BREAKING), "avrolve.json": config });
    expect(app.run("init").status).toBe(0);
    expect([app.read("avrolve.json"), ...stateOf(app)]).toEqual([config, "A pinned at 2, locked 1,2"]);
    app.write(history("B", FIRST));
    expectUnchanged(app, ["init", "--level", "NONE"], { status: 0, stdout: says("lacks released versions of B") });
  });

  test("records its options, and leaves the originals alone", () => {
    const app = tree({ "loose/a.avsc": record("A", FIRST) });
    const before = snapshot(app.path("loose"));
    app.run("init", "--from", "loose", "--protocols", "avro", "--out", "gen", "--level", "backward");
    expect(app.load().config).toMatchObject({ protocols: "avro", out: "gen", compatibility: "BACKWARD" });
    expect(stateOf(app)).toEqual(["A at 1, locked 1"]);
    expect(snapshot(app.path("loose"))).toEqual(before);
  });

  test("--from tells a tree from loose files", () => {
    const app = tree({ "avro/A/v7/A.avsc": record("A", FIRST) });
    expectUnchanged(app, ["init", "--from", "avro"], { status: 2, stderr: says("avrolve init --protocols avro") });
  });

  test("writes nothing while a schema is invalid", () => {
    expectUnchanged(tree(history("A", { id: "String" })), ["init"], { status: 1, stderr: says('mean "string"') });
  });
});

describe("bump", () => {
  test("leaves the generated code as it is, and an existing pin", () => {
    const app = tree(history("A", FIRST));
    app.run("generate");
    app.run("bump", "A");
    app.run("bump", "A");
    expect(app.read(fileOf("A", 3))).toBe(app.read(fileOf("A", 1)));
    expect(app.load().config.versionOverrides).toEqual({ A: 1 });
    expect(app.run("generate", "--check").status).toBe(0);
  });

  test("stops at the last version that a magic byte allows", () => {
    const config = { settings: { A: { magicByte: 1 } } };
    const app = tree({ [fileOf("A", 255)]: record("A", FIRST), "avrolve.json": config });
    expectUnchanged(app, ["bump", "A"], { status: 2, stderr: says("v255 is its last") });
  });
});

describe("freeze and promote", () => {
  test("promote removes three pins together, or none", () => {
    const app = staged({ A: [SAFE], B: [SAFE], C: [BREAKING] });
    expectUnchanged(app, ["promote", "A", "B", "C"], { status: 1, stdout: "", stderr: says(`${fileOf("C", 2)}:9:5`) });
    app.write(history("C", FIRST, SAFE));
    expect(app.run("promote", "A", "B", "C").status).toBe(0);
    expect(stateOf(app)).toEqual(["A at 2, locked 1,2", "B at 2, locked 1,2", "C at 2, locked 1,2"]);
    expect(app.run("generate", "--check").status).toBe(0);
  });

  test("--to leaves later versions staged, with their errors", () => {
    const app = staged({ A: [SAFE, BREAKING], B: [{ id: "String" }] });
    expect(app.run("freeze", "A", "--to", "2").status).toBe(0);
    expect(stateOf(app)[0]).toBe("A pinned at 1, locked 1,2");
    expect(app.run("promote", "A", "--to", "v2")).toMatchObject({ status: 0, stderr: "" });
    expect(stateOf(app)[0]).toBe("A pinned at 2, locked 1,2");
    expectUnchanged(app, ["promote", "A", "--to", "1"], { status: 2, stderr: says("avrolve pin A 1") });
  });

  test("a changed locked version stops any release", () => {
    const app = staged({ A: [SAFE], B: [] });
    app.write(history("B", SAFE));
    expectUnchanged(app, ["freeze", "A"], { status: 1, stderr: says("released-version-changed") });
  });

  test("promote warns where freeze was skipped, and the advice allows for framing", () => {
    const app = staged({ A: [SAFE] }, { settings: { A: { magicByte: 1 } } });
    const expected = { status: 0, stdout: says("Rollout: readers first"), stderr: says("without an earlier `freeze`") };
    expect(app.run("promote", "A")).toMatchObject(expected);
  });

  test("a hazard is shown as it is locked, since it is history from then on", () => {
    const app = staged({
      A: [
        { ...FIRST, size: withDefault("int", 0) },
        { ...FIRST, size: withDefault("int", 1) },
      ],
    });
    expect(app.run("freeze", "A", "--to", "2")).toMatchObject({ status: 0, stderr: "" });
    const { status, stderr } = app.run("freeze", "A");
    expect([status, stderr]).toEqual([0, says(`warning[default-changed]: ${fileOf("A", 3)}:`)]);
    expect(stderr).toContain("avrolve unlock A 3");
  });

  test("the lock keeps its line ends", () => {
    const app = staged({ A: [SAFE] });
    app.write({ "avrolve.lock": app.read("avrolve.lock").replaceAll("\n", "\r\n") });
    expect(app.run("freeze", "A").status).toBe(0);
    expect(app.read("avrolve.lock")).toContain("A/v2");
    expect(app.read("avrolve.lock")).not.toMatch(/[^\r]\n/);
  });

  test("the lock keeps its encoding", () => {
    const app = staged({ A: [SAFE] });
    app.write({ "avrolve.lock": Buffer.from(`\ufeff${app.read("avrolve.lock")}`, "utf16le") });
    expect(app.run("freeze", "A").status).toBe(0);
    expect(readFileSync(app.path("avrolve.lock"), "utf16le")).toMatch(/^\ufeff\{[^]*A\/v2/);
  });

  test("promote locks a version that was added by hand, even where that finding is an error", () => {
    const app = staged({ A: [] });
    app.write({ ...history("A", FIRST, SAFE), "avrolve.json": { rules: { "released-version-unlocked": "error" } } });
    expect(app.run("promote", "A")).toMatchObject({ status: 0, stderr: says("without an earlier `freeze`") });
    expect(app.check()).toEqual([]);
  });

  test("nothing is released where the code cannot be written", () => {
    const app = staged({ A: [SAFE] });
    app.write({ "src/generated/index.ts": "// Mine." });
    expectUnchanged(app, ["promote", "A"], { status: 2, stderr: says("did not write it") });
  });

  test("another tree cannot be released into this lock", () => {
    const app = staged({ A: [] });
    app.write({ "other/B/v1/B.avsc": record("B", FIRST) });
    expectUnchanged(app, ["promote", "B", "--protocols", "other"], { status: 2, stderr: says("config of its own") });
  });
});

describe("going back", () => {
  test("pin writes the old version, reads the new, and names what it drops", () => {
    const app = tree(history("A", FIRST, SAFE));
    app.lockAll();
    expect(app.run("pin", "A", "1")).toMatchObject({ status: 0, stdout: expect.stringMatching(/dropped.*\n {2}note/) });
    expect(stateOf(app)).toEqual(["A pinned at 1, locked 1,2"]);
    expect(app.run("generate", "--check").status).toBe(0);
  });

  test("pin says when a version is no longer read, and does not release a staged one", () => {
    const app = tree(history("A", FIRST, SAFE));
    expect(app.run("pin", "A", "1")).toMatchObject({ status: 0, stderr: says("v2, now staged") });
    expectUnchanged(app, ["pin", "A", "2"], { status: 2, stderr: says("avrolve promote A --to 2") });
  });

  test("unlock restores every byte that promote changed", () => {
    const app = staged({ A: [SAFE, SAFE] });
    app.run("generate");
    const before = snapshot(app.folder);
    app.run("promote", "A");
    expect(app.run("unlock", "A", "2").status).toBe(0);
    expect(snapshot(app.folder)).toEqual(before);
  });

  test("unlock forgets a protocol whose folder is gone, as the finding advises", () => {
    const app = tree({ ...history("A", FIRST), ...history("B", FIRST) });
    app.lockAll();
    rmSync(app.path("protocols/B"), { recursive: true });
    app.run(...app.check()[0].fix.split("avrolve ")[1].split(" "));
    expect(app.check()).toEqual([]);
  });

  test("unlock forgets the tree's only protocol too", () => {
    const app = tree(history("A", FIRST));
    app.lockAll();
    rmSync(app.path("protocols/A"), { recursive: true });
    expect(app.run("unlock", "A", "1")).toMatchObject({ status: 0, stderr: "" });
    expect(app.read("avrolve.lock")).not.toContain("A/v1");
  });
});

describe("looking", () => {
  test("status as JSON", () => {
    const expected = { name: "A", current: 1, pinned: true, level: "FULL_TRANSITIVE", behind: [] };
    expect(JSON.parse(staged({ A: [SAFE] }).run("status", "--format", "json").stdout)).toEqual({
      statusVersion: 1,
      protocols: [{ ...expected, released: [1], staged: [2], locked: [1] }],
    });
  });

  test("diff and pin take negative versions", () => {
    const app = tree({ [fileOf("A", -20)]: record("A", FIRST), [fileOf("A", -19)]: record("A", BREAKING) });
    expect(JSON.parse(app.run("diff", "A", "-20", "v-19", "--format", "json").stdout)).toMatchObject({
      from: -20,
      to: -19,
      backward: false,
      forward: true,
      changes: [{ kind: "field-added", path: "total", file: fileOf("A", -19), line: 9 }],
    });
    expect(app.run("pin", "A", "-20").status).toBe(0);
  });
});

describeCorpus("adopting Venice's tree", () => {
  test("the check passes, and a new required field is then one error, at its line", () => {
    const app = tree({});
    cpSync(VENICE, app.path("protocols"), { recursive: true });
    expect(app.run("init").stdout).toContain("Locked 197 versions of 7 protocols");
    const inherited = app.check();
    expect(inherited.length).toBeGreaterThan(0);
    expect(inherited.filter(({ severity }) => severity !== "note")).toEqual([]);

    app.run("bump", "AdminOperation");
    const file = fileOf("AdminOperation", 104);
    const lines = app.read(file).split("\n");
    const index = lines.findIndex((line) => line.includes('"fields"')) + 1;
    app.write({ [file]: lines.toSpliced(index, 0, '{ "name": "required", "type": "int" },').join("\n") });
    expect(errorsIn(app.check())).toMatchObject([{ file, line: index + 1, path: "required", version: 104 }]);
  });
});
