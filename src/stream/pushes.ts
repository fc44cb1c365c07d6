// The public functions for pushes. Each reads the admin topic afresh, so each may run in a different process.
import { requireRecords } from "../data/source.js";
import { requireLog } from "./arguments.js";
import { LogError } from "./errors.js";
import type { Log } from "./log/log.js";
import type { AttemptOptions, RecordBatch, RecordBatches } from "./push/attempt.js";
import type { BeginOptions } from "./push/begin.js";
import { type Destination, type DestinationsOptions, waitForDestinations } from "./push/destinations.js";
import { layoutOf } from "./push/encoding.js";
import type { PushReport } from "./push/guards.js";
import {
  abort,
  begin,
  finish,
  type FinishOptions,
  pushInOneProcess,
  runTask,
  type TaskOutcome,
  type SingleProcessOptions,
} from "./push/lifecycle.js";
import { RecordFile } from "./push/record-file.js";
import { checkTicket, liveVersion, type PushTicket } from "./push/ticket.js";
import { waitUntilReady } from "./push/wait.js";
import { type Admin, type AdminOptions, withAdmin } from "./store/admin/admin.js";
import { retireOldVersions } from "./store/retire.js";
import { unfinishedTasks } from "./store/version-status.js";

interface RetiringOptions extends AdminOptions {
  /** Called if the push has succeeded, but the log failed while old versions were being retired. */
  readonly onWarning?: ((warning: string) => void) | undefined;
}

export interface PushOptions<T = unknown> extends SingleProcessOptions<T>, RetiringOptions {}
export interface BeginPushOptions extends BeginOptions, AdminOptions {}
export interface WriteTaskOptions<T = unknown> extends AttemptOptions<T>, AdminOptions {}
export interface FinishPushOptions extends FinishOptions, RetiringOptions {}

export interface PushTaskOptions<T = unknown> extends PushOptions<T>, Pick<AttemptOptions, "attempt"> {
  /** Names the push. Give all its tasks the same options, except for `task`. */
  readonly job: string;
  /** The number of this task, from 0. */
  readonly task: number;
  readonly tasks: number;
}

export interface PushTaskOutcome extends TaskOutcome {
  readonly ticket: PushTicket;
  readonly unfinishedTasks: readonly number[];
  /** The push's report, or null while some tasks are unfinished. */
  readonly report: PushReport | null;
}

/** The records are values of the option `protocol`. Without one, they have exactly the fields of the push's schema. */
type Records<T = unknown> = Iterable<T> | AsyncIterable<T> | RecordFile;

async function* batchesOfOne(records: AsyncIterable<unknown>): AsyncGenerator<RecordBatch> {
  for await (const record of records) yield { values: [record], isFromCode: true };
}

/**
 * Passes the records to `work` in batches. A file is first checked against the store's schema, and brings its own value
 * options.
 */
function withBatches<T>(
  admin: Admin,
  storeName: string,
  records: Records,
  options: Pick<SingleProcessOptions, "key" | "protocol" | "valueSchemaVersion" | "valueOptions" | "signal">,
  work: (batches: RecordBatches, fileOptions: Pick<AttemptOptions, "valueOptions">) => Promise<T>,
): Promise<T> {
  if (!(records instanceof RecordFile)) {
    requireRecords(records);
    return work(Symbol.asyncIterator in records ? batchesOfOne(records) : [{ values: records, isFromCode: true }], {});
  }
  if (options.protocol ?? options.valueOptions) {
    throw new TypeError("A RecordFile is read by the store's schema, so it takes no `protocol` or `valueOptions`.");
  }
  const store = admin.store(storeName);
  const layout = layoutOf(store, options.key, options.valueSchemaVersion);
  const fileOptions = { valueOptions: records.valueOptions, valueSchemaVersion: layout.valueSchemaVersion };
  return records.read(store, layout, options.signal, (batches) => work(batches, fileOptions));
}

async function withTicket<T>(
  log: Log,
  ticket: PushTicket,
  options: AdminOptions,
  work: (admin: Admin) => Promise<T>,
): Promise<T> {
  await checkTicket(log, ticket);
  return withAdmin(log, options, work);
}

/**
 * Retires old versions. A failure is only a warning: the push has succeeded, and the next push or replica tries again.
 */
async function retireOrWarn(admin: Admin, storeName: string, { onWarning }: RetiringOptions): Promise<void> {
  await retireOldVersions(admin, storeName).catch((error: unknown) => {
    if (!(error instanceof LogError)) throw error;
    onWarning?.(`Old versions were not retired. ${error.message}`);
  });
}

