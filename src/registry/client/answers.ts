// The types of a registry's requests and responses, and the checks that a response has the expected shape.
import type { Level } from "../../compat/level.js";
import { contextOf } from "./context.js";

/** A reference, which says that the type `name` is defined by a version of another subject. */
export interface SchemaReference {
  readonly name: string;
  readonly subject: string;
  readonly version: number;
}

/** Metadata is part of a schema's identity: the same text with other metadata has another id and guid. */
export interface SchemaMetadata {
  readonly tags?: Readonly<Record<string, readonly string[]>> | undefined;
  readonly properties?: Readonly<Record<string, string>> | undefined;
  readonly sensitive?: readonly string[] | undefined;
}

export interface Rule {
  readonly name?: string;
  /** The kind is "TRANSFORM" or "CONDITION". */
  readonly kind?: string;
  /** When the rule runs, such as "WRITE", "READ", "WRITEREAD", "UPGRADE", "DOWNGRADE" or "UPDOWN". */
  readonly mode?: string;
  /** The executor of the rule, such as "ENCRYPT" or "CEL". */
  readonly type?: string;
  readonly disabled?: boolean;
}

/** The rules of a Confluent data contract. Confluent's clients execute them, and avrolve's do not. */
export interface RuleSet {
  readonly domainRules?: readonly Rule[];
  readonly encodingRules?: readonly Rule[];
  readonly migrationRules?: readonly Rule[];
  /** Where the rules run, such as "CLIENT" or "GATEWAY". "NONE" turns them off. */
  readonly enableAt?: string;
}

export interface SchemaInput {
  /** The schema as JSON text. */
  readonly schema: string;
  readonly references?: readonly SchemaReference[] | undefined;
  /** If this is omitted, a new version inherits the metadata of the subject's latest version. */
  readonly metadata?: SchemaMetadata | undefined;
}

/** A schema with its references and metadata. A guid identifies this content, in whichever context. */
export interface SchemaContent {
  readonly schema: string;
  /** The format is "AVRO", "PROTOBUF" or "JSON". */
  readonly schemaType: string;
  readonly references: readonly SchemaReference[];
  /** The id that is unique across contexts. Registries older than Confluent 8 have no guids. */
  readonly guid?: string;
  readonly metadata?: SchemaMetadata;
  /** The data contract rules. This is absent if there are none. */
  readonly ruleSet?: RuleSet;
}

export interface RegisteredSchema extends SchemaContent {
  readonly id: number;
  /** The context that the id belongs to, such as "." or ".staging". Unqualified references are resolved in it. */
  readonly context: string;
}

/** The parts of a registered schema that a serializer needs. */
export type Identity = Pick<RegisteredSchema, "id" | "guid" | "ruleSet">;

export interface SubjectVersion extends RegisteredSchema {
  /** The subject that holds the version, after following any alias. Outside the default context, it is qualified. */
  readonly subject: string;
  readonly version: number;
  /** Whether the version is soft-deleted. Not every registry reports this. */
  readonly deleted?: boolean;
}

export interface RegistryConfig {
  /** The level that a new version must meet, such as "BACKWARD". */
  readonly compatibility?: Level | undefined;
  /** Whether the registry normalizes every schema, so that the order of attributes does not matter. */
  readonly normalize?: boolean | undefined;
  /** Makes the subject an alias of the subject that is named here. */
  readonly alias?: string | undefined;
  /** The name of a metadata property. Only versions that have the same value for it are checked against each other. */
  readonly compatibilityGroup?: string | undefined;
  /** Metadata that a new version gets for the keys that it does not set itself. */
  readonly defaultMetadata?: SchemaMetadata | undefined;
  /** Metadata that replaces a new version's own, key by key. */
  readonly overrideMetadata?: SchemaMetadata | undefined;
  /** Whether the fields named in the metadata property `confluent:reserved` are refused. */
  readonly validateFields?: boolean | undefined;
  /** If this is false, the registry accepts invalid defaults and namespaces. */
  readonly validateNewSchemas?: boolean | undefined;
  /** Whether the registry refuses a version that a known reader cannot read. Only avrolve's server has this setting. */
  readonly protectReaders?: boolean | undefined;
  /** @internal This is absent if it has no rules. */
  readonly defaultRuleSet?: RuleSet | undefined;
  /** @internal This is absent if it has no rules. */
  readonly overrideRuleSet?: RuleSet | undefined;
  /** @internal */
  readonly validateRules?: boolean | undefined;
  /** @internal */
  readonly compatibilityPolicy?: string | undefined;
  /** @internal */
  readonly aliasForDeks?: string | undefined;
}

/** A change to a config, in which `null` removes a setting. */
export type ConfigChange = { readonly [Key in keyof RegistryConfig]: RegistryConfig[Key] | null };

