import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { parseSchema } from "../../src/index.js";
import { encodeDatum, scalarDatum } from "../../src/schema/datum.js";
import { resolveDatum } from "../../src/testing/oracle.js";
import { describeCorpus, notesOf, rowsOf, schemaRowsOf, veniceSchema } from "../support/corpus.js";
import { fromHex, parse, toHex } from "../support/schemas.js";
import { datumOfBytes } from "./support.js";

function answer(reader, writer, hex) {
  const resolved = resolveDatum(reader, writer, datumOfBytes(writer, fromHex(hex)));
  return resolved.kind === "refusal" ? undefined : toHex(encodeDatum(resolved));
}

function importsOf(file) {
  const source = readFileSync(join(__dirname, "../../src", file), "utf8");
  return [...source.matchAll(/(?:from |import\()"(.*?)"/g)].map(([, path]) => path);
}

test("expected values share no code with the plan, the codecs or the checker", () => {
  expect(importsOf("testing/oracle.ts")).toEqual(["../schema/datum.js", "../schema/model.js"]);
  for (const file of ["testing/expected-value.ts", "schema/datum.ts", "schema/model.ts"]) {
    const shared = importsOf(file).filter((path) => /plan|match|compat\/|codec\/|decimal|time|uuid/.test(path));
    expect(shared).toEqual([]);
  }
});

test("a long is rounded to a float once", () => {
  const [float, long] = [parse("float"), parse("long")];
  const read = (value) => resolveDatum(float, long, scalarDatum(long, value)).value;
  expect(read(2n ** 60n + 2n ** 36n + 1n)).toBe(2 ** 60 + 2 ** 37);
  expect(read(2n ** 60n + 2n ** 36n)).toBe(2 ** 60);
  expect(read(-(2n ** 63n))).toBe(-(2 ** 63));
});

test("bytes that are not UTF-8 are refused as a string, which is no break", () => {
  const [string, bytes] = [parse("string"), parse("bytes")];
  const read = (hex) => resolveDatum(string, bytes, scalarDatum(bytes, fromHex(hex)));
  expect(read("efbbbf61").value).toBe("\uFEFFa");
  expect(read("c0")).toMatchObject({ kind: "refusal", isBreak: false });
});

describeCorpus("the resolution rules against Avro Java", () => {
  test("Venice's vectors", () => {
    const rows = rowsOf("venice-vectors.jsonl");
    const wrong = rows.filter(({ protocol, reader, writer, hex, readerHex }) => {
      return answer(veniceSchema(protocol, reader), veniceSchema(protocol, writer), hex) !== readerHex;
    });
    expect([rows.length, wrong]).toEqual([11_034, []]);
  });

  test("the synthetic pairs, but for where avrolve sides with the specification", () => {
    const departures = ["decimal-ignored", "union-by-position", "null-default-as-array", "record-name-unchecked"];
    const rows = schemaRowsOf("pairs.jsonl").filter((row) => {
      return row.hex !== undefined && !notesOf(row).some((note) => departures.includes(note));
    });
    const wrong = rows.filter(
      (row) => answer(parseSchema(row.reader), parseSchema(row.writer), row.hex) !== row.readerHex,
    );
    expect(rows.length).toBeGreaterThan(900);
    expect(wrong.map(({ id }) => id)).toEqual([]);
  });

  test("the reported cases", () => {
    const rows = schemaRowsOf("cases.jsonl").filter(({ id, readerHex }) => readerHex && id !== "deep-recursion");
    const wrong = rows.filter(
      (row) => answer(parseSchema(row.reader), parseSchema(row.writer), row.hex) !== row.readerHex,
    );
    expect(rows.length).toBeGreaterThan(10);
    expect(wrong.map(({ id }) => id)).toEqual([]);
  });
});
