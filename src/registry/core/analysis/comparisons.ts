import type { Comparison } from "../../../compat/history/causes.js";
import { type Level, LEVELS } from "../../../compat/level.js";
import type { PairChecker } from "../../../compat/pair/checker.js";
import type { Schema } from "../../../schema/model.js";
import type { VersionedSchema } from "../../../schema/versions.js";

/**
 * Compares a new schema with the versions that a level covers. `earlier` has the oldest first. Unlike in a tree's
 * history, no break counts as inherited, since a registry refuses an old break just as it does a new one.
 */
export function comparisonsAt(
  level: Level,
  schema: Schema,
  earlier: readonly VersionedSchema[],
  checker: PairChecker,
): Comparison[] {
  return earlier.toReversed().flatMap(({ version, schema: older }, distance) =>
    (["backward", "forward"] as const)
      .filter((direction) => distance < LEVELS[level][direction])
      .map((direction) => ({
        older: version,
        direction,
        issues: direction === "backward" ? checker.issues(schema, older) : checker.issues(older, schema),
        inherited: undefined,
      })),
  );
}
