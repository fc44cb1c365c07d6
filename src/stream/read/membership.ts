// A consumer's time in its group: taking the partitions that it is dealt, committing, and letting them go.
import type { Extent, GroupListener, GroupMember, Log } from "../log/log.js";
import { Bell } from "../waiting.js";
import type { Positions } from "./positions.js";

/** From being dealt a share to letting it go. */
interface Turn {
  readonly share: readonly number[];
  /** The group's offsets, once the consumer has taken the share. */
  committed?: Map<number, number>;
  isTaken: boolean;
  isOver: boolean;
  /** Tells the group that the share is free. Absent where it was lost, and so nothing may be committed. */
  release?: (() => void) | undefined;
}

export interface MembershipOptions {
  readonly log: Log;
  readonly topic: string;
  readonly group: string;
  readonly commitMillis: number;
  readonly positions: Positions<unknown>;
  /** The consumer is to stop reading, and to call `resume` or `leave`. */
  readonly interrupt: () => void;
}

export class Membership implements GroupListener {
  private readonly options: MembershipOptions;
  private readonly member: GroupMember;
  private readonly timer: NodeJS.Timeout;
  private readonly changed = new Bell();
  /** The latest, and the one that `positions` stands for. */
  private dealt: Turn | undefined;
  private taken: Turn | undefined;
  private failure: { readonly error: unknown } | undefined;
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

  assigned(share: readonly number[]): void {
    this.dealt = { share, isTaken: false, isOver: false };
    this.changed.ring();
    this.options.interrupt();
  }

  revoking(): Promise<void> {
    const turn = this.dealt!;
    turn.isOver = true;
    this.options.interrupt();
    return turn.isTaken ? new Promise((resolve) => (turn.release = resolve)) : Promise.resolve();
  }

  lost(): void {
    if (!this.dealt) return;
    if (this.dealt === this.taken) this.warnOfLoss();
    this.dealt.release?.();
    Object.assign(this.dealt, { isOver: true, release: undefined });
    this.options.interrupt();
  }

  readonly failed = (error: unknown): void => {
    this.failure ??= { error };
    this.changed.ring();
    this.options.interrupt();
  };

  /**
   * Call it while no record is being handled. It lets go of a share that is wanted back, and waits for the next.
   * Resolves with that one where it is new. On `signal` it resolves at once.
   */
  async resume(look: () => Promise<readonly Extent[]>, signal: AbortSignal): Promise<readonly number[] | undefined> {
    const { log, topic, group, positions } = this.options;
    await this.release();
    while (!signal.aborted && !this.failure && (!this.dealt || this.dealt.isOver)) await this.changed.wait(signal);
    if (this.failure) throw this.failure.error;
    const turn = this.dealt;
    if (signal.aborted || !turn || turn === this.taken) return undefined;
    turn.isTaken = true;
    this.taken = turn;
    const [committed, extents] = await Promise.all([log.committed(topic, group), look()]);
    positions.take(turn.share, committed);
    turn.committed = new Map(Array.from(committed, ([partition, { offset }]) => [partition, offset]));
    // A start that the topic lacks is not to become the group's.
    for (const [partition, offset] of positions.offsets()) {
      const { start, end } = extents[partition]!;
      if (offset < start || offset > end) turn.committed.set(partition, offset);
    }
    // At once, or a member that joins later would take its own "end" for the start.
    await this.commit();
    return turn.share;
  }

  /** Whether the consumer may read the share that it has taken. */
  get isCurrent(): boolean {
    return this.taken?.committed !== undefined && !this.taken.isOver && !this.failure;
  }

  /** Commits the records that are done. Resolves with false where the share has moved first. */
  commit(): Promise<boolean> {
    const result = this.commits.then(async () => {
      const { taken: turn, options } = this;
      const known = turn?.committed;
      if (!known) return true;
      const moved = [...options.positions.offsets()].filter(([partition, offset]) => known.get(partition) !== offset);
      if (moved.length === 0) return true;
      if (turn.isOver && !turn.release) return false;
      const offsets = new Map(moved.map(([partition]) => [partition, options.positions.committed(partition)]));
      if (!(await this.member.commit(offsets))) return false;
      for (const [partition, { offset }] of offsets) known.set(partition, offset);
      return true;
    });
    this.commits = result.catch(() => undefined);
    return result;
  }

  /** It commits nothing, and never rejects. */
  async leave(): Promise<void> {
    clearInterval(this.timer);
    await this.commits;
    this.dealt?.release?.();
    await this.member.leave();
  }

  /** A handler that always blocks for too long would otherwise repeat its record for ever, in silence. */
  private warnOfLoss(): void {
    const { topic, group } = this.options;
    const effect = "so the records since its last commit will be handled again";
    const causes = "The log was out of reach, or a handler blocked the process for longer than session.timeout.ms.";
    process.emitWarning(`A consumer of ${topic} has lost its place in the group ${group}, ${effect}. ${causes}`);
  }

  private async release(): Promise<void> {
    const turn = this.taken;
    if (!turn?.release) return;
    const { release } = turn;
    await this.commit();
    turn.release = undefined;
    release();
  }
}
