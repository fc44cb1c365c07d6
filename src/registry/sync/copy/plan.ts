// Plans the steps that bring a registry to a recorded snapshot, including its ids and version numbers.
import { mapConcurrently } from "../../client/concurrency.js";
import { contextOf, DEFAULT_CONTEXT, GLOBAL_CONTEXT } from "../../client/context.js";
import { NO_SCHEMA, unless } from "../../client/error.js";
import type { RegisteredSchema, RegistryClient } from "../../client/index.js";
import { isSameSchema } from "../live-schemas.js";
import {
  describeId,
  describeRow,
  type Entry,
  entryAt,
  idKey,
  type Row,
  rowsOf,
  type Snapshot,
  targetOf,
} from "../model.js";
import { isReadOnly, modeObstacle, type Modes, readModes } from "../session.js";
import { importsVerbatim, readSnapshot, scopeOf, withScopes } from "../snapshot.js";
import { type ConfigStep, planConfigs } from "./configs.js";
import { isPlaceholder, planReserves, type ReserveStep } from "./reserve.js";

export interface VersionStep extends Row {
  readonly action: "import" | "delete";
}

export type Step = VersionStep | ConfigStep | ReserveStep;

export interface CopyPlan {
  readonly steps: readonly Step[];
  readonly modes: ReadonlyMap<string, Modes>;
  /** The reasons why the copy cannot go ahead. If there is any, nothing may be sent. */
  readonly obstacles: readonly string[];
}

const UNRECORDED_ADVICE =
  "To go on, soft-delete what the record lacks (DELETE /subjects/SUBJECT/versions/VERSION); its id will still resolve. " +
  "If the record is the one that is out of date, run `avrolve pull` instead.";
const ID_ADVICE =
  "Messages may carry the ids that this registry has issued. Copy into a new, empty registry instead, " +
  "or publish without --keep-ids to have this one issue its own.";

function counterpartIn(snapshot: Snapshot, { subject, entry }: Row): Entry | undefined {
  return entryAt(snapshot, subject, entry.version);
}

const keyOf = ({ subject, entry }: Row): string => `${entry.id} ${subject}`;

/** Orders the versions so that each follows the earlier ones of its subject and those that it refers to. */
function inOrder(record: Snapshot): Row[] {
  const rows: Row[] = [];
  const progress = new Map<string, number>();
  const visit = (subject: string, version: number): void => {
    const versions = record.subjects.get(subject)?.versions ?? [];
    for (;;) {
      const index = progress.get(subject) ?? 0;
      const entry = versions[index];
      if (!entry || entry.version > version) return;
      progress.set(subject, index + 1);
      for (const reference of entry.references ?? []) visit(targetOf(subject, reference), reference.version);
      rows.push({ subject, entry });
    }
  };
  // Going by id repeats the order in which they were first registered.
  for (const { subject, entry } of rowsOf(record).sort((a, b) => a.entry.id - b.entry.id))
    visit(subject, entry.version);
  return rows;
}

/** Tells whether the snapshot has a row's id under a higher version of the same subject. */
function supersededIn(snapshot: Snapshot): (row: Row) => boolean {
  const highest = new Map(rowsOf(snapshot).map((row) => [keyOf(row), row.entry.version]));
  return (row) => (highest.get(keyOf(row)) ?? 0) > row.entry.version;
}

/**
 * Plans the imports and deletes. Registering a soft-deleted schema again drops its old version, unless another refers
 * to it. `replaced` are the target's live versions that the source has dropped in this way.
 */
function versionSteps(record: Snapshot, target: Snapshot, replaced: readonly Row[]): VersionStep[] {
  const steps: VersionStep[] = [];
  const isSuperseded = supersededIn(target);
  const referenced = new Set(
    rowsOf(record).flatMap(({ subject, entry }) =>
      (entry.references ?? []).map((one) => entryAt(record, targetOf(subject, one), one.version)),
    ),
  );
  const toDelete = new Set(replaced);
  const blocking = new Map(replaced.map((row) => [keyOf(row), row]));
  for (const row of inOrder(record)) {
    const { entry } = row;
    const present = counterpartIn(target, row);
    if (!present && entry.deleted && !referenced.has(entry) && isSuperseded(row)) continue;
    // A registry may answer a schema that is live in the subject with that version, so the earlier is deleted first.
    const earlier = blocking.get(keyOf(row));
    if (earlier && toDelete.delete(earlier)) steps.push({ action: "delete", ...earlier });
    if (!present) steps.push({ action: "import", ...row });
    if (!entry.deleted || present?.deleted) continue;
    toDelete.add(row);
    if (!referenced.has(entry)) blocking.set(keyOf(row), row);
  }
  // Referrers are deleted first, since a live one keeps its target from being deleted.
  return [...steps, ...[...toDelete].reverse().map((row): VersionStep => ({ action: "delete", ...row }))];
}

