// What a version's reports amount to.
import type { PartitionReport, StoreVersion } from "../../generated/StoreMetaValue.js";
import { describeVersions } from "../../tree/load/layout.js";
import { isPending } from "./store-version.js";

/** The fault that a mirror gives its copy of a hybrid version, once the source relays no more writes into it. */
export const VERSION_RETIRED = "VERSION_RETIRED";

/** Those that the replica which has come furthest has yet to report. */
export function silentPartitions(version: StoreVersion): number[] {
  if (!isPending(version)) return [];
  const reportedByReplica = new Map<string, Set<number>>();
  for (const { replicaId, partition } of version.reports) {
    reportedByReplica.set(replicaId, (reportedByReplica.get(replicaId) ?? new Set<number>()).add(partition));
  }
  const [furthest] = [...reportedByReplica.values()].sort((a, b) => b.size - a.size);
  const partitions = Array.from({ length: version.partitionCount }, (_, partition) => partition);
  return partitions.filter((partition) => !furthest?.has(partition));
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

/** What is amiss with a version that is served all the same. */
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
    const which = listOf(
      "Partition",
      partitions.sort((a, b) => a - b),
    );
    warnings.push(`${which} may lack real-time writes. ${why}`);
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

/** What the replica that made the version ready counted; null before that, and from an older replica. */
export function recordCountOf({ status, reports }: StoreVersion): number | null {
  const counts = reports.filter(({ phase }) => phase === "READY").map(({ recordCount }) => recordCount);
  return status === "READY" && !counts.includes(null) ? counts.reduce((sum, count) => sum + Number(count), 0) : null;
}

/** A replica alone cannot make a hybrid push ready. Empty for any other. */
export function leaderAdvice({ hybrid, storeVersion }: StoreVersion, logId: string): string {
  if (!hybrid) return "";
  const where = hybrid.leaderLogId === logId ? "this log" : "the log where it was pushed, and then a mirror";
  return `Since v${storeVersion} is hybrid, it needs a leader: an ingest, with every source and without --no-lead, on ${where}.`;
}

/** What a push holds. Real-time writes play no part. */
export interface PushSize {
  readonly recordCount: number;
  /** Distinct keys. Null where an older pusher or admin version left them uncounted, as is `byteCount`. */
  readonly keyCount: number | null;
  /** An estimate is within 3% in 99 cases of 100. */
  readonly isKeyCountExact: boolean;
  /** Of the encoded keys and values. */
  readonly byteCount: number | null;
}

/** As its pusher measured it, or else as far as its replica counted. */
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

/** As in "partition 3" and "partitions 0, 1, 4 to 7". The numbers rise. */
export function listOf(noun: string, numbers: readonly number[]): string {
  return `${noun}${numbers.length === 1 ? "" : "s"} ${describeVersions(numbers, "")}`;
}
