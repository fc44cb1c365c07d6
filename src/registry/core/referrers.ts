import { ANY, LIVE, type Tables, type VersionKey } from "../storage/tables.js";
import { CODES, ApiError } from "./errors.js";

const MAX_NAMED = 10;

const describe = ({ subject, version }: VersionKey): string => `version ${version} of subject '${subject}'`;

/** Live referrers block a soft delete, and any block a permanent one, unless they go in the same delete. */
export async function requireUnreferenced(
  tables: Tables,
  doomed: readonly VersionKey[],
  permanent: boolean,
): Promise<void> {
  const going = new Set(doomed.map(describe));
  for (const target of doomed) {
    const referrers = await tables.referrers(target, permanent ? ANY : LIVE);
    const staying = referrers.map(describe).filter((referrer) => !going.has(referrer));
    if (staying.length === 0) continue;
    const more = staying.length > MAX_NAMED ? ` and ${staying.length - MAX_NAMED} more` : "";
    throw new ApiError(
      CODES.referenced,
      `There are references to ${describe(target)}, from ${staying.slice(0, MAX_NAMED).join(", ")}${more}. ` +
        `Delete those ${permanent ? "permanently " : ""}first.`,
    );
  }
}
