import type { Database } from "../storage/database.js";
import { openDatabase } from "../storage/open.js";
import { ANY, LIVE, type VersionKey } from "../storage/tables.js";
import { BodyCache } from "./body-cache.js";
import { candidateOf } from "./candidate.js";
import { testCompatibility } from "./compatibility.js";
import { deleteSubject, deleteVersion } from "./deletes.js";
import { formatted, registered, requireEntry, requireSchemaRow, requireSubject } from "./entries.js";
import { schemaAnswer, subjectVersion } from "./entries.js";
import { CODES, ApiError } from "./errors.js";
import { configChangeOf, idOf, modeOf, prefixOf, rangeOf, scopeOf, subjectOf } from "./input.js";
import { submissionOf, versionOf, visibilityOf } from "./input.js";
import { MAX_PAGE, TIME_LIMIT_MS } from "./limits.js";
import { addVersion, repeatedVersion } from "./register.js";
import { deleteConfig, getConfig, ownMode, setConfig, setMode, settingsInForce } from "./settings.js";
import { asApiError, Transactions } from "./transactions.js";
import type { Config, ConfigChange, Flags, Format, Mode, Page, Prefix, Registered } from "./types.js";
import type { SchemaAnswer, SubjectVersion, Verdict, VersionSelector } from "./types.js";

export interface RegistryOptions {
  /** For parsing and checking one request's schemas. */
  readonly timeLimitMs?: number;
}

/** `location` is a postgres:// URL, the path of a SQLite file, which is created if need be, or ":memory:". */
export async function openRegistry(location: string, options: RegistryOptions = {}): Promise<Registry> {
  try {
    return new Registry(await openDatabase(location), options);
  } catch (error) {
    throw asApiError(error);
  }
}

/**
 * The operations of Confluent's REST API, without the HTTP. Bodies, subjects, versions and ids are taken as the client
 * sent them, and checked here. Each result is the answer's body, and each refusal an ApiError. In the methods for
 * configs and modes, no subject means the whole registry.
 */
export class Registry {
  private readonly transactions: Transactions;
  private readonly bodies: BodyCache;

  constructor(database: Database, { timeLimitMs = TIME_LIMIT_MS }: RegistryOptions) {
    this.transactions = new Transactions(database, timeLimitMs);
    this.bodies = new BodyCache(this.transactions);
  }

  /** GET /subjects */
  async subjects(query: Prefix & Flags<"deleted" | "deletedOnly"> & Page = {}): Promise<string[]> {
    return this.transactions.read(({ tables }) =>
      tables.subjects(prefixOf(query), visibilityOf(query), rangeOf(query)),
    );
  }

  /** GET /subjects/{subject}/versions */
  async versions(subject: string, query: Flags<"deleted" | "deletedOnly"> & Page = {}): Promise<number[]> {
    const name = subjectOf(subject);
    return this.transactions.read(async ({ tables }) => {
      await requireSubject(tables, name, query.deleted || query.deletedOnly ? ANY : LIVE);
      return (await tables.versions(name, visibilityOf(query), rangeOf(query))).map(({ version }) => version);
    });
  }

  /** POST /subjects/{subject}/versions */
  async register(subject: string, body: unknown, { normalize }: Flags<"normalize"> = {}): Promise<Registered> {
    const [name, submission] = [subjectOf(subject), submissionOf(body)];
    // Producers mostly repeat a registration, which needs no lock.
    const known = await this.transactions.read(async (transaction) =>
      repeatedVersion(await candidateOf(transaction, name, submission, normalize), submission),
    );
    if (known) return registered(known);
    return this.transactions.write(async (transaction) => {
      const candidate = await candidateOf(transaction, name, submission, normalize);
      return registered(
        repeatedVersion(candidate, submission) ?? (await addVersion(transaction, candidate, submission)),
      );
    });
  }

  /** POST /subjects/{subject} */
  async lookUp(subject: string, body: unknown, query: Flags<"normalize" | "deleted"> = {}): Promise<SubjectVersion> {
    const [name, submission] = [subjectOf(subject), submissionOf(body)];
    return this.transactions.read(async (transaction) => {
      await requireSubject(transaction.tables, name, visibilityOf(query));
      const [entry] = (await candidateOf(transaction, name, submission, query.normalize)).equals;
      if (entry && (!entry.deleted || query.deleted)) return subjectVersion(entry);
      throw new ApiError(CODES.noSchema, `Schema not found in subject '${name}'.`);
    });
  }

  /** GET /subjects/{subject}/versions/{version}; its `schema` is the answer to .../schema. */
  async version(
    subject: string,
    version: VersionSelector,
    query: Flags<"deleted"> & Format = {},
  ): Promise<SubjectVersion> {
    return this.transactions.read(async (transaction) => {
      const entry = await requireEntry(transaction.tables, subjectOf(subject), versionOf(version), query.deleted);
      return subjectVersion(await formatted(transaction, entry, query));
    });
  }

  /** GET /subjects/{subject}/versions/{version}/referencedby */
  async referencedBy(
    subject: string,
    version: VersionSelector,
    query: Flags<"deleted"> & Page = {},
  ): Promise<number[]> {
    const [limit, offset] = rangeOf(query, MAX_PAGE);
    return this.transactions.read(async ({ tables }) => {
      const entry = await requireEntry(tables, subjectOf(subject), versionOf(version), true);
      const referrers = await tables.referrers(entry, visibilityOf(query));
      return [...new Set(referrers.map(({ id }) => id))].slice(offset, offset + limit);
    });
  }

