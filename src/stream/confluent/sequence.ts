// Sequence numbers in a Kafka header, which show loss and duplicates between avrolve's writers and consumers.
// Other programs copy headers onto messages of their own, so a number counts only where its checks fit.
import { randomBytes } from "node:crypto";
import type { PartitionState, ProducerState } from "../../generated/PartitionState.js";
import { crc32, fromSlab } from "../bytes.js";
import type { Header, LoggedMessage, Message } from "../log/log.js";

export const SEQUENCE_HEADER = "avrolve.seq";

// In hex digits, since tools print headers as text: the producer, a check of the topic and the partition, the number,
// and a check of the message.
const PLACE_AT = 16;
const NUMBER_AT = 24;
const CHECK_AT = 32;
const SIZE = 40;
const LAST_NUMBER = 2 ** 31 - 1;
const DIGITS = Buffer.from("0123456789abcdef");
/** For each partition. Each writer that was ever opened is a producer. */
const REMEMBERED_PRODUCERS = 1000;

function writeHex(target: Uint8Array, at: number, number: number): void {
  for (let digit = 0; digit < 8; digit++) target[at + digit] = DIGITS[(number >>> (28 - 4 * digit)) & 15]!;
}

function hexAt(bytes: Uint8Array, at: number): number {
  let number = 0;
  for (let digit = at; digit < at + 8; digit++)
    number = (number << 4) | ((bytes[digit]! & 15) + (bytes[digit]! >> 6) * 9);
  return number >>> 0;
}

/** Of a repeated header the last counts, and one without a value counts as none, as in Java. */
export function lastHeader({ headers }: Message, name: string): Uint8Array | undefined {
  for (let at = headers.length - 1; at >= 0; at--) {
    const header = headers[at]!;
    if (header[0] === name) return header[1]?.length ? header[1] : undefined;
  }
  return undefined;
}

function placeCheck(topic: string, partition: number): number {
  return crc32(Buffer.from(`${topic}/${partition}`));
}

/** With the timestamp, so that a message which somebody sends again on purpose is no duplicate. */
function messageCheck({ key, value, timestamp }: Omit<Message, "headers">): number {
  const seed = timestamp! >>> 0;
  const ofKey = key ? crc32(key, seed) : seed;
  return value ? crc32(value, ofKey) : ofKey;
}

/** Numbers one writer's messages to one partition. */
export class Numbering {
  private readonly prefix = Buffer.alloc(NUMBER_AT);
  private next = 0;

  constructor(topic: string, partition: number) {
    writeHex(this.prefix, PLACE_AT, placeCheck(topic, partition));
  }

  headerFor(message: Omit<Message, "headers">): Header {
    if (this.next === 0) this.prefix.write(randomBytes(PLACE_AT / 2).toString("hex"));
    const value = fromSlab(SIZE, (target, start) => {
      target.set(this.prefix, start);
      writeHex(target, start + NUMBER_AT, this.next);
      writeHex(target, start + CHECK_AT, messageCheck(message));
      return start + SIZE;
    });
    this.next = this.next === LAST_NUMBER ? 0 : this.next + 1;
    return [SEQUENCE_HEADER, value];
  }
}

export const SEQUENCE_BYTES = SEQUENCE_HEADER.length + SIZE;

export type Verdict = "next" | "duplicate" | { readonly isKnown: boolean; readonly missing: number };

/** Tells each producer's next message in one partition from a duplicate or a gap. For each: `judge`, then `accept`. */
export class Sequences {
  /** Of the last message that `judge` saw, if that had a number. */
  producer: string | undefined;
  private number = 0;
  private readonly place: number;
  /** Each producer's last number, the latest last. */
  private readonly last = new Map<string, number>();
  private latest: string | undefined;
  /** Messages come in runs from one producer, and printing its id is slow. */
  private recent = { high: -1, low: -1, id: "" };
  private joinedLate: boolean;

  constructor(topic: string, { partition, producers, joinedLate }: PartitionState) {
    this.place = placeCheck(topic, partition);
    this.joinedLate = joinedLate;
    for (const { producerId, sequence } of producers)
      this.last.set(Buffer.from(producerId).toString("latin1"), sequence);
  }

  judge(message: LoggedMessage): Verdict {
    const header = lastHeader(message, SEQUENCE_HEADER);
    this.producer = undefined;
    if (header?.length !== SIZE || hexAt(header, PLACE_AT) !== this.place) return "next";
    const high = hexAt(header, 0);
    const low = hexAt(header, 8);
    const number = hexAt(header, NUMBER_AT);
    if (number > LAST_NUMBER) return "next";
    if (high !== this.recent.high || low !== this.recent.low)
      this.recent = { high, low, id: Buffer.from(header.subarray(0, PLACE_AT)).toString("latin1") };
    const last = this.last.get(this.recent.id);
    if (last !== undefined && number <= last)
      return hexAt(header, CHECK_AT) === messageCheck(message) ? "duplicate" : "next";
    this.producer = this.recent.id;
    this.number = number;
    const missing = number - (last ?? -1) - 1;
    if (missing === 0 || (last === undefined && this.joinedLate)) return "next";
    return { isKnown: last !== undefined, missing };
  }

  accept(): void {
    const { producer, last } = this;
    if (producer === undefined) return;
    if (producer !== this.latest) last.delete(producer);
    last.set((this.latest = producer), this.number);
    if (last.size <= REMEMBERED_PRODUCERS) return;
    last.delete(last.keys().next().value!);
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
