import { Fault, mismatch } from "./fault.js";
import { halves, HIGH, int64, LOW, outputView } from "./native.js";
import { encodeText } from "./text.js";
import { isBytes } from "./values.js";

const SLAB_SIZE = 65536;
/**
 * The bytes that are free after `room`, and after any method that writes a value of unbounded size. Generated code
 * counts on them, so this may never shrink.
 */
export const ROOM = 2560;
/** Above this many characters a native call beats a loop. Such a length also fits one byte. */
const SHORT_TEXT = 48;
const MIN_KEPT_TEXT = 8;
const MAX_KEPT_TEXT = 100;
const MAX_KEPT_TEXTS = 4096;
/** One new string in so many is kept; and where most are new, one in so many is looked for. */
const ONE_IN = 17;
const MAX_DEBT = 10_000;

/**
 * Writes one message after another into a slab, and never writes over a finished one. Each method validates its value,
 * writes it at `p` and returns the next position. Numbers rely on the caller for room; the rest make their own.
 */
export class Writer {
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
  /** By string: the size of its encoding, then that encoding, eight bytes to a double. */
  private readonly kept = new Map<string, number[]>();
  private misses = 0;
  /** Rises with each string that is looked for in vain. */
  private debt = 0;

  /** Makes `size` bytes and ROOM more free. The message may move to a new slab, so the position is returned. */
  room(p: number, size: number): number {
    return p + size > this.limit ? this.move(p, size) : p;
  }

  private move(p: number, size: number): number {
    const written = p - this.start;
    const slab = new ArrayBuffer(Math.max(SLAB_SIZE, 2 * written + size + ROOM));
    const out = new Uint8Array(slab);
    if (written > 0) out.set(this.out.subarray(this.start, p));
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

  /** Called on entering a recursive record; leaving it adds one to `depthLeft`. */
  descend(): void {
    if (--this.depthLeft < 0) throw new Fault("a value nested no deeper than maxDepth", "a deeper or a circular one");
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
    return this.joined(p, halves[LOW]!, halves[HIGH]!);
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

  float(p: number, value: unknown): number {
    if (typeof value !== "number" || Number.isFinite(value) !== Number.isFinite(Math.fround(value))) {
      throw mismatch("a float (a number within ±3.4e38)", value);
    }
    this.words.setFloat32(p, value, true);
    return p + 4;
  }

  double(p: number, value: unknown): number {
    if (typeof value !== "number") throw mismatch("a double (a number)", value);
    this.words.setFloat64(p, value, true);
    return p + 8;
  }

  /** Reading a string's characters is most of encoding, so the bytes of short ones that come again are kept. */
  string(p: number, value: unknown): number {
    if (typeof value !== "string") throw mismatch("a string", value);
    const { length } = value;
    if (length > MAX_KEPT_TEXT || p + 4 * MAX_KEPT_TEXT > this.limit) return this.anyText(p, value);
    if (length < MIN_KEPT_TEXT) return this.shortText(p, value);
    if (this.debt > MAX_DEBT) {
      this.debt--;
      return this.shortText(p, value);
    }
    const kept = this.kept.get(value);
    if (kept === undefined) return this.newText(p, value);
    if (this.debt > 0) this.debt -= ONE_IN;
    const { words } = this;
    for (let i = 1; i < kept.length; i++) words.setFloat64((p + 8 * i - 8) | 0, kept[i]!, true);
    return (p + (kept[0]! | 0)) | 0;
  }

  private newText(p: number, value: string): number {
    const end = this.shortText(p, value);
    this.debt += ONE_IN;
    if ((this.misses = (this.misses + 1) % ONE_IN) === 0) {
      if (this.kept.size === MAX_KEPT_TEXTS) this.kept.clear();
      // No eight bytes of UTF-8 or zeros are a NaN, whose bits a double would not keep.
      this.words.setFloat64(end, 0);
      const kept = [end - p];
      for (; p < end; p += 8) kept.push(this.words.getFloat64(p, true));
      // A property's name is a copy: the string itself may be a slice that keeps a large one alive.
      this.kept.set(Object.keys({ __proto__: null, [value]: 0 })[0]!, kept);
    }
    return end;
  }

  private shortText(p: number, value: string): number {
    const { length } = value;
    if (length > SHORT_TEXT) return this.anyText(p, value);
    const { out, words } = this;
    let bits = 0;
    let i = 0;
    for (; i + 4 <= length; i += 4) {
      const a = value.charCodeAt(i);
      const b = value.charCodeAt(i + 1);
      const c = value.charCodeAt(i + 2);
      const d = value.charCodeAt(i + 3);
      bits |= a | b | c | d;
      words.setInt32(p + 1 + i, a | (b << 8) | (c << 16) | (d << 24), true);
    }
    for (; i < length; i++) bits |= out[p + 1 + i] = value.charCodeAt(i);
    if (bits > 127) return this.anyText(p, value);
    out[p] = length << 1;
    return p + 1 + length;
  }

  /** Guesses that the text is ASCII, and moves it if its true length takes more bytes to state. */
  private anyText(p: number, value: string): number {
    const { length } = value;
    p = this.room(p, length * 3 + 10);
    const { out } = this;
    const start = this.varint(p, length);
    const size = encodeText(out, start, value);
    if (size === length) return start + size;
    if (size < 0) throw mismatch("a string without lone surrogates", value);
    const trueStart = p + Math.ceil((33 - Math.clz32(size)) / 7);
    if (trueStart !== start) out.copyWithin(trueStart, start, start + size);
    return this.varint(p, size) + size;
  }

  bytes(p: number, value: unknown): number {
    if (!isBytes(value)) throw mismatch("a Uint8Array", value);
    const size = value.length;
    p = this.room(p, size + 10);
    return this.copy(this.joined(p, size | 0, 0), value);
  }

  fixed(p: number, value: unknown, size: number): number {
    if (!isBytes(value) || value.length !== size) throw mismatch(`a Uint8Array of ${size} bytes`, value);
    return this.copy(this.room(p, size), value);
  }

  private copy(p: number, bytes: Uint8Array): number {
    const out = this.out;
    const size = bytes.length;
    if (size > 8) out.set(bytes, p);
    else for (let i = 0; i < size; i++) out[p + i] = bytes[i]!;
    return p + size;
  }
}
