import { DecodeError, EncodeError } from "./errors.js";
import { describe, Fault, within } from "./fault.js";
import { Reader } from "./reader.js";
import { isBytes } from "./values.js";
import { Writer } from "./writer.js";

/** How Avro values look in TypeScript, and how much a codec accepts. */
export interface ValueOptions {
  /**
   * Default "avrolve". "avsc" gives the values that avsc does: its unions, Buffers, and defaults for the fields that
   * `encode` is not given. It also makes "number", "object", "raw" and true the defaults of the next four options.
   */
  values?: "avrolve" | "avsc";
  /** Default "bigint", which is exact. With "number", a long beyond ±(2^53 - 1) throws; it is never rounded. */
  longs?: "bigint" | "number";
  /** Default "Map", which keeps any key in wire order. "object" gives plain objects. */
  maps?: "Map" | "object";
  /** Default "convert". With "raw", a logical type has the value of its underlying type. */
  logicalTypes?: "convert" | "raw";
  /** Default false: decoded bytes are views of the input, which is faster, but they change with it and keep it alive. */
  copyBytes?: boolean;
  /**
   * How deeply recursive records may nest. Default 1000, which fits the call stack.
   * @TJS-type integer
   * @minimum 1
   */
  maxDepth?: number;
  /**
   * How many items that take no bytes, such as nulls in an array, one message may hold. Default 1,000,000.
   * @TJS-type integer
   * @minimum 0
   */
  maxZeroWidthItems?: number;
}

/** What encoding gives: a Buffer where there is one, in types as at run time. */
export type Encoded = typeof globalThis extends { Buffer: { alloc(size: number): infer Bytes } } ? Bytes : Uint8Array;

/** The same for what is decoded with avsc's values. */
export type Bytes = typeof globalThis extends { Buffer: { isBuffer(value: unknown): value is infer B } }
  ? B
  : Uint8Array;

/** Avro's duration: three separate counts, each an unsigned 32-bit number. */
export interface Duration {
  months: number;
  days: number;
  millis: number;
}

export type Read<T> = (r: Reader, p: number) => T;
export type Write = (w: Writer, p: number, value: unknown) => number;

/** What an error calls the data, and the limits that apply to it. */
export interface Subject {
  readonly name: string;
  readonly options: ValueOptions;
}

export const DEFAULT_MAX_DEPTH = 1000;
export const DEFAULT_MAX_ZERO_WIDTH_ITEMS = 1_000_000;

/** The engine's own limits, on the call stack or the size of a string or a Map, show as a RangeError. */
function asFault(error: unknown, found: number | string): Fault {
  if (error instanceof Fault) return error;
  if ((error as Error | undefined)?.name !== "RangeError") throw error;
  const cause = (error as Error).message;
  const problem = /call stack/i.test(cause) ? "nested too deeply for the call stack; lower maxDepth" : cause;
  return new Fault(typeof found === "number" ? problem : "a value that fits in memory", found);
}

export function pathOf(fault: Fault): string {
  return fault.path.replace(/^\./, "");
}

export function encodeError(name: string, error: unknown): EncodeError {
  const fault = asFault(error, String(error));
  return new EncodeError(name, pathOf(fault), fault.message, String(fault.found));
}

export function requireBytes(name: string, bytes: unknown): void {
  if (!isBytes(bytes)) throw new DecodeError(name, "", 0, `expected a Uint8Array, got ${describe(bytes)}`);
}

/** What a printed reader threw, as a fault that has a byte offset. */
export function readFault(error: unknown, r: Reader): Fault {
  const fault = asFault(error, r.base + r.pos);
  if (typeof fault.found === "number") return fault;
  // A default that has no value under these options.
  return within(r.fault(r.pos, `expected ${fault.message}, got ${fault.found}`), fault.path) as Fault;
}

function readWhole<T>(read: Read<T>, { options }: Subject, bytes: Uint8Array, start: number, version: number): T {
  const maxZeroWidthItems = options.maxZeroWidthItems ?? DEFAULT_MAX_ZERO_WIDTH_ITEMS;
  const r = new Reader(bytes, version, options.maxDepth ?? DEFAULT_MAX_DEPTH, maxZeroWidthItems, start);
  try {
    const value = read(r, r.pos);
    const left = r.left(r.pos);
    if (left !== 0) throw r.fault(r.pos, `the value ends, but the bytes left are ${left}`);
    return value;
  } catch (error) {
    throw readFault(error, r);
  }
}

/** Names a header that was left on the bytes, if they decode without it. */
function headerHint(read: Read<unknown>, subject: Subject, bytes: Uint8Array, version: number): string {
  const [first, size, name] = bytes[0] ? [0xc3, 10, "single-object"] : [0, 5, "Confluent"];
  if (bytes.length < size || bytes[0] !== first) return "";
  try {
    readWhole(read, subject, bytes, size, version);
    return `. The input seems to start with a ${size}-byte ${name} header; remove it first`;
  } catch {
    return "";
  }
}

export function decodeWith<T>(read: Read<T>, subject: Subject, bytes: Uint8Array, start: number, version: number): T {
  requireBytes(subject.name, bytes);
  try {
    return readWhole(read, subject, bytes, start, version);
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    const problem = error.message + (start === 0 ? headerHint(read, subject, bytes, version) : "");
    throw new DecodeError(subject.name, pathOf(error), Number(error.found), problem);
  }
}

/** Undefined while in use: a getter on the value may itself encode something. */
let idleWriter: Writer | undefined;

export function encodeWith(write: Write, subject: Subject, value: unknown, version: number): Encoded {
  let w = idleWriter ?? new Writer();
  idleWriter = undefined;
  try {
    w.version = version;
    w.depthLeft = subject.options.maxDepth ?? DEFAULT_MAX_DEPTH;
    return w.finish(write(w, w.room(w.start, 0), value)) as Encoded;
  } catch (error) {
    if (w.limit < w.out.length) throw encodeError(subject.name, error);
    // The slab was transferred along with an earlier message, as a byte stream does unasked.
    w = new Writer();
    return encodeWith(write, subject, value, version);
  } finally {
    idleWriter = w;
  }
}

export function createWith(fill: (init: unknown) => unknown, name: string, init: unknown = {}): unknown {
  try {
    return fill(init);
  } catch (error) {
    throw encodeError(name, error);
  }
}
