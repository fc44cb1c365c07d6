import { describe } from "../../wire/fault.js";
import {
  type Compression,
  CONTAINER_CODECS,
  type ContainerCodec,
  isContainerCodec,
  loadCompression,
} from "./compression.js";
import { SYNC_BYTES } from "./header.js";
import type { Input } from "./input.js";

/** A block that is checked and inflated, and not yet decoded. */
export interface RawBlock {
  /** Where it starts in the file. */
  readonly offset: number;
  readonly count: number;
  readonly bytes: Uint8Array;
  /** The input ends within it, so `bytes` may be only its start. An error follows it. */
  readonly isCut: boolean;
}

/** The start of another container's header, "Ob", when it is read as a block's count and size. */
const MAGIC_AS_LONGS = [-40, 49];

export function requireCodec(input: Input, codec: string): ContainerCodec {
  if (isContainerCodec(codec)) return codec;
  const advice = ["bzip2", "xz"].includes(codec) ? ". Convert the file with: avro-tools recodec --codec deflate" : "";
  const known = CONTAINER_CODECS.join(", ");
  throw input.error(
    input.offset,
    `the codec is ${describe(codec)}, and avrolve reads only ${known}${advice}`,
    "UNSUPPORTED_CODEC",
  );
}

/** Data that cannot be compressed grows a little: most under snappy, by up to a sixth. */
function maxStoredBytes(codec: string, limit: number): number {
  return codec === "null" ? limit : limit + Math.ceil(limit / 6) + 64;
}

function salvage({ inflate, inflateStart = inflate }: Compression, bytes: Buffer, limit: number): Uint8Array {
  try {
    return inflateStart(bytes, limit) ?? new Uint8Array(0);
  } catch {
    return new Uint8Array(0);
  }
}

/** Reads the blocks after the header. An error's offset is the start of the first damaged block. */
export async function* readBlocks(input: Input, codec: string, sync: Buffer, limit: number): AsyncGenerator<RawBlock> {
  const compression = await loadCompression(requireCodec(input, codec));
  while (await input.hasMore()) {
    const { offset } = input;
    const cutShort = (): Error =>
      input.error(offset, `the input ends at byte ${input.offset}, within the block that starts here`, "TRUNCATED");
    const count = await input.long();
    const size = await input.long();
    if (count === undefined || size === undefined) throw cutShort();
    if (count === MAGIC_AS_LONGS[0] && size === MAGIC_AS_LONGS[1]) {
      throw input.error(offset, "another container starts here. Files cannot be joined byte by byte; read each alone");
    }
    if (![count, size].every((number) => Number.isSafeInteger(number) && number >= 0)) {
      throw input.error(offset, `the block is damaged: it declares ${count} records in ${size} bytes`);
    }
    if (size > maxStoredBytes(codec, limit)) {
      throw input.error(
        offset,
        `the block declares ${size} bytes, and the limit is ${limit}`,
        "LIMIT_EXCEEDED",
        "maxBlockBytes",
      );
    }

    const framed = await input.take(size + SYNC_BYTES);
    const [stored, marker] = [framed.subarray(0, size), framed.subarray(size)];
    if (!marker.equals(sync.subarray(0, marker.length))) {
      throw input.error(offset, `the block is damaged: the sync marker is not at byte ${input.offset - marker.length}`);
    }
    if (marker.length < SYNC_BYTES) {
      yield { offset, count, bytes: salvage(compression, stored, limit), isCut: true };
      throw cutShort();
    }

    let bytes: Uint8Array | undefined;
    try {
      bytes = size === 0 ? stored : compression.inflate(stored, limit);
    } catch (error) {
      throw input.error(offset, `the block's ${codec} data is damaged: ${(error as Error).message}`);
    }
    if (!bytes)
      throw input.error(
        offset,
        `the block inflates past the limit of ${limit} bytes`,
        "LIMIT_EXCEEDED",
        "maxBlockBytes",
      );
    yield { offset, count, bytes, isCut: false };
  }
}

function longBytes(size: number): Uint8Array {
  const bytes: number[] = [];
  let bits = size * 2;
  for (; bits > 127; bits = Math.floor(bits / 128)) bytes.push((bits % 128) + 128);
  return Uint8Array.of(...bytes, bits);
}

export function blockParts(count: number, stored: Uint8Array, sync: Uint8Array): Uint8Array[] {
  return [longBytes(count), longBytes(stored.length), stored, sync];
}
