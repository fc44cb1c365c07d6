// Starts, kills, stalls and restarts the processes of a run.
import { LogError, StreamError } from "../../src/stream/errors.js";
import type { Log } from "../../src/stream/log/log.js";
import { FaultInjector } from "./fault-injector.js";
import type { Cluster, Topic } from "./log/cluster.js";
import { type Arrival, FaultyWire, LEASE_MILLIS } from "./log/faulty-wire.js";
import { MemoryLog } from "./log/memory-log.js";
import { Process, world } from "./machine/world.js";

/** A leap in time is shorter than a segment, so it takes several to make a producer expire. */
const LEAP_MILLIS = 4 * 60_000;

/** One process of a party, from its start until it ends or is killed. */
export interface Incarnation {
  /** The number of the party's earlier processes. */
  readonly number: number;
  /** Asks the process to stop, as for an upgrade. */
  readonly signal: AbortSignal;
  readonly connect: (cluster: Cluster) => Log;
}

export interface Report {
  readonly party: string;
  readonly code: string;
  readonly message: string;
}

export class Fleet {
  readonly faults = new FaultInjector();
  readonly arrivals: Arrival[] = [];
  readonly reports: Report[] = [];
  /** These record the messages that retention has removed, and the topics that operators have deleted. */
  readonly removals: { topic: Topic; partition: number; before: number }[] = [];
  readonly deletions: Topic[] = [];
  /** How far each party's clock is off. Several processes may be one party. */
  readonly clocks: { party: string; skew: number }[] = [];
  private readonly running = new Map<Process, AbortController>();

  /** Runs `work` in a new process each time, until it finishes or reports a fault. Resolves with whether it finished. */
  supervise(party: string, work: (incarnation: Incarnation) => Promise<unknown>, skew = 0) {
    const supervisor = world.current;
    this.clocks.push({ party, skew });
    return new Promise<boolean>((resolve) => {
      const start = (number: number) => {
        const process = new Process(`${party}#${number}`, skew);
        const stop = new AbortController();
        let hasFinished: boolean | undefined;
        const connect = (cluster: Cluster) =>
          new MemoryLog(cluster, new FaultyWire(process, this.faults, this.arrivals));
        const live = async () => {
          hasFinished = await this.outcomeOf(party, work, { number, signal: stop.signal, connect });
          if (!process.isDead) process.kill();
        };
        process.onKill.push(() => {
          this.running.delete(process);
          if (hasFinished !== undefined) world.after(0, () => resolve(hasFinished), supervisor);
          else world.after(world.random.pick([1, 20, 300]), () => start(number + 1), world.outside);
        });
        process.beforeCommit = () => this.faults.injects("crash between transactions") && process.kill();
        this.running.set(process, stop);
        world.after(0, live, process);
      };
      start(0);
    });
  }

  /** Returns the most by which a clock of the `ahead` kind of party is ahead of one of the `behind` kind. */
  lead(ahead: string, behind: string) {
    const skews = (kind: string) => this.clocks.filter(({ party }) => party.startsWith(kind)).map(({ skew }) => skew);
    return Math.max(...skews(ahead)) - Math.min(...skews(behind));
  }

  /** Runs set-up work with no faults injected. */
  async withoutFaults(work: (incarnation: Incarnation) => Promise<unknown>) {
    this.faults.isDisabled = true;
    await this.supervise("operator", work);
    this.faults.isDisabled = false;
  }

  /** Records a fault that the product reports. Any error other than a StreamError fails the run. */
  report(party: string, error: Omit<Report, "party">) {
    if (world.current.isDead) return;
    if (error instanceof Error && !(error instanceof StreamError)) world.fail(error);
    world.count(`reported ${error.code}`, error.message);
    this.reports.push({ party, code: error.code, message: error.message });
  }

  /** Kills, stalls and restarts processes at random for a while, and then turns all faults off. */
  async storm(leastMillis: number) {
    const { random } = world;
    const end = world.now + random.between(leastMillis, 2 * leastMillis);
    while (world.now < end) {
      await world.sleep(random.between(1, 120));
      if (this.faults.injects("leap in time")) world.calendar += random.below(LEAP_MILLIS);
      const [process, stop] = random.pick([...this.running]) ?? [];
      if (!process || process.stalledUntil > world.now) continue;
      if (this.faults.injects("crash", process.name)) {
        world.count(`crash of a ${/[a-z]+/.exec(process.name)}`);
        process.kill();
      } else if (this.faults.injects("stall", process.name)) process.stall(random.between(1, 5 * LEASE_MILLIS));
      else if (this.faults.injects("restart", process.name)) world.after(0, () => stop.abort(), process);
    }
    this.faults.isDisabled = true;
    world.note("The storm is over.");
  }

  /** Trims a topic as retention does, or deletes it, until the storm ends. `remake` recreates a deleted topic. */
  async damageTopic(cluster: Cluster, name: string, remake?: () => void) {
    const { random } = world;
    while (!this.faults.isDisabled) {
      await world.sleep(random.between(50, 400));
      const topic = cluster.topics.get(name);
      if (!topic) continue;
      const partition = random.below(topic.partitions.length);
      const { start, end } = topic.partitions[partition];
      if (end > start && this.faults.injects("retention", `${name}/${partition} in ${cluster.name}`)) {
        const before = random.pick([end, random.between(start + 1, end)]);
        this.removals.push({ topic, partition, before });
        topic.trim(partition, before);
      } else if (this.faults.injects("topic made again", `${name} in ${cluster.name}`)) {
        this.deletions.push(topic);
        cluster.delete(name);
        remake?.();
      }
    }
  }

  /** Resolves with true if the work finished, false if it reported a fault, and undefined if it must be restarted. */
  private async outcomeOf(
    party: string,
    work: (incarnation: Incarnation) => Promise<unknown>,
    incarnation: Incarnation,
  ) {
    try {
      await work(incarnation);
      return incarnation.signal.aborted ? undefined : true;
    } catch (error) {
      world.note(`ends with ${error}`);
      const isOutage = error instanceof LogError && error.code === "LOG_UNAVAILABLE";
      if (isOutage || error === incarnation.signal.reason) return undefined;
      this.report(party, error);
      return false;
    }
  }
}

/** Waits until `problem` returns nothing, and keeps doing so while everything in flight arrives. */
export async function eventually(problem: () => Promise<string | undefined> | string | undefined) {
  const deadline = world.now + 20_000;
  for (let soundSince = world.now; world.now - soundSince < 600;) {
    await world.sleep(300);
    const found = await problem();
    if (found === undefined) continue;
    if (world.now > deadline) throw new Error(found);
    soundSince = world.now;
  }
}
