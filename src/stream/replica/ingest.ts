// The replica's only loop. Each pass reads the store and the folder, decides, and acts. Every retry is made here.
import { existsSync } from "node:fs";
import type { StoreMetaValue, StoreVersion } from "../../generated/StoreMetaValue.js";
import { logsById } from "../arguments.js";
import { LogError } from "../errors.js";
import type { EventListener } from "../events.js";
import type { Log } from "../log/log.js";
import { type Admin, withAdmin } from "../store/admin/admin.js";
import { storeNameProblem } from "../store/names.js";
import { copyIdOf, isComplete, isSameStore } from "../store/store-version.js";
import { Condition } from "../waiting.js";
import { Actions } from "./actions.js";
import {
  candidatesOf,
  canLead,
  decide,
  type Job,
  type Role,
  rolesOf,
  type Settings,
  type Situation,
  type VersionView,
} from "./decide.js";
import { Group } from "./group.js";
import { Heartbeat } from "./health/heartbeat.js";
import { Leader } from "./leader/leader.js";
import { Maintenance } from "./maintenance.js";
import { OpenVersion } from "./open-version.js";
import { Outcome } from "./outcome.js";
import { VersionContext } from "./partition/context.js";
import { restoredLog } from "./partition/topic-check.js";
import { ReplicaFolder } from "./storage/folder.js";
import { CheckpointMoved } from "./storage/storage.js";

const POLL_MILLIS = 100;
/** After this many idle passes in a row, the loop polls less often. Real-time writes do not wait for the loop. */
const IDLE_PASSES = 20;
const IDLE_POLL_MILLIS = 500;
const RETRY_MILLIS = 1000;
const MAINTENANCE_MILLIS = 2000;
/** A standby version or a maintenance task pauses this long after an error other than an outage, such as a refusal. */
const SUSPEND_MILLIS = 60_000;

export interface IngestOptions {
  /** Default false: the ingest resolves once it has caught up. With true it takes new pushes until `signal` aborts. */
  readonly follow?: boolean | undefined;
  /** Processes that name the same group divide the partitions. By default this process takes them all. */
  readonly group?: string | undefined;
  /**
   * The logs, besides its own, that a hybrid store takes real-time writes from. The ingest can lead only if it has all.
   */
  readonly sources?: readonly Log[] | undefined;
  /**
   * Default true. With false, the ingest never leads a hybrid store, and applies only what other leaders have relayed.
   */
  readonly lead?: boolean | undefined;
  /**
   * The version of AdminOperation to write reports in, for a fleet that is not yet upgraded. Default: the current one.
   */
  readonly adminVersion?: number | undefined;
  /** Stops the ingest, which commits what it has read and resolves. */
  readonly signal?: AbortSignal | undefined;
  readonly onEvent?: EventListener | undefined;
}

/** An error that is handled only in the next pass, which may show that its version is no longer needed. */
interface PendingError {
  readonly error: unknown;
  /** The version whose work failed. It is absent for a maintenance task. */
  readonly version?: StoreVersion;
  readonly isStandby?: boolean;
  readonly job?: Job["type"];
}

function isOutage(error: unknown): error is LogError {
  return error instanceof LogError && error.code === "LOG_UNAVAILABLE";
}

/**
 * Says whether the version's topic was deleted, recreated or trimmed. Leaders handle a lost real-time topic themselves.
 */
function isTopicLost({ code }: LogError): boolean {
  return code === "NO_SUCH_TOPIC" || code === "OFFSET_OUT_OF_RANGE";
}

function keyOf({ version, type, key }: Job): string {
  return `${copyIdOf(version)} ${type} ${key}`;
}

/** Runs background work, at most one piece for each key. */
class Jobs {
  private readonly running = new Map<string, { readonly stop: AbortController; readonly ended: Promise<void> }>();

