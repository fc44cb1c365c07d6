import { type Codec, compileCodec, type SchemaSource, targetOf } from "../../codec/compile.js";
import { mappingFor } from "../../codec/converters.js";
import type { Schema } from "../../schema/model.js";
import { formOf } from "../../values/form.js";
import { plainFormOf } from "../../values/logical.js";
import { cachedBySchema } from "../../values/schema-cache.js";
import { encodeError, type ValueOptions } from "../../wire/codec.js";
import { convertedAt } from "../../wire/converters.js";
import { describe, Fault, kindAndSize } from "../../wire/fault.js";
import type { Protocol } from "../../wire/protocol.js";
import { DEFAULT_MAX_DEPTH } from "../../wire/reader.js";
import { specifiedLeafForm } from "./avro-encoding.js";
import { advance, jsonError } from "./error.js";
import { PIECE_LENGTH, piecePrinter, type Text, wholeText } from "./pieces.js";
import { jsonPrinters, TOO_LONG } from "./print.js";
import { jsonReader, type ReadOptions } from "./read.js";
import { END, Scanner } from "./scanner.js";

/** A longer text is made in pieces, which is slower. */
const MAX_WHOLE_LENGTH = 4 * PIECE_LENGTH;

export interface JsonOptions extends ReadOptions {
  /** Default "plain", which is what a person would write. "avro" is the JSON encoding of Avro's specification. */
  json?: "plain" | "avro" | undefined;
}

/**
 * Gives the options for values that only pass between Avro and JSON. With them, a time beyond a Date's range is no
 * error. The specification's JSON has the underlying types, so nothing in it is converted.
 */
export function optionsForJson(logicalTypes: "convert" | "raw", json: JsonOptions["json"] = "plain"): ValueOptions {
  return { logicalTypes: json === "avro" ? "raw" : logicalTypes, exactTimes: true, copyBytes: false };
}

export interface JsonCodec<T = unknown> {
  readonly schema: Schema;
  /** One line of JSON. Throws an EncodeError. */
  readonly print: (value: T) => string;
  /**
   * Prints as `print` does, in memory that does not grow with the text. The value must not change until the last piece
   * is taken.
   */
  readonly text: (value: T) => Text;
  /** Throws a JsonError. What it returns can be encoded. */
  readonly parse: (text: string) => T;
  /** Reads the value at the scanner's position. Throws a Fault. */
  readonly read: (scanner: Scanner) => T;
}

/** Avro's JSON is read with its writer's schema, as binary is, so a protocol's is that of its current version. */
function throughCurrent(values: Codec, current: Codec, { schema, print, text, parse, read }: JsonCodec): JsonCodec {
  const valueOf = (parsed: unknown): unknown => values.decode(Uint8Array.from(current.encode(parsed)));
  return {
    schema,
    print: (value) => print(current.decode(values.encode(value))),
    text: (value) => text(current.decode(values.encode(value))),
    parse: (json) => valueOf(parse(json)),
    read: (scanner) => valueOf(read(scanner)),
  };
}

/** `toJson` and `fromJson` with the work on the schema done once. */
export function compileJson<T, Init>(protocol: Protocol<T, Init>, options?: JsonOptions): JsonCodec<T>;
export function compileJson<T = unknown>(schema: SchemaSource, options?: JsonOptions): JsonCodec<T>;
export function compileJson(
  source: SchemaSource,
  { json = "plain", onDropped, ...given }: JsonOptions = {},
): JsonCodec {
  if (!["plain", "avro"].includes(json))
    throw new TypeError(`The option json is "plain" or "avro", not ${describe(json)}.`);
  const { schema, written, name, options } = targetOf(source, given, ["json"], "schema");
  if (json === "avro" && schema !== written) {
    const values = compileCodec(source as Protocol<unknown>, given);
    return throughCurrent(values, compileCodec(written, options), compileJson(written, { ...options, json }));
  }
  const maxDepth = options.maxDepth ?? DEFAULT_MAX_DEPTH;
  const isPlain = json === "plain";
  const form = isPlain ? plainFormOf(schema, options) : formOf(schema, options, specifiedLeafForm);
  const mapping = mappingFor(schema, options);
  const printerOf = jsonPrinters(isPlain);
  const [printRoot, piecesOf] = [printerOf(form), piecePrinter(form, printerOf, isPlain)];
  const readRoot = jsonReader(form, isPlain, { ...options, onDropped });

  const printer =
    <Long>(ofPieces: (pieces: Iterable<string>) => Long) =>
    (given: unknown): string | Long => {
      try {
        const value = mapping ? mapping.toAvro(given) : given;
        try {
          return printRoot(value, maxDepth, MAX_WHOLE_LENGTH);
        } catch (error) {
          if (error !== TOO_LONG) throw error;
          return ofPieces(piecesOf(value, maxDepth));
        }
      } catch (error) {
        throw encodeError(name, error);
      }
    };
  const print = printer(wholeText);
  const text = printer(function* (pieces) {
    try {
      yield* pieces;
    } catch (error) {
      throw encodeError(name, error);
    }
  });
  const read = (scanner: Scanner): unknown => {
    try {
      scanner.peek();
      scanner.weight = 0;
      const start = scanner.pos;
      const value = readRoot(scanner, maxDepth);
      return mapping ? convertedAt(mapping, value, start) : value;
    } catch (error) {
      if ((error as Error).name !== "RangeError") throw error;
      throw new Fault(
        `the value is too large or nested too deeply (${(error as Error).message})`,
        scanner.pos,
        "LIMIT_EXCEEDED",
      );
    }
  };
  const parse = (text: string): unknown => {
    if (typeof text !== "string")
      throw new TypeError(
        `fromJson takes JSON text, not ${kindAndSize(text)}. For what is already parsed, use fromPlain.`,
      );
    const scanner = new Scanner(text);
    try {
      scanner.take("\ufeff");
      const value = read(scanner);
      if (scanner.peek() !== END) throw scanner.unexpected("nothing after the value");
      return value;
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      throw jsonError(error, advance({ line: 1, column: 1 }, text, 0, Number(error.found)));
    }
  };
  return { schema, print, text, parse, read };
}

const cachedJson = /* @__PURE__ */ cachedBySchema<JsonOptions, JsonCodec>(compileJson);

/** A value as one line of JSON, from which `fromJson` gives the same value back. Throws an EncodeError. */
export function toJson<T, Init>(protocol: Protocol<T, Init>, value: NoInfer<T>, options?: JsonOptions): string;
export function toJson(schema: Schema | string, value: unknown, options?: JsonOptions): string;
export function toJson(source: SchemaSource, value: unknown, options?: JsonOptions): string {
  return cachedJson(source, options).print(value);
}

/** The value that JSON text stands for. An absent field takes its default. Throws a JsonError. */
export function fromJson<T, Init>(protocol: Protocol<T, Init>, text: string, options?: JsonOptions): T;
export function fromJson(schema: Schema | string, text: string, options?: JsonOptions): unknown;
export function fromJson(source: SchemaSource, text: string, options?: JsonOptions): unknown {
  return cachedJson(source, options).parse(text);
}
