// A schema that is edited in place has no version for a waiver to name, so git says which change a waiver is for.
import type { Waiver } from "../config-type.js";
import { SchemaError } from "../../schema/error.js";
import { itemsOf, member, plainValue } from "../../schema/json.js";
import { CommitSource } from "../gate/commit-source.js";
import type { Git } from "../gate/git.js";
import { decodeJson } from "../text.js";

/** The reason counts, so that a new one renews a waiver. */
export function isSameWaiver(a: Waiver, b: Partial<Waiver>): boolean {
  return (["protocol", "version", "rule", "path", "reason"] as const).every((key) => a[key] === b[key]);
}

/** None where the commit has no config that can be read. */
export function waiversAt(git: Git, commit: string, configFile: string): Partial<Waiver>[] {
  const bytes = new CommitSource(git, commit).read(configFile);
  try {
    const waivers = itemsOf(bytes && member(decodeJson(bytes, configFile), "waivers"));
    return waivers.filter(({ kind }) => kind === "object").map((waiver) => plainValue(waiver) as Partial<Waiver>);
  } catch (error) {
    if (error instanceof SchemaError) return [];
    throw error;
  }
}
