// Keeps a destination's store in step with its source: which versions to copy, and what to tell of their end.
import type { Failure } from "../../generated/AdminOperation.js";
import type { StoreVersion } from "../../generated/StoreMetaValue.js";
import { LogError } from "../errors.js";
import { Bell } from "../log/bell.js";
import type { Log } from "../log/log.js";
import { type AdminChange, type AdminOptions, POLL_MS } from "../store/admin.js";
import { versionOf } from "../store/fold.js";
import { versionTopic } from "../store/names.js";
import { Checkpoints } from "./checkpoints.js";
import { copyTopic, type MirrorOptions } from "./copy.js";
import { History } from "./history.js";
import type { Route } from "./resume.js";
import { outlastingOutages } from "./retry.js";

/** "finish": copy a push that is complete at the source, and then say so. "trail": copy a topic that may still grow. */
type Need = "finish" | "trail";

interface Job {
  readonly need: Need;
  readonly stop: AbortController;
  readonly ended: Promise<void>;
  outcome?: { readonly error: unknown } | "caught up" | "stopped";
}

function isLive(version: StoreVersion | undefined): version is StoreVersion {
  return version !== undefined && ["PUSHING", "PUSHED", "READY"].includes(version.status);
}

class StoreMirror {
  private readonly route: Route;
  private readonly history: History;
  private readonly storeName: string;
  private readonly options: MirrorOptions;
  /** By version. */
  private readonly jobs = new Map<number, Job>();
  /** Without `follow`, a topic that grows is copied only as far as it had come when it was first seen. */
  private readonly trailed = new Set<number>();
  private readonly underWay = new Set<number>();
  private readonly jobEnded = new Bell();

  constructor(route: Route, history: History, storeName: string, options: MirrorOptions) {
    this.route = route;
    this.history = history;
    this.storeName = storeName;
    this.options = options;
  }

