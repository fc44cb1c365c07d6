// LMDB does not verify what it reads. So each row begins with two CRC-32s: one of its key, and one of its key and
// value.
import type { RootDatabase } from "lmdb";
import { crc32 } from "../bytes.js";
import { BadRowError } from "./folder.js";

export type Database = RootDatabase<Buffer, Buffer>;

/** A range of keys, from `start` up to but not including `end`. */
interface RowRange<K> {
  readonly start?: K;
  readonly end?: K;
  readonly exclusiveStart?: boolean;
  readonly reverse?: boolean;
  readonly limit?: number;
}

/**
 * The rows as one transaction sees them. It is valid only during that transaction, but the values it returns are
 * copies.
 */
export interface Rows<K> {
  get(key: K): Uint8Array | undefined;
  doesExist(key: K): boolean;
  getRange(range: RowRange<K>): Iterable<{ readonly key: K; readonly value: Uint8Array }>;
  getKeys(range?: RowRange<K>): Iterable<K>;
  putSync(key: K, value: Uint8Array): void;
  removeSync(key: K): boolean;
  /** Returns how many commits have changed a row. Format 1 has no such count, and returns 0. */
  commits(): number;
}

export interface Statistics {
  readonly entryCount: number;
  readonly lastPageNumber: number;
  readonly pageSize: number;
}

export interface KeyEncoding<K> {
  readonly encode: (key: K) => Buffer;
  readonly decode: (bytes: Buffer) => K;
}

const HEADER_BYTES = 8;
/** The key of the row that counts commits. It sorts last, and ranges leave it out. */
const COMMITS = Buffer.alloc(3, 0xff);
/** Both bounds are passed as undefined, because lmdb's default bound is a pooled Buffer that any code can overwrite. */
export const UNBOUNDED = { start: undefined, end: undefined } as object;
/** One buffer serves for building all rows, since LMDB copies a row when it is put. */
let scratch: Buffer | undefined;
const SCRATCH_BYTES = 256 * 1024;
/** Views of the scratch buffer are cached by length, since making one costs as much as a short row's checksums. */
const shortRows = Array<Buffer | undefined>(1024);

function rowOf(length: number): Buffer {
  if (length > SCRATCH_BYTES) return Buffer.allocUnsafeSlow(length);
  scratch ??= Buffer.allocUnsafeSlow(SCRATCH_BYTES);
  return length < shortRows.length ? (shortRows[length] ??= scratch.subarray(0, length)) : scratch.subarray(0, length);
}

/** Builds a row in the scratch buffer, so the result is valid only until the next call. */
function withChecksums(key: Buffer, value: Uint8Array): Buffer {
  const row = rowOf(HEADER_BYTES + value.length);
  const keyChecksum = crc32(key);
  row.writeUInt32BE(keyChecksum, 0);
  row.writeUInt32BE(crc32(value, keyChecksum), 4);
  row.set(value, HEADER_BYTES);
  return row;
}

function checkKey(key: Buffer, row: Buffer): number {
  const keyChecksum = crc32(key);
  if (row.length >= HEADER_BYTES && row.readUInt32BE(0) === keyChecksum) return keyChecksum;
  throw new BadRowError("a row's key fails its checksum");
}

function checkedValue(key: Buffer, row: Buffer): Buffer {
  const value = row.subarray(HEADER_BYTES);
  if (crc32(value, checkKey(key, row)) === row.readUInt32BE(4)) return value;
  throw new BadRowError("a row fails its checksum");
}

function checkOrder(isInOrder: boolean): void {
  if (!isInOrder) throw new BadRowError("its rows are out of order");
}

/**
 * Reads and writes rows with checksums.
 *
 * A damaged key, in a row or in a branch page, misdirects a search, so that a row seems to be absent. Whenever a search
 * finds nothing, the rows on both sides are therefore verified. The key is truly absent only if they are sound and it
 * belongs between them.
 */
export class CheckedRows<K> implements Rows<K> {
  /** This is set by any change to a row, and the engine clears it at the start of a transaction. */
  hasChanged = false;
  private readonly database: Database;
  private readonly keys: KeyEncoding<K>;
  /** Rows of format 1 have no checksums. */
  private readonly hasChecksums: boolean;

  constructor(database: Database, keys: KeyEncoding<K>, hasChecksums: boolean) {
    this.database = database;
    this.keys = keys;
    this.hasChecksums = hasChecksums;
  }

  get(key: K): Uint8Array | undefined {
    return this.valueAt(this.keys.encode(key));
  }

