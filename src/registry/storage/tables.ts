// The SQL statements for schemas, versions and settings. All but the lists find their rows through an index.
import { DEFAULT_CONTEXT, EVERY_CONTEXT, joinSubject, type QualifiedSubject } from "../client/context.js";
import type { Parameter, Query } from "./database.js";
import { indexNames, unindexNames } from "./name-index.js";
import { requireIntact, type SchemaKey, type SchemaRow } from "./schema-row.js";

export interface VersionKey {
  /** The subject is qualified, unless it is in the default context. */
  readonly subject: string;
  readonly version: number;
}

export interface VersionRow extends VersionKey, SchemaKey {
  readonly deleted: 0 | 1;
}

export type Entry = VersionRow & SchemaRow;

export interface SettingsRow {
  /** A subject, or a context written as a subject with an empty name. */
  readonly scope: string;
  /** The config as JSON. */
  readonly config: string | null;
  readonly mode: string | null;
}

export interface Counters {
  /** The generation changes with every write, except those that concern readers. */
  readonly generation: number;
  readonly layout: number;
}

/** The least and the greatest value of `deleted` to include. */
export type Visibility = readonly [0 | 1, 0 | 1];
export const LIVE: Visibility = [0, 0];
export const ANY: Visibility = [0, 1];
export const DELETED: Visibility = [1, 1];

export type Range = readonly [limit: number, offset: number];
export const ALL: Range = [2 ** 31 - 1, 0];
export const FIRST: Range = [1, 0];

const CONTENT = "s.guid, s.digest, s.referenced AS refs, s.metadata, s.body";
const VERSION = "v.subject, v.version, v.context, v.id, v.deleted";
const JOINED = "avrolve_versions v JOIN avrolve_schemas s ON s.id = v.id AND s.context = v.context";
const VERSIONS = `SELECT ${VERSION} FROM avrolve_versions v`;
const SETTINGS = "SELECT scope, config, mode FROM avrolve_settings";
export const LAST_CHARACTER = "\u{10ffff}";

/** Gives a condition that matches the versions `v` to a prefix, with its parameters. $1 is the least subject. */
function startingWith({ context, name }: QualifiedSubject, from = ""): [string, ...Parameter[]] {
  if (context !== EVERY_CONTEXT) {
    const prefix = joinSubject(context, name);
    return ["v.subject BETWEEN $1 AND $2 AND v.context = $3", from || prefix, prefix + LAST_CHARACTER, context];
  }
  const start = `CASE v.context WHEN '${DEFAULT_CONTEXT}' THEN 1 ELSE LENGTH(v.context) + 3 END`;
  return [`v.subject >= $1 AND SUBSTR(v.subject, ${start}) BETWEEN $2 AND $3`, from, name, name + LAST_CHARACTER];
}

export class Tables {
  private readonly query: Query;

  constructor(query: Query) {
    this.query = query;
  }

  async counters(): Promise<Counters> {
    const sql = "SELECT generation, (SELECT MAX(layout) FROM avrolve_migrations) AS layout FROM avrolve_counters";
    return (await this.query<Counters>(sql))[0]!;
  }

  async nextGeneration(): Promise<void> {
    await this.query("UPDATE avrolve_counters SET generation = generation % 2000000000 + 1");
  }

  async contexts(): Promise<string[]> {
    const rows = await this.query<SchemaKey>("SELECT context FROM avrolve_contexts WHERE listed = 1 ORDER BY context");
    return rows.map(({ context }) => context);
  }

  /** Hides a context from the list. Its last id stays, so that no id is issued twice. */
  async unlistContext(context: string): Promise<void> {
    await this.query("UPDATE avrolve_contexts SET listed = 0 WHERE context = $1", [context]);
  }

  /** Gives the highest id of each context that has issued one, even if the context has been deleted. */
  lastIds(): Promise<SchemaKey[]> {
    return this.query("SELECT context, last_id AS id FROM avrolve_contexts WHERE last_id > 0 ORDER BY context");
  }

  async lastId(context: string): Promise<number> {
    const sql = "SELECT last_id AS id FROM avrolve_contexts WHERE context = $1";
    return (await this.query<SchemaKey>(sql, [context]))[0]?.id ?? 0;
  }

  async schema({ context, id }: SchemaKey): Promise<SchemaRow | undefined> {
    const sql = `SELECT s.context, s.id, ${CONTENT} FROM avrolve_schemas s WHERE s.id = $1 AND s.context = $2`;
    return (await this.query<SchemaRow>(sql, [id, context])).map(requireIntact)[0];
  }

