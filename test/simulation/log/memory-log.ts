// One process's connection to a cluster. Its Wire decides every delay and every fault.
import * as rules from "../../../src/stream/log/checks.js";
import type { Log, Message, TopicSettings } from "../../../src/stream/log/log.js";
import { Cursor, Sessions, Shares } from "../../../src/stream/log/sessions.js";
import type { Cluster, Topic } from "./cluster.js";

export interface Wire {
  /** Runs `arrive` later, at the cluster. Deliveries in one lane keep their order. */
  send(arrive: () => void, lane?: string): void;
  /** Runs `arrive` later, in the process. Deliveries in one lane keep their order. */
  reply(arrive: () => void, lane?: string): void;
  /** Stores an append. It may store only the first messages and throw. */
  store(topic: Topic, partition: number, messages: readonly Message[]): void;
  /** Returns the most messages that a read may give. It may throw. */
  fetchSize(): number;
  /** Calls `timedOut` at the cluster when the process has been silent for too long, and `back` if it returns. */
  watch(timedOut: () => void, back: () => void): void;
}

interface Append {
  readonly resolve: () => void;
  readonly reject: (error: unknown) => void;
}

/** One partition's appends that the cluster has yet to store. After a failure, it stores none of them. */
interface Lane {
  readonly waiting: Set<Append>;
  hasFailed: boolean;
}

export class MemoryLog implements Log {
  readonly name: string;
  private readonly cluster: Cluster;
  private readonly wire: Wire;
  private readonly sessions: Sessions;
  private readonly lanes = new Map<string, Lane>();
  private readonly unsettled = new Set<Promise<void>>();

  constructor(cluster: Cluster, wire: Wire) {
    this.name = cluster.name;
    this.cluster = cluster;
    this.wire = wire;
    this.sessions = new Sessions(cluster.name);
  }

  async id() {
    return this.cluster.id;
  }

  createTopic(topic: string, settings: TopicSettings) {
    return this.ask(() => this.cluster.create(topic, settings));
  }

  deleteTopic(topic: string) {
    return this.ask(() => this.cluster.delete(topic));
  }

  topicId(topic: string) {
    return this.ask(() => this.cluster.topics.get(topic)?.id);
  }

  extents(topic: string) {
    return this.ask(() => this.cluster.topics.get(topic)?.extents());
  }

  topicsStartingWith(prefix: string) {
    return this.ask(() => [...this.cluster.topics.keys()].filter((name) => name.startsWith(prefix)).sort());
  }

  trim(topic: string, before: ReadonlyMap<number, number>) {
    return this.ask(() => this.cluster.trim(topic, before));
  }

  async append(name: string, partition: number, messages: readonly Message[]) {
    this.sessions.checkOpen();
    const key = `${name}/${partition}`;
    if (!this.lanes.has(key)) this.lanes.set(key, { waiting: new Set(), hasFailed: false });
    const lane = this.lanes.get(key);
    const arrive = (append: Append) => {
      if (lane.hasFailed) return;
      try {
        const topic = this.cluster.topic(name);
        rules.checkPartition(this.name, name, partition, topic.partitions.length);
        rules.checkSizes(this.name, name, messages, topic.maxMessageBytes);
        this.wire.store(topic, partition, messages);
        lane.waiting.delete(append);
        this.wire.reply(append.resolve);
      } catch (error) {
        lane.hasFailed = true;
        this.wire.reply(() => {
          this.lanes.delete(key);
          for (const { reject } of lane.waiting) reject(error);
        });
      }
    };
    const done = new Promise<void>((resolve, reject) => {
      const append = { resolve, reject };
      lane.waiting.add(append);
      this.wire.send(() => arrive(append), key);
    });
    this.unsettled.add(done);
    await done.finally(() => this.unsettled.delete(done));
  }

  read(name: string, from: ReadonlyMap<number, number>, signal?: AbortSignal, topicId?: string) {
    const cursor = new Cursor(from);
    return cursor.reader(() => this.sessions.run(signal, (stop) => this.reading(name, cursor, stop, topicId)));
  }

  join(name: string, group: string, signal?: AbortSignal) {
    return this.sessions.run(signal, (stop) => this.membership(name, group, stop));
  }

  async close() {
    await Promise.allSettled([this.sessions.close(), ...this.unsettled]);
  }

  /** Answers with the state at the time of the call, which may be stale when the answer arrives. */
  private async ask<T>(work: () => T) {
    this.sessions.checkOpen();
    const result = work();
    await new Promise<void>((resolve) => this.wire.reply(resolve));
    return result;
  }

  private reading(name: string, cursor: Cursor, stop: AbortSignal, topicId?: string) {
    const topic = this.cluster.topic(name, topicId);
    rules.checkPositions(this.name, name, cursor.positions, topic.extents());
    const watcher = () => this.wire.reply(() => cursor.resumed.notifyAll());
    topic.watchers.add(watcher);
    return { items: this.batches(topic, cursor, stop), release: () => void topic.watchers.delete(watcher) };
  }

  private async *batches(topic: Topic, cursor: Cursor, stop: AbortSignal) {
    while (!stop.aborted) {
      const { partitions } = this.cluster.topic(topic.name, topic.id);
      const behind = [...cursor.active()].filter(([partition, offset]) => offset < partitions[partition].end);
      if (behind.length === 0) await cursor.resumed.wait(stop);
      for (const [partition, from] of behind) {
        const batch = await this.ask(() => {
          rules.checkPosition(this.name, topic.name, partition, from, partitions[partition]);
          const { messages: all, end } = partitions[partition];
          const next = Math.min(end, from + this.wire.fetchSize());
          return { partition, messages: all.filter(({ offset }) => offset >= from && offset < next), next, end };
        });
        if (stop.aborted) return;
        if (cursor.advance(batch)) yield batch;
      }
    }
  }

  private membership(name: string, group: string, stop: AbortSignal) {
    const topic = this.cluster.topic(name);
    const shares = new Shares();
    const tell = (news: () => void) => this.wire.reply(news, "group");
    const member = (share: number[]) => tell(() => shares.set(share));
    const enter = () => stop.aborted || topic.setMembership(group, member, true);
    const leave = () => topic.setMembership(group, member, false);
    const watcher = () => this.cluster.topics.get(name) === topic || tell(() => shares.fail(deleted));
    const deleted = rules.topicDeleted(this.name, name);
    topic.watchers.add(watcher);
    this.wire.send(enter);
    this.wire.watch(() => {
      leave();
      tell(() => shares.lose());
    }, enter);
    const release = () => {
      topic.watchers.delete(watcher);
      this.wire.send(leave);
    };
    return { items: shares.changes(stop), release };
  }
}
