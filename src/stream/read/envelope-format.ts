// Turns messages in avrolve's own format into a consumer's changes.
import type { PartitionState, VersionedSchema } from "../../generated/PartitionState.js";
import type { Schema } from "../../schema/model.js";
import type { Protocol } from "../../wire/protocol.js";
import { type KeyCodec, keyCodec } from "../envelope/keys.js";
import { MessageError, type Place } from "../errors.js";
import type { LoggedMessage } from "../log/log.js";
import { scan } from "../log/scan.js";
import { requireTopic } from "../topics.js";
import { ValueVersions, WriterVersions } from "../versions.js";
import { ChunkCache } from "./chunk-cache.js";
import type { ConsumerOptions } from "./consumer-options.js";
import type { Checked, Entry } from "./entry.js";
import { EnvelopeDecoder } from "./envelopes.js";
import type { ChangeReader, Format, FormatContext } from "./format.js";
import { PartitionReader, type Pending } from "./partition-reader.js";

/** The search for a schema looks this many offsets back, and doubles the distance each time. */
const FIRST_LOOK_BACK = 1024;

/** A put or a delete that was read from a topic in avrolve's own format. */
export type Change<T, K = string> = {
  readonly key: K;
  readonly partition: number;
  readonly offset: number;
  /** When the record was sent, by its writer's clock. */
  readonly sentAt: Date;
} & (
  | {
      readonly type: "put";
      readonly value: T;
      /** The version of the protocol that wrote the value. */
      readonly version: number;
      /** The writer's schema. It is set only if the consumer has no protocol. */
      readonly schema?: Schema;
    }
  | { readonly type: "delete"; readonly value: null }
);

type Put = Extract<Entry, { type: "put" }>;

export class EnvelopeFormat<T, K> implements Format<Change<T, K>> {
  private readonly context: FormatContext;
  private readonly options: ConsumerOptions<K>;
  private readonly keys: KeyCodec<K>;
  private readonly values: ValueVersions<T> | WriterVersions<T>;
  private readonly chunks: ChunkCache;

  constructor(context: FormatContext, protocol: Protocol<T, never> | null, options: ConsumerOptions<K>) {
    const { valueSchemas } = context;
    this.context = context;
    this.options = options;
    this.keys = keyCodec(options.keys);
    this.values = protocol
      ? new ValueVersions(protocol, valueSchemas)
      : new WriterVersions(valueSchemas, options.valueOptions);
    this.chunks = new ChunkCache(options.maxChunkBytes);
  }

  learned(): VersionedSchema[] {
    return this.values.learned();
  }

  readerAt(state: PartitionState): ChangeReader<Change<T, K>> {
    const { context, chunks, values } = this;
    const { partition } = state;
    const { producerMaxAgeMillis } = this.options;
    const options = { ...context, partition, chunks, producerMaxAgeMillis, readsBack: true, onFault: context.report };
    const reader = new PartitionReader(state, options);
    let current: Entry;
    // A value needs I/O if its chunks are no longer in memory, or if its schema is not known yet.
    const readWithIo = async (found: Pending | Put, signal: AbortSignal): Promise<Change<T, K> | undefined> => {
      current = found.type === "unassembled" ? await reader.rereadChunks(found) : found;
      if (current.type === "put" && !values.knows(current.valueVersion))
        await this.loadSchema(current, partition, signal);
      return this.changeOf(current, partition, reader);
    };
    return {
      get position() {
        return reader.position;
      },
      read: (message, signal) => {
        const entry = reader.inspect(message);
        if (entry.type === "unassembled" || (entry.type === "put" && !values.knows(entry.valueVersion)))
          return readWithIo(entry, signal);
        return this.changeOf((current = entry), partition, reader);
      },
      advance: () => {
        reader.advance(current);
      },
      endBatch: (batch) => reader.endBatch(batch),
      progress: () => reader.progress(),
    };
  }

  private async loadSchema(
    { valueVersion: version, message }: Put,
    partition: number,
    signal: AbortSignal,
  ): Promise<void> {
    const { schemaSource } = this.options;
    const schema = schemaSource
      ? await this.context.withRetries(() => schemaSource(version), signal)
      : await this.findSchemaBefore(message, partition, version, signal);
    if (schema !== undefined) this.values.learn({ version, schema });
  }

