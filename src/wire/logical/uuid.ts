import { mismatch } from "../fault.js";
import { charCodeAt } from "../native.js";
import type { Reader } from "../reader.js";
import { writeFixed } from "../scalars.js";
import type { Writer } from "../writer.js";

const A_UUID = "a UUID as 8-4-4-4-12 hex digits";

/** Returns the character code of the hex digit for the low four bits. */
function hexCode(bits: number): number {
  return (bits & 15) + 48 + (((9 - (bits & 15)) >> 31) & 39);
}

const uuidCodes = /* @__PURE__ */ Array.from({ length: 36 }, () => 45);

export function uuidText(bytes: Uint8Array, start = 0): string {
  for (let i = 0, at = 0; i < 16; i++, at += 2) {
    if (i >= 4 && i <= 10 && i % 2 === 0) at++;
    uuidCodes[at] = hexCode(bytes[start + i]! >> 4);
    uuidCodes[at + 1] = hexCode(bytes[start + i]!);
  }
  return String.fromCharCode(...uuidCodes);
}

/**
 * The value of each hex digit by its character code, or -1. A regular expression would mispredict too many branches.
 */
const hexValues = /* @__PURE__ */ Int8Array.from({ length: 128 }, (_, code) => {
  const digit = parseInt(String.fromCharCode(code), 16);
  return digit >= 0 ? digit : -1;
});
const uuidScratch = /* @__PURE__ */ new Uint8Array(16);

/** Parses a UUID into a shared buffer, which the next call overwrites. */
export function uuidBytes(value: unknown): Uint8Array {
  let errorBits = -1;
  if (typeof value === "string" && value.length === 36) {
    errorBits = 0;
    for (let i = 0, at = 0; i < 16; i++, at += 2) {
      if (i >= 4 && i <= 10 && i % 2 === 0 && charCodeAt.call(value, at++) !== 45) errorBits = -1;
      const high = charCodeAt.call(value, at);
      const low = charCodeAt.call(value, at + 1);
      errorBits |= (uuidScratch[i] = (hexValues[high & 127]! << 4) | hexValues[low & 127]!) | (127 - (high | low));
    }
  }
  if (errorBits < 0) throw mismatch(A_UUID, value);
  return uuidScratch;
}

export function checkedUuid(value: unknown): string {
  uuidBytes(value);
  return value as string;
}

/** Reads a string UUID without validating it, so that any stored string can be read. */
export function readUuid(r: Reader, p: number): string {
  return r.string(p);
}

export function readFixedUuid(r: Reader, p: number): string {
  return uuidText(r.window, r.take(p, 16));
}

/** Tests four ASCII characters at once. The top bit of each byte of the result is set if that byte is a hex digit. */
function hexFlags(word: number): number {
  const lower = word | 0x20202020;
  return ((word + 0x50505050) & ~(word + 0x46464646)) | ((lower + 0x1f1f1f1f) & ~(lower + 0x19191919));
}

/** The positions at which a UUID's eight groups of four digits start. */
const GROUPS = [0, 4, 9, 14, 19, 24, 28, 32];

/** Validates the written bytes four at a time, which is three times as fast as validating the characters. */
export function writeUuid(w: Writer, p: number, value: unknown): number {
  if (typeof value !== "string" || value.length !== 36) throw mismatch(A_UUID, value);
  const end = w.text(p, value, 36);
  const { out, words } = w;
  const start = p + 1;
  let flags = 0x80808080 | 0;
  for (let i = 0; i < 8; i++) flags &= hexFlags(words.getInt32(start + GROUPS[i]!, true));
  const hasDashes = out[start + 8] === 45 && out[start + 13] === 45 && out[start + 18] === 45 && out[start + 23] === 45;
  if (end - start !== 36 || flags !== (0x80808080 | 0) || !hasDashes) throw mismatch(A_UUID, value);
  return end;
}

export function writeFixedUuid(w: Writer, p: number, value: unknown): number {
  return writeFixed(w, p, uuidBytes(value), 16);
}
