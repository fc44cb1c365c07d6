import { once } from "node:events";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { Worker } from "node:worker_threads";
import { ApiError, CODES } from "../errors.js";
import type { Job, Outcome } from "./analyse.js";

const MAX_WAITING = 200;
const MAX_HEAP_MB = 1024;

function startWorker(): Worker {
  const root = dirname(createRequire(import.meta.url).resolve("avrolve/package.json"));
  const resourceLimits = { maxOldGenerationSizeMb: MAX_HEAP_MB };
  const worker = new Worker(join(root, "dist/registry-worker.cjs"), { resourceLimits, execArgv: [] });
  worker.unref();
  return worker.on("error", () => undefined);
}

/** Runs jobs one at a time on another thread, which is started when first needed. */
export class AnalysisThread {
  private readonly timeLimitMs: number;
  private worker: Worker | undefined;
  private last: Promise<unknown> = Promise.resolve();
  private waiting = 0;

  constructor(timeLimitMs: number) {
    this.timeLimitMs = timeLimitMs;
  }

  async run(job: Job): Promise<Outcome> {
    if (this.waiting >= MAX_WAITING) {
      throw new ApiError(CODES.timeout, `${MAX_WAITING} schemas are waiting for their check. Try again.`);
    }
    this.waiting++;
    const outcome = this.last.then(() => this.runNow(job)).finally(() => this.waiting--);
    this.last = outcome.catch(() => undefined);
    return outcome;
  }

  async close(): Promise<void> {
    await this.last;
    await this.stop();
  }

  private async runNow(job: Job): Promise<Outcome> {
    const worker = (this.worker ??= startWorker());
    const signal = AbortSignal.timeout(this.timeLimitMs);
    try {
      worker.postMessage(job);
      const [outcome] = (await once(worker, "message", { signal })) as [Outcome];
      return outcome;
    } catch (error) {
      await this.stop();
      const isOutOfMemory = (error as NodeJS.ErrnoException).code === "ERR_WORKER_OUT_OF_MEMORY";
      if (!signal.aborted && !isOutOfMemory) throw error;
      const limit = isOutOfMemory ? `${MAX_HEAP_MB} MB` : `${this.timeLimitMs / 1000} s`;
      const fix = "Split the schema, delete old versions, or choose a level that is not transitive.";
      throw new ApiError(CODES.tooLarge, `Checking the schema takes more than the limit of ${limit}. ${fix}`);
    }
  }

  private async stop(): Promise<void> {
    const { worker } = this;
    this.worker = undefined;
    await worker?.terminate();
  }
}
