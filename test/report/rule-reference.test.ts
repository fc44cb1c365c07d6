import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { RULES } from "../../src/tree/check/rules.js";
import { ROOT } from "../support/project.js";

const reference = readFileSync(join(ROOT, "docs/rules.md"), "utf8");

test("docs/rules.md is fresh; `npm run rule-reference` mends it", () => {
  const script = ["--import", "tsx", "scripts/rule-reference.ts"];
  expect(reference).toBe(execFileSync(process.execPath, script, { cwd: ROOT, encoding: "utf8" }));
});

test("each rule has one heading, whose anchor is its id", () => {
  expect(reference.match(/(?<=^### )[a-z0-9-]+$/gm).sort()).toEqual(Object.keys(RULES).sort());
});
