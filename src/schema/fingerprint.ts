import { sha256 } from "@noble/hashes/sha2.js";
import { toHex } from "../wire/hex.js";
import { isNamed, type NamedSchema, requireSchema, type Schema } from "./model.js";

/** The Parsing Canonical Form: what is left of a schema once everything that does not shape the bytes is removed. */
export function canonicalForm(root: Schema): string {
  requireSchema(root, "canonicalForm");
  const printed = new Set<NamedSchema>();
  const print = (schema: Schema): string => {
    if (isNamed(schema)) {
      if (printed.has(schema)) return `"${schema.fullName}"`;
      printed.add(schema);
    }
    const head = isNamed(schema) ? `{"name":"${schema.fullName}","type":"${schema.type}"` : `{"type":"${schema.type}"`;
    switch (schema.type) {
      case "record":
        return `${head},"fields":[${schema.fields.map(({ name, type }) => `{"name":"${name}","type":${print(type)}}`).join()}]}`;
      case "enum":
        return `${head},"symbols":${JSON.stringify(schema.symbols)}}`;
      case "fixed":
        return `${head},"size":${schema.size}}`;
      case "array":
        return `${head},"items":${print(schema.items)}}`;
      case "map":
        return `${head},"values":${print(schema.values)}}`;
      case "union":
        return `[${schema.branches.map(print).join()}]`;
      default:
        return `"${schema.type}"`;
    }
  };
  return print(root);
}

const EMPTY_HIGH = 0xc15d213a;
const EMPTY_LOW = 0xa4d7a795;
let crcTable: Int32Array | undefined;

/** Each byte's 64-bit entry, low half first. */
function buildCrcTable(): Int32Array {
  const table = new Int32Array(512);
  for (let byte = 0; byte < 256; byte++) {
    let low = byte;
    let high = 0;
    for (let bit = 0; bit < 8; bit++) {
      const mask = -(low & 1);
      low = ((low >>> 1) | (high << 31)) ^ (EMPTY_LOW & mask);
      high = (high >>> 1) ^ (EMPTY_HIGH & mask);
    }
    table.set([low, high], 2 * byte);
  }
  return table;
}

function crc64(bytes: Uint8Array): Uint8Array {
  const table = (crcTable ??= buildCrcTable());
  let low = EMPTY_LOW;
  let high = EMPTY_HIGH;
  for (const byte of bytes) {
    const entry = 2 * ((low ^ byte) & 255);
    low = ((low >>> 8) | (high << 24)) ^ table[entry]!;
    high = (high >>> 8) ^ table[entry + 1]!;
  }
  const result = new DataView(new ArrayBuffer(8));
  result.setInt32(0, low, true);
  result.setInt32(4, high, true);
  return new Uint8Array(result.buffer);
}

const utf8 = new TextEncoder();

export function sha256Hex(text: string): string {
  return toHex(sha256(utf8.encode(text)));
}

/**
 * Gives the fingerprint of the canonical form, as hex. CRC-64 is given as its 8 little-endian bytes, as in
 * single-object encoding.
 */
export function fingerprint(schema: Schema, algorithm: "crc64" | "sha256" = "crc64"): string {
  requireSchema(schema, "fingerprint");
  if (algorithm === "sha256") return sha256Hex(canonicalForm(schema));
  if ((algorithm as string) === "crc64") return toHex(crc64(utf8.encode(canonicalForm(schema))));
  throw new TypeError(`The fingerprint algorithm is "crc64" or "sha256", not ${JSON.stringify(algorithm)}.`);
}
