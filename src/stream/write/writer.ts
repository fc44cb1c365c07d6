import { type Encoder, scratchEncoder } from "../../codec/scratch.js";
import { requireWholeNumber } from "../../data/container/limits.js";
import type { Protocol } from "../../wire/protocol.js";
import { DEFAULT_MAX_MESSAGE_BYTES } from "../arguments.js";
import { type KeyCodec, keyCodec } from "../envelope/keys.js";
import type { EventListener } from "../events.js";
import type { Extent, Log } from "../log/log.js";
import { createTopic, requireRetention, requireTopic } from "../topics.js";
import { shortSchema } from "../versions.js";
import { Producer } from "./producer.js";

export interface WriterOptions<K = string> {
  /** Creates the topic with this many partitions, unless it exists. Without it, a missing topic is an error. */
  readonly partitions?: number | undefined;
  /** Encodes the keys. By default they are strings. */
  readonly keys?: KeyCodec<K> | undefined;
  /** The size of the largest message, 1,000,000 by default. A value that does not fit is sent in chunks. */
  readonly maxMessageBytes?: number | undefined;
  /** While this many bytes are unacknowledged, `put` and `delete` wait. The default is 8 MiB. */
  readonly maxBufferedBytes?: number | undefined;
  /** Once it aborts, nothing more is sent, and every call rejects with its reason. */
  readonly signal?: AbortSignal | undefined;
  /** Is called for each batch that the log acknowledges. If it throws, the writer fails. */
  readonly onEvent?: EventListener | undefined;
}

/**
 * Writes records to a topic. A record that does not fit its schema is rejected, and the writer stays usable. Once the
 * log has failed, every call rejects with that error.
 */
export interface Writer<T, K = string> {
  /** Queues a record. It resolves once the buffer has room for more, which may be before the log has the record. */
  put(key: K, value: T): Promise<void>;
  /** Queues the deletion of a key, and resolves as `put` does. */
  delete(key: K): Promise<void>;
  /** Resolves once the log has acknowledged every earlier call. */
  flush(): Promise<void>;
  /** Flushes, and tells readers that this writer has finished. The log stays open. */
  close(): Promise<void>;
}

export type Writable<T> = Pick<Protocol<T>, "version" | "schema" | "encode">;

/** Wraps a producer in a writer that encodes keys and values. */
export function typedWriter<T, K>(
  producer: Producer,
  protocol: Encoder<T> & { readonly version: number },
  keys: Pick<KeyCodec<K>, "encode">,
): Writer<T, K> {
  const encode = scratchEncoder(protocol);
  return {
    async put(key, value) {
      // The value is encoded first, since its getters may put another record, whose key would overwrite this one's.
      const bytes = encode(value);
      producer.put(keys.encode(key), protocol.version, bytes);
      if (producer.isFull) await producer.whenRoom();
    },
    async delete(key) {
      producer.delete(keys.encode(key));
      if (producer.isFull) await producer.whenRoom();
    },
    flush: () => producer.flush(),
    close: () => producer.close(),
  };
}

/** Returns the extents of a writer's topic. It first creates the topic if `partitions` is given. */
export async function openTopic(
  log: Log,
  topic: string,
  { partitions, maxMessageBytes }: Pick<WriterOptions, "partitions" | "maxMessageBytes">,
): Promise<Extent[]> {
  if (partitions !== undefined)
    await createTopic(log, topic, requireWholeNumber("partitions", partitions, 1), maxMessageBytes);
  return requireTopic(log, topic, "To create it, give the writer the option `partitions`.");
}

/** Opens a writer in avrolve's own format on any topic, including those of stores. */
export async function openWriter<T, K = string>(
  log: Log,
  topic: string,
  protocol: Writable<T>,
  { partitions, keys, maxMessageBytes, maxBufferedBytes, signal, onEvent }: WriterOptions<K> = {},
): Promise<Writer<T, K>> {
  const extents = await openTopic(log, topic, { partitions, maxMessageBytes });
  await requireRetention(log, topic);
  const schema = shortSchema(protocol);
  // The start of a segment cannot be chunked, so readers must get a large schema from their build or `schemaSource`.
  const fits = Buffer.byteLength(schema) < DEFAULT_MAX_MESSAGE_BYTES / 2;
  const valueSchema = fits ? { version: protocol.version, schema } : undefined;
  const options = { partitionCount: extents.length, valueSchema, maxMessageBytes, maxBufferedBytes, signal, onEvent };
  return typedWriter(new Producer(log, topic, options), protocol, keyCodec(keys));
}
