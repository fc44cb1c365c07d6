import { type CodecTarget, compileWrite, type SchemaSource } from "../../../codec/compile.js";
import type { ShapeOption } from "../../../codec/options.js";
import { scratchEncoder } from "../../../codec/scratch.js";
import type { Schema } from "../../../schema/model.js";
import { schemaText } from "../../../schema/print.js";
import { layoutDifference } from "../../../schema/same-bytes.js";
import { type Encoded, encodeIntoWith, encodeWith, type ValueOptions } from "../../../wire/codec.js";
import { describe, kindAndSize } from "../../../wire/fault.js";
import { copyOf } from "../../../wire/native.js";
import type { Protocol } from "../../../wire/protocol.js";
import type { Identity, SchemaInput } from "../answers.js";
import { once } from "../cache.js";
import type { RegistryClient } from "../client.js";
import { NO_SCHEMA, RegistryError, unless } from "../error.js";
import { findSchema } from "../find.js";
import { checkArguments, requireFlags, wholeNumber } from "../options.js";
import {
  listingAdvice,
  requireSubject,
  SUBJECT_OPTIONS,
  subjectOf,
  type SubjectOptions,
  versionsWithMeaning,
} from "../subject.js";
import { framer, payloadOf, prefixOf } from "./frame.js";
import { headerName, type HeaderRecord, partOf } from "./headers.js";
import { ownSchema, protocolIn, type UntypedSchema, valueOptionsIn } from "./own-schema.js";
import { refuseRules, type RuleOptions } from "./rules.js";

export interface SerializerOptions extends SubjectOptions, RuleOptions, ValueOptions {
  /** Whether to register the schema if the subject lacks it. Default: false, which makes that an error. */
  readonly register?: boolean | undefined;
  /** The id to write, instead of looking it up. The schema with that id must encode values exactly as this one does. */
  readonly id?: number | undefined;
  /**
   * Whether messages carry the schema's id or its guid. Default: the id in a prefix and the guid in a header, as with
   * Confluent's clients.
   */
  readonly identifier?: "id" | "guid" | undefined;
}

/** Encodes a value in Confluent's wire format, as a Buffer if the runtime has those. A tombstone stays `null`. */
export interface Serializer<T> {
  (value: NonNullable<T>): Promise<Encoded>;
  (value: T | null): Promise<Encoded | null>;
}

/**
 * Encodes a value and returns a whole message, since the bytes cannot be read without their header. The result is a
 * copy of `message`, with the key or the value set and the header added. A number in place of `message` is ignored, so
 * the function can be passed to `map`.
 */
export type HeaderSerializer<T, Part extends "key" | "value" = "value"> = <
  Message extends object & { readonly headers?: HeaderRecord | undefined } = object,
>(
  value: T | null,
  message?: Message | number,
) => Promise<
  Omit<Message, Part | "headers"> &
    Record<Part, Encoded | null> & { headers: Record<string, Encoded | string | (Encoded | string)[]> }
>;

/** With these options, a Kafka header names the schema and the serializer returns a whole message. */
type InHeader<Part> = { readonly header: true } & (Part extends "key"
  ? { readonly key: true }
  : { readonly key?: false | undefined });
type InPrefix = { readonly header?: false | undefined };
type ProtocolOptions = Omit<SerializerOptions, ShapeOption>;
type AnyOptions = SerializerOptions & { readonly header?: boolean | undefined };

const OPTIONS = [...SUBJECT_OPTIONS, "register", "id", "header", "identifier", "ignoreRules"];

function checkOptions(options: AnyOptions, schema: Schema | undefined): void {
  const { id, register, header, identifier, ignoreRules, key, subject } = options;
  if (header && key === undefined && partOf(options) === "key") {
    throw new TypeError(`Say whether ${describe(subject)} is for keys, with key: true or false.`);
  }
  requireFlags({ register, header, ignoreRules });
  if (![undefined, "id", "guid"].includes(identifier)) {
    throw new TypeError(`identifier is "id" or "guid", not ${describe(identifier)}.`);
  }
  if (id !== undefined) wholeNumber("id", id, 0);
  if (id !== undefined && register) throw new TypeError("Give either id or register, not both.");
  if (id === undefined) requireSubject(schema, options);
  else subjectOf(schema, options);
}

