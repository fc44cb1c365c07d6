import type { KafkaMessageEnvelope } from "../../generated/KafkaMessageEnvelope.js";
import type { PartitionState } from "../../generated/PartitionState.js";
import { sameBytes } from "../bytes.js";
import {
  CorruptDataError,
  type IntegrityError,
  isLogError,
  LogError,
  MessageError,
  MissingDataError,
  type Place,
  UnregisteredDataError,
} from "../errors.js";
import type { ReadEvent } from "../events.js";
import type { Batch, Log, LoggedMessage } from "../log/log.js";
import { requireTopic } from "../topics.js";
import type { ChunkCache } from "./chunk-cache.js";
import {
  type Checked,
  type Content,
  contentOf,
  describeKind,
  type Entry,
  type Unassembled,
  withValue,
} from "./entry.js";
import { EnvelopeDecoder } from "./envelopes.js";
import { Integrity, type IntegrityState } from "./integrity.js";

/** The part of a checkpoint that says how far a partition has been read. */
export type Progress = IntegrityState &
  Pick<PartitionState, "position" | "envelopeSchemas" | "duplicateCount" | "skippedCount" | "faultCount">;

export interface PartitionReaderOptions {
  readonly log: Log;
  readonly topic: string;
  readonly topicId?: string | undefined;
  readonly partition: number;
  readonly chunks: ChunkCache;
  readonly producerMaxAgeMillis?: number | undefined;
  /** Tells whether it is a loss that this manifest's chunks began before reading did. By default it is not. */
  readonly isNeeded?: (manifest: KafkaMessageEnvelope) => boolean;
  /** Whether to read back for the chunks of a value that began before reading did. By default the value is ignored. */
  readonly readsBack?: boolean | undefined;
  /** Reading continues past a fault unless this throws. Without it, the fault itself is thrown. */
  readonly onFault?: ((fault: IntegrityError) => void) | undefined;
  /** By default, avrolve's own data is ignored and its chunks are not kept. */
  readonly wantsInternal?: boolean | undefined;
}

/** A checked manifest whose chunks must be read from the log again. */
export type Pending = Checked & Unassembled;

/**
 * Turns one partition's messages into entries. For each message, call `inspect`, call `rereadChunks` if the entry is
 * "unassembled", act on the entry, and call `advance`. Only `advance` moves the position, so a checkpoint never covers a
 * message that was not acted on.
 */
export class PartitionReader {
  private readonly options: PartitionReaderOptions;
  private readonly initial: Progress;
  private readonly envelopes: EnvelopeDecoder;
  private readonly integrity: Integrity;
  private readonly counts = { records: 0, duplicates: 0, skipped: 0, faults: 0 };
  private reported = { ...this.counts };
  private next: number;
  /** The last producer's id is cached, because messages come in runs from one producer and making hex is slow. */
  private recent: { readonly id: Uint8Array; readonly hex: string } | undefined;

  constructor(progress: Progress, options: PartitionReaderOptions) {
    this.options = options;
    this.initial = progress;
    this.next = Number(progress.position);
    this.envelopes = new EnvelopeDecoder(options.topic, options.partition, progress.envelopeSchemas);
    this.integrity = new Integrity(progress, options.producerMaxAgeMillis);
  }

  /** The offset at which reading resumes. */
  get position(): number {
    return this.next;
  }

  placeOf({ message, producer }: Pick<Checked, "message" | "producer">): Place {
    return this.envelopes.placeOf(message, producer);
  }

