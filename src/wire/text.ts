import { utf8Slice, utf8Write } from "./native.js";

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
    return undefined;
  }
}

/** The same for a few bytes beyond ASCII, where it is faster. It may read three bytes past the end. */
export function decodeShortText(bytes: Uint8Array, start: number, end: number): string | undefined {
  const units: number[] = [];
  while (start < end) {
    let code = bytes[start++]!;
    if (code > 127) {
      const more = code < 224 ? 1 : code < 240 ? 2 : 3;
      // A first byte that starts nothing leaves a code that is out of range.
      code ^= (0xf80 >> more) & 255;
      for (let i = 0; i < more; i++) {
        const bits = bytes[start++]! ^ 128;
        code = bits > 63 ? -1 : (code << 6) | bits;
      }
      if (code < (more === 1 ? 128 : 2 << (5 * more)) || code > (more === 1 ? 2047 : 0x10ffff)) return undefined;
      if (code >> 11 === 27 || start > end) return undefined;
      if (code > 0xffff) {
        units.push((code >> 10) + 0xd7c0);
        code = (code & 1023) | 0xdc00;
      }
    }
    units.push(code);
  }
  return String.fromCharCode(...units);
}

const LONE_SURROGATE = /\p{Surrogate}/u;

/** Writes UTF-8 and returns its length, or -1 when the text holds a lone surrogate. Needs 3 bytes a character. */
export function encodeText(bytes: Uint8Array, start: number, text: string): number {
  const length = utf8Write
    ? utf8Write.call(bytes, text, start, text.length * 3)
    : encoder.encodeInto(text, bytes.subarray(start)).written;
  return length !== text.length && LONE_SURROGATE.test(text) ? -1 : length;
}
