// Serializes an envelope with its checksum, and verifies one. Each message has its own checksum, so that damage is
// found before a record is used, and a damaged message is never taken for a duplicate.
import { KafkaMessageEnvelope } from "../../generated/KafkaMessageEnvelope.js";
import { crc32, fromSlab } from "../bytes.js";

/** The checksum is the envelope's first field, after the magic byte and the version. */
const START = 2;
const END = 6;
const BLANK = new Uint8Array(END - START);

/** An upper bound on the bytes that the envelope and the key's header byte add to a key and a value. */
export const ENVELOPE_BYTES = 256;

type Unsealed = Omit<KafkaMessageEnvelope, "checksum">;

/** The checksum covers the envelope's version, the key, and all of the envelope that follows the checksum. */
function checksumOf(key: Uint8Array, envelope: Uint8Array): number {
  return crc32(envelope, crc32(key, envelope[1]), END);
}

/** Writes the checksum into a serialized envelope. */
export function stamp(key: Uint8Array, envelope: Buffer): Buffer {
  envelope.writeUInt32BE(checksumOf(key, envelope), START);
  return envelope;
}

/** Returns how many bytes of a value the payload carries, or undefined for a control message, whose size varies. */
function contentSize(payload: Unsealed["payload"]): number | undefined {
  if (payload.type === "Put") return payload.value.value.length;
  return payload.type === "Chunk" ? payload.value.content.length : payload.type === "Delete" ? 0 : undefined;
}

/** Serializes an envelope, with the checksum of it and of the message's key. */
export function seal(key: Uint8Array, { producerId, segment, sequence, sentAt, payload, relay }: Unsealed): Buffer {
  const envelope = { checksum: BLANK, producerId, segment, sequence, sentAt, payload, relay };
  const size = contentSize(payload);
  if (size === undefined) return stamp(key, KafkaMessageEnvelope.serialize(envelope));
  // Each character of the source log's id takes at most three bytes of UTF-8.
  const maxBytes = ENVELOPE_BYTES + size + 3 * (relay?.upstream?.logId.length ?? 0);
  const bytes = fromSlab(maxBytes, (target, start) => {
    target[start] = KafkaMessageEnvelope.magicByte;
    target[start + 1] = KafkaMessageEnvelope.version;
    return KafkaMessageEnvelope.encodeInto(envelope, target, start + START);
  });
  return stamp(key, bytes);
}

export function looksLikeEnvelope(bytes: Uint8Array): boolean {
  return bytes.length >= END && bytes[0] === KafkaMessageEnvelope.magicByte;
}

export function isIntact(key: Uint8Array, envelope: Uint8Array): boolean {
  let stated = 0;
  for (let at = START; at < END; at++) stated = stated * 256 + envelope[at]!;
  return stated === checksumOf(key, envelope);
}
