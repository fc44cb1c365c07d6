import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { setPin } from "../../src/tree/config/edit.js";
import { fileOf, FIRST, history, SAFE, tree } from "./trees.js";

const ENCODINGS = {
  "UTF-8 with a BOM": (text) => Buffer.from(`\ufeff${text}`),
  CRLF: (text) => Buffer.from(text.replaceAll("\n", "\r\n")),
  "UTF-16LE": (text) => Buffer.from(text, "utf16le"),
  "UTF-16LE with a BOM and CRLF": (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le"),
  "UTF-16BE": (text) => Buffer.from(text, "utf16le").swap16(),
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
  ["UTF-32", Buffer.from("fffe00007b000000", "hex"), /UTF-32/, 1, 1],
  ["nothing", "", /empty/, 1, 1],
])("names the cause and the place for a file of %s", (_name, bytes, message, line, column) => {
  const expected = { rule: "invalid-schema", message: expect.stringMatching(message), line, column };
  expect(tree({ [fileOf("A", 1)]: bytes }).check()).toMatchObject([expected]);
});
