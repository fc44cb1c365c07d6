import { Fault } from "./fault.js";
import { halves, HIGH, int64, LOW } from "./native.js";
import { cachedText, NO_WINDOW } from "./short-text.js";

const NO_BYTES = new Uint8Array(0);
const scratch = new DataView(new ArrayBuffer(8));
/** The longs that take one byte, by that byte. */
const SMALL_LONGS = Array.from({ length: 128 }, (_, byte) => BigInt((byte >>> 1) ^ -(byte & 1)));
/** V8 ends the process, uncatchably, when an array grows much past this. */
const MAX_ITEMS = 2 ** 26;

/**
 * The state of one decode. Generated code keeps the position in a local and passes it as `p`; a method leaves the
 * position after what it read in `pos`. Nothing here indexes out of bounds: once would slow V8's code for good.
 */
export class Reader {
  readonly input: Uint8Array;
  /** The writer's version. */
  readonly version: number;
  pos = 0;
  depthLeft: number;
  zeroWidthLeft: number;
  private buffer: ArrayBufferLike | undefined = undefined;
  private base = 0;
  windowStart: number = NO_WINDOW;

  constructor(input: Uint8Array, version: number, maxDepth: number, maxZeroWidthItems: number) {
    this.input = input;
    this.version = version;
    this.depthLeft = maxDepth;
    this.zeroWidthLeft = maxZeroWidthItems;
  }

  /** The position `size` bytes on. */
  advance(p: number, size: number): number {
    if (size > this.input.length - p) throw cutShort(p);
    return (this.pos = p + size);
  }

  noBoolean(p: number): Fault {
    return p < this.input.length ? new Fault(`a boolean is 0 or 1, not ${this.input[p]}`, p) : cutShort(p);
  }

  /** An int as it is written, with its sign in the lowest bit. */
  zigzag(p: number): number {
    const input = this.input;
    let bits = 0;
    for (let q = p, shift = 0; q < input.length; shift += 7) {
      const byte = input[q++]!;
      if (shift === 28 && byte > 15) throw new Fault("the number does not fit an int", p);
      bits |= (byte & 127) << shift;
      if (byte < 128) {
        this.pos = q;
        return bits;
      }
    }
    throw cutShort(p);
  }

  int(p: number): number {
    const bits = this.zigzag(p);
    return (bits >>> 1) ^ -(bits & 1);
  }

  /** Reads a long into the shared `halves`. */
  private split(p: number): void {
    const input = this.input;
    let q = p;
    let byte = 128;
    let low = 0;
    let high = 0;
    for (let shift = 0; byte > 127 && shift <= 28 && q < input.length; shift += 7) {
      low |= ((byte = input[q++]!) & 127) << shift;
    }
    if (q - p === 5) high = (byte & 127) >>> 4;
    for (let shift = 3; byte > 127; shift += 7) {
      if (q >= input.length) throw cutShort(p);
      high |= ((byte = input[q++]!) & 127) << shift;
      if (shift === 31 && byte > 1) throw new Fault("the number does not fit a long", p);
    }
    this.pos = q;
    const sign = 0 - (low & 1);
    halves[LOW] = ((low >>> 1) | (high << 31)) ^ sign;
    halves[HIGH] = (high >>> 1) ^ sign;
  }

  long(p: number): bigint {
    const byte = p < this.input.length ? this.input[p]! : 128;
    if (byte < 128) {
      this.pos = p + 1;
      return SMALL_LONGS[byte]!;
    }
    this.split(p);
    return int64[0]!;
  }

  /** The double nearest to a long. */
  longAsDouble(p: number): number {
    this.split(p);
    return halves[HIGH]! * 2 ** 32 + (halves[LOW]! >>> 0);
  }

  longAsFloat(p: number): number {
    const value = this.longAsDouble(p);
    if (Number.isSafeInteger(value)) return Math.fround(value);
    // Rounding to a double and then to a float can land on the wrong side, so fold the bits a double drops into one.
    const low = halves[LOW]!;
    return Math.fround(halves[HIGH]! * 2 ** 32 + (((low & ~2047) | (low & 2047 ? 2048 : 0)) >>> 0));
  }

  safeLong(p: number): number {
    const value = this.longAsDouble(p);
    if (Number.isSafeInteger(value)) return value;
    throw new Fault(`${int64[0]} is too large for a number; set longs to "bigint"`, p);
  }

  float(p: number): number {
    this.advance(p, 4);
    scratch.setInt32(0, word(this.input, p));
    return scratch.getFloat32(0);
  }