  /** DELETE /subjects/{subject}/versions/{version} */
  async deleteVersion(subject: string, version: VersionSelector, query: Flags<"permanent"> = {}): Promise<number> {
    const [name, number] = [subjectOf(subject), versionOf(version)];
    return this.transactions.write(({ tables }) => deleteVersion(tables, name, number, query.permanent ?? false));
  }

  /** DELETE /subjects/{subject} */
  async deleteSubject(subject: string, query: Flags<"permanent"> = {}): Promise<number[]> {
    const name = subjectOf(subject);
    return this.transactions.write(({ tables }) => deleteSubject(tables, name, query.permanent ?? false));
  }

  /** GET /schemas */
  async schemas(query: Prefix & Flags<"deleted" | "latestOnly"> & Page = {}): Promise<SubjectVersion[]> {
    const entries = await this.transactions.read(({ tables }) =>
      tables.entries(prefixOf(query), query.deleted ? ANY : LIVE, query.latestOnly ?? false, rangeOf(query, MAX_PAGE)),
    );
    return entries.map(subjectVersion);
  }

  /** GET /schemas/ids/{id}; its `schema` is the answer to .../schema. */
  async schemaById(id: number | string, query: Flags<"fetchMaxId"> & Format = {}): Promise<SchemaAnswer> {
    return this.transactions.read(async (transaction) => {
      const { tables } = transaction;
      const answer = schemaAnswer(await formatted(transaction, await requireSchemaRow(tables, idOf(id)), query));
      return query.fetchMaxId ? { ...answer, maxId: (await tables.counters()).lastId } : answer;
    });
  }

  /** The fast path: `schemaById` without options, as JSON. */
  async schemaBodyById(id: number | string): Promise<string> {
    return await this.bodies.get(idOf(id));
  }

  /** GET /schemas/guids/{guid} */
  async schemaByGuid(guid: string, query: Format = {}): Promise<SchemaAnswer> {
    return this.transactions.read(async (transaction) => {
      const [row] = /^[\da-f-]{36}$/i.test(guid) ? await transaction.tables.schemasByGuid(guid.toLowerCase()) : [];
      if (!row) throw new ApiError(CODES.noSchema, "No schema has this guid.");
      return schemaAnswer(await formatted(transaction, row, query));
    });
  }

  /** GET /schemas/ids/{id}/subjects */
  async subjectsOfId(id: number | string, query: Flags<"deleted"> & Page = {}): Promise<string[]> {
    const [limit, offset] = rangeOf(query);
    const versions = await this.versionsOfId(id, { deleted: query.deleted });
    return [...new Set(versions.map(({ subject }) => subject))].slice(offset, offset + limit);
  }

  /** GET /schemas/ids/{id}/versions */
  async versionsOfId(id: number | string, query: Flags<"deleted"> & Page = {}): Promise<VersionKey[]> {
    return this.transactions.read(async ({ tables }) => {
      const row = await requireSchemaRow(tables, idOf(id));
      const uses = await tables.uses(row.id, query.deleted ? ANY : LIVE, rangeOf(query));
      return uses.map(({ subject, version }) => ({ subject, version }));
    });
  }

  /** POST /compatibility/subjects/{subject}/versions[/{version}] */
  async testCompatibility(
    subject: string,
    version: VersionSelector | undefined,
    body: unknown,
    query: Flags<"verbose" | "normalize"> = {},
  ): Promise<Verdict> {
    const [name, submission] = [subjectOf(subject), submissionOf(body)];
    const number = version === undefined ? undefined : versionOf(version);
    return this.transactions.read((transaction) => testCompatibility(transaction, name, number, submission, query));
  }

  /** GET /config[/{subject}] */
  async config(subject?: string, query: Flags<"defaultToGlobal"> = {}): Promise<Config> {
    return this.transactions.read(({ tables }) => getConfig(tables, scopeOf(subject), query.defaultToGlobal));
  }

  /** PUT /config[/{subject}] */
  async setConfig(subject: string | undefined, body: unknown): Promise<ConfigChange> {
    const [scope, change] = [scopeOf(subject), configChangeOf(body)];
    return this.transactions.write(({ tables }) => setConfig(tables, scope, change));
  }

  /** DELETE /config[/{subject}] */
  async deleteConfig(subject?: string): Promise<Config> {
    return this.transactions.write(({ tables }) => deleteConfig(tables, scopeOf(subject)));
  }

  /** GET /mode[/{subject}] */
  async mode(subject?: string, query: Flags<"defaultToGlobal"> = {}): Promise<{ mode: Mode }> {
    const scope = scopeOf(subject);
    return this.transactions.read(async ({ tables }) => ({
      mode: query.defaultToGlobal
        ? (await settingsInForce(tables, scope)).mode
        : await ownMode(tables, scope, CODES.noMode),
    }));
  }

  /** PUT /mode[/{subject}] */
  async setMode(subject: string | undefined, body: unknown, query: Flags<"force"> = {}): Promise<{ mode: Mode }> {
    const [scope, mode] = [scopeOf(subject), modeOf(body)];
    await this.transactions.write(({ tables }) => setMode(tables, scope, mode, query.force));
    return { mode };
  }

  /** DELETE /mode[/{subject}] */
  async deleteMode(subject?: string): Promise<{ mode: Mode }> {
    const scope = scopeOf(subject);
    return this.transactions.write(async ({ tables }) => {
      const mode = await ownMode(tables, scope, CODES.noSubject);
      await setMode(tables, scope, null);
      return { mode };
    });
  }

  /** Resolves if the database answers, and has a layout that this release knows. */
  async ping(): Promise<void> {
    await this.transactions.counters();
  }

  /** Whether no id was ever issued. */
  async isUnused(): Promise<boolean> {
    return (await this.transactions.counters()).lastId === 0;
  }

  close(): Promise<void> {
    return this.transactions.close();
  }
}
