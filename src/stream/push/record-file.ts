// Reads records for a store from JSON or from an Avro container. The first bytes tell which it is.
import { setTimeout } from "node:timers/promises";
import { isContainer } from "../../data/container/header.js";
import { openContainer } from "../../data/container/read.js";
import { compileJson, optionsForJson } from "../../data/json/codec.js";
import { readJsonRecords } from "../../data/json/records.js";
import { abortable, type ByteSource, chunksOf, ownSource, pathOfSource } from "../../data/source.js";
import type { StoreMetaValue } from "../../generated/StoreMetaValue.js";
import type { Schema } from "../../schema/model.js";
import { parseSchema } from "../../schema/parse/parse.js";
import type { ValueOptions } from "../../wire/codec.js";
import { DataError } from "../../wire/errors.js";
import { describe } from "../../wire/fault.js";
import { requireKnownOptions } from "../arguments.js";
import { StreamError } from "../errors.js";
import { type Changes, changesBetween, type NamedSchema } from "../store/schema-changes.js";
import type { RecordBatch } from "./attempt.js";
import { BAD_RECORD, type Layout } from "./encoding.js";

const MAGIC_BYTES = 4;
const MAX_REPORTED_FIELDS = 100;

export interface RecordFileOptions {
  /** The input's name in error messages. It defaults to the input's path. */
  readonly name?: string | undefined;
  /** Default "plain". "avro" is the JSON encoding of Avro's specification. */
  readonly json?: "plain" | "avro" | undefined;
  /** Default "convert". With "raw", every logical type is its underlying type. */
  readonly logicalTypes?: "convert" | "raw" | undefined;
  /** Default 64 MiB. The largest size that a container's block may decompress to. */
  readonly maxBlockBytes?: number | undefined;
  /** Default 256 MiB. The most memory that one decoded record may take. */
  readonly maxDecodedBytes?: number | undefined;
  /**
   * Default false: the input is refused with INPUT_WOULD_CHANGE if the store's schema would alter or drop its values.
   */
  readonly acceptChanges?: boolean | undefined;
  /**
   * Called with a sentence for each accepted change. A container's changes come at once, and JSON's as they are met.
   */
  readonly onChanges?: ((changes: readonly string[]) => void) | undefined;
  /** Formats an error for a caller, such as the command line, whose options have other names. @internal */
  readonly explain?: ((error: DataError) => string) | undefined;
}

const OPTIONS: readonly (keyof RecordFileOptions)[] = [
  "name",
  "json",
  "logicalTypes",
  "maxBlockBytes",
  "maxDecodedBytes",
  "acceptChanges",
  "onChanges",
  "explain",
];

type Batches = AsyncGenerator<RecordBatch, void>;

/** Awaits the first item, so that its error is thrown now, and returns all the items. */
async function prefetchFirst<T>(items: AsyncGenerator<T, void>): Promise<AsyncGenerator<T, void>> {
  const first = await items.next();
  return (async function* () {
    if (!first.done) yield first.value;
    yield* items;
  })();
}

const COALESCE_BYTES = 2 * 2 ** 20;

const MAX_HOLD_MS = 100;

/**
 * Yields the same chunks, but holds them back so that many follow each other within one turn of the event loop. A
 * producer sends what it has after each turn, and a durable write for every small read of a file or pipe would halve a
 * push's speed.
 */
