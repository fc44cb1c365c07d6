// The `ingest` command.
import { setFlagsFromString } from "node:v8";
import { count } from "../../report/terminal.js";
import { ingest, MessageError, PushRejectedError, type StreamEvent } from "../../stream/index.js";
import { UsageError } from "../../tree/usage-error.js";
import { print, tell } from "../print.js";
import { untilSignal } from "../signals.js";
import { listOf } from "../store/wording.js";
import { openLogAt, withLogsAt, withStreamFailures } from "../stream/logs.js";
import { serveMetrics, Throttle } from "../stream/monitoring.js";
import { adminOptionsFrom } from "../stream/values.js";
import type { ArgumentsOf } from "../usage/command.js";
import type { ingestCommand } from "./commands.js";

type IngestArguments = ArgumentsOf<typeof ingestCommand>;

function warningOf({
  phase,
  counts,
  records,
  expectedRecords,
}: StreamEvent & { type: "partition" }): string | undefined {
  if (phase === "FAILED") return undefined;
  if (counts === "UNVERIFIED") return `is unverified: its push gave no count. It has ${count(records, "record")}.`;
  if (counts !== "DEFICIT") return undefined;
  return `has a RECORD_COUNT_DEFICIT: expected ${expectedRecords ?? "more"} records, but received ${records}. The store's verification is off.`;
}

/** Prints an ingest's events as they happen. */
class IngestReporter {
  serving: number | undefined;
  private readonly argv: IngestArguments;
  readonly throttle = new Throttle();

  constructor(argv: IngestArguments) {
    this.argv = argv;
  }

  readonly onEvent = (event: StreamEvent): void => {
    const version = "storeVersion" in event ? `${event.store} v${event.storeVersion}` : "";
    if (event.type === "partition") {
      const warning = warningOf(event);
      if (warning !== undefined) tell(`warning: Partition ${event.partition} of ${version} ${warning}`);
    } else if (event.type === "serving") {
      this.serving = event.storeVersion;
      if (this.argv.follow) print(this.summary());
    } else if (event.type === "failed") {
      tell(
        `${event.aborted ? `warning: The push of ${version} was aborted` : `The push of ${version} failed`}. ${event.code}: ${event.message}`,
      );
    } else if (event.type === "waiting") {
      tell(`Waiting for the rest of the group to load ${listOf("partition", event.partitions)} of ${version}.`);
    } else if (event.type === "retry") {
      this.throttle.tell(event.type, `warning: ${event.error.message} It will be tried again.`);
    } else if (event.type === "fault") {
      this.throttle.tell(event.code, `warning: ${version} may lack real-time writes. ${event.code}: ${event.message}`);
    } else if (event.type === "sourcesMissing" && this.argv.follow) {
      this.throttle.tell(event.type, `warning: ${event.message}`);
    } else if (event.type === "leaderless") {
      tell(`warning: ${event.message}`);
    } else if (event.type === "leading" && this.argv.follow) {
      this.throttle.tell(event.type, `Leading partition ${event.partition} of ${version}, in term ${event.term}.`);
    }
  };

  summary(): string {
    const { name, data } = this.argv;
    return this.serving === undefined
      ? `No version of ${name} is served yet.`
      : `Serving ${name} v${this.serving} from ${data}.`;
  }
}

export async function runIngest(argv: IngestArguments): Promise<void> {
  const { name, data, follow, group, lead, source = [] } = argv;
  // V8 lets a busy heap grow to four times what is alive, and a Kafka client's garbage would fill that.
  setFlagsFromString("--heap-growing-percent=30");
  const options = { ...adminOptionsFrom(argv), follow, group, lead };
  const metrics = await serveMetrics(argv);
  const reporter = new IngestReporter(argv);
  const onEvent = (event: StreamEvent): void => {
    metrics?.onEvent(event);
    reporter.onEvent(event);
  };
  const work = async (signal: AbortSignal): Promise<void> => {
    const log = await openLogAt(argv.log);
    try {
      await withLogsAt(source, {}, (sources) => ingest(log, name, data, { ...options, sources, signal, onEvent }));
    } catch (error) {
      // A faulty push exits with 1. A message that this build cannot read says nothing of the push, and exits with 2.
      if (error instanceof MessageError) throw new UsageError(`${error.code}: ${error.message}`);
      if (error instanceof TypeError && "option" in error) throw new UsageError(error.message);
      if (!(error instanceof PushRejectedError)) throw error;
      process.exitCode = 1;
    } finally {
      reporter.throttle.close();
      await log.close();
    }
  };
  const received = await untilSignal((signal) => withStreamFailures(() => work(signal))).finally(metrics?.close);
  if (follow) return;
  // Exit 0 would say that it had caught up.
  if (received) process.kill(process.pid, received);
  else print(reporter.summary());
}
