import { isAvroName } from "../schema/names.js";
import { at } from "../wire/errors.js";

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
      `Invalid ${subject}${at(path)}: ${first.message}${others > 0 ? ` (and ${others} more in issues)` : ""}`,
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
