import { stripVTControlCharacters } from "node:util";
import { describe, expect, test } from "@jest/globals";
import { wantsColour } from "../../src/report/terminal.js";
import { readText } from "../../src/tree/files/text.js";
import { finding, inherited, print, withWitness } from "./support.js";

describe("the text format", () => {
  test("gives the message, the place, a frame, the fix and a verdict", () => {
    expect(print("text", [finding()]).split("\n")).toEqual([
      "error[a-break]: The field has no default.",
      "  at protocols/Order/v2/Order.avsc:2:3 (Order v2, items[].id)",
      "  1 | {",
      '  2 |   "id": 1',
      "    |   ^",
      "  3 | }",
      "  fix: Add one.",
      "",
      "Failed with 1 error. Checked 2 versions of 1 protocol.",
      "",
    ]);
  });

  test("is one line where there is nothing to say", () => {
    const checked = { protocols: ["A", "B"], versions: 5, base: "main" };
    expect(print("text", [], { checked })).toBe("Passed. Checked 5 versions of 2 protocols against main.\n");
  });

  test("puts errors last", () => {
    const text = print("text", [finding(), finding({ severity: "note" }), finding({ severity: "warning" })]);
    expect(text.match(/^\w+(?=\[)/gm)).toEqual(["note", "warning", "error"]);
    expect(text).toContain("Failed with 1 error, 1 warning, 1 note.");
  });

  test("sums up inherited notes by protocol, or lists them when asked", () => {
    const hazards = Array.from({ length: 40 }, (_, index) => inherited({ rule: "a-hazard", version: index + 2 }));
    const notes = [...hazards, inherited({ version: 10 }), inherited({ version: 9 }), inherited({ protocol: "User" })];
    expect(print("text", notes).split("\n").slice(1)).toEqual([
      "  - Order: 2 breaks in v9, v10; 40 hazards in 40 versions from v2 to v41",
      "  - User: 1 break in v2",
      "",
      "Passed with 43 inherited notes. Checked 2 versions of 1 protocol.",
      "",
    ]);
    expect(print("text", notes, { inherited: true }).match(/^note\[/gm)).toHaveLength(43);
  });

  test("shows a waiver's reason in place of the fix", () => {
    const text = print("text", [finding({ severity: "note", waived: "The topic is empty." })]);
    expect(text).toContain("  waived: The topic is empty.\n");
    expect(text).not.toContain("fix:");
  });

  test("shows witnesses when asked", () => {
    const text = print("text", [withWitness(() => ({ value: { id: 1 }, hex: "02" }))], { witnesses: true });
    expect(text).toContain('  witness: {"id":1}\n  bytes: 02\n');
  });

  test("colour adds nothing but colour", () => {
    const coloured = print("text", [finding()], { colour: true });
    expect(coloured).toContain("\x1b[31merror[a-break]");
    expect(stripVTControlCharacters(coloured)).toBe(print("text", [finding()]));
  });

  test.each([
    [true, {}, true],
    [false, {}, false],
    [true, { TERM: "dumb" }, false],
    [true, { NO_COLOR: "1" }, false],
    [true, { NO_COLOR: "" }, true],
    [false, { FORCE_COLOR: "1" }, true],
    [true, { FORCE_COLOR: "0" }, false],
    [true, { FORCE_COLOR: "1", NO_COLOR: "1" }, false],
  ])("with isTTY %s and %j, colour is %s", (isTTY, env, expected) => {
    expect(wantsColour({ isTTY }, env)).toBe(expected);
  });
});

describe("a code frame", () => {
  const frame = (source, line, column) =>
    print("text", [finding({ line, column })], { source })
      .split("\n")
      .filter((row) => /^ +\d* \|/.test(row));

  test.each([
    ["tabs", "\t\ta\tX", 7],
    ["wide characters", '"日本語" X', 9],
    ["emoji", "🥲😀X", 4],
    ["combining marks", "e\u0301ก\u0e34X", 2],
    ["escaped characters", "\x1b[0mX", 9],
  ])("has its caret in the right place after %s", (_, source, offset) => {
    expect(frame(source, 1, source.indexOf("X") + 1)[1]).toBe(`    | ${" ".repeat(offset)}^`);
  });

  test.each(["\r\n", "\r"])("is the same with a byte order mark and %j", (ending) => {
    const text = readText({ read: () => Buffer.from(`\ufeffa${ending}b${ending}c`) }, "a.avsc");
    expect(frame(text, 2, 1)).toEqual(frame("a\nb\nc", 2, 1));
  });

  test("shows only the part of a minified line that is around the caret", () => {
    const [row, caret] = frame(`${"a".repeat(500_000)}X${"b".repeat(500_000)}`, 1, 500_001);
    expect(row).toMatch(/^ {2}1 \| …a{60}Xb{39}…$/);
    expect(caret.indexOf("^")).toBe(row.indexOf("X"));
  });

  test("cuts a line between characters", () => {
    const [row] = frame(`${"😀".repeat(100)}aXb${"😀".repeat(100)}`, 1, 202);
    expect(row).toMatch(/…😀+aXb😀+…$/u);
  });

  test("aligns numbers of different lengths", () => {
    expect(frame("x\n".repeat(10), 9, 1)).toEqual(["   8 | x", "   9 | x", "     | ^", "  10 | x"]);
  });

  test("is left out where the file or the line is gone", () => {
    expect(frame("a", 7, 1)).toEqual([]);
    expect(print("text", [finding()], { readFile: () => undefined })).not.toContain("|");
  });
});
