// Longs as numbers.
import { mismatch, type Reader, refuse, type Writer } from "../wire/index.js";

export function readSafeLong(r: Reader, p: number): number {
  const offset = r.base + p;
  const value = r.longAsDouble(p);
  if (Number.isSafeInteger(value)) return value;
  return refuse(`${r.long(r.seek(offset))} is too large for a number; set longs to "bigint"`, offset);
}

export function writeSafeLong(w: Writer, p: number, value: unknown): number {
  if (!Number.isSafeInteger(value)) throw mismatch("a long (a safe whole number)", value);
  return w.joined(p, (value as number) | 0, Math.floor((value as number) / 2 ** 32) | 0);
}

export function readLongAsFloat(r: Reader, p: number): number {
  const value = r.long(p);
  if (Number.isSafeInteger(Number(value))) return Math.fround(Number(value));
  // Rounding to a double and then to a float can land on the wrong side, so fold the bits a double drops into one.
  return Math.fround(Number((value & ~2047n) | (value & 2047n ? 2048n : 0n)));
}
