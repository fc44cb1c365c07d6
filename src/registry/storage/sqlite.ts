import { mkdirSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type Libsql from "libsql";
import { loadOptional } from "../../optional.js";
import { type Database, type Parameter, type Query, STORAGE_TIMEOUT_MS, StorageError, type Work } from "./database.js";
import { refuseNewerLayout } from "./migrations.js";

function failure(cause: unknown): StorageError {
  const { message, code } = cause as NodeJS.ErrnoException;
  return new StorageError(`SQLite: ${message}`, { cause, timedOut: code?.startsWith("SQLITE_BUSY") ?? false });
}

/** Retries while the database is locked. SQLite's own wait would block the event loop, and every reader with it. */
async function whenUnlocked<T>(attempt: () => Promise<T>): Promise<T> {
  const deadline = Date.now() + STORAGE_TIMEOUT_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof StorageError && error.timedOut) || Date.now() > deadline) throw error;
      await sleep(1 + Math.random() * 5);
    }
  }
}

class Sqlite implements Database {
  readonly sortedText = "TEXT";
  readonly clock = "ROUND((julianday('now') - 2440587.5) * 86400000)";
  private readonly connection: Libsql.Database;
  private readonly statements = new Map<string, Libsql.Statement>();
  private last: Promise<unknown> = Promise.resolve();

  constructor(connection: Libsql.Database) {
    this.connection = connection;
  }

  readonly query: Query = (sql, parameters) => this.enqueue(() => this.run(sql, parameters));

  read<T>(work: Work<T>): Promise<T> {
    return this.enqueue(() => this.transaction("BEGIN", work));
  }

  write<T>(work: Work<T>): Promise<T> {
    return this.enqueue(() => this.transaction("BEGIN IMMEDIATE", work));
  }

  close(): Promise<void> {
    return this.enqueue(async () => {
      if (!this.connection.open) return;
      // libsql keeps the file open until its statements are collected, so the write-ahead log is checkpointed here.
      await this.run("PRAGMA wal_checkpoint(TRUNCATE)").catch(() => undefined);
      this.statements.clear();
      this.connection.close();
    });
  }

  /** Queues a task, since the single connection can hold only one transaction at a time. */
  private enqueue<T>(task: () => Promise<T>): Promise<T> {
    return whenUnlocked(() => {
      const result = this.last.then(task);
      this.last = result.catch(() => undefined);
      return result;
    });
  }

  private async transaction<T>(begin: string, work: Work<T>): Promise<T> {
    this.execute(begin);
    try {
      const result = await work(this.run);
      this.execute("COMMIT");
      return result;
    } finally {
      if (this.connection.inTransaction) this.execute("ROLLBACK");
    }
  }

  private execute(sql: string): void {
    try {
      this.opened().exec(sql);
    } catch (error) {
      throw failure(error);
    }
  }

  private opened(): Libsql.Database {
    if (!this.connection.open) throw new Error("the database is closed");
    return this.connection;
  }

  private readonly run = <Row>(sql: string, parameters: readonly Parameter[] = []): Promise<Row[]> => {
    try {
      let statement = this.statements.get(sql);
      if (!statement) this.statements.set(sql, (statement = this.opened().prepare(sql.replaceAll("$", "?"))));
      if (!/^(INSERT|UPDATE|DELETE|CREATE|ALTER|DROP)/.test(sql))
        return Promise.resolve(statement.all(parameters) as Row[]);
      statement.run(parameters);
      return Promise.resolve([]);
    } catch (error) {
      return Promise.reject(failure(error));
    }
  };
}

export async function openSqlite(file: string): Promise<Database> {
  const { default: Connection } = await loadOptional("libsql", "A registry in a file", () => import("libsql"));
  let database: Database;
  try {
    // The path is made absolute, so that libsql cannot take it for the URL of a server.
    const path = file === ":memory:" ? file : resolve(file);
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw new Error("it is a folder. Name a file in it.");
    mkdirSync(dirname(path), { recursive: true });
    database = new Sqlite(new Connection(path));
  } catch (error) {
    throw failure(error);
  }
  try {
    // The layout is checked before the journal mode is set, since that writes to the file.
    if ((await database.query("SELECT 1 FROM sqlite_master WHERE name = 'avrolve_migrations'")).length > 0) {
      refuseNewerLayout((await database.query("SELECT layout FROM avrolve_migrations")).length);
    }
    await database.query("PRAGMA journal_mode = WAL");
    await database.query("PRAGMA synchronous = FULL");
    return database;
  } catch (error) {
    await database.close();
    throw error;
  }
}