function inputOf(source: SchemaSource): SchemaInput {
  if (typeof source === "string") return { schema: source };
  return "schema" in source ? source : { schema: schemaText(source) };
}

/** Finds the schema's id, guid and rules in the registry, and registers it if the options allow that. */
async function identityOf(
  client: RegistryClient,
  source: SchemaSource,
  { written: schema, name: typeName }: CodecTarget,
  options: SerializerOptions,
): Promise<Identity> {
  const protocol = protocolIn(source);
  const name = protocol ? `${protocol.name} v${protocol.version}` : `this schema of ${typeName}`;
  if (options.id !== undefined) {
    const found = await findSchema(client, options.id, subjectOf(schema, options));
    if (layoutDifference(found.schema, schema) === undefined) return { ...found, id: options.id };
    throw new RegistryError(
      `Schema ${options.id} of ${client.url} is not ${name}, so readers would misread its messages. ` +
        `Give this version's id, or ${protocol ? "pin the protocol to the version that has this one" : "that id's schema"}.`,
    );
  }
  const [subject, input] = [requireSubject(schema, options), inputOf(source)];
  const exact = await client.lookUp(subject, input);
  if (exact) return exact;
  if (!input.metadata) for await (const version of versionsWithMeaning(client, subject, schema)) return version;
  if (options.register) {
    const registered = await client.registration(subject, input);
    if (registered.guid !== undefined) return registered;
    // A new version may inherit rules, which an older registry leaves out of its answer. A replica may lag behind.
    return (await unless([NO_SCHEMA], client.schema(registered.id, { subject }))) ?? registered;
  }
  const advice = protocol
    ? `Run \`avrolve publish\`. ${listingAdvice(protocol.name, schema, subject)}`
    : "Register it.";
  throw new RegistryError(
    `The subject ${JSON.stringify(subject)} of ${client.url} does not have ${name}. ${advice} ` +
      "Or give the serializer the subject or strategy under which it is published, or register: true.",
    { code: NO_SCHEMA },
  );
}

/** Gives the bytes that identify the schema, before a value or in a header. */
async function prefixFor(
  client: RegistryClient,
  source: SchemaSource,
  own: CodecTarget,
  options: AnyOptions,
): Promise<Uint8Array> {
  const { header, identifier = header ? "guid" : "id" } = options;
  const found = await identityOf(client, source, own, options);
  const what = `Schema ${found.id} of ${client.url}`;
  if (!options.ignoreRules) refuseRules("WRITE", what, found.ruleSet);
  const id = found[identifier];
  if (id === undefined) throw new RegistryError(`${what} has no guid, as in older registries. Give identifier: "id".`);
  return prefixOf(id);
}

/** Copies a message and its headers. */
function messageFrom(given: unknown): { readonly headers: Record<string, unknown> } {
  const message = (typeof given === "number" ? {} : given) as { readonly headers?: unknown };
  const isRecord = (one: unknown): one is object =>
    typeof one === "object" && one !== null && !(Symbol.iterator in one);
  const headers = isRecord(message) ? (message.headers ?? {}) : message;
  if (isRecord(headers)) return { ...message, headers: { ...headers } };
  throw new TypeError(
    `The second argument is a message, such as { key, headers: { name: value } }, and has ${kindAndSize(headers)} in place of an object.`,
  );
}

