// The Kafka headers that messages in avrolve's own format may carry.
import { KafkaMessageEnvelope } from "../../generated/KafkaMessageEnvelope.js";
import { copyOf } from "../../wire/native.js";
import { MessageError, type Place } from "../errors.js";
import type { Header } from "../log/log.js";
import { shortSchema } from "../versions.js";

const ENVELOPE_SCHEMA = "vtp";
const RECORD_COUNT = "prc";
const SOURCE_TOPIC = "sti";

let cachedSchemaHeader: Header | undefined;

function valuesOf(headers: readonly Header[], name: string): Uint8Array[] {
  return headers.flatMap(([found, value]) => (found === name && value ? [value] : []));
}

/** Makes the header that carries the envelope's schema, with which an older reader decodes a newer envelope. */
export function envelopeSchemaHeader(): Header {
  return (cachedSchemaHeader ??= [ENVELOPE_SCHEMA, copyOf(Buffer.from(shortSchema(KafkaMessageEnvelope)))]);
}

export function envelopeSchemaIn(headers: readonly Header[]): string | undefined {
  const [bytes] = valuesOf(headers, ENVELOPE_SCHEMA);
  return bytes && Buffer.from(bytes).toString();
}

/** Makes the header with which the end of a push states how many records its partition should have. */
export function recordCountHeader(count: bigint): Header {
  const bytes = Buffer.alloc(8);
  bytes.writeBigInt64BE(count);
  return [RECORD_COUNT, bytes];
}

/** Returns the record count that the end of a push states, or undefined if its writer was too old to send one. */
export function recordCountIn(headers: readonly Header[], place: Place): bigint | undefined {
  const malformed = (problem: string): MessageError =>
    new MessageError("MALFORMED_RECORD_COUNT", place, `the ${RECORD_COUNT} header of the end of the push ${problem}.`);
  const [bytes, second] = valuesOf(headers, RECORD_COUNT);
  if (!bytes) return undefined;
  if (second) throw malformed("is there twice");
  if (bytes.length !== 8) throw malformed(`has ${bytes.length} bytes, not 8`);
  const count = Buffer.from(bytes).readBigInt64BE();
  if (count < 0n) throw malformed(`is negative: ${count}`);
  return count;
}

/** Makes the header that says which real-time topic, by id, a leader's position in a source refers to. */
export function sourceTopicHeader(topicId: string): Header {
  return [SOURCE_TOPIC, Buffer.from(topicId)];
}

export function sourceTopicIn(headers: readonly Header[]): string | undefined {
  const [bytes] = valuesOf(headers, SOURCE_TOPIC);
  return bytes && Buffer.from(bytes).toString();
}
