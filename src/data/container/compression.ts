import { promisify } from "node:util";
import zlib from "node:zlib";
import { loadOptional } from "../../optional.js";
import { copyOf } from "../../wire/native.js";
import { unlessTooLarge } from "./limits.js";

/**
 * A frame that holds nothing and does not state its size. The library allocates whatever size the first frame states,
 * and `defaultHeapSize` where it states none; so with this in front, the limit bounds all the frames that follow.
 */
const EMPTY_FRAME = Buffer.from("28b52ffd0000010000", "hex");
/** The library's errors end in libzstd's code. */
const NO_ROOM = "-70";
const WRONG_CHECKSUM = "-22";

/** The zstandard functions that zlib has from Node 22.15. */
interface NodeZstandard {
  readonly constants: { readonly ZSTD_c_compressionLevel: number; readonly ZSTD_c_checksumFlag: number };
  readonly zstdCompressSync: (bytes: Uint8Array, options: { params: Record<number, number> }) => Buffer;
  readonly zstdDecompressSync: (
    bytes: Buffer,
    options: { maxOutputLength: number; info: true },
  ) => { buffer: Buffer; engine: { bytesWritten: number } };
}

const DEFAULT_LEVEL = 3;

function builtIn({ constants, zstdCompressSync, zstdDecompressSync }: NodeZstandard): Compression {
  return {
    compress: (bytes, level = DEFAULT_LEVEL) =>
      zstdCompressSync(bytes, {
        params: { [constants.ZSTD_c_compressionLevel]: level, [constants.ZSTD_c_checksumFlag]: 1 },
      }),
    inflate: (bytes, limit) => {
      const frames: Buffer[] = [];
      // zlib may stop after one frame, and a block may hold several.
      for (let start = 0, room = limit; start < bytes.length;) {
        const frame = unlessTooLarge(() =>
          zstdDecompressSync(bytes.subarray(start), { maxOutputLength: room + 1, info: true }),
        );
        if (!frame || (room -= frame.buffer.length) < 0) return undefined;
        if (frame.engine.bytesWritten === 0) throw new Error("a frame is cut short");
        frames.push(frame.buffer);
        start += frame.engine.bytesWritten;
      }
      return frames.length === 1 ? frames[0] : Buffer.concat(frames);
    },
  };
}

let loading: Promise<Compression> | undefined;

async function loadLibrary(): Promise<Compression> {
  const zstd = await loadOptional("@bokuweb/zstd-wasm", "The zstandard codec", () => import("@bokuweb/zstd-wasm"));
  await zstd.init();
  return {
    compress: (bytes, level = DEFAULT_LEVEL) => zstd.compress(bytes, level),
    inflate: (bytes, limit) => {
      try {
        return zstd.decompress(Buffer.concat([EMPTY_FRAME, bytes]), { defaultHeapSize: limit });
      } catch (cause) {
        const code = (cause as Error).message.split(" ").at(-1);
        if (code === NO_ROOM) return undefined;
        throw new Error(code === WRONG_CHECKSUM ? "the checksum does not match" : `zstd error ${code}`, { cause });
      }
    },
  };
}

export async function loadZstandard(): Promise<Compression> {
  if ("zstdDecompressSync" in zlib) return builtIn(zlib as unknown as NodeZstandard);
  return (loading ??= loadLibrary());
}

export const CONTAINER_CODECS = ["null", "deflate", "snappy", "zstandard"] as const;
export type ContainerCodec = (typeof CONTAINER_CODECS)[number];

export interface Compression {
  /**
   * The input is overwritten after the call, and may be returned as the result. A codec is always asynchronous, or
   * never.
   */
  readonly compress: (bytes: Uint8Array, level: number | undefined) => Uint8Array | Promise<Uint8Array>;
  /** Gives undefined as soon as the result would exceed `limit`. Throws on damaged data. */
  readonly inflate: (bytes: Buffer, limit: number) => Uint8Array | undefined;
  /** Inflates the start of a block that is cut short, where the format allows it. */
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
