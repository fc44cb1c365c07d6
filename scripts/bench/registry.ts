// Measures the real `serve` command on SQLite. This process is the load, and reaches each server over loopback.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { analyse, type Job, type Kind, type Result } from "../../src/registry/core/analysis/analyse.js";
import { prepare, type Proposal, store } from "../../src/registry/core/registration/register.js";
import { submissionOf } from "../../src/registry/core/requests/bodies.js";
import { editCredentials, fastHash, newSecret } from "../../src/registry/server/auth/credentials.js";
import { DEFAULT_TYPE } from "../../src/registry/server/http/media.js";
import { openDatabase } from "../../src/registry/storage/open.js";
import { ReaderTables } from "../../src/registry/storage/reader-tables.js";
import { Tables } from "../../src/registry/storage/tables.js";
import { CLI } from "./built.js";
import { median, printTable, speedUp } from "./measure.js";
import { compareRivals, compareSlowReaders } from "./registry-load.js";

const CONNECTIONS = 64;
const WARM_MILLIS = 2000;
const ROUND_MILLIS = 250;
const ROUNDS = 21;
const SAMPLES = 400;
const FIELDS = ["id", "name", "street", "city", "country"].map((name) => ({ name, type: "string" }));

const BARE = `
  const app = require("fastify")();
  const [type, body] = process.argv.slice(1);
  app.get("/schemas/ids/:id", (request, reply) => { reply.type(type).send(body); });
  app.listen({ host: "127.0.0.1", port: 0 }).then(console.log);`;

function submission(number: number, ...added: object[]): object {
  return { schema: JSON.stringify({ type: "record", name: `Item${number}`, fields: [...FIELDS, ...added] }) };
}

/** Schema N is version 1 of subject sN. The rows are a registration's, but all in one transaction. */
async function fill(file: string, from: number, to: number): Promise<void> {
  const database = await openDatabase(file);
  await database.write(async (query) => {
    const tables = new Tables(query);
    const inline = <K extends Kind>(job: Job<K>): Result<K> => (analyse(job) as { result: Result<K> }).result;
    const transaction = {
      tables,
      readers: new ReaderTables(query, database.clock),
      analyse: inline,
      defaultLevel: "BACKWARD",
      protectReaders: false,
    } as const;
    for (let id = from; id <= to; id++) {
      await store(tables, (await prepare(transaction, `s${id}`, submissionOf(submission(id)))) as Proposal, id);
      // The driver frees its memory between turns of the event loop.
      if (id % 1000 === 0) await new Promise(setImmediate);
    }
  });
  await database.close();
}

function requestOf(line: string, { body, token }: { body?: object; token?: string } = {}): Buffer {
  const text = body ? JSON.stringify(body) : "";
  const head = [`${line} HTTP/1.1`, "Host: localhost", `Accept: ${DEFAULT_TYPE}`];
  if (body) head.push(`Content-Type: ${DEFAULT_TYPE}`, `Content-Length: ${text.length}`);
  if (token !== undefined) head.push(`Authorization: Bearer ${token}`);
  return Buffer.from([...head, "", text].join("\r\n"));
}

/** Sends one request at a time. Node's own client is slower than either server, and would be all that was measured. */
class Connection {
  readonly socket: Socket;
  private received = "";
  private waiting: { resolve: (body: string) => void; reject: (error: Error) => void } | undefined;

  constructor(port: number) {
    this.socket = connect({ port, host: "127.0.0.1", noDelay: true }).setEncoding("latin1");
    this.socket.on("data", (text: string) => {
      this.receive(text);
    });
    this.socket.on("close", () => this.waiting?.reject(new Error("The server closed the connection.")));
  }

  send(request: Buffer): Promise<string> {
    this.socket.write(request);
    return new Promise((resolve, reject) => (this.waiting = { resolve, reject }));
  }

