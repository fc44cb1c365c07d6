// A version that an ingest has open: its database, its leader, and what `decide` is shown of them.
import type { PartitionState } from "../../generated/PartitionState.js";
import type { StoreVersion } from "../../generated/StoreMetaValue.js";
import { LogError } from "../errors.js";
import type { Extent, Log } from "../log/log.js";
import { EARLIER_TOPIC } from "../real-time/marks.js";
import { findRealTimeTopic, type RealTimeTopic } from "../real-time/topic.js";
import { versionTopic } from "../store/names.js";
import { copyIdOf, isComplete } from "../store/store-version.js";
import { requireTopic } from "../topics.js";
import { isFollowed, type PartitionView, type Role, type VersionView } from "./decide.js";
import type { Group } from "./group.js";
import type { Leader } from "./leader/leader.js";
import { readTails } from "./leader/tails.js";
import type { VersionContext } from "./partition/context.js";
import { requireSameHistory } from "./partition/topic-check.js";
import { isLoaded, stageOf } from "./stage.js";
import type { VersionData } from "./storage/version-data.js";

/** A running ingest looks this seldom at a version that has nothing to load, so that an idle one costs little. */
const STEADY_MILLIS = 1000;

type States = readonly (PartitionState | undefined)[];

interface OpenVersionOptions {
  readonly follow: boolean;
  readonly group: Group | undefined;
  /** By id: the version's sources, where this process can lead it. */
  readonly sources: ReadonlyMap<string, Log>;
  /** Says whether the store is a mirror's copy. */
  readonly isCopy: () => boolean;
}

/** Each source's topic at one moment, and the checkpoints just before it. */
interface Targets {
  readonly states: States;
  readonly followed: number;
  readonly topics: ReadonlyMap<string, RealTimeTopic | undefined>;
}

function sourceIn(state: PartitionState | undefined, logId: string): PartitionState["sources"][number] | undefined {
  return state?.sources.find((source) => source.logId === logId);
}

/** `mayLead` is false once the partition has been dealt to another process. */
function lacksWrites(state: PartitionState, { states, topics }: Targets, mayLead: boolean): boolean {
  if (state.endOfReplayOffset === null) return true;
  return [...topics].some(([logId, topic]) => {
    const { position = 0n, topicId = null } = sourceIn(state, logId) ?? {};
    const first = sourceIn(states[state.partition], logId);
    // Only a leader can give a position its topic's id, and another process may be of a release that never does.
    if (topicId === EARLIER_TOPIC || (topicId === null && position > 0n && mayLead)) return true;
    // A topic that was made again, or has gone backward, is a leader's to report. That moves the position.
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
  /** The last shares that the log has dealt: to load, and to lead. */
  share: readonly number[] | undefined;
  nominated: readonly number[] | undefined;
  /** As of the last look, as are `groupStates`, which is the group's, and `extents`. */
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
  /** By the copy id of a version that was rolled back, and a source: each partition's last relayed offset, at first. */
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
    if (!options.group) this.share = Array.from({ length: data.partitionCount }, (_, partition) => partition);
  }

  /** `replaced` has the checkpoints of the served version, where the store was rolled back from it. */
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
    if (group && role === "next") this.groupStates = await group.progress(copyIdOf(version));

    const { share = [], states, extents } = this;
    this.hasLoadedShare ||= share.length > 0 && share.every((partition) => stageOf(states[partition]) === "ready");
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
      share: this.share,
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

  /** Without `follow`, a push under way is read only as far as it had come when it was first seen. */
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
    // A partition without the end of its push can have no leader.
    const lacking = followed
      .flatMap((partition) => states[partition] ?? [])
      .filter((state) => stageOf(state) !== "loading");
    const nominated = this.nominated && new Set(this.nominated);
    const mayLead = ({ partition }: PartitionState): boolean => nominated?.has(partition) ?? true;
    return lacking.some((state) => lacksWrites(state, this.targets!, mayLead(state))) ? "sources" : "none";
  }

  /** For a folder without those checkpoints. A version that no leader kept up to date lacks what the later ones took. */
  private async lagsRolledBackTopics({ storeVersion, hybrid }: StoreVersion): Promise<boolean> {
    const { store, parts } = this.context;
    if (!hybrid || !this.states.some((state) => stageOf(state) === "ready")) return false;
    const partitions = this.states.map((_, partition) => partition);
    for (const later of store.versions) {
      if (!later.rolledBack || later.storeVersion <= storeVersion) continue;
      // Which writes it has is not known until the mirror has copied it. The mirror aborts one that was abandoned.
      if (later.status === "PUSHING" && later.hybrid && this.options.isCopy()) return true;
      if (!isComplete(later)) continue;
      for (const logId of later.hybrid?.sourceLogIds.filter((id) => hybrid.sourceLogIds.includes(id)) ?? []) {
        const key = `${copyIdOf(later)} ${logId}`;
        if (!this.lastRolledBackOffsets.has(key)) {
          const tails = await readTails(
            parts.log,
            versionTopic(store.storeName, later.storeVersion),
            logId,
            partitions,
          );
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

  /** Only as far as the served version had come at first, since both go on taking writes. */
  private lagsServed(served: States): boolean {
    const first = (this.initialServedStates ??= served);
    return this.states.some((state, partition) =>
      state?.sources.some(({ logId, position }) =>
        [first, served].every((states) => position < (sourceIn(states[partition], logId)?.position ?? 0n)),
      ),
    );
  }
}
