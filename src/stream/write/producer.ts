import { randomBytes } from "node:crypto";
import { requireWholeNumber } from "../../data/container/limits.js";
import type {
  KafkaMessageEnvelope,
  Relay,
  TaskAttempt,
  VersionedSchema,
} from "../../generated/KafkaMessageEnvelope.js";
import { DEFAULT_MAX_MESSAGE_BYTES, MAX_VALUE_BYTES, MIN_MAX_MESSAGE_BYTES } from "../arguments.js";
import { ENVELOPE_BYTES, seal } from "../envelope/envelope.js";
import { envelopeSchemaHeader } from "../envelope/headers.js";
import { CHUNK, CONTROL, messageKey, partitionOf, RECORD } from "../envelope/keys.js";
import { StreamError } from "../errors.js";
import type { Header, Log } from "../log/log.js";
import { Outbox, type OutboxOptions } from "./outbox.js";

/**
 * A segment is a run of one producer's numbered messages in one partition. Its first message carries the schemas. A
 * producer starts a new segment when the current one is this old.
 */
export const SEGMENT_MILLIS = 5 * 60_000;
const SEGMENT_MESSAGES = 1_000_000;
const NO_HEADERS: readonly Header[] = [];

type Payload = KafkaMessageEnvelope["payload"];

export interface ProducerOptions extends OutboxOptions {
  readonly partitionCount: number;
  readonly maxMessageBytes?: number | undefined;
  /** If readers expire producers, this must be well below their maximum age. */
  readonly segmentMillis?: number | undefined;
  readonly taskAttempt?: TaskAttempt | undefined;
  readonly valueSchema?: VersionedSchema | undefined;
  /** Tests and the simulation set the producer's id. It is random by default. */
  readonly id?: Uint8Array | undefined;
  /** The clock that gives each message its `sentAt`. */
  readonly now?: (() => number) | undefined;
}

/** Options for a message that is not an ordinary record of a user's. */
interface Route {
  /** By default, the key chooses the partition. */
  readonly partition?: number;
  /** The key's header byte, which is RECORD by default. */
  readonly header?: number;
  readonly relay?: Relay;
}

interface Segment {
  readonly partition: number;
  readonly number: number;
  readonly startedAt: number;
  /** The sequence number of the segment's last message. */
  sequence: number;
  /** When the segment's last message was sent. */
  sentAt: Date;
}

/**
 * Numbers, checksums and chunks the messages of one producer id. Writing a message only queues it. So wait for
 * `whenRoom` while `isFull` is true, and for `flush` or `close` to know that the log has the messages.
 */
export class Producer {
  readonly id: Uint8Array;
  /** How many puts and deletes were sent to each partition. A chunked value counts once. */
  readonly recordCounts: number[];
  private readonly options: ProducerOptions;
  private readonly outbox: Outbox;
  /** How many bytes of key and value together fit into one message. */
  private readonly maxContentBytes: number;
  private readonly segments: (Segment | undefined)[] = [];
  private time = new Date(0);
  private closing: Promise<void> | undefined;

  constructor(log: Pick<Log, "append">, topic: string, options: ProducerOptions) {
    const { maxMessageBytes = DEFAULT_MAX_MESSAGE_BYTES } = options;
    this.id = options.id ?? randomBytes(16);
    this.recordCounts = new Array<number>(options.partitionCount).fill(0);
    this.options = options;
    this.maxContentBytes =
      requireWholeNumber("maxMessageBytes", maxMessageBytes, MIN_MAX_MESSAGE_BYTES) - ENVELOPE_BYTES;
    this.outbox = new Outbox(log, topic, options);
  }

  get isFull(): boolean {
    return this.outbox.isFull;
  }

  whenRoom(): Promise<void> {
    return this.outbox.whenRoom();
  }

  flush(): Promise<void> {
    return this.outbox.flush();
  }

