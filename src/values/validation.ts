import { isAvroName } from "../schema/names.js";
import type { ValueOptions } from "../wire/codec.js";
import type { Mapping } from "../wire/converters.js";
import { atPath } from "../wire/errors.js";
import { Fault, kindAndSize } from "../wire/fault.js";
import { DEFAULT_MAX_ZERO_WIDTH_ITEMS } from "../wire/reader.js";
import type { Form } from "./form.js";

/** One problem in a plain value. It holds nothing of the value but the keys in its path. */
export interface Issue {
  readonly code: "INVALID_VALUE" | "MISSING_FIELD" | "UNKNOWN_FIELD" | "CONVERTER_FAILED" | "LIMIT_EXCEEDED";
  readonly message: string;
  /** The keys and indexes that lead to the problem in the plain value. The list is empty for the root. */
  readonly path: readonly (string | number)[];
}

function pathText({ path }: Issue): string {
  const segments = path.map((key) =>
    typeof key === "string" && isAvroName(key) ? `.${key}` : `[${JSON.stringify(key)}]`,
  );
  return segments.join("").replace(/^\./, "");
}

/** A plain value does not fit its schema. The message does not show the value. Catch it, but do not construct it. */
export class ValidationError extends Error {
  override readonly name = "ValidationError";
  /** The code of the first issue. */
  readonly code: Issue["code"];
  /** The path of the first issue, such as `lines[2].price`. It is empty for the root. */
  readonly path: string;
  readonly issues: readonly Issue[];
  /** This is private because loggers print an error's own properties, even hidden ones. */
  readonly #value: unknown;

  /** @internal */
  constructor(subject: string, issues: readonly Issue[], value: unknown, cause?: unknown) {
    const first = issues[0]!;
    const path = pathText(first);
    const others = issues.length - 1;
    super(
      `Invalid ${subject}${atPath(path)}: ${first.message}${others > 0 ? ` (and ${others} more in issues)` : ""}`,
      cause === undefined ? {} : { cause },
    );
    this.code = first.code;
    this.path = path;
    this.issues = issues;
    this.#value = value;
  }

  /** The wrong value, which was found at `path`. */
  get value(): unknown {
    return this.#value;
  }
}

/** A small body can have far more problems than bytes, so the issues are bounded, and the length of their paths too. */
const MAX_ISSUES = 10_000;
const MAX_PATH_CHARACTERS = 1_000_000;
/** Repeated objects are tracked only after this many values. */
const UNTRACKED_VALUES = 100_000;
/** Repeated objects may hold this many values, and REPEATS_PER_VALUE more for each value that is not repeated. */
const FREE_REPEATS = 1_000_000;
const REPEATS_PER_VALUE = 100;
/** A Set cannot hold much more. */
const MAX_TRACKED = 2 ** 23;

/**
 * The state of one walk over a plain value. A `level` is how many keys of `path` lead to the current value. A method
 * that reports an issue returns null in place of the value, and throws if the walk must stop.
 */
export class Validation {
  readonly path: (string | number)[] = [];
  readonly issues: Issue[] = [];
  /** The value that the first issue is about. */
  firstValue: unknown = undefined;
  /** What a converter threw, if that is the first issue. */
  firstCause: unknown = undefined;
  isStopped = false;
  private pathCharacters = 0;
  private values = 0;
  private repeats = 0;
  private seen: Set<object> | undefined = undefined;
  private defaultsLeft: number;

  constructor(options: ValueOptions) {
    this.defaultsLeft = options.maxZeroWidthItems ?? DEFAULT_MAX_ZERO_WIDTH_ITEMS;
  }

  report(level: number, code: Issue["code"], message: string, value?: unknown): null {
    const { issues } = this;
    if (issues.length === MAX_ISSUES || this.pathCharacters > MAX_PATH_CHARACTERS) {
      this.stop("there are more problems than can be reported");
    }
    const path = this.path.slice(0, level);
    for (const key of path) this.pathCharacters += String(key).length + 1;
    if (issues.length === 0) this.firstValue = value;
    issues.push({ code, message, path });
    return null;
  }

  reportMismatch(level: number, form: Form, plain: unknown, advice = ""): null {
    return this.report(level, "INVALID_VALUE", `expected ${form.expected}, got ${kindAndSize(plain)}${advice}`, plain);
  }

  /** Applies converters to a value, and reports an issue if one throws. */
  converted(level: number, { fromAvro }: Mapping, value: unknown, plain: unknown): unknown {
    try {
      return fromAvro(value);
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      if (this.issues.length === 0) this.firstCause = error.cause;
      return this.report(level, "CONVERTER_FAILED", `expected ${error.message}, got ${error.found}`, plain);
    }
  }

  /** Reports an error that was thrown while a value was read. Its message is left out, since it may hold anything. */
  reportThrown(level: number, error: unknown): null {
    if (this.isStopped) throw error;
    return this.report(
      level,
      "INVALID_VALUE",
      "reading the value throws, or it is nested too deeply for the call stack",
    );
  }

  private stop(message: string): never {
    this.issues.push({ code: "LIMIT_EXCEEDED", message, path: [] });
    this.isStopped = true;
    throw new RangeError(message);
  }

  /**
   * Counts the values of an object or an array. Parsed JSON repeats no object, but a few repeats can stand for 2^60.
   */
  enter(container: object, size: number): void {
    if (this.values < UNTRACKED_VALUES) this.values += size + 1;
    else this.track(container, size + 1);
  }

  private track(container: object, size: number): void {
    const seen = (this.seen ??= new Set());
    if (seen.has(container)) {
      this.repeats += size;
      if (this.repeats > FREE_REPEATS + REPEATS_PER_VALUE * this.values)
        this.stop("the same objects are used too often");
      return;
    }
    if (seen.size === MAX_TRACKED) seen.clear();
    seen.add(container);
    this.values += size;
  }

  /** Counts a large default against maxZeroWidthItems, as decoding does. */
  countDefault(size: number): void {
    this.defaultsLeft -= size;
    if (this.defaultsLeft < 0) this.stop("the absent fields' defaults hold too many values; see maxZeroWidthItems");
  }
}
