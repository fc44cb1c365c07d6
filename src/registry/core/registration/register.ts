// Registers a schema, in Confluent's order of steps. All steps but `store` only read, so a dry run takes the very same
// ones.
import { contextOf } from "../../client/context.js";
import { metadataOf, referencesOf } from "../../storage/schema-row.js";
import { ALL, ANY, DELETED, type Entry, type Tables } from "../../storage/tables.js";
import type { TagChange } from "../analysis/tags.js";
import { ApiError, CODES } from "../errors.js";
import { MAX_NUMBER, MAX_SCHEMA_BYTES } from "../limits.js";
import { hasVersionProperty, withConfigMetadata, withVersionProperty } from "../metadata.js";
import { incompatibilitiesWithReaders } from "../readers/findings.js";
import { READERS_HEADING } from "../readers/wording.js";
import { ReferenceReader, targetOf } from "../references.js";
import { noRules, noText, type Submission, type TagRequest } from "../requests/bodies.js";
import { requireRegistrable } from "../requests/parameters.js";
import { requireWritable, type Settings, settingsInForce } from "../settings.js";
import type { Transaction } from "../transactions.js";
import { type Candidate, candidateOf, matchingVersions, withMetadata } from "./candidate.js";
import { incompatibilitiesOf } from "./compatibility.js";

/** A schema that the subject lacks. */
export interface Proposal {
  readonly candidate: Candidate;
  readonly version: number;
  /** The id that an import asks for. */
  readonly id: number | undefined;
}

export type Prepared = { readonly known: Entry } | Proposal;

const forbidden = (message: string): ApiError => new ApiError(CODES.forbidden, message);

function nextNumber(last: number, what: string): number {
  if (last < MAX_NUMBER) return last + 1;
  throw forbidden(`No ${what} is left: ${MAX_NUMBER}, the highest, has been used.`);
}

/** Finds the live version that the request merely repeats. Such a request succeeds in any mode. */
async function repeatedVersion(
  transaction: Transaction,
  candidate: Candidate,
  { id, version }: Submission,
): Promise<Entry | undefined> {
  const found = (await matchingVersions(transaction, candidate)).filter((entry) => id === undefined || entry.id === id);
  if (version === undefined || found.length === 0) return found[0];
  if (version !== -1) return id === undefined ? undefined : found.find((entry) => entry.version === version);
  const latest = await transaction.tables.latest(candidate.subject);
  return found.find((entry) => entry.version === latest?.version);
}

async function retagged(
  { tables, analyse }: Transaction,
  subject: string,
  sent: Submission,
  change: TagChange,
): Promise<Submission> {
  if (sent.schema === undefined) throw noText();
  const source = await new ReferenceReader(tables).source(contextOf(subject), sent.schema, sent.references);
  return { ...sent, schema: analyse({ kind: "retag", source, change }) };
}

/** Fills in what the request leaves to the latest version and the config. */
async function withInherited(
  transaction: Transaction,
  subject: string,
  { config }: Settings,
  sent: Submission,
): Promise<Submission> {
  const latest = await transaction.tables.latest(subject);
  const metadata = withConfigMetadata(sent.metadata ?? (latest && metadataOf(latest)), config);
  if (!latest) return { ...sent, metadata };
  const whole = {
    ...sent,
    metadata,
    ...(sent.schema === undefined && { schema: latest.body, references: referencesOf(latest) }),
  };
  if (!sent.propagatesTags) return whole;
  const source = await new ReferenceReader(transaction.tables).stored(latest);
  return retagged(transaction, subject, whole, { add: transaction.analyse({ kind: "tags", source }), remove: [] });
}

export async function prepare(
  transaction: Transaction,
  subject: string,
  given: Submission,
  normalize = false,
): Promise<Prepared> {
  if (given.hasRules) throw noRules();
  requireRegistrable(subject);
  const settings = await settingsInForce(transaction, subject);
  const { defaultMetadata, overrideMetadata } = settings.config;
  const isChanged =
    given.schema === undefined || given.tags || given.propagatesTags || defaultMetadata || overrideMetadata;
  const asSent = isChanged ? undefined : await candidateOf(transaction, subject, settings, given, normalize);
  const repeat = asSent && (await repeatedVersion(transaction, asSent, given));
  if (repeat) return { known: repeat };

  let sent = given.tags
    ? { ...(await retagged(transaction, subject, given, given.tags)), version: given.version ?? -1 }
    : given;
  const { id, version } = sent;
  requireWritable(subject, settings);
  const isImport = settings.mode === "IMPORT";
  if (isImport && id === undefined)
    throw forbidden(`Subject '${subject}' is in IMPORT mode, where a schema needs an "id".`);
  if (!isImport && id !== undefined)
    throw forbidden(`Subject '${subject}' is not in IMPORT mode, so "id" cannot be given.`);
  const last = await transaction.tables.lastVersion(subject);
  if (!isImport) {
    sent = await withInherited(transaction, subject, settings, sent);
    if (version !== undefined || hasVersionProperty(sent.metadata))
      sent = { ...sent, metadata: withVersionProperty(sent.metadata, last + 1) };
  }
  const candidate = asSent
    ? withMetadata(asSent, sent.metadata)
    : await candidateOf(transaction, subject, settings, sent, normalize);
  const known = (version === undefined || isImport) && (await repeatedVersion(transaction, candidate, sent));
  if (known) return { known };
  return {
    candidate,
    id,
    version: version !== undefined && version > 0 ? version : nextNumber(last, "version number"),
  };
}

