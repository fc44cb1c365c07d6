// Makes Prometheus metrics from the events of writers, consumers, ingests and mirrors.
import type { Gauge, Registry } from "prom-client";
import { loadOptional } from "../optional.js";
import type { EventListener, HealthEvent } from "./events.js";
import { storeOfTopic, versionTopic } from "./store/names.js";

/** A prom-client Registry. It is described by its shape, so that these types need no optional package. */
export interface MetricsRegistry {
  getSingleMetric(name: string): unknown;
  registerMetric(metric: never): void;
}

const BY_PARTITION = ["topic", "partition"];

type MakeGauge = (name: string, help: string, labels: string[]) => Gauge;

/** Makes the listener that keeps the gauges of a replica's health. */
function healthListener(gauge: MakeGauge): (event: HealthEvent) => void {
  const labels = ["store", "partition"];
  const writes = gauge("unrelayed_writes", "Real-time writes that the replica has not been relayed.", labels);
  const age = gauge("unrelayed_age_seconds", "How long ago the first of them was sent.", labels);
  const terms = gauge("partition_leader_term", "The term of the partition's last leader.", [...labels, "leader"]);
  const reported = gauge("replica_report_timestamp_seconds", "When the replica last reported to its store's log.", [
    "store",
    "replica",
  ]);
  const last = new Map<string, HealthEvent["partitions"]>();

  return ({ store, replica, reportedAt, partitions }) => {
    if (reportedAt) reported.set({ store, replica }, reportedAt.getTime() / 1000);
    // Remove the previous series first, or a leader that has been replaced would keep its own.
    for (const { partition, leader } of last.get(replica + store) ?? []) {
      for (const each of [writes, age]) each.remove({ store, partition });
      terms.remove({ store, partition, leader: leader ?? "" });
    }
    last.set(replica + store, partitions);
    for (const { partition, leader, term, unrelayedWrites, oldestUnrelayedAt } of partitions) {
      terms.set({ store, partition, leader: leader ?? "" }, term);
      if (unrelayedWrites === null) continue;
      writes.set({ store, partition }, unrelayedWrites);
      age.set({ store, partition }, Math.max(0, Date.now() - (oldestUnrelayedAt?.getTime() ?? Infinity)) / 1000);
    }
  };
}

/**
 * Returns an `onEvent` listener that keeps metrics in `registry`, which defaults to prom-client's own. Writers,
 * consumers and ingests may share one listener, and several listeners may share one registry.
 */
