import type { Pool, PoolClient } from "pg";
import { loadOptional } from "../../optional.js";
import { type Database, type Parameter, type Query, STORAGE_TIMEOUT_MS, StorageError, type Work } from "./database.js";

/** The key of the advisory lock is "avro" in ASCII. */
const WRITE_LOCK = 0x6176726f;
/** The server's codes for a statement, a wait for a lock and an idle transaction that took too long. */
const TIMEOUTS = ["57014", "55P03", "25P03"];

// The limits are set for each transaction, so they hold behind a pooler too. A frozen server loses the lock after the
// idle time.
const LIMITS = `SET LOCAL statement_timeout = ${STORAGE_TIMEOUT_MS};
  SET LOCAL idle_in_transaction_session_timeout = ${STORAGE_TIMEOUT_MS}`;
const BEGIN_READ = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ${LIMITS}`;
// A write uses READ COMMITTED, so that the statements after the lock see the writes that it waited for.
const BEGIN_WRITE = `BEGIN ISOLATION LEVEL READ COMMITTED; ${LIMITS};
  SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';
  SELECT pg_advisory_xact_lock(${WRITE_LOCK})`;

async function withStorageError<T>(attempt: () => Promise<T>): Promise<T> {
  const start = performance.now();
  try {
    return await attempt();
  } catch (cause) {
    const { message, code } = cause as NodeJS.ErrnoException;
    // The client's own timeouts have no code, and a timer may fire a little early.
    const timedOut = code ? TIMEOUTS.includes(code) : performance.now() - start > 0.99 * STORAGE_TIMEOUT_MS;
    throw new StorageError(`PostgreSQL: ${message || (code ?? "no connection")}`, { cause, timedOut });
  }
}

function queryOn(client: Pool | PoolClient): Query {
  return async <Row>(sql: string, parameters: readonly Parameter[] = []) =>
    (await withStorageError(() => client.query(sql, [...parameters]))).rows as Row[];
}

async function transaction<T>(pool: Pool, begin: string, work: Work<T>): Promise<T> {
  const client = await withStorageError(() => pool.connect());
  const query = queryOn(client);
  let broken = false;
  try {
    await query(begin);
    const result = await work(query);
    await query("COMMIT");
    return result;
  } catch (error) {
    broken = error instanceof StorageError;
    if (!broken) await query("ROLLBACK").catch(() => (broken = true));
    throw error;
  } finally {
    client.release(broken);
  }
}

/** `pg` takes these modes for verify-full, and prints a warning about that, which would land in the server's log. */
function withPlainSslMode(url: string): string {
  return /[?&]uselibpqcompat=true(&|$)/.test(url)
    ? url
    : url.replace(/([?&]sslmode=)(prefer|require|verify-ca)(?=&|$)/g, "$1verify-full");
}

export async function openPostgres(url: string): Promise<Database> {
  const { default: pg } = await loadOptional("pg", "A registry in PostgreSQL", () => import("pg"));
  const poolOf = (max: number): Pool =>
    new pg.Pool({
      connectionString: withPlainSslMode(url),
      max,
      fallback_application_name: "avrolve",
      connectionTimeoutMillis: STORAGE_TIMEOUT_MS,
      query_timeout: 2 * STORAGE_TIMEOUT_MS,
      keepAlive: true,
    })
      // A lost connection fails its next query, or is replaced. Without a listener, its event would end the process.
      .on("error", () => undefined)
      .on("connect", (client) => client.on("error", () => undefined));
  // Writers wait for each other anyway, and must not take the readers' connections while they do.
  const [readers, writer] = [poolOf(8), poolOf(1)];
  return {
    sortedText: 'TEXT COLLATE "C"',
    clock: "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS DOUBLE PRECISION)",
    query: queryOn(readers),
    read: (work) => transaction(readers, BEGIN_READ, work),
    write: (work) => transaction(writer, BEGIN_WRITE, work),
    close: async () => {
      await Promise.all([readers, writer].filter((pool) => !pool.ending).map((pool) => pool.end()));
    },
  };
}
