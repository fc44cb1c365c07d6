// Counts the real-time writes that no leader has relayed yet.
import type { RealTimeSource } from "../../generated/PartitionState.js";
import { RECORD } from "../envelope/keys.js";
import { scan } from "../log/scan.js";
import { EnvelopeDecoder } from "../read/envelopes.js";
import { sentAtOf } from "./rewind.js";
import type { RealTimeTopic } from "./topic.js";

export interface Unrelayed {
  /** The number of writes that wait. In a long backlog, every message that has not been read yet counts as a write. */
  readonly unrelayedWrites: number;
  /** The time at which the oldest of them was sent, by its writer's clock. */
  readonly oldestUnrelayedAt: Date | null;
}

interface Count {
  readonly topicId: string;
  readonly from: number;
  next: number;
  writes: number;
  oldest: number | undefined;
}

export function sumOf(parts: readonly Unrelayed[]): Unrelayed {
  const times = parts.flatMap(({ oldestUnrelayedAt }) => oldestUnrelayedAt?.getTime() ?? []);
  return {
    unrelayedWrites: parts.reduce((sum, { unrelayedWrites }) => sum + unrelayedWrites, 0),
    oldestUnrelayedAt: times.length > 0 ? new Date(Math.min(...times)) : null,
  };
}

/**
 * Measures the backlog of one source. While a leader makes no progress, each call counts on from where the last
 * stopped.
 */
export class Backlog {
  private counts = new Map<number, Count>();

  /** Measures each partition's backlog. `relayed` has the position up to which it has been relayed from this source. */
  async measure(
    { log, name, id: topicId, extents }: RealTimeTopic,
    relayed: ReadonlyMap<number, Pick<RealTimeSource, "position" | "topicId">>,
    signal?: AbortSignal,
  ): Promise<Map<number, Unrelayed>> {
    const counts = new Map<number, Count>();
    const unread = new Map<number, number>();
    for (const [partition, source] of relayed) {
      const { start, end } = extents[partition] ?? { start: 0, end: 0 };
      const isThere = (source.topicId ?? topicId) === topicId && source.position >= start && source.position <= end;
      const from = isThere ? Number(source.position) : start;
      const known = this.counts.get(partition);
      const isSame = known?.topicId === topicId && known.from === from;
      const count = isSame ? known : { topicId, from, next: from, writes: 0, oldest: undefined };
      counts.set(partition, count);
      if (count.next < end) unread.set(partition, count.next);
    }
    this.counts = counts;
    await scan(log, name, unread, { signal, topicId }, ({ partition, messages, next }) => {
      const count = counts.get(partition)!;
      const writes = messages.filter(({ key }) => key?.[0] === RECORD);
      if (writes[0]) count.oldest ??= sentAtOf(new EnvelopeDecoder(name, partition, []), writes[0]);
      count.writes += writes.length;
      count.next = next;
      return count.writes > 0 || next >= extents[partition]!.end;
    });
    return new Map(
      Array.from(counts, ([partition, { next, writes, oldest }]) => {
        const unrelayedWrites = writes + Math.max(0, (extents[partition]?.end ?? 0) - next);
        return [partition, { unrelayedWrites, oldestUnrelayedAt: oldest === undefined ? null : new Date(oldest) }];
      }),
    );
  }
}
