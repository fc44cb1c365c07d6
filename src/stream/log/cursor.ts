import { Bell } from "../waiting.js";
import type { Batch, LogReader } from "./log.js";

/** Where a reader stands in each of its partitions, and which of them are paused. */
export class Cursor {
  readonly positions: Map<number, number>;
  readonly resumed: Bell;
  /** How often a partition was resumed. */
  resumes = 0;
  private readonly paused = new Set<number>();

  constructor(from: ReadonlyMap<number, number>, resumed = new Bell()) {
    this.positions = new Map(from);
    this.resumed = resumed;
  }

  active(): Map<number, number> {
    return new Map([...this.positions].filter(([partition]) => !this.paused.has(partition)));
  }

  /** Moves past the batch, unless its partition was paused meanwhile: then it is read again later. */
  advance({ partition, next }: Batch): boolean {
    if (this.paused.has(partition)) return false;
    this.positions.set(partition, next);
    return true;
  }

  reader(iterate: () => AsyncIterator<Batch>): LogReader {
    return {
      pause: (partition) => void this.paused.add(partition),
      resume: (partition) => {
        if (!this.paused.delete(partition)) return;
        this.resumes++;
        this.resumed.ring();
      },
      [Symbol.asyncIterator]: iterate,
    };
  }
}
