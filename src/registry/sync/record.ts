// Reads and writes the record of what `pull` found in a registry. The tree says what the versions mean, and the record
// what their ids are.
import { dirname, join } from "node:path";
import { type Level, LEVELS } from "../../compat/level.js";
import { SchemaError } from "../../schema/error.js";
import { decodeText } from "../../tree/files/text.js";
import type { Tree } from "../../tree/model.js";
import { UsageError } from "../../tree/usage-error.js";
import { CONFIG_KEYS } from "../client/answers.js";
import { contextOf, DEFAULT_CONTEXT, namesContext } from "../client/context.js";
import {
  byName,
  type Context,
  type Entry,
  type Gap,
  hasSameParts,
  quoted,
  type Snapshot,
  spelledIn,
  type Subject,
} from "./model.js";

const FORMAT = 2;

/**
 * Checks a value. It gives undefined if the value fits, and otherwise the path to the part that does not, which is
 * empty for the value itself.
 */
type Validator = (value: unknown) => string | undefined;

const when =
  (fits: (value: unknown) => boolean): Validator =>
  (value) =>
    fits(value) ? undefined : "";
const optional =
  (misfit: Validator): Validator =>
  (value) =>
    value === undefined ? undefined : misfit(value);

const isObject = (value: unknown): value is object =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Checks an object. `others` checks the members that the shape does not name. */
function objectWith(shape: Readonly<Record<string, Validator>>, others: Validator = () => undefined): Validator {
  return (value) => {
    if (!isObject(value)) return "";
    for (const key of new Set([...Object.keys(shape), ...Object.keys(value)])) {
      const path = (Object.hasOwn(shape, key) ? shape[key]! : others)(Reflect.get(value, key));
      if (path !== undefined) return `.${key}${path}`;
    }
    return undefined;
  };
}

function listOf(misfit: Validator): Validator {
  return (value) => {
    if (!Array.isArray(value)) return "";
    const index = value.findIndex((item) => misfit(item) !== undefined);
    return index < 0 ? undefined : `[${index}]${misfit(value[index])!}`;
  };
}

const matching = (pattern: RegExp): Validator => when((value) => typeof value === "string" && pattern.test(value));
const TEXT = when((value) => typeof value === "string");
const COUNT = when((value) => Number.isInteger(value) && (value as number) >= 0 && (value as number) < 2 ** 31);
const LEVEL = when((value) => typeof value === "string" && Object.hasOwn(LEVELS, value));
const FLAG = optional(when((value) => value === true));
const SWITCH = optional(when((value) => typeof value === "boolean"));
const METADATA = optional(
  objectWith({
    tags: optional(objectWith({}, listOf(TEXT))),
    properties: optional(objectWith({}, TEXT)),
    sensitive: optional(listOf(TEXT)),
  }),
);
const CONFIG = optional(
  objectWith(
    {
      ...Object.fromEntries(CONFIG_KEYS.map((key) => [key, when((value) => value !== null)])),
      compatibility: optional(LEVEL),
      normalize: SWITCH,
      alias: optional(TEXT),
      compatibilityGroup: optional(TEXT),
      defaultMetadata: METADATA,
      overrideMetadata: METADATA,
      validateFields: SWITCH,
      validateNewSchemas: SWITCH,
      protectReaders: SWITCH,
    },
    () => "",
  ),
);
const VERSIONS = listOf(
  objectWith({
    version: COUNT,
    id: COUNT,
    guid: optional(matching(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/)),
    deleted: FLAG,
    hasContract: FLAG,
    references: optional(listOf(objectWith({ name: TEXT, subject: TEXT, version: COUNT }))),
    metadata: METADATA,
    schema: TEXT,
  }),
);
const validateFormat1 = objectWith({
  compatibility: LEVEL,
  highestId: optional(COUNT),
  subjects: listOf(objectWith({ name: TEXT, compatibility: optional(LEVEL), versions: VERSIONS })),
});
const validateFile = objectWith({
  recordVersion: when((value) => value === FORMAT),
  partial: FLAG,
  unconfirmed: FLAG,
  contexts: listOf(objectWith({ name: matching(/^\.[^:]*$/), config: CONFIG, highestId: optional(COUNT) })),
  subjects: listOf(
    objectWith({ name: TEXT, config: CONFIG, mode: optional(TEXT), beforeContexts: FLAG, versions: VERSIONS }),
  ),
  leftBehind: listOf(objectWith({ subject: TEXT, version: optional(COUNT), id: optional(COUNT), cause: TEXT })),
});

interface RecordFile {
  readonly recordVersion: number;
  readonly partial?: true | undefined;
  readonly unconfirmed?: true | undefined;
  readonly contexts: readonly Context[];
  readonly subjects: readonly Subject[];
  readonly leftBehind: readonly Gap[];
}

interface Format1 {
  readonly compatibility: Level;
  readonly highestId?: number;
  readonly subjects: readonly { name: string; compatibility?: Level; versions: readonly Entry[] }[];
}

