import type { Converters } from "./converters.js";
import { DecodeError, type ErrorDetails, EncodeError } from "./errors.js";
import { type DecodeCode, describe, type EncodeCode, Fault, kindAndSize, within } from "./fault.js";
import { copyOf } from "./native.js";
import { DEFAULT_MAX_DEPTH, Reader } from "./reader.js";
import { isBytes } from "./values.js";
import { Writer } from "./writer.js";

/** The value options that are plain JSON, so that avrolve.json can set them too. */
export interface ValueSettings {
  /**
   * The style of values. Default "avrolve". "avsc" gives the values that avsc does: its unions, Buffers, and defaults
   * for the fields that `encode` is not given. It also makes "number", "object" and "raw" the defaults of `longs`,
   * `maps` and `logicalTypes`.
   */
  values?: "avrolve" | "avsc";
  /** The type of a long. Default "bigint", which is exact. With "number", a long beyond ±(2^53 - 1) throws. */
  longs?: "bigint" | "number";
  /** The type of a map. Default "Map", which keeps any key in wire order. "object" gives plain objects. */
  maps?: "Map" | "object";
  /** Whether logical types are converted. Default "convert". "raw" gives the value of the underlying type. */
  logicalTypes?: "convert" | "raw";
  /**
   * Whether Kafka Connect's and Debezium's dates, times, timestamps and variable-scale decimals are converted to exact
   * text. Default false.
   */
  connectTypes?: boolean;
  /**
   * Whether decoded bytes are copied. Default true. With false they are views of the input, which is faster, but they
   * change with the input and keep it alive.
   */
  copyBytes?: boolean;
  /**
   * How deeply recursive records may nest. Default 1000, which fits the call stack.
   * @TJS-type integer
   * @minimum 1
   */
  maxDepth?: number;
  /**
   * About how much memory the values of one message may take, besides the content of its strings and bytes. A few bytes
   * can stand for many objects. Default 256 MiB, or a quarter of Node's heap limit if that is less.
   * @TJS-type integer
   * @minimum 0
   */
  maxDecodedBytes?: number;
  /**
   * How many items that take no bytes, such as nulls in an array, one message may hold. Default 1,000,000.
   * @TJS-type integer
   * @minimum 0
   */
  maxZeroWidthItems?: number;
}

/** How Avro values look in TypeScript, and how much a codec accepts. */
export interface ValueOptions extends ValueSettings {
  /** Converters to your own types, keyed by the name of a logical type or by a `connect.name`. Default: none. */
  converters?: Converters;
  /** @internal Keeps a timestamp as its count between Avro and JSON, since a Date has a narrower range. */
  exactTimes?: boolean;
}

/** The result of encoding: a Buffer in Node, and a Uint8Array elsewhere. */
export type Encoded = typeof globalThis extends { Buffer: { alloc(size: number): infer Bytes } } ? Bytes : Uint8Array;

/** Avro's duration: three separate counts, each an unsigned 32-bit number. */
export interface Duration {
  months: number;
  days: number;
  millis: number;
}

/** Reads one value at position `p`, and leaves the position after it in `r.pos`. */
export type Read<T> = (r: Reader, p: number) => T;
/** Writes one value at position `p`, and returns the position after it. */
export type Write = (w: Writer, p: number, value: unknown) => number;
/** Copies a value with its defaults filled in. It is the function behind `create`. */
export type Fill = (init: unknown) => unknown;

/** The name that errors give the data, and the options that apply to it. */
export interface CodecContext {
  readonly name: string;
  readonly options: ValueOptions;
}

/** A decoded value, and the offset of the first byte after it. */
export interface Decoded<T> {
  readonly value: T;
  readonly end: number;
}

/** Turns a RangeError into a Fault. JavaScript throws one when the call stack, a string or a Map is too large. */
function asFault(error: unknown, offset?: number): Fault {
  if (error instanceof Fault) return error;
  if ((error as Error | undefined)?.name !== "RangeError") throw error;
  const cause = (error as Error).message;
  return offset === undefined
    ? new Fault("a value that fits in memory and the call stack", String(error), "LIMIT_EXCEEDED")
    : new Fault(`the value is too large, or nested too deeply for the call stack (${cause})`, offset, "LIMIT_EXCEEDED");
}

export function pathOf(fault: Fault): string {
  return fault.path.replace(/^\./, "");
}

export function encodeError(name: string, error: unknown): EncodeError {
  const fault = asFault(error);
  const details = { code: fault.code as EncodeCode, value: fault.value, ...detailsOf(fault) };
  return new EncodeError(name, pathOf(fault), fault.message, String(fault.found), details);
}

/**
 * Turns a Fault into a DecodeError. A caller that knows more, such as the place in a file, passes `offset` and
 * `problem`.
 */
export function decodeError(
  name: string,
  fault: Fault,
  offset = Number(fault.found),
  problem = fault.message,
): DecodeError {
  return new DecodeError(name, pathOf(fault), offset, problem, fault.code as DecodeCode, detailsOf(fault));
}

export function detailsOf({ option, cause }: Fault): ErrorDetails {
  return cause === undefined ? { option } : { option, cause };
}

