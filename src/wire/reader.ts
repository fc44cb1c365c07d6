import { Fault, type FaultCode, type Remedy } from "./fault.js";
import { halves, heapLimit, HIGH, latin1Slice, LOW } from "./native.js";
import { decodeText, decodeWideText } from "./text.js";

export const DEFAULT_MAX_DEPTH = 1000;
export const DEFAULT_MAX_ZERO_WIDTH_ITEMS = 1_000_000;

/** The value options that bound one decode. */
interface Limits {
  readonly maxDepth?: number;
  readonly maxDecodedBytes?: number;
  readonly maxZeroWidthItems?: number;
}

const WINDOW_SIZE = 4096;
/**
 * The window moves when this many bytes are left, so printed code seldom meets its end and V8 need not recompile it.
 */
const MARGIN = 256;
/** The size of the Latin-1 text, which a decoded string may keep alive. Longer strings go to the platform's decoder. */
const LATIN1_SIZE = 512;
/**
 * The window is followed by room to read a little past its end, by the masks of `isAscii`, and by room to decode text.
 */
const MASKS_START = WINDOW_SIZE + 16;
const SCRATCH_START = MASKS_START + 32;
/** V8 ends the process, uncatchably, when an array grows much past this. */
const MAX_ITEMS = 2 ** 26;

/** Values of this estimated size fit any heap, so the heap's size is not looked up for them. */
const SMALL_WEIGHT = 2 ** 20;

/**
 * Returns the default of maxDecodedBytes. It is a fraction of the heap, since a program holds more than one message.
 */
export function defaultMaxWeight(): number {
  return Math.min(256 * 2 ** 20, heapLimit() / 4);
}

/** Counts how often any Reader has filled the shared window. */
let fillCount = 0;

/**
 * The state of one decode. It reads from a window, a copy of part of the input that ends in the byte 255. No value of
 * one byte is 255, so printed code reads those with no test of bounds, and calls a method for everything else.
 *
 * Printed code keeps its position in the window in a local, and passes it as `p`. A method may move the window, and
 * leaves the position after what it read in `pos`. All Readers share the window: see `resume`.
 */
export class Reader {
  // These two are on the prototype, where V8 treats them as constants.
  declare readonly window: Uint8Array;
  declare readonly words: DataView;

  /** The offset in the input at which the window starts. */
  base = 0;
  /** How far a method may read before it moves the window. */
  limit = 0;
  pos = 0;
  /** The value of `fillCount` when this Reader last filled the window. */
  private lastFill = 0;
  /** A part of the window as Latin-1. One native call makes it, and each ASCII string in it is then a cheap slice. */
  private latin1 = "";
  private latin1Start = 0;
  private latin1End = 0;
  readonly input: Uint8Array;
  /** The writer's version. */
  readonly version: number;
  depthLeft: number;
  /** The estimated memory of the values decoded so far, in bytes. */
  weight = 0;
  private readonly maxWeight: number | undefined;
  zeroWidthLeft: number;

  constructor(input: Uint8Array, version: number, limits: Limits, offset = 0) {
    this.input = input;
    this.version = version;
    this.depthLeft = limits.maxDepth ?? DEFAULT_MAX_DEPTH;
    this.maxWeight = limits.maxDecodedBytes;
    this.zeroWidthLeft = limits.maxZeroWidthItems ?? DEFAULT_MAX_ZERO_WIDTH_ITEMS;
    this.pos = this.seek(offset);
  }

  /** Fills the window, and returns the position of the input's byte at `offset`. */
  seek(offset: number): number {
    const { input, window } = this;
    const { length } = input;
    this.lastFill = fillCount = (fillCount + 1) & 0xfffffff;
    this.latin1End = 0;
    if (length >= WINDOW_SIZE) return this.slideTo(offset);
    // A view whose memory was transferred away is empty, and cannot be copied.
    if (length > 0) window.set(input);
    window[length] = 255;
    this.limit = length;
    return offset;
  }

  private slideTo(offset: number): number {
    const part = this.input.subarray(offset, offset + WINDOW_SIZE - 1);
    this.window.set(part);
    this.window[part.length] = 255;
    this.base = offset;
    this.limit = part.length - (this.left(part.length) > 0 ? MARGIN : 0);
    return 0;
  }

  /** Refills the window if another Reader has used it. Call this after a user's code. Positions stay valid. */
  resume(): void {
    if (this.lastFill !== fillCount) this.seek(this.base);
  }

  /** Returns the number of bytes in the input from `p` on. */
  left(p: number): number {
    return this.input.length - this.base - p;
  }

  fault(p: number, problem: string, code?: FaultCode, option?: Remedy): Fault {
    return new Fault(problem, this.base + p, code, option);
  }

  /**
   * Skips `size` bytes, and returns their position in the window. That is negative if they are too many for the window.
   */
  take(p: number, size: number): number {
    if (size > this.limit - p) {
      if (size > this.left(p)) throw this.fault(p, "the input ends too soon", "TRUNCATED");
      const passed = size < WINDOW_SIZE ? 0 : size;
      p = this.seek(this.base + p + passed) - passed;
    }
    this.pos = p + size;
    return p;
  }

