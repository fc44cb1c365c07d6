import { SchemaError } from "../../schema/error.js";
import type { Schema } from "../../schema/model.js";
import { parseStoredSchema } from "../../schema/parse.js";
import type { RegisteredSchema, SubjectVersion } from "./answers.js";
import type { RegistryClient } from "./client.js";
import { RegistryError } from "./error.js";

const MAX_REFERENCES = 10_000;

/** A version that a schema takes types from. One that a person typed has no name. */
export interface Target {
  readonly name?: string;
  readonly subject: string;
  readonly version: number | "latest";
}

/** Depth first and each name once, so that of two versions of a type the same one counts as in Confluent's clients. */
export async function referencedTexts(
  targets: readonly Target[],
  fetchVersion: (target: Target) => Promise<SubjectVersion>,
): Promise<{ text: string; file: string }[]> {
  const texts = new Map<string, { text: string; file: string }>();
  const visit = async (list: readonly Target[]): Promise<void> => {
    for (const { subject, version, name = `${version} ${subject}` } of list) {
      if (texts.has(name)) continue;
      if (texts.size === MAX_REFERENCES)
        throw new RegistryError(`A schema has more than ${MAX_REFERENCES} references.`);
      const found = await fetchVersion({ subject, version: version === -1 ? "latest" : version });
      texts.set(name, { text: found.schema, file: `${subject} version ${found.version}` });
      await visit(found.references);
    }
  };
  await visit(targets);
  return [...texts.values()];
}

/** Leniently, since data has been written with it, whatever a stricter registry would have said. */
export async function parseRegistered(client: RegistryClient, registered: RegisteredSchema): Promise<Schema> {
  const what = `Schema ${registered.id} of ${client.url}`;
  if (registered.schemaType !== "AVRO") throw new RegistryError(`${what} is ${registered.schemaType}, not Avro.`);
  const references = await referencedTexts(registered.references, ({ subject, version }) =>
    client.version(subject, version, { deleted: true }),
  );
  try {
    return parseStoredSchema(registered.schema, references);
  } catch (cause) {
    if (cause instanceof SchemaError) throw new RegistryError(`${what} is not valid: ${cause.message}`, { cause });
    throw cause;
  }
}
