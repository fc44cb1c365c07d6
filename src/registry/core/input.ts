// Checks what a client sent. Unknown fields are ignored, and null stands for an absent one.
import { type Level, LEVELS } from "../../compat/level.js";
import { ANY, DELETED, GLOBAL, LIVE, type Range, type Visibility } from "../storage/tables.js";
import { CODES, ApiError } from "./errors.js";
import { MAX_NUMBER, MAX_REFERENCES, MAX_SCHEMA_BYTES, MAX_SUBJECT_BYTES } from "./limits.js";
import { type ConfigChange, type Flags, type Mode, MODES, type Page, type Prefix } from "./types.js";
import type { Reference, VersionSelector } from "./types.js";

export interface Submission {
  readonly schema: string;
  readonly references: readonly Reference[];
  readonly id: number | undefined;
  readonly version: number | undefined;
}

const UNSTORABLE = /[\p{Control}\p{Surrogate}]/u;

function shown(value: unknown): string {
  const text = typeof value === "object" && value !== null ? "an object or array" : JSON.stringify(value ?? null);
  return text.length > 60 ? `${text.slice(0, 60)}…` : text;
}

function fieldsOf(body: unknown, code: number = CODES.badBody, what = "The body"): Record<string, unknown> {
  if (typeof body === "object" && body !== null && !Array.isArray(body)) return body as Record<string, unknown>;
  throw new ApiError(code, `${what} must be a JSON object.`);
}

/** Digits in a string count too, as they do for Confluent's server. */
function int32(value: unknown): number | undefined {
  const number = typeof value === "string" && /^-?\d+$/.test(value) ? Number(value) : value;
  return typeof number === "number" && Number.isInteger(number) && Math.abs(number) <= MAX_NUMBER ? number : undefined;
}

export function subjectOf(text: string): string {
  // ":.:" names the default context, which is the only one.
  const subject = text.replace(/^:\.:/, "");
  const refuse = (reason: string): ApiError =>
    new ApiError(CODES.badSubject, `${shown(text)} cannot be a subject: ${reason}.`);
  if (subject === "") throw refuse("it is empty");
  if (subject === "__GLOBAL" || subject === "__EMPTY") throw refuse("the name is reserved");
  if (UNSTORABLE.test(subject)) throw refuse("it holds a control character or half a surrogate pair");
  if (Buffer.byteLength(subject) > MAX_SUBJECT_BYTES) throw refuse(`the limit is ${MAX_SUBJECT_BYTES} bytes`);
  return subject;
}

/** Whose settings are meant. */
export function scopeOf(subject: string | undefined): string {
  return subject === undefined || subject === ":.:" ? GLOBAL : subjectOf(subject);
}

export function prefixOf({ subjectPrefix = "" }: Prefix): string {
  if (!UNSTORABLE.test(subjectPrefix)) return subjectPrefix.replace(/^:[.*]:/, "");
  throw new ApiError(CODES.badSubject, `No subject can start with ${shown(subjectPrefix)}.`);
}

export function versionOf(selector: VersionSelector): number | "latest" {
  const version = int32(selector);
  if (version === -1 || String(selector).toLowerCase() === "latest") return "latest";
  if (version !== undefined && version > 0) return version;
  const message = `${shown(selector)} is not a version. Give a number from 1 to ${MAX_NUMBER}, or "latest".`;
  throw new ApiError(CODES.badVersion, message);
}

export function idOf(given: number | string): number {
  const id = int32(given);
  if (id === undefined) throw new ApiError(CODES.notFound, `${shown(given)} is not a schema id.`);
  return id;
}

export function visibilityOf({ deleted, deletedOnly }: Flags<"deleted" | "deletedOnly">): Visibility {
  return deletedOnly ? DELETED : deleted ? ANY : LIVE;
}

export function rangeOf({ offset = 0, limit = 0 }: Page, most = MAX_NUMBER): Range {
  const within = (value: number, highest: number): number => Math.min(Math.trunc(value), highest);
  return [limit >= 1 ? within(limit, most) : most, offset > 0 ? within(offset, MAX_NUMBER) : 0];
}

