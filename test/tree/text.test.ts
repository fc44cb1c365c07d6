import { readFileSync } from "node:fs";
import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { expect, test } from "@jest/globals";
import { parseSchema } from "../../src/index.js";
import { setPin } from "../../src/tree/config/edit.js";
import { decodeJson, decodeText, TextChunks } from "../../src/tree/files/text.js";
import { fileOf, FIRST, history, SAFE, tree } from "./trees.js";

const ENCODINGS = {
  "UTF-8 with a BOM": (text) => Buffer.from(`\ufeff${text}`),
  CRLF: (text) => Buffer.from(text.replaceAll("\n", "\r\n")),
  "UTF-16LE with a BOM and CRLF": (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le"),
  "UTF-16BE with a BOM": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
};
const SCHEMA =
  '// Größe\n{ "type": "record", "name": "A", "doc": "é 🙂",\n  "fields": [{ "name": "id", "type": "int" },],\n}\n';

test.each(Object.entries(ENCODINGS))("reads a schema, a config and a lock saved as %s", (_name, save) => {
  const app = tree({ "schemas/A/v1/A.avsc": SCHEMA, "avrolve.json": { protocols: "schemas" } });
  app.lockAll();
  const files = ["schemas/A/v1/A.avsc", "avrolve.json", "avrolve.lock"];
  app.write(Object.fromEntries(files.map((file) => [file, save(app.read(file))])));
  expect(app.check()).toEqual([]);
  const [{ schema, locked }] = app.load().protocols[0].versions;
  expect([schema.doc, schema.fields[0].location.line, locked]).toEqual(["é 🙂", 3, true]);
});

test.each(Object.entries(ENCODINGS))("a pin keeps a config saved as %s", (_name, save) => {
  const app = tree({ ...history("A", FIRST, SAFE), "avrolve.json": save('{\n\t"out": "é" // why\n}\n') });
  app.change((transaction, loaded) => setPin(transaction, loaded, "A", 1));
  const expected = '{\n\t"out": "é", // why\n\t"versionOverrides": {\n\t\t"A": 1\n\t}\n}\n';
  expect(readFileSync(app.path("avrolve.json"))).toEqual(save(expected));
});

test.each([
  ["Latin-1", Buffer.from('{\n  "doc": "café au lait" }', "latin1"), /not valid UTF-8.*Windows-1252/, 2, 14],
  ["Latin-1 that starts like U+FFFD", Buffer.from('{ "doc": "naïve" }', "latin1"), /not valid UTF-8/, 1, 13],
  ["half a UTF-16 unit", Buffer.from('\ufeff"int"\n', "utf16le").subarray(0, -1), /not valid UTF-16LE/, 1, 6],
  ["Latin-1 after a true U+FFFD", Buffer.concat([Buffer.from('"\ufffd é '), Buffer.of(0xe9)]), /not valid UTF-8/, 1, 6],
  ["nothing", "", /empty/, 1, 1],
])("names the cause and the place for a file of %s", (_name, bytes, message, line, column) => {
  const expected = { rule: "invalid-schema", message: expect.stringMatching(message), line, column };
  expect(tree({ [fileOf("A", 1)]: bytes }).check()).toMatchObject([expected]);
});

test.each([
  ["UTF-16LE without a mark", Buffer.from(SCHEMA, "utf16le")],
  ["UTF-16BE without a mark", Buffer.from(SCHEMA, "utf16le").swap16()],
  ["UTF-32LE", Buffer.from("fffe00007b000000", "hex")],
  ["UTF-32BE", Buffer.from("0000feff0000007b", "hex")],
])("%s is refused, with what to do", (_name, bytes) => {
  expect(() => decodeText(bytes, "x")).toThrow("UTF-32, or UTF-16 without a byte order mark, save it as UTF-8.");
});

test.each([
  [Buffer.from("Obj\x01"), "x:1:1: The file is an Avro container, not text. Take its schema with `avrolve import`"],
  [gzipSync(SCHEMA), "compressed with gzip"],
  [Buffer.from("PK\x03\x04"), "a zip archive"],
  [Buffer.from("PAR1"), "Parquet"],
  [Buffer.from("1701024100c413", "hex"), "The file is binary, not text."],
  [Buffer.from("0000000007024100", "hex"), "The file is binary, not text."],
])("a binary file is named: %#", (bytes, message) => {
  expect(() => decodeJson(bytes, "x")).toThrow(message);
});

test("noise is called binary", () => {
  for (let seed = 0; seed < 200; seed++) {
    const noise = createHash("shake256", { outputLength: 512 }).update(String(seed)).digest();
    expect(() => decodeText(noise, "x")).toThrow("The file is binary, not text.");
  }
});

test("a container that was read as text is named too", () => {
  expect(() => parseSchema("Obj\x01\x04\x16avro.schema")).toThrow("The file is an Avro container");
});

test.each(["", '"a\x01"', `${SCHEMA}\x1a`, "\ufffd", "PAR1sWOrd"])("%j is text", (text) => {
  expect(decodeText(Buffer.from(text), "x")).toBe(text);
});

test.each(Object.entries(ENCODINGS))("where the chunks of %s end makes no difference", (_name, save) => {
  const bytes = save(`${SCHEMA}\ufffd🙂🙂\ufffd`);
  for (let size = 1; size < 9; size++) {
    const chunks = new TextChunks();
    let text = "";
    for (let at = 0; at < bytes.length; at += size) text += chunks.decode(bytes.subarray(at, at + size));
    text += chunks.decode(undefined);
    expect([text.replaceAll("\r", ""), chunks.problem]).toEqual([`${SCHEMA}\ufffd🙂🙂\ufffd`, undefined]);
  }
});
