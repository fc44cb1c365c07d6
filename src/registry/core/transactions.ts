import { isDeepStrictEqual } from "node:util";
import { type Database, type Query, StorageError } from "../storage/database.js";
import { refuseNewerLayout } from "../storage/migrations.js";
import { type Counters, Tables } from "../storage/tables.js";
import { analyse, type Analysis, type Job, type Outcome, type Source } from "./analyse.js";
import { Analyser } from "./analyser.js";
import { CODES, ApiError } from "./errors.js";

/** What the rules work with. They may be run again from the start, so they change nothing but the tables. */
export interface Transaction {
  readonly tables: Tables;
  readonly analyse: (job: Job) => Analysis;
}

type Rules<T> = (transaction: Transaction) => Promise<T>;

const MAX_ATTEMPTS = 100;
/** In characters. Defaults can cost the square of this, so it is low. */
const MAX_INLINE_LENGTH = 4 * 1024;
const MAX_ORDINARY_LENGTH = 128 * 1024;

function lengthOf({ source, check }: Job): number {
  const sources: readonly Source[] = [source, ...(check?.earlier ?? [])];
  return sources.flatMap((one) => [one, ...one.references]).reduce((sum, { text }) => sum + text.length, 0);
}

/** Leaves a transaction, so that no lock is held while a large job runs. */
class Postponed extends Error {
  readonly job: Job;

  constructor(job: Job) {
    super("The job is too large for this thread.");
    this.job = job;
  }
}

export function asApiError(error: unknown): unknown {
  if (!(error instanceof StorageError)) return error;
  return new ApiError(error.timedOut ? CODES.timeout : CODES.storage, error.message, { cause: error });
}

export class Transactions {
  private readonly database: Database;
  /** Two threads, so that a huge job does not hold up the ordinary ones. */
  private readonly ordinary: Analyser;
  private readonly huge: Analyser;

  constructor(database: Database, timeLimitMs: number) {
    this.database = database;
    this.ordinary = new Analyser(timeLimitMs);
    this.huge = new Analyser(timeLimitMs);
  }

  read<T>(rules: Rules<T>): Promise<T> {
    return this.run("read", rules);
  }

  write<T>(rules: Rules<T>): Promise<T> {
    return this.run("write", async (transaction) => {
      // A newer server may have migrated the database since this one started.
      refuseNewerLayout((await transaction.tables.counters()).layout);
      return rules(transaction);
    });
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

  async close(): Promise<void> {
    await Promise.all([this.ordinary.close(), this.huge.close()]);
    await this.database.close();
  }

  /** After a large job the rules start again, and its outcome counts only if they ask for the very same job. */
  private async run<T>(kind: "read" | "write", rules: Rules<T>): Promise<T> {
    const done: [Job, Outcome][] = [];
    const analyseOrPostpone = (job: Job): Analysis => {
      const isLarge = lengthOf(job) > MAX_INLINE_LENGTH;
      const outcome = isLarge ? done.find(([known]) => isDeepStrictEqual(known, job))?.[1] : analyse(job);
      if (!outcome) throw new Postponed(job);
      if ("invalid" in outcome) throw new ApiError(CODES.badSchema, `Invalid schema: ${outcome.invalid}`);
      return outcome;
    };
    const work = (query: Query): Promise<T> => rules({ tables: new Tables(query), analyse: analyseOrPostpone });
    while (done.length < MAX_ATTEMPTS) {
      try {
        return await this.database[kind](work);
      } catch (error) {
        if (!(error instanceof Postponed)) throw asApiError(error);
        const analyser = lengthOf(error.job) > MAX_ORDINARY_LENGTH ? this.huge : this.ordinary;
        done.push([error.job, await analyser.run(error.job)]);
      }
    }
    throw new ApiError(CODES.timeout, "The subject kept changing while the schema was checked. Try again.");
  }
}
