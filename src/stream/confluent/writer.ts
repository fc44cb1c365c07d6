// Writes ordinary Kafka messages in Confluent's format.
import { types } from "node:util";
import { requireWholeNumber } from "../../data/container/limits.js";
import { headerName } from "../../registry/client/serde/headers.js";
import { openEncoder, type PayloadEncoder, type SerializerOptions } from "../../registry/client/serde/serializer.js";
import type { ValueOptions } from "../../wire/codec.js";
import { describe, kindAndSize } from "../../wire/fault.js";
import { isBytes } from "../../wire/values.js";
import { DEFAULT_MAX_MESSAGE_BYTES, requireKnownOptions } from "../arguments.js";
import { fromSlab } from "../bytes.js";
import type { KeyCodec } from "../envelope/keys.js";
import { StreamError } from "../errors.js";
import { messageBytes } from "../log/checks.js";
import type { Header, Log } from "../log/log.js";
import { Outbox } from "../write/outbox.js";
import { openTopic, type Writer, type WriterOptions } from "../write/writer.js";
import { headersToWrite, type HeadersToWrite } from "./headers.js";
import { clientOf, isSchemaSource, plainKeys, type RegistryOptions, sourcesIn, subjectsOf } from "./options.js";
import { javaPartitionOf } from "./partitioner.js";
import { SEQUENCE_BYTES, Sequencer } from "./sequence.js";

/** Records without a key go to one partition until it has had this many bytes, so that batches stay large. */
const STICKY_BYTES = 16 * 1024;
/** How often a writer that is in use looks for partitions that were added to its topic. */
const NEW_PARTITIONS_POLL_MILLIS = 10_000;
const NO_PREFIX = new Uint8Array();
const MESSAGE_OPTIONS = ["headers", "timestamp", "partition"];

/** The options of a writer in Confluent's format. */
export interface ConfluentWriterOptions<K = string>
  extends
    Omit<WriterOptions<K>, "keys" | "maxMessageBytes">,
    RegistryOptions<K>,
    Pick<SerializerOptions, "register" | "id" | "identifier"> {
  /** With true, the schema's id is sent in a Kafka header. By default it is sent in front of the value. */
  readonly header?: boolean | undefined;
  /** The size of the largest message, 1,000,000 by default. A larger record is rejected with VALUE_TOO_LARGE. */
  readonly maxMessageBytes?: number | undefined;
  /** Says how values represent longs, maps and logical types, if there is no generated protocol to say so. */
  readonly valueOptions?: ValueOptions | undefined;
}

/** The options of one `put` or `delete`. */
export interface MessageOptions {
  readonly headers?: HeadersToWrite | undefined;
  /** The message's timestamp, as a Date or in milliseconds since 1970. The default is now. */
  readonly timestamp?: Date | number | undefined;
  /** By default, the partition is the one that Java's client would choose for the key. */
  readonly partition?: number | undefined;
}

/** Writes records to a topic in Confluent's format. */
export interface ConfluentWriter<T, K = string> extends Omit<Writer<T, K>, "put" | "delete"> {
  /** Queues a record. It resolves once the buffer has room for more, which may be before the log has the record. */
  put(key: K | null, value: T, options?: MessageOptions): Promise<void>;
  /** Queues a tombstone, and resolves as `put` does. */
  delete(key: K, options?: MessageOptions): Promise<void>;
}

/** Encodes a key or a value into bytes that are never overwritten, and adds any header that those need. */
type Encode = (value: unknown, headers: Header[]) => Uint8Array;

function slabCopy(prefix: Uint8Array, bytes: Uint8Array): Uint8Array {
  return fromSlab(prefix.length + bytes.length, (target, start) => {
    target.set(prefix, start);
    target.set(bytes, start + prefix.length);
    return start + prefix.length + bytes.length;
  });
}

function framedEncoder({ prefix, encode }: PayloadEncoder, part: "key" | "value", isInHeader = false): Encode {
  if (!isInHeader) return (value) => slabCopy(prefix, encode(value));
  const header: Header = [headerName(part), prefix];
  return (value, headers) => {
    headers.push(header);
    return slabCopy(NO_PREFIX, encode(value));
  };
}

function plainKeyEncoder(keys: KeyCodec<unknown> | "text"): Encode {
  const utf8 = new TextEncoder();
  return (key) => {
    if (keys !== "text") {
      const bytes: unknown = keys.encode(key);
      if (isBytes(bytes)) return slabCopy(NO_PREFIX, bytes);
      throw new TypeError(`keys.encode gives bytes, not ${kindAndSize(bytes)}.`);
    }
    if (typeof key !== "string" || /\p{Surrogate}/u.test(key)) {
      throw new TypeError(`The key is text or null, not ${kindAndSize(key)}. For other keys, give the option keys.`);
    }
    return fromSlab(3 * key.length, (target, start) => start + utf8.encodeInto(key, target.subarray(start)).written);
  };
}

/** With several kinds of record, each is `{ type, value }`, and its type chooses the encoder. */
function encoderByType(encoders: ReadonlyMap<string | undefined, Encode>): Encode {
  return (
    encoders.get(undefined) ??
    ((event, headers) => {
      const { type, value } = Object(event) as { readonly type?: string; readonly value?: unknown };
      const encode = encoders.get(type);
      if (encode) return encode(value, headers);
      throw new TypeError(`A record is { type, value }, where type is one of ${[...encoders.keys()].join(", ")}.`);
    })
  );
}

function millisOf(timestamp: Date | number): number {
  const millis = types.isDate(timestamp) ? timestamp.getTime() : timestamp;
  if (Number.isSafeInteger(millis) && millis >= 0) return millis;
  throw new TypeError(`timestamp is a Date since 1970, or its milliseconds, not ${describe(timestamp)}.`);
}

