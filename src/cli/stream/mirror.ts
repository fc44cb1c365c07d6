// The `mirror` command.
import { setMaxListeners } from "node:events";
import { count } from "../../report/terminal.js";
import { type Log, mirrorStore, mirrorTopic, type StreamEvent } from "../../stream/index.js";
import { print } from "../print.js";
import { untilSignal } from "../signals.js";
import type { ArgumentsOf } from "../usage/command.js";
import { wholeNumberFrom } from "../values.js";
import type { mirrorCommand } from "./commands.js";
import { withLogsAt, withStreamFailures } from "./logs.js";
import { type MetricsServer, serveMetrics, Throttle } from "./monitoring.js";
import { adminOptionsFrom } from "./values.js";

type MirrorArguments = ArgumentsOf<typeof mirrorCommand>;

const STALL_MILLIS = 5000;
/** No log takes a larger message. */
const MAX_MESSAGE_BYTES = 64 * 2 ** 20;

function stallOf({
  topic,
  partition,
  inFlight,
  checkpoint,
  oldest,
}: StreamEvent & { type: "mirrored" }): string | undefined {
  if (!oldest || oldest.ageMillis < STALL_MILLIS) return undefined;
  const wait = `Offset ${oldest.offset} has not been acknowledged for ${Math.round(oldest.ageMillis / 1000)} s`;
  const state = `${count(inFlight, "message")} in flight, and the safe checkpoint at offset ${checkpoint}`;
  return `Partition ${partition} of ${topic} has stalled, with ${state}. ${wait}.`;
}

/** Prints a mirror's events as they happen. */
export class MirrorReporter {
  copied = 0;
  readonly throttle = new Throttle();
  private readonly destination: string;

  constructor(destination: string) {
    this.destination = destination;
  }

  readonly onEvent = (event: StreamEvent): void => {
    if (event.type === "mirrored") {
      this.copied += event.messages;
      const stall = stallOf(event);
      if (stall !== undefined) this.warn("stall", stall);
    } else if (event.type === "pushMirrored") {
      const { store, storeVersion, failure } = event;
      const name = `${store} v${storeVersion}`;
      if (!failure) print(`Mirrored ${name} to ${this.destination}.`);
      else this.warn(`${store} ${failure.code}`, `${name} is not mirrored. ${failure.code}: ${failure.message}`);
    } else if (event.type === "retry") {
      this.warn("retry", `${event.error.message} It will be tried again.`);
    }
  };

  private warn(kind: string, text: string): void {
    this.throttle.tell(kind, `warning: ${text}`);
  }
}

/** The first to fail stops the others, which save their checkpoints. */
async function mirrorAll(
  from: Log,
  to: Log,
  argv: MirrorArguments,
  stop: AbortSignal,
  metrics: MetricsServer | undefined,
): Promise<void> {
  const { names, topic, follow, maxMessageBytes: limit } = argv;
  const maxMessageBytes =
    limit === undefined ? limit : wholeNumberFrom("max-message-bytes", limit, 1, MAX_MESSAGE_BYTES);
  const failed = new AbortController();
  const signal = AbortSignal.any([stop, failed.signal]);
  setMaxListeners(0, signal);
  const reporter = new MirrorReporter(to.name);
  const onEvent = (event: StreamEvent): void => {
    metrics?.onEvent(event);
    reporter.onEvent(event);
  };
  const options = { ...adminOptionsFrom(argv), follow, maxMessageBytes, signal, onEvent };
  const mirror = topic ? mirrorTopic : mirrorStore;
  await Promise.all(
    [...new Set(names)].map((name) => mirror(from, to, name, options).catch(failed.abort.bind(failed))),
  );
  reporter.throttle.close();
  failed.signal.throwIfAborted();
  const copied = `Copied ${count(reporter.copied, "message")}`;
  print(stop.aborted ? `${copied}, and stopped.` : `${copied}. ${to.name} has caught up with ${from.name}.`);
}

export async function runMirror(argv: MirrorArguments): Promise<void> {
  const metrics = await serveMetrics(argv);
  const received = await untilSignal((signal) =>
    withStreamFailures(() =>
      withLogsAt([argv.from], {}, ([from]) =>
        withLogsAt([argv.to], { create: true }, ([to]) => mirrorAll(from!, to!, argv, signal, metrics)),
      ),
    ),
  ).finally(metrics?.close);
  // Exit 0 would say that it had caught up.
  if (received && !argv.follow) process.kill(process.pid, received);
}
