import { ANY, type Entry, FIRST, type Tables } from "../storage/tables.js";
import { breaksOf, type Candidate } from "./candidate.js";
import { describeBreak } from "./compatibility.js";
import { CODES, ApiError } from "./errors.js";
import type { Submission } from "./input.js";
import { MAX_NUMBER, MAX_SCHEMA_BYTES } from "./limits.js";
import { requireWritable } from "./settings.js";
import type { Transaction } from "./transactions.js";

/** The live version that a registration would only repeat. */
export function repeatedVersion({ equals, settings }: Candidate, { id, version }: Submission): Entry | undefined {
  const isImport = settings.mode === "IMPORT";
  // Only an import can mean the id 0. Elsewhere it is how some clients write "none".
  const anyId = id === undefined || (id === 0 && !isImport);
  const anyVersion = version === undefined || !isImport;
  return equals.find((one) => !one.deleted && (anyId || one.id === id) && (anyVersion || one.version === version));
}

function after(last: number, what: string): number {
  if (last < MAX_NUMBER) return last + 1;
  throw new ApiError(CODES.forbidden, `No ${what} is left: ${MAX_NUMBER}, the highest, has been used.`);
}

async function nextVersion(tables: Tables, subject: string): Promise<number> {
  return after((await tables.newest(subject, ANY, FIRST))[0]?.version ?? 0, "version number");
}

async function store(tables: Tables, candidate: Candidate, version: number, id: number): Promise<Entry> {
  const { subject, row, references, likeness } = candidate;
  if (Buffer.byteLength(row.body + row.refs) > MAX_SCHEMA_BYTES) {
    const message = `With its references, the schema exceeds the limit of ${MAX_SCHEMA_BYTES} bytes.`;
    throw new ApiError(CODES.tooLarge, message);
  }
  const held = await tables.schema(id);
  if (!held) await tables.addSchema({ ...row, id }, references);
  await tables.addVersion({ subject, version }, id, likeness);
  return { ...(held ?? row), subject, version, id, deleted: 0 };
}

async function importVersion(tables: Tables, candidate: Candidate, { id, version }: Submission): Promise<Entry> {
  const { subject, row } = candidate;
  const forbidden = (message: string): ApiError => new ApiError(CODES.forbidden, message);
  if (id === undefined) throw forbidden(`Subject '${subject}' is in IMPORT mode, where a schema needs an "id".`);
  const held = await tables.schema(id);
  if (held && held.digest !== row.digest) throw forbidden(`The id ${id} belongs to another schema.`);
  const taken = version === undefined ? undefined : await tables.entry({ subject, version });
  if (!taken) return store(tables, candidate, version ?? (await nextVersion(tables, subject)), id);
  if (taken.id !== id) throw forbidden(`Version ${taken.version} of subject '${subject}' has the id ${taken.id}.`);
  await tables.setDeleted(taken, 0);
  return { ...taken, deleted: 0 };
}

/** Call within a write, for a candidate that repeats no live version. */
export async function addVersion(transaction: Transaction, candidate: Candidate, given: Submission): Promise<Entry> {
  const { tables } = transaction;
  const { subject, settings, row, equals } = candidate;
  requireWritable(subject, settings);
  if (settings.mode === "IMPORT") return importVersion(tables, candidate, given);
  if (given.id) {
    throw new ApiError(CODES.forbidden, `Subject '${subject}' is not in IMPORT mode, so "id" cannot be given.`);
  }
  const version = await nextVersion(tables, subject);
  if (given.version !== undefined && given.version !== version) {
    const message = `The next version of subject '${subject}' is ${version}, not ${given.version}.`;
    throw new ApiError(CODES.badSchema, message);
  }
  const findings = await breaksOf(transaction, candidate);
  if (findings.length > 0) {
    const heading = `The schema is incompatible with subject '${subject}' at level ${settings.config.compatibilityLevel}:`;
    throw new ApiError(CODES.incompatible, [heading, ...findings.map(describeBreak)].join("\n"));
  }

  // A soft-deleted version with other references cannot lend its id: their targets may be deleted too.
  const former = equals.filter(({ refs }) => refs === row.refs);
  const same = former[0] ?? (await tables.schemasByGuid(row.guid)).find(({ digest }) => digest === row.digest);
  const entry = await store(tables, candidate, version, same?.id ?? after((await tables.counters()).lastId, "id"));
  for (const old of former) {
    if (old.id === entry.id && (await tables.referrers(old, ANY)).length === 0) await tables.purge(old);
  }
  return entry;
}