  private receive(text: string): void {
    const answer = (this.received += text);
    const start = answer.indexOf("\r\n\r\n") + 4;
    if (start < 4 || answer.length < start + Number(/content-length: (\d+)/.exec(answer)![1])) return;
    this.received = "";
    if (answer.startsWith("HTTP/1.1 200")) this.waiting!.resolve(answer.slice(start));
    else this.waiting!.reject(new Error(answer));
  }
}

async function millisPerRequest(port: number, request: Buffer, millis: number): Promise<number> {
  const connections = Array.from({ length: CONNECTIONS }, () => new Connection(port));
  await Promise.all(connections.map((connection) => connection.send(request)));
  const start = performance.now();
  let answers = 0;
  await Promise.all(
    connections.map(async (connection) => {
      for (; performance.now() - start < millis; answers++) await connection.send(request);
    }),
  );
  const elapsed = performance.now() - start;
  for (const { socket } of connections) socket.destroy();
  return elapsed / answers;
}

/** The first server is the peer, which the others are compared with. */
async function compareRates(
  targets: readonly (readonly [name: string, port: number, request: Buffer])[],
): Promise<void> {
  for (const [, port, request] of targets) await millisPerRequest(port, request, WARM_MILLIS);
  const times = targets.map((): number[] => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [at, [, port, request]] of targets.entries()) {
      times[at]!.push(await millisPerRequest(port, request, ROUND_MILLIS));
    }
  }
  const rows = targets.map(([name], at) => {
    const perSecond = Math.round(1000 / median(times[at]!)).toLocaleString("en");
    return [name, perSecond, speedUp(times[0]!, times[at]!).toFixed(2)];
  });
  printTable([[`Look-ups by id, on ${CONNECTIONS} connections`, "A second", "Ratio"], ...rows]);
}

const OPERATIONS: Readonly<Record<string, (number: number) => Buffer>> = {
  "By id, not cached": (number) => requestOf(`GET /schemas/ids/${number}`),
  "A subject's latest": (number) => requestOf(`GET /subjects/s${number}/versions/latest`),
  "By its text": (number) => requestOf(`POST /subjects/s${number}`, { body: submission(number) }),
  "Register a second version": (number) =>
    requestOf(`POST /subjects/s${number}/versions`, {
      body: submission(number, { name: "n", type: "int", default: 0 }),
    }),
};

/** The servers take turns, and no schema is asked for twice by one operation. */
async function compareSizes(ports: readonly number[], sizes: readonly number[]): Promise<void> {
  const rows = [["Median ms, with this many schemas", ...sizes.map((size) => size.toLocaleString("en")), "Ratio"]];
  const connections = ports.map((port) => new Connection(port));
  for (const [name, operation] of Object.entries(OPERATIONS)) {
    const times = sizes.map((): number[] => []);
    for (let sample = 1; sample <= SAMPLES; sample++) {
      for (const [at, size] of sizes.entries()) {
        const request = operation(Math.floor((sample * size) / SAMPLES));
        const start = performance.now();
        await connections[at]!.send(request);
        times[at]!.push(performance.now() - start);
      }
    }
    rows.push([name, ...times.map((each) => median(each).toFixed(3)), speedUp(times.at(-1)!, times[0]!).toFixed(2)]);
  }
  for (const { socket } of connections) socket.destroy();
  printTable(rows);
}

