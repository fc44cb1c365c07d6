import { randomBytes } from "node:crypto";
import { type SchemaSource, type CodecTarget, targetOf } from "../../codec/compile.js";
import type { ShapeOption } from "../../codec/options.js";
import type { Schema } from "../../schema/model.js";
import { encodeError, type ValueOptions } from "../../wire/codec.js";
import { describe, kindAndSize } from "../../wire/fault.js";
import { copyOf, concatBytes } from "../../wire/native.js";
import type { Protocol } from "../../wire/protocol.js";
import { RunWriter, type WrittenRun } from "../../wire/sequence.js";
import { isBytes, isMap } from "../../wire/values.js";
import { pathOfSource, requireRecords } from "../source.js";
import { append, type HeaderOptions } from "./append.js";
import { blockParts } from "./blocks.js";
import { sharedText, sharedWrite } from "./codec-cache.js";
import { CONTAINER_CODECS, type ContainerCodec, isContainerCodec, loadCompression } from "./compression.js";
import { headerBytes, isReservedKey, SYNC_BYTES } from "./header.js";
import { MAX_BLOCK_BYTES, requireWholeNumber } from "./limits.js";
import { writeWhole } from "./whole-file.js";

export interface EncodeContainerOptions extends ValueOptions {
  /** Default "null", which does not compress; or, in an append, the file's. */
  codec?: ContainerCodec | undefined;
  /** How hard to compress: 1 to 9 for deflate (default 2), 1 to 22 for zstandard (default 3). */
  level?: number | undefined;
  /** A block ends with the record that brings it to this size, before compression. Default 64,000, as in Java. */
  blockBytes?: number | undefined;
  /** Entries for the header. Text is written as UTF-8. The keys "avro.schema" and "avro.codec" are taken. */
  metadata?: Readonly<Record<string, string | Uint8Array>> | ReadonlyMap<string, string | Uint8Array> | undefined;
  /** The 16 bytes that end each block. With a given one, two runs write the same bytes. Default: random. */
  syncMarker?: Uint8Array | undefined;
}

export interface WriteContainerOptions extends EncodeContainerOptions {
  /** Default false: the file is replaced. With true, the records follow those that it has. */
  append?: boolean | undefined;
  /** Gives up, even while the records' source is silent, and leaves the file as it was. */
  signal?: AbortSignal | undefined;
}

/** The options, checked, and with copies of their bytes. */
interface Settings extends HeaderOptions {
  readonly target: CodecTarget;
  readonly level: number | undefined;
  readonly blockBytes: number;
}

type Records<T> = Iterable<T> | AsyncIterable<T>;

const DEFAULT_BLOCK_BYTES = 64_000;
const MAX_LEVELS: Partial<Record<ContainerCodec, number>> = { deflate: 9, zstandard: 22 };
/** Blocks that Node's four worker threads may be compressing while the next is encoded. */
const MAX_PENDING_BLOCKS = 4;

function checkLevel(codec: ContainerCodec, level: number | undefined): void {
  if (level === undefined) return;
  const most = MAX_LEVELS[codec];
  if (most === undefined) throw new TypeError(`The codec ${codec} has no levels.`);
  requireWholeNumber("level", level, 1, most);
}

function entriesOf(metadata: NonNullable<WriteContainerOptions["metadata"]>): Map<string, Uint8Array> {
  const entries = new Map<string, Uint8Array>();
  for (const [key, value] of (isMap(metadata) ? metadata : Object.entries(metadata)) as Iterable<[string, unknown]>) {
    if (isReservedKey(key)) throw new TypeError(`The metadata key ${describe(key)} is reserved for Avro.`);
    if (typeof value !== "string" && !isBytes(value)) {
      throw new TypeError(`The metadata ${describe(key)} is a string or bytes, not ${kindAndSize(value)}.`);
    }
    entries.set(key, copyOf(Buffer.from(value)));
  }
  return entries;
}

function syncOf(marker: Uint8Array): Uint8Array {
  if (isBytes(marker) && marker.length === SYNC_BYTES) return Uint8Array.from(marker);
  throw new TypeError(`The option syncMarker is a Uint8Array of ${SYNC_BYTES} bytes, not ${describe(marker)}.`);
}