  /** Checks and classifies a message, and reports any fault, without moving the position. */
  inspect(message: LoggedMessage): Entry | Pending {
    const envelope = this.envelopes.open(message);
    if (envelope instanceof CorruptDataError) {
      this.report(envelope);
      return { type: "corrupt", message };
    }
    const producer = this.producerOf(envelope);
    const verdict = this.integrity.judge(producer, envelope);
    if (verdict === "duplicate") return { type: "duplicate", message };
    if (verdict !== "next") {
      const Fault = verdict.fault === "missing" ? MissingDataError : UnregisteredDataError;
      this.report(new Fault(this.placeOf({ message, producer }), verdict.problem));
    }
    const content = contentOf(message, envelope, this.options.wantsInternal ?? false);
    if (!content) {
      const problem = `this build does not know the message kind ${describeKind(message, envelope)}, which is not optional. Upgrade it.`;
      throw new MessageError("UNKNOWN_MESSAGE_KIND", this.placeOf({ message, producer }), problem);
    }
    // This runs for every message, so the content is extended in place and not copied.
    const entry = content as (Content | Unassembled) & { -readonly [Key in keyof Checked]: Checked[Key] };
    entry.message = message;
    entry.envelope = envelope;
    entry.producer = producer;
    entry.afterFault = verdict !== "next";
    return entry.type === "unassembled" ? this.fromCache(entry) : entry;
  }

  /** Reads a value's chunks from the log again, which is needed after a restart or after the cache has evicted them. */
  async rereadChunks(entry: Pending): Promise<Entry> {
    const from = this.integrity.lastOf(entry.producer)?.firstChunkOffset;
    try {
      return from === undefined ? await this.readBack(entry) : this.assemble(entry, await this.readChunks(entry, from));
    } catch (error) {
      if (!isLogError(error, "OFFSET_OUT_OF_RANGE")) throw error;
      return from === undefined ? { ...entry, type: "ignored" } : this.reportLostChunks(entry);
    }
  }

  /** Searches ever further back for a value's first chunk. If the log no longer has it, the value has expired. */
  private async readBack(entry: Pending): Promise<Entry> {
    const { log, topic, partition } = this.options;
    const { start } = (await requireTopic(log, topic, "It was deleted."))[partition]!;
    for (let distance = entry.manifest.chunkCount + 1; ; distance *= 2) {
      const from = Math.max(start, entry.message.offset - distance);
      const chunks = await this.readChunks(entry, from);
      if (chunks.length > 0) return this.assemble(entry, chunks);
      if (from === start) return { ...entry, type: "ignored" };
    }
  }

  private async readChunks(entry: Pending, from: number): Promise<Uint8Array[]> {
    const { log, topic, topicId, partition } = this.options;
    const { message: end, envelope: manifest } = entry;
    const first = manifest.sequence - entry.manifest.chunkCount;
    const chunks: Uint8Array[] = [];
    for await (const { messages, next } of log.read(topic, new Map([[partition, from]]), undefined, topicId)) {
      for (const message of messages.filter(({ offset }) => offset < end.offset)) {
        const envelope = this.envelopes.open(message);
        if (envelope instanceof CorruptDataError || envelope.payload.type !== "Chunk") continue;
        const isNext = envelope.segment === manifest.segment && envelope.sequence === first + chunks.length;
        if (!isNext || !sameBytes(envelope.producerId, manifest.producerId)) continue;
        chunks.push(new Uint8Array(envelope.payload.value.content));
      }
      if (next >= end.offset) return chunks;
    }
    throw new LogError("LOG_CLOSED", `${log.name} was closed while a value's chunks were being read.`);
  }

  /**
   * Returns a fault if the entry's producer is unknown and this is not the start of its segment. A reader that starts
   * part-way normally accepts such a message, so this is for callers that cannot risk an unseen loss.
   */
  unknownProducerFault(entry: Entry): IntegrityError | undefined {
    if (!("envelope" in entry) || entry.envelope.sequence === 0 || this.integrity.lastOf(entry.producer))
      return undefined;
    const problem =
      "the log has removed this producer's earlier messages, so a loss just before this one would not show.";
    return new UnregisteredDataError(this.placeOf(entry), problem);
  }