  /** Lists the schemas with a guid by context, the default one first. Within a context, the highest id comes first. */
  withGuid(guid: string): Promise<(SchemaKey & Pick<SchemaRow, "digest">)[]> {
    return this.query("SELECT context, id, digest FROM avrolve_schemas WHERE guid = $1 ORDER BY context, id DESC", [
      guid,
    ]);
  }

  async entry({ subject, version }: VersionKey): Promise<Entry | undefined> {
    return (await this.entries("v.subject = $1 AND v.version = $2", [subject, version]))[0];
  }

  /** The highest version comes first. */
  newest(subject: string, range: Range): Promise<Entry[]> {
    return this.entries("v.subject = $1 AND v.deleted = 0 ORDER BY v.version DESC LIMIT $2 OFFSET $3", [
      subject,
      ...range,
    ]);
  }

  async latest(subject: string): Promise<Entry | undefined> {
    return (await this.newest(subject, FIRST))[0];
  }

  /** The highest version comes first. */
  withLookupHash(subject: string, lookupHashes: readonly [string, string]): Promise<Entry[]> {
    const versions = "SELECT version FROM avrolve_versions WHERE subject = $1 AND likeness IN ($2, $3)";
    return this.entries(`v.subject = $1 AND v.version IN (${versions}) ORDER BY v.version DESC`, [
      subject,
      ...lookupHashes,
    ]);
  }

  /** Finds a version that has an id, preferring a live one. An empty name means any subject of the context. */
  async holder(id: number, { context, name }: QualifiedSubject): Promise<Entry | undefined> {
    // The version is chosen in a subquery, so that the text is read once however many versions hold it.
    const chosen = `SELECT subject, version FROM avrolve_versions WHERE id = $1 AND ${name ? "subject" : "context"} = $2
      ORDER BY deleted, subject, version DESC LIMIT 1`;
    return (
      await this.entries(`(v.subject, v.version) = (${chosen})`, [id, name ? joinSubject(context, name) : context])
    )[0];
  }

  /** Lists the subjects of this name in the named contexts, ordered by context. */
  async sameNameSubjects(name: string): Promise<string[]> {
    const rows = await this.query<SchemaKey>(
      `SELECT context FROM avrolve_contexts c
      WHERE EXISTS (SELECT 1 FROM avrolve_versions WHERE subject = ':' || c.context || ':' || $1) ORDER BY context`,
      [name],
    );
    return rows.map(({ context }) => joinSubject(context, name));
  }

  /** Lists a subject's versions with their metadata but without their texts, highest first. */
  metadata(subject: string, visibility: Visibility): Promise<(VersionRow & Pick<SchemaRow, "metadata">)[]> {
    return this.query(
      `SELECT ${VERSION}, s.metadata FROM ${JOINED}
      WHERE v.subject = $1 AND v.deleted BETWEEN $2 AND $3 ORDER BY v.version DESC`,
      [subject, ...visibility],
    );
  }

  /** Lists the subjects that follow `after`. A subject counts as deleted when all its versions are. */
  async subjects(prefix: QualifiedSubject, visibility: Visibility, range: Range, after?: string): Promise<string[]> {
    // No subject holds a control character, so appending one skips `after` and nothing else.
    const [condition, ...bounds] = startingWith(prefix, after && `${after}\x01`);
    const rows = await this.query<VersionKey>(
      `SELECT subject FROM avrolve_versions v WHERE ${condition}
      GROUP BY subject HAVING MIN(deleted) BETWEEN $4 AND $5 ORDER BY subject LIMIT $6 OFFSET $7`,
      [...bounds, ...visibility, ...range],
    );
    return rows.map(({ subject }) => subject);
  }

  versions(subject: string, visibility: Visibility, range: Range): Promise<VersionRow[]> {
    return this.query(
      `${VERSIONS} WHERE subject = $1 AND deleted BETWEEN $2 AND $3 ORDER BY version LIMIT $4 OFFSET $5`,
      [subject, ...visibility, ...range],
    );
  }

  async hasVersions(subject: string, visibility: Visibility): Promise<boolean> {
    return (await this.versions(subject, visibility, FIRST)).length > 0;
  }

  async lastVersion(subject: string): Promise<number> {
    const sql = "SELECT version FROM avrolve_versions WHERE subject = $1 ORDER BY version DESC LIMIT 1";
    return (await this.query<VersionKey>(sql, [subject]))[0]?.version ?? 0;
  }

  versionsUnder(
    prefix: QualifiedSubject,
    visibility: Visibility,
    range: Range,
    latestOnly = false,
  ): Promise<VersionRow[]> {
    const [condition, ...bounds] = startingWith(prefix);
    const isLatest = `AND NOT EXISTS (SELECT 1 FROM avrolve_versions w
      WHERE w.subject = v.subject AND w.version > v.version AND w.deleted BETWEEN $4 AND $5)`;
    return this.query(
      `${VERSIONS} WHERE ${condition} AND v.deleted BETWEEN $4 AND $5 ${latestOnly ? isLatest : ""}
      ORDER BY v.subject, v.version LIMIT $6 OFFSET $7`,
      [...bounds, ...visibility, ...range],
    );
  }

