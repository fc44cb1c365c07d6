import { setMaxListeners } from "node:events";
import { count } from "../../report/terminal.js";
import { type Log, mirrorStore, mirrorTopic, type StreamEvent } from "../../stream/index.js";
import { wholeNumberFrom } from "../numbers.js";
import { print } from "../print.js";
import { untilSignal } from "../signals.js";
import { withStreamFailures } from "./failure.js";
import { adminOptionsFrom } from "./flag-values.js";
import { type MetricsServer, serveMetrics } from "./metrics-server.js";
import type { MirrorArguments } from "./mirror-command.js";
import { withLogsAt } from "./store-session.js";
import { Throttle } from "./throttle.js";

const STALL_MILLIS = 5000;
/** The most that a log takes. */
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

/** Tells what a mirror does. */
export class MirrorNarrator {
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
  const narrator = new MirrorNarrator(to.name);
  const onEvent = (event: StreamEvent): void => {
    metrics?.onEvent(event);
    narrator.onEvent(event);
  };
  const options = { ...adminOptionsFrom(argv), follow, maxMessageBytes, signal, onEvent };
  const mirror = topic ? mirrorTopic : mirrorStore;
  await Promise.all(
    [...new Set(names)].map((name) => mirror(from, to, name, options).catch(failed.abort.bind(failed))),
  );
  narrator.throttle.close();
  failed.signal.throwIfAborted();
  const copied = `Copied ${count(narrator.copied, "message")}`;
  print(stop.aborted ? `${copied}, and stopped.` : `${copied}. ${to.name} has caught up with ${from.name}.`);
}

export async function runMirror(argv: MirrorArguments): Promise<void> {
  const { metricsPort, metricsHost } = argv;
  const port = metricsPort === undefined ? undefined : wholeNumberFrom("metrics-port", metricsPort, 0, 65535);
  const metrics = port === undefined ? undefined : await serveMetrics(port, metricsHost);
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
