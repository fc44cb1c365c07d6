// A decimal's bytes are its unscaled value in big-endian two's complement.
import { mismatch, refuse, reject } from "../fault.js";
import { toHex } from "../hex.js";
import { charCodeAt } from "../native.js";
import type { Reader } from "../reader.js";
import { writeBytes, writeFixed } from "../scalars.js";
import type { Writer } from "../writer.js";

/** Past this many leading zeros a decimal is printed with an exponent, so that a scale cannot inflate the text. */
export const MAX_ZEROS = 100;
/** A number holds this many digits exactly, and is much faster than a bigint. */
const SAFE_DIGITS = 15;

/** This holds the million digits of the greatest precision. Converting to digits takes more than linear time. */
const MAX_BYTES = 524_288;

function requireShort(size: number): void {
  if (size > MAX_BYTES) refuse(`a decimal of at most ${MAX_BYTES} bytes`, `one of ${size}`, "LIMIT_EXCEEDED");
}

/** Reads two's complement as a number. The result is exact below 2^52, and at least 2^52 in magnitude otherwise. */
function numberOf(bytes: Uint8Array, start: number, end: number): number {
  let number = start < end && bytes[start]! > 127 ? -1 : 0;
  for (let i = start; i < end; i++) number = number * 256 + bytes[i]!;
  return number;
}

function unscaledOf(bytes: Uint8Array): number | bigint {
  const number = numberOf(bytes, 0, bytes.length);
  if (Math.abs(number) < 2 ** 52) return number;
  requireShort(bytes.length);
  return BigInt.asIntN(bytes.length * 8, BigInt(`0x${toHex(bytes)}`));
}

/** One reusable list of character codes for each length of text. */
const codeLists = /* @__PURE__ */ Array.from({ length: 19 }, (_, length) => Array<number>(length).fill(0));

/** Formats a decimal of at most SAFE_DIGITS digits. It makes one string, where joining the parts would make five. */
function shortText(unscaled: number, scale: number): string {
  let rest = Math.abs(unscaled);
  let digits = 1;
  for (let bound = 10; bound <= rest; bound *= 10) digits++;
  const first = unscaled < 0 ? 1 : 0;
  const length = first + Math.max(digits, scale + 1) + (scale > 0 ? 1 : 0);
  const codes = codeLists[length]!;
  const point = scale > 0 ? length - scale - 1 : -1;
  codes[0] = 45;
  for (let i = length - 1; i >= first; i--) {
    const higher = i === point ? rest : Math.floor(rest / 10);
    codes[i] = i === point ? 46 : (48 + rest - higher * 10) | 0;
    rest = higher;
  }
  return String.fromCharCode(...codes);
}

