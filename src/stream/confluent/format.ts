// Turns ordinary Kafka messages in Confluent's format into a consumer's changes.
import type { PartitionState } from "../../generated/PartitionState.js";
import { announceReader, type Announcing } from "../../registry/client/announce.js";
import { cacheKeyOf } from "../../registry/client/serde/frame.js";
import type { SubjectOptions } from "../../registry/client/subject.js";
import type { Schema } from "../../schema/model.js";
import { copyOf } from "../../wire/native.js";
import { decodeText } from "../../wire/text.js";
import type { KeyCodec } from "../envelope/keys.js";
import { MessageError, MissingDataError, type Place, UnregisteredDataError } from "../errors.js";
import type { ReadEvent } from "../events.js";
import type { Batch, Log, LoggedMessage } from "../log/log.js";
import type { ReadOptions } from "../read/consumer-options.js";
import type { ChangeReader, Format, FormatContext, FormatFactory } from "../read/format.js";
import { isCompacted } from "../topics.js";
import { type Decoder, FrameError, FrameReader } from "./frames.js";
import { readHeaders, type ReadHeaders } from "./headers.js";
import { clientOf, isSchemaSource, plainKeys, type RegistryOptions, sourcesIn, subjectsOf } from "./options.js";
import { SequenceChecker, type Verdict } from "./sequence.js";

/** The options of a consumer in Confluent's format. */
export interface ConfluentConsumerOptions<K = string> extends ReadOptions, Omit<RegistryOptions<K>, "keys"> {
  /**
   * Decodes the keys, and must match the writer's. With null, a key is read as Avro if it names a schema, as text if it
   * is UTF-8, and otherwise as bytes.
   */
  readonly keys?: RegistryOptions<K>["keys"] | null;
  /**
   * The name under which the consumer announces itself to an avrolve registry. The default is the group's name. With
   * null it announces nothing.
   */
  readonly service?: string | null | undefined;
}

/** A record or a tombstone that was read from a topic in Confluent's format. */
export type ConfluentChange<T, K = string> = {
  readonly key: K | null;
  /** The schema that wrote the key, if the key is Avro. */
  readonly keySchema: Schema | undefined;
  readonly partition: number;
  readonly offset: number;
  readonly timestamp: Date;
  readonly headers: ReadHeaders;
} & (
  | {
      readonly type: "put";
      readonly value: T;
      /** The id or the guid of the schema that wrote the value. */
      readonly schemaId: number | string;
      /** The schema that wrote the value. */
      readonly schema: Schema;
    }
  | { /** The message is a tombstone. */ readonly type: "delete"; readonly value: null }
);

/** Sequence numbers mean nothing on a compacted topic: compaction leaves gaps, and may keep only a duplicate. */
interface Compaction {
  /** The log's last answer. It is undefined if the topic's settings could never be read. */
  isOn: boolean | undefined;
  readonly refresh: () => Promise<void>;
}

export function confluentFactory<T, K>(
  log: Log,
  topic: string,
  protocols: unknown,
  options: ConfluentConsumerOptions<K>,
): FormatFactory<ConfluentChange<T, K>> {
  const compaction: Compaction = {
    isOn: undefined,
    async refresh() {
      compaction.isOn = (await isCompacted(log, topic)) ?? compaction.isOn;
    },
  };
  return {
    create: (context) => new ConfluentFormat(context, compaction, protocols, options),
    checkSettings: compaction.refresh,
  };
}

class ConfluentFormat<T, K> implements Format<ConfluentChange<T, K>> {
  readonly context: FormatContext;
  readonly compaction: Compaction;
  private readonly values: FrameReader;
  /** Decodes Avro keys. If keys are text, it is still used to detect one that is really Avro. */
  private readonly keys: FrameReader;
  /** How keys that are not Avro are read. It is undefined if all keys must be Avro. */
  private readonly plainKeys: KeyCodec<K> | "text" | "any" | undefined;
  /** A wrong codec for keys would make a dead letter of every record, so it then stops the consumer. */
  private readonly hasDeadLetters: boolean;
  private readonly announcements: Announcing[] = [];

