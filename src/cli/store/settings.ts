// The `store create` and `store update` commands.
import type { Finding } from "../../compat/finding.js";
import { headerOfFile } from "../../data/container/read.js";
import { readSchemaJson, schemaOfFile } from "../../data/input/schema-file.js";
import { SchemaError } from "../../schema/error.js";
import type { Schema } from "../../schema/model.js";
import { parseSchema } from "../../schema/parse/parse.js";
import { schemaText } from "../../schema/print.js";
import {
  createStore,
  type Log,
  LogError,
  readStore,
  type StoreStatus,
  StreamError,
  updateStore,
  type UpdateStoreOptions,
} from "../../stream/index.js";
import { disk } from "../../tree/files/disk.js";
import { findingOf } from "../../tree/load/schema-files.js";
import { UsageError } from "../../tree/usage-error.js";
import { DecodeError } from "../../wire/errors.js";
import { STORE_ADVICE } from "../advice.js";
import { Failure, tellFindings } from "../failure.js";
import { print, tell } from "../print.js";
import { withLog, withLogsAt } from "../stream/logs.js";
import { adminOptionsFrom, millisFrom, numberFrom } from "../stream/values.js";
import type { ArgumentsOf } from "../usage/command.js";
import type { storeCreateCommand, storeUpdateCommand } from "./commands.js";
import { settingsLine } from "./wording.js";

type UpdateArguments = ArgumentsOf<typeof storeUpdateCommand>;
type ChangeArguments = Omit<UpdateArguments, "acceptChanges" | "removeSource"> &
  Partial<Pick<UpdateArguments, "removeSource">>;

const ADVICE: Readonly<Record<string, string>> = {
  hybrid: "Leave out --rewind",
  maxShrinkPercent: "Leave out --max-shrink",
  batchPushRecordCountVerificationEnabled: "Pass --no-verify-counts",
};

function tellSchemaFindings(name: string, versions: number, findings: readonly Finding[]): void {
  tellFindings({ source: disk, protocols: [{ name, versions: { length: versions } }] }, findings);
  if (!findings.some(({ rule }) => rule === "default-without-value" || rule === "default-unfit")) return;
  tell(
    `A store has no value options. Its commands take any time. For a default of another type, ${STORE_ADVICE.logicalTypes} to push, write, get and dump.`,
  );
}

/** A container stands for its header's schema. That was read leniently, and a store's readers parse strictly. */
async function readSchema(file: string): Promise<Schema> {
  try {
    const header = await headerOfFile(file);
    if (header) return parseSchema(schemaText(header.schema), { file: `${file} (schema)` });
    return schemaOfFile(file, readSchemaJson(file));
  } catch (error) {
    if (error instanceof DecodeError) throw new Failure(error.message);
    if (!(error instanceof SchemaError)) throw error;
    const findings = error.problems.map((problem) => findingOf(problem));
    tellFindings({ source: disk, protocols: [] }, findings);
    throw new Failure(`${file} is not a valid schema. Nothing was changed.`);
  }
}

function maxAgeFrom(text: string | undefined): number | null | undefined {
  if (text === undefined) return undefined;
  return text === "never" ? null : millisFrom("producer-max-age", text);
}

function shrinkFrom(text: string | undefined): number | null | undefined {
  if (text === undefined) return undefined;
  if (text === "off") return null;
  if (/^\d+(\.\d+)?%$/.test(text)) return parseFloat(text);
  throw new UsageError(`--max-shrink is a percentage, as in 20%, or off, not ${JSON.stringify(text)}.`);
}

function hybridFrom(argv: ChangeArguments): UpdateStoreOptions["hybrid"] {
  const { rewind, source, removeSource, snapshots, snapshotBytes } = argv;
  const hasOthers = [source, removeSource, snapshots, snapshotBytes].some((option) => option !== undefined);
  if (rewind === undefined && !hasOthers) return undefined;
  if (rewind === "off" && hasOthers) throw new UsageError("With --rewind off, a store has no sources or snapshots.");
  if (rewind === "off") return null;
  return {
    rewindMillis: rewind === undefined ? undefined : millisFrom("rewind", rewind),
    snapshotsEnabled: snapshots,
    snapshotIntervalBytes: numberFrom("snapshot-bytes", snapshotBytes),
  };
}

function withSources<T>(argv: ChangeArguments, work: (options: UpdateStoreOptions) => Promise<T>): Promise<T> {
  const { source, discardOldWrites } = argv;
  return withLogsAt(source ?? [], { create: true }, (logs) => work({ sources: source && logs, discardOldWrites }));
}