  versionsWithId({ context, id }: SchemaKey, visibility: Visibility, range: Range): Promise<VersionRow[]> {
    return this.query(
      `${VERSIONS} WHERE id = $1 AND context = $2 AND deleted BETWEEN $3 AND $4
      ORDER BY subject, version LIMIT $5 OFFSET $6`,
      [id, context, ...visibility, ...range],
    );
  }

  /** Lists the versions that refer to this one directly, ordered by context and id. */
  referrers({ subject, version }: VersionKey, visibility: Visibility): Promise<VersionRow[]> {
    return this.query(
      `${VERSIONS} JOIN avrolve_references r ON r.referrer = v.id AND r.context = v.context
      WHERE r.subject = $1 AND r.version = $2 AND v.deleted BETWEEN $3 AND $4
      ORDER BY v.context, v.id, v.subject, v.version`,
      [subject, version, ...visibility],
    );
  }

  settings(scopes: readonly string[]): Promise<SettingsRow[]> {
    return this.query(`${SETTINGS} WHERE scope IN (${scopes.map((_, index) => `$${index + 1}`).join()})`, scopes);
  }

  /** Lists the settings whose scope starts with this text, whatever their context. */
  settingsUnder(prefix: string): Promise<SettingsRow[]> {
    return this.query(`${SETTINGS} WHERE scope BETWEEN $1 AND $2 ORDER BY scope`, [prefix, prefix + LAST_CHARACTER]);
  }

  /** Lists the settings that have an alias. It may also list some whose metadata has a key of that name. */
  settingsWithAlias(): Promise<SettingsRow[]> {
    return this.query(`${SETTINGS} WHERE config LIKE '%"alias":%'`);
  }

  async putSettings({ scope, config, mode }: SettingsRow): Promise<void> {
    await this.query("DELETE FROM avrolve_settings WHERE scope = $1", [scope]);
    if ((config ?? mode) === null) return;
    await this.query("INSERT INTO avrolve_settings VALUES ($1, $2, $3)", [scope, config, mode]);
  }

  async addSchema(row: SchemaRow, targets: readonly VersionKey[]): Promise<void> {
    const { context, id, guid, digest, refs, metadata, body } = row;
    const values = [context, id, guid, digest, refs, metadata, body];
    await this.query("INSERT INTO avrolve_schemas VALUES ($1, $2, $3, $4, $5, $6, $7)", values);
    await indexNames(this.query, [row]);
    await this.query(
      `INSERT INTO avrolve_contexts VALUES ($1, $2, 1) ON CONFLICT (context) DO UPDATE SET listed = 1,
      last_id = CASE WHEN avrolve_contexts.last_id < $2 THEN $2 ELSE avrolve_contexts.last_id END`,
      [context, id],
    );
    for (const { subject, version } of targets) {
      const sql = "INSERT INTO avrolve_references VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
      await this.query(sql, [subject, version, context, id]);
    }
  }

  async addVersion({ subject, version, context, id, deleted }: VersionRow, lookupHash: string): Promise<void> {
    const values = [subject, version, id, lookupHash, deleted, context];
    await this.query("INSERT INTO avrolve_versions VALUES ($1, $2, $3, $4, $5, $6)", values);
  }

  async setDeleted({ subject, version }: VersionKey, deleted: 0 | 1): Promise<void> {
    const sql = "UPDATE avrolve_versions SET deleted = $3 WHERE subject = $1 AND version = $2";
    await this.query(sql, [subject, version, deleted]);
  }

  /** Deletes a version permanently, and its schema too if no other version has that. */
  async purge(row: VersionRow): Promise<void> {
    const { subject, version, context, id } = row;
    await this.query("DELETE FROM avrolve_versions WHERE subject = $1 AND version = $2", [subject, version]);
    if ((await this.versionsWithId(row, ANY, FIRST)).length > 0) return;
    await this.query("DELETE FROM avrolve_schemas WHERE id = $1 AND context = $2", [id, context]);
    await this.query("DELETE FROM avrolve_references WHERE referrer = $1 AND context = $2", [id, context]);
    await unindexNames(this.query, row);
  }

  private async entries(condition: string, parameters: readonly Parameter[]): Promise<Entry[]> {
    const sql = `SELECT ${VERSION}, ${CONTENT} FROM ${JOINED} WHERE ${condition}`;
    return (await this.query<Entry>(sql, parameters)).map(requireIntact);
  }
}
