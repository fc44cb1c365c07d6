// The `tail` command.
import { isUtf8 } from "node:buffer";
import { once } from "node:events";
import { PassThrough } from "node:stream";
import { compileCodec } from "../../codec/compile.js";
import { compileJson, optionsForJson } from "../../data/json/codec.js";
import type { Text } from "../../data/json/pieces.js";
import { RegistryError } from "../../registry/client/index.js";
import type { Schema } from "../../schema/model.js";
import * as stream from "../../stream/index.js";
import { UsageError } from "../../tree/usage-error.js";
import type { ValueOptions } from "../../wire/codec.js";
import { writeOutput } from "../data/output.js";
import { tell } from "../print.js";
import { clientAt } from "../registry/connect.js";
import { untilSignal } from "../signals.js";
import type { ArgumentsOf } from "../usage/command.js";
import { decodedBytesFrom, namedRegistry, wholeNumberFrom } from "../values.js";
import type { tailCommand } from "./commands.js";
import { withLog } from "./logs.js";
import { Throttle } from "./monitoring.js";
import { millisFrom, numberFrom } from "./values.js";

type TailArguments = ArgumentsOf<typeof tailCommand>;

type Change = stream.Change<unknown, unknown> | stream.ConfluentChange<unknown, unknown>;
type Options = Omit<stream.ConsumerOptions, "keys">;

const strings = compileCodec<string>('"string"');

/** avrolve's own format does not state a key's schema, so only the default one is known. */
const ENVELOPE_KEYS: stream.KeyCodec<unknown> = {
  encode: strings.encode as (key: unknown) => Uint8Array,
  decode(bytes) {
    try {
      return strings.decode(bytes);
    } catch {
      return { base64: base64Of(bytes) };
    }
  },
};

function startFrom(text: string): Options["from"] {
  if (text === "start" || text === "end") return text;
  if (/^\d+$/.test(text)) return wholeNumberFrom("from", text, 0, Number.MAX_SAFE_INTEGER);
  if (/^[\d.]+ ?(ms|[smhd])$/.test(text)) return new Date(Math.max(0, Date.now() - millisFrom("from", text)));
  if (/^\d{4}-\d\d-\d\d/.test(text) && Date.parse(text) >= 0) return new Date(text);
  const kinds = "start, end, an offset, a time such as 2031-05-04T12:00Z, or an age such as 10m";
  throw new UsageError(`--from is ${kinds}, not ${JSON.stringify(text)}.`);
}

function base64Of(bytes: Uint8Array | null): string | null {
  return bytes && Buffer.from(bytes).toString("base64");
}

/** Shows bytes as text if they are UTF-8, and otherwise as base64. */
function shown(given: unknown): unknown {
  if (Array.isArray(given)) return given.map(shown);
  if (!(given instanceof Uint8Array)) return given;
  return isUtf8(given) ? Buffer.from(given).toString() : { base64: base64Of(given) };
}

/** The members that every line has, after its key and value. */
function placeOf(place: { partition: number; offset: number }, time: Date, headers: object): object {
  const named = Object.entries(headers).map(([name, value]) => [name, shown(value)] as const);
  return { partition: place.partition, offset: place.offset, time, headers: Object.fromEntries(named) };
}

class Lines {
  readonly output = new PassThrough({ encoding: "utf8" });
  private readonly printers = new WeakMap<Schema, (value: unknown) => Text>();
  private readonly options: ValueOptions;

  constructor(options: ValueOptions) {
    this.options = options;
  }

  record(change: Change): void {
    const isConfluent = "headers" in change;
    const place = isConfluent ? placeOf(change, change.timestamp, change.headers) : placeOf(change, change.sentAt, {});
    const key =
      isConfluent && change.keySchema ? this.json(change.keySchema, change.key) : JSON.stringify(shown(change.key));
    const value = change.type === "put" ? this.json(change.schema!, change.value) : "null";
    const texts = ['{"key":', key, ',"value":', value, `,${JSON.stringify(place).slice(1)}\n`];
    if (texts.every((text) => typeof text === "string")) this.output.write(texts.join(""));
    else
      for (const text of texts) for (const piece of typeof text === "string" ? [text] : text) this.output.write(piece);
  }

