// Carries out the steps and jobs that `decide` asks for. It makes no decisions and retries nothing.
import { setImmediate } from "node:timers/promises";
import { LogError } from "../errors.js";
import type { Log } from "../log/log.js";
import { type Admin, extension } from "../store/admin/admin.js";
import { copyIdOf } from "../store/store-version.js";
import type { Job, Situation, Step } from "./decide.js";
import type { Group } from "./group.js";
import type { OpenVersion } from "./open-version.js";
import type { Outcome } from "./outcome.js";
import { followPartitions } from "./partition/follower.js";
import { loadPartitions } from "./partition/loader.js";
import { reportOf } from "./partition/verdict.js";
import { stageOf } from "./stage.js";
import type { ReplicaFolder } from "./storage/folder.js";

/** The name of the leaders' consumer group. It has a dot, so no `--group` can have it. */
const LEADERS = "avrolve.leaders";

export class Actions {
  private readonly admin: Admin;
  private readonly folder: ReplicaFolder;
  private readonly sources: ReadonlyMap<string, Log>;
  private readonly group: Group | undefined;
  private readonly outcome: Outcome;

  constructor(
    admin: Admin,
    folder: ReplicaFolder,
    sources: ReadonlyMap<string, Log>,
    group: Group | undefined,
    outcome: Outcome,
  ) {
    this.admin = admin;
    this.folder = folder;
    this.sources = sources;
    this.group = group;
    this.outcome = outcome;
  }

  /** Takes a step, and resolves with whether that changed anything that the next decision depends on. */
  async take(step: Step, open: OpenVersion, { store, served, replicaId }: Situation): Promise<boolean> {
    const { admin, folder } = this;
    const { version } = step;
    const { storeName } = store;
    const states = "partitions" in step ? step.partitions.flatMap((partition) => open.states[partition] ?? []) : [];
    switch (step.type) {
      case "serve":
        folder.serve(store, version, open.data, served);
        return true;
      case "reject": {
        const both = [open.states[step.partition], open.groupStates[step.partition]];
        const failed = both.find((state) => stageOf(state) === "failed")!;
        folder.giveUp(storeName, version, failed);
        return true;
      }
      case "report": {
        const reports = states.map((state) => reportOf(state, replicaId));
        return (await admin.report(storeName, version, reports)).some(({ applied }) => applied);
      }
      case "reportFaults": {
        const { storeVersion, pushId } = version;
        const changes = states.map(({ partition, firstFault }) =>
          extension("reportFault", { storeVersion, pushId, partition, failure: firstFault! }),
        );
        await admin.issueAll(storeName, changes);
        return false;
      }
      case "tellGroup":
        return this.group!.publish(copyIdOf(version), states);
      case "wait":
        this.outcome.noteWaiting(version, step.partitions);
        return false;
      case "resign":
        open.leader.resign(step.partitions);
        return false;
    }
  }

  /** Runs a job until it is done or `signal` aborts. It calls `wake` when a new decision is needed. */
  async run(job: Job, open: OpenVersion, signal: AbortSignal, wake: () => void): Promise<void> {
    const { context, data, leader, isStandby } = open;
    const { log, currentStore } = context.parts;
    const onEvent = isStandby ? undefined : this.outcome.onEvent;
    const join = async (group: string, assign: (share?: readonly number[]) => void): Promise<void> => {
      try {
        for await (const share of log.join(context.topic, group, signal)) {
          assign(share);
          wake();
        }
      } finally {
        assign();
      }
      if (!signal.aborted) throw new LogError("LOG_CLOSED", `${log.name} was closed during the ingest.`);
    };
    switch (job.type) {
      case "joinLoaders":
        return join(this.group!.name, (share) => (open.share = share));
      case "joinLeaders":
        return join(LEADERS, (share) => (open.nominated = share));
      case "load": {
        const { version, partitions } = job;
        const parts = { log, store: context.store, version, currentStore, storage: data.storage() };
        return loadPartitions({
          ...parts,
          partitions,
          extents: open.extents!,
          signal,
          onEvent,
          yieldToOthers: setImmediate,
        });
      }
      case "follow": {
        const { partitions } = job;
        const storage = data.storage();
        return followPartitions({ context, storage, partitions, keepsRecords: !isStandby, signal, onEvent });
      }
      case "claim":
        return leader.claim(job.partitions, data.storage(), signal);
      case "watch":
        return leader.watch(job.partitions, signal);
      case "relay":
        return leader.relay(this.admin, this.sources.get(job.logId)!, job.logId, job.partitions, signal);
    }
  }
}
