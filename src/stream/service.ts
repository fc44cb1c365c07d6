// The public openWriter and openConsumer. They check their arguments, and choose avrolve's format or Confluent's.
import type { UntypedSchema } from "../registry/client/serde/own-schema.js";
import { describe } from "../wire/fault.js";
import type { Protocol } from "../wire/protocol.js";
import { requireKnownOptions, requireLog, requireProtocol } from "./arguments.js";
import { type ConfluentChange, type ConfluentConsumerOptions, confluentFactory } from "./confluent/format.js";
import { type EventOf, type EventTypes, REGISTRY_OPTIONS } from "./confluent/options.js";
import { type ConfluentWriter, type ConfluentWriterOptions, openConfluentWriter } from "./confluent/writer.js";
import { requireReadableFormat, requireWritableFormat } from "./detect-format.js";
import type { Log } from "./log/log.js";
import { type ConsumerOptions, READ_OPTIONS, type ReadOptions } from "./read/consumer-options.js";
import { type Consumer, type ConsumerOf, envelopeFactory, openConsumerOf } from "./read/consumer.js";
import type { FormatFactory } from "./read/format.js";
import { openWriter as openEnvelopeWriter, type Writable, type Writer, type WriterOptions } from "./write/writer.js";

/** A consumer of a topic in Confluent's format. */
export type ConfluentConsumer<T, K = string> = ConsumerOf<ConfluentChange<T, K>>;

const WRITE_OPTIONS = ["partitions", "maxMessageBytes", "maxBufferedBytes", "signal", "onEvent"];
const OPTIONS = {
  writer: {
    envelope: [...WRITE_OPTIONS, "keys"],
    confluent: [...WRITE_OPTIONS, ...REGISTRY_OPTIONS, "register", "id", "identifier", "header", "valueOptions"],
  },
  consumer: {
    envelope: [...READ_OPTIONS, "keys", "schemaSource", "producerMaxAgeMillis", "maxChunkBytes"],
    confluent: [...READ_OPTIONS, ...REGISTRY_OPTIONS, "service"],
  },
};

/**
 * Refuses the topics of stores. One foreign message in such a topic would stop the store's readers, and a consumer of
 * one would see pushes that are never served.
 */
function checkTopicName(topic: unknown, what = "The topic"): void {
  if (typeof topic !== "string") throw new TypeError(`${what} is a name, not ${describe(topic)}.`);
  if (/^avrolve[._]/.test(topic)) {
    throw new TypeError(`Topics named like ${topic} belong to stores. Use push and openReplica, or another name.`);
  }
}

/**
 * Checks the arguments, and tells whether they ask for Confluent's format. A `registry` that is present but undefined,
 * as from an unset variable, counts as asking, so that it fails and does not silently choose the other format.
 */
function isConfluent(log: Log, topic: string, options: object, role: keyof typeof OPTIONS): boolean {
  requireLog(log);
  checkTopicName(topic);
  const { envelope, confluent } = OPTIONS[role];
  const hasRegistry = "registry" in options;
  const [own, other] = hasRegistry ? [confluent, envelope] : [envelope, confluent];
  const [misplaced] =
    Object.entries(options).find(
      ([name, value]) => value !== undefined && other.includes(name) && !own.includes(name),
    ) ?? [];
  if (misplaced)
    throw new TypeError(`The option ${misplaced} is for a ${role} ${hasRegistry ? "without" : "with"} a registry.`);
  requireKnownOptions(options, [...new Set([...own, ...other])]);
  return hasRegistry;
}

