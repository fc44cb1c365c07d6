// Keeps a destination's store in step with its source. It chooses the versions to copy, and records how each one ends.
import type { Failure } from "../../generated/AdminOperation.js";
import type { StoreVersion } from "../../generated/StoreMetaValue.js";
import { LogError } from "../errors.js";
import type { Log } from "../log/log.js";
import { type AdminChange, type AdminOptions, POLL_MS } from "../store/admin/admin.js";
import { versionTopic } from "../store/names.js";
import { retireVersions } from "../store/retire.js";
import { isComplete, isLive, isServable, versionOf } from "../store/store-version.js";
import { findTopic } from "../topics.js";
import { Condition } from "../waiting.js";
import { AdminMirror } from "./admin-mirror.js";
import { Checkpoints } from "./checkpoints.js";
import { copyTopic, type MirrorOptions } from "./copy.js";
import { type LagMeter, runWithLagMeter } from "./lag.js";
import { copyAgain, lostVersionChanges, missingRollbackTarget, originOf } from "./lost-versions.js";
import { readMirrorReport, writeMirrorReport } from "./report.js";
import type { Route } from "./resume.js";

/**
 * "finish" copies a push that is complete at the source, and then marks it complete at the destination. "trail" copies
 * a topic that may still grow.
 */
type CopyMode = "finish" | "trail";

interface Job {
  readonly mode: CopyMode;
  readonly stop: AbortController;
  readonly ended: Promise<void>;
  outcome?: { readonly error: unknown } | "caught up" | "stopped";
}

class StoreMirror {
  private readonly route: Route;
  private readonly admins: AdminMirror;
  private readonly storeName: string;
  private readonly options: MirrorOptions;
  private readonly meter: LagMeter;
  /** The running copies, by version number. */
  private readonly jobs = new Map<number, Job>();
  /**
   * The versions that are trailed no further. Without `follow`, a growing topic is copied only up to where it ended
   * when it was first seen.
   */
  private readonly doneTrailing = new Set<number>();
  private readonly underWay = new Set<number>();
  /** Maps a version to its `copiedAgainFor` at the source when its copy was last restarted from the beginning. */
  private readonly rewound = new Map<number, number>();
  private readonly jobEnded = new Condition();
  /** Maps a version to the reason why its copy can get no more writes. */
  private readonly lost = new Map<number, LogError>();

  constructor(route: Route, admins: AdminMirror, storeName: string, options: MirrorOptions, meter: LagMeter) {
    this.route = route;
    this.admins = admins;
    this.storeName = storeName;
    this.options = options;
    this.meter = meter;
  }

  async run(): Promise<void> {
    const { follow, signal } = this.options;
    try {
      for (let isFirst = true; !signal?.aborted; isFirst = false) {
        // Collect the ended jobs before reading the admin topics, which then show any retirement that made one fail.
        const ended = new Set([...this.jobs.values()].filter(({ outcome }) => outcome));
        const checkedAt = new Date();
        await this.admins.catchUp();
        if (follow || isFirst) await this.admins.copyOperations();
        if (isFirst) await this.beginReports();
        this.emitFinishedPushes();
        await this.reportLostVersions();
        for (const [number, job] of this.jobs) {
          if (ended.has(job) || job.mode !== this.modeOf(number)) await this.finishJob(number, job);
        }
        await this.recopyRollbackTarget();
        await this.startJobs();
        this.emitFinishedPushes();
        this.dropPositions();
        this.meter.watch(this.route.checkpoints, this.outstandingTopics(), checkedAt);
        await this.deleteRetiredTopics();
        if (!follow && this.jobs.size === 0) break;
        if (follow && this.loss && ![...this.jobs.values()].some(({ mode }) => mode === "finish")) break;
        if (![...this.jobs.values()].some(({ outcome }) => outcome)) await this.jobEnded.wait(signal, POLL_MS);
      }
    } finally {
      for (const { stop } of this.jobs.values()) stop.abort();
      for (const { ended } of this.jobs.values()) await ended;
    }
    for (const [number, { outcome }] of this.jobs) {
      if (typeof outcome !== "object") continue;
      const isTopicGone = outcome.error instanceof LogError && outcome.error.code === "NO_SUCH_TOPIC";
      if (!isTopicGone || (await this.isStillNeeded(number))) throw outcome.error;
    }
    if (this.loss) throw this.loss;
  }

