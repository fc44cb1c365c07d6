// Brings a record up to date with a survey. A purged schema stays in it, since old messages may carry its id.
import { isDeepStrictEqual } from "node:util";
import { groupBy } from "../../../schema/groups.js";
import { contextOf, joinSubject } from "../../client/context.js";
import { isSameSchema, parseStored } from "../live-schemas.js";
import {
  contextConfig,
  describeId,
  describeRow,
  describeScope,
  type Entry,
  entryAt,
  idKey,
  nameWithin,
  quoted,
  type Row,
  rowsOf,
  type Snapshot,
  type Subject,
  targetOf,
} from "../model.js";
import type { Survey } from "./survey.js";

interface Update {
  readonly record: Snapshot;
  /** Names what was live or set in the earlier record and is not in the registry, as in `the alias "a"`. */
  readonly missing: readonly string[];
  /** Whether the record now has the missing things as removed. Otherwise it keeps them as they were. */
  readonly areRemoved: boolean;
  /** If the survey cannot be of the recorded registry, this says why and what to do. The record must not change. */
  readonly contradiction?: string | undefined;
}

/**
 * Whether the registry is the recorded one. A wiped one has not issued the missing ids yet, and another one shares no
 * version with the record.
 */
function isSameRegistry(earlier: Snapshot, later: Snapshot, absent: readonly Row[]): boolean {
  const wasIssued = ({ subject, entry }: Row): boolean =>
    entry.id <= (later.contexts.get(contextOf(subject))?.highestId ?? -1);
  const isShared = (row: Row): boolean => {
    const found = entryAt(later, row.subject, row.entry.version);
    return found?.id === row.entry.id && isSameSchema(earlier, row, found);
  };
  return absent.every((row) => row.entry.deleted ?? wasIssued(row)) && rowsOf(earlier).some(isShared);
}

function contradictionOf(earlier: Snapshot, later: Snapshot, isPurged: (entry: Entry) => boolean): string | undefined {
  const holders = new Map(rowsOf(later).map((row) => [idKey(row), row.entry]));
  for (const row of rowsOf(earlier)) {
    const { schema } = holders.get(idKey(row)) ?? row.entry;
    if (schema !== row.entry.schema && !isSameSchema(earlier, row, { ...row.entry, schema }))
      return `${describeId(row)} belonged to ${quoted(row.subject)}, and is now another schema's. If it is the right one, delete the file and pull again.`;
  }
  for (const row of rowsOf(earlier)) {
    const { version, id } = row.entry;
    const now = entryAt(later, row.subject, version)?.id ?? id;
    if (now !== id && !isPurged(row.entry))
      return `${describeRow(row)} had the id ${id}, and now has ${now}. If that version was purged, pull with --accept-removals.`;
  }
  return undefined;
}

/**
 * Turns purged versions into soft-deleted ones. If the registry has reused a version's number, that version moves to a
 * subject of its own.
 */
function asRemoved(earlier: Snapshot, later: Snapshot, absent: readonly Row[]): Row[] {
  const targetsOf = ({ subject, entry }: Row): (Entry | undefined)[] =>
    (entry.references ?? []).map((one) => entryAt(earlier, targetOf(subject, one), one.version));
  const displaced = new Map<Entry | undefined, string>(
    absent
      .filter(({ subject, entry }) => entryAt(later, subject, entry.version))
      .map(({ subject, entry }) => [entry, joinSubject(contextOf(subject), `avrolve-purged-${entry.id}`)]),
  );
  const referenced = new Set(absent.flatMap(targetsOf));
  const held = new Set(rowsOf(later).map(({ subject, entry }) => `${entry.id} ${subject}`));
  // A schema that was registered again needs no old number. An invalid one must not block a copy once it is purged.
  const needed = absent.filter(
    (row) =>
      referenced.has(row.entry) ||
      (!held.has(`${row.entry.id} ${row.subject}`) && typeof parseStored(earlier, row) !== "string"),
  );
  return needed.map((row) => {
    const subject = displaced.get(row.entry) ?? row.subject;
    const { hasContract, ...rest } = row.entry;
    // A guid covers the rules and the references.
    const entry: Entry = { ...rest, ...(hasContract && { guid: undefined }), deleted: true };
    const homes = targetsOf(row).map((target) => displaced.get(target));
    if (homes.every((home) => home === undefined)) return { subject, entry };
    const references = entry.references!.map((one, index) =>
      homes[index] ? { ...one, subject: nameWithin(contextOf(subject), homes[index]) } : one,
    );
    return { subject, entry: { ...entry, references, guid: undefined } };
  });
}