  constructor(
    context: FormatContext,
    compaction: Compaction,
    protocols: unknown,
    options: ConfluentConsumerOptions<K>,
  ) {
    const { topic, withRetries } = context;
    const { keys, ignoreRules, valueOptions: values = {}, group } = options;
    // The consumer retries by itself. The client's own retries would keep the process alive after a stop.
    const client = clientOf(options, { retries: 0 });
    const sources = protocols === null ? new Map<never, never>() : sourcesIn(protocols);
    const keySources = isSchemaSource(keys) ? sourcesIn(keys) : new Map<never, never>();
    const valueSubjects = subjectsOf(topic, options, sources.size > 0 && !sources.has(undefined));
    const keySubjects = { topic, key: true };
    const shared = { client, values, ignoreRules, withRetries, hasDeadLetters: options.deadLetterTopic !== undefined };
    this.context = context;
    this.hasDeadLetters = shared.hasDeadLetters;
    this.compaction = compaction;
    this.plainKeys = keys === null ? "any" : plainKeys(keys);
    this.values = new FrameReader({ ...shared, ...valueSubjects, sources });
    this.keys = new FrameReader({ ...shared, ...keySubjects, sources: keySources });
    const service = options.service === null ? undefined : (options.service ?? group);
    const announce = (read: typeof sources, subjects: SubjectOptions): void => {
      this.announcements.push(announceReader(client, [...read.values()], { ...subjects, service }, values));
    };
    announce(sources, valueSubjects);
    // The consumer meets every kind of record in the topic, even a new one or a new union branch, so it also announces
    // that it reads the topic as a whole.
    if (valueSubjects.subject === undefined && valueSubjects.strategy !== "topic") announce(sources, { topic });
    if (keySources.size > 0) announce(keySources, keySubjects);
  }

  readerAt(state: PartitionState): ChangeReader<ConfluentChange<T, K>> {
    return new MessageReader(this, state);
  }

  learned(): never[] {
    return [];
  }

  async close(): Promise<void> {
    await Promise.all(this.announcements.map(({ close }) => close()));
  }

  /** Decodes a message, or throws a FrameError. It returns a promise only if a schema must be fetched first. */
  changeOf(
    message: LoggedMessage,
    partition: number,
    signal: AbortSignal,
  ): ConfluentChange<T, K> | Promise<ConfluentChange<T, K>> {
    const hasFramedKey = this.hasFramedKey(message);
    const keyDecoder = hasFramedKey ? this.keys.peek(message) : undefined;
    const valueDecoder = message.value && this.values.peek(message);
    if ((keyDecoder || !hasFramedKey) && valueDecoder !== undefined)
      return this.decode(message, partition, keyDecoder, valueDecoder);
    const load = async (): Promise<ConfluentChange<T, K>> => {
      const key = hasFramedKey
        ? await this.keys.load(message, signal, !this.plainKeys).catch(this.rethrowUnlessPlain)
        : undefined;
      return this.decode(message, partition, key, message.value && (await this.values.load(message, signal)));
    };
    return load();
  }

  /** Rethrows an error, unless it only shows that a plain key happened to look like a frame. */
  private readonly rethrowUnlessPlain = (error: unknown): undefined => {
    if (!this.plainKeys || !(error instanceof FrameError)) throw error;
  };

  /** Text keys are tested too, since an Avro key could otherwise be silently read as text. */
  private hasFramedKey(message: LoggedMessage): boolean {
    const { key } = message;
    if (!key || typeof this.plainKeys === "object") return false;
    return (
      this.plainKeys === undefined ||
      (key[0]! <= 1 && cacheKeyOf(key) !== -1) ||
      this.keys.headerIn(message) !== undefined
    );
  }

  private decode(
    message: LoggedMessage,
    partition: number,
    keyDecoder: Decoder | undefined,
    valueDecoder: Decoder | null,
  ): ConfluentChange<T, K> {
    const { offset } = message;
    // The value comes first: a key that is not text points to a wrong setting only if its value is sound.
    const value = valueDecoder && this.values.decode(message, valueDecoder);
    const avroKey = keyDecoder && this.avroKey(message, keyDecoder);
    const key = avroKey === undefined ? message.key && this.plainKey(message.key) : avroKey;
    const keySchema = avroKey === undefined ? undefined : keyDecoder!.schema;
    const timestamp = new Date(message.timestamp);
    const headers = readHeaders(message.headers);
    if (!valueDecoder) return { type: "delete", key, keySchema, value: null, partition, offset, timestamp, headers };
    const { id: schemaId, schema } = valueDecoder;
    return { type: "put", key, keySchema, value: value as T, partition, offset, timestamp, headers, schemaId, schema };
  }

  /** Decodes a framed key. It returns undefined if the key only looked like a frame. */
  private avroKey(message: LoggedMessage, decoder: Decoder): K | undefined {
    let key: unknown;
    try {
      key = this.keys.decode(message, decoder);
    } catch (error) {
      this.rethrowUnlessPlain(error);
    }
    if (this.plainKeys !== "text" || key === undefined || typeof key === "string") return key as K | undefined;
    throw new FrameError(
      "READER_TOO_OLD",
      `the key is Avro, of schema ${decoder.id}. Give its protocol as the option keys.`,
    );
  }

