// Decompresses the record batches that other clients have compressed.
import { gunzipSync } from "node:zlib";
import { loadZstandard, snappySize } from "../../../../../data/container/compression.js";
import { unlessTooLarge } from "../../../../../data/container/limits.js";
import { loadOptional } from "../../../../../optional.js";

export const MAX_INFLATED_BYTES = 256 * 2 ** 20;

/** Decompresses a batch. It returns undefined if the result would exceed MAX_INFLATED_BYTES. */
type Inflate = (bytes: Buffer) => Promise<Uint8Array | undefined> | Uint8Array | undefined;

/** Java's clients write a header with these bytes, then length-prefixed snappy blocks. librdkafka writes one block. */
const BLOCKS_MAGIC = Buffer.from("\x82SNAPPY\0", "latin1");
const BLOCKS_HEADER_BYTES = 16;

const gzip: Inflate = (bytes) => unlessTooLarge(() => gunzipSync(bytes, { maxOutputLength: MAX_INFLATED_BYTES }));

const snappy: Inflate = async (bytes) => {
  const { uncompressSync } = await loadOptional("snappy", "Reading a topic in snappy", () => import("snappy"));
  const hasBlocks = BLOCKS_MAGIC.equals(bytes.subarray(0, BLOCKS_MAGIC.length));
  const blocks = hasBlocks ? [] : [bytes];
  for (let at = BLOCKS_HEADER_BYTES; hasBlocks && at < bytes.length;)
    blocks.push(bytes.subarray(at + 4, (at += 4 + bytes.readUint32BE(at))));
  if (blocks.reduce((sum, block) => sum + snappySize(block), 0) > MAX_INFLATED_BYTES) return undefined;
  return Buffer.concat(blocks.map((block) => uncompressSync(block) as Buffer));
};

/** The library takes no limit, but lz4 expands data by at most 255 times. */
const lz4: Inflate = async (bytes) => {
  const library = await loadOptional("lz4-napi", "Reading a topic in lz4", () => import("lz4-napi"));
  const inflated = library.decompressFrameSync(bytes);
  return inflated.length > MAX_INFLATED_BYTES ? undefined : inflated;
};

const zstd: Inflate = async (bytes) => {
  const { inflate } = await loadZstandard();
  // On Node 20 the library allocates the whole limit, so a small limit is tried first.
  return inflate(bytes, 4 * 2 ** 20) ?? inflate(bytes, MAX_INFLATED_BYTES);
};

/** The codecs, indexed by the number in a batch's attributes. */
export const CODECS: readonly (Inflate | undefined)[] = [(bytes) => bytes, gzip, snappy, lz4, zstd];
