import { describe, expect, test } from "@jest/globals";
import { COMPAT_RULES } from "../../src/compat/rules/table.js";
import { enumOf, fixedOf, record, withDefault } from "../support/schemas.js";
import { crate, decimal, field, historyOf, logical, textAt } from "./support.js";

const one = (type) => crate({ x: type });
const text = (aliases = []) => field("string", { default: "", aliases });
const lid = (name) => record(name, { colour: "string" });

/** For each rule, a history with that one finding in its last version: its path, the text there, and what it says. */
const FIXTURES = {
  "field-without-default": {
    versions: [one(["null", record("Lid", {})]), one(["null", lid("Lid")])],
    expected: ["x.colour", '{ "name": "colour"', "Lid.colour has no default in v2", '"default": ""'],
  },
  "default-without-value": {
    options: { longs: "number" },
    versions: [crate({}), one(withDefault("long", 2 ** 60))],
    expected: ["x", "1152921504606847000", "Crate.x in v2 is too large for a number", 'set longs to "bigint"'],
  },
  "type-mismatch": {
    versions: [one("long"), one("int")],
    expected: ["x", '"int"', "Crate.x is long in v1 and int in v2", "Make it long in v2"],
  },
  "name-mismatch": {
    versions: [one(lid("Lid")), one(lid("Cap"))],
    expected: ["x", '"Cap"', "named Lid in v1 and Cap in v2", '"aliases": ["Lid"]'],
  },
  "fixed-size-changed": {
    versions: [one(fixedOf("Seal", 4)), one(fixedOf("Seal", 8))],
    expected: ["x", "8", "size 4 in v1 and 8 in v2", "Keep the size 4"],
  },
  "decimal-changed": {
    versions: [one(decimal(9, 2)), one(decimal(9, 4))],
    expected: ["x", '"decimal"', "decimal(9, 4)) in v2", "Keep bytes (decimal(9, 2))"],
  },
  "missing-union-branch": {
    versions: [one(["int", "string", "boolean"]), one(["int", "string"])],
    expected: ["x<boolean>", '[ "int"', "can be boolean in v1", "Add boolean to the union in v2"],
  },
  "missing-enum-symbol": {
    versions: [one(enumOf("Size", ["S", "L"])), one(enumOf("Size", ["S"]))],
    expected: ["x", '{ "type": "enum"', "can be L in v1", "Add L to Size in v2"],
  },
  "logical-type-changed": {
    versions: [one(logical("long", "timestamp-millis")), one(logical("long", "timestamp-micros"))],
    expected: ["x", '"timestamp-micros"', "is taken for timestamp-micros", "Keep long (timestamp-millis)"],
  },
  "connect-type-changed": {
    versions: ["Timestamp", "MicroTimestamp"].map((name) =>
      one({ type: "long", "connect.name": `io.debezium.time.${name}` }),
    ),
    expected: ["x", '"io.debezium.time.Micro', "(microseconds since 1970) in v2", "Keep io.debezium.time.Timestamp"],
  },
  "decimal-widened": {
    versions: [one(decimal(9, 2)), one(decimal(12, 2))],
    expected: ["x", "12", "stricter readers refuse it", "Keep bytes (decimal(9, 2)) in v2"],
  },
  "lossy-promotion": {
    versions: [one("int"), one("float")],
    expected: ["x", '"float"', "16777217 is read as 16777216", "use double"],
  },
  "bytes-read-as-string": {
    versions: [one("bytes"), one("string")],
    expected: ["x", '"string"', "not UTF-8", "Keep bytes in v2"],
  },
  "rename-without-alias": {
    versions: [crate({ lid_id: text() }), crate({ lidId: text() })],
    expected: ["lidId", '"lidId"', 'looks like "lid_id" in v1', '"aliases": ["lid_id"]'],
  },
  "field-replaced": {
    versions: [crate({ a: text() }), crate({ b: text() })],
    expected: ["b", '"b"', 'v2 drops the "a" that v1 writes', '"aliases": ["a"]'],
  },
  "writer-alias-ignored": {
    level: "FULL",
    versions: [crate({ a: text() }), crate({ b: text(["a"]) })],
    expected: ["b", '"b"', "v1 drops the value", 'Keep the name "a" in v2'],
  },
  "ambiguous-alias": {
    versions: [crate({ a: text(), b: text() }), crate({ a: text(["b"]) })],
    expected: ["a", '[ "b"', 'matches both "a" and, by an alias, "b"', 'Remove the alias "b"'],
  },
  "alias-dropped": {
    versions: [crate({ a: text() }), crate({ b: text(["a"]) }), crate({ c: text(["b"]) })],
    expected: ["c", '[ "b"', 'loses the alias "a" in v3', 'Keep "a"'],
  },
  "default-changed": {
    versions: [one(withDefault("int", 60)), one(withDefault("int", 10))],
    expected: ["x", "10", "is 60 in v1 and 10 in v2", "Keep the default 60"],
  },
  "symbol-read-as-default": {
    level: "FULL",
    versions: [one(enumOf("Size", ["S"], { default: "S" })), one(enumOf("Size", ["S", "L"], { default: "S" }))],
    expected: ["x", '"L"', "which v1 reads as S", "write no L"],
  },
  "name-reused": {
    level: "BACKWARD",
    versions: [one("string"), crate({}), one(withDefault("int", 0))],
    expected: ["x", '{ "name": "x"', "last in v1", "never used"],
  },
  "branch-read-as-another": {
    versions: [one(["int", lid("a.Lid"), lid("b.Lid")]), one(["int", lid("a.Lid"), record("c.Lid", { other: "int" })])],
    expected: [
      "x<a.Lid>",
      '{ "type": "record", "name": "a.Lid"',
      "lacks and reads as a.Lid",
      "Add b.Lid to the union in v2",
    ],
  },
  "union-tag-changed": {
    versions: [one(["int", lid("a.Lid")]), one(["int", lid("a.Lid"), record("b.Lid", {})])],
    expected: ["x<a.Lid>", '{ "type": "record", "name": "a.Lid"', 'tagged "a.Lid" in v2', 'the tag "Lid"'],
  },
  "invalid-name": {
    versions: [crate({ "lid-size": "int" })],
    expected: [
      "lid-size",
      '"lid-size"',
      "cannot be a field's name",
      'Use "lid_size", and add "lid-size" to its "aliases"',
    ],
  },
  "invalid-default": {
    versions: [one(withDefault("string", null))],
    expected: ["x", "null", "It counts as no default", 'add "null" to the type'],
  },
  "nonstandard-name": {
    versions: [one(fixedOf("farm.long", 8))],
    expected: ["x", '"farm.long"', "the name of a primitive type", 'add "farm.long" to its "aliases"'],
  },
  "nonstandard-default": {
    versions: [one(withDefault("double", "1.5"))],
    expected: ["x", '"1.5"', "it is read as 1.5", "without quotes"],
  },
  "defined-twice": {
    versions: [crate({ x: lid("Lid"), y: lid("Lid") })],
    expected: ["x", '"Lid"', "Lid is already defined", 'Refer to it here as "Lid"'],
  },
  "used-before-definition": {
    versions: [crate({ x: "Lid", y: lid("Lid") })],
    expected: ["x", '"Lid"', "Lid is used before its definition", "Move the definition here"],
  },
  "misspelt-attribute": {
    versions: [one(field("int", { defualt: 0 }))],
    expected: ["x", '"defualt"', 'Crate.x has the attribute "defualt"', 'Did you mean "default"?'],
  },
  "duplicate-key": {
    versions: ['{"type": "enum", "name": "Size",\n"symbols": ["S"],\n"symbols": ["L"]}'],
    expected: ["", '"symbols": ["L"]', "line 2 is ignored", "Remove one"],
  },
  "logical-type-on-field": {
    versions: [one(field("int", { logicalType: "date" }))],
    expected: ["x", '"logicalType"', "a plain int", '{ "type": "int", "logicalType": "date" }'],
  },
  "logical-type-ignored": {
    versions: [one(logical("long", "date"))],
    expected: ["x", '"date"', "annotates only int", "Correct it"],
  },
  "default-on-type": {
    versions: [one({ type: "array", items: "int", default: [] })],
    expected: ["x", '"default"', 'the field "x" has no default', "out to the field"],
  },
  "default-unfit": {
    versions: [one(withDefault({ type: "bytes", logicalType: "decimal", precision: 10, scale: 2 }, "0.00"))],
    expected: ["x", '"0.00"', "stands for 8083333.60", "Zero is"],
  },
  "union-default-not-first": {
    versions: [one(withDefault(["int", "null"], null))],
    expected: ["x", "null", "before 1.12", "put null first"],
  },
};

