// Confluent's wire format. A schema is named by a zero byte and its id as a big-endian int32, or by a one and its
// 16-byte guid. That stands either before the Avro binary or in a Kafka header. A value of plain bytes has no length.
import { confluentFrame, frameOf, HEADER_SIZES, headerOf, registryIdOf } from "../../../data/messages/frame.js";
import type { Schema } from "../../../schema/model.js";
import { type Encoded, encodeWith } from "../../../wire/codec.js";
import { Fault } from "../../../wire/fault.js";
import { concatBytes } from "../../../wire/native.js";
import { writeBytes } from "../../../wire/scalars.js";

export const ID_SIZE = HEADER_SIZES.confluent;
export const GUID_SIZE = HEADER_SIZES["confluent-guid"];
const FRAME = { name: "a frame", options: {} };

export function prefixOf(id: number | string): Uint8Array {
  return headerOf(confluentFrame(id));
}

/** Turns Avro binary into the payload that follows the frame, by dropping the length of plain bytes. */
export function payloadOf({ type }: Schema, avro: Uint8Array): Uint8Array {
  return type === "bytes" ? avro.subarray(avro.findIndex((byte) => byte < 128) + 1) : avro;
}

export function framer(schema: Schema, prefix: Uint8Array): (avro: Uint8Array) => Encoded {
  return (avro) => concatBytes([prefix, payloadOf(schema, avro)]) as Encoded;
}

/** Turns a payload whose schema is plain bytes into Avro binary, by adding its length. */
export function withLength(payload: Uint8Array): Uint8Array {
  return encodeWith(writeBytes, FRAME, payload, 0);
}

/** Reads the id or guid that the bytes start with, or throws a Fault. */
export function idOf(bytes: Uint8Array): number | string {
  if (bytes[0]! > 1) throw new Fault(`a Confluent frame starts with 0 or 1, not ${bytes[0]}`, 0, "WRONG_HEADER");
  if (bytes.length < (bytes[0] ? GUID_SIZE : ID_SIZE)) {
    throw new Fault(`the input ends within the schema's ${bytes[0] ? "guid" : "id"}`, bytes.length, "TRUNCATED");
  }
  const id = registryIdOf(frameOf("confluent-guid", bytes))!;
  if (typeof id === "number" && id < 0)
    throw new Fault(`the schema id is ${id}, which no registry gives`, 1, "WRONG_HEADER");
  return id;
}

function pairAt(bytes: Uint8Array, index: number): number {
  return (bytes[index]! << 8) | bytes[index + 1]!;
}

function guidKeyOf(bytes: Uint8Array): string {
  // prettier-ignore
  return String.fromCharCode(
    pairAt(bytes, 1), pairAt(bytes, 3), pairAt(bytes, 5), pairAt(bytes, 7),
    pairAt(bytes, 9), pairAt(bytes, 11), pairAt(bytes, 13), pairAt(bytes, 15),
  );
}

/** Quickly makes a cache key for the id or guid that the bytes start with. It is -1 if they start with neither. */
export function cacheKeyOf(bytes: Uint8Array): number | string {
  if (bytes.length < ID_SIZE) return -1;
  if (bytes[0] === 0) return (bytes[1]! << 24) | (bytes[2]! << 16) | (bytes[3]! << 8) | bytes[4]!;
  return bytes[0] === 1 && bytes.length >= GUID_SIZE ? guidKeyOf(bytes) : -1;
}
