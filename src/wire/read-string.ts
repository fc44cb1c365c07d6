// Making strings is most of decoding, and short ones (names, hosts, map keys) repeat from message to message. So they
// are cached, by their bytes. Each `| 0` keeps V8 from working in doubles, or from checking for overflow.
import type { Reader } from "./reader.js";

/** The tables are in a closure because V8 compiles them into the code only as constants, which bundlers undo elsewhere. */
export function stringReader(window: Uint8Array, words: DataView): (this: Reader, p: number) => string {
  // A slot's key is 128 bytes: the length, the last one to eight bytes as two ints, and from the 17th byte on, the rest.
  const maxLength = 120;
  const slots = 4096;
  const keyDoubles = new Float64Array(slots * 16);
  const keyInts = new Int32Array(keyDoubles.buffer);
  const texts = new Array<string>(slots).fill("");
  const lastHashes = new Int32Array(slots);

  return function (p) {
    const byte = window[p]!;
    let start = (p + 1) | 0;
    let length = byte >> 1;
    if (byte & 129 || start + length > this.limit) {
      const offset = this.base + p;
      const content = this.sized(p);
      if (this.pos - content > maxLength) return this.text(offset - this.base, content);
      p = (offset - this.base) | 0;
      start = content | 0;
      length = (this.pos - start) | 0;
    } else this.pos = (start + length) | 0;
    if (length === 0) return "";

    const tail = (start + ((length - 1) & ~7)) | 0;
    const spareBits = ((0 - length) << 3) & 63;
    const onlyLow = (31 - spareBits) >> 31;
    const low = words.getInt32(tail, true) << (spareBits & onlyLow);
    const high = (words.getInt32((tail + 4) | 0, true) << spareBits) & ~onlyLow;

    let bits = low | high;
    let hash = low ^ Math.imul(high, 31) ^ length;
    for (let q = start; q < tail; q = (q + 8) | 0) {
      const first = words.getInt32(q, true);
      const second = words.getInt32((q + 4) | 0, true);
      bits |= first | second;
      hash = (((hash << 5) | (hash >>> 27)) + (first ^ Math.imul(second, 3))) | 0;
    }
    hash = Math.imul(hash ^ (hash >>> 16), 0x9e3779b1);

    const slot = hash >>> 20;
    // A string is kept only when it comes again, so that those which never do cost little.
    if (lastHashes[slot] !== hash) {
      lastHashes[slot] = hash;
      return bits & 0x80808080 ? this.text(p, start) : this.ascii(p, start);
    }

    const key = slot << 5;
    if (keyInts[key] === length && keyInts[key | 1] === low && keyInts[key | 2] === high) {
      let q = start;
      for (let k = (slot << 4) | 2; q < tail && keyDoubles[k] === words.getFloat64(q, true); k++) q = (q + 8) | 0;
      if (q === tail) return texts[slot]!;
    }

    const text = (texts[slot] = this.text(p, start));
    keyInts.set([length, low, high], key);
    // 0 would equal -0, which is other bytes. NaN equals nothing.
    for (let q = start, k = (slot << 4) | 2; q < tail; q = (q + 8) | 0)
      keyDoubles[k++] = words.getFloat64(q, true) || NaN;
    return text;
  };
}
