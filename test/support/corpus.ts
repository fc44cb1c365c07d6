import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe } from "@jest/globals";
import { parseSchema } from "../../src/index.js";
import { member, parseJson, printJson } from "../../src/schema/json.js";

export const CORPUS = resolve(__dirname, "../../../shared/corpus");
export const VENICE = join(CORPUS, "venice");
export const hasCorpus = existsSync(CORPUS);

/** Read the corpus inside tests or `beforeAll` only: jest runs the body of a skipped `describe` too. */
export function describeCorpus(title, body) {
  if (hasCorpus) return describe(title, body);
  process.stderr.write(`Skipped, as ../shared/corpus is absent: ${title}\n`);
  return describe.skip(title, body);
}

const linesOf = (file) => readFileSync(join(CORPUS, file), "utf8").trim().split("\n");

export const rowsOf = (file) => linesOf(file).map((line) => JSON.parse(line));

/** With `reader` and `writer` as text, since JSON.parse would round their defaults. */
export function schemaRowsOf(file) {
  return linesOf(file).map((line) => {
    const json = parseJson(line, file);
    const [reader, writer] = ["reader", "writer"].map((key) => printJson(member(json, key)));
    return { ...JSON.parse(line), reader, writer };
  });
}

/** Whether a row's decimals, which Java ignores, are read here: the scale is the same, and the precision grows. */
export function widensDecimal({ change, reader, writer }) {
  const digitsIn = (text) =>
    [...text.matchAll(/"precision":(\d+)/g)].reduce((sum, [, count]) => sum + Number(count), 0);
  return change === "decimal-precision-change" && digitsIn(reader) > digitsIn(writer);
}

/** A row's notes on where Java differs from avrolve. */
export const notesOf = (row) => (row.notes ?? []).filter((note) => note !== "decimal-ignored" || !widensDecimal(row));

export function veniceProtocols() {
  const folders = readdirSync(VENICE, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return folders.map((entry) => entry.name);
}

export function veniceVersions(protocol) {
  const numbers = readdirSync(join(VENICE, protocol)).map((folder) => Number(folder.slice(1)));
  return numbers.sort((a, b) => a - b);
}

const parsed = new Map();

export function veniceSchema(protocol, version) {
  const file = join(VENICE, protocol, `v${version}`, `${protocol}.avsc`);
  if (!parsed.has(file)) parsed.set(file, parseSchema(readFileSync(file, "utf8"), { file }));
  return parsed.get(file);
}
