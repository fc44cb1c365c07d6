import { Bell } from "../waiting.js";

/** Work in the background, by key. */
export class Jobs {
  private readonly running = new Map<string, { readonly stop: AbortController; readonly ended: Promise<void> }>();

  /** Does nothing while the key's last work runs or pauses. `work` never rejects, and gives the pause that follows it. */
  start(key: string, work: (signal: AbortSignal) => Promise<number>): void {
    if (this.running.has(key)) return;
    const stop = new AbortController();
    const ended = work(stop.signal)
      .then((pause) => new Bell().wait(stop.signal, pause))
      .then(() => void this.running.delete(key));
    this.running.set(key, { stop, ended });
  }

  /** Stops those whose keys pass the test, and waits for them. */
  async stop(isOver: (key: string) => boolean): Promise<void> {
    const over = [...this.running].flatMap(([key, job]) => (isOver(key) ? job : []));
    for (const { stop } of over) stop.abort();
    await Promise.all(over.map(({ ended }) => ended));
  }
}
