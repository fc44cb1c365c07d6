// The interface between a Kafka log and a client, which is either avrolve's own, in client/, or Confluent's.
import type { Run } from "../append-queue.js";
import type { Batch, Committed, Extent } from "../log.js";
import type { Connection, RetryPolicy } from "./connection.js";
import type { TopicConfig } from "./retention.js";

/** A `Kafka` object of kafkajs, or a `KafkaJS.Kafka` of @confluentinc/kafka-javascript. */
export interface KafkaClient {
  admin(config: never): unknown;
  producer(config: never): unknown;
  consumer(config: never): unknown;
}

export interface NewTopic {
  topic: string;
  numPartitions: number;
  replicationFactor: number;
  configEntries: { name: string; value: string }[];
}

/** The result of a dry run of creating a topic. Its settings are known only if the client may describe them. */
export interface Preview {
  readonly refusal?: Error;
  readonly replicas?: number;
  readonly config?: TopicConfig;
}

export interface Admin extends Connection {
  clusterId(): Promise<string>;
  topicNames(): Promise<string[]>;
  topicId(topic: string): Promise<string>;
  /** Returns false if the topic already existed. */
  createTopic(topic: NewTopic): Promise<boolean>;
  /** Validates a new topic without creating it. It returns undefined if the client or the broker cannot do that. */
  preview(topic: NewTopic): Promise<Preview | undefined>;
  /** Counts the brokers, up or down, that hold a replica of any topic. */
  replicaHolders(): Promise<number>;
  deleteTopic(topic: string): Promise<void>;
  extents(topic: string): Promise<Extent[]>;
  offsetsAt(topic: string, time: number): Promise<number[]>;
  committed(topic: string, group: string): Promise<Map<number, Committed>>;
  trim(topic: string, before: ReadonlyMap<number, number>): Promise<void>;
  /** Returns the topic's settings, or undefined if the client cannot or may not read them. */
  config(topic: string): Promise<TopicConfig | undefined>;
}

export interface Producer extends Connection {
  /** Removes each run from `unsent` once all in-sync replicas have it, and fails if any run is left. */
  send(topic: string, unsent: Set<Run>): Promise<void>;
}

/** The topic that a fetcher is bound to. */
export interface BoundTopic {
  readonly topic: string;
  readonly id: string;
  /** Fails unless the name still belongs to the topic with this id. */
  readonly check: () => Promise<unknown>;
}

export interface Fetcher extends Connection {
  /**
   * Fetches the next batches of these partitions from these offsets, and returns none if nothing arrives within
   * `FETCH_WAIT_MILLIS`. The batches of one partition are adjacent, so that pausing it skips all the rest of them.
   */
  fetch(from: ReadonlyMap<number, number>): Promise<Iterable<Batch>>;
}

export interface GroupSettings {
  readonly topic: string;
  readonly group: string;
  /** How long the group waits for a member that has gone silent. */
  readonly sessionMs: number;
  /** How long the group waits for a member to give up its partitions in a rebalance. */
  readonly rebalanceMs: number;
  readonly retryPolicy: RetryPolicy;
}

/** What a Member knows of the membership that it acts for, and how it reports rebalances to that. */
export interface MemberHost {
  readonly groupSettings: GroupSettings;
  /** This is true from an assignment until it has been revoked or lost. */
  readonly hasAssignment: boolean;
  assigned(partitions: readonly number[]): void;
  /** Resolves once the partitions have been given up, and their commits have been answered. */
  revoke(): Promise<void>;
  lost(): void;
}

/** Speaks the group protocol for one member, and reports what happens to its MemberHost. */
export interface Member {
  /** Joins the group, and keeps rejoining until `stop` aborts. It fails with a LogError once retrying is of no use. */
  run(stop: AbortSignal): Promise<void>;
  /** Resolves with false if the group refuses the commit as stale, or if `isHeld` is false when it is due. */
  commit(offsets: ReadonlyMap<number, Committed>, isHeld: () => boolean): Promise<boolean>;
  /** Leaves the group. It never rejects. */
  leave(): Promise<void>;
}

export interface Driver {
  admin(): Admin;
  producer(): Producer;
  /** A fetcher joins no group, since that would take seconds, need a permission, and leave the group behind. */
  fetcher(source: BoundTopic): Fetcher;
  member(membership: MemberHost): Member;
}

export const FETCH_WAIT_MILLIS = 200;
export const FETCH_BYTES = 2 * 2 ** 20;
export const HEARTBEAT_MILLIS = 500;
/** How often an idle reader or a member checks that its topic still exists, since clients do not always report that. */
export const TOPIC_CHECK_MILLIS = 2000;

export interface TopicReplicas {
  readonly partitions: readonly { readonly replicas: readonly number[] }[];
}

export function countReplicaHolders(topics: readonly TopicReplicas[]): number {
  return new Set(topics.flatMap(({ partitions }) => partitions.flatMap(({ replicas }) => replicas))).size;
}
