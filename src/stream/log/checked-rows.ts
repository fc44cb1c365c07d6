// LMDB checks nothing that it reads. So a row begins with the CRC-32 of its key, and that of its key and value.
import type { RootDatabase } from "lmdb";
import { crc32 } from "../bytes.js";
import { BadRowError } from "./folder.js";

export type Database = RootDatabase<Buffer, Buffer>;

/** From `start` up to `end`, which is left out. */
export interface RowRange<K> {
  readonly start?: K;
  readonly end?: K;
  readonly exclusiveStart?: boolean;
  readonly reverse?: boolean;
  readonly limit?: number;
}

/** Valid only during the call that is given it. What it gives are copies. */
export interface Rows<K> {
  get(key: K): Uint8Array | undefined;
  doesExist(key: K): boolean;
  getRange(range: RowRange<K>): Iterable<{ readonly key: K; readonly value: Uint8Array }>;
  getKeys(range?: RowRange<K>): Iterable<K>;
  putSync(key: K, value: Uint8Array): void;
  removeSync(key: K): boolean;
  /** How many commits have changed a row. Format 1 does not count them, and gives 0. */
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
/** The last row, which no range gives. It counts the commits. */
const COMMITS = Buffer.alloc(3, 0xff);
/** For a bound that is left out, lmdb uses a Buffer in the pool, which any code can overwrite. */
export const UNBOUNDED = { start: undefined, end: undefined } as object;
/** LMDB copies a row as it is put. */
let scratch: Buffer | undefined;
const SCRATCH_BYTES = 256 * 1024;
/** Views of the scratch, by length. To make one costs as much as a short row's checksums. */
const shortRows = Array<Buffer | undefined>(1024);

function rowOf(length: number): Buffer {
  if (length > SCRATCH_BYTES) return Buffer.allocUnsafeSlow(length);
  scratch ??= Buffer.allocUnsafeSlow(SCRATCH_BYTES);
  return length < shortRows.length ? (shortRows[length] ??= scratch.subarray(0, length)) : scratch.subarray(0, length);
}

/** Valid until the next call. */
function withChecksums(key: Buffer, value: Uint8Array): Buffer {
  const row = rowOf(HEADER_BYTES + value.length);
  const ofKey = crc32(key);
  row.writeUInt32BE(ofKey, 0);
  row.writeUInt32BE(crc32(value, ofKey), 4);
  row.set(value, HEADER_BYTES);
  return row;
}

function checkKey(key: Buffer, row: Buffer): number {
  const ofKey = crc32(key);
  if (row.length >= HEADER_BYTES && row.readUInt32BE(0) === ofKey) return ofKey;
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
 * A damaged key, in a row or in a branch page, sends a search astray, and a row then seems absent. So wherever a search
 * ends, the rows on both sides are checked: if they are sound and the key belongs between them, it is not there.
 */
export class CheckedRows<K> implements Rows<K> {
  /** Since it was last cleared. */
  hasChanged = false;
  private readonly database: Database;
  private readonly keys: KeyEncoding<K>;
  /** Format 1 has none. */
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
    // A row that the search has missed would come back.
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
    this.checkBeside(key, false);
    this.checkBeside(key, true);
    return undefined;
  }

  /** Checks the nearest row from `start` on, or back. Not by a look-up, as a damaged key may equal a sound one. */
  private checkBeside(start: Buffer, reverse: boolean): void {
    const key = this.firstKey({ start, reverse });
    if (!key) this.checkNoneBeyond(start, reverse, false);
    // A search that went astray may end right beside its key.
    else if (key.equals(start)) checkOrder(this.database.doesExist(start));
    else checkOrder(key.compare(start) === (reverse ? -1 : 1));
  }

  /** A cursor also ends at a key whose length has become 0. So a look from the far end must agree. */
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

  /** LMDB is not told the end, since a damaged key could pass for one beyond it. */
  private *walk(range: RowRange<K>): Generator<{ key: Buffer; value: Buffer }, void> {
    const { exclusiveStart = false, reverse = false, limit = Infinity, ...bounds } = range;
    const start = bounds.start === undefined ? undefined : this.keys.encode(bounds.start);
    const end = bounds.end === undefined ? undefined : this.keys.encode(bounds.end);
    const forward = reverse ? -1 : 1;
    if (start) this.checkBeside(start, !reverse);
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
