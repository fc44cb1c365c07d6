// Does an ingest's work for the store besides serving it: retiring, reporting, marking and trimming. A replica that
// lacks the permissions for this still serves.
import type { StoreMetaValue } from "../../generated/StoreMetaValue.js";
import type { EventListener } from "../events.js";
import type { Log } from "../log/log.js";
import { markIfDue } from "../real-time/marks.js";
import { findRealTimeTopic } from "../real-time/topic.js";
import type { Admin } from "../store/admin/admin.js";
import { retireOldVersions } from "../store/retire.js";
import { copyIdOf } from "../store/store-version.js";
import { canLead, type Situation } from "./decide.js";
import type { Heartbeat } from "./health/heartbeat.js";
import { trimRealTime } from "./leader/trim.js";
import type { OpenVersion } from "./open-version.js";

type MaintenanceTask = (signal: AbortSignal) => Promise<void>;

export class Maintenance {
  private readonly admin: Admin;
  private readonly sources: ReadonlyMap<string, Log>;
  private readonly heartbeat: Heartbeat;
  private readonly onEvent: EventListener;
  private lastRetiredFor: StoreMetaValue | undefined;
  private served: { readonly pushId: string | undefined } | undefined;
  /** The ids of the sources that are due for trimming, which they become when another version is served. */
  private readonly untrimmed = new Set<string>();

  constructor(admin: Admin, sources: ReadonlyMap<string, Log>, heartbeat: Heartbeat, onEvent: EventListener) {
    this.admin = admin;
    this.sources = sources;
    this.heartbeat = heartbeat;
    this.onEvent = onEvent;
  }

  /** Retires old versions if the store has changed. It is called on every pass. */
  async retire({ store, served }: Situation): Promise<void> {
    if (this.served && this.served.pushId !== served?.pushId)
      for (const logId of this.sources.keys()) this.untrimmed.add(logId);
    this.served = { pushId: served?.pushId };
    if (store === this.lastRetiredFor) return;
    this.lastRetiredFor = store;
    await retireOldVersions(this.admin, store.storeName);
  }

  /** Returns the named tasks to run every few seconds, or once an ingest without `follow` has caught up. */
  tasks(situation: Situation, open: ReadonlyMap<string, OpenVersion>): Map<string, MaintenanceTask> {
    const { heartbeat } = this;
    const served = open.get(copyIdOf(situation.served) ?? "");
    const tasks = new Map<string, MaintenanceTask>([["report", () => heartbeat.report(situation, served)]]);
    if (situation.follow) {
      tasks.set("measure", async (signal) => {
        const event = await heartbeat.measure(situation, served, signal);
        if (!signal.aborted) this.onEvent(event);
      });
    }
    const leadable = situation.store.versions.filter((each) => open.has(copyIdOf(each)) && canLead(situation, each));
    for (const version of leadable)
      for (const logId of version.hybrid!.sourceLogIds)
        tasks.set(`tend ${logId}`, (signal) => this.markAndTrim(logId, situation.store, open, signal));
    return tasks;
  }

  /** Marks one source's real-time topic, and trims it once a new version is served. */
  private async markAndTrim(
    logId: string,
    { storeName }: StoreMetaValue,
    open: ReadonlyMap<string, OpenVersion>,
    signal: AbortSignal,
  ): Promise<void> {
    const { admin } = this;
    const topic = await findRealTimeTopic(this.sources.get(logId)!, storeName);
    if (!topic) return;
    await markIfDue(admin, storeName, topic);
    if (!this.untrimmed.delete(logId)) return;
    const checkpoints = new Map(Array.from(open, ([id, { states }]) => [id, states]));
    await trimRealTime(admin.store(storeName), topic, checkpoints, signal);
  }
}
