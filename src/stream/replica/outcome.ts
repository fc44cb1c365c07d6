// Sends an ingest's events about versions to its caller, and decides whether the ingest has succeeded.
import type { StoreVersion } from "../../generated/StoreMetaValue.js";
import { LogError, StreamError, type StreamErrorCode } from "../errors.js";
import type { EventListener, FailedEvent, FaultEvent, LeaderlessEvent, SourcesMissingEvent } from "../events.js";
import { copyIdOf, isPending } from "../store/store-version.js";
import { leaderAdvice, VERSION_RETIRED } from "../store/version-status.js";
import { missingSources, type Role, type Situation } from "./decide.js";
import type { ReplicaFolder } from "./storage/folder.js";

/** A rollback's target that has a leader catches up within this time, so a longer wait gets a warning. */
const LAG_WARNING_MILLIS = 3000;

/** Thrown when the newest push is incomplete or damaged, and so will never be served. `code` says why. */
export class PushRejectedError extends StreamError {
  override readonly name = "PushRejectedError";
  readonly storeVersion: number;

  constructor({ code, message, storeVersion }: FailedEvent) {
    super(code as StreamErrorCode, message);
    this.storeVersion = storeVersion;
  }
}

function describeMissing(name: string, logIds: readonly string[]): string {
  const problem = `${name} takes writes from logs that this ingest was not given, by id: ${logIds.join(", ")}.`;
  return `${problem} It can only follow other leaders. Give it every source (--source), or tell it not to lead (--no-lead).`;
}

/** Each event is sent once, however many passes find the same. */
export class Outcome {
  private readonly storeName: string;
  private readonly listener: EventListener | undefined;
  /** This map and `awaited` are keyed by copy id. */
  private readonly failures = new Map<string, FailedEvent>();
  private readonly awaited = new Map<string, string>();
  private missing = new Map<string, SourcesMissingEvent>();
  /** Maps a push id to the reason why its version can take no more writes. `served` is a push id too. */
  private readonly losses = new Map<string | undefined, LogError>();
  private served: string | undefined;
  private rejection: FailedEvent | undefined;
  private fault: FaultEvent | undefined;
  private cutOff: FaultEvent | undefined;
  private leaderless: LeaderlessEvent | undefined;
  private laggingRollback: { readonly event: LeaderlessEvent; warnAt: number } | undefined;

  constructor(storeName: string, listener: EventListener | undefined) {
    this.storeName = storeName;
    this.listener = listener;
  }

  readonly onEvent: EventListener = (event) => {
    if (event.type === "fault") this.fault ??= event;
    this.listener?.(event);
  };

  /** Sends the events for one pass. `held` has the complete versions that the folder serves or loads. */
  note(situation: Situation, held: readonly StoreVersion[], folder: ReplicaFolder): void {
    const { storeName: store, onEvent } = this;
    const { served } = situation;
    if (served && served.pushId !== this.served) onEvent({ type: "serving", store, storeVersion: served.storeVersion });
    this.served = served?.pushId;
    this.noteFailures(situation, folder);
    this.noteLeaderless(situation, held);
    this.noteCutOff(situation, held);
    this.noteMissingSources(situation, held);
  }

  private noteFailures(situation: Situation, folder: ReplicaFolder): void {
    const { storeName: store, onEvent } = this;
    const { served, store: meta } = situation;

    // After a rollback an older version is wanted, so older versions' failures matter too.
    const isRolledBack = meta.versions.some(({ pushId, rolledBack }) => rolledBack && pushId === served?.pushId);
    const oldestRelevant = isRolledBack ? 0 : (served?.storeVersion ?? 0);
    for (const version of meta.versions) {
      const { storeVersion, reports } = version;
      const id = copyIdOf(version);
      if (storeVersion < oldestRelevant) continue;
      if (this.failures.has(id) || version.rolledBack) continue;
      const own = situation.rejected.has(id) ? folder.failure(store, version)?.failure : undefined;
      const failure = own ?? version.failure;
      if (!failure) continue;
      const aborted = !own && !reports.some(({ phase }) => phase === "FAILED");
      this.failures.set(id, { type: "failed", store, storeVersion, ...failure, aborted });
      onEvent(this.failures.get(id)!);
    }
    this.rejection = this.failures.get(copyIdOf(meta.versions.findLast(({ rolledBack }) => !rolledBack)) ?? "");
  }

