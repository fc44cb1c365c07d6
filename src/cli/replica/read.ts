// The `get` and `dump` commands.
import { compileCodec } from "../../codec/compile.js";
import { compileJson, optionsForJson } from "../../data/json/codec.js";
import { startOf, type Text } from "../../data/json/pieces.js";
import {
  openRawReplica,
  type RawReplica,
  type ReplicaSnapshot,
  type StoredRecord,
  StreamError,
} from "../../stream/index.js";
import { UsageError } from "../../tree/usage-error.js";
import type { ValueOptions } from "../../wire/codec.js";
import { DataError } from "../../wire/errors.js";
import { messageOf, STORE_ADVICE } from "../advice.js";
import { linesOf, writeOutput } from "../data/output.js";
import { Failure } from "../failure.js";
import { keysFor } from "../store/keys.js";
import { withStreamFailures } from "../stream/logs.js";
import type { ArgumentsOf } from "../usage/command.js";
import { decodedBytesFrom } from "../values.js";
import type { dumpCommand, getCommand } from "./commands.js";

type GetArguments = ArgumentsOf<typeof getCommand>;

type Print = (stored: StoredRecord) => Text;

function canPrint(print: Print, stored: StoredRecord): boolean {
  try {
    print(stored);
    return true;
  } catch (error) {
    if (error instanceof DataError) return false;
    throw error;
  }
}

function keyPrinter({ keySchema }: ReplicaSnapshot, options: ValueOptions): Print {
  const { decode } = compileCodec(keySchema, options);
  const { text } = compileJson(keySchema, options);
  return ({ key }) => text(decode(key));
}

/** Prints values as the store's newest value schema has them. */
function valuePrinter(snapshot: ReplicaSnapshot, options: ValueOptions): Print {
  const decode = snapshot.valueDecoder(snapshot.valueSchema, options);
  const { text } = compileJson(snapshot.valueSchema, options);
  return (stored) => text(decode(stored));
}

/** A record that cannot be printed exits with 2, since 1 says that it is absent. */
function explainingFailures(printer: typeof valuePrinter, snapshot: ReplicaSnapshot, options: ValueOptions): Print {
  const raw: ValueOptions = { ...options, logicalTypes: "raw" };
  const print = printer(snapshot, options);
  return (stored) => {
    try {
      return print(stored);
    } catch (error) {
      if (!(error instanceof DataError)) throw error;
      const printKey = keyPrinter(snapshot, options);
      const key = startOf((canPrint(printKey, stored) ? printKey : keyPrinter(snapshot, raw))(stored));
      const problem = messageOf(error, STORE_ADVICE);
      const lacksAdvice = error.option !== "logicalTypes" && canPrint(printer(snapshot, raw), stored);
      const where = `${snapshot.storeName} v${snapshot.storeVersion} has the key ${key}`;
      const advice = lacksAdvice ? `; ${STORE_ADVICE.logicalTypes}` : "";
      throw new UsageError(`UNREADABLE_RECORD: ${where}, but its record cannot be printed. ${problem}${advice}`);
    }
  };
}

function printersOf(
  snapshot: ReplicaSnapshot,
  flags: Pick<GetArguments, "logicalTypes" | "maxDecodedBytes">,
): { readonly key: Print; readonly value: Print } {
  const options = { ...optionsForJson(flags.logicalTypes), ...decodedBytesFrom(flags.maxDecodedBytes) };
  return {
    key: explainingFailures(keyPrinter, snapshot, options),
    value: explainingFailures(valuePrinter, snapshot, options),
  };
}

function withReplica(
  argv: { data: string; name: string },
  work: (replica: RawReplica) => Promise<void>,
): Promise<void> {
  return withStreamFailures(async () => {
    let replica: RawReplica | undefined;
    try {
      replica = await openRawReplica(argv.data, argv.name);
      await work(replica);
    } catch (error) {
      // Exit 1 says that the record is absent, which this folder cannot know.
      const isUnknown = error instanceof StreamError && ["NO_SUCH_STORE", "PARTITION_NOT_HELD"].includes(error.code);
      throw isUnknown ? new UsageError(`${error.code}: ${error.message}`) : error;
    } finally {
      await replica?.close();
    }
  });
}

export async function runGet(argv: GetArguments): Promise<void> {
  const text = argv.key;
  const { logicalTypes } = argv;
  // A user who is told to add --logical-types raw can keep the key as it was typed.
  const modes = [...new Set([logicalTypes, "convert"] as const)];
  await withReplica(argv, async (replica) => {
    const { json, storeVersion } = await replica.read((snapshot) => {
      const { keySchema, storeVersion } = snapshot;
      for (const key of keysFor(text, keySchema, modes)) {
        const stored = snapshot.get(key);
        if (stored) return { json: printersOf(snapshot, argv).value(stored), storeVersion };
      }
      return { storeVersion };
    });
    if (json === undefined) throw new Failure(`${argv.name} v${storeVersion} has no key ${JSON.stringify(text)}.`);
    await writeOutput(
      undefined,
      linesOf([json], (text) => text),
    );
  });
}

function* piecesOf(...texts: readonly Text[]): Iterable<string> {
  for (const text of texts) yield* typeof text === "string" ? [text] : text;
}

function entryOf(key: Text, value: Text): Text {
  if (typeof key === "string" && typeof value === "string") return `{"key":${key},"value":${value}}`;
  return piecesOf('{"key":', key, ',"value":', value, "}");
}

export function runDump(argv: ArgumentsOf<typeof dumpCommand>): Promise<void> {
  return withReplica(argv, async (replica) => {
    const { snapshot, release } = await replica.pin();
    try {
      const print = printersOf(snapshot, argv);
      const records = snapshot.records({ partial: argv.partial });
      await writeOutput(
        undefined,
        linesOf(records, argv.values ? print.value : (stored) => entryOf(print.key(stored), print.value(stored))),
      );
    } finally {
      release();
    }
  });
}
