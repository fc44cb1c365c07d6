// Parses what a registry holds into schemas that a tree could hold.
import { SchemaError } from "../../schema/error.js";
import { namedTypesOf, type Schema } from "../../schema/model.js";
import { parseNewSchema as parseSchema, parseStoredSchema } from "../../schema/parse.js";
import { schemaText } from "../../schema/print.js";
import { digestOf } from "../../tree/lock.js";
import { type Entry, entryAt, type Snapshot } from "./model.js";

export interface LiveVersion {
  readonly version: number;
  readonly deleted: boolean;
  /** Undefined where no tree can hold it. */
  readonly schema: Schema | undefined;
  /** Why the text is not valid Avro. Where there is a schema nonetheless, it goes without the invalid defaults. */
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

/** Registries long accepted any default, so old subjects often have invalid ones. */
function withoutInvalidDefaults(text: string, references: readonly Referenced[]): Schema {
  const schema = parseStoredSchema(text, references);
  const fields = namedTypesOf(schema).flatMap((type) => (type.type === "record" ? type.fields : []));
  for (const field of fields) if (!field.default && field.json.kind === "object") field.json.members.delete("default");
  return parseSchema(schemaText(schema));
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
  const references = referencedTexts(snapshot, entry);
  const strict = attempt(() => parseSchema(entry.schema, { references }));
  if (!(strict instanceof SchemaError)) return { schema: strict, fault: undefined };
  const mended = attempt(() => withoutInvalidDefaults(entry.schema, references));
  if (mended instanceof SchemaError) return { schema: undefined, fault: mended.problems[0]!.message };
  return { schema: mended, fault: strict.problems[0]!.message };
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
