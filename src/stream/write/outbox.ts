import { requireWholeNumber } from "../../data/container/limits.js";
import { DEFAULT_MAX_BUFFERED_BYTES } from "../arguments.js";
import type { EventListener } from "../events.js";
import type { Log, Message } from "../log/log.js";

const BATCH_BYTES = 512 * 1024;
/** Each message counts as this much more than its bytes, so that the buffer's limit also bounds tiny messages. */
const MESSAGE_WEIGHT = 256;

interface Queue {
  readonly messages: Message[];
  bytes: number;
}

interface Waiter {
  readonly isDone: () => boolean;
  readonly resolve: () => void;
  readonly reject: (reason: unknown) => void;
}

export interface OutboxOptions {
  readonly maxBufferedBytes?: number | undefined;
  /** Once it aborts, nothing more is sent, and every call fails with its reason. */
  readonly signal?: AbortSignal | undefined;
  readonly onEvent?: EventListener | undefined;
  /** Is called with the first failure, for an owner that does not wait for `flush`. */
  readonly onFailure?: ((error: unknown) => void) | undefined;
}

function weightOf({ messages, bytes }: Queue): number {
  return bytes + messages.length * MESSAGE_WEIGHT;
}

/**
 * A writer's send buffer. It batches messages into appends, and tracks them until the log acknowledges them. After the
 * first failure it sends nothing more.
 */
export class Outbox {
  private readonly log: Pick<Log, "append">;
  private readonly topic: string;
  private readonly maxBufferedBytes: number;
  private readonly options: OutboxOptions;
  private queues = new Map<number, Queue>();
  private queuedBytes = 0;
  /** The memory that queued and unacknowledged messages are estimated to take. */
  private weight = 0;
  /** The numbers of the unacknowledged appends. A Set keeps its order, so the first is the oldest. */
  private readonly inFlight = new Set<number>();
  private appendCount = 0;
  private timer: NodeJS.Immediate | undefined;
  private waiters: Waiter[] = [];
  private failure: { readonly reason: unknown } | undefined;

  constructor(log: Pick<Log, "append">, topic: string, options: OutboxOptions) {
    const { maxBufferedBytes = DEFAULT_MAX_BUFFERED_BYTES, signal } = options;
    this.log = log;
    this.topic = topic;
    this.maxBufferedBytes = requireWholeNumber("maxBufferedBytes", maxBufferedBytes, 1);
    this.options = options;
    signal?.throwIfAborted();
    signal?.addEventListener("abort", this.onAbort);
  }

  get isFull(): boolean {
    return this.weight >= this.maxBufferedBytes;
  }

  throwIfFailed(): void {
    if (this.failure) throw this.failure.reason;
  }

  add(partition: number, message: Message, bytes: number): void {
    let queue = this.queues.get(partition);
    if (!queue) this.queues.set(partition, (queue = { messages: [], bytes: 0 }));
    queue.messages.push(message);
    queue.bytes += bytes;
    this.queuedBytes += bytes;
    this.weight += bytes + MESSAGE_WEIGHT;
    if (this.queuedBytes >= BATCH_BYTES) this.send();
    else this.timer ??= setImmediate(this.send);
  }

  whenRoom(): Promise<void> {
    return this.when(() => !this.isFull);
  }

  /** Resolves once every message added before the call is acknowledged. It does not wait for later ones. */
  flush(): Promise<void> {
    this.send();
    const count = this.appendCount;
    return this.when(() => (this.inFlight.values().next().value ?? count) >= count);
  }

  /** Stops listening to the signal, which may outlive the writer. */
  dispose(): void {
    this.options.signal?.removeEventListener("abort", this.onAbort);
  }

  private readonly onAbort = (): void => {
    this.fail(this.options.signal!.reason);
  };

  /** Drops the queued messages, since sending them after a failed append would leave a gap. */
  private fail(reason: unknown): void {
    if (!this.failure) this.options.onFailure?.(reason);
    this.failure ??= { reason };
    this.queues.clear();
    this.wake();
  }

  private readonly send = (): void => {
    clearImmediate(this.timer);
    this.timer = undefined;
    const queues = this.queues;
    this.queues = new Map();
    this.queuedBytes = 0;
    for (const [partition, queue] of queues) void this.append(partition, queue);
  };

  private async append(partition: number, queue: Queue): Promise<void> {
    const number = this.appendCount++;
    this.inFlight.add(number);
    try {
      await this.log.append(this.topic, partition, queue.messages);
      this.inFlight.delete(number);
      this.weight -= weightOf(queue);
      const { messages, bytes } = queue;
      this.options.onEvent?.({ type: "written", topic: this.topic, partition, messages: messages.length, bytes });
      this.wake();
    } catch (error) {
      this.fail(error);
    }
  }

  private when(isDone: () => boolean): Promise<void> {
    return new Promise((resolve, reject) => {
      const waiter = { isDone, resolve, reject };
      if (!this.settle(waiter)) this.waiters.push(waiter);
    });
  }

  /** Resolves or rejects the waiter if its time has come, and tells whether it did. */
  private settle({ isDone, resolve, reject }: Waiter): boolean {
    if (this.failure) reject(this.failure.reason);
    else if (isDone()) resolve();
    else return false;
    return true;
  }

  private wake(): void {
    this.waiters = this.waiters.filter((waiter) => !this.settle(waiter));
  }
}
