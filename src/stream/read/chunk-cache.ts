import { MAX_VALUE_BYTES } from "../arguments.js";

const DEFAULT_LIMIT = 64 * 2 ** 20;

interface PartialValue {
  readonly chunks: Uint8Array[];
  bytes: number;
}

/**
 * Holds the chunks of values whose manifests have not arrived yet, for all of a reader's partitions. The chunks can be
 * read from the log again, so when it is full it evicts the values that have waited longest. Those have usually been
 * abandoned by their producers.
 */
export class ChunkCache {
  private readonly values = new Map<object, PartialValue>();
  private readonly limit: number;
  private total = 0;

  constructor(limit = DEFAULT_LIMIT) {
    this.limit = limit;
  }

  get bytes(): number {
    return this.total;
  }

  /** Adds a chunk to the value that `owner` is sending. A chunk that is out of order drops that value. */
  add(owner: object, index: number, content: Uint8Array): void {
    const partial = index === 0 ? { chunks: [], bytes: 0 } : this.values.get(owner);
    this.drop(owner);
    if (partial?.chunks.length !== index || partial.bytes + content.length > MAX_VALUE_BYTES) return;
    // The chunk is copied, since a view would keep its whole batch in memory.
    partial.chunks.push(new Uint8Array(content));
    partial.bytes += content.length;
    // The value that is being added may exceed the limit by itself, since it will be needed whole.
    for (const other of this.values.keys()) {
      if (this.total + partial.bytes <= this.limit) break;
      this.drop(other);
    }
    this.values.set(owner, partial);
    this.total += partial.bytes;
  }

  chunksOf(owner: object): readonly Uint8Array[] | undefined {
    return this.values.get(owner)?.chunks;
  }

  drop(owner: object): void {
    this.total -= this.values.get(owner)?.bytes ?? 0;
    this.values.delete(owner);
  }
}
