// The metrics and the throttled warnings of commands that keep running.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { loadOptional } from "../../optional.js";
import { prometheusListener, type StreamEvent } from "../../stream/index.js";
import { UsageError } from "../../tree/usage-error.js";
import { tell } from "../print.js";
import { wholeNumberFrom } from "../values.js";

export interface MetricsServer {
  readonly onEvent: (event: StreamEvent) => void;
  readonly close: () => void;
}

interface MetricsArguments {
  readonly metricsPort: string | undefined;
  readonly metricsHost: string | undefined;
}

/** Serves Prometheus metrics, if --metrics-port asks for them. */
export async function serveMetrics(argv: MetricsArguments): Promise<MetricsServer | undefined> {
  const { metricsPort, metricsHost: host = "127.0.0.1" } = argv;
  if (metricsPort === undefined) return undefined;
  const port = wholeNumberFrom("metrics-port", metricsPort, 0, 65535);
  const { collectDefaultMetrics, register } = await loadOptional(
    "prom-client",
    "--metrics-port",
    () => import("prom-client"),
  );
  const onEvent = await prometheusListener(register);
  collectDefaultMetrics();
  const server = createServer(({ url }, response) => {
    if (url?.split("?")[0] !== "/metrics") {
      response.writeHead(404, { "content-type": "text/plain" }).end("The metrics are at /metrics.\n");
      return;
    }
    register.metrics().then(
      (text) => response.writeHead(200, { "content-type": register.contentType }).end(text),
      () => response.writeHead(500).end(),
    );
  });
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    throw new UsageError(`Cannot serve metrics on ${host}, port ${port}: ${(error as Error).message}`);
  });
  const shown = host.includes(":") ? `[${host}]` : host;
  tell(`Metrics are at http://${shown}:${(server.address() as AddressInfo).port}/metrics`);
  const close = (): void => {
    server.close().closeAllConnections();
  };
  return { onEvent, close };
}

const QUIET_MILLIS = 30_000;

/** Prints one line of each kind every 30 seconds and counts the rest, so that a repeated fault does not flood stderr. */
export class Throttle {
  /** The kinds that are being held back, each with its count and its last line. */
  private readonly quiet = new Map<string, { readonly timer: NodeJS.Timeout; held: number; last: string }>();

  tell(kind: string, line: string): void {
    const quiet = this.quiet.get(kind);
    if (quiet) {
      quiet.held++;
      quiet.last = line;
      return;
    }
    tell(line);
    const timer = setTimeout(() => {
      this.release(kind);
    }, QUIET_MILLIS).unref();
    this.quiet.set(kind, { timer, held: 0, last: line });
  }

  /** Prints what is still held back. */
  close(): void {
    for (const kind of this.quiet.keys()) this.release(kind);
  }

  private release(kind: string): void {
    const { timer, held, last } = this.quiet.get(kind)!;
    clearTimeout(timer);
    this.quiet.delete(kind);
    if (held > 0) tell(held > 1 ? `${last} (${held - 1} more like it were not shown.)` : last);
  }
}