  /** Moves the window for a number that reaches past `limit`, and returns the number's new position. */
  private slide(p: number): number {
    return this.take(p, this.limit - p + 1);
  }

  /** Reads a boolean as 0 or 1. */
  boolean(p: number): number {
    const byte = this.window[(p = this.take(p, 1))]!;
    if (byte > 1) throw this.fault(p, `a boolean is 0 or 1, not ${byte}`);
    return byte;
  }

  /** Reads an int without undoing its zigzag encoding, so the sign is in the lowest bit. */
  zigzag(p: number): number {
    const word = this.words.getInt32(p, true);
    const stops = ~word & 0x80808080;
    const end = (p + (stops === 0 ? 5 : 4 - (Math.clz32(stops ^ (stops - 1)) >> 3))) | 0;
    if (end > this.limit) return this.zigzag(this.slide(p));
    const fifth = stops === 0 ? this.window[p + 4]! : 0;
    if (fifth > 15) throw this.fault(p, "the number does not fit an int");
    this.pos = end;
    return varintBits(word, stops) | (fifth << 28);
  }

  int(p: number): number {
    const bits = this.zigzag(p);
    return (bits >>> 1) ^ -(bits & 1);
  }

  /** Reads a long into the shared `halves`, four bytes at a time. */
  private readHalves(p: number): void {
    const { words } = this;
    let q = p;
    let word = words.getInt32(q, true);
    let stops = ~word & 0x80808080;
    let low = varintBits(word, stops);
    let high = 0;
    if (stops === 0) {
      word = words.getInt32((q = (q + 4) | 0), true);
      stops = ~word & 0x80808080;
      high = varintBits(word, stops);
      low |= high << 28;
      high >>= 4;
      if (stops === 0) {
        word = words.getInt32((q = (q + 4) | 0), true);
        stops = (~word & 0x80) | 0x8000;
        high |= varintBits(word, stops) << 24;
      }
    }
    q = (q + 4 - (Math.clz32(stops ^ (stops - 1)) >> 3)) | 0;
    if (q > this.limit) this.readHalves(this.slide(p));
    else if (q - p > 9 && word & 0xfe00) throw this.fault(p, "the number does not fit a long");
    else {
      this.pos = q;
      const sign = 0 - (low & 1);
      halves[LOW] = ((low >>> 1) | (high << 31)) ^ sign;
      halves[HIGH] = (high >>> 1) ^ sign;
    }
  }

  long(p: number): bigint {
    this.readHalves(p);
    // V8 optimizes this to a shift and an or. Loading the two halves as one bigint would stall the processor.
    return BigInt.asIntN(64, (BigInt(halves[HIGH]!) << 32n) | BigInt(halves[LOW]! >>> 0));
  }

  /** Reads a long as the nearest double. */
  longAsDouble(p: number): number {
    this.readHalves(p);
    return halves[HIGH]! * 2 ** 32 + (halves[LOW]! >>> 0);
  }

  /** Skips length-prefixed bytes or a string, and returns where the content starts, as `take` does. */
  sized(p: number): number {
    const first = this.window[p]!;
    const hasSecond = first >> 7;
    const bits = (first & 127) | ((this.window[p + 1]! << 7) & -hasSecond);
    const start = p + 1 + hasSecond;
    const end = start + (bits >> 1);
    // The lowest bit is the sign, and the highest says that a third byte follows.
    if (bits & 0x4001 || end > this.limit) return this.sizedSlowly(p);
    this.pos = end;
    return start;
  }

  private sizedSlowly(p: number): number {
    const offset = this.base + p;
    const size = this.longAsDouble(p);
    const left = this.left(this.pos);
    if (size >= 0 && size <= left) return this.take(this.pos, size >>> 0);
    throw new Fault(
      `the length is ${size}, but the bytes left are ${left}`,
      offset,
      size < 0 ? "MALFORMED" : "TRUNCATED",
    );
  }

  /** Returns a view of the bytes that `take` or `sized` has just skipped. It may change when the window moves. */
  content(start: number): Uint8Array {
    return start >= 0
      ? this.window.subarray(start, this.pos)
      : this.input.subarray(this.base + start, this.base + this.pos);
  }

  string(p: number): string {
    return this.stringFrom(this.base + p, this.sized(p));
  }

  /** Decodes the string from `start` to `pos`. `offset` is where its length stands in the input, for errors. */
  stringFrom(offset: number, start: number): string {
    const end = this.pos;
    if (end - start > LATIN1_SIZE || !isAscii(this.words, start, end)) return this.text(offset, start);
    if (end > this.latin1End) {
      if (start === end) return "";
      if (!latin1Slice) return this.text(offset, start);
      this.latin1Start = start;
      this.latin1End = Math.min(start + LATIN1_SIZE, Math.max(end, this.limit));
      this.latin1 = latin1Slice.call(this.window, start, this.latin1End);
      if (end === this.latin1End) return this.latin1;
    }
    return this.latin1.substring(start - this.latin1Start, end - this.latin1Start);
  }