/**
 * Format 1 knew no contexts, and nor did the server of its time. So a subject such as `:.staging:orders` is of a real
 * context only where the record cannot be one space of ids and references.
 */
function fromFormat1({ compatibility, highestId, subjects }: Format1): RecordFile {
  const entries = subjects.flatMap(({ versions }) => versions);
  const holders = new Map(entries.map((entry) => [entry.id, entry]));
  const places = new Set(subjects.flatMap(({ name, versions }) => versions.map(({ version }) => `${version} ${name}`)));
  const isOneSpace = entries.every((entry) => {
    const holder = holders.get(entry.id)!;
    const isResolved = (entry.references ?? []).every(({ subject, version }) => places.has(`${version} ${subject}`));
    return isResolved && holder.schema === entry.schema && hasSameParts(holder, entry);
  });
  const names = new Set([DEFAULT_CONTEXT, ...subjects.map(({ name }) => contextOf(name))]);
  return {
    recordVersion: FORMAT,
    contexts: Array.from(names, (name) => ({ name, config: { compatibility }, highestId })),
    subjects: subjects.map(({ name, compatibility, versions }) => ({
      name,
      ...(compatibility && { config: { compatibility } }),
      ...(isOneSpace && namesContext(name) && { beforeContexts: true }),
      versions,
    })),
    leftBehind: [],
  };
}

/** Finds the duplicates and the wrong order that an edit, or a merge of two branches, can leave. */
function disorderIn({ contexts, subjects }: RecordFile): string | undefined {
  const seen = new Set<string>();
  for (const { name } of contexts) {
    if (seen.has(name)) return `it lists the context ${quoted(name)} twice.`;
    seen.add(name);
  }
  seen.clear();
  for (const { name, versions } of subjects) {
    const spelled = spelledIn(DEFAULT_CONTEXT, name);
    if (seen.has(spelled)) return `it lists the subject ${quoted(spelled)} twice.`;
    seen.add(spelled);
    if (versions.some(({ version }, index) => version <= (versions[index - 1]?.version ?? 0)))
      return `the versions of ${quoted(name)} do not rise.`;
  }
  return undefined;
}

export function recordFile({ configFile }: Pick<Tree, "configFile">): string {
  return join(dirname(configFile), "avrolve.registry.json");
}

/** Reads the record, if there is one. It may be far longer than a config, so it is parsed without positions. */
export function readRecord(tree: Pick<Tree, "configFile" | "source" | "display">): Snapshot | undefined {
  const bytes = tree.source.read(recordFile(tree));
  if (!bytes) return undefined;
  const file = tree.display(recordFile(tree));
  const damaged = (cause: string): UsageError =>
    new UsageError(`${file} is damaged: ${cause}\nRestore it from git, or delete it and run \`avrolve pull\`.`);
  let json: { recordVersion?: number } | null;
  try {
    json = JSON.parse(decodeText(bytes, file)) as typeof json;
  } catch (error) {
    throw damaged(error instanceof SchemaError ? error.message : `it is not JSON (${(error as Error).message}).`);
  }
  const format = json?.recordVersion ?? 0;
  if (format > FORMAT)
    throw new UsageError(`${file} has format ${format}, and this avrolve reads up to ${FORMAT}. Upgrade avrolve.`);
  const misfit = (format === 1 ? validateFormat1 : validateFile)(json);
  if (misfit === "") throw damaged("it holds no JSON object.");
  if (misfit !== undefined) throw damaged(`${misfit.slice(1)} is missing or of the wrong kind.`);
  const record = format === 1 ? fromFormat1(json as Format1) : (json as RecordFile);
  const disorder = disorderIn(record);
  if (disorder !== undefined) throw damaged(disorder);
  const { partial, unconfirmed, leftBehind } = record;
  const subjects = record.subjects.map((subject) => ({ ...subject, name: spelledIn(DEFAULT_CONTEXT, subject.name) }));
  return {
    contexts: byName(record.contexts),
    subjects: byName(subjects),
    leftBehind,
    ...(partial && { partial }),
    ...(unconfirmed && { unconfirmed }),
  };
}

export function printRecord({ partial, unconfirmed, contexts, subjects, leftBehind }: Snapshot): string {
  const order = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);
  const sorted = <T extends Context>(items: Iterable<T>): T[] => [...items].sort((a, b) => order(a.name, b.name));
  const record: RecordFile = {
    recordVersion: FORMAT,
    partial,
    unconfirmed,
    contexts: sorted(contexts.values()),
    subjects: sorted(subjects.values()).map(({ versions, ...subject }) => ({ ...subject, versions })),
    leftBehind: leftBehind.toSorted((a, b) => order(a.subject, b.subject) || (a.version ?? 0) - (b.version ?? 0)),
  };
  return `${JSON.stringify(record, null, 2)}\n`;
}
