// Draws and shrinks the values of each scalar type.
import type { Random } from "fast-check";
import { definitionOf } from "../schema/logical-type.js";
import type { FixedSchema, PrimitiveSchema, Scalar, ScalarDatum } from "../schema/model.js";
import type { ValueOptions } from "../wire/codec.js";
import { bytesOf, MAX_DATE_MILLIS, signedOf } from "./expected-value.js";

export interface Domain<T = Scalar> {
  /** A `portable` value can be read under any promotion and any option: bytes are UTF-8, and a long fits a Date. */
  draw(random: Random, portable: boolean): T;
  /** Returns values that are simpler than this one, the simplest first. */
  simpler(value: T): Iterable<T>;
}

export function pick<T>(random: Random, among: readonly T[]): T {
  return among[random.nextInt(0, among.length - 1)]!;
}

export function oneIn(random: Random, count: number): boolean {
  return random.nextInt(1, count) === 1;
}

function mapped<A, B>(domain: Domain<A>, to: (value: A) => B, from: (value: B) => A): Domain<B> {
  return {
    draw: (random, portable) => to(domain.draw(random, portable)),
    simpler: (value) => Array.from(domain.simpler(from(value)), to),
  };
}

function choice<T>(values: readonly T[]): Domain<T> {
  return {
    draw: (random) => pick(random, values),
    simpler: (value) => values.slice(0, values.indexOf(value)),
  };
}

/**
 * Draws whole numbers evenly by magnitude. It favours powers of two, where a varint grows and floats start to round.
 */
function whole(min: bigint, max: bigint, portableDomain?: Domain<bigint>): Domain<bigint> {
  const bits = max.toString(2).length;
  const edges = [0n, 1n, -1n, min, max];
  return {
    draw(random, portable) {
      if (portable && portableDomain) return portableDomain.draw(random, false);
      const power = 1n << BigInt(random.nextInt(0, bits));
      let value: bigint;
      if (oneIn(random, 4)) value = pick(random, edges);
      else if (oneIn(random, 3)) value = (power + pick(random, [-1n, 0n, 1n, (power >> 24n) + 1n])) * sign(random);
      else value = random.nextBigInt(-power, power);
      if (value < min) value = min < 0n ? min : -value;
      return value > max ? max : value;
    },
    *simpler(value) {
      for (let step = value; step !== 0n; step /= 2n) yield value - step;
    },
  };
}

function sign(random: Random): bigint {
  return oneIn(random, 2) ? 1n : -1n;
}

const INT = whole(-(2n ** 31n), 2n ** 31n - 1n);
const DATE_MILLIS = whole(-MAX_DATE_MILLIS, MAX_DATE_MILLIS);
const SAFE_LONG = whole(1n - 2n ** 53n, 2n ** 53n - 1n, DATE_MILLIS);
const LONG = whole(-(2n ** 63n), 2n ** 63n - 1n, DATE_MILLIS);

function floating(round: (value: number) => number, least: number, most: number): Domain<number> {
  const edges = [0, -0, NaN, Infinity, -Infinity, least, -least, most, -most, 1, -1, 0.1];
  return {
    draw(random) {
      if (oneIn(random, 3)) return round(pick(random, edges));
      const exponent = oneIn(random, 2)
        ? random.nextInt(0, 20)
        : random.nextInt(Math.round(Math.log2(least)), Math.round(Math.log2(most)) - 1);
      return round((Number(random.nextBigInt(-(2n ** 53n), 2n ** 53n)) / 2 ** 53) * 2 ** exponent);
    },
    *simpler(value) {
      if (Object.is(value, 0)) return;
      yield 0;
      if (value !== 1 && value !== 0) yield 1;
      if (Math.abs(value) > 1 && Number.isFinite(value) && !Number.isInteger(value)) yield Math.trunc(value);
    },
  };
}

/** Yields the start and length of each half of a list, then of each quarter, and so on down to single items. */
export function* chunks(length: number): Iterable<readonly [start: number, count: number]> {
  for (let count = length >> 1; count > 0; count >>= 1) {
    for (let start = 0; start < length; start += count) yield [start, count];
  }
}

function* shorter<T>(items: readonly T[]): Iterable<T[]> {
  if (items.length > 0) yield [];
  for (const [start, count] of chunks(items.length)) yield items.toSpliced(start, count);
}

