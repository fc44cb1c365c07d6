// Confluent's rules for a schema's metadata.
import type { SchemaMetadata } from "../client/answers.js";
import type { Metadata } from "../storage/schema-row.js";
import type { Config } from "./types.js";

/** This property holds the version's number, so that a schema can be registered again with a new version and id. */
const VERSION_PROPERTY = "confluent:version";
const RESERVED = "confluent:reserved";

const sortedSet = (names: readonly string[]): string[] => [...new Set(names)].sort();

export function canonicalMetadata({ tags = {}, properties = {}, sensitive = [] }: SchemaMetadata): Metadata {
  const sorted = <T, U>(map: Readonly<Record<string, T>>, value: (given: T) => U): Record<string, U> =>
    Object.fromEntries(sortedSet(Object.keys(map)).map((key) => [key, value(map[key]!)]));
  return {
    ...(Object.keys(tags).length > 0 && { tags: sorted(tags, sortedSet) }),
    ...(Object.keys(properties).length > 0 && { properties: sorted(properties, String) }),
    ...(sensitive.length > 0 && { sensitive: sortedSet(sensitive) }),
  };
}

export function propertyOf({ properties = {} }: Metadata = {}, key: string): string | undefined {
  return Object.hasOwn(properties, key) ? properties[key] : undefined;
}

/** Merges metadata key by key. A key's list of tags is replaced, not joined. */
function merged(under: Metadata | undefined, over: Metadata | undefined): Metadata | undefined {
  if (!under || !over) return over ?? under;
  return canonicalMetadata({
    tags: { ...under.tags, ...over.tags },
    properties: { ...under.properties, ...over.properties },
    sensitive: [...(under.sensitive ?? []), ...(over.sensitive ?? [])],
  });
}

export function withConfigMetadata(own: Metadata | undefined, config: Config): Metadata | undefined {
  return merged(merged(config.defaultMetadata, own), config.overrideMetadata);
}

export function withVersionProperty(metadata: Metadata | undefined, version: number): Metadata | undefined {
  return merged(metadata, { properties: { [VERSION_PROPERTY]: String(version) } });
}

export function hasVersionProperty(metadata: Metadata | undefined): boolean {
  return propertyOf(metadata, VERSION_PROPERTY) !== undefined;
}

/** Whether submitted metadata matches that of a stored version. One of the two may lack the version property. */
export function matchesMetadata(sent: Metadata | undefined, stored: Metadata | undefined, version: number): boolean {
  const same = (a: Metadata | undefined, b: Metadata | undefined): boolean => JSON.stringify(a) === JSON.stringify(b);
  if (hasVersionProperty(sent) === hasVersionProperty(stored)) return same(sent, stored);
  return hasVersionProperty(sent)
    ? same(sent, withVersionProperty(stored, version))
    : same(withVersionProperty(sent, 0), withVersionProperty(stored, 0));
}

export function reservedFields(metadata: Metadata | undefined): string[] {
  const names = propertyOf(metadata, RESERVED)?.split(",") ?? [];
  return names.map((name) => name.trim()).filter((name) => name !== "");
}
