// Checks a request's body. As at Confluent, unknown members are ignored, and a scalar is taken for one of another kind
// where its meaning is plain.
import { checkedOptions } from "../../../codec/options.js";
import { type Level, LEVELS } from "../../../compat/level.js";
import { type Announcement, MAX_SERVICE_LENGTH, type ReaderSchema } from "../../client/announce.js";
import type { SchemaReference } from "../../client/answers.js";
import type { Metadata } from "../../storage/schema-row.js";
import { ENTITY_TYPES, type SchemaTags, type TagChange } from "../analysis/tags.js";
import { ApiError, CODES } from "../errors.js";
import { MAX_NUMBER, MAX_REFERENCES, MAX_SCHEMA_BYTES } from "../limits.js";
import { canonicalMetadata } from "../metadata.js";
import { type Config, type Mode, MODES } from "../types.js";
import { describeValue, int32, subjectOf, UNSTORABLE } from "./parameters.js";

export interface Submission {
  /** If this is absent, a registration repeats the latest version's schema. */
  readonly schema?: string | undefined;
  readonly references: readonly SchemaReference[];
  readonly metadata?: Metadata | undefined;
  readonly id?: number | undefined;
  /** The number -1 asks for the next version. */
  readonly version?: number | undefined;
  readonly guid?: string | undefined;
  readonly tags?: TagChange | undefined;
  readonly propagatesTags?: boolean | undefined;
  readonly hasRules: boolean;
}

export interface TagRequest extends Pick<Submission, "metadata" | "version" | "hasRules"> {
  readonly tags: TagChange;
}

/** A change to a config, in which null removes a setting. */
export type ConfigChange = { readonly [Key in keyof Config]: Config[Key] | null };

type Members = Readonly<Record<string, unknown>>;
/** Parses one member of a body, which errors call `what`. It is never called with null. */
type Read<T> = (value: unknown, what: string) => T;

function malformed(what: string, expected: string, value: unknown): ApiError {
  return new ApiError(CODES.malformed, `${what} must be ${expected}, not ${describeValue(value)}.`);
}

const object: Read<Members> = (value, what) => {
  if (typeof value === "object" && value !== null && !Array.isArray(value)) return value as Members;
  throw malformed(what, "a JSON object", value);
};

const text: Read<string> = (value, what) => {
  if (typeof value === "string" || typeof value === "number" || typeof value === "boolean") return String(value);
  throw malformed(what, what === '"schema"' ? "the schema's JSON in a string" : "a string", value);
};

const integer: Read<number> = (value, what) => {
  const number = int32(value);
  if (number === undefined) throw malformed(what, `a whole number up to ${MAX_NUMBER}`, value);
  return number;
};

const flag: Read<boolean> = (value, what) => {
  const word = typeof value === "object" ? "" : text(value, what).toLowerCase();
  if (word === "true" || word === "false") return word === "true";
  if (Number.isInteger(value)) return value !== 0;
  throw malformed(what, "true or false", value);
};

function listOf<T>(read: Read<T>): Read<T[]> {
  return (value, what) => {
    if (!Array.isArray(value)) throw malformed(what, "an array", value);
    return value.map((item) => read(item, `An item of ${what}`));
  };
}

function mapOf<T>(read: Read<T>): Read<Record<string, T>> {
  return (value, what) =>
    Object.fromEntries(Object.entries(object(value, what)).map(([key, item]) => [key, read(item, describeValue(key))]));
}

function oneOf<Word extends string>(words: readonly Word[], kind: string, code: number): Read<Word> {
  return (value, what) => {
    const word = words.find((known) => known === text(value, what).toUpperCase());
    if (word) return word;
    throw new ApiError(code, `${describeValue(value)} is not ${kind}. Choose from ${words.join(", ")}.`);
  };
}

function optional<T>(members: Members, key: string, read: Read<T>): T | undefined {
  const value = members[key] ?? null;
  return value === null ? undefined : read(value, `"${key}"`);
}

function membersOf(body: unknown): Members {
  if (body !== undefined && body !== null) return object(body, "The body");
  throw new ApiError(CODES.badBody, "The body is empty. It must be a JSON object.");
}

const metadata: Read<Metadata> = (value, what) => {
  const members = object(value, what);
  return canonicalMetadata({
    tags: optional(members, "tags", mapOf(listOf(text))),
    properties: optional(members, "properties", mapOf(text)),
    sensitive: optional(members, "sensitive", listOf(text)),
  });
};

