import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

export const CORPUS = "../shared/corpus";
export const hasCorpus = existsSync(CORPUS);
export const TREE = hasCorpus ? `${CORPUS}/venice` : "protocols";

export function protocolNames(): string[] {
  return readdirSync(TREE, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? entry.name : []));
}

export function versionsOf(protocol: string): number[] {
  const numbers = readdirSync(join(TREE, protocol)).map((folder) => Number(folder.slice(1)));
  return numbers.sort((a, b) => a - b);
}

export function schemaTextOf(protocol: string, version: number): string {
  return readFileSync(join(TREE, protocol, `v${version}`, `${protocol}.avsc`), "utf8");
}

/** The library as it is shipped. */
export async function importBuilt(): Promise<typeof import("../../src/index.js")> {
  return (await import(pathToFileURL("dist/index.js").href)) as typeof import("../../src/index.js");
}

export const CLI = resolve("dist/cli.cjs");

/** Throws unless the command succeeds. */
export function avrolve(cwd: string, ...args: string[]): void {
  execFileSync(process.execPath, [CLI, ...args], { cwd, stdio: "pipe" });
}
