// Compares a partition's records with the counts at the end of its push, and turns the verdict into a report or event.
import type { PartitionReport } from "../../../generated/AdminOperation.js";
import type { TaskCount } from "../../../generated/KafkaMessageEnvelope.js";
import type { CountVerdict, PartitionState, ProducerRecordCount } from "../../../generated/PartitionState.js";
import { toHex } from "../../../wire/hex.js";
import type { PartitionEvent } from "../../events.js";
import { stageOf } from "../stage.js";

export interface Comparison {
  readonly producerRecordCounts: ProducerRecordCount[];
  readonly countVerdict: CountVerdict;
  /** Describes the missing records if the verdict is DEFICIT. */
  readonly deficit?: string;
}

/** Counts the records of the winning attempts, which are the ones that would be served. */
function servedRecordCount({ producerRecordCounts }: Pick<PartitionState, "producerRecordCounts">): bigint {
  return producerRecordCounts.reduce((sum, { lost, recordCount }) => (lost ? sum : sum + recordCount), 0n);
}

/** Compares the counts. If the end of the push names no task, as an older writer's does, every producer counts. */
export function compareCounts(
  received: readonly ProducerRecordCount[],
  tasks: readonly TaskCount[],
  expected: bigint | undefined,
): Comparison {
  const winners = new Set(tasks.map(({ producerId }) => toHex(producerId)));
  const producerRecordCounts = received.map((count) => ({
    ...count,
    lost: winners.size > 0 && !winners.has(toHex(count.producerId)),
  }));
  const byProducer = new Map(received.map(({ producerId, recordCount }) => [toHex(producerId), recordCount]));
  const receivedOf = ({ producerId }: TaskCount): bigint => byProducer.get(toHex(producerId)) ?? 0n;
  const short = tasks.find((task) => receivedOf(task) < task.recordCount);
  const total = servedRecordCount({ producerRecordCounts });
  if (!short && total >= (expected ?? 0n)) {
    return { producerRecordCounts, countVerdict: expected === undefined ? "UNVERIFIED" : "VERIFIED" };
  }
  let deficit = `expected ${expected ?? tasks.reduce((sum, task) => sum + task.recordCount, 0n)} records, but received ${total}.`;
  if (short && tasks.length > 1) {
    deficit += ` Task ${short.taskAttempt.task} sent ${short.recordCount}, of which ${receivedOf(short)} arrived.`;
  }
  return { producerRecordCounts, countVerdict: "DEFICIT", deficit };
}

export function reportOf(state: PartitionState, replicaId: string): Omit<PartitionReport, "logId"> {
  const { partition, phase, failure, expectedRecordCount, countVerdict } = state;
  const report = { replicaId, partition, phase, failure, expectedRecordCount };
  // The partition became ready under a release that did not count records.
  if (stageOf(state) === "ready" && countVerdict === null)
    return { ...report, recordCount: null, countVerdict: "UNVERIFIED" };
  return { ...report, recordCount: servedRecordCount(state), countVerdict };
}

export function eventOf(state: PartitionState): PartitionEvent {
  const { storeName, storeVersion, partition, expectedRecordCount, countVerdict } = state;
  return {
    type: "partition",
    store: storeName,
    storeVersion,
    partition,
    phase: stageOf(state) === "ready" ? "READY" : "FAILED",
    records: Number(servedRecordCount(state)),
    expectedRecords: expectedRecordCount === null ? undefined : Number(expectedRecordCount),
    counts: countVerdict === null || countVerdict === "UNKNOWN" ? undefined : countVerdict,
  };
}
