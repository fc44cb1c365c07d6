// A member of a consumer group, in Kafka's classic group protocol with eager rebalances.
import { Condition, waitFor } from "../../../waiting.js";
import type { Committed } from "../../log.js";
import { CLOSE_TIMEOUT_MILLIS, RetryingConnection, TOPIC_GRACE_MILLIS } from "../connection.js";
import { HEARTBEAT_MILLIS, type Member, type MemberHost, TOPIC_CHECK_MILLIS } from "../driver.js";
import { ERROR, expectSuccess, FENCED } from "../errors.js";
import { ask, type Channel, Cluster, type Dial } from "./cluster.js";
import * as api from "./protocol/messages.js";
import { decode, encode, int32 } from "./protocol/types.js";

/** The first two are Java's and librdkafka's names, and the last is kafkajs's. A group uses one that all offer. */
const ASSIGNORS = ["range", "roundrobin", "RoundRobinAssigner"];

export class ClusterMember implements Member {
  private readonly dial: Dial;
  private readonly membership: MemberHost;
  private readonly retrying: RetryingConnection<Cluster>;
  private readonly identity: { group: string; generation: number; memberId: string };
  /** How many partitions each topic had at the last assignment. The group's leader watches every member's topics. */
  private counts = new Map<string, number>();
  private expiry: NodeJS.Timeout | undefined;

  constructor(dial: Dial, membership: MemberHost) {
    this.dial = dial;
    this.membership = membership;
    this.retrying = new RetryingConnection(membership.groupSettings.retryPolicy, () => new Cluster(dial));
    this.identity = { group: membership.groupSettings.group, generation: -1, memberId: "" };
  }

  async run(stop: AbortSignal): Promise<void> {
    const { rebalanceMs, sessionMs } = this.membership.groupSettings;
    // Other members may have asked the group for a longer timeout than this one.
    const waitMs = Math.max(rebalanceMs, sessionMs) + 5000;
    while (!stop.aborted) {
      const partitions = await this.call((coordinator, cluster) => this.join(coordinator, cluster, waitMs), waitMs);
      if (stop.aborted as boolean) return;
      if (!partitions) continue;
      this.renewSession(performance.now());
      this.membership.assigned(partitions);
      await this.sendHeartbeats(stop);
      clearTimeout(this.expiry);
    }
  }

  commit(offsets: ReadonlyMap<number, Committed>, isHeld: () => boolean): Promise<boolean> {
    const partitions = [...offsets].map(([partition, { offset, metadata }]) => ({ partition, offset, metadata }));
    const topics = [{ topic: this.membership.groupSettings.topic, partitions }];
    return this.call(async (coordinator) => {
      if (!isHeld()) return false;
      const answer = await ask(coordinator, api.OFFSET_COMMIT, { ...this.identity, topics });
      const results = answer.topics.flatMap((each) => each.partitions);
      if (results.some(({ error }) => FENCED.includes(error))) return false;
      results.forEach(expectSuccess);
      return true;
    });
  }

  /** It uses a new connection, since a broker reads no further requests from one that is waiting to join. */
  async leave(): Promise<void> {
    clearTimeout(this.expiry);
    const { group, memberId } = this.identity;
    const { name } = this.membership.groupSettings.retryPolicy;
    const last = new RetryingConnection(
      { name, timeoutMillis: 3 * CLOSE_TIMEOUT_MILLIS },
      () => new Cluster(this.dial),
    );
    const sendLeave = async (cluster: Cluster): Promise<void> => {
      const answer = await ask(await cluster.coordinator(group), api.LEAVE_GROUP, { group, memberId });
      if (!FENCED.includes(answer.error)) expectSuccess(answer);
    };
    await Promise.allSettled([
      this.retrying.close(),
      memberId && waitFor(last.use(sendLeave), { timeoutMillis: CLOSE_TIMEOUT_MILLIS }),
    ]);
    await last.close();
  }

  private call<R>(work: (coordinator: Channel, cluster: Cluster) => Promise<R>, waitMs = 0): Promise<R> {
    const { topic, group } = this.membership.groupSettings;
    const call = { topic, group, graceMs: TOPIC_GRACE_MILLIS, waitMs };
    return this.retrying.use(async (cluster) => work(await cluster.coordinator(group), cluster), call);
  }

