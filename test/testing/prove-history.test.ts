import { spawnSync } from "node:child_process";
import { rmSync, symlinkSync } from "node:fs";
import { afterEach, describe, expect, jest, test } from "@jest/globals";
import { buildSync } from "esbuild";
import { PairChecker } from "../../src/compat/pair/checker.js";
import { proveHistory } from "../../src/testing/index.js";
import { generated, load, source } from "../support/generated.js";
import { project, ROOT } from "../support/project.js";
import { arrayOf, enumOf, record, thrownBy, withDefault } from "../support/schemas.js";
import { EVERYTHING } from "./support.js";

const size = (...symbols) => enumOf("Size", symbols);
const V1 = record("Crate", { weight: "int", label: "string", old: withDefault(arrayOf("long"), []), size: size("S") });
const V2 = record("Crate", { size: size("S"), label: "bytes", weight: "int", bay: withDefault("int", 7) });
const BROKEN = record("Crate", { weight: "int", label: "string", size: size("S", "XL") });

function crate(schemas, settings = {}) {
  const modules = generated(source("Crate", schemas, settings));
  return [modules.load().Crate, modules.load("Crate.history.ts").CrateHistory];
}

const failureOf = (protocol, history, options = {}) =>
  thrownBy(() => proveHistory(protocol, history, { seed: 1, ...options })).message;

afterEach(() => jest.restoreAllMocks());

test.each([{}, { magicByte: 9, current: 1 }, { longs: "number", maps: "object" }])(
  "a sound history passes, with %j",
  (settings) => {
    const wider = { ...EVERYTHING, fields: [...EVERYTHING.fields, { name: "more", type: "long", default: 5 }] };
    expect(proveHistory(...crate([EVERYTHING, wider], settings), { seed: 1 })).toBeUndefined();
    expect(proveHistory(...crate([V1, V2], settings), { seed: 1 })).toBeUndefined();
  },
);

test.each([{}, { current: 1 }])("a needed default that has no value fails, unless it is history: %j", (settings) => {
  const versions = [record("Crate", { n: "int" }), record("Crate", { n: "int", far: withDefault("long", 2 ** 60) })];
  for (const schemas of [versions, versions.toReversed()]) {
    const code = crate(schemas, { ...settings, longs: "number" });
    expect(failureOf(...code)).toContain("[default-without-value]");
    expect(proveHistory(...code, { seed: 1, inheritedUpTo: 2 })).toBeUndefined();
  }
});

test("an old version's writer may narrow a number or change its branch", () => {
  const history = (...types) => crate(types.map((n) => record("Crate", { n })));
  expect(proveHistory(...history("int", "double"), { level: "BACKWARD", seed: 1 })).toBeUndefined();
  expect(proveHistory(...history("double", "int"), { level: "FORWARD", seed: 1 })).toBeUndefined();
  expect(proveHistory(...history("int", ["long", "int"]), { level: "BACKWARD", seed: 1 })).toBeUndefined();
});

describe("a fault planted in the generated code is caught and shrunk", () => {
  const [Crate, history] = crate([V1, V2], { magicByte: 9 });
  const reading = (change) => ({
    ...Crate,
    decode: (bytes, at) => (at === 1 ? change(Crate.decode(bytes, 1)) : Crate.decode(bytes, at)),
  });

  test("a shared field that loses its value", () => {
    const faulty = reading((value) => ({ ...value, weight: Math.min(value.weight, 63) }));
    expect(failureOf(faulty, history)).toBe(
      [
        "Crate: v2 does not read what v1 writes.",
        "  problem: expected 64 at weight, got 63",
        "  value:   { weight: 64, label: '', old: [], size: 'S' }",
        "  bytes:   8001000000",
        "",
        "To repeat this run, add the option { seed: 1 }.",
      ].join("\n"),
    );
  });

  test("a new field with the wrong default", () => {
    expect(
      failureOf(
        reading((value) => ({ ...value, bay: 0 })),
        history,
      ),
    ).toContain("expected 7 at bay, got 0");
  });

  test("a dropped field that stays", () => {
    expect(
      failureOf(
        reading((value) => ({ ...value, old: [] })),
        history,
      ),
    ).toContain("does not read what v1 writes");
  });

  test("an encoder that writes other bytes", () => {
    const faulty = { ...Crate, encode: (value) => Crate.encode({ ...value, bay: value.bay & 0xff }) };
    expect(failureOf(faulty, history)).toContain("a value of v2 does not survive a round trip");
  });

  test("a frame with the wrong version", () => {
    const faulty = { ...Crate, serialize: (value) => Buffer.concat([Buffer.of(9, 1), Crate.encode(value)]) };
    expect(failureOf(faulty, history)).toContain("starts with 9,1, not 9,2");
  });

  test("an old version's writer that drops a value in silence", () => {
    const faulty = { ...history, encode: (value, at) => history.encode(at === 1 ? { ...value, bay: 7 } : value, at) };
    expect(failureOf(Crate, faulty)).toContain("the history's writer for v1 alters a value");
  });

  test("the seed that a failure names repeats it", () => {
    const faulty = reading((value) => (value.weight % 7 === 3 ? { ...value, label: null } : value));
    const first = failureOf(faulty, history, { seed: undefined, runs: 1000 });
    expect(failureOf(faulty, history, { seed: Number(/seed: (\d+)/.exec(first)[1]), runs: 1000 })).toBe(first);
  });
});

