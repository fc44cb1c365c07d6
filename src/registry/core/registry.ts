import type { Level } from "../../compat/level.js";
import type { ForgetResult, ReaderList, Readership } from "../client/readers.js";
import type { Database } from "../storage/database.js";
import { openDatabase } from "../storage/open.js";
import type { AnnouncementKey } from "../storage/reader-tables.js";
import type { SchemaKey } from "../storage/schema-row.js";
import { ANY, LIVE, type VersionKey } from "../storage/tables.js";
import { deleteContext, deleteSubject, deleteVersion } from "./deletes.js";
import { ApiError, CODES } from "./errors.js";
import { MAX_PAGE, READER_LIMITS, type ReaderLimits, TIME_LIMIT_MS } from "./limits.js";
import { answerOf, formatted, withGuidAsShown, without } from "./queries/answers.js";
import {
  idsOfGuid,
  requireEntry,
  requireGuid,
  requireHolder,
  requireSubject,
  requireWithMetadata,
} from "./queries/entries.js";
import { IdCache } from "./queries/id-cache.js";
import { listSchemas, listSubjects, type SchemasQuery, type SubjectsQuery } from "./queries/lists.js";
import { type Overview, overviewOf } from "./queries/overview.js";
import { type Matches, search, type SearchQuery } from "./queries/search.js";
import { Announcements } from "./readers/announcements.js";
import { listReaders } from "./readers/list.js";
import { readership } from "./readers/readership.js";
import { lookUp } from "./registration/candidate.js";
import { testCompatibility } from "./registration/compatibility.js";
import { dryRun } from "./registration/dry-run.js";
import { prepare, register, retag } from "./registration/register.js";
import {
  announcementOf,
  configChangeOf,
  modeOf,
  readerName,
  readerToken,
  submissionOf,
  tagRequestOf,
} from "./requests/bodies.js";
import {
  contextIn,
  idOf,
  pageOf,
  rangeOf,
  requireRegistrable,
  scopeOf,
  subjectOf,
  versionOf,
  visibilityOf,
} from "./requests/parameters.js";
import {
  deleteConfig,
  deleteMode,
  getConfig,
  ownMode,
  resolveAlias,
  setConfig,
  setMode,
  settingsInForce,
  storedSettings,
} from "./settings.js";
import { asApiError, type FinishedJobs, type Transaction, Transactions } from "./transactions.js";
import type {
  Config,
  ConfigAnswer,
  DryRun,
  Flags,
  Format,
  Lists,
  Mode,
  Page,
  SchemaAnswer,
  StoredSettings,
  SubjectVersion,
  Texts,
  Verdict,
  VersionSelector,
} from "./types.js";

export interface RegistryOptions {
  /** The time allowed for parsing and checking the schemas of one request. */
  readonly timeLimitMs?: number;
  /** The compatibility level that applies if no config sets one. */
  readonly defaultLevel?: Level | undefined;
  /** Whether a version that a known reader cannot read is refused, if no config says. */
  readonly protectReaders?: boolean | undefined;
  readonly readerLimits?: Partial<ReaderLimits> | undefined;
}

/** Identifies an announcement by the request's path and the signed-in user. */
interface Announcer {
  readonly subject: string;
  readonly announcement: string;
  readonly user?: string | undefined;
}

function keyOf({ subject, announcement, user = "" }: Announcer): AnnouncementKey {
  requireRegistrable(subjectOf(subject));
  return { subject: subjectOf(subject), owner: user, id: readerToken(announcement, "An announcement's id") };
}

/** The `subject` parameter of a look-up by id, which is a context or a subject that holds the id. */
type Hint = Texts<"subject">;
type Registered = Omit<SubjectVersion, "subject">;

/** `location` is a postgres:// URL, ":memory:", or the path of a SQLite file, which is created if need be. */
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
 * configs and modes, no subject means the default context.
 */
export class Registry {
  private readonly transactions: Transactions;
  private readonly idCache: IdCache;
  private readonly announcements: Announcements;

  constructor(database: Database, options: RegistryOptions) {
    const { timeLimitMs = TIME_LIMIT_MS, defaultLevel = "BACKWARD", protectReaders = false, readerLimits } = options;
    this.transactions = new Transactions(database, timeLimitMs, { defaultLevel, protectReaders });
    this.announcements = new Announcements(this.transactions, { ...READER_LIMITS, ...readerLimits });
    this.idCache = new IdCache(this.transactions);
  }

  /** GET /contexts */
  async contexts(query: Texts<"contextPrefix"> & Page = {}): Promise<string[]> {
    const contexts = await this.transactions.read(({ tables }) => tables.contexts());
    return pageOf(
      contexts.filter((context) => context.startsWith(query.contextPrefix ?? "")),
      query,
    );
  }