  /**
   * Starts `work`, unless the key's last work is still running or pausing. `work` must not reject, and resolves with
   * the milliseconds to pause after it.
   */
  start(key: string, work: (signal: AbortSignal) => Promise<number>): void {
    if (this.running.has(key)) return;
    const stop = new AbortController();
    const ended = work(stop.signal)
      .then((pause) => new Condition().wait(stop.signal, pause))
      .then(() => void this.running.delete(key));
    this.running.set(key, { stop, ended });
  }

  /** Stops the jobs whose keys pass the test, and waits for them to end. */
  async stop(isOver: (key: string) => boolean): Promise<void> {
    const over = [...this.running].flatMap(([key, job]) => (isOver(key) ? job : []));
    for (const { stop } of over) stop.abort();
    await Promise.all(over.map(({ ended }) => ended));
  }
}

class Ingestion {
  private readonly admin: Admin;
  private readonly folder: ReplicaFolder;
  private readonly storeName: string;
  private readonly sources: ReadonlyMap<string, Log>;
  private readonly settings: Settings;
  private readonly signal: AbortSignal;
  private readonly group: Group | undefined;
  private readonly outcome: Outcome;
  private readonly actions: Actions;
  private readonly maintenance: Maintenance;
  /** This map and `suspendedUntil` are keyed by copy id. */
  private readonly open = new Map<string, OpenVersion>();
  private readonly suspendedUntil = new Map<string, number>();
  private readonly jobs = new Jobs();
  private readonly maintenanceTasks = new Jobs();
  private readonly pendingErrors: PendingError[] = [];
  private readonly condition = new Condition();
  private hasChanged = false;
  private idlePasses = 0;

  constructor(
    admin: Admin,
    folder: ReplicaFolder,
    storeName: string,
    sources: ReadonlyMap<string, Log>,
    { follow = false, lead = true, group, signal = new AbortController().signal, onEvent }: IngestOptions,
  ) {
    const folderId = folder.follow(admin.logId, admin.log.name);
    this.admin = admin;
    this.folder = folder;
    this.storeName = storeName;
    this.sources = sources;
    this.signal = signal;
    this.settings = {
      follow,
      isGrouped: group !== undefined,
      // A version is ready once one replica has all of it, and a group's folders are one replica together.
      replicaId: group === undefined ? folderId : `group ${group}`,
      logId: admin.logId,
      sourceIds: new Set(lead ? sources.keys() : []),
    };
    this.group = group === undefined ? undefined : new Group(admin.log, storeName, group);
    this.outcome = new Outcome(storeName, onEvent);
    this.actions = new Actions(admin, folder, sources, this.group, this.outcome);
    const heartbeat = new Heartbeat(admin.log, sources, {
      replicaId: folderId,
      folder: folder.path,
      group: group ?? null,
    });
    this.maintenance = new Maintenance(admin, sources, heartbeat, this.outcome.onEvent);
  }

  async run(): Promise<void> {
    const { folder, signal, settings } = this;
    try {
      while (!signal.aborted) {
        try {
          this.hasChanged = false;
          const isCaughtUp = await this.pass();
          if (isCaughtUp && !settings.follow) break;
          this.idlePasses = isCaughtUp ? this.idlePasses + 1 : 0;
          const pause = this.idlePasses < IDLE_PASSES ? POLL_MILLIS : IDLE_POLL_MILLIS;
          if (!(this.hasChanged as boolean)) await this.condition.wait(signal, pause);
        } catch (error) {
          if (!settings.follow || !isOutage(error)) throw error;
          folder.requirePresent();
          this.emitRetry(error);
          await this.closeAllBut(new Map());
          this.pendingErrors.length = 0;
          await new Condition().wait(signal, RETRY_MILLIS);
        }
      }
    } finally {
      await Promise.all([this.maintenanceTasks.stop(() => true), this.closeAllBut(new Map())]);
      await this.group?.close();
    }
    if (!signal.aborted) this.outcome.requireSuccess();
  }

