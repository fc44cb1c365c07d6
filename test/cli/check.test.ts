import { cpSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { describeCorpus, VENICE } from "../support/corpus.js";
import { record } from "../support/schemas.js";
import { fileOf, lockFor, OPTIONAL, repository, rulesOf, state, workingTree } from "../tree/gate/repository.js";

const BROKEN = { [fileOf(1)]: state(), [fileOf(2)]: state({ required: "int" }) };
const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([file, text]) => [`${folder}/${file}`, text]));

function json(tree, ...args) {
  const { status, stdout } = tree.run("check", "--format", "json", ...args);
  return { status, ...JSON.parse(stdout) };
}

describe("check", () => {
  test("fails on a break, with a code frame, and a witness on request", () => {
    const tree = workingTree(BROKEN);
    expect(tree.run("check")).toMatchObject({
      status: 1,
      stderr: "",
      stdout: expect.stringContaining('"name": "required"'),
    });
    const plain = json(tree);
    expect(plain).toMatchObject({
      status: 1,
      ok: false,
      findings: [{ path: "required", file: fileOf(2), version: 2 }],
    });
    expect(json(tree, "--witnesses").findings[0].witness).toEqual({ value: { id: 0 }, hex: "00" });
    expect(json(tree, "--level", "FORWARD")).toMatchObject({ status: 0, ok: true });
  });

  test("sums up inherited notes, and lists them on request", () => {
    const tree = workingTree(BROKEN);
    tree.write({ "avrolve.lock": lockFor(tree) });
    expect(tree.avrolve("check")).not.toContain(fileOf(2));
    expect(tree.avrolve("check", "--inherited")).toContain(fileOf(2));
  });

  test("advises on a staged version", () => {
    const tree = workingTree({ [fileOf(1)]: state(), [fileOf(2)]: state({ count: OPTIONAL }) });
    expect(json(tree).advice).toEqual([]);
    tree.write({ "avrolve.json": { versionOverrides: { State: 1 } } });
    expect(tree.avrolve("check")).toContain("State v2: any order; a rollback is safe.");
  });

  test("cannot run without a tree, but refuses the removal of a whole one", () => {
    const repo = repository({ [fileOf(1)]: state() });
    repo.remove("protocols");
    expect(repo.run("check")).toMatchObject({ status: 2, stderr: expect.stringContaining("no folder protocols") });
    expect(json(repo, "--base", "main")).toMatchObject({ status: 1, findings: [{ rule: "released-version-removed" }] });
  });

  test("compares a tree that --protocols names", () => {
    const repo = repository(under("deep", { [fileOf(1, "State", "avro")]: state() }));
    repo.write({ "deep/avro/State/v1/State.avsc": state({ late: OPTIONAL }) });
    expect(rulesOf(json(repo, "--base", "main", "--protocols", "deep/avro").findings)).toEqual([
      "error released-version-changed",
    ]);
  });
});

test.each([
  ["freeze-skipped", { [fileOf(3)]: state({ count: OPTIONAL }) }],
  ["released-version-withdrawn", { "avrolve.json": { versionOverrides: { State: 1 } } }],
])("the command that %s names mends it", (rule, change) => {
  const repo = repository({ [fileOf(1)]: state(), [fileOf(2)]: state(), "avrolve.json": {} });
  repo.write(change);
  const { fix } = repo.gate().find((finding) => finding.rule === rule);
  repo.avrolve(.../`avrolve (.*?)`/.exec(fix)[1].split(" "));
  expect(repo.gate().filter(({ severity }) => severity !== "note")).toEqual([]);
});

describe("in a monorepo", () => {
  const service = { "avrolve.json": {}, [fileOf(1)]: state() };
  function edited() {
    const repo = repository({ ...under("services/a", service), ...under("services/b", service) });
    for (const name of ["a", "b"]) repo.write(under(`services/${name}`, { [fileOf(1)]: state({ late: OPTIONAL }) }));
    return (...args) => repo.runWith({ cwd: "services/a" }, "check", "--base", "main", ...args);
  }
  const filesOf = ({ stdout }) => JSON.parse(stdout).findings.map(({ file }) => file);

  test("several configs are each checked once, with paths from the root", () => {
    const check = edited();
    const result = check("--config", "avrolve.json", "../b", "--config", ".", "--format", "json");
    expect(filesOf(result)).toEqual([`services/a/${fileOf(1)}`, `services/b/${fileOf(1)}`]);
    expect(check("--config", ".", "../b").stdout).toContain('"name": "late"');
    expect(check("--config", ".", "../b", "--protocols", "protocols").status).toBe(2);
  });

  test("namesakes are told apart in the summary and the advice", () => {
    const files = { ...BROKEN, [fileOf(3)]: BROKEN[fileOf(2)], "avrolve.json": { versionOverrides: { State: 2 } } };
    const repo = repository({ ...under("a", files), ...under("b", files) });
    const args = ["--base", "main", "--config", "a", "b"];
    const text = repo.avrolve("check", ...args);
    expect(text).toContain("State (a/avrolve.json): 1 break in v2\n  - State (b/avrolve.json): 1 break in v2");
    expect(text).toContain("State v3 (b/avrolve.json): any order");
    expect(json(repo, ...args).advice.map(({ config }) => config)).toEqual(["a/avrolve.json", "b/avrolve.json"]);
  });

  test("a config that the branch deletes is reported once, and one that it moves is not", () => {
    const names = ["a", "b", "c", "d"];
    const repo = repository(Object.assign({}, ...names.map((name) => under(`services/${name}`, service))));
    repo.git("mv", "services/c", "services/moved");
    repo.remove("services/d/avrolve.json");
    const { findings } = json(repo, "--base", "main", "--config", "services/a", "services/b", "services/moved");
    expect(findings).toMatchObject([{ rule: "config-removed", severity: "warning", file: "services/d/avrolve.json" }]);
    expect(filesOf(repo.runWith({ cwd: "services/a" }, "check", "--base", "main", "--format", "json"))).toEqual([]);
  });

  test("a moved config that has only sources is not taken for deleted", () => {
    const repo = repository(under("a", { "avrolve.json": { sources: ["s"] }, "s/state.avsc": state() }));
    repo.git("mv", "a", "b");
    expect(json(repo, "--base", "main", "--config", "b").findings).toEqual([]);
  });

  test("one config has paths from the working folder, except for CI", () => {
    const check = edited();
    expect(filesOf(check("--format", "json"))).toEqual([fileOf(1)]);
    expect(check("--format", "github").stdout).toContain(`file=services/a/${fileOf(1)}`);
    expect(JSON.parse(check("--format", "gitlab").stdout)[0].location.path).toBe(`services/a/${fileOf(1)}`);
  });
});

