import { type Database, StorageError } from "./database.js";
import { migrate } from "./migrations.js";
import { openPostgres } from "./postgres.js";
import { openSqlite } from "./sqlite.js";

/** Anything that looks like a mistyped URL is refused, because as a file's name it would start an empty registry. */
function connect(location: string): Promise<Database> {
  if (/^postgres(ql)?:\/\//i.test(location)) return openPostgres(location);
  // A one-letter scheme is a Windows drive. What follows a scheme may hold a password, so errors do not quote it.
  const scheme = /^\s*["']?([a-z][\w+.-]+:\/*)/i.exec(location)?.[1];
  if (scheme === undefined && !/^$|^\w+=/.test(location)) return openSqlite(location);
  const given = scheme === undefined ? (location ? "a list of settings" : "an empty string") : `a ${scheme} URL`;
  const isWrapped = /^[\s"']/.test(location);
  throw new StorageError(
    `A database is the path of a SQLite file or a postgres:// URL, not ${isWrapped ? "a URL behind a space or a quote" : given}.`,
  );
}

/** Opens a database, and creates its tables or brings them up to date. */
export async function openDatabase(location: string): Promise<Database> {
  const database = await connect(location);
  try {
    await migrate(database);
    return database;
  } catch (error) {
    await database.close();
    throw error;
  }
}