  /** The destination's versions. */
  private get versions(): readonly StoreVersion[] {
    return this.admins.copy.versions;
  }

  /**
   * The error of a lost version that nothing replaces. It is thrown only after the complete pushes are copied, since
   * one of them may replace it.
   */
  private get loss(): LogError | undefined {
    return [...this.lost].find(([number]) => !this.isReplaced(number))?.[1];
  }

  private isReplaced(number: number): boolean {
    const wanted = this.versions.findLast(isServable);
    return wanted !== undefined && wanted.storeVersion !== number;
  }

  private giveUp(number: number, error: LogError): void {
    this.doneTrailing.add(number);
    this.lost.set(number, error);
  }

  /** Says whether the error means that the source's topic was deleted, recreated or trimmed. */
  private async isLoss(number: number, { code }: LogError): Promise<boolean> {
    if (code !== "LOG_REFUSED") return code === "NO_SUCH_TOPIC" || code === "OFFSET_OUT_OF_RANGE";
    const topic = versionTopic(this.storeName, number);
    const known = this.route.checkpoints.idsOf(topic)?.source;
    return typeof known === "string" && known !== (await this.route.from.topicId(topic));
  }

  private async beginReports(): Promise<void> {
    const { admins, route, storeName } = this;
    const { completeAsOf = admins.copy.createdAt } = (await readMirrorReport(route.to, storeName)) ?? {};
    this.meter.reportTo(completeAsOf, async (lag) => {
      // Writing a report would recreate a topic of a copy that has been deleted.
      if (!admins.destination.stores.has(storeName)) return;
      await writeMirrorReport(route.to, storeName, { ...lag, source: route.from.name, reportedAt: new Date() });
    });
  }

  /** Lists the source's topics from which the destination needs more messages, now or when they grow. */
  private outstandingTopics(): string[] {
    const { origin: source, copy } = this.admins;
    const isOutstanding = (origin: StoreVersion): boolean => {
      const version = versionOf(copy, origin.storeVersion);
      if (!version) return origin.storeVersion > copy.lastStoreVersion;
      if (this.lost.has(version.storeVersion) && this.isReplaced(version.storeVersion)) return false;
      return isLive(version) && (version.status === "PUSHING" || version.hybrid !== null);
    };
    return source.versions
      .filter((origin) => isLive(origin) && isOutstanding(origin))
      .map(({ storeVersion }) => versionTopic(this.storeName, storeVersion));
  }

  private originOf(number: number): StoreVersion | undefined {
    const copy = versionOf(this.admins.copy, number);
    return copy && originOf(this.admins.origin, copy);
  }

  private modeOf(number: number): CopyMode | undefined {
    const copy = versionOf(this.admins.copy, number);
    const origin = this.originOf(number);
    if (!isLive(copy) || !isLive(origin)) return undefined;
    if (copy.status === "PUSHING" && origin.status !== "PUSHING") return "finish";
    const mayGrow = copy.status === "PUSHING" || origin.hybrid !== null;
    return mayGrow && !this.doneTrailing.has(number) ? "trail" : undefined;
  }

  /**
   * Reads the admin topics again after a topic was found missing. A version is retired before its topic is deleted, so
   * only that later read shows whether retirement was the cause.
   */
  private async isStillNeeded(number: number): Promise<boolean> {
    await this.admins.catchUp();
    return this.modeOf(number) !== undefined;
  }

  /** Completes pushes at the destination, or aborts those that are given a failure. */
  private async endPushes(
    ends: readonly { readonly version: StoreVersion; readonly failure?: Failure }[],
  ): Promise<void> {
    if (ends.length === 0) return;
    const changes = ends.map(({ version: { storeVersion, pushId }, failure }): AdminChange => {
      if (failure) return { type: "AbortPush", value: { storeVersion, pushId, failure } };
      return { type: "CompletePush", value: { storeVersion, pushId } };
    });
    await this.admins.destination.issueAll(this.storeName, changes);
  }

