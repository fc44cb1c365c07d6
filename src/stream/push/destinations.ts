// Waits for a push in the logs that its store is mirrored to. Each is judged by its own replicas.
import { setMaxListeners } from "node:events";
import { LogError, StreamError } from "../errors.js";
import type { Log } from "../log/log.js";
import { Admin, POLL_MS } from "../store/admin/admin.js";
import { UNKNOWN_PUSH, versionOf } from "../store/store-version.js";
import { warningsOf } from "../store/version-status.js";
import { Bell } from "../waiting.js";
import { liveVersion, nameOfPush, type PushTicket } from "./ticket.js";
import { DEFAULT_TIMEOUT_MILLIS, timedOut, type WaitOptions } from "./wait.js";

/** How long past the timeout a log may take to answer its last question. */
const GRACE_MILLIS = 2000;

/** A log that may not be there yet. */
export interface Destination {
  readonly name: string;
  /** Is called again while it fails with LOG_UNAVAILABLE. */
  readonly open: () => Promise<Log>;
}

export interface DestinationFailure {
  /** The log's name. */
  readonly destination: string;
  readonly code: string;
  readonly message: string;
}

/** Some destinations have not verified a push. */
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
  /** Told of each destination as soon as its fate is known. */
  readonly onSettled?: ((destination: string, failure: DestinationFailure | undefined) => void) | undefined;
}

class DestinationPoller {
  /** Why the destination has not verified, should the time run out now. */
  timeoutError: StreamError;
  /** What to say of a log that is asked and does not answer. */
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

  /** Gives the warnings once it has verified, and throws once it never will. `seen` has the other watches' logs. */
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
    // No mirror completes a push that is lost at the source.
    const origin = liveVersion(source, ticket);
    const problem = `${nameOfPush(ticket)} has not ${version ? "wholly " : ""}arrived after ${timeoutMillis / 1000} s.`;
    this.timeoutError =
      origin.status === "PUSHING"
        ? timedOut(source, ticket, origin, timeoutMillis)
        : new StreamError("PUSH_TIMED_OUT", `${problem} Is a mirror copying it from ${source.log.name}?`);
    return undefined;
  }
}

/** The source's news only shortens the wait, so its trouble does not end it. */
async function pollSource(source: Admin, stop: AbortSignal): Promise<void> {
  while (!stop.aborted) {
    await source.catchUp().catch(() => undefined);
    await new Bell().wait(stop, POLL_MS);
  }
}

/** Resolves, with any warnings, once each destination has verified. It waits for all, so as to name all that fail. */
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
      await new Bell().wait(stop, POLL_MS);
    }
  };
  // A client may retry a lost broker for much longer than the wait.
  const overdue = (async (): Promise<undefined> => {
    while (!stop.aborted && performance.now() < deadline + GRACE_MILLIS) await new Bell().wait(stop, POLL_MS);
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
