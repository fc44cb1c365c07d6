import { expect, test } from "@jest/globals";
import { compileCodec, EncodeError } from "../../src/index.js";

const codec = compileCodec('"string"');

function loseSlab() {
  const message = codec.encode("sent");
  new ReadableStream({ type: "bytes", start: (controller) => controller.enqueue(message) });
  expect(message).toHaveLength(0);
}

test.each([0, 2, 5, 60, 200, 70_000])("%i characters encode after a byte stream took the slab", (length) => {
  const text = "a".repeat(length);
  loseSlab();
  expect(codec.decode(codec.encode(text))).toBe(text);
});

test("a bad value is still named after a byte stream took the slab", () => {
  loseSlab();
  expect(() => codec.encode(1)).toThrow(EncodeError);
});
