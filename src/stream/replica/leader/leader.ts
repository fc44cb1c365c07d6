// Leads the partitions of one version. They share one producer and one reader on each topic, so the cost is linear in
// their number. Two leaders of a partition at once are safe, because the version topic decides who leads.
import { hostname } from "node:os";
import type { PartitionState } from "../../../generated/PartitionState.js";
import { toHex } from "../../../wire/hex.js";
import type { EventListener } from "../../events.js";
import type { Batch, Log } from "../../log/log.js";
import { scan } from "../../log/scan.js";
import type { Admin } from "../../store/admin/admin.js";
import { requireTopic } from "../../topics.js";
import { Condition } from "../../waiting.js";
import { Producer } from "../../write/producer.js";
import type { VersionContext } from "../partition/context.js";
import { Follower, parseSnapshot } from "../partition/follower.js";
import type { FollowerStorage } from "../storage/storage.js";
import { PartitionRelay } from "./relay.js";
import { relaySource } from "./source.js";
import { Term } from "./term.js";

/** A deposed leader waits this long before it claims again, so that it can hear of a rebalance. */
const RECLAIM_MILLIS = 1000;

export function processName(): string {
  return `${hostname()}, process ${process.pid}`;
}

interface Leadership {
  readonly term: Term;
  /** The partition's state when the term was claimed. */
  readonly state: PartitionState;
  /** The relay of each source, by the source's log id. */
  readonly relays: ReadonlyMap<string, PartitionRelay>;
}

/** What a candidate knows of one partition. It reads the version topic as every follower does, and keeps no records. */
interface Candidacy {
  readonly follower: Follower;
  readonly snapshots: Map<string, Uint8Array>;
  hasClaimed: boolean;
  leadership?: Leadership;
}

/** A follower's stored checkpoints, which save reading the version topic from its start. The leader only reads them. */
type Checkpoints = Pick<FollowerStorage, "checkpoint" | "snapshot">;

export class Leader {
  private readonly context: VersionContext;
  private readonly onEvent: EventListener | undefined;
  private readonly producer: Producer;
  private readonly failing = new AbortController();
  private readonly candidacies = new Map<number, Candidacy>();

  constructor(context: VersionContext, onEvent?: EventListener) {
    const { partitionCount, maxMessageBytes } = context.parts.version;
    const onFailure = (error: unknown): void => {
      this.failing.abort(error);
    };
    this.context = context;
    this.onEvent = onEvent;
    this.producer = new Producer(context.parts.log, context.topic, {
      partitionCount,
      maxMessageBytes,
      onEvent,
      onFailure,
    });
  }

  /** Lists the partitions whose term this process holds, in order. */
  led(): number[] {
    return [...this.leaderships(this.candidacies.keys()).keys()].sort((a, b) => a - b);
  }

  /** Claims the next term of each partition. Those that it wins are among `led` once it has resolved. */
  async claim(partitions: readonly number[], checkpoints: Checkpoints | undefined, signal: AbortSignal): Promise<void> {
    const { context, producer } = this;
    const candidacies = new Map(partitions.map((partition) => [partition, this.candidacyFor(partition, checkpoints)]));
    if ([...candidacies.values()].every(({ hasClaimed }) => hasClaimed))
      await new Condition().wait(signal, RECLAIM_MILLIS);
    await this.readToEnd(candidacies, signal);
    if (signal.aborted) return;
    const terms: Term[] = [];
    for (const [partition, candidacy] of candidacies) {
      const { endOfPushOffset, leaderTerm } = candidacy.follower.state();
      candidacy.hasClaimed = true;
      if (endOfPushOffset === null || candidacy.follower.stage === "failed") continue;
      const term = new Term(context, producer, partition, leaderTerm + 1n);
      term.claim(processName());
      terms.push(term);
    }
    if (terms.length === 0) return;
    await producer.flush();
    // Followers drop what earlier leaders write after a claim, so this gives the state as of the claim.
    await this.readToEnd(candidacies, signal);
    if (signal.aborted as boolean) return;
    for (const term of terms) this.becomeLeader(candidacies.get(term.partition)!, term);
  }

