import { type Codec, compileCodec } from "../../codec/compile.js";
import { binaryFormatOf, CONTAINER_MAGIC } from "../../schema/binary-formats.js";
import { SchemaError } from "../../schema/error.js";
import type { Schema } from "../../schema/model.js";
import { DecodeError } from "../../wire/errors.js";
import { sharedSchema } from "./codec-cache.js";
import type { Input } from "./input.js";

export interface ContainerHeader {
  /**
   * The schema that wrote the records. Like Avro Java, it allows names and defaults that `parseSchema` refuses.
   * A type without a name, as avsc writes it, is given one.
   */
  readonly schema: Schema;
  /** The schema's text, as the file has it. */
  readonly schemaText: string;
  /** The name of the blocks' compression, which may be one that avrolve lacks. */
  readonly codec: string;
  /** Every entry but the schema and the codec. */
  readonly metadata: ReadonlyMap<string, Uint8Array>;
}

export const SYNC_BYTES = 16;
const MAGIC = Buffer.from(CONTAINER_MAGIC, "latin1");
const SCHEMA_KEY = "avro.schema";
const CODEC_KEY = "avro.codec";
const MAX_HEADER_BYTES = 64 * 1024 * 1024;
const MAX_ENTRIES = 100_000;

/** The text that is often taken for a container, by its first four bytes as Latin-1, and what to say of it. */
const LOOKALIKES: readonly (readonly [start: RegExp, advice: string])[] = [
  [/^$/, "it is empty"],
  [/^(\xef\xbb\xbfO|\xff\xfeO\0|\xfe\xff\0O)/, "it was saved as text, which damages it; copy it again as binary"],
  [/^T2Jq/, "it is in base64; decode it first"],
  [/^(\xef\xbb\xbf)?\s*[[{]/, "it looks like JSON"],
];

/** Whether bytes, of which four are enough, start as a container does. */
export function isContainer(start: Uint8Array): boolean {
  return MAGIC.equals(start.subarray(0, MAGIC.length));
}

/** Whether they start a container, or another binary format that reading a header would name. */
export function isBinaryFile(start: Buffer): boolean {
  return binaryFormatOf(start) !== undefined;
}

export function isReservedKey(key: string): boolean {
  return key === SCHEMA_KEY || key === CODEC_KEY;
}

function cutShort(input: Input): Error {
  return input.error(input.offset, "the input ends within the header", "TRUNCATED");
}

async function readMagic(input: Input): Promise<void> {
  const start = await input.take(MAGIC.length);
  if (isContainer(start)) return;
  if (start.length > 0 && start.equals(MAGIC.subarray(0, start.length))) throw cutShort(input);
  const format = binaryFormatOf(start);
  const lookalike = LOOKALIKES.find(([pattern]) => pattern.test(start.toString("latin1")))?.[1];
  const cause = format ? `it is ${format.name}. ${format.advice}` : lookalike;
  const problem = `not an Avro container: ${cause ?? 'it does not start with "Obj" and the byte 1'}`;
  throw input.error(0, problem, "WRONG_HEADER");
}

async function readEntries(input: Input): Promise<Map<string, Uint8Array>> {
  const long = async (what: string, least: number, most: number): Promise<number> => {
    const { offset } = input;
    const value = await input.long();
    if (value === undefined) throw cutShort(input);
    if (value >= least && value <= most) return value;
    const limits = `${MAX_ENTRIES} entries and ${MAX_HEADER_BYTES} bytes`;
    throw input.error(offset, `the header is damaged, or past its limits of ${limits}: ${what} is ${value}`);
  };
  const bytes = async (): Promise<Buffer> => {
    const size = await long("a length", 0, MAX_HEADER_BYTES - input.offset);
    const taken = await input.take(size);
    if (taken.length < size) throw cutShort(input);
    return taken;
  };

  const entries = new Map<string, Uint8Array>();
  for (let allowed = MAX_ENTRIES, count; (count = await long("a count", -allowed, allowed)) !== 0;) {
    // A negative count is followed by the entries' size in bytes.
    if (count < 0) await long("a size", 0, MAX_HEADER_BYTES);
    allowed -= Math.abs(count);
    for (let left = Math.abs(count); left > 0; left--) entries.set((await bytes()).toString(), await bytes());
  }
  return entries;
}

function schemaOf(input: Input, bytes: Uint8Array | undefined): Pick<ContainerHeader, "schema" | "schemaText"> {
  if (bytes === undefined) throw input.error(MAGIC.length, `the header has no ${SCHEMA_KEY}`);
  // Bytes that are not UTF-8, as in a doc saved as Latin-1, become U+FFFD, as in Java.
  const schemaText = Buffer.from(bytes).toString();
  try {
    return { schema: sharedSchema(schemaText), schemaText };
  } catch (cause) {
    if (!(cause instanceof SchemaError)) throw cause;
    const code = cause.code === "LIMIT_EXCEEDED" ? cause.code : "MALFORMED";
    throw new DecodeError(input.name, "", MAGIC.length, `the header's schema is invalid at ${cause.message}`, code, {
      cause,
    });
  }
}

export async function readHeader(input: Input): Promise<{ header: ContainerHeader; sync: Buffer }> {
  await readMagic(input);
  const metadata = await readEntries(input);
  const sync = await input.take(SYNC_BYTES);
  if (sync.length < SYNC_BYTES) throw cutShort(input);
  const schema = schemaOf(input, metadata.get(SCHEMA_KEY));
  const codec = Buffer.from(metadata.get(CODEC_KEY) ?? "null").toString();
  metadata.delete(SCHEMA_KEY);
  metadata.delete(CODEC_KEY);
  return { header: { ...schema, codec, metadata }, sync };
}

let entriesCodec: Codec | undefined;

export function headerBytes(
  { schemaText, codec, metadata }: Omit<ContainerHeader, "schema">,
  sync: Uint8Array,
): Buffer {
  const entries = new Map([[SCHEMA_KEY, Buffer.from(schemaText)], [CODEC_KEY, Buffer.from(codec)], ...metadata]);
  entriesCodec ??= compileCodec('{ "type": "map", "values": "bytes" }');
  return Buffer.concat([MAGIC, entriesCodec.encode(entries), sync]);
}
