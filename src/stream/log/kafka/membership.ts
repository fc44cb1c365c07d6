import { LogError } from "../../errors.js";
import { Bell } from "../../waiting.js";
import type { Committed, GroupListener, GroupMember } from "../log.js";
import { type Driver, type Member, PROBE_MS } from "./driver.js";
import { meaningOf } from "./errors.js";
import { GOODBYE_MS, type Patience, within } from "./link.js";
import type { Topics } from "./topics.js";

export interface Terms {
  readonly topic: string;
  readonly group: string;
  /** How long the group waits for a member that is silent, and for one that is letting go of its partitions. */
  readonly sessionMs: number;
  readonly rebalanceMs: number;
  readonly patience: Patience;
}

/** A place in a consumer group, whichever client speaks for it. It keeps the listener's calls in their promised order. */
export class Membership implements GroupMember {
  readonly terms: Terms;
  private readonly listener: GroupListener;
  private readonly stopped = new AbortController();
  private readonly member: Member;
  private readonly onEnd: () => void;
  /** Another object each time that partitions are dealt. */
  private held: ReadonlySet<number> | undefined;
  private commits: Promise<unknown> = Promise.resolve();
  private left: Promise<void> | undefined;
  private refusedLength = Infinity;

  constructor(terms: Terms, listener: GroupListener, driver: Driver, topics: Topics, onEnd: () => void) {
    this.terms = terms;
    this.listener = listener;
    this.onEnd = onEnd;
    this.member = driver.member(this);
    this.run(topics).catch((error: unknown) => this.fail(error));
  }

  get isHolding(): boolean {
    return this.held !== undefined;
  }

  assigned(partitions: readonly number[]): void {
    this.lost();
    if (this.left) return;
    this.held = new Set(partitions);
    this.listener.assigned(partitions.toSorted((a, b) => a - b));
  }

  /** Resolves once the listener has let go, and its commits have been answered. */
  async revoke(): Promise<void> {
    const { held } = this;
    if (!held || this.left) return;
    await this.listener.revoking();
    await this.commits;
    if (this.held === held) this.held = undefined;
  }

  lost(): void {
    if (!this.held) return;
    this.held = undefined;
    if (!this.left) this.listener.lost();
  }

  commit(offsets: ReadonlyMap<number, Committed>): Promise<boolean> {
    const { held } = this;
    if (!held || this.left || ![...offsets.keys()].every((partition) => held.has(partition))) {
      return Promise.resolve(false);
    }
    const given = new Map(offsets);
    const done = this.commits.then(() => given.size === 0 || this.store(given, () => this.held === held));
    this.commits = done.catch(() => undefined);
    return done;
  }

  leave(): Promise<void> {
    return (this.left ??= this.end());
  }

  fail(error: unknown): Promise<void> {
    if (this.left) return this.left;
    const left = this.leave();
    this.listener.failed(error);
    return left;
  }

  private async end(): Promise<void> {
    await within(this.commits, undefined, GOODBYE_MS).catch(() => undefined);
    this.held = undefined;
    this.stopped.abort();
    await this.member.leave();
    this.onEnd();
  }

  private async store(offsets: ReadonlyMap<number, Committed>, isHeld: () => boolean): Promise<boolean> {
    const kept = new Map(offsets);
    let longest = 0;
    for (const [partition, { offset, metadata }] of offsets) {
      if (metadata.length >= this.refusedLength) kept.set(partition, { offset, metadata: "" });
      else longest = Math.max(longest, metadata.length);
    }
    try {
      return await this.member.commit(kept, isHeld);
    } catch (error) {
      if (error instanceof LogError && error.code === "LOG_CLOSED") return false;
      if (meaningOf(error) !== "too-large" || longest === 0) throw error;
      // Where the whole commit is too large, halving finds the limit in few steps.
      this.refusedLength = Math.ceil(longest / 2);
      return this.store(offsets, isHeld);
    }
  }

  private async run(topics: Topics): Promise<void> {
    const stop = this.stopped.signal;
    const id = await topics.identify(this.terms.topic);
    if (stop.aborted) return;
    this.member.stay(stop).catch((error: unknown) => this.fail(error));
    for (;;) {
      await new Bell().wait(stop, PROBE_MS);
      if (stop.aborted as boolean) return;
      await topics.identify(this.terms.topic, id);
    }
  }
}
