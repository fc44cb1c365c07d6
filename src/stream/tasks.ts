// Work that runs beside other work, and whose failure must not be lost.
import { LogError } from "./errors.js";
import type { Log } from "./log/log.js";

type Work = (signal: AbortSignal) => Promise<void>;

/** A reader also ends quietly when its log is closed. */
export function requireStopped(log: Log, signal: AbortSignal): void {
  if (!signal.aborted) throw new LogError("LOG_CLOSED", `${log.name} was closed during the ingest.`);
}

/** Runs all until the first ends or `signal` aborts, stops the rest, and throws the first failure. */
export async function together(signal: AbortSignal | undefined, works: readonly Work[]): Promise<void> {
  const stop = new AbortController();
  const abort = (): void => {
    stop.abort();
  };
  const failures: unknown[] = [];
  signal?.addEventListener("abort", abort);
  if (signal?.aborted) abort();
  await Promise.all(
    works.map((work) =>
      work(stop.signal)
        .catch((error: unknown) => failures.push(error))
        .finally(abort),
    ),
  );
  signal?.removeEventListener("abort", abort);
  if (failures.length > 0) throw failures[0];
}

export class Background {
  private readonly stopping = new AbortController();
  private readonly ended: Promise<void>;
  private failure: { readonly error: unknown } | undefined;

  constructor(work: Work) {
    this.ended = work(this.stopping.signal).catch((error: unknown) => void (this.failure = { error }));
  }

  get hasFailed(): boolean {
    return this.failure !== undefined;
  }

  throwIfFailed(): void {
    if (this.failure) throw this.failure.error;
  }

  /** Never fails: whatever the work had not finished is done again from a checkpoint. */
  stop(): Promise<void> {
    this.stopping.abort();
    return this.ended;
  }
}
