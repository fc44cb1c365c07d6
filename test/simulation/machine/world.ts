// Simulates time and processes. One event runs at a time, and the promises that it sets off belong to its process.
import { setImmediate as promisesSettled } from "node:timers/promises";
import { Random } from "../random.js";

export class Process {
  readonly name: string;
  /** The process's clock is this far ahead of the world's. */
  readonly skew: number;
  isDead = false;
  stalledUntil = 0;
  /** Called before each of the process's transactions, and may kill it. */
  beforeCommit: (() => void) | undefined;
  readonly onKill: (() => void)[] = [];
  readonly onStall: (() => void)[] = [];

  constructor(name: string, skew = 0) {
    this.name = name;
    this.skew = skew;
  }

  kill() {
    this.isDead = true;
    for (const notice of this.onKill) notice();
  }

  /** Suspends the process. What it has already sent still arrives. */
  stall(millis: number) {
    this.stalledUntil = world.now + millis;
    for (const notice of this.onStall) notice();
  }
}

export interface Task {
  at: number;
  readonly process: Process;
  run: (() => void) | undefined;
}

export class World {
  readonly random: Random;
  /** The brokers and the simulation's own work run in this process, which never fails. */
  readonly outside = new Process("world");
  /** Each folder's rows, under their keys as Latin-1. */
  readonly disk = new Map<string, Map<string, Buffer>>();
  readonly counts: Record<string, number> = {};
  readonly trace: string[] | undefined;
  /** The time that timers use. `calendar` can also leap, so that hours pass without hours of polling. */
  now = 0;
  calendar = Date.UTC(2031, 4, 4);
  current = this.outside;
  failure: Error | undefined;
  /** The scheduled tasks, with the latest first. */
  private readonly tasks: Task[] = [];

  constructor(seed: number, isTraced: boolean) {
    this.random = new Random(seed);
    this.trace = isTraced ? [] : undefined;
  }

  after(millis: number, run: () => void, process = this.current) {
    return this.enqueue({ at: this.now + millis, process, run });
  }

  sleep(millis: number) {
    return new Promise<void>((resolve) => this.after(millis, resolve));
  }

  note(text: string) {
    this.trace?.push(`${String(this.now).padStart(6)} ${this.current.name.padEnd(14)} ${text}`);
  }

  /** Counts an event, so that the test can check that enough runs meet it. */
  count(what: string, detail = "") {
    this.counts[what] = (this.counts[what] ?? 0) + 1;
    this.note(`${what} ${detail}`);
  }

  /** Fails the run, unless the current process is dead, in which case nothing that it does counts. */
  fail(error: Error) {
    if (!this.current.isDead) this.failure ??= error;
  }

  async run(main: () => Promise<void>) {
    let isOver = false;
    const end = () => (isOver = true);
    this.after(0, () => main().then(end, (error) => this.fail(error)));
    for (let steps = 0; !isOver && !this.failure; steps++) {
      const task = this.tasks.pop();
      if (!task || steps > 500_000) return this.fail(new Error("The run is stuck."));
      if (!task.run || task.process.isDead) continue;
      this.now = Math.ceil(task.at);
      if (task.process.stalledUntil > this.now) {
        // Half a millisecond early, so that it stays ahead of what is due when the process wakes.
        task.at = task.process.stalledUntil - 0.5;
        this.enqueue(task);
        continue;
      }
      this.current = task.process;
      try {
        task.run();
      } catch (error) {
        this.fail(error);
      }
      await promisesSettled();
      this.current = this.outside;
    }
  }

  private enqueue(task: Task) {
    let index = this.tasks.length;
    while (index > 0 && this.tasks[index - 1].at <= task.at) index--;
    this.tasks.splice(index, 0, task);
    return task;
  }
}

/** The run under way. The product reaches it through the modules that stand in for Node's. */
export let world: World;

export function newWorld(seed: number, isTraced: boolean) {
  return (world = new World(seed, isTraced));
}
