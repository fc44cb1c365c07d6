// The `decode` command.
import { existsSync } from "node:fs";
import { targetOf } from "../../codec/compile.js";
import { bytesOfText, numberedLines } from "../../data/binary-text.js";
import { type OpenContainer, openContainer } from "../../data/container/read.js";
import { detectFraming, peek, UnknownFraming } from "../../data/input/detect.js";
import type { Found, SchemaLookup } from "../../data/input/schemas.js";
import { ShortLines } from "../../data/input/short-lines.js";
import { compileJson } from "../../data/json/codec.js";
import type { Text } from "../../data/json/pieces.js";
import { type AnyFrame, type AnyFraming, describeFrame, registryIdOf } from "../../data/messages/frame.js";
import { type MessageBatch, MessageReader, type Reading, requireWhole } from "../../data/messages/read.js";
import { count, visible } from "../../report/terminal.js";
import { describeType } from "../../schema/describe.js";
import { UsageError } from "../../tree/usage-error.js";
import { decodeError } from "../../wire/codec.js";
import { DataError } from "../../wire/errors.js";
import { Fault } from "../../wire/fault.js";
import { DATA_ADVICE, messageOf } from "../advice.js";
import { Failure } from "../failure.js";
import { tell } from "../print.js";
import type { ArgumentsOf } from "../usage/command.js";
import { blockBytesFrom } from "../values.js";
import type { decodeCommand } from "./commands.js";
import { explainContainer, explainMessages } from "./explain.js";
import { inputOf, type NamedSource, reportingBadData } from "./input.js";
import { linesOf, refuseContainerName, refuseOverwriting, writeOutput } from "./output.js";
import { refuseProtocolAsFile, registryFrom, schemasFrom, valueOptionsFrom } from "./schemas.js";

type DecodeArguments = ArgumentsOf<typeof decodeCommand>;

type Lines = AsyncGenerator<string, void>;

interface Input extends NamedSource {
  /** Only an input in hex or base64 has this. */
  readonly shortLines?: ShortLines;
}

function binaryInputs(argv: DecodeArguments): Input[] {
  const { hex, base64, file: files } = argv;
  const named = (): NamedSource[] => (files.length === 0 ? [inputOf(undefined)] : files.map(inputOf));
  if (!hex && !base64) {
    refuseProtocolAsFile(files[0], argv);
    return named();
  }
  // Neither alphabet has a dot, so a mistyped file name is still reported as one.
  const isText = files.length > 0 && files.every((file) => file !== "-" && !file.includes(".") && !existsSync(file));
  const inputs = isText ? [{ source: Buffer.from(files.join(" ")), name: "the argument" }] : named();
  if (argv.keepGoing) return inputs;
  return inputs.map(({ source, name }) => {
    const shortLines = new ShortLines(name, tell);
    return { source: bytesOfText(source, hex ? "hex" : "base64", name, shortLines.add), name, shortLines };
  });
}

function readingOf(writer: Found, reader: Found, argv: DecodeArguments): Reading {
  const name = reader === writer ? writer.name : `${writer.name} for ${reader.name}`;
  return {
    writer: writer.schema,
    reader: targetOf(reader.schema, valueOptionsFrom(argv, reader)),
    name,
  };
}

function printerOf({ reader }: Reading, { json }: DecodeArguments): (value: unknown) => Text {
  return compileJson(reader.schema, { ...reader.options, json }).text;
}

/** A container has its writer's schema, so one that a flag names can only be the reader's. */
async function* containerLines(
  container: OpenContainer,
  name: string,
  argv: DecodeArguments,
  schemas: SchemaLookup,
): Lines {
  const { schema } = container.header;
  const writer = { schema, name: describeType(schema) };
  const reader = schemas.readerOf(writer) ?? schemas.named ?? writer;
  const reading = readingOf(writer, reader, argv);
  if (argv.explain) {
    yield* explainContainer(container, reading, name);
    return;
  }
  const print = printerOf(reading, argv);
  for await (const { records } of container.blocks(reading.reader.schema, reading.reader.options)) {
    yield* linesOf(records, print);
  }
}

/** Returns a check that refuses or warns when a message's header disagrees with the options. */
function headerCheck({ version }: DecodeArguments, { named }: SchemaLookup): (frame: AnyFrame, writer: Found) => void {
  let first: AnyFrame | undefined;
  return (frame, writer) => {
    if (version !== undefined && writer.version !== named!.version) {
      throw new UsageError(
        `The header says ${writer.name}, and --version says ${named!.name} wrote it. To read it as that, pass --reader ${version}.`,
      );
    }
    if (registryIdOf(frame) === undefined || registryIdOf(frame) === registryIdOf((first ??= frame))) return;
    const earlier = describeFrame(first).replace("schema ", "");
    tell(`warning: ${describeFrame(frame)} is taken for ${writer.name}, as ${earlier} was.`);
  };
}

/** Turns the inputs into lines of JSON, and with --keep-going counts what it has to leave out. */
class Decoding {
  faults = 0;
  private readonly argv: DecodeArguments;
  private readonly schemas: SchemaLookup;
  private readonly printers = new Map<Reading, (value: unknown) => Text>();

  constructor(argv: DecodeArguments, schemas: SchemaLookup) {
    this.argv = argv;
    this.schemas = schemas;
  }