  private text(offset: number, start: number): string {
    const isShort = this.pos - start <= LATIN1_SIZE;
    const text =
      (isShort ? decodeWideText(this.window, this.words, start, this.pos, SCRATCH_START) : undefined) ??
      decodeText(this.input, this.base + start, this.base + this.pos);
    if (text === undefined) throw new Fault("the string is not UTF-8", offset);
    return text;
  }

  /** Reads a union's or an enum's index, which must be below `count`. `what` words the error. */
  index(p: number, count: number, what = "union has no branch"): number {
    const byte = this.window[p]!;
    if ((byte & 129) === 0 && byte >> 1 < count) {
      this.pos = p + 1;
      return byte >> 1;
    }
    const offset = this.base + p;
    const index = this.int(p);
    if (index >= 0 && index < count) return index;
    throw new Fault(`the ${what} number ${index}; is this the writer's schema?`, offset);
  }

  /**
   * Reads the item count of an array's or a map's next block, and checks it against the limits. `itemSize` is an item's
   * least size on the wire, `itemWeight` its estimated memory, and `before` the number of items read so far.
   */
  block(p: number, itemSize: number, itemWeight: number, before: number): number {
    const offset = this.base + p;
    const byte = this.window[p]!;
    this.pos = p + 1;
    if (byte === 0) return 0;
    const count = byte & 129 ? this.countSlowly(p) : byte >> 1;
    const left = this.left(this.pos);
    if (itemSize === 0) this.spend(offset - this.base, count);
    if (count * itemSize > left) {
      throw new Fault(`the count is ${count}, but the bytes left are ${left}`, offset, "TRUNCATED");
    }
    if (count + before > MAX_ITEMS) throw new Fault(`more than ${MAX_ITEMS} items`, offset, "LIMIT_EXCEEDED");
    this.charge(offset - this.base, count * itemWeight);
    return count | 0;
  }

  private countSlowly(p: number): number {
    const count = this.longAsDouble(p);
    if (count >= 0) return count;
    // A negative count is followed by the block's size in bytes.
    const start = this.sized(this.pos);
    this.pos = start < 0 ? this.seek(this.base + start) : start;
    return -count;
  }

  /** Counts values that are about to be made against maxDecodedBytes. src/codec/weight.ts estimates their memory. */
  charge(p: number, weight: number): void {
    const total = this.weight + weight;
    if (total > (this.maxWeight ?? SMALL_WEIGHT)) this.checkWeight(p, total);
    this.weight = total;
  }

  private checkWeight(p: number, total: number): void {
    if (total <= (this.maxWeight ?? defaultMaxWeight())) return;
    throw this.fault(p, "the values would take too much memory", "LIMIT_EXCEEDED", "maxDecodedBytes");
  }

  /** Counts values that take no bytes against maxZeroWidthItems, since the input's length cannot bound them. */
  spend(p: number, count: number): void {
    this.zeroWidthLeft -= count;
    if (this.zeroWidthLeft < 0)
      throw this.fault(p, "too many items that take no bytes", "LIMIT_EXCEEDED", "maxZeroWidthItems");
  }
}

/** Counts entering a recursive record against maxDepth. The caller adds one to `depthLeft` when it leaves. */
export function enterReading(r: Reader, p: number): void {
  if (--r.depthLeft < 0) throw r.fault(p, "nested too deeply", "LIMIT_EXCEEDED", "maxDepth");
}

/** Tests 16 bytes at once, so most strings never enter the loop, whose end the processor cannot predict. */
function isAscii(words: DataView, start: number, end: number): boolean {
  let bits = 0;
  let p = start | 0;
  for (; end - p > 16; p = (p + 16) | 0) {
    bits |= words.getInt32(p, true) | words.getInt32((p + 4) | 0, true);
    bits |= words.getInt32((p + 8) | 0, true) | words.getInt32((p + 12) | 0, true);
  }
  // The masks are 16 bytes of 255 and then 16 of 0. Starting here, they cover exactly the bytes that are left.
  const mask = (MASKS_START + 16 - (end - p)) | 0;
  bits |= words.getInt32(p, true) & words.getInt32(mask, true);
  bits |= words.getInt32((p + 4) | 0, true) & words.getInt32((mask + 4) | 0, true);
  bits |= words.getInt32((p + 8) | 0, true) & words.getInt32((mask + 8) | 0, true);
  bits |= words.getInt32((p + 12) | 0, true) & words.getInt32((mask + 12) | 0, true);
  return (bits & 0x80808080) === 0;
}

/** Joins the low seven bits of each byte of a varint, up to the first byte whose bit is set in `stops`. */
function varintBits(word: number, stops: number): number {
  word &= stops ^ (stops - 1);
  return (word & 0x7f) | ((word >> 1) & 0x3f80) | ((word >> 2) & 0x1fc000) | ((word >> 3) & 0xfe00000);
}

const window = new Uint8Array(SCRATCH_START + 2 * LATIN1_SIZE + 8).fill(255, MASKS_START, MASKS_START + 16);
Object.assign(Reader.prototype, { window, words: new DataView(window.buffer) });
