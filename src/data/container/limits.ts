import { describe } from "../../wire/fault.js";

/** What one buffer can hold on every system, WebAssembly's memory included. */
export const MAX_BLOCK_BYTES = 2 ** 30;

export function requireWholeNumber(name: string, value: number, least: number, most?: number): number {
  if (Number.isSafeInteger(value) && value >= least && value <= (most ?? value)) return value;
  const range = most === undefined ? `of at least ${least}` : `from ${least} to ${most}`;
  throw new TypeError(`The option ${name} is a whole number ${range}, not ${describe(value)}.`);
}

/** Runs an inflation, and gives undefined if zlib stopped at its `maxOutputLength`. */
export function unlessTooLarge<T>(inflate: () => T): T | undefined {
  try {
    return inflate();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE") return undefined;
    throw error;
  }
}
