// Encodes and decodes Kafka's record batches, in message format 2.
import { MissingDependencyError } from "../../../../../optional.js";
import { LogError } from "../../../../errors.js";
import type { Batch, Header, LoggedMessage, Message } from "../../../log.js";
import { crc32c } from "./checksum.js";
import { CODECS, MAX_INFLATED_BYTES } from "./compression.js";
import { readInt64, writeInt64 } from "./types.js";

/** The byte offset of each field of a batch's header. */
const AT = {
  offset: 0,
  length: 8,
  leaderEpoch: 12,
  format: 16,
  checksum: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  firstTimestamp: 27,
  maxTimestamp: 35,
  producer: 43,
  epoch: 51,
  sequence: 53,
  count: 57,
  records: 61,
} as const;
const FORMAT = 2;
const ATTRIBUTE = { codec: 7, appendTime: 8, transactional: 16, control: 32 } as const;
const NO_HEADERS: readonly Header[] = Object.freeze([]);
/** A fetch is cut short once its batches have decompressed to this much. The rest is fetched again. */
const ENOUGH_INFLATED_BYTES = 8 * 2 ** 20;

/** Messages are decoded this many at a time. A whole fetch would live long enough to be costly to garbage-collect. */
const SLICE_MESSAGES = 1024;

/** The idempotence fields of a batch. Each is -1 for a producer that is not idempotent. */
export interface ProducerSequence {
  readonly producer: number;
  readonly epoch: number;
  readonly sequence: number;
}

function zigzag(value: number): number {
  return value < 0 ? -2 * value - 1 : 2 * value;
}

function varintSize(value: number): number {
  let size = 1;
  for (let rest = zigzag(value); rest >= 128; rest = Math.floor(rest / 128)) size++;
  return size;
}

function writeVarint(target: Buffer, offset: number, value: number): number {
  let rest = zigzag(value);
  for (; rest >= 128; rest = Math.floor(rest / 128)) target[offset++] = (rest & 127) | 128;
  target[offset] = rest;
  return offset + 1;
}

function bytesSize(bytes: Uint8Array | null): number {
  return bytes ? varintSize(bytes.length) + bytes.length : 1;
}

function writeBytes(target: Buffer, offset: number, bytes: Uint8Array | null): number {
  const start = writeVarint(target, offset, bytes ? bytes.length : -1);
  if (!bytes) return start;
  target.set(bytes, start);
  return start + bytes.length;
}

export function encodeBatch(messages: readonly Message[], { producer, epoch, sequence }: ProducerSequence): Buffer {
  const now = Date.now();
  const times = messages.map(({ timestamp = -1 }) => (timestamp < 0 ? now : timestamp));
  const first = times[0]!;
  const names = new Map<string, Buffer>();
  const nameBytes = (name: string): Buffer => names.get(name) ?? names.set(name, Buffer.from(name)).get(name)!;
  let total: number = AT.records;
  const sizes = messages.map(({ key, value, headers }, index) => {
    let size = 1 + varintSize(times[index]! - first) + varintSize(index) + bytesSize(key) + bytesSize(value);
    size += varintSize(headers.length);
    for (const [name, bytes] of headers) size += bytesSize(nameBytes(name)) + bytesSize(bytes);
    total += varintSize(size) + size;
    return size;
  });

  const batch = Buffer.allocUnsafe(total).fill(0, 0, AT.records);
  let at: number = AT.records;
  messages.forEach(({ key, value, headers }, index) => {
    at = writeVarint(batch, at, sizes[index]!);
    batch[at++] = 0;
    at = writeVarint(batch, at, times[index]! - first);
    at = writeVarint(batch, at, index);
    at = writeBytes(batch, at, key);
    at = writeBytes(batch, at, value);
    at = writeVarint(batch, at, headers.length);
    for (const [name, bytes] of headers) at = writeBytes(batch, writeBytes(batch, at, nameBytes(name)), bytes);
  });
  batch.writeInt32BE(total - AT.leaderEpoch, AT.length);
  batch.writeInt32BE(-1, AT.leaderEpoch);
  batch[AT.format] = FORMAT;
  batch.writeInt32BE(messages.length - 1, AT.lastOffsetDelta);
  writeInt64(batch, first, AT.firstTimestamp);
  writeInt64(
    batch,
    times.reduce((latest, time) => Math.max(latest, time)),
    AT.maxTimestamp,
  );
  writeInt64(batch, producer, AT.producer);
  batch.writeInt16BE(epoch, AT.epoch);
  batch.writeInt32BE(sequence, AT.sequence);
  batch.writeInt32BE(messages.length, AT.count);
  batch.writeUint32BE(crc32c(batch.subarray(AT.attributes)), AT.checksum);
  return batch;
}

