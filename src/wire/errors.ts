import { type DecodeCode, describe, type EncodeCode, type Remedy, withAdvice } from "./fault.js";

/** Words a path for a message, and cuts the middle out of a long one. */
export function atPath(path: string): string {
  return path && ` at ${path.length > 200 ? `${path.slice(0, 100)}…${path.slice(-100)}` : path}`;
}

export interface ErrorDetails {
  readonly option?: Remedy | undefined;
  readonly cause?: unknown;
}

/**
 * The base of EncodeError and DecodeError. If an option would let the data through, the message ends with advice on it.
 */
export abstract class DataError extends Error {
  /** The option that would let the data through, if there is one. */
  declare readonly option?: Remedy;
  /** The message without the advice on `option`. @internal */
  declare readonly problem: string;

  constructor(problem: string, details: ErrorDetails = {}) {
    super(withAdvice(problem, details.option), details);
    Object.defineProperty(this, "problem", { value: problem });
    if (details.option !== undefined) this.option = details.option;
  }
}

export interface EncodeDetails extends ErrorDetails {
  /** Why the value was refused. Default "INVALID_VALUE". */
  readonly code?: EncodeCode;
  readonly value?: unknown;
  readonly size?: number;
}

/** Keeps each failed value outside its error, because loggers print an error's own properties, even hidden ones. */
const failedValues = /* @__PURE__ */ new WeakMap<EncodeError, unknown>();

/** A value does not fit its schema. The message does not show the value. */
export class EncodeError extends DataError {
  override readonly name = "EncodeError";
  readonly code: EncodeCode;
  /** The path to the wrong value, such as `payload<Put>.tags["a"][2]`. It is empty for the root. */
  readonly path: string;
  readonly expected: string;
  /** The type and size of the wrong value. */
  readonly actual: string;
  /** The number of bytes that the value takes. It is set only with the code TARGET_TOO_SMALL. */
  declare readonly size?: number;

  constructor(subject: string, path: string, expected: string, actual: string, details: EncodeDetails = {}) {
    super(`Cannot encode ${subject}${atPath(path)}: expected ${expected}, got ${actual}`, details);
    this.code = details.code ?? "INVALID_VALUE";
    this.path = path;
    this.expected = expected;
    this.actual = actual;
    if (details.size !== undefined) this.size = details.size;
    failedValues.set(this, details.value);
  }

  /** The wrong value, which was found at `path`. */
  get value(): unknown {
    return failedValues.get(this);
  }
}

/** The bytes are not a value of the writer's schema, or are a value that the reader's schema cannot hold. */
export class DecodeError extends DataError {
  override readonly name = "DecodeError";
  readonly code: DecodeCode;
  /** The path to the value that was being read, such as `lines[2].price`. It is empty for the root. */
  readonly path: string;
  /** The byte offset of the problem, counted from the start of the input, including any header. */
  readonly offset: number;

  constructor(
    subject: string,
    path: string,
    offset: number,
    problem: string,
    code: DecodeCode,
    details?: ErrorDetails,
  ) {
    super(`Cannot decode ${subject}${atPath(path)}, byte ${offset}: ${problem}`, details);
    this.code = code;
    this.path = path;
    this.offset = offset;
  }
}

/** The generated code has no schema for this version. */
export class UnknownVersionError extends Error {
  override readonly name = "UnknownVersionError";
  /** NEWER_VERSION means that the version is above all that this build knows, so an upgrade may help. */
  readonly code: "NEWER_VERSION" | "UNKNOWN_VERSION";
  readonly protocol: string;
  readonly version: number;

  constructor(protocol: string, version: number, known: readonly number[]) {
    const isNewer = Number.isInteger(version) && version > known.at(-1)!;
    super(
      `${protocol} has no version ${describe(version)} in this build, which knows ${known[0]}${known.length > 1 ? ` to ${known.at(-1)}` : ""}.` +
        (typeof version === "number" ? "" : " A version is a number.") +
        (isNewer ? ` Upgrade; or, to read it, pass its schema: compileCodec(${protocol}, { writer })` : ""),
    );
    this.code = isNewer ? "NEWER_VERSION" : "UNKNOWN_VERSION";
    this.protocol = protocol;
    this.version = version;
  }
}

/**
 * Makes `instanceof` match the errors of every runtime in the process, such as a copied one or the other module format.
 */
function matchAcrossCopies(type: { readonly prototype: object }, name: string): void {
  const mark = Symbol.for(`avrolve.${name}`);
  Object.defineProperty(type.prototype, mark, { value: true });
  Object.defineProperty(type, Symbol.hasInstance, {
    value(this: object, value: unknown) {
      return this === type ? mark in Object(value) : Function[Symbol.hasInstance].call(this, value);
    },
  });
}

matchAcrossCopies(EncodeError, "EncodeError");
matchAcrossCopies(DecodeError, "DecodeError");
matchAcrossCopies(UnknownVersionError, "UnknownVersionError");
