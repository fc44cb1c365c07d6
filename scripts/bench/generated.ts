// Generates and loads the code that the benchmarks measure.
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import type { Protocol } from "../../src/wire/index.js";
import { avrolve } from "./built.js";
import { LIVE_WORKLOADS } from "./live-traffic.js";
import { TREE } from "./tree.js";
import type { Workload } from "./workloads.js";

/** Runs `generate` into `out`, with readers for every version up to each workload's. */
export function generateInto(folder: string, workloads: readonly Workload[]): void {
  const versionOverrides = Object.fromEntries(workloads.map(({ protocol, reader }) => [protocol, reader]));
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    join(folder, "avrolve.json"),
    JSON.stringify({ protocols: resolve(TREE), out: "out", versionOverrides }),
  );
  avrolve(folder, "generate");
}

/** Makes a generated module JavaScript that imports the built runtime, and returns the file. */
export function compileModule(folder: string, name: string): string {
  const outfile = join(folder, `${name}.mjs`);
  buildSync({
    entryPoints: [join(folder, "out", `${name}.ts`)],
    outfile,
    bundle: true,
    format: "esm",
    alias: { "avrolve/wire": pathToFileURL("dist/wire.js").href },
    external: ["file:*"],
  });
  return outfile;
}

export type Protocols = Record<string, Protocol<unknown>>;

export async function generate(folder: string, workloads: readonly Workload[]): Promise<Protocols> {
  generateInto(folder, workloads);
  return (await import(pathToFileURL(compileModule(folder, "index")).href)) as Protocols;
}

export async function generateLive(folder: string): Promise<Protocols> {
  for (const { name, schema } of LIVE_WORKLOADS) {
    const version = join(folder, "protocols", name, "v1");
    mkdirSync(version, { recursive: true });
    writeFileSync(join(version, `${name}.avsc`), JSON.stringify(schema));
  }
  writeFileSync(join(folder, "avrolve.json"), JSON.stringify({ out: "out" }));
  avrolve(folder, "generate");
  return (await import(pathToFileURL(compileModule(folder, "index")).href)) as Protocols;
}