/** Decodes the records of one batch. Their keys and values are views of the batch, and not copies. */
class RecordReader {
  private readonly bytes: Buffer;
  private readonly memory: ArrayBufferLike;
  private readonly base: number;
  private at = 0;
  /** The previous record's header names are cached, since most records repeat them. */
  private readonly names: { readonly start: number; readonly length: number; readonly text: string }[] = [];

  constructor({ buffer, byteOffset, length }: Uint8Array) {
    this.bytes = Buffer.from(buffer, byteOffset, length);
    this.memory = buffer;
    this.base = byteOffset;
  }

  record(firstOffset: number, firstTimestamp: number, appendTime: number | undefined): LoggedMessage {
    const size = this.varint();
    const end = this.at + size;
    // A record's attributes are unused.
    this.skip(1);
    const timestamp = firstTimestamp + this.varint();
    const offset = firstOffset + this.varint();
    const key = this.view();
    const value = this.view();
    const headers = this.headers();
    if (this.at !== end) throw new Error("a record is not as long as it says");
    return { key, value, headers, offset, timestamp: appendTime ?? timestamp };
  }

  private headers(): readonly Header[] {
    const count = this.varint();
    if (count <= 0) return NO_HEADERS;
    const headers: Header[] = [];
    for (let index = 0; index < count; index++) headers.push([this.name(index), this.view()]);
    return headers;
  }

  private name(index: number): string {
    const { bytes } = this;
    const length = this.varint();
    const start = this.skip(length);
    const last = this.names[index];
    if (last?.length === length) {
      let same = 0;
      while (same < length && bytes[start + same] === bytes[last.start + same]) same++;
      if (same === length) return last.text;
    }
    return (this.names[index] = { start, length, text: bytes.toString("utf8", start, start + length) }).text;
  }

  private view(): Uint8Array | null {
    const length = this.varint();
    return length < 0 ? null : new Uint8Array(this.memory, this.base + this.skip(length), length);
  }

  private skip(length: number): number {
    if (length < 0 || this.at + length > this.bytes.length) throw new Error("a record is cut short");
    return (this.at += length) - length;
  }

  private varint(): number {
    let byte = this.bytes[this.skip(1)]!;
    const isNegative = byte & 1;
    let size = (byte & 127) >> 1;
    for (let scale = 64; byte > 127; scale *= 128) size += ((byte = this.bytes[this.skip(1)]!) & 127) * scale;
    return isNegative ? -size - 1 : size;
  }
}

/** Verifies a batch, and returns its records decompressed. */
async function contentsOf(batch: Buffer): Promise<Uint8Array> {
  if (batch[AT.format] !== FORMAT) throw new Error("it is in a format from before Kafka 0.11");
  if (crc32c(batch.subarray(AT.attributes)) !== batch.readUint32BE(AT.checksum))
    throw new Error("its checksum is wrong, so the broker's disk or the network has damaged it");
  const inflate = CODECS[batch.readInt16BE(AT.attributes) & ATTRIBUTE.codec];
  if (!inflate) throw new Error("its compression is unknown");
  const contents = await inflate(batch.subarray(AT.records));
  if (!contents) throw new Error(`it inflates to more than ${MAX_INFLATED_BYTES / 2 ** 20} MiB`);
  return contents;
}

