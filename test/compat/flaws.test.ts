import { expect, test } from "@jest/globals";
import { lintsSince } from "../../src/compat/rules/linter.js";
import { checkCompatibility, compileCodec, parseSchema } from "../../src/index.js";
import { meaningDigest } from "../../src/schema/meaning.js";
import { schemaText } from "../../src/schema/print.js";
import { connect, VARIABLE_DECIMAL } from "../support/connect.js";
import { enumOf, fixedOf, record, withDefault } from "../support/schemas.js";
import { crate, decimal, field, findingsOf, historyOf, summary, textAt } from "./support.js";

const lenient = (json) => parseSchema(JSON.stringify(json), { lenient: true });
const optional = (more = {}) => field(["null", "int"], { default: null, ...more });

test.each([
  ["a hyphen in a namespace", record("R", { a: record("S", {}) }, { namespace: "shop-eu.db" }), '"shop-eu.db"'],
  ["a leading dot", record("R", { a: record("S", {}), b: ".top.S", c: "S" }, { namespace: ".top" }), '".top"'],
  ["a namespace within a name", record("2024.R", {}), '"2024.R"'],
  ["a dollar in a type's name", record("Outer$Inner", {}), '"Outer$Inner"'],
  ["an accent in a field's name", crate({ größe: "int" }), '"größe"'],
  ["a space in a symbol", enumOf("E", ["A", "not set"]), '"not set"'],
])("%s is one error in the version that brings it", (_title, schema, located) => {
  const findings = historyOf([schema, schema]);
  expect(findings).toMatchObject([{ rule: "invalid-name", severity: "error", version: 1 }]);
  expect(textAt(schema, findings[0]).slice(0, located.length)).toBe(located);
  expect(meaningDigest(parseSchema(schemaText(lenient(schema)), { lenient: true }))).toBe(
    meaningDigest(lenient(schema)),
  );
});

test("a later version may put new types in a kept namespace, but may add no invalid name", () => {
  const row = (fields) => record("Row", { "a-b": "int", ...fields }, { namespace: "shop-eu" });
  const more = { s: withDefault(record("shop-eu.S", {}), {}), "c-d": optional() };
  expect(summary(historyOf([row({}), row(more)]).filter(({ version }) => version === 2))).toEqual([
    "v2 invalid-name c-d",
  ]);
});

test("a flaw is not new where its record or field was renamed with an alias", () => {
  const before = record("Row$1", { "a-b": "int", "c-d": withDefault("string", null) });
  const after = record(
    "Row_1",
    { "a-b": "int", c_d: field("string", { default: null, aliases: ["c-d"] }) },
    { aliases: ["Row$1"] },
  );
  expect(historyOf([before, after], "BACKWARD").filter(({ version }) => version === 2)).toEqual([]);
  const inherited = (json) => lintsSince(lenient(json), lenient(before), false).map((finding) => finding.inherited);
  expect(inherited(after)).toEqual([true, true]);
  expect(inherited({ ...after, aliases: [] })).toEqual([undefined, undefined]);
});

test("an invalid default counts as none", () => {
  const size = (symbols) => crate({ x: enumOf("Size", symbols, { default: "XL" }) });
  expect(summary(historyOf([crate({}), crate({ x: withDefault("string", null) })], "BACKWARD"))).toEqual([
    "v2 field-without-default x",
    "v2 invalid-default x",
  ]);
  expect(summary(historyOf([size(["S", "L"]), size(["S"])], "BACKWARD"))).toEqual([
    "v1 invalid-default x",
    "v2 missing-enum-symbol x",
  ]);
});

test("a flaw does not make a pair incompatible", () => {
  const schema = lenient(crate({ "a-b": withDefault("string", null) }));
  expect(checkCompatibility({ reader: schema, writer: schema })).toMatchObject({
    compatible: true,
    findings: [{ severity: "warning" }, { severity: "warning" }],
  });
});

test.each(["shop", "shop-eu", ".shop", ""])("the suggested names read old data, in the namespace %j", (namespace) => {
  const old = ["null", "int", record("Row$1", { 'größe "cm"': optional() }, { namespace })];
  const advice = historyOf([old]).map(({ fix }) => /^Use ("[\w.]*")(?:, and add (".*") to its)?/.exec(fix).slice(1));
  const [[type, typeAlias], ...others] = advice.map((texts) => texts.map((text) => text && JSON.parse(text)));
  const [name, alias] = others.pop();
  const mended = record(
    type,
    { [name]: optional({ aliases: [alias] }) },
    { namespace: others[0]?.[0] ?? namespace, aliases: [typeAlias] },
  );
  const bytes = compileCodec(lenient(old)).encode({ type: "Row$1", value: { [alias]: 42 } });
  const { decode } = compileCodec(parseSchema(JSON.stringify(["null", "int", mended])), { writer: lenient(old) });
  expect(decode(bytes)).toEqual({ type, value: { [name]: 42 } });
});