  /** DELETE /contexts/{context} */
  async deleteContext(context: string): Promise<void> {
    await this.transactions.write(({ tables }) => deleteContext(tables, contextIn(context)));
  }

  /** GET /subjects, in batches. */
  subjects(query: SubjectsQuery = {}): AsyncIterable<string[]> {
    return listSubjects(this.transactions, query);
  }

  /** GET /subjects/{subject}/versions */
  versions(
    given: string,
    query: Flags<"deleted" | "deletedOnly" | "deletedAsNegative"> & Page = {},
  ): Promise<number[]> {
    const isSigned = query.deletedAsNegative;
    return this.onSubject("read", given, async ({ tables }, subject) => {
      await requireSubject(tables, subject, query.deleted || query.deletedOnly ? ANY : LIVE);
      const rows = await tables.versions(subject, isSigned ? ANY : visibilityOf(query), rangeOf(query));
      return rows.map(({ version, deleted }) => (isSigned && deleted ? -version : version));
    });
  }

  /** POST /subjects/{subject}/versions */
  async register(given: string, body: unknown, query: Flags<"normalize"> & Format = {}): Promise<Registered> {
    const [name, submission] = [subjectOf(given), submissionOf(body)];
    const finished: FinishedJobs = [];
    // Producers mostly repeat a registration, which needs no lock.
    const { target, known } = await this.transactions.read(async (transaction) => {
      const subject = await resolveAlias(transaction.tables, name);
      const prepared = await prepare(transaction, subject, submission, query.normalize);
      return { target: subject, known: "known" in prepared && (await formatted(transaction, prepared.known, query)) };
    }, finished);
    const operation = async (transaction: Transaction): Promise<SubjectVersion> => {
      const subject = await resolveAlias(transaction.tables, name);
      return formatted(transaction, await register(transaction, subject, submission, query.normalize), query);
    };
    return without(known || (await this.transactions.writeQueued(target, operation, finished)), "subject");
  }

  /** POST /avrolve/check/{subject} */
  dryRun(given: string, body: unknown, query: Flags<"normalize"> = {}): Promise<DryRun> {
    const attempt = (withReaderAdvice: boolean): Promise<DryRun> =>
      this.onSubject("read", given, (transaction, subject) =>
        dryRun(transaction, subject, body, { ...query, withReaderAdvice }),
      );
    // Advice on readers that takes too long must not turn the answer into a refusal.
    return attempt(true).catch((error: unknown) => {
      if (error instanceof ApiError && error.code === CODES.tooLarge) return attempt(false);
      throw error;
    });
  }

  /** POST /subjects/{subject}/versions/{version}/tags */
  retag(given: string, version: VersionSelector, body: unknown): Promise<Registered> {
    return this.onSubject("write", given, async (transaction, subject) => {
      const request = tagRequestOf(body);
      const entry = await requireEntry(transaction.tables, subject, versionOf(version));
      return without(answerOf(await retag(transaction, subject, entry, request)), "subject");
    });
  }

  /** POST /subjects/{subject} */
  lookUp(given: string, body: unknown, query: Flags<"normalize" | "deleted"> & Format = {}): Promise<SubjectVersion> {
    return this.onSubject("read", given, async (transaction, subject) =>
      formatted(transaction, await lookUp(transaction, subject, submissionOf(body), query), query),
    );
  }

  /** GET /subjects/{subject}/metadata */
  withMetadata(given: string, query: Lists<"key" | "value"> & Flags<"deleted"> & Format = {}): Promise<SubjectVersion> {
    const { key: keys = [], value: values = [] } = query;
    const wanted = new Map(keys.slice(0, values.length).map((key, index) => [key, values[index]!]));
    return this.onSubject("read", given, async (transaction, subject) =>
      formatted(
        transaction,
        await requireWithMetadata(transaction.tables, subject, wanted, visibilityOf(query)),
        query,
      ),
    );
  }

  /** GET /subjects/{subject}/versions/{version}; its `schema` is the answer to .../schema. */
  version(given: string, version: VersionSelector, query: Flags<"deleted"> & Format = {}): Promise<SubjectVersion> {
    return this.onSubject("read", given, async (transaction, subject) => {
      const entry = await requireEntry(transaction.tables, subject, versionOf(version), query.deleted);
      return withGuidAsShown(await formatted(transaction, entry, query), entry);
    });
  }

