// Retries, time limits and reconnection for every call to Kafka.
import { LogError } from "../../errors.js";
import { delay, NO_ANSWER, waitFor } from "../../waiting.js";
import { logClosed, noSuchTopic } from "../checks.js";
import { errorKind, reasonOf } from "./errors.js";

export interface Connection {
  connect(): Promise<void>;
  /** Cancels a `connect` that is in progress. */
  abort?(): void;
  disconnect(): Promise<void>;
}

export interface RetryPolicy {
  /** What error messages call the log. */
  readonly name: string;
  readonly timeoutMillis: number;
  readonly onRetry?: ((reason: string) => void) | undefined;
}

interface CallOptions {
  readonly topic?: string;
  readonly group?: string;
  /** How long the broker may legitimately delay its response. That time does not count towards the timeout. */
  readonly waitMs?: number;
  /** How long to retry while the topic is reported missing, since each broker learns of a new topic in its own time. */
  readonly graceMs?: number;
}

/** The grace period for a topic that existed a moment ago. */
export const TOPIC_GRACE_MILLIS = 1000;
/** `onRetry` is not called for trouble that passes sooner than this, such as a new topic's leader election. */
const QUIET_MILLIS = 2000;
/** A broker that has just restarted may answer before it has loaded its topics, so it gets this grace period. */
const RECOVERY_GRACE_MILLIS = 5000;
/** How long closing a connection or leaving a group may take. */
export const CLOSE_TIMEOUT_MILLIS = 2000;

/**
 * Runs calls one at a time on a connection, and retries them. It connects when first needed, and makes a new connection
 * after any failure, because a client that has failed keeps stale metadata.
 */
export class RetryingConnection<T extends Connection> {
  private readonly retryPolicy: RetryPolicy;
  private readonly create: () => T;
  private readonly closed = new AbortController();
  private current: { connection: T; connected: Promise<void> } | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(retryPolicy: RetryPolicy, create: () => T) {
    this.retryPolicy = retryPolicy;
    this.create = create;
  }

  /** Retries `work` until the timeout. It fails with a LogError, whose cause is the client's error. */
  use<R>(work: (connection: T) => Promise<R> | R, call: CallOptions = {}): Promise<R> {
    const deadline = performance.now() + this.retryPolicy.timeoutMillis;
    const result = this.queue.then(() => this.retry(work, call, deadline));
    this.queue = result.catch(() => undefined);
    return result;
  }

  async close(): Promise<void> {
    this.closed.abort();
    await waitFor(this.drop(), { timeoutMillis: CLOSE_TIMEOUT_MILLIS }).catch(() => undefined);
  }

  private async retry<R>(work: (connection: T) => Promise<R> | R, call: CallOptions, deadline: number): Promise<R> {
    const { name, timeoutMillis, onRetry } = this.retryPolicy;
    const { signal } = this.closed;
    const started = performance.now();
    let hasReported = false;
    let graceEndsAt: number | undefined;
    let reason = NO_ANSWER;
    for (let pause = 10; ; pause = Math.min(pause * 2, 500)) {
      if (signal.aborted) throw logClosed(name);
      const isNewConnection = this.current === undefined;
      try {
        const { connection, connected } = (this.current ??= this.connect());
        // An attempt gets a third of the timeout, so that a silent broker leaves time to try others.
        const limit = Math.max(
          Math.min(deadline - performance.now(), timeoutMillis / 3),
          Math.min(timeoutMillis, 1000),
        );
        await waitFor(connected, { signal, timeoutMillis: limit });
        const askedAt = performance.now();
        const { waitMs = 0 } = call;
        const answer = waitFor(Promise.resolve(work(connection)), { signal, timeoutMillis: limit + waitMs });
        return await answer.finally(() => {
          deadline += Math.min(waitMs, performance.now() - askedAt);
        });
      } catch (cause) {
        void this.drop();
        if (signal.aborted as boolean) throw logClosed(name);
        if (cause instanceof LogError) throw cause;
        const waited = performance.now() - started;
        const kind = errorKind(cause);
        // An attempt that timed out says less than the error before it, so that error is kept.
        if (reasonOf(cause) !== NO_ANSWER) reason = reasonOf(cause);
        if (kind === "no-topic") {
          graceEndsAt ??= waited + Math.max(call.graceMs ?? 0, hasReported ? RECOVERY_GRACE_MILLIS : 0);
          if (isNewConnection && call.topic !== undefined && waited >= graceEndsAt) throw noSuchTopic(name, call.topic);
        } else if (kind !== "transient") {
          const group = call.group === undefined ? "" : ` and the group ${call.group}`;
          const about = call.topic === undefined ? "" : ` for the topic ${call.topic}${group}`;
          throw new LogError("LOG_REFUSED", `Cannot use ${name}${about}: ${reason}.`, { cause });
        }
        if (performance.now() + pause >= deadline) {
          const advice = "Check that the brokers are up, their address, and whether they need TLS or SASL.";
          const message = `Gave up on ${name} after ${timeoutMillis / 1000} s: ${reason}. ${advice}`;
          throw new LogError("LOG_UNAVAILABLE", message, { cause });
        }
        if (!hasReported && waited >= QUIET_MILLIS) {
          hasReported = true;
          onRetry?.(reason);
        }
        await delay(pause, signal);
      }
    }
  }

  private connect(): { connection: T; connected: Promise<void> } {
    const connection = this.create();
    return { connection, connected: connection.connect() };
  }

  /** It waits for a pending `connect` first, since a client that is disconnected meanwhile keeps connecting. */
  private async drop(): Promise<void> {
    const dropped = this.current;
    this.current = undefined;
    dropped?.connection.abort?.();
    await dropped?.connected.catch(() => undefined);
    await dropped?.connection.disconnect().catch(() => undefined);
  }
}
