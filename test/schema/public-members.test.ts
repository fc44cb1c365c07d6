import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import ts from "typescript";
import { ROOT } from "../support/project.js";

const read = (file) => readFileSync(join(ROOT, file), "utf8");

test("the shipped type of a schema declares just the members that the docs promise", () => {
  const compilerOptions = { stripInternal: true, removeComments: true };
  const { outputText } = ts.transpileDeclaration(read("src/schema/model.ts"), { compilerOptions });
  const declared = outputText.match(/(?<=readonly )\w+(?=\??:)/g);
  const table = /These members are public.*\n\n((?:\|.*\n)+)/.exec(read("docs/schemas.md"))[1];
  const promised = table.match(/(?<=`)\w+(?=`)/g);
  expect(new Set([...declared, "file", "line", "column"])).toEqual(new Set(promised));
});
