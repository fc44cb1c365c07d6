// Reads messages that follow one another. Nothing states a message's length, so it ends where its value does.
import { compileRead, type CodecTarget } from "../../codec/compile.js";
import type { Schema } from "../../schema/model.js";
import { decodeError, type Read } from "../../wire/codec.js";
import { Fault } from "../../wire/fault.js";
import { copyOf, concatBytes } from "../../wire/native.js";
import { readRun, type Run } from "../../wire/sequence.js";
import { type ByteSource, chunksOf, retryLength, thenUndefined } from "../source.js";
import { type AnyFrame, frameOf, type AnyFraming, hasMarker, HEADER_SIZES } from "./frame.js";

const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;
const MAX_BATCH = 1024;
export const LINE_FEED = 0x0a;

/** How to read the messages that have one header. */
export interface Reading {
  readonly writer: Schema;
  readonly reader: CodecTarget;
  /** What errors call the messages. */
  readonly name: string;
}

/** Asked once for each header that differs. Throws a Fault at 0 where there is no schema for it. */
export type FindReading = (frame: AnyFrame) => Reading | Promise<Reading>;

export interface Prepared extends Reading {
  readonly frame: AnyFrame;
  readonly header: Uint8Array;
  readonly read: Read<unknown>;
}

interface MessageRun extends Run<unknown> {
  /** Where each of the values ends. */
  readonly ends: readonly number[];
}

/** Messages with the same header. After the last of them, `fault` is what stopped the reading. */
export interface MessageBatch extends MessageRun {
  readonly reading: Prepared | undefined;
  /** The input from the first message's header on. `end` and the fault's offset count from there. */
  readonly bytes: Uint8Array;
  /** Where `bytes` start in the input, and how many messages come before. */
  readonly offset: number;
  readonly index: number;
}

function startsWith(bytes: Uint8Array, start: number, header: Uint8Array): boolean {
  if (start + Math.max(header.length, 1) > bytes.length) return false;
  for (let i = 0; i < header.length; i++) if (bytes[start + i] !== header[i]) return false;
  return true;
}

/** This is no error. It ends a run of messages before one that has another header. */
const OTHER_HEADER = new Fault("another header follows", 0);

/** One run reads them all, since each new Reader copies a window of the input. */
function readLike({ read, reader, header }: Prepared, bytes: Uint8Array, most: number): MessageRun {
  const ends: number[] = [];
  const readMessage: Read<unknown> = (r, p) => {
    const start = r.base + p;
    if (ends.length > 0 && !startsWith(bytes, start, header)) throw OTHER_HEADER;
    r.take(p, header.length);
    const value = read(r, r.pos);
    const end = r.base + r.pos;
    if (end === start && end < bytes.length) {
      throw new Fault("the schema's values take no bytes, so these are none of them", end);
    }
    ends.push(end);
    return value;
  };
  const { values, end, fault } = readRun(readMessage, reader.options, bytes, 0, most);
  return { values, ends, end, fault: fault === OTHER_HEADER ? undefined : fault };
}

export class MessageReader {
  private readonly framing: AnyFraming;
  private readonly find: FindReading;
  private readonly known = new Map<string, Prepared>();

  constructor(framing: AnyFraming, find: FindReading) {
    this.framing = framing;
    this.find = find;
  }

  private async prepare(frame: AnyFrame, header: Uint8Array): Promise<Prepared> {
    const reading = await this.find(frame);
    const { reader } = reading;
    const prepared = { ...reading, reader, frame, header, read: compileRead(reader, reading.writer) };
    this.known.set(header.join(), prepared);
    return prepared;
  }

  /** Up to `most` messages from the start of `bytes`. With `isBorrowed`, they may change once the call returns. */
  async batch(
    bytes: Uint8Array,
    most: number,
    { offset = 0, index = 0, isBorrowed = false } = {},
  ): Promise<MessageBatch> {
    try {
      const frame = frameOf(this.framing, bytes);
      const header = Uint8Array.from(bytes.subarray(0, HEADER_SIZES[frame.framing]));
      let reading = this.known.get(header.join());
      if (!reading && isBorrowed) bytes = copyOf(bytes);
      reading ??= await this.prepare(frame, header);
      return { ...readLike(reading, bytes, most), reading, bytes, offset, index };
    } catch (fault) {
      if (!(fault instanceof Fault)) throw fault;
      return { values: [], ends: [], end: 0, fault, reading: undefined, bytes, offset, index };
    }
  }

  /** kcat and Kafka's console consumer put a line feed after each message. No header is mistaken for one. */
  private isLineEnd(byte: number | undefined, last: Prepared | undefined): boolean {
    return byte === LINE_FEED && this.framing !== "bare" && last !== undefined && last.header[0] !== LINE_FEED;
  }

  /** Whether a message may start here. Any zero byte could begin a frame, and each id costs a question to a registry. */
  private mayStart(bytes: Uint8Array, before: number | undefined): boolean {
    if (this.framing === "bare") return false;
    if (!this.framing.startsWith("confluent")) return hasMarker(this.framing, bytes);
    if (bytes[0]! > 1) return false;
    if (before === LINE_FEED || (bytes[0] === 0 && bytes[1] === 0)) return true;
    return this.hasKnownHeader(bytes);
  }

