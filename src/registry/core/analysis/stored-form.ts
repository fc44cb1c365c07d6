// Works out the text that is stored for a schema, given the types that its references define.
import { invalid, SchemaError } from "../../../schema/error.js";
import { groupBy } from "../../../schema/groups.js";
import { parseJson } from "../../../schema/json.js";
import type { NamedSchema, Schema } from "../../../schema/model.js";
import { outlineOf, reconcile } from "../../../schema/parse/library.js";
import { parseStoredSchema } from "../../../schema/parse/parse.js";
import { lookupFormWithoutDocs, reprint } from "./reprint.js";

/** A schema's text with the texts that are needed to parse it. */
export interface Source {
  readonly text: string;
  /** Every text that the schema refers to, directly or not. */
  readonly references: readonly { readonly file: string; readonly text: string }[];
}

interface StoredForm {
  readonly text: string;
  /** The schema that the text means. A referenced type replaces a definition that repeats it, docs included. */
  readonly schema: Schema;
  /** This is set if two of the texts define one type differently, so that Avro Java cannot parse them together. */
  readonly conflict?: SchemaError;
}

export function storedForm(schema: Schema, { text: sent, references }: Source, normalize = false): StoredForm {
  if (references.length === 0) return { text: reprint(schema, { normalize }), schema };
  const referenced = references.flatMap((one) => outlineOf(parseJson(one.text, one.file)).definitions);
  const own = outlineOf(parseJson(sent, undefined)).definitions;
  const conflicting = (conflict: SchemaError): StoredForm => {
    const isReferenced = ({ location }: NamedSchema): boolean => location.file !== undefined;
    return { text: reprint(schema, { normalize, isReferenced }), schema, conflict };
  };
  const byName = groupBy([...referenced, ...own], ({ fullName }) => fullName);
  for (const same of byName.values()) {
    const verdict = reconcile(same, (name) => byName.has(name));
    if (verdict instanceof SchemaError) return conflicting(verdict);
  }

  // As in Avro Java's reprint, a reference's top type is only named, and any other is written out.
  const topTypes = new Set(referenced.filter(({ json, file }) => json === file).map(({ fullName }) => fullName));
  const text = reprint(schema, { normalize, isReferenced: ({ fullName }) => topTypes.has(fullName) });
  const repeated = own.find(({ fullName }) => topTypes.has(fullName));
  if (!repeated) return { text, schema };
  const stored = parseStoredSchema(text, references);
  if (lookupFormWithoutDocs(stored, normalize) === lookupFormWithoutDocs(schema, normalize))
    return { text, schema: stored };
  const message = `A type that a reference defines, such as ${repeated.fullName}, is defined here with other attributes.`;
  return conflicting(invalid(repeated.json, message, "Refer to it by name, or drop the reference."));
}