/** Lengths are mostly short. Now and then one is around 64, where it takes a second byte, or far above that. */
function drawLength(random: Random): number {
  if (!oneIn(random, 16)) return random.nextInt(0, 12);
  return oneIn(random, 4) ? random.nextInt(0, 300) : random.nextInt(62, 66);
}

const WORDS = ["", "__proto__", "constructor", "0", "7", "\0", "\uFEFF", "\uFFFD", "😀", "\u{10FFFF}", '"\\\n'];
/** There is one range for each length in UTF-8, with the surrogates left out. */
const CODE_POINTS = [
  [0, 0x7f],
  [0x80, 0x7ff],
  [0x800, 0xd7ff],
  [0xe000, 0xffff],
  [0x10000, 0x10ffff],
] as const;

export const TEXT: Domain<string> = {
  draw(random) {
    if (oneIn(random, 5)) return pick(random, WORDS);
    const isPlain = oneIn(random, 2);
    const points = Array.from({ length: drawLength(random) }, () => {
      const [low, high] = isPlain || oneIn(random, 2) ? [0x61, 0x7a] : pick(random, CODE_POINTS);
      return random.nextInt(low, high);
    });
    return String.fromCodePoint(...points);
  },
  *simpler(value) {
    for (const characters of shorter(Array.from(value))) yield characters.join("");
    const plain = value.replace(/./gsu, "a");
    if (plain !== value) yield plain;
  },
};

function drawBytes(random: Random, length: number): Uint8Array {
  if (oneIn(random, 8)) return new Uint8Array(length).fill(pick(random, [0, 0x80, 0xff]));
  return new Uint8Array(length).map(() => random.nextInt(0, 255));
}

const UTF8 = mapped(
  TEXT,
  (text) => Uint8Array.from(new TextEncoder().encode(text)),
  (bytes) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes),
);

const BYTES: Domain<Uint8Array> = {
  draw: (random, portable) => (portable ? UTF8.draw(random, portable) : drawBytes(random, drawLength(random))),
  simpler: (value) => Array.from(shorter([...value]), (bytes) => Uint8Array.from(bytes)),
};

function fixed(size: number): Domain<Uint8Array> {
  return { draw: (random) => drawBytes(random, size), simpler: () => [] };
}

const MAX_DECIMAL_DIGITS = 200;

function decimal(precision: number, size?: number): Domain<Uint8Array> {
  const most = 10n ** BigInt(Math.min(precision, MAX_DECIMAL_DIGITS)) - 1n;
  return mapped(whole(-most, most), (unscaled) => bytesOf(unscaled, size), signedOf);
}

/** Returns the values that the type's logical type allows, or undefined if it allows all. */
function validValues(schema: PrimitiveSchema | FixedSchema, options: ValueOptions): Domain | undefined {
  const valid = definitionOf(schema)?.valid;
  switch (valid?.kind) {
    case undefined:
    case "all":
      return undefined;
    case "range": {
      if (valid.ifConverted && options.logicalTypes === "raw") return undefined;
      const range = whole(valid.min, valid.max);
      return schema.type === "int" ? mapped(range, Number, BigInt) : range;
    }
    case "digits":
      return decimal(valid.precision, schema.type === "fixed" ? schema.size : undefined);
    case "made":
      return { draw: (random) => valid.make((count) => random.nextInt(0, count - 1)), simpler: () => [] };
  }
}

export function domainOf(schema: ScalarDatum["schema"], options: ValueOptions): Domain {
  if (schema.type === "enum") return choice(schema.symbols);
  const valid = validValues(schema, options);
  if (valid) return valid;
  switch (schema.type) {
    case "null":
      return choice([null]);
    case "boolean":
      return choice([false, true]);
    case "int":
      return mapped(INT, Number, BigInt);
    case "long":
      return options.longs === "number" ? SAFE_LONG : LONG;
    case "float":
      return floating(Math.fround, 2 ** -149, (2 - 2 ** -23) * 2 ** 127);
    case "double":
      return floating(Number, Number.MIN_VALUE, Number.MAX_VALUE);
    case "string":
      return TEXT;
    case "bytes":
      return BYTES;
    case "fixed":
      return fixed(schema.size);
  }
}