describe("the gate passes", () => {
  const init = ({ avrolve }) => avrolve("init");

  test("a staged v23 that is extended in place, until it is frozen", () => {
    const repo = repository({ [fileOf(22)]: state() }, (main) => {
      init(main);
      main.avrolve("bump", "State");
      main.write({ [fileOf(23)]: state({ first: OPTIONAL }) });
    });
    repo.write({ [fileOf(23)]: state({ first: OPTIONAL, second: OPTIONAL }) });
    repo.avrolve("freeze", "State");
    expect(repo.gate()).toEqual([]);
    repo.commit();
    repo.write({ [fileOf(23)]: state({ first: OPTIONAL, second: OPTIONAL, third: OPTIONAL }) });
    expect(rulesOf(repo.gate("HEAD"))).toEqual(["error released-version-changed"]);
  });

  test.each([
    ["frozen first", ["freeze"], []],
    ["with a warning each, where they were not frozen", [], Array(3).fill("warning freeze-skipped")],
  ])("three pins that are removed together, %s", (_title, steps, expected) => {
    const pins = { AdminOperation: 97, PartitionState: 22, StoreMetaValue: 42 };
    const names = Object.keys(pins);
    const files = (step, fields) =>
      Object.fromEntries(names.map((name) => [fileOf(pins[name] + step, name), record(name, fields)]));
    const repo = repository(
      { ...files(0, {}), ...files(1, { count: OPTIONAL }), "avrolve.json": { versionOverrides: pins } },
      (main) => {
        init(main);
        for (const step of steps) main.avrolve(step, ...names);
      },
    );
    repo.avrolve("promote", ...names);
    const { status, findings, advice } = json(repo, "--base", "main");
    expect([status, rulesOf(findings)]).toEqual([0, expected]);
    expect(advice.map(({ version }) => version)).toEqual([98, 23, 43]);
  });

  test("a shared type that gains a field, once the released versions have copies of it", () => {
    const money = (fields) => ({ "protocols/Money.avsc": record("Money", { cents: "long", ...fields }) });
    const repo = repository({ [fileOf(1)]: state({ money: "Money" }), ...money({}) });
    repo.write(money({ scale: OPTIONAL }));
    const [{ fix }] = repo.gate();
    repo.write(money({}));
    const [lock, bump] = Array.from(fix.matchAll(/`avrolve (.*?)`/g), ([, command]) => command.split(" "));
    repo.avrolve(...lock);
    repo.write(money({ scale: OPTIONAL }));
    repo.avrolve(...bump);
    expect(json(repo, "--base", "main")).toMatchObject({ status: 0, findings: [], advice: [{ version: 2 }] });
    repo.write(money({ scale: "long" }));
    expect(repo.gate()).toMatchObject([{ severity: "error", version: 2, file: "protocols/Money.avsc" }]);
  });
});

describeCorpus("check --base on Venice's tree", () => {
  test("passes its adoption, and refuses one new required field although it is locked", () => {
    const repo = repository({}, ({ path }) => cpSync(VENICE, path("protocols"), { recursive: true }));
    repo.avrolve("init");
    expect(json(repo, "--base", "main").status).toBe(0);

    const schema = JSON.parse(repo.read(fileOf(103, "AdminOperation")));
    schema.fields.push({ name: "required", type: "int" });
    repo.write({ [fileOf(104, "AdminOperation")]: schema });
    repo.write({ "avrolve.lock": lockFor(repo) });
    const errors = json(repo, "--base", "main").findings.filter(({ severity }) => severity === "error");
    expect(errors).toMatchObject([{ protocol: "AdminOperation", version: 104, path: "required" }]);
  }, 60_000);
});
