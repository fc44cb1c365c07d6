// Reaches the library and the command as they are shipped, in dist/.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

interface EntryPoints {
  index: typeof import("avrolve");
  data: typeof import("avrolve/data");
  registry: typeof import("avrolve/registry");
  stream: typeof import("avrolve/stream");
  values: typeof import("avrolve/values");
}

export async function importBuilt<Name extends keyof EntryPoints>(name: Name): Promise<EntryPoints[Name]> {
  return (await import(pathToFileURL(`dist/${name}.js`).href)) as EntryPoints[Name];
}

export const CLI = resolve("dist/cli.cjs");

/** Runs the command, and throws unless it succeeds. */
export function avrolve(cwd: string, ...args: string[]): void {
  execFileSync(process.execPath, [CLI, ...args], { cwd, stdio: "pipe" });
}

/** Runs `avrolve serve` for the length of some work. */
export async function withRegistry(database: string, work: (url: string) => Promise<void>): Promise<void> {
  const serve = [CLI, "serve", "--port", "0", "--database", database, "--log-level", "error"];
  const server = spawn(process.execPath, serve, { stdio: ["ignore", "pipe", "inherit"] });
  const closed = once(server, "close");
  try {
    const line = await createInterface({ input: server.stdout })[Symbol.asyncIterator]().next();
    if (line.done) throw new Error("The registry did not start.");
    await work(line.value.split(" ").at(-1)!);
  } finally {
    server.kill();
    await closed;
  }
}
