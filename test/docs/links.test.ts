import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "@jest/globals";
import { ROOT } from "../support/project.js";
import { NOTES, PAGES } from "./pages.js";

function resolves(target) {
  const [file, anchor] = target.split("#");
  if (anchor === undefined) return existsSync(join(ROOT, file));
  return [...PAGES, ...NOTES].some(({ name, anchors }) => name === file && anchors.includes(anchor));
}

const targetsOf = ({ name, links }) =>
  links
    .filter((link) => !link.startsWith("https://"))
    .map((link) => (link.startsWith("#") ? name + link : posix.join(posix.dirname(name), link)));

test.each([...PAGES, ...NOTES])("the links of $name resolve", (page) => {
  expect(targetsOf(page).filter((target) => !resolves(target))).toEqual([]);
});

test("the README leads to every page", () => {
  const [readme, ...others] = PAGES;
  expect(others.map(({ name }) => name).filter((name) => !targetsOf(readme).includes(name))).toEqual([]);
});

test("the page for contributors leads to every note", () => {
  const targets = targetsOf(PAGES.find(({ name }) => name === "docs/architecture.md"));
  expect(NOTES).not.toEqual([]);
  expect(NOTES.map(({ name }) => name).filter((name) => !targets.includes(name))).toEqual([]);
});

test("the pages that comments and messages name exist", () => {
  const files = ["src", "codegen", "scripts", "examples", "test/docs"].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true }).map((file) => join(folder, file)),
  );
  const named = [...files.filter((file) => file.endsWith(".ts")), "eslint.config.js"].flatMap(
    (file) => readFileSync(join(ROOT, file), "utf8").match(/\b(docs|test\/\w+)\/[\w-]+\.md(#[\w-]+)?/g) ?? [],
  );
  expect(named).not.toEqual([]);
  expect(named.filter((target) => !resolves(target))).toEqual([]);
});
