// Works out what would be stored for a submitted schema, and which of a subject's versions match it.
import type { SchemaReference } from "../../client/answers.js";
import { contextOf } from "../../client/context.js";
import { type Content, contentOf, type Metadata, metadataOf } from "../../storage/schema-row.js";
import type { Entry } from "../../storage/tables.js";
import type { Source } from "../analysis/stored-form.js";
import { ApiError, CODES } from "../errors.js";
import { matchesMetadata, withConfigMetadata } from "../metadata.js";
import { fallbacksOf, requireHolder, requireSubject } from "../queries/entries.js";
import { ReferenceReader } from "../references.js";
import { noText, type Submission } from "../requests/bodies.js";
import { visibilityOf } from "../requests/parameters.js";
import { type Settings, settingsInForce } from "../settings.js";
import type { Transaction } from "../transactions.js";
import type { Flags } from "../types.js";

export interface Candidate {
  readonly subject: string;
  readonly settings: Settings;
  readonly source: Source;
  readonly references: readonly SchemaReference[];
  readonly metadata: Metadata | undefined;
  readonly reader: ReferenceReader;
  readonly content: Content;
  readonly lookupHashes: readonly [string, string];
}

export async function candidateOf(
  { tables, analyse }: Transaction,
  subject: string,
  settings: Settings,
  { schema, references: written, metadata, guid }: Submission,
  askedToNormalize = false,
): Promise<Candidate> {
  if (schema === undefined) throw noText();
  const [context, reader] = [contextOf(subject), new ReferenceReader(tables)];
  const isImport = settings.mode === "IMPORT";
  // Normalizing an import would change the guid that its messages carry.
  const normalize = !isImport && (askedToNormalize || settings.config.normalize === true);
  const pinned = await reader.pin(context, written);
  const source = await reader.source(context, schema, pinned);
  const references = normalize ? await reader.normalized(context, pinned) : pinned;
  const { text, lookupHashes } = analyse({ kind: "print", source, normalize });
  // Reprinting would change the guid too, if another release or registry stored the text.
  const isVerbatim =
    isImport && !/[\0\p{Surrogate}]/u.test(schema) && contentOf(schema, references, metadata).guid === guid;
  const content = contentOf(isVerbatim ? schema : text, references, metadata);
  return { subject, settings, source, references, metadata, reader, content, lookupHashes };
}

export function withMetadata(candidate: Candidate, metadata: Metadata | undefined): Candidate {
  return { ...candidate, metadata, content: contentOf(candidate.content.body, candidate.references, metadata) };
}

/**
 * Finds the versions that match a candidate, even if its references are inlined. An identical schema comes first, then
 * a live version, then the highest.
 */
export async function matchingVersions(
  { tables }: Transaction,
  candidate: Candidate,
  deleted = false,
): Promise<Entry[]> {
  const { subject, references, metadata, content, lookupHashes } = candidate;
  const differs = (entry: Entry): number => Number(entry.digest !== content.digest);
  return (await tables.withLookupHash(subject, lookupHashes))
    .filter((entry) => (deleted || !entry.deleted) && (references.length === 0 || entry.refs === content.refs))
    .filter((entry) => matchesMetadata(metadata, metadataOf(entry), entry.version))
    .sort((a, b) => differs(a) - differs(b) || (differs(a) ? 0 : a.deleted - b.deleted));
}

type LookUpQuery = Flags<"normalize" | "deleted">;

/** Looks a schema up as it was sent, and then with the metadata that registering it would add. */
async function lookUpIn(
  transaction: Transaction,
  subject: string,
  submission: Submission,
  { normalize, deleted }: LookUpQuery,
): Promise<Entry | undefined> {
  const settings = await settingsInForce(transaction, subject);
  const candidate = await candidateOf(transaction, subject, settings, submission, normalize);
  const [asSent] = await matchingVersions(transaction, candidate, deleted);
  const latest = asSent ? undefined : await transaction.tables.latest(subject);
  const metadata = latest && withConfigMetadata(submission.metadata ?? metadataOf(latest), settings.config);
  return metadata ? (await matchingVersions(transaction, withMetadata(candidate, metadata), deleted))[0] : asSent;
}

/** Confluent refuses to look up what it cannot parse. Here, invalid names pass if an import gave the subject them. */
async function requireParseable(
  { tables, analyse }: Transaction,
  subject: string,
  text: string,
  references: readonly SchemaReference[],
): Promise<void> {
  const [reader, entry] = [new ReferenceReader(tables), await tables.latest(subject)];
  const source = await reader.source(contextOf(subject), text, references);
  const latest = entry && (await reader.stored(entry));
  analyse({ kind: "check", source, check: { level: "NONE", earlier: [], strictness: false, latest, reserved: [] } });
}

export async function lookUp(
  transaction: Transaction,
  subject: string,
  submission: Submission,
  query: LookUpQuery,
): Promise<Entry> {
  const { tables } = transaction;
  // No stored schema has rules.
  if (submission.schema !== undefined && !submission.hasRules) {
    const own = await lookUpIn(transaction, subject, submission, query);
    if (own) return own;
    const settings = await settingsInForce(transaction, subject);
    await requireParseable(transaction, subject, submission.schema, submission.references);
    const normalize = query.normalize === true || settings.config.normalize === true;
    for (const fallback of await fallbacksOf(tables, subject)) {
      const entry = await lookUpIn(transaction, fallback, submission, { ...query, normalize }).catch(
        (error: unknown) => {
          // The schema's references need not exist in that context.
          if (!(error instanceof ApiError && error.code === CODES.badSchema)) throw error;
        },
      );
      // A consumer asks for the id under the plain name, and must get this schema and not another context's.
      if (entry && (await requireHolder(tables, entry.id, subject)).subject === entry.subject) return entry;
    }
  }
  await requireSubject(tables, subject, visibilityOf(query));
  throw new ApiError(CODES.noSchema, `Schema not found in subject '${subject}'.`);
}