/** The texts are searched for as the page does, beside the whole list of subjects, which a search spares it. */
async function compareSearches(port: number, size: number): Promise<void> {
  const millisOf = async (path: string): Promise<number> => {
    const start = performance.now();
    const response = await fetch(`http://127.0.0.1:${port}${path}`);
    if (!(await response.text()) || !response.ok) throw new Error(`${path} answered ${response.status}.`);
    return performance.now() - start;
  };
  const searchFor = (text: string): string => `/avrolve/search?limit=11&text=${text}`;
  const paths = Object.entries({
    "List every subject": "/subjects",
    "Open the page": "/avrolve/search?limit=101",
    "A field of every schema": searchFor("street"),
    "A type of one schema": searchFor(`Item${size - 1}`),
    "An id": searchFor(String(size - 1)),
    "An absent word": searchFor("zebra"),
  });
  const times = paths.map((): number[] => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [at, [, path]] of paths.entries()) times[at]!.push(await millisOf(path));
  }
  const rows = paths.map(([name], at) => [
    name,
    median(times[at]!).toFixed(1),
    speedUp(times[at]!, times[0]!).toFixed(2),
  ]);
  printTable([[`Search among ${size.toLocaleString("en")} schemas`, "Median ms", "Ratio"], ...rows]);

  const connection = new Connection(port);
  const lookUps: number[] = [];
  const searches: number[] = [];
  const searching = async (): Promise<void> => {
    while (searches.length < ROUNDS) searches.push(await millisOf(searchFor("zebra")));
  };
  const lookingUp = async (): Promise<void> => {
    while (searches.length < ROUNDS) {
      const start = performance.now();
      await connection.send(requestOf("GET /schemas/ids/1"));
      lookUps.push(performance.now() - start);
    }
  };
  await Promise.all([searching(), lookingUp()]);
  connection.socket.destroy();
  const slow = lookUps.toSorted((a, b) => a - b)[Math.floor(0.99 * lookUps.length)]!;
  printTable([
    ["While searches run", "ms", "Ratio"],
    ["A search, median", median(searches).toFixed(1), "1.00"],
    ["A look-up, 99th percentile", slow.toFixed(1), (slow / median(searches)).toFixed(2)],
  ]);
}

export async function benchRegistry(folder: string, sizes = [10_000, 100_000]): Promise<void> {
  mkdirSync(folder, { recursive: true });
  const files = sizes.map((size) => join(folder, `${size}.db`));
  for (const [at, file] of files.entries()) {
    if (at > 0) copyFileSync(files[at - 1]!, file);
    await fill(file, (sizes[at - 1] ?? 0) + 1, sizes[at]!);
  }
  const [token, credentials] = [newSecret(), join(folder, "users.json")];
  editCredentials(credentials, () => [{ name: "load", role: "read", hash: fastHash(token) }]);

  const children: [ChildProcess, Promise<unknown>][] = [];
  const start = async (...args: string[]): Promise<number> => {
    const child = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "ignore"] });
    children.push([child, once(child, "exit")]);
    for await (const line of createInterface(child.stdout)) return Number(line.split(":").at(-1));
    throw new Error(`The server did not start: node ${args.join(" ")}`);
  };
  const serve = (file: string, ...more: string[]): Promise<number> =>
    start(CLI, "serve", "--port", "0", "--database", file, ...more);
  try {
    const largest = files.at(-1)!;
    const open = await serve(largest);
    const body = await (await fetch(`http://127.0.0.1:${open}/schemas/ids/1`)).text();
    const line = "GET /schemas/ids/1";
    await compareRates([
      ["A bare fastify route", await start("--eval", BARE, DEFAULT_TYPE, body), requestOf(line)],
      ["avrolve serve", open, requestOf(line)],
      ["avrolve serve, with a subject", open, requestOf(`${line}?subject=s1`)],
      ["avrolve serve, with a token", await serve(largest, "--credentials", credentials), requestOf(line, { token })],
    ]);
    const ports = [];
    for (const file of files) ports.push(await serve(file));
    await compareSizes(ports, sizes);
    await compareSearches(open, sizes.at(-1)!);
    await compareSlowReaders(`http://127.0.0.1:${await serve(join(folder, "readers.db"))}`);
    await compareRivals(`http://127.0.0.1:${await serve(join(folder, "rivals.db"))}`);
  } finally {
    for (const [child] of children) child.kill();
    await Promise.all(children.map(([, exit]) => exit));
  }
}
