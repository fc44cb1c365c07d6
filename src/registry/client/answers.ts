// What a registry is sent and what it answers, and the checks that an answer is one.
import type { Level } from "../../compat/level.js";

/** Says that the type `name` is defined by a version of a subject. */
export interface SchemaReference {
  readonly name: string;
  readonly subject: string;
  readonly version: number;
}

export interface SchemaInput {
  /** The schema's text. */
  readonly schema: string;
  readonly references?: readonly SchemaReference[] | undefined;
}

export interface RegisteredSchema {
  readonly id: number;
  readonly schema: string;
  /** "AVRO", "PROTOBUF" or "JSON". */
  readonly schemaType: string;
  readonly references: readonly SchemaReference[];
}

export interface SubjectVersion extends RegisteredSchema {
  readonly subject: string;
  readonly version: number;
  /** @internal It has Confluent's `metadata` or `ruleSet`, which are not read. */
  readonly hasContract?: true;
}

export interface RegistryConfig {
  readonly compatibility?: Level | undefined;
  readonly normalize?: boolean | undefined;
}

export type RegistryMode = "READWRITE" | "READONLY" | "READONLY_OVERRIDE" | "IMPORT";

type Check<T> = (answer: unknown) => answer is T;

export const isString = (answer: unknown): answer is string => typeof answer === "string";
export const isNumber = (answer: unknown): answer is number => Number.isInteger(answer);
const isBoolean = (answer: unknown): answer is boolean => typeof answer === "boolean";

export function listOf<T>(fits: Check<T>): Check<T[]> {
  return (answer): answer is T[] => Array.isArray(answer) && answer.every(fits);
}

function optional<T>(fits: Check<T>): Check<T | null | undefined> {
  return (answer): answer is T | null | undefined => answer === undefined || answer === null || fits(answer);
}

function objectOf<T>(members: { [Key in keyof T]: Check<T[Key]> }): Check<T> {
  const checks = Object.entries<Check<unknown>>(members);
  return (answer): answer is T =>
    typeof answer === "object" && answer !== null && checks.every(([key, fits]) => fits(Reflect.get(answer, key)));
}

const place = { subject: isString, version: isNumber };
const content = {
  schema: isString,
  schemaType: optional(isString),
  references: optional(listOf(objectOf({ name: isString, ...place }))),
};

export const isObject = objectOf({});
export const isId = objectOf({ id: isNumber });
export const isHighestId = objectOf({ maxId: optional(isNumber) });
export const isSchema = objectOf(content);
export const isVersion = objectOf({ id: isNumber, ...place, ...content });
export const isVerdict = objectOf({ is_compatible: isBoolean, messages: optional(listOf(isString)) });
export const isConfig = objectOf({ compatibilityLevel: optional(isString), normalize: optional(isBoolean) });
export const isMode = objectOf({ mode: isString });

type Checked<C> = C extends Check<infer T> ? T : never;

/** Registries leave out what is empty or the default. */
export function schemaFrom(id: number, { schema, schemaType, references }: Checked<typeof isSchema>): RegisteredSchema {
  return { id, schema, schemaType: schemaType ?? "AVRO", references: references ?? [] };
}

export function versionFrom(answer: Checked<typeof isVersion>): SubjectVersion {
  const { subject, version, id } = answer;
  const hasContract = ["metadata", "ruleSet"].some(
    (key) => Object.keys(Object(Reflect.get(answer, key)) as object).length > 0,
  );
  return { subject, version, ...schemaFrom(id, answer), ...(hasContract && { hasContract }) };
}
