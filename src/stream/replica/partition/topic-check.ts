// Checks that a hybrid version's topic is still the one that a folder's checkpoints were taken in. A log that was
// restored from a backup keeps every id, but gives out the same offsets again.
import type { KafkaMessageEnvelope } from "../../../generated/KafkaMessageEnvelope.js";
import type { PartitionState } from "../../../generated/PartitionState.js";
import { toHex } from "../../../wire/hex.js";
import { LogError } from "../../errors.js";
import type { Extent } from "../../log/log.js";
import { isAtOrBefore } from "../../read/expired-producers.js";
import { Integrity } from "../../read/integrity.js";
import { scanEnvelopes } from "../../real-time/rewind.js";
import { requireTopic } from "../../topics.js";
import type { VersionContext } from "./context.js";

export function restoredLog(problem: string): LogError {
  return new LogError("LOG_REFUSED", `${problem} If the log was restored from a copy, give it a new folder.`);
}

function hasRead(state: PartitionState, envelope: KafkaMessageEnvelope, expiresProducers: boolean): boolean {
  const last = new Integrity(state).lastOf(toHex(envelope.producerId));
  return last ? isAtOrBefore(envelope, last) : expiresProducers && envelope.sentAt <= (state.newestSentAt ?? 0);
}

/** Throws if the topic lacks a message that a checkpoint has read. `states` must have been read before the call. */
export async function requireSameHistory(
  { topic, parts: { log, version }, producerMaxAgeMillis }: VersionContext,
  states: readonly (PartitionState | undefined)[],
): Promise<void> {
  const loaded = states.flatMap((state) => (state && state.endOfPushOffset !== null ? state : []));
  if (loaded.length === 0) return;
  const extents = await requireTopic(log, topic, "It was deleted, so push again.");
  const spanAt = (partition: number, offset: bigint): [number, Extent][] => {
    const { start, end } = extents[partition] ?? { start: 0, end: 0 };
    return offset >= start && offset < end ? [[partition, { start: Number(offset), end: Number(offset) + 1 }]] : [];
  };
  let diverged = loaded.find(({ partition, position }) => position > (extents[partition]?.end ?? 0));
  const lastRead = new Map(loaded.flatMap(({ partition, position }) => spanAt(partition, position - 1n)));
  await scanEnvelopes(log, topic, lastRead, {}, (partition, _, envelope) => {
    if (!hasRead(states[partition]!, envelope, producerMaxAgeMillis !== undefined)) diverged ??= states[partition];
  });
  if (!diverged) return;

  const { partition, endOfPushOffset } = diverged;
  await scanEnvelopes(log, topic, new Map(spanAt(partition, endOfPushOffset!)), {}, (_, __, { payload }) => {
    if (payload.type === "EndOfPush" && payload.value.pushId === version.pushId)
      throw restoredLog(`The replica has read messages of ${topic}, partition ${partition}, that ${log.name} lacks.`);
  });
  throw new LogError("NO_SUCH_TOPIC", `${topic} in ${log.name} was deleted and made again, so push again.`);
}
