// Takes a push from its beginning to its completion or abort, in one process or in tasks.
import type { TaskResult } from "../../generated/StoreMetaValue.js";
import { LogError, StreamError } from "../errors.js";
import { type Admin, type AdminChange, type AdminOptions, extension } from "../store/admin/admin.js";
import { supportsSizes } from "../store/admin/protocol-version.js";
import { layoutProblem } from "../store/state/hybrid.js";
import { listOf, unfinishedTasks } from "../store/version-status.js";
import { type AttemptOptions, type RecordBatches, writeAttempt } from "./attempt.js";
import { type BeginOptions, claimVersion, openTopic } from "./begin.js";
import { BAD_RECORD } from "./encoding.js";
import { emptyProblem, keyProblem, measure, type PushReport, reportOf, shrinkProblem, totalOf } from "./guards.js";
import { writeEndOfPush } from "./markers.js";
import { liveVersion, nameOfPush, type PushTicket } from "./ticket.js";

const MAX_FAILURE_LENGTH = 2000;

export interface FinishOptions extends AdminOptions {
  /** Default false: a push with no records may not replace a complete version, since that is usually a mistake. */
  readonly allowEmpty?: boolean | undefined;
  /** Default false: a push is refused if it shrinks the store by more than its `maxShrinkPercent`. */
  readonly allowShrink?: boolean | undefined;
}

export type SingleProcessOptions<T = never> = Omit<BeginOptions, "tasks" | "job" | "protocol"> &
  Omit<AttemptOptions<T>, "attempt"> &
  FinishOptions;

export interface TaskOutcome {
  /** False if another attempt finished the task first, in which case this attempt's records are not served. */
  readonly won: boolean;
  /** The number of records that this attempt wrote. */
  readonly recordCount: number;
}

/** Marks a push as failed. It does nothing to a push that is complete or has failed already. */
export async function abort(
  admin: Admin,
  { storeName, storeVersion, pushId }: PushTicket,
  cause: unknown,
): Promise<void> {
  const code = cause instanceof StreamError ? cause.code : "PUSH_ABORTED";
  const text = (cause instanceof Error ? cause.message : String(cause)).slice(0, MAX_FAILURE_LENGTH);
  // Truncating may have split a surrogate pair, which could not be encoded. The round trip through Buffer replaces it.
  const failure = { code, message: Buffer.from(/[.?!]$/.test(text) ? text : `${text}.`).toString() };
  await admin.issue(storeName, { type: "AbortPush", value: { storeVersion, pushId, failure } });
}

/**
 * Aborts the push and throws the error. If the log is down, the abort fails too, which leaves an abandoned push that
 * blocks nothing.
 */
async function abortAndThrow(admin: Admin, ticket: PushTicket, error: unknown): Promise<never> {
  await abort(admin, ticket, error).catch(() => undefined);
  throw error;
}

/** If the topic vanishes during `work`, this throws the reason from the admin topic, which is usually a retirement. */
async function explainMissingTopic<T>(admin: Admin, ticket: PushTicket, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof LogError && error.code === "NO_SUCH_TOPIC") {
      await admin.catchUp();
      liveVersion(admin, ticket);
    }
    throw error;
  }
}

/**
 * Checks the push, and then writes its end and completes it. A refused push gets no end, so no replica can serve it.
 */
async function complete(
  admin: Admin,
  ticket: PushTicket,
  winners: readonly TaskResult[],
  options: FinishOptions,
): Promise<PushReport> {
  const { storeName, storeVersion, pushId } = ticket;
  const size = measure(winners);
  if (supportsSizes(options)) await admin.issue(storeName, extension("measurePush", { storeVersion, pushId, size }));
  const store = admin.store(storeName);
  const version = liveVersion(admin, ticket);
  const report = reportOf(store, { ...version, size });
  if (version.status !== "PUSHING") return report;
  // The layout is checked before the key, since the key's error advises --new-key, which would not help.
  const mismatch = version.hybrid ? layoutProblem(store, version) : undefined;
  const problem =
    (mismatch === undefined ? undefined : new StreamError("HYBRID_LAYOUT", mismatch)) ??
    keyProblem(store, version, ticket.newKey) ??
    (options.allowEmpty ? undefined : emptyProblem(store, report)) ??
    (options.allowShrink ? undefined : shrinkProblem(store, report));
  if (problem) await abortAndThrow(admin, ticket, problem);
  await explainMissingTopic(admin, ticket, writeEndOfPush(admin.log, storeName, version, winners));
  await admin.issue(storeName, { type: "CompletePush", value: { storeVersion, pushId } });
  liveVersion(admin, ticket);
  return report;
}

