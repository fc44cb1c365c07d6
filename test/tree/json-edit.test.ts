import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { parseJson, plainValue } from "../../src/schema/json.js";
import { removeMember, setMember } from "../../src/tree/config/json-edit.js";

const PATH = ["pins", "B"];

test.each([
  ["{}", '{\n  "pins": {\n    "B": 7\n  }\n}'],
  ['{ "a": 1 }', '{ "a": 1, "pins": { "B": 7 } }'],
  ['{ "pins": { "B": 1 /* why */ } }', '{ "pins": { "B": 7 /* why */ } }'],
  ['{\n    "pins": { "A": 1 }\n}', '{\n    "pins": { "A": 1, "B": 7 }\n}'],
  ['{\n    "pins": {}\n}', '{\n    "pins": {\n        "B": 7\n    }\n}'],
  ['{\n "pins": {\n  "A": 1, // why\n },\n}', '{\n "pins": {\n  "A": 1, // why\n  "B": 7,\n },\n}'],
  ['{\n "pins": {\n  // none\n }\n}', '{\n "pins": {\n  // none\n  "B": 7\n }\n}'],
])("sets a member in %j", (before, after) => {
  expect(setMember(before, PATH, "7")).toBe(after);
});

test.each([
  ['{ "pins": { "B": 7 } }', '{ "pins": {} }'],
  ['{ "pins": { "B": 7, "C": 1 } }', '{ "pins": { "C": 1 } }'],
  ['{ "pins": { "A": 1, "B": 7 } }', '{ "pins": { "A": 1 } }'],
  ['{"pins": {\n  "A": 1, // a\n  "B": 7\n}}', '{"pins": {\n  "A": 1 // a\n}}'],
  ['{"pins": {\r\n  "B": 7, // b\r\n  "C": 1\r\n}}', '{"pins": {\r\n  // b\r\n  "C": 1\r\n}}'],
  ['{ "pins": { "A": 1 } }', '{ "pins": { "A": 1 } }'],
])("removes a member from %j", (before, after) => {
  expect(removeMember(before, PATH)).toBe(after);
});

test("whatever the layout, an edit changes one value and keeps every comment", () => {
  const gaps = fc.array(fc.constantFrom("", " ", "\n  ", "\r\n\t", " /* c, } */ ", " // c, }\n"), { minLength: 30 });
  const keys = fc.shuffledSubarray(["A", "B", "C"]);
  const property = fc.property(gaps, keys, fc.boolean(), (spaces, names, trailingComma) => {
    const members = names.flatMap((name) => [`"${name}"`, ": 1", ","]).slice(0, trailingComma ? undefined : -1);
    const tokens = ["{", '"pins"', ":", "{", ...members.join("|").replaceAll("|:", ":").split("|"), "}", "}"];
    const text = tokens.map((token, index) => spaces[index] + token).join("");
    const others = Object.fromEntries(names.filter((name) => name !== "B").map((name) => [name, 1]));
    for (const [edited, pins] of [
      [setMember(text, PATH, "7"), { ...others, B: 7 }],
      [removeMember(text, PATH), others],
    ]) {
      expect(plainValue(parseJson(edited, undefined))).toEqual({ pins });
      expect(edited.split("c, }").length).toBe(text.split("c, }").length);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
