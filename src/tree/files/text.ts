// The one place where a user's bytes become text. They are UTF-8, unless a byte order mark says UTF-16.
import { type BinaryFormat, binaryFormatOf } from "../../schema/binary-formats.js";
import { notText } from "../../schema/error.js";
import { type Json, parseJson } from "../../schema/json.js";
import type { Source } from "./disk.js";

type Encoding = "utf-8" | "utf-16le" | "utf-16be";

const BYTE_ORDER_MARK = "\ufeff";
const MAX_CHARACTER_BYTES = 4;

function encode(text: string, encoding: Encoding): Buffer {
  if (encoding === "utf-8") return Buffer.from(text);
  return encoding === "utf-16le" ? Buffer.from(text, "utf16le") : Buffer.from(text, "utf16le").swap16();
}

function markedEncoding(bytes: Uint8Array): Encoding | undefined {
  return (["utf-8", "utf-16le", "utf-16be"] as const).find((encoding) =>
    encode(BYTE_ORDER_MARK, encoding).every((byte, index) => byte === bytes[index]),
  );
}

export interface TextProblem {
  /** Completes the sentence "The file is …". */
  readonly what: string;
  readonly fix: string;
  readonly isBinary: boolean;
}

/** Decodes up to the first zero or invalid byte. `rest` has the bytes from there on. */
function decodeValid(bytes: Uint8Array, encoding: Encoding): { text: string; rest: Uint8Array; looksBinary: boolean } {
  const text = new TextDecoder(encoding, { ignoreBOM: true }).decode(bytes);
  let [end, offset] = [0, 0];
  // The decoder gives U+FFFD for invalid bytes, but valid text may hold that character too.
  for (const { 0: character, index } of text.matchAll(/[\0\ufffd]/g)) {
    offset += encode(text.slice(end, index), encoding).length;
    end = index;
    if (character !== "\0" && encode(character, encoding).every((byte, at) => byte === bytes[offset + at])) continue;
    return { text: text.slice(0, end), rest: bytes.subarray(offset), looksBinary: /[\0-\b]/.test(text) };
  }
  return { text, rest: new Uint8Array(), looksBinary: false };
}

function problemOf(format: BinaryFormat | undefined, encoding: Encoding, looksBinary: boolean): TextProblem {
  if (format) return { what: `${format.name}, not text`, fix: format.advice, isBinary: true };
  if (looksBinary) {
    const fix = "If it is UTF-32, or UTF-16 without a byte order mark, save it as UTF-8.";
    return { what: "binary, not text", fix, isBinary: true };
  }
  const cause = encoding === "utf-8" ? "Windows-1252 or Latin-1" : "cut short";
  const what = `not valid ${encoding.toUpperCase()} here. It may be ${cause}`;
  return { what, fix: "Save it as UTF-8.", isBinary: false };
}

/** Decodes bytes as they arrive, and drops the byte order mark. Nothing is guessed, and nothing is repaired. */
export class TextChunks {
  /** Says why the text stops before the input does. */
  problem: TextProblem | undefined;
  private encoding: Encoding | undefined;
  /** The start of a character that the last chunk cut in two. */
  private pending: Uint8Array = new Uint8Array();

  decode(chunk: Uint8Array | undefined, isLast = chunk === undefined): string {
    const bytes = (this.pending = chunk ? Buffer.concat([this.pending, chunk]) : this.pending);
    const isFirst = this.encoding === undefined;
    if (isFirst && !isLast && bytes.length < MAX_CHARACTER_BYTES) return "";
    this.encoding ??= markedEncoding(bytes) ?? "utf-8";
    const { text, rest, looksBinary } = decodeValid(bytes, this.encoding);
    this.pending = rest;
    if (rest.length >= (isLast ? 1 : MAX_CHARACTER_BYTES)) {
      const format = isFirst ? binaryFormatOf(bytes) : undefined;
      this.problem = problemOf(format, this.encoding, looksBinary);
      if (format) return "";
    }
    return isFirst ? text.replace(/^\ufeff+/, "") : text;
  }
}

/** Throws a SchemaError that has the place of the first byte that is not text. */
export function decodeText(bytes: Uint8Array, file: string): string {
  const chunks = new TextChunks();
  const text = chunks.decode(bytes, true);
  if (!chunks.problem) return text;
  const lines = text.split(/\r\n?|\n/);
  const location = { file, line: lines.length, column: lines.at(-1)!.length + 1 };
  throw notText({ location }, `The file is ${chunks.problem.what}.`, chunks.problem.fix);
}

/** Throws a SchemaError. */
export function decodeJson(bytes: Uint8Array, file: string): Json {
  return parseJson(decodeText(bytes, file), file);
}

/** Encodes a file's new text with the encoding and byte order mark that the file had. */
export function encodeLike(original: Uint8Array, text: string): Uint8Array {
  const encoding = markedEncoding(original);
  return encoding ? encode(BYTE_ORDER_MARK + text, encoding) : Buffer.from(text);
}

/** Reads a file to show it in a message, as far as it is valid. Undefined where it is missing or binary. */
export function readText(source: Source, file: string): string | undefined {
  const [bytes, chunks] = [source.read(file), new TextChunks()];
  const text = bytes && chunks.decode(bytes, true);
  return chunks.problem?.isBinary ? undefined : text;
}