async function changesFrom(argv: ChangeArguments): Promise<UpdateStoreOptions> {
  return {
    partitions: numberFrom("partitions", argv.partitions),
    batchPushRecordCountVerificationEnabled: argv.verifyCounts,
    retainedVersionCount: numberFrom("retain", argv.retain),
    maxMessageBytes: numberFrom("max-message-bytes", argv.maxMessageBytes),
    producerMaxAgeMillis: maxAgeFrom(argv.producerMaxAge),
    maxShrinkPercent: shrinkFrom(argv.maxShrink),
    hybrid: hybridFrom(argv),
    schema: argv.schema === undefined ? undefined : await readSchema(argv.schema),
  };
}

function idOfLogAt(location: string): Promise<string> {
  return withLogsAt([location], {}, ([log]) => log!.id()).catch((error: unknown) => {
    if (!(error instanceof LogError)) throw error;
    throw new UsageError(
      `${error.message}\nFor a source that is gone, give its id, which store status --format json lists.`,
    );
  });
}

/** Lists the ids of the sources that --remove-source leaves. */
async function sourcesLeft(
  log: Log,
  { name, hybrid }: StoreStatus,
  { removeSource: removed, source }: UpdateArguments,
): Promise<string[]> {
  const left = new Set(hybrid?.sourceLogIds.length === 0 ? [await log.id()] : hybrid?.sourceLogIds);
  for (const given of new Set(removed)) {
    const id = left.has(given) ? given : await idOfLogAt(given);
    if (!left.delete(id)) throw new UsageError(`${given} is no source of ${name}. Nothing was changed.`);
  }
  if (left.size > 0 || source) return [...left];
  throw new UsageError(`${name} would have no source left. To end its real-time writes, pass --rewind off.`);
}

/** Rewords the library's advice so that it names the flag to change. */
function withFlagAdvice(error: unknown): never {
  if (!(error instanceof StreamError) || error.code !== "ADMIN_VERSION_TOO_OLD" || !("setting" in error)) throw error;
  const advice = ADVICE[String(error.setting)];
  throw advice ? new StreamError(error.code, error.message.replace("Leave that unset", advice)) : error;
}

export async function runCreate(argv: ArgumentsOf<typeof storeCreateCommand>): Promise<void> {
  const { schema, partitions, ...settings } = await changesFrom(argv);
  const options = { ...adminOptionsFrom(argv), schema: schema!, partitions: partitions! };
  const create = async (log: Log): Promise<void> => {
    const store = await withSources(argv, (sources) =>
      createStore(log, argv.name, { ...settings, ...sources, ...options }).catch(withFlagAdvice),
    );
    print(`Created ${store.name} in ${log.name}: ${settingsLine(store)}.`);
    print(`Next: avrolve push ${store.name} FILE --key FIELD`);
  };
  await withLog(argv.log, create, { create: true });
}

export async function runUpdate(argv: UpdateArguments): Promise<void> {
  const changes = await changesFrom(argv);
  if (Object.values(changes).every((change) => change === undefined)) {
    throw new UsageError("Name what to change. See avrolve store update --help.");
  }
  const options = { ...adminOptionsFrom(argv), acceptChanges: argv.acceptChanges };
  await withLog(argv.log, async (log) => {
    const { name, removeSource } = argv;
    const old = await readStore(log, name);
    const before = old.valueSchemas.length;
    const hybrid = removeSource
      ? { ...changes.hybrid, sourceLogIds: await sourcesLeft(log, old, argv) }
      : changes.hybrid;
    const updating = withSources(argv, (sources) =>
      updateStore(log, name, { ...changes, hybrid, ...sources, ...options }),
    );
    const findings = await updating.catch((error: unknown) => {
      if (!(error instanceof StreamError) || !("findings" in error)) throw error;
      tellSchemaFindings(name, before + 1, error.findings as Finding[]);
      throw new StreamError(error.code, `${name} cannot take this schema. Nothing was changed.`);
    });
    const store = await readStore(log, name);
    const newest = store.valueSchemas.length;
    if (findings.length > 0) tellSchemaFindings(name, newest, findings);
    if (changes.schema) print(`${newest > before ? "Added" : "There is no change from"} value schema ${newest}.`);
    print(`${name} now has ${settingsLine(store)}.`);
    if (argv.rewind !== undefined || argv.source) print("The rewind time and the sources apply from the next push.");
    if (old.hybrid && argv.rewind === "off") {
      tell(
        "warning: The next push replays no real-time writes, so put those in its input. The sources are forgotten too.",
      );
    }
    if (removeSource)
      tell("warning: The next push replays none of a removed source's writes, so put those in its input.");
  });
}
