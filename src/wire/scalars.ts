// Reads and writes the scalars that have no method on the Reader or Writer. A bundler can drop unused functions.
import { mismatch, refuse } from "./fault.js";
import { asBuffer, type Bytes, copyOf } from "./native.js";
import type { Reader } from "./reader.js";
import { decodeText } from "./text.js";
import { isBytes } from "./values.js";
import type { Writer } from "./writer.js";

/** The value of each long that is encoded in one byte, indexed by that byte. */
export const smallLongs: readonly bigint[] = /* @__PURE__ */ Array.from({ length: 128 }, (_, byte) =>
  BigInt((byte >>> 1) ^ -(byte & 1)),
);

export function readSafeLong(r: Reader, p: number): number {
  const offset = r.base + p;
  const value = r.longAsDouble(p);
  if (Number.isSafeInteger(value)) return value;
  return refuse("the long is too large for a number", offset, "UNREPRESENTABLE", "longs");
}

export function writeSafeLong(w: Writer, p: number, value: unknown): number {
  if (!Number.isSafeInteger(value)) throw mismatch("a long (a safe whole number)", value);
  return w.longFromHalves(p, (value as number) | 0, Math.floor((value as number) / 2 ** 32) | 0);
}

export function readLongAsFloat(r: Reader, p: number): number {
  const value = r.long(p);
  if (Number.isSafeInteger(Number(value))) return Math.fround(Number(value));
  // Rounding to a double and then to a float can land on the wrong side, so fold the bits a double drops into one.
  return Math.fround(Number((value & ~2047n) | (value & 2047n ? 2048n : 0n)));
}

export function writeFloat(w: Writer, p: number, value: unknown): number {
  if (typeof value !== "number" || Number.isFinite(value) !== Number.isFinite(Math.fround(value))) {
    throw mismatch("a float (a number within ±3.4e38)", value);
  }
  w.words.setFloat32(p, value, true);
  return p + 4;
}

export function writeDouble(w: Writer, p: number, value: unknown): number {
  if (typeof value !== "number") throw mismatch("a double (a number)", value);
  w.words.setFloat64(p, value, true);
  return p + 8;
}

/**
 * Reads an enum. `symbols` has the reader's symbol for each of the writer's. `written` has the writer's, for errors.
 */
export function readSymbol<T>(
  r: Reader,
  p: number,
  symbols: readonly (T | undefined)[],
  written?: readonly string[],
): T {
  const offset = r.base + p;
  const index = r.index(p, symbols.length, "enum has no symbol");
  return symbols[index] ?? refuse(`the reader's enum has no symbol ${written?.[index]}`, offset, "INCOMPATIBLE");
}

export function writeSymbol(w: Writer, p: number, value: unknown, indexes: ReadonlyMap<unknown, number>): number {
  const index = indexes.get(value);
  if (index === undefined) throw mismatch(`one of ${[...indexes.keys()].join(", ")}`, value);
  return w.varint(p, index);
}

/** Copying this can be eight times as fast as `new Uint8Array(0)`. */
const NO_BYTES = /* @__PURE__ */ new Uint8Array(0);

// The next four functions make a value of the bytes at `start`, which `r.sized` or `r.take` has just returned.

export function copyBytes(r: Reader, start: number): Uint8Array {
  if (start === r.pos) return new Uint8Array(NO_BYTES);
  return start >= 0 ? r.window.slice(start, r.pos) : new Uint8Array(r.content(start));
}

export function viewBytes({ input, base, pos }: Reader, start: number): Uint8Array {
  return new Uint8Array(input.buffer, input.byteOffset + base + start, pos - start);
}

export function copyBuffer(r: Reader, start: number): Bytes {
  return copyOf(r.content(start)) as Bytes;
}

export function viewBuffer(r: Reader, start: number): Bytes {
  return asBuffer(viewBytes(r, start)) as Bytes;
}

function putBytes({ out }: Writer, p: number, bytes: Uint8Array, size: number): number {
  if (size > 8) out.set(bytes, p);
  else for (let i = 0; i < size; i++) out[p + i] = bytes[i]!;
  return p + size;
}

/** Throws on a view whose memory was transferred away, which looks empty but cannot be copied. */
function requireAttached({ out }: Writer, empty: Uint8Array): void {
  try {
    out.set(empty);
  } catch {
    refuse("a Uint8Array", "one whose memory was transferred away");
  }
}

export function writeBytes(w: Writer, p: number, value: unknown): number {
  if (!isBytes(value)) throw mismatch("a Uint8Array", value);
  const size = value.length;
  if (size === 0) requireAttached(w, value);
  p = w.room(p, size + 10);
  if (size < 64) w.out[p++] = size << 1;
  else p = w.longFromHalves(p, size | 0, Math.floor(size / 2 ** 32));
  return putBytes(w, p, value, size);
}

export function writeFixed(w: Writer, p: number, value: unknown, size: number): number {
  if (!isBytes(value) || value.length !== size) throw mismatch(`a Uint8Array of ${size} bytes`, value);
  return putBytes(w, w.room(p, size), value, size);
}

export function toBuffer(bytes: Uint8Array): Bytes {
  return copyOf(bytes) as Bytes;
}

/**
 * Converts a number for a version in which its field has another type, and throws rather than round it. The function
 * that writes it checks its range.
 */
export function exactly(
  value: unknown,
  from: "number" | "bigint",
  to: "int" | "long" | "float" | "double",
): number | bigint {
  if (typeof value !== from) throw mismatch(`a ${from}`, value);
  const given = value as number | bigint;
  const near = to === "float" ? Math.fround(Number(given)) : Number(given);
  // Loose equality compares a number with a bigint exactly.
  if (to === "long" ? Number.isInteger(near) : near == given || Number.isNaN(near)) {
    return to === "long" ? BigInt(given) : near;
  }
  throw mismatch(
    `a value that this version can carry exactly, as ${to === "int" ? "an" : "a"} ${to}`,
    value,
    "INCOMPATIBLE",
  );
}

/** Validates bytes that are to be written as a string. */
export function checkedText(value: unknown): Uint8Array {
  if (isBytes(value) && decodeText(value, 0, value.length) !== undefined) return value;
  throw mismatch(
    "a Uint8Array of UTF-8, as this version has a string here",
    value,
    isBytes(value) ? "INCOMPATIBLE" : "INVALID_VALUE",
  );
}
