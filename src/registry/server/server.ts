import { statSync } from "node:fs";
import { Server as TlsServer } from "node:https";
import type { AddressInfo, Socket } from "node:net";
import { resolve } from "node:path";
import type { FastifyInstance } from "fastify";
import { errorCode } from "../../tree/files/disk.js";
import { UsageError } from "../../tree/usage-error.js";
import { ApiError } from "../core/errors.js";
import { openRegistry, type RegistryOptions } from "../core/registry.js";
import { Authenticator } from "./auth/authenticator.js";
import { readCredentials } from "./auth/credentials.js";
import { type BindingOptions, chooseBinding } from "./binding.js";
import { createApp } from "./http/app.js";
import { LIMITS, type Limits } from "./http/limits.js";
import { type Log, withoutSecrets } from "./log.js";
import { createMetrics } from "./metrics.js";
import { readTls, type TlsPair } from "./tls.js";

interface ServerOptions extends BindingOptions, RegistryOptions {
  /** The port 0 picks any free port. */
  readonly port: number;
  readonly database: string;
  readonly log: Log;
  readonly tls?: TlsPair | undefined;
  readonly limits?: Partial<Limits>;
  readonly processMetrics?: boolean;
}

interface RunningServer {
  readonly url: string;
  /** Lets the requests under way finish, then closes the database. */
  readonly close: () => Promise<void>;
}

const LISTEN_PROBLEMS: Readonly<Record<string, string>> = {
  EADDRINUSE: "it is in use. Choose another with --port",
  EACCES: "permission is denied. Choose one above 1023 with --port",
  EADDRNOTAVAIL: "this machine has no such address",
};

/** Gives a function that closes the server gracefully. Call this before the server listens. */
function gracefulCloser(app: FastifyInstance, millis: number): () => Promise<void> {
  // Node's own list leaves out connections that are still in their TLS handshake.
  const sockets = new Set<Socket>();
  app.server.on("connection", (socket) => {
    sockets.add(socket.once("close", () => sockets.delete(socket)));
  });
  return async () => {
    const deadline = performance.now() + millis;
    // A connection that is busy now would otherwise be kept alive after its answer.
    const sweep = setInterval(() => {
      app.server.closeIdleConnections();
      if (performance.now() > deadline) for (const socket of sockets) socket.destroy();
    }, 50);
    await app.close();
    clearInterval(sweep);
  };
}

const POLL_MILLIS = 1000;

/** The stamp also changes if the file is replaced or a link to it is moved, as happens to a mounted secret. */
function stampOf(file: string): string {
  try {
    const { ino, size, ctimeMs } = statSync(file);
    return [ino, size, ctimeMs].join();
  } catch {
    return "";
  }
}

/** Calls `reload` at once, and again whenever the files change, until the returned function is called. */
function watchFiles(files: readonly string[], log: Log, reload: () => void): () => void {
  let seen: string | undefined;
  const poll = (): void => {
    const before = seen;
    seen = files.map(stampOf).join(" ");
    if (seen === before) return;
    try {
      reload();
      if (before !== undefined) log.write("info", "reloaded", { files });
    } catch (error) {
      log.write("error", "cannot reload; what was read before still holds", {
        files,
        failure: (error as Error).message,
      });
    }
  };
  // The files may have changed while the server started.
  poll();
  const timer = setInterval(poll, POLL_MILLIS).unref();
  return () => {
    clearInterval(timer);
  };
}

async function listen(app: FastifyInstance, host: string, port: number): Promise<string> {
  await app.listen({ host, port }).catch((error: unknown) => {
    const problem = LISTEN_PROBLEMS[errorCode(error) ?? ""];
    throw problem === undefined ? error : new UsageError(`Cannot listen on ${host}, port ${port}: ${problem}.`);
  });
  return `${host.includes(":") ? `[${host}]` : host}:${(app.server.address() as AddressInfo).port}`;
}

export async function startServer(options: ServerOptions): Promise<RunningServer> {
  const { port, database, credentials, tls, log } = options;
  const limits = { ...LIMITS, ...options.limits };
  const { address, isLoopback, hosts } = await chooseBinding(options);
  const authenticator = credentials === undefined ? undefined : new Authenticator(readCredentials(credentials));
  const pair = tls && readTls(tls);
  const metrics = await createMetrics(options.processMetrics ?? false);
  const redact = (text: string): string => withoutSecrets(text, database);
  // Anything else could be a mistyped URL, with its password in a place that we do not know.
  const isPlainPath = /^[^=@:]+$/.test(database);
  const registry = await openRegistry(database, options).catch((error: unknown) => {
    if (!(error instanceof ApiError)) throw error;
    const name = isPlainPath ? ` ${database}` : "";
    throw new UsageError(redact(`Cannot open the database${name}. ${error.message}`));
  });
  try {
    const isUnused = (await registry.highestIds()).length === 0;
    const app = await createApp({ registry, metrics, log, limits, authenticator, hosts, redact, tls: pair });
    const drain = gracefulCloser(app, limits.shutdownMillis);
    const url = `${tls ? "https" : "http"}://${await listen(app, address, port)}`;
    const watches: (() => void)[] = [];
    if (credentials !== undefined) {
      watches.push(watchFiles([credentials], log, () => authenticator?.replace(readCredentials(credentials))));
    }
    if (tls) {
      const renew = (): void => {
        if (app.server instanceof TlsServer) app.server.setSecureContext(readTls(tls));
      };
      watches.push(watchFiles([tls.cert, tls.key], log, renew));
    }
    log.write("info", "listening", { url, database: isPlainPath ? resolve(database) : undefined });
    // A server that is started in another folder, or without its volume, would give the old ids to new schemas.
    if (isUnused) log.write("warn", "the database is empty, so ids start at 1; if it should not be, check --database");
    if (!isLoopback && !authenticator)
      log.write("warn", "anyone who reaches this address may change or delete schemas");
    if (!isLoopback && authenticator && !tls) log.write("warn", "without TLS, credentials cross the network as text");
    const stopWatching = registry.watchReaders((error) => {
      log.write("warn", "cannot look for silent readers", { failure: redact(String(error)) });
    });
    const close = async (): Promise<void> => {
      for (const stop of watches) stop();
      await Promise.all([stopWatching(), drain()]);
      await registry.close();
    };
    return { url, close };
  } catch (error) {
    await registry.close();
    throw error;
  }
}
