// Decides what an ingest does next. It does no I/O and reads no clock: ingest.ts gathers the state and acts.
import type { StoreMetaValue, StoreVersion } from "../../generated/StoreMetaValue.js";
import { retainedVersions } from "../store/retire.js";
import { copyIdOf, isComplete, isLive, isPending, type VersionCopy } from "../store/store-version.js";
import { isFinal, isLoaded, type Stage } from "./stage.js";

/**
 * The folder serves the "served" version, and will serve a "next" one once it is loaded. A "standby" version is a
 * retained hybrid one: it needs leaders, but the folder keeps none of its records.
 */
export type Role = "served" | "next" | "standby";

/** The facts that stay the same for a whole ingest. */
export interface Settings {
  readonly follow: boolean;
  readonly isGrouped: boolean;
  /** The replica's id in its reports to the admin topic. */
  readonly replicaId: string;
  readonly logId: string;
  /** The ids of the logs that this process can relay from. The set is empty if the process must not lead. */
  readonly sourceIds: ReadonlySet<string>;
}

export interface Situation extends Settings {
  readonly store: StoreMetaValue;
  /** The version that the folder serves. */
  readonly served: VersionCopy | undefined;
  /** The copy ids of the versions that failed this folder's checks. */
  readonly rejected: ReadonlySet<string>;
  /**
   * The copy ids of the versions that are left alone for now: standby ones after an error, and any whose topic is lost.
   */
  readonly suspended: ReadonlySet<string>;
}

export interface PartitionView {
  readonly stage: Stage;
  /** True if the push is still under way, and the partition has read all that it has written so far. */
  readonly isAtEnd: boolean;
  readonly hasFault: boolean;
}

export interface VersionView {
  readonly version: StoreVersion;
  readonly role: Role;
  readonly hasTopic: boolean;
  readonly own: readonly PartitionView[];
  /** Each partition's furthest progress among the group's members. It is empty without a group. */
  readonly group: readonly PartitionView[];
  /** The partitions to load. It is undefined until the group has assigned them. */
  readonly share: readonly number[] | undefined;
  /** True once every partition of some share of this process has been ready. */
  readonly hasLoadedShare: boolean;
  /** The partitions that the group has nominated this process to lead. `led` has those whose term it holds. */
  readonly nominated: readonly number[];
  readonly led: readonly number[];
  /**
   * Without `follow`, this says where the folder still has to get real-time writes that existed when the ingest began.
   */
  readonly backlog: "none" | "version topic" | "sources";
  /** True if this is a rollback's target, and it may lack real-time writes that a rolled-back version has. */
  readonly lacksLaterWrites: boolean;
}

interface On {
  readonly version: StoreVersion;
}

interface OnPartitions extends On {
  readonly partitions: readonly number[];
}

/** A step is taken at once. The steps of a decision are taken in order. */
export type Step =
  | (On & { readonly type: "serve" })
  | (On & { readonly type: "reject"; readonly partition: number })
  | (OnPartitions & { readonly type: "report" | "reportFaults" | "tellGroup" | "wait" | "resign" });

/**
 * A job runs in the background for as long as every decision has a job with its key. If it ends, it is started again.
 */
export type Job = { readonly key: string } & (
  | (On & { readonly type: "joinLoaders" | "joinLeaders" })
  | (OnPartitions & { readonly type: "load" | "follow" | "claim" | "watch" })
  | (OnPartitions & { readonly type: "relay"; readonly logId: string })
);

interface Decision {
  readonly steps: Step[];
  readonly jobs: Job[];
  /** True if an ingest without `follow` may end. */
  isCaughtUp: boolean;
}

/**
 * Lists the versions that the folder may yet serve, oldest first. Versions before the served one count only if that one
 * is rolled back, failed or retired.
 */
export function candidatesOf({ store, served, rejected }: Situation): StoreVersion[] {
  const current = store.versions.find((version) => copyIdOf(version) === copyIdOf(served));
  const floor = current && isLive(current) && !current.rolledBack ? current.storeVersion : 0;
  return store.versions.filter(
    (version) =>
      isLive(version) &&
      !version.rolledBack &&
      version.storeVersion > floor &&
      version !== current &&
      !rejected.has(copyIdOf(version)),
  );
}

