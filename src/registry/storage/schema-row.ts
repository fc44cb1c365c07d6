// A stored schema, and the two hashes that identify it.
import { createHash, hash } from "node:crypto";
import type { SchemaReference } from "../client/answers.js";
import { StorageError } from "./database.js";

/** Metadata in its stored form, with sorted keys and lists and no empty member. */
export interface Metadata {
  readonly tags?: Readonly<Record<string, readonly string[]>>;
  readonly properties?: Readonly<Record<string, string>>;
  readonly sensitive?: readonly string[];
}

export interface Content {
  /** The guid as Confluent computes it, which messages carry. */
  readonly guid: string;
  /** Two texts can be made to share an MD5 hash, so this digest decides identity and the guid does not. */
  readonly digest: string;
  /** The references as they were written, as JSON. */
  readonly refs: string;
  /** The metadata as JSON. */
  readonly metadata: string | null;
  readonly body: string;
}

export interface SchemaKey {
  readonly context: string;
  readonly id: number;
}

export type SchemaRow = SchemaKey & Content;

function guidOf(body: string, references: readonly SchemaReference[], metadata: Metadata | undefined): string {
  const md5 = createHash("md5").update(body);
  for (const { name, subject, version } of references) {
    const int32 = Buffer.alloc(4);
    int32.writeInt32BE(version);
    md5.update(name).update(subject).update(int32);
  }
  if (metadata) {
    // An object lists the keys that look like numbers first, however it was built.
    const sorted = (map: Readonly<Record<string, string | readonly string[]>> = {}): string[] =>
      Object.keys(map)
        .sort()
        .flatMap((key) => [key].concat(map[key]!));
    for (const text of ["\x01", ...sorted(metadata.tags), ...sorted(metadata.properties)]) md5.update(text);
    for (const name of metadata.sensitive ?? []) md5.update(name);
  }
  return md5.digest("hex").replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

function digestOf({ refs, body, metadata }: Omit<Content, "guid" | "digest">): string {
  return hash("sha256", refs + body + (metadata ?? ""), "base64url");
}

export function contentOf(body: string, references: readonly SchemaReference[], metadata?: Metadata): Content {
  const texts = { refs: JSON.stringify(references), metadata: metadata ? JSON.stringify(metadata) : null, body };
  return { guid: guidOf(body, references, metadata), digest: digestOf(texts), ...texts };
}

export function referencesOf({ refs }: Pick<Content, "refs">): SchemaReference[] {
  return JSON.parse(refs) as SchemaReference[];
}

export function metadataOf({ metadata }: Pick<Content, "metadata">): Metadata | undefined {
  return metadata === null ? undefined : (JSON.parse(metadata) as Metadata);
}

/** Throws if a row no longer matches its digest, since a changed schema would decode messages to other values. */
export function requireIntact<Row extends SchemaRow>(row: Row): Row {
  if (digestOf(row) === row.digest) return row;
  throw new StorageError(
    `Schema ${row.id} of context '${row.context}' is damaged in the database: it no longer matches its digest. ` +
      "Restore a backup, or delete its versions permanently and import them again.",
  );
}