  double(p: number): number {
    this.advance(p, 8);
    scratch.setInt32(4, word(this.input, p));
    scratch.setInt32(0, word(this.input, p + 4));
    return scratch.getFloat64(0);
  }

  /** Reads the length before bytes or a string. Returns where the content starts; `pos` is where it ends. */
  sized(p: number): number {
    const input = this.input;
    const byte = p < input.length ? input[p]! : 128;
    const end = p + 1 + (byte >> 1);
    if (byte & 129 || end > input.length) return this.sizedByLong(p);
    this.pos = end;
    return p + 1;
  }

  private sizedByLong(p: number): number {
    const input = this.input;
    const size = this.longAsDouble(p);
    const start = this.pos;
    if (size < 0 || size > input.length - start) {
      throw new Fault(`the length is ${size}, but ${input.length - start} bytes remain`, p);
    }
    this.pos = start + (size | 0);
    return start;
  }

  string(p: number): string {
    const start = this.sized(p);
    const length = this.pos - start;
    if (length === 0) return "";
    const text = cachedText(this, start, length);
    if (text === undefined) throw new Fault("the string is not UTF-8", p);
    return text;
  }

  bytes(p: number): Uint8Array {
    return this.view(this.sized(p));
  }

  fixed(p: number, size: number): Uint8Array {
    this.advance(p, size);
    return this.view(p);
  }

  private view(start: number): Uint8Array {
    if (start === this.pos) return NO_BYTES;
    if (this.buffer === undefined) {
      this.buffer = this.input.buffer;
      this.base = this.input.byteOffset;
    }
    return new Uint8Array(this.buffer, this.base + start, this.pos - start);
  }

  /** `symbols` has the reader's symbol for each of the writer's; `written` names the writer's where it has none. */
  symbol<T>(p: number, symbols: readonly (T | undefined)[], written?: readonly string[]): T {
    const index = this.int(p);
    if (index < 0 || index >= symbols.length) throw new Fault(`the enum has no symbol number ${index}`, p);
    const symbol = symbols[index];
    if (symbol === undefined) throw new Fault(`the reader's enum has no symbol ${written?.[index]}`, p);
    return symbol;
  }

  /** The zigzag of an index into a union of two branches: 0 or 2. */
  either(p: number): number {
    const bits = this.zigzag(p);
    if (bits & ~2) throw this.noBranch(this.pos, bits);
    return bits;
  }

  /** `p` is just past the index, and `bits` is its zigzag. */
  noBranch(p: number, bits: number): Fault {
    const index = (bits >>> 1) ^ -(bits & 1);
    const width = Math.ceil((32 - Math.clz32(bits | 1)) / 7);
    return new Fault(`the union has no branch number ${index}; is this the writer's schema?`, p - width);
  }

  /** The number of items in an array's or a map's next block, given the least size of one and the number so far. */
  block(p: number, itemSize: number, before: number): number {
    const input = this.input;
    const byte = p < input.length ? input[p]! : 128;
    let count = byte >>> 1;
    this.pos = p + 1;
    if (byte & 129) {
      count = this.longAsDouble(p);
      if (count < 0) {
        // A negative count is followed by the block's size in bytes.
        count = -count;
        this.pos = this.sized(this.pos);
      }
    }
    if (itemSize === 0) this.spend(p, count);
    else if (count * itemSize > input.length - this.pos) {
      throw new Fault(`${count} items are declared, but ${input.length - this.pos} bytes remain`, p);
    }
    if (count + before > MAX_ITEMS) throw new Fault(`more than ${MAX_ITEMS} items`, p);
    return count | 0;
  }

  /** Accounts for values that take no bytes, which the input's length cannot bound. */
  spend(p: number, count: number): void {
    this.zeroWidthLeft -= count;
    if (this.zeroWidthLeft < 0) throw new Fault("too many items that take no bytes; see maxZeroWidthItems", p);
  }

  /** Called on entering a recursive record; leaving it adds one to `depthLeft`. */
  descend(p: number): void {
    if (--this.depthLeft < 0) throw new Fault("nested too deeply; see maxDepth", p);
  }
}

function cutShort(p: number): Fault {
  return new Fault("the input ends too soon", p);
}

/** Four little-endian bytes. */
export function word(bytes: Uint8Array, p: number): number {
  return bytes[p]! | (bytes[p + 1]! << 8) | (bytes[p + 2]! << 16) | (bytes[p + 3]! << 24);
}
