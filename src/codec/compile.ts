import { describeType } from "../schema/describe.js";
import { parseJson } from "../schema/json.js";
import type { Schema } from "../schema/model.js";
import { TypeLibrary } from "../schema/parse/library.js";
import { schemaFromJson } from "../schema/parse/parse.js";
import { DEFINE_IT } from "../schema/parse/unknown-type.js";
import {
  type CodecContext,
  createWith,
  type Decoded,
  decodeFromWith,
  decodeWith,
  type Encoded,
  encodeIntoWith,
  encodeWith,
  type Fill,
  type Read,
  type ValueOptions,
  type Write,
} from "../wire/codec.js";
import { describe } from "../wire/fault.js";
import { type Protocol, staleCodeError } from "../wire/protocol.js";
import { isBytes } from "../wire/values.js";
import { availableEngine, type Engine } from "./engine.js";
import { checkedOptions, type ShapeOption } from "./options.js";

/** Encodes and decodes the values of one schema. `Init` is what `create` takes. */
export interface Codec<T = unknown, Init = T> {
  /** Returns a value with its defaults filled in, at every depth. It does not validate the value; `encode` does. */
  readonly create: (init: Init) => T;
  /** Encodes a value in the reader's schema, or a protocol's current one. The result shares its memory with nothing. */
  readonly encode: (value: T) => Encoded;
  /** Writes into `target` from `offset` on, and returns the offset after the value. If it throws, it wrote nothing. */
  readonly encodeInto: (value: T, target: Uint8Array, offset?: number) => number;
  /** Reads Avro binary in the writer's schema. */
  readonly decode: (bytes: Uint8Array) => T;
  /** Reads the one value at `offset`, and ignores any bytes after it. */
  readonly decodeFrom: (bytes: Uint8Array, offset?: number) => Decoded<T>;
}

/** A parsed schema, a schema's text, or a generated protocol. */
export type SchemaSource = Schema | string | { readonly schema: string };

export interface CodecOptions extends ValueOptions {
  /** The schema that wrote what `decode` is given. Default: the one that `encode` writes. */
  writer?: SchemaSource | undefined;
}

function parseText(text: string): Schema {
  return schemaFromJson(parseJson(text, undefined), new TypeLibrary([]), DEFINE_IT.byParsing);
}

/** Returns advice for the things that are often passed by mistake in a schema's place. */
function adviceForWrongSource(source: unknown): string {
  if (typeof source !== "object" || source === null) return "";
  const { encode, decode, toBuffer, type } = source as Readonly<Record<string, unknown>>;
  if (isBytes(source)) return " Pass the schema's text: read its file as UTF-8.";
  if (typeof toBuffer === "function") {
    return " For an avsc type, pass the schema's text: JSON.stringify(type.schema({ exportAttrs: true })).";
  }
  if (typeof encode === "function" && typeof decode === "function") {
    return " For a codec, pass the schema's text that it was compiled from.";
  }
  return Array.isArray(source) || type !== undefined ? " Pass the schema's text: JSON.stringify(schema)." : "";
}

/** Throws on a protocol from an earlier release. One that has its own copy of the runtime loads without an error. */
export function refuseStaleCode(source: unknown): void {
  const { name, versions, create, encodeInto } = Object(source) as Partial<Protocol<unknown>>;
  if (versions && create && !encodeInto) throw staleCodeError(name!);
}

export function schemaOf(source: SchemaSource, role: string): Schema {
  if (typeof source === "string") return parseText(source);
  refuseStaleCode(source);
  const given = source as Partial<Schema & Protocol<unknown>> | null | undefined;
  if (typeof given?.schema === "string") return parseText(given.schema);
  if (given?.json !== undefined) return source as Schema;
  throw new TypeError(
    `The ${role} is a schema's text, what parseSchema returns, or a protocol, not ${describe(source)}.${adviceForWrongSource(source)}`,
  );
}

/** The schemas that a codec is compiled for, with their options and the name that errors use. */
export interface CodecTarget extends CodecContext {
  /** The schema of the values. */
  readonly schema: Schema;
  /** The schema that values are written in. It differs only for a protocol whose values have a later version's type. */
  readonly written: Schema;
}

export function targetOf(
  source: SchemaSource,
  given: ValueOptions,
  extraOptions = ["writer"],
  role = "reader",
): CodecTarget {
  // Check the options first: an unsupported one, such as references, may be why the schema does not parse.
  const options = checkedOptions(given, ...extraOptions);
  const written = schemaOf(source, role);
  const { options: inherited, valueType } = source as Partial<Protocol<unknown>>;
  const schema = valueType ? parseText(valueType.schema) : written;
  return { schema, written, name: describeType(schema), options: { ...inherited, ...options } };
}

export function compileRead(
  { schema, options }: Pick<CodecTarget, "schema" | "options">,
  writer: Schema,
): Read<unknown> {
  return availableEngine().read(schema, [{ version: 0, schema: writer }], options);
}

export function compileWrite({ schema, written, options }: CodecTarget): Write {
  return availableEngine().write(schema, written, options);
}

/** Compiles a codec for a generated protocol's value type, with the protocol's options. */
export function compileCodec<T, Init>(
  reader: Protocol<T, Init>,
  options?: Omit<CodecOptions, ShapeOption>,
): Codec<T, Init>;
/**
 * Compiles the codec that `generate` would print, for schemas met at run time. Each function is compiled on its first
 * call. Where `new Function` is forbidden, it walks the schema instead, with the same results.
 */
export function compileCodec<T = unknown>(reader: Schema | string, options?: CodecOptions): Codec<T>;
export function compileCodec(source: SchemaSource, options?: CodecOptions): Codec {
  return codecWith(availableEngine(), source, options);
}

export function codecWith(
  engine: Engine,
  source: SchemaSource,
  { writer: writerSource, ...given }: CodecOptions = {},
): Codec {
  const target = targetOf(source, given);
  const { schema: reader, written, options } = target;
  const writer = writerSource === undefined ? written : schemaOf(writerSource, "writer");
  let read: Read<unknown> | undefined;
  let write: Write | undefined;
  let fill: Fill | undefined;
  const writing = (): Write => (write ??= engine.write(reader, written, options));
  const reading = (): Read<unknown> => (read ??= engine.read(reader, [{ version: 0, schema: writer }], options));
  return {
    create: (init) => createWith((fill ??= engine.fill(reader, options)), target.name, init),
    encode: (value) => encodeWith(writing(), target, value, 0),
    encodeInto: (value, bytes, offset = 0) => encodeIntoWith(writing(), target, value, 0, bytes, offset),
    decode: (bytes) => decodeWith(reading(), target, bytes, 0, 0),
    decodeFrom: (bytes, offset = 0) => decodeFromWith(reading(), target, bytes, offset, 0),
  };
}
