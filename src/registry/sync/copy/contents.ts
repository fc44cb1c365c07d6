// Decides which parts of a record a copy takes, and under which names, before anything is sent.
import { count } from "../../../report/terminal.js";
import { groupBy } from "../../../schema/groups.js";
import { schemaText } from "../../../schema/print.js";
import { mapConcurrently } from "../../client/concurrency.js";
import {
  contextOf,
  DEFAULT_CONTEXT,
  GLOBAL_CONTEXT,
  joinSubject,
  namesContext,
  splitSubject,
} from "../../client/context.js";
import { ifOffered } from "../../client/error.js";
import type { RegistryClient, RegistryConfig } from "../../client/index.js";
import { storedForm } from "../../core/analysis/stored-form.js";
import { parseStored, referencedTexts } from "../live-schemas.js";
import {
  byName,
  type Context,
  describeId,
  describeRow,
  describeScope,
  type Entry,
  entryAt,
  type Gap,
  guidOf,
  hasSameParts,
  homeOf,
  idKey,
  quoted,
  type Row,
  rowsOf,
  type Snapshot,
  type Subject,
  targetOf,
} from "../model.js";
import { importsVerbatim } from "../snapshot.js";

interface CopyContents {
  /** The record as the new registry is to hold it. */
  readonly record: Snapshot;
  /** A sentence for each thing that the source holds and the copy would lack. */
  readonly leftOut: readonly string[];
  /** A sentence for each reason why it cannot be copied at all. */
  readonly faults: readonly string[];
}

export function hasRules(config: RegistryConfig | undefined): boolean {
  return (config?.defaultRuleSet ?? config?.overrideRuleSet) !== undefined;
}

export function describeGaps(gaps: readonly Gap[]): string[] {
  return Array.from(groupBy(gaps, ({ subject, cause }) => `${cause} ${subject}`).values(), (group) => {
    const { subject, cause } = group[0]!;
    if (cause === "unaddressable") return `${quoted(subject)}, which no URL can name.`;
    if (cause === "unlisted") return "any aliases, which the credentials may not list.";
    if (cause === "empty") {
      return (
        `the highest id of ${describeScope(subject)}, which has no schemas. If it had some that were purged, a copy would ` +
        "issue their ids again. To reveal that id, register any schema there and pull again."
      );
    }
    const reason = cause === "unreadable" ? "the registry withholds what is soft-deleted" : `${cause} is not Avro`;
    return `${count(group.length, "version")} of ${quoted(subject)}: ${reason}.`;
  });
}

export function describeRules({ contexts, subjects }: Snapshot): string[] {
  const scopes = [...Array.from(contexts.values(), (one) => ({ ...one, name: `:${one.name}:` })), ...subjects.values()];
  const ofConfigs = scopes
    .filter(({ config }) => hasRules(config))
    .map(({ name }) => `the rules in the config of ${describeScope(name)}.`);
  const ofVersions = [...subjects.values()].flatMap(({ name, versions }) => {
    const withRules = versions.filter(({ hasContract }) => hasContract);
    if (!withRules[0]) return [];
    const what = withRules[0].guid === undefined ? "metadata or rules" : "rules and guids";
    return `the ${what} of ${count(withRules.length, "version")} of ${quoted(name)}. In a copy, no rule encrypts or migrates a field.`;
  });
  return [...ofVersions, ...ofConfigs];
}

/**
 * Handles the subjects that look qualified but come from a registry without contexts. Messages carry their ids without
 * a context. So each version also goes to the default context, soft-deleted and under a subject such as
 * "moved::.staging:orders", as in the database's migration. A named context cannot refer to the default one, so the
 * subject itself gets its referenced types inlined.
 */