describe("breaks", () => {
  test("one that is not known fails with its witness, unless the level or the options allow it", () => {
    const broken = crate([V1, BROKEN]);
    expect(failureOf(...broken)).toMatch(
      /v1 does not read what v2 writes[^]*size: 'XL'[^]*missing-enum-symbol[^]*inheritedUpTo/,
    );
    expect(failureOf(...broken, { inheritedUpTo: 1 })).toContain("missing-enum-symbol");
    expect(proveHistory(...broken, { level: "BACKWARD" })).toBeUndefined();
    expect(proveHistory(...broken, { inheritedUpTo: 2 })).toBeUndefined();
  });

  test("data that avoids a known one is still proved, and data that meets it must be refused", () => {
    const [Crate, history] = crate([BROKEN, V2]);
    const altering = { ...Crate, decode: (bytes, at) => ({ ...Crate.decode(bytes, at), ...(at === 1 && { bay: 0 }) }) };
    expect(failureOf(altering, history, { inheritedUpTo: 2 })).toContain("expected 7 at bay");
    const lenient = {
      ...Crate,
      decode: (bytes, at) => (at === 1 && bytes.at(-1) === 2 ? null : Crate.decode(bytes, at)),
    };
    expect(failureOf(lenient, history, { inheritedUpTo: 2 })).toContain(
      "expected a DecodeError, as Size has no symbol XL",
    );
  });

  test("one that the checker misses is found, even behind 30 optional records and in one run", () => {
    const buried = (type) => {
      for (let level = 0; level < 30; level++) type = ["null", record(`Level${level}`, { next: type })];
      return record("Crate", { next: type });
    };
    const symbols = Array.from({ length: 50 }, (_, index) => `S${index}`);
    const both = crate([buried(size(...symbols)), buried(size(...symbols.slice(1)))]);
    jest.spyOn(PairChecker.prototype, "issues").mockReturnValue([]);
    expect(failureOf(...both, { runs: 1 })).toContain(
      "Size has no symbol S0, and no default, and the checker does not say so",
    );
  });
});

describe("in a project", () => {
  function adopted() {
    const app = project({ "protocols/Crate/v1/Crate.avsc": V1, "protocols/Crate/v2/Crate.avsc": BROKEN });
    for (const command of ["init", "generate"]) expect(app.run(command).status).toBe(0);
    const modules = [
      load(app.path("src/generated/index.ts")).Crate,
      load(app.path("src/generated/Crate.history.ts")).CrateHistory,
    ];
    return { app, modules, options: { config: app.path("avrolve.json") } };
  }

  test("the lock and the level come from the config, and staged versions play no part", () => {
    const { app, modules, options } = adopted();
    app.run("bump", "Crate");
    app.write({ "protocols/Crate/v3/Crate.avsc": record("Crate", { other: "int" }) });
    expect(proveHistory(...modules, options)).toBeUndefined();

    rmSync(app.path("avrolve.lock"));
    expect(failureOf(...modules, options)).toContain("v2/Crate.avsc:");
    app.write({ "avrolve.json": { compatibility: "BACKWARD", versionOverrides: { Crate: 2 } } });
    expect(proveHistory(...modules, options)).toBeUndefined();
  });

  test("a mistyped config is refused, though a tree lies beside it", () => {
    const { app, modules } = adopted();
    expect(failureOf(...modules, { config: app.path("avrolv.json") })).toContain("there is no such file");
  });

  test("stale code is not proved in place of the tree's", () => {
    const { app, modules, options } = adopted();
    app.write({ "protocols/Crate/v3/Crate.avsc": V2 });
    expect(failureOf(...modules, options)).toContain("Run: avrolve generate");
  });

  test.each(["esm", "cjs"])("the built package runs under node:test, as %s", (format) => {
    const { app } = adopted();
    app.write({
      "node_modules/.keep": "",
      "crate.ts": `
        import { test } from "node:test";
        import { proveHistory } from "avrolve/testing";
        import { Crate } from "./src/generated/index.js";
        import { CrateHistory } from "./src/generated/Crate.history.js";
        test("sound", () => proveHistory(Crate, CrateHistory));
        test("faulty", () => proveHistory({ ...Crate, decode: () => null }, CrateHistory));`,
    });
    symlinkSync(ROOT, app.path("node_modules/avrolve"), "junction");
    const outfile = app.path(format === "esm" ? "crate.mjs" : "crate.cjs");
    buildSync({
      entryPoints: [app.path("crate.ts")],
      outfile,
      format,
      bundle: true,
      platform: "node",
      packages: "external",
    });
    const { stdout } = spawnSync(process.execPath, ["--test-reporter=tap", outfile], {
      cwd: app.folder,
      encoding: "utf8",
    });
    expect(stdout).toMatch(/^ok 1 - sound[^]*^not ok 2 - faulty[^]*got null[^]*seed: \d+/m);
  });
});

test("a mistaken argument is named", () => {
  const [Crate, history] = crate([V1]);
  expect(() => proveHistory(Crate)).toThrow("Crate and CrateHistory from Crate.history.ts");
  expect(() => proveHistory(history, Crate)).toThrow("takes a generated protocol and its history");
  expect(failureOf(Crate, history, { run: 5 })).toContain('Did you mean "runs"?');
  expect(failureOf(Crate, history, { runs: 0 })).toContain("of at least 1");
  expect(failureOf(Crate, history, { seed: "1" })).toContain("seed is a whole number");
  expect(failureOf(Crate, history, { inheritedUpTo: "v1" })).toContain("inheritedUpTo is a whole number");
  expect(failureOf(Crate, history, { level: "FUL" })).toContain("FULL");
  expect(failureOf(Crate, history, { config: project().path("avrolve.json") })).toContain("not the config of a tree");
});
