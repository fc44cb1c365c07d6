// Opens the logs that a command names, and turns the stream library's errors into exit codes.
import { type Log, LogError, openLog, StreamError } from "../../stream/index.js";
import { UsageError } from "../../tree/usage-error.js";
import { valueLine } from "../advice.js";
import { Failure } from "../failure.js";
import { tell } from "../print.js";

const told = new Set<string>();

function warnOfLog(warning: string): void {
  if (!told.has(warning)) tell(`warning: ${warning}`);
  told.add(warning);
}

/** A log may refuse a write for a reason that it has already warned of. The error then points to that warning. */
function unlessWarnedOf(message: string): string {
  return told.has(message) ? "Nothing can be written until the topic is mended, as the warning above says." : message;
}

/** Runs a stream command. It exits with 2 if the log fails, and with 1 on any other StreamError. */
export async function withStreamFailures(work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof StreamError)) throw error;
    const message = `${error.code}: ${unlessWarnedOf(error.message)}${valueLine(error)}`;
    throw error instanceof LogError ? new UsageError(message) : new Failure(message);
  }
}

/** Only a command that can start from nothing should `create`, so that a mistyped folder is an error. */
export async function openLogAt(location: string, { create = false } = {}): Promise<Log> {
  let toldAt = -Infinity;
  const onRetry = (reason: string): void => {
    // Readers, members and the writer all notice the same outage.
    if (performance.now() - toldAt < 10_000) return;
    toldAt = performance.now();
    tell(`Waiting for ${log.name}: ${reason}.`);
  };
  const log = await openLog(location, { create, onRetry, onWarning: warnOfLog });
  return log;
}

/** Opens logs, and closes them when the work is done. */
export async function withLogsAt<T>(
  locations: readonly string[],
  options: { readonly create?: boolean },
  work: (logs: Log[]) => Promise<T>,
): Promise<T> {
  const logs: Log[] = [];
  try {
    for (const location of locations) logs.push(await openLogAt(location, options));
    return await work(logs);
  } finally {
    await Promise.all(logs.map((log) => log.close()));
  }
}

export function withLog(
  location: string,
  work: (log: Log) => Promise<void>,
  options: { readonly create?: boolean } = {},
): Promise<void> {
  return withStreamFailures(() => withLogsAt([location], options, ([log]) => work(log!)));
}
