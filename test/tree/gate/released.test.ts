import { renameSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { rolloutAdvice } from "../../../src/tree/gate/rollout.js";
import { record, withDefault } from "../../support/schemas.js";
import { fileOf, lockFor, OPTIONAL, repository, rulesOf, state } from "./repository.js";

const TWO = { [fileOf(1)]: state(), [fileOf(2)]: state({ count: OPTIONAL }) };
const relock = (repo) => repo.write({ "avrolve.lock": lockFor(repo) });
const locked = (files = TWO) => repository(files, relock);
const pinned = (version) => ({ "avrolve.json": { versionOverrides: { State: version } } });
const errorsOf = (findings) => findings.filter(({ severity }) => severity === "error");

describe("a released version", () => {
  test.each([
    ["left alone", () => {}, []],
    ["edited to match", relock, []],
    ["deleted", (repo) => repo.remove("avrolve.lock"), ["warning lock-removed"]],
  ])("that is changed is one error, at the change, with the lock %s", (_title, tamper, besides) => {
    const repo = locked();
    repo.write({ [fileOf(2)]: state({ count: withDefault("long", 7) }) });
    tamper(repo);
    const [finding, ...others] = repo.gate().reverse();
    expect(rulesOf(others)).toEqual(besides);
    expect(finding).toMatchObject({ rule: "released-version-changed", severity: "error", version: 2, path: "count" });
    expect(finding.message).toContain("from 0 to 7");
    expect(repo.read(finding.file).split("\n")[finding.line - 1]).toContain('"default": 7');
  });

  test("that is changed casts no errors on the versions after it", () => {
    const repo = locked({ ...TWO, [fileOf(3)]: state({ count: OPTIONAL, required: "int" }) });
    repo.write({ [fileOf(2)]: state({ count: OPTIONAL, required: withDefault("int", 0) }) });
    relock(repo);
    expect(rulesOf(errorsOf(repo.gate()))).toEqual(["error released-version-changed"]);
  });

  test("may change its docs and layout", () => {
    const repo = locked();
    repo.write({ [fileOf(1)]: `// A comment\n${JSON.stringify(state({}, { doc: "New" }))}` });
    expect(repo.gate()).toEqual([]);
  });

  test("that is removed is refused, even with its line of the lock", () => {
    const repo = locked();
    repo.remove("protocols/State/v2");
    expect(rulesOf(repo.gate())).toEqual(["error released-version-removed"]);
    relock(repo);
    expect(rulesOf(repo.gate())).toEqual(["error released-version-removed"]);
  });

  test("that is renumbered is refused, and found", () => {
    const repo = locked();
    renameSync(repo.path("protocols/State/v2"), repo.path("protocols/State/v3"));
    relock(repo);
    const message = expect.stringContaining("renumbered here, as State v3");
    expect(errorsOf(repo.gate())).toMatchObject([{ rule: "released-version-removed", version: 2, message }]);
  });

  test("is not staged again, but can be rolled back from", () => {
    const repo = locked();
    repo.write(pinned(1));
    expect(repo.gate()).toMatchObject([
      { rule: "version-rolled-back", severity: "note", file: "avrolve.json", line: 3 },
    ]);
    repo.write({ "avrolve.lock": repo.read("avrolve.lock").replace(/.*State\/v2.*\n/, "") });
    expect(rulesOf(repo.gate())).toEqual(["error released-version-withdrawn"]);
  });

  test("that a rollback cannot read makes it a warning", () => {
    const repo = locked({ [fileOf(1)]: state(), [fileOf(2)]: state({ id: "string" }) });
    repo.write(pinned(1));
    const message = expect.stringContaining("cannot read all data written with v2");
    expect(repo.gate()[0]).toMatchObject({ rule: "version-rolled-back", severity: "warning", message });
  });

  test("that a rollback reads with that version's type leaves it a note", () => {
    const repo = locked({ [fileOf(1)]: state(), [fileOf(2)]: state({ id: "long" }) });
    repo.write(pinned(1));
    const message = expect.stringMatching(/v1 here\. Its values have the type of v2/);
    expect(repo.gate()[0]).toMatchObject({ rule: "version-rolled-back", severity: "note", message });
  });

  test("is not the one to mend where a version is slipped in below it", () => {
    const repo = locked({ [fileOf(1)]: state(), [fileOf(3)]: state({ count: OPTIONAL }) });
    repo.write({ [fileOf(2)]: state({ count: withDefault("string", "") }) });
    expect(errorsOf(repo.gate())).toMatchObject([{ fix: expect.stringContaining("v3 cannot change") }]);
    expect(rolloutAdvice(repo.compare().tree, repo.compare())).toEqual([]);
  });

  test("changes with a shared type that it has no copy of", () => {
    const user = state({ money: "Money" });
    const repo = repository({ [fileOf(1)]: user, "protocols/Money.avsc": record("Money", { cents: "long" }) });
    repo.write({ "protocols/Money.avsc": record("Money", { cents: "long", scale: OPTIONAL }) });
    expect(repo.gate()).toMatchObject([
      { rule: "released-version-changed", file: "protocols/Money.avsc", path: "money.scale" },
    ]);
  });

  test("whose line of the lock alone is edited is refused", () => {
    const repo = locked();
    repo.write({ "avrolve.lock": repo.read("avrolve.lock").replace(/[0-9a-f]{64}/, "0".repeat(64)) });
    const findings = repo.gate();
    expect(findings).toMatchObject([{ rule: "released-version-changed", severity: "error", file: "avrolve.lock" }]);
    repo.write({ "avrolve.lock": repo.read("avrolve.lock").replace(/.*State\/v1.*\n/, "") });
    repo.avrolve(.../`avrolve (.*?)`/.exec(findings[0].fix)[1].split(" "));
    expect(repo.gate()).toEqual([]);
  });
});

test("the base's pins say what was staged there", () => {
  const repo = repository({ ...TWO, ...pinned(1) });
  repo.write({ [fileOf(2)]: state({ other: OPTIONAL }) });
  expect(repo.gate()).toEqual([]);
  repo.write({ ...pinned(1), [fileOf(1)]: state({ other: OPTIONAL }) });
  expect(rulesOf(repo.gate())).toEqual(["error released-version-changed"]);
});

describe("what is inherited", () => {
  const broken = { [fileOf(1)]: state(), [fileOf(2)]: state({ required: "int" }) };

  test("not a break that the branch locks itself", () => {
    const repo = locked({ [fileOf(1)]: state() });
    repo.write(broken);
    relock(repo);
    expect(errorsOf(repo.gate())).toMatchObject([{ version: 2, path: "required" }]);
  });

  test("the breaks of a tree that the branch adopts, under any folder and with its pins", () => {
    const repo = repository({
      "schemas/State/v1/State.avsc": state(),
      "schemas/State/v2/State.avsc": broken[fileOf(2)],
    });
    repo.write({ "avrolve.json": { protocols: "schemas", versionOverrides: { State: 1 } } });
    expect(repo.gate()).toMatchObject([{ severity: "note", inherited: true }]);
  });

  test("where the base has no tree, what the branch's own lock lists", () => {
    const repo = repository({ "README.md": "" });
    repo.write(broken);
    expect(errorsOf(repo.gate())).toHaveLength(1);
    relock(repo);
    expect(repo.gate()).toMatchObject([{ rule: "no-tree-at-base" }, { severity: "note", inherited: true }]);
  });
});

describe("a tree that has moved is still compared", () => {
  const change = (tree) => ({ [fileOf(1, "State", tree)]: state({ late: OPTIONAL }) });

  test.each([
    ["with a config", { "avrolve.json": {} }],
    ["without one", {}],
  ])("to another folder, %s", (_title, config) => {
    const repo = repository({ [fileOf(1)]: state(), ...config });
    renameSync(repo.path("protocols"), repo.path("avro"));
    repo.write({ "avrolve.json": { protocols: "avro" } });
    expect(repo.gate()).toEqual([]);
    repo.write(change("avro"));
    expect(rulesOf(repo.gate())).toEqual(["error released-version-changed"]);
  });

  test("together with its config", () => {
    const files = Object.entries({ ...TWO, ...pinned(1) }).map(([file, content]) => [`old/${file}`, content]);
    const repo = repository(Object.fromEntries(files));
    renameSync(repo.path("old"), repo.path("new"));
    repo.commit({ ...change("new/protocols"), [`new/${fileOf(2)}`]: state({ late: OPTIONAL }) });
    expect(repo.gate("main", "new")).toMatchObject([{ rule: "released-version-changed", version: 1 }]);
  });
});

describe("the base's faults are not the branch's", () => {
  test("an invalid schema may be mended", () => {
    const repo = repository({ [fileOf(1)]: "{ not json" });
    repo.write({ [fileOf(1)]: state() });
    expect(repo.gate()).toEqual([]);
  });

  test("a version that departs from the lock may be restored", () => {
    const repo = locked();
    repo.onMain(() => repo.write({ [fileOf(2)]: state({ slipped: OPTIONAL }) }));
    repo.git("merge", "main");
    expect(repo.gate()).toEqual([]);
    repo.write(TWO);
    expect(repo.gate()).toEqual([]);
  });

  test.each(["avrolve.json", "avrolve.lock"])("a damaged %s is set aside, and the gate still holds", (file) => {
    const repo = repository({ ...TWO, [file]: "<<<<<<< HEAD\n" });
    repo.remove(file);
    repo.write({ [fileOf(2)]: state() });
    expect(rulesOf(repo.gate())).toEqual(["note base-config-unreadable", "error released-version-changed"]);
  });
});

test("a stale branch is not blamed for what main has gained", () => {
  const repo = locked();
  repo.onMain(() => {
    repo.write({ [fileOf(3)]: state(), "avrolve.json": { settings: { State: { magicByte: 9 } } } });
    relock(repo);
  });
  expect(repo.gate()).toEqual([]);
});

test.each([
  [4, 3],
  [3, 4],
])("a branch's v%i is checked with the v%i that main has added since", (own, other) => {
  const repo = repository(TWO);
  repo.onMain(() => repo.write({ [fileOf(other)]: state({ size: OPTIONAL }) }));
  repo.write({ [fileOf(own)]: state({ size: withDefault("string", "") }) });
  const message = expect.stringContaining(`main has added v${other}`);
  expect(errorsOf(repo.gate())).toMatchObject([{ rule: "type-mismatch", path: "size", version: 4, message }]);
  repo.write({ [fileOf(own)]: state({ size: OPTIONAL }) });
  expect(errorsOf(repo.gate())).toEqual([]);
});

test("the advice allows for a version that main has released since", () => {
  const repo = repository(TWO);
  repo.onMain(() => repo.write({ [fileOf(3)]: state({ size: OPTIONAL }) }));
  repo.write({ [fileOf(4)]: state({ size: withDefault("string", "") }) });
  const comparison = repo.compare();
  expect(rolloutAdvice(comparison.tree, comparison)).toMatchObject([{ rollout: { order: "no safe order" } }]);
});

test("a break that main has added is not blamed on a branch that adds another number", () => {
  const repo = repository(TWO);
  repo.onMain(() => repo.write({ [fileOf(3)]: record("State", { count: OPTIONAL }) }));
  repo.write({ [fileOf(4)]: state({ id: withDefault("int", 0) }) });
  expect(errorsOf(repo.gate())).toEqual([]);
});

test("a range is not taken for a branch to fetch", () => {
  expect(() => repository(TWO).gate("origin/main...HEAD")).toThrow("not a range");
});

test("only the versions that differ are parsed again", () => {
  const repo = repository(TWO);
  repo.write({ [fileOf(2)]: state({ count: OPTIONAL }, { doc: "New" }) });
  const { tree, base } = repo.compare();
  const shared = base.protocols[0].versions.map(
    ({ schema }, index) => schema === tree.protocols[0].versions[index].schema,
  );
  expect(shared).toEqual([true, false]);
});

test("an odd name in a version that the branch has pulled and locked is history, and one that it stages is new", () => {
  const repo = repository({ [fileOf(1)]: state() }, (start) => start.avrolve("init"));
  repo.write({ [fileOf(1, "Row")]: state({ "a-b": "int" }) });
  expect(rulesOf(repo.gate())).toContain("error invalid-name");
  repo.write({ "avrolve.lock": lockFor(repo) });
  expect(rulesOf(repo.gate())).toEqual(["note invalid-name"]);
});

test("an edit to a released version that keeps its meaning is still checked for what it brings", () => {
  const at = (name) => ({ type: "long", "connect.name": `io.debezium.time.${name}` });
  const repo = repository({ [fileOf(1)]: state({ at: at("Timestamp") }) }, (start) => start.avrolve("init"));
  repo.write({ [fileOf(1)]: state({ at: at("MicroTimestamp") }) });
  expect(rulesOf(repo.gate())).toEqual(["warning connect-type-changed"]);
  repo.write({ [fileOf(1)]: state({ at: withDefault(at("Timestamp"), null) }) });
  expect(rulesOf(repo.gate())).toContain("error invalid-default");
});