/** The next call to the encoder may overwrite the bytes that it returns. */
function encoderOf(source: SchemaSource, target: CodecTarget, values: ValueOptions): (value: unknown) => Uint8Array {
  // Generated code needs no compiling, but has its options built in.
  const generated = Object.keys(values).length === 0 ? protocolIn(source) : undefined;
  if (generated) return scratchEncoder(generated);
  const write = compileWrite(target);
  return scratchEncoder({
    encode: (value) => encodeWith(write, target, value, 0),
    encodeInto: (value, into, offset = 0) => encodeIntoWith(write, target, value, 0, into, offset),
  });
}

export interface PayloadEncoder {
  readonly prefix: Uint8Array;
  /** The next call to the encoder may overwrite the bytes that it returns. */
  readonly encode: (value: unknown) => Uint8Array;
}

/** Opens an encoder for a stream writer, which asks the registry once and then encodes synchronously. */
export async function openEncoder(
  client: RegistryClient,
  source: SchemaSource,
  options: AnyOptions,
  values: ValueOptions,
): Promise<PayloadEncoder> {
  const target = await ownSchema(client, source, options, values).resolved();
  checkOptions(options, target.written);
  const encode = encoderOf(source, target, values);
  const prefix = await prefixFor(client, source, target, options);
  return { prefix, encode: (value) => payloadOf(target.written, encode(value)) };
}

/**
 * Creates a serializer that writes a protocol's current version in Confluent's wire format. It asks the registry once,
 * for the first value.
 */
export function createSerializer<T>(
  client: RegistryClient,
  protocol: Protocol<T, never>,
  options: ProtocolOptions & InPrefix,
): Serializer<T>;
export function createSerializer<T>(
  client: RegistryClient,
  protocol: Protocol<T, never>,
  options: ProtocolOptions & InHeader<"value">,
): HeaderSerializer<T>;
export function createSerializer<T>(
  client: RegistryClient,
  protocol: Protocol<T, never>,
  options: ProtocolOptions & InHeader<"key">,
): HeaderSerializer<T, "key">;
/** Creates a serializer for a schema that has no generated code. */
export function createSerializer<T = unknown>(
  client: RegistryClient,
  schema: UntypedSchema,
  options: SerializerOptions & InPrefix,
): Serializer<T>;
export function createSerializer<T = unknown>(
  client: RegistryClient,
  schema: UntypedSchema,
  options: SerializerOptions & InHeader<"value">,
): HeaderSerializer<T>;
export function createSerializer<T = unknown>(
  client: RegistryClient,
  schema: UntypedSchema,
  options: SerializerOptions & InHeader<"key">,
): HeaderSerializer<T, "key">;
export function createSerializer(client: RegistryClient, source: SchemaSource, settings: AnyOptions): unknown {
  checkArguments(client, settings);
  // The options are read again for the first value, and the caller may change its object before that.
  const options = { ...settings };
  const values = valueOptionsIn(options, OPTIONS);
  const { target, resolved } = ownSchema(client, source, options, values);
  checkOptions(options, target?.written);
  const { header } = options;

  const prepare = once(async () => {
    const own = await resolved();
    const prefix = await prefixFor(client, source, own, options);
    return { prefix, frame: framer(own.written, header ? new Uint8Array() : prefix) };
  });

  let encode = target && encoderOf(source, target, values);
  let ready: Awaited<ReturnType<typeof prepare>> | undefined;

  async function serialize(value: unknown): Promise<Encoded | null> {
    if (value === null) return null;
    if (ready) return ready.frame(encode!(value));
    encode ??= encoderOf(source, await resolved(), values);
    // The value is encoded before the look-up, since the caller may change it in the meantime.
    const avro = copyOf(encode(value));
    ready = await prepare();
    return ready.frame(avro);
  }

  if (!header) return serialize;
  const part = partOf(options);
  return async function serializeMessage(value: unknown, given: unknown = {}) {
    const message = messageFrom(given);
    const bytes = await serialize(value);
    if (bytes) message.headers[headerName(part)] = copyOf(ready!.prefix);
    return Object.assign(message, { [part]: bytes });
  };
}
