// The Reader sees 4 KB of its input at a time. Each value here stands at every offset around the first window's end.
import { expect, test } from "@jest/globals";
import { compileCodec } from "../../src/index.js";
import { arrayOf, enumOf, fixedOf, fromHex, mapOf, parse, record } from "../support/schemas.js";

const OFFSETS = [3838, 3839, 3840, 3841, ...Array.from({ length: 20 }, (_, index) => 4080 + index)];
const logical = (type, logicalType) => ({ type, logicalType });
const bytesOf = (length) => Uint8Array.from({ length }, (_, index) => index * 7);

/** Booleans are read in place, so nothing moves the window before the value does. */
function around(type, offset, options) {
  const schema = record("Padded", { before: arrayOf("boolean"), value: type, after: "int" });
  const before = Array(offset - 3).fill(true);
  const head = compileCodec(parse(arrayOf("boolean"))).encode(before);
  return { before, head, codec: compileCodec(parse(schema), options) };
}

test.each([
  ["boolean", true],
  ["int", -(2 ** 31)],
  ["long", -(2n ** 63n)],
  ["long", 3n],
  ["float", 1.5],
  ["double", -0.1],
  ["string", "short and plain"],
  ["string", "é".repeat(55)],
  ["string", "😀".repeat(3000)],
  ...[0, 10, 4094, 4095, 4096, 9000].map((length) => ["bytes", bytesOf(length)]),
  [fixedOf("Large", 5000), bytesOf(5000)],
  [enumOf("Side", ["A", "B"]), "B"],
  [["null", "int"], 7],
  [["null", "int", "string"], { type: "int", value: 7 }],
  [arrayOf("int"), []],
  [arrayOf("long"), Array.from({ length: 3000 }, (_, index) => 2n ** BigInt(index % 63))],
  [mapOf("null"), new Map([["key", null]])],
  [logical("long", "timestamp-millis"), new Date(1e12)],
  [logical("bytes", "big-decimal"), "-12.50"],
  [logical("bytes", "big-decimal"), "9".repeat(12_000)],
  [fixedOf("Span", 12, { logicalType: "duration" }), { months: 1, days: 2, millis: 2 ** 32 - 1 }],
])("case %#: %j is read and skipped across the window's end", (type, value) => {
  for (const offset of OFFSETS) {
    const { before, codec } = around(type, offset);
    const bytes = codec.encode({ before, value, after: 300 });
    const decoded = codec.decode(bytes);
    expect([decoded.before.length, decoded.after]).toEqual([before.length, 300]);
    expect(Buffer.compare(codec.encode(decoded), bytes)).toBe(0);
    const writer = parse(record("Padded", { before: arrayOf("boolean"), value: type, after: "int" }));
    expect(compileCodec(parse(record("Padded", { after: "int" })), { writer }).decode(bytes)).toEqual({ after: 300 });
  }
});

test.each([
  ["boolean", "02", /0 or 1/],
  ["boolean", "ff", /0 or 1/],
  ["boolean", "", /ends too soon/],
  ["int", "ffffffff7f00", /does not fit/],
  ["int", "ffff", /ends too soon/],
  ["long", "ffffffffffffffffff0200", /does not fit/],
  ["long", "ffffffffffffffffff", /ends too soon/],
  ["long", "feffffffffffffff7f00", /too large for a number/, { longs: "number" }],
  ["double", "00000000000000", /ends too soon/],
  ["string", `14${"c3".repeat(10)}00`, /not UTF-8/],
  ["string", `904e${"c3".repeat(5000)}00`, /not UTF-8/],
  ["string", "14616161", /length is 10/],
  [enumOf("Side", ["A", "B"]), "800100", /no symbol number 64/],
  [["null", "int"], "800100", /no branch number 64/],
  [arrayOf("int"), "800100", /count is 64/],
  [logical("long", "timestamp-millis"), "feffffffffffffff7f00", /too far off/],
  [logical("bytes", "big-decimal"), "080201000000", /not a big-decimal/],
])("case %#: a bad %j is reported at its offset in the input", (type, hex, message, options = {}) => {
  for (const offset of OFFSETS) {
    const { head, codec } = around(type, offset, options);
    const expected = expect.objectContaining({ path: "value", offset, message: expect.stringMatching(message) });
    expect(() => codec.decode(Buffer.concat([head, fromHex(hex)]))).toThrow(expected);
  }
});

test("a block that states its size is read, though it is larger than the window", () => {
  const { encode } = compileCodec('"long"');
  const bytes = Buffer.concat([encode(-5000n), encode(5000n), Buffer.alloc(5000, 2), encode(0n)]);
  expect(compileCodec(parse(arrayOf("int"))).decode(bytes)).toEqual(Array(5000).fill(1));
});
