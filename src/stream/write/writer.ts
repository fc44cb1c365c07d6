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
  /** Default: keys are strings. */
  readonly keys?: KeyCodec<K> | undefined;
  /** Default 1,000,000. A value that would make a larger message is sent in chunks. */
  readonly maxMessageBytes?: number | undefined;
  /** Default 8 MiB. While this much is unacknowledged, `put` and `delete` wait. */
  readonly maxBufferedBytes?: number | undefined;
  /** Gives up: nothing more is sent, and every call rejects with the signal's reason. */
  readonly signal?: AbortSignal | undefined;
  readonly onEvent?: EventListener | undefined;
}

/** A record that does not fit its schema is refused alone. After a failure of the log, every call rejects with it. */
export interface Writer<T, K = string> {
  /** Resolves once there is room for more, which may be before the log has the record. */
  put(key: K, value: T): Promise<void>;
  delete(key: K): Promise<void>;
  /** Resolves once the log has acknowledged every earlier call. */
  flush(): Promise<void>;
  /** Flushes, and tells readers that nothing follows. It leaves the log open. */
  close(): Promise<void>;
}

export type Writable<T> = Pick<Protocol<T>, "version" | "schema" | "encode">;

export function typedWriter<T, K>(
  producer: Producer,
  protocol: Encoder<T> & { readonly version: number },
  keys: Pick<KeyCodec<K>, "encode">,
): Writer<T, K> {
  const encode = scratchEncoder(protocol);
  return {
    async put(key, value) {
      // The value first, since its getters may put another record, whose key would overwrite this one's.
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

export async function openTopic(
  log: Log,
  topic: string,
  { partitions, maxMessageBytes }: Pick<WriterOptions, "partitions" | "maxMessageBytes">,
): Promise<Extent[]> {
  if (partitions !== undefined)
    await createTopic(log, topic, requireWholeNumber("partitions", partitions, 1), maxMessageBytes);
  return requireTopic(log, topic, "To create it, give the writer the option `partitions`.");
}

export async function openWriter<T, K = string>(
  log: Log,
  topic: string,
  protocol: Writable<T>,
  { partitions, keys, maxMessageBytes, maxBufferedBytes, signal, onEvent }: WriterOptions<K> = {},
): Promise<Writer<T, K>> {
  const extents = await openTopic(log, topic, { partitions, maxMessageBytes });
  await requireRetention(log, topic);
  const schema = shortSchema(protocol);
  // The start of a segment is not chunked. Readers get a larger schema from their build, or from `schemaSource`.
  const fits = Buffer.byteLength(schema) < DEFAULT_MAX_MESSAGE_BYTES / 2;
  const valueSchema = fits ? { version: protocol.version, schema } : undefined;
  const options = { partitionCount: extents.length, valueSchema, maxMessageBytes, maxBufferedBytes, signal, onEvent };
  return typedWriter(new Producer(log, topic, options), protocol, keyCodec(keys));
}
