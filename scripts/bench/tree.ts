// Reads the protocol tree that the benchmarks run on.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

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
