import { spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream, openSync, writeFileSync } from "node:fs";
import { request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";
import { createInterface } from "node:readline";
import { text as readText } from "node:stream/consumers";
import { afterAll } from "@jest/globals";
import { fastHash } from "../../src/registry/server/auth/credentials.js";
import { createLog } from "../../src/registry/server/log.js";
import { startServer } from "../../src/registry/server/server.js";
import { CLI, project } from "../support/project.js";

export const TYPE = "application/vnd.schemaregistry.v1+json";

const closers = [];
afterAll(() => Promise.all(closers.map((close) => close())));

/** Sends exactly the headers given, which fetch would not. A body that is not text or bytes goes as JSON. */
export async function send(url, method, path, body, headers = {}, options = {}) {
  const isRaw = body === undefined || typeof body === "string" || ArrayBuffer.isView(body);
  const all = Object.entries({ ...(body !== undefined && { "content-type": TYPE }), ...headers });
  const outgoing = (url.startsWith("https") ? httpsRequest : httpRequest)(url, {
    method,
    path,
    headers: Object.fromEntries(all.filter(([, value]) => value !== undefined)),
    ...options,
  });
  const [response] = await once(outgoing.end(isRaw ? body : JSON.stringify(body)), "response");
  const text = await readText(response);
  const isJson = text !== "" && response.headers["content-type"]?.includes("json");
  return { status: response.statusCode, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
}

function callsTo(url) {
  const request = (method, path, body, headers) => send(url, method, path, body, headers);
  /** The answer's JSON, which is `{ error_code, message }` for a refusal. */
  const call = async (method, path, body, headers) => (await request(method, path, body, headers)).body;
  const register = (subject, schema, more = {}) =>
    call("POST", `/subjects/${encodeURIComponent(subject)}/versions`, {
      schema: typeof schema === "string" ? schema : JSON.stringify(schema),
      ...more,
    });
  return { url, request, call, register };
}

/**
 * A real server in this process, on a free loopback port and a new SQLite file. It stops after the test file at the
 * latest. `users` is a list of `{ name, role, secret }`; each secret is a Basic password and a bearer token. The other
 * options are those of `startServer`.
 */
export async function startRegistry({ users, ...options } = {}) {
  const { path } = project();
  const credentials = users && path("users.json");
  if (users) {
    const list = users.map(({ name, role, secret, hash }) => ({ name, role, hash: hash ?? fastHash(secret) }));
    writeFileSync(credentials, JSON.stringify({ version: 1, credentials: list }));
  }
  const logs = [];
  const log = createLog("debug", (line) => logs.push(JSON.parse(line)));
  const all = { port: 0, database: path("registry.db"), credentials, log, ...options };
  const server = await startServer(all);
  let closed;
  const close = () => (closed ??= server.close());
  closers.push(close);
  return { ...callsTo(server.url), close, logs, database: all.database, credentials: all.credentials };
}

/**
 * The built `avrolve serve` in a process of its own: for the web page, whose assets are in dist/, and for tests that
 * block on a command, which a server in this process could not answer.
 */
export async function spawnRegistry({ cwd = project().folder, args = [], env = {} } = {}) {
  // A pipe would fill while the test blocks, and stop the server.
  const log = openSync(project().path("stderr"), "w+");
  const stdio = ["ignore", "pipe", log];
  const options = { cwd, stdio, env: { ...process.env, ...env } };
  const child = spawn(process.execPath, [CLI, "serve", "--port", "0", ...args], options);
  const ended = once(child, "exit").then(async ([status]) => {
    return { status, stderr: await readText(createReadStream("", { fd: log, start: 0 })) };
  });
  const close = (signal = "SIGTERM") => {
    child.kill(signal);
    return ended;
  };
  closers.push(close);
  for await (const line of createInterface(child.stdout)) return { ...callsTo(/http\S+/.exec(line)[0]), close, child };
  throw new Error(`The server did not start: ${(await ended).stderr}`);
}