export async function begin(admin: Admin, storeName: string, options: BeginOptions): Promise<PushTicket> {
  const ticket = await claimVersion(admin, storeName, options);
  try {
    await explainMissingTopic(admin, ticket, openTopic(admin, ticket));
  } catch (error) {
    // Every other task would find the same foreign data, so the whole push is aborted.
    if (error instanceof StreamError && error.code === "FOREIGN_PUSH") await abortAndThrow(admin, ticket, error);
    throw error;
  }
  return ticket;
}

/**
 * Runs one task. Only a bad record aborts the push, since a retry would meet it again. After any other failure the task
 * can be run again.
 */
export async function runTask(
  admin: Admin,
  ticket: PushTicket,
  task: number,
  batches: RecordBatches,
  options: AttemptOptions,
): Promise<TaskOutcome> {
  const { storeName, storeVersion, pushId } = ticket;
  const version = liveVersion(admin, ticket);
  if (!Number.isInteger(task) || task < 0 || task >= version.taskCount) {
    throw new StreamError(
      "NO_SUCH_TASK",
      `${nameOfPush(ticket)} has tasks 0 to ${version.taskCount - 1}, not ${task}.`,
    );
  }
  if (!unfinishedTasks(version).includes(task)) return { won: false, recordCount: 0 };
  const finishing = (result: TaskResult): AdminChange => extension("finishTask", { storeVersion, pushId, result });
  admin.checkWritable(
    storeName,
    finishing({ task, attempt: 0, producerId: new Uint8Array(16), recordCounts: [], tally: null }),
  );
  try {
    const result = await explainMissingTopic(admin, ticket, writeAttempt(admin, ticket, task, batches, options));
    const { applied } = await admin.issue(storeName, finishing(result));
    liveVersion(admin, ticket);
    return { won: applied, recordCount: totalOf([result]) };
  } catch (error) {
    if (error instanceof StreamError && error.code === BAD_RECORD) await abortAndThrow(admin, ticket, error);
    throw error;
  }
}

/** Ends a push whose tasks have all finished. Several callers may do so at once, or after one that was killed. */
export async function finish(admin: Admin, ticket: PushTicket, options: FinishOptions): Promise<PushReport> {
  const version = liveVersion(admin, ticket);
  if (version.status !== "PUSHING") return reportOf(admin.store(ticket.storeName), version);
  const missing = unfinishedTasks(version);
  if (missing.length > 0) {
    throw new StreamError("TASKS_UNFINISHED", `${nameOfPush(ticket)} still waits for ${listOf("task", missing)}.`);
  }
  return complete(admin, ticket, version.taskResults, options);
}

/**
 * Runs a whole push in this process. Its counts do not go through the admin topic, so it works at every admin version.
 */
export async function pushInOneProcess(
  admin: Admin,
  storeName: string,
  batches: RecordBatches,
  options: SingleProcessOptions,
): Promise<PushTicket & PushReport> {
  const { signal } = options;
  signal?.throwIfAborted();
  const ticket = await claimVersion(admin, storeName, { ...options, tasks: undefined, job: undefined });
  try {
    await explainMissingTopic(admin, ticket, openTopic(admin, ticket));
    const result = await explainMissingTopic(admin, ticket, writeAttempt(admin, ticket, 0, batches, options));
    await admin.catchUp();
    signal?.throwIfAborted();
    return { ...ticket, ...(await complete(admin, ticket, [result], options)) };
  } catch (error) {
    return abortAndThrow(admin, ticket, error);
  }
}
