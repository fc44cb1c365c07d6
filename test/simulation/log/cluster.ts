// Holds a cluster's topics and groups in memory, for all its connections.
import * as rules from "../../../src/stream/log/checks.js";
import type { LoggedMessage, Message, TopicSettings } from "../../../src/stream/log/log.js";

export interface Partition {
  /** Every message, including those below `start`, which the model needs. */
  readonly messages: LoggedMessage[];
  start: number;
  end: number;
}

/** A member is called with its share whenever the group changes. */
export type Member = (share: number[]) => void;

export class Topic {
  readonly id: string;
  readonly name: string;
  readonly maxMessageBytes: number;
  readonly partitions: Partition[];
  /** Called on each append, and on deletion. */
  readonly watchers = new Set<() => void>();
  private readonly groups = new Map<string, Member[]>();

  constructor(id: string, name: string, { partitions, maxMessageBytes }: TopicSettings) {
    this.id = id;
    this.name = name;
    this.maxMessageBytes = maxMessageBytes;
    this.partitions = Array.from({ length: partitions }, () => ({ messages: [], start: 0, end: 0 }));
  }

  extents() {
    return this.partitions.map(({ start, end }) => ({ start, end }));
  }

  /** A null takes up an offset, as a transaction's marker does on Kafka. */
  store(partition: number, messages: readonly (Message | null)[]) {
    const stored = this.partitions[partition];
    for (const message of messages) {
      if (message) stored.messages.push({ ...message, offset: stored.end });
      stored.end++;
    }
    for (const watcher of this.watchers) watcher();
  }

  trim(partition: number, before: number) {
    const stored = this.partitions[partition];
    stored.start = Math.max(stored.start, before);
  }

  setMembership(group: string, member: Member, isIn: boolean) {
    const members = (this.groups.get(group) ?? []).filter((other) => other !== member);
    if (isIn) members.unshift(member);
    this.groups.set(group, members);
    const all = [...this.partitions.keys()];
    for (const [index, tell] of members.entries()) tell(all.filter((each) => each % members.length === index));
  }
}

export class Cluster {
  readonly name: string;
  readonly topics = new Map<string, Topic>();
  /** Every topic that was ever created, in order, including deleted ones. */
  readonly everMade: Topic[] = [];

  constructor(name: string) {
    this.name = name;
  }

  get id() {
    return `${this.name}-in-memory-log`;
  }

  create(name: string, settings: TopicSettings) {
    rules.checkNewTopic(name, settings);
    if (this.topics.has(name)) return;
    this.everMade.push(new Topic(`${this.name}-${this.everMade.length + 1}`, name, settings));
    this.topics.set(name, this.everMade.at(-1));
  }

  delete(name: string) {
    const watchers = this.topics.get(name)?.watchers ?? [];
    this.topics.delete(name);
    for (const watcher of watchers) watcher();
  }

  trim(name: string, before: ReadonlyMap<number, number>) {
    const topic = this.topic(name);
    for (const [partition, offset] of before) {
      rules.checkPartition(this.name, name, partition, topic.partitions.length);
      rules.checkTrim(this.name, name, partition, offset, topic.partitions[partition]);
    }
    for (const [partition, offset] of before) topic.trim(partition, offset);
  }

  /** Returns a topic, and throws if it is missing or does not have the given `id`. */
  topic(name: string, id?: string) {
    const topic = this.topics.get(name);
    rules.checkTopicId(this.name, name, topic?.id, id);
    return topic;
  }
}
