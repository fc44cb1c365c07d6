// Counts distinct keys in bounded memory. The count is exact up to a limit, and a HyperLogLog estimate beyond it.
import { deflateRawSync, inflateRawSync } from "node:zlib";
import type { TaskTally } from "../../generated/StoreMetaValue.js";

/** The hash table for this many keys takes 16 MiB. */
export const MAX_EXACT_KEYS = 2 ** 20;
/** A task lists its keys' hashes only up to this many, which keeps its admin operation within 8 KiB. */
export const MAX_LISTED_KEYS = 1024;
/** 8,192 registers give a standard error of 1.15%. */
const REGISTER_BITS = 13;
const REGISTERS = 2 ** REGISTER_BITS;
const HASH_BYTES = 8;
/**
 * Hashes are inserted in batches. The table is far larger than the processor's cache, and consecutive look-ups overlap
 * their waits for memory.
 */
const PENDING_HASHES = 1024;

type KeySketch = Pick<TaskTally, "keyCount" | "keyHashes" | "keyRegisters">;

interface KeyCount {
  readonly count: number;
  readonly isExact: boolean;
}

/** Makes each bit of the result depend on every bit given. */
function mixBits(word: number): number {
  word = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  word = Math.imul(word ^ (word >>> 13), 0xc2b2ae35);
  return word ^ (word >>> 16);
}

/** Estimates the count by Ertl's method, which needs no table of corrections. */
function estimate(registers: Uint8Array): number {
  let [sum, empty] = [0, 0];
  for (const rank of registers) {
    if (rank === 0) empty++;
    else sum += 2 ** -rank;
  }
  let share = empty / REGISTERS;
  sum += empty;
  for (let weight = REGISTERS; weight < 2 ** 60; weight *= 2) sum += (share *= share) * weight;
  return Math.round(REGISTERS ** 2 / (2 * Math.LN2 * sum));
}

export class DistinctKeys {
  private readonly registers = new Uint8Array(REGISTERS);
  /**
   * An open-addressing table of hashes, each a pair of words. The second word is odd, or 0 in a free slot. The table is
   * dropped once it has too many keys.
   */
  private table: Int32Array | undefined = new Int32Array(2 * 1024);
  private size = 0;
  private readonly pending = new Int32Array(2 * PENDING_HASHES);
  private pendingWords = 0;

  /** Counts the keys that are in at least one of the sketches. */
  static union(sketches: readonly KeySketch[]): KeyCount {
    const nonEmpty = sketches.filter(({ keyCount }) => keyCount !== 0n);
    if (nonEmpty.length === 1 && nonEmpty[0]!.keyCount !== null)
      return { count: Number(nonEmpty[0]!.keyCount), isExact: true };
    const all = new DistinctKeys();
    for (const sketch of sketches) all.merge(sketch);
    return { count: all.table ? all.size : estimate(all.registers), isExact: all.table !== undefined };
  }

  /** Adds a key. The hash function must never change, since tasks of different builds merge their hashes. */
  add(key: Uint8Array): void {
    let high = key.length;
    let low = 0x9e3779b9 | 0;
    for (let at = 0; at < key.length; at++) {
      high = Math.imul(high ^ key[at]!, 0x2c1b3c6d);
      high ^= high >>> 15;
      low = Math.imul(((low << 13) | (low >>> 19)) + high, 0x297a2d39);
    }
    high = mixBits(high + low);
    this.pending[this.pendingWords++] = high;
    this.pending[this.pendingWords++] = mixBits(low ^ high) | 1;
    if (this.pendingWords === this.pending.length) this.addPending();
  }

  sketch(): KeySketch {
    this.addPending();
    const { table, size } = this;
    const keyCount = table ? BigInt(size) : null;
    if (!table || size > MAX_LISTED_KEYS) {
      return { keyCount, keyHashes: null, keyRegisters: deflateRawSync(this.registers) };
    }
    const keyHashes = Buffer.alloc(size * HASH_BYTES);
    for (let slot = 0, at = 0; slot < table.length; slot += 2) {
      if (table[slot + 1] !== 0)
        at = keyHashes.writeInt32LE(table[slot + 1]!, keyHashes.writeInt32LE(table[slot]!, at));
    }
    return { keyCount, keyHashes, keyRegisters: null };
  }

  private merge({ keyHashes, keyRegisters }: KeySketch): void {
    const hashes = Buffer.from(keyHashes ?? []);
    for (let at = 0; at < hashes.length; at += HASH_BYTES)
      this.addHash(hashes.readInt32LE(at), hashes.readInt32LE(at + 4));
    if (!keyRegisters) return;
    this.table = undefined;
    inflateRawSync(keyRegisters).forEach((rank, at) => (this.registers[at] = Math.max(this.registers[at]!, rank)));
  }

  private addPending(): void {
    const { pending, pendingWords } = this;
    for (let at = 0; at < pendingWords; at += 2) this.addHash(pending[at]!, pending[at + 1]!);
    this.pendingWords = 0;
  }

  private addHash(high: number, low: number): void {
    const register = high >>> (32 - REGISTER_BITS);
    const rank = Math.clz32(low) + 1;
    if (rank > this.registers[register]!) this.registers[register] = rank;
    const { table } = this;
    if (!table || !insert(table, high, low) || 4 * ++this.size <= table.length) return;
    this.table = this.size > MAX_EXACT_KEYS ? undefined : doubled(table);
  }
}

/** Inserts a hash, and returns whether it was new. */
function insert(table: Int32Array, high: number, low: number): boolean {
  const mask = table.length - 1;
  for (let slot = (high << 1) & mask; ; slot = (slot + 2) & mask) {
    if (table[slot + 1] === low && table[slot] === high) return false;
    if (table[slot + 1] !== 0) continue;
    table[slot] = high;
    table[slot + 1] = low;
    return true;
  }
}

function doubled(table: Int32Array): Int32Array {
  const larger = new Int32Array(2 * table.length);
  for (let slot = 0; slot < table.length; slot += 2) {
    if (table[slot + 1] !== 0) insert(larger, table[slot]!, table[slot + 1]!);
  }
  return larger;
}
