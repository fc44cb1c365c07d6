// The `push` command.
import { accessSync, constants, statSync } from "node:fs";
import { SingleBar } from "cli-progress";
import { chunksOf, pathOfSource } from "../../data/source.js";
import { count } from "../../report/terminal.js";
import {
  type Log,
  push,
  type PushOptions,
  type PushReport,
  pushTask,
  type PushTicket,
  RecordFile,
  StreamError,
  waitForPush,
  type WaitForPushOptions,
} from "../../stream/index.js";
import { UsageError } from "../../tree/usage-error.js";
import { closeInput, inputOf, type NamedSource } from "../data/input.js";
import { print, tell } from "../print.js";
import { interruptibly } from "../signals.js";
import { withLogsAt, withStreamFailures } from "../stream/logs.js";
import { adminOptionsFrom, millisFrom, numberFrom, readingFrom } from "../stream/values.js";
import type { ArgumentsOf } from "../usage/command.js";
import { wholeNumberFrom } from "../values.js";
import type { pushCommand } from "./commands.js";
import { Destinations } from "./destinations.js";
import { describeSize, listOf } from "./wording.js";

type PushArguments = ArgumentsOf<typeof pushCommand>;

const MEGABYTE = 1_000_000;

/** Passes the input on, and draws how much of it has been read, on a terminal only. */
class Progress {
  private readonly bar: SingleBar | undefined;

  /** A pipe's size is unknown, so it gets a count and no bar. */
  constructor(file: string | undefined) {
    if (!process.stderr.isTTY || process.env["TERM"] === "dumb") return;
    const size = file === undefined ? 0 : statSync(file).size;
    const read = (size > 0 ? "[{bar}] {percentage}% | {eta_formatted} left | " : "") + "{megabytes} MB read";
    // With `linewrap` it cuts long lines itself, and leaves the terminal's modes alone, which a kill would not restore.
    this.bar = new SingleBar({ format: `Pushing ${read}`, barsize: 24, clearOnComplete: true, linewrap: true });
    this.bar.start(size || Number.MAX_SAFE_INTEGER, 0, { megabytes: "0.0" });
  }