/** Writes a generated protocol's values to a topic, in Confluent's format. */
export function openWriter<T, K = string>(
  log: Log,
  topic: string,
  protocol: Protocol<unknown, never, T>,
  options: ConfluentWriterOptions<K>,
): Promise<ConfluentWriter<T, K>>;
/** Writes values to a topic in Confluent's format, with a schema that is only known at run time. */
export function openWriter<T = unknown, K = string>(
  log: Log,
  topic: string,
  // eslint-disable-next-line @typescript-eslint/unified-signatures -- In a union, any protocol would pass as untyped.
  schema: UntypedSchema,
  options: ConfluentWriterOptions<K>,
): Promise<ConfluentWriter<T, K>>;
/** Writes several kinds of record to one topic, in Confluent's format. Each record is `{ type, value }`. */
export function openWriter<Types extends EventTypes, K = string>(
  log: Log,
  topic: string,
  protocols: Types,
  options: ConfluentWriterOptions<K>,
): Promise<ConfluentWriter<EventOf<Types>, K>>;
/** Writes a generated protocol's values to a topic, in avrolve's own format. */
export function openWriter<T, K = string>(
  log: Log,
  topic: string,
  protocol: Writable<T>,
  options?: WriterOptions<K>,
): Promise<Writer<T, K>>;
export async function openWriter(log: Log, topic: string, protocol: unknown, given: object = {}): Promise<unknown> {
  const options = { ...given };
  if (isConfluent(log, topic, options, "writer")) {
    const checkFormat = (): Promise<void> => requireWritableFormat(log, topic, true);
    return openConfluentWriter(log, topic, protocol, options as ConfluentWriterOptions, checkFormat);
  }
  requireProtocol(protocol as object, ["version"]);
  await requireWritableFormat(log, topic, false);
  return openEnvelopeWriter(log, topic, protocol as Writable<unknown>, options);
}

/** Reads a topic in Confluent's format as a generated protocol's value type, in order within each partition. */
export function openConsumer<T, K = string>(
  log: Log,
  topic: string,
  protocol: Protocol<T, never>,
  options: ConfluentConsumerOptions<K>,
): Promise<ConfluentConsumer<T, K>>;
/**
 * Reads a topic in Confluent's format with a schema that is only known at run time. With null, each value is read with
 * the schema that wrote it.
 */
export function openConsumer<T = unknown, K = string>(
  log: Log,
  topic: string,
  // eslint-disable-next-line @typescript-eslint/unified-signatures -- In a union, any protocol would pass as untyped.
  schema: UntypedSchema | null,
  options: ConfluentConsumerOptions<K>,
): Promise<ConfluentConsumer<T, K>>;
/** Reads a topic in Confluent's format that has several kinds of record. Each value is `{ type, value }`. */
export function openConsumer<Types extends EventTypes, K = string>(
  log: Log,
  topic: string,
  protocols: Types,
  options: ConfluentConsumerOptions<K>,
): Promise<ConfluentConsumer<EventOf<Types>, K>>;
/**
 * Reads a topic in avrolve's own format as a generated protocol's value type, in order within each partition. With
 * null, each value is read with the schema that wrote it.
 */
export function openConsumer<T, K = string>(
  log: Log,
  topic: string,
  protocol: Protocol<T, never> | null,
  options?: ConsumerOptions<K>,
): Promise<Consumer<T, K>>;
export async function openConsumer(
  log: Log,
  topic: string,
  protocol: unknown,
  given: ReadOptions = {},
): Promise<unknown> {
  const options = { ...given };
  const hasRegistry = isConfluent(log, topic, options, "consumer");
  if (options.deadLetterTopic !== undefined) checkTopicName(options.deadLetterTopic, "deadLetterTopic");
  if (!hasRegistry && protocol !== null) requireProtocol(protocol as object, ["version"]);
  const factory: FormatFactory<unknown> = hasRegistry
    ? confluentFactory(log, topic, protocol, options as ConfluentConsumerOptions)
    : envelopeFactory(log, topic, protocol as Protocol<unknown, never> | null, options);
  const checkFormat = (): Promise<void> => requireReadableFormat(log, topic, hasRegistry);
  return openConsumerOf(log, topic, { ...factory, checkFormat }, options);
}
