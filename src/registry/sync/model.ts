import { isDeepStrictEqual } from "node:util";
import type { Level } from "../../compat/level.js";
import type { RegistryMode } from "../client/answers.js";
import {
  contextOf,
  DEFAULT_CONTEXT,
  GLOBAL_CONTEXT,
  joinSubject,
  namesContext,
  splitSubject,
  subjectWithin,
} from "../client/context.js";
import type { RegistryConfig, SchemaMetadata, SchemaReference } from "../client/index.js";
import { contentOf, type Metadata } from "../storage/schema-row.js";

/** One version of a subject, as a registry holds it. */
export interface Entry {
  readonly version: number;
  /** The id belongs to the subject's context. */
  readonly id: number;
  /** This is absent if the registry has no guids. */
  readonly guid?: string | undefined;
  /** The version is soft-deleted, so it no longer counts for compatibility, but its id resolves. */
  readonly deleted?: true;
  /** This is absent for Avro. */
  readonly schemaType?: string;
  /** The version has rules, which are not recorded. Without a guid it may be from format 1, which lacks metadata. */
  readonly hasContract?: true;
  /** The references as they were written, so an unqualified one is in the subject's own context. */
  readonly references?: readonly SchemaReference[];
  readonly metadata?: SchemaMetadata;
  readonly schema: string;
}

export interface Subject {
  /** The name is qualified outside the default context. */
  readonly name: string;
  /** The subject's own config, which replaces its context's as a whole. */
  readonly config?: RegistryConfig | undefined;
  /** The subject's own mode, if that is a read-only one. */
  readonly mode?: RegistryMode;
  /** The subject is from a registry without contexts, so its ids and references are in the default context. */
  readonly beforeContexts?: true | undefined;
  /** The versions are in order. An alias may have none. */
  readonly versions: readonly Entry[];
}

export interface Context {
  readonly name: string;
  readonly config?: RegistryConfig | undefined;
  /** The highest id that the context has issued, even to a schema that is not recorded. Messages may still carry it. */
  readonly highestId?: number | undefined;
}

/** Something in the registry that a pull could not record. */
export interface Gap {
  readonly subject: string;
  readonly version?: number;
  readonly id?: number;
  /**
   * Why it is missing. This is the schema type of a version that is not Avro, or one of these:
   * - "unreadable": the registry lists a soft-deleted version and does not return it.
   * - "unaddressable": no URL can name the subject.
   * - "unlisted": the credentials may not list the aliases of a context.
   * - "empty": a context has no schemas, so the registry does not report its highest id.
   */
  readonly cause: string;
}

/** Some of a registry's subjects, with all that they refer to. */
export interface Snapshot {
  /** These include GLOBAL_CONTEXT, which holds the config that all contexts fall back to. */
  readonly contexts: ReadonlyMap<string, Context>;
  readonly subjects: ReadonlyMap<string, Subject>;
  readonly leftBehind: readonly Gap[];
  /** The registry has subjects that were not asked for. */
  readonly partial?: true | undefined;
  /**
   * The record kept versions that a registry lacked, and may have that registry's versions too. So sharing versions
   * with a registry no longer proves that it is the recorded one.
   */
  readonly unconfirmed?: true | undefined;
}

/** A version together with the name of its subject. */
export interface Row {
  readonly subject: string;
  readonly entry: Entry;
}

/** Gives the registry's spelling of a subject that is passed to a client of `context`. */
export function spelledIn(context: string, subject: string): string {
  return joinSubject(namesContext(subject) ? contextOf(subject) : context, splitSubject(subject).name);
}

/** Reverses `spelledIn`, by dropping the subject's context if it is `context`. */
export function nameWithin(context: string, subject: string): string {
  return contextOf(subject) === context ? splitSubject(subject).name : subject;
}