test("no name is suggested that is taken, and no alias for a symbol", () => {
  const [ofField] = historyOf([crate({ "a-b": "int", a_b: "int" })]);
  expect(ofField.fix).toMatch(/^Choose another name, and add "a-b"/);
  expect(historyOf([enumOf("E", ["en-GB"])])[0].fix).toContain("symbols have no aliases");
});

test("names that hold the digest's own punctuation do not share one", () => {
  const digests = [
    crate({ "a:int,b": "int" }),
    crate({ a: "int", b: "int" }),
    enumOf("E", ["A,B"]),
    enumOf("E", ["A", "B"]),
  ];
  expect(new Set(digests.map((json) => meaningDigest(lenient(json)))).size).toBe(4);
});

test("of two definitions the first counts, even where a later one is reached first", () => {
  const size = (aliases) => enumOf("Size", ["S"], { aliases });
  const schema = lenient(crate({ a: "Lid", b: size(["First"]), c: record("Lid", { size: size(["Second"]) }) }));
  expect(schema.fields[0].type.fields[0].type).toBe(schema.fields[1].type);
  expect(schema.fields[1].type.aliases).toEqual(["First"]);
});

test.each([
  [decimal(10, 5), "AA==", 'for each byte: "\\u0000"'],
  [decimal(20, 2), "AeJA", 'for each byte: "\\u0001\\u00e2\\u0040"'],
  [[decimal(10, 2), "null"], "MDk=", 'for each byte: "\\u0030\\u0039"'],
  ["bytes", "AQI=", 'for each byte: "\\u0001\\u0002"'],
  [fixedOf("F", 4), "AA==", 'for each byte: "\\u0000"'],
  [connect("bytes", "org.apache.kafka.connect.data.Decimal"), "AeJA", 'byte: "\\u0001\\u00e2\\u0040"'],
  [VARIABLE_DECIMAL, { scale: 0, value: "AeJA" }, 'for each byte: "\\u0001\\u00e2\\u0040"'],
])("the default of %j is not decoded from the base64 %j", (type, text, advice) => {
  const schema = crate({ x: withDefault(type, text) });
  expect(findingsOf(schema, schema)).toMatchObject([{ rule: "default-unfit", fix: expect.stringContaining(advice) }]);
});

const connectDecimal = (scale) =>
  connect("bytes", "org.apache.kafka.connect.data.Decimal", { "connect.parameters": { scale } });

test.each([
  [connectDecimal("5"), "AA==", "for 0.00000, but stands for 10947.94557."],
  [VARIABLE_DECIMAL, { scale: 5, value: "AA==" }, "for 0.00000, but stands for 10947.94557."],
  [[VARIABLE_DECIMAL, "null"], { value: "AA==", scale: 0 }, "for 0, but stands for 1094794557."],
  [connectDecimal("many"), "AA==", "but is read as those 4 characters."],
])("the warning on %j with the default %j gives the amounts that can be known", (type, value, ending) => {
  const schema = crate({ x: withDefault(type, value) });
  expect(findingsOf(schema, schema)).toMatchObject([{ message: expect.stringContaining(ending) }]);
});

test("a fixed decimal's default in base64 is spelled out at the fixed's size", () => {
  const schema = crate({ x: withDefault(fixedOf("F", 5, { logicalType: "decimal", precision: 9 }), "/w==") });
  expect(findingsOf(schema, schema).find(({ rule }) => rule === "default-unfit")).toMatchObject({
    message: expect.stringContaining("base64 for -1,"),
    fix: expect.stringContaining(`"${"\\u00ff".repeat(5)}"`),
  });
});

test("a word is no base64", () => {
  const schema = crate({ x: withDefault("bytes", "none"), y: withDefault("string", "AA==") });
  expect(findingsOf(schema, schema)).toEqual([]);
});

test("a decimal may grow in precision, but not shrink", () => {
  const versions = [crate({ x: decimal(10, 2) }), crate({ x: decimal(12, 2) })];
  expect(summary(historyOf(versions, "BACKWARD"))).toEqual(["v2 decimal-widened x"]);
  expect(historyOf(versions, "FORWARD")).toMatchObject([
    { rule: "decimal-changed", message: expect.stringContaining("more digits") },
  ]);
});
