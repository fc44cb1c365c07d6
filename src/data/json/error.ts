import { detailsOf, pathOf } from "../../wire/codec.js";
import { DataError, type ErrorDetails } from "../../wire/errors.js";
import type { Fault } from "../../wire/fault.js";

export interface Position {
  readonly line: number;
  readonly column: number;
}

export interface JsonPlace extends Position {
  readonly file?: string | undefined;
  readonly path?: string;
  /** Where the record starts. */
  readonly recordLine?: number;
}

export type JsonErrorCode = "NOT_JSON" | "INVALID_VALUE" | "UNREPRESENTABLE" | "CONVERTER_FAILED" | "LIMIT_EXCEEDED";

/** Text is not JSON, or is not a value of the schema. Catch it, but do not construct it. */
export class JsonError extends DataError {
  override readonly name = "JsonError";
  readonly code: JsonErrorCode;
  /** Where in the value, by name. Empty for the value itself. */
  readonly path: string;
  /** Both count from 1. */
  readonly line: number;
  readonly column: number;
  /** Loggers print an error's own properties, some of them even the hidden ones. */
  readonly #value: string | undefined;

  /** @internal */
  constructor(
    problem: string,
    { file = "JSON", line, column, path = "", recordLine = line }: JsonPlace,
    details: ErrorDetails & { readonly code?: JsonErrorCode; readonly value?: string | undefined } = {},
  ) {
    const record = recordLine === line ? "" : ` (in the record that starts on line ${recordLine})`;
    const field =
      path === "" ? "" : `, field ${path.length > 200 ? `${path.slice(0, 100)}…${path.slice(-100)}` : path}`;
    super(`${file}, line ${line}, column ${column}${record}${field}: ${problem}`, details);
    this.code = details.code ?? "NOT_JSON";
    this.path = path;
    this.line = line;
    this.column = column;
    this.#value = details.value;
  }

  /** The text that is wrong, if it is one word, number or string. The message does not show it. */
  get value(): string | undefined {
    return this.#value;
  }
}

export function jsonError(fault: Fault, place: JsonPlace): JsonError {
  // A fault with an offset is MALFORMED unless it says more.
  const code = fault.code === "MALFORMED" ? "INVALID_VALUE" : (fault.code as JsonErrorCode);
  return new JsonError(
    fault.message,
    { ...place, path: pathOf(fault) },
    { ...detailsOf(fault), code, value: fault.value as string | undefined },
  );
}

/** Where `text[end]` is, given where `text[start]` is. */
export function advance({ line, column }: Position, text: string, start: number, end: number): Position {
  const passed = text.slice(start, end);
  // A lone CR ends a line only in a text without LF, which spares the usual text a second search.
  const lineEnd = passed.includes("\n") || text[end] === "\n" ? "\n" : "\r";
  let lineStart = 1 - column;
  for (let at = passed.indexOf(lineEnd); at >= 0; at = passed.indexOf(lineEnd, at + 1)) {
    line++;
    lineStart = at + 1;
  }
  return { line, column: passed.length - lineStart + 1 };
}
