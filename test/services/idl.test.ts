import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { readDeclarations } from "../../src/data/import/declarations.js";
import { avscText } from "../../src/data/import/print.js";
import { parseJson, plainValue, stringNode } from "../../src/schema/json.js";
import { outlineOf, TypeLibrary } from "../../src/schema/parse/library.js";
import { schemaFromJson } from "../../src/schema/parse/parse.js";
import { CORPUS, describeCorpus } from "../support/corpus.js";
import { IDL_FILES } from "./java/idl-files.js";
import { parseWithJava } from "./java/java.js";

const valueOf = (text) => plainValue(parseJson(text, undefined));

/** In the form of Java's answer: what `import` writes for each type, and for the main schema. */
function parseWithAvrolve(file) {
  const { own, imported, main } = readDeclarations(readFileSync(file, "utf8"), file, (path) => path);
  const library = new TypeLibrary([...own, ...imported]);
  const textOf = (json) => avscText(schemaFromJson(json, library), { relativeNames: true });
  const definitions = [...own, ...imported].flatMap((type) => outlineOf(type).definitions);
  const types = definitions.map(({ fullName, json }) => [fullName, textOf(stringNode(fullName, json.location))]);
  return { types: Object.fromEntries(types), main: main && textOf(main) };
}

function valuesOf({ types, main }) {
  const values = Object.entries(types).map(([name, text]) => [name, valueOf(text)]);
  return { types: Object.fromEntries(values), main: main && valueOf(main) };
}

function expectSame(file, javas) {
  expect(javas.error).toBeUndefined();
  expect(valuesOf(parseWithAvrolve(file))).toEqual(valuesOf(javas));
}

const NAMES = Object.keys(IDL_FILES).filter((name) => !name.endsWith(".avsc"));
let folder;
let answers;

beforeAll(() => {
  folder = mkdtempSync(join(tmpdir(), "avrolve-idl-"));
  for (const [name, text] of Object.entries(IDL_FILES)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  answers = parseWithJava(NAMES.map((name) => join(folder, name)));
}, 600_000);
afterAll(() => rmSync(folder, { recursive: true }));

test.each(NAMES)("%s gives what Java gives", (name) => expectSame(join(folder, name), answers[NAMES.indexOf(name)]));

describeCorpus("real IDL", () => {
  // Java refuses an invalid default in these two, which avrolve only reports.
  const REFUSED = ["wip/metadata.avdl", "wip/metadatamethods.avdl"];

  test.each(["collections/ga4gh", "collections/bdg-formats", "reports"])("%s gives what Java gives", (part) => {
    const names = readdirSync(join(CORPUS, part), { recursive: true });
    const files = names
      .filter((name) => name.endsWith(".avdl") && !REFUSED.includes(name))
      .map((name) => join(CORPUS, part, name));
    expect(files).not.toEqual([]);
    parseWithJava(files).forEach((javas, index) => expectSame(files[index], javas));
  });
});
