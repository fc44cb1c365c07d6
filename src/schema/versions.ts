import type { Schema } from "./model.js";

export interface VersionedSchema {
  readonly version: number;
  readonly schema: Schema;
  /** The name that messages use, such as "main", where the number is only a position in git's history. */
  readonly label?: string | undefined;
}

export function nameOf({ version, label }: Omit<VersionedSchema, "schema">): string {
  return label ?? `v${version}`;
}

/** A version, or just its number. */
export type Numbered = number | Omit<VersionedSchema, "schema">;

export function listOf(items: readonly string[]): string {
  return items.length < 2 ? items.join("") : `${items.slice(0, -1).join(", ")} and ${items.at(-1)!}`;
}

/** Some of a history's versions, with each run of three or more as a range: "v1 to v5 and v9". */
export function versionRanges(chosen: ReadonlySet<number>, history: readonly Numbered[]): string {
  const runs: string[][] = [[]];
  for (const entry of history) {
    const one = typeof entry === "number" ? { version: entry } : entry;
    if (chosen.has(one.version)) runs.at(-1)!.push(nameOf(one));
    else runs.push([]);
  }
  return listOf(runs.flatMap((run) => (run.length > 2 ? `${run[0]!} to ${run.at(-1)!}` : run)));
}