/** Each record is encoded before the next is asked for, so a source may use one object again. */
async function* encodeBlocks(
  target: CodecTarget,
  records: Records<unknown>,
  blockBytes: number,
): AsyncGenerator<WrittenRun> {
  const run = new RunWriter(sharedWrite(target), target.options);
  let number = 0;
  const fills = (record: unknown): boolean => {
    number++;
    try {
      run.add(record);
    } catch (error) {
      throw encodeError(`record ${number} as ${target.name}`, error);
    }
    return run.size >= blockBytes;
  };

  if (Symbol.asyncIterator in records) {
    for await (const record of records) if (fills(record)) yield run.take();
  } else {
    for (const record of records) if (fills(record)) yield run.take();
  }
  if (run.count > 0) yield run.take();
}

function settingsOf(source: SchemaSource, options: EncodeContainerOptions, others: readonly string[] = []): Settings {
  const { codec, level, blockBytes = DEFAULT_BLOCK_BYTES, metadata = {}, syncMarker, ...given } = options;
  const target = targetOf(
    source,
    given,
    ["codec", "level", "blockBytes", "metadata", "syncMarker", ...others],
    "schema",
  );
  if (codec !== undefined && !isContainerCodec(codec)) {
    throw new TypeError(`The option codec is one of ${CONTAINER_CODECS.join(", ")}, not ${describe(codec)}.`);
  }
  requireWholeNumber("blockBytes", blockBytes, 1, MAX_BLOCK_BYTES);
  const sync = syncMarker === undefined ? undefined : syncOf(syncMarker);
  return { target, schema: target.written, codec, level, blockBytes, metadata: entriesOf(metadata), sync };
}

/** The header and then each block, in parts that may be overwritten once the next is asked for. */
async function* containerParts(
  records: Records<unknown>,
  { target, codec = "null", level, blockBytes, metadata, sync = randomBytes(SYNC_BYTES) }: Settings,
): AsyncGenerator<Uint8Array[]> {
  requireRecords(records);
  checkLevel(codec, level);
  const { compress } = await loadCompression(codec);
  yield [headerBytes({ schemaText: sharedText(target.written), codec, metadata }, sync)];

  const pending: Promise<Uint8Array[]>[] = [];
  for await (const { count, bytes } of encodeBlocks(target, records, blockBytes)) {
    const frame = (stored: Uint8Array): Uint8Array[] => blockParts(count, stored, sync);
    const stored = compress(bytes, level);
    if (isBytes(stored)) {
      yield frame(stored);
      continue;
    }
    const block = stored.then(frame);
    // A failure shows when its turn comes, and must not count as unhandled before that.
    block.catch(() => undefined);
    if (pending.push(block) > MAX_PENDING_BLOCKS) yield await pending.shift()!;
  }
  for (const block of pending) yield await block;
}

/** A container's bytes, in pieces, for a stream. The header holds the protocol's current schema. */
export function encodeContainer<T, Init>(
  schema: Protocol<T, Init>,
  records: Records<NoInfer<T>>,
  options?: Omit<EncodeContainerOptions, ShapeOption>,
): AsyncIterable<Uint8Array>;
/** A container's bytes, in pieces, for a stream. */
export function encodeContainer(
  schema: Schema | string,
  records: Records<unknown>,
  options?: EncodeContainerOptions,
): AsyncIterable<Uint8Array>;
export async function* encodeContainer(
  schema: SchemaSource,
  records: Records<unknown>,
  options: EncodeContainerOptions = {},
): AsyncIterable<Uint8Array> {
  for await (const parts of containerParts(records, settingsOf(schema, options))) yield concatBytes(parts);
}

/** Writes a protocol's records to a file, or appends them. If it fails, the file is as it was. */
export function writeContainer<T, Init>(
  path: string | URL,
  schema: Protocol<T, Init>,
  records: Records<NoInfer<T>>,
  options?: Omit<WriteContainerOptions, ShapeOption>,
): Promise<void>;
/** Writes an object container file, or appends them. If it fails, the file is as it was. */
export function writeContainer(
  path: string | URL,
  schema: Schema | string,
  records: Records<unknown>,
  options?: WriteContainerOptions,
): Promise<void>;
export async function writeContainer(
  path: string | URL,
  schema: SchemaSource,
  records: Records<unknown>,
  { append: isAppend = false, signal, ...options }: WriteContainerOptions = {},
): Promise<void> {
  if (typeof isAppend !== "boolean")
    throw new TypeError(`The option append is true or false, not ${describe(isAppend)}.`);
  const settings = settingsOf(schema, options, ["append", "signal"]);
  async function* partsIn(codec: ContainerCodec | undefined): AsyncGenerator<Uint8Array> {
    for await (const parts of containerParts(records, { ...settings, codec })) yield* parts;
  }
  if (isAppend) await append(pathOfSource(path)!, settings, partsIn, signal);
  else await writeWhole(path, partsIn(settings.codec), { signal });
}
