// Runs a range of seeds, and stops at the first that fails. scripts/simulation/program.ts bundles this program.
import { createHash } from "node:crypto";
import { newWorld, world } from "./machine/world.js";
import { hybridScenario, storeScenario } from "./scenarios/store.js";
import { topicScenario } from "./scenarios/topic.js";

const SCENARIOS = [topicScenario, storeScenario, hybridScenario];

const { first, count, trace: isTraced = false } = JSON.parse(process.argv[2]);
process.on("unhandledRejection", (error: Error) => world.fail(error));

/** Counts the runs in which each event happened. */
const runsWith: Record<string, number> = {};
const digests: string[] = [];
let failure;
for (let seed = first; seed < first + count && !failure; seed++) {
  await newWorld(seed, isTraced).run(SCENARIOS[seed % SCENARIOS.length]);
  for (const what of Object.keys(world.counts)) runsWith[what] = (runsWith[what] ?? 0) + 1;
  if (isTraced) digests.push(createHash("sha256").update(world.trace.join("\n")).digest("hex"));
  if (world.failure) failure = { seed, message: world.failure.stack };
}
console.log(JSON.stringify({ runsWith, digests, failure, trace: world.trace }));
