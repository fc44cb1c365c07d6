import { open, stat } from "node:fs/promises";
import { type SchemaSource, targetOf } from "../../codec/compile.js";
import type { ShapeOption } from "../../codec/options.js";
import type { Schema } from "../../schema/model.js";
import { parseHeaderSchema } from "../../schema/parse/parse.js";
import type { ValueOptions } from "../../wire/codec.js";
import type { Protocol } from "../../wire/protocol.js";
import { type ByteSource, ownSource } from "../source.js";
import { type RawBlock, readBlocks } from "./blocks.js";
import { type ContainerHeader, isBinaryFile, readHeader } from "./header.js";
import { Input } from "./input.js";
import { MAX_BLOCK_BYTES, requireWholeNumber } from "./limits.js";
import { type ContainerBlock, decodeBlocks, eachRecord } from "./records.js";

interface OpenOptions {
  /** What errors call the source. Default: its path. */
  name?: string | undefined;
  /** The most that one block may hold once inflated. Default 64 MiB, a thousand times the usual block. */
  maxBlockBytes?: number | undefined;
}

export interface ReadContainerOptions extends ValueOptions, OpenOptions {
  /** The schema to read the records as: parsed, or its text. Default: the file's. */
  reader?: Schema | string | undefined;
}

/** An open container, to be iterated once. It closes when the loop ends, in whatever way. */
export interface ContainerReader<T = unknown> extends ContainerHeader, AsyncIterable<T> {
  /** The records a block at a time, which is faster than one by one. */
  readonly blocks: () => AsyncIterable<ContainerBlock<T>>;
  /** Needed only where the container is never iterated. */
  readonly close: () => Promise<void>;
}

/** For a caller that chooses the reader's schema after seeing the header, or wants the blocks undecoded. */
export interface OpenContainer {
  readonly header: ContainerHeader;
  readonly rawBlocks: () => AsyncGenerator<RawBlock, void>;
  readonly blocks: (reader: SchemaSource, options: ValueOptions) => AsyncGenerator<ContainerBlock<unknown>, void>;
  readonly close: () => Promise<void>;
}

const DEFAULT_MAX_BLOCK_BYTES = 64 * 1024 * 1024;

async function closingOnError<T>(close: () => Promise<void>, action: () => T | Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (error) {
    await close();
    throw error;
  }
}

export async function openContainer(
  source: ByteSource,
  { name, maxBlockBytes = DEFAULT_MAX_BLOCK_BYTES }: OpenOptions = {},
): Promise<OpenContainer> {
  requireWholeNumber("maxBlockBytes", maxBlockBytes, 1, MAX_BLOCK_BYTES);
  const input = new Input(source, name);
  let isUsed = false;
  const close = (): Promise<void> => {
    isUsed = true;
    return input.close();
  };
  const { header, sync } = await closingOnError(close, () => readHeader(input));

  async function* rawBlocks(): AsyncGenerator<RawBlock, void> {
    if (isUsed) throw new TypeError("A container is iterated once, before it is closed. Call readContainer again.");
    isUsed = true;
    try {
      yield* readBlocks(input, header.codec, sync, maxBlockBytes);
    } finally {
      await close();
    }
  }
  return {
    header,
    rawBlocks,
    blocks: (reader, options) => decodeBlocks(input, rawBlocks(), targetOf(reader, options), header.schema),
    close,
  };
}

/** Reads no further than the header, and closes the source. */
export async function readContainerHeader(source: ByteSource): Promise<ContainerHeader> {
  const { header, close } = await openContainer(source);
  await close();
  return header;
}

/** Opens a container whose records are read as a generated protocol's value type, with the protocol's options. */
export function readContainer<T, Init>(
  source: ByteSource,
  options: Omit<ReadContainerOptions, "reader" | ShapeOption> & { reader: Protocol<T, Init> },
): Promise<ContainerReader<T>>;
/** Opens an object container file. Damage throws a DecodeError from the loop, after the records before it. */
export function readContainer<T = unknown>(
  source: ByteSource,
  options?: ReadContainerOptions,
): Promise<ContainerReader<T>>;
export async function readContainer(
  source: ByteSource,
  options: ValueOptions & OpenOptions & { reader?: SchemaSource | undefined } = {},
): Promise<ContainerReader> {
  const { reader, name, maxBlockBytes, ...valueOptions } = options;
  const { header, blocks: blocksAs, close } = await openContainer(ownSource(source), { name, maxBlockBytes });
  const { schema, options: checked } = await closingOnError(close, () =>
    targetOf(reader ?? header.schema, valueOptions, ["reader", "name", "maxBlockBytes"]),
  );
  const blocks = (): AsyncGenerator<ContainerBlock<unknown>, void> => blocksAs(schema, checked);
  let ownSchema: Schema | undefined;
  return {
    ...header,
    // Files share a parsed schema, which no user may reach. Parsing is slow, so the user's waits until it is asked for.
    get schema() {
      return (ownSchema ??= parseHeaderSchema(header.schemaText));
    },
    blocks,
    close,
    [Symbol.asyncIterator]: () => eachRecord(blocks()),
  };
}

async function startOf(file: string): Promise<Buffer> {
  const handle = await open(file);
  try {
    return (await handle.read(Buffer.alloc(4), 0, 4, 0)).buffer;
  } finally {
    await handle.close();
  }
}

/**
 * Reads a file's container header. Gives undefined for what may be a schema's text, and for a pipe, which can be read
 * only once. Throws a DecodeError.
 */
export async function headerOfFile(file: string): Promise<ContainerHeader | undefined> {
  return (await stat(file)).isFile() && isBinaryFile(await startOf(file)) ? readContainerHeader(file) : undefined;
}
