// Serializes a consumer's checkpoint, and checks that one belongs to a topic before reading resumes from it.
import { ConsumerCheckpoint, type Landmark } from "../../generated/ConsumerCheckpoint.js";
import { PartitionState } from "../../generated/PartitionState.js";
import { UnknownVersionError } from "../../wire/errors.js";
import { crc32 } from "../bytes.js";
import { StreamError } from "../errors.js";
import { isSameTopic } from "../log/checks.js";
import type { Log, LoggedMessage, Message } from "../log/log.js";
import { type FoundTopic, stillHolds } from "../topics.js";
import { shortSchema, Versions } from "../versions.js";

export interface Checkpoint {
  readonly logId: string;
  readonly topic: string;
  readonly topicId: string;
  readonly states: PartitionState[];
  /** The offset and checksum of the last message read from each partition. They show a topic that was restored. */
  readonly landmarks: Landmark[];
}

/** A checkpoint of format 1 has no topic id. It is accepted if the topic of that name still has its landmarks. */
type StoredCheckpoint = Omit<Checkpoint, "topicId"> & { readonly topicId: string | null };

const valueChecksum = ({ value }: Message): bigint => BigInt(value ? crc32(value) : 0);

export function landmarkOf(partition: number, message: LoggedMessage): Landmark {
  return { partition, offset: BigInt(message.offset), checksum: valueChecksum(message) };
}

/** Computes the checksum as if its own field were zero. That field is a varint after the two bytes of the frame. */
function checksumOf(bytes: Uint8Array): bigint {
  const end = bytes.findIndex((byte, index) => index >= 2 && byte < 0x80) + 1;
  return BigInt(crc32(Buffer.concat([bytes.subarray(0, 2), Uint8Array.of(0), bytes.subarray(end)])));
}

export function sealCheckpoint(saved: ConsumerCheckpoint): Uint8Array {
  const checksum = checksumOf(ConsumerCheckpoint.serialize(saved));
  // Users get a plain Uint8Array, because a Buffer's `slice` does not copy and its JSON has another shape.
  return new Uint8Array(ConsumerCheckpoint.serialize({ ...saved, checksum }));
}

export function writeCheckpoint(checkpoint: StoredCheckpoint): Uint8Array {
  const states = checkpoint.states.map((state) => PartitionState.serialize(state));
  return sealCheckpoint({ ...checkpoint, checksum: 0n, stateSchema: shortSchema(PartitionState), states });
}

function parse(bytes: Uint8Array): StoredCheckpoint {
  const { magicByte, versions: formats } = ConsumerCheckpoint;
  if (bytes[0] === magicByte && bytes[1]! > formats.at(-1)!) {
    const problem = `The checkpoint has format ${bytes[1]!}, but this avrolve reads format ${formats.join(", ")}.`;
    const cause = new UnknownVersionError(ConsumerCheckpoint.name, bytes[1]!, formats);
    throw new StreamError("BAD_CHECKPOINT", `${problem} Upgrade avrolve.`, { cause });
  }
  try {
    const saved = ConsumerCheckpoint.deserialize(bytes);
    if (saved.checksum !== checksumOf(bytes)) throw new Error("It does not match its checksum.");
    const { logId, topic, topicId, stateSchema, states, landmarks } = saved;
    const versions = new Versions(PartitionState, states[0] ? [{ version: states[0][1]!, schema: stateSchema }] : []);
    return { logId, topic, topicId, landmarks, states: states.map((state) => versions.deserialize(state)) };
  } catch (cause) {
    const problem = `The checkpoint is not what a consumer's checkpoint() returned. ${(cause as Error).message}`;
    throw new StreamError("BAD_CHECKPOINT", problem, { cause });
  }
}

/** Parses a checkpoint. It throws BAD_CHECKPOINT if that is damaged, or was not taken on this very topic. */
export async function readCheckpoint(
  bytes: Uint8Array,
  log: Log,
  topic: string,
  found: FoundTopic,
): Promise<Checkpoint> {
  const saved = parse(bytes);
  const refusal = (problem: string): StreamError =>
    new StreamError("BAD_CHECKPOINT", `The checkpoint ${problem}. Check the settings, or start without it.`);
  if (saved.topic !== topic)
    throw refusal(`is for the topic ${JSON.stringify(saved.topic)}, not ${JSON.stringify(topic)}`);
  if (saved.logId !== (await log.id())) throw refusal(`was taken on another log than ${log.name}`);
  if (!isSameTopic(saved.topicId ?? found.id, found.id))
    throw refusal(`was taken on an earlier ${topic}: the topic was made again`);
  if (await stillHolds(log, topic, found, saved.landmarks, valueChecksum)) return { ...saved, topicId: found.id };
  throw refusal(`was taken on messages that ${topic} does not hold: the topic was made again, or restored`);
}

/** Returns the offset at which a consumer with this checkpoint resumes each partition. */
export function positionsIn(bytes: Uint8Array): number[] {
  return parse(bytes).states.map(({ position }) => Number(position));
}

/**
 * Shrinks a checkpoint to the producers that wrote last: `count` that have closed, and as many that have not. A later
 * message from a producer that was left out is reported as a fault.
 */
export function withoutOldProducers(bytes: Uint8Array, count: number): Uint8Array {
  const saved = parse(bytes);
  const states = saved.states.map((state) => {
    const byAge = state.producers.toSorted((a, b) => a.sentAt.getTime() - b.sentAt.getTime());
    const closed = byAge.filter(({ finished }) => finished);
    const open = byAge.filter(({ finished }) => !finished);
    const old = new Set([...closed.slice(0, -count), ...open.slice(0, -count)]);
    return { ...state, producers: state.producers.filter((producer) => !old.has(producer)) };
  });
  return writeCheckpoint({ ...saved, states });
}
