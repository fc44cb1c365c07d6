// Waits for a push in the logs that its store is mirrored to. Each log's own replicas verify the push there.
import { setMaxListeners } from "node:events";
import { LogError, StreamError } from "../errors.js";
import type { Log } from "../log/log.js";
import { Admin, POLL_MS } from "../store/admin/admin.js";
import { UNKNOWN_PUSH, versionOf } from "../store/store-version.js";
import { warningsOf } from "../store/version-status.js";
import { Condition } from "../waiting.js";
import { liveVersion, nameOfPush, type PushTicket } from "./ticket.js";
import { DEFAULT_TIMEOUT_MILLIS, timedOut, type WaitOptions } from "./wait.js";

/** A log has this long after the timeout to answer its last request. */
const GRACE_MILLIS = 2000;

/** A log to wait for, which may not exist or be reachable yet. */
export interface Destination {
  readonly name: string;
  /** Opens the log. It is called again for as long as it fails with LOG_UNAVAILABLE. */
  readonly open: () => Promise<Log>;
}

export interface DestinationFailure {
  /** The name of the destination's log. */
  readonly destination: string;
  readonly code: string;
  readonly message: string;
}

/** Thrown when some destinations have not verified a push. `failures` has the reason for each. */
export class DestinationsError extends StreamError {
  override readonly name = "DestinationsError";
  readonly failures: readonly DestinationFailure[];

  constructor(push: string, destinations: number, failures: readonly DestinationFailure[]) {
    const lines = failures.map(({ destination, code, message }) => `\n  ${destination}: ${code}: ${message}`);
    super(
      "PUSH_NOT_VERIFIED",
      `${failures.length} of ${destinations} destinations did not verify ${push}.${lines.join("")}`,
    );
    this.failures = failures;
  }
}

export interface DestinationsOptions extends WaitOptions {
  /** Called for each destination as soon as it has verified the push, failed it or timed out. */
  readonly onSettled?: ((destination: string, failure: DestinationFailure | undefined) => void) | undefined;
}

class DestinationPoller {
  /** The error to report if the time runs out now. */
  timeoutError: StreamError;
  /** The error to report if the log does not answer a request. */
  private outage: LogError;
  private readonly source: Admin;
  private readonly ticket: PushTicket;
  private readonly destination: Destination;
  private readonly timeoutMillis: number;
  private admin: Admin | undefined;

  constructor(source: Admin, ticket: PushTicket, destination: Destination, timeoutMillis: number) {
    this.source = source;
    this.ticket = ticket;
    this.destination = destination;
    this.timeoutMillis = timeoutMillis;
    this.timeoutError = this.outage = new LogError(
      "LOG_UNAVAILABLE",
      "It does not answer. Check its address and settings.",
    );
  }

  /**
   * Checks the destination once. Returns the warnings if it has verified the push, and throws if it never will. `seen`
   * maps log ids to their pollers, to detect a log that was named twice.
   */
  async poll(seen: Map<string, DestinationPoller>): Promise<string[] | undefined> {
    this.timeoutError = this.outage;
    try {
      if (this.admin) await this.admin.catchUp();
      else this.admin = await Admin.open(await this.destination.open());
    } catch (error) {
      if (!(error instanceof LogError) || error.code !== "LOG_UNAVAILABLE") throw error;
      this.timeoutError = this.outage = error;
      return undefined;
    }
    const first = seen.get(this.admin.logId) ?? this;
    seen.set(this.admin.logId, first);
    if (first === this) return this.checkVersion(this.admin);
    throw new StreamError(
      "WRONG_LOG",
      `It is the same log as ${first.destination.name}. Check the connection settings.`,
    );
  }

