import { mismatch } from "../wire/index.js";

/** The code of the hex digit for the low four bits. */
function hexCode(bits: number): number {
  return (bits & 15) + 48 + (((9 - (bits & 15)) >> 31) & 39);
}

function hexValue(code: number): number {
  return (code & 15) + 9 * (code >> 6);
}

const uuidCodes = /* @__PURE__ */ Array.from({ length: 36 }, () => 45);

export function uuidText(bytes: Uint8Array): string {
  for (let i = 0, at = 0; i < 16; i++, at += 2) {
    if (i >= 4 && i <= 10 && i % 2 === 0) at++;
    uuidCodes[at] = hexCode(bytes[i]! >> 4);
    uuidCodes[at + 1] = hexCode(bytes[i]!);
  }
  return String.fromCharCode(...uuidCodes);
}

export function checkedUuid(value: unknown): string {
  if (typeof value === "string" && /^[\da-f]{8}-[\da-f]{4}-[\da-f]{4}-[\da-f]{4}-[\da-f]{12}$/i.test(value))
    return value;
  throw mismatch("a UUID as 8-4-4-4-12 hex digits", value);
}

export function uuidBytes(value: unknown): Uint8Array {
  const text = checkedUuid(value);
  const bytes = new Uint8Array(16);
  for (let i = 0, at = 0; i < 16; i++, at += 2) {
    if (i >= 4 && i <= 10 && i % 2 === 0) at++;
    bytes[i] = (hexValue(text.charCodeAt(at)) << 4) | hexValue(text.charCodeAt(at + 1));
  }
  return bytes;
}