export function requireBytes(name: string, bytes: unknown): void {
  if (!isBytes(bytes))
    throw new DecodeError(name, "", 0, `expected a Uint8Array, got ${kindAndSize(bytes)}`, "NOT_BYTES");
}

function requireOffset(offset: number): void {
  if (Number.isInteger(offset) && offset >= 0) return;
  const error = new RangeError(`The offset is a whole number from 0 up, not ${describe(offset)}.`);
  throw Object.assign(error, { code: "BAD_OFFSET" });
}

/** Turns what a read function threw into a Fault that has a byte offset. */
export function readFault(error: unknown, r: Reader): Fault {
  const fault = asFault(error, r.base + r.pos);
  if (typeof fault.found === "number") return fault;
  // The fault has no offset when it comes from a default that has no value under these options.
  return within(
    r.fault(r.pos, `expected ${fault.message}, got ${fault.found}`, fault.code, fault.option),
    fault.path,
  ) as Fault;
}

function readWhole<T>(read: Read<T>, context: CodecContext, bytes: Uint8Array, start: number, version: number): T {
  const r = new Reader(bytes, version, context.options, start);
  try {
    const value = read(r, r.pos);
    const left = r.left(r.pos);
    if (left !== 0) throw r.fault(r.pos, `the value ends, but the bytes left are ${left}`, "TRAILING_BYTES");
    return value;
  } catch (error) {
    throw readFault(error, r);
  }
}

const HEADERS = [
  { format: "Confluent", firstByte: 0, size: 5 },
  { format: "single-object", firstByte: 0xc3, size: 10 },
];

/** Returns advice to remove a Confluent or single-object header, if the bytes decode without one. */
function headerHint(read: Read<unknown>, context: CodecContext, bytes: Uint8Array, version: number): string {
  const header = HEADERS.find(({ firstByte, size }) => bytes[0] === firstByte && bytes.length >= size);
  if (!header) return "";
  const { format, size } = header;
  try {
    readWhole(read, context, bytes, size, version);
    return `. The input seems to start with a ${size}-byte ${format} header; remove it first`;
  } catch {
    return "";
  }
}

/** Decodes the one value that fills `bytes` from `start` to the end. */
export function decodeWith<T>(
  read: Read<T>,
  context: CodecContext,
  bytes: Uint8Array,
  start: number,
  version: number,
): T {
  requireBytes(context.name, bytes);
  try {
    return readWhole(read, context, bytes, start, version);
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    const problem = error.message + (start === 0 ? headerHint(read, context, bytes, version) : "");
    throw decodeError(context.name, error, Number(error.found), problem);
  }
}

export function decodeFromWith<T>(
  read: Read<T>,
  context: CodecContext,
  bytes: Uint8Array,
  offset: number,
  version: number,
): Decoded<T> {
  requireBytes(context.name, bytes);
  requireOffset(offset);
  if (offset > bytes.length) {
    throw new DecodeError(context.name, "", offset, `the input ends before that, at ${bytes.length}`, "TRUNCATED");
  }
  const r = new Reader(bytes, version, context.options, offset);
  try {
    return { value: read(r, r.pos), end: r.base + r.pos };
  } catch (error) {
    throw decodeError(context.name, readFault(error, r));
  }
}

/**
 * The Writer that calls share. It is undefined while in use, because a getter on the value may encode something too.
 */
let idleWriter: Writer | undefined;

/** Encodes a value into the shared Writer. The next call overwrites the result. */
function encodeToScratch(write: Write, context: CodecContext, value: unknown, version: number): Uint8Array {
  const w = idleWriter ?? new Writer();
  idleWriter = undefined;
  try {
    w.version = version;
    w.depthLeft = context.options.maxDepth ?? DEFAULT_MAX_DEPTH;
    return w.view(write(w, 0, value));
  } catch (error) {
    throw encodeError(context.name, error);
  } finally {
    if (!w.isOversized) idleWriter = w;
  }
}

export function encodeWith(write: Write, context: CodecContext, value: unknown, version: number): Encoded {
  return copyOf(encodeToScratch(write, context, value, version)) as Encoded;
}

/**
 * Encodes into scratch memory first, so that a failure leaves the target as it was, and the value may hold views of it.
 */
export function encodeIntoWith(
  write: Write,
  context: CodecContext,
  value: unknown,
  version: number,
  target: Uint8Array,
  offset: number,
): number {
  if (!isBytes(target)) throw new TypeError(`The target is a Uint8Array, not ${kindAndSize(target)}.`);
  requireOffset(offset);
  const bytes = encodeToScratch(write, context, value, version);
  const size = bytes.length;
  const room = target.length - offset;
  if (size > room) {
    const actual = `${Math.max(room, 0)} from offset ${offset} on`;
    throw new EncodeError(context.name, "", `room for ${size} bytes`, actual, { code: "TARGET_TOO_SMALL", size });
  }
  target.set(bytes, offset);
  return offset + size;
}

export function createWith(fill: Fill, name: string, init: unknown = {}): unknown {
  try {
    return fill(init);
  } catch (error) {
    throw encodeError(name, error);
  }
}
