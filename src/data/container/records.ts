import type { CodecTarget } from "../../codec/compile.js";
import { measure } from "../../schema/measure.js";
import type { Schema } from "../../schema/model.js";
import { decodeError } from "../../wire/codec.js";
import { DEFAULT_MAX_ZERO_WIDTH_ITEMS } from "../../wire/reader.js";
import { readRun } from "../../wire/sequence.js";
import type { RawBlock } from "./blocks.js";
import { sharedRead } from "./codec-cache.js";
import type { Input } from "./input.js";

/** A block's records. A large block comes in several parts, which have the same offset. */
export interface ContainerBlock<T> {
  /** Where the block starts in the file. */
  readonly offset: number;
  /** How many records of the file come before these. */
  readonly index: number;
  /** At least one. */
  readonly records: T[];
}

const MAX_PART_RECORDS = 1024;

export async function* decodeBlocks(
  input: Input,
  blocks: AsyncIterable<RawBlock>,
  target: CodecTarget,
  writer: Schema,
): AsyncGenerator<ContainerBlock<unknown>, void> {
  const read = sharedRead(target, writer);
  const { options } = target;
  const { minSize } = measure(writer);
  const maxZeroWidthRecords = target.options.maxZeroWidthItems ?? DEFAULT_MAX_ZERO_WIDTH_ITEMS;
  let index = 0;
  for await (const { offset, count, bytes, isCut } of blocks) {
    if (minSize === 0 && index + count > maxZeroWidthRecords) {
      throw input.error(
        offset,
        `more than ${maxZeroWidthRecords} records take no bytes`,
        "LIMIT_EXCEEDED",
        "maxZeroWidthItems",
      );
    }
    if (count * minSize > bytes.length && !isCut) {
      throw input.error(offset, `the block is damaged: ${count} records cannot fit its ${bytes.length} bytes`);
    }
    let position = 0;
    for (let left = count; left > 0;) {
      const { values, end, fault } = readRun(read, options, bytes, position, Math.min(left, MAX_PART_RECORDS));
      const { length } = values;
      if (length > 0) yield { offset, index, records: values };
      index += length;
      left -= length;
      position = end;
      if (!fault) continue;
      if (isCut) break;
      const problem = `${fault.message} (byte ${fault.found} of the data in the block that starts here)`;
      throw decodeError(`record ${index + 1} of ${input.name}`, fault, offset, problem);
    }
    if (position < bytes.length && !isCut) {
      throw input.error(offset, `the block is damaged: ${bytes.length - position} bytes follow its ${count} records`);
    }
  }
}

/** Iterates over single records. It is not an async generator, which takes several microtasks for each record. */
export function eachRecord<T>(blocks: AsyncGenerator<ContainerBlock<T>, void>): AsyncIterator<T, void> {
  let records: T[] = [];
  let taken = 0;
  let refilling: Promise<boolean> | undefined;

  const refill = async (): Promise<boolean> => {
    try {
      const { done, value } = await blocks.next();
      [records, taken] = [done ? [] : value.records, 0];
      return !done;
    } finally {
      refilling = undefined;
    }
  };
  const next = (): Promise<IteratorResult<T, void>> => {
    if (taken < records.length) return Promise.resolve({ done: false, value: records[taken++] as T });
    return (refilling ??= refill()).then((hasMore) => (hasMore ? next() : { done: true, value: undefined }));
  };
  return {
    next,
    return: async () => {
      await blocks.return();
      records = [];
      return { done: true, value: undefined };
    },
  };
}
