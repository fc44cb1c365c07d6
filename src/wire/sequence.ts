// Reads and writes runs of values that follow one another in a buffer, as in a container file's block.
import { type Read, readFault, type ValueOptions, type Write } from "./codec.js";
import type { Fault } from "./fault.js";
import { DEFAULT_MAX_DEPTH, Reader } from "./reader.js";
import { Writer } from "./writer.js";

/** A run ends after this many bytes of input or of estimated memory, so that its values are cheap to collect. */
const RUN_BYTES = 65536;
const RUN_WEIGHT = 2 ** 19;

export interface Run<T> {
  readonly values: T[];
  /** The position after the last of the values. */
  readonly end: number;
  /** Why the value at `end` cannot be read, if it cannot. The fault's `found` is an offset in the bytes. */
  readonly fault: Fault | undefined;
}

/**
 * Reads at least one value, from `start`, and at most `count`. The limits in `options` apply to each; the run ends
 * early where the values together would take much memory.
 */
export function readRun<T>(
  read: Read<T>,
  options: ValueOptions,
  bytes: Uint8Array,
  start: number,
  count: number,
): Run<T> {
  const r = new Reader(bytes, 0, options, start);
  const { zeroWidthLeft } = r;
  const values: T[] = [];
  let end = start;
  let weight = 0;
  try {
    do {
      values.push(read(r, r.pos));
      // Taking no bytes moves the window if it is near its end.
      r.take(r.pos, 0);
      end = r.base + r.pos;
      // Each value also takes a slot in the run.
      weight += r.weight + 8;
      r.weight = 0;
      r.zeroWidthLeft = zeroWidthLeft;
    } while (values.length < count && end - start < RUN_BYTES && weight < RUN_WEIGHT);
  } catch (error) {
    return { values, end, fault: readFault(error, r) };
  }
  return { values, end, fault: undefined };
}

export interface WrittenRun {
  readonly count: number;
  /** The encoded values. The RunWriter's next `add` overwrites them. */
  readonly bytes: Uint8Array;
}

/** Collects encoded values in one buffer, which it uses again after each `take`. */
export class RunWriter {
  count = 0;
  size = 0;
  private readonly w = new Writer();
  private readonly write: Write;
  private readonly maxDepth: number;

  constructor(write: Write, options: ValueOptions) {
    this.write = write;
    this.maxDepth = options.maxDepth ?? DEFAULT_MAX_DEPTH;
  }

  /** Appends a value, or nothing if it throws. Pass what it throws to `encodeError`. */
  add(value: unknown): void {
    const { w } = this;
    w.depthLeft = this.maxDepth;
    this.size = this.write(w, w.room(this.size, 0), value);
    this.count++;
  }

  take(): WrittenRun {
    const run = { count: this.count, bytes: this.w.out.subarray(0, this.size) };
    this.count = this.size = 0;
    return run;
  }
}
