import { expect, test } from "@jest/globals";
import { compileCodec } from "../../../src/index.js";
import { DistinctKeys, MAX_EXACT_KEYS, MAX_LISTED_KEYS } from "../../../src/stream/push/distinct-keys.js";

const { encode: int } = compileCodec('"int"');
const KINDS = {
  numbers: int,
  names: (number) => Buffer.from(`user-${number}@example.org`),
};

function sketchOf(from, to, keyOf = int) {
  const keys = new DistinctKeys();
  for (let number = from; number < to; number++) keys.add(keyOf(number));
  return keys.sketch();
}

test("one task's keys are counted exactly up to the limit, and estimated beyond it", () => {
  const keys = new DistinctKeys();
  for (let number = 0; number < MAX_EXACT_KEYS + 1000; number++) keys.add(int(number % MAX_EXACT_KEYS));
  expect(DistinctKeys.union([keys.sketch(), sketchOf(0, 0)])).toEqual({ count: MAX_EXACT_KEYS, isExact: true });
  keys.add(int(-1));
  const { count, isExact } = DistinctKeys.union([keys.sketch()]);
  expect([Math.abs(count / MAX_EXACT_KEYS - 1) < 0.03, isExact]).toEqual([true, false]);
  expect(keys.sketch().keyRegisters.length).toBeLessThan(4096);
});

test("small tasks merge exactly", () => {
  const sketches = [sketchOf(0, MAX_LISTED_KEYS), sketchOf(1000, 2000), sketchOf(5, 6)];
  expect(DistinctKeys.union(sketches)).toEqual({ count: 2000, isExact: true });
  expect(DistinctKeys.union([sketchOf(0, 0), sketchOf(0, 0)])).toEqual({ count: 0, isExact: true });
});

test.each(Object.keys(KINDS))("large tasks that share %s merge to within 3%%", (kind) => {
  for (const size of [2000, 8000, 20_000, 100_000]) {
    const parts = [
      [0, 0.7 * size],
      [0.3 * size, size - 100],
      [size - 200, size],
    ];
    const { count, isExact } = DistinctKeys.union(parts.map(([from, to]) => sketchOf(from, to, KINDS[kind])));
    expect([size, Math.abs(count / size - 1) < 0.03, isExact]).toEqual([size, true, false]);
  }
});
