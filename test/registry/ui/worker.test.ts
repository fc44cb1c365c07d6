import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { indented } from "../../../src/registry/ui/source.js";
import { diff, matrix } from "../../../src/registry/ui/worker/compare.js";
import { diffLines } from "../../../src/registry/ui/worker/lines.js";
import { order } from "../../report/orders.js";
import { record, withDefault } from "../../support/schemas.js";

const source = (schema, version) => ({
  schema: JSON.stringify(schema),
  resolved: JSON.stringify(schema),
  references: [],
  version,
});

test("indenting keeps every digit, and gives each field a line", () => {
  const text = '{"fields":[{"name":"a","default":9007199254740993},{"name":"b","default":[]}]}';
  expect(indented(text).split("\n")).toEqual([
    "{",
    '  "fields": [',
    '    { "name": "a", "default": 9007199254740993 },',
    '    { "name": "b", "default": [] }',
    "  ]",
    "}",
  ]);
});

test("indenting keeps the value", () => {
  const keeps = (value) => {
    const text = JSON.stringify(value);
    expect(JSON.stringify(JSON.parse(indented(text)))).toBe(text);
  };
  fc.assert(fc.property(fc.jsonValue(), keeps), { seed: 1 });
});

test("a diff of lines accounts for every line of both texts, in its place", () => {
  const lines = fc.array(fc.constantFrom("a", "b", "c"), { minLength: 1, maxLength: 12 });
  const shared = Array.from({ length: 20 }, (_, index) => `line ${index}`);
  const accounts = (a, b, c, d) => {
    const texts = { added: [...a, ...shared, ...b], removed: [...c, ...shared, ...d] };
    fc.pre(texts.added.join() !== texts.removed.join());
    const shown = diffLines(texts.removed.join("\n"), texts.added.join("\n"));
    for (const [side, expected] of Object.entries(texts)) {
      const own = shown.filter(({ kind }) => kind === side || kind === "unchanged" || kind === "gap");
      const rebuilt = own.flatMap(({ kind, text }) => (kind === "gap" ? Array(parseInt(text)).fill(null) : text));
      expect(rebuilt.map((line, index) => line ?? expected[index])).toEqual(expected);
    }
    expect(shown.map(({ kind }) => kind)).toContain("gap");
  };
  fc.assert(fc.property(lines, lines, lines, lines, accounts), { seed: 1 });
});

test("a diff shows a field added at the end as one line", () => {
  const { changes, lines } = diff([source(order({}), 1), source(order({ total: "int" }), 2)]);
  expect(changes).toMatchObject([{ kind: "added", path: "total" }]);
  expect(lines.filter(({ kind }) => kind !== "unchanged" && kind !== "gap")).toEqual([
    { kind: "added", text: '    { "name": "total", "type": "int" }' },
  ]);
});

test("the matrix takes an imported schema with an invalid default, and marks one that cannot be read", () => {
  const versions = [source(order({ note: withDefault("int", "x") }), 1), source(order({}), 2), source("Missing", 4)];
  expect(matrix(versions, () => {})).toMatchObject({ versions: [1, 2, 4], heat: ["=1?", ".=?", "???"] });
});

test("a diff shows the references and metadata, but no sensitive value", () => {
  const priced = (version, money, owner) => ({
    ...source(order({ price: record("Money", {}) }), version),
    schema: JSON.stringify(order({ price: "Money" })),
    references: [{ name: "Money", subject: "money", version: money }],
    metadata: { properties: { owner, key: `hush ${version}` }, sensitive: ["key"] },
  });
  const { lines, extras } = diff([priced(1, 1, "sales"), priced(2, 2, "billing")]);
  expect(lines).toEqual([]);
  expect(extras.flatMap(({ kind, text }) => (kind === "added" ? text : [])).join()).toMatch(/"version": 2.*billing/);
  expect(JSON.stringify(extras)).toContain("(sensitive, as in v2)");
  expect(JSON.stringify(extras)).not.toContain("hush");
});
