// Layout 2 adds contexts and metadata. Layout 1 had one space of ids, and took `:.ctx:name` for a plain name.
import type { SchemaReference } from "../client/answers.js";
import { contextOf, DEFAULT_CONTEXT, joinSubject, namesContext, subjectWithin } from "../client/context.js";
import type { Migration, Query } from "./database.js";
import { nameIndexSteps } from "./name-index.js";
import { type Content, contentOf, referencesOf } from "./schema-row.js";

/** The prefix of the subjects that this migration adds. */
const MOVED = "moved:";
/** This many schemas can be copied within the timeout of one statement. */
const SCHEMAS_AT_ONCE = 200;

/**
 * A context's new ids start this much higher. A consumer that asks for one without the context then gets no schema,
 * instead of a wrong one.
 */
const ID_GAP = 1_000_000;

interface OldVersion {
  readonly subject: string;
  readonly version: number;
  readonly id: number;
  readonly likeness: string;
  readonly deleted: number;
}

interface OldSettings {
  readonly subject: string;
  readonly level: string | null;
  readonly normalizes: number | null;
  readonly mode: string | null;
}

async function copySchemas(query: Query): Promise<void> {
  for (let after = -1; ;) {
    await query(
      `INSERT INTO avrolve_schemas_2 SELECT '.', id, guid, digest, refs, NULL, body FROM avrolve_schemas
      WHERE id > $1 ORDER BY id LIMIT ${SCHEMAS_AT_ONCE}`,
      [after],
    );
    const [last] = await query<{ id: number }>("SELECT id FROM avrolve_schemas_2 ORDER BY id DESC LIMIT 1");
    if (!last || last.id === after) return;
    after = last.id;
  }
}

/** Moves subjects that are named like `:.ctx:name` into their contexts, with their ids. */
class Mover {
  private readonly query: Query;
  /** Every version of layout 1, by its subject and number. */
  private readonly old = new Map<string, Map<number, OldVersion>>();
  private readonly copied = new Set<string>();

  constructor(query: Query, versions: readonly OldVersion[]) {
    this.query = query;
    for (const row of versions)
      this.old.set(row.subject, (this.old.get(row.subject) ?? new Map<number, OldVersion>()).set(row.version, row));
  }

  async move(row: OldVersion): Promise<void> {
    const { subject, version } = row;
    await this.query("DELETE FROM avrolve_versions WHERE subject = $1 AND version = $2", [subject, version]);
    // Messages carry the bare id, which the default context answers only while one of its versions holds it.
    await this.insert(this.unused(DEFAULT_CONTEXT, MOVED + subject), { ...row, deleted: 1 });
    const home = subjectWithin(DEFAULT_CONTEXT, subject);
    await this.insert(home === subject ? home : this.unused(DEFAULT_CONTEXT, home), row);
  }

  private unused(context: string, name: string): string {
    return this.old.has(joinSubject(context, name)) ? this.unused(context, MOVED + name) : joinSubject(context, name);
  }

  private async insert(subject: string, { version, id, likeness, deleted }: OldVersion): Promise<void> {
    const context = contextOf(subject);
    const sql = "INSERT INTO avrolve_versions VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING";
    await this.query(sql, [subject, version, id, likeness, deleted, context]);
    const key = `${id} ${context}`;
    if (context === DEFAULT_CONTEXT || this.copied.has(key)) return;
    this.copied.add(key);
    await this.copySchema(context, id);
  }

  private async copySchema(context: string, id: number): Promise<void> {
    const sql = "SELECT guid, digest, referenced AS refs, body FROM avrolve_schemas WHERE id = $1 AND context = '.'";
    const original = (await this.query<Content>(sql, [id]))[0]!;
    const references: SchemaReference[] = [];
    for (const reference of referencesOf(original)) references.push(await this.within(context, reference));
    const isSame = JSON.stringify(references) === original.refs;
    const { guid, digest, refs, body } = isSame ? original : contentOf(original.body, references);
    const values = [context, id, guid, digest, refs, body];
    await this.query("INSERT INTO avrolve_schemas VALUES ($1, $2, $3, $4, $5, NULL, $6)", values);
    for (const { subject, version } of references) {
      const target = [subjectWithin(context, subject), version, context, id];
      await this.query("INSERT INTO avrolve_references VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING", target);
    }
    await this.query(
      `INSERT INTO avrolve_contexts SELECT $1, last_id + CASE WHEN last_id < 2000000000 THEN ${ID_GAP} ELSE 0 END, 1
      FROM avrolve_counters WHERE TRUE ON CONFLICT DO NOTHING`,
      [context],
    );
  }

