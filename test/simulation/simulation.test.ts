import { expect, test } from "@jest/globals";
import { withSimulation } from "../../scripts/simulation/program.js";

const SEEDS = 300;

/** Each event must happen in at least this many runs, or the seeds prove little. */
const COVERAGE = {
  "dropped message": 10,
  "dropped tail": 10,
  "corrupted message": 5,
  "repeated append": 50,
  "failed append": 50,
  "held-up append": 50,
  "failed read": 30,
  "gap in offsets": 50,
  delay: 50,
  stall: 50,
  restart: 50,
  "leap in time": 50,
  retention: 5,
  "topic made again": 3,
  rollback: 20,
  "reported REPLAY_INCOMPLETE": 1,
  "crash between transactions": 30,
  "crash of a writer": 20,
  "crash of a task": 10,
  "crash of a pusher": 2,
  "crash of a mirror": 20,
  "crash of a consumer": 10,
  "crash of a replica": 30,
  "duplicate dropped": 30,
  "losing attempt": 15,
  "change of leader": 30,
  "write of a deposed leader": 3,
  "snapshot restored": 15,
  "producer expired": 8,
  "topic ends equal to the model": 45,
  "store ends equal to the model": 45,
  "hybrid store ends equal to the model": 40,
  "topic ends in a report": 5,
  "store ends in a report": 5,
  "hybrid store ends in a report": 5,
};

test("every reader ends equal to the model or reports a real fault, in runs that meet every fault", async () => {
  const { failure, runsWith } = await withSimulation([], (simulate) => simulate({ first: 0, count: SEEDS }));
  if (failure) throw new Error(`${failure.message}\n\nReplay: npm run simulate -- --seed ${failure.seed}`);
  const rare = Object.entries(COVERAGE).filter(([what, least]) => !(runsWith[what] >= least));
  expect(rare.map(([what]) => `${what}: ${runsWith[what] ?? 0}`)).toEqual([]);
}, 600_000);

test("a seed gives one trace, whatever ran before it, and no other seed gives that trace", () =>
  withSimulation([], async (simulate) => {
    const { digests } = await simulate({ first: 0, count: 9, trace: true });
    const later = await simulate({ first: 6, count: 3, trace: true });
    expect(later.digests).toEqual(digests.slice(6));
    expect(new Set(digests).size).toBe(9);
    expect(later.trace).toContainEqual(expect.stringContaining("The storm is over."));
  }));
