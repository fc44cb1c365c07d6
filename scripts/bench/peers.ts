// The peers are other ways to carry the same values. Each encodes what its own decoder gave.
import { createRequire } from "node:module";
import avsc from "avsc";
import { canonicalForm } from "../../src/schema/fingerprint.js";
import { parseSchema } from "../../src/schema/parse/parse.js";
import { importBuilt } from "./built.js";
import type { Contender } from "./measure.js";
import { protobufOf } from "./protobuf.js";

export type Jobs = Readonly<Record<"encode" | "decode", Contender>>;

function jobsOf(
  encode: Contender["call"],
  decode: Contender["call"],
  messages: readonly Uint8Array[],
  argument?: unknown,
): Jobs {
  const values = messages.map((message) => decode(message as never, argument as never));
  return { encode: { call: encode, inputs: values }, decode: { call: decode, inputs: messages, argument } };
}

type Parse = (schema: avsc.Schema) => avsc.Type;

function avroJobs(parse: Parse, reader: string, writer: string, messages: readonly Uint8Array[]): Jobs {
  const type = parse(JSON.parse(reader) as avsc.Schema);
  const resolver = reader === writer ? undefined : type.createResolver(parse(JSON.parse(writer) as avsc.Schema));
  return jobsOf(type.toBuffer.bind(type), type.fromBuffer.bind(type), messages, resolver);
}

export function avscJobs(reader: string, writer: string, messages: readonly Uint8Array[]): Jobs {
  return avroJobs((schema) => avsc.Type.forSchema(schema), reader, writer, messages);
}

/** avro-js gets the canonical form, since it loses track of namespaces in some of Venice's schemas. */
export function avroJsJobs(schema: string, messages: readonly Uint8Array[]): Jobs {
  // Its index requires a package that it does not depend on.
  const { createType } = createRequire(import.meta.url)("avro-js/lib/schemas.js") as { createType: Parse };
  const bare = canonicalForm(parseSchema(schema));
  return avroJobs(createType, bare, bare, messages);
}

async function rawValues(schema: string, messages: readonly Uint8Array[]): Promise<unknown[]> {
  const { decode } = (await importBuilt("index")).compileCodec(schema, { logicalTypes: "raw" });
  return messages.map((message) => decode(message));
}

/** protobufjs validates nothing. */
export async function protobufJobs(schema: string, messages: readonly Uint8Array[]): Promise<Jobs> {
  const { type, convert } = protobufOf(parseSchema(schema));
  const encode = (value: object): Uint8Array => type.encode(value).finish();
  const encoded = (await rawValues(schema, messages)).map((value) => encode(convert(value)));
  return jobsOf(encode, (bytes: Uint8Array) => type.decode(bytes), encoded);
}

function plain(_: string, value: unknown): unknown {
  if (typeof value === "bigint") return Number(value);
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  return value instanceof Map ? Object.fromEntries(value) : value;
}

/** JSON validates nothing, and bytes stay in base64. */
export async function jsonJobs(schema: string, messages: readonly Uint8Array[]): Promise<Jobs> {
  const encoded = (await rawValues(schema, messages)).map((value) => Buffer.from(JSON.stringify(value, plain)));
  return jobsOf(
    (value: unknown) => Buffer.from(JSON.stringify(value)),
    (bytes: Buffer): unknown => JSON.parse(bytes.toString()),
    encoded,
  );
}
