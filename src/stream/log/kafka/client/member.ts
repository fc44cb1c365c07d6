// Kafka's classic group protocol, with eager rebalances.
import { Bell } from "../../../waiting.js";
import type { Committed } from "../../log.js";
import { HEARTBEAT_MS, type Member, PROBE_MS } from "../driver.js";
import { CODE, expectSuccess, FENCED } from "../errors.js";
import { GOODBYE_MS, GRACE_MS, Link, within } from "../link.js";
import type { Membership } from "../membership.js";
import { assign, ASSIGNORS } from "./assignors.js";
import { ask, type Channel, Cluster, type Dial } from "./cluster.js";
import * as api from "./protocol/messages.js";
import { decode, encode, int32 } from "./protocol/types.js";

export class ClusterMember implements Member {
  private readonly dial: Dial;
  private readonly membership: Membership;
  private readonly link: Link<Cluster>;
  private readonly identity: { group: string; generation: number; memberId: string };
  /** How many partitions each topic had when they were dealt. The leader watches every member's topics. */
  private counts = new Map<string, number>();
  private expiry: NodeJS.Timeout | undefined;

  constructor(dial: Dial, membership: Membership) {
    this.dial = dial;
    this.membership = membership;
    this.link = new Link(membership.terms.patience, () => new Cluster(dial));
    this.identity = { group: membership.terms.group, generation: -1, memberId: "" };
  }

  async stay(stop: AbortSignal): Promise<void> {
    const { rebalanceMs, sessionMs } = this.membership.terms;
    // Others may have asked the group for more patience than this member has.
    const waitMs = Math.max(rebalanceMs, sessionMs) + 5000;
    while (!stop.aborted) {
      const partitions = await this.call((coordinator, cluster) => this.join(coordinator, cluster, waitMs), waitMs);
      if (stop.aborted as boolean) return;
      if (!partitions) continue;
      this.confirm(performance.now());
      this.membership.assigned(partitions);
      await this.hold(stop);
      clearTimeout(this.expiry);
    }
  }

  commit(offsets: ReadonlyMap<number, Committed>, isHeld: () => boolean): Promise<boolean> {
    const partitions = [...offsets].map(([partition, { offset, metadata }]) => ({ partition, offset, metadata }));
    const topics = [{ topic: this.membership.terms.topic, partitions }];
    return this.call(async (coordinator) => {
      if (!isHeld()) return false;
      const answer = await ask(coordinator, api.OFFSET_COMMIT, { ...this.identity, topics });
      const results = answer.topics.flatMap((each) => each.partitions);
      if (results.some(({ error }) => FENCED.includes(error))) return false;
      results.forEach(expectSuccess);
      return true;
    });
  }

  /** On a connection of its own, since a broker reads no more from one that waits to join. */
  async leave(): Promise<void> {
    clearTimeout(this.expiry);
    const { group, memberId } = this.identity;
    const { name } = this.membership.terms.patience;
    const last = new Link({ name, timeoutMillis: 3 * GOODBYE_MS }, () => new Cluster(this.dial));
    const tell = async (cluster: Cluster): Promise<void> => {
      const answer = await ask(await cluster.coordinator(group), api.LEAVE_GROUP, { group, memberId });
      if (!FENCED.includes(answer.error)) expectSuccess(answer);
    };
    await Promise.allSettled([this.link.close(), memberId && within(last.use(tell), undefined, GOODBYE_MS)]);
    await last.close();
  }

  private call<R>(work: (coordinator: Channel, cluster: Cluster) => Promise<R>, waitMs = 0): Promise<R> {
    const { topic, group } = this.membership.terms;
    const call = { topic, group, graceMs: GRACE_MS, waitMs };
    return this.link.use(async (cluster) => work(await cluster.coordinator(group), cluster), call);
  }

