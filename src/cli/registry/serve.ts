// The `serve` command.
import { createLog } from "../../registry/server/log.js";
import { startServer } from "../../registry/server/server.js";
import { UsageError } from "../../tree/usage-error.js";
import { print } from "../print.js";
import { SIGNALS } from "../signals.js";
import type { ArgumentsOf } from "../usage/command.js";
import { levelFrom, wholeNumberFrom } from "../values.js";
import type { serveCommand } from "./commands.js";

/** A second signal finds no listener, and so ends the process at once. */
function firstSignal(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => {
    const onSignal = (signal: NodeJS.Signals): void => {
      for (const name of SIGNALS) process.off(name, onSignal);
      resolve(signal);
    };
    for (const name of SIGNALS) process.on(name, onSignal);
  });
}

export async function runServe(argv: ArgumentsOf<typeof serveCommand>): Promise<void> {
  const { host, credentials, allowAnonymous, allowHost, tlsCert, tlsKey, readerTimeout } = argv;
  if ((tlsCert === undefined) !== (tlsKey === undefined)) {
    throw new UsageError("HTTPS needs both --tls-cert and --tls-key. They may name the same file.");
  }
  const log = createLog(argv.logLevel, (line) => process.stderr.write(line));
  const server = await startServer({
    port: wholeNumberFrom("port", argv.port, 0, 65535),
    database: argv.database ?? (process.env.AVROLVE_DATABASE || ".avrolve/registry.db"),
    defaultLevel: argv.level === undefined ? undefined : levelFrom(argv.level),
    protectReaders: argv.protectReaders,
    readerLimits:
      readerTimeout === undefined
        ? {}
        : { timeoutMillis: 1000 * wholeNumberFrom("reader-timeout", readerTimeout, 1, 86_400) },
    host,
    credentials,
    allowAnonymous,
    allowHosts: allowHost,
    tls: tlsCert === undefined || tlsKey === undefined ? undefined : { cert: tlsCert, key: tlsKey },
    log,
    processMetrics: true,
  });
  const stopped = firstSignal();
  print(`Listening on ${server.url}`);
  log.write("info", "stopping", { signal: await stopped });
  await server.close();
  log.write("info", "stopped");
}
