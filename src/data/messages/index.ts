import { compileWrite, schemaOf, type SchemaSource, targetOf } from "../../codec/compile.js";
import type { ShapeOption } from "../../codec/options.js";
import { fingerprint } from "../../schema/fingerprint.js";
import type { Schema } from "../../schema/model.js";
import { type Encoded, encodeWith, requireBytes, type ValueOptions, type Write } from "../../wire/codec.js";
import { describe, Fault } from "../../wire/fault.js";
import type { FramedProtocol, Protocol } from "../../wire/protocol.js";
import { writeFixed } from "../../wire/scalars.js";
import { requireWholeNumber } from "../container/limits.js";
import { type ByteSource, ownSource, pathOfSource } from "../source.js";
import { Explainer, type Span } from "./explain.js";
import { describeFrame, type Frame, type Framing, FRAMINGS, headerOf, MAX_SCHEMA_ID } from "./frame.js";
import { type MessageBatch, MessageReader, requireWhole } from "./read.js";

export interface MessageEncoderOptions extends ValueOptions {
  /** Default "bare", which has no header. */
  framing?: Framing | undefined;
  /** The schema's id in the registry, for the framing "confluent". */
  schemaId?: number | undefined;
  /** The first byte of each message, for the framing "magic". Default: the protocol's. */
  magicByte?: number | undefined;
  /** For "magic": the schema's version. A protocol has its own. */
  version?: number | undefined;
}

/** Gives undefined where it knows no schema for the header. */
export type FindSchema = (frame: Frame) => SchemaSource | undefined | Promise<SchemaSource | undefined>;

export interface MessageDecoderOptions extends ValueOptions {
  /** Default "bare", which has no header. */
  framing?: Framing | undefined;
  /** The schema that wrote the messages; several, told apart by fingerprint; or a function that finds it. */
  writer: SchemaSource | readonly SchemaSource[] | FindSchema;
  /** The schema to read them as. Default: the writer's. */
  reader?: Schema | string | undefined;
}

export interface MessageDecoder<T = unknown> {
  /** Exactly one message. Rejects with a DecodeError. */
  readonly decode: (bytes: Uint8Array) => Promise<T>;
  /** Messages that follow one another. A bad one throws a DecodeError from the loop, after those before it. */
  readonly decodeAll: (source: ByteSource) => AsyncIterable<T>;
  /** Which bytes of one message are which field, and where it goes wrong if it does. */
  readonly explain: (bytes: Uint8Array) => Promise<Span[]>;
}

const DECODER_OPTIONS = ["framing", "writer", "reader"];
const HEADER_OPTIONS = [
  ["schemaId", "confluent"],
  ["magicByte", "magic"],
  ["version", "magic"],
] as const;

function checkFraming(framing: Framing): void {
  if (FRAMINGS.includes(framing)) return;
  throw new TypeError(`The option framing is one of ${FRAMINGS.join(", ")}, not ${describe(framing)}.`);
}

function frameFor(source: SchemaSource, schema: Schema, options: MessageEncoderOptions): Frame {
  const protocol = source as Partial<FramedProtocol<unknown>>;
  const { framing = "bare", schemaId, magicByte = protocol.magicByte, version = protocol.version } = options;
  checkFraming(framing);
  for (const [option, owner] of HEADER_OPTIONS) {
    if (options[option] === undefined || framing === owner) continue;
    throw new TypeError(`The option ${option} needs framing: "${owner}", and the framing is "${framing}".`);
  }
  if (protocol.version !== undefined && version !== protocol.version) {
    throw new TypeError(
      `${protocol.name} writes v${protocol.version}, so its header cannot say ${describe(version)}. Pass that version's schema, or write with the protocol's history.`,
    );
  }
  switch (framing) {
    case "bare":
      return { framing };
    case "magic":
      requireWholeNumber("magicByte", magicByte!, 0, 255);
      requireWholeNumber("version", version!, 1, 255);
      return { framing, magicByte: magicByte!, version: version! };
    case "single-object":
      return { framing, fingerprint: fingerprint(schema) };
    case "confluent":
      requireWholeNumber("schemaId", schemaId!, 0, MAX_SCHEMA_ID);
      return { framing, schemaId: schemaId! };
  }
}

