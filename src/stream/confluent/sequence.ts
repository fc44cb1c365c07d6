// Sequence numbers in a Kafka header, with which avrolve's consumers detect lost and repeated messages of its writers.
// Other programs may copy the header to messages of their own, so it has checksums that tie it to its message.
import { randomBytes } from "node:crypto";
import type { PartitionState, ProducerState } from "../../generated/PartitionState.js";
import { crc32, fromSlab } from "../bytes.js";
import type { Header, LoggedMessage, Message } from "../log/log.js";

export const SEQUENCE_HEADER = "avrolve.seq";

// The header's value is in hex digits, since tools print headers as text. It holds the producer's id, a checksum of the
// topic and partition, the sequence number, and a checksum of the message.
const PARTITION_CHECKSUM_AT = 16;
const NUMBER_AT = 24;
const MESSAGE_CHECKSUM_AT = 32;
const SIZE = 40;
const LAST_NUMBER = 2 ** 31 - 1;
const DIGITS = Buffer.from("0123456789abcdef");
/** The limit is for each partition. It is needed because every writer that was ever opened is a new producer. */
const REMEMBERED_PRODUCERS = 1000;

function writeHex(target: Uint8Array, at: number, number: number): void {
  for (let digit = 0; digit < 8; digit++) target[at + digit] = DIGITS[(number >>> (28 - 4 * digit)) & 15]!;
}

/** Reads eight hex digits. For each, the low four bits give the value, and a letter's bit 6 adds 9. */
function readHex(bytes: Uint8Array, at: number): number {
  let number = 0;
  for (let digit = at; digit < at + 8; digit++)
    number = (number << 4) | ((bytes[digit]! & 15) + (bytes[digit]! >> 6) * 9);
  return number >>> 0;
}

/** Returns a header's value as Java does: the last of that name counts, and one without a value counts as absent. */
export function lastHeader({ headers }: Message, name: string): Uint8Array | undefined {
  for (let at = headers.length - 1; at >= 0; at--) {
    const header = headers[at]!;
    if (header[0] === name) return header[1]?.length ? header[1] : undefined;
  }
  return undefined;
}

function partitionChecksum(topic: string, partition: number): number {
  return crc32(Buffer.from(`${topic}/${partition}`));
}

/** The timestamp is included, so that a message which somebody sends again on purpose is not taken for a duplicate. */
function messageChecksum({ key, value, timestamp }: Omit<Message, "headers">): number {
  const seed = timestamp! >>> 0;
  const keyChecksum = key ? crc32(key, seed) : seed;
  return value ? crc32(value, keyChecksum) : keyChecksum;
}

/** Numbers one writer's messages to one partition. */
export class Sequencer {
  private readonly prefix = Buffer.alloc(NUMBER_AT);
  private next = 0;

  constructor(topic: string, partition: number) {
    writeHex(this.prefix, PARTITION_CHECKSUM_AT, partitionChecksum(topic, partition));
  }

  headerFor(message: Omit<Message, "headers">): Header {
    // A new id is drawn at the start, and whenever the numbers wrap around.
    if (this.next === 0) this.prefix.write(randomBytes(PARTITION_CHECKSUM_AT / 2).toString("hex"));
    const value = fromSlab(SIZE, (target, start) => {
      target.set(this.prefix, start);
      writeHex(target, start + NUMBER_AT, this.next);
      writeHex(target, start + MESSAGE_CHECKSUM_AT, messageChecksum(message));
      return start + SIZE;
    });
    this.next = this.next === LAST_NUMBER ? 0 : this.next + 1;
    return [SEQUENCE_HEADER, value];
  }
}

export const SEQUENCE_BYTES = SEQUENCE_HEADER.length + SIZE;

/**
 * An "unseen duplicate" repeats a message that may never have been read. For a gap, `isKnown` says whether any earlier
 * message of the producer was seen.
 */
export type Verdict =
  "next" | "duplicate" | "unseen duplicate" | { readonly isKnown: boolean; readonly missing: number };

/**
 * Checks the producers' sequence numbers in one partition, to tell a next message from a duplicate or a gap. For each
 * message, call `judge` and then `accept`.
 */
export class SequenceChecker {
  /** The producer of the message that `judge` saw last, if that had a new sequence number. */
  producer: string | undefined;
  private number = 0;
  private readonly expectedPartitionChecksum: number;
  /** Each producer's last sequence number. The producer that wrote most recently comes last. */
  private readonly last = new Map<string, number>();
  /** The first number of each producer that this checker accepted itself. */
  private readonly first = new Map<string, number>();
  private latest: string | undefined;
  /** The last producer's id is cached, because messages come in runs from one producer and making a string is slow. */
  private recent = { high: -1, low: -1, id: "" };
  private joinedLate: boolean;

  constructor(topic: string, { partition, producers, joinedLate }: PartitionState) {
    this.expectedPartitionChecksum = partitionChecksum(topic, partition);
    this.joinedLate = joinedLate;
    for (const { producerId, sequence } of producers)
      this.last.set(Buffer.from(producerId).toString("latin1"), sequence);
  }

  judge(message: LoggedMessage): Verdict {
    const header = lastHeader(message, SEQUENCE_HEADER);
    this.producer = undefined;
    if (header?.length !== SIZE || readHex(header, PARTITION_CHECKSUM_AT) !== this.expectedPartitionChecksum)
      return "next";
    const high = readHex(header, 0);
    const low = readHex(header, 8);
    const number = readHex(header, NUMBER_AT);
    if (number > LAST_NUMBER) return "next";
    if (high !== this.recent.high || low !== this.recent.low)
      this.recent = { high, low, id: Buffer.from(header.subarray(0, PARTITION_CHECKSUM_AT)).toString("latin1") };
    const last = this.last.get(this.recent.id);
    if (last !== undefined && number <= last) {
      if (readHex(header, MESSAGE_CHECKSUM_AT) !== messageChecksum(message)) return "next";
      return this.joinedLate && number < (this.first.get(this.recent.id) ?? Infinity)
        ? "unseen duplicate"
        : "duplicate";
    }
    this.producer = this.recent.id;
    this.number = number;
    const missing = number - (last ?? -1) - 1;
    if (missing === 0 || (last === undefined && this.joinedLate)) return "next";
    return { isKnown: last !== undefined, missing };
  }

  accept(): void {
    const { producer, first, last } = this;
    if (producer === undefined) return;
    if (producer !== this.latest) {
      last.delete(producer);
      if (!first.has(producer)) first.set(producer, this.number);
    }
    last.set((this.latest = producer), this.number);
    if (last.size <= REMEMBERED_PRODUCERS) return;
    const oldest = last.keys().next().value!;
    last.delete(oldest);
    first.delete(oldest);
    this.joinedLate = true;
  }

  /** Forgets every producer, so that each one's next number is taken as it comes. */
  reset(): void {
    this.first.clear();
    this.last.clear();
    this.latest = undefined;
    this.joinedLate = true;
  }

  progress(): Pick<PartitionState, "producers" | "joinedLate"> {
    const blank = { segment: 0, sentAt: new Date(0), finished: false, firstChunkOffset: null, idleMillis: 0n };
    const producers = Array.from(this.last, ([id, sequence]): ProducerState => {
      return { ...blank, activeMillis: null, producerId: Buffer.from(id, "latin1"), sequence };
    });
    return { producers, joinedLate: this.joinedLate };
  }
}
