import { LogError } from "../../errors.js";
import { Bell } from "../../waiting.js";
import { logClosed, noSuchTopic } from "../rules.js";
import type { Connection } from "./driver.js";
import { meaningOf, reasonOf } from "./errors.js";

export interface Patience {
  readonly name: string;
  readonly timeoutMillis: number;
  readonly onRetry?: ((reason: string) => void) | undefined;
}

export interface Call {
  readonly topic?: string;
  readonly group?: string;
  /** How long the broker may rightly hold back its answer. That time does not count. */
  readonly waitMs?: number;
  /** How long to disbelieve that the topic is missing, since news of one reaches each broker in its own time. */
  readonly graceMs?: number;
}

/** For a topic that was there a moment ago. */
export const GRACE_MS = 1000;
/** Trouble that passes sooner, such as a new topic's election, is not worth a word. */
const QUIET_MS = 2000;
/** A broker that has just come back may answer before it has loaded its topics. */
const RECOVERY_MS = 5000;
export const GOODBYE_MS = 2000;
const NO_ANSWER = "No answer";

/**
 * A connection that is made when needed, and made anew after any failure: a client that has failed keeps stale
 * metadata. Calls take turns.
 */
export class Link<T extends Connection> {
  private readonly patience: Patience;
  private readonly create: () => T;
  private readonly closed = new AbortController();
  private current: { connection: T; connected: Promise<void> } | undefined;
  private turn: Promise<unknown> = Promise.resolve();

  constructor(patience: Patience, create: () => T) {
    this.patience = patience;
    this.create = create;
  }

  /** Repeats `work` until the time is up. It fails with a LogError, whose cause is the client's error. */
  use<R>(work: (connection: T) => Promise<R> | R, call: Call = {}): Promise<R> {
    const deadline = performance.now() + this.patience.timeoutMillis;
    const result = this.turn.then(() => this.persist(work, call, deadline));
    this.turn = result.catch(() => undefined);
    return result;
  }

  async close(): Promise<void> {
    this.closed.abort();
    await within(this.drop(), undefined, GOODBYE_MS).catch(() => undefined);
  }

  private async persist<R>(work: (connection: T) => Promise<R> | R, call: Call, deadline: number): Promise<R> {
    const { name, timeoutMillis, onRetry } = this.patience;
    const { signal } = this.closed;
    const started = performance.now();
    let told = false;
    let believeAt: number | undefined;
    let reason = NO_ANSWER;
    for (let pause = 10; ; pause = Math.min(pause * 2, 500)) {
      if (signal.aborted) throw logClosed(name);
      const fresh = this.current === undefined;
      try {
        const { connection, connected } = (this.current ??= this.connect());
        // A third of the time, so that a silent broker leaves room to try others.
        const limit = Math.max(
          Math.min(deadline - performance.now(), timeoutMillis / 3),
          Math.min(timeoutMillis, 1000),
        );
        await within(connected, signal, limit);
        const askedAt = performance.now();
        return await within(Promise.resolve(work(connection)), signal, limit + (call.waitMs ?? 0)).finally(() => {
          deadline += Math.min(call.waitMs ?? 0, performance.now() - askedAt);
        });
      } catch (cause) {
        void this.drop();
        if (signal.aborted as boolean) throw logClosed(name);
        if (cause instanceof LogError) throw cause;
        const waited = performance.now() - started;
        const meaning = meaningOf(cause);
        // A last attempt that was cut short says less than the one before it.
        if (reasonOf(cause) !== NO_ANSWER) reason = reasonOf(cause);
        if (meaning === "no-topic") {
          believeAt ??= waited + Math.max(call.graceMs ?? 0, told ? RECOVERY_MS : 0);
          if (fresh && call.topic !== undefined && waited >= believeAt) throw noSuchTopic(name, call.topic);
        } else if (meaning !== "passing") {
          const group = call.group === undefined ? "" : ` and the group ${call.group}`;
          const about = call.topic === undefined ? "" : ` for the topic ${call.topic}${group}`;
          throw new LogError("LOG_REFUSED", `Cannot use ${name}${about}: ${reason}.`, { cause });
        }
        if (performance.now() + pause >= deadline) {
          const advice = "Check that the brokers are up, their address, and whether they need TLS or SASL.";
          const message = `Gave up on ${name} after ${timeoutMillis / 1000} s: ${reason}. ${advice}`;
          throw new LogError("LOG_UNAVAILABLE", message, { cause });
        }
        if (!told && (told = waited >= QUIET_MS)) onRetry?.(reason);
        await new Bell().wait(signal, pause);
      }
    }
  }

  private connect(): { connection: T; connected: Promise<void> } {
    const connection = this.create();
    return { connection, connected: connection.connect() };
  }

  /** A client that is told to disconnect while it connects goes on connecting, so that has to end first. */
  private async drop(): Promise<void> {
    const dropped = this.current;
    this.current = undefined;
    dropped?.connection.abort?.();
    await dropped?.connected.catch(() => undefined);
    await dropped?.connection.disconnect().catch(() => undefined);
  }
}

/** Gives up on `work` once `stop` has aborted, or after `ms`. */
export function within<R>(work: Promise<R>, stop: AbortSignal | undefined, ms?: number): Promise<R> {
  const settled = new Bell();
  const expired = settled.wait(stop, ms).then(() => Promise.reject(new Error(NO_ANSWER)));
  return Promise.race([work, expired]).finally(() => {
    settled.ring();
  });
}
