import { encodeContainer } from "../../data/container/write.js";
import { compileJson } from "../../data/json/codec.js";
import { type JsonBatch, readJsonRecords } from "../../data/json/records.js";
import { type Framing, MAX_SCHEMA_ID } from "../../data/messages/frame.js";
import { messageEncoder, type MessageEncoderOptions } from "../../data/messages/index.js";
import { UsageError } from "../../tree/usage-error.js";
import { wholeNumberFrom } from "../numbers.js";
import { tell } from "../print.js";
import { reportingBadData } from "./bad-data.js";
import type { EncodeArguments } from "./commands.js";
import { inputOf } from "./input.js";
import { isContainerName, isTerminal, linesOf, refuseOverwriting, writeOutput } from "./output.js";
import { type Found, refuseProtocolAsFile, Schemas } from "./schemas.js";

type Batches = AsyncIterable<JsonBatch<unknown>>;

function framingOf({ framing, codec, schemaId, output }: EncodeArguments, { protocol }: Found): Framing | "container" {
  const usual = isContainerName(output) ? "container" : protocol?.magicByte === undefined ? "bare" : "magic";
  const chosen = framing ?? (codec ? "container" : schemaId === undefined ? usual : "confluent");
  if (codec && chosen !== "container") throw new UsageError("--codec is for a container alone.");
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

async function* encodedPieces(argv: EncodeArguments): AsyncGenerator<string | Uint8Array, void> {
  const schemas = await Schemas.from(argv);
  const found = schemas.requireNamed();
  const framing = framingOf(argv, found);
  const text = argv.hex ? "hex" : argv.base64 ? "base64" : undefined;
  if (!text && isTerminal(argv.output)) {
    throw new UsageError(
      "Binary is not written to a terminal. Pass -o FILE, --hex or --base64, or redirect the output.",
    );
  }
  const schema = schemas.schemaFor(found);
  const options = schemas.optionsFor(found);
  const { source, name } = inputOf(argv.file);
  const batches = warningIfEmpty(
    readJsonRecords(source, compileJson(schema, { ...options, json: argv.json }), { name }),
    name,
  );
  const piecesOf = (messages: readonly Uint8Array[]): Iterable<string | Uint8Array> =>
    text ? linesOf(messages, (bytes) => Buffer.from(bytes).toString(text)) : [Buffer.concat(messages)];

  if (framing === "container") {
    const chunks = encodeContainer(schema, eachValue(batches), { ...options, codec: argv.codec });
    for await (const chunk of chunks) yield* piecesOf([chunk]);
  } else {
    const encodeOne = messageEncoder(schema, { ...options, ...headerOptions(framing, argv, found) });
    for await (const { values } of batches) yield* piecesOf(values.map((value) => encodeOne(value)));
  }
}

export function encode(argv: EncodeArguments): Promise<void> {
  refuseProtocolAsFile(argv.file, argv);
  refuseOverwriting(argv.output, [argv.file, ...(argv.schema ?? [])]);
  return reportingBadData(() => writeOutput(argv.output, encodedPieces(argv)));
}
