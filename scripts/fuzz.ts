// Runs the properties of test/properties for longer, or against planted bugs. See test/properties/README.md.
import { spawnSync, type SpawnSyncReturns } from "node:child_process";
import { randomInt } from "node:crypto";
import { rmSync } from "node:fs";
import { parseArgs } from "node:util";
import { build, type Plugin } from "esbuild";
import { PLANTED_BUGS } from "./planted-bugs.js";
import { planting } from "./planting.js";

const BUNDLE = `.scratch/fuzz/${process.pid}.js`;
const ROUND_LIMIT_MS = 600_000;

interface Round {
  /** The default is the seed of `npm test`. */
  readonly seed?: number | undefined;
  readonly only?: string | undefined;
  /** Names the property that fails, and does not shrink. */
  readonly quiet?: boolean;
}

async function bundle(...plugins: Plugin[]): Promise<void> {
  const entryPoints = ["test/properties/run.ts"];
  await build({
    entryPoints,
    outfile: BUNDLE,
    bundle: true,
    platform: "node",
    format: "esm",
    packages: "external",
    logLevel: "error",
    plugins,
  });
}

function run(round: Round): SpawnSyncReturns<string> {
  const stdout = round.quiet ? "pipe" : "inherit";
  const result = spawnSync(process.execPath, [BUNDLE, JSON.stringify(round)], {
    encoding: "utf8",
    stdio: ["ignore", stdout, "inherit"],
    timeout: ROUND_LIMIT_MS,
  });
  if (result.signal) console.log(`The round ran out of time or memory (${result.signal}).`);
  return result;
}

async function fuzz(minutes: number, { seed, only }: Round): Promise<boolean> {
  await bundle();
  const end = Date.now() + minutes * 60_000;
  let rounds = 0;
  do {
    const next = seed ?? randomInt(2 ** 31);
    console.log(`Round ${++rounds}, seed ${next}`);
    if (run({ seed: next, only }).status !== 0) return false;
  } while (seed === undefined && Date.now() < end);
  console.log("Every property held.");
  return true;
}

/** A bug counts as caught only where a property fails, not where the round crashes or hangs. */
async function plant(seed: number | undefined, only = ""): Promise<boolean> {
  const bugs = Object.entries(PLANTED_BUGS).filter(([name]) => name.includes(only));
  const plugins = bugs.map(([, bug]) => planting(bug));
  await bundle();
  if (run({ seed }).status !== 0) return false;
  let caught = 0;
  for (const [index, [name, [file]]] of bugs.entries()) {
    await bundle(plugins[index]!);
    const catcher = run({ seed, quiet: true }).stdout.trim();
    if (catcher) caught++;
    console.log(`${(catcher || "MISSED").padEnd(16)} ${name} (${file})`);
  }
  console.log(`Caught ${caught} of ${bugs.length} planted bugs.`);
  return caught === bugs.length && caught > 0;
}

const { values } = parseArgs({
  options: {
    minutes: { type: "string", default: "3" },
    seed: { type: "string" },
    only: { type: "string" },
    planted: { type: "boolean" },
  },
});
const [minutes, seed] = [Number(values.minutes), values.seed === undefined ? undefined : Number(values.seed)];
if (!(minutes >= 0) || !Number.isInteger(seed ?? 0))
  throw new Error("--minutes takes a number, and --seed a whole one.");
try {
  const passed = await (values.planted ? plant(seed, values.only) : fuzz(minutes, { seed, only: values.only }));
  process.exitCode = passed ? 0 : 1;
} finally {
  rmSync(BUNDLE, { force: true });
}
