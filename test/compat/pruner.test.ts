import { expect, jest, test } from "@jest/globals";
import fc from "fast-check";
import { ComparisonPruner } from "../../src/compat/history/pruner.js";
import { record, withDefault } from "../support/schemas.js";
import { crate, field, historyOf, summary, versionsOf } from "./support.js";

const [zero, one] = [withDefault("int", 0), withDefault("int", 1)];

test("a version is compared with no version older than the optional fields that it touches", () => {
  const pruner = new ComparisonPruner();
  const steps = [{ a: zero }, { a: zero, b: zero }, { a: zero, b: one }, { a: zero }, { a: one }, { a: one, c: "int" }];
  expect(versionsOf(steps.map(crate)).map(({ schema }) => pruner.advance(schema))).toEqual([0, 0, 1, 2, 4, 5]);
});

test("that finds just what comparing every version finds", () => {
  const types = [zero, zero, one, withDefault("string", ""), "int", field("int", { default: 0, aliases: ["a"] })];
  const edit = fc.tuple(fc.nat(1), fc.constantFrom(..."abcde"), fc.constantFrom(undefined, undefined, ...types));
  const histories = fc
    .sample(fc.array(edit, { minLength: 8, maxLength: 12 }), { seed: 1, numRuns: 200 })
    .map((edits) => {
      const records = [{}, {}];
      return edits.map(([which, name, type]) => {
        if (type) records[which][name] = type;
        else delete records[which][name];
        return crate({ ...records[0], lid: record("Lid", records[1]) });
      });
    });
  const findings = () => histories.map((history) => summary(historyOf(history)));
  const quick = findings();
  let position = 0;
  const everyVersion = jest.spyOn(ComparisonPruner.prototype, "advance").mockImplementation(function () {
    position = everyVersion.mock.contexts.at(-2) === this ? position + 1 : 0;
    return position;
  });
  expect(quick).toEqual(findings());
  everyVersion.mockRestore();
});
