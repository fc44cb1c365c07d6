import { MAX_VALUE_BYTES } from "../arguments.js";

const DEFAULT_LIMIT = 64 * 2 ** 20;

interface Pieces {
  readonly chunks: Uint8Array[];
  bytes: number;
}

/**
 * The chunks of values whose manifests have not come yet, for all of a reader's partitions. It is only a cache of the
 * log: past its limit it forgets the values that have waited longest, which are orphans more often than not.
 */
export class ChunkCache {
  private readonly values = new Map<object, Pieces>();
  private readonly limit: number;
  private total = 0;

  constructor(limit = DEFAULT_LIMIT) {
    this.limit = limit;
  }

  get bytes(): number {
    return this.total;
  }

  add(owner: object, index: number, content: Uint8Array): void {
    const pieces = index === 0 ? { chunks: [], bytes: 0 } : this.values.get(owner);
    this.drop(owner);
    if (pieces?.chunks.length !== index || pieces.bytes + content.length > MAX_VALUE_BYTES) return;
    // A view would keep its whole batch alive.
    pieces.chunks.push(new Uint8Array(content));
    pieces.bytes += content.length;
    // The value in progress may pass the limit alone, as it will be needed whole.
    for (const other of this.values.keys()) {
      if (this.total + pieces.bytes <= this.limit) break;
      this.drop(other);
    }
    this.values.set(owner, pieces);
    this.total += pieces.bytes;
  }

  chunksOf(owner: object): readonly Uint8Array[] | undefined {
    return this.values.get(owner)?.chunks;
  }

  drop(owner: object): void {
    this.total -= this.values.get(owner)?.bytes ?? 0;
    this.values.delete(owner);
  }
}
