import { subjectOf } from "../requests/parameters.js";
import type { Transactions } from "../transactions.js";
import { answerOf } from "./answers.js";
import { requireHolder } from "./entries.js";

const MAX_CACHED_LENGTH = 64 * 1024 * 1024;

/**
 * Caches the JSON responses to look-ups by id. A response names a version that holds the id, so any write may change
 * it, and each write changes the database's generation. A look-up therefore waits for a read of the generation that
 * began after it arrived. Concurrent look-ups share that read.
 */
export class IdCache {
  private readonly transactions: Transactions;
  private readonly bodies = new Map<string, string>();
  private length = 0;
  private generation: number | undefined;
  private running: Promise<unknown> = Promise.resolve();
  private next: Promise<void> | undefined;

  constructor(transactions: Transactions) {
    this.transactions = transactions;
  }

  async get(id: number, hint = ""): Promise<string> {
    await (this.next ??= this.refresh());
    const key = `${id} ${hint}`;
    return this.bodies.get(key) ?? this.load(key, id, subjectOf(hint));
  }

  private async refresh(): Promise<void> {
    await this.running;
    // Waiting lets the other requests of this turn of the event loop share the read.
    await new Promise(setImmediate);
    this.next = undefined;
    const reading = this.transactions.counters();
    this.running = reading.catch(() => undefined);
    const { generation } = await reading;
    if (generation === this.generation) return;
    this.generation = generation;
    this.bodies.clear();
    this.length = 0;
  }

  private async load(key: string, id: number, hint: string): Promise<string> {
    const { generation } = this;
    const entry = await this.transactions.read(({ tables }) => requireHolder(tables, id, hint));
    const body = JSON.stringify(answerOf(entry));
    if (generation !== this.generation || this.bodies.has(key)) return body;
    this.bodies.set(key, body);
    this.length += key.length + body.length;
    if (this.length > MAX_CACHED_LENGTH) this.dropOlderHalf();
    return body;
  }

  private dropOlderHalf(): void {
    for (const [key, body] of this.bodies) {
      if (this.length <= MAX_CACHED_LENGTH / 2) return;
      this.bodies.delete(key);
      this.length -= key.length + body.length;
    }
  }
}