  async *counting(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array, void> {
    let bytes = 0;
    for await (const chunk of chunks) {
      bytes += chunk.length;
      this.bar?.update(bytes, { megabytes: (bytes / MEGABYTE).toFixed(1) });
      yield chunk;
    }
  }

  stop(): void {
    this.bar?.stop();
  }
}

interface Task {
  readonly job: string;
  readonly task: number;
  readonly tasks: number;
}

/** A finished write. Its lines are printed only once the progress bar is gone. */
interface Written {
  readonly ticket: PushTicket;
  readonly lines: readonly string[];
}

function taskFrom({ job, task, tasks }: PushArguments): Task | undefined {
  if (job === undefined && task === undefined && tasks === undefined) return undefined;
  if (job === undefined || task === undefined || tasks === undefined) {
    throw new UsageError("--job, --task and --tasks go together.");
  }
  const taskCount = numberFrom("tasks", tasks)!;
  return { job, task: wholeNumberFrom("task", task, 0, taskCount - 1), tasks: taskCount };
}

function nameOf({ storeName, storeVersion }: PushTicket): string {
  return `${storeName} v${storeVersion}`;
}

function sizeLines({ storeVersion }: PushTicket, { size, replaces }: PushReport): string[] {
  if (!size) return [];
  const own = `  v${storeVersion}: ${describeSize(size, replaces?.size)}`;
  return replaces?.size ? [own, `  v${replaces.storeVersion}: ${describeSize(replaces.size)}`] : [own];
}

async function writeWhole(log: Log, name: string, file: RecordFile, options: PushOptions): Promise<Written> {
  const pushed = await push(log, name, file, options);
  const line = `Pushed ${count(pushed.size!.recordCount, "record")} as ${nameOf(pushed)}, to ${log.name}.`;
  return { ticket: pushed, lines: [line, ...sizeLines(pushed, pushed)] };
}

async function writeTask(log: Log, name: string, file: RecordFile, options: PushOptions & Task): Promise<Written> {
  const { ticket, won, recordCount, unfinishedTasks, report } = await pushTask(log, name, file, options);
  const task = `Task ${options.task} of the job ${JSON.stringify(options.job)}`;
  const own = won
    ? `${task} wrote ${count(recordCount, "record")} to ${log.name}.`
    : `${task} has been finished already, so this input is not used. New data needs a new --job.`;
  const whole = report
    ? [`${nameOf(ticket)} is complete.`, ...sizeLines(ticket, report)]
    : [`${nameOf(ticket)} still waits for ${listOf("task", unfinishedTasks)}.`];
  return { ticket, lines: [own, ...whole] };
}

async function write(
  log: Log,
  argv: PushArguments,
  { source, name }: NamedSource,
  signal: AbortSignal,
): Promise<Written> {
  const { key, newKey, allowEmpty, allowShrink, takeOver, withoutReplay } = argv;
  const notes: string[] = [];
  const reading = readingFrom(argv, (...lines) => notes.push(...lines));
  const share = taskFrom(argv);
  const options = {
    ...{ key, newKey, allowEmpty, allowShrink, takeOver, withoutReplay, signal },
    ...adminOptionsFrom(argv),
    valueSchemaVersion: numberFrom("schema-version", argv.schemaVersion),
    onWarning: (warning: string): void => void notes.push(`warning: ${warning}`),
  };
  const progress = new Progress(pathOfSource(source));
  try {
    const file = new RecordFile(progress.counting(chunksOf(source)), { ...reading, name });
    return await (share
      ? writeTask(log, argv.name, file, { ...options, ...share })
      : writeWhole(log, argv.name, file, options));
  } finally {
    progress.stop();
    tell(...notes);
  }
}

async function wait(log: Log, ticket: PushTicket, options: WaitForPushOptions): Promise<void> {
  const name = nameOf(ticket);
  if (process.stderr.isTTY)
    tell(`Waiting for a replica, such as \`avrolve ingest ${ticket.storeName}\`, to verify it.`);
  const onWarning = (warning: string): void => {
    tell(`warning: ${warning}`);
  };
  const warnings = await waitForPush(log, ticket, { ...options, retire: true, onWarning }).catch((error: unknown) => {
    if (error !== options.signal?.reason) throw error;
    throw new StreamError("WAIT_INTERRUPTED", `Only the wait was stopped: ${name} may still become ready.`);
  });
  warnings.forEach(onWarning);
  print(`${name} is ready.`);
}

function interruption(signal: NodeJS.Signals): StreamError {
  return new StreamError("PUSH_INTERRUPTED", `The pusher was stopped by ${signal}.`);
}

export async function runPush(argv: PushArguments): Promise<void> {
  const timeoutMillis = argv.timeout === undefined ? undefined : millisFrom("timeout", argv.timeout);
  const input = inputOf(argv.file);
  const file = pathOfSource(input.source);
  if (file !== undefined) accessSync(file, constants.R_OK);
  if (argv.destination && argv.wait === false)
    throw new UsageError("--destination is a wait, so it cannot go with --no-wait.");
  const destinations = new Destinations(argv.destination ?? []);
  const run = async (log: Log, signal: AbortSignal): Promise<void> => {
    await destinations.check();
    const { ticket, lines } = await write(log, argv, input, signal);
    print(...lines);
    if (!(argv.wait ?? (argv.timeout ?? argv.destination) !== undefined)) return;
    await wait(log, ticket, {
      ...adminOptionsFrom(argv),
      ...destinations.waitOptions(nameOf(ticket)),
      timeoutMillis,
      signal,
    });
  };
  try {
    await interruptibly(interruption, (signal) =>
      withStreamFailures(() => withLogsAt([argv.log], {}, ([log]) => run(log!, signal))),
    );
  } finally {
    closeInput();
    await destinations.close();
  }
}
