// Checks that a leader will relay what is written to a source. That can change while a writer is open.
import type { StoreMetaValue, StoreVersion } from "../../generated/StoreMetaValue.js";
import { LogError, StreamError } from "../errors.js";
import type { Message } from "../log/log.js";
import type { Admin } from "../store/admin/admin.js";
import { isLive, isPending, isSameStore, isServable } from "../store/store-version.js";
import type { RealTimeTopic } from "./topic.js";

const CHECK_EVERY_MILLIS = 1000;
/** A check of the topic's id is trusted this long, which is less than it takes to delete, recreate and push a store. */
const TOPIC_TRUSTED_MILLIS = 100;
const REOPEN_ADVICE = "Open a new writer, and write again what was not flushed.";

interface Source {
  readonly id: string;
  readonly name: string;
}

/** The first write after a flush began. It has its sequence number, its time, and the last version then known. */
interface FirstWrite {
  readonly number: number;
  readonly at: number;
  readonly lastVersion: number;
}

/**
 * Returns the version that takes real-time writes, or throws NOT_HYBRID. That is the newest complete push that is not
 * rolled back, since it is the one that will be served.
 */
export function realTimeVersion(store: StoreMetaValue): StoreVersion {
  const version = store.versions.findLast(isServable);
  if (version?.hybrid) return version;
  const { storeName } = store;
  const problem = version
    ? `The current push, ${storeName} v${version.storeVersion}, takes no real-time writes.`
    : `${storeName} has no push to take real-time writes.`;
  const upcoming = store.versions.findLast((each) => each.status === "PUSHING" && each.hybrid && !each.rolledBack);
  if (upcoming && upcoming.storeVersion > (version?.storeVersion ?? 0)) {
    const wait = `Wait for the push of v${upcoming.storeVersion} to finish, or push again if it was abandoned.`;
    throw new StreamError("NOT_HYBRID", `${problem} ${wait}`);
  }
  const advice = store.hybrid ? "Push to it" : `Run avrolve store update ${storeName} --rewind TIME, and push to it`;
  throw new StreamError("NOT_HYBRID", `${problem} ${advice}${version ? " again" : " first"}.`);
}

export function requireRoute(admin: Admin, storeName: string, source: Source): void {
  const store = admin.store(storeName);
  const { hybrid, storeVersion } = realTimeVersion(store);
  if (!hybrid!.sourceLogIds.includes(source.id)) {
    const problem = `${source.name} is no source of ${storeName} v${storeVersion}, so no leader would relay its writes.`;
    const advice =
      source.id === admin.logId && admin.isCopy(storeName)
        ? "It holds a mirror's copy. Write to the log that the store is mirrored from."
        : "Write to a source, or add this one (store update --source) and push again.";
    throw new StreamError("NOT_A_SOURCE", `${problem} ${advice}`);
  }
  // A pending push that does not read this source would lose these writes. If such a push was abandoned, restoring the
  // store's setting lets writers continue.
  const excluding = store.versions.find(
    (version) =>
      version.storeVersion > storeVersion &&
      isPending(version) &&
      !version.rolledBack &&
      !version.hybrid?.sourceLogIds.includes(source.id),
  );
  const sources = store.hybrid?.sourceLogIds;
  if (!excluding || (sources?.length === 0 ? source.id === admin.logId : sources?.includes(source.id))) return;
  const problem = `The push of ${storeName} v${excluding.storeVersion} is under way, and takes no writes from ${source.name}.`;
  const advice = `If it was abandoned, restore the store's ${excluding.hybrid ? "--source" : "--rewind"} with store update.`;
  throw new StreamError(excluding.hybrid ? "NOT_A_SOURCE" : "NOT_HYBRID", `${problem} ${advice}`);
}

/** Checks the store again and again while a writer is in use. It has no timer, so an idle writer costs nothing. */
export class RouteGuard {
  private readonly admin: Admin;
  private readonly store: StoreMetaValue;
  private readonly topic: RealTimeTopic;
  private checkedAt = performance.now();
  private checking: Promise<void> | undefined;
  /** The check that will follow the running one. All callers that ask meanwhile share it. */
  private queued: Promise<void> | undefined;
  private failure: StreamError | undefined;
  /** These count the writes so far, and those that a `confirm` has covered. */
  private writes = 0;
  private confirmed = 0;
  /** The first writes that no `confirm` has covered yet, oldest first. */
  private firstWrites: FirstWrite[] = [];
  private isNextFirst = true;
  /** The latest start of a replay that a pending push has yet to make. */
  private replaySince: number;
  private lastVersion: number;
  /** The last check that the topic has not been recreated. Appends wait for it in order. */
  private topicCheck = { at: -Infinity, done: Promise.resolve() };
  private failedAppend: Promise<void> | undefined;

  constructor(admin: Admin, store: StoreMetaValue, topic: RealTimeTopic) {
    this.admin = admin;
    this.store = store;
    this.topic = topic;
    this.replaySince = latestReplay(store.versions.filter(isPending));
    this.lastVersion = store.lastStoreVersion;
  }

  /** Returns the time for a write. It is never before a pending push's replay, even if this machine's clock is slow. */
  readonly now = (): number => Math.max(Date.now(), this.replaySince);

