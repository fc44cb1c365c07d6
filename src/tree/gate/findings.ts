import type { Finding } from "../../compat/finding.js";
import { type Json, member } from "../../schema/json.js";
import { type Details, startOf } from "../check/tree-rules.js";
import { digestOf } from "../lock/lock.js";
import type { Tree, Version } from "../model.js";
import { GATE_RULES } from "./rules.js";

type Place = Pick<Finding, "file" | "line" | "column">;

/** A rule that is off by default is given its severity by the config that turns it on. */
export function gateFinding(rule: keyof typeof GATE_RULES, { message, path = "", ...details }: Details): Finding {
  const { severity } = GATE_RULES[rule];
  return { rule, severity: severity === "off" ? "error" : severity, message, path, ...details };
}

export function inConfig(tree: Tree, json: Json | undefined): Place {
  const file = tree.display(tree.configFile);
  return json ? { ...json.location, file } : tree.configJson ? startOf(file) : { file };
}

/** Finds a setting in the config: the protocol's own, or else the one for all protocols. */
export function settingOf(tree: Tree, protocol: string | undefined, ...keys: string[]): Json | undefined {
  const at = (path: string[]): Json | undefined =>
    path.reduce<Json | undefined>((json, key) => json && member(json, key), tree.configJson);
  return (protocol === undefined ? undefined : at(["settings", protocol, ...keys])) ?? at(keys);
}

/**
 * Whether the tree has a config or a lock. One without them kept its pins elsewhere, so adding a pin to it is no
 * rollback.
 */
export function isManaged({ configJson, lock }: Tree): boolean {
  return configJson !== undefined || lock !== undefined;
}

/** Gives the digest of a version's meaning, or undefined where the version is absent or invalid. */
export function meaningOf(version: Version | undefined): string | undefined {
  return version?.schema && digestOf(version.schema);
}

/** Gives a key for comparing files. It ignores line ends, which git may have converted. */
export function comparableText(bytes: Uint8Array | undefined): string | undefined {
  if (bytes === undefined) return undefined;
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1").replaceAll("\r\n", "\n");
}

/** Quotes an argument for a command that a message offers for copying. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
