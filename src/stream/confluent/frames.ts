// Decodes the keys or the values of a topic in Confluent's format, and classifies the failures. A frame is a magic byte
// and a schema's id or guid, followed by the Avro bytes.
import { type CodecTarget, compileCodec, type SchemaSource, targetOf } from "../../codec/compile.js";
import { Cache, RecentFailures } from "../../registry/client/cache.js";
import type { RegistryClient } from "../../registry/client/client.js";
import { splitSubject } from "../../registry/client/context.js";
import { hasCode, NO_SCHEMA, NotAvroError } from "../../registry/client/error.js";
import { findSchema } from "../../registry/client/find.js";
import { type Decode, payloadDecoder, startAfter } from "../../registry/client/serde/deserializer.js";
import { cacheKeyOf, idOf } from "../../registry/client/serde/frame.js";
import { headerName } from "../../registry/client/serde/headers.js";
import { type OwnSchema, ownSchema } from "../../registry/client/serde/own-schema.js";
import { refuseReadRules, type RuleOptions } from "../../registry/client/serde/rules.js";
import { subjectOf, type SubjectOptions } from "../../registry/client/subject.js";
import { describeType } from "../../schema/describe.js";
import { isNamed, type Schema } from "../../schema/model.js";
import type { ValueOptions } from "../../wire/codec.js";
import { DecodeError } from "../../wire/errors.js";
import { Fault } from "../../wire/fault.js";
import { copyOf } from "../../wire/native.js";
import { StreamError } from "../errors.js";
import type { LoggedMessage } from "../log/log.js";
import type { FormatContext } from "../read/format.js";
import { delay } from "../waiting.js";
import { lastHeader } from "./sequence.js";

/** If a message this recent has an unknown id, the registry's replica may only be lagging, so it is asked again. */
const RECENT_MESSAGE_MILLIS = 2000;
const REPLICA_LAG_MILLIS = 1100;

/** A key or a value cannot be decoded. The reader adds the message's position, and makes a MessageError of it. */
export class FrameError extends Error {
  readonly code: "UNREADABLE_RECORD" | "READER_TOO_OLD";

  constructor(code: FrameError["code"], message: string, cause?: unknown) {
    super(message, cause === undefined ? {} : { cause });
    this.code = code;
  }
}

/** Decodes the data that one schema wrote. */
export interface Decoder {
  readonly id: number | string;
  readonly schema: Schema;
  readonly decode: Decode;
}

interface FrameReaderOptions extends SubjectOptions, RuleOptions {
  readonly client: RegistryClient;
  /** The consumer's schemas, as `sourcesIn` returns them. If there are none, the writer's schema is used. */
  readonly sources: ReadonlyMap<string | undefined, SchemaSource>;
  readonly values: ValueOptions;
  readonly withRetries: FormatContext["withRetries"];
  readonly hasDeadLetters: boolean;
}

/** Chooses the protocol for a writer's schema. As in a union, the full name wins over the short name or an alias. */
function targetFor(
  writer: Schema,
  targets: ReadonlyMap<string | undefined, CodecTarget>,
): [string | undefined, CodecTarget] | undefined {
  if (!isNamed(writer)) return undefined;
  const named = [...targets].flatMap((entry) => (isNamed(entry[1].schema) ? [[entry, entry[1].schema] as const] : []));
  const [found] =
    named.find(([, { fullName }]) => fullName === writer.fullName) ??
    named.find(([, { name, aliases }]) => name === writer.name || aliases.includes(writer.fullName)) ??
    [];
  return found;
}

/** Makes the decoder for a topic with several kinds of record, which returns `{ type, value }`. */
function eventDecoder(writer: Schema, targets: ReadonlyMap<string | undefined, CodecTarget>, name: string): Decode {
  if (writer.type === "union") {
    const branches = writer.branches.map((branch) => eventDecoder(branch, targets, name));
    const { decodeFrom } = compileCodec<number>('"int"');
    return (bytes, start) => {
      const { value: index, end } = decodeFrom(bytes, start);
      if (branches[index]) return branches[index](bytes, end);
      throw new DecodeError(name, "", start, `the union has no branch ${index}`, "MALFORMED");
    };
  }
  const [type, target] = targetFor(writer, targets) ?? [];
  const decode = target && payloadDecoder(target, writer, `${name} as ${target.name}`);
  return (bytes, start) => {
    if (decode) return { type, value: decode(bytes, start) };
    throw new DecodeError(
      name,
      "",
      start,
      `none of the consumer's protocols is for ${describeType(writer)}`,
      "INCOMPATIBLE",
    );
  };
}

export class FrameReader {
  private readonly options: FrameReaderOptions;
  private readonly part: "key" | "value";
  private readonly header: string;
  private readonly own: ReadonlyMap<string | undefined, OwnSchema>;
  private readonly subject: string | undefined;
  /** If values are views, the message is copied first, so that they do not point into a batch of other records. */
  private decodesToViews = false;
  /** This is true once the registry has shown that it knows a schema or a subject of this topic. */
  private isRightRegistry = false;
  private readonly decoders: Cache<number | string, Decoder>;
  private readonly failures: RecentFailures<number | string>;

  constructor(options: FrameReaderOptions) {
    const { client, sources, values } = options;
    this.options = options;
    this.part = options.key ? "key" : "value";
    this.header = headerName(this.part);
    this.own = new Map(Array.from(sources, ([type, source]) => [type, ownSchema(client, source, options, values)]));
    this.subject = subjectOf(this.own.get(undefined)?.target?.written, options);
    this.decoders = new Cache(client.cacheSize);
    this.failures = new RecentFailures(client.cacheSize);
  }

