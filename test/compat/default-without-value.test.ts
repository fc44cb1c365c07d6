import { expect, jest, test } from "@jest/globals";
import fc from "fast-check";
import { compileCodec } from "../../src/codec/compile.js";
import { checkedOptions } from "../../src/codec/options.js";
import { ComparisonPruner } from "../../src/compat/history/pruner.js";
import { PairChecker } from "../../src/compat/pair/checker.js";
import { checkCompatibility } from "../../src/index.js";
import { arrayOf, mapOf, parse, record, withDefault } from "../support/schemas.js";
import { crate, historyOf, logical, summary } from "./support.js";

const RULE = "default-without-value";
const NUMBERS = { longs: "number" };
const millis = logical("long", "timestamp-millis");
const [zero, huge] = [withDefault("long", 0), withDefault("long", 2 ** 60)];
const breaksOf = (versions, level, options = NUMBERS) =>
  summary(historyOf(versions, level, undefined, options).filter(({ severity }) => severity === "error"));

const DEFAULTS = [
  withDefault("long", 2 ** 53 - 1),
  withDefault("long", -(2 ** 53)),
  withDefault(millis, 8.64e15),
  withDefault(millis, 8.64e15 + 1),
  withDefault(millis, 2 ** 60),
  withDefault(logical("long", "timestamp-micros"), 2 ** 60),
  withDefault(logical("bytes", "big-decimal"), ""),
  withDefault(logical("string", "uuid"), ""),
  withDefault([millis, "null"], 2 ** 60),
  withDefault(mapOf(arrayOf("long")), { a: [1, 2 ** 60] }),
  withDefault(record("Lid", { inner: huge }), {}),
  withDefault(record("Lid", { inner: huge }), { inner: 1 }),
  withDefault(arrayOf("int"), Array(99).fill(1)),
  withDefault(arrayOf("int"), Array(100).fill(1)),
];

test.each([{}, NUMBERS, { logicalTypes: "raw" }, { values: "avsc" }, { maxZeroWidthItems: 5 }])(
  "the verdict is what the codec does, and the options that the fix names mend it, from %j",
  (given) => {
    const writer = parse(crate({}));
    const reads = (reader, options) => {
      try {
        return "x" in compileCodec(reader, { ...options, writer }).decode(new Uint8Array());
      } catch (error) {
        expect(error.name).toBe("DecodeError");
        return false;
      }
    };
    const verdicts = DEFAULTS.map((x) => {
      const reader = parse(crate({ x }));
      expect(checkCompatibility({ reader, writer }).compatible).toBe(true);
      const [finding] = new PairChecker(checkedOptions(given)).findings(reader, writer);
      expect(finding?.rule).toBe(reads(reader, given) ? undefined : RULE);
      if (!finding) return true;
      const named = [...finding.fix.matchAll(/(\w+) to ("\w+"|\d+)/g)].map(([, key, to]) => [key, JSON.parse(to)]);
      expect(reads(reader, { ...given, ...Object.fromEntries(named) })).toBe(true);
      return false;
    });
    expect(new Set(verdicts).size).toBe(given.logicalTypes ? 1 : 2);
  },
);

test.each([
  ["BACKWARD", [{}, { x: huge }], 2],
  ["FORWARD", [{}, { x: huge }], undefined],
  ["NONE", [{}, { x: huge }], undefined],
  ["FORWARD", [{ x: huge }, {}], 2],
  ["BACKWARD", [{ x: huge }, {}], undefined],
  ["FULL_TRANSITIVE", [{ x: huge }, { x: huge, y: zero }], undefined],
  ["FULL_TRANSITIVE", [{}, { x: huge }, { x: huge, y: zero }], 2],
  ["FULL", [{}, { x: zero }, { x: huge }], undefined],
  ["FULL_TRANSITIVE", [{}, { x: zero }, { x: huge }], 3],
  ["FULL_TRANSITIVE", [{ x: huge }, { x: zero }, {}], 3],
])("it is a break only where the level needs the default: %s, case %#", (level, versions, version) => {
  expect(breaksOf(versions.map(crate), level)).toEqual(version ? [`v${version} ${RULE} x`] : []);
});

test("a record's default can lose its value by a field that is itself sound", () => {
  const lid = (fields, value) => crate({ lid: withDefault(record("Lid", fields), value) });
  const versions = [crate({}), lid({}, {}), lid({ x: zero }, { x: 2 ** 60 })];
  expect(breaksOf(versions, "FULL_TRANSITIVE")).toEqual([`v3 ${RULE} lid`]);
});

test("passing over old versions loses no such break", () => {
  const edit = fc.tuple(fc.nat(1), fc.constantFrom(..."abc"), fc.constantFrom(undefined, zero, zero, huge));
  const histories = fc
    .sample(fc.array(edit, { minLength: 6, maxLength: 9 }), { seed: 1, numRuns: 100 })
    .map((edits) => {
      const records = [{}, {}];
      return edits.map(([which, name, type]) => {
        if (type) records[which][name] = type;
        else delete records[which][name];
        return crate({ ...records[0], lid: record("Lid", records[1]) });
      });
    });
  const findings = () => histories.map((history) => breaksOf(history, "FULL_TRANSITIVE"));
  const quick = findings();
  let position = 0;
  const everyVersion = jest.spyOn(ComparisonPruner.prototype, "advance").mockImplementation(function () {
    position = everyVersion.mock.contexts.at(-2) === this ? position + 1 : 0;
    return position;
  });
  expect(quick).toEqual(findings());
  expect(quick.flat().length).toBeGreaterThan(50);
  everyVersion.mockRestore();
});

test("with raw logical types, a default need make no Date", () => {
  const versions = [crate({}), crate({ x: withDefault(millis, 2 ** 60) })];
  const rules = (options) => historyOf(versions, "FULL", undefined, options).map(({ rule }) => rule);
  expect(rules({})).toEqual([RULE, "default-unfit"]);
  expect(rules({ logicalTypes: "raw" })).toEqual([]);
});
