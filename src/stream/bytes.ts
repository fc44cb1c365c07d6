import { crc32 as nativeCrc32 } from "node:zlib";

/** A call into Node costs as much as comparing this many bytes here. */
const NATIVE_COMPARE_BYTES = 64;

export function sameBytes(a: Uint8Array | undefined, b: Uint8Array | undefined): boolean {
  if (!a || a.length !== b?.length) return a === b;
  if (a.length >= NATIVE_COMPARE_BYTES) return Buffer.compare(a, b) === 0;
  for (let at = 0; at < a.length; at++) if (a[at] !== b[at]) return false;
  return true;
}

// Messages are cut from slabs, since memory of their own would cost more than encoding them. No user can reach a slab,
// which is not so of the pool behind Buffer.allocUnsafe, and no part of one is written twice.

const SLAB_BYTES = 256 * 1024;

let slab = new Uint8Array(0);
/** The slab's `.buffer`, which is slow to ask for. */
let memory = slab.buffer;
let used = 0;

/** `write` fills at most `most` bytes of the target from `start` on, and gives the offset after them. */
export function fromSlab(most: number, write: (target: Uint8Array, start: number) => number): Buffer {
  if (most > SLAB_BYTES / 4) {
    const own = Buffer.allocUnsafeSlow(most);
    return own.subarray(0, write(own, 0));
  }
  if (used + most > slab.length) {
    memory = Buffer.allocUnsafeSlow(SLAB_BYTES).buffer;
    slab = new Uint8Array(memory);
    used = 0;
  }
  const start = used;
  used = write(slab, start);
  return Buffer.from(memory, start, used - start);
}

/** A call into zlib costs as much as this many bytes do here, and keys and most messages are shorter. */
const NATIVE_CRC_BYTES = 200;

/** Four tables of 256: the effect of a byte that has 0, 1, 2 or 3 more after it. */
function makeTables(): Int32Array {
  const tables = new Int32Array(1024);
  for (let byte = 0; byte < 256; byte++) tables[byte] = ~nativeCrc32(Uint8Array.of(byte), 0xffffffff);
  for (let at = 256; at < 1024; at++) tables[at] = tables[tables[at - 256]! & 255]! ^ (tables[at - 256]! >>> 8);
  return tables;
}

const TABLES = /* @__PURE__ */ makeTables();

/** zlib's CRC-32 of the bytes from `start` on, carrying on from `initial`. */
export function crc32(bytes: Uint8Array, initial = 0, start = 0): number {
  const end = bytes.length;
  if (end - start >= NATIVE_CRC_BYTES) return nativeCrc32(bytes.subarray(start), initial);
  const t = TABLES;
  let crc = ~initial;
  let at = start;
  for (; at + 4 <= end; at += 4) {
    crc ^= bytes[at]! | (bytes[at + 1]! << 8) | (bytes[at + 2]! << 16) | (bytes[at + 3]! << 24);
    crc = t[768 + (crc & 255)]! ^ t[512 + ((crc >>> 8) & 255)]! ^ t[256 + ((crc >>> 16) & 255)]! ^ t[crc >>> 24]!;
  }
  for (; at < end; at++) crc = t[(crc ^ bytes[at]!) & 255]! ^ (crc >>> 8);
  return ~crc >>> 0;
}
