// Derives a version's warnings, size and progress from what its tasks and replicas have reported.
import type { PartitionReport, StoreVersion } from "../../generated/StoreMetaValue.js";
import { describeVersions } from "../../tree/load/layout.js";
import { isPending, partitionsOf } from "./store-version.js";

/** A mirror reports this fault on its copy of a hybrid version, once the source relays no more writes into it. */
export const VERSION_RETIRED = "VERSION_RETIRED";

/** Lists the partitions that the most advanced replica has not reported yet. */
export function silentPartitions(version: StoreVersion): number[] {
  if (!isPending(version)) return [];
  const reportedByReplica = new Map<string, Set<number>>();
  for (const { replicaId, partition } of version.reports) {
    reportedByReplica.set(replicaId, (reportedByReplica.get(replicaId) ?? new Set<number>()).add(partition));
  }
  const [furthest] = [...reportedByReplica.values()].sort((a, b) => b.size - a.size);
  return partitionsOf(version).filter((partition) => !furthest?.has(partition));
}

function warningOf({ phase, partition, replicaId, failure, countVerdict, ...counts }: PartitionReport): string[] {
  if (phase === "FAILED") {
    const why = failure ? ` ${failure.code}: ${failure.message}` : "";
    return [`The replica ${replicaId} cannot serve partition ${partition}.${why}`];
  }
  if (!failure && countVerdict !== "DEFICIT") return [];
  const plain = `Partition ${partition} has ${counts.recordCount ?? "?"} of ${counts.expectedRecordCount ?? "?"} records.`;
  return [`RECORD_COUNT_DEFICIT: ${failure?.message ?? plain} It is served, since the store does not verify counts.`];
}

/** Lists the problems of a version that is ready in spite of them. */
export function warningsOf({ status, reports, faults }: StoreVersion): string[] {
  if (status !== "READY") return [];
  const unverified = reports
    .filter(({ countVerdict }) => countVerdict === "UNVERIFIED")
    .map(({ partition }) => partition);
  const warnings = reports.flatMap(warningOf);
  const faulty = new Map<string, number[]>();
  for (const { partition, failure } of faults) {
    const why = `${failure.code}: ${failure.message}`;
    faulty.set(why, [...(faulty.get(why) ?? []), partition]);
  }
  for (const [why, partitions] of faulty) {
    partitions.sort((a, b) => a - b);
    warnings.push(`${listOf("Partition", partitions)} may lack real-time writes. ${why}`);
  }
  if (unverified.length > 0)
    warnings.push(`UNVERIFIED: The writer sent no record count for ${listOf("partition", unverified)}.`);
  return warnings;
}

export function unfinishedTasks({ status, taskCount, taskResults }: StoreVersion): number[] {
  if (status !== "PUSHING") return [];
  const finished = new Set(taskResults.map(({ task }) => task));
  return Array.from({ length: taskCount }, (_, task) => task).filter((task) => !finished.has(task));
}

/**
 * Returns the count of the replica that made the version ready. It is null before that, or if the replica gave none.
 */
export function recordCountOf({ status, reports }: StoreVersion): number | null {
  const counts = reports.filter(({ phase }) => phase === "READY").map(({ recordCount }) => recordCount);
  return status === "READY" && !counts.includes(null) ? counts.reduce((sum, count) => sum + Number(count), 0) : null;
}

/** Explains that a hybrid version needs a leader to become ready. Returns an empty string for any other version. */
export function leaderAdvice({ hybrid, storeVersion }: StoreVersion, logId: string): string {
  if (!hybrid) return "";
  const where = hybrid.leaderLogId === logId ? "this log" : "the log where it was pushed, and then a mirror";
  return `Since v${storeVersion} is hybrid, it needs a leader: an ingest, with every source and without --no-lead, on ${where}.`;
}

/** The size of a push. Real-time writes are not counted. */
export interface PushSize {
  readonly recordCount: number;
  /**
   * The number of distinct keys. It and `byteCount` are null if an older pusher or admin version did not count them.
   */
  readonly keyCount: number | null;
  /** False if `keyCount` is an estimate, which is within 3% in 99 cases of 100. */
  readonly isKeyCountExact: boolean;
  /** The total size of the encoded keys and values. */
  readonly byteCount: number | null;
}

/** Returns the size that the pusher measured, or else the record count of a replica. */
export function sizeOf(version: StoreVersion): PushSize | null {
  const { size } = version;
  if (!size) {
    const recordCount = recordCountOf(version);
    return recordCount === null ? null : { recordCount, keyCount: null, isKeyCountExact: false, byteCount: null };
  }
  return {
    recordCount: Number(size.recordCount),
    keyCount: size.keyCount === null ? null : Number(size.keyCount),
    isKeyCountExact: size.isKeyCountExact,
    byteCount: size.byteCount === null ? null : Number(size.byteCount),
  };
}

/** Formats ascending numbers, as in "partition 3" or "partitions 0, 1, 4 to 7". */
export function listOf(noun: string, numbers: readonly number[]): string {
  return `${noun}${numbers.length === 1 ? "" : "s"} ${describeVersions(numbers, "")}`;
}
