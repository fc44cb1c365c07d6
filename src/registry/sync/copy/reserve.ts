// Keeps a copy from issuing ids that the original gave to schemas which were purged, or are left out. Old messages carry
// them, and would be decoded with the wrong schema. The API moves a counter only by an import, which is then purged.
import { groupBy } from "../../../schema/groups.js";
import { mapConcurrently } from "../../client/concurrency.js";
import { contextOf, joinSubject, splitSubject } from "../../client/context.js";
import { ifOffered } from "../../client/error.js";
import type { RegistryClient } from "../../client/index.js";
import { idKey, rowsOf, type Snapshot } from "../model.js";
import { readSnapshot, scopeOf } from "../snapshot.js";

const PLACEHOLDER = "avrolve-id-placeholder";

export interface ReserveStep {
  readonly action: "reserve";
  /** The placeholder subject, in the context whose counter the step advances. */
  readonly subject: string;
  readonly id: number;
}

export function isPlaceholder(subject: string): boolean {
  return splitSubject(subject).name === PLACEHOLDER;
}

/** Gives the highest id that this subject's context has issued, as far as the registry reports it. */
async function highestIdAt(client: RegistryClient, subject: string): Promise<number> {
  const [entry] = (await readSnapshot(client, [subject])).subjects.get(subject)!.versions;
  if (!entry) return -1;
  return (await client.highestId(entry.id, { subject: scopeOf(client, contextOf(subject)) })) ?? entry.id;
}

/** Plans a step for each context whose counter is behind. `subjects` are all of the registry's, even soft-deleted. */
export async function planReserves(
  client: RegistryClient,
  record: Snapshot,
  subjects: readonly string[],
): Promise<ReserveStep[]> {
  const recorded = new Set(rowsOf(record).map(idKey));
  const byContext = groupBy(subjects, contextOf);
  const issued = await ifOffered(client.highestIds());
  const steps = await mapConcurrently(
    [...record.contexts.values()],
    async ({ name, highestId: id }): Promise<ReserveStep[]> => {
      if (id === undefined) return [];
      const [subject, there] = [joinSubject(name, PLACEHOLDER), byContext.get(name) ?? []];
      const isBehind = async (): Promise<boolean> =>
        issued ? (issued.get(name) ?? -1) < id : !there[0] || (await highestIdAt(client, there[0])) < id;
      // A placeholder that is still there was left by a run that was killed half-way.
      const isNeeded =
        there.includes(subject) || (!recorded.has(idKey({ subject, entry: { id } })) && (await isBehind()));
      return isNeeded ? [{ action: "reserve", subject, id }] : [];
    },
  );
  return steps.flat();
}

export async function reserve(client: RegistryClient, { subject, id }: ReserveStep): Promise<void> {
  const isLeftOver = (await client.versions(subject, { deleted: true })).length > 0;
  if (!isLeftOver) {
    await client.setMode("IMPORT", subject, { force: true });
    await client.import(subject, {
      schema: JSON.stringify({ type: "fixed", name: "AvrolveIdPlaceholder", size: id }),
      id,
    });
  }
  if ((await client.versions(subject)).length > 0) await client.deleteSubject(subject);
  await client.deleteMode(subject);
  await client.deleteSubject(subject, { permanent: true });
}
