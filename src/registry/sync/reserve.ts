// Keeps a copy from issuing ids that the original gave to schemas which were purged, or are not Avro. Old messages carry
// them, and would be decoded with the wrong schema. The API moves the counter only by an import, which is then purged.
import type { RegistryClient } from "../client/index.js";
import { idsOf, type Snapshot } from "./model.js";

const PLACEHOLDER = "avrolve-id-placeholder";

/** `subjects` are all that the registry has, soft-deleted ones too. */
export async function idToReserve(
  client: RegistryClient,
  record: Snapshot,
  subjects: readonly string[],
): Promise<number | undefined> {
  const { highestId } = record;
  if (highestId === undefined) return undefined;
  // A run that was killed half-way has left it.
  if (subjects.includes(PLACEHOLDER)) return highestId;
  if (idsOf(record).includes(highestId)) return undefined;
  const [subject] = subjects;
  if (subject === undefined) return highestId;
  const [version] = await client.versions(subject, { deleted: true });
  const { id } = await client.version(subject, version, { deleted: true });
  return ((await client.highestId(id)) ?? id) < highestId ? highestId : undefined;
}

export async function reserve(client: RegistryClient, id: number): Promise<void> {
  const isLeftOver = (await client.versions(PLACEHOLDER, { deleted: true })).length > 0;
  if (!isLeftOver) {
    await client.setMode("IMPORT", PLACEHOLDER, { force: true });
    await client.import(PLACEHOLDER, { schema: '"null"', id });
  }
  if ((await client.versions(PLACEHOLDER)).length > 0) await client.deleteSubject(PLACEHOLDER);
  await client.deleteMode(PLACEHOLDER);
  await client.deleteSubject(PLACEHOLDER, { permanent: true });
}
