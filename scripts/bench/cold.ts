// Measures what a short-lived process pays: the size of the code, the time to load it, and the first calls.
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import type { ColdStart } from "./cold-run.js";
import { compileModule, generateInto } from "./generated.js";
import { median, printTable } from "./measure.js";
import { TREE, versionsOf } from "./tree.js";
import { loadWorkloads } from "./workloads.js";

const RUNNER = fileURLToPath(new URL("cold-run.js", import.meta.url));
const RUNS = 9;

/** The starts take turns; each figure is a median. */
function timesOf(starts: readonly ColdStart[]): string[][] {
  const run = (start: ColdStart): number[] =>
    JSON.parse(execFileSync(process.execPath, [RUNNER], { input: JSON.stringify(start) }).toString()) as number[];
  const rounds = Array.from({ length: RUNS }, () => starts.map(run));
  return starts.map((_, index) => [0, 1, 2].map((part) => median(rounds.map((all) => all[index]![part]!)).toFixed(1)));
}

function benchFirstCalls(folder: string): void {
  const workloads = loadWorkloads().filter(({ reader, writer }) => reader === writer);
  generateInto(folder, workloads);
  const rows = workloads.flatMap(({ name, protocol, reader, messages }) => {
    const hexes = messages.map((message) => message.toString("hex"));
    const schema = join(TREE, protocol, `v${reader}`, `${protocol}.avsc`);
    const starts: ColdStart[] = [
      { codec: "avsc", file: schema, protocol, hexes },
      { codec: "generated", file: compileModule(folder, protocol), protocol, hexes },
      { codec: "compileCodec", file: schema, protocol, hexes },
    ];
    return timesOf(starts).map((times, index) => [`${name}, ${starts[index]!.codec}`, ...times]);
  });
  printTable([["cold, ms", "load", "1,000 decodes", "1,000 encodes"], ...rows]);
}

function benchSizes(folder: string): void {
  const protocol = "AdminOperation";
  generateInto(folder, []);
  const file = compileModule(folder, protocol);
  const kilobytes = (path: string): string => `${(statSync(path).size / 1000).toFixed(0)} KB`;
  const [load] = timesOf([{ codec: "generated", file, protocol, hexes: [] }])[0]!;
  const wire = buildSync({ entryPoints: ["dist/wire.js"], bundle: true, minify: true, format: "esm", write: false });
  printTable([
    [
      `${protocol} with ${versionsOf(protocol).length} readers, TypeScript`,
      kilobytes(join(folder, "out", `${protocol}.codec.ts`)),
    ],
    ["as JavaScript", kilobytes(file)],
    ["loaded, with the runtime", `${load} ms`],
    ["avrolve/wire, minified and gzipped", `${gzipSync(wire.outputFiles[0]!.contents, { level: 9 }).length} bytes`],
  ]);
}

export function benchCold(folder: string): void {
  benchFirstCalls(join(folder, "pinned"));
  benchSizes(join(folder, "latest"));
}
