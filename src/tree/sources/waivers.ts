// A schema that is edited in place has no version for a waiver to name, so git says which change a waiver is for.
import { SchemaError } from "../../schema/error.js";
import { itemsOf, member, plainValue } from "../../schema/json.js";
import type { Waiver } from "../config/types.js";
import { decodeJson } from "../files/text.js";
import { CommitSource } from "../git/commit-source.js";
import { isCutShort } from "../git/commits.js";
import type { Git } from "../git/git.js";
import type { Protocol, Tree } from "../model.js";
import type { Meaning } from "./history.js";

export function waiversOf({ name, source }: Protocol, waivers: readonly Waiver[]): Waiver[] {
  return waivers.filter(({ protocol }) => protocol === name || protocol === source!.shortName);
}

/** Compares the reasons too, so that giving a waiver a new reason renews it. */
export function isSameWaiver(a: Waiver, b: Partial<Waiver>): boolean {
  return (["protocol", "version", "rule", "path", "reason"] as const).every((key) => a[key] === b[key]);
}

/** Reads a commit's waivers. There are none if it has no config that can be read. */
function waiversAt(git: Git, commit: string, configFile: string): Partial<Waiver>[] {
  const bytes = new CommitSource(git, commit).read(configFile);
  try {
    const waivers = itemsOf(bytes && member(decodeJson(bytes, configFile), "waivers"));
    return waivers.filter(({ kind }) => kind === "object").map((waiver) => plainValue(waiver) as Partial<Waiver>);
  } catch (error) {
    if (error instanceof SchemaError) return [];
    throw error;
  }
}

/** A waiver holds for one change: it is spent if the config had it already when the base last changed the type. */
export function spentWaivers(
  git: Git,
  commit: string,
  tree: Tree,
  oldWaivers: readonly Waiver[],
  history: Map<Protocol, Meaning[]>,
): Set<Waiver> {
  return new Set(
    [...history].flatMap(([protocol, [latest, previous]]) => {
      const waivers = waiversOf(protocol, oldWaivers);
      if (waivers.length === 0) return [];
      if (!latest || !previous) return isCutShort(git, commit) ? waivers : [];
      const then = waiversAt(git, latest.commit, tree.configFile);
      return waivers.filter((waiver) => then.some((other) => isSameWaiver(waiver, other)));
    }),
  );
}
