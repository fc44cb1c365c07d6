import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { expect, test } from "@jest/globals";
import { isBinary, refuseBinary } from "../../src/schema/binary-file.js";
import { parseSchema } from "../../src/schema/parse.js";

const TEXT = '{ "type": "string", "doc": "déjà vu" }';
const noise = (seed) => createHash("shake256", { outputLength: 512 }).update(String(seed)).digest();

test.each([
  [Buffer.from("Obj\x01"), "x:1:1: The file is an Avro container, not text. Take its schema with `avrolve import`"],
  [gzipSync(TEXT), "compressed with gzip"],
  [Buffer.from("PK\x03\x04"), "a zip archive"],
  [Buffer.from("PAR1"), "Parquet"],
  [Buffer.from("1701024100c413", "hex"), "The file is binary, not text."],
  [Buffer.from("0000000007024100", "hex"), "The file is binary, not text."],
])("a binary file is named: %#", (bytes, message) => {
  expect(() => refuseBinary(bytes, "x")).toThrow(message);
});

test("noise is binary", () => {
  expect(Array.from({ length: 200 }, (_, seed) => noise(seed)).filter((bytes) => !isBinary(bytes))).toEqual([]);
});

test("text is not, whatever its encoding and with a stray control character", () => {
  const wide = [TEXT, `\ufeff${TEXT}`, `\n${TEXT}`, "1"].map((text) => Buffer.from(text, "utf16le"));
  const narrow = ["", TEXT, '"a\x01"', `${TEXT}\x1a`].map((text) => Buffer.from(text, "latin1"));
  expect([...wide, ...wide.map((bytes) => Buffer.from(bytes).swap16()), ...narrow].filter(isBinary)).toEqual([]);
});

test("a container that was read as text is named too", () => {
  expect(() => parseSchema("Obj\x01\x04\x16avro.schema")).toThrow("The file is an Avro container");
});