  private checkVersion(admin: Admin): string[] | undefined {
    const { source, ticket, timeoutMillis } = this;
    const store = admin.stores.get(ticket.storeName);
    const hasBegun = store !== undefined && store.lastStoreVersion >= ticket.storeVersion;
    const { pushId } = (hasBegun && versionOf(store, ticket.storeVersion)) || ticket;
    if (pushId !== ticket.pushId && pushId !== UNKNOWN_PUSH) {
      throw new StreamError(
        "FOREIGN_PUSH",
        `Its ${nameOfPush(ticket)} is another push, so it is no mirror of ${source.log.name}.`,
      );
    }
    const version = hasBegun ? liveVersion(admin, ticket) : undefined;
    if (version?.status === "READY") return warningsOf(version);
    if (version?.status === "PUSHED") {
      this.timeoutError = timedOut(admin, ticket, version, timeoutMillis);
      return undefined;
    }
    // This throws if the push has failed at the source, since no mirror will then complete it.
    const origin = liveVersion(source, ticket);
    const problem = `${nameOfPush(ticket)} has not ${version ? "wholly " : ""}arrived after ${timeoutMillis / 1000} s.`;
    this.timeoutError =
      origin.status === "PUSHING"
        ? timedOut(source, ticket, origin, timeoutMillis)
        : new StreamError("PUSH_TIMED_OUT", `${problem} Is a mirror copying it from ${source.log.name}?`);
    return undefined;
  }
}

/** Keeps the source's state current. That only lets the wait end early, so its errors are ignored. */
async function pollSource(source: Admin, stop: AbortSignal): Promise<void> {
  while (!stop.aborted) {
    await source.catchUp().catch(() => undefined);
    await new Condition().wait(stop, POLL_MS);
  }
}

/**
 * Resolves with any warnings once every destination has verified the push. It waits for all of them, so that its error
 * can name each one that failed.
 */
export async function waitForDestinations(
  source: Admin,
  ticket: PushTicket,
  destinations: readonly Destination[],
  { timeoutMillis = DEFAULT_TIMEOUT_MILLIS, signal, onSettled }: DestinationsOptions,
): Promise<string[]> {
  const deadline = performance.now() + timeoutMillis;
  const ended = new AbortController();
  const stop = signal ? AbortSignal.any([signal, ended.signal]) : ended.signal;
  setMaxListeners(0, stop);
  const seen = new Map<string, DestinationPoller>();

  const pollUntilDone = async (poller: DestinationPoller): Promise<string[] | undefined> => {
    for (;;) {
      const warnings = await poller.poll(seen);
      if (warnings || stop.aborted || !(performance.now() < deadline)) return warnings;
      await new Condition().wait(stop, POLL_MS);
    }
  };
  // This ends the wait by itself, since a client may retry a lost broker for much longer than the timeout.
  const overdue = (async (): Promise<undefined> => {
    while (!stop.aborted && performance.now() < deadline + GRACE_MILLIS) await new Condition().wait(stop, POLL_MS);
    return undefined;
  })();
  const settle = async (destination: Destination): Promise<string[] | DestinationFailure> => {
    const { name } = destination;
    const poller = new DestinationPoller(source, ticket, destination, timeoutMillis);
    let failure: DestinationFailure;
    try {
      const warnings = await Promise.race([pollUntilDone(poller), overdue]);
      if (!warnings) throw poller.timeoutError;
      onSettled?.(name, undefined);
      return warnings.map((warning) => `${name}: ${warning}`);
    } catch (error) {
      signal?.throwIfAborted();
      if (!(error instanceof StreamError)) throw error;
      failure = { destination: name, code: error.code, message: error.message };
    }
    onSettled?.(name, failure);
    return failure;
  };

  void pollSource(source, stop);
  const outcomes = await Promise.all(destinations.map(settle)).finally(ended.abort.bind(ended));
  const failures = outcomes.filter((outcome) => "code" in outcome);
  if (failures.length > 0) throw new DestinationsError(nameOfPush(ticket), destinations.length, failures);
  return outcomes.filter((outcome) => Array.isArray(outcome)).flat();
}