const reference: Read<SchemaReference> = (value, what) => {
  const members = object(value, what);
  const [name, subject] = [optional(members, "name", text), optional(members, "subject", text)];
  const version = optional(members, "version", integer) ?? 0;
  if (name !== undefined && subject && !UNSTORABLE.test(name + subject) && (version > 0 || version === -1)) {
    return { name, subject, version };
  }
  const message = `The reference ${describeValue(name)} needs a "name", a "subject" and a "version" (from 1; -1 is the latest).`;
  throw new ApiError(CODES.badSchema, message);
};

const schemaTags: Read<SchemaTags> = (value, what) => {
  const { schemaEntity, tags } = object(value, what);
  const { entityPath, entityType } = object(schemaEntity, '"schemaEntity"');
  const type = oneOf(ENTITY_TYPES, "an entity's type", CODES.malformed)(entityType, '"entityType"');
  return {
    schemaEntity: { entityPath: text(entityPath, '"entityPath"'), entityType: type },
    tags: listOf(text)(tags, '"tags"'),
  };
};

function tagChangeOf(members: Members, toAdd: string, toRemove: string): TagChange {
  const [add = [], remove = []] = [toAdd, toRemove].map((key) => optional(members, key, listOf(schemaTags)));
  return { add, remove };
}

/** Whether one of these members has a rule. Some clients send an empty rule set when they have none. */
function hasRules(members: Members, ...keys: string[]): boolean {
  const lists = keys.flatMap((key) => Object.values(optional(members, key, object) ?? {}));
  return lists.some((list) => Array.isArray(list) && list.length > 0);
}

export function noText(): ApiError {
  const message = 'The body has no "schema". Send the schema\'s JSON in a string, as in {"schema": "\\"int\\""}.';
  return new ApiError(CODES.badSchema, message);
}

export function noRules(): ApiError {
  const why = "A client that relied on one, to encrypt a field for example, would write plain data.";
  return new ApiError(CODES.rules, `This registry stores no rules. ${why} Send the request without them.`);
}

export function submissionOf(body: unknown): Submission {
  const members = membersOf(body);
  const schema = optional(members, "schema", text);
  const schemaType = optional(members, "schemaType", text);
  const references = optional(members, "references", listOf(reference)) ?? [];
  // A schema that is sent as the whole body would pass for a request to repeat the latest version.
  if (schema === undefined && "type" in members) throw noText();
  if (schemaType && schemaType !== "AVRO") {
    const message = `This registry holds Avro only, not Protobuf or JSON Schema; "schemaType" is ${describeValue(schemaType)}.`;
    throw new ApiError(CODES.badSchema, message);
  }
  if (references.length > MAX_REFERENCES) {
    throw new ApiError(CODES.tooLarge, `There are ${references.length} references; the limit is ${MAX_REFERENCES}.`);
  }
  const size = Buffer.byteLength(schema ?? "");
  if (size > MAX_SCHEMA_BYTES) {
    throw new ApiError(CODES.tooLarge, `The schema is ${size} bytes long; the limit is ${MAX_SCHEMA_BYTES}.`);
  }
  // Clients write "none" as the id -1 and the version 0.
  const id = optional(members, "id", integer) ?? -1;
  const version = optional(members, "version", integer) ?? 0;
  const tags = tagChangeOf(members, "schemaTagsToAdd", "schemaTagsToRemove");
  return {
    schema: schema?.trim() ? schema : undefined,
    references,
    metadata: optional(members, "metadata", metadata),
    id: id < 0 ? undefined : id,
    version: version === 0 ? undefined : Math.max(version, -1),
    guid: optional(members, "guid", text)?.toLowerCase(),
    tags: tags.add.length + tags.remove.length > 0 ? tags : undefined,
    propagatesTags: optional(members, "propagateSchemaTags", flag),
    hasRules: hasRules(members, "ruleSet"),
  };
}

export function tagRequestOf(body: unknown): TagRequest {
  const members = membersOf(body);
  const version = optional(members, "newVersion", integer) ?? 0;
  return {
    tags: tagChangeOf(members, "tagsToAdd", "tagsToRemove"),
    metadata: optional(members, "metadata", metadata),
    version: version === 0 ? undefined : Math.max(version, -1),
    hasRules: hasRules(members, "ruleSet", "rulesToMerge"),
  };
}

