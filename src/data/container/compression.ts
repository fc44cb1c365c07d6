import { promisify } from "node:util";
import zlib from "node:zlib";
import { loadOptional } from "../../optional.js";
import { copyOf } from "../../wire/native.js";
import { unlessTooLarge } from "./limits.js";
import { loadZstandard } from "./zstandard.js";

export const CONTAINER_CODECS = ["null", "deflate", "snappy", "zstandard"] as const;
export type ContainerCodec = (typeof CONTAINER_CODECS)[number];

export interface Compression {
  /** The bytes change after the call, and may be the result. A codec gives a promise always, or never. */
  readonly compress: (bytes: Uint8Array, level: number | undefined) => Uint8Array | Promise<Uint8Array>;
  /** Undefined where the result would pass `limit`, past which nothing is inflated. Damage throws. */
  readonly inflate: (bytes: Buffer, limit: number) => Uint8Array | undefined;
  /** The same for the start of a block, where the format allows it. */
  readonly inflateStart?: Compression["inflate"];
}

const CHECKSUM_BYTES = 4;
/** It takes about half the time of zlib's usual 6, for files up to a sixth larger. */
const DEFLATE_LEVEL = 2;
/** A little over the usual block, so that most are inflated in one piece. */
const CHUNK_BYTES = 72 * 1024;

const none: Compression = { compress: (bytes) => bytes, inflate: (bytes) => bytes, inflateStart: (bytes) => bytes };

function inflateRaw(bytes: Buffer, limit: number, finishFlush: number): Uint8Array | undefined {
  return unlessTooLarge(() =>
    zlib.inflateRawSync(bytes, { maxOutputLength: limit, chunkSize: CHUNK_BYTES, finishFlush }),
  );
}

const deflate: Compression = {
  compress: (bytes, level = DEFLATE_LEVEL) =>
    promisify(zlib.deflateRaw)(copyOf(bytes), { level, chunkSize: CHUNK_BYTES }),
  inflate: (bytes, limit) => inflateRaw(bytes, limit, zlib.constants.Z_FINISH),
  inflateStart: (bytes, limit) => inflateRaw(bytes, limit, zlib.constants.Z_SYNC_FLUSH),
};

/** Snappy data starts with its inflated size, which the library holds it to. */
export function snappySize(bytes: Buffer): number {
  let size = 0;
  for (const [index, byte] of bytes.subarray(0, 5).entries()) {
    size += (byte & 127) * 128 ** index;
    if (byte < 128) break;
  }
  return size;
}

async function loadSnappy(): Promise<Compression> {
  const snappy = await loadOptional("snappy", "The snappy codec", () => import("snappy"));
  return {
    compress: (bytes) => {
      const checksum = Buffer.alloc(CHECKSUM_BYTES);
      checksum.writeUInt32BE(zlib.crc32(bytes));
      return Buffer.concat([snappy.compressSync(bytes), checksum]);
    },
    inflate: (bytes, limit) => {
      if (bytes.length <= CHECKSUM_BYTES) throw new Error("too short to hold a checksum");
      if (snappySize(bytes) > limit) return undefined;
      const inflated = snappy.uncompressSync(bytes.subarray(0, -CHECKSUM_BYTES)) as Buffer;
      if (zlib.crc32(inflated) === bytes.readUInt32BE(bytes.length - CHECKSUM_BYTES)) return inflated;
      throw new Error("the checksum does not match");
    },
  };
}

export function isContainerCodec(name: unknown): name is ContainerCodec {
  return CONTAINER_CODECS.includes(name as ContainerCodec);
}

export async function loadCompression(codec: ContainerCodec): Promise<Compression> {
  switch (codec) {
    case "null":
      return none;
    case "deflate":
      return deflate;
    case "snappy":
      return loadSnappy();
    case "zstandard":
      return loadZstandard();
  }
}