/** A function from a value to its header and Avro binary, in memory of its own. */
export function messageEncoder<T, Init>(
  protocol: Protocol<T, Init>,
  options?: Omit<MessageEncoderOptions, ShapeOption>,
): (value: T) => Encoded;
export function messageEncoder(schema: Schema | string, options?: MessageEncoderOptions): (value: unknown) => Encoded;
export function messageEncoder(source: SchemaSource, options: MessageEncoderOptions = {}): (value: unknown) => Encoded {
  const { framing, schemaId, magicByte, version, ...given } = options;
  const target = targetOf(source, given, ["framing", ...HEADER_OPTIONS.map(([option]) => option)], "schema");
  const header = headerOf(frameFor(source, target.written, { framing, schemaId, magicByte, version }));
  const body = compileWrite(target);
  const write: Write =
    header.length === 0 ? body : (w, p, value) => body(w, writeFixed(w, p, header, header.length), value);
  return (value) => encodeWith(write, target, value, 0);
}

/**
 * Whether a schema fits a header. A protocol writes one version, so it fits only the header that it would write itself.
 */
function matches(source: SchemaSource, frame: Frame): boolean {
  if (frame.framing === "single-object") return fingerprint(schemaOf(source, "writer")) === frame.fingerprint;
  if (frame.framing !== "magic") return true;
  const { magicByte = frame.magicByte, version = frame.version } = source as Partial<FramedProtocol<unknown>>;
  return magicByte === frame.magicByte && version === frame.version;
}

function finderOf(writer: MessageDecoderOptions["writer"] | undefined, framing: Framing): FindSchema {
  if (typeof writer === "function") return writer;
  const sources = [writer ?? []].flat();
  if (sources.length === 0) {
    throw new TypeError("messageDecoder needs the option writer: the schema that wrote the messages.");
  }
  const isNamedByHeader = (source: SchemaSource): boolean =>
    framing === "single-object" || (framing === "magic" && "magicByte" in Object(source));
  if (sources.length > 1 && !sources.every(isNamedByHeader)) {
    throw new TypeError(
      `A ${framing} message does not say which of several writers is its own. Pass one, or a function.`,
    );
  }
  return (frame) => sources.find((source) => matches(source, frame));
}

/** Reads messages as a generated protocol's value type, with the protocol's options. */
export function messageDecoder<T, Init>(
  options: Omit<MessageDecoderOptions, "reader" | ShapeOption> & { reader: Protocol<T, Init> },
): MessageDecoder<T>;
/** Reads messages by the schema that each one's header names. */
export function messageDecoder<T = unknown>(options: MessageDecoderOptions): MessageDecoder<T>;
export function messageDecoder(
  options: Omit<MessageDecoderOptions, "reader"> & { reader?: SchemaSource | undefined },
): MessageDecoder {
  const { framing = "bare", writer, reader, ...given } = options;
  checkFraming(framing);
  const find = finderOf(writer, framing);
  const fixedTarget = reader === undefined ? undefined : targetOf(reader, given, DECODER_OPTIONS);
  const messages = new MessageReader(framing, async (frame) => {
    const source = await find(frame as Frame);
    if (source === undefined) throw new Fault(`no schema is known for ${describeFrame(frame)}`, 0, "UNKNOWN_SCHEMA");
    const target = fixedTarget ?? targetOf(source, given, DECODER_OPTIONS, "writer");
    return { writer: schemaOf(source, "writer"), reader: target, name: target.name };
  });
  const single = async (bytes: Uint8Array): Promise<MessageBatch> => {
    requireBytes("the message", bytes);
    const size = bytes.length;
    const batch = await messages.batch(bytes, 1, { isBorrowed: true });
    const left = size - batch.end;
    if (batch.fault || left === 0) return batch;
    return {
      ...batch,
      fault: new Fault(`the value ends, but the bytes left are ${left}`, batch.end, "TRAILING_BYTES"),
    };
  };
  async function* valuesIn(source: ByteSource): AsyncGenerator<unknown, void> {
    for await (const batch of messages.batches(source)) {
      yield* batch.values;
      requireWhole(batch, pathOfSource(source) ?? "the input");
    }
  }
  return {
    decode: async (bytes) => {
      const batch = await single(bytes);
      requireWhole(batch);
      return batch.values[0];
    },
    decodeAll: (source) => valuesIn(ownSource(source)),
    explain: async (bytes) => {
      const batch = await single(ownSource(bytes));
      return [...new Explainer(batch.reading?.reader.options ?? {}).message(batch)];
    },
  };
}