/** With `acceptRemovals`, what is missing counts as removed even where the registry may be a wiped or another one. */
export function updateRecord(earlier: Snapshot | undefined, survey: Survey, acceptRemovals: boolean): Update {
  const { snapshot, covers, unread } = survey;
  earlier ??= { contexts: new Map(), subjects: new Map(), leftBehind: [] };
  const absent = rowsOf(earlier).filter(
    ({ subject, entry }) => covers(subject) && entryAt(snapshot, subject, entry.version)?.id !== entry.id,
  );
  const isTrusted = !earlier.unconfirmed && !survey.isImporting;
  const areRemoved = acceptRemovals || (isTrusted && isSameRegistry(earlier, snapshot, absent));
  const missing = absent.filter(({ entry }) => !entry.deleted).map(describeRow);

  const subjects = new Map(snapshot.subjects);
  const foreign = new Set(snapshot.leftBehind.map(({ subject }) => subject));
  for (const old of earlier.subjects.values()) {
    const { name, config, beforeContexts } = old;
    if (!covers(name)) subjects.set(name, old);
    if (!covers(name) || (foreign.has(name) && old.versions.length === 0)) continue;
    // A subject stays even with nothing in it, so that a copy drops its config.
    const found: Subject = subjects.get(name) ?? { name, beforeContexts, versions: [] };
    const isAliasGone = Boolean(config?.alias) && !found.config?.alias;
    const isUnset = isAliasGone || (config !== undefined && !found.config);
    if (isUnset) missing.push(isAliasGone ? `the alias ${quoted(name)}` : `the config of ${quoted(name)}`);
    subjects.set(name, isUnset && !areRemoved ? { ...found, config } : found);
  }
  const retained = areRemoved ? asRemoved(earlier, snapshot, absent) : absent;
  for (const [name, rows] of groupBy(retained, ({ subject }) => subject)) {
    const found = subjects.get(name) ?? { name, versions: [] };
    const versions = new Map([...rows.map(({ entry }) => entry), ...found.versions].map((one) => [one.version, one]));
    subjects.set(name, { ...found, versions: [...versions.values()].sort((a, b) => a.version - b.version) });
  }

  const contexts = new Map(earlier.contexts);
  for (const context of snapshot.contexts.values()) {
    const { config, highestId } = contexts.get(context.name) ?? {};
    const isUnset = config !== undefined && !context.config;
    if (isUnset && !isDeepStrictEqual(config, contextConfig(snapshot, context.name)))
      missing.push(`the config of ${describeScope(`:${context.name}:`)}`);
    const ids = [context.highestId ?? [], highestId ?? []].flat();
    contexts.set(context.name, {
      ...context,
      ...(isUnset && !areRemoved && { config }),
      ...(ids.length > 0 && { highestId: Math.max(...ids) }),
    });
  }
  const leftBehind = [...earlier.leftBehind.filter(({ subject }) => !covers(subject)), ...snapshot.leftBehind];
  const noted = new Set(leftBehind.map(({ subject }) => subject));
  const isWhole = unread?.every((name) => subjects.has(name) || noted.has(name));
  const isUnconfirmed =
    (missing.length > 0 && !areRemoved) || (earlier.unconfirmed && ![...earlier.subjects.keys()].every(covers));
  return {
    record: {
      contexts,
      subjects,
      leftBehind,
      ...(!isWhole && { partial: true }),
      ...(isUnconfirmed && { unconfirmed: true }),
    },
    missing,
    areRemoved,
    contradiction: contradictionOf(
      earlier,
      snapshot,
      ({ deleted = false }) => acceptRemovals || (deleted && areRemoved),
    ),
  };
}
