// Runs the simulation of test/simulation for many seeds, for one with its trace, or against planted bugs.
// See test/simulation/README.md.
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { planting } from "./planting.js";
import { PLANTED_BUGS } from "./simulation/planted-bugs.js";
import { type Outcome, type Simulate, withSimulation } from "./simulation/program.js";

const SEEDS_A_PROCESS = 500;

function tellFailure({ failure }: Outcome): boolean {
  if (!failure) return true;
  console.log(`Seed ${failure.seed} fails. ${failure.message}\n\nReplay: npm run simulate -- --seed ${failure.seed}`);
  return false;
}

async function replay(simulate: Simulate, seed: number): Promise<boolean> {
  const outcome = await simulate({ first: seed, count: 1, trace: true });
  console.log(outcome.trace?.join("\n"));
  return tellFailure(outcome);
}

async function sweep(simulate: Simulate, from: number, count: number): Promise<boolean> {
  const totals = new Map<string, number>();
  let [next, held, passed] = [from, 0, true];
  const work = async (): Promise<void> => {
    while (passed && next < from + count) {
      const seeds = { first: next, count: Math.min(SEEDS_A_PROCESS, from + count - next) };
      next += seeds.count;
      const outcome = await simulate(seeds);
      for (const [what, runs] of Object.entries(outcome.runsWith)) totals.set(what, (totals.get(what) ?? 0) + runs);
      if (tellFailure(outcome)) console.error(`${(held += seeds.count)} of ${count} seeds have held.`);
      else passed = false;
    }
  };
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  if (held < count) return false;
  for (const what of [...totals.keys()].sort()) console.log(`${String(totals.get(what)).padStart(7)} runs: ${what}`);
  return true;
}

/** A bug counts as caught only at a seed that holds without it. */
async function plant(sound: Simulate, first: number, count: number, only = ""): Promise<boolean> {
  const bugs = Object.entries(PLANTED_BUGS)
    .filter(([name]) => name.includes(only))
    .map(([name, bug]) => ({ name, plugin: planting(bug) }));
  let caught = 0;
  for (const { name, plugin } of bugs) {
    const { failure } = await withSimulation([plugin], (simulate) => simulate({ first, count }));
    if (failure && !tellFailure(await sound({ first: failure.seed, count: 1 }))) return false;
    if (failure) caught++;
    console.log(`${name}\n  ${failure ? `seed ${failure.seed}: ${failure.message.split("\n")[0]!}` : "MISSED"}`);
  }
  console.log(`Caught ${caught} of ${bugs.length} planted bugs.`);
  return caught === bugs.length && caught > 0;
}

const { values } = parseArgs({
  options: {
    seeds: { type: "string", default: "10000" },
    from: { type: "string", default: "0" },
    seed: { type: "string" },
    planted: { type: "boolean" },
    only: { type: "string" },
  },
});
const [count, from] = [Number(values.seeds), Number(values.seed ?? values.from)];
if (!Number.isInteger(count) || count < 1 || !Number.isInteger(from))
  throw new Error("--seeds, --from and --seed take whole numbers, and --seeds at least 1.");
const passed = await withSimulation([], (simulate) => {
  if (values.planted) return plant(simulate, from, count, values.only);
  return values.seed === undefined ? sweep(simulate, from, count) : replay(simulate, from);
});
process.exitCode = passed ? 0 : 1;
