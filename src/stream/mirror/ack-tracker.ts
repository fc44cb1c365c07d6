import { isBytes } from "../../wire/values.js";

/** Orders tokens. Pass a comparator for offsets, or "sent" for opaque tokens, which count in the order of sending. */
export type TokenOrder<T> = ((a: T, b: T) => number) | "sent";

interface Send<T> {
  readonly token: T;
  readonly size: number;
  readonly sentAt: number;
  readonly sequence: number;
  isAcknowledged: boolean;
}

/** Copies a token that is bytes, since the caller may overwrite it. A Buffer's own `slice` would not copy. */
export function copyToken<T>(token: T): T {
  return isBytes(token) ? (Uint8Array.prototype.slice.call(token) as T) : token;
}

/** Returns a Map key that is equal for equal tokens. The prefixes keep bytes and text apart. */
function identityOf(token: unknown): unknown {
  if (typeof token === "string") return `s${token}`;
  if (!isBytes(token)) return token;
  return `b${Buffer.from(token.buffer, token.byteOffset, token.length).toString("latin1")}`;
}

/** A binary heap, with its least item on top. */
class Heap<T> {
  private readonly items: T[] = [];
  private readonly compare: (a: T, b: T) => number;

  constructor(compare: (a: T, b: T) => number) {
    this.compare = compare;
  }

  get top(): T | undefined {
    return this.items[0];
  }

  push(item: T): void {
    const { items, compare } = this;
    let index = items.length;
    while (index > 0 && compare(item, items[(index - 1) >> 1]!) < 0) {
      items[index] = items[(index - 1) >> 1]!;
      index = (index - 1) >> 1;
    }
    items[index] = item;
  }

  removeTop(): void {
    const { items, compare } = this;
    const last = items.pop()!;
    if (items.length === 0) return;
    let index = 0;
    for (let child = 1; child < items.length; child = 2 * index + 1) {
      if (child + 1 < items.length && compare(items[child + 1]!, items[child]!) < 0) child++;
      if (compare(last, items[child]!) <= 0) break;
      items[index] = items[child]!;
      index = child;
    }
    items[index] = last;
  }
}

/**
 * Tracks the sends of one source partition, and works out the checkpoint that is safe to commit. A send is held until
 * it and all earlier sends are acknowledged. The tracker does no I/O and reads no clock.
 */
export class AckTracker<T> {
  inFlight = 0;
  /** The total size of the held sends, including acknowledged ones that wait behind an unacknowledged one. */
  held = 0;
  private readonly order: TokenOrder<T>;
  private readonly sends: Heap<Send<T>>;
  /** Counts the held sends of each opaque token. */
  private readonly holders = new Map<unknown, number>();
  /**
   * The last two checkpoints, newest first. The older one is needed because a token that is sent again is not safe
   * until that send is acknowledged too.
   */
  private released: T[];
  private nextSequence = 0;

  constructor(order: TokenOrder<T>, checkpoint?: T) {
    this.order = order;
    this.sends = new Heap((a, b) => (order === "sent" ? 0 : order(a.token, b.token)) || a.sequence - b.sequence);
    this.released = checkpoint === undefined ? [] : [copyToken(checkpoint)];
  }

  get checkpoint(): T | undefined {
    return copyToken(this.released.find((token) => !this.isHeld(token)));
  }

  /** The unacknowledged send that holds the checkpoint back. */
  get oldest(): Send<T> | undefined {
    return this.sends.top;
  }

  add(token: T, size: number, sentAt: number): Send<T> {
    const own = copyToken(token);
    const send = { token: own, size, sentAt, sequence: this.nextSequence++, isAcknowledged: false };
    this.sends.push(send);
    this.count(own, 1);
    this.inFlight++;
    this.held += size;
    return send;
  }

  acknowledge(send: Send<T>): void {
    send.isAcknowledged = true;
    this.inFlight--;
    for (let first = this.sends.top; first?.isAcknowledged; first = this.sends.top) {
      this.sends.removeTop();
      this.count(first.token, -1);
      this.held -= first.size;
      if (!this.isHeld(first.token) && this.isNewer(first.token)) {
        this.released = [first.token, ...this.released.slice(0, 1)];
      }
    }
  }

  private count(token: T, change: number): void {
    if (this.order !== "sent") return;
    const identity = identityOf(token);
    const holders = (this.holders.get(identity) ?? 0) + change;
    if (holders > 0) this.holders.set(identity, holders);
    else this.holders.delete(identity);
  }

  private isHeld(token: T): boolean {
    if (this.order === "sent") return this.holders.has(identityOf(token));
    return this.sends.top !== undefined && this.order(token, this.sends.top.token) >= 0;
  }

  private isNewer(token: T): boolean {
    const [newest] = this.released;
    if (newest === undefined) return true;
    return this.order === "sent" ? identityOf(token) !== identityOf(newest) : this.order(token, newest) > 0;
  }
}
