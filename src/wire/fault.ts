import { classOf } from "./values.js";

/** Why bytes were not decoded. */
export type DecodeCode =
  /** The input ends within the value, so more bytes might help. */
  | "TRUNCATED"
  /** The value ends before the input does. */
  | "TRAILING_BYTES"
  /** The writer's schema cannot have written these bytes. */
  | "MALFORMED"
  /** A header is not of the expected format or protocol. */
  | "WRONG_HEADER"
  /** A header names a schema that is not available. */
  | "UNKNOWN_SCHEMA"
  /** The bytes are valid, but the reader's schema cannot hold their value. */
  | "INCOMPATIBLE"
  /** The bytes are valid, but their value does not fit the value options, such as a long beyond a number's range. */
  | "UNREPRESENTABLE"
  /** A container file uses a compression codec that avrolve does not support. */
  | "UNSUPPORTED_CODEC"
  /** The data exceeds a limit, such as maxDepth. */
  | "LIMIT_EXCEEDED"
  /** A converter threw. What it threw is the `cause`. */
  | "CONVERTER_FAILED"
  /** The input is not a Uint8Array. */
  | "NOT_BYTES";

/** Why a value was not encoded. */
export type EncodeCode =
  /** The value does not match its type in the schema. */
  | "INVALID_VALUE"
  /** The version being written cannot carry the value. */
  | "INCOMPATIBLE"
  /** A default is needed that does not fit the value options. */
  | "UNREPRESENTABLE"
  /** A getter changed a Map while it was being written. */
  | "VALUE_CHANGED"
  /** The value exceeds a limit, such as maxDepth. */
  | "LIMIT_EXCEEDED"
  /** A converter threw. What it threw is the `cause`. */
  | "CONVERTER_FAILED"
  /** The target of `encodeInto` has too little room. */
  | "TARGET_TOO_SMALL";

export type FaultCode = DecodeCode | EncodeCode | "NOT_JSON";

/** The advice for each option that can let refused data through. The command line has its own wording of these. */
export const ADVICE = {
  logicalTypes: 'set logicalTypes to "raw"',
  longs: 'set longs to "bigint"',
  maxDepth: "see maxDepth",
  maxDecodedBytes: "if the message is sound, raise maxDecodedBytes",
  maxZeroWidthItems: "see maxZeroWidthItems",
  maxBlockBytes: "if the file is sound, raise maxBlockBytes",
};

export type Remedy = keyof typeof ADVICE;
export type Advice = Readonly<Record<Remedy, string>>;

export function withAdvice(problem: string, option: Remedy | undefined, advice: Advice = ADVICE): string {
  return option === undefined ? problem : `${problem}; ${advice[option]}`;
}

/**
 * A Fault is a failure on its way out of a codec. Each record and collection that it passes through adds its part of
 * the path, so the path costs nothing until something fails. The codec's entry point turns it into an EncodeError or a
 * DecodeError.
 */
export class Fault extends Error {
  path = "";
  /** When decoding, this is the byte offset. When encoding, it describes the wrong value. */
  readonly found: number | string;
  readonly code: FaultCode;
  /** The wrong value, when encoding. */
  value: unknown;
  /** The option that would let the data through. Whoever reports the fault adds the advice on it. */
  option: Remedy | undefined;

  constructor(message: string, found: number | string, code?: FaultCode, option?: Remedy) {
    super(message);
    this.option = option;
    this.found = found;
    this.code = code ?? (typeof found === "number" ? "MALFORMED" : "INVALID_VALUE");
  }
}

/** Prefixes a fault's path with `.field`, `<Tag>` or `[3]`. */
export function within(error: unknown, segment: string): unknown {
  if (error instanceof Fault) error.path = segment + error.path;
  return error;
}

/** Paths cut off long keys, since a key may be megabytes long, and six times that once it is escaped. */
const MAX_KEY_SHOWN = 1000;

export function withinKey(error: unknown, key: unknown): unknown {
  if (typeof key !== "string") return error;
  return within(error, `[${JSON.stringify(key.length > MAX_KEY_SHOWN ? `${key.slice(0, MAX_KEY_SHOWN)}…` : key)}]`);
}

/** Shows a value in a message. Use it for options and arguments only; describe a user's data with `kindAndSize`. */
export function describe(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value);
  if (typeof value === "bigint") return `${value}n`;
  if (Object(value) !== value) return String(value);
  if (ArrayBuffer.isView(value)) return `${classOf(value)} of ${value.byteLength} bytes`;
  const tag = (value as { type?: unknown }).type;
  return classOf(value) + (typeof tag === "string" ? ` with type ${describe(tag)}` : "");
}

function describeSize(kind: string, size: number, unit: string): string {
  return `${kind} of ${size} ${unit}${size === 1 ? "" : "s"}`;
}

function describeInteger(kind: string, value: bigint): string {
  return describeSize(value < 0n ? `a negative ${kind}` : `a ${kind}`, String(value).replace("-", "").length, "digit");
}

/** Describes a value without showing it, since messages reach logs. */
export function kindAndSize(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (typeof value === "string") return describeSize("a string", value.length, "character");
  if (typeof value === "bigint") return describeInteger("bigint", value);
  if (typeof value === "number") {
    if (Number.isInteger(value)) return describeInteger("number", BigInt(value));
    return Number.isFinite(value) ? "a number with a fraction" : String(value);
  }
  if (typeof value !== "object") return `a ${typeof value}`;
  if (Array.isArray(value)) return describeSize("an array", value.length, "item");
  const name = classOf(value);
  const kind = name === "Object" ? "an object" : `${/^[AEIO]/.test(name) ? "an" : "a"} ${name}`;
  return ArrayBuffer.isView(value) ? describeSize(kind, value.byteLength, "byte") : kind;
}

/** Makes the fault for a value that is not what the schema expects. */
export function mismatch(expected: string, value: unknown, code?: EncodeCode): Fault {
  return Object.assign(new Fault(expected, kindAndSize(value), code), { value });
}

/** Returns the action's result, or undefined if it throws a Fault. */
export function unlessFault<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (error instanceof Fault) return undefined;
    throw error;
  }
}

/** Makes the fault for a Map that a getter changed after its size had been written. */
export function changedMap(): Fault {
  return new Fault("a Map that stays as it is", "one that changed while it was being encoded", "VALUE_CHANGED");
}

/**
 * Throws a mismatch. It can stand in an expression, and TypeScript does not report the code after it as unreachable.
 */
export function reject(expected: string, value: unknown, code?: EncodeCode): never {
  throw mismatch(expected, value, code);
}

/** Throws a Fault. It can stand in an expression where a value is needed. */
export function refuse(problem: string, found: number | string, code?: FaultCode, option?: Remedy): never {
  throw new Fault(problem, found, code, option);
}

/** Throws because a caller's value nests its recursive records deeper than `maxDepth`. */
export function refuseDepth(): never {
  return refuse("a value nested no deeper than maxDepth", "a deeper or a circular one", "LIMIT_EXCEEDED");
}