class MessageWriter<T, K> implements ConfluentWriter<T, K> {
  private readonly log: Log;
  private readonly topic: string;
  private readonly encodeKey: Encode;
  private readonly encodeValue: Encode;
  private readonly maxMessageBytes: number;
  private readonly outbox: Outbox;
  private readonly sequencers: (Sequencer | undefined)[] = [];
  private partitionCount: number;
  private countedAt = Date.now();
  private keylessBytes: number;
  private closing: Promise<void> | undefined;

  constructor(
    log: Log,
    topic: string,
    partitionCount: number,
    encodeKey: Encode,
    encodeValue: Encode,
    options: ConfluentWriterOptions<K>,
  ) {
    const { maxMessageBytes = DEFAULT_MAX_MESSAGE_BYTES } = options;
    this.log = log;
    this.topic = topic;
    this.partitionCount = partitionCount;
    this.encodeKey = encodeKey;
    this.encodeValue = encodeValue;
    this.maxMessageBytes = requireWholeNumber("maxMessageBytes", maxMessageBytes, 1);
    this.keylessBytes = Math.floor(Math.random() * partitionCount) * STICKY_BYTES;
    this.outbox = new Outbox(log, topic, options);
  }

  readonly put = async (key: K | null, value: T, options?: MessageOptions): Promise<void> => {
    this.send(key, value, false, options);
    if (this.outbox.isFull) await this.outbox.whenRoom();
  };

  readonly delete = async (key: K, options?: MessageOptions): Promise<void> => {
    if (key === null) throw new TypeError("A tombstone needs a key.");
    this.send(key, undefined, true, options);
    if (this.outbox.isFull) await this.outbox.whenRoom();
  };

  readonly flush = (): Promise<void> => this.outbox.flush();

  readonly close = (): Promise<void> =>
    (this.closing ??= this.flush().finally(() => {
      this.outbox.dispose();
    }));

  private send(givenKey: K | null, givenValue: unknown, isDelete: boolean, options: MessageOptions | undefined): void {
    if (options !== undefined) requireKnownOptions(options, MESSAGE_OPTIONS);
    const now = Date.now();
    const timestamp = options?.timestamp === undefined ? now : millisOf(options.timestamp);
    const headers = headersToWrite(options?.headers);
    const key = givenKey === null ? null : this.encodeKey(givenKey, headers);
    const message = { key, value: isDelete ? null : this.encodeValue(givenValue, headers), headers, timestamp };
    const bytes = messageBytes(message) + SEQUENCE_BYTES;
    if (bytes > this.maxMessageBytes) {
      const problem = `The record takes ${bytes} bytes, and the limit is ${this.maxMessageBytes}.`;
      throw new StreamError("VALUE_TOO_LARGE", `${problem} If the topic takes more, raise maxMessageBytes.`);
    }
    // This is checked after encoding, since a getter of the user's may have closed the writer.
    if (this.closing) throw new StreamError("WRITER_CLOSED", `The writer of ${this.topic} is closed.`);
    this.outbox.throwIfFailed();
    if (Math.abs(now - this.countedAt) > NEW_PARTITIONS_POLL_MILLIS) this.refreshPartitionCount(now);
    const partition = this.partitionOf(key, bytes, options?.partition);
    headers.push((this.sequencers[partition] ??= new Sequencer(this.topic, partition)).headerFor(message));
    this.outbox.add(partition, message, bytes);
  }

  private partitionOf(key: Uint8Array | null, bytes: number, given: number | undefined): number {
    if (given !== undefined) return requireWholeNumber("partition", given, 0, this.partitionCount - 1);
    if (key) return javaPartitionOf(key, this.partitionCount);
    const partition = Math.floor(this.keylessBytes / STICKY_BYTES) % this.partitionCount;
    this.keylessBytes += Math.min(bytes, STICKY_BYTES);
    return partition;
  }

  /** Looks for new partitions in the background. A failure is ignored, because the next append reports it. */
  private refreshPartitionCount(now: number): void {
    this.countedAt = now;
    this.log.extents(this.topic).then(
      (extents) => (this.partitionCount = Math.max(this.partitionCount, extents?.length ?? 0)),
      () => undefined,
    );
  }
}

/**
 * Opens a writer in Confluent's format. `checkTopic` runs before the registry is asked, so that no schema is registered
 * for a topic that is then refused.
 */
export async function openConfluentWriter<T, K>(
  log: Log,
  topic: string,
  protocols: unknown,
  options: ConfluentWriterOptions<K>,
  checkTopic: () => Promise<void>,
): Promise<ConfluentWriter<T, K>> {
  const { register, header, identifier, ignoreRules, id, keys, valueOptions = {} } = options;
  const [client, sources, keyCodec] = [clientOf(options), sourcesIn(protocols), plainKeys(keys)];
  const isSeveral = !sources.has(undefined);
  if (isSeveral && id !== undefined) throw new TypeError("id names one schema, but there are several protocols.");
  const shared = { register, header, identifier, ignoreRules };
  const extents = await openTopic(log, topic, options);
  await checkTopic();
  const encoders = new Map<string | undefined, Encode>();
  for (const [type, source] of sources) {
    const settings = { ...shared, ...subjectsOf(topic, options, isSeveral), id };
    encoders.set(type, framedEncoder(await openEncoder(client, source, settings, valueOptions), "value", header));
  }
  const encodeKey = isSchemaSource(keys)
    ? framedEncoder(await openEncoder(client, keys, { ...shared, topic, key: true }, valueOptions), "key", header)
    : plainKeyEncoder(keyCodec as KeyCodec<unknown> | "text");
  return new MessageWriter(log, topic, extents.length, encodeKey, encoderByType(encoders), options);
}
