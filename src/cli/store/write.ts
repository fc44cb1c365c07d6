// The `write` command.
import { compileCodec } from "../../codec/compile.js";
import { optionsForJson } from "../../data/json/codec.js";
import { count } from "../../report/terminal.js";
import { type Log, openStoreWriter, RecordFile, writeRecords, type WriteRecordsOptions } from "../../stream/index.js";
import { UsageError } from "../../tree/usage-error.js";
import { closeInput, inputOf } from "../data/input.js";
import { print, tell } from "../print.js";
import { interruptibly } from "../signals.js";
import { withLogsAt, withStreamFailures } from "../stream/logs.js";
import { numberFrom, readingFrom } from "../stream/values.js";
import type { ArgumentsOf } from "../usage/command.js";
import type { writeCommand } from "./commands.js";
import { keysFor } from "./keys.js";

type WriteArguments = ArgumentsOf<typeof writeCommand>;

async function deleteKeys(
  log: Log,
  argv: WriteArguments,
  texts: string[],
  options: WriteRecordsOptions,
): Promise<string> {
  const valueOptions = optionsForJson(argv.logicalTypes, argv.json);
  const writer = await openStoreWriter(log, argv.name, null, { ...options, valueOptions });
  const { decode } = compileCodec(writer.keySchema, valueOptions);
  const keys = texts.flatMap((text) => keysFor(text, writer.keySchema, [argv.logicalTypes]).map((key) => decode(key)));
  for (const key of keys) await writer.delete(key);
  await writer.close();
  return count(texts.length, "delete");
}

async function putRecords(log: Log, argv: WriteArguments, options: WriteRecordsOptions): Promise<string> {
  const { source, name } = inputOf(argv.file);
  const file = new RecordFile(source, { ...readingFrom(argv, tell), name });
  return count(await writeRecords(log, argv.name, file, options).finally(closeInput), "record");
}

export function runWrite(argv: WriteArguments): Promise<void> {
  const { name, file, source, delete: deleted } = argv;
  if (deleted && file !== undefined) throw new UsageError("Give records or --delete, not both.");
  const valueSchemaVersion = numberFrom("schema-version", argv.schemaVersion);
  const write = async (signal: AbortSignal, log: Log, to = log): Promise<void> => {
    const options = { source: to, valueSchemaVersion };
    const written = await (deleted
      ? deleteKeys(log, argv, deleted, options)
      : putRecords(log, argv, { ...options, signal }));
    print(`Wrote ${written} for ${name} to ${to.name}.`);
  };
  const locations = source === undefined ? [argv.log] : [argv.log, source];
  return interruptibly(
    (signal) => new Error(`The writer was stopped by ${signal}.`),
    (signal) => withStreamFailures(() => withLogsAt(locations, {}, ([log, to]) => write(signal, log!, to))),
  );
}
