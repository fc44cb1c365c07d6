import { mismatch, refuseDepth } from "./fault.js";
import { charCodeAt, halves, HIGH, int64, LOW } from "./native.js";
import { encodeText } from "./text.js";

/** Above this many characters a native call beats a loop. */
const MAX_LOOPED_LENGTH = 28;
/** Views of up to this many bytes are cached, since making one costs as much as writing a small message. */
const MAX_CACHED_VIEW = 1024;
const INITIAL_SIZE = 8192;
/** A Writer that has grown past this is not kept for the next message. */
const MAX_REUSED_SIZE = 4 * 2 ** 20;
/**
 * This many bytes are free after `room`, and after any method that writes a value of unbounded size. Generated code
 * relies on it.
 */
export const ROOM = 2560;

/**
 * Writes into a buffer that grows as needed, and that no user can reach. Each method validates its value,
 * writes it at `p` and returns the next position. Numbers rely on the caller for room; the rest make their own.
 */
export class Writer {
  version = 0;
  depthLeft = 0;
  out: Uint8Array = new Uint8Array(INITIAL_SIZE);
  words: DataView = new DataView(this.out.buffer);
  /** The last position that has ROOM bytes free after it. */
  limit: number = INITIAL_SIZE - ROOM;
  private readonly views = Array<Uint8Array | undefined>(MAX_CACHED_VIEW + 1).fill(undefined);

  get isOversized(): boolean {
    return this.limit > MAX_REUSED_SIZE;
  }

  /** Ensures that `size` bytes, and ROOM more, are free at `p`. Returns `p`. */
  room(p: number, size: number): number {
    if (p + size > this.limit) this.grow(p, size);
    return p;
  }

  private grow(p: number, size: number): void {
    const out = new Uint8Array(2 * p + size + ROOM);
    out.set(this.out.subarray(0, p));
    this.views.fill(undefined);
    this.out = out;
    this.words = new DataView(out.buffer);
    this.limit = out.length - ROOM;
  }

  /** Returns a view of the first `size` bytes. */
  view(size: number): Uint8Array {
    return size <= MAX_CACHED_VIEW ? (this.views[size] ??= this.out.subarray(0, size)) : this.out.subarray(0, size);
  }

  /** Writes a number that is known to be an int, without validating it. */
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
    if (low >> 6 !== halves[HIGH] || low >> 6 !== low >> 31) return this.longFromHalves(p, low, halves[HIGH]!);
    this.out[p] = (low << 1) ^ (low >> 31);
    return p + 1;
  }

  /** Writes a long that is given as its low and high 32 bits. */
  longFromHalves(p: number, low: number, high: number): number {
    const sign = high >> 31;
    high = ((high << 1) | (low >>> 31)) ^ sign;
    low = (low << 1) ^ sign;
    for (;;) {
      // This spreads 28 bits over four bytes, seven bits to each.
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

  string(p: number, value: unknown): number {
    if (typeof value !== "string") throw mismatch("a string", value);
    // After this V8 knows that it has a string, and reads its length without asking which of its many kinds it is.
    // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-conversion
    const text = "" + value;
    const { length } = text;
    if (length > MAX_LOOPED_LENGTH || p + MAX_LOOPED_LENGTH >= this.limit) return this.text(p, text, length);
    const { out } = this;
    let bits = 0;
    for (let i = 0, q = p + 1; i < length; i++, q = (q + 1) | 0) bits |= out[q] = charCodeAt.call(text, i);
    if (bits > 127) return this.text(p, text, length);
    out[p] = length << 1;
    return p + 1 + length;
  }

  /** Writes any string through a native call. */
  text(p: number, text: string, length: number): number {
    this.room(p, length * 3 + 10);
    // Assume that the text is ASCII, so that its size is its length. It is moved below if that was wrong.
    const start = this.varint(p, length);
    const size = encodeText(this.out, start, text, length);
    if (size === length) return start + size;
    if (size < 0) throw mismatch("a string without lone surrogates", text);
    const trueStart = p + (((39 - Math.clz32(size)) / 7) | 0);
    if (trueStart !== start) this.out.copyWithin(trueStart, start, start + size);
    return this.varint(p, size) + size;
  }
}

/** Counts entering a recursive record against maxDepth. The caller adds one to `depthLeft` when it leaves. */
export function enterWriting(w: Writer): void {
  if (--w.depthLeft < 0) refuseDepth();
}