  /**
   * Watches the version topic until `stop`, and ends each term that another leader takes over. It rejects once the log
   * has refused one of this leader's messages.
   */
  async watch(partitions: readonly number[], stop: AbortSignal): Promise<void> {
    const { log } = this.context.parts;
    const leaderships = this.leaderships(partitions);
    const signal = AbortSignal.any([stop, this.failing.signal]);
    const from = new Map(Array.from(leaderships.keys(), (at) => [at, this.candidacies.get(at)!.follower.position]));
    await scan(log, this.context.topic, from, { signal }, async (batch) => {
      const { term, state: first } = leaderships.get(batch.partition)!;
      const state = await this.take(batch);
      // A fault ends the term too, so that the next term writes again any marker that was lost.
      if (!this.holds(state, term) || state.faultCount > first.faultCount) term.isOver = true;
      return term.isOver;
    });
    this.failing.signal.throwIfAborted();
  }

  /** Checks one source's writes to these partitions, and relays them into the version topic. */
  relay(admin: Admin, source: Log, logId: string, partitions: readonly number[], signal: AbortSignal): Promise<void> {
    const relays = Array.from(this.leaderships(partitions).values(), (leadership) => leadership.relays.get(logId)!);
    return relaySource(admin, this.context, source, relays, signal);
  }

  resign(partitions: readonly number[]): void {
    for (const partition of partitions) this.candidacies.delete(partition);
  }

  /** Closes the producer and ignores its errors, since the next leader relays again whatever was not written. */
  async close(): Promise<void> {
    await this.producer.close().catch(() => undefined);
  }

  private leaderships(partitions: Iterable<number>): Map<number, Leadership> {
    const all = Array.from(partitions, (partition) => this.candidacies.get(partition)?.leadership);
    return new Map(
      all.flatMap((leadership) =>
        leadership && !leadership.term.isOver ? [[leadership.term.partition, leadership]] : [],
      ),
    );
  }

  /**
   * Returns the partition's candidacy, or starts a new one if the folder's follower has read further since the last
   * claim.
   */
  private candidacyFor(partition: number, checkpoints: Checkpoints | undefined): Candidacy {
    const known = this.candidacies.get(partition);
    const saved = checkpoints?.checkpoint(partition)?.state;
    if (known && known.follower.position >= (saved?.position ?? 0n)) return known;
    const follower = new Follower(this.context, partition, saved);
    const candidacy = { follower, snapshots: new Map<string, Uint8Array>(), hasClaimed: known?.hasClaimed ?? false };
    for (const logId of this.context.parts.version.hybrid!.sourceLogIds) {
      const bytes = checkpoints?.snapshot(partition, logId);
      if (bytes) candidacy.snapshots.set(logId, bytes);
    }
    this.candidacies.set(partition, candidacy);
    return candidacy;
  }

  private holds({ leaderTerm, leaderProducer }: PartitionState, term: Term): boolean {
    return leaderTerm === term.number && leaderProducer === toHex(this.producer.id);
  }

  private becomeLeader(candidacy: Candidacy, term: Term): void {
    const { context, onEvent } = this;
    const state = candidacy.follower.state();
    if (!this.holds(state, term) || candidacy.follower.stage === "failed") return;
    term.hasEndedReplay = state.endOfReplayOffset !== null;
    const relayOf = (logId: string): [string, PartitionRelay] => {
      const bytes = candidacy.snapshots.get(logId);
      const relayed = state.sources.find((each) => each.logId === logId);
      const snapshot = bytes && parseSnapshot(bytes);
      return [logId, new PartitionRelay({ context, term, logId, relayed, snapshot, onEvent })];
    };
    candidacy.leadership = { term, state, relays: new Map(context.parts.version.hybrid!.sourceLogIds.map(relayOf)) };
    const { storeName: store, storeVersion, partition } = state;
    onEvent?.({ type: "leading", store, storeVersion, partition, term: Number(term.number) });
  }

  private async readToEnd(candidacies: ReadonlyMap<number, Candidacy>, signal: AbortSignal): Promise<void> {
    const { topic, parts } = this.context;
    const extents = await requireTopic(parts.log, topic, "It was deleted, so push again.");
    const positions = Array.from(candidacies, ([partition, { follower }]) => [partition, follower.position] as const);
    const behind = new Map(positions.filter(([partition, position]) => position < extents[partition]!.end));
    await scan(parts.log, topic, behind, { signal }, async (batch) => {
      return (await this.take(batch)).position >= extents[batch.partition]!.end;
    });
  }

  private async take(batch: Batch): Promise<PartitionState> {
    const candidacy = this.candidacies.get(batch.partition)!;
    const { state, snapshots } = await candidacy.follower.take(batch);
    for (const [logId, bytes] of snapshots) candidacy.snapshots.set(logId, bytes);
    return state;
  }
}
