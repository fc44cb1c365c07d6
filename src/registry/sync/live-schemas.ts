// Parses what a registry holds into schemas that a tree could hold.
import { SchemaError } from "../../schema/error.js";
import { type Field, namedTypesOf, type Schema } from "../../schema/model.js";
import { parseSchema, parseStoredSchema } from "../../schema/parse/parse.js";
import { schemaText } from "../../schema/print.js";
import type { VersionedSchema } from "../../schema/versions.js";
import { digestOf } from "../../tree/lock/lock.js";
import type { SchemaContent, SchemaReference } from "../client/index.js";
import { type Entry, entryAt, hasSameParts, type Row, type Snapshot, targetOf } from "./model.js";

export interface LiveVersion {
  readonly version: number;
  readonly deleted: boolean;
  /** This is undefined if the version is not a schema that a tree could hold. */
  readonly schema: Schema | undefined;
  /** Why there is no schema. */
  readonly fault: string | undefined;
}

/** A version that another refers to. `file` is the name that it has in the locations of its types. */
interface Referenced {
  readonly subject: string;
  readonly text: string;
  readonly file: string;
}

/** Collects the referenced texts as a registry does: depth first, and the first reference to a name wins. */
export function referencedTexts(snapshot: Snapshot, row: Row, { withoutContexts = false } = {}): Referenced[] {
  const names = new Set<string>();
  const subjects = new Map([[row.entry, row.subject]]);
  const referencesOf = ({ subject, entry }: Row): SchemaReference[] => {
    const from = withoutContexts || snapshot.subjects.get(subject)?.beforeContexts ? "" : subject;
    return (entry.references ?? []).map((one) => ({ ...one, subject: targetOf(from, one) })).reverse();
  };
  const pending = referencesOf(row);
  for (let reference = pending.pop(); reference; reference = pending.pop()) {
    const { name, subject, version } = reference;
    const entry = names.has(name) ? undefined : entryAt(snapshot, subject, version);
    names.add(name);
    if (!entry) continue;
    subjects.set(entry, subject);
    pending.push(...referencesOf({ subject, entry }));
  }
  return [...subjects]
    .slice(1)
    .map(([{ schema }, subject], index) => ({ subject, text: schema, file: `reference ${index + 1}` }));
}

/** Runs a parser, and gives the error's message if the schema is invalid. */
function attempt(parse: () => Schema): Schema | string {
  try {
    return parse();
  } catch (error) {
    if (error instanceof SchemaError) return error.problems[0]!.message;
    throw error;
  }
}

/** Parses a version as leniently as an import and a consumer do. It gives the error's message if that fails. */
export function parseStored(snapshot: Snapshot, row: Row): Schema | string {
  return attempt(() => parseStoredSchema(row.entry.schema, referencedTexts(snapshot, row)));
}

function parsed(snapshot: Snapshot, row: Row): Pick<LiveVersion, "schema" | "fault"> {
  const { schemaType, schema: text } = row.entry;
  if (schemaType !== undefined) return { schema: undefined, fault: `Its type is ${schemaType}.` };
  const schema = attempt(() => parseSchema(text, { references: referencedTexts(snapshot, row) }));
  return typeof schema === "string" ? { schema: undefined, fault: schema } : { schema, fault: undefined };
}

/** Drops the defaults that only Avro Java gives a value. It gives undefined if the schema has none. */
function withoutNonstandardDefaults(schema: Schema): Schema | undefined {
  const flawedFields = (root: Schema): Field[] =>
    namedTypesOf(root)
      .flatMap((type) => (type.type === "record" ? type.fields : []))
      .filter((field) => field.default && field.flaws.some(({ rule }) => rule === "nonstandard-default"));
  if (flawedFields(schema).length === 0) return undefined;
  const copy = parseSchema(schemaText(schema));
  for (const { json } of flawedFields(copy)) if (json.kind === "object") json.members.delete("default");
  return parseSchema(schemaText(copy));
}

/**
 * Earlier releases dropped nonstandard defaults when they pulled a version. If the tree holds it in that form, it still
 * counts as the same version.
 */
export function withTreeDefaults(local: readonly VersionedSchema[], remote: readonly LiveVersion[]): LiveVersion[] {
  const held = new Set(local.map(({ schema }) => digestOf(schema)));
  return remote.map((live) => {
    const bare = live.schema && !held.has(digestOf(live.schema)) ? withoutNonstandardDefaults(live.schema) : undefined;
    // Where the registry has that schema too, the tree's version is that one.
    const isHeld =
      bare && held.has(digestOf(bare)) && !remote.some(({ schema }) => schema && digestOf(schema) === digestOf(bare));
    return isHeld ? { ...live, schema: bare } : live;
  });
}

/** Whether `held` was pulled by an earlier release, which resolved a context's references in the default context. */
export function hasWrongContextTypes(
  snapshot: Snapshot,
  subject: string,
  version: number,
  held: Schema | undefined,
): boolean {
  const entry = entryAt(snapshot, subject, version);
  if (!held || !entry?.references) return false;
  const references = referencedTexts(snapshot, { subject, entry }, { withoutContexts: true });
  const schema = attempt(() => parseSchema(entry.schema, { references }));
  return typeof schema !== "string" && digestOf(schema) === digestOf(held);
}

/** Describes a version that was pulled with the wrong context's types, and how to replace it. */
export function describeWrongContext(protocol: string, place: number, live: string): [message: string, fix: string] {
  return [
    `${protocol} v${place} has the default context's types in place of those that ${live} refers to, as an earlier release pulled it.`,
    `To replace it, run \`avrolve unlock ${protocol} ${place}\`, delete the folder v${place}, and run \`avrolve pull\`. ` +
      `If that leaves ${protocol} no version, delete its folder and its entry in "settings" before you pull. ` +
      "`check --base` fails on that one change, so merge it by itself.",
  ];
}

/** Parses a subject's versions in order, including the soft-deleted ones. */
export function versionsOf(snapshot: Snapshot, subject: string): LiveVersion[] {
  return (snapshot.subjects.get(subject)?.versions ?? []).map((entry) => ({
    version: entry.version,
    deleted: entry.deleted ?? false,
    ...parsed(snapshot, { subject, entry }),
  }));
}

type Found = Pick<Entry, "guid" | "schemaType" | "references" | "metadata" | "schema" | "hasContract"> &
  Pick<SchemaContent, "ruleSet">;

/**
 * Whether a registry's schema is the recorded version. Texts that differ are compared by meaning, since registries
 * print a schema in different ways.
 */
export function isSameSchema(record: Snapshot, row: Row, found: Found): boolean {
  const { entry } = row;
  // Rules are part of a guid, and are left out of a copy. Format 1 left out the metadata with them.
  const hasRules = (entry.hasContract ?? found.hasContract ?? found.ruleSet) !== undefined;
  if (!hasRules && entry.guid !== undefined && (found.guid ?? entry.guid) !== entry.guid) return false;
  const metadata = entry.hasContract && !entry.metadata ? undefined : found.metadata;
  if ((found.schemaType ?? "AVRO") !== "AVRO" || !hasSameParts(entry, { ...found, metadata })) return false;
  const meaningOf = (text: string): string => {
    const schema = parseStored(record, { ...row, entry: { ...entry, schema: text } });
    return typeof schema === "string" ? text : digestOf(schema);
  };
  return entry.schema === found.schema || meaningOf(entry.schema) === meaningOf(found.schema);
}
