// Names the subject of a schema, and finds the schema among that subject's versions.
import { SchemaError } from "../../schema/error.js";
import { meaningDigest } from "../../schema/meaning.js";
import { isNamed, type Schema } from "../../schema/model.js";
import { describe } from "../../wire/fault.js";
import type { SubjectVersion } from "./answers.js";
import type { RegistryClient } from "./client.js";
import { contextOf, namesContext } from "./context.js";
import { NO_SUBJECT, NO_VERSION, RegistryError, unless } from "./error.js";
import { requireFlags } from "./options.js";
import { parseRegistered } from "./references.js";

export interface SubjectOptions {
  /** The Kafka topic. It may name a context, as in ":.staging:orders". */
  readonly topic?: string | undefined;
  /** Whether this is for the keys of messages instead of their values. Default: false. */
  readonly key?: boolean | undefined;
  /**
   * How the subject is named. With "topic", the default, it is `<topic>-value` or `<topic>-key`. With "record" it is
   * the record's full name, and with "topic-record" it is `<topic>-<full name>`.
   */
  readonly strategy?: "topic" | "record" | "topic-record" | undefined;
  /** The subject, instead of deriving it from `topic`, `key` and `strategy`. It may name a context. */
  readonly subject?: string | undefined;
}

export const SUBJECT_OPTIONS = ["topic", "key", "strategy", "subject"];

/** Gives the subject that the options name, if any. Without a schema, a record strategy gives just the context. */
export function subjectOf(
  schema: Schema | undefined,
  { topic, key, strategy, subject }: SubjectOptions,
): string | undefined {
  requireFlags({ key });
  if (subject !== undefined || (topic ?? strategy) === undefined) return subject;
  if (![undefined, "topic", "record", "topic-record"].includes(strategy)) {
    throw new TypeError(`strategy is "topic", "record" or "topic-record", not ${describe(strategy)}.`);
  }
  if (strategy !== "record" && !topic) throw new TypeError(`The strategy "${strategy ?? "topic"}" needs a topic.`);
  if (strategy === undefined || strategy === "topic") return `${topic}-${key ? "key" : "value"}`;
  const context = topic && namesContext(topic) ? `:${contextOf(topic)}:` : "";
  if (!schema) return context;
  if (!isNamed(schema)) throw new TypeError(`The strategy "${strategy}" needs a schema with a name.`);
  return strategy === "record" ? context + schema.fullName : `${topic}-${schema.fullName}`;
}

export function requireSubject(schema: Schema | undefined, options: SubjectOptions): string {
  const subject = subjectOf(schema, options);
  if (subject === undefined) throw new TypeError('Name the subject, with topic, subject or strategy: "record".');
  return subject;
}

/** Gives the subject under which `publish` registers a protocol whose settings list no subjects. */
export function defaultSubject(protocol: string, schema: Schema): string {
  return isNamed(schema) ? schema.fullName : protocol;
}

/** Advises on listing a subject in the config. A client cannot see the config to tell whether that is needed. */
export function listingAdvice(protocol: string, schema: Schema, subject: string): string {
  const usual = defaultSubject(protocol, schema);
  const [list, wanted] = [`settings.${protocol}.subjects`, JSON.stringify(subject)];
  if (subject === usual) return `If the config has ${list}, that must list ${wanted}.`;
  return `That registers under ${JSON.stringify(usual)} by default, so first add ${wanted} to ${list} in the config, if it is not there.`;
}

/** Names the subject that holds a single version of a protocol, beside the subject that holds them all. */
export function versionSubject(subject: string, version: number): string {
  return `${subject}@v${version}`;
}

/** Reverses `versionSubject`. It gives undefined for a name of another form. */
export function baseSubject(subject: string): string | undefined {
  return /^(.+)@v-?\d+$/.exec(subject)?.[1];
}

/** Gives the meaning digest of a registered version, or undefined if it is not valid Avro. */
export async function meaningOf(client: RegistryClient, version: SubjectVersion): Promise<string | undefined> {
  if (version.schemaType !== "AVRO") return undefined;
  try {
    return meaningDigest(await parseRegistered(client, version));
  } catch (error) {
    if (error instanceof RegistryError && error.cause instanceof SchemaError) return undefined;
    throw error;
  }
}

/** Yields the versions that mean the same as the schema, newest first. A look-up would miss those whose docs differ. */
export async function* versionsWithMeaning(
  client: RegistryClient,
  subject: string,
  schema: Schema,
): AsyncGenerator<SubjectVersion, void> {
  const meaning = meaningDigest(schema);
  for (const number of (await client.versions(subject)).toReversed()) {
    const version = await unless([NO_SUBJECT, NO_VERSION], client.version(subject, number));
    if (version && (await meaningOf(client, version)) === meaning) yield version;
  }
}
