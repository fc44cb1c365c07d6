import { spawnSync } from "node:child_process";
import { expect, test } from "@jest/globals";
import { lonePackage, project } from "../support/project.js";
import { enumOf, record, withDefault } from "../support/schemas.js";

const crate = (symbols, more = {}) => record("Crate", { id: "long", size: enumOf("Size", symbols), ...more });

function tree(schemas, config = {}) {
  const files = schemas.map((schema, index) => [`protocols/Crate/v${index + 1}/Crate.avsc`, schema]);
  return project({ ...Object.fromEntries(files), "avrolve.json": config });
}

const proofOf = (app, ...args) => JSON.parse(app.run("verify", "--format", "json", ...args).stdout).protocols[0];

test("a sound tree passes, with results on stdout and progress on stderr", () => {
  const app = tree([crate(["S"]), crate(["S"], { bay: withDefault("int", 7) })]);
  expect(app.run("verify", "--seed", "5", "--runs", "30")).toEqual({
    status: 0,
    stdout:
      "ok   Crate: 2 versions, 2 pairs at FULL_TRANSITIVE, 30 runs; 60 values read\n" +
      "1 protocol verified. To repeat this run, add --seed 5\n",
    stderr: expect.stringMatching(/^(Verifying Crate: \d+%\n)*$/),
  });
});

test.each([
  ["NONE", 0],
  ["BACKWARD", 3],
  ["FORWARD_TRANSITIVE", 6],
  ["FULL", 6],
  ["FULL_TRANSITIVE", 12],
])("%s demands %i pairs of four versions", (level, pairs) => {
  expect(proofOf(tree(Array(4).fill(crate(["S"]))), "--level", level)).toMatchObject({ level, pairs, runs: 100 });
});

test("a run too long to hold at once is done whole", () => {
  expect(proofOf(tree(['"int"', '"int"']), "--runs", "12001")).toMatchObject({ pairs: 2, read: 24_002 });
});

test("a new break in a staged version fails in one run, with the smallest value and the seed", () => {
  const symbols = Array.from({ length: 500 }, (_, index) => `S${index}`);
  const app = tree([crate(symbols), crate([...symbols, "XL"])], { versionOverrides: { Crate: 1 } });
  const { status, stdout } = app.run("verify", "--runs", "1", "--seed", "-3");
  expect(status).toBe(1);
  expect(stdout).toMatch(/^FAIL Crate[^]*v1 does not read what v2 writes[^]*DecodeError[^]*\{ id: 0n, size: 'XL' \}/);
  expect(stdout).toMatch(/at: +protocols\/Crate\/v2\/Crate.avsc:\d+:\d+[^]*1 of 1 protocol failed.*--seed -3\n$/);

  const json = app.run("verify", "--format", "json");
  const failure = { claim: "read", reader: 1, writer: 2, value: { id: "0", size: "XL" }, hex: "00e807" };
  expect(json.status).toBe(1);
  expect(JSON.parse(json.stdout)).toMatchObject({ verifyVersion: 1, ok: false, protocols: [{ failures: [failure] }] });
});

test("inherited and waived breaks are listed, the data that avoids them is proved, and a later one fails", () => {
  const app = tree([crate(["S"]), crate(["S", "M"])]);
  app.run("init");
  const waiver = { protocol: "Crate", version: 3, rule: "missing-enum-symbol", path: "size", reason: "Readers first." };
  app.write({ "protocols/Crate/v3/Crate.avsc": crate(["S", "M", "L"]), "avrolve.json": { waivers: [waiver] } });
  const { status, stdout } = app.run("verify");
  expect(status).toBe(0);
  expect(stdout).toContain(
    "  inherited: v2, size [missing-enum-symbol]\n  waived: v3, size [missing-enum-symbol]: Readers",
  );
  const { read, refused, unproved } = proofOf(app, "--seed", "1");
  expect([read > 400, refused > 50, read + refused, unproved]).toEqual([true, true, 600, []]);

  app.write({ "protocols/Crate/v4/Crate.avsc": crate(["S", "M", "L", "XL"]) });
  expect(proofOf(app).failures).toMatchObject([{ writer: 4, value: { size: "XL" } }]);
});

test("a pair in which nothing can be read is not called proved", () => {
  const app = tree([crate(["S"]), crate(["S"], { bay: "int" }), record("Crate", { again: "Crate" })], {
    compatibility: "FULL",
  });
  app.run("init");
  const { status, stdout } = app.run("verify");
  expect(status).toBe(0);
  expect(stdout).toContain(
    "not proved: v2 could read no value of v1, v3\n  not proved: v3 could read no value of v2, v3",
  );
});

test("promotions and changes of logical type are held to the promoted value", () => {
  const at = { type: "long", logicalType: "timestamp-millis" };
  const before = record("Crate", { a: "long", b: "int", c: "bytes", d: "long", e: "float", f: ["int", "string"] });
  const after = record("Crate", { a: "float", b: "long", c: "string", d: at, e: "double", f: ["bytes", "double"] });
  const proof = proofOf(tree([before, after], { compatibility: "BACKWARD" }), "--seed", "1");
  expect(proof.failures).toEqual([]);
  expect(proof.read).toBeGreaterThan(35);
});

test("an invalid schema stops only a run that includes its protocol", () => {
  const app = tree([crate(["S"])]);
  app.write({ "protocols/Lid/v1/Lid.avsc": '{ "type": "recrod" }' });
  expect(app.run("verify")).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("Lid.avsc") });
  expect(app.run("verify", "Crate").status).toBe(0);
});

test.each([
  [["Crat"], '"Crate"'],
  [["--runs", "0"], "--runs is a whole number from 1"],
  [["--runs", "many"], "--runs is a whole number from 1"],
  [["--seed", "1.5"], "--seed is a whole number"],
])("verify %j cannot run", (args, message) => {
  expect(tree([crate(["S"])]).run("verify", ...args)).toEqual({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test("without fast-check it says what to install", () => {
  const app = tree([crate(["S"])]);
  const env = { ...process.env, NODE_PATH: "" };
  const { status, stderr } = spawnSync(process.execPath, [lonePackage().cli, "verify"], {
    cwd: app.folder,
    env,
    encoding: "utf8",
  });
  expect([status, stderr]).toEqual([
    2,
    "Drawing test data needs the package fast-check. Run: npm install fast-check\n",
  ]);
});
