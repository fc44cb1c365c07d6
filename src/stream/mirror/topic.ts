import { SEQUENCE_HEADER } from "../confluent/sequence.js";
import { LogError } from "../errors.js";
import { MAX_MESSAGE_BYTES } from "../log/checks.js";
import type { Log, Message } from "../log/log.js";
import { ADMIN_TOPIC } from "../store/names.js";
import { findTopic, isCompacted, missingTopic } from "../topics.js";
import { Condition, runUntilFirstEnds } from "../waiting.js";
import { Checkpoints } from "./checkpoints.js";
import { copyTopic, type MirrorOptions } from "./copy.js";
import { type LagMeter, runWithLagMeter } from "./lag.js";

const WATCH_MILLIS = 10_000;

export interface TopicMirrorOptions extends MirrorOptions {
  /**
   * The message size limit of a topic that the mirror creates. The default is 64 MiB, the most that a log allows, since
   * the source's limit cannot be read.
   */
  readonly maxMessageBytes?: number | undefined;
}

/** Resolves on `stop`, or once the topic has gained partitions, as it can on Kafka. */
async function untilGrown(log: Log, topic: string, partitions: number, stop: AbortSignal): Promise<void> {
  do await new Condition().wait(stop, WATCH_MILLIS);
  while (!stop.aborted && ((await log.extents(topic))?.length ?? 0) <= partitions);
}

/** Compaction has left gaps in the sequence numbers, which a consumer of an uncompacted copy would take for loss. */
function withoutSequence({ key, value, timestamp, headers }: Message): Message {
  return { key, value, timestamp, headers: headers.filter(([name]) => name !== SEQUENCE_HEADER) };
}

async function copyPartitions(
  from: Log,
  to: Log,
  topic: string,
  options: TopicMirrorOptions,
  meter: LagMeter,
): Promise<void> {
  const { follow, maxMessageBytes = MAX_MESSAGE_BYTES } = options;
  const route = { from, to, checkpoints: await Checkpoints.open(from, to, `topic ${topic}`) };
  const source = await findTopic(from, topic);
  if (!source) throw missingTopic(from, topic, "Check the name and the source. A store is mirrored without --topic.");
  meter.watch(route.checkpoints, [topic]);
  const rewrite = (await isCompacted(from, topic)) ? withoutSequence : undefined;
  const copy = async (signal: AbortSignal): Promise<void> => {
    await copyTopic(route, topic, source, { ...options, maxMessageBytes, rewrite, signal });
  };
  const watch = (signal: AbortSignal): Promise<void> => untilGrown(from, topic, source.extents.length, signal);
  await runUntilFirstEnds(options.signal, follow ? [copy, watch] : [copy]);
}

/** Copies a topic's messages as they are, each to the same partition and in order. After a kill, some arrive twice. */
export async function mirrorTopic(from: Log, to: Log, topic: string, options: TopicMirrorOptions = {}): Promise<void> {
  if (topic === ADMIN_TOPIC) {
    throw new LogError("LOG_REFUSED", `A copy of ${topic} would announce pushes without their data. Mirror a store.`);
  }
  await runWithLagMeter(from, topic, options, async (meter) => {
    do await copyPartitions(from, to, topic, options, meter);
    while (options.follow && !options.signal?.aborted);
  });
}