  async *lines(inputs: readonly Input[]): Lines {
    const { explain, keepGoing, hex, base64 } = this.argv;
    for (const input of inputs) {
      if (explain && inputs.length > 1) yield `==> ${visible(input.name)} <==\n`;
      try {
        yield* keepGoing && (hex || base64) ? this.lineByLine(input) : this.inputLines(input);
      } catch (error) {
        this.skipOrThrow(error, `Nothing says where the next record starts, so the rest of ${input.name} is left out.`);
      }
    }
  }

  private async *inputLines({ source, name, shortLines }: Input): Lines {
    const { argv, schemas } = this;
    const maxBlockBytes = blockBytesFrom(argv.maxBlockBytes);
    const { head, whole } = await peek(source);
    const framing = await this.framingOf(head, name);
    if (head.length === 0 && framing !== "container") tell(`warning: ${name} is empty.`);
    if (framing === "container") {
      shortLines?.stop();
      return yield* containerLines(await openContainer(whole, { name, maxBlockBytes }), name, argv, schemas);
    }
    const batches = this.readerOf(framing).batches(whole, argv.explain ? 1 : undefined, argv.keepGoing);
    const watched = shortLines?.watch(batches) ?? batches;
    if (argv.explain) {
      yield* explainMessages(watched, name);
      return;
    }
    for await (const batch of watched) {
      try {
        requireWhole(batch, name);
      } catch (error) {
        if (framing === "bare") throw error;
        this.skipOrThrow(error);
      }
      yield* this.linesOf(batch);
    }
  }

  /** Decodes hex or base64 with one message on each line, so that a bad line can be skipped. */
  private async *lineByLine({ source, name }: Input): Lines {
    const readers = new Map<AnyFraming, MessageReader>();
    let settled: AnyFraming | undefined;
    for await (const [number, line] of numberedLines(source, name)) {
      const place = `line ${number} of ${name}`;
      try {
        const pieces: Uint8Array[] = [];
        for await (const piece of bytesOfText(
          Buffer.from(line),
          this.argv.hex ? "hex" : "base64",
          name,
          undefined,
          number,
        ))
          pieces.push(piece);
        const bytes = Buffer.concat(pieces);
        const framing = settled ?? (await this.framingOf(bytes, place));
        if (framing === "container") throw new UsageError(`${name} holds a container, so leave out --keep-going.`);
        if (!readers.has(framing)) readers.set(framing, this.readerOf(framing));
        const batch = await readers.get(framing)!.batch(bytes, 1);
        const fault = batch.fault ?? (batch.end < bytes.length && new Fault("more bytes follow the value", batch.end));
        if (fault) throw decodeError(place, fault, Number(fault.found));
        settled = framing;
        yield* this.linesOf(batch);
      } catch (error) {
        this.skipOrThrow(error);
      }
    }
  }

  private async framingOf(head: Buffer, name: string): Promise<AnyFraming | "container"> {
    const { argv, schemas } = this;
    const asWritten = async (frame: AnyFrame): Promise<Reading> => {
      const writer = await schemas.writerOf(frame);
      return readingOf(writer, writer, argv);
    };
    if (argv.framing !== undefined || argv.schemaId !== undefined) return argv.framing ?? "bare";
    return detectFraming(head, name, schemas, asWritten, tell).catch((error: unknown) => {
      // The bad message may be the first.
      if (argv.keepGoing && schemas.expectsFrames && error instanceof UnknownFraming) return "confluent";
      throw error;
    });
  }

  private readerOf(framing: AnyFraming): MessageReader {
    const { argv, schemas } = this;
    const checkHeader = headerCheck(argv, schemas);
    return new MessageReader(framing === "confluent" ? "confluent-guid" : framing, async (frame) => {
      const writer = await schemas.writerOf(frame);
      // As with a container, the writer's schema is known, so one that a flag names can only be the reader's.
      if (writer.id !== undefined) return readingOf(writer, schemas.readerOf(writer) ?? schemas.named ?? writer, argv);
      checkHeader(frame, writer);
      return readingOf(writer, schemas.readerOf(writer) ?? writer, argv);
    });
  }

  private linesOf({ reading, values }: MessageBatch): Iterable<string> {
    if (!reading) return [];
    if (!this.printers.has(reading)) this.printers.set(reading, printerOf(reading, this.argv));
    return linesOf(values, this.printers.get(reading)!);
  }

  /** Reports bad data and goes on, if --keep-going was given. Otherwise it throws the error. */
  private skipOrThrow(error: unknown, ...more: string[]): void {
    if (!this.argv.keepGoing || !(error instanceof DataError || error instanceof UnknownFraming)) throw error;
    this.faults++;
    tell(error instanceof DataError ? messageOf(error, DATA_ADVICE) : error.message, ...more);
  }
}

export async function runDecode(argv: DecodeArguments): Promise<void> {
  const registry = await registryFrom(argv.registry, argv.schemaId);
  refuseOverwriting(argv.output, [...argv.file, ...(argv.schema ?? []), argv.reader]);
  refuseContainerName("decode", argv.output);
  if (argv.schemaId !== undefined && (!registry || (argv.framing ?? "bare") !== "bare")) {
    throw new UsageError("--schema-id names the schema of bare values, and needs --registry URL.");
  }
  await reportingBadData(async () => {
    const decoding = new Decoding(argv, await schemasFrom(argv, registry));
    await writeOutput(argv.output, decoding.lines(binaryInputs(argv)));
    if (decoding.faults > 0) throw new Failure(`Went on past ${count(decoding.faults, "fault")}.`);
  });
}
