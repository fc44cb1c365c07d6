// Holds an open version's database and leader, and describes their state to `decide`.
import type { PartitionState } from "../../generated/PartitionState.js";
import type { StoreVersion } from "../../generated/StoreMetaValue.js";
import { LogError } from "../errors.js";
import type { Extent, Log } from "../log/log.js";
import { EARLIER_TOPIC } from "../real-time/marks.js";
import { findRealTimeTopic, type RealTimeTopic } from "../real-time/topic.js";
import { versionTopic } from "../store/names.js";
import { copyIdOf, isComplete, partitionsOf } from "../store/store-version.js";
import { requireTopic } from "../topics.js";
import { isFollowed, type PartitionView, type Role, type VersionView } from "./decide.js";
import type { Group } from "./group.js";
import type { Leader } from "./leader/leader.js";
import { readTails } from "./leader/tails.js";
import type { VersionContext } from "./partition/context.js";
import { requireSameHistory } from "./partition/topic-check.js";
import { isLoaded, stageOf } from "./stage.js";
import type { VersionData } from "./storage/version-data.js";

/** With `follow`, a version with nothing to load is read only this often, so that an idle ingest costs little. */
const STEADY_MILLIS = 1000;

type States = readonly (PartitionState | undefined)[];

interface OpenVersionOptions {
  readonly follow: boolean;
  readonly group: Group | undefined;
  /** The version's sources by log id. The map is empty unless this process can lead the version. */
  readonly sources: ReadonlyMap<string, Log>;
  /** Says whether the store is a mirror's copy. */
  readonly isCopy: () => boolean;
}

/** The goal of an ingest without `follow`: each source's topic at one moment, and the checkpoints just before it. */
interface Targets {
  readonly states: States;
  readonly followed: number;
  readonly topics: ReadonlyMap<string, RealTimeTopic | undefined>;
}

function sourceIn(state: PartitionState | undefined, logId: string): PartitionState["sources"][number] | undefined {
  return state?.sources.find((source) => source.logId === logId);
}

/** Says whether a partition is short of its targets. `mayLead` is false once it is assigned to another process. */
function lacksWrites(state: PartitionState, { states, topics }: Targets, mayLead: boolean): boolean {
  if (state.endOfReplayOffset === null) return true;
  return [...topics].some(([logId, topic]) => {
    const { position = 0n, topicId = null } = sourceIn(state, logId) ?? {};
    const first = sourceIn(states[state.partition], logId);
    // Only a leader can add a topic id to a position, and another process may be of a release that never does.
    if (topicId === EARLIER_TOPIC || (topicId === null && position > 0n && mayLead)) return true;
    // If the topic was recreated or has shrunk, wait for a leader to report that, which moves the position.
    if (topicId !== null && topicId !== topic?.id) return topicId === first?.topicId;
    const end = topic?.extents[state.partition]?.end ?? 0;
    return position < end || (position > end && position === first?.position);
  });
}

export class OpenVersion {
  readonly context: VersionContext;
  readonly data: VersionData;
  readonly leader: Leader;
  readonly isStandby: boolean;
  /** The partitions that the log last assigned for loading. `nominated` has those that it assigned for leading. */
  share: readonly number[] | undefined;
  nominated: readonly number[] | undefined;
  /** The folder's checkpoints. They, `groupStates` and `extents` are as of the last `observe`. */
  states: States = [];
  groupStates: States = [];
  extents: readonly Extent[] | undefined;
  private readonly options: OpenVersionOptions;
  private observedAt = -Infinity;
  private isHistoryChecked = false;
  private hasLoadedShare = false;
  private hasFinalExtents = false;
  private targets: Targets | undefined;
  private initialServedStates: States | undefined;
  /**
   * Each partition's last relayed offset when it was first read, keyed by a rolled-back version's copy id and a source.
   */
  private readonly lastRolledBackOffsets = new Map<string, ReadonlyMap<number, number>>();

  constructor(
    context: VersionContext,
    data: VersionData,
    leader: Leader,
    isStandby: boolean,
    options: OpenVersionOptions,
  ) {
    this.context = context;
    this.data = data;
    this.leader = leader;
    this.isStandby = isStandby;
    this.options = options;
    if (!options.group) this.share = partitionsOf(data);
  }

  /** Reads the version's state. If the served version has been rolled back, `replaced` has its checkpoints. */
  async observe(version: StoreVersion, role: Role, replaced: States | undefined): Promise<VersionView> {
    const { follow, group } = this.options;
    const lacksRecords = (): boolean => role !== "standby" && !this.states.every((state) => isLoaded(stageOf(state)));
    const isSteady = follow && role !== "next" && (group !== undefined || !lacksRecords());
    if (!isSteady || performance.now() - this.observedAt >= STEADY_MILLIS) {
      this.states = this.data.states();
      this.observedAt = performance.now();
    }
    if (version.hybrid && !this.isHistoryChecked) await requireSameHistory(this.context, this.states);
    this.isHistoryChecked = true;
    const isWaitedFor = !follow && version.hybrid !== null && isComplete(version);
    if (isWaitedFor || (!isSteady && lacksRecords())) await this.readExtents(version);
    if (group && role === "next") await this.readGroup(group, version);

    const { share, states, extents } = this;
    this.hasLoadedShare ||=
      share !== undefined && share.length > 0 && share.every((partition) => stageOf(states[partition]) === "ready");
    const viewOf = (state: PartitionState | undefined, partition: number): PartitionView => ({
      stage: stageOf(state),
      isAtEnd: !isComplete(version) && (state?.position ?? 0n) >= (extents?.[partition]!.end ?? 0),
      hasFault: Boolean(state?.firstFault),
    });
    return {
      version,
      role,
      hasTopic: extents !== undefined,
      own: states.map(viewOf),
      group: group ? states.map((_, partition) => viewOf(this.groupStates[partition], partition)) : [],
      share,
      hasLoadedShare: this.hasLoadedShare,
      nominated: this.nominated ?? [],
      led: this.leader.led(),
      backlog: isWaitedFor ? await this.backlog(role) : "none",
      lacksLaterWrites:
        role === "next" && (replaced ? this.lagsServed(replaced) : await this.lagsRolledBackTopics(version)),
    };
  }

