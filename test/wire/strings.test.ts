import { isUtf8 } from "node:buffer";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { compileCodec } from "../../src/index.js";
import { decodeWideText, SCRATCH_START } from "../../src/wire/text.js";
import { arrayOf, parse } from "../support/schemas.js";

const asBytes = compileCodec(parse(arrayOf("bytes")));
const asStrings = compileCodec(parse(arrayOf("string")));
const strict = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

function attempt(action) {
  try {
    return action();
  } catch {
    return "refused";
  }
}

test("a cached string is never given for other bytes", () => {
  for (let length = 1; length <= 125; length++) {
    for (const filler of [0, 0x61]) {
      const usual = Buffer.alloc(length, filler);
      // Enough near misses that some share the usual one's slot.
      for (let position = 0; position < length; position++) {
        for (const byte of [1, 0x7f, 0x80]) {
          const other = Buffer.from(usual).fill(byte, position, position + 1);
          const list = [usual, usual, usual, other, other, other, usual, usual, usual];
          const expected = attempt(() => list.map((bytes) => strict.decode(bytes)).join());
          if (attempt(() => asStrings.decode(asBytes.encode(list)).join()) !== expected) {
            throw new Error(`Wrong for ${other.toString("hex")}.`);
          }
        }
      }
    }
  }
  expect(asStrings.decode(asBytes.encode([Buffer.alloc(9)]))).toEqual(["\0".repeat(9)]);
});

test("strings that repeat, in messages of any size, are read as they were written", () => {
  const pool = fc.array(fc.string({ unit: fc.constantFrom("a", "b", "\0", "é", "😀"), maxLength: 130, size: "max" }), {
    minLength: 1,
  });
  const picks = fc.array(fc.nat(), { maxLength: 400, size: "max" });
  const property = fc.property(pool, picks, (strings, indexes) => {
    const list = indexes.map((index) => strings[index % strings.length]);
    const bytes = asStrings.encode(list);
    expect(bytes).toEqual(asBytes.encode(list.map((text) => Buffer.from(text))));
    expect(asStrings.decode(bytes)).toEqual(list);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test("strings that never repeat, and so go round the cache, are read as they were written", () => {
  for (let round = 0; round < 300; round++) {
    const list = Array.from({ length: round }, (_, i) => `${round}:${i}`.padEnd((i * 7) % 130, i % 9 ? "a" : "é"));
    expect(asStrings.decode(asStrings.encode(list)).join()).toBe(list.join());
    expect(() => asStrings.decode(asBytes.encode([Buffer.from([...Array(round % 20).fill(97), 128])]))).toThrow(
      /UTF-8/,
    );
  }
});

test("strings that come again are written as they were the first time, before and after the cache is emptied", () => {
  const texts = Array.from({ length: 6000 }, (_, i) =>
    `${i}`.padEnd(i % 110, ["a", "\0", "\x7f", "é", "\uffff"][i % 5]),
  );
  const expected = asBytes.encode(texts.flatMap((text) => Array(20).fill(Buffer.from(text))));
  expect(Buffer.compare(asStrings.encode(texts.flatMap((text) => Array(20).fill(text))), expected)).toBe(0);
  for (const text of ["__proto__", "12345678", "𐍈".repeat(9)]) {
    expect(asStrings.decode(asStrings.encode(Array(400).fill(text)))).toEqual(Array(400).fill(text));
  }
  for (let round = 0; round < 400; round++) expect(() => asStrings.encode(["a lone \ud800"])).toThrow(/surrogate/);
});

test("a kept string is not written from a place that a later one has taken", () => {
  // Of 300 bytes each, so that they fill the cache twice. Each comes often enough to be kept.
  const texts = Array.from({ length: 2000 }, (_, i) => String.fromCharCode(0x4e00 + i).repeat(100));
  const isWrong = (text, times) =>
    !asBytes.encode(Array(times).fill(Buffer.from(text))).equals(asStrings.encode(Array(times).fill(text)));
  expect(texts.filter((text, i) => isWrong(text, 80) || isWrong(texts[i >> 1], 20) || isWrong(texts[0], 20))).toEqual(
    [],
  );
});

test("the decoder for text beyond ASCII takes exactly what the strict one does", () => {
  const edges = [0, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xff];
  const wrong = [];
  const window = new Uint8Array(SCRATCH_START + 100);
  const check = (...bytes) => {
    // What follows the end would complete any character.
    window.set([...bytes, 0x80, 0x80, 0x80]);
    const text = decodeWideText(window, new DataView(window.buffer), 0, bytes.length);
    const expected = isUtf8(Buffer.from(bytes)) ? Buffer.from(bytes).toString() : undefined;
    if (text !== expected) wrong.push(Buffer.from(bytes).toString("hex"));
  };
  for (let first = 0x7f; first < 256; first++) {
    check(first);
    for (const second of edges) {
      check(first, second);
      for (const third of edges) {
        check(first, second, third);
        for (const fourth of [0x7f, 0x80, 0xbf, 0xc0]) check(first, second, third, fourth);
      }
    }
  }
  expect(wrong.slice(0, 5)).toEqual([]);
});

test("short text of any width is written as UTF-8, behind a size of one byte or two", () => {
  const unit = fc.constantFrom("a", "\x7f", "\x80", "\u07ff", "\u0800", "\ud7ff", "\ue000", "\uffff", "😀");
  const property = fc.property(fc.string({ unit, maxLength: 50, size: "max" }), (text) => {
    expect(Buffer.compare(asStrings.encode([text]), asBytes.encode([Buffer.from(text)]))).toBe(0);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