  /**
   * Emits an event for each push that has ended. It goes by status, since a replica at the destination may verify or
   * fail a push before the mirror ends it.
   */
  private emitFinishedPushes(): void {
    for (const { storeVersion, status, failure } of this.versions) {
      if (status === "PUSHING") this.underWay.add(storeVersion);
      else if (this.underWay.delete(storeVersion) && status !== "RETIRED") {
        this.options.onEvent?.({
          type: "pushMirrored",
          store: this.storeName,
          storeVersion,
          failure: failure ?? undefined,
        });
      }
    }
  }

  private async reportLostVersions(): Promise<void> {
    const { origin: source, copy, destination } = this.admins;
    const isSourceCopy = this.admins.source.isCopy(this.storeName);
    const sourceName = this.route.from.name;
    const changes = lostVersionChanges({ source, sourceName, isSourceCopy, copy, copyLogId: destination.logId });
    if (changes.length > 0) await destination.issueAll(this.storeName, changes);
  }

  /** Starts to copy a rollback's target again, into a new topic, if the destination has retired or failed it. */
  private async recopyRollbackTarget(): Promise<void> {
    const { origin: source, copy, destination } = this.admins;
    const number = missingRollbackTarget(copy);
    const origin = versionOf(source, number ?? null);
    if (!isLive(origin) || origin.pushId !== copy.rollback!.pushId || this.jobs.has(origin.storeVersion)) return;
    await retireVersions(destination, this.storeName, [origin.storeVersion]);
    this.doneTrailing.delete(origin.storeVersion);
    this.lost.delete(origin.storeVersion);
    await destination.issue(this.storeName, copyAgain(origin, copy.rollbackCount));
  }

  /**
   * Restarts a version's copy from the beginning if the source, itself a copy, has copied that version again. Its new
   * topic has the same messages at other offsets, and readers drop the duplicates. Returns whether it restarted.
   */
  private async rewind(number: number, { code }: LogError): Promise<boolean> {
    await this.admins.catchUp();
    const copiedAgainFor = this.originOf(number)?.copiedAgainFor ?? 0;
    if (code === "LOG_UNAVAILABLE" || copiedAgainFor === (this.rewound.get(number) ?? 0)) return false;
    this.rewound.set(number, copiedAgainFor);
    this.route.checkpoints.forget(versionTopic(this.storeName, number));
    return true;
  }

  private async finishJob(number: number, job: Job): Promise<void> {
    job.stop.abort();
    await job.ended;
    this.jobs.delete(number);
    const { mode, outcome } = job;
    if (typeof outcome === "object") {
      // If the version now needs another kind of copy, that is tried, and it fails in turn if the error persists.
      if (!(outcome.error instanceof LogError)) throw outcome.error;
      if (mode !== this.modeOf(number) || (await this.rewind(number, outcome.error))) return;
      if (mode !== this.modeOf(number)) return;
      const isCopied = mode === "trail" && isComplete(versionOf(this.admins.copy, number)!);
      if (!isCopied || !(await this.isLoss(number, outcome.error))) throw outcome.error;
      this.giveUp(number, outcome.error);
    } else if (outcome === "caught up") {
      if (mode === "trail") this.doneTrailing.add(number);
      else if (isLive(this.originOf(number))) await this.endPushes([{ version: this.originOf(number)! }]);
    }
  }

  /**
   * Starts the copies, beginning with the version that is to be served. Complete pushes are copied one at a time, since
   * a replica that serves one retires the older ones.
   */
  private async startJobs(): Promise<void> {
    let isFinishing = false;
    for (const version of this.versions.toReversed().sort((a, b) => Number(a.rolledBack) - Number(b.rolledBack))) {
      const number = version.storeVersion;
      const mode = this.modeOf(number);
      if (mode && !this.jobs.has(number) && !(mode === "finish" && isFinishing)) await this.start(version, mode);
      isFinishing ||= this.jobs.get(number)?.mode === "finish";
    }
  }

