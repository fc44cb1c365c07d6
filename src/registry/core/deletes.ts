// Deletes versions, subjects and contexts. If a delete is wrong in two ways, it gets the error that Confluent gives.
import { DEFAULT_CONTEXT, joinSubject } from "../client/context.js";
import { ALL, ANY, FIRST, LIVE, type Tables, type VersionRow } from "../storage/tables.js";
import { ApiError, CODES, noSubject, noVersion } from "./errors.js";
import { requireUnreferenced } from "./references.js";
import { requireWritable, settingsInForce, versionsIn } from "./settings.js";
import type { Transaction } from "./transactions.js";

const SOFT_FIRST = "is not soft-deleted. Delete it without permanent=true first.";
const ALREADY = "is already soft-deleted. Set permanent=true to remove it for good.";

/** Lists a subject's versions without reading their texts, so that a damaged one can be deleted. */
async function allVersions(tables: Tables, subject: string): Promise<VersionRow[]> {
  const all = await tables.versions(subject, ANY, ALL);
  if (all.length === 0) throw noSubject(subject);
  return all;
}

async function remove(tables: Tables, subject: string, rows: readonly VersionRow[], permanent: boolean): Promise<void> {
  for (const row of rows) await (permanent ? tables.purge(row) : tables.setDeleted(row, 1));
  if (!(await tables.hasVersions(subject, ANY))) await tables.putSettings({ scope: subject, config: null, mode: null });
}

export async function deleteVersion(
  transaction: Transaction,
  subject: string,
  version: number | "latest",
  permanent = false,
): Promise<number> {
  const { tables } = transaction;
  const all = await allVersions(tables, subject);
  const row = all.findLast((one) => (version === "latest" ? !one.deleted : one.version === version));
  if (!row) throw noVersion(subject, version);
  const name = `Version ${row.version} of subject '${subject}'`;
  if (!permanent && row.deleted) throw new ApiError(CODES.versionDeleted, `${name} ${ALREADY}`);
  requireWritable(subject, await settingsInForce(transaction, subject));
  await requireUnreferenced(tables, [row], permanent ? ANY : LIVE);
  if (permanent && !row.deleted) throw new ApiError(CODES.versionNotDeleted, `${name} ${SOFT_FIRST}`);
  await remove(tables, subject, [row], permanent);
  return row.version;
}

export async function deleteSubject(transaction: Transaction, subject: string, permanent = false): Promise<number[]> {
  const { tables } = transaction;
  const rows = (await allVersions(tables, subject)).filter(({ deleted }) => permanent || !deleted);
  if (rows.length === 0) throw new ApiError(CODES.subjectDeleted, `Subject '${subject}' ${ALREADY}`);
  requireWritable(subject, await settingsInForce(transaction, subject));
  for (const row of rows) {
    await requireUnreferenced(tables, [row], permanent ? ANY : LIVE, subject);
    if (permanent && !row.deleted) throw new ApiError(CODES.subjectNotDeleted, `Subject '${subject}' ${SOFT_FIRST}`);
  }
  await remove(tables, subject, rows, permanent);
  return rows.map(({ version }) => version);
}

export async function deleteContext(tables: Tables, context: string): Promise<void> {
  if (context === DEFAULT_CONTEXT) throw new ApiError(CODES.forbidden, "The default context cannot be deleted.");
  const [left] = await versionsIn(tables, joinSubject(context), ANY, FIRST);
  if (!left) return tables.unlistContext(context);
  const message = `Context '${context}' is not empty. Delete its subjects permanently first, such as '${left.subject}'.`;
  throw new ApiError(CODES.contextNotEmpty, message);
}