/** Writes a new version of a store, and resolves once the log has acknowledged it. Any failure aborts the version. */
export function push<T = unknown>(
  log: Log,
  storeName: string,
  records: Records<NoInfer<T>>,
  options: PushOptions<T>,
): Promise<PushTicket & PushReport> {
  return withAdmin(log, options, async (admin) => {
    const pushed = await withBatches(admin, storeName, records, options, (batches, fileOptions) =>
      pushInOneProcess(admin, storeName, batches, { ...options, ...fileOptions }),
    );
    await retireOrWarn(admin, storeName, options);
    return pushed;
  });
}

/** Runs one task of a named job, without a coordinator. The first task begins the push, and the last one ends it. */
export function pushTask<T = unknown>(
  log: Log,
  storeName: string,
  records: Records<NoInfer<T>>,
  options: PushTaskOptions<T>,
): Promise<PushTaskOutcome> {
  return withAdmin(log, options, (admin) =>
    withBatches(admin, storeName, records, options, async (batches, fileOptions) => {
      if (typeof options.job !== "string") throw new TypeError("A task needs the option `job`: the name of its push.");
      const ticket = await begin(admin, storeName, { ...options, ...fileOptions });
      const outcome = await runTask(admin, ticket, options.task, batches, { ...options, ...fileOptions });
      const unfinished = unfinishedTasks(liveVersion(admin, ticket));
      const report = unfinished.length > 0 ? null : await finish(admin, ticket, options);
      await retireOrWarn(admin, storeName, options);
      return { ...outcome, ticket, unfinishedTasks: unfinished, report };
    }),
  );
}

/** Starts a push that tasks share. Hand each of them the ticket. */
export function beginPush(log: Log, storeName: string, options: BeginPushOptions): Promise<PushTicket> {
  return withAdmin(log, options, (admin) => begin(admin, storeName, options));
}

/**
 * Writes the records of one task. Tasks are numbered from 0. A task may be retried or run twice at once, and the first
 * attempt to finish counts.
 */
export function writeTask<T = unknown>(
  log: Log,
  ticket: PushTicket,
  task: number,
  records: Records<NoInfer<T>>,
  options: WriteTaskOptions<T> = {},
): Promise<TaskOutcome> {
  return withTicket(log, ticket, options, (admin) => {
    const choice = { key: liveVersion(admin, ticket).keyField, valueSchemaVersion: ticket.valueSchemaVersion };
    return withBatches(admin, ticket.storeName, records, { ...options, ...choice }, (batches, fileOptions) =>
      runTask(admin, ticket, task, batches, { ...options, ...fileOptions }),
    );
  });
}

/** Ends a push once every task has finished. Calling it again, or from several processes, is harmless. */
export function finishPush(log: Log, ticket: PushTicket, options: FinishPushOptions = {}): Promise<PushReport> {
  return withTicket(log, ticket, options, async (admin) => {
    const report = await finish(admin, ticket, options);
    await retireOrWarn(admin, ticket.storeName, options);
    return report;
  });
}

/** Aborts a push that is not complete. Its tasks, and anyone who waits for it, fail with the reason. */
export function abortPush(log: Log, ticket: PushTicket, reason: string, options: AdminOptions = {}): Promise<void> {
  return withTicket(log, ticket, options, (admin) => abort(admin, ticket, reason));
}

export interface WaitForPushOptions extends DestinationsOptions, RetiringOptions {
  /**
   * The logs that the store is mirrored to. If given, the wait is for each of them, and for `log` only if it is listed.
   */
  readonly destinations?: readonly (Log | Destination)[] | undefined;
  /**
   * Default false. With true, the versions that the push has replaced are retired after the wait, as a replica would
   * do.
   */
  readonly retire?: boolean | undefined;
}

/**
 * Resolves with any warnings once a replica has verified the push. It rejects with the push's failure or with
 * PUSH_TIMED_OUT. With `destinations`, it rejects with a DestinationsError.
 */
export function waitForPush(log: Log, ticket: PushTicket, options: WaitForPushOptions = {}): Promise<string[]> {
  const destinations = [...new Set(options.destinations)].map((each): Destination => {
    const isLazy = typeof (each as Partial<Destination> | null)?.open === "function";
    return isLazy
      ? (each as Destination)
      : { name: requireLog(each as Log).name, open: () => Promise.resolve(each as Log) };
  });
  return withTicket(log, ticket, options, async (admin) => {
    const warnings = await (destinations.length > 0
      ? waitForDestinations(admin, ticket, destinations, options)
      : waitUntilReady(admin, ticket, options));
    if (options.retire) await retireOrWarn(admin, ticket.storeName, options);
    return warnings;
  });
}
