import { requireWholeNumber } from "../../data/container/limits.js";
import { Bell } from "../waiting.js";
import { copyToken, type TokenOrder, AckTracker } from "./ack-tracker.js";

export interface FlushlessOptions<M, T, P = number> {
  /** Resolves once the destination has acknowledged the message. Sends may settle in any order. */
  readonly send: (message: M, partition: P) => PromiseLike<unknown>;
  readonly order: TokenOrder<T>;
  /** Default 5,000. A partition pauses once it holds this much, in flight or acknowledged behind a gap. */
  readonly pauseAt?: number | undefined;
  /** Default: half of `pauseAt`. A paused partition resumes once it holds no more than this. */
  readonly resumeAt?: number | undefined;
  /** What a message counts for, as a whole number: its bytes, for example. Default: 1. */
  readonly sizeOf?: ((message: M) => number) | undefined;
  readonly onPause?: ((partition: P) => void) | undefined;
  readonly onResume?: ((partition: P) => void) | undefined;
  /** Told of a partition's first failure. It takes no more until it is rewound. */
  readonly onFailure?: ((partition: P, error: unknown) => void) | undefined;
}

export interface FlushlessStatus<T> {
  /** Sends that are not acknowledged, failed ones included. */
  readonly inFlight: number;
  /** What counts towards `pauseAt`. */
  readonly held: number;
  readonly paused: boolean;
  /** All that was sent up to and with this token is acknowledged. */
  readonly checkpoint: T | undefined;
  /** The unacknowledged send that holds the checkpoint back. */
  readonly oldest: { readonly token: T; readonly ageMillis: number } | undefined;
}

interface PartitionSends<T> {
  readonly tracker: AckTracker<T>;
  unsettled: number;
  paused: boolean;
  failure?: { readonly error: unknown };
}

/** Sends without ever flushing, and knows for each source partition how far it is safe to commit. */
export class FlushlessProducer<M, T, P = number> {
  private readonly options: FlushlessOptions<M, T, P>;
  private readonly pauseAt: number;
  private readonly resumeAt: number;
  private readonly partitions = new Map<P, PartitionSends<T>>();
  private readonly changed = new Bell();

  constructor(options: FlushlessOptions<M, T, P>) {
    const { order, pauseAt = 5000, resumeAt = Math.floor(requireWholeNumber("pauseAt", pauseAt, 1) / 2) } = options;
    if (typeof order !== "function" && (order as unknown) !== "sent") {
      throw new TypeError('order is a function that compares two tokens, or "sent" for opaque tokens.');
    }
    this.options = options;
    this.resumeAt = requireWholeNumber("resumeAt", resumeAt, 0);
    this.pauseAt = requireWholeNumber("pauseAt", pauseAt, resumeAt + 1);
  }

  /** `token` is the message's place in the source. Throws the partition's failure, if it has one. */
  send(partition: P, token: T, message: M): void {
    const { send, sizeOf, onPause } = this.options;
    let state = this.partitions.get(partition);
    state ??= this.openPartition(partition);
    if (state.failure) throw state.failure.error;
    const sent = state.tracker.add(token, sizeOf ? requireWholeNumber("sizeOf()", sizeOf(message), 0) : 1, Date.now());
    const deliver = async (): Promise<void> => {
      try {
        await send(message, partition);
        state.tracker.acknowledge(sent);
        if (this.partitions.get(partition) === state && state.tracker.held <= this.resumeAt)
          this.resume(partition, state);
      } catch (error) {
        this.fail(partition, state, error);
      } finally {
        if (--state.unsettled === 0) this.changed.ring();
      }
    };
    state.unsettled++;
    void deliver();
    if (state.paused || state.tracker.held < this.pauseAt || this.partitions.get(partition) !== state) return;
    state.paused = true;
    onPause?.(partition);
  }

  /** For a source that cannot pause: resolves once the partition is not paused. Rejects with its failure. */
  async whenRoom(partition: P): Promise<void> {
    for (let state = this.partitions.get(partition); state; state = this.partitions.get(partition)) {
      if (state.failure) throw state.failure.error;
      if (!state.paused) return;
      await this.changed.wait();
    }
  }

  /** Of each partition that has one. */
  checkpoints(): Map<P, T> {
    const safe = new Map<P, T>();
    for (const [partition, { tracker }] of this.partitions) {
      const { checkpoint } = tracker;
      if (checkpoint !== undefined) safe.set(partition, checkpoint);
    }
    return safe;
  }

  status(partition: P): FlushlessStatus<T> {
    const state = this.partitions.get(partition);
    const { inFlight = 0, held = 0, checkpoint, oldest: first } = state?.tracker ?? {};
    const oldest = first && { token: copyToken(first.token), ageMillis: Math.max(0, Date.now() - first.sentAt) };
    return { inFlight, held, paused: state?.paused ?? false, checkpoint, oldest };
  }

  /** Forgets the partition's failure and its sends, however they end. Gives the checkpoint to send again from after. */
  rewind(partition: P): T | undefined {
    const old = this.partitions.get(partition);
    if (!old) return undefined;
    const { checkpoint } = old.tracker;
    this.openPartition(partition, checkpoint);
    this.changed.ring();
    this.resume(partition, old);
    return checkpoint;
  }

  /** For the end of the work: waits until every send has settled, and then rejects if a partition has failed. */
  async drain(): Promise<void> {
    while ([...this.partitions.values()].some(({ unsettled }) => unsettled > 0)) await this.changed.wait();
    for (const { failure } of this.partitions.values()) if (failure) throw failure.error;
  }

  private openPartition(partition: P, checkpoint?: T): PartitionSends<T> {
    const state = { tracker: new AckTracker(this.options.order, checkpoint), unsettled: 0, paused: false };
    this.partitions.set(partition, state);
    return state;
  }

  private resume(partition: P, state: PartitionSends<T>): void {
    if (!state.paused) return;
    state.paused = false;
    this.changed.ring();
    this.options.onResume?.(partition);
  }

  private fail(partition: P, state: PartitionSends<T>, error: unknown): void {
    if (state.failure || this.partitions.get(partition) !== state) return;
    state.failure = { error };
    this.changed.ring();
    try {
      this.options.onFailure?.(partition, error);
    } catch (thrown) {
      // Nobody awaits this call, so the next one reports it.
      state.failure = { error: thrown };
    }
  }
}
