// What a consumer offers, and how one is opened. Its loop is in loop.ts.
import { requireWholeNumber } from "../../data/container/limits.js";
import { copyOf } from "../../wire/native.js";
import type { Protocol } from "../../wire/protocol.js";
import { isBytes } from "../../wire/values.js";
import type { Log } from "../log/log.js";
import { ADMIN_TOPIC } from "../store/names.js";
import { findTopic, missingTopic, requireRetention } from "../topics.js";
import { type Checkpoint, readCheckpoint } from "./checkpoint.js";
import { checkOptions, type ConsumerOptions, type ReadOptions } from "./consumer-options.js";
import { type Change, EnvelopeFormat } from "./envelope-format.js";
import { FaultHandler } from "./faults.js";
import type { FormatFactory } from "./format.js";
import { TopicConsumer } from "./loop.js";
import { initialState, startOffsets } from "./positions.js";

/**
 * Yields a topic's changes, in order within each partition. A record is done once the loop asks for the next one, or
 * when it calls `commit`. If the loop throws or breaks, its last record is not done, and the next loop begins with it.
 */
export interface ConsumerOf<C> extends AsyncIterable<C> {
  /**
   * Returns the position of a consumer without a group, for the option `checkpoint`. It covers exactly the changes
   * yielded so far, even one whose handler threw. Store it in one transaction with their effects.
   */
  checkpoint(): Uint8Array;
  /**
   * Within the loop, marks the current record as done. After the loop, it covers only the records that are already done,
   * and not one that the loop threw or broke on. In a group, it resolves once the log has the new offsets.
   */
  commit(): Promise<void>;
  /** Ends the loop, commits only the records that are done, and leaves the group. The log stays open. */
  close(): Promise<void>;
}

/** A consumer of a topic in avrolve's own format. */
export type Consumer<T, K = string> = ConsumerOf<Change<T, K>>;

/** Opens a consumer in the format that `factory` makes. */
export async function openConsumerOf<C>(
  log: Log,
  topic: string,
  factory: FormatFactory<C>,
  given: ReadOptions,
): Promise<ConsumerOf<C>> {
  // These are copied before the first await, since the caller may then reuse them.
  const options = {
    ...given,
    checkpoint: isBytes(given.checkpoint) ? copyOf(given.checkpoint) : given.checkpoint,
    partitions: Array.isArray(given.partitions) ? Array.from<number>(given.partitions) : given.partitions,
  };
  const [logId, found] = await Promise.all([log.id(), findTopic(log, topic)]);
  const advice = "Check both names. A writer creates the topic where it has the option `partitions`.";
  if (!found) throw missingTopic(log, topic, advice);
  checkOptions(options, topic, found.extents.length);
  await factory.checkFormat?.();
  await factory.checkSettings?.();
  let start: Checkpoint;
  if (options.checkpoint) start = await readCheckpoint(options.checkpoint, log, topic, found);
  else {
    const offsets = await startOffsets(log, topic, found.extents, options.from ?? "start");
    const states = offsets.map((offset, partition) => initialState(topic, partition, offset));
    start = { logId, topic, topicId: found.id, states, landmarks: [] };
  }
  return new TopicConsumer(log, start, factory, await FaultHandler.open(log, topic, options), options);
}

/** The admin topic only gets a warning, so that an operator can still read the stores and learn of the problem. */
async function checkRetention(log: Log, topic: string): Promise<void> {
  await (topic === ADMIN_TOPIC ? log.checkRetention?.(topic, Infinity, true) : requireRetention(log, topic));
}

/** Checks the options of avrolve's own format, and returns that format's factory. */
export function envelopeFactory<T, K>(
  log: Log,
  topic: string,
  protocol: Protocol<T, never> | null,
  options: ConsumerOptions<K>,
): FormatFactory<Change<T, K>> {
  const { producerMaxAgeMillis = 1, maxChunkBytes = 0 } = options;
  requireWholeNumber("producerMaxAgeMillis", producerMaxAgeMillis, 1);
  requireWholeNumber("maxChunkBytes", maxChunkBytes, 0);
  return {
    create: (context) => new EnvelopeFormat(context, protocol, options),
    checkSettings: () => checkRetention(log, topic),
  };
}

/** Opens a consumer in avrolve's own format on any topic, including those of stores. */
export async function openConsumer<T, K = string>(
  log: Log,
  topic: string,
  protocol: Protocol<T, never>,
  options: ConsumerOptions<K> = {},
): Promise<Consumer<T, K>> {
  return openConsumerOf(log, topic, envelopeFactory(log, topic, protocol, { ...options }), options);
}
