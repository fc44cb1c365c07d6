import { world } from "./machine/world.js";

/** The highest odds of each fault, for each message, append, read, transaction or turn of the storm. */
const MAX_ODDS = {
  "dropped message": 0.02,
  "dropped tail": 0.01,
  "corrupted message": 0.01,
  "gap in offsets": 0.1,
  "repeated append": 0.15,
  "failed append": 0.04,
  "failed read": 0.01,
  delay: 0.05,
  "held-up append": 0.04,
  "crash between transactions": 0.08,
  crash: 0.3,
  stall: 0.2,
  restart: 0.15,
  "leap in time": 0.4,
  retention: 0.1,
  "topic made again": 0.05,
};

export type Fault = keyof typeof MAX_ODDS;

const LOSSES: Fault[] = ["dropped message", "dropped tail", "corrupted message", "retention", "topic made again"];

/** Chooses which faults a run has, and how often. Each run leaves some out, since one kind can hide another. */
export class FaultInjector {
  isDisabled = false;
  private readonly odds = new Map<string, number>();

  constructor() {
    const { random } = world;
    const isLossy = random.chance(0.5);
    for (const [fault, worst] of Object.entries(MAX_ODDS)) {
      const isOn = LOSSES.includes(fault as Fault) ? isLossy && random.chance(0.4) : random.chance(0.7);
      if (isOn) this.odds.set(fault, worst / random.pick([1, 2, 5]));
    }
  }

  injects(fault: Fault, detail = "") {
    if (this.isDisabled || !world.random.chance(this.odds.get(fault))) return false;
    world.count(fault, detail);
    return true;
  }
}