interface Fetched {
  readonly records: Buffer;
  readonly aborted: readonly { readonly producer: number; readonly offset: number }[];
}

/** A batch that has passed its checksum and is committed. */
interface Opened {
  readonly batch: Buffer;
  readonly contents: Uint8Array;
}

export type Slice = Pick<Batch, "messages" | "next">;

function unreadable(batch: Buffer, place: string, cause: unknown): LogError {
  const reason = cause instanceof MissingDependencyError ? `. ${cause.message}` : `: ${(cause as Error).message}.`;
  const problem = `Cannot read the batch at offset ${readInt64(batch, AT.offset)} in ${place}${reason}`;
  return new LogError("LOG_REFUSED", problem, { cause });
}

function* slicesOf(opened: readonly Opened[], from: number, next: number, place: string): Generator<Slice> {
  let messages: LoggedMessage[] = [];
  const soFar = (): Slice => ({ messages, next: messages.at(-1)!.offset + 1 });
  for (const { batch, contents } of opened) {
    const reader = new RecordReader(contents);
    const [firstOffset, firstTimestamp] = [readInt64(batch, AT.offset), readInt64(batch, AT.firstTimestamp)];
    const hasAppendTime = batch.readInt16BE(AT.attributes) & ATTRIBUTE.appendTime;
    const appendTime = hasAppendTime ? readInt64(batch, AT.maxTimestamp) : undefined;
    for (let count = batch.readInt32BE(AT.count); count > 0; count--) {
      if (messages.length === SLICE_MESSAGES) {
        yield soFar();
        messages = [];
      }
      try {
        const message = reader.record(firstOffset, firstTimestamp, appendTime);
        if (message.offset >= from) messages.push(message);
      } catch (cause) {
        if (messages.length > 0) yield soFar();
        throw unreadable(batch, place, cause);
      }
    }
  }
  yield { messages, next };
}

/**
 * Decodes one partition's part of a fetch. It leaves out messages before `from`, transaction markers, and aborted
 * transactions. `next` is the offset after all that it has covered, including those.
 */
export async function committedMessages(
  { records, aborted }: Fetched,
  from: number,
  place: string,
): Promise<{ slices: Iterable<Slice>; next: number }> {
  const aborts = aborted.toSorted((a, b) => b.offset - a.offset);
  const aborting = new Set<number>();
  const opened: Opened[] = [];
  let next = from;
  for (let start = 0, inflated = 0; start + AT.leaderEpoch <= records.length && inflated < ENOUGH_INFLATED_BYTES;) {
    const batch = records.subarray(start, (start += AT.leaderEpoch + records.readUint32BE(start + AT.length)));
    // A broker truncates the last batch when the response is full.
    if (start > records.length) break;
    let contents: Uint8Array;
    try {
      contents = await contentsOf(batch);
    } catch (cause) {
      // The earlier batches are sound and are delivered first. The next fetch begins at this one, and fails.
      if (next > from) break;
      throw unreadable(batch, place, cause);
    }
    const [attributes, producer] = [batch.readInt16BE(AT.attributes), readInt64(batch, AT.producer)];
    const end = readInt64(batch, AT.offset) + batch.readInt32BE(AT.lastOffsetDelta) + 1;
    while (aborts.length > 0 && aborts.at(-1)!.offset < end) aborting.add(aborts.pop()!.producer);
    if (attributes & ATTRIBUTE.control) aborting.delete(producer);
    else if (!(attributes & ATTRIBUTE.transactional && aborting.has(producer))) opened.push({ batch, contents });
    inflated += contents.length;
    next = Math.max(next, end);
  }
  return { slices: slicesOf(opened, from, next, place), next };
}
