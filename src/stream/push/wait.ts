import { setTimeout } from "node:timers/promises";
import type { StoreVersion } from "../../generated/StoreMetaValue.js";
import { StreamError } from "../errors.js";
import { type Admin, POLL_MS } from "../store/admin/admin.js";
import { leaderAdvice, listOf, silentPartitions, unfinishedTasks, warningsOf } from "../store/version-status.js";
import { liveVersion, nameOfPush, type PushTicket } from "./ticket.js";

export const DEFAULT_TIMEOUT_MILLIS = 10 * 60_000;

export interface WaitOptions {
  /** Default 10 minutes. The timeout ends the wait, but the push goes on. */
  readonly timeoutMillis?: number | undefined;
  /** Ends the wait, which rejects with the signal's reason. */
  readonly signal?: AbortSignal | undefined;
}

export function timedOut(admin: Admin, ticket: PushTicket, version: StoreVersion, millis: number): StreamError {
  const tasks = version.jobId === null && version.taskCount === 1 ? [] : unfinishedTasks(version);
  const silent = listOf("partition", silentPartitions(version));
  const leader = leaderAdvice(version, admin.logId);
  const cause =
    tasks.length > 0
      ? `It still waits for ${listOf("task", tasks)}.`
      : `No word from ${silent}. Is a replica ingesting ${ticket.storeName} from ${admin.log.name}? ${leader}`.trimEnd();
  const problem = `${nameOfPush(ticket)} is not ready after ${millis / 1000} s. ${cause}`;
  return new StreamError("PUSH_TIMED_OUT", `${problem} It may still become ready.`);
}

/** Resolves, with any warnings, once a replica of the admin's log has verified every partition. */
export async function waitUntilReady(admin: Admin, ticket: PushTicket, options: WaitOptions): Promise<string[]> {
  const { timeoutMillis = DEFAULT_TIMEOUT_MILLIS, signal } = options;
  const deadline = performance.now() + timeoutMillis;
  for (;;) {
    await admin.catchUp();
    const version = liveVersion(admin, ticket);
    if (version.status === "READY") return warningsOf(version);
    signal?.throwIfAborted();
    if (!(performance.now() < deadline)) throw timedOut(admin, ticket, version, timeoutMillis);
    await setTimeout(POLL_MS);
  }
}
