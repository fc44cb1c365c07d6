import zlib from "node:zlib";
import { loadOptional } from "../../optional.js";
import type { Compression } from "./compression.js";
import { unlessTooLarge } from "./limits.js";

/**
 * A frame that holds nothing and does not state its size. The library allocates whatever size the first frame states,
 * and `defaultHeapSize` where it states none; so with this in front, the limit bounds all the frames that follow.
 */
const EMPTY_FRAME = Buffer.from("28b52ffd0000010000", "hex");
/** The library's errors end in libzstd's code. */
const NO_ROOM = "-70";
const WRONG_CHECKSUM = "-22";

/** What zlib has from Node 22.15. */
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
