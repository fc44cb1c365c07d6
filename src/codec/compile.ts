import { describeType } from "../schema/describe.js";
import type { Schema } from "../schema/model.js";
import { parseSchema } from "../schema/parse.js";
import {
  createWith,
  decodeWith,
  type Encoded,
  encodeWith,
  type Read,
  type Subject,
  type ValueOptions,
  type Write,
} from "../wire/codec.js";
import { describe } from "../wire/fault.js";
import * as extras from "../extras/index.js";
import * as wire from "../wire/index.js";
import type { Protocol } from "../wire/protocol.js";
import { Code } from "./code.js";
import { printFiller } from "./fill.js";
import { checkedOptions, type ShapeOption } from "./options.js";
import { printReader } from "./read.js";
import { printWriter } from "./write.js";

export interface Codec<T = unknown, Init = T> {
  /** Fills in defaults, at every depth. It validates nothing: `encode` does. */
  readonly create: (init: Init) => T;
  /** Avro binary in the reader's schema. The result is a view of a shared slab: never use its `.buffer`. */
  readonly encode: (value: T) => Encoded;
  /** Reads Avro binary in the writer's schema. */
  readonly decode: (bytes: Uint8Array) => T;
}

/** A parsed schema, a schema's text, or a generated protocol. */
export type SchemaSource = Schema | string | { readonly schema: string };

export interface CodecOptions extends ValueOptions {
  /** The schema that wrote what `decode` is given. Default: the reader's. */
  writer?: SchemaSource | undefined;
}

export function schemaOf(source: SchemaSource, role: string): Schema {
  if (typeof source === "string") return parseSchema(source);
  const given = source as Partial<Schema & Protocol<unknown>> | null | undefined;
  if (typeof given?.schema === "string") return parseSchema(given.schema);
  if (given?.json !== undefined) return source as Schema;
  throw new TypeError(
    `The ${role} is a schema's text, what parseSchema returns, or a protocol, not ${describe(source)}.`,
  );
}

export function compile(print: (code: Code) => string): unknown {
  const code = new Code();
  const name = print(code);
  // eslint-disable-next-line @typescript-eslint/no-implied-eval -- Code lets schema text in only as names and literals
  const link = new Function("$", `"use strict";\n${code.toString()}\nreturn ${name};`) as (runtime: object) => unknown;
  return link({ ...wire, ...extras });
}

/** A reader's schema, named for errors, with the options that apply to its values. */
export interface Target extends Subject {
  readonly schema: Schema;
}

export function targetOf(source: SchemaSource, given: ValueOptions, callersOwn = ["writer"], role = "reader"): Target {
  const schema = schemaOf(source, role);
  const inherited = (source as Partial<Protocol<unknown>>).options;
  return { schema, name: describeType(schema), options: { ...inherited, ...checkedOptions(given, ...callersOwn) } };
}

export function compileRead({ schema, options }: Target, writer: Schema): Read<unknown> {
  return compile((code) => printReader(code, schema, [{ version: 0, schema: writer }], options)) as Read<unknown>;
}

export function compileWrite({ schema, options }: Target): Write {
  return compile((code) => printWriter(code, schema, [{ version: 0, schema }], options)) as Write;
}

/** A codec for a generated protocol's current type, with the protocol's options. */
export function compileCodec<T, Init>(
  reader: Protocol<T, Init>,
  options?: Omit<CodecOptions, ShapeOption>,
): Codec<T, Init>;
/** The codec that `generate` would print, for schemas met at run time. Each function is compiled on its first call. */
export function compileCodec<T = unknown>(reader: Schema | string, options?: CodecOptions): Codec<T>;
export function compileCodec(source: SchemaSource, { writer: writerSource, ...given }: CodecOptions = {}): Codec {
  const subject = targetOf(source, given);
  const { schema: reader, options } = subject;
  const writer = writerSource === undefined ? reader : schemaOf(writerSource, "writer");
  let read: Read<unknown> | undefined;
  let write: Write | undefined;
  let fill: ((init: unknown) => unknown) | undefined;
  return {
    create: (init) => {
      fill ??= compile((code) => printFiller(code, reader, options)) as (init: unknown) => unknown;
      return createWith(fill, subject.name, init);
    },
    encode: (value) => {
      write ??= compileWrite(subject);
      return encodeWith(write, subject, value, 0);
    },
    decode: (bytes) => {
      read ??= compileRead(subject, writer);
      return decodeWith(read, subject, bytes, 0, 0);
    },
  };
}