function withDefaultContextCopies(record: Snapshot): Snapshot {
  const subjects = [...record.subjects.values()].flatMap((subject): Subject[] => {
    if (!subject.beforeContexts) return [subject];
    const withTypesInlined = (entry: Entry): Entry => {
      const { references = [], ...rest } = entry;
      const isLocal = references.every((one) => namesContext(one.subject));
      const schema = isLocal ? undefined : parseStored(record, { subject: subject.name, entry });
      return typeof schema === "object" ? { ...rest, guid: undefined, schema: schemaText(schema) } : entry;
    };
    return [
      { ...subject, beforeContexts: undefined, versions: subject.versions.map(withTypesInlined) },
      { name: `moved:${subject.name}`, versions: subject.versions.map((entry) => ({ ...entry, deleted: true })) },
    ];
  });
  return { ...record, subjects: byName(subjects) };
}

function mapSubjects(record: Snapshot, change: (subject: Subject) => Subject): Snapshot {
  return { ...record, subjects: byName(Array.from(record.subjects.values(), change)) };
}

/** Gives a context's subjects, and all that they reach through references and aliases. */
function reachedFrom(record: Snapshot, context: string): Set<string> {
  const names = new Set([...record.subjects.keys()].filter((name) => contextOf(name) === context));
  // The set grows as it is walked.
  for (const name of names) {
    names.add(homeOf(record, name));
    for (const { references = [] } of record.subjects.get(name)?.versions ?? [])
      for (const reference of references) names.add(targetOf(name, reference));
  }
  return names;
}

/** Moves the record's only context to the one that the URL names. If that is not possible, it gives the reason. */
function movedToContext(record: Snapshot, context: string): Snapshot | string {
  const reached = reachedFrom(record, context);
  const held = [...new Set(Array.from(record.subjects.keys(), contextOf))];
  if ([...record.subjects.keys()].every((name) => reached.has(name))) {
    const contexts = [...record.contexts.values()].filter(({ name }) => name === GLOBAL_CONTEXT || held.includes(name));
    return { ...record, contexts: byName(contexts) };
  }
  const advice = "Leave /contexts out of the URL, and each context keeps its name.";
  if (held.length > 1)
    return `The URL names one context, and the record has ${held.length}, each with ids of its own: ${held.map(quoted).join(", ")}. ${advice}`;
  const qualified = rowsOf(record).find(({ entry }) => entry.references?.some(({ subject }) => namesContext(subject)));
  if (qualified)
    return `A reference in ${describeRow(qualified)} names its context, so it cannot move to another. ${advice}`;
  const moved = (subject: string): string => joinSubject(context, splitSubject(subject).name);
  const contexts = [...record.contexts.values()].flatMap((one): Context[] =>
    one.name === GLOBAL_CONTEXT ? [one] : one.name === held[0] ? [{ ...one, name: context }] : [],
  );
  return {
    ...mapSubjects(record, ({ name, config, ...rest }) => {
      const alias = config?.alias && contextOf(config.alias) === held[0] && splitSubject(config.alias).name;
      return { ...rest, name: moved(name), config: alias ? { ...config, alias } : config };
    }),
    contexts: byName(contexts),
    leftBehind: record.leftBehind
      .filter(({ subject }) => contextOf(subject) === held[0])
      .map((gap) => ({ ...gap, subject: moved(gap.subject) })),
  };
}

function clashingIds(record: Snapshot): string[] {
  return [...groupBy(rowsOf(record), idKey).values()].flatMap(([first, ...others]) => {
    const other = others.find(
      ({ entry }) => entry.schema !== first!.entry.schema || !hasSameParts(entry, first!.entry),
    );
    if (!other) return [];
    return `The record gives ${describeId(other)} to two schemas, ${describeRow(first!)} and ${describeRow(other)}. Delete it, and pull again.`;
  });
}

/** Gives the reason why a registry could not import the version, if there is one. */
function flawIn(record: Snapshot, row: Row): string | undefined {
  if (splitSubject(row.subject).name === "") return "Its subject has no name, only a context.";
  const missing = row.entry.references?.find((one) => !entryAt(record, targetOf(row.subject, one), one.version));
  if (missing)
    return `It refers to version ${missing.version} of ${quoted(targetOf(row.subject, missing))}, which the record lacks.`;
  const schema = parseStored(record, row);
  return typeof schema === "string" ? `It is not valid Avro. ${schema}` : undefined;
}