  /** Returns the message's decoder if it is cached. Otherwise `load` must fetch the schema. */
  peek(message: LoggedMessage): Decoder | undefined {
    return this.decoders.peek(cacheKeyOf(this.headerIn(message) ?? message[this.part]!));
  }

  /**
   * Fetches the message's schema, and waits if the registry is unreachable. A FrameError means that the message is at
   * fault, and any other refusal by the registry is thrown as it is. `mustBeAvro` is false for a key that may be text.
   */
  async load(message: LoggedMessage, signal: AbortSignal, mustBeAvro = true): Promise<Decoder> {
    const frame = this.headerIn(message) ?? message[this.part]!;
    try {
      const [id, key] = [idOf(frame), cacheKeyOf(frame)];
      const get = (): Promise<Decoder> =>
        this.decoders.get(key, () => this.failures.attempt(key, () => this.compile(id)));
      return await this.options.withRetries(get, signal).catch(async (error: unknown) => {
        const isRecent = Math.abs(Date.now() - message.timestamp) <= RECENT_MESSAGE_MILLIS;
        if (!hasCode(error, [NO_SCHEMA]) || !isRecent || !mustBeAvro) throw error;
        await delay(REPLICA_LAG_MILLIS, signal);
        signal.throwIfAborted();
        return this.options.withRetries(get, signal);
      });
    } catch (error) {
      if (error instanceof Fault) {
        const problem = `the ${this.part} is not in Confluent's format: ${error.message}.`;
        const mayBeMistake = this.options.key && mustBeAvro && this.options.hasDeadLetters;
        const [subject] = mayBeMistake ? await this.absentSubjects(signal) : [];
        if (subject === undefined) throw new FrameError("UNREADABLE_RECORD", problem);
        throw new FrameError("READER_TOO_OLD", `${problem} The registry has no ${subject}, so check the option keys.`);
      }
      if (error instanceof NotAvroError) throw new FrameError("UNREADABLE_RECORD", error.message, error);
      if (!hasCode(error, [NO_SCHEMA])) throw error;
      if (mustBeAvro && this.options.hasDeadLetters) await this.requireRightRegistry(error, signal);
      throw new FrameError("UNREADABLE_RECORD", `the ${this.part} names an unknown schema. ${error.message}`, error);
    }
  }

  decode(message: LoggedMessage, { id, schema, decode }: Decoder): unknown {
    const bytes = this.decodesToViews ? copyOf(message[this.part]!) : message[this.part]!;
    const start = this.headerIn(message) ? 0 : startAfter(id);
    try {
      return decode(bytes, start);
    } catch (error) {
      if (!(error instanceof DecodeError)) throw error;
      let cause = error;
      try {
        // Damaged bytes can also select a branch that this build lacks. The writer's own schema tells the two apart.
        if (error.code === "INCOMPATIBLE")
          payloadDecoder(targetOf(schema, { logicalTypes: "raw" }), schema, `schema ${id}`)(bytes, start);
      } catch (damage) {
        cause = damage as DecodeError;
      }
      if (cause.code === "INCOMPATIBLE")
        throw new FrameError("READER_TOO_OLD", `${cause.message}. Upgrade this build.`, cause);
      throw new FrameError("UNREADABLE_RECORD", `the ${this.part} does not fit. ${cause.message}`, cause);
    }
  }

  /** Returns the header that names the schema, if the message has one in place of a prefix. */
  headerIn(message: LoggedMessage): Uint8Array | undefined {
    return lastHeader(message, this.header);
  }

  /** Lists the subjects that the schema could have, if the registry knows none of them and has served no schema yet. */
  private async absentSubjects(signal: AbortSignal): Promise<string[]> {
    const { client, withRetries, topic, key } = this.options;
    const own = [...this.own.values()].map(({ target }) => subjectOf(target?.written, this.options));
    const subjects = [...new Set([...own, this.subject, subjectOf(undefined, { topic, key })])].filter(
      (subject): subject is string => subject !== undefined && splitSubject(subject).name !== "",
    );
    for (const subject of subjects)
      this.isRightRegistry ||=
        (await withRetries(() => client.versions(subject, { deleted: true }), signal)).length > 0;
    return this.isRightRegistry ? [] : subjects;
  }

  /** With the wrong registry or context every id is unknown, and the whole topic would become dead letters. */
  private async requireRightRegistry(cause: Error, signal: AbortSignal): Promise<void> {
    const subjects = await this.absentSubjects(signal);
    if (subjects.length === 0) return;
    const problem = `${cause.message} Nor has it the subject ${subjects.join(" or ")}, so it may not be this topic's.`;
    throw new StreamError(
      "WRONG_REGISTRY",
      `${problem} Check its URL and context, and the option ${this.options.key ? "keys" : "strategy"}.`,
      {
        cause,
      },
    );
  }

  private async compile(id: number | string): Promise<Decoder> {
    const { client, ignoreRules, values } = this.options;
    const writer = await findSchema(client, id, this.subject);
    const { schema } = writer;
    this.isRightRegistry = true;
    const targets = new Map<string | undefined, CodecTarget>();
    for (const [type, { resolved }] of this.own) targets.set(type, await resolved());
    if (targets.size === 0) targets.set(undefined, targetOf(schema, values));
    const readers = Array.from(targets.values(), (target) => target.schema);
    if (!ignoreRules) await refuseReadRules(client, writer, readers, this.subject);
    this.decodesToViews = [...targets.values()].some(({ options }) => options.copyBytes === false);
    const [only, name] = [targets.get(undefined), `schema ${id}`];
    return {
      id,
      schema,
      decode: only ? payloadDecoder(only, schema, `${name} as ${only.name}`) : eventDecoder(schema, targets, name),
    };
  }
}
