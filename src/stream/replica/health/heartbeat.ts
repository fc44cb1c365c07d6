// Reports that an ingest is alive, both to the store's log and to the ingest's caller.
import type { PartitionState } from "../../../generated/PartitionState.js";
import type { ReplicaReport } from "../../../generated/ReplicaReport.js";
import type { HealthEvent, PartitionHealth } from "../../events.js";
import type { Log } from "../../log/log.js";
import { candidatesOf, type Situation } from "../decide.js";
import { processName } from "../leader/leader.js";
import type { OpenVersion } from "../open-version.js";
import { isLoaded, stageOf } from "../stage.js";
import { RealTimeGauge } from "./health.js";
import { Reporter } from "./reports.js";

const REPORT_MILLIS = 12_000;

type Identity = Pick<ReplicaReport, "replicaId" | "folder" | "group">;

function progressOf(served: OpenVersion | undefined): PartitionState[] {
  if (!served?.context.parts.version.hybrid) return [];
  return served.states.flatMap((state) => (state && isLoaded(stageOf(state)) ? state : []));
}

export class Heartbeat {
  private readonly identity: Identity;
  private readonly reporter: Reporter;
  private readonly gauge: RealTimeGauge;
  private lastAttempt: { readonly at: number; readonly versions: string } | undefined;
  private reportedAt: Date | null = null;

  constructor(log: Log, sources: ReadonlyMap<string, Log>, identity: Identity) {
    this.identity = identity;
    this.reporter = new Reporter(log);
    this.gauge = new RealTimeGauge(sources);
  }

  /** Sends a report, unless it has recently reported the same versions. */
  async report(situation: Situation, served: OpenVersion | undefined): Promise<void> {
    const { store, follow: follows } = situation;
    const servingVersion = situation.served?.storeVersion ?? null;
    const loadingVersion = candidatesOf(situation).at(-1)?.storeVersion ?? null;
    const versions = [servingVersion, loadingVersion].join();
    if (this.lastAttempt?.versions === versions && performance.now() - this.lastAttempt.at < REPORT_MILLIS) return;
    this.lastAttempt = { at: performance.now(), versions };
    const reportedAt = new Date();
    const about = { storeCreatedAt: store.createdAt, process: processName(), reportedAt, follows };
    const partitions = progressOf(served);
    await this.reporter.send(store, { ...this.identity, ...about, servingVersion, loadingVersion, partitions });
    this.reportedAt = reportedAt;
  }

  async measure({ store }: Situation, served: OpenVersion | undefined, signal: AbortSignal): Promise<HealthEvent> {
    const progress = progressOf(served);
    let partitions: readonly PartitionHealth[] = [];
    if (progress.length > 0)
      ({ partitions } = await this.gauge.measure(store.storeName, served!.context.parts.version, progress, signal));
    const { identity, reportedAt } = this;
    return { type: "health", store: store.storeName, replica: identity.replicaId, reportedAt, partitions };
  }
}
