import { requireWholeNumber } from "../../data/container/limits.js";
import { Bell } from "../waiting.js";
import { ownToken, type TokenOrder, Tracker } from "./ack-tracker.js";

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

interface Lane<T> {
  readonly tracker: Tracker<T>;
  unsettled: number;
  paused: boolean;
  failure?: { readonly error: unknown };
}

/** Sends without ever flushing, and knows for each source partition how far it is safe to commit. */
export class FlushlessProducer<M, T, P = number> {
  private readonly options: FlushlessOptions<M, T, P>;
  private readonly pauseAt: number;
  private readonly resumeAt: number;
  private readonly lanes = new Map<P, Lane<T>>();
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
    let lane = this.lanes.get(partition);
    lane ??= this.openLane(partition);
    if (lane.failure) throw lane.failure.error;
    const sent = lane.tracker.add(token, sizeOf ? requireWholeNumber("sizeOf()", sizeOf(message), 0) : 1, Date.now());
    const deliver = async (): Promise<void> => {
      try {
        await send(message, partition);
        lane.tracker.acknowledge(sent);
        if (this.lanes.get(partition) === lane && lane.tracker.held <= this.resumeAt) this.resume(partition, lane);
      } catch (error) {
        this.fail(partition, lane, error);
      } finally {
        if (--lane.unsettled === 0) this.changed.ring();
      }
    };
    lane.unsettled++;
    void deliver();
    if (lane.paused || lane.tracker.held < this.pauseAt || this.lanes.get(partition) !== lane) return;
    lane.paused = true;
    onPause?.(partition);
  }

  /** For a source that cannot pause: resolves once the partition is not paused. Rejects with its failure. */
  async whenRoom(partition: P): Promise<void> {
    for (let lane = this.lanes.get(partition); lane; lane = this.lanes.get(partition)) {
      if (lane.failure) throw lane.failure.error;
      if (!lane.paused) return;
      await this.changed.wait();
    }
  }

  /** Of each partition that has one. */
  checkpoints(): Map<P, T> {
    const safe = new Map<P, T>();
    for (const [partition, { tracker }] of this.lanes) {
      const { checkpoint } = tracker;
      if (checkpoint !== undefined) safe.set(partition, checkpoint);
    }
    return safe;
  }

  status(partition: P): FlushlessStatus<T> {
    const lane = this.lanes.get(partition);
    const { inFlight = 0, held = 0, checkpoint, oldest: first } = lane?.tracker ?? {};
    const oldest = first && { token: ownToken(first.token), ageMillis: Math.max(0, Date.now() - first.sentAt) };
    return { inFlight, held, paused: lane?.paused ?? false, checkpoint, oldest };
  }

  /** Forgets the partition's failure and its sends, however they end. Gives the checkpoint to send again from after. */
  rewind(partition: P): T | undefined {
    const old = this.lanes.get(partition);
    if (!old) return undefined;
    const { checkpoint } = old.tracker;
    this.openLane(partition, checkpoint);
    this.changed.ring();
    this.resume(partition, old);
    return checkpoint;
  }

  /** For the end of the work: waits until every send has settled, and then rejects if a partition has failed. */
  async drain(): Promise<void> {
    while ([...this.lanes.values()].some(({ unsettled }) => unsettled > 0)) await this.changed.wait();
    for (const { failure } of this.lanes.values()) if (failure) throw failure.error;
  }

  private openLane(partition: P, checkpoint?: T): Lane<T> {
    const lane = { tracker: new Tracker(this.options.order, checkpoint), unsettled: 0, paused: false };
    this.lanes.set(partition, lane);
    return lane;
  }

  private resume(partition: P, lane: Lane<T>): void {
    if (!lane.paused) return;
    lane.paused = false;
    this.changed.ring();
    this.options.onResume?.(partition);
  }

  private fail(partition: P, lane: Lane<T>, error: unknown): void {
    if (lane.failure || this.lanes.get(partition) !== lane) return;
    lane.failure = { error };
    this.changed.ring();
    try {
      this.options.onFailure?.(partition, error);
    } catch (thrown) {
      // Nobody awaits this call, so the next one reports it.
      lane.failure = { error: thrown };
    }
  }
}