async function requireImportable(tables: Tables, { candidate, version }: Proposal, id: number): Promise<void> {
  const { subject, content } = candidate;
  const existing = await tables.schema({ context: contextOf(subject), id });
  if (existing && existing.digest !== content.digest) throw forbidden(`The id ${id} belongs to another schema.`);
  // Confluent would overwrite the version, so its id could stop resolving and references to it change their meaning.
  const taken = await tables.entry({ subject, version });
  if (taken && taken.id !== id) throw forbidden(`Version ${version} of subject '${subject}' has the id ${taken.id}.`);
}

/** Checks a proposal, and gives the id that it is to have. It throws if the proposal is refused. */
export async function admit(transaction: Transaction, proposal: Proposal): Promise<number> {
  const { tables } = transaction;
  const { candidate, version, id } = proposal;
  const { subject, settings, content } = candidate;
  if (Buffer.byteLength(content.body + content.refs + (content.metadata ?? "")) > MAX_SCHEMA_BYTES) {
    const message = `With its references and metadata, the schema exceeds the limit of ${MAX_SCHEMA_BYTES} bytes.`;
    throw new ApiError(CODES.tooLarge, message);
  }
  if (id !== undefined) {
    await requireImportable(tables, proposal, id);
    return id;
  }
  const incompatibilities = await incompatibilitiesOf(transaction, candidate);
  if (incompatibilities.length > 0) {
    const heading = `The schema is incompatible with subject '${subject}' at level ${settings.config.compatibility}:`;
    throw new ApiError(CODES.incompatible, [heading, ...incompatibilities].join("\n"));
  }
  const ofReaders = await incompatibilitiesWithReaders(transaction, candidate);
  if (ofReaders.length > 0) {
    const heading = `${READERS_HEADING} '${subject}':`;
    throw new ApiError(CODES.incompatible, [heading, ...ofReaders].join("\n"));
  }
  const next = (await tables.lastVersion(subject)) + 1;
  if (version !== next) {
    throw new ApiError(CODES.badSchema, `The next version of subject '${subject}' is ${next}, not ${version}.`);
  }
  const context = contextOf(subject);
  const same = (await tables.withGuid(content.guid)).find(
    (row) => row.context === context && row.digest === content.digest,
  );
  return same?.id ?? nextNumber(await tables.lastId(context), "id");
}

export async function store(tables: Tables, { candidate, version }: Proposal, id: number): Promise<Entry> {
  const { subject, content, references, lookupHashes } = candidate;
  const context = contextOf(subject);
  const entry: Entry = { ...content, subject, version, context, id, deleted: 0 };
  if (!(await tables.schema(entry)))
    await tables.addSchema(
      entry,
      references.map((reference) => targetOf(context, reference)),
    );
  const former = (await tables.versions(subject, DELETED, ALL)).filter((row) => row.id === id);
  if (former.some((row) => row.version === version)) await tables.setDeleted(entry, 0);
  else await tables.addVersion(entry, lookupHashes[0]);
  // A soft-deleted schema that is registered again gives up its old version number, unless a reference needs it.
  for (const row of former) {
    if (row.version < version && (await tables.referrers(row, ANY)).length === 0) await tables.purge(row);
  }
  return entry;
}

export async function register(
  transaction: Transaction,
  subject: string,
  given: Submission,
  normalize = false,
): Promise<Entry> {
  const prepared = await prepare(transaction, subject, given, normalize);
  return "known" in prepared ? prepared.known : store(transaction.tables, prepared, await admit(transaction, prepared));
}

/** Registers a version again with other tags, as the subject's next version. */
export function retag(transaction: Transaction, subject: string, entry: Entry, request: TagRequest): Promise<Entry> {
  const metadata = withVersionProperty(request.metadata ?? metadataOf(entry), 0);
  return register(transaction, subject, { ...request, schema: entry.body, references: referencesOf(entry), metadata });
}
