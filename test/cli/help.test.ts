import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "@jest/globals";
import { callsIn, wrongCalls } from "../support/command-lines.js";
import { project, ROOT } from "../support/project.js";

/** The page of a command, and of each that it lists. */
function walk(app, path) {
  const { status, stdout, stderr } = app.run(...path, "--help");
  expect({ path, status, stderr }).toEqual({ path, status: 0, stderr: "" });
  const [above, examples = ""] = stdout.split("\nExamples:\n");
  const names = Array.from(above.matchAll(/^ {2}([a-z][\w-]*) {2}/gm), ([, name]) => name);
  const calls = (examples.match(/^ {2}\S.*/gm) ?? []).map(callsIn);
  return [{ path, calls }, ...names.flatMap((name) => walk(app, [...path, name]))];
}

let pages;
beforeAll(() => {
  pages = walk(project(), []);
});

test("the help leads to commands and subcommands", () => {
  expect(pages.map(({ path }) => path.join(" "))).toEqual(expect.arrayContaining(["check", "dump", "store create"]));
});

test("every command has examples, and each uses it", () => {
  const uses = (path) => (example) => example.some((args) => path.every((word, index) => args[index] === word));
  expect(pages.filter(({ path, calls }) => calls.length === 0 || !calls.every(uses(path)))).toEqual([]);
});

test("every example is a valid command line", () => {
  const wrong = [["check", "--nonsense"], ["decode", "--hex", "--base64"], ["store"]];
  const faults = wrongCalls([...pages.flatMap(({ calls }) => calls.flat()), ...wrong]);
  expect(faults).toEqual(wrong.map((args) => ({ args, message: expect.stringContaining("Usage:") })));
});

test("every command has a row in docs/commands.md", () => {
  const text = readFileSync(join(ROOT, "docs/commands.md"), "utf8");
  expect(pages.filter(({ path }) => path.length === 1 && !text.includes(`| \`${path[0]}`))).toEqual([]);
});