  /** Throws any failure that an earlier check found, and starts another check if one is due. */
  beforeWrite(): void {
    if (this.failure) throw this.failure;
    this.writes++;
    if (this.isNextFirst) this.firstWrites.push({ number: this.writes, at: this.now(), lastVersion: this.lastVersion });
    this.isNextFirst = false;
    // Writing goes on while the store's own log is out of reach. Only `confirm` needs the answer.
    if (!this.checking && performance.now() - this.checkedAt >= CHECK_EVERY_MILLIS) this.check().catch(() => undefined);
  }

  /** Appends after checking the topic's id, since a topic of the same name may belong to another store by now. */
  async append(name: string, partition: number, messages: readonly Message[]): Promise<void> {
    const { log, id } = this.topic;
    if (performance.now() - this.topicCheck.at >= TOPIC_TRUSTED_MILLIS) {
      const check = async (): Promise<void> => {
        if ((await log.topicId(name)) === id) return;
        await this.checkAgain().catch(() => undefined);
        throw this.failure ?? this.topicGone();
      };
      this.topicCheck = { at: performance.now(), done: this.topicCheck.done.then(check) };
    }
    await this.topicCheck.done;
    // The log fails only the appends that it already has, so this one would leave a gap after a failed one.
    if (this.failedAppend) return this.failedAppend;
    const appended = log.append(name, partition, messages);
    await appended.catch(() => (this.failedAppend ??= appended));
  }

  /** Runs `acknowledge`, and then makes sure that the writes before it will be served. */
  async confirm(acknowledge: () => Promise<void>): Promise<void> {
    const { writes } = this;
    const [oldest] = this.firstWrites;
    this.isNextFirst = true;
    await acknowledge();
    if (writes > this.confirmed && !this.failure) await this.checkAgain();
    if (this.failure) throw this.failure;
    this.confirmed = Math.max(this.confirmed, writes);
    this.firstWrites = this.firstWrites.filter(({ number }) => number > writes);
    if (oldest) this.requireReplayed(oldest);
  }

  /**
   * Throws if a new push's replay starts after the write. Only this flush fails, since later writes are not affected.
   */
  private requireReplayed({ at, lastVersion }: FirstWrite): void {
    const { storeName, versions } = this.admin.store(this.store.storeName);
    const later = versions.filter((each) => each.storeVersion > lastVersion && isLive(each) && !each.rolledBack);
    const since = latestReplay(later);
    if (since <= at) return;
    const [from, first] = [since, at].map((time) => new Date(time).toISOString());
    const problem = `A push of ${storeName} has begun that replays writes from ${from} on, but this flush covers writes from ${first} on.`;
    throw new StreamError("WRITES_TOO_OLD", `${problem} Write them again, and flush within the rewind time.`);
  }

  private checkAgain(): Promise<void> {
    if (!this.checking) return this.check();
    const next = (): Promise<void> => {
      this.queued = undefined;
      return this.checking ?? this.check();
    };
    return (this.queued ??= this.checking.then(next, next));
  }

  private check(): Promise<void> {
    const { log, name } = this.topic;
    this.checkedAt = performance.now();
    const checking = Promise.all([log.topicId(name), this.admin.catchUp()]).then(([topicId]) => {
      this.failure ??= this.problem(topicId);
    });
    return (this.checking = checking.finally(() => (this.checking = undefined)));
  }

  private problem(topicId: string | undefined): StreamError | undefined {
    const { admin, topic } = this;
    const { storeName } = this.store;
    const store = admin.stores.get(storeName);
    if (!store || !isSameStore(store, this.store))
      return new StreamError("NO_SUCH_STORE", `${storeName} was deleted since the writer opened.`);
    try {
      requireRoute(admin, storeName, { id: topic.logId, name: topic.log.name });
    } catch (error) {
      const { code, message } = error as StreamError;
      const loss = "The store has changed since the writer opened, and its newest push gets none of these writes.";
      return new StreamError(code, `${loss} ${message}`);
    }
    if (topicId !== topic.id) return this.topicGone();
    const unseen = store.versions.filter((version) => version.storeVersion > this.lastVersion && isLive(version));
    const [before, since] = [this.now(), latestReplay(unseen)];
    this.lastVersion = store.lastStoreVersion;
    this.replaySince = Math.max(this.replaySince, since);
    if (since <= before || this.writes === this.confirmed) return undefined;
    const problem = `A push of ${storeName} has begun whose rewind time starts at ${new Date(since).toISOString()}, which is later than this machine's clock, so it may leave out this writer's writes.`;
    return new StreamError("CLOCK_SKEW", `${problem} Check both clocks. ${REOPEN_ADVICE}`);
  }

  private topicGone(): LogError {
    const { name, log } = this.topic;
    return new LogError("NO_SUCH_TOPIC", `${name} in ${log.name} was deleted under the writer. ${REOPEN_ADVICE}`);
  }
}

function latestReplay(versions: readonly StoreVersion[]): number {
  return Math.max(0, ...versions.map(({ hybrid }) => hybrid?.replaySince.getTime() ?? 0));
}