  /** GET /subjects/{subject}/versions/{version}/referencedby. Ids of different contexts may be equal. */
  referencedBy(given: string, version: VersionSelector, query: Flags<"deleted"> & Page = {}): Promise<number[]> {
    return this.onSubject("read", given, async ({ tables }, subject) => {
      const entry = await requireEntry(tables, subject, versionOf(version), true);
      const referrers = await tables.referrers(entry, visibilityOf(query));
      return pageOf(
        [...new Map(referrers.map(({ context, id }) => [`${id} ${context}`, id])).values()],
        query,
        MAX_PAGE,
      );
    });
  }

  /** DELETE /subjects/{subject}/versions/{version} */
  deleteVersion(given: string, version: VersionSelector, query: Flags<"permanent"> = {}): Promise<number> {
    return this.onSubject("write", given, (transaction, subject) =>
      deleteVersion(transaction, subject, versionOf(version), query.permanent),
    );
  }

  /** DELETE /subjects/{subject} */
  deleteSubject(given: string, query: Flags<"permanent"> = {}): Promise<number[]> {
    return this.onSubject("write", given, (transaction, subject) =>
      deleteSubject(transaction, subject, query.permanent),
    );
  }

  /** GET /schemas, in batches. */
  schemas(query: SchemasQuery = {}): AsyncIterable<SubjectVersion[]> {
    return listSchemas(this.transactions, query);
  }

  /**
   * GET /schemas/ids/{id}; its `schema` is the answer to .../schema. Confluent leaves out the id, but Python's client
   * caches an answer that names a subject as that subject's version, and then cannot write with `use.schema.id`.
   */
  schemaById(id: number | string, query: Hint & Flags<"fetchMaxId"> & Format = {}): Promise<SubjectVersion> {
    return this.transactions.read(async (transaction) => {
      const entry = await requireHolder(transaction.tables, idOf(id), subjectOf(query.subject));
      const answer = await formatted(transaction, entry, query);
      return query.fetchMaxId ? { ...answer, maxId: await transaction.tables.lastId(entry.context) } : answer;
    });
  }

  /** This is the fast path of `schemaById`, for a request with no option but the hint. It gives cached JSON. */
  async schemaBodyById(id: number | string, hint?: string): Promise<string> {
    return await this.idCache.get(idOf(id), hint);
  }

  /** GET /schemas/guids/{guid} */
  schemaByGuid(guid: string, query: Format = {}): Promise<SchemaAnswer> {
    return this.transactions.read(async (transaction) =>
      without(
        await formatted(transaction, await requireGuid(transaction.tables, guid), query),
        "subject",
        "version",
        "id",
      ),
    );
  }

  /** GET /schemas/guids/{guid}/ids */
  idsOfGuid(guid: string): Promise<{ context: string; id: number }[]> {
    return this.transactions.read(({ tables }) => idsOfGuid(tables, guid));
  }

  /** GET /schemas/ids/{id}/subjects */
  async subjectsOfId(id: number | string, query: Hint & Flags<"deleted"> & Page = {}): Promise<string[]> {
    const versions = await this.versionsOfId(id, { subject: query.subject, deleted: query.deleted });
    return pageOf([...new Set(versions.map(({ subject }) => subject))], query);
  }

  /** GET /schemas/ids/{id}/versions */
  versionsOfId(id: number | string, query: Hint & Flags<"deleted"> & Page = {}): Promise<VersionKey[]> {
    return this.transactions.read(async ({ tables }) => {
      const entry = await requireHolder(tables, idOf(id), subjectOf(query.subject));
      const versionsWithId = await tables.versionsWithId(entry, visibilityOf(query), rangeOf(query));
      return versionsWithId.map(({ subject, version }) => ({ subject, version }));
    });
  }

  /** POST /compatibility/subjects/{subject}/versions[/{version}] */
  testCompatibility(
    given: string,
    version: VersionSelector | undefined,
    body: unknown,
    query: Flags<"verbose" | "normalize"> = {},
  ): Promise<Verdict> {
    return this.onSubject("read", given, (transaction, subject) => {
      const number = version === undefined ? undefined : versionOf(version);
      return testCompatibility(transaction, subject, number, submissionOf(body), query);
    });
  }

  /** GET /config[/{subject}] */
  config(subject?: string, query: Flags<"defaultToGlobal"> = {}): Promise<ConfigAnswer> {
    const unsetCode = query.defaultToGlobal ? undefined : CODES.noConfig;
    return this.transactions.read((transaction) => getConfig(transaction, subjectOf(subject), unsetCode));
  }