  async close(): Promise<void> {
    await this.leader.close();
    this.data.close();
  }

  /**
   * Reads the topic's offsets. Without `follow`, a push under way is loaded only up to the offsets that were first
   * seen.
   */
  private async readExtents(version: StoreVersion): Promise<void> {
    const { topic, parts } = this.context;
    if (this.hasFinalExtents) return;
    if (isComplete(version)) this.extents = await requireTopic(parts.log, topic, "It was deleted, so push again.");
    else if (this.options.follow || !this.extents) this.extents = await parts.log.extents(topic);
    this.hasFinalExtents = isComplete(version);
    if (!this.extents || this.extents.length >= version.partitionCount) return;
    const problem = `${topic} has ${this.extents.length} partitions, but its push has ${version.partitionCount}.`;
    throw new LogError("LOG_REFUSED", `${problem} Something else made the topic. Push again.`);
  }

  /**
   * Reads the group's progress, and again if the share changes meanwhile. A share that has grown because a member
   * finished and left must not be seen without that member's last progress.
   */
  private async readGroup(group: Group, version: StoreVersion): Promise<void> {
    let share: readonly number[] | undefined;
    do {
      share = this.share;
      this.groupStates = await group.progress(copyIdOf(version));
    } while (share !== this.share);
  }

  private async backlog(role: Role): Promise<VersionView["backlog"]> {
    const { states, extents, options } = this;
    const followed = states.flatMap((state, partition) => (isFollowed(role, stageOf(state)) ? partition : []));
    if (followed.some((partition) => (states[partition]?.position ?? 0n) < extents![partition]!.end))
      return "version topic";
    if (options.sources.size === 0 || followed.length === 0) return "none";
    if (this.targets?.followed !== followed.length) {
      const topics = new Map<string, RealTimeTopic | undefined>();
      for (const [logId, log] of options.sources)
        topics.set(logId, await findRealTimeTopic(log, this.context.store.storeName));
      this.targets = { states, followed: followed.length, topics };
    }
    // A partition cannot have a leader until it has the end of its push.
    const lacking = followed
      .flatMap((partition) => states[partition] ?? [])
      .filter((state) => stageOf(state) !== "loading");
    const nominated = this.nominated && new Set(this.nominated);
    const mayLead = ({ partition }: PartitionState): boolean => nominated?.has(partition) ?? true;
    return lacking.some((state) => lacksWrites(state, this.targets!, mayLead(state))) ? "sources" : "none";
  }

  /**
   * Says whether a rolled-back version's topic may have writes that this version lacks, as it does if no leader kept
   * this one up to date. It is for a folder that has no checkpoints of the rolled-back version.
   */
  private async lagsRolledBackTopics({ storeVersion, hybrid }: StoreVersion): Promise<boolean> {
    const { store, parts } = this.context;
    if (!hybrid || !this.states.some((state) => stageOf(state) === "ready")) return false;

    for (const later of store.versions) {
      if (!later.rolledBack || later.storeVersion <= storeVersion) continue;
      // Its writes are not known until the mirror has copied it. The mirror aborts one that was abandoned.
      if (later.status === "PUSHING" && later.hybrid && this.options.isCopy()) return true;
      if (!isComplete(later)) continue;
      for (const logId of later.hybrid?.sourceLogIds.filter((id) => hybrid.sourceLogIds.includes(id)) ?? []) {
        const key = `${copyIdOf(later)} ${logId}`;
        if (!this.lastRolledBackOffsets.has(key)) {
          const topic = versionTopic(store.storeName, later.storeVersion);
          const tails = await readTails(parts.log, topic, logId, partitionsOf(this.data));
          this.lastRolledBackOffsets.set(
            key,
            new Map(Array.from(tails, ([at, { writes }]) => [at, Math.max(-1, ...writes.keys())])),
          );
        }
        for (const [partition, last] of this.lastRolledBackOffsets.get(key)!) {
          const source = sourceIn(this.states[partition], logId);
          // After a fault, the two offsets may be of different topics.
          if (source?.faultOffset === null && source.position <= last) return true;
        }
      }
    }
    return false;
  }

  /**
   * Says whether this version lacks writes that the served one had when first compared. Later writes do not count,
   * since both versions go on taking them.
   */
  private lagsServed(served: States): boolean {
    const first = (this.initialServedStates ??= served);
    return this.states.some((state, partition) =>
      state?.sources.some(({ logId, position }) =>
        [first, served].every((states) => position < (sourceIn(states[partition], logId)?.position ?? 0n)),
      ),
    );
  }
}
