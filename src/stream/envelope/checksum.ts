// Each message has its own checksum, so that damage is found before a record is used, and never passes for a duplicate.
import { KafkaMessageEnvelope } from "../../generated/KafkaMessageEnvelope.js";
import { crc32, fromSlab } from "../bytes.js";

/** The envelope's first field, after the magic byte and the version. */
const START = 2;
const END = 6;
const BLANK = new Uint8Array(END - START);

/** More than an envelope and the key's header byte ever add to a key and a value. */
export const ENVELOPE_BYTES = 256;

export type Unsealed = Omit<KafkaMessageEnvelope, "checksum">;

function checksumOf(key: Uint8Array, envelope: Uint8Array): number {
  return crc32(envelope, crc32(key, envelope[1]), END);
}

/** Fills in the checksum of a serialized envelope. */
export function stamp(key: Uint8Array, envelope: Buffer): Buffer {
  envelope.writeUInt32BE(checksumOf(key, envelope), START);
  return envelope;
}

/** Of the bytes that a record or a chunk carries. Undefined for the rare messages, whose size is not known beforehand. */
function contentSize(payload: Unsealed["payload"]): number | undefined {
  if (payload.type === "Put") return payload.value.value.length;
  return payload.type === "Chunk" ? payload.value.content.length : payload.type === "Delete" ? 0 : undefined;
}

export function seal(key: Uint8Array, { producerId, segment, sequence, sentAt, payload, relay }: Unsealed): Buffer {
  const envelope = { checksum: BLANK, producerId, segment, sequence, sentAt, payload, relay };
  const size = contentSize(payload);
  if (size === undefined) return stamp(key, KafkaMessageEnvelope.serialize(envelope));
  // A character of the source's id takes at most three bytes.
  const most = ENVELOPE_BYTES + size + 3 * (relay?.upstream?.logId.length ?? 0);
  const bytes = fromSlab(most, (target, start) => {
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
