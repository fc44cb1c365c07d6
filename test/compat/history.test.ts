import { describe, expect, test } from "@jest/globals";
import { checkHistory } from "../../src/compat/history/check.js";
import { enumOf, record, withDefault } from "../support/schemas.js";
import { crate, field, historyOf, logical, summary, textAt, versionsOf } from "./support.js";

const found = (...args) => summary(historyOf(...args));
const one = (type) => crate({ x: type });
const optional = withDefault("int", 0);
const [LID, STRAP] = [record("Lid", { colour: "string" }), record("Strap", { length: "int" })];

describe("levels", () => {
  // Each field breaks in one way: by direction, and with its neighbour or only across two steps.
  const versions = [
    crate({ farForward: "int", nearForward: "int" }),
    crate({ farForward: optional, nearForward: "int", farBackward: optional }),
    crate({ nearBackward: "string", farBackward: "int" }),
  ];
  test.each([
    ["NONE", []],
    ["BACKWARD", ["nearBackward"]],
    ["BACKWARD_TRANSITIVE", ["farBackward", "nearBackward"]],
    ["FORWARD", ["nearForward"]],
    ["FORWARD_TRANSITIVE", ["farForward", "nearForward"]],
    ["FULL", ["nearBackward", "nearForward"]],
    ["FULL_TRANSITIVE", ["farBackward", "farForward", "nearBackward", "nearForward"]],
  ])("%s", (level, paths) => {
    expect(found(versions, level).sort()).toEqual(paths.map((path) => `v3 field-without-default ${path}`));
  });

  test("an empty history has no findings", () => {
    expect(checkHistory("Crate", [], "FULL")).toEqual([]);
  });
});

describe("one cause is one finding", () => {
  test("however many versions it breaks, and it names them", () => {
    const [finding, ...others] = historyOf([crate({}), crate({}), crate({}), one("int"), one("int")]);
    expect(others).toEqual([]);
    expect(finding.message).toBe(
      "Crate.x has no default in v4, and v3 does not write it. This breaks v4 reading data from v1 to v3 (backward).",
    );
  });

  test.each([
    ["a changed type", one("int"), one("string"), "type-mismatch x"],
    ["a changed nullable type", one(["null", "int"]), one(["null", "string"]), "type-mismatch x"],
    ["a renamed branch", one([STRAP, LID]), one([STRAP, { ...LID, name: "Cap" }]), "name-mismatch x<Cap>"],
    ["a renamed required field", crate({ lid_id: "int" }), crate({ lidId: "int" }), "field-without-default lidId"],
    ["a renamed optional field", crate({ lid_id: optional }), crate({ lidId: optional }), "rename-without-alias lidId"],
    ["a changed unit", one(logical("int", "date")), one(logical("int", "time-millis")), "logical-type-changed x"],
  ])("in both directions: %s", (_title, before, after, expected) => {
    const findings = historyOf([before, before, after, after]);
    expect(summary(findings)).toEqual([`v3 ${expected}`]);
    expect(findings[0].message).toContain(
      "v3 reading data from v1 and v2 (backward), and v1 and v2 reading data from v3 (forward).",
    );
  });

  test("when the broken field is later renamed, moved or retyped", () => {
    const versions = [crate({}), one("int"), crate({ y: field("long", { aliases: ["x"] }) })];
    expect(found(versions, "BACKWARD_TRANSITIVE")).toEqual(["v2 field-without-default x"]);
  });

  test("when a renamed branch later stops looking like the old one", () => {
    const cap = (fields) => one([STRAP, record("Cap", fields)]);
    const versions = [one([STRAP, LID]), cap({ colour: "string" }), cap({ a: optional, b: optional })];
    expect(found(versions, "BACKWARD_TRANSITIVE")).toEqual(["v2 name-mismatch x<Cap>"]);
  });

  test("when a rename shows as one against some versions only", () => {
    const fields = { a: optional, b: optional, c: optional };
    const versions = [record("Lid", {}), record("Lid", fields), record("Cap", fields)].map((lid) => one([STRAP, lid]));
    const findings = historyOf(versions);
    expect(summary(findings)).toEqual(["v3 name-mismatch x<Cap>"]);
    expect(findings[0].message).toContain("data from v1 and v2 (backward), and v1 and v2 reading");
  });

  test("when a broken type is later changed harmlessly", () => {
    expect(found([one("string"), one("long"), one("int")], "FORWARD_TRANSITIVE")).toEqual(["v2 type-mismatch x"]);
  });
});