  /**
   * Runs one pass, and resolves with whether the ingest has caught up. Each pass starts from what is stored, so a
   * restart needs no special handling.
   */
  private async pass(): Promise<boolean> {
    const { folder, jobs, signal } = this;
    const pendingErrors = this.pendingErrors.splice(0);
    const seen = await this.observe();
    for (const pending of pendingErrors) this.handleError(pending, seen);
    const situation = { ...seen, suspended: this.suspended() };
    const roles = rolesOf(situation);
    // A rollback may need a version that was suspended while on standby.
    for (const version of roles.keys()) this.suspendedUntil.delete(copyIdOf(version));
    await this.closeAllBut(roles);
    const views = await this.viewsOf(roles, situation);
    const held = [...roles].flatMap(([version, role]) => (role !== "standby" && isComplete(version) ? version : []));
    this.outcome.note(situation, held, folder);
    // A skipped older version stays on disk while it is a fallback, or while another process may be loading it.
    for (const storeVersion of await folder.sweep(situation.store, candidatesOf(situation)))
      this.outcome.onEvent({ type: "dropped", store: this.storeName, storeVersion });
    await this.maintenance.retire(situation).catch(this.tolerateLogError);
    if (!views) return false;
    this.outcome.noteLaggingRollback(situation, views.find(({ lacksLaterWrites }) => lacksLaterWrites)?.version);

    const decision = decide(situation, views);
    const keys = new Set(decision.jobs.map(keyOf));
    await jobs.stop((key) => !keys.has(key));
    let hasMoved = false;
    for (const step of decision.steps) {
      const open = this.open.get(copyIdOf(step.version))!;
      try {
        if (await this.actions.take(step, open, situation)) hasMoved = true;
      } catch (error) {
        this.deferError({ error, version: step.version, isStandby: open.isStandby });
        return false;
      }
    }
    // If a step has changed anything, decide again first, so that no job starts on an outdated decision.
    if (hasMoved) this.wake();
    else if (!signal.aborted) for (const job of decision.jobs) jobs.start(keyOf(job), (stop) => this.runJob(job, stop));
    const isCaughtUp = decision.isCaughtUp && !this.hasChanged && this.pendingErrors.length === 0;
    if (situation.follow || isCaughtUp) await this.runMaintenance(situation);
    return isCaughtUp;
  }

  /**
   * Reads the folder and then the store. In that order, the store is at least as new as whatever another process has
   * served.
   */
  private async observe(): Promise<Situation> {
    const { admin, folder, storeName } = this;
    const known = folder.store(storeName);
    await admin.catchUp();
    if (known && admin.wasDeleted(storeName, known.createdAt)) {
      await Promise.all([this.maintenanceTasks.stop(() => true), this.closeAllBut(new Map())]);
      for (const storeVersion of await folder.forget(known))
        this.outcome.onEvent({ type: "dropped", store: storeName, storeVersion });
      return this.observe();
    }
    const store = admin.store(storeName);
    const served = known?.versions[0];
    if (served) {
      // A log that was restored from a copy keeps its id, but gives out version numbers again.
      const { pushId } = store.versions.find(({ storeVersion }) => storeVersion === served.storeVersion) ?? served;
      if (!isSameStore(known, store) || served.storeVersion > store.lastStoreVersion || pushId !== served.pushId) {
        const problem = `${folder.path} serves a version ${served.storeVersion} of ${storeName} that ${admin.log.name} never had.`;
        throw restoredLog(problem);
      }
    }
    folder.record(store);
    const rejected = store.versions
      .filter((version) => folder.failure(storeName, version))
      .map((version) => copyIdOf(version));
    return { ...this.settings, store, served, rejected: new Set(rejected), suspended: this.suspended() };
  }