  /** It has no `value`, so that no script takes it for a tombstone. */
  unreadable(fault: stream.MessageError, { key, value, headers, timestamp }: stream.RawMessage): void {
    const error = { code: fault.code, message: fault.problem, base64: base64Of(value) };
    this.output.write(`${JSON.stringify({ key: shown(key), error, ...placeOf(fault, timestamp, headers) })}\n`);
  }

  private json(schema: Schema, value: unknown): Text {
    if (!this.printers.has(schema)) this.printers.set(schema, compileJson(schema, this.options).text);
    return this.printers.get(schema)!(value);
  }
}

/** Tries Confluent's format if a registry is named, and then avrolve's own, since the topic may be in either. */
async function openEither(log: stream.Log, argv: TailArguments, options: Options): Promise<AsyncIterable<Change>> {
  const url = namedRegistry(argv.registry);
  const isWrongFormat = (error: unknown): boolean =>
    error instanceof stream.StreamError && error.code === "WRONG_FORMAT";
  try {
    if (url !== undefined)
      return await stream.openConsumer(log, argv.topic, null, {
        ...options,
        registry: clientAt(url),
        keys: null,
        ignoreRules: true,
      });
  } catch (error) {
    if (!isWrongFormat(error)) throw error;
  }
  return stream.openConsumer(log, argv.topic, null, { ...options, keys: ENVELOPE_KEYS }).catch((error: unknown) => {
    if (!isWrongFormat(error)) throw error;
    throw new UsageError(`${argv.topic} is in Confluent's format. Pass --registry URL, or set AVROLVE_REGISTRY_URL.`);
  });
}

async function tail(log: stream.Log, argv: TailArguments, stop: AbortSignal): Promise<void> {
  const { follow = true, from = follow ? "end" : "start" } = argv;
  const valueOptions = { ...optionsForJson(argv.logicalTypes), ...decodedBytesFrom(argv.maxDecodedBytes) };
  const [lines, throttle, readerLeft] = [new Lines(valueOptions), new Throttle(), new AbortController()];
  const signal = AbortSignal.any([stop, readerLeft.signal]);
  const consumer = await openEither(log, argv, {
    follow,
    from: startFrom(from),
    partitions: argv.partition?.map((text) => numberFrom("partition", text, 0)!),
    outOfRange: "nearest",
    valueOptions,
    signal,
    onFault(fault, message) {
      if (fault.code === "UNREADABLE_RECORD" || fault.code === "CORRUPT_DATA") lines.unreadable(fault, message);
      else throttle.tell(fault.code, `warning: ${fault.code}: ${fault.message}`);
    },
    onEvent(event) {
      if (event.type === "retry") throttle.tell(event.type, `Waiting for the registry. ${event.error.message}`);
      if (event.type === "outOfRange")
        tell(`warning: Partition ${event.partition} has no offset ${event.from}, so it is read from ${event.to}.`);
    },
  });
  if (follow && from === "end") tell(`Waiting for new records in ${argv.topic}. For earlier ones, pass --from start.`);
  const written = writeOutput(undefined, lines.output).finally(() => {
    readerLeft.abort();
  });
  try {
    for await (const change of consumer) {
      lines.record(change);
      if (lines.output.writableNeedDrain) await once(lines.output, "drain", { signal }).catch(() => undefined);
    }
  } finally {
    lines.output.end();
    await written;
    throttle.close();
  }
}

export async function runTail(argv: TailArguments): Promise<void> {
  const received = await untilSignal((signal) =>
    withLog(argv.log, (log) => tail(log, argv, signal)).catch((error: unknown) => {
      throw error instanceof RegistryError || error instanceof TypeError ? new UsageError(error.message) : error;
    }),
  );
  // Exit 0 would say that it had printed all.
  if (received && argv.follow === false) process.kill(process.pid, received);
}