  /**
   * Searches backward for a version's schema. A writer sends it at the start of each segment, and the current segment
   * may have started before this consumer did.
   */
  private async findSchemaBefore(
    { offset }: LoggedMessage,
    partition: number,
    version: number,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const { log, topic, topicId } = this.context;
    const { start } = (await requireTopic(log, topic, "It was deleted."))[partition]!;
    const envelopes = new EnvelopeDecoder(topic, partition, []);
    let schema: string | undefined;
    for (let end = offset, span = FIRST_LOOK_BACK; end > start && schema === undefined; end -= span, span *= 2) {
      const from = new Map([[partition, Math.max(start, end - span)]]);
      await scan(log, topic, from, { signal, topicId }, ({ messages, next }) => {
        for (const message of messages.filter(({ headers }) => headers.length > 0)) {
          const envelope = envelopes.open(message);
          const payload = envelope instanceof MessageError ? undefined : envelope.payload;
          if (payload?.type === "StartOfSegment" && payload.value.valueSchema?.version === version)
            schema = payload.value.valueSchema.schema;
        }
        return schema !== undefined || next >= end;
      });
      signal.throwIfAborted();
    }
    return schema;
  }

  private changeOf(entry: Entry, partition: number, reader: PartitionReader): Change<T, K> | undefined {
    if (entry.type === "control") this.learnFrom(entry, reader);
    if (entry.type !== "put" && entry.type !== "delete") return undefined;
    const { values } = this;
    const { offset } = entry.message;
    const { sentAt } = entry.envelope;
    let key: K;
    try {
      key = this.keys.decode(entry.key);
    } catch (cause) {
      const advice = "the key does not fit; give the option `keys` as the writer has it. ";
      // The message has passed its checksum, so the mistake is in the option, and every record would be a dead letter.
      if (this.options.deadLetterTopic !== undefined)
        throw new MessageError("READER_TOO_OLD", reader.placeOf(entry), advice + (cause as Error).message, { cause });
      this.reportUndecodable(reader.placeOf(entry), cause, advice);
      return undefined;
    }
    if (entry.type === "delete") return { type: "delete", key, value: null, partition, offset, sentAt };
    const version = entry.valueVersion;
    try {
      const value = values.decode(entry.value, version);
      const change = { type: "put", key, value, version, partition, offset, sentAt } as const;
      return values instanceof WriterVersions ? { ...change, schema: values.schemaOf(version) } : change;
    } catch (cause) {
      const place = reader.placeOf(entry);
      // A newer build would help only a consumer that has a protocol.
      if (values instanceof ValueVersions && !values.knows(version)) {
        const problem = `the topic no longer has the schema of version ${version}, nor has this build.`;
        throw new MessageError("READER_TOO_OLD", place, `${problem} Upgrade it, or give it a schemaSource.`, { cause });
      }
      this.reportUndecodable(place, cause);
      return undefined;
    }
  }

  /** Takes in the schema at the start of a segment. A bad one cannot be skipped, or the records would be misread. */
  private learnFrom(entry: Checked, reader: PartitionReader): void {
    const { payload } = entry.envelope;
    if (payload.type !== "StartOfSegment" || !payload.value.valueSchema) return;
    try {
      this.values.learn(payload.value.valueSchema);
    } catch (cause) {
      throw new MessageError("CONFLICTING_SCHEMA", reader.placeOf(entry), (cause as Error).message, { cause });
    }
  }

  /** A damaged record is reported, and may be skipped. A sound one that needs a newer build always throws. */
  private reportUndecodable(place: Place, cause: unknown, advice = ""): void {
    const { message, code } = cause as Error & { code?: string };
    if (code === "INCOMPATIBLE")
      throw new MessageError("READER_TOO_OLD", place, `${message}. Upgrade this build.`, { cause });
    this.context.report(new MessageError("UNREADABLE_RECORD", place, advice + message, { cause }));
  }
}
