// The codecs that other clients compress record batches with.
import { gunzipSync } from "node:zlib";
import { loadZstandard, snappySize } from "../../../../../data/container/compression.js";
import { unlessTooLarge } from "../../../../../data/container/limits.js";
import { loadOptional } from "../../../../../optional.js";

export const MAX_INFLATED_BYTES = 256 * 2 ** 20;

/** Undefined where the result would pass MAX_INFLATED_BYTES. */
type Inflate = (bytes: Buffer) => Promise<Uint8Array | undefined> | Uint8Array | undefined;

/** Java's clients cut snappy into blocks, each behind its length, after a header that begins so. librdkafka does not. */
const BLOCKS_MAGIC = Buffer.from("\x82SNAPPY\0", "latin1");
const BLOCKS_HEADER_BYTES = 16;

const gzip: Inflate = (bytes) => unlessTooLarge(() => gunzipSync(bytes, { maxOutputLength: MAX_INFLATED_BYTES }));

const snappy: Inflate = async (bytes) => {
  const { uncompressSync } = await loadOptional("snappy", "Reading a topic in snappy", () => import("snappy"));
  const isCut = BLOCKS_MAGIC.equals(bytes.subarray(0, BLOCKS_MAGIC.length));
  const blocks = isCut ? [] : [bytes];
  for (let at = BLOCKS_HEADER_BYTES; isCut && at < bytes.length;)
    blocks.push(bytes.subarray(at + 4, (at += 4 + bytes.readUint32BE(at))));
  if (blocks.reduce((sum, block) => sum + snappySize(block), 0) > MAX_INFLATED_BYTES) return undefined;
  return Buffer.concat(blocks.map((block) => uncompressSync(block) as Buffer));
};

/** The library takes no limit, but the format inflates by 255 times at most. */
const lz4: Inflate = async (bytes) => {
  const library = await loadOptional("lz4-napi", "Reading a topic in lz4", () => import("lz4-napi"));
  const inflated = library.decompressFrameSync(bytes);
  return inflated.length > MAX_INFLATED_BYTES ? undefined : inflated;
};

const zstd: Inflate = async (bytes) => {
  const { inflate } = await loadZstandard();
  // On Node 20 the library allocates the whole limit, so a small one is tried first.
  return inflate(bytes, 4 * 2 ** 20) ?? inflate(bytes, MAX_INFLATED_BYTES);
};

/** By the number that a batch's attributes have. */
export const CODECS: readonly (Inflate | undefined)[] = [(bytes) => bytes, gzip, snappy, lz4, zstd];
