// The SQL statements for readers. An owner is a user's name, or is empty if the server has no credentials.
import { hash } from "node:crypto";
import { type Parameter, type Query, StorageError } from "./database.js";

/** Identifies a reader: a service of one user that reads one subject. */
export interface ReaderKey {
  readonly subject: string;
  readonly owner: string;
  readonly service: string;
}

export interface AnnouncementKey extends Omit<ReaderKey, "service"> {
  readonly id: string;
}

export interface AnnouncementRow extends ReaderKey, AnnouncementKey {
  /** The announcements of one client have the same instance. */
  readonly instance: string;
  /** The digest of the schemas that it reads with. */
  readonly build: string;
  readonly anyContext: 0 | 1;
  readonly live: 0 | 1;
  readonly started: number;
  readonly seen: number;
}

/** A reader whose announcement was refused. A row with an empty subject and service stands for any number of them. */
export interface RefusalRow extends ReaderKey {
  readonly reason: string;
}

export interface Usage {
  readonly total: number;
  readonly recent: number;
}

const ANNOUNCEMENTS = `SELECT subject, owner, id, service, instance, build, any_context AS "anyContext", live, started, seen
  FROM avrolve_announcements`;
const ONE = "subject = $1 AND owner = $2 AND id = $3";
const ONE_READER = "subject = $1 AND owner = $2 AND service = $3";
const ONE_BUILD = "owner = $1 AND digest = $2";
const keyOf = ({ subject, owner, id }: AnnouncementKey): Parameter[] => [subject, owner, id];
const readerOf = ({ subject, owner, service }: ReaderKey): Parameter[] => [subject, owner, service];

/** Hashes a build, or a type's name, which may be too long for an index. */
export const digestOf = (text: string): string => hash("sha256", text, "base64url");

export class ReaderTables {
  private readonly query: Query;
  private readonly clock: string;

  constructor(query: Query, clock: string) {
    this.query = query;
    this.clock = clock;
  }

  /** Reads the database's clock, which all servers share. */
  async now(): Promise<number> {
    return (await this.query<{ now: number }>(`SELECT ${this.clock} AS now`))[0]!.now;
  }

  async announcement(key: AnnouncementKey): Promise<AnnouncementRow | undefined> {
    return (await this.query<AnnouncementRow>(`${ANNOUNCEMENTS} WHERE ${ONE}`, keyOf(key)))[0];
  }

  ofSubject(subject: string): Promise<AnnouncementRow[]> {
    return this.query(`${ANNOUNCEMENTS} WHERE subject = $1 ORDER BY service, owner, started`, [subject]);
  }

  ofReader(key: ReaderKey): Promise<AnnouncementRow[]> {
    return this.query(`${ANNOUNCEMENTS} WHERE ${ONE_READER}`, readerOf(key));
  }

  ofService(service: string): Promise<AnnouncementRow[]> {
    return this.query(`${ANNOUNCEMENTS} WHERE service = $1 ORDER BY subject`, [service]);
  }

  /** Lists the live announcements that were last renewed before this time. */
  silent(since: number, limit: number): Promise<AnnouncementRow[]> {
    return this.query(`${ANNOUNCEMENTS} WHERE live = 1 AND seen < $1 ORDER BY seen LIMIT $2`, [since, limit]);
  }

  /** Lists the subjects that have readers, in order. */
  async subjects(after: string, limit: number): Promise<string[]> {
    const sql = "SELECT DISTINCT subject FROM avrolve_announcements WHERE subject > $1 ORDER BY subject LIMIT $2";
    return (await this.query<ReaderKey>(sql, [after, limit])).map(({ subject }) => subject);
  }

  /** Lists the subjects that are read with a schema of this full name. */
  async withType(name: string): Promise<string[]> {
    const rows = await this.query<ReaderKey>(
      `SELECT DISTINCT a.subject FROM avrolve_build_types t
      JOIN avrolve_announcements a ON a.owner = t.owner AND a.build = t.digest WHERE t.name = $1 ORDER BY a.subject`,
      [digestOf(name)],
    );
    return rows.map(({ subject }) => subject);
  }