const level = oneOf(Object.keys(LEVELS) as Level[], "a level", CODES.badLevel);

const CONFIG_KEYS: { readonly [Key in keyof Config]-?: Read<Config[Key]> } = {
  alias: (value, what) => {
    subjectOf(text(value, what));
    return text(value, what);
  },
  normalize: flag,
  validateFields: flag,
  validateNewSchemas: flag,
  validateRules: flag,
  protectReaders: flag,
  compatibility: level,
  compatibilityPolicy: oneOf(["STRICT", "LENIENT"], "a policy", CODES.badBody),
  compatibilityGroup: text,
  defaultMetadata: metadata,
  overrideMetadata: metadata,
};

/** `echoedLevel` comes from "compatibilityLevel", a key of responses that clients may send back with a change. */
export function configChangeOf(body: unknown): { change: ConfigChange; echoedLevel: Level | undefined } {
  const members = membersOf(body);
  if (hasRules(members, "defaultRuleSet", "overrideRuleSet")) throw noRules();
  if (members.aliasForDeks) throw new ApiError(CODES.badBody, 'This registry holds no keys, so no "aliasForDeks".');
  const given = Object.entries<Read<unknown>>(CONFIG_KEYS).filter(([key]) => members[key] !== undefined);
  const change = Object.fromEntries(given.map(([key, read]) => [key, optional(members, key, read) ?? null]));
  return { change, echoedLevel: change.compatibility ? undefined : optional(members, "compatibilityLevel", level) };
}

/** Parses a change of mode, in which null clears the mode. */
export function modeOf(body: unknown): Mode | null {
  const members = membersOf(body);
  // A missing mode is probably a mistake, and taking it for null would end a read-only mode.
  if (members.mode === undefined)
    throw new ApiError(CODES.badMode, `The body needs a "mode": ${MODES.join(", ")} or null.`);
  return optional(members, "mode", oneOf(MODES, "a mode", CODES.badMode)) ?? null;
}

export interface AnnouncementBody extends Announcement {
  readonly instance: string;
  /** How long ago the reader was created. */
  readonly ageMillis: number;
}

/** The value options that decide what a reader can read. Others, which a later release may send, are ignored. */
const VERDICT_OPTIONS = ["values", "longs", "logicalTypes", "connectTypes", "exactTimes", "maxZeroWidthItems"];

const readerSchema: Read<ReaderSchema> = (value, what) => {
  const members = object(value, what);
  const given = optional(members, "options", object) ?? {};
  const schema = text(members.schema, '"schema"');
  const references = optional(members, "references", listOf(reference));
  try {
    return {
      schema,
      references,
      options: checkedOptions(Object.fromEntries(VERDICT_OPTIONS.map((key) => [key, given[key]]))),
    };
  } catch (error) {
    throw new ApiError(CODES.malformed, (error as TypeError).message);
  }
};

/** Checks the name of a service. */
export function readerName(value: unknown, what: string): string {
  if (typeof value === "string" && value && value.length <= MAX_SERVICE_LENGTH && !UNSTORABLE.test(value)) return value;
  throw malformed(what, `1 to ${MAX_SERVICE_LENGTH} characters, with no control character`, value);
}

/** Checks the id of an announcement or of an instance. */
export function readerToken(value: unknown, what: string): string {
  if (typeof value === "string" && /^[\w-]{1,64}$/.test(value)) return value;
  throw malformed(what, "1 to 64 letters, digits, dashes or underscores", value);
}

export function announcementOf(body: unknown, id: string): AnnouncementBody {
  const members = membersOf(body);
  const ageMillis = members.ageMillis ?? 0;
  if (!Number.isSafeInteger(ageMillis) || Number(ageMillis) < 0)
    throw malformed('"ageMillis"', "a whole number from 0 up", ageMillis);
  return {
    service: readerName(members.service, '"service"'),
    // A missing list is probably a mistake, and would pass for a reader that can read everything.
    schemas: listOf(readerSchema)(members.schemas, '"schemas"'),
    anyContext: optional(members, "anyContext", flag) ?? false,
    instance: optional(members, "instance", readerToken) ?? id,
    ageMillis: Number(ageMillis),
  };
}
