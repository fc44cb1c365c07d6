// The flags and arguments that several commands share.
import type { Options } from "yargs";
import type { Config } from "../tree/config/types.js";
import { UsageError } from "../tree/usage-error.js";

export const valued = { type: "string", requiresArg: true } as const;

/** Every command on a tree takes all four, so that a script can pass the same to each, and hides those that it ignores. */
export const treeOptions = {
  config: { ...valued, describe: "The config file (default: the nearest avrolve.json)" },
  protocols: { ...valued, describe: "The protocol tree, in place of the config's" },
  out: { ...valued, describe: "The folder for generated code, in place of the config's" },
  level: { ...valued, describe: "The compatibility level of every protocol" },
} as const satisfies Record<string, Options>;

export const protocolArgument = { type: "string", demandOption: true, describe: "A protocol's name" } as const;
export const protocolsArgument = {
  ...protocolArgument,
  array: true,
  default: undefined,
  describe: "One or more protocols",
} as const;
export const historyOption = {
  ...valued,
  describe: "For sources: the git branch that has the earlier versions (default: HEAD)",
} as const;
export const decodedBytesOptions = {
  "max-decoded-bytes": { ...valued, describe: "The most memory that one record's values may take (default: 256 MiB)" },
} as const satisfies Record<string, Options>;
export const formatOption = { choices: ["text", "json"], default: "text", describe: "The output's format" } as const;

export type TreeArguments = { readonly [Key in keyof typeof treeOptions]?: string | undefined };

export const ignoreReaderOption = {
  ...valued,
  array: true,
  describe: "Go ahead even if this service cannot read what is written",
} as const;

/** The environment wins over the config, which a branch can edit. */
export function namedRegistry(flag: string | undefined, config: Config = {}): string | undefined {
  return [flag, process.env.AVROLVE_REGISTRY_URL?.trim(), config.registry].find(Boolean);
}

/** Of a `--registry` that is there, and may stand alone. */
export function urlIn(flag: unknown): string | undefined {
  if (flag === true) return undefined;
  // An unset variable in a pipeline must not turn the gate off, or point it elsewhere.
  if (typeof flag !== "string" || flag === "") throw new UsageError("--registry takes a URL, or nothing.");
  return flag;
}
