import { describe, expect, test } from "@jest/globals";
import { fileOf, OPTIONAL, repository, rulesOf, state } from "./repository.js";

function afterChange(before, after, files = {}) {
  const repo = repository({ [fileOf(1)]: state(), "avrolve.json": before });
  repo.write({ "avrolve.json": after, ...files });
  return repo.gate();
}

const forState = (settings) => ({ settings: { State: settings } });

test.each([
  ["FULL_TRANSITIVE", "FULL", true],
  ["BACKWARD", "FORWARD", true],
  ["BACKWARD_TRANSITIVE", "FULL", true],
  ["FORWARD", "NONE", true],
  ["BACKWARD", "FULL", false],
  ["FORWARD", "FORWARD_TRANSITIVE", false],
])("%s to %s is a lowering: %s", (before, after, isLower) => {
  const findings = afterChange({ compatibility: before }, forState({ compatibility: after }));
  expect(findings).toMatchObject(isLower ? [{ rule: "level-lowered", file: "avrolve.json", line: 4 }] : []);
});

test("a lowered severity is reported once, where it is set", () => {
  const lowered = { rules: { "version-gap": "off" } };
  expect(afterChange({}, lowered)).toMatchObject([{ rule: "severity-lowered", line: 3 }]);
  expect(afterChange({}, forState(lowered))).toMatchObject([{ rule: "severity-lowered", protocol: "State", line: 5 }]);
  expect(afterChange(lowered, {})).toEqual([]);
});

test("a change cannot switch off the report of itself", () => {
  const strict = { rules: { "level-lowered": "error" } };
  const lax = { compatibility: "NONE", rules: { "level-lowered": "off", "severity-lowered": "off" } };
  expect(rulesOf(afterChange(strict, lax))).toEqual([
    "error level-lowered",
    "warning severity-lowered",
    "warning severity-lowered",
  ]);
});

test("a waiver is reported when it arrives, and not after", () => {
  const waivers = [{ protocol: "State", version: 1, rule: "freeze-skipped", path: "", reason: "One process" }];
  const message = expect.stringContaining("One process");
  expect(afterChange({}, { waivers })).toMatchObject([{ rule: "waiver-added", severity: "warning", line: 3, message }]);
  expect(afterChange({ waivers }, { waivers: [{ ...waivers[0], reason: "Reworded" }] })).toEqual([]);
});

test("a magic byte may be added, and neither changed nor removed", () => {
  expect(afterChange({}, forState({ magicByte: 0 }))).toEqual([]);
  for (const after of [forState({ magicByte: 1 }), {}]) {
    expect(rulesOf(afterChange(forState({ magicByte: 0 }), after))).toEqual(["error magic-byte-changed"]);
  }
});

test("a new version must arrive pinned only where the rule is on", () => {
  const added = { [fileOf(2)]: state({ count: OPTIONAL }), [fileOf(1, "Fresh")]: '"string"' };
  const on = { rules: { "new-version-unpinned": "error" } };
  expect(rulesOf(afterChange({}, {}, added))).toEqual(["warning freeze-skipped"]);
  expect(rulesOf(afterChange(on, on, added))).toEqual(["error new-version-unpinned", "warning freeze-skipped"]);
  expect(afterChange(on, { ...on, versionOverrides: { State: 1 } }, added)).toEqual([]);
});

describe("a protocol that is deleted", () => {
  const RETIRED = { retired: { State: "Its topic is gone." } };

  function withoutState() {
    const files = { [fileOf(1)]: state(), [fileOf(2)]: state({ count: OPTIONAL }), [fileOf(1, "Kept")]: state() };
    const repo = repository(files, ({ avrolve }) => [avrolve("init"), avrolve("generate")]);
    repo.remove("protocols/State");
    return repo;
  }

  test("is refused, with the way to retire it", () => {
    const repo = withoutState();
    const refused = { rule: "released-version-removed", fix: expect.stringContaining('"retired": { "State"') };
    expect(repo.gate()).toMatchObject([refused, refused]);
    expect(repo.run("check").stdout).toContain('"retired": { "State"');
  });

  test("passes once it is retired, which is reported until it is merged", () => {
    const repo = withoutState();
    repo.write({ "avrolve.json": { ...RETIRED, rules: { "protocol-retired": "off" } } });
    expect(rulesOf(repo.gate())).toEqual(["warning severity-lowered", "warning protocol-retired"]);
    repo.write({ "avrolve.json": RETIRED });
    const message = expect.stringContaining("Its topic is gone.");
    expect(repo.gate()).toMatchObject([{ rule: "protocol-retired", file: "avrolve.json", line: 3, message }]);
    expect(repo.avrolve("check")).toMatch(/^Passed\./);
    repo.avrolve("generate");
    expect(repo.has("src/generated/State.ts")).toBe(false);
    repo.commit();
    expect(repo.gate("HEAD")).toEqual([]);
  });

  test("is not retired in part, without a reason, or with settings left behind", () => {
    const repo = withoutState();
    repo.write({ "avrolve.json": { retired: { State: " " }, ...forState({ magicByte: 1 }) } });
    expect(() => repo.gate()).toThrow(/:3:\d+: .*without a reason.*\n.*:6:\d+: .*It is retired: remove this entry/);
    repo.write({ "avrolve.json": RETIRED, [fileOf(2)]: state({ count: OPTIONAL }) });
    expect(() => repo.gate()).toThrow("State is retired, so the tree cannot hold it.");
  });
});
