// Reads and writes the topic in which each ingest periodically reports that it is alive, and its progress.
import { ReplicaReport } from "../../../generated/ReplicaReport.js";
import type { StoreMetaValue } from "../../../generated/StoreMetaValue.js";
import type { Log } from "../../log/log.js";
import { openConsumer } from "../../read/consumer.js";
import { openWriter, type Writer } from "../../write/writer.js";

/** Once the topic has this many more messages than it needs, it is trimmed to each replica's last report. */
const SPARE_MESSAGES = 64;
const FORGET_AFTER_MILLIS = 7 * 86_400_000;

function topicOf({ storeName }: StoreMetaValue): string {
  return `avrolve.${storeName}.replicas`;
}

/** Reads the last report of each replica, newest first. */
export async function lastReports(log: Log, store: StoreMetaValue): Promise<ReplicaReport[]> {
  if (!(await log.extents(topicOf(store)))) return [];
  const last = new Map<string, ReplicaReport>();
  // Faults are ignored: a lost report is soon replaced, and trimming leaves gaps in writers' sequence numbers.
  const options = { follow: false, onFault: () => undefined };
  for await (const { key, value: report } of await openConsumer(log, topicOf(store), ReplicaReport, options)) {
    if (report?.storeCreatedAt.getTime() !== store.createdAt.getTime()) continue;
    // Reports may be out of order, since a replica that trims the topic writes the others' reports again.
    if (report.reportedAt >= (last.get(key)?.reportedAt ?? 0)) last.set(key, report);
  }
  return [...last.values()].sort((a, b) => b.reportedAt.getTime() - a.reportedAt.getTime());
}

export class Reporter {
  private readonly log: Log;
  private writer: Writer<ReplicaReport> | undefined;
  private replicas = 0;

  constructor(log: Log) {
    this.log = log;
  }

  async send(store: StoreMetaValue, report: ReplicaReport): Promise<void> {
    const { log } = this;
    const topic = topicOf(store);
    const [extent] = (await log.extents(topic)) ?? [];
    const writer = (extent && this.writer) ?? (await openWriter(log, topic, ReplicaReport, { partitions: 1 }));
    // The writer is put back only after success, since a failed one cannot be used again.
    this.writer = undefined;
    const isLong = extent !== undefined && extent.end - extent.start > SPARE_MESSAGES + 2 * this.replicas;
    const others = (isLong ? await lastReports(log, store) : []).filter(
      ({ replicaId, reportedAt }) =>
        replicaId !== report.replicaId && report.reportedAt.getTime() - reportedAt.getTime() < FORGET_AFTER_MILLIS,
    );
    for (const each of [...others, report]) await writer.put(each.replicaId, each);
    await writer.flush();
    this.writer = writer;
    if (!isLong) return;
    // If trimming is refused, this count stays, so the next try comes only once the topic has doubled.
    this.replicas = extent.end - extent.start;
    await log.trim(topic, new Map([[0, extent.end]]));
    this.replicas = others.length;
  }
}