function referenceOf(item: unknown): Reference {
  const { name, subject, version: given } = fieldsOf(item, CODES.badSchema, "A reference");
  const version = int32(given) ?? 0;
  const isText = (value: unknown): value is string => typeof value === "string" && value !== "";
  if (isText(name) && isText(subject) && !UNSTORABLE.test(name + subject) && (version > 0 || version === -1)) {
    return { name, subject: subjectOf(subject), version };
  }
  const message = `The reference ${shown(name)} needs a "name", a "subject" and a "version" (from 1; -1 is the latest).`;
  throw new ApiError(CODES.badSchema, message);
}

/** Clients write "none" as a number below the lowest. */
function optionalNumber(value: unknown, lowest: number, field: string, code: number): number | undefined {
  const number = int32(value ?? -1);
  if (number !== undefined) return number < lowest ? undefined : number;
  throw new ApiError(code, `"${field}" is a whole number up to ${MAX_NUMBER}, not ${shown(value)}.`);
}

export function submissionOf(body: unknown): Submission {
  const { schema, schemaType, references, id, version } = fieldsOf(body);
  if (![undefined, null, "", "AVRO"].includes(schemaType as string)) {
    const message = `This registry holds Avro only, not Protobuf or JSON Schema; "schemaType" is ${shown(schemaType)}.`;
    throw new ApiError(CODES.badSchema, message);
  }
  if (schema === undefined) {
    const message = 'The body has no "schema". Send the schema\'s JSON in a string, as in {"schema": "\\"int\\""}.';
    throw new ApiError(CODES.badSchema, message);
  }
  if (typeof schema !== "string" || schema.trim() === "") {
    throw new ApiError(CODES.badSchema, `"schema" must hold the schema's JSON in a string, not ${shown(schema)}.`);
  }
  const list = references ?? [];
  if (!Array.isArray(list)) throw new ApiError(CODES.badSchema, '"references" must be an array.');
  if (list.length > MAX_REFERENCES) {
    throw new ApiError(CODES.tooLarge, `There are ${list.length} references; the limit is ${MAX_REFERENCES}.`);
  }
  const size = Buffer.byteLength(schema);
  if (size > MAX_SCHEMA_BYTES) {
    throw new ApiError(CODES.tooLarge, `The schema is ${size} bytes long; the limit is ${MAX_SCHEMA_BYTES}.`);
  }
  return {
    schema,
    references: list.map(referenceOf),
    id: optionalNumber(id, 0, "id", CODES.badSchema),
    version: optionalNumber(version, 1, "version", CODES.badVersion),
  };
}

function oneOf<Word extends string>(words: readonly Word[], value: unknown, what: string, code: number): Word {
  const word = words.find((known) => typeof value === "string" && known === value.toUpperCase());
  if (word) return word;
  throw new ApiError(code, `${shown(value)} is not a ${what}. Choose from ${words.join(", ")}.`);
}

export function configChangeOf(body: unknown): ConfigChange {
  const { compatibility = null, normalize = null, compatibilityLevel = null } = fieldsOf(body);
  // It would be answered with success, and change nothing.
  if (compatibilityLevel !== null && (compatibility ?? normalize) === null) {
    throw new ApiError(CODES.badLevel, 'A level is set with "compatibility". Only answers say "compatibilityLevel".');
  }
  if (normalize !== null && typeof normalize !== "boolean") {
    throw new ApiError(CODES.badBody, `"normalize" is true or false, not ${shown(normalize)}.`);
  }
  const levels = Object.keys(LEVELS) as Level[];
  return {
    ...(compatibility !== null && { compatibility: oneOf(levels, compatibility, "level", CODES.badLevel) }),
    ...(normalize !== null && { normalize }),
  };
}

export function modeOf(body: unknown): Mode {
  return oneOf(MODES, fieldsOf(body).mode, "mode", CODES.badMode);
}