export type RegistryMode = "READWRITE" | "READONLY" | "READONLY_OVERRIDE" | "IMPORT";

export type Check<T> = (answer: unknown) => answer is T;

export const isString = (answer: unknown): answer is string => typeof answer === "string";
export const isNumber = (answer: unknown): answer is number => Number.isInteger(answer);
export const isBoolean = (answer: unknown): answer is boolean => typeof answer === "boolean";

export function listOf<T>(fits: Check<T>): Check<T[]> {
  return (answer): answer is T[] => Array.isArray(answer) && answer.every(fits);
}

export function optional<T>(fits: Check<T>): Check<T | null | undefined> {
  return (answer): answer is T | null | undefined => answer === undefined || answer === null || fits(answer);
}

export function objectOf<T>(members: { [Key in keyof T]: Check<T[Key]> }): Check<T> {
  const checks = Object.entries<Check<unknown>>(members);
  return (answer): answer is T =>
    typeof answer === "object" && answer !== null && checks.every(([key, fits]) => fits(Reflect.get(answer, key)));
}

const versionKey = { subject: isString, version: isNumber };
const isMetadata = objectOf<SchemaMetadata>({});
const isRules = optional(listOf(objectOf<Rule>({})));
const isRuleSet = objectOf({ domainRules: isRules, encodingRules: isRules, migrationRules: isRules }) as Check<RuleSet>;
const content = {
  schema: isString,
  schemaType: optional(isString),
  references: optional(listOf(objectOf({ name: isString, ...versionKey }))),
  guid: optional(isString),
  metadata: optional(isMetadata),
  ruleSet: optional(isRuleSet),
};
const settings = {
  normalize: optional(isBoolean),
  alias: optional(isString),
  compatibilityGroup: optional(isString),
  defaultMetadata: optional(isMetadata),
  overrideMetadata: optional(isMetadata),
  validateFields: optional(isBoolean),
  validateNewSchemas: optional(isBoolean),
  protectReaders: optional(isBoolean),
  defaultRuleSet: optional(isRuleSet),
  overrideRuleSet: optional(isRuleSet),
  validateRules: optional(isBoolean),
  compatibilityPolicy: optional(isString),
  aliasForDeks: optional(isString),
};

export const CONFIG_KEYS = ["compatibility", ...Object.keys(settings)] as (keyof RegistryConfig)[];

export const isObject = objectOf({});
export const isId = objectOf({ id: isNumber });
export const isContextId = objectOf({ context: isString, id: isNumber });
export const isVersionKey = objectOf(versionKey);
export const isHighestId = objectOf({ maxId: optional(isNumber) });
export const isSchema = objectOf({ ...content, subject: optional(isString) });
export const isVersion = objectOf({ id: isNumber, ...versionKey, ...content, deleted: optional(isBoolean) });
export const isAliased = objectOf({ ...versionKey, aliases: optional(listOf(isString)) });
export const isScope = objectOf({ subject: isString });
export const isVerdict = objectOf({ is_compatible: isBoolean, messages: optional(listOf(isString)) });
export const isConfig = objectOf({ compatibilityLevel: optional(isString), ...settings });
export const isMode = objectOf({ mode: isString });

export type Checked<C> = C extends Check<infer T> ? T : never;

function withRules(ruleSet: RuleSet | null | undefined): RuleSet | undefined {
  const lists = [ruleSet?.domainRules, ruleSet?.encodingRules, ruleSet?.migrationRules];
  return lists.some((rules) => rules?.length) ? ruleSet! : undefined;
}

/** Fills in what registries leave out of a response because it is empty or the default. */
export function contentFrom(answer: Checked<typeof isSchema>): SchemaContent {
  const { schema, schemaType, references, guid, metadata } = answer;
  const ruleSet = withRules(answer.ruleSet);
  return {
    schema,
    schemaType: schemaType ?? "AVRO",
    references: references ?? [],
    ...(guid && { guid }),
    ...(metadata && { metadata }),
    ...(ruleSet && { ruleSet }),
  };
}

export function versionFrom(answer: Checked<typeof isVersion>): SubjectVersion {
  const { subject, version, id, deleted } = answer;
  return {
    subject,
    version,
    id,
    context: contextOf(subject),
    ...contentFrom(answer),
    ...(typeof deleted === "boolean" && { deleted }),
  };
}

export function configFrom(answer: Checked<typeof isConfig>): RegistryConfig {
  const all = {
    ...answer,
    compatibility: answer.compatibilityLevel,
    defaultRuleSet: withRules(answer.defaultRuleSet),
    overrideRuleSet: withRules(answer.overrideRuleSet),
  };
  return Object.fromEntries(
    CONFIG_KEYS.map((key) => [key, all[key] ?? undefined] as const).filter(([, value]) => value !== undefined),
  );
}
