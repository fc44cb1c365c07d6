/** Lets loops sleep until there may be something to do. */
export class Bell {
  private readonly sleepers = new Set<() => void>();

  ring(): void {
    for (const wake of this.sleepers) wake();
  }

  /** Resolves at the next ring, once `stop` has aborted, or after `ms`. */
  wait(stop?: AbortSignal, ms?: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.sleepers.delete(wake);
        stop?.removeEventListener("abort", wake);
        resolve();
      };
      const timer = ms === undefined ? undefined : setTimeout(wake, ms);
      this.sleepers.add(wake);
      stop?.addEventListener("abort", wake);
      if (stop?.aborted) wake();
    });
  }
}

// Work that runs beside other work, and whose failure must not be lost.

type Work = (signal: AbortSignal) => Promise<void>;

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