describe("attribution", () => {
  test("a cause that vanishes and returns is new each time", () => {
    const findings = historyOf([crate({}), one("int"), one(optional), one("int")]);
    expect(summary(findings)).toEqual(["v2 field-without-default x", "v4 field-without-default x"]);
    expect(findings[1].message).toContain("v4 reading data from v1 (backward)");
  });

  test("a second change of type is a second cause, and lists every version that it breaks", () => {
    const findings = historyOf([one("int"), one("string"), one("boolean")], "BACKWARD_TRANSITIVE");
    expect(summary(findings)).toEqual(["v2 type-mismatch x", "v3 type-mismatch x"]);
    expect(findings[1].message).toContain("data from v1 and v2");
  });

  test("a break survives versions that only add optional fields", () => {
    const grown = (fields) => crate({ x: "int", a: optional, ...fields });
    const versions = [crate({}), one("int"), grown({}), grown({ b: optional }), grown({ b: "int" })];
    const findings = historyOf(versions);
    expect(summary(findings)).toEqual(["v2 field-without-default x", "v5 field-without-default b"]);
    expect(findings[1].message).toContain("data from v1 to v3");
  });

  test("an optional field under an old name is compared with the old one", () => {
    const versions = [one(withDefault("string", "")), crate({}), one(optional)];
    expect(found(versions)).toEqual(["v3 name-reused x", "v3 type-mismatch x"]);
  });

  test("a removal is located at its record or enum in the new version", () => {
    const before = crate({ lid: LID, size: enumOf("Size", ["S", "L"]) });
    const after = crate({ lid: record("Lid", {}), size: enumOf("Size", ["S"]) });
    const [removedField, removedSymbol] = historyOf([before, after]);
    expect(removedField).toMatchObject({
      path: "lid.colour",
      file: "v2.avsc",
      fix: expect.stringContaining("Keep the field in v2"),
    });
    expect(textAt(after, removedField)).toMatch(/^{ "type": "record", "name": "Lid"/);
    expect(textAt(after, removedSymbol)).toMatch(/^{ "type": "enum", "name": "Size"/);
  });

  test("a forward break is located at what was added, and its fix leaves the old version alone", () => {
    const after = one([LID, STRAP, "int"]);
    const [finding] = historyOf([one([LID, STRAP]), after]);
    expect(textAt(after, finding)).toMatch(/^"int"/);
    expect(finding.fix).toMatch(/^Take int out of the union in v2/);
  });

  test("an alias is not offered where it would mend one direction of two", () => {
    const [finding] = historyOf([one(LID), one({ ...LID, name: "Cap" })]);
    expect(finding.fix).toMatch(/^Keep the name Lid in v2/);
  });

  test("versions are ordered as numbers, with gaps and below zero", () => {
    const versions = versionsOf([one("int"), crate({}), crate({}), crate({})], [10, 9, -20, -3]);
    expect(checkHistory("Crate", versions, "FULL_TRANSITIVE")).toMatchObject([
      { version: 10, message: expect.stringContaining("data from v-20 to v9") },
    ]);
  });

  test("a field removed and another added a version later are no rename", () => {
    expect(found([crate({ lid_id: optional }), crate({}), crate({ lidId: optional })])).toEqual([]);
  });

  test("a default that changes while it is absent is found", () => {
    expect(found([one(optional), one("int"), one(withDefault("int", 1))])).toEqual(["v3 default-changed x"]);
  });
});

describe("a reused name", () => {
  const size = (...symbols) => one(enumOf("Size", symbols));

  test("may be a symbol's", () => {
    expect(found([size("S", "L"), size("S"), size("S", "L")], "FORWARD")).toContain("v3 name-reused x");
  });

  test("is followed through a rename of its record", () => {
    const cap = (fields) => record("farm.Cap", fields, { aliases: [".Lid"] });
    expect(found([record("Lid", { a: optional }), cap({}), cap({ a: optional })], "BACKWARD")).toEqual([
      "v3 name-reused a",
    ]);
  });

  test("is not a field's return to its old name, nor a name in another record", () => {
    const renamed = (name, alias) => crate({ [name]: field("int", { default: 0, aliases: [alias] }) });
    expect(found([crate({ a: optional }), renamed("b", "a"), renamed("a", "b")], "BACKWARD")).toEqual([]);
    const nested = (outer, inner) => crate({ ...outer, lid: record("Lid", inner) });
    expect(found([nested({ a: optional }, {}), nested({}, {}), nested({}, { a: optional })])).toEqual([]);
  });

  test("is not looked for at level NONE", () => {
    expect(found([one(optional), crate({}), one(optional)], "NONE")).toEqual([]);
  });
});
