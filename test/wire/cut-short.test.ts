import { expect, test } from "@jest/globals";
import { isCutShort, Reader } from "../../src/wire/reader.js";
import { fromHex, thrownBy } from "../support/schemas.js";

test.each([
  ["a number without its end", "80", (r) => r.long(0), true],
  ["a string without its end", "0661", (r) => r.string(0), true],
  ["a fixed without its end", "01", (r) => r.fixed(0, 2), true],
  ["an array without its items", "06", (r) => r.block(0, 1, 0), true],
  ["a negative length", "01", (r) => r.string(0), false],
  ["a number that is too long", "ffffffff7f", (r) => r.int(0), false],
  ["text that is not UTF-8", "02ff", (r) => r.string(0), false],
])("whether more bytes might mend %s", (_, hex, read, expected) => {
  expect(isCutShort(thrownBy(() => read(new Reader(fromHex(hex), 0, 10, 10))))).toBe(expected);
});
