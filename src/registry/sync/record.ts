// What `pull` found in a registry, exactly: the tree says what the versions mean, and this file what their ids are.
import { dirname, join } from "node:path";
import { LEVELS } from "../../compat/level.js";
import { SchemaError } from "../../schema/error.js";
import type { Tree } from "../../tree/model.js";
import { decodeText } from "../../tree/text.js";
import { UsageError } from "../../tree/usage-error.js";
import { type Entry, entryAt, quoted, type Snapshot, type Subject } from "./model.js";

const FORMAT = 1;

/** Undefined where the value fits, and else the path from it to what does not: empty for the value itself. */
type Misfit = (value: unknown) => string | undefined;

const when =
  (fits: (value: unknown) => boolean): Misfit =>
  (value) =>
    fits(value) ? undefined : "";
const optional =
  (misfit: Misfit): Misfit =>
  (value) =>
    value === undefined ? undefined : misfit(value);

function objectWith(shape: Readonly<Record<string, Misfit>>): Misfit {
  return (value) => {
    if (typeof value !== "object" || value === null) return "";
    for (const [key, misfit] of Object.entries(shape)) {
      const path = misfit(Reflect.get(value, key));
      if (path !== undefined) return `.${key}${path}`;
    }
    return undefined;
  };
}

function listOf(misfit: Misfit): Misfit {
  return (value) => {
    if (!Array.isArray(value)) return "";
    const index = value.findIndex((item) => misfit(item) !== undefined);
    return index < 0 ? undefined : `[${index}]${misfit(value[index])!}`;
  };
}

const TEXT = when((value) => typeof value === "string");
const COUNT = when((value) => Number.isSafeInteger(value) && (value as number) >= 0);
const LEVEL = when((value) => typeof value === "string" && Object.hasOwn(LEVELS, value));
const FLAG = optional(when((value) => value === true));
const ENTRY = objectWith({
  version: COUNT,
  id: COUNT,
  deleted: FLAG,
  hasContract: FLAG,
  references: optional(listOf(objectWith({ name: TEXT, subject: TEXT, version: COUNT }))),
  schema: TEXT,
});
const misfitInFile = objectWith({
  recordVersion: when((value) => value === FORMAT),
  compatibility: LEVEL,
  highestId: optional(COUNT),
  subjects: listOf(objectWith({ name: TEXT, compatibility: optional(LEVEL), versions: listOf(ENTRY) })),
});

interface RecordFile extends Omit<Snapshot, "subjects"> {
  readonly recordVersion: number;
  readonly subjects: readonly Subject[];
}

export function recordFile({ configFile }: Pick<Tree, "configFile">): string {
  return join(dirname(configFile), "avrolve.registry.json");
}

/** Undefined where there is no file. It may be far longer than a config, so it is read without positions. */
export function readRecord(tree: Pick<Tree, "configFile" | "source" | "display">): Snapshot | undefined {
  const bytes = tree.source.read(recordFile(tree));
  if (!bytes) return undefined;
  const file = tree.display(recordFile(tree));
  const damaged = (cause: string): UsageError =>
    new UsageError(`${file} is damaged: ${cause}\nRestore it from git, or delete it and run \`avrolve pull\`.`);
  let record: RecordFile | null;
  try {
    record = JSON.parse(decodeText(bytes, file).replace(/^\ufeff+/, "")) as RecordFile | null;
  } catch (error) {
    throw damaged(error instanceof SchemaError ? error.message : `it is not JSON (${(error as Error).message}).`);
  }
  if (record && record.recordVersion > FORMAT) {
    throw new UsageError(
      `${file} has format ${record.recordVersion}, and this avrolve reads up to ${FORMAT}. Upgrade avrolve.`,
    );
  }
  const misfit = misfitInFile(record);
  if (!record || misfit === "") throw damaged("it holds no JSON object.");
  if (misfit !== undefined) throw damaged(`${misfit.slice(1)} is missing or of the wrong kind.`);
  // What a merge of two branches can leave.
  const subjects = new Map<string, Subject>();
  for (const subject of record.subjects) {
    const { name, versions } = subject;
    if (subjects.has(name)) throw damaged(`it lists the subject ${quoted(name)} twice.`);
    if (versions.some(({ version }, index) => version <= (versions[index - 1]?.version ?? 0))) {
      throw damaged(`the versions of ${quoted(name)} do not rise.`);
    }
    subjects.set(name, subject);
  }
  return { compatibility: record.compatibility, highestId: record.highestId, subjects };
}

export function printRecord({ compatibility, highestId, subjects }: Snapshot): string {
  const sorted = [...subjects.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  const record: RecordFile = { recordVersion: FORMAT, compatibility, highestId, subjects: sorted };
  return `${JSON.stringify(record, null, 2)}\n`;
}

/** Where two snapshots cannot both be of one registry, so that the later must not replace the earlier's ids. */
export function contradiction(earlier: Snapshot, later: Snapshot): string | undefined {
  const holders = new Map<number, [Subject, Entry]>();
  for (const subject of earlier.subjects.values()) {
    if (!later.subjects.has(subject.name))
      for (const entry of subject.versions) holders.set(entry.id, [subject, entry]);
  }
  for (const { name, versions } of later.subjects.values()) {
    for (const { version, id, schema } of versions) {
      const recorded = entryAt(earlier, { subject: name, version })?.id ?? id;
      if (recorded !== id) return `version ${version} of ${quoted(name)} had the id ${recorded}, and now has ${id}`;
      const [subject, entry] = holders.get(id) ?? [];
      if (subject && entry?.schema !== schema)
        return `the id ${id} belonged to ${quoted(subject.name)}, and is now another schema's`;
    }
  }
  return undefined;
}
