import { expect, test } from "@jest/globals";
import { compileCodec, parseSchema } from "../../src/index.js";
import { describeCorpus, notesOf, rowsOf, schemaRowsOf, veniceSchema } from "../support/corpus.js";
import { outcomeOf } from "../support/outcome.js";

const WRONG_IN_JAVA = ["union-by-position", "null-default-as-array"];
const REFUSED_BY_DESIGN = ["record-name-unchecked", "decimal-ignored"];

describeCorpus("compileCodec on the corpus", () => {
  test("agrees with every Venice vector", () => {
    const codecs = new Map();
    const rows = rowsOf("venice-vectors.jsonl");
    const wrong = rows.filter(({ protocol, reader, writer, hex, readerHex }) => {
      const codecOf = (from) => {
        const key = `${protocol} ${reader} ${from}`;
        const options = { writer: veniceSchema(protocol, from) };
        if (!codecs.has(key)) codecs.set(key, compileCodec(veniceSchema(protocol, reader), options));
        return codecs.get(key);
      };
      return outcomeOf(codecOf(writer).decode, codecOf(reader).encode, hex) !== (readerHex ?? "DecodeError");
    });
    expect(rows.length).toBeGreaterThan(11_000);
    expect(wrong.slice(0, 3)).toEqual([]);
  });

  test("agrees with every pair", () => {
    const rows = schemaRowsOf("pairs.jsonl").filter(({ hex }) => hex !== undefined);
    const wrong = rows.filter((row) => {
      const [{ reader, writer, hex, readerHex }, notes] = [row, notesOf(row)];
      const { decode, encode } = compileCodec(reader, { writer, logicalTypes: "raw" });
      const outcome = outcomeOf(decode, encode, hex);
      if (notes.some((note) => REFUSED_BY_DESIGN.includes(note))) return outcome !== "DecodeError";
      if (notes.some((note) => WRONG_IN_JAVA.includes(note))) return outcome === "DecodeError";
      return outcome !== (readerHex ?? "DecodeError");
    });
    expect(rows.length).toBeGreaterThan(750);
    expect(wrong.map(({ id, notes }) => `${id} ${notes}`)).toEqual([]);
  });

  test("gives back each pair's datum through the converted logical types", () => {
    const rows = schemaRowsOf("pairs.jsonl").filter(({ hex }) => hex !== undefined);
    const wrong = rows.filter(({ writer, hex }) => {
      const { decode, encode } = compileCodec(writer);
      return outcomeOf(decode, encode, hex) !== hex;
    });
    expect(wrong.map(({ id }) => id)).toEqual([]);
  });

  test("agrees with every case", () => {
    const rows = schemaRowsOf("cases.jsonl").filter(({ hex }) => hex !== undefined);
    const wrong = rows.filter(({ id, reader, writer, hex, readerHex, expect: expected }) => {
      const { decode, encode } = compileCodec(parseSchema(reader), { writer: parseSchema(writer) });
      const isRefused = expected === "decode-error" || id === "decimal-scale" || id === "record-renamed";
      return outcomeOf(decode, encode, hex) !== (isRefused ? "DecodeError" : (readerHex ?? "DecodeError"));
    });
    expect(rows.length).toBeGreaterThan(30);
    expect(wrong.map(({ id }) => id)).toEqual([]);
  });
});
