import { ucs2Slice, utf8Slice, utf8Write } from "./native.js";

const strictDecoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const encoder = new TextEncoder();

/** Undefined when the bytes are not UTF-8. */
export function decodeText(bytes: Uint8Array, start: number, end: number): string | undefined {
  const text = utf8Slice?.call(bytes, start, end);
  // Buffer replaces bad bytes with U+FFFD; only the strict decoder can tell that from one that was written.
  if (text?.includes("\ufffd") === false) return text;
  try {
    return strictDecoder.decode(bytes.subarray(start, end));
  } catch {
    // Browsers refuse a shared or a resizable buffer, but not a copy.
    try {
      return strictDecoder.decode(new Uint8Array(bytes.subarray(start, end)));
    } catch {
      return undefined;
    }
  }
}

/** Where in its buffer `decodeWideText` may write: twice as many bytes as it reads. */
export const SCRATCH_START = 8192;

/** Faster for text beyond ASCII, by way of UTF-16. Undefined also where there is no Buffer. */
export function decodeWideText(bytes: Uint8Array, words: DataView, start: number, end: number): string | undefined {
  let q = SCRATCH_START;
  for (; start < end; q += 2) {
    const word = words.getInt32(start);
    const size = Math.clz32(~word);
    let code = word >> 24;
    if (size > 0) {
      const spare = 4 - size;
      code =
        (((code & (127 >> size)) << 18) | ((word >> 4) & 0x3f000) | ((word >> 2) & 0xfc0) | (word & 63)) >> (6 * spare);
      // The bytes after the first start with the bits 10, and fewer bytes would not hold the code.
      const isBad = ((word & 0xc0c0c0) ^ 0x808080) >> (8 * spare) || code >> (5 * size - 4) === 0 || code < 128;
      if (isBad || size > 4 || code >> 11 === 27 || code > 0x10ffff) return undefined;
      if (code > 0xffff) {
        words.setUint16((q += 2) - 2, (code >> 10) + 0xd7c0, true);
        code = (code & 1023) | 0xdc00;
      }
    }
    words.setUint16(q, code, true);
    start += size || 1;
  }
  return start === end ? ucs2Slice?.call(bytes, SCRATCH_START, q) : undefined;
}

const LONE_SURROGATE = /\p{Surrogate}/u;

/** Writes UTF-8 and returns its length, or -1 when the text holds a lone surrogate. Needs 3 bytes a character. */
export function encodeText(bytes: Uint8Array, start: number, text: string): number {
  const length = utf8Write
    ? utf8Write.call(bytes, text, start, text.length * 3)
    : encoder.encodeInto(text, bytes.subarray(start)).written;
  return length !== text.length && LONE_SURROGATE.test(text) ? -1 : length;
}