/** Fetches the schema that the registry has under a row's id, in the row's context. */
export async function holderOf(
  client: RegistryClient,
  row: Pick<Row, "subject"> & { entry: Pick<Entry, "id"> },
): Promise<RegisteredSchema | undefined> {
  const subject = scopeOf(client, contextOf(row.subject));
  return unless([NO_SCHEMA], client.schema(row.entry.id, { subject }));
}

async function takenIds(client: RegistryClient, record: Snapshot, target: Snapshot): Promise<string[]> {
  const rows = [...new Map(rowsOf(record).map((row) => [idKey(row), row])).values()];
  const taken = await mapConcurrently(rows, async (row) => {
    const present = counterpartIn(target, row);
    const holder = present?.id === row.entry.id ? present : await holderOf(client, row);
    if (!holder || isSameSchema(record, row, holder)) return [];
    return [`The registry has another schema under ${describeId(row)}, which ${describeRow(row)} needs.`];
  });
  // Messages in another format would be read with an Avro schema.
  const misleading = await mapConcurrently(record.leftBehind, async ({ subject, version = 0, id, cause }) => {
    if (id === undefined) return [];
    const row = { subject, entry: { version, id, schema: "" } };
    const holder = await holderOf(client, row);
    if (!holder || holder.schemaType === cause) return [];
    return [`The registry has another schema under ${describeId(row)}, which messages of ${describeRow(row)} carry.`];
  });
  return [...taken, ...misleading].flat();
}

function otherIds(record: Snapshot, rows: readonly Row[]): string[] {
  return rows.flatMap((row) => {
    const { id } = counterpartIn(record, row) ?? row.entry;
    return id === row.entry.id ? [] : `The registry has ${describeRow(row)} with the id ${row.entry.id}, not ${id}.`;
  });
}

function withAdvice(obstacles: readonly string[], advice: string): string[] {
  return obstacles.length === 0 ? [] : [...obstacles, advice];
}

export async function planCopy(client: RegistryClient, record: Snapshot): Promise<CopyPlan> {
  const names = [...record.subjects.keys()];
  const target = await withScopes(client, await readSnapshot(client, names), record.contexts.keys());
  const all = await client.subjects({ deleted: true, prefix: client.context === DEFAULT_CONTEXT ? undefined : ":*:" });

  const rows = rowsOf(target).filter(({ subject }) => record.subjects.has(subject));
  const leftBehind = new Set(record.leftBehind.map(({ subject, version }) => `${version ?? ""} ${subject}`));
  const unrecorded = rows.filter((row) => {
    const { deleted, schemaType, version } = row.entry;
    return (
      !deleted &&
      schemaType === undefined &&
      !counterpartIn(record, row) &&
      !leftBehind.has(`${version} ${row.subject}`)
    );
  });
  const wasRegisteredAgain = supersededIn(record);
  const versions = versionSteps(record, target, unrecorded.filter(wasRegisteredAgain));
  const changed = new Set(versions.map(({ subject }) => subject));
  // The copy would mix these versions into a recorded history.
  const unrecordedObstacles = unrecorded
    .filter((row) => changed.has(row.subject) && !wasRegisteredAgain(row))
    .map((row) => `The registry has a ${describeRow(row)}, which the record lacks.`);

  const shared = new Set(all.filter((name) => !record.subjects.has(name) && !isPlaceholder(name)).map(contextOf));
  const contexts = (name: string): boolean =>
    client.context === DEFAULT_CONTEXT
      ? !shared.has(name) && (name !== GLOBAL_CONTEXT || (shared.size === 0 && target.contexts.has(name)))
      : !shared.has(name) && name === client.context;
  const { first, last } = planConfigs(record, target, {
    contexts,
    changed,
    normalizesImports: !(await importsVerbatim(client)),
  });
  const steps = [...first, ...(await planReserves(client, record, all)), ...versions, ...last];

  const touched = new Set(steps.map(({ subject }) => subject));
  const modes = await readModes(client, [...new Set([...names, ...touched])]);
  const readOnly = [...modes].filter(([name, { effective }]) => touched.has(name) && isReadOnly(effective));
  const obstacles = [
    ...withAdvice(unrecordedObstacles, UNRECORDED_ADVICE),
    ...withAdvice([...otherIds(record, rows), ...(await takenIds(client, record, target))], ID_ADVICE),
    ...readOnly.map(([name, mode]) => modeObstacle(name, mode)),
  ];
  return { steps, modes, obstacles };
}
