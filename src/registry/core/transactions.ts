import { isDeepStrictEqual } from "node:util";
import type { Level } from "../../compat/level.js";
import { type Database, type Parameter, type Query, StorageError } from "../storage/database.js";
import { refuseNewerLayout } from "../storage/migrations.js";
import { ReaderTables } from "../storage/reader-tables.js";
import { type Counters, Tables } from "../storage/tables.js";
import { analyse, type Job, type Kind, type Outcome, type Result } from "./analysis/analyse.js";
import { AnalysisThread } from "./analysis/thread.js";
import { ApiError, CODES, InvalidSchema } from "./errors.js";

/** The settings that apply if no config says otherwise. */
export interface Defaults {
  readonly defaultLevel: Level;
  readonly protectReaders: boolean;
}

/** An operation on a transaction may be run again from the start, so it must change nothing but the tables. */
export interface Transaction extends Defaults {
  readonly tables: Tables;
  readonly readers: ReaderTables;
  readonly analyse: <K extends Kind>(job: Job<K>) => Result<K>;
}

type Operation<T> = (transaction: Transaction) => Promise<T>;

/** The analysis jobs that have been run for one request, with their outcomes. The request's transactions share them. */
export type FinishedJobs = [Job, Outcome][];

const MAX_ATTEMPTS = 100;
/**
 * A job with more characters than this runs on another thread. The limit is low, since checking defaults can take
 * quadratic time.
 */
const MAX_INLINE_LENGTH = 4 * 1024;
const MAX_ORDINARY_LENGTH = 128 * 1024;

function lengthOf(job: Job): number {
  const latest = job.kind === "check" && job.check.latest ? [job.check.latest] : [];
  const others = job.kind === "reach" ? job.later : job.kind === "readers" && job.previous ? [job.previous] : [];
  const sources = [job.source, ...latest, ...others, ...("check" in job ? job.check.earlier : [])];
  const texts = sources.flatMap((one) => [one, ...one.references]).map(({ text }) => text);
  const ofReaders = "builds" in job ? job.builds.flat().map(({ schema }) => schema) : [];
  return [...texts, ...ofReaders].reduce((sum, text) => sum + text.length, 0);
}

function resultOf<K extends Kind>(outcome: Outcome): Result<K> {
  if ("invalid" in outcome) throw new InvalidSchema(outcome.invalid, outcome.problems);
  return outcome.result;
}

/** This is thrown to leave a transaction, so that no lock is held while a large job runs. */
class Postponed extends Error {
  readonly job: Job;

  constructor(job: Job) {
    super("The job is too large for this thread.");
    this.job = job;
  }
}

export function asApiError(error: unknown): unknown {
  if (!(error instanceof StorageError)) return error;
  return new ApiError(
    error.timedOut ? CODES.timeout : CODES.storage,
    error.message,
    error.cause ? { cause: error } : {},
  );
}

export class Transactions {
  private readonly database: Database;
  private readonly defaults: Defaults;
  /** There are two threads, so that a huge job does not hold up the ordinary ones. */
  private readonly ordinary: AnalysisThread;
  private readonly huge: AnalysisThread;
  private readonly queues = new Map<string, Promise<unknown>>();

  constructor(database: Database, timeLimitMs: number, defaults: Defaults) {
    this.database = database;
    this.defaults = defaults;
    this.ordinary = new AnalysisThread(timeLimitMs);
    this.huge = new AnalysisThread(timeLimitMs);
  }

  read<T>(operation: Operation<T>, finished: FinishedJobs = []): Promise<T> {
    return this.run("read", operation, finished);
  }

  write<T>(operation: Operation<T>, finished: FinishedJobs = []): Promise<T> {
    return this.writeReaders(async (transaction) => {
      const result = await operation(transaction);
      await transaction.tables.nextGeneration();
      return result;
    }, finished);
  }

  /** Writes without changing the generation, since no cached response depends on readers. */
  writeReaders<T>(operation: Operation<T>, finished: FinishedJobs = []): Promise<T> {
    const guarded: Operation<T> = async (transaction) => {
      // A newer server may have migrated the database since this one started.
      refuseNewerLayout((await transaction.tables.counters()).layout);
      return operation(transaction);
    };
    return this.run("write", guarded, finished);
  }

  /** Runs a job outside any transaction. */
  async analyse<K extends Kind>(given: Job<K>): Promise<Result<K>> {
    const job = given as Job;
    return resultOf<K>(lengthOf(job) > MAX_INLINE_LENGTH ? await this.onThread(job) : analyse(job));
  }

  /** Queues the writes to one subject. If they ran concurrently, each would invalidate the checks of the others. */
  async writeQueued<T>(subject: string, operation: Operation<T>, finished: FinishedJobs): Promise<T> {
    const result = Promise.resolve(this.queues.get(subject)).then(() => this.write(operation, finished));
    const turn = result.catch(() => undefined);
    this.queues.set(subject, turn);
    await turn;
    if (this.queues.get(subject) === turn) this.queues.delete(subject);
    return result;
  }

  async counters(): Promise<Counters> {
    try {
      const counters = await new Tables(this.database.query).counters();
      refuseNewerLayout(counters.layout);
      return counters;
    } catch (error) {
      throw asApiError(error);
    }
  }

  /** Runs one statement outside any transaction. */
  readonly query: Query = <Row>(sql: string, parameters?: readonly Parameter[]) =>
    this.database.query<Row>(sql, parameters).catch((error: unknown) => {
      throw asApiError(error);
    });

  async close(): Promise<void> {
    await Promise.all([this.ordinary.close(), this.huge.close()]);
    await this.database.close();
  }

  private onThread(job: Job): Promise<Outcome> {
    return (lengthOf(job) > MAX_ORDINARY_LENGTH ? this.huge : this.ordinary).run(job);
  }

  /** After a large job the operation starts again, and the outcome counts only if it asks for the very same job. */
  private async run<T>(kind: "read" | "write", operation: Operation<T>, finished: FinishedJobs): Promise<T> {
    const analyseOrPostpone = <K extends Kind>(given: Job<K>): Result<K> => {
      const job = given as Job;
      let outcome = finished.find(([known]) => isDeepStrictEqual(known, job))?.[1];
      if (!outcome && lengthOf(job) > MAX_INLINE_LENGTH) throw new Postponed(job);
      if (!outcome) finished.push([job, (outcome = analyse(job))]);
      return resultOf<K>(outcome);
    };
    const work = (query: Query): Promise<T> =>
      operation({
        tables: new Tables(query),
        readers: new ReaderTables(query, this.database.clock),
        analyse: analyseOrPostpone,
        ...this.defaults,
      });
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      try {
        return await this.database[kind](work);
      } catch (error) {
        if (!(error instanceof Postponed)) throw asApiError(error);
        finished.push([error.job, await this.onThread(error.job)]);
      }
    }
    throw new ApiError(CODES.timeout, "The subject kept changing while the schema was checked. Try again.");
  }
}
