import { isBinary, refuseBinary } from "../../schema/binary-file.js";
import { notText, type SchemaError } from "../../schema/error.js";
import { type Json, parseJson } from "../../schema/json.js";
import type { Source } from "./disk.js";

export type Encoding = "utf-8" | "utf-16le" | "utf-16be";

/** JSON starts with an ASCII character, so a zero in the first two bytes gives UTF-16 away without a byte order mark. */
export function encodingOf([first, second]: Uint8Array): Encoding {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return "utf-16be";
  return "utf-8";
}

export function isUtf32(bytes: Uint8Array): boolean {
  return bytes.length >= 4 && ((bytes[0] === 0 && bytes[1] === 0) || (bytes[2] === 0 && bytes[3] === 0));
}

function encode(text: string, encoding: Encoding): Buffer {
  if (encoding === "utf-8") return Buffer.from(text);
  return encoding === "utf-16le" ? Buffer.from(text, "utf16le") : Buffer.from(text, "utf16le").swap16();
}

function undecodable(bytes: Uint8Array, encoding: Encoding, file: string): SchemaError {
  const decode = (part: Uint8Array, stream: boolean): string =>
    new TextDecoder(encoding, { ignoreBOM: true }).decode(part, { stream });
  const repaired = encode(decode(bytes, false), encoding);
  const differsAt = bytes.findIndex((byte, index) => byte !== repaired[index]);
  const lines = decode(bytes.subarray(0, differsAt), true)
    .replace(/^\ufeff+/, "")
    .split(/\r\n?|\n/);
  const location = { file, line: lines.length, column: lines.at(-1)!.length + 1 };
  const cause = encoding === "utf-8" ? "It may have been saved as Windows-1252 or Latin-1." : "It may be cut short.";
  return notText({ location }, `The file is not valid ${encoding.toUpperCase()} here. ${cause}`, "Save it as UTF-8.");
}

/** Keeps a byte order mark, so that `encodeLike` gives the same bytes back. Throws a SchemaError. */
export function decodeText(bytes: Uint8Array, file: string): string {
  if (isUtf32(bytes)) {
    const start = { location: { file, line: 1, column: 1 } };
    throw notText(start, "The file is UTF-32, or not text at all.", "Save it as UTF-8.");
  }
  const encoding = encodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw undecodable(bytes, encoding, file);
  }
}

export function encodeLike(original: Uint8Array, text: string): Uint8Array {
  return encode(text, encodingOf(original));
}

/** Throws a SchemaError. */
export function decodeJson(bytes: Uint8Array, file: string): Json {
  if (!isUtf32(bytes)) refuseBinary(bytes, file);
  return parseJson(decodeText(bytes, file), file);
}

/** For showing a file: undefined where it is missing or is not text. */
export function readText(source: Source, file: string): string | undefined {
  const bytes = source.read(file);
  return bytes && !isUtf32(bytes) && !isBinary(bytes) ? new TextDecoder(encodingOf(bytes)).decode(bytes) : undefined;
}