  /** Returns the store as last read, and throws if it has been deleted since. */
  private latest(known: StoreMetaValue): StoreMetaValue {
    const store = this.admin.stores.get(this.storeName);
    if (!store || !isSameStore(store, known)) throw new LogError("NO_SUCH_TOPIC", `${this.storeName} was deleted.`);
    // Readers of the folder must have a value schema before they meet a record that uses it.
    this.folder.record(store);
    return store;
  }

  /** Opens and observes each version. Returns undefined if one of them could not be read. */
  private async viewsOf(
    roles: ReadonlyMap<StoreVersion, Role>,
    situation: Situation,
  ): Promise<VersionView[] | undefined> {
    const views = new Map<StoreVersion, VersionView>();
    const [served] = [...roles].find(([, role]) => role === "served") ?? [];
    for (const version of new Set([...(served ? [served] : []), ...roles.keys()])) {
      const role = roles.get(version)!;
      const replaced = served?.rolledBack ? this.open.get(copyIdOf(served))?.states : undefined;
      try {
        const open = this.open.get(copyIdOf(version)) ?? (await this.openVersion(version, role, situation));
        open.context.update(this.latest(situation.store));
        views.set(version, await open.observe(version, role, replaced));
      } catch (error) {
        this.deferError({ error, version, isStandby: role === "standby" });
        return undefined;
      }
    }
    return Array.from(roles.keys(), (version) => views.get(version)!);
  }

  private async openVersion(version: StoreVersion, role: Role, { store }: Situation): Promise<OpenVersion> {
    const { admin, folder, storeName, group, settings } = this;
    const currentStore = async (): Promise<StoreMetaValue> => {
      await admin.catchUp();
      return this.latest(store);
    };
    const isStandby = role === "standby";
    const context = new VersionContext({ log: admin.log, logId: admin.logId, store, version, currentStore });
    const leader = new Leader(context, isStandby ? undefined : this.outcome.onEvent);
    const ids = canLead(settings, version) ? version.hybrid!.sourceLogIds : [];
    const sources = new Map(ids.map((id) => [id, this.sources.get(id)!]));
    const data = await (isStandby
      ? folder.openStandby(storeName, version)
      : folder.openVersion(storeName, version, true));
    const options = { follow: settings.follow, group, sources, isCopy: () => admin.isCopy(storeName) };
    const open = new OpenVersion(context, data, leader, isStandby, options);
    this.open.set(copyIdOf(version), open);
    return open;
  }

  private async closeAllBut(roles: ReadonlyMap<StoreVersion, Role>): Promise<void> {
    const wanted = new Map(Array.from(roles, ([version, role]) => [copyIdOf(version), role === "standby"]));
    for (const [id, open] of this.open) {
      if (wanted.get(id) === open.isStandby) continue;
      await this.jobs.stop((key) => key.startsWith(`${id} `));
      this.open.delete(id);
      await open.close();
    }
  }

  private async runJob(job: Job, signal: AbortSignal): Promise<number> {
    const open = this.open.get(copyIdOf(job.version))!;
    try {
      await this.actions.run(job, open, signal, this.wake);
      this.wake();
    } catch (error) {
      // A job that was stopped, or overtaken by another process's commit, simply resumes from its checkpoint.
      if (signal.aborted || error instanceof CheckpointMoved) return POLL_MILLIS;
      this.deferError({ error, version: job.version, isStandby: open.isStandby, job: job.type });
      return RETRY_MILLIS;
    }
    return POLL_MILLIS;
  }

  /**
   * Starts the maintenance tasks. Without `follow` it waits for them, and is called only once the ingest has caught up.
   */
  private async runMaintenance(situation: Situation): Promise<void> {
    for (const [name, task] of this.maintenance.tasks(situation, this.open)) {
      const run = (signal: AbortSignal): Promise<number> =>
        task(signal).then(
          () => MAINTENANCE_MILLIS,
          (error: unknown) => {
            // An outage is reported by the main loop.
            if (signal.aborted || isOutage(error)) return MAINTENANCE_MILLIS;
            this.deferError({ error });
            return SUSPEND_MILLIS;
          },
        );
      if (situation.follow) this.maintenanceTasks.start(name, run);
      else await task(this.signal).catch(this.tolerateLogError);
    }
  }

