import { type Database, type Migration, StorageError } from "./database.js";
import { layout2 } from "./layout-2.js";

const layout1: Migration = (text) => [
  `CREATE TABLE avrolve_schemas (
      id INTEGER PRIMARY KEY, guid ${text} NOT NULL, digest ${text} NOT NULL, refs TEXT NOT NULL, body TEXT NOT NULL)`,
  "CREATE INDEX avrolve_schemas_by_guid ON avrolve_schemas (guid, id)",
  `CREATE TABLE avrolve_versions (
      subject ${text} NOT NULL, version INTEGER NOT NULL, id INTEGER NOT NULL, likeness ${text} NOT NULL,
      deleted INTEGER NOT NULL, PRIMARY KEY (subject, version))`,
  "CREATE INDEX avrolve_versions_by_id ON avrolve_versions (id, subject, version)",
  "CREATE INDEX avrolve_versions_by_likeness ON avrolve_versions (subject, likeness, version)",
  `CREATE TABLE avrolve_references (
      subject ${text} NOT NULL, version INTEGER NOT NULL, referrer INTEGER NOT NULL,
      PRIMARY KEY (subject, version, referrer))`,
  "CREATE INDEX avrolve_references_by_referrer ON avrolve_references (referrer)",
  `CREATE TABLE avrolve_settings (subject ${text} PRIMARY KEY, level TEXT, normalizes INTEGER, mode TEXT)`,
  "CREATE TABLE avrolve_counters (last_id INTEGER NOT NULL, generation INTEGER NOT NULL)",
  "INSERT INTO avrolve_counters VALUES (0, 0)",
];

/** Layout 3 adds the readers that have announced themselves. Times are milliseconds by the database's clock. */
const layout3: Migration = (text) => [
  `CREATE TABLE avrolve_announcements (
    subject ${text} NOT NULL, owner ${text} NOT NULL, id ${text} NOT NULL, service ${text} NOT NULL,
    instance TEXT NOT NULL, build ${text} NOT NULL, any_context INTEGER NOT NULL, live INTEGER NOT NULL,
    started DOUBLE PRECISION NOT NULL, seen DOUBLE PRECISION NOT NULL, added DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (subject, owner, id))`,
  "CREATE INDEX avrolve_announcements_by_build ON avrolve_announcements (owner, build, added)",
  "CREATE INDEX avrolve_announcements_by_silence ON avrolve_announcements (live, seen)",
  `CREATE TABLE avrolve_builds (
    owner ${text} NOT NULL, digest ${text} NOT NULL, bytes INTEGER NOT NULL, added DOUBLE PRECISION NOT NULL,
    body TEXT NOT NULL, PRIMARY KEY (owner, digest))`,
  `CREATE TABLE avrolve_build_types (
    owner ${text} NOT NULL, digest ${text} NOT NULL, name ${text} NOT NULL, PRIMARY KEY (owner, digest, name))`,
  "CREATE INDEX avrolve_build_types_by_name ON avrolve_build_types (name)",
  `CREATE TABLE avrolve_refusals (
    owner ${text} NOT NULL, subject ${text} NOT NULL, service ${text} NOT NULL, reason TEXT NOT NULL,
    expires DOUBLE PRECISION NOT NULL, PRIMARY KEY (owner, subject, service))`,
];

/** Layout N is what the first N of these build. A released one never changes; see test/stored/README.md. */
export const MIGRATIONS: readonly Migration[] = [layout1, layout2, layout3];

export function refuseNewerLayout(layout: number, known = MIGRATIONS.length): void {
  if (layout <= known) return;
  throw new StorageError(`The database has layout ${layout}, and this release knows up to ${known}. Upgrade avrolve.`);
}

/** Brings the layout up to date in one transaction under the write lock, so that several servers may start at once. */
export function migrate(database: Database, migrations = MIGRATIONS): Promise<void> {
  return database.write(async (query) => {
    await query("CREATE TABLE IF NOT EXISTS avrolve_migrations (layout INTEGER PRIMARY KEY)");
    const { length: layout } = await query("SELECT layout FROM avrolve_migrations");
    refuseNewerLayout(layout, migrations.length);
    for (let next = layout; next < migrations.length; next++) {
      for (const step of migrations[next]!(database.sortedText)) {
        await (typeof step === "string" ? query(step) : step(query));
      }
      await query("INSERT INTO avrolve_migrations VALUES ($1)", [next + 1]);
    }
  });
}
