// A consumer's membership of its group: it takes the partitions that it is assigned, commits, and gives them back.
import type { Extent, GroupListener, GroupMember, Log } from "../log/log.js";
import { Condition } from "../waiting.js";
import type { Positions } from "./positions.js";

/** One assignment of partitions, from when the group makes it until the consumer gives it back. */
interface Assignment {
  readonly partitions: readonly number[];
  /** The group's committed offsets. They are loaded once the consumer has taken the assignment. */
  committed?: Map<number, number>;
  isTaken: boolean;
  /** This is true once the assignment is being revoked, or has been lost. */
  isOver: boolean;
  /** Tells the group that the partitions are free. It is set only during a revocation, which still allows commits. */
  release?: (() => void) | undefined;
}

interface MembershipOptions {
  readonly log: Log;
  readonly topic: string;
  readonly group: string;
  readonly commitMillis: number;
  readonly positions: Positions<unknown>;
  /** Tells the consumer to stop reading, and to call `awaitAssignment` or `leave`. */
  readonly interrupt: () => void;
}

export class Membership implements GroupListener {
  private readonly options: MembershipOptions;
  private readonly member: GroupMember;
  private readonly timer: NodeJS.Timeout;
  private readonly changed = new Condition();
  /** The group's latest assignment. */
  private latest: Assignment | undefined;
  /** The assignment that `positions` reflects, which may be an earlier one. */
  private taken: Assignment | undefined;
  private failure: { readonly error: unknown } | undefined;
  /** Commits are chained on this promise, so that they run in order. */
  private commits: Promise<unknown> = Promise.resolve();
  private isCommitting = false;

  constructor(options: MembershipOptions) {
    this.options = options;
    this.member = options.log.subscribe(options.topic, options.group, this);
    this.timer = setInterval(() => {
      if (this.isCommitting) return;
      this.isCommitting = true;
      this.commit().then(() => (this.isCommitting = false), this.failed);
    }, options.commitMillis).unref();
  }

  assigned(partitions: readonly number[]): void {
    this.latest = { partitions, isTaken: false, isOver: false };
    this.changed.notifyAll();
    this.options.interrupt();
  }

  revoking(): Promise<void> {
    const assignment = this.latest!;
    assignment.isOver = true;
    this.options.interrupt();
    return assignment.isTaken ? new Promise((resolve) => (assignment.release = resolve)) : Promise.resolve();
  }

  lost(): void {
    if (!this.latest) return;
    if (this.latest === this.taken) this.warnOfLoss();
    this.latest.release?.();
    this.latest.isOver = true;
    this.latest.release = undefined;
    this.options.interrupt();
  }

  readonly failed = (error: unknown): void => {
    this.failure ??= { error };
    this.changed.notifyAll();
    this.options.interrupt();
  };

  /**
   * Gives back an assignment that is being revoked, and waits until the consumer has one. It resolves with the
   * partitions if the assignment is new, and at once if `signal` aborts. Call it only while no record is being handled.
   */
  async awaitAssignment(
    refreshTopic: () => Promise<readonly Extent[]>,
    signal: AbortSignal,
  ): Promise<readonly number[] | undefined> {
    const { log, topic, group, positions } = this.options;
    await this.release();
    while (!signal.aborted && !this.failure && (!this.latest || this.latest.isOver)) await this.changed.wait(signal);
    if (this.failure) throw this.failure.error;
    const assignment = this.latest;
    if (signal.aborted || !assignment || assignment === this.taken) return undefined;
    assignment.isTaken = true;
    this.taken = assignment;
    const [committed, extents] = await Promise.all([log.committed(topic, group), refreshTopic()]);
    positions.assign(assignment.partitions, committed);
    assignment.committed = new Map(Array.from(committed, ([partition, { offset }]) => [partition, offset]));
    // A starting offset outside the partition is marked as committed, so that it is never sent to the group.
    for (const [partition, offset] of positions.offsets()) {
      const { start, end } = extents[partition]!;
      if (offset < start || offset > end) assignment.committed.set(partition, offset);
    }
    // The starting offsets are committed at once, or a later member with `from: "end"` would start at a later end.
    await this.commit();
    return assignment.partitions;
  }

  /** Tells whether the consumer may read the partitions that it has taken. */
  get mayRead(): boolean {
    return this.taken?.committed !== undefined && !this.taken.isOver && !this.failure;
  }

  /** Commits the records that are done. It resolves with false if the partitions have moved to another member. */
  commit(): Promise<boolean> {
    const result = this.commits.then(async () => {
      const { taken: assignment, options } = this;
      const known = assignment?.committed;
      if (!known) return true;
      const moved = [...options.positions.offsets()].filter(([partition, offset]) => known.get(partition) !== offset);
      if (moved.length === 0) return true;
      if (assignment.isOver && !assignment.release) return false;
      const offsets = new Map(moved.map(([partition]) => [partition, options.positions.committed(partition)]));
      if (!(await this.member.commit(offsets))) return false;
      for (const [partition, { offset }] of offsets) known.set(partition, offset);
      return true;
    });
    this.commits = result.catch(() => undefined);
    return result;
  }

  /** Leaves the group without committing. It never rejects. */
  async leave(): Promise<void> {
    clearInterval(this.timer);
    await this.commits;
    this.latest?.release?.();
    await this.member.leave();
  }

  /** Without this warning, a handler that always blocks for too long would silently repeat its record for ever. */
  private warnOfLoss(): void {
    const { topic, group } = this.options;
    const effect = "so the records since its last commit will be handled again";
    const causes = "The log was out of reach, or a handler blocked the process for longer than session.timeout.ms.";
    process.emitWarning(`A consumer of ${topic} has lost its place in the group ${group}, ${effect}. ${causes}`);
  }

  private async release(): Promise<void> {
    const assignment = this.taken;
    if (!assignment?.release) return;
    const { release } = assignment;
    await this.commit();
    assignment.release = undefined;
    release();
  }
}