export async function prometheusListener(registry?: MetricsRegistry): Promise<EventListener> {
  const client = await loadOptional("prom-client", "Keeping metrics", () => import("prom-client"));
  const target = (registry as Registry | undefined) ?? client.register;
  const metric = <M>(
    Kind: new (config: { name: string; help: string; labelNames: string[]; registers: Registry[] }) => M,
    name: string,
    help: string,
    labelNames: string[],
  ): M =>
    (target.getSingleMetric(`avrolve_${name}`) as M | undefined) ??
    new Kind({ name: `avrolve_${name}`, help, labelNames, registers: [target] });
  const { Counter, Gauge } = client;

  const partitionMetrics = {
    messages: metric(Counter, "written_messages_total", "Messages that the log has acknowledged.", BY_PARTITION),
    bytes: metric(
      Counter,
      "written_bytes_total",
      "Bytes of keys and values that the log has acknowledged.",
      BY_PARTITION,
    ),
    records: metric(Counter, "read_records_total", "Puts and deletes read, without duplicates.", BY_PARTITION),
    duplicates: metric(Counter, "duplicate_messages_total", "Messages dropped as duplicates.", BY_PARTITION),
    skipped: metric(Counter, "skipped_messages_total", "Optional messages of an unknown kind.", BY_PARTITION),
    faults: metric(Counter, "integrity_faults_total", "Missing, corrupt and unregistered data.", BY_PARTITION),
    lag: metric(Gauge, "lag_messages", "Offsets between the reader and the end of the partition.", BY_PARTITION),
  };
  const verdicts = metric(Counter, "partition_verdicts_total", "Partitions of pushes judged.", [
    "store",
    "phase",
    "counts",
  ]);
  const failed = metric(Counter, "failed_versions_total", "Versions that will never be served.", ["store", "code"]);
  const serving = metric(Gauge, "serving_version", "The store version that the replica serves.", ["store"]);
  const retries = metric(Counter, "retries_total", "Failures of the log that an ingest outlived.", ["store"]);
  const terms = metric(Counter, "leader_terms_total", "Times that this process began to lead a partition.", ["store"]);
  const realTimeFaults = metric(Counter, "real_time_faults_total", "Faults in a hybrid store's writes.", [
    "store",
    "code",
  ]);
  const onHealth = healthListener((name, help, labels) => metric(Gauge, name, help, labels));
  const mirrorMetrics = {
    copied: metric(Counter, "mirrored_messages_total", "Messages that a mirror's destination has acknowledged.", [
      "name",
    ]),
    lag: metric(Gauge, "mirror_lag_messages", "Offsets of the source that are not yet copied.", ["name"]),
    reached: metric(Gauge, "mirror_source_timestamp_seconds", "When the source last answered.", ["name"]),
    complete: metric(Gauge, "mirror_complete_timestamp_seconds", "The copy has all that the source had then.", [
      "name",
    ]),
  };
  const partitionsByTopic = new Map<string, Set<number>>();

  return (event) => {
    switch (event.type) {
      case "written":
      case "read": {
        const { topic, partition } = event;
        const labels = { topic, partition };
        partitionsByTopic.set(topic, (partitionsByTopic.get(topic) ?? new Set<number>()).add(partition));
        if (event.type === "written") {
          for (const name of ["messages", "bytes"] as const) partitionMetrics[name].inc(labels, event[name]);
          return;
        }
        for (const name of ["records", "duplicates", "skipped", "faults"] as const)
          partitionMetrics[name].inc(labels, event[name]);
        partitionMetrics.lag.set(labels, event.lag);
        return;
      }
      case "partition":
        verdicts.inc({ store: event.store, phase: event.phase, counts: event.counts ?? "NONE" });
        return;
      case "serving":
        serving.set({ store: event.store }, event.storeVersion);
        return;
      case "failed":
        failed.inc({ store: event.store, code: event.code });
        return;
      case "leading":
        terms.inc({ store: event.store });
        return;
      case "fault":
        realTimeFaults.inc({ store: event.store, code: event.code });
        return;
      case "health":
        onHealth(event);
        return;
      case "retry":
        retries.inc({ store: event.store });
        return;
      case "dropped": {
        // Each push has its own topic, so the series of dropped versions would otherwise pile up.
        const topic = versionTopic(event.store, event.storeVersion);
        for (const partition of partitionsByTopic.get(topic) ?? []) {
          for (const each of Object.values(partitionMetrics)) each.remove({ topic, partition });
        }
        partitionsByTopic.delete(topic);
        return;
      }
      case "mirrored":
        mirrorMetrics.copied.inc({ name: storeOfTopic(event.topic) ?? event.topic }, event.messages);
        return;
      case "mirrorLag": {
        const { name, lagMessages, reachedSourceAt, completeAsOf } = event;
        mirrorMetrics.lag.set({ name }, lagMessages);
        mirrorMetrics.reached.set({ name }, reachedSourceAt.getTime() / 1000);
        // A mirror that has never caught up reports zero, so that an alert on the timestamp's age fires.
        mirrorMetrics.complete.set({ name }, (completeAsOf?.getTime() ?? 0) / 1000);
        return;
      }
      case "pushMirrored":
      case "sourcesMissing":
      case "leaderless":
      case "assigned":
      case "deadLetter":
      case "outOfRange":
      case "waiting":
    }
  };
}
