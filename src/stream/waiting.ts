// Ways to wait that an AbortSignal can cut short.
import { setTimeout as sleep } from "node:timers/promises";

/** The message of the error with which `waitFor` times out. */
export const NO_ANSWER = "No answer";

/** A condition variable: loops wait on it until other code signals that there may be something to do. */
export class Condition {
  private readonly waiters = new Set<() => void>();

  /** Wakes all who are waiting now. It has no effect on later calls to `wait`. */
  notifyAll(): void {
    for (const wake of this.waiters) wake();
  }

  /** Resolves at the next `notifyAll`, once `stop` has aborted, or after `millis`. It never rejects. */
  wait(stop?: AbortSignal, millis?: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.waiters.delete(wake);
        stop?.removeEventListener("abort", wake);
        resolve();
      };
      const timer = millis === undefined ? undefined : setTimeout(wake, millis);
      this.waiters.add(wake);
      stop?.addEventListener("abort", wake);
      if (stop?.aborted) wake();
    });
  }
}

/** Resolves after `millis`, or as soon as `signal` aborts. It never rejects. */
export function delay(millis: number, signal: AbortSignal): Promise<void> {
  return sleep(millis, undefined, { signal }).catch(() => undefined);
}

/**
 * Settles as `work` does, but rejects with the signal's reason if that aborts first, and with NO_ANSWER if the time
 * runs out first. The work itself is not cancelled.
 */
export function waitFor<T>(
  work: Promise<T>,
  { signal, timeoutMillis }: { readonly signal?: AbortSignal; readonly timeoutMillis?: number },
): Promise<T> {
  const settled = new Condition();
  const abandoned = settled.wait(signal, timeoutMillis).then(() => {
    signal?.throwIfAborted();
    throw new Error(NO_ANSWER);
  });
  return Promise.race([work, abandoned]).finally(() => {
    settled.notifyAll();
  });
}

/**
 * Runs the tasks concurrently until one of them ends or `signal` aborts. It then stops the others, waits for them, and
 * throws the first failure if there was one.
 */
export async function runUntilFirstEnds(
  signal: AbortSignal | undefined,
  tasks: readonly ((signal: AbortSignal) => Promise<void>)[],
): Promise<void> {
  const ended = new AbortController();
  const stop = signal ? AbortSignal.any([signal, ended.signal]) : ended.signal;
  const failures: unknown[] = [];
  await Promise.all(
    tasks.map(async (task) => {
      await task(stop).catch((error: unknown) => failures.push(error));
      ended.abort();
    }),
  );
  if (failures.length > 0) throw failures[0];
}
