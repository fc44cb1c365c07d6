// Rewords the library's errors for the command line, where advice must name a flag and not an option of a function.
// The library also leaves the failing value out of its messages, and a command shows it.
import { JsonError } from "../data/json/error.js";
import { type DataError, EncodeError } from "../wire/errors.js";
import { type Advice, ADVICE, describe, withAdvice } from "../wire/fault.js";
import { DEFAULT_MAX_DEPTH, DEFAULT_MAX_ZERO_WIDTH_ITEMS } from "../wire/reader.js";

/** The advice that `decode`, `encode` and `random` give. */
export const DATA_ADVICE: Advice = {
  ...ADVICE,
  logicalTypes: "pass --logical-types raw",
  maxBlockBytes: "if the file is sound, raise --max-block-bytes",
  maxDepth: "to raise the limit, name a protocol that sets maxDepth in avrolve.json",
  maxDecodedBytes: "if the data is sound, raise --max-decoded-bytes",
  maxZeroWidthItems: "to raise the limit, name a protocol that sets maxZeroWidthItems in avrolve.json",
};

export const STORE_ADVICE: Advice = {
  ...DATA_ADVICE,
  maxDepth: `a store takes ${DEFAULT_MAX_DEPTH} levels`,
  maxZeroWidthItems: `a store takes ${DEFAULT_MAX_ZERO_WIDTH_ITEMS}`,
};

export function messageOf({ problem, option }: DataError, advice: Advice): string {
  return withAdvice(problem, option, advice);
}

const MAX_VALUE_LENGTH = 50;

/** Returns a line that shows the value behind an error or its causes. It is empty if there is no such value. */
export function valueLine(error: unknown): string {
  if (error instanceof JsonError && error.value !== undefined) {
    const { value } = error;
    return `\nThe text there is ${value.length > MAX_VALUE_LENGTH ? `${value.slice(0, MAX_VALUE_LENGTH)}…` : value}`;
  }
  // An object is left out, since the error's message already describes it.
  if (error instanceof EncodeError && error.value !== undefined && typeof error.value !== "object")
    return `\nThe value there is ${describe(error.value)}`;
  return error instanceof Error ? valueLine(error.cause) : "";
}
