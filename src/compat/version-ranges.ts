function listOf(items: readonly string[]): string {
  return items.length < 2 ? items.join("") : `${items.slice(0, -1).join(", ")} and ${items.at(-1)!}`;
}

/** Some of a history's versions, with each run of three or more as a range: "v1 to v5 and v9". */
export function versionRanges(chosen: ReadonlySet<number>, history: readonly number[]): string {
  const runs: number[][] = [[]];
  for (const version of history) {
    if (chosen.has(version)) runs.at(-1)!.push(version);
    else runs.push([]);
  }
  return listOf(
    runs.flatMap((run) => (run.length > 2 ? `v${run[0]!} to v${run.at(-1)!}` : run.map((one) => `v${one}`))),
  );
}
