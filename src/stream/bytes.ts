// Compares, checksums and allocates bytes. These run for every message, so each avoids the fixed cost of a native call.
import { crc32 as nativeCrc32 } from "node:zlib";

/** Below this length, a loop compares bytes faster than a call to Buffer.compare. */
const NATIVE_COMPARE_BYTES = 64;
/** Below this length, a table look-up is faster than a call to zlib. Keys and most messages are shorter. */
const NATIVE_CRC_BYTES = 200;
const SLAB_BYTES = 256 * 1024;

export function sameBytes(a: Uint8Array | undefined, b: Uint8Array | undefined): boolean {
  if (!a || a.length !== b?.length) return a === b;
  if (a.length >= NATIVE_COMPARE_BYTES) return Buffer.compare(a, b) === 0;
  for (let at = 0; at < a.length; at++) if (a[at] !== b[at]) return false;
  return true;
}

/** Builds the four tables of the slicing-by-4 method. Table n gives the effect of a byte that n more bytes follow. */
function makeCrcTables(): Int32Array {
  const tables = new Int32Array(1024);
  for (let byte = 0; byte < 256; byte++) tables[byte] = ~nativeCrc32(Uint8Array.of(byte), 0xffffffff);
  for (let at = 256; at < 1024; at++) tables[at] = tables[tables[at - 256]! & 255]! ^ (tables[at - 256]! >>> 8);
  return tables;
}

const CRC_TABLES = /* @__PURE__ */ makeCrcTables();

/** Computes zlib's CRC-32 of the bytes from `start` on. `initial` is the checksum of any bytes that came before. */
export function crc32(bytes: Uint8Array, initial = 0, start = 0): number {
  const end = bytes.length;
  if (end - start >= NATIVE_CRC_BYTES) return nativeCrc32(bytes.subarray(start), initial);
  const t = CRC_TABLES;
  let crc = ~initial;
  let at = start;
  for (; at + 4 <= end; at += 4) {
    crc ^= bytes[at]! | (bytes[at + 1]! << 8) | (bytes[at + 2]! << 16) | (bytes[at + 3]! << 24);
    crc = t[768 + (crc & 255)]! ^ t[512 + ((crc >>> 8) & 255)]! ^ t[256 + ((crc >>> 16) & 255)]! ^ t[crc >>> 24]!;
  }
  for (; at < end; at++) crc = t[(crc ^ bytes[at]!) & 255]! ^ (crc >>> 8);
  return ~crc >>> 0;
}

let slab = new Uint8Array(0);
/** The slab's ArrayBuffer is cached, because reading `.buffer` is slow. */
let slabBuffer = slab.buffer;
let slabUsed = 0;

/**
 * Allocates a message in a shared slab, since memory of its own would cost more than encoding it. `write` fills at most
 * `maxBytes` of the target from `start` on, and returns the offset after them.
 *
 * No part of a slab is written twice, and users cannot reach one, as they can the pool behind Buffer.allocUnsafe.
 */
export function fromSlab(maxBytes: number, write: (target: Uint8Array, start: number) => number): Buffer {
  if (maxBytes > SLAB_BYTES / 4) {
    const own = Buffer.allocUnsafeSlow(maxBytes);
    return own.subarray(0, write(own, 0));
  }
  if (slabUsed + maxBytes > slab.length) {
    slabBuffer = Buffer.allocUnsafeSlow(SLAB_BYTES).buffer;
    slab = new Uint8Array(slabBuffer);
    slabUsed = 0;
  }
  const start = slabUsed;
  slabUsed = write(slab, start);
  return Buffer.from(slabBuffer, start, slabUsed - start);
}
