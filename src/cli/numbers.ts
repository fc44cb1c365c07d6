// Reads the numbers that flags and arguments give as text.
import { versionOfFolder } from "../tree/load/layout.js";
import { UsageError } from "../tree/usage-error.js";

export function wholeNumberFrom(flag: string, text: string, least: number, most: number): number {
  const number = /^-?\d[\d_]*$/.test(text) ? Number(text.replaceAll("_", "")) : NaN;
  if (number >= least && number <= most) return number;
  throw new UsageError(`--${flag} is a whole number from ${least} to ${most}, not ${JSON.stringify(text)}.`);
}

/** Empty without the flag, so that a protocol's own limit holds. */
export function decodedBytesFrom(text: string | undefined): { maxDecodedBytes?: number } {
  return text === undefined
    ? {}
    : { maxDecodedBytes: wholeNumberFrom("max-decoded-bytes", text, 0, Number.MAX_SAFE_INTEGER) };
}

export function seedFrom(text: string | undefined): number {
  const limit = 2 ** 31;
  return text === undefined ? Math.floor(Math.random() * limit) : wholeNumberFrom("seed", text, -limit, limit - 1);
}

/** Takes 3 and v3 alike. */
export function versionIn(text: string): number | undefined {
  return versionOfFolder(text) ?? versionOfFolder(`v${text}`);
}

export function versionFrom(text: string): number {
  const version = versionIn(text);
  if (version !== undefined) return version;
  throw new UsageError(`${JSON.stringify(text)} is not a version. Write a whole number, such as 3 or v3.`);
}
