import { crc32 as zlibCrc32 } from "node:zlib";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { crc32 } from "../../../src/stream/bytes.js";

test("the checksum is zlib's, at every length", () => {
  const bytes = fc.uint8Array({ minLength: 6, maxLength: 300, size: "max" });
  const property = fc.property(bytes, fc.integer({ min: 0, max: 2 ** 32 - 1 }), fc.nat(6), (data, initial, start) => {
    expect(crc32(data, initial, start)).toBe(zlibCrc32(data.subarray(start), initial));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