  private noteLeaderless(situation: Situation, held: readonly StoreVersion[]): void {
    const store = this.storeName;
    const unready = held.find((version) => isPending(version) && version.hybrid);
    const message = unready && `The newest push of ${store} is not ready. ${leaderAdvice(unready, situation.logId)}`;
    this.leaderless = unready && { type: "leaderless", store, storeVersion: unready.storeVersion, message: message! };
  }

  /** A source's retirement of the served version shows only in the admin topic. It matters until the next is served. */
  private noteCutOff({ served }: Situation, held: readonly StoreVersion[]): void {
    const store = this.storeName;
    const last = held.length === 1 && copyIdOf(held[0]) === copyIdOf(served) ? held[0] : undefined;
    const cut = last?.faults.find(({ failure }) => failure.code === VERSION_RETIRED);
    const wasCutOff = this.cutOff?.storeVersion === last?.storeVersion;
    this.cutOff = last &&
      cut && { type: "fault", store, storeVersion: last.storeVersion, partition: cut.partition, ...cut.failure };
    if (this.cutOff && !wasCutOff) this.listener?.(this.cutOff);
  }

  private noteMissingSources(situation: Situation, held: readonly StoreVersion[]): void {
    const { storeName: store, onEvent } = this;
    const before = this.missing;
    this.missing = new Map();
    for (const version of held) {
      const { storeVersion } = version;
      const id = copyIdOf(version);
      const logIds = missingSources(situation, version);
      if (!logIds?.length) continue;
      const message = describeMissing(`${store} v${storeVersion}`, logIds);
      this.missing.set(id, { type: "sourcesMissing", store, storeVersion, logIds, message });
      if (!before.has(id)) onEvent(this.missing.get(id)!);
    }
  }

  /** Warns if a rollback waits too long. `version` is its target, while that lacks writes that a later version has. */
  noteLaggingRollback({ follow, logId }: Situation, version: StoreVersion | undefined): void {
    if (version?.storeVersion !== this.laggingRollback?.event.storeVersion) this.laggingRollback = undefined;
    if (!version) return;
    const store = this.storeName;
    const { storeVersion } = version;
    const problem = `The rollback of ${store} to v${storeVersion} waits for real-time writes that a later version has.`;
    const message = `${problem} ${leaderAdvice(version, logId)}`;
    const now = performance.now();
    this.laggingRollback ??= {
      event: { type: "leaderless", store, storeVersion, message },
      warnAt: now + LAG_WARNING_MILLIS,
    };
    if (!follow || now < this.laggingRollback.warnAt) return;
    this.laggingRollback.warnAt = Infinity;
    this.onEvent(this.laggingRollback.event);
  }

  /**
   * Notes that a version's topic is lost. The error is thrown if the ingest ends with that version served. It is also
   * sent as an event now if `warns` is set or the version is on standby.
   */
  noteLoss({ storeVersion, pushId }: StoreVersion, cause: LogError, role: Role, warns: boolean): void {
    const { storeName: store } = this;
    const advice = /push again/i.test(cause.message) ? "" : ` v${storeVersion} gets no more writes, so push again.`;
    const message =
      role === "standby"
        ? `${store} v${storeVersion} is retained, but cannot be rolled back to, since its topic was deleted or cut.`
        : cause.message + advice;
    const error = new LogError(cause.code, message, { cause });
    this.losses.set(pushId, error);
    if (warns || role === "standby") this.onEvent({ type: "retry", store, error });
  }

  noteWaiting(version: StoreVersion, partitions: readonly number[]): void {
    const { storeVersion } = version;
    const id = copyIdOf(version);
    if (partitions.length > 0 && partitions.join() !== this.awaited.get(id))
      this.onEvent({ type: "waiting", store: this.storeName, storeVersion, partitions });
    this.awaited.set(id, partitions.join());
  }

  /** Throws if an ingest that has caught up still cannot say that the folder has everything. */
  requireSuccess(): void {
    if (this.rejection && !this.rejection.aborted) throw new PushRejectedError(this.rejection);
    const loss = this.losses.get(this.served);
    if (loss) throw loss;
    const [missing] = this.missing.values();
    if (missing) throw new LogError("LOG_REFUSED", missing.message);
    const leaderless = this.laggingRollback?.event ?? this.leaderless;
    if (leaderless) this.onEvent(leaderless);
    const fault = this.fault ?? this.cutOff;
    if (!fault) return;
    const { store, storeVersion, code, message } = fault;
    const problem = `${store} v${storeVersion} is caught up, but may lack real-time writes.`;
    throw new StreamError("REAL_TIME_FAULT", `${problem} The first fault was ${code}: ${message}`);
  }
}
