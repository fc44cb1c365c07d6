// Checks what a client sent in a path or a query.
import {
  contextNamed,
  DEFAULT_CONTEXT,
  EVERY_CONTEXT,
  GLOBAL_CONTEXT,
  joinSubject,
  namesContext,
  type QualifiedSubject,
  splitSubject,
} from "../../client/context.js";
import { ANY, DELETED, LIVE, type Range, type Visibility } from "../../storage/tables.js";
import { ApiError, CODES } from "../errors.js";
import { MAX_NUMBER, MAX_SUBJECT_BYTES } from "../limits.js";
import type { Flags, Page, VersionSelector } from "../types.js";

export const UNSTORABLE = /[\p{Control}\p{Surrogate}]/u;

export function describeValue(value: unknown): string {
  const text = typeof value === "object" && value !== null ? "an object or array" : JSON.stringify(value ?? null);
  return text.length > 60 ? `${text.slice(0, 60)}…` : text;
}

/** Parses a 32-bit integer. As at Confluent, a string of digits counts too. */
export function int32(value: unknown): number | undefined {
  const number = typeof value === "string" && /^[-+]?\d+$/.test(value) ? Number(value) : value;
  return typeof number === "number" && Number.isInteger(number) && Math.abs(number) <= MAX_NUMBER ? number : undefined;
}

function badSubject(text: string, reason: string, code: number = CODES.badSubject): ApiError {
  return new ApiError(code, `${describeValue(text)} cannot be a subject: ${reason}.`);
}

export function prefixOf(text: string): QualifiedSubject {
  if (UNSTORABLE.test(text)) throw badSubject(text, "it holds a control character or half a surrogate pair");
  return splitSubject(text);
}

/**
 * Gives a subject in the spelling in which it is stored. The result may be a context, or a name that cannot be
 * registered. No text means the default context.
 */
export function subjectOf(text = ""): string {
  // Confluent's web server refuses these in a path, before its registry sees them.
  if (/(?=\p{ASCII})\p{Control}/u.test(text)) throw badSubject(text, "it holds a control character", CODES.malformed);
  const { context, name } = prefixOf(text);
  const subject = joinSubject(context, name);
  if (context === DEFAULT_CONTEXT && namesContext(name)) throw badSubject(text, "it names two contexts");
  return subject;
}

/** Parses the name of a subject or a context that can have a config or a mode. */
export function scopeOf(text?: string): string {
  const scope = subjectOf(text);
  const { context, name } = splitSubject(scope);
  if (name === "__GLOBAL" || name === "__EMPTY") throw badSubject(scope, "the name is reserved");
  if (context === EVERY_CONTEXT) throw badSubject(scope, "only a prefix can stand for every context");
  if (Buffer.byteLength(scope) > MAX_SUBJECT_BYTES) throw badSubject(scope, `the limit is ${MAX_SUBJECT_BYTES} bytes`);
  return scope;
}

export function requireRegistrable(subject: string): void {
  const { context, name } = splitSubject(scopeOf(subject));
  if (name === "") throw badSubject(subject, "its name is empty");
  if (context === GLOBAL_CONTEXT) throw badSubject(subject, "that context holds only settings");
}

/** Parses the path segment after `/contexts/`. */
export function contextIn(segment: string): string {
  const context = UNSTORABLE.test(segment) ? undefined : contextNamed(segment);
  if (context !== undefined) return context;
  throw new ApiError(
    CODES.malformed,
    `${describeValue(segment)} cannot be a context: it holds a colon or a control character.`,
  );
}

export function versionOf(selector: VersionSelector): number | "latest" {
  const text = String(selector).trim();
  const version = int32(text);
  if (version === -1 || text.toLowerCase() === "latest") return "latest";
  if (version !== undefined && version > 0) return version;
  const message = `${describeValue(selector)} is not a version. Give a number from 1 to ${MAX_NUMBER}, or "latest".`;
  throw new ApiError(CODES.badVersion, message);
}

export function idOf(given: number | string): number {
  const id = int32(given);
  if (id === undefined) throw new ApiError(CODES.notFound, `${describeValue(given)} is not a schema id.`);
  return id;
}

export function visibilityOf({ deleted, deletedOnly }: Flags<"deleted" | "deletedOnly">): Visibility {
  return deletedOnly ? DELETED : deleted ? ANY : LIVE;
}

export function rangeOf({ offset = 0, limit = 0 }: Page, most = MAX_NUMBER): Range {
  const within = (value: number, highest: number): number => Math.min(Math.trunc(value), highest);
  return [limit >= 1 ? within(limit, most) : most, offset > 0 ? within(offset, MAX_NUMBER) : 0];
}

export function pageOf<T>(items: readonly T[], page: Page, most?: number): T[] {
  const [limit, offset] = rangeOf(page, most);
  return items.slice(offset, offset + limit);
}
