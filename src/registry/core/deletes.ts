import { ALL, ANY, FIRST, NO_SETTINGS, type Tables, type VersionRow } from "../storage/tables.js";
import { requireEntry } from "./entries.js";
import { CODES, noSubject, ApiError } from "./errors.js";
import { requireUnreferenced } from "./referrers.js";
import { requireWritable, settingsInForce } from "./settings.js";

const SOFT_FIRST = "is not soft-deleted. Delete it without permanent=true first.";
const ALREADY = "is already soft-deleted. Set permanent=true to remove it for good.";

async function remove(tables: Tables, subject: string, rows: readonly VersionRow[], permanent: boolean): Promise<void> {
  requireWritable(subject, await settingsInForce(tables, subject));
  await requireUnreferenced(tables, rows, permanent);
  for (const row of rows) await (permanent ? tables.purge(row) : tables.setDeleted(row, 1));
  if ((await tables.versions(subject, ANY, FIRST)).length === 0) await tables.putSettings(subject, NO_SETTINGS);
}

export async function deleteVersion(
  tables: Tables,
  subject: string,
  version: number | "latest",
  permanent: boolean,
): Promise<number> {
  const entry = await requireEntry(tables, subject, version, permanent || version !== "latest");
  const name = `Version ${entry.version} of subject '${subject}'`;
  if (permanent && !entry.deleted) throw new ApiError(CODES.versionNotDeleted, `${name} ${SOFT_FIRST}`);
  if (!permanent && entry.deleted) throw new ApiError(CODES.versionDeleted, `${name} ${ALREADY}`);
  await remove(tables, subject, [entry], permanent);
  return entry.version;
}

export async function deleteSubject(tables: Tables, subject: string, permanent: boolean): Promise<number[]> {
  const all = await tables.versions(subject, ANY, ALL);
  if (all.length === 0) throw noSubject(subject);
  const live = all.filter(({ deleted }) => !deleted);
  const name = `Subject '${subject}'`;
  if (permanent && live.length > 0) throw new ApiError(CODES.subjectNotDeleted, `${name} ${SOFT_FIRST}`);
  if (!permanent && live.length === 0) throw new ApiError(CODES.subjectDeleted, `${name} ${ALREADY}`);
  const rows = permanent ? all : live;
  await remove(tables, subject, rows, permanent);
  return rows.map(({ version }) => version);
}
