import { Bell } from "../waiting.js";

/**
 * A member's shares, as `join` yields them. A membership keeps itself alive in the background and reports here, so
 * it does not depend on how soon its owner asks for the next share.
 */
export class Shares {
  private readonly bell = new Bell();
  private latest: readonly number[] | undefined;
  private lost = false;
  private failure: { error: unknown } | undefined;

  set(share: readonly number[]): void {
    this.latest = share;
    this.bell.ring();
  }

  /** Others may have held the share meanwhile. An empty one is yielded next, even if the same comes back. */
  lose(): void {
    this.lost = true;
    this.set([]);
  }

  fail(error: unknown): void {
    this.failure ??= { error };
    this.bell.ring();
  }

  /** `refresh` runs before each look, so that a share that went stale while nobody asked is not yielded. */
  async *changes(stop: AbortSignal, refresh?: () => void): AsyncGenerator<readonly number[]> {
    let given: readonly number[] | undefined;
    for (;;) {
      if (!stop.aborted) refresh?.();
      if (stop.aborted) return;
      if (this.failure) throw this.failure.error;
      const share = this.lost && given?.length ? [] : this.latest;
      this.lost = false;
      if (share && share.join() !== given?.join()) yield (given = share);
      else await this.bell.wait(stop);
    }
  }
}
