import { type CodecTarget, compileRead, type SchemaSource, targetOf } from "../../../codec/compile.js";
import type { ShapeOption } from "../../../codec/options.js";
import type { Schema } from "../../../schema/model.js";
import { decodeError, decodeWith, requireBytes, type ValueOptions } from "../../../wire/codec.js";
import { Fault } from "../../../wire/fault.js";
import { copyOf } from "../../../wire/native.js";
import type { Protocol } from "../../../wire/protocol.js";
import { announceAgain, announceReader, type Announcing } from "../announce.js";
import { Cache, RecentFailures } from "../cache.js";
import type { RegistryClient } from "../client.js";
import { hasCode, NO_ROUTE, NO_SCHEMA, RegistryError } from "../error.js";
import { findSchema } from "../find.js";
import { checkArguments, requireFlags } from "../options.js";
import { SUBJECT_OPTIONS, subjectOf, type SubjectOptions } from "../subject.js";
import { cacheKeyOf, GUID_SIZE, ID_SIZE, idOf, withLength } from "./frame.js";
import { headerIn, headerName, type MessageHeaders, partOf } from "./headers.js";
import { ownSchema, protocolIn, type UntypedSchema, valueOptionsIn } from "./own-schema.js";
import { refuseReadRules, type RuleOptions } from "./rules.js";

export interface DeserializerOptions extends SubjectOptions, RuleOptions, ValueOptions {
  /**
   * The name of this service. If it is given, the deserializer tells an avrolve registry, in the background, that the
   * service reads the subject with this schema. By default nothing is announced.
   */
  readonly service?: string | undefined;
}

/**
 * Decodes the key or the value of a Kafka message. It returns `null` for a tombstone, which Kafka clients give as
 * `null` or `undefined`. A number in place of the headers is ignored, so the function can be passed to `map`.
 */
export interface Deserializer<T> {
  (message: Uint8Array, headers?: MessageHeaders | number | null): Promise<T>;
  (message: Uint8Array | null | undefined, headers?: MessageHeaders | number | null): Promise<T | null>;
}

export type Decode = (message: Uint8Array, start: number) => unknown;

const OPTIONS = [...SUBJECT_OPTIONS, "ignoreRules", "service"];

/** Tells options from a schema. A schema's parsed JSON, which may be passed by mistake, does not count as options. */
function isOptions(given: unknown): given is DeserializerOptions {
  return (
    typeof given === "object" && given !== null && !["schema", "json", "type", "length"].some((key) => key in given)
  );
}

export function startAfter(key: number | string): number {
  return typeof key === "number" ? ID_SIZE : GUID_SIZE;
}

/** Compiles a decoder for the payloads that `writer` wrote. Errors call them `name`. */
export function payloadDecoder(target: CodecTarget, writer: Schema, name: string): Decode {
  const [read, named] = [compileRead(target, writer), { name, options: target.options }];
  if (writer.type === "bytes")
    return (message, start) => decodeWith(read, named, withLength(message.subarray(start)), 0, 0);
  return (message, start) => decodeWith(read, named, message, start, 0);
}

/** A payload whose id is in a header may start with any bytes, so that is the likely cause of a bad or unknown id. */
function adviceOn(part: "key" | "value", hasHeaders: boolean): string {
  const header = headerName(part);
  if (!hasHeaders) {
    return `If the schema is named in the Kafka header ${header}, pass the headers too: deserialize(message.${part}, message.headers)`;
  }
  const advice = `The headers have no ${header}, so the first bytes were taken for the schema's id`;
  return part === "key" ? advice : `${advice}. To read keys, give the option key: true`;
}

/** Creates a deserializer for Confluent's wire format, which reads any compatible schema into a protocol's type. */
export function createDeserializer<T>(
  client: RegistryClient,
  protocol: Protocol<T, never>,
  options?: Omit<DeserializerOptions, ShapeOption>,
): Deserializer<T> & Announcing;
/** Creates a deserializer that decodes each message with its writer's schema. */
export function createDeserializer<T = unknown>(
  client: RegistryClient,
  options?: DeserializerOptions,
): Deserializer<T> & Announcing;
/** Creates a deserializer that resolves each message to the schema `reader`. */
export function createDeserializer<T = unknown>(
  client: RegistryClient,
  reader: UntypedSchema | undefined,
  options?: DeserializerOptions,
): Deserializer<T> & Announcing;
export function createDeserializer(
  client: RegistryClient,
  second?: SchemaSource | DeserializerOptions,
  third?: DeserializerOptions,
): Deserializer<unknown> & Announcing {
  const [source, options = {}] =
    third === undefined && isOptions(second) ? [undefined, second] : [second as SchemaSource | undefined, third];
  checkArguments(client, options);
  requireFlags({ ignoreRules: options.ignoreRules });
  const values = valueOptionsIn(options, OPTIONS);
  const reader = source === undefined ? undefined : ownSchema(client, source, options, values);
  const subject = subjectOf(reader?.target?.written, options);
  const part = partOf(options);
  const header = headerName(part);
  const name = protocolIn(source)?.name ?? reader?.target?.name ?? `the ${part}`;
  const decoders = new Cache<number | string, Decode>(client.cacheSize);
  const failures = new RecentFailures<number | string>(client.cacheSize);

  async function compile(id: number | string): Promise<Decode> {
    const writer = await findSchema(client, id, subject);
    announceAgain(client);
    const target = reader ? await reader.resolved() : targetOf(writer.schema, values);
    if (!options.ignoreRules) await refuseReadRules(client, writer, [target.schema], subject);
    return payloadDecoder(target, writer.schema, `schema ${id} as ${protocolIn(source)?.name ?? target.name}`);
  }

  // This is separate from `deserialize`, so that a cache hit pays for no closure and no suspension.
  async function afterMiss(message: Uint8Array, found: Uint8Array | undefined, hasHeaders: boolean): Promise<unknown> {
    try {
      const [id, key] = [idOf(found ?? message), cacheKeyOf(found ?? message)];
      // The caller may reuse its buffer while the schema is being fetched.
      const own = copyOf(message);
      const decode = await decoders.get(key, () => failures.attempt(key, () => compile(id)));
      return decode(own, found ? 0 : startAfter(key));
    } catch (error) {
      if (error instanceof Fault) {
        if (found) throw decodeError(`the header ${header}`, error);
        throw decodeError(name, error, undefined, `${error.message}. ${adviceOn(part, hasHeaders)}`);
      }
      if (found || !hasCode(error, [NO_SCHEMA, NO_ROUTE])) throw error;
      throw new RegistryError(`${error.message} ${adviceOn(part, hasHeaders)}.`, {
        status: error.status,
        code: error.code,
      });
    }
  }

  async function deserialize(message: Uint8Array | null | undefined, given?: unknown): Promise<unknown> {
    if (message === null || message === undefined) return null;
    requireBytes(name, message);
    const headers = typeof given === "object" && given !== null ? given : undefined;
    const found = headers && headerIn(headers, header);
    const key = cacheKeyOf(found ?? message);
    const decode = decoders.peek(key);
    if (!decode) return afterMiss(message, found, headers !== undefined);
    return decode(message, found ? 0 : startAfter(key));
  }

  return Object.assign(deserialize, announceReader(client, source === undefined ? [] : [source], options, values));
}
