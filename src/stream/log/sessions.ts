// The parts of `Log.read` and `Log.join` that are the same in every kind of log.
import { Condition } from "../waiting.js";
import { logClosed } from "./checks.js";
import type { Batch, LogReader } from "./log.js";

/** A running reader or group membership. */
export interface Session<T> {
  readonly items: AsyncIterable<T>;
  /** Releases what the session holds. It must not fail, since there is no caller to tell. */
  readonly release?: () => Promise<void> | void;
}

/** Tracks a log's sessions. Each is released as soon as it is stopped, even if nobody is waiting for its next item. */
export class Sessions {
  isOpen = true;
  private readonly running = new Set<() => Promise<void>>();
  private readonly log: string;

  constructor(log: string) {
    this.log = log;
  }

  checkOpen(): void {
    if (!this.isOpen) throw logClosed(this.log);
  }

  /** Yields a session's items until the iteration ends, `signal` aborts or the log is closed. */
  async *run<T>(signal: AbortSignal | undefined, start: (stop: AbortSignal) => Session<T>): AsyncGenerator<T> {
    if (signal?.aborted) return;
    this.checkOpen();
    const stop = new AbortController();
    const { items, release } = start(stop.signal);
    let ended: Promise<void> | undefined;
    const finish = async (): Promise<void> => {
      signal?.removeEventListener("abort", onAbort);
      stop.abort();
      await release?.();
      this.running.delete(end);
    };
    const end = (): Promise<void> => (ended ??= finish());
    const onAbort = (): void => void end();
    signal?.addEventListener("abort", onAbort);
    this.running.add(end);
    try {
      yield* items;
    } catch (error) {
      if (!stop.signal.aborted) throw error;
    } finally {
      await end();
    }
  }

  async close(): Promise<void> {
    this.isOpen = false;
    await Promise.all([...this.running].map((end) => end()));
  }
}

/** Holds a reader's next offset in each of its partitions, and which of them are paused. */
export class Cursor {
  readonly positions: Map<number, number>;
  /** Wakes the reader when a partition is resumed. */
  readonly resumed: Condition;
  /** How many times a partition has been resumed. */
  resumeCount = 0;
  private readonly paused = new Set<number>();

  constructor(from: ReadonlyMap<number, number>, resumed = new Condition()) {
    this.positions = new Map(from);
    this.resumed = resumed;
  }

  /** Returns the offsets of the partitions that are not paused. */
  active(): Map<number, number> {
    return new Map([...this.positions].filter(([partition]) => !this.paused.has(partition)));
  }

  /** Moves past the batch and returns true, unless its partition has been paused. Then it is read again later. */
  advance({ partition, next }: Batch): boolean {
    if (this.paused.has(partition)) return false;
    this.positions.set(partition, next);
    return true;
  }

  /** Makes a LogReader whose `pause` and `resume` act on this cursor. */
  reader(iterate: () => AsyncIterator<Batch>): LogReader {
    return {
      pause: (partition) => void this.paused.add(partition),
      resume: (partition) => {
        if (!this.paused.delete(partition)) return;
        this.resumeCount++;
        this.resumed.notifyAll();
      },
      [Symbol.asyncIterator]: iterate,
    };
  }
}

/**
 * Turns a member's assignments into the sequence that `join` yields. The membership runs in the background and reports
 * here, so it does not depend on how soon its owner asks for the next assignment.
 */
export class Shares {
  private readonly changed = new Condition();
  private latest: readonly number[] | undefined;
  private lost = false;
  private failure: { error: unknown } | undefined;

  set(share: readonly number[]): void {
    this.latest = share;
    this.changed.notifyAll();
  }

  /** Notes that others may have owned the partitions. An empty share is yielded next, even if the same ones return. */
  lose(): void {
    this.lost = true;
    this.set([]);
  }

  fail(error: unknown): void {
    this.failure ??= { error };
    this.changed.notifyAll();
  }

  /** Yields the share whenever it changes. `refresh` runs first each time, so that a stale share is never yielded. */
  async *changes(stop: AbortSignal, refresh?: () => void): AsyncGenerator<readonly number[]> {
    let given: readonly number[] | undefined;
    for (;;) {
      if (!stop.aborted) refresh?.();
      if (stop.aborted) return;
      if (this.failure) throw this.failure.error;
      const share = this.lost && given?.length ? [] : this.latest;
      this.lost = false;
      if (share && share.join() !== given?.join()) yield (given = share);
      else await this.changed.wait(stop);
    }
  }
}