/**
 * Lists the sources of a hybrid version that this process was not given. Returns undefined if it is not meant to lead.
 */
export function missingSources({ logId, sourceIds }: Settings, { hybrid }: StoreVersion): string[] | undefined {
  if (hybrid?.leaderLogId !== logId || sourceIds.size === 0) return undefined;
  return hybrid.sourceLogIds.filter((id) => !sourceIds.has(id));
}

export function canLead(settings: Settings, version: StoreVersion): boolean {
  return missingSources(settings, version)?.length === 0;
}

/**
 * Chooses the versions to have open, in the order of loading: the newest complete one, and then those still being
 * pushed. A hybrid version that needs another process's leader may wait for ever, so the ready version before it comes
 * first.
 */
export function rolesOf(situation: Situation): Map<StoreVersion, Role> {
  const { store, served, suspended } = situation;
  const candidates = candidatesOf(situation);
  const complete = candidates.findLastIndex(isComplete);
  const next = [...candidates.slice(complete, complete + 1), ...candidates.slice(complete + 1).reverse()];
  const newest = candidates[complete];
  const ready = candidates.findLast(({ status }) => status === "READY");
  if (newest?.hybrid && ready && ready !== newest && !canLead(situation, newest)) next.unshift(ready);
  const roles = new Map<StoreVersion, Role>(next.map((version) => [version, "next"]));
  const current = store.versions.find((version) => copyIdOf(version) === copyIdOf(served));
  if (current && isLive(current)) roles.set(current, "served");
  for (const version of roles.keys()) if (version !== newest && suspended.has(copyIdOf(version))) roles.delete(version);
  for (const version of retainedVersions(store)) {
    if (!roles.has(version) && canLead(situation, version) && !suspended.has(copyIdOf(version)))
      roles.set(version, "standby");
  }
  return roles;
}

/** Says whether real-time writes are applied. A standby version loads no records, so it is followed from the start. */
export function isFollowed(role: Role, stage: Stage): boolean {
  return role === "standby" ? stage !== "failed" : isLoaded(stage);
}

function where(partitions: readonly PartitionView[], test: (view: PartitionView, at: number) => boolean): number[] {
  return partitions.flatMap((view, partition) => (test(view, partition) ? partition : []));
}

function hasNothingToLoad(view: PartitionView | undefined): boolean {
  if (!view) return false;
  return view.stage === "loading" ? view.isAtEnd : view.stage !== "settling";
}

/** Takes a version from its first message to being served or rejected. Returns whether it has partitions to load. */
function decideLoad(situation: Situation, view: VersionView, decision: Decision): boolean {
  const { isGrouped, replicaId, follow } = situation;
  const { version, own, group, share } = view;
  const { steps, jobs } = decision;
  const failed = where(own, ({ stage }, at) => stage === "failed" || group[at]?.stage === "failed");
  const behind = failed.length > 0 || !view.hasTopic ? [] : (share ?? []).filter((at) => !hasNothingToLoad(own[at]));
  // A folder that has loaded no share would serve nothing, so it waits until it is assigned one.
  const isWhole = own.every(
    ({ stage }, at) => stage === "ready" || (view.hasLoadedShare && group[at]?.stage === "ready"),
  );
  const isOver = isWhole || failed.length > 0;
  // A member leaves only once the group knows its verdicts. Otherwise the others would load its partitions again.
  const owesVerdicts = share && group.some(({ stage }, at) => isFinal(own[at]!.stage) && !isFinal(stage));
  if (isGrouped && view.hasTopic && (!isOver || owesVerdicts)) jobs.push({ type: "joinLoaders", version, key: "" });
  if (behind.length > 0 && !isWhole) {
    const key = `${version.status} ${share!.join()}`;
    if (!jobs.some(({ type }) => type === "load")) jobs.push({ type: "load", version, partitions: behind, key });
    decision.isCaughtUp = false;
    return true;
  }

  const reported = new Set(version.reports.flatMap((each) => (each.replicaId === replicaId ? each.partition : [])));
  const unreported = where(own, ({ stage }, at) =>
    stage === "ready" ? isPending(version) && !reported.has(at) : stage === "failed",
  );
  if (unreported.length > 0) steps.push({ type: "report", version, partitions: unreported });
  if (isGrouped) {
    const assigned = new Set(share);
    steps.push({
      type: "tellGroup",
      version,
      partitions: where(own, ({ stage }, at) => isFinal(stage) || assigned.has(at)),
    });
  }
  if (failed.length > 0) {
    steps.push({ type: "reject", version, partition: failed[0]! });
    decision.isCaughtUp = false;
  } else if (isWhole) {
    if (view.role === "served" || view.lacksLaterWrites) return false;
    // The store's status decides, since a push may have been aborted, or failed elsewhere, after it verified here.
    if (version.status === "READY") steps.push({ type: "serve", version });
    decision.isCaughtUp = false;
  } else if (view.hasTopic) {
    const awaited = where(own, (each, at) => !hasNothingToLoad(each) && !hasNothingToLoad(group[at]));
    if (share && (isComplete(version) || !follow)) steps.push({ type: "wait", version, partitions: awaited });
    const needsShare = own.every(({ stage }, at) => stage === "ready" || group[at]?.stage === "ready");
    if (!share || awaited.length > 0 || needsShare) decision.isCaughtUp = false;
  }
  return false;
}

