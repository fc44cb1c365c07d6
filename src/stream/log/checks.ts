// The checks that every kind of log makes, so that all refuse the same things with the same messages.
import { LogError } from "../errors.js";
import type { Extent, Message, TopicSettings } from "./log.js";

const MAX_PARTITIONS = 10_000;
export const MAX_MESSAGE_BYTES = 64 * 2 ** 20;
/** Kafka's zero UUID, which means "no id". Every topic has it on Kafka before 2.8. */
export const NO_TOPIC_ID = "AAAAAAAAAAAAAAAAAAAAAA";

export function messageBytes({ key, value, headers }: Message): number {
  let bytes = (key?.length ?? 0) + (value?.length ?? 0);
  if (headers.length === 0) return bytes;
  for (const header of headers) bytes += Buffer.byteLength(header[0]) + (header[1]?.length ?? 0);
  return bytes;
}

/** Applies Kafka's rule for names to every log, so that any topic can be mirrored to Kafka. */
export function isTopicName(name: string): boolean {
  return /^(?!\.\.?$)[\w.-]{1,249}$/.test(name);
}

export function checkNewTopic(topic: string, { partitions, maxMessageBytes }: TopicSettings): void {
  const refuse = (reason: string): never => {
    throw new LogError("LOG_REFUSED", `Cannot create the topic ${JSON.stringify(topic)}: ${reason}.`);
  };
  const within = (count: number, most: number): boolean => Number.isInteger(count) && count >= 1 && count <= most;
  if (!isTopicName(topic)) refuse("a name is up to 249 ASCII letters, digits, dots, dashes and underscores");
  if (!within(partitions, MAX_PARTITIONS)) refuse(`it can have 1 to ${MAX_PARTITIONS} partitions, not ${partitions}`);
  if (!within(maxMessageBytes, MAX_MESSAGE_BYTES)) {
    refuse(`its largest message can have 1 to ${MAX_MESSAGE_BYTES} bytes, not ${maxMessageBytes}`);
  }
}

export function checkPartition(log: string, topic: string, partition: number, partitions: number): void {
  if (Number.isInteger(partition) && partition >= 0 && partition < partitions) return;
  const message = `The topic ${topic} in ${log} has partitions 0 to ${partitions - 1}, and no partition ${partition}.`;
  throw new LogError("NO_SUCH_TOPIC", message);
}

export function checkPositions(
  log: string,
  topic: string,
  from: ReadonlyMap<number, number>,
  extents: readonly Extent[],
): void {
  for (const [partition, offset] of from) {
    checkPartition(log, topic, partition, extents.length);
    checkPosition(log, topic, partition, offset, extents[partition]!);
  }
}

export function checkPosition(log: string, topic: string, partition: number, offset: number, extent: Extent): void {
  const { start, end } = extent;
  if (Number.isInteger(offset) && offset >= start && offset <= end) return;
  throw new LogError(
    "OFFSET_OUT_OF_RANGE",
    `Partition ${partition} of ${topic} in ${log} runs from offset ${start} to ${end}, so it cannot be read from ` +
      `${offset}. ${offset < start ? "Its messages were removed" : "It has not come so far"}, or the topic was made again.`,
  );
}

export function checkTrim(log: string, topic: string, partition: number, offset: number, { end }: Extent): void {
  if (Number.isInteger(offset) && offset <= end) return;
  const message = `Partition ${partition} of ${topic} in ${log} ends at offset ${end}, so it cannot be trimmed to ${offset}.`;
  throw new LogError("OFFSET_OUT_OF_RANGE", message);
}

export function noSuchTopic(log: string, topic: string): LogError {
  return new LogError("NO_SUCH_TOPIC", `There is no topic ${topic} in ${log}.`);
}

export function topicDeleted(log: string, topic: string): LogError {
  return new LogError("NO_SUCH_TOPIC", `The topic ${topic} in ${log} was deleted.`);
}

/** Compares two topic ids. If either is missing, as before a cluster's upgrade, the topics are taken to be the same. */
export function isSameTopic(id: string, other: string): boolean {
  return id === other || id === NO_TOPIC_ID || other === NO_TOPIC_ID;
}

/** Returns `found`, the id that the topic has now. It throws if there is none, or if `wanted` is another topic's. */
export function checkTopicId(log: string, topic: string, found: string | undefined, wanted?: string): string {
  if (found === undefined) throw (wanted === undefined ? noSuchTopic : topicDeleted)(log, topic);
  if (wanted !== undefined && !isSameTopic(found, wanted))
    throw new LogError("NO_SUCH_TOPIC", `The topic ${topic} in ${log} was deleted and made again.`);
  return found;
}

export function checkSizes(log: string, topic: string, messages: readonly Message[], limit: number): void {
  const large = messages.find((message) => messageBytes(message) > limit);
  if (!large) return;
  const message = `A message of ${messageBytes(large)} bytes is too large for ${topic} in ${log}, which takes up to ${limit}. Lower the writer's maxMessageBytes.`;
  throw new LogError("MESSAGE_TOO_LARGE", message);
}

export function logClosed(log: string): LogError {
  return new LogError("LOG_CLOSED", `The log ${log} is closed.`);
}
