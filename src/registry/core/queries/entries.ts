// Finds stored versions: by number, by id, by guid and by metadata.
import { contextOf, DEFAULT_CONTEXT, splitSubject } from "../../client/context.js";
import { metadataOf } from "../../storage/schema-row.js";
import { ANY, type Entry, LIVE, type Tables, type Visibility } from "../../storage/tables.js";
import { ApiError, CODES, noSubject, noVersion } from "../errors.js";
import { propertyOf } from "../metadata.js";
import { resolveAlias } from "../settings.js";

export async function requireSubject(tables: Tables, subject: string, visibility: Visibility): Promise<void> {
  if (!(await tables.hasVersions(subject, visibility))) throw noSubject(subject);
}

/** Gives the subjects of this name in other contexts, which a look-up tries if the default context has no answer. */
export async function fallbacksOf(tables: Tables, subject: string): Promise<string[]> {
  return contextOf(subject) === DEFAULT_CONTEXT ? tables.sameNameSubjects(subject) : [];
}

/** Finds a version. One that is given by its number may be soft-deleted, but the latest never is. */
export function findEntry(tables: Tables, subject: string, version: number | "latest"): Promise<Entry | undefined> {
  return version === "latest" ? tables.latest(subject) : tables.entry({ subject, version });
}

export async function requireEntry(
  tables: Tables,
  subject: string,
  version: number | "latest",
  deleted = false,
): Promise<Entry> {
  const own = await findEntry(tables, subject, version);
  if (own && (deleted || !own.deleted)) return own;
  // Confluent falls back past a soft-deleted version even if it is referenced, which would give a client another type.
  const isReferenced = own && (await tables.referrers(own, ANY)).length > 0;
  for (const fallback of isReferenced ? [] : await fallbacksOf(tables, subject)) {
    const entry = await findEntry(tables, fallback, version);
    if (entry && (deleted || !entry.deleted)) return entry;
  }
  await requireSubject(tables, subject, deleted ? ANY : LIVE);
  throw noVersion(subject, version);
}

/**
 * Finds a version that has an id. `hint` is a context, or a subject that holds the id. A plain name is tried in every
 * context, and then ignored.
 */
export async function requireHolder(tables: Tables, id: number, hint = ""): Promise<Entry> {
  const subject = hint && (await resolveAlias(tables, hint));
  const { context, name } = splitSubject(subject);
  let entry = await tables.holder(id, { context, name });
  if (!entry && context === DEFAULT_CONTEXT && name !== "") {
    for (const other of [...(await tables.sameNameSubjects(name)), ""])
      entry ??= await tables.holder(id, splitSubject(other));
  }
  if (entry) return entry;
  const place = context === DEFAULT_CONTEXT ? "" : name ? ` in subject '${subject}'` : ` in context '${context}'`;
  throw new ApiError(CODES.noSchema, `Schema ${id} not found${place}.`);
}

/** Gives the guid's id in each context that has it. If a schema has two ids in a context, the higher is given. */
export async function idsOfGuid(tables: Tables, guid: string): Promise<{ context: string; id: number }[]> {
  const rows = /^[\da-f-]{36}$/i.test(guid) ? await tables.withGuid(guid.toLowerCase()) : [];
  return rows.filter((row, at) => row.context !== rows[at - 1]?.context).map(({ context, id }) => ({ context, id }));
}

export async function requireGuid(tables: Tables, guid: string): Promise<Entry> {
  const [first] = await idsOfGuid(tables, guid);
  const entry = first && (await tables.holder(first.id, { context: first.context, name: "" }));
  if (!entry) throw new ApiError(CODES.noSchema, "No schema has this guid.");
  return entry;
}

/** Finds the highest version whose metadata has all of these properties. */
export async function requireWithMetadata(
  tables: Tables,
  subject: string,
  wanted: ReadonlyMap<string, string>,
  visibility: Visibility,
): Promise<Entry> {
  for (const row of await tables.metadata(subject, visibility)) {
    const metadata = metadataOf(row);
    const hasAll = metadata && [...wanted].every(([key, value]) => propertyOf(metadata, key) === value);
    if (hasAll) return (await tables.entry(row))!;
  }
  await requireSubject(tables, subject, visibility);
  throw new ApiError(CODES.noSchema, `No version of subject '${subject}' has this metadata.`);
}