  doesExist(key: K): boolean {
    const bytes = this.keys.encode(key);
    return this.database.doesExist(bytes) || this.valueAt(bytes) !== undefined;
  }

  *getRange(range: RowRange<K>): Generator<{ key: K; value: Uint8Array }, void> {
    for (const { key, value } of this.walk(range)) {
      yield { key: this.keys.decode(key), value: this.hasChecksums ? checkedValue(key, value) : value };
    }
  }

  *getKeys(range: RowRange<K> = {}): Generator<K, void> {
    for (const { key, value } of this.walk(range)) {
      if (this.hasChecksums) checkKey(key, value);
      yield this.keys.decode(key);
    }
  }

  putSync(key: K, value: Uint8Array): void {
    const bytes = this.keys.encode(key);
    this.hasChanged = true;
    this.database.putSync(bytes, this.hasChecksums ? withChecksums(bytes, value) : (value as Buffer));
  }

  removeSync(key: K): boolean {
    const bytes = this.keys.encode(key);
    const existed = this.database.removeSync(bytes);
    // If damage has hidden the row, it could reappear later, so its absence is verified.
    if (!existed) this.valueAt(bytes);
    this.hasChanged ||= existed;
    return existed;
  }

  commits(): number {
    return this.valueAt(COMMITS)?.readDoubleBE(0) ?? 0;
  }

  countCommit(): void {
    const count = Buffer.alloc(8);
    count.writeDoubleBE(this.commits() + 1);
    this.database.putSync(COMMITS, withChecksums(COMMITS, count));
  }

  private valueAt(key: Buffer): Buffer | undefined {
    const row = this.database.get(key);
    if (!this.hasChecksums) return row;
    if (row) return checkedValue(key, row);
    this.checkNeighbour(key, false);
    this.checkNeighbour(key, true);
    return undefined;
  }

  /**
   * Verifies the nearest row at or after `start`, or at or before it with `reverse`. It uses a cursor and not a
   * look-up, since a damaged key may equal a sound one.
   */
  private checkNeighbour(start: Buffer, reverse: boolean): void {
    const key = this.firstKey({ start, reverse });
    if (!key) this.checkNoneBeyond(start, reverse, false);
    // A misdirected search may have ended right beside the key that it missed.
    else if (key.equals(start)) checkOrder(this.database.doesExist(start));
    else checkOrder(key.compare(start) === (reverse ? -1 : 1));
  }

  /**
   * Verifies that a cursor really ended at the last row, by looking from the other end. A cursor also stops at a key
   * whose length was damaged to 0. `isPassed` says whether the row at `last` has been visited or excluded.
   */
  private checkNoneBeyond(last: Buffer | undefined, reverse: boolean, isPassed: boolean): void {
    const furthest = this.firstKey({ reverse: !reverse });
    if (!furthest) checkOrder((this.database.getStats() as Statistics).entryCount === 0);
    else if (last?.equals(furthest)) checkOrder(isPassed);
    else checkOrder(last?.compare(furthest) === (reverse ? -1 : 1));
  }

  private firstKey(range: RowRange<Buffer>): Buffer | undefined {
    const [row] = [...this.database.getRange({ ...UNBOUNDED, ...range, limit: 1 })];
    if (row && this.hasChecksums) checkKey(row.key, row.value);
    return row?.key;
  }

  /** Yields rows and verifies their order. LMDB is not given the end, since a damaged key could seem to be past it. */
  private *walk(range: RowRange<K>): Generator<{ key: Buffer; value: Buffer }, void> {
    const { exclusiveStart = false, reverse = false, limit = Infinity, ...bounds } = range;
    const start = bounds.start === undefined ? undefined : this.keys.encode(bounds.start);
    const end = bounds.end === undefined ? undefined : this.keys.encode(bounds.end);
    const forward = reverse ? -1 : 1;
    if (start) this.checkNeighbour(start, !reverse);
    let last = start;
    let count = 0;
    for (const row of this.database.getRange({ ...UNBOUNDED, ...(start && { start }), exclusiveStart, reverse })) {
      const { key } = row;
      if (last) checkOrder(key.compare(last) === forward || (last === start && key.equals(last)));
      last = key;
      if (end && key.compare(end) !== -forward) {
        if (this.hasChecksums) checkKey(key, row.value);
        return;
      }
      if (key[0] === 0xff && key.equals(COMMITS)) {
        checkKey(key, row.value);
        continue;
      }
      yield row;
      if (++count >= limit) return;
    }
    this.checkNoneBeyond(last, reverse, last !== start || exclusiveStart);
  }
}