  async add(row: AnnouncementRow): Promise<void> {
    const { service, instance, build, anyContext, live, started, seen } = row;
    const values = [...keyOf(row), service, instance, build, anyContext, live, started, seen];
    await this.query("INSERT INTO avrolve_announcements VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $10)", values);
  }

  async mark(key: AnnouncementKey, live: 0 | 1, seen: number): Promise<void> {
    await this.query(`UPDATE avrolve_announcements SET live = $4, seen = $5 WHERE ${ONE}`, [...keyOf(key), live, seen]);
  }

  /** Removes an announcement, and its build if no other announcement has that. */
  async remove(row: AnnouncementRow): Promise<void> {
    await this.query(`DELETE FROM avrolve_announcements WHERE ${ONE}`, keyOf(row));
    const key = [row.owner, row.build];
    const others = await this.query("SELECT 1 FROM avrolve_announcements WHERE owner = $1 AND build = $2 LIMIT 1", key);
    if (others.length > 0) return;
    await this.query(`DELETE FROM avrolve_builds WHERE ${ONE_BUILD}`, key);
    await this.query(`DELETE FROM avrolve_build_types WHERE ${ONE_BUILD}`, key);
  }

  async hasBuild(owner: string, digest: string): Promise<boolean> {
    return (await this.query(`SELECT 1 FROM avrolve_builds WHERE ${ONE_BUILD}`, [owner, digest])).length > 0;
  }

  async build(owner: string, digest: string): Promise<string> {
    const sql = `SELECT body FROM avrolve_builds WHERE ${ONE_BUILD}`;
    const [row] = await this.query<{ body: string }>(sql, [owner, digest]);
    if (row && digestOf(row.body) === digest) return row.body;
    throw new StorageError("A reader's schema has changed in the database. Restore a backup, or forget the reader.");
  }

  async addBuild(owner: string, body: string, types: readonly string[], now: number): Promise<void> {
    const digest = digestOf(body);
    const values = [owner, digest, Buffer.byteLength(body), now, body];
    await this.query("INSERT INTO avrolve_builds VALUES ($1, $2, $3, $4, $5)", values);
    for (const name of new Set(types)) {
      await this.query("INSERT INTO avrolve_build_types VALUES ($1, $2, $3)", [owner, digest, digestOf(name)]);
    }
  }

  async buildsOf(subject: string, owner: string): Promise<string[]> {
    const sql = "SELECT DISTINCT build FROM avrolve_announcements WHERE subject = $1 AND owner = $2";
    return (await this.query<AnnouncementRow>(sql, [subject, owner])).map(({ build }) => build);
  }

  /** Counts an owner's announcements or the bytes of its builds, both in total and since a time. */
  async usage(what: "announcements" | "builds", owner: string, since: number): Promise<Usage> {
    const amount = what === "builds" ? "bytes" : "1";
    const sum = (term: string): string => `CAST(COALESCE(SUM(${term}), 0) AS INTEGER)`;
    const sql = `SELECT ${sum(amount)} AS total, ${sum(`CASE WHEN added > $2 THEN ${amount} ELSE 0 END`)} AS recent
      FROM avrolve_${what} WHERE owner = $1`;
    return (await this.query<Usage>(sql, [owner, since]))[0]!;
  }

  refusals(): Promise<RefusalRow[]> {
    return this.query("SELECT owner, subject, service, reason FROM avrolve_refusals ORDER BY subject, service, owner");
  }

  async putRefusal(row: RefusalRow, expires: number): Promise<void> {
    await this.query(
      `INSERT INTO avrolve_refusals (subject, owner, service, reason, expires) VALUES ($1, $2, $3, $4, $5)
      ON CONFLICT (owner, subject, service) DO UPDATE SET reason = $4,
      expires = CASE WHEN avrolve_refusals.expires < $5 THEN $5 ELSE avrolve_refusals.expires END`,
      [...readerOf(row), row.reason, expires],
    );
  }

  async removeRefusal(key: ReaderKey): Promise<void> {
    await this.query(`DELETE FROM avrolve_refusals WHERE ${ONE_READER}`, readerOf(key));
  }

  expiredRefusals(now: number): Promise<ReaderKey[]> {
    return this.query("SELECT owner, subject, service FROM avrolve_refusals WHERE expires < $1", [now]);
  }
}
