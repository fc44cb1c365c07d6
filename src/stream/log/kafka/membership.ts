import { isLogError } from "../../errors.js";
import { delay, waitFor } from "../../waiting.js";
import type { Committed, GroupListener, GroupMember } from "../log.js";
import { CLOSE_TIMEOUT_MILLIS } from "./connection.js";
import { type Driver, type GroupSettings, type Member, type MemberHost, TOPIC_CHECK_MILLIS } from "./driver.js";
import { errorKind } from "./errors.js";
import type { Topics } from "./topics.js";

/** A member of a Kafka group, through any driver. It calls its listener in the order that GroupListener promises. */
export class KafkaMembership implements GroupMember, MemberHost {
  readonly groupSettings: GroupSettings;
  private readonly listener: GroupListener;
  private readonly stopped = new AbortController();
  private readonly member: Member;
  private readonly onEnd: () => void;
  /** The partitions that it owns. Each assignment makes a new Set, so identity shows whether there was a rebalance. */
  private held: ReadonlySet<number> | undefined;
  private commits: Promise<unknown> = Promise.resolve();
  private leaving: Promise<void> | undefined;
  /** Metadata of this length or more is left out of commits, because the broker has refused it as too large. */
  private refusedLength = Infinity;

  constructor(
    groupSettings: GroupSettings,
    listener: GroupListener,
    driver: Driver,
    topics: Topics,
    onEnd: () => void,
  ) {
    this.groupSettings = groupSettings;
    this.listener = listener;
    this.onEnd = onEnd;
    this.member = driver.member(this);
    this.run(topics).catch((error: unknown) => this.fail(error));
  }

  get hasAssignment(): boolean {
    return this.held !== undefined;
  }

  assigned(partitions: readonly number[]): void {
    this.lost();
    if (this.leaving) return;
    this.held = new Set(partitions);
    this.listener.assigned(partitions.toSorted((a, b) => a - b));
  }

  async revoke(): Promise<void> {
    const { held } = this;
    if (!held || this.leaving) return;
    await this.listener.revoking();
    await this.commits;
    if (this.held === held) this.held = undefined;
  }

  lost(): void {
    if (!this.held) return;
    this.held = undefined;
    if (!this.leaving) this.listener.lost();
  }

  commit(offsets: ReadonlyMap<number, Committed>): Promise<boolean> {
    const { held } = this;
    if (!held || this.leaving || ![...offsets.keys()].every((partition) => held.has(partition))) {
      return Promise.resolve(false);
    }
    const given = new Map(offsets);
    const done = this.commits.then(() => given.size === 0 || this.store(given, () => this.held === held));
    this.commits = done.catch(() => undefined);
    return done;
  }

  leave(): Promise<void> {
    return (this.leaving ??= this.end());
  }

  fail(error: unknown): Promise<void> {
    if (this.leaving) return this.leaving;
    const leaving = this.leave();
    this.listener.failed(error);
    return leaving;
  }

  private async end(): Promise<void> {
    await waitFor(this.commits, { timeoutMillis: CLOSE_TIMEOUT_MILLIS }).catch(() => undefined);
    this.held = undefined;
    this.stopped.abort();
    await this.member.leave();
    this.onEnd();
  }

  private async store(offsets: ReadonlyMap<number, Committed>, isHeld: () => boolean): Promise<boolean> {
    const trimmed = new Map(offsets);
    let longest = 0;
    for (const [partition, { offset, metadata }] of offsets) {
      if (metadata.length >= this.refusedLength) trimmed.set(partition, { offset, metadata: "" });
      else longest = Math.max(longest, metadata.length);
    }
    try {
      return await this.member.commit(trimmed, isHeld);
    } catch (error) {
      if (isLogError(error, "LOG_CLOSED")) return false;
      if (errorKind(error) !== "too-large" || longest === 0) throw error;
      // The limit may be on the whole commit, and halving the length finds it in a few steps.
      this.refusedLength = Math.ceil(longest / 2);
      return this.store(offsets, isHeld);
    }
  }

  /** Keeps the member in its group, and fails once the topic is deleted. */
  private async run(topics: Topics): Promise<void> {
    const stop = this.stopped.signal;
    const id = await topics.identify(this.groupSettings.topic);
    if (stop.aborted) return;
    this.member.run(stop).catch((error: unknown) => this.fail(error));
    for (;;) {
      await delay(TOPIC_CHECK_MILLIS, stop);
      if (stop.aborted as boolean) return;
      await topics.identify(this.groupSettings.topic, id);
    }
  }
}
