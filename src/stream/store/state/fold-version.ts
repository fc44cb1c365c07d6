// Applies the operations on one push to its version. A string result is the reason why an operation does not apply.
import type { Failure, PartitionReport, TaskResult } from "../../../generated/AdminOperation.js";
import type { PartitionFault, PushSize, StoreVersion } from "../../../generated/StoreMetaValue.js";
import { isPending } from "../store-version.js";

/** A list that only grows, with a count of the items under each key. */
class IndexedList<T> {
  readonly items: T[] = [];
  private readonly counts = new Map<string, number>();
  private readonly keysOf: (item: T) => string[];

  constructor(keysOf: (item: T) => string[]) {
    this.keysOf = keysOf;
  }

  count(key: string): number {
    return this.counts.get(key) ?? 0;
  }

  add(item: T): T[] {
    for (const key of this.keysOf(item)) this.counts.set(key, this.count(key) + 1);
    this.items.push(item);
    return this.items;
  }
}

/**
 * Holds the lists that no caller has seen yet. They grow in place, since a copy for each new item would be quadratic.
 */
export class ListCache {
  private readonly byList = new WeakMap<readonly unknown[], unknown>();

  of<T>(list: readonly T[], keysOf: (item: T) => string[]): IndexedList<T> {
    const known = this.byList.get(list) as IndexedList<T> | undefined;
    if (known) return known;
    const indexed = new IndexedList(keysOf);
    for (const item of list) indexed.add(item);
    // The original list is cached too, so that an operation that does not apply costs no copy each time.
    this.byList.set(list, indexed).set(indexed.items, indexed);
    return indexed;
  }
}

function tooLate({ storeVersion, status }: StoreVersion): string {
  return `Version ${storeVersion} is ${status} by now.`;
}

export function afterTask(version: StoreVersion, result: TaskResult, lists: ListCache): StoreVersion | string {
  const { storeVersion, taskCount, taskResults, partitionCount } = version;
  if (version.status !== "PUSHING") return tooLate(version);
  if (result.task < 0 || result.task >= taskCount) return `Version ${storeVersion} has no task ${result.task}.`;
  if (result.recordCounts.length !== partitionCount) return `Version ${storeVersion} has ${partitionCount} partitions.`;
  const results = lists.of(taskResults, ({ task }) => [String(task)]);
  if (results.count(String(result.task)) > 0) return `Another attempt has finished task ${result.task}.`;
  // The bytes are copied, since views would keep the log's whole buffer in memory.
  const copyBytes = (bytes: Uint8Array | null): Uint8Array | null => bytes && new Uint8Array(bytes);
  const { producerId, tally: given } = result;
  const tally = given && {
    ...given,
    keyHashes: copyBytes(given.keyHashes),
    keyRegisters: copyBytes(given.keyRegisters),
  };
  return { ...version, taskResults: results.add({ ...result, producerId: new Uint8Array(producerId), tally }) };
}

export function afterMeasuring(version: StoreVersion, size: PushSize): StoreVersion | string {
  return version.size ? `Version ${version.storeVersion} is measured already.` : { ...version, size };
}

export function afterCompletion(version: StoreVersion): StoreVersion | string {
  return version.status === "PUSHING" ? { ...version, status: "PUSHED", taskResults: [] } : tooLate(version);
}

export function afterAbort(version: StoreVersion, failure: Failure): StoreVersion | string {
  return version.status === "PUSHING" ? { ...version, status: "FAILED", failure, taskResults: [] } : tooLate(version);
}

export function afterFault(
  version: StoreVersion,
  { partition, failure }: PartitionFault,
  lists: ListCache,
): StoreVersion | string {
  const faults = lists.of(version.faults, (known) => [String(known.partition)]);
  if (faults.count(String(partition)) > 0) return `Partition ${partition} has a fault already.`;
  return { ...version, faults: faults.add({ partition, failure }) };
}

function keysOf({ partition, phase, replicaId }: PartitionReport): [string, string, string] {
  return [`${phase} ${partition}`, `${phase} ${partition} ${replicaId}`, `by ${replicaId}`];
}

/** Applies a replica's report. It counts even while PUSHING, since a pusher may die just before CompletePush. */
export function afterReport(version: StoreVersion, report: PartitionReport, lists: ListCache): StoreVersion | string {
  const { partition, replicaId, phase } = report;
  if (partition < 0 || partition >= version.partitionCount) {
    return `Version ${version.storeVersion} has no partition ${partition}.`;
  }
  if (phase !== "READY" && phase !== "FAILED") return `A report of ${phase} settles nothing.`;
  if (!isPending(version) && (version.status !== "READY" || phase === "READY")) return tooLate(version);
  const indexed = lists.of(version.reports, keysOf);
  const [byAnyone, byThisReplica, ofThisReplica] = keysOf(report);
  if (!isPending(version)) {
    // One replica's failure does not take a ready version from the others, but it is recorded for the status.
    return indexed.count(byAnyone) === 0 ? { ...version, reports: indexed.add(report) } : tooLate(version);
  }
  if (phase === "FAILED") {
    const failure = report.failure ?? { code: "PARTITION_FAILED", message: `Partition ${partition} failed.` };
    return { ...version, status: "FAILED", failure, reports: indexed.add(report), taskResults: [] };
  }
  if (indexed.count(byThisReplica) > 0) return `Partition ${partition} is reported already.`;
  const reports = indexed.add(report);
  if (indexed.count(ofThisReplica) < version.partitionCount) return { ...version, reports };
  const copyBytes = reports.filter((other) => other.replicaId === replicaId);
  return { ...version, status: "READY", reports: copyBytes.sort((a, b) => a.partition - b.partition), taskResults: [] };
}
