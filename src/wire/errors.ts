import { describe } from "./fault.js";

function at(path: string): string {
  return path && ` at ${path.length > 200 ? `${path.slice(0, 100)}…${path.slice(-100)}` : path}`;
}

/** A value does not fit its schema. */
export class EncodeError extends Error {
  override readonly name = "EncodeError";
  /** Where in the value, by name: `payload<Put>.tags["a"][2]`. Empty for the value itself. */
  readonly path: string;
  readonly expected: string;
  /** A description of what was there. */
  readonly actual: string;

  constructor(subject: string, path: string, expected: string, actual: string) {
    super(`Cannot encode ${subject}${at(path)}: expected ${expected}, got ${actual}`);
    this.path = path;
    this.expected = expected;
    this.actual = actual;
  }
}

/** Bytes are not a value of the writer's schema, or are one that the reader cannot take. */
export class DecodeError extends Error {
  override readonly name = "DecodeError";
  /** Where in the value, by name. Empty for the value itself. */
  readonly path: string;
  /** Counted from the first byte given, a frame's header included. */
  readonly offset: number;

  constructor(subject: string, path: string, offset: number, problem: string) {
    super(`Cannot decode ${subject}${at(path)}, byte ${offset}: ${problem}`);
    this.path = path;
    this.offset = offset;
  }
}

/** The generated code has no schema for this version. */
export class UnknownVersionError extends Error {
  override readonly name = "UnknownVersionError";
  readonly protocol: string;
  readonly version: number;

  constructor(protocol: string, version: number, known: readonly number[]) {
    const isNewer = typeof version === "number" && version > known.at(-1)!;
    super(
      `${protocol} has no version ${describe(version)} in this build, which knows ${known[0]}${known[1] ? ` to ${known.at(-1)}` : ""}.` +
        (typeof version === "number" ? "" : " A version is a number.") +
        (isNewer ? ` Upgrade; or, to read it, pass its schema: compileCodec(${protocol}, { writer })` : ""),
    );
    this.protocol = protocol;
    this.version = version;
  }
}

/** A process may hold several runtimes: a copied one, or both module formats. `instanceof` takes the errors of any. */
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