/** Gives the config that a context's subjects inherit. */
export function contextConfig({ contexts }: Pick<Snapshot, "contexts">, context: string): RegistryConfig {
  return contexts.get(context)?.config ?? contexts.get(GLOBAL_CONTEXT)?.config ?? { compatibility: "BACKWARD" };
}

export function configOf(snapshot: Snapshot, subject: string): RegistryConfig {
  return snapshot.subjects.get(subject)?.config ?? contextConfig(snapshot, contextOf(subject));
}

export function without(config: RegistryConfig | undefined, keys: readonly string[]): RegistryConfig | undefined {
  return config && Object.fromEntries(Object.entries(config).filter(([key]) => !keys.includes(key)));
}

export function levelOf(snapshot: Snapshot, subject: string): Level {
  return configOf(snapshot, subject).compatibility ?? "BACKWARD";
}

/** Gives the target of a subject that is an alias, and otherwise the subject itself. */
export function homeOf({ subjects }: Pick<Snapshot, "subjects">, subject: string): string {
  const alias = subjects.get(subject)?.config?.alias;
  return alias ? subjectWithin(contextOf(subject), alias) : subject;
}

/** Gives the subject that a reference in a version of `referrer` resolves to. */
export function targetOf(referrer: string, { subject }: SchemaReference): string {
  return subjectWithin(contextOf(referrer), subject);
}

export function entryAt({ subjects }: Snapshot, subject: string, version: number): Entry | undefined {
  const versions = subjects.get(subject)?.versions ?? [];
  let [low, high] = [0, versions.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (versions[middle]!.version < version) low = middle + 1;
    else high = middle;
  }
  return versions[low]?.version === version ? versions[low] : undefined;
}

export function rowsOf({ subjects }: Pick<Snapshot, "subjects">): Row[] {
  return [...subjects.values()].flatMap(({ name, versions }) => versions.map((entry) => ({ subject: name, entry })));
}

/** Gives a key that is equal for the versions that have the same id in the same context. */
export function idKey({ subject, entry }: { readonly subject: string; readonly entry: Pick<Entry, "id"> }): string {
  return `${entry.id} ${contextOf(subject)}`;
}

type Content = Pick<Entry, "schema" | "references"> & { readonly metadata?: SchemaMetadata | undefined };

/** Whether two schemas have the same references and metadata. */
export function hasSameParts(a: Content, b: Content): boolean {
  const partsOf = ({ references = [], metadata }: Content): unknown => [
    references.map(({ name, subject, version }) => [name, subject, version]),
    [metadata?.tags ?? {}, metadata?.properties ?? {}, metadata?.sensitive?.toSorted() ?? []],
  ];
  return isDeepStrictEqual(partsOf(a), partsOf(b));
}

/** Computes the guid that a registry gives to this exact text. */
export function guidOf({ schema, references = [], metadata }: Entry): string {
  return contentOf(schema, references, metadata as Metadata | undefined).guid;
}

export function byName<T extends { readonly name: string }>(items: Iterable<T>): Map<string, T> {
  return new Map(Array.from(items, (item) => [item.name, item]));
}

/** Quotes a subject's name for a message. */
export function quoted(subject: string): string {
  return JSON.stringify(subject);
}

/** Names a subject or a context in a message. A context is given as `:.name:`. */
export function describeScope(scope: string): string {
  const { context, name } = splitSubject(scope);
  if (name !== "") return quoted(scope);
  if (context === GLOBAL_CONTEXT) return "all contexts";
  return context === DEFAULT_CONTEXT ? "the default context" : `the context ${quoted(context)}`;
}

export function describeRow({ subject, entry }: Row): string {
  return `version ${entry.version} of ${quoted(subject)}`;
}

/** Describes an id, as in `the id 7 of the context ".staging"`. */
export function describeId({ subject, entry }: Row): string {
  return `the id ${entry.id}${namesContext(subject) ? ` of the context ${quoted(contextOf(subject))}` : ""}`;
}
