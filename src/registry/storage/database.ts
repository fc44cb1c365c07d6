export type Parameter = string | number | null;

/** Runs one statement of the SQL that both engines share, with parameters written $1, $2 and so on. */
export type Query = <Row>(sql: string, parameters?: readonly Parameter[]) => Promise<Row[]>;

export type Work<T> = (query: Query) => Promise<T>;

/** Gives the steps of a migration, each an SQL statement or a function, from the column type for sorted text. */
export type Migration = (sortedText: string) => readonly (string | Work<void>)[];

/** What the registry needs of a database. The work in a transaction must wait for nothing but its own queries. */
export interface Database {
  /** The column type for text that sorts by its bytes. */
  readonly sortedText: string;
  /** An SQL expression for the milliseconds since 1970. */
  readonly clock: string;
  /** Runs one statement outside a transaction. It sees every write that was acknowledged before it. */
  readonly query: Query;
  /** Runs work on a snapshot that holds every write that was acknowledged before it. */
  read<T>(work: Work<T>): Promise<T>;
  /** Writes run one at a time across all processes. One is on disk when it resolves, and undone if it throws. */
  write<T>(work: Work<T>): Promise<T>;
  close(): Promise<void>;
}

/** How long to wait for a connection, the write lock or a statement. */
export const STORAGE_TIMEOUT_MS = 15_000;

export class StorageError extends Error {
  override readonly name = "StorageError";
  readonly timedOut: boolean;

  constructor(message: string, { cause, timedOut = false }: { cause?: unknown; timedOut?: boolean } = {}) {
    super(message, { cause });
    this.timedOut = timedOut;
  }
}
