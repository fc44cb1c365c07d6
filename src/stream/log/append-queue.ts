import type { Message } from "./log.js";

/** All the messages that are waiting to be appended to one partition, in order. */
export interface Run {
  readonly topic: string;
  readonly partition: number;
  readonly messages: Message[];
}

interface Waiting extends Run {
  readonly done: Promise<void>;
  readonly resolve: () => void;
  readonly reject: (error: unknown) => void;
}

/** Stores the runs, and returns the errors of any that failed. If it throws, all of them have failed. */
type StoreRuns = (runs: readonly Run[]) => Promise<Map<Run, unknown>> | Map<Run, unknown>;

/** Collects appends while earlier ones are being stored. Storing one set at a time is what keeps them in order. */
export class AppendQueue {
  private readonly waiting = new Map<string, Waiting>();
  private draining: Promise<void> | undefined;
  private readonly store: StoreRuns;

  constructor(store: StoreRuns) {
    this.store = store;
  }

  add(topic: string, partition: number, messages: readonly Message[]): Promise<void> {
    const key = keyOf(topic, partition);
    let run = this.waiting.get(key);
    if (!run) this.waiting.set(key, (run = emptyRun(topic, partition)));
    for (const message of messages) run.messages.push(message);
    this.draining ??= this.drain();
    return run.done;
  }

  /** Resolves once every append so far has been stored or has failed. */
  async idle(): Promise<void> {
    await this.draining;
  }

  private async drain(): Promise<void> {
    do {
      await new Promise(setImmediate);
      const runs = [...this.waiting.values()];
      this.waiting.clear();
      try {
        const failures = await this.store(runs);
        for (const run of runs) {
          if (failures.has(run)) this.fail(run, failures.get(run));
          else run.resolve();
        }
      } catch (error) {
        for (const run of runs) this.fail(run, error);
      }
    } while (this.waiting.size > 0);
    this.draining = undefined;
  }

  /** The appends that wait behind a failed one fail too, since storing them would leave a gap. */
  private fail(run: Waiting, error: unknown): void {
    const key = keyOf(run.topic, run.partition);
    run.reject(error);
    this.waiting.get(key)?.reject(error);
    this.waiting.delete(key);
  }
}

function keyOf(topic: string, partition: number): string {
  return `${partition} ${topic}`;
}

function emptyRun(topic: string, partition: number): Waiting {
  let settle!: Pick<Waiting, "resolve" | "reject">;
  const done = new Promise<void>((resolve, reject) => (settle = { resolve, reject }));
  return { topic, partition, messages: [], done, ...settle };
}
