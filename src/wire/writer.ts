import { mismatch } from "./fault.js";
import { halves, HIGH, int64, LOW, outputView } from "./native.js";
import { stringWriter } from "./write-string.js";

const SLAB_SIZE = 65536;
/**
 * The bytes that are free after `room`, and after any method that writes a value of unbounded size. Generated code
 * counts on them, so this may never shrink.
 */
export const ROOM = 2560;

/**
 * Writes one message after another into a slab, and never writes over a finished one. Each method validates its value,
 * writes it at `p` and returns the next position. Numbers rely on the caller for room; the rest make their own.
 */
export class Writer {
  declare readonly string: (p: number, value: unknown) => number;
  /** The version being written. */
  version = 0;
  depthLeft = 0;
  /** Where the unfinished message starts. */
  start = 0;
  private slab = new ArrayBuffer(0);
  out: Uint8Array = new Uint8Array(this.slab);
  words: DataView = new DataView(this.slab);
  /** The last position that has ROOM after it. */
  limit = -1;

  /** Makes `size` bytes and ROOM more free. The message may move to a new slab, so the position is returned. */
  room(p: number, size: number): number {
    return p + size > this.limit ? this.move(p, size) : p;
  }

  private move(p: number, size: number): number {
    const written = p - this.start;
    const slab = new ArrayBuffer(Math.max(SLAB_SIZE, 2 * written + size + ROOM));
    const out = new Uint8Array(slab);
    out.set(this.out.subarray(this.start, p));
    this.slab = slab;
    this.out = out;
    this.words = new DataView(slab);
    this.limit = out.length - ROOM;
    this.start = 0;
    return written;
  }

  finish(p: number): Uint8Array {
    const message = outputView(this.slab, this.start, p - this.start);
    // An outsize slab is left to its one message, so that a small one cannot keep it alive.
    if (this.out.length > SLAB_SIZE) this.move(this.start, 0);
    else this.start = p;
    return message;
  }

  /** A number that is known to be an int. */
  varint(p: number, value: number): number {
    const out = this.out;
    let bits = (value << 1) ^ (value >> 31);
    while (bits & ~127) {
      out[p++] = bits | 128;
      bits >>>= 7;
    }
    out[p] = bits;
    return p + 1;
  }

  int(p: number, value: unknown): number {
    if (typeof value !== "number" || (value | 0) !== value) throw mismatch("an int (a 32-bit whole number)", value);
    return this.varint(p, value);
  }

  long(p: number, value: unknown): number {
    if (typeof value !== "bigint" || BigInt.asIntN(64, value) !== value) {
      throw mismatch("a long (a 64-bit bigint)", value);
    }
    int64[0] = value;
    const low = halves[LOW]!;
    if (low >> 6 !== halves[HIGH] || low >> 6 !== low >> 31) return this.joined(p, low, halves[HIGH]!);
    this.out[p] = (low << 1) ^ (low >> 31);
    return p + 1;
  }

  /** A long, given as its two halves. */
  joined(p: number, low: number, high: number): number {
    const sign = high >> 31;
    high = ((high << 1) | (low >>> 31)) ^ sign;
    low = (low << 1) ^ sign;
    for (;;) {
      // Four bytes at once, each with seven of the bits.
      const spread = (low & 0x7f) | ((low & 0x3f80) << 1) | ((low & 0x1fc000) << 2) | ((low & 0xfe00000) << 3);
      low = (low >>> 28) | (high << 4);
      high >>>= 28;
      if ((low | high) === 0) {
        const spare = Math.clz32(spread | 1) >> 3;
        this.words.setInt32(p, spread | (0x808080 >> (spare << 3)), true);
        return (p + 4 - spare) | 0;
      }
      this.words.setInt32(p, spread | 0x80808080, true);
      p = (p + 4) | 0;
    }
  }
}

Object.assign(Writer.prototype, { string: stringWriter() });
