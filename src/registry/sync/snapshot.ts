// Reads subjects from a registry.
import { type Level, LEVELS } from "../../compat/level.js";
import { UsageError } from "../../tree/usage-error.js";
import { isAddressable, type RegistryClient } from "../client/client.js";
import { mapFewAtOnce } from "../client/few-at-once.js";
import { type Entry, quoted, type Snapshot, type Subject } from "./model.js";

async function ownLevel(client: RegistryClient, subject?: string): Promise<Level | undefined> {
  const { compatibility } = await client.config(subject);
  if (compatibility === undefined || Object.hasOwn(LEVELS, compatibility)) return compatibility;
  throw new UsageError(`${client.url} has the level ${quoted(compatibility)}, which avrolve does not know.`);
}

async function readEntry(client: RegistryClient, subject: string, version: number, isLive: boolean): Promise<Entry> {
  const { id, schemaType, references, schema, hasContract } = await client.version(subject, version, { deleted: true });
  return {
    version,
    id,
    ...(!isLive && { deleted: true }),
    ...(schemaType !== "AVRO" && { schemaType }),
    ...(hasContract && { hasContract }),
    ...(references.length > 0 && { references }),
    schema,
  };
}

async function readSubjects(client: RegistryClient, names: readonly string[]): Promise<Subject[]> {
  const odd = names.find((name) => !isAddressable(name));
  if (odd !== undefined) throw new UsageError(`No URL can name the subject ${quoted(odd)}. Choose another name.`);
  const outlines = await mapFewAtOnce(names, async (name) => {
    // In this order, a version that is registered in between does not pass for a deleted one.
    const numbers = await client.versions(name, { deleted: true });
    const live = new Set(numbers.length > 0 ? await client.versions(name) : []);
    return { name, numbers, live, compatibility: await ownLevel(client, name) };
  });
  const places = outlines.flatMap(({ name, numbers, live }) => numbers.map((n) => [name, n, live.has(n)] as const));
  const entries = await mapFewAtOnce(places, (place) => readEntry(client, ...place));
  let end = 0;
  return outlines.map(({ name, numbers, compatibility }) => ({
    name,
    ...(compatibility && { compatibility }),
    versions: entries.slice(end, (end += numbers.length)),
  }));
}

/** A subject that the registry lacks has no versions. */
export async function readSnapshot(client: RegistryClient, names: Iterable<string>): Promise<Snapshot> {
  const compatibility = (await ownLevel(client)) ?? "BACKWARD";
  const subjects = new Map<string, Subject>();
  for (let wanted = [...new Set(names)]; wanted.length > 0;) {
    const found = await readSubjects(client, wanted);
    for (const subject of found) subjects.set(subject.name, subject);
    const references = found.flatMap(({ versions }) => versions.flatMap((entry) => entry.references ?? []));
    wanted = [...new Set(references.map(({ subject }) => subject))].filter((name) => !subjects.has(name));
  }
  return { compatibility, subjects };
}