async function* coalesceChunks(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array, void> {
  const iterator = chunks[Symbol.asyncIterator]();
  let next = iterator.next();
  for (;;) {
    const held: Uint8Array[] = [];
    let result: IteratorResult<Uint8Array> | undefined = await next;
    const timeUp = setTimeout(MAX_HOLD_MS, undefined, { ref: false });
    for (let bytes = 0; result && !result.done;) {
      held.push(result.value);
      bytes += result.value.length;
      next = iterator.next();
      // A failed read is thrown when it is awaited, which may be much later. Until then it must not count as unhandled.
      next.catch(() => undefined);
      result = bytes < COALESCE_BYTES ? await Promise.race([next, timeUp]) : undefined;
    }
    yield* held;
    if (result?.done) return;
  }
}

/** Returns enough of the first bytes to recognise a container, together with the whole input. */
async function peek(source: AsyncIterable<Uint8Array>): Promise<[Uint8Array, AsyncIterable<Uint8Array>]> {
  const chunks = coalesceChunks(source);
  let start = Buffer.alloc(0);
  while (start.length < MAGIC_BYTES) {
    const next = await chunks.next();
    if (next.done) break;
    start = Buffer.concat([start, next.value]);
  }
  async function* whole(): AsyncGenerator<Uint8Array> {
    yield start;
    yield* chunks;
  }
  return [start, whole()];
}

/** A file of JSON records or an Avro container, which `push`, `pushTask`, `writeTask` or `writeRecords` reads once. */
export class RecordFile {
  /** @internal */
  readonly valueOptions: ValueOptions;
  private readonly source: ByteSource;
  private readonly name: string;
  private readonly options: RecordFileOptions;
  private isUsed = false;

  constructor(source: ByteSource, options: RecordFileOptions = {}) {
    requireKnownOptions(options, OPTIONS);
    const { logicalTypes = "convert", json, maxDecodedBytes } = options;
    this.valueOptions = {
      ...optionsForJson(logicalTypes, json),
      ...(maxDecodedBytes !== undefined && { maxDecodedBytes }),
    };
    this.source = ownSource(source);
    this.name = options.name ?? pathOfSource(source) ?? "the input";
    this.options = options;
  }

  /**
   * Checks that the layout's schema does not change the input, and passes the records to `work` as values of that
   * schema. Any fault in a record is thrown as a BAD_RECORD that says where it is. @internal
   */
  async read<T>(
    store: StoreMetaValue,
    layout: Layout,
    signal: AbortSignal | undefined,
    work: (batches: Batches) => Promise<T>,
  ): Promise<T> {
    if (this.isUsed) throw new TypeError("A RecordFile is read once. Make another.");
    this.isUsed = true;
    const done = new AbortController();
    const stop = signal ? AbortSignal.any([signal, done.signal]) : done.signal;
    const chunks = abortable(chunksOf(this.source), stop);
    try {
      const batches = await this.open(store, layout, chunks).catch(this.rethrow);
      return await work(this.withRecordErrors(batches));
    } finally {
      // Closes a file that was not read to its end.
      done.abort();
      await chunks.return();
    }
  }

  private async open(
    { storeName, valueSchemas }: StoreMetaValue,
    layout: Layout,
    source: AsyncIterable<Uint8Array>,
  ): Promise<Batches> {
    const { name, options, valueOptions } = this;
    const named = (version: number, schema: Schema): NamedSchema => ({
      name: `schema ${version} of ${storeName}`,
      schema,
    });
    const written = named(layout.valueSchemaVersion, layout.schema);
    const newest = named(valueSchemas.length, parseSchema(valueSchemas.at(-1)!.schema));
    // Records are served in the newest schema, so its changes count too. A field that it lacks is still stored for
    // older readers, and so is not dropped.
    const later = newest.name === written.name ? [] : changesBetween(newest, written).altered;
    const [start, chunks] = await peek(source);
    if (!isContainer(start)) {
      this.checkChanges(storeName, { altered: later, dropped: [] });
      return this.jsonBatches(chunks, written);
    }
    const container = await openContainer(chunks, { name, maxBlockBytes: options.maxBlockBytes });
    const { altered, dropped, hasBreak } = changesBetween(written, { name, schema: container.header.schema });
    async function* blocks(): Batches {
      for await (const { records, index: first } of container.blocks(layout.schema, valueOptions)) {
        yield { values: records, placeOf: (index) => `${name}, record ${first + index + 1}` };
      }
    }
    // With an incompatible schema, only records that avoid the incompatible part can be read. Reading the first block
    // now refuses a wholly unreadable file before a version is claimed.
    const batches = hasBreak ? await prefetchFirst(blocks()) : blocks();
    this.checkChanges(storeName, { altered: [...altered, ...later], dropped });
    return batches;
  }

  private checkChanges(storeName: string, { altered, dropped }: Omit<Changes, "hasBreak">): void {
    const changes = [...altered, ...dropped];
    if (changes.length === 0) return;
    if (this.options.acceptChanges) {
      this.options.onChanges?.(changes);
      return;
    }
    const problem = `${storeName} would not hold the records of ${this.name} as they are, so nothing was written.`;
    const advice =
      `Convert the input, or add a schema that fits it: avrolve store update ${storeName} --schema FILE. If the changes ` +
      "are meant, or no record has such a value, pass --accept-changes (acceptChanges in code).";
    throw new StreamError(
      "INPUT_WOULD_CHANGE",
      [problem, ...changes.map((change) => `  ${change}`), advice].join("\n"),
    );
  }

  private async *jsonBatches(chunks: AsyncIterable<Uint8Array>, written: NamedSchema): Batches {
    const { name, options, valueOptions } = this;
    const reported = new Set<string>();
    const reportDropped = (record: string, key: string): void => {
      if (reported.size >= MAX_REPORTED_FIELDS || reported.has(`${record}.${key}`)) return;
      reported.add(`${record}.${key}`);
      options.onChanges?.([
        `${record} has no field ${describe(key)} in ${written.name}, so that of ${name} is dropped.`,
      ]);
    };
    const onDropped = options.acceptChanges ? reportDropped : undefined;
    const codec = compileJson(written.schema, { ...valueOptions, json: options.json, onDropped });
    for await (const { values, lines } of readJsonRecords(chunks, codec, { name })) {
      yield { values, placeOf: (index) => `${name}, line ${lines[index]!}` };
    }
  }

  private async *withRecordErrors(batches: Batches): Batches {
    try {
      yield* batches;
    } catch (error) {
      this.rethrow(error);
    }
  }

  private readonly rethrow = (cause: unknown): never => {
    if (!(cause instanceof DataError)) throw cause;
    throw new StreamError(BAD_RECORD, this.options.explain?.(cause) ?? cause.message, { cause });
  };
}