  /** Gives this member's partitions, or undefined where it has to ask again. */
  private async join(coordinator: Channel, cluster: Cluster, waitMs: number): Promise<readonly number[] | undefined> {
    const { topic, group, sessionMs, rebalanceMs } = this.membership.terms;
    const { identity } = this;
    this.counts = await countPartitions(cluster, [topic]);
    // Only a changed subscription lets a member other than the leader have the group deal again.
    const userData = encode(int32, this.counts.get(topic)!);
    const subscription = encode(api.SUBSCRIPTION, { topics: [topic], userData });
    const protocols = ASSIGNORS.map((name) => ({ name, subscription }));
    const request = { group, sessionMs, rebalanceMs, memberId: identity.memberId, protocols };
    const joined = await ask(coordinator, api.JOIN_GROUP, request, waitMs);
    if (joined.error === CODE.memberIdRequired) identity.memberId = joined.memberId;
    if (joined.error === CODE.memberIdRequired || this.isFenced(joined)) return undefined;
    Object.assign(identity, { generation: joined.generation, memberId: joined.memberId });
    const members = new Map(
      joined.members.map((each) => [each.memberId, decode(api.SUBSCRIPTION, each.subscription).topics]),
    );
    if (members.size > 0) this.counts = await countPartitions(cluster, [...new Set([...members.values()].flat())]);
    const dealt = members.size > 0 ? [...assign(joined.protocol, members, this.counts)] : [];
    const assignments = dealt.map(([memberId, topics]) => ({
      memberId,
      assignment: encode(api.ASSIGNMENT, { topics }),
    }));
    const synced = await ask(coordinator, api.SYNC_GROUP, { ...identity, assignments }, waitMs);
    if (this.isFenced(synced)) return undefined;
    const topics = synced.assignment.length > 0 ? decode(api.ASSIGNMENT, synced.assignment).topics : [];
    return topics.flatMap((each) => (each.topic === topic ? each.partitions : []));
  }

  /** Sends heartbeats until the partitions have been given up or lost. */
  private async hold(stop: AbortSignal): Promise<void> {
    const { membership } = this;
    const revoked = new Bell();
    let revoking: Promise<void> | undefined;
    for (let beat = 1; membership.isHolding; beat++) {
      await revoked.wait(stop, HEARTBEAT_MS);
      if (stop.aborted || !(membership.isHolding as boolean)) return;
      const shouldDeal = await this.call(async (coordinator, cluster) => {
        const sentAt = performance.now();
        const answer = await ask(coordinator, api.HEARTBEAT, this.identity);
        const isRebalancing = answer.error === CODE.rebalancing;
        if (!isRebalancing && this.isFenced(answer)) membership.lost();
        else if (!stop.aborted) this.confirm(sentAt);
        return isRebalancing || (beat % (PROBE_MS / HEARTBEAT_MS) === 0 && (await this.hasChanged(cluster)));
      });
      if (shouldDeal) revoking ??= membership.revoke().then(revoked.ring.bind(revoked));
    }
  }

  private async hasChanged(cluster: Cluster): Promise<boolean> {
    const counts = await countPartitions(cluster, [...this.counts.keys()]);
    return [...counts].some(([topic, count]) => count > this.counts.get(topic)!);
  }

  /** The group keeps this member for a session from when it was last heard, whether or not it can be reached. */
  private confirm(heardAt: number): void {
    clearTimeout(this.expiry);
    const left = heardAt + this.membership.terms.sessionMs - performance.now();
    this.expiry = setTimeout(this.membership.lost.bind(this.membership), Math.max(1, left)).unref();
  }

  /** Throws on any other error. */
  private isFenced(answer: { readonly error: number }): boolean {
    if (answer.error === CODE.unknownMember) this.identity.memberId = "";
    if (!FENCED.includes(answer.error)) expectSuccess(answer);
    return answer.error !== 0;
  }
}

/** A topic that is not there has none. */
async function countPartitions(cluster: Cluster, topics: readonly string[]): Promise<Map<string, number>> {
  const found = (await cluster.metadata(topics)).topics;
  for (const { error, topic } of found) {
    const message = error === CODE.topicDenied ? `Not authorized to describe ${topic}, which the group reads` : "";
    if (error !== CODE.noTopic) expectSuccess({ error, message });
  }
  return new Map(found.map(({ topic, partitions }) => [topic, partitions.length]));
}
