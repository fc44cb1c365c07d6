import { requireWholeNumber } from "../../data/container/limits.js";
import { Condition } from "../waiting.js";
import { AckTracker, copyToken, type TokenOrder } from "./ack-tracker.js";

export interface FlushlessOptions<M, T, P = number> {
  /** Sends a message, and resolves once the destination has acknowledged it. Sends may settle in any order. */
  readonly send: (message: M, partition: P) => PromiseLike<unknown>;
  readonly order: TokenOrder<T>;
  /**
   * Default 5,000. A partition pauses once it holds this much, as `sizeOf` measures it. A message is held until it and
   * all earlier messages are acknowledged.
   */
  readonly pauseAt?: number | undefined;
  /** Default: half of `pauseAt`. A paused partition resumes once it holds no more than this. */
  readonly resumeAt?: number | undefined;
  /** Returns a message's size as a whole number, such as its length in bytes. By default each message counts as 1. */
  readonly sizeOf?: ((message: M) => number) | undefined;
  readonly onPause?: ((partition: P) => void) | undefined;
  readonly onResume?: ((partition: P) => void) | undefined;
  /** Called on a partition's first failure. The partition then refuses sends until it is rewound. */
  readonly onFailure?: ((partition: P, error: unknown) => void) | undefined;
}

export interface FlushlessStatus<T> {
  /** The number of sends that are not acknowledged, including failed ones. */
  readonly inFlight: number;
  /** The size of the held messages, which is compared with `pauseAt`. */
  readonly held: number;
  readonly paused: boolean;
  /** The last safe token: every send up to and including it is acknowledged. */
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
  private readonly changed = new Condition();

  constructor(options: FlushlessOptions<M, T, P>) {
    const { order, pauseAt = 5000, resumeAt = Math.floor(requireWholeNumber("pauseAt", pauseAt, 1) / 2) } = options;
    if (typeof order !== "function" && (order as unknown) !== "sent") {
      throw new TypeError('order is a function that compares two tokens, or "sent" for opaque tokens.');
    }
    this.options = options;
    this.resumeAt = requireWholeNumber("resumeAt", resumeAt, 0);
    this.pauseAt = requireWholeNumber("pauseAt", pauseAt, resumeAt + 1);
  }

  /** Sends a message. `token` is its position in the source. Throws if an earlier send of the partition has failed. */
  send(partition: P, token: T, message: M): void {
    const { send, sizeOf, onPause } = this.options;
    const state = this.partitions.get(partition) ?? this.openPartition(partition);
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
        if (--state.unsettled === 0) this.changed.notifyAll();
      }
    };
    state.unsettled++;
    void deliver();
    if (state.paused || state.tracker.held < this.pauseAt || this.partitions.get(partition) !== state) return;
    state.paused = true;
    onPause?.(partition);
  }

  /**
   * Resolves once the partition is not paused, and rejects if it has failed. Use it with a source that cannot pause.
   */
  async whenRoom(partition: P): Promise<void> {
    for (let state = this.partitions.get(partition); state; state = this.partitions.get(partition)) {
      if (state.failure) throw state.failure.error;
      if (!state.paused) return;
      await this.changed.wait();
    }
  }

  /** Returns the last safe token of each partition that has one. */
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

  /**
   * Clears the partition's failure and forgets its outstanding sends. Returns the checkpoint after which to send again.
   */
  rewind(partition: P): T | undefined {
    const old = this.partitions.get(partition);
    if (!old) return undefined;
    const { checkpoint } = old.tracker;
    this.openPartition(partition, checkpoint);
    this.changed.notifyAll();
    this.resume(partition, old);
    return checkpoint;
  }

  /** Waits until every send has settled, and then rejects if a partition has failed. Call it when the source ends. */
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
    this.changed.notifyAll();
    this.options.onResume?.(partition);
  }

  private fail(partition: P, state: PartitionSends<T>, error: unknown): void {
    if (state.failure || this.partitions.get(partition) !== state) return;
    state.failure = { error };
    this.changed.notifyAll();
    try {
      this.options.onFailure?.(partition, error);
    } catch (thrown) {
      // Nobody awaits this call, so the listener's error is thrown by the partition's next call.
      state.failure = { error: thrown };
    }
  }
}