  async run(): Promise<void> {
    const { follow, signal } = this.options;
    try {
      for (let isFirst = true; !signal?.aborted; isFirst = false) {
        // Taken before the admin topics are read, which then show any retirement that made one of them fail.
        const ended = new Set([...this.jobs.values()].filter(({ outcome }) => outcome));
        await this.history.catchUp();
        if (follow || isFirst) await this.history.copy();
        this.announce();
        await this.abortLostPushes();
        for (const [number, job] of this.jobs) {
          if (ended.has(job) || job.need !== this.needOf(number)) await this.conclude(number, job);
        }
        await this.startJobs();
        this.announce();
        this.dropPositions();
        await this.sweep();
        if (!follow && this.jobs.size === 0) break;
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
  }

  /** As the destination has them. */
  private get versions(): readonly StoreVersion[] {
    return this.history.destination.store(this.storeName).versions;
  }

  private originOf(number: number): StoreVersion | undefined {
    return versionOf(this.history.source.store(this.storeName), number);
  }

  private needOf(number: number): Need | undefined {
    const copy = versionOf(this.history.destination.store(this.storeName), number);
    const origin = this.originOf(number);
    if (!isLive(copy) || !isLive(origin)) return undefined;
    if (copy.status === "PUSHING" && origin.status !== "PUSHING") return "finish";
    const mayGrow = copy.status === "PUSHING" || origin.hybrid !== null;
    return mayGrow && !this.trailed.has(number) ? "trail" : undefined;
  }

  /** A version is retired before its topic is deleted, so only a look taken after a topic is missed tells why it is. */
  private async isStillNeeded(number: number): Promise<boolean> {
    await this.history.catchUp();
    return this.needOf(number) !== undefined;
  }

  /** Ends pushes at the destination: as complete, or with a failure. */
  private async tell(ends: readonly { readonly version: StoreVersion; readonly failure?: Failure }[]): Promise<void> {
    if (ends.length === 0) return;
    const changes = ends.map(({ version: { storeVersion, pushId }, failure }): AdminChange => {
      if (failure) return { type: "AbortPush", value: { storeVersion, pushId, failure } };
      return { type: "CompletePush", value: { storeVersion, pushId } };
    });
    await this.history.destination.issueAll(this.storeName, changes);
  }

  /** A replica of the destination may settle a push before the mirror has ended it. */
  private announce(): void {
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

  /** Otherwise the destination would wait for ever for the rest. */
  private abortLostPushes(): Promise<void> {
    const lost = this.versions.filter((copy) => copy.status === "PUSHING" && !isLive(this.originOf(copy.storeVersion)));
    const retired = { code: "PUSH_SUPERSEDED", message: "It was retired before it was copied." };
    return this.tell(
      lost.map((version) => {
        const { code, message } = this.originOf(version.storeVersion)?.failure ?? retired;
        return { version, failure: { code, message: `At the source, ${this.route.from.name}: ${message}` } };
      }),
    );
  }

  private async conclude(number: number, job: Job): Promise<void> {
    job.stop.abort();
    await job.ended;
    this.jobs.delete(number);
    const { need, outcome } = job;
    if (typeof outcome === "object") {
      // What is still needed of the version is tried anew, and fails again if the trouble lasts.
      if (need === this.needOf(number) || !(outcome.error instanceof LogError)) throw outcome.error;
    } else if (outcome === "caught up") {
      if (need === "trail") this.trailed.add(number);
      else if (isLive(this.originOf(number))) await this.tell([{ version: this.originOf(number)! }]);
    }
  }

  /** The newest first. Complete pushes go one at a time, since a replica that gets the newest retires the others. */
  private async startJobs(): Promise<void> {
    let isFinishing = false;
    for (const version of this.versions.toReversed()) {
      const number = version.storeVersion;
      const need = this.needOf(number);
      if (need && !this.jobs.has(number) && !(need === "finish" && isFinishing)) await this.start(version, need);
      isFinishing ||= this.jobs.get(number)?.need === "finish";
    }
  }

  private async start(version: StoreVersion, need: Need): Promise<void> {
    const { maxMessageBytes, storeVersion } = this.originOf(version.storeVersion)!;
    const topic = versionTopic(this.storeName, storeVersion);
    // Asked after the source called the push complete, so they hold all of it.
    const extents = await this.route.from.extents(topic);
    if (!extents) {
      if (need === "trail") return;
      if (!(await this.isStillNeeded(storeVersion))) return this.abortLostPushes();
      const message = `At the source, ${this.route.from.name}: ${topic} was deleted.`;
      return this.tell([{ version, failure: { code: "NO_SUCH_TOPIC", message } }]);
    }
    const stop = new AbortController();
    const follow = this.options.follow === true && need === "trail";
    const copy = async (): Promise<void> => {
      try {
        const options = { ...this.options, follow, maxMessageBytes, isVerified: true, signal: stop.signal };
        const isCaughtUp = await copyTopic(this.route, topic, extents, options);
        job.outcome = isCaughtUp ? "caught up" : "stopped";
      } catch (error) {
        job.outcome = { error };
      }
      this.jobEnded.ring();
    };
    const job: Job = { need, stop, ended: copy() };
    this.jobs.set(storeVersion, job);
  }

  /** Every checkpoint lists each topic, but needs no positions in one that is never copied again. */
  private dropPositions(): void {
    const { checkpoints } = this.route;
    for (const { storeVersion, status } of this.versions) {
      if (status === "PUSHING" || this.originOf(storeVersion)?.hybrid || this.jobs.has(storeVersion)) continue;
      const topic = versionTopic(this.storeName, storeVersion);
      if (checkpoints.topics.get(topic)?.length) checkpoints.set(topic, []);
    }
  }

  /** The destination may have retired a version just before the mirror made its topic. */
  private async sweep(): Promise<void> {
    const { to, checkpoints } = this.route;
    const kept = this.versions.filter(({ status }) => status !== "RETIRED").map(({ storeVersion }) => storeVersion);
    const inUse = new Set([...kept, ...this.jobs.keys()].map((number) => versionTopic(this.storeName, number)));
    const retired = [...checkpoints.topics.keys()].filter((topic) => !inUse.has(topic));
    for (const topic of retired) {
      if (await to.extents(topic)) await to.deleteTopic(topic);
      checkpoints.forget(topic);
    }
    if (retired.length > 0) await checkpoints.save();
  }
}

export interface StoreMirrorOptions extends MirrorOptions, AdminOptions {}

/** Copies a store's settings, schemas and versions. The destination's own replicas verify each push, and retire it. */
export function mirrorStore(from: Log, to: Log, storeName: string, options: StoreMirrorOptions = {}): Promise<void> {
  return outlastingOutages(storeName, options, async () => {
    const checkpoints = await Checkpoints.open(from, to, `store ${storeName}`);
    const history = await History.open(from, to, storeName, options);
    try {
      await new StoreMirror({ from, to, checkpoints }, history, storeName, options).run();
    } finally {
      await history.destination.close();
    }
  });
}