  private plainKey(key: Uint8Array): K {
    const { plainKeys: codec } = this;
    if (typeof codec === "object") {
      try {
        return codec.decode(copyOf(key));
      } catch (cause) {
        const problem = `the key does not fit the option keys. ${(cause as Error).message}`;
        throw new FrameError(this.hasDeadLetters ? "READER_TOO_OLD" : "UNREADABLE_RECORD", problem, cause);
      }
    }
    const text = decodeText(key, 0, key.length);
    if (text !== undefined) return text as K;
    if (codec === "any") return copyOf(key) as K;
    throw new FrameError("READER_TOO_OLD", "the key is not UTF-8. Give the option keys a codec, or null for any key.");
  }
}

class MessageReader<T, K> implements ChangeReader<ConfluentChange<T, K>> {
  position: number;
  private readonly format: ConfluentFormat<T, K>;
  private readonly partition: number;
  private readonly sequences: SequenceChecker;
  private counts = { records: 0, duplicates: 0, faults: 0 };
  /** The offset of the message that was read last. The next two fields say how `advance` counts that message. */
  private offset = 0;
  private outcome: "records" | "duplicates" | "faults" = "records";
  private followsGap = false;

  constructor(format: ConfluentFormat<T, K>, state: PartitionState) {
    this.format = format;
    this.position = Number(state.position);
    this.partition = state.partition;
    this.sequences = new SequenceChecker(format.context.topic, state);
  }

  read(message: LoggedMessage, signal: AbortSignal): ReturnType<ChangeReader<ConfluentChange<T, K>>["read"]> {
    this.offset = message.offset;
    this.outcome = "records";
    this.followsGap = false;
    if (message.offset > this.position) this.noteSkippedOffsets();
    const verdict = this.sequences.judge(message);
    return verdict === "next" ? this.decode(message, signal) : this.readOutOfSequence(message, verdict, signal);
  }

  advance(): void {
    this.position = this.offset + 1;
    this.counts[this.outcome]++;
    if (this.followsGap) this.counts.faults++;
    this.sequences.accept();
  }

  endBatch({ next, end }: Batch): ReadEvent {
    const { counts, partition } = this;
    if (next > this.position) this.noteSkippedOffsets();
    this.position = Math.max(this.position, next);
    this.counts = { records: 0, duplicates: 0, faults: 0 };
    const lag = Math.max(0, end - this.position);
    return { type: "read", topic: this.format.context.topic, partition, ...counts, skipped: 0, lag };
  }

  progress(): Partial<PartitionState> {
    return { ...this.sequences.progress(), position: BigInt(this.position) };
  }

  private get place(): Place {
    const { partition, offset } = this;
    return { topic: this.format.context.topic, partition, offset, producer: this.sequences.producer };
  }

  /**
   * Compaction leaves unused offsets where it removes messages, and a loss does not. So where the log does not tell
   * whether it compacts, the numbers are checked everywhere but across such offsets.
   */
  private noteSkippedOffsets(): void {
    if (this.format.compaction.isOn === undefined) this.sequences.reset();
  }

  private async readOutOfSequence(
    message: LoggedMessage,
    verdict: Exclude<Verdict, "next">,
    signal: AbortSignal,
  ): Promise<ConfluentChange<T, K> | undefined> {
    const { compaction } = this.format;
    // A topic may become compacted at any time.
    if (!compaction.isOn) await compaction.refresh();
    const mayBeOnlyCopy = verdict === "unseen duplicate" && compaction.isOn === undefined;
    if (compaction.isOn || mayBeOnlyCopy) return this.decode(message, signal);
    if (typeof verdict === "string") {
      this.outcome = "duplicates";
      return undefined;
    }
    const count = verdict.missing === 1 ? "1 message is" : `${verdict.missing} messages are`;
    const Fault = verdict.isKnown ? MissingDataError : UnregisteredDataError;
    const problem = `${count} missing before this one, by its writer's numbers.`;
    const advice = " If the topic is a copy of a compacted one, compact it too, and grant DescribeConfigs on it.";
    this.format.context.report(new Fault(this.place, compaction.isOn === undefined ? problem + advice : problem));
    this.followsGap = true;
    return this.decode(message, signal);
  }

  private decode(message: LoggedMessage, signal: AbortSignal): ReturnType<MessageReader<T, K>["read"]> {
    try {
      const change = this.format.changeOf(message, this.partition, signal);
      return change instanceof Promise ? change.catch(this.skipUnreadable) : change;
    } catch (error) {
      this.skipUnreadable(error);
      return undefined;
    }
  }

  /** Reports an unreadable message, so that it can be skipped. One that needs a newer build always throws. */
  private readonly skipUnreadable = (error: unknown): undefined => {
    if (!(error instanceof FrameError)) throw error;
    const fault = new MessageError(error.code, this.place, error.message, error.cause ? { cause: error.cause } : {});
    if (fault.code === "READER_TOO_OLD") throw fault;
    this.format.context.report(fault);
    this.outcome = "faults";
  };
}
