// Writes the control messages that open and close a push in each partition.
import type { StoreVersion, TaskResult } from "../../generated/StoreMetaValue.js";
import { recordCountHeader } from "../envelope/headers.js";
import type { Log } from "../log/log.js";
import { versionTopic } from "../store/names.js";
import { createTopic } from "../topics.js";
import { Producer } from "../write/producer.js";

/**
 * Creates the topic and writes the start marker. A repeat is harmless: each call is a new producer, which leaves no gap
 * in sequence numbers, and replicas use the first marker.
 */
export async function writeStartOfPush(log: Log, storeName: string, version: StoreVersion): Promise<void> {
  const { storeVersion, pushId, partitionCount, maxMessageBytes } = version;
  const topic = versionTopic(storeName, storeVersion);
  await createTopic(log, topic, partitionCount, maxMessageBytes);
  const producer = new Producer(log, topic, { partitionCount });
  for (let partition = 0; partition < partitionCount; partition++) {
    producer.control(partition, { type: "StartOfPush", value: { pushId, partitionCount } });
  }
  await producer.close();
}

/** Writes the end marker, with each task's record count. `winners` has the winning attempt of every task. */
export async function writeEndOfPush(
  log: Log,
  storeName: string,
  { storeVersion, pushId, partitionCount }: StoreVersion,
  winners: readonly TaskResult[],
): Promise<void> {
  const producer = new Producer(log, versionTopic(storeName, storeVersion), { partitionCount });
  for (let partition = 0; partition < partitionCount; partition++) {
    const taskCounts = winners.map(({ task, attempt, producerId, recordCounts }) => ({
      taskAttempt: { task, attempt },
      producerId,
      recordCount: recordCounts[partition]!,
    }));
    const total = taskCounts.reduce((sum, { recordCount }) => sum + recordCount, 0n);
    producer.control(partition, { type: "EndOfPush", value: { pushId, taskCounts } }, [recordCountHeader(total)]);
    await producer.whenRoom();
  }
  await producer.close();
}