test("every rule has a fixture", () => {
  expect(Object.keys(FIXTURES)).toEqual(Object.keys(COMPAT_RULES));
});

describe.each(Object.entries(FIXTURES))(
  "%s",
  (rule, { versions, level = "BACKWARD_TRANSITIVE", options, expected }) => {
    const [path, located, message, fix] = expected;
    const version = versions.length;

    test("is one finding, with its place and a fix", () => {
      const findings = historyOf(versions, level, undefined, options);
      expect(findings).toEqual([
        expect.objectContaining({
          rule,
          severity: COMPAT_RULES[rule].severity,
          protocol: "Crate",
          version,
          file: `v${version}.avsc`,
          path,
          message: expect.stringContaining(message),
          fix: expect.stringContaining(fix),
        }),
      ]);
      expect(textAt(versions.at(-1), findings[0]).slice(0, located.length)).toBe(located);
      expect(findings[0].witness !== undefined).toBe(COMPAT_RULES[rule].kind === "break");
    });

    test.each(["FULL", "FULL_TRANSITIVE"])("is not found again in a copy, at %s", (strict) => {
      const findings = historyOf([...versions, versions.at(-1), versions.at(-1)], strict, undefined, options);
      expect(findings.filter((finding) => finding.version > version)).toEqual([]);
    });
  },
);
