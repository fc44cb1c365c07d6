// What it takes to bring a registry to a recorded snapshot, ids and version numbers included.
import type { Level } from "../../compat/level.js";
import { NO_SCHEMA, unless } from "../client/error.js";
import { mapFewAtOnce } from "../client/few-at-once.js";
import type { RegistryClient } from "../client/index.js";
import { isSameSchema } from "./live-schemas.js";
import { type Entry, entryAt, levelOf, quoted, type Snapshot } from "./model.js";
import { idToReserve } from "./reserve.js";
import { modeObstacle, type Modes, readModes } from "./session.js";
import { readSnapshot } from "./snapshot.js";

export interface Step {
  readonly action: "import" | "delete";
  readonly subject: string;
  readonly entry: Entry;
}

export interface CopyPlan {
  /** By subject; undefined stands for the registry. */
  readonly levels: ReadonlyMap<string | undefined, Level>;
  /** The id to move the registry's counter to, if the steps leave it short. */
  readonly reserved: number | undefined;
  readonly steps: readonly Step[];
  readonly modes: ReadonlyMap<string, Modes>;
  /** If there is any, nothing may be sent. */
  readonly obstacles: readonly string[];
}

type Row = Omit<Step, "action">;

const FOR_STRAYS =
  "To go on, soft-delete what the record lacks (DELETE /subjects/SUBJECT/versions/VERSION); its id will still resolve. " +
  "If the record is the one that is out of date, run `avrolve pull` instead.";
const FOR_IDS =
  "Messages may carry the ids that this registry has issued. Copy into a new, empty registry instead, " +
  "or publish without --keep-ids to have this one issue its own.";

const named = ({ subject, entry }: Row): string => `version ${entry.version} of ${quoted(subject)}`;

function recordedAt(record: Snapshot, { subject, entry }: Row): Entry | undefined {
  return entryAt(record, { subject, version: entry.version });
}

/** Each after the versions below it and those that it refers to. */
function inOrder(record: Snapshot): Row[] {
  const rows = new Map<Entry, Row>();
  const progress = new Map<string, number>();
  const reach = (subject: string, version: number): void => {
    const versions = record.subjects.get(subject)?.versions ?? [];
    for (;;) {
      const index = progress.get(subject) ?? 0;
      const entry = versions[index];
      if (!entry || entry.version > version) return;
      progress.set(subject, index + 1);
      for (const reference of entry.references ?? []) reach(reference.subject, reference.version);
      rows.set(entry, { subject, entry });
    }
  };
  const all = [...record.subjects.values()].flatMap(({ name, versions }) =>
    versions.map((one) => [name, one] as const),
  );
  // By id, as they were first registered.
  for (const [name, { version }] of all.sort(([, a], [, b]) => a.id - b.id)) reach(name, version);
  return [...rows.values()];
}

/** Registering a soft-deleted schema again drops its old version, so the record shows that delete only by the id. */
function wasRegisteredAgain(record: Snapshot, row: Row): boolean {
  if (recordedAt(record, row)) return false;
  const { id, version } = row.entry;
  return record.subjects.get(row.subject)!.versions.some((later) => later.id === id && later.version > version);
}

/** What the target holds in the recorded subjects. */
function rowsOf(record: Snapshot, target: Snapshot): Row[] {
  return [...record.subjects.keys()].flatMap((subject) =>
    target.subjects.get(subject)!.versions.map((entry) => ({ subject, entry })),
  );
}