  /** A plain name meant the default context, which a named one cannot refer to. So the target is copied in. */
  private async within(context: string, reference: SchemaReference): Promise<SchemaReference> {
    const { subject, version } = reference;
    if (namesContext(subject)) return reference;
    const target = this.old.get(subject)!.get(version)!;
    if (this.old.get(joinSubject(context, subject))?.get(version)?.id === target.id) return reference;
    const copy = this.unused(context, subject);
    await this.insert(copy, target);
    return { ...reference, subject: copy.slice(joinSubject(context).length) };
  }
}

async function moveToContexts(query: Query): Promise<void> {
  const versions = await query<OldVersion>("SELECT subject, version, id, likeness, deleted FROM avrolve_versions");
  const mover = new Mover(query, versions);
  for (const row of versions) if (namesContext(row.subject)) await mover.move(row);
}

/**
 * In layout 2 a config counts as a whole, and the registry's covers only the default context. So inherited settings are
 * written out.
 */
async function copySettings(query: Query): Promise<void> {
  const rows = await query<OldSettings>("SELECT subject, level, normalizes, mode FROM avrolve_settings");
  const entries = new Map(rows.map((row) => [subjectWithin(DEFAULT_CONTEXT, row.subject), row]));
  const global = rows.find(({ subject }) => subject === "");
  for (const { context } of await query<{ context: string }>("SELECT context FROM avrolve_contexts")) {
    const scope = joinSubject(context);
    const own = entries.get(scope);
    const pick = <Key extends keyof OldSettings>(key: Key): OldSettings[Key] | null =>
      own?.[key] ?? global?.[key] ?? null;
    if (global)
      entries.set(scope, { ...global, level: pick("level"), normalizes: pick("normalizes"), mode: pick("mode") });
  }
  for (const [scope, { level, normalizes, mode }] of entries) {
    const normalize = normalizes ?? global?.normalizes ?? undefined;
    const config = {
      normalize: normalize === undefined ? undefined : normalize === 1,
      // Any other level is still inherited.
      compatibility: level ?? (global?.level === "NONE" ? "NONE" : undefined),
    };
    const text = (level ?? normalizes) === null ? null : JSON.stringify(config);
    await query("INSERT INTO avrolve_settings_2 VALUES ($1, $2, $3)", [scope, text, mode]);
  }
}

const replace = (table: string): string[] => [`DROP TABLE ${table}`, `ALTER TABLE ${table}_2 RENAME TO ${table}`];

export const layout2: Migration = (text) => [
  // The column `refs` gets a new name, so that a server of layout 1 which still runs fails, and mixes up no contexts.
  `CREATE TABLE avrolve_schemas_2 (
    context ${text} NOT NULL, id INTEGER NOT NULL, guid ${text} NOT NULL, digest ${text} NOT NULL,
    referenced TEXT NOT NULL, metadata TEXT, body TEXT NOT NULL, PRIMARY KEY (id, context))`,
  copySchemas,
  ...replace("avrolve_schemas"),
  "CREATE INDEX avrolve_schemas_by_guid ON avrolve_schemas (guid, context, id)",
  `ALTER TABLE avrolve_versions ADD COLUMN context ${text} NOT NULL DEFAULT '.'`,
  `CREATE TABLE avrolve_references_2 (
    subject ${text} NOT NULL, version INTEGER NOT NULL, context ${text} NOT NULL, referrer INTEGER NOT NULL,
    PRIMARY KEY (subject, version, context, referrer))`,
  "INSERT INTO avrolve_references_2 SELECT subject, version, '.', referrer FROM avrolve_references",
  ...replace("avrolve_references"),
  "CREATE INDEX avrolve_references_by_referrer ON avrolve_references (referrer, context)",
  `CREATE TABLE avrolve_contexts (context ${text} PRIMARY KEY, last_id INTEGER NOT NULL, listed INTEGER NOT NULL)`,
  "INSERT INTO avrolve_contexts SELECT '.', last_id, 1 FROM avrolve_counters",
  moveToContexts,
  "ALTER TABLE avrolve_counters DROP COLUMN last_id",
  `CREATE TABLE avrolve_settings_2 (scope ${text} PRIMARY KEY, config TEXT, mode TEXT)`,
  copySettings,
  ...replace("avrolve_settings"),
  ...nameIndexSteps(text),
];
