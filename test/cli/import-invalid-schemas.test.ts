// Schemas that are in use although the specification forbids them.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { buildSync } from "esbuild";
import { CORPUS, describeCorpus } from "../support/corpus.js";
import { project, ROOT } from "../support/project.js";
import { enumOf, record, withDefault } from "../support/schemas.js";

const V1 = record("Row", { id: "long" });
const withFields = (fields) => record("Row", { id: "long", ...fields });
const ODD = withFields({ "unit-price": withDefault("int", 0) });

function expectSuccess(p, ...commands) {
  for (const command of commands) {
    const result = p.run(...command.split(" "));
    expect({ command, ...result }).toMatchObject({ status: 0 });
  }
}

function generated(p) {
  const alias = { "avrolve/wire": join(ROOT, "src/wire/index.ts") };
  const options = { entryPoints: [p.path("src/generated/index.ts")], bundle: true, format: "cjs", write: false, alias };
  const module = { exports: {} };
  new Function("module", buildSync(options).outputFiles[0].text)(module);
  return module.exports;
}

test.each([
  ["a hyphen", record("shop-eu.orders.row-value", { "unit-price": "int" }), "RowValue", { "unit-price": 1 }],
  ["a dollar", record("app.Outer$.Outer$Row", { $id: "int" }), "Outer_Row", { $id: 1 }],
  ["an accent", record("Größe", { café: enumOf("É", ["crème", "n/a"]) }), "Gro_e", { café: "crème" }],
  ["a leading dot", record("Row", { a: record("b", {}, { namespace: ".a" }) }), "Row", { a: {} }],
  ["another script", record("Заказ", { цена: "int" }), "Source", { цена: 1 }],
  ["the name of the index", record("index", { "1st": "int" }), "IndexProtocol", { "1st": 1 }],
  ["an invalid default", record("Row", { note: withDefault("string", null) }), "Row", { note: "" }],
])("a new protocol with %s is checked, generated and locked", (_, schema, name, value) => {
  const p = project({ "source.avsc": schema });
  expect(p.run("import", "source.avsc").stdout).toMatch(/now waives invalid-[^]*`avrolve generate` writes/);
  expect(readdirSync(p.path("protocols"))).toEqual([name]);
  expectSuccess(p, "check", "generate", "init", "check");
  const protocol = generated(p)[name];
  expect(protocol.decode(protocol.encode(value))).toEqual(value);
});

test("a type and a file without a Latin letter still give a protocol", () => {
  const p = project({ "заказ.avsc": record("Заказ", {}) });
  expectSuccess(p, "import заказ.avsc", "generate");
  expect(readdirSync(p.path("protocols"))).toEqual([expect.stringMatching(/^Protocol_\w{6}$/)]);
});

function released(files) {
  const p = project({ "protocols/Row/v1/Row.avsc": V1, ...files });
  expectSuccess(p, "init");
  return p;
}

test("an imported next version is released, and one more flaw typed into it is an error", () => {
  const p = released({ "in/row.avsc": ODD });
  expectSuccess(p, "import in/row.avsc", "check", "generate");
  expect(JSON.parse(p.read("avrolve.json")).waivers).toEqual([
    {
      protocol: "Row",
      version: 2,
      rule: "invalid-name",
      path: "unit-price",
      reason: expect.stringContaining("in/row.avsc"),
    },
  ]);
  const typed = withFields({ "unit-price": withDefault("int", 0), "by-hand": withDefault("int", 0) });
  p.write({ "protocols/Row/v2/Row.avsc": typed });
  expect(p.run("check")).toMatchObject({ status: 1, stdout: expect.stringContaining('"by-hand" cannot be') });
  p.write({ "protocols/Row/v2/Row.avsc": ODD });
  expectSuccess(p, "freeze Row", "promote Row", "bump Row", "check");
});

test.each([
  ["no waivers", '{\n  "versionOverrides": { "Row": 1 }\n}\n'],
  [
    "a waiver and comments",
    '{\r\n\t"versionOverrides": { "Row": 1 },\r\n\t"waivers": [\r\n\t\t// Ours.\r\n\t\t{ "protocol": "Row", "version": 1, "rule": "invalid-name", "path": "x", "reason": "Old." } // Kept.\r\n\t]\r\n}\r\n',
  ],
])("--replace removes the import's stale waivers, and leaves a config with %s as it was", (_, config) => {
  const both = withFields({ "unit-price": withDefault("int", 0), $at: withDefault("int", 0) });
  const p = released({ "both.avsc": both, "odd.avsc": ODD, "valid.avsc": withFields({ at: withDefault("int", 0) }) });
  p.write({ "avrolve.json": config });
  expectSuccess(p, "import both.avsc", "check", "import odd.avsc --replace", "check");
  expect(p.read("avrolve.json").match(/Imported/g)).toHaveLength(1);
  expectSuccess(p, "import valid.avsc --replace");
  expect(p.read("avrolve.json")).toBe(config);
});

describeCorpus("reported inputs", () => {
  const report = (name) => join(CORPUS, "reports", name);
  const imported = (name) => {
    const p = project();
    expect(p.run("import", report(name)).status).toBe(0);
    expectSuccess(p, "check", "generate");
    return p;
  };

  test("a hyphen in a namespace", () => {
    expect(generated(imported("hyphen-namespace.avsc")).Envelope.decode(Uint8Array.of(2, 0x63))).toEqual({ op: "c" });
  });

  test("an accented field keeps its value", () => {
    const p = imported("accented-field.avro");
    const [name] = readdirSync(p.path("protocols"));
    const { stdout } = p.run("decode", report("accented-field.avro"), "-p", name);
    expect(Object.entries(JSON.parse(stdout))).toContainEqual([expect.stringMatching(/[^ -~]/), 42]);
  });

  test("a type that is defined twice", () => {
    expect(generated(imported("defined-twice.avsc")).A.decode(Uint8Array.of(0, 0))).toEqual({ x: "K", y: "K" });
  });

  test("an order in capitals", () => {
    expect(imported("order-case.avdl").read("protocols/Row/v1/Row.avsc")).toContain('"order": "descending"');
  });

  test("a default in base64", () => {
    const { findings } = JSON.parse(imported("base64-default.avsc").run("check", "--format", "json").stdout);
    expect(findings).toMatchObject([
      { severity: "warning", path: "price", message: expect.stringContaining("default") },
    ]);
  });
});
