// The headers that tell a reader which schema wrote a message.
import { Fault } from "../../wire/fault.js";
import { fromHex, toHex } from "../../wire/hex.js";
import { uuidBytes, uuidText } from "../../wire/logical/uuid.js";

export const FRAMINGS = ["bare", "magic", "single-object", "confluent"] as const;
export type Framing = (typeof FRAMINGS)[number];

/** What a message's header says. A fingerprint is as `fingerprint(schema, "crc64")` gives it. */
export type Frame =
  | { readonly framing: "bare" }
  | { readonly framing: "magic"; readonly magicByte: number; readonly version: number }
  | { readonly framing: "single-object"; readonly fingerprint: string }
  | { readonly framing: "confluent"; readonly schemaId: number };

/** Confluent's other frame, which names the schema by its guid, is read where a registry is at hand. */
export type AnyFrame = Frame | { readonly framing: "confluent-guid"; readonly guid: string };

/** To a reader, "confluent-guid" means either of Confluent's frames. */
export type AnyFraming = AnyFrame["framing"];

export const HEADER_SIZES: Readonly<Record<AnyFraming, number>> = {
  bare: 0,
  magic: 2,
  "single-object": 10,
  confluent: 5,
  "confluent-guid": 17,
};
export const MAX_SCHEMA_ID = 2 ** 31 - 1;

const MARKERS: Readonly<Record<AnyFraming, readonly number[]>> = {
  bare: [],
  magic: [],
  "single-object": [0xc3, 0x01],
  confluent: [0x00],
  "confluent-guid": [0x01],
};

export function isGuid(text: string): boolean {
  return /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(text);
}

/** The frame that names a schema by a registry's id or guid. */
export function confluentFrame(id: number | string): AnyFrame {
  return typeof id === "number" ? { framing: "confluent", schemaId: id } : { framing: "confluent-guid", guid: id };
}

/** Gives the registry's id or guid that a frame names, or undefined for a frame of another kind. */
export function registryIdOf(frame: AnyFrame): number | string | undefined {
  return frame.framing === "confluent" ? frame.schemaId : frame.framing === "confluent-guid" ? frame.guid : undefined;
}

export function hasMarker(framing: AnyFraming, bytes: Uint8Array): boolean {
  return MARKERS[framing].every((byte, index) => bytes[index] === byte);
}

export function headerOf(frame: AnyFrame): Uint8Array {
  const header = new Uint8Array(HEADER_SIZES[frame.framing]);
  header.set(MARKERS[frame.framing]);
  if (frame.framing === "magic") header.set([frame.magicByte, frame.version]);
  if (frame.framing === "single-object") header.set(fromHex(frame.fingerprint), 2);
  if (frame.framing === "confluent") new DataView(header.buffer).setInt32(1, frame.schemaId);
  if (frame.framing === "confluent-guid") header.set(uuidBytes(frame.guid), 1);
  return header;
}

/** Parses the header of the message that `bytes` start with. Throws a Fault. */
export function frameOf(given: AnyFraming, bytes: Uint8Array): AnyFrame {
  const framing = given === "confluent-guid" && bytes[0] !== 1 ? "confluent" : given;
  const marker = MARKERS[framing].slice(0, bytes.length);
  if (marker.some((byte, index) => bytes[index] !== byte)) {
    const [expected, found] = [Uint8Array.from(MARKERS[framing]), bytes.subarray(0, marker.length)].map(toHex);
    throw new Fault(`a ${framing} header starts with 0x${expected}, not 0x${found}`, 0, "WRONG_HEADER");
  }
  const size = HEADER_SIZES[framing];
  if (bytes.length < size) throw new Fault(`the input ends too soon, within the ${size}-byte header`, 0, "TRUNCATED");
  switch (framing) {
    case "bare":
      return { framing };
    case "magic":
      return { framing, magicByte: bytes[0]!, version: bytes[1]! };
    case "single-object":
      return { framing, fingerprint: toHex(bytes.subarray(2, size)) };
    case "confluent":
      return { framing, schemaId: new DataView(bytes.buffer, bytes.byteOffset).getInt32(1) };
    case "confluent-guid":
      return { framing, guid: uuidText(bytes, 1) };
  }
}

export function describeFrame(frame: AnyFrame): string {
  switch (frame.framing) {
    case "bare":
      return "no header";
    case "magic":
      return `magic byte ${frame.magicByte}, version ${frame.version}`;
    case "single-object":
      return `fingerprint ${frame.fingerprint}`;
    case "confluent":
      return `schema id ${frame.schemaId}`;
    case "confluent-guid":
      return `schema guid ${frame.guid}`;
  }
}