  /** Joins and syncs, and returns this member's partitions. It returns undefined if the member must join again. */
  private async join(coordinator: Channel, cluster: Cluster, waitMs: number): Promise<readonly number[] | undefined> {
    const { topic, group, sessionMs, rebalanceMs } = this.membership.groupSettings;
    const { identity } = this;
    this.counts = await countPartitions(cluster, [topic]);
    // The count goes into the subscription, since only a changed one lets a member other than the leader cause a
    // rebalance.
    const userData = encode(int32, this.counts.get(topic)!);
    const subscription = encode(api.SUBSCRIPTION, { topics: [topic], userData });
    const protocols = ASSIGNORS.map((name) => ({ name, subscription }));
    const request = { group, sessionMs, rebalanceMs, memberId: identity.memberId, protocols };
    const joined = await ask(coordinator, api.JOIN_GROUP, request, waitMs);
    if (joined.error === ERROR.MEMBER_ID_REQUIRED.code) identity.memberId = joined.memberId;
    if (joined.error === ERROR.MEMBER_ID_REQUIRED.code || this.isFenced(joined)) return undefined;
    Object.assign(identity, { generation: joined.generation, memberId: joined.memberId });
    const members = new Map(
      joined.members.map((each) => [each.memberId, decode(api.SUBSCRIPTION, each.subscription).topics]),
    );
    if (members.size > 0) this.counts = await countPartitions(cluster, [...new Set([...members.values()].flat())]);
    const assignment = members.size > 0 ? [...assign(joined.protocol, members, this.counts)] : [];
    const assignments = assignment.map(([memberId, topics]) => ({
      memberId,
      assignment: encode(api.ASSIGNMENT, { topics }),
    }));
    const synced = await ask(coordinator, api.SYNC_GROUP, { ...identity, assignments }, waitMs);
    if (this.isFenced(synced)) return undefined;
    const topics = synced.assignment.length > 0 ? decode(api.ASSIGNMENT, synced.assignment).topics : [];
    return topics.flatMap((each) => (each.topic === topic ? each.partitions : []));
  }

  /** Sends heartbeats until the partitions have been revoked or lost. */
  private async sendHeartbeats(stop: AbortSignal): Promise<void> {
    const { membership } = this;
    const revoked = new Condition();
    let revoking: Promise<void> | undefined;
    for (let beat = 1; membership.hasAssignment; beat++) {
      await revoked.wait(stop, HEARTBEAT_MILLIS);
      if (stop.aborted || !(membership.hasAssignment as boolean)) return;
      const shouldRebalance = await this.call(async (coordinator, cluster) => {
        const sentAt = performance.now();
        const answer = await ask(coordinator, api.HEARTBEAT, this.identity);
        const isRebalancing = answer.error === ERROR.REBALANCE_IN_PROGRESS.code;
        if (!isRebalancing && this.isFenced(answer)) membership.lost();
        else if (!stop.aborted) this.renewSession(sentAt);
        return (
          isRebalancing ||
          (beat % (TOPIC_CHECK_MILLIS / HEARTBEAT_MILLIS) === 0 && (await this.hasNewPartitions(cluster)))
        );
      });
      if (shouldRebalance) revoking ??= membership.revoke().then(revoked.notifyAll.bind(revoked));
    }
  }

  private async hasNewPartitions(cluster: Cluster): Promise<boolean> {
    const counts = await countPartitions(cluster, [...this.counts.keys()]);
    return [...counts].some(([topic, count]) => count > this.counts.get(topic)!);
  }

  /**
   * Restarts the timer after which the partitions count as lost. The group keeps a member for one session timeout from
   * when it last heard from it, whether or not the member can reach it.
   */
  private renewSession(heardAt: number): void {
    clearTimeout(this.expiry);
    const left = heardAt + this.membership.groupSettings.sessionMs - performance.now();
    this.expiry = setTimeout(this.membership.lost.bind(this.membership), Math.max(1, left)).unref();
  }

  /** Tells whether the group has moved on without this member, and throws on any other error. */
  private isFenced(answer: { readonly error: number }): boolean {
    if (answer.error === ERROR.UNKNOWN_MEMBER_ID.code) this.identity.memberId = "";
    if (!FENCED.includes(answer.error)) expectSuccess(answer);
    return answer.error !== 0;
  }
}

/** Returns each topic's number of partitions, which is 0 for a missing topic. */
async function countPartitions(cluster: Cluster, topics: readonly string[]): Promise<Map<string, number>> {
  const found = (await cluster.metadata(topics)).topics;
  for (const { error, topic } of found) {
    const message =
      error === ERROR.TOPIC_AUTHORIZATION_FAILED.code
        ? `Not authorized to describe ${topic}, which the group reads`
        : "";
    if (error !== ERROR.UNKNOWN_TOPIC_OR_PARTITION.code) expectSuccess({ error, message });
  }
  return new Map(found.map(({ topic, partitions }) => [topic, partitions.length]));
}

/**
 * Assigns the partitions, as the leader of a group must. `members` lists the topics that each member reads, and
 * `counts` has each topic's number of partitions. It returns each member's partitions, by topic.
 */
function assign(
  assignor: string,
  members: ReadonlyMap<string, readonly string[]>,
  counts: ReadonlyMap<string, number>,
): Map<string, { topic: string; partitions: number[] }[]> {
  const ids = [...members.keys()].sort();
  const assignment = new Map(ids.map((id): [string, { topic: string; partitions: number[] }[]] => [id, []]));
  let turn = 0;
  for (const topic of [...counts.keys()].sort()) {
    const count = counts.get(topic)!;
    const readers = ids.filter((id) => members.get(id)!.includes(topic));
    const shares = readers.map((): number[] => []);
    for (let partition = 0; partition < count; partition++) {
      // Ranges give a member the same partitions of topics of equal size, which stream joins rely on.
      const reader = assignor === "range" ? Math.floor((partition * Math.min(readers.length, count)) / count) : turn++;
      shares[reader % readers.length]!.push(partition);
    }
    for (const [index, id] of readers.entries()) assignment.get(id)!.push({ topic, partitions: shares[index]! });
  }
  return assignment;
}