  advance(entry: Entry): void {
    this.next = entry.message.offset + 1;
    if (!("envelope" in entry)) {
      this.counts[entry.type === "duplicate" ? "duplicates" : "faults"]++;
      return;
    }
    const { type, envelope, producer, afterFault } = entry;
    if (type === "put" || type === "delete") this.counts.records++;
    else if (type === "skipped") this.counts.skipped++;
    if (afterFault) this.counts.faults++;

    const last = this.integrity.accept(producer, envelope);
    const chunk = type === "chunk" && envelope.payload.type === "Chunk" ? envelope.payload.value : undefined;
    // A producer's next message either continues its chunked value or ends it.
    if (last.firstChunkOffset !== undefined && (!chunk || afterFault)) {
      last.firstChunkOffset = undefined;
      this.options.chunks.drop(last);
    }
    if (chunk?.index === 0) last.firstChunkOffset = entry.message.offset;
    if (chunk) this.options.chunks.add(last, chunk.index, chunk.content);
  }

  /** Call this after advancing past every message of the batch. */
  endBatch({ next, end }: Batch): ReadEvent {
    this.next = Math.max(this.next, next);
    const { counts, reported } = this;
    this.reported = { ...counts };
    return {
      type: "read",
      topic: this.options.topic,
      partition: this.options.partition,
      records: counts.records - reported.records,
      duplicates: counts.duplicates - reported.duplicates,
      skipped: counts.skipped - reported.skipped,
      faults: counts.faults - reported.faults,
      lag: Math.max(0, end - this.next),
    };
  }

  /** Returns a copy of the reader's state, which later messages do not change. */
  progress(): Progress {
    const { initial, counts } = this;
    return {
      ...this.integrity.snapshot(),
      position: BigInt(this.next),
      envelopeSchemas: this.envelopes.learned(),
      duplicateCount: initial.duplicateCount + BigInt(counts.duplicates),
      skippedCount: initial.skippedCount + BigInt(counts.skipped),
      faultCount: initial.faultCount + BigInt(counts.faults),
    };
  }

  private report(fault: IntegrityError): void {
    if (!this.options.onFault) throw fault;
    this.options.onFault(fault);
  }

  private producerOf({ producerId }: KafkaMessageEnvelope): string {
    if (!this.recent || !sameBytes(producerId, this.recent.id)) {
      this.recent = { id: new Uint8Array(producerId), hex: Buffer.from(producerId).toString("hex") };
    }
    return this.recent.hex;
  }

  /** Assembles a chunked value from the cache. It returns the manifest unchanged if the chunks must be read again. */
  private fromCache(entry: Pending): Entry | Pending {
    const last = this.integrity.lastOf(entry.producer);
    if (last?.firstChunkOffset !== undefined && !entry.afterFault) {
      const chunks = this.options.chunks.chunksOf(last);
      return chunks ? this.assemble(entry, chunks) : entry;
    }
    const isReported = entry.afterFault || this.initial.faultCount > 0n || this.counts.faults > 0;
    if (!isReported && !this.initial.joinedLate) return this.assemble(entry, []);
    if (!isReported && this.options.readsBack) return entry;
    // The chunks were lost in a fault that has been reported, or they began before reading did.
    return !isReported && this.options.isNeeded?.(entry.envelope)
      ? this.reportLostChunks(entry)
      : { ...entry, type: "ignored" };
  }

  private reportLostChunks(entry: Pending): Entry {
    this.report(new MissingDataError(this.placeOf(entry), "the log has removed the first chunks of this value."));
    return { ...entry, type: "ignored", afterFault: true };
  }

  private assemble(entry: Pending, chunks: readonly Uint8Array[]): Entry {
    const { chunkCount, size, valueSchemaVersion } = entry.manifest;
    const value = Buffer.concat(chunks);
    if (chunks.length === chunkCount && BigInt(value.length) === size) {
      return { ...entry, ...withValue(entry.message, valueSchemaVersion, value) };
    }
    const problem = `the manifest names ${chunkCount} chunks of ${size} bytes, but the log has ${chunks.length} of ${value.length}.`;
    this.report(new CorruptDataError(this.placeOf(entry), problem));
    return { ...entry, type: "ignored", afterFault: true };
  }
}