  private hasKnownHeader(bytes: Uint8Array): boolean {
    for (const { header } of this.known.values()) if (startsWith(bytes, 0, header)) return true;
    return false;
  }

  /**
   * Finds the first sound message in `bytes`, which start within a bad one. It must be whole, and be followed by a line
   * end, another header or the end of the input. `isCut` means that more input is needed from `at` on.
   */
  private async seek(bytes: Uint8Array, isLast: boolean): Promise<{ at: number; isCut: boolean }> {
    for (let at = 1; at < bytes.length; at++) {
      const rest = bytes.subarray(at);
      const cut = { at: at - 1, isCut: true };
      if (!isLast && rest.length < HEADER_SIZES[this.framing]) return cut;
      if (!this.mayStart(rest, bytes[at - 1])) continue;
      const { fault, end } = await this.batch(rest, 1);
      if (fault?.code === "TRUNCATED" && !isLast && rest.length <= MAX_MESSAGE_BYTES) return cut;
      const next = rest.subarray(end);
      if (!fault && (next.length === 0 || next[0] === LINE_FEED || this.mayStart(next, LINE_FEED)))
        return { at, isCut: false };
    }
    return { at: isLast ? bytes.length : bytes.length - 1, isCut: !isLast };
  }

  /**
   * A message that is cut short may still decode, by taking bytes from the next one. Then no message follows it, and a
   * sound one starts within it. This takes such a message off the end of a batch.
   */
  private async withoutOverrun(batch: MessageBatch, isLast: boolean): Promise<MessageBatch> {
    const { bytes, values, ends, end, reading } = batch;
    if (!reading || values.length === 0 || this.framing === "bare") return batch;
    const [start, next] = [ends.at(-2) ?? 0, bytes.subarray(end)];
    if (next.length === 0 || next[0] === LINE_FEED || this.hasKnownHeader(next)) return batch;
    const last = Buffer.from(bytes.subarray(start + 1, end + reading.header.length - 1));
    if (![...this.known.values()].some(({ header }) => last.includes(Buffer.from(header)))) return batch;
    const { fault } = await this.batch(next, 1);
    if (!fault || (fault.code === "TRUNCATED" && !isLast)) return batch;
    const { at, isCut } = await this.seek(bytes.subarray(start), isLast);
    if (isCut || start + at >= end) return batch;
    const overrun = new Fault("the message is cut short: the next one starts within it", start + at);
    return { ...batch, values: values.slice(0, -1), ends: ends.slice(0, -1), end: start, fault: overrun };
  }

  /**
   * Reads all messages, and ends after a batch that has a fault. With `keepGoing`, it goes on at the next sound message
   * instead.
   */
  async *batches(source: ByteSource, most = MAX_BATCH, keepGoing = false): AsyncGenerator<MessageBatch, void> {
    let pieces: Uint8Array[] = [];
    let [size, wanted, offset, index] = [0, 0, 0, 0];
    let last: Prepared | undefined;
    let isLost = false;
    for await (const chunk of thenUndefined(chunksOf(source))) {
      // A copy, since a source may use its buffer again.
      if (chunk) pieces.push(copyOf(chunk));
      size += chunk?.length ?? 0;
      if (chunk && size < wanted) continue;
      let bytes = concatBytes(pieces);
      while (bytes.length > 0) {
        let end = 1;
        if (isLost) {
          ({ at: end, isCut: isLost } = await this.seek(bytes, chunk === undefined));
          if (end === 0) break;
        } else if (!this.isLineEnd(bytes[0], last)) {
          const batch = await this.withoutOverrun(
            await this.batch(bytes, most, { offset, index }),
            chunk === undefined,
          );
          const { fault, values } = batch;
          if (fault && values.length === 0) {
            const mayGoOn = chunk !== undefined && fault.code === "TRUNCATED";
            if (mayGoOn && bytes.length <= MAX_MESSAGE_BYTES) break;
            if (mayGoOn) fault.message += `, and one message may take at most ${MAX_MESSAGE_BYTES}`;
            yield batch;
            if (!keepGoing) return;
            [isLost, index] = [true, index + 1];
            continue;
          }
          yield { ...batch, fault: undefined };
          [end, last] = [batch.end, batch.reading];
          index += values.length;
        }
        bytes = bytes.subarray(end);
        offset += end;
      }
      [pieces, size, wanted] = [[bytes], bytes.length, retryLength(bytes.length, MAX_MESSAGE_BYTES)];
    }
  }
}

/** Throws a DecodeError if the batch has a fault. `input` names the file or stream, if it holds many messages. */
export function requireWhole({ fault, reading, offset, index }: MessageBatch, input?: string): void {
  if (!fault) return;
  const schema = reading ? ` as ${reading.name}` : "";
  const subject = input === undefined ? (reading?.name ?? "the message") : `message ${index + 1} of ${input}${schema}`;
  throw decodeError(subject, fault, offset + Number(fault.found));
}
