import { isWellFormed, ucs2Slice, utf8Slice, utf8Write } from "./native.js";

const strictDecoder = /* @__PURE__ */ new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const encoder = /* @__PURE__ */ new TextEncoder();

/** Decodes UTF-8, or returns undefined if it is invalid. */
export function decodeText(bytes: Uint8Array, start: number, end: number): string | undefined {
  const text = utf8Slice?.call(bytes, start, end);
  // Buffer replaces bad bytes with U+FFFD; only the strict decoder can tell that from one that was written.
  if (text?.includes("\ufffd") === false) return text;
  try {
    // Browsers refuse a shared or a resizable buffer, but not a copy.
    return strictDecoder.decode(new Uint8Array(bytes.subarray(start, end)));
  } catch {
    return undefined;
  }
}

/**
 * Decodes UTF-8 by way of UTF-16, which it writes from `scratch` on: up to twice the text's size, and eight bytes more.
 * For short text beyond ASCII that is faster than Node's own decoder. Returns undefined if the bytes are not UTF-8, or
 * if there is no Buffer.
 */
export function decodeWideText(
  bytes: Uint8Array,
  words: DataView,
  start: number,
  end: number,
  scratch: number,
): string | undefined {
  // Each `| 0` spares V8 a test for overflow.
  let p = start | 0;
  let q = scratch | 0;
  while (p < end) {
    const word = words.getInt32(p, true);
    if ((word & 0x80) === 0) {
      // All four bytes are widened, and those before the first that is not ASCII are kept.
      words.setInt32(q, (word & 0xff) | ((word & 0xff00) << 8), true);
      words.setInt32((q + 4) | 0, ((word >> 16) & 0xff) | ((word >>> 24) << 16), true);
      const high = word & 0x80808080;
      const count = Math.min((32 - Math.clz32(~high & (high - 1))) >> 3, (end - p) | 0);
      p = (p + count) | 0;
      q = (q + 2 * count) | 0;
    } else if ((word & 0xc0e0) === 0x80c0) {
      const code = ((word & 31) << 6) | ((word >> 8) & 63);
      if (code < 0x80) return undefined;
      words.setUint16(q, code, true);
      p = (p + 2) | 0;
      q = (q + 2) | 0;
    } else if ((word & 0xc0c0f0) === 0x8080e0) {
      const code = ((word & 15) << 12) | ((word >> 2) & 0xfc0) | ((word >> 16) & 63);
      if (code < 0x800 || (code & 0xf800) === 0xd800) return undefined;
      words.setUint16(q, code, true);
      p = (p + 3) | 0;
      q = (q + 2) | 0;
    } else {
      const code = ((word & 7) << 18) | ((word << 4) & 0x3f000) | ((word >> 10) & 0xfc0) | ((word >> 24) & 63);
      if ((word & 0xc0c0c0f8) !== (0x808080f0 | 0) || code < 0x10000 || code > 0x10ffff) return undefined;
      words.setUint16(q, (code >> 10) + 0xd7c0, true);
      words.setUint16((q + 2) | 0, (code & 1023) | 0xdc00, true);
      p = (p + 4) | 0;
      q = (q + 4) | 0;
    }
  }
  return p === end ? ucs2Slice?.call(bytes, scratch, q) : undefined;
}

/**
 * Writes UTF-8 and returns its length, or -1 if the text holds a lone surrogate. It needs room for 3 bytes a character.
 */
export function encodeText(bytes: Uint8Array, start: number, text: string, length: number): number {
  const size = utf8Write
    ? utf8Write.call(bytes, text, start, length * 3)
    : encoder.encodeInto(text, bytes.subarray(start)).written;
  return size === length || isWellFormed.call(text) ? size : -1;
}