/** Drops the versions that cannot be imported, and those that refer to them. */
function withoutFlawed(record: Snapshot, leftOut: string[]): Snapshot {
  const flawed = new Map(rowsOf(record).map((row) => [row.entry, flawIn(record, row)]));
  const flawOf = (row: Row): string | undefined => {
    const own = flawed.get(row.entry);
    // A version leaves the map when it is first visited, and is put back only if it refers to a flawed one.
    if (own !== undefined || !flawed.delete(row.entry)) return own;
    const targets = (row.entry.references ?? []).map((one): Row => {
      const subject = targetOf(row.subject, one);
      return { subject, entry: entryAt(record, subject, one.version)! };
    });
    const target = targets.find((one) => flawOf(one) !== undefined);
    if (target) flawed.set(row.entry, `It refers to ${describeRow(target)}, which is left out.`);
    return flawed.get(row.entry);
  };
  const gaps: Gap[] = [];
  const valid = mapSubjects(record, (subject) => ({
    ...subject,
    versions: subject.versions.filter((entry) => {
      const flaw = flawOf({ subject: subject.name, entry });
      if (flaw === undefined) return true;
      leftOut.push(`${describeRow({ subject: subject.name, entry })}. ${flaw}`);
      gaps.push({ subject: subject.name, version: entry.version, id: entry.id, cause: "AVRO" });
      return false;
    }),
  }));
  return { ...valid, leftBehind: [...record.leftBehind, ...gaps] };
}

/** Drops the guids that a copy cannot keep. A guid is a hash, so it is lost if the text or the rules change. */
function withoutLostGuids(record: Snapshot, reformatted: ReadonlySet<string>, leftOut: string[]): Snapshot {
  return mapSubjects(record, (subject) => ({
    ...subject,
    versions: subject.versions.map((entry) => {
      const { guid, hasContract } = entry;
      if (guid === undefined) return entry;
      const what = `the guid ${guid} of ${describeRow({ subject: subject.name, entry })}`;
      if (hasContract) return { ...entry, guid: undefined };
      if (guid !== guidOf(entry))
        leftOut.push(`${what}, which is not that of its recorded text. Was the record edited?`);
      else if (reformatted.has(guid))
        leftOut.push(`${what}, since this registry spells its text otherwise. Its id is kept.`);
      else return entry;
      return { ...entry, guid: undefined };
    }),
  }));
}

/** Finds the guids that the registry lacks and would not get from an import, because it would reformat their texts. */
export async function reformattedGuids(client: RegistryClient, record: Snapshot): Promise<Set<string>> {
  if (await importsVerbatim(client)) return new Set();
  const guids = rowsOf(record).flatMap((row) => {
    const { guid, schema: text } = row.entry;
    if (guid === undefined) return [];
    const schema = parseStored(record, row);
    const isUnchanged =
      typeof schema === "string" ||
      storedForm(schema, { text, references: referencedTexts(record, row) }).text === text;
    return isUnchanged ? [] : [guid];
  });
  const found = await mapConcurrently(guids, (guid) => ifOffered(client.schema(guid)));
  return new Set(guids.filter((_, index) => !found[index]));
}

/** Decides what a copy takes of a record. `context` is the one that the new registry's URL names. */
export function copyContentsOf(
  recorded: Snapshot,
  context: string,
  reformatted: ReadonlySet<string> = new Set(),
): CopyContents {
  const leftOut = [
    ...(recorded.partial ? ["the subjects that were not pulled. `avrolve pull` with no subject brings them."] : []),
    ...describeGaps(recorded.leftBehind),
    ...describeRules(recorded),
  ];
  const whole = withDefaultContextCopies(recorded);
  const record = withoutLostGuids(withoutFlawed(whole, leftOut), reformatted, leftOut);
  const placed = context === DEFAULT_CONTEXT ? record : movedToContext(record, context);
  const faults = clashingIds(whole);
  return typeof placed === "string"
    ? { record, leftOut, faults: [...faults, placed] }
    : { record: placed, leftOut, faults };
}