/** Applies a hybrid version's real-time writes, and leads the partitions that are assigned to this process. */
function decideRealTime(situation: Situation, view: VersionView, decision: Decision): void {
  const { version, role, own, backlog } = view;
  const { steps, jobs } = decision;
  const add = (type: "follow" | "claim" | "watch", partitions: number[]): void => {
    if (partitions.length > 0) jobs.push({ type, version, partitions, key: partitions.join() });
  };
  const followed = where(own, ({ stage }) => isFollowed(role, stage));
  add("follow", followed);
  const known = new Set(version.faults.map(({ partition }) => partition));
  const faulted = followed.filter((at) => own[at]!.hasFault && !known.has(at));
  if (faulted.length > 0) steps.push({ type: "reportFaults", version, partitions: faulted });

  const mayLead = canLead(situation, version);
  const awaitsReplay = role === "next" && mayLead;
  if (backlog === "version topic" || (mayLead && backlog === "sources") || awaitsReplay) decision.isCaughtUp = false;
  // Joining causes a rebalance, so an ingest without `follow` joins only if it has writes to relay.
  const leads = mayLead && followed.length > 0 && (situation.follow || backlog === "sources");
  if (leads) jobs.push({ type: "joinLeaders", version, key: "" });
  const nominated = new Set(leads ? view.nominated : []);
  const held = new Set(view.led);
  const lost = view.led.filter((at) => !nominated.has(at));
  if (lost.length > 0) steps.push({ type: "resign", version, partitions: lost });
  const unclaimed = [...nominated].filter((at) => !held.has(at));
  add("claim", unclaimed);
  const led = view.led.filter((at) => nominated.has(at));
  if (led.length === 0) return;
  add("watch", led);
  // Each source has its own job, so that one that is out of reach does not hold up the others.
  for (const logId of version.hybrid!.sourceLogIds)
    jobs.push({ type: "relay", version, logId, partitions: led, key: `${logId} ${led.join()}` });
}

/** Decides the next steps and jobs. `views` has an entry for each version of `rolesOf(situation)`, in that order. */
export function decide(situation: Situation, views: readonly VersionView[]): Decision {
  const decision: Decision = { steps: [], jobs: [], isCaughtUp: true };
  const isReplaced = views.some(({ role, version }) => role === "next" && isComplete(version));
  for (const view of views) {
    const { version, role } = view;
    // A group may have left out partitions of the served version. An ingest without a group fills them in.
    const fillsIn =
      role === "served" && !situation.isGrouped && !isReplaced && !situation.rejected.has(copyIdOf(version));
    const isLoading = (role === "next" || fillsIn) && decideLoad(situation, view, decision);
    // A new replica loads a version to serve before it reads a standby one.
    const comesLater = role === "standby" && !situation.served && decision.jobs.some(({ type }) => type === "load");
    if (version.hybrid && isComplete(version) && !comesLater && !(isLoading && role === "next"))
      decideRealTime(situation, view, decision);
  }
  return decision;
}
