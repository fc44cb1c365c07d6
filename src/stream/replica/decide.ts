// What an ingest does next. It does no I/O and reads no clock: ingest.ts looks, asks, and acts.
import type { StoreMetaValue, StoreVersion } from "../../generated/StoreMetaValue.js";
import { retainedVersions } from "../store/retire.js";
import { copyIdOf, isComplete, isLive, isPending, type VersionCopy } from "../store/store-version.js";
import { isFinal, isLoaded, type Stage } from "./stage.js";

/**
 * "served": the folder serves it. "next": the folder will, once it is whole. "standby": the store retains this hybrid
 * version, so it needs leaders, but the folder keeps none of its records.
 */
export type Role = "served" | "next" | "standby";

/** What holds for the whole run. */
export interface Settings {
  readonly follow: boolean;
  readonly isGrouped: boolean;
  /** What the admin topic calls this replica. */
  readonly replicaId: string;
  readonly logId: string;
  /** The logs that this process can lead from. Empty where it is not to lead. */
  readonly sourceIds: ReadonlySet<string>;
}

export interface Situation extends Settings {
  readonly store: StoreMetaValue;
  /** As the folder has it. */
  readonly served: VersionCopy | undefined;
  /** By copy id: the versions that this folder has found unsound. */
  readonly rejected: ReadonlySet<string>;
  /** By copy id: the versions that are left alone for now: standby ones after an error, and any that has lost its topic. */
  readonly suspended: ReadonlySet<string>;
}

export interface PartitionView {
  readonly stage: Stage;
  /** Whether it has read all that a push under way has written so far. */
  readonly isAtEnd: boolean;
  readonly hasFault: boolean;
}

export interface VersionView {
  readonly version: StoreVersion;
  readonly role: Role;
  readonly hasTopic: boolean;
  readonly own: readonly PartitionView[];
  /** The furthest that any member of the group has come. Empty without a group. */
  readonly group: readonly PartitionView[];
  /** The partitions to load. Undefined until the group has dealt them. */
  readonly share: readonly number[] | undefined;
  /** Whether some share of this process has been ready in full. */
  readonly hasLoadedShare: boolean;
  /** The partitions that this process is nominated to lead, and those whose term it holds. */
  readonly nominated: readonly number[];
  readonly led: readonly number[];
  /** Without `follow`: where the real-time writes lie that existed at first, and that the folder still lacks. */
  readonly backlog: "none" | "version topic" | "sources";
  /** After a rollback: whether it lacks real-time writes that the version rolled back from has. */
  readonly lacksLaterWrites: boolean;
}

interface On {
  readonly version: StoreVersion;
}

interface OnPartitions extends On {
  readonly partitions: readonly number[];
}

/** Done at once, and in order. */
export type Step =
  | (On & { readonly type: "serve" })
  | (On & { readonly type: "reject"; readonly partition: number })
  | (OnPartitions & { readonly type: "report" | "reportFaults" | "tellGroup" | "wait" | "resign" });

/** Runs in the background for as long as every decision has a job with its key. If it ends, it is started again. */
export type Job = { readonly key: string } & (
  | (On & { readonly type: "joinLoaders" | "joinLeaders" })
  | (OnPartitions & { readonly type: "load" | "follow" | "claim" | "watch" })
  | (OnPartitions & { readonly type: "relay"; readonly logId: string })
);

interface Decision {
  readonly steps: Step[];
  readonly jobs: Job[];
  /** Whether a run without `follow` may end. */
  isCaughtUp: boolean;
}

/** The versions that the folder may yet serve, oldest first. It goes back only where the store has been rolled back. */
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

/** The sources of a hybrid version that this process lacks. Undefined where it is not for this process to lead. */
export function missingSources({ logId, sourceIds }: Settings, { hybrid }: StoreVersion): string[] | undefined {
  if (hybrid?.leaderLogId !== logId || sourceIds.size === 0) return undefined;
  return hybrid.sourceLogIds.filter((id) => !sourceIds.has(id));
}

export function canLead(settings: Settings, version: StoreVersion): boolean {
  return missingSources(settings, version)?.length === 0;
}

/**
 * The versions to have open, in the order of loading: the newest complete one, and then those still being pushed. A
 * hybrid one that waits for another process's leader may wait for ever, so the ready one before it comes first.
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

/** A standby version is followed from its first message, since it has no records to load. */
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

/** Takes a version from its first message to being served or rejected. Says whether it has partitions to load. */
function decideLoad(situation: Situation, view: VersionView, decision: Decision): boolean {
  const { isGrouped, replicaId, follow } = situation;
  const { version, own, group, share } = view;
  const { steps, jobs } = decision;
  const failed = where(own, ({ stage }, at) => stage === "failed" || group[at]?.stage === "failed");
  const behind = failed.length > 0 || !view.hasTopic ? [] : (share ?? []).filter((at) => !hasNothingToLoad(own[at]));
  // A folder that has done no share would serve nothing, so it waits to be dealt one.
  const isWhole = own.every(
    ({ stage }, at) => stage === "ready" || (view.hasLoadedShare && group[at]?.stage === "ready"),
  );
  if (isGrouped && view.hasTopic && !isWhole && failed.length === 0) {
    jobs.push({ type: "joinLoaders", version, key: "" });
  }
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
    // The admin topic has the last word: a push may have been aborted, or failed elsewhere, after it verified here.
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

/** Applies a hybrid version's real-time writes, and leads the partitions that fall to this process. */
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
  // Joining makes the group deal again, so a run that lacks nothing stays out of it.
  const leads = mayLead && followed.length > 0 && (situation.follow || backlog === "sources");
  if (leads) jobs.push({ type: "joinLeaders", version, key: "" });
  const [nominated, held] = [new Set(leads ? view.nominated : []), new Set(view.led)];
  const lost = view.led.filter((at) => !nominated.has(at));
  if (lost.length > 0) steps.push({ type: "resign", version, partitions: lost });
  add(
    "claim",
    [...nominated].filter((at) => !held.has(at)),
  );
  const led = view.led.filter((at) => nominated.has(at));
  add("watch", led);
  // A job for each source, so that one that is out of reach holds up no other.
  for (const logId of led.length > 0 ? version.hybrid!.sourceLogIds : [])
    jobs.push({ type: "relay", version, logId, partitions: led, key: `${logId} ${led.join()}` });
}

/** `views` has one for each of `rolesOf(situation)`, in that order. */
export function decide(situation: Situation, views: readonly VersionView[]): Decision {
  const decision: Decision = { steps: [], jobs: [], isCaughtUp: true };
  const isReplaced = views.some(({ role, version }) => role === "next" && isComplete(version));
  for (const view of views) {
    const { version, role } = view;
    // A group may have left partitions of the served version out, which an ingest without one fills in.
    const fillsIn =
      role === "served" && !situation.isGrouped && !isReplaced && !situation.rejected.has(copyIdOf(version));
    const isLoading = (role === "next" || fillsIn) && decideLoad(situation, view, decision);
    // A new replica has a version to serve before it reads a standby one.
    const comesLater = role === "standby" && !situation.served && decision.jobs.some(({ type }) => type === "load");
    if (version.hybrid && isComplete(version) && !comesLater && !(isLoading && role === "next"))
      decideRealTime(situation, view, decision);
  }
  return decision;
}
