// Parses what a registry holds into schemas that a tree could hold.
import { SchemaError } from "../../schema/error.js";
import { type Field, namedTypesOf, type Schema } from "../../schema/model.js";
import { parseSchema, parseStoredSchema } from "../../schema/parse.js";
import { schemaText } from "../../schema/print.js";
import type { VersionedSchema } from "../../schema/versioned.js";
import { digestOf } from "../../tree/lock.js";
import { type Entry, entryAt, type Snapshot } from "./model.js";

export interface LiveVersion {
  readonly version: number;
  readonly deleted: boolean;
  /** Undefined where no tree can hold it. */
  readonly schema: Schema | undefined;
  /** Why there is no schema. */
  readonly fault: string | undefined;
}

type Text = Pick<Entry, "schema" | "references">;

interface Referenced {
  readonly text: string;
  readonly file: string;
}

/** As in a registry: depth first, and the first reference to a name counts. */
function referencedTexts(snapshot: Snapshot, entry: Text): Referenced[] {
  const names = new Set<string>();
  const entries = new Set<Text>([entry]);
  const pending = (entry.references ?? []).toReversed();
  for (let reference = pending.pop(); reference; reference = pending.pop()) {
    const target = names.has(reference.name) ? undefined : entryAt(snapshot, reference);
    names.add(reference.name);
    if (!target) continue;
    entries.add(target);
    pending.push(...(target.references ?? []).toReversed());
  }
  return [...entries].slice(1).map(({ schema }, index) => ({ text: schema, file: `reference ${index + 1}` }));
}

function attempt(parse: () => Schema): Schema | SchemaError {
  try {
    return parse();
  } catch (error) {
    if (error instanceof SchemaError) return error;
    throw error;
  }
}

function parsed(snapshot: Snapshot, entry: Entry): Pick<LiveVersion, "schema" | "fault"> {
  if (entry.schemaType !== undefined) return { schema: undefined, fault: `Its type is ${entry.schemaType}.` };
  const schema = attempt(() => parseSchema(entry.schema, { references: referencedTexts(snapshot, entry) }));
  return schema instanceof SchemaError
    ? { schema: undefined, fault: schema.problems[0]!.message }
    : { schema, fault: undefined };
}

/** Undefined where the schema has no default that only Avro Java gives a value. */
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

/** Earlier releases pulled a version without such defaults. Where the tree holds it so, that is still the same version. */
export function asHeldIn(local: readonly VersionedSchema[], remote: readonly LiveVersion[]): LiveVersion[] {
  const held = new Set(local.map(({ schema }) => digestOf(schema)));
  return remote.map((live) => {
    const bare = live.schema && !held.has(digestOf(live.schema)) ? withoutNonstandardDefaults(live.schema) : undefined;
    // Where the registry has that schema too, the tree's version is that one.
    const isHeld =
      bare && held.has(digestOf(bare)) && !remote.some(({ schema }) => schema && digestOf(schema) === digestOf(bare));
    return isHeld ? { ...live, schema: bare } : live;
  });
}

/** In order, soft-deleted ones too. */
export function versionsOf(snapshot: Snapshot, subject: string): LiveVersion[] {
  return (snapshot.subjects.get(subject)?.versions ?? []).map((entry) => ({
    version: entry.version,
    deleted: entry.deleted ?? false,
    ...parsed(snapshot, entry),
  }));
}

/** Registries print one schema in different ways, so texts that differ are compared by meaning. */
export function isSameSchema(snapshot: Snapshot, a: Text, b: Text): boolean {
  const targetsOf = ({ references = [] }: Text): string =>
    JSON.stringify(references.map(({ name, subject, version }) => [name, subject, version]));
  const meaningOf = (one: Text): string => {
    const schema = attempt(() => parseStoredSchema(one.schema, referencedTexts(snapshot, one)));
    return schema instanceof SchemaError ? one.schema : digestOf(schema);
  };
  return targetsOf(a) === targetsOf(b) && (a.schema === b.schema || meaningOf(a) === meaningOf(b));
}
