// Finds stored versions and schemas, and shapes them as answers.
import { ANY, type Entry, FIRST, LIVE, type SchemaRow, type Tables, type Visibility } from "../storage/tables.js";
import { CODES, noSubject, noVersion, ApiError } from "./errors.js";
import { ReferenceReader, referencesOf } from "./references.js";
import type { Transaction } from "./transactions.js";
import type { Format, Registered, SchemaAnswer, SubjectVersion } from "./types.js";

export async function requireSubject(tables: Tables, subject: string, visibility: Visibility): Promise<void> {
  if ((await tables.versions(subject, visibility, FIRST)).length === 0) throw noSubject(subject);
}

export async function findEntry(
  tables: Tables,
  subject: string,
  version: number | "latest",
  deleted = false,
): Promise<Entry | undefined> {
  const entry =
    version === "latest" ? (await tables.newest(subject, LIVE, FIRST))[0] : await tables.entry({ subject, version });
  return entry?.deleted && !deleted ? undefined : entry;
}

export async function requireEntry(
  tables: Tables,
  subject: string,
  version: number | "latest",
  deleted = false,
): Promise<Entry> {
  const entry = await findEntry(tables, subject, version, deleted);
  if (entry) return entry;
  await requireSubject(tables, subject, deleted ? ANY : LIVE);
  throw noVersion(subject, version);
}

export async function requireSchemaRow(tables: Tables, id: number): Promise<SchemaRow> {
  const row = await tables.schema(id);
  if (!row) throw new ApiError(CODES.noSchema, `Schema ${id} not found.`);
  return row;
}

export async function formatted<Row extends SchemaRow>(
  { tables, analyse }: Transaction,
  row: Row,
  { format }: Format,
): Promise<Row> {
  if (format?.toLowerCase() !== "resolved" || referencesOf(row).length === 0) return row;
  const { text } = analyse({ source: await new ReferenceReader(tables).stored(row), inline: true });
  // Without its references, or a client would meet each type twice.
  return { ...row, body: text, refs: "[]" };
}

export function schemaAnswer(row: SchemaRow): SchemaAnswer {
  const references = referencesOf(row);
  return { guid: row.guid, schemaType: "AVRO", ...(references.length > 0 && { references }), schema: row.body };
}

export function registered(entry: Entry): Registered {
  return { id: entry.id, version: entry.version, ...schemaAnswer(entry) };
}

export function subjectVersion(entry: Entry): SubjectVersion {
  return { subject: entry.subject, ...registered(entry), ...(entry.deleted === 1 && { deleted: true }) };
}
