// The `encode` command.
import { basename } from "node:path";
import type { BinaryText } from "../../data/binary-text.js";
import { hasContent } from "../../data/container/append.js";
import { readContainerHeader } from "../../data/container/read.js";
import { encodeContainer, writeContainer } from "../../data/container/write.js";
import type { Found, SchemaLookup } from "../../data/input/schemas.js";
import { compileJson } from "../../data/json/codec.js";
import { PIECE_LENGTH, type Text } from "../../data/json/pieces.js";
import { type JsonBatch, readJsonRecords } from "../../data/json/records.js";
import { type Framing, MAX_SCHEMA_ID } from "../../data/messages/frame.js";
import { messageEncoder, type MessageEncoderOptions } from "../../data/messages/index.js";
import { UsageError } from "../../tree/usage-error.js";
import { fromHex } from "../../wire/hex.js";
import { tell } from "../print.js";
import type { ArgumentsOf } from "../usage/command.js";
import { wholeNumberFrom } from "../values.js";
import type { encodeCommand } from "./commands.js";
import { inputOf, reportingBadData } from "./input.js";
import { isContainerName, isTerminal, linesOf, refuseOverwriting, writeFile, writeOutput } from "./output.js";
import { refuseProtocolAsFile, schemasFrom, valueOptionsFrom } from "./schemas.js";

type EncodeArguments = ArgumentsOf<typeof encodeCommand>;

type Batches = AsyncIterable<JsonBatch<unknown>>;

function framingOf(argv: EncodeArguments, { protocol }: Found): Framing | "container" {
  const { framing, codec, append, syncMarker, schemaId, output } = argv;
  const forContainer = codec ? "--codec" : append ? "--append" : syncMarker === undefined ? undefined : "--sync-marker";
  const usual = isContainerName(output) ? "container" : protocol?.magicByte === undefined ? "bare" : "magic";
  const chosen = framing ?? (forContainer ? "container" : schemaId === undefined ? usual : "confluent");
  if (forContainer && chosen !== "container") throw new UsageError(`${forContainer} is for a container alone.`);
  if (schemaId !== undefined && chosen !== "confluent")
    throw new UsageError("--schema-id is for Confluent frames alone.");
  return chosen;
}

function headerOptions(framing: Framing, { schemaId }: EncodeArguments, found: Found): MessageEncoderOptions {
  if (framing === "confluent") {
    if (schemaId === undefined) throw new UsageError("Confluent frames need the schema's id: pass --schema-id N.");
    return { framing, schemaId: wholeNumberFrom("schema-id", schemaId, 0, MAX_SCHEMA_ID) };
  }
  if (framing !== "magic") return { framing };
  const { protocol, version = 0, name } = found;
  if (protocol?.magicByte === undefined) {
    throw new UsageError(
      `${name} has no magic byte. A protocol gets one as magicByte, under settings in avrolve.json.`,
    );
  }
  if (version < 1 || version > 255) throw new UsageError(`${name} does not fit a version byte. Pass --framing bare.`);
  return { framing, magicByte: protocol.magicByte, version };
}

async function* warningIfEmpty(batches: Batches, name: string): Batches {
  let isEmpty = true;
  for await (const batch of batches) {
    isEmpty &&= batch.values.length === 0;
    yield batch;
  }
  if (isEmpty) tell(`warning: ${name} holds no records.`);
}

async function* eachValue(batches: Batches): AsyncGenerator<unknown, void> {
  for await (const { values } of batches) for (const value of values) yield value;
}

function textOf(bytes: Uint8Array, kind: BinaryText): Text {
  // Base64 pads any slice that is not a multiple of three bytes.
  const size = 3 * PIECE_LENGTH;
  const sliceAt = (start: number): string => Buffer.from(bytes.subarray(start, start + size)).toString(kind);
  function* slices(): Iterable<string> {
    for (let start = 0; start < bytes.length; start += size) yield sliceAt(start);
  }
  return bytes.length > size ? slices() : Buffer.from(bytes).toString(kind);
}

function syncMarkerFrom(text: string | undefined): Uint8Array | undefined {
  if (text === undefined) return undefined;
  if (/^[\da-f]{32}$/i.test(text)) return fromHex(text);
  throw new UsageError(`--sync-marker is 32 hex digits, not ${JSON.stringify(text)}.`);
}

/** Returns the container to append to, if --append was given. */
function appendedFile({ append, output, hex, base64 }: EncodeArguments): string | undefined {
  if (!append) return undefined;
  if (output === undefined || output === "-") throw new UsageError("--append needs the container: pass -o FILE.");
  if (hex || base64)
    throw new UsageError("--append is for a binary container, so it cannot go with --hex or --base64.");
  return output;
}

/** If no option names a schema, an append uses the container's own. */
async function schemaFound(schemas: SchemaLookup, appended: string | undefined): Promise<Found> {
  if (schemas.named || appended === undefined || !hasContent(appended)) return schemas.requireNamed();
  return { schema: (await readContainerHeader(appended)).schema, name: basename(appended) };
}

async function encodeAll(argv: EncodeArguments): Promise<void> {
  const appended = appendedFile(argv);
  const schemas = await schemasFrom(argv);
  const found = await schemaFound(schemas, appended);
  const framing = framingOf(argv, found);
  const text = argv.hex ? "hex" : argv.base64 ? "base64" : undefined;
  if (!text && isTerminal(argv.output)) {
    throw new UsageError(
      "Binary is not written to a terminal. Pass -o FILE, --hex or --base64, or redirect the output.",
    );
  }
  if (isContainerName(argv.output) && (text || framing !== "container")) {
    tell(
      `warning: ${argv.output!} is named like a container, but gets ${text ? `${text} text` : `${framing} messages`}.`,
    );
  }
  const { schema } = found;
  const options = valueOptionsFrom(argv, found);
  const containerOptions = { ...options, codec: argv.codec, syncMarker: syncMarkerFrom(argv.syncMarker) };
  const { source, name } = inputOf(argv.file);
  const batches = warningIfEmpty(
    readJsonRecords(source, compileJson(schema, { ...options, json: argv.json }), { name }),
    name,
  );
  const piecesOf = (messages: readonly Uint8Array[]): Iterable<string | Uint8Array> =>
    text ? linesOf(messages, (bytes) => textOf(bytes, text)) : [Buffer.concat(messages)];

  async function* pieces(): AsyncGenerator<string | Uint8Array, void> {
    if (framing === "container") {
      for await (const chunk of encodeContainer(schema, eachValue(batches), containerOptions)) yield* piecesOf([chunk]);
    } else {
      const encodeOne = messageEncoder(schema, { ...options, ...headerOptions(framing, argv, found) });
      for await (const { values } of batches) yield* piecesOf(values.map((value) => encodeOne(value)));
    }
  }
  if (appended === undefined) return writeOutput(argv.output, pieces());
  return writeFile(appended, (signal) =>
    writeContainer(appended, schema, eachValue(batches), { ...containerOptions, append: true, signal }),
  );
}

export function runEncode(argv: EncodeArguments): Promise<void> {
  refuseProtocolAsFile(argv.file, argv);
  // An append loses nothing, so its file may stand for the schema.
  refuseOverwriting(argv.output, [argv.file, ...(argv.append ? [] : (argv.schema ?? []))]);
  return reportingBadData(() => encodeAll(argv));
}