  /** PUT /config[/{subject}] */
  async setConfig(subject: string | undefined, body: unknown): Promise<Config> {
    const [{ change, echoedLevel }, scope] = [configChangeOf(body), scopeOf(subject)];
    return this.transactions.write((transaction) => setConfig(transaction, scope, change, echoedLevel));
  }

  /** DELETE /config[/{subject}] */
  deleteConfig(subject?: string): Promise<ConfigAnswer> {
    return this.transactions.write((transaction) => deleteConfig(transaction, subjectOf(subject)));
  }

  /** GET /mode[/{subject}] */
  mode(subject?: string, query: Flags<"defaultToGlobal"> = {}): Promise<{ mode: Mode }> {
    return this.transactions.read(async (transaction) => ({
      mode: query.defaultToGlobal
        ? (await settingsInForce(transaction, subjectOf(subject))).mode
        : await ownMode(transaction.tables, subjectOf(subject), CODES.noMode),
    }));
  }

  /** PUT /mode[/{subject}]. The answer spells the mode as the request did. */
  async setMode(subject: string | undefined, body: unknown, query: Flags<"force"> = {}): Promise<{ mode: unknown }> {
    const [scope, mode] = [scopeOf(subject), modeOf(body)];
    await this.transactions.write((transaction) => setMode(transaction, scope, mode, query.force));
    return { mode: (body as { mode: unknown }).mode };
  }

  /** DELETE /mode[/{subject}] */
  async deleteMode(subject?: string, query: Flags<"recursive"> = {}): Promise<{ mode: Mode | undefined }> {
    return {
      mode: await this.transactions.write(({ tables }) => deleteMode(tables, subjectOf(subject), query.recursive)),
    };
  }

  /** GET /avrolve/settings */
  settings(): Promise<StoredSettings[]> {
    return this.transactions.read(({ tables }) => storedSettings(tables));
  }

  /** GET /avrolve/highest-ids */
  highestIds(): Promise<SchemaKey[]> {
    return this.transactions.read(({ tables }) => tables.lastIds());
  }

  /** GET /avrolve/search */
  search(query: SearchQuery): Promise<Matches> {
    return search(this.transactions.query, query);
  }

  /** GET /avrolve/subjects/{subject} */
  overview(subject: string): Promise<Overview> {
    return this.transactions.read((transaction) => overviewOf(transaction, subjectOf(subject)));
  }

  /** PUT /avrolve/readers/{subject}/{announcement} */
  async announce(who: Announcer, body: unknown): Promise<{ renewMillis: number }> {
    const key = keyOf(who);
    await this.announcements.announce(key, announcementOf(body, key.id));
    return this.announcements.lease;
  }

  /** POST /avrolve/readers/{subject}/{announcement} */
  async renew(who: Announcer): Promise<{ renewMillis: number }> {
    await this.announcements.renew(keyOf(who));
    return this.announcements.lease;
  }

  /** DELETE /avrolve/readers/{subject}/{announcement} */
  async withdraw(who: Announcer): Promise<object> {
    await this.announcements.end(keyOf(who));
    return {};
  }

  /** GET /avrolve/readers */
  async readers({ subject, after }: Texts<"subject" | "after"> = {}): Promise<ReaderList> {
    return listReaders(this.transactions, subject === undefined ? undefined : subjectOf(subject), subjectOf(after));
  }

  /** GET /avrolve/readers/{subject} */
  readership(given: string, query: Lists<"type"> = {}): Promise<Readership> {
    return this.onSubject("read", given, (transaction, subject) => readership(transaction, subject, query.type ?? []));
  }

  /** DELETE /avrolve/readers */
  async forget({ service, subject, user }: Texts<"service" | "subject" | "user">): Promise<ForgetResult> {
    const scope = subject === undefined ? undefined : subjectOf(subject);
    return this.announcements.forget({ service: readerName(service, "The parameter service"), subject: scope, user });
  }

  /** Keeps looking for readers that have fallen silent, until the returned function is called. */
  watchReaders(onFailure: (error: unknown) => void): () => Promise<void> {
    return this.announcements.watch(onFailure);
  }

  /** Resolves if the database answers, and has a layout that this release knows. */
  async ping(): Promise<void> {
    await this.transactions.counters();
  }

  close(): Promise<void> {
    return this.transactions.close();
  }

  /** Runs an operation in a transaction, on the subject that a name resolves to. */
  private async onSubject<T>(
    kind: "read" | "write",
    given: string,
    operation: (transaction: Transaction, subject: string) => Promise<T>,
  ): Promise<T> {
    const name = subjectOf(given);
    return this.transactions[kind](async (transaction) =>
      operation(transaction, await resolveAlias(transaction.tables, name)),
    );
  }
}