  /** Reports a log's error without failing. It is for maintenance, which the replica can do without. */
  private readonly tolerateLogError = (error: unknown): void => {
    if (!(error instanceof LogError)) throw error;
    this.emitRetry(error);
  };

  private deferError(pending: PendingError): void {
    this.pendingErrors.push(pending);
    this.wake();
  }

  /** Throws unless the ingest can go on. */
  private handleError({ error, version, isStandby, job }: PendingError, situation: Situation): void {
    if (!(error instanceof LogError) || !version) {
      this.tolerateLogError(error);
      return;
    }
    const { follow } = this.settings;
    const [, role] = [...rolesOf(situation)].find(([each]) => copyIdOf(each) === copyIdOf(version)) ?? [];
    // The version's topic or database has gone because the store, or another process, no longer needs it.
    if (role === undefined || (role === "standby") !== isStandby) return;
    const isReplaced = candidatesOf(situation).some(
      (each) => isComplete(each) && each.storeVersion > version.storeVersion,
    );
    // Only a later push replaces a lost topic, so the loss must not keep the ingest from loading one.
    if (isTopicLost(error) && version.hybrid && (role !== "next" || isReplaced)) {
      this.outcome.noteLoss(version, error, role, follow && !isReplaced);
      this.suspendedUntil.set(copyIdOf(version), follow ? performance.now() + SUSPEND_MILLIS : Infinity);
      return;
    }
    // If only a source is out of reach, the leader keeps its terms and retries that source.
    const isOnlySource = follow && job === "relay" && isOutage(error);
    if (!isOnlySource && !isStandby) throw error;
    this.emitRetry(error);
    const pause = isOutage(error) ? RETRY_MILLIS : SUSPEND_MILLIS;
    if (!isOnlySource) this.suspendedUntil.set(copyIdOf(version), follow ? performance.now() + pause : Infinity);
  }

  private suspended(): Set<string> {
    for (const [id, until] of this.suspendedUntil) if (until <= performance.now()) this.suspendedUntil.delete(id);
    return new Set(this.suspendedUntil.keys());
  }

  private emitRetry(error: LogError): void {
    this.outcome.onEvent({ type: "retry", store: this.storeName, error });
  }

  private readonly wake = (): void => {
    this.hasChanged = true;
    this.idlePasses = 0;
    this.condition.notifyAll();
  };
}

/**
 * Loads a store's pushes into the replica in `folder`, and creates the folder if needed. Without `follow`, it rejects
 * with a PushRejectedError if the newest push failed a replica's checks, in which case an older one may be served.
 * After catching up, it also rejects if it met a fault in real-time writes or lacked a source log.
 */
export async function ingest(log: Log, storeName: string, folder: string, options: IngestOptions = {}): Promise<void> {
  // A group's name becomes part of a topic's name, as a store's name does.
  const problem = options.group === undefined ? undefined : storeNameProblem(options.group, "group");
  if (problem !== undefined) throw Object.assign(new TypeError(problem), { option: "group" });
  await withAdmin(log, options, async (admin) => {
    // If the folder may hold the deleted store, the first pass removes it and then throws NO_SUCH_STORE itself.
    const mayHoldDeleted = admin.entry(storeName).deletions.length > 0 && existsSync(folder);
    if (admin.stores.has(storeName) || !mayHoldDeleted) admin.store(storeName);
    const sources = await logsById([log, ...(options.sources ?? [])]);
    const replica = await ReplicaFolder.open(folder, true);
    try {
      await new Ingestion(admin, replica, storeName, sources, options).run();
    } finally {
      replica.close();
    }
  });
}
