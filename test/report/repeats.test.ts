import { describe, expect, test } from "@jest/globals";
import { checkHistory } from "../../src/compat/history/check.js";
import { RULES } from "../../src/tree/check/rules.js";
import { field, versionsOf } from "../compat/support.js";
import { enumOf, record, withDefault } from "../support/schemas.js";
import { finding, inherited, print, xmlElements } from "./support.js";

const many = (length, make) => Array.from({ length }, (_, index) => make(index));
const fields = (length, type, name = (index) => `f${index}`) =>
  Object.fromEntries(many(length, (index) => [name(index), type]));

/** The real findings of a protocol with these versions of its fields. */
function findingsOf(protocol, ...versions) {
  const history = versionsOf(versions.map((one) => record(protocol, one)));
  return checkHistory(protocol, history, "FULL").map((one) => ({ ...one, file: `${protocol}.avsc` }));
}

const show = (format, findings, context = {}) => print(format, findings, { rules: RULES, ...context });
const times = (text, part) => text.split(part).length - 1;
const nullLast = withDefault(["float", "null"], null);

describe.each(["text", "markdown", "github"])("%s", (format) => {
  test("prints one lint on 675 fields once, with a true tally, and keeps another slip apart", () => {
    const slips = { ...fields(675, field("int", { docs: "A doc." })), odd: field("int", { defualt: 1 }) };
    const text = show(format, findingsOf("Order", slips));
    expect(times(text, "misspelt-attribute")).toBe(2);
    expect(text).toMatch(/675 times[^]*f4[^]*and 670 more/);
    expect(text).toContain("defualt");
    expect(text).toContain("Passed with 676 warnings.");
  });

  test("prints an invalid default on many fields once", () => {
    const text = show(format, findingsOf("Order", fields(300, withDefault("float", null))));
    expect([times(text, "invalid-default"), times(text, "300 times")]).toEqual([1, 1]);
    expect(text).toContain("Failed with 300 errors.");
  });

  test("prints hundreds of renames once", () => {
    const series = (word) => fields(200, withDefault(["null", "int"], null), (index) => `band${index}${word}`);
    const text = show(format, findingsOf("Order", series("Sigma"), series("Err")));
    expect([times(text, "rename-without-alias"), times(text, "200 times")]).toEqual([1, 1]);
  });

  test.each([
    ["a record", record("Money", {}), record("Money", { cents: "long" })],
    ["an enum", enumOf("Unit", ["KG", "LB"]), enumOf("Unit", ["KG"])],
  ])("prints a break in %s that 200 files define once, and another break too", (_title, before, after) => {
    const copies = many(200, (index) => findingsOf(`P${index}`, { [`f${index}`]: before }, { [`f${index}`]: after }));
    const text = show(format, [...copies.flat(), ...findingsOf("Order", {}, { total: "long" })]);
    expect(times(text, "fix:")).toBe(2);
    expect(text).toContain("200 times, in 200 files");
    expect(text).toContain("Order.total has no default");
    expect(text).toContain("Failed with 201 errors.");
  });

  test("names every one of many breaks that each need a fix", () => {
    const symbols = many(30, (index) => `v${index}`);
    const before = { state: enumOf("State", ["NEW", ...symbols]) };
    const text = show(format, findingsOf("Order", before, { state: enumOf("State", ["NEW"]), ...fields(150, "int") }));
    expect(many(150, (index) => `f${index}`).filter((name) => !new RegExp(`v2, ${name}\\b`).test(text))).toEqual([]);
    expect(symbols.filter((symbol) => !text.includes(`can be ${symbol} in`))).toEqual([]);
    expect(text).not.toContain(" more, ");
  });

  test("names every one of many protocols that are gone", () => {
    const gone = many(40, (index) =>
      finding({ rule: "gone", path: "", protocol: `P${index}`, message: `P${index} is removed.` }),
    );
    expect(new Set(show(format, gone).match(/P\d+ v2/g)).size).toBe(40);
  });

  test("leaves a few findings as they are, and keeps severities apart", () => {
    expect(times(show(format, findingsOf("Order", fields(4, nullLast))), "fix:")).toBe(4);
    const mixed = findingsOf("Order", fields(60, nullLast)).map((one, index) =>
      index === 59 ? { ...one, severity: "error" } : one,
    );
    expect(show(format, mixed)).toContain("Order.f59");
  });

  test("gives the advice and the inherited notes of many protocols a line each", () => {
    const advice = many(200, (index) => ({ protocol: `P${index}`, text: "Readers first." }));
    const text = print(
      format,
      many(200, (index) => inherited({ protocol: `P${index}` })),
      { advice },
    );
    expect([times(text, "P4 and 195 more"), times(text, "Readers first."), times(text, "200 breaks")]).toEqual([
      2, 1, 1,
    ]);
  });
});

test("markdown shows every cause before it gives room to more places", () => {
  const breaks = findingsOf(
    "Order",
    {},
    { ...fields(2000, "int"), ...fields(2000, "string", (at) => `s${at}`), last: "boolean" },
  );
  const text = show("markdown", breaks);
  expect(Buffer.byteLength(text)).toBeLessThan(65_536);
  expect(times(text, "2000 times")).toBe(2);
  expect(text).toContain("Order.last has no default");
});

test("the formats for tools keep every finding, each with a fingerprint of its own", () => {
  const findings = findingsOf("Order", fields(675, nullLast));
  expect(JSON.parse(show("json", findings)).findings).toHaveLength(675);
  expect(new Set(JSON.parse(show("gitlab", findings)).map(({ fingerprint }) => fingerprint)).size).toBe(675);
  expect(JSON.parse(show("sarif", findings)).runs[0].results).toHaveLength(675);
  expect(xmlElements(show("junit", findings)).filter(({ name }) => name === "testcase")).toHaveLength(676);
});
