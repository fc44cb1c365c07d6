import { spawnSync } from "node:child_process";
import { expect, test } from "@jest/globals";
import { ROOT } from "../support/project.js";
import { BREAKING, FIRST, history, SAFE, tree } from "./trees.js";

const ORDER = history("Order", FIRST, SAFE);
const waiver = { protocol: "Order", version: 2, rule: "version-gap", path: "", reason: "Meant." };

test("has defaults for everything", () => {
  const app = tree(ORDER);
  expect(app.load()).toMatchObject({
    configFile: app.path("avrolve.json"),
    outFolder: app.path("src/generated"),
    lock: undefined,
    protocols: [{ name: "Order", current: 2, pinned: false, level: "FULL_TRANSITIVE", options: {} }],
  });
});

test("is found upward, and its paths start at its own folder", () => {
  const app = tree({ ...ORDER, "avrolve.json": { out: "lib\\avro" }, "src/deep/file.ts": "" });
  const loaded = app.load({ cwd: app.path("src/deep") });
  expect([loaded.outFolder, loaded.protocols.length]).toEqual([app.path("lib/avro"), 1]);
  expect(loaded.protocols[0].versions[0].schema.location.file).toBe("../../protocols/Order/v1/Order.avsc");
});

test("a protocol's settings win over the global ones, and the command line over both", () => {
  const settings = { Order: { compatibility: "NONE", longs: "bigint", magicByte: 7 } };
  const config = { compatibility: "FULL", longs: "number", maps: "object", settings };
  const app = tree({ ...ORDER, ...history("constructor", FIRST), "avrolve.json": config });
  expect(app.load().protocols).toMatchObject([
    { level: "NONE", magicByte: 7, options: { longs: "bigint", maps: "object" } },
    { name: "constructor", pinned: false, level: "FULL", options: { longs: "number", maps: "object" } },
  ]);
  const levels = app.load({ overrides: { level: "FORWARD" } }).protocols.map(({ level }) => level);
  expect(levels).toEqual(["FORWARD", "FORWARD"]);
});

test.each([
  [{ protocol: "x" }, '2:3: "protocol" is not a known key. Did you mean "protocols"?'],
  [{ compatibility: "backward" }, '2:20: compatibility cannot be "backward". Did you mean "BACKWARD"?'],
  [{ magicByte: 3 }, 'belongs under settings.Order: "settings": { "Order": { "magicByte": 3 } }.'],
  [{ subjects: ["a"] }, '"settings": { "Order": { "subjects": ["a"] } }'],
  [{ versionsubjects: true }, '"settings": { "Order": { "versionSubjects": true } }'],
  [{ Order: { magicByte: 3 } }, "A protocol's settings belong under settings.Order"],
  [{ out: "" }, '2:10: out cannot be "".'],
  [{ longs: 1 }, '2:12: longs cannot be 1. Choose from "bigint", "number".'],
  [{ versionOverrides: { Ordre: 1 } }, '3:5: There is no protocol "Ordre". Did you mean "Order"?'],
  [{ versionOverrides: { Order: 9 } }, "3:14: Order has no version 9. Pin one of v1, v2, or remove the pin."],
  [{ versionOverrides: { Order: "v1" } }, 'must be a whole number, not "v1". Write 1, without quotes.'],
  [{ versionOverrides: { Order: 1.5 } }, "must be a whole number, not 1.5."],
  [{ settings: { Order: { magicbyte: 1 } } }, 'Did you mean "magicByte"?'],
  [{ settings: { Order: { magicByte: 256 } } }, "4:20: settings.Order.magicByte must be <= 255, not 256."],
  [{ rules: { "version-gaps": "off" } }, 'There is no rule "version-gaps". Did you mean "version-gap"?'],
  [{ rules: { "invalid-schema": "off" } }, "invalid-schema is always an error."],
  [{ waivers: [{ ...waiver, rule: "released-version-changed" }] }, "is always an error."],
  [{ waivers: [{ ...waiver, reason: " " }] }, "Say why"],
  [{ waivers: [{ ...waiver, reason: undefined }] }, '3:5: waivers.0 lacks "reason".'],
  [{ configVersion: 2, future: true }, "The file has format 2, and this avrolve reads up to 1. Upgrade avrolve."],
  [{ configVersion: "1" }, 'configVersion must be 1, not "1".'],
  [[], "1:1: The file must be an object, not []."],
  ['{ "out": "a",\n "out": "b" }', '2:2: "out" is also set on line 1.'],
  ['{ "__proto__": {} }', '"__proto__" is not a known key.'],
  ['{ "out": "a" "b": 1 }', "1:14: Not JSON. A comma is missing before this."],
])("explains %j in one line", (config, message) => {
  const lines = tree({ ...ORDER, "avrolve.json": config })
    .refusal()
    .split("\n");
  expect(lines).toEqual([expect.stringContaining(message)]);
  expect(lines[0]).toMatch(/^avrolve\.json:\d+:\d+: /);
});

test("reports all of its problems at once, in the file's order", () => {
  const config = { versionOverrides: { Order: 3 }, rules: { nope: "off" }, outt: "x" };
  const message = tree({ ...ORDER, "avrolve.json": config }).refusal();
  expect(message.match(/(?<=^avrolve\.json:)\d+/gm)).toEqual(["3", "6", "8"]);
});

test("another tree goes without the lock, and without the settings of protocols that it lacks", () => {
  const app = tree({ ...ORDER, "avrolve.json": { versionOverrides: { Order: 1 }, waivers: [waiver] } });
  app.lockAll();
  for (const [file, schema] of Object.entries(history("User", FIRST, BREAKING)))
    app.write({ [`other/${file}`]: schema });
  const options = { overrides: { protocols: "other/protocols" } };
  expect(app.load(options)).toMatchObject({ foreign: true, lock: undefined });
  expect(app.check(options)).toMatchObject([{ severity: "error", protocol: "User" }]);
  expect(app.load({ overrides: { protocols: "./protocols/" } }).lock.size).toBe(1);
});

test("the JSON Schemas are those of the types", () => {
  const script = ["--import", "tsx", "scripts/json-schemas.ts", "--check"];
  expect(spawnSync(process.execPath, script, { cwd: ROOT, encoding: "utf8" })).toMatchObject({ status: 0, stderr: "" });
});
