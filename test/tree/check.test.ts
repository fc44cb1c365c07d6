import { rmSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { checkHistory } from "../../src/compat/history/check.js";
import { pageData } from "../../src/report/html/page-data.js";
import { checkTree } from "../../src/tree/check/check.js";
import { rolloutAdvice } from "../../src/tree/gate/rollout.js";
import { enumOf, record, withDefault } from "../support/schemas.js";
import { BREAKING, brief, fileOf, FIRST, history, SAFE, tree } from "./trees.js";

const BROKEN = history("A", FIRST, BREAKING);
const BREAK = { protocol: "A", version: 2, rule: "field-without-default", path: "total" };
const HAZARD = history("A", { n: withDefault("int", 1) }, { n: withDefault("int", 2) });

function locked(files) {
  const app = tree(files);
  app.lockAll();
  return app;
}

describe("the lock", () => {
  test.each([
    ["break", BROKEN, "error"],
    ["hazard", HAZARD, "warning"],
  ])("makes a %s an inherited note", (_kind, files, severity) => {
    expect(tree(files).check()).toMatchObject([{ severity }]);
    expect(locked(files).check()).toMatchObject([{ severity: "note", inherited: true }]);
  });

  test("an inherited break keeps its witness", () => {
    expect(locked(BROKEN).check()[0].witness.hex).toBe("00");
  });

  test("allows new docs and layout", () => {
    const app = locked(history("A", FIRST));
    app.write({ [fileOf("A", 1)]: JSON.stringify(record("A", { id: { type: "string" } }, { doc: "New." })) });
    expect(app.check()).toEqual([]);
  });

  test("a changed version is an error, and inherits nothing", () => {
    const app = locked(BROKEN);
    app.write(history("A", FIRST, { ...BREAKING, ...SAFE }));
    expect(app.check()).toMatchObject([
      { rule: "released-version-changed", severity: "error", file: fileOf("A", 2) },
      { ...BREAK, severity: "error" },
    ]);
  });

  test("an invalid locked version is one error", () => {
    const app = locked(history("A", FIRST));
    app.write(history("A", { id: "String" }));
    expect(brief(app.check())).toEqual([`error invalid-schema ${fileOf("A", 1)}`]);
  });

  test.each(["protocols/A/v1", "protocols/A"])("misses %s", (folder) => {
    const app = locked({ ...history("A", FIRST, SAFE), ...history("B", FIRST) });
    rmSync(app.path(folder), { recursive: true });
    expect(brief(app.check())[0]).toBe("error released-version-removed protocols/A/v1");
  });

  test("warns of a released version that it lacks, and not of a staged one", () => {
    const app = locked(history("A", FIRST));
    app.write({ ...history("A", FIRST, SAFE, SAFE), "avrolve.json": { versionOverrides: { A: 2 } } });
    const expected = { rule: "released-version-unlocked", severity: "warning", version: 2 };
    expect(app.check()).toMatchObject([{ ...expected, fix: "Lock it: avrolve promote A --to 2" }]);
  });

  test("does not cover what a version slipped in below a locked one breaks", () => {
    const app = locked({ [fileOf("A", 2)]: record("A", BREAKING) });
    app.write(history("A", FIRST));
    expect(app.check()).toContainEqual(expect.objectContaining({ ...BREAK, severity: "error" }));
  });

  test("another lock can stand in for it", () => {
    const base = locked(history("A", FIRST)).load().lock;
    expect(checkTree(locked(BROKEN).load(), { lock: base })).toMatchObject([{ ...BREAK, severity: "error" }]);
    const relocked = locked(history("A", SAFE)).load();
    expect(checkTree(relocked, { lock: base })).toMatchObject([{ rule: "released-version-changed" }]);
  });
});

describe("the config", () => {
  test("sets a rule's severity, globally and by protocol", () => {
    const settings = { B: { rules: { [BREAK.rule]: "off" } }, C: { rules: { [BREAK.rule]: "note" } } };
    const others = { ...history("B", FIRST, BREAKING), ...history("C", FIRST, BREAKING) };
    const app = tree({ ...BROKEN, ...others, "avrolve.json": { rules: { [BREAK.rule]: "warning" }, settings } });
    expect(app.check().map(({ protocol, severity }) => protocol + severity)).toEqual(["Awarning", "Cnote"]);
  });

  test("a rule raised to an error is still inherited", () => {
    const { rule } = tree(HAZARD).check()[0];
    const files = { ...HAZARD, "avrolve.json": { rules: { [rule]: "error" } } };
    expect([tree(files).check()[0].severity, locked(files).check()[0].severity]).toEqual(["error", "note"]);
  });

  test("an opt-in rule is silent until it is set", () => {
    const findings = [{ rule: "new-version-unpinned", severity: "error", message: "", path: "", protocol: "A" }];
    const run = (rules) => checkTree(tree({ ...history("A", FIRST), "avrolve.json": { rules } }).load(), { findings });
    expect(run({})).toEqual([]);
    expect(run({ "new-version-unpinned": "warning" })).toMatchObject([{ severity: "warning" }]);
  });

  test("a waiver makes its finding a note, and is still in use once the version is locked", () => {
    const files = { ...BROKEN, "avrolve.json": { waivers: [{ ...BREAK, reason: "v1 never ran." }] } };
    for (const app of [tree(files), locked(files)]) {
      expect(app.check()).toMatchObject([{ ...BREAK, severity: "note", waived: "v1 never ran." }]);
    }
  });

  test("a waiver that matches nothing is reported at its line", () => {
    const app = tree({ ...BROKEN, "avrolve.json": { waivers: [{ ...BREAK, path: "totl", reason: "x" }] } });
    expect(app.check()).toMatchObject([
      { ...BREAK, severity: "error" },
      { rule: "unused-waiver", file: "avrolve.json", line: 3, fix: expect.stringContaining('"path": "total"') },
    ]);
  });
});

test("a break that code can avoid is offered a waiver, which the checker alone knows nothing of", () => {
  const app = tree(history("Order", { x: ["int", "string"] }, { x: ["int", "string", "boolean"] }));
  expect(app.check()).toMatchObject([{ rule: "missing-union-branch", fix: expect.stringContaining("waive") }]);
  const { versions } = app.load().protocols[0];
  expect(checkHistory("Order", versions, "FULL")).toMatchObject([{ fix: expect.not.stringContaining("waive") }]);
});

test.each([
  [{}, 'A "default" on the enum would not help v1, but would let v2 read symbols that are added later.'],
  [{ default: "A" }, `The enum's "default" in v2 does not help v1: only the reader's own counts.`],
])("a symbol added with %j says whose default counts", (more, advice) => {
  const files = history("A", { e: enumOf("E", ["A"]) }, { e: { ...enumOf("E", ["A", "B"]), ...more } });
  expect(tree(files).check()).toMatchObject([{ rule: "missing-enum-symbol", fix: expect.stringContaining(advice) }]);
});

test.each([
  ["avrolve", ["null", "int"], ["null", "int", "string"], 'tagged \\"int\\"'],
  ["avsc", ["null", "int"], ["null", "int", "string"], undefined],
  ["avsc", ["string", "int"], ["string", "int", "float"], "wrapped as"],
])("with %s's values, advice and report agree with check on %j to %j", (values, before, after, words) => {
  const config = { values, versionOverrides: { A: 1 } };
  const loaded = tree({ ...history("A", { u: before }, { u: after }), "avrolve.json": config }).load();
  const { matrix, versions } = pageData(loaded, [], "0").protocols[0];
  for (const said of [checkTree(loaded), rolloutAdvice(loaded), versions[1].step, matrix]) {
    expect(JSON.stringify(said).includes("union-tag-changed")).toBe(words !== undefined);
  }
  if (words) expect(JSON.stringify(matrix)).toContain(words);
});