/** A registry answers a schema that is live in the subject with that version, so the earlier must be deleted first. */
function stepsFor(record: Snapshot, target: Snapshot): Step[] {
  const steps: Step[] = [];
  const keyOf = ({ subject, entry }: Row): string => `${entry.id} ${subject}`;
  const replaced = rowsOf(record, target).filter((row) => !row.entry.deleted && wasRegisteredAgain(record, row));
  const doomed = new Map(replaced.map((row) => [keyOf(row), row]));
  for (const row of inOrder(record)) {
    const { subject, entry } = row;
    const present = entryAt(target, { subject, version: entry.version });
    // Registering a deleted schema again drops its old version.
    const isSuperseded = entry.deleted && target.subjects.get(subject)!.versions.some(({ id }) => id === entry.id);
    if (!present && isSuperseded) continue;
    const key = keyOf(row);
    const earlier = doomed.get(key);
    if (earlier) steps.push({ action: "delete", ...earlier });
    doomed.delete(key);
    if (!present) steps.push({ action: "import", ...row });
    if (entry.deleted && !present?.deleted) doomed.set(key, row);
  }
  // Referrers first, since a live one keeps its target from being deleted.
  return [...steps, ...[...doomed.values()].reverse().map((row): Step => ({ action: "delete", ...row }))];
}

/** Live versions that the copy would mix into a recorded history. */
function strays(record: Snapshot, rows: readonly Row[], touched: ReadonlySet<string>): string[] {
  return rows
    .filter(({ subject, entry }) => touched.has(subject) && !entry.deleted)
    .filter((row) => !recordedAt(record, row) && !wasRegisteredAgain(record, row))
    .map((row) => `The registry has a ${named(row)}, which the record lacks.`);
}

function otherIds(record: Snapshot, rows: readonly Row[]): string[] {
  return rows.flatMap((row) => {
    const { id } = recordedAt(record, row) ?? row.entry;
    return id === row.entry.id ? [] : `The registry has ${named(row)} with the id ${row.entry.id}, not ${id}.`;
  });
}

function advised(obstacles: readonly string[], advice: string): string[] {
  return obstacles.length === 0 ? [] : [...obstacles, advice];
}

/** Only an empty registry takes the recorded default, which would otherwise change other people's subjects. */
function levelsFor(record: Snapshot, target: Snapshot, isEmpty: boolean): CopyPlan["levels"] {
  const levels = new Map<string | undefined, Level>();
  if (isEmpty && target.compatibility !== record.compatibility) levels.set(undefined, record.compatibility);
  const general = levels.get(undefined) ?? target.compatibility;
  for (const { name, compatibility } of record.subjects.values()) {
    const there = target.subjects.get(name)!;
    // A subject that has arrived may have been given another level since, on purpose.
    if (there.versions.length > 0) continue;
    const level = levelOf(record, name);
    if (level !== (there.compatibility ?? (compatibility ? undefined : general))) levels.set(name, level);
  }
  return levels;
}

export async function planCopy(client: RegistryClient, record: Snapshot): Promise<CopyPlan> {
  const names = [...record.subjects.keys()];
  const target = await readSnapshot(client, names);
  const modes = await readModes(client, names);
  const all = await client.subjects({ deleted: true });
  const steps = stepsFor(record, target);
  const touched = new Set(steps.map(({ subject }) => subject));

  const holders = await mapFewAtOnce(inOrder(record), async (row) => {
    const { subject, entry } = row;
    const present = entryAt(target, { subject, version: entry.version });
    const holder = present?.id === entry.id ? present : await unless([NO_SCHEMA], client.schema(entry.id, { subject }));
    if (!holder || isSameSchema(record, holder, entry)) return [];
    return [`The id ${entry.id}, which ${named(row)} needs, belongs to another schema there.`];
  });
  const closed = [...modes].filter(([name, { effective }]) => touched.has(name) && effective.startsWith("READONLY"));
  const rows = rowsOf(record, target);
  const obstacles = [
    ...advised(strays(record, rows, touched), FOR_STRAYS),
    ...advised([...otherIds(record, rows), ...holders.flat()], FOR_IDS),
    ...closed.map(([name, mode]) => modeObstacle(name, mode)),
  ];
  const reserved = await idToReserve(client, record, all);
  return { levels: levelsFor(record, target, all.length === 0), reserved, steps, modes, obstacles };
}