export function decimalText(bytes: Uint8Array, scale: number): string {
  const unscaled = unscaledOf(bytes);
  const sign = unscaled < 0 ? "-" : "";
  const digits = String(sign ? -unscaled : unscaled);
  if (scale === 0) return sign + digits;
  if (scale < 0 || scale > digits.length + MAX_ZEROS) return `${sign}${digits}e${-scale}`;
  if (scale >= digits.length) return `${sign}0.${digits.padStart(scale, "0")}`;
  return `${sign}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** Splits decimal text into its parts. `digits` has no leading zeros, so it is empty for zero. */
export function parseDecimal(value: unknown): { sign: string; digits: string; scale: number } {
  const parts = typeof value === "string" ? /^([+-]?)(\d+)(?:\.(\d+))?(?:e([+-]?\d+))?$/i.exec(value) : null;
  const [, sign = "", whole = "", fraction = "", exponent = 0] = parts ?? [];
  const scale = fraction.length - Number(exponent);
  if (!parts || (scale | 0) !== scale) throw mismatch('a decimal as a string, such as "12.50"', value);
  return { sign, digits: (whole + fraction).replace(/^0+/, ""), scale };
}

/**
 * The fast path for short text, such as "-12.50", that fits the precision and has exactly `scale` digits after the
 * point. Returns the unscaled value, or NaN for any other input.
 */
function plainUnscaled(text: unknown, precision: number, scale: number): number {
  if (typeof text !== "string") return NaN;
  const { length } = text;
  if (length === 0 || length > SAFE_DIGITS) return NaN;
  const first = charCodeAt.call(text, 0) === 45 ? 1 : 0;
  const point = scale > 0 ? length - scale - 1 : length;
  if (point <= first || point - first + scale > precision) return NaN;
  let unscaled = 0;
  for (let i = first; i < length; i++) {
    const digit = charCodeAt.call(text, i) - 48;
    // The character code of "." is two below that of "0".
    if (i === point ? digit !== -2 : digit < 0 || digit > 9) return NaN;
    if (i !== point) unscaled = unscaled * 10 + digit;
  }
  return first === 1 ? -unscaled : unscaled;
}

function putNumber({ out }: Writer, p: number, unscaled: number, size: number): number {
  for (let i = size - 1; i >= 0; i--, unscaled = Math.floor(unscaled / 256)) out[p + i] = unscaled;
  return p + size;
}

/** Encodes an unscaled value in `size` bytes, or else in as few as possible. */
function twosComplement(unscaled: bigint, size?: number): Uint8Array {
  const bytes = new Uint8Array(size ?? ((unscaled < 0n ? ~unscaled : unscaled).toString(2).length >> 3) + 1);
  if (size === undefined) requireShort(bytes.length);
  const hex = BigInt.asUintN(bytes.length * 8, unscaled).toString(16);
  for (let i = bytes.length - 1, end = hex.length; end > 0; i--, end -= 2) {
    bytes[i] = parseInt(hex.substring(end - 2, end), 16);
  }
  return bytes;
}

export function decimalBytes(value: unknown, precision: number, scale: number, size?: number): Uint8Array {
  const parsed = parseDecimal(value);
  const length = parsed.digits ? parsed.digits.length + scale - parsed.scale : 0;
  if (length > precision || /[1-9]/.test(parsed.digits.slice(Math.max(length, 0)))) {
    throw mismatch(`a decimal of at most ${precision - scale} digits before the point and ${scale} after`, value);
  }
  return twosComplement(BigInt(`${parsed.sign}0${parsed.digits.padEnd(length, "0").slice(0, length)}`), size);
}

/** Formats the decimal whose bytes begin at `start`, which `r.sized` or `r.take` has just returned. */
function decimalAt(r: Reader, start: number, scale: number): string {
  const unscaled = start >= 0 && scale <= SAFE_DIGITS ? numberOf(r.window, start, r.pos) : NaN;
  return Math.abs(unscaled) < 10 ** SAFE_DIGITS ? shortText(unscaled, scale) : decimalText(r.content(start), scale);
}

export function readDecimal(r: Reader, p: number, scale: number): string {
  return decimalAt(r, r.sized(p), scale);
}

export function readFixedDecimal(r: Reader, p: number, scale: number, size: number): string {
  return decimalAt(r, r.take(p, size), scale);
}

export function writeDecimal(w: Writer, p: number, value: unknown, precision: number, scale: number): number {
  const unscaled = plainUnscaled(value, precision, scale);
  if (Number.isNaN(unscaled)) return writeBytes(w, p, decimalBytes(value, precision, scale));
  let size = 1;
  for (let bound = 128; unscaled >= bound || unscaled < -bound; bound *= 256) size++;
  return putNumber(w, w.varint(w.room(p, 1 + size), size), unscaled, size);
}

export function writeFixedDecimal(
  w: Writer,
  p: number,
  value: unknown,
  precision: number,
  scale: number,
  size: number,
): number {
  const unscaled = plainUnscaled(value, precision, scale);
  if (Number.isNaN(unscaled)) return writeFixed(w, p, decimalBytes(value, precision, scale, size), size);
  return putNumber(w, w.room(p, size), unscaled, size);
}

/** A big-decimal is bytes that hold the unscaled value, as bytes, and then the scale, as an int. */
function parseBigDecimal(bytes: Uint8Array): string | undefined {
  let at = 0;
  const nextInt = (): number => {
    for (let bits = 0, shift = 0; shift < 32 && at < bytes.length; shift += 7) {
      const byte = bytes[at++]!;
      bits |= (byte & 127) << shift;
      if (byte < (shift < 28 ? 128 : 16)) return (bits >>> 1) ^ -(bits & 1);
    }
    return NaN;
  };
  const size = nextInt();
  const unscaled = bytes.subarray(at, at + size);
  at += size;
  const scale = size >= 0 ? nextInt() : NaN;
  return Number.isNaN(scale) || at !== bytes.length ? undefined : decimalText(unscaled, scale);
}

export function bigDecimalText(bytes: Uint8Array): string {
  return parseBigDecimal(bytes) ?? reject("a big-decimal", bytes);
}

function intBytes(value: number): number[] {
  const bytes: number[] = [];
  let bits = (value << 1) ^ (value >> 31);
  for (; bits & ~127; bits >>>= 7) bytes.push((bits & 127) | 128);
  return [...bytes, bits];
}

/** A decimal that carries its own scale, as Debezium's VariableScaleDecimal does. */
export type Scaled = { scale: number; value: Uint8Array };

export function scaledText({ scale, value }: Scaled): string {
  return decimalText(value, scale);
}

export function scaledBytes(text: unknown): Scaled {
  const { sign, digits, scale } = parseDecimal(text);
  return { scale, value: twosComplement(BigInt(`${sign}0${digits}`)) };
}

export function bigDecimalBytes(value: unknown): Uint8Array {
  const { scale, value: unscaled } = scaledBytes(value);
  return new Uint8Array([...intBytes(unscaled.length), ...unscaled, ...intBytes(scale)]);
}

export function readBigDecimal(r: Reader, p: number): string {
  const offset = r.base + p;
  return parseBigDecimal(r.content(r.sized(p))) ?? refuse("the bytes are not a big-decimal", offset);
}

export function writeBigDecimal(w: Writer, p: number, value: unknown): number {
  return writeBytes(w, p, bigDecimalBytes(value));
}