  /** Queues a record, in chunks if it is large. The key and the value are copied before this returns. */
  put(key: Uint8Array, valueSchemaVersion: number, value: Uint8Array, route?: Route): void {
    if (value.length > MAX_VALUE_BYTES) {
      throw new StreamError("VALUE_TOO_LARGE", `The value has ${value.length} bytes. The limit is ${MAX_VALUE_BYTES}.`);
    }
    const segment = this.segmentFor(key, route);
    if (key.length + value.length <= this.maxContentBytes) {
      this.sendRecord(segment, key, { type: "Put", value: { valueSchemaVersion, value } }, route);
      return;
    }
    const chunkKey = messageKey((route?.header ?? RECORD) | CHUNK);
    const relay = route?.relay ? { ...route.relay, upstream: null } : null;
    const chunkCount = Math.ceil(value.length / this.maxContentBytes);
    for (let index = 0; index < chunkCount; index++) {
      const content = value.subarray(index * this.maxContentBytes, (index + 1) * this.maxContentBytes);
      this.send(segment, chunkKey, { type: "Chunk", value: { index, content } }, relay);
    }
    const manifest = { valueSchemaVersion, chunkCount, size: BigInt(value.length) };
    this.sendRecord(segment, key, { type: "ChunkManifest", value: manifest }, route);
  }

  delete(key: Uint8Array, route?: Route): void {
    this.sendRecord(this.segmentFor(key, route), key, { type: "Delete", value: {} }, route);
  }

  control(partition: number, payload: Payload, headers = NO_HEADERS, relay: Relay | null = null): void {
    this.send(this.openSegment(partition), messageKey(CONTROL), payload, relay, headers);
  }

  /** Ends the open segments, and resolves once the log has every message. */
  close(): Promise<void> {
    return (this.closing ??= this.finish());
  }

  private async finish(): Promise<void> {
    try {
      for (const segment of this.segments) {
        if (segment) this.control(segment.partition, { type: "EndOfSegment", value: {} });
      }
      await this.flush();
    } finally {
      this.outbox.dispose();
    }
  }

  private segmentFor(key: Uint8Array, route: Route | undefined): Segment {
    if (key.length > this.maxContentBytes) {
      throw new StreamError(
        "KEY_TOO_LARGE",
        `The key has ${key.length} bytes. A message has room for ${this.maxContentBytes}.`,
      );
    }
    return this.openSegment(route?.partition ?? partitionOf(key, this.options.partitionCount));
  }

  /**
   * Returns the partition's segment, and starts a new one if that is due. Nothing else reads the clock or starts a
   * segment, so all chunks of a value lie in one segment.
   */
  private openSegment(partition: number): Segment {
    this.outbox.throwIfFailed();
    if (this.closing) throw new StreamError("WRITER_CLOSED", "The writer is closed. Open another to write more.");
    const { now = Date.now, segmentMillis = SEGMENT_MILLIS, taskAttempt = null, valueSchema = null } = this.options;
    const millis = now();
    // Time does not go back, unless the clock was set far back. Ignoring that would keep the segment from ending.
    if (millis > this.time.getTime() || millis < this.time.getTime() - SEGMENT_MILLIS) this.time = new Date(millis);
    const startedAt = this.time.getTime();
    const last = this.segments[partition];
    if (last && Math.abs(startedAt - last.startedAt) < segmentMillis && last.sequence < SEGMENT_MESSAGES) return last;

    const segment = { partition, number: last ? last.number + 1 : 0, startedAt, sequence: -1, sentAt: this.time };
    this.segments[partition] = segment;
    const previous = last ? { sequence: last.sequence, sentAt: last.sentAt } : null;
    const payload: Payload = { type: "StartOfSegment", value: { previous, valueSchema, taskAttempt } };
    this.send(segment, messageKey(CONTROL), payload, null, [envelopeSchemaHeader()]);
    return segment;
  }

  private sendRecord(segment: Segment, key: Uint8Array, payload: Payload, route: Route | undefined): void {
    const header = route?.header ?? RECORD;
    this.send(segment, messageKey(header, key), payload, route?.relay ?? null);
    if (header === RECORD) this.recordCounts[segment.partition]!++;
  }

  private send(segment: Segment, key: Uint8Array, payload: Payload, relay: Relay | null, headers = NO_HEADERS): void {
    const sequence = segment.sequence + 1;
    const value = seal(key, {
      producerId: this.id,
      segment: segment.number,
      sequence,
      sentAt: this.time,
      payload,
      relay,
    });
    segment.sequence = sequence;
    segment.sentAt = this.time;
    this.outbox.add(segment.partition, { key, value, headers }, key.length + value.length);
  }
}
