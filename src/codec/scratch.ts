import { EncodeError } from "../wire/errors.js";

const INITIAL_SIZE = 1024;
const MAX_CACHED_VIEW = 512;
/** A larger value gets memory of its own, whose cost is small beside that of writing it. */
const MAX_SIZE = 2 ** 20;

export interface Encoder<T> {
  readonly encode: (value: T) => Uint8Array;
  readonly encodeInto?: ((value: T, target: Uint8Array, offset?: number) => number) | undefined;
}

/**
 * Returns a function that encodes into one reused buffer. Copy its result before the next call, and never hand it to a
 * user.
 */
export function scratchEncoder<T>(encoder: Encoder<T>): (value: T) => Uint8Array {
  let scratch = new Uint8Array(INITIAL_SIZE);
  /** Cached views of the buffer, by length. Making a view costs as much as encoding a small value. */
  let views: (Uint8Array | undefined)[] = [];
  /** A value that does not fit is written twice, so those that follow a huge one are expected to be huge too. */
  let wasOversized = false;
  return (value) => {
    if (!encoder.encodeInto) return encoder.encode(value);
    if (!wasOversized) {
      // A getter of the value may call this again, and replace the scratch.
      const target = scratch;
      try {
        const size = encoder.encodeInto(value, target);
        if (size > MAX_CACHED_VIEW || target !== scratch) return target.subarray(0, size);
        return (views[size] ??= target.subarray(0, size));
      } catch (error) {
        if (!(error instanceof EncodeError && error.code === "TARGET_TOO_SMALL")) throw error;
      }
    }
    const bytes = encoder.encode(value);
    wasOversized = bytes.length > MAX_SIZE;
    if (!wasOversized && bytes.length > scratch.length) [scratch, views] = [new Uint8Array(2 * bytes.length), []];
    return bytes;
  };
}
