// Turns the text of options and arguments into the values that the library takes.
import { type Level, LEVELS } from "../compat/level.js";
import { MAX_BLOCK_BYTES } from "../data/container/limits.js";
import { suggestOrList } from "../schema/suggest.js";
import type { Config } from "../tree/config/types.js";
import { versionOfFolder } from "../tree/load/layout.js";
import { UsageError } from "../tree/usage-error.js";

export function wholeNumberFrom(flag: string, text: string, least: number, most: number): number {
  const number = /^-?\d[\d_]*$/.test(text) ? Number(text.replaceAll("_", "")) : NaN;
  if (number >= least && number <= most) return number;
  throw new UsageError(`--${flag} is a whole number from ${least} to ${most}, not ${JSON.stringify(text)}.`);
}

/** The result is empty without the option, so that a protocol's own limit holds. */
export function decodedBytesFrom(text: string | undefined): { maxDecodedBytes?: number } {
  return text === undefined
    ? {}
    : { maxDecodedBytes: wholeNumberFrom("max-decoded-bytes", text, 0, Number.MAX_SAFE_INTEGER) };
}

export function blockBytesFrom(text: string | undefined): number | undefined {
  return text === undefined ? undefined : wholeNumberFrom("max-block-bytes", text, 1, MAX_BLOCK_BYTES);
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

export function levelFrom(text: string): Level {
  const level = text.toUpperCase().replaceAll("-", "_");
  if (Object.hasOwn(LEVELS, level)) return level as Level;
  throw new UsageError(`There is no level ${JSON.stringify(text)}. ${suggestOrList(level, Object.keys(LEVELS))}`);
}

/** The option wins over the environment, and the environment over the config, which a branch can edit. */
export function namedRegistry(flag: string | undefined, config: Config = {}): string | undefined {
  return [flag, process.env.AVROLVE_REGISTRY_URL?.trim(), config.registry].find(Boolean);
}

/** The URL that `--registry` gives, or undefined if the option stands alone. */
export function registryUrlIn(flag: string | true): string | undefined {
  // An unset variable in a pipeline must not turn the gate off, or point it elsewhere.
  if (flag === "") throw new UsageError("--registry takes a URL, or nothing.");
  return flag === true ? undefined : flag;
}
