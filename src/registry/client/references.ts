import { SchemaError } from "../../schema/error.js";
import type { Schema } from "../../schema/model.js";
import { parseStoredSchema } from "../../schema/parse/parse.js";
import type { SchemaContent, SchemaReference, SubjectVersion } from "./answers.js";
import type { RegistryClient } from "./client.js";
import { subjectWithin } from "./context.js";
import { NO_ROUTE, NO_SUBJECT, NO_VERSION, NotAvroError, RegistryError, unless } from "./error.js";

const MAX_REFERENCES = 10_000;

/** Fetches the version that a reference names. The route for a version follows an alias, but a reference must not. */
async function referencedVersion(client: RegistryClient, subject: string, number: number): Promise<SubjectVersion> {
  const [name, version] = [client.nameOf(subject), number === -1 ? "latest" : number] as const;
  const found = await unless([NO_SUBJECT, NO_VERSION], client.version(name, version, { deleted: true }));
  if (found?.subject === subject) return found;
  const own = (await unless([NO_ROUTE], client.ownVersions(name))) ?? [];
  const hidden = own.findLast((one) => (version === "latest" ? !one.deleted : one.version === version));
  if (hidden) return hidden;
  const message = `A reference leads to version ${version} of the subject ${JSON.stringify(subject)}, which ${client.url} does not have.`;
  throw new RegistryError(message, { status: 404, code: NO_VERSION });
}

/**
 * Fetches all texts that a schema of `context` refers to. It goes depth first and takes each name once, so that of two
 * versions of a type the same one wins as in Confluent's clients.
 */
export async function textsReferencedBy(
  client: RegistryClient,
  references: readonly SchemaReference[],
  context: string,
): Promise<{ text: string; file: string }[]> {
  const texts = new Map<string, { text: string; file: string }>();
  const visit = async (list: readonly SchemaReference[], within: string): Promise<void> => {
    for (const { name, subject, version } of list) {
      if (texts.has(name)) continue;
      if (texts.size === MAX_REFERENCES)
        throw new RegistryError(`A schema has more than ${MAX_REFERENCES} references.`);
      const found = await referencedVersion(client, subjectWithin(within, subject), version);
      texts.set(name, { text: found.schema, file: `${found.subject} version ${found.version}` });
      await visit(found.references, found.context);
    }
  };
  await visit(references, context);
  return [...texts.values()];
}

/** Parses leniently, since data has been written with the schema even if a stricter registry would refuse it. */
export async function parseRegistered(
  client: RegistryClient,
  registered: SchemaContent & { readonly id: number | string; readonly context: string },
): Promise<Schema> {
  const what = `Schema ${registered.id} of ${client.url}`;
  if (registered.schemaType !== "AVRO") throw new NotAvroError(`${what} is ${registered.schemaType}, not Avro.`);
  const references = await textsReferencedBy(client, registered.references, registered.context);
  try {
    return parseStoredSchema(registered.schema, references);
  } catch (cause) {
    if (cause instanceof SchemaError) throw new RegistryError(`${what} is not valid: ${cause.message}`, { cause });
    throw cause;
  }
}