  private async start(version: StoreVersion, mode: CopyMode): Promise<void> {
    const { maxMessageBytes, storeVersion, status } = this.originOf(version.storeVersion)!;
    const topic = versionTopic(this.storeName, storeVersion);
    // The offsets are read after the push's status, so they cover all of a push that is complete.
    const source = await findTopic(this.route.from, topic);
    const hasEnded = status !== "PUSHING";
    if (!source || (hasEnded && source.extents.every(({ end }) => end === 0))) {
      // A push that has just begun may not have created its topic yet.
      if (!hasEnded && !this.route.checkpoints.topics.has(topic)) return;
      if (!(await this.isStillNeeded(storeVersion))) return this.reportLostVersions();
      const message = `At the source, ${this.route.from.name}: ${topic} was deleted${source ? " and made again" : ""}.`;
      if (version.status === "PUSHING")
        return this.endPushes([{ version, failure: { code: "NO_SUCH_TOPIC", message } }]);
      this.giveUp(
        storeVersion,
        new LogError("NO_SUCH_TOPIC", `${message} Its copy gets no more writes, so push again.`),
      );
      return;
    }
    const stop = new AbortController();
    const follow = this.options.follow === true && mode === "trail";
    const copy = async (): Promise<void> => {
      try {
        const options = { ...this.options, follow, maxMessageBytes, isVerified: true, signal: stop.signal };
        const isCaughtUp = await copyTopic(this.route, topic, source, options);
        job.outcome = isCaughtUp ? "caught up" : "stopped";
      } catch (error) {
        job.outcome = { error };
      }
      this.jobEnded.notifyAll();
    };
    const job: Job = { mode, stop, ended: copy() };
    this.jobs.set(storeVersion, job);
  }

  /** Keeps checkpoints small by dropping the positions of topics that will never be copied again. */
  private dropPositions(): void {
    const { checkpoints } = this.route;
    for (const { storeVersion, status } of this.versions) {
      if (status === "PUSHING" || this.originOf(storeVersion)?.hybrid || this.jobs.has(storeVersion)) continue;
      const topic = versionTopic(this.storeName, storeVersion);
      if (checkpoints.topics.get(topic)?.length) checkpoints.set(topic, []);
    }
  }

  /**
   * Deletes the topics of retired versions. The destination may retire one just before the mirror creates its topic.
   */
  private async deleteRetiredTopics(): Promise<void> {
    const { to, checkpoints } = this.route;
    const unretired = this.versions
      .filter(({ status }) => status !== "RETIRED")
      .map(({ storeVersion }) => storeVersion);
    const inUse = new Set([...unretired, ...this.jobs.keys()].map((number) => versionTopic(this.storeName, number)));
    const retired = [...checkpoints.topics.keys()].filter((topic) => !inUse.has(topic));
    for (const topic of retired) {
      if (await to.extents(topic)) await to.deleteTopic(topic);
      checkpoints.forget(topic);
    }
    if (retired.length > 0) await checkpoints.save();
  }
}

export interface StoreMirrorOptions extends MirrorOptions, AdminOptions {}

/**
 * Copies a store's settings, schemas and versions to another log. The destination's own replicas verify each push, and
 * retire old versions.
 */
export function mirrorStore(from: Log, to: Log, storeName: string, options: StoreMirrorOptions = {}): Promise<void> {
  return runWithLagMeter(from, storeName, options, async (meter) => {
    const checkpoints = await Checkpoints.open(from, to, `store ${storeName}`);
    const admins = await AdminMirror.open(from, to, storeName, options);
    try {
      await new StoreMirror({ from, to, checkpoints }, admins, storeName, options, meter).run();
    } catch (error) {
      // If the store was deleted at either end, that error explains more than the missing topic does.
      if (error instanceof LogError && error.code === "NO_SUCH_TOPIC") await admins.catchUp();
      throw error;
    } finally {
      await admins.destination.close();
    }
  });
}
