// Reading a string's characters is most of encoding, so the bytes of short ones that come again are kept.
import { mismatch } from "./fault.js";
import { encodeText } from "./text.js";
import type { Writer } from "./writer.js";

/** Writes the size of the text at `start`, and moves the text if that takes more bytes than were left for it. */
function writeSize(w: Writer, p: number, start: number, size: number): number {
  const trueStart = p + (((39 - Math.clz32(size)) / 7) | 0);
  if (trueStart !== start) w.out.copyWithin(trueStart, start, start + size);
  return w.varint(p, size) + size;
}

function writeAny(w: Writer, p: number, text: string): number {
  p = w.room(p, text.length * 3 + 10);
  // A guess that the text is ASCII.
  const start = w.varint(p, text.length);
  const size = encodeText(w.out, start, text);
  if (size < 0) throw mismatch("a string without lone surrogates", text);
  return writeSize(w, p, start, size);
}

function writeShort(w: Writer, p: number, text: string): number {
  /** Above this many characters a native call beats a loop. */
  const maxLength = 48;
  const { length } = text;
  if (length > maxLength) return writeAny(w, p, text);
  const { out, words } = w;
  let i = 0;
  for (; i + 4 <= length; i += 4) {
    const a = text.charCodeAt(i);
    const b = text.charCodeAt(i + 1);
    const c = text.charCodeAt(i + 2);
    const d = text.charCodeAt(i + 3);
    if ((a | b | c | d) > 127) break;
    words.setInt32(p + 1 + i, a | (b << 8) | (c << 16) | (d << 24), true);
  }
  let q = p + 1 + i;
  for (; i < length; i++) {
    const code = text.charCodeAt(i);
    if (code < 128) out[q++] = code;
    // A surrogate.
    else if (code >> 11 === 27) return writeAny(w, p, text);
    else {
      if (code > 2047) out[q++] = (code >> 12) | 224;
      out[q++] = ((code >> 6) & 63) | (code > 2047 ? 128 : 192);
      out[q++] = (code & 63) | 128;
    }
  }
  if (q - p > 64) return writeSize(w, p, p + 1, q - p - 1);
  out[p] = (q - p - 1) << 1;
  return q;
}

/** A closure, for the same reason as the reader's. */
export function stringWriter(): (this: Writer, p: number, value: unknown) => number {
  const minLength = 3;
  const maxLength = 100;
  /** The cache is emptied when it holds this many doubles. */
  const maxUsed = 32768;
  /** One new string in so many is kept; and where most are new, one in so many is looked for. */
  const oneIn = 17;
  const maxDebt = 10_000;
  /** One after another, eight bytes to a double, with room for one more. */
  const encodings = new Float64Array(maxUsed + maxLength);
  let used = 0;
  /**
   * By string: where its encoding starts, and in the low nine bits its size. Not a Map, whose key could be a slice that
   * keeps a large string alive, and which would compare an equal string's characters every time.
   */
  let kept = Object.create(null) as Record<string, number>;
  let misses = 0;
  /** Rises with each string that is looked for in vain. */
  let debt = 0;

  function writeNew(w: Writer, p: number, text: string): number {
    const end = writeShort(w, p, text);
    debt += oneIn;
    if (++misses === oneIn) {
      misses = 0;
      if (used > maxUsed) {
        used = 0;
        kept = Object.create(null) as typeof kept;
      }
      // No eight bytes of UTF-8 or zeros are a NaN, whose bits a double would not keep.
      w.words.setFloat64(end, 0);
      kept[text] = (used << 9) | (end - p);
      for (; p < end; p += 8) encodings[used++] = w.words.getFloat64(p, true);
    }
    return end;
  }

  return function (p, value) {
    if (typeof value !== "string") throw mismatch("a string", value);
    if (value.length > maxLength || p + 4 * maxLength > this.limit) return writeAny(this, p, value);
    if (value.length < minLength || (debt > maxDebt && debt--)) return writeShort(this, p, value);
    const place = kept[value];
    if (place === undefined) return writeNew(this, p, value);
    // A hit saves about half of what a miss costs.
    if (debt > 0) debt -= oneIn >> 1;
    const { words } = this;
    const end = (p + (place & 511)) | 0;
    for (let i = place >> 9; p < end; p = (p + 8) | 0) words.setFloat64(p, encodings[i++]!, true);
    return end;
  };
}
