import { KafkaMessageEnvelope } from "../../generated/KafkaMessageEnvelope.js";
import type { VersionedSchema } from "../../generated/PartitionState.js";
import { isIntact, looksLikeEnvelope } from "../envelope/envelope.js";
import { envelopeSchemaIn } from "../envelope/headers.js";
import { CorruptDataError, MessageError, type Place } from "../errors.js";
import type { LoggedMessage } from "../log/log.js";
import { Versions } from "../versions.js";

/** Verifies and decodes the envelopes of one partition, in whichever version they were written. */
export class EnvelopeDecoder {
  private readonly topic: string;
  private readonly partition: number;
  private readonly versions: Versions<KafkaMessageEnvelope>;

  constructor(topic: string, partition: number, learned: readonly VersionedSchema[]) {
    this.topic = topic;
    this.partition = partition;
    this.versions = new Versions(KafkaMessageEnvelope, learned);
  }

  learned(): VersionedSchema[] {
    return this.versions.learned();
  }

  placeOf({ offset }: LoggedMessage, producer?: string): Place {
    return { topic: this.topic, partition: this.partition, offset, producer };
  }

  /**
   * Decodes a message's envelope. For a damaged message it returns the error, since a reader may skip that. It throws
   * if the message is sound but too new for this build.
   */
  open(message: LoggedMessage): KafkaMessageEnvelope | CorruptDataError {
    const { key, value } = message;
    if (!key?.length || !value || !looksLikeEnvelope(value)) {
      const problem = "the message is not a KafkaMessageEnvelope. Does something else write to this topic?";
      return new CorruptDataError(this.placeOf(message), problem);
    }
    if (!isIntact(key, value)) {
      return new CorruptDataError(this.placeOf(message), "the message does not match its checksum.");
    }
    const version = value[1]!;
    try {
      if (!this.versions.knows(version)) this.learn(message, version);
      return this.versions.deserialize(value);
    } catch (cause) {
      const problem = `this build cannot read the envelope, of version ${version}. Upgrade it. ${(cause as Error).message}`;
      throw new MessageError("UNREADABLE_ENVELOPE", this.placeOf(message), problem, { cause });
    }
  }

  private learn({ headers }: LoggedMessage, version: number): void {
    const schema = envelopeSchemaIn(headers);
    if (schema === undefined) throw new Error("No vtp header has given that version's schema.");
    this.versions.learn({ version, schema });
  }
}
