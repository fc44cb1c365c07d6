// The driver for a user's client of @confluentinc/kafka-javascript. That package is not a dependency, so the few parts
// of it that are used are declared here.
import { promisify } from "node:util";
import { Condition, delay } from "../../waiting.js";
import { NO_TOPIC_ID } from "../checks.js";
import type { Batch, Committed, Header, LoggedMessage, Message } from "../log.js";
import { type Connection, RetryingConnection, TOPIC_GRACE_MILLIS } from "./connection.js";
import {
  type Admin,
  type BoundTopic,
  countReplicaHolders,
  type Driver,
  FETCH_BYTES,
  FETCH_WAIT_MILLIS,
  type Fetcher,
  HEARTBEAT_MILLIS,
  type KafkaClient,
  type Member,
  type MemberHost,
  type NewTopic,
  type Producer,
  type TopicReplicas,
} from "./driver.js";
import { ERROR, errorKind, FENCED, hasCode } from "./errors.js";

interface Position {
  readonly partition: number;
  readonly offset: number;
}

interface Consumed extends Position {
  readonly key?: Buffer | null;
  readonly value: Buffer | null;
  readonly timestamp?: number;
  readonly headers?: Record<string, Buffer | string | null | undefined>[];
}

/** The node-rdkafka consumer inside the KafkaJS-style one. Only it can read without a group, and see the ends. */
interface RdConsumer {
  assign(positions: (Position & { topic: string })[]): void;
  unassign(): void;
  pause(partitions: Position[]): void;
  subscribe(topics: string[]): void;
  consume(count: number, done: (error: Error | null, messages: Consumed[]) => void): void;
  setDefaultConsumeTimeout(ms: number): void;
  getWatermarkOffsets(topic: string, partition: number): { highOffset: number };
  on(event: "partition.eof", listener: (end: Position) => void): void;
}

interface Confluent {
  admin(config: object): Connection & {
    clusterId(): Promise<string>;
    createTopics(options: { topics: NewTopic[] }): Promise<boolean>;
    deleteTopics(options: { topics: string[] }): Promise<void>;
    deleteTopicRecords(options: { topic: string; partitions: Position[] }): Promise<unknown>;
    listTopics(): Promise<string[]>;
    fetchTopicMetadata(options: { topics?: string[] }): Promise<(TopicReplicas & { topicId?: { base64: string } })[]>;
    fetchTopicOffsets(topic: string): Promise<{ partition: number; low: string; high: string }[]>;
    fetchTopicOffsetsByTimestamp(topic: string, time: number): Promise<{ partition: number; offset: string }[]>;
    fetchOffsets(options: {
      groupId: string;
      topics: { topic: string; partitions: number[] }[];
    }): Promise<
      { partitions: { partition: number; offset: string; metadata: string | null; error: Error | null }[] }[]
    >;
  };
  producer(config: object): Connection & { send(record: { topic: string; messages: object[] }): Promise<unknown> };
  consumer(config: object): Connection & {
    commitOffsets(offsets: { topic: string; partition: number; offset: string; metadata: string }[]): Promise<void>;
    _getInternalClient(): RdConsumer;
  };
}

const COMMON = { "allow.auto.create.topics": false };
const CONSUMER = { ...COMMON, "enable.auto.commit": false, "fetch.wait.max.ms": FETCH_WAIT_MILLIS };
const PRODUCER = {
  ...COMMON,
  acks: -1,
  // librdkafka may split one send into several requests. With these settings, none is stored after one has failed.
  "enable.idempotence": true,
  "enable.gapless.guarantee": true,
  "max.in.flight": 1,
  "topic.metadata.propagation.max.ms": 1000,
  "message.max.bytes": 100 * 2 ** 20,
};
/** The code with which librdkafka reports an assignment to the rebalance callback. */
const ASSIGNED = -175;
/** The offset that librdkafka takes to mean the end of a partition. */
const END = -1;
const POLL_MILLIS = 100;
/** The client treats a Buffer with no memory behind it as null, so this empty one has some. */
const EMPTY = Buffer.from(new ArrayBuffer(1), 0, 0);

export function confluentDriver(client: KafkaClient, timeoutMillis: number): Driver {
  const kafka = client as Confluent;
  return {
    admin: () => admin(kafka),
    producer: () => producer(kafka, timeoutMillis),
    fetcher: (source) => fetcher(kafka, source),
    member: (membership) => member(kafka, membership),
  };
}

function admin(kafka: Confluent): Admin {
  const client = kafka.admin(COMMON);
  return {
    connect: () => client.connect(),
    disconnect: () => client.disconnect(),
    clusterId: () => client.clusterId(),
    topicNames: () => client.listTopics(),
    async topicId(topic) {
      const [found] = await client.fetchTopicMetadata({ topics: [topic] });
      return Buffer.from(found?.topicId?.base64 ?? NO_TOPIC_ID, "base64").toString("base64url");
    },
    createTopic: (topic) => client.createTopics({ topics: [topic] }),
    preview: () => Promise.resolve(undefined),
    async replicaHolders() {
      const topics = await client.listTopics();
      // The client never answers a request for an empty list of topics.
      return countReplicaHolders(topics.length > 0 ? await client.fetchTopicMetadata({ topics }) : []);
    },
    deleteTopic: (topic) => client.deleteTopics({ topics: [topic] }),
    async extents(topic) {
      const found = (await client.fetchTopicOffsets(topic)).sort((a, b) => a.partition - b.partition);
      return found.map(({ low, high }) => ({ start: Number(low), end: Number(high) }));
    },
    async offsetsAt(topic, time) {
      const found = await client.fetchTopicOffsetsByTimestamp(topic, time);
      return found.sort((a, b) => a.partition - b.partition).map(({ offset }) => Number(offset));
    },
    async committed(topic, groupId) {
      const partitions = [...(await client.fetchTopicMetadata({ topics: [topic] }))[0]!.partitions.keys()];
      const [found] = await client.fetchOffsets({ groupId, topics: [{ topic, partitions }] });
      const committed = new Map<number, Committed>();
      for (const { partition, offset, metadata, error } of found?.partitions ?? []) {
        if (error) throw error;
        if (Number(offset) >= 0) committed.set(partition, { offset: Number(offset), metadata: metadata ?? "" });
      }
      return committed;
    },
    async trim(topic, before) {
      const partitions = [...before].map(([partition, offset]) => ({ partition, offset }));
      await client.deleteTopicRecords({ topic, partitions });
    },
    config: () => Promise.resolve(undefined),
  };
}

function asBuffer(bytes: Uint8Array | null): Buffer {
  return bytes?.length ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length) : EMPTY;
}

/** The client takes headers as an object by name, and cannot send one whose value is null. */
function outgoing(partition: number, { key, value, headers, timestamp = -1 }: Message): object {
  const named = Object.create(null) as Record<string, Buffer[]>;
  for (const [name, bytes] of headers) (named[name] ??= []).push(asBuffer(bytes));
  const time = timestamp < 0 ? Date.now() : timestamp;
  return { partition, key: key && asBuffer(key), value: value && asBuffer(value), headers: named, timestamp: time };
}

function producer(kafka: Confluent, timeoutMillis: number): Producer {
  const client = kafka.producer({ ...PRODUCER, "message.timeout.ms": Math.ceil(timeoutMillis / 3) });
  return {
    connect: () => client.connect(),
    disconnect: () => client.disconnect(),
    async send(topic, unsent) {
      const messages = [...unsent].flatMap((run) => run.messages.map((each) => outgoing(run.partition, each)));
      await client.send({ topic, messages });
      unsent.clear();
    },
  };
}

function loggedMessage({ key = null, value, offset, timestamp = -1, headers = [] }: Consumed): LoggedMessage {
  const pairs = headers.flatMap((each) => Object.entries(each));
  const converted = pairs.map(([name, bytes]): Header => [
    name,
    typeof bytes === "string" ? Buffer.from(bytes) : (bytes ?? null),
  ]);
  return { key, value, headers: converted, offset, timestamp };
}

function fetcher(kafka: Confluent, { topic, check }: BoundTopic): Fetcher {
  const consumer = kafka.consumer({
    ...CONSUMER,
    "group.id": `${topic}.unused`,
    "auto.offset.reset": "error",
    "isolation.level": "read_committed",
    "enable.partition.eof": true,
    "queued.max.messages.kbytes": (4 * FETCH_BYTES) / 1024,
    "fetch.queue.backoff.ms": 10,
  });
  let positions = new Map<number, number>();
  const ends = new Map<number, number>();
  return {
    async connect() {
      await consumer.connect();
      consumer._getInternalClient().setDefaultConsumeTimeout(FETCH_WAIT_MILLIS);
      consumer._getInternalClient().on("partition.eof", ({ partition, offset }) => ends.set(partition, offset));
    },
    disconnect: () => consumer.disconnect(),
    async fetch(from) {
      const client = consumer._getInternalClient();
      if ([...from].join() !== [...positions].join()) {
        positions = new Map(from);
        client.assign([...from].map(([partition, offset]) => ({ topic, partition, offset })));
      }
      ends.clear();
      const found = new Map([...from.keys()].map((partition): [number, LoggedMessage[]] => [partition, []]));
      for (const each of await promisify(client.consume.bind(client))(2000)) {
        found.get(each.partition)?.push(loggedMessage(each));
      }
      const batches = [...found].flatMap(([partition, messages]): Batch[] => {
        const next = Math.max((messages.at(-1)?.offset ?? -1) + 1, ends.get(partition) ?? 0);
        if (next <= from.get(partition)!) return [];
        positions.set(partition, next);
        const end = Math.max(next, client.getWatermarkOffsets(topic, partition).highOffset);
        return [{ partition, messages, next, end }];
      });
      // The client fetches by name, so the topic's id is checked afterwards to see which topic the messages came from.
      if (batches.length > 0) await check();
      return batches;
    },
  };
}

interface Rebalance {
  assign(positions: Position[]): void;
  assignmentLost(): boolean;
}

/** librdkafka reconnects by itself, so one consumer is kept for as long as it works. */
function member(kafka: Confluent, membership: MemberHost): Member {
  const { topic, group, sessionMs, rebalanceMs, retryPolicy } = membership.groupSettings;
  const call = { topic, group, graceMs: TOPIC_GRACE_MILLIS };
  const retrying = new RetryingConnection(retryPolicy, () => {
    let isDropped = false;
    const consumer = kafka.consumer({
      ...CONSUMER,
      "group.id": group,
      "session.timeout.ms": sessionMs,
      "max.poll.interval.ms": rebalanceMs,
      "heartbeat.interval.ms": HEARTBEAT_MILLIS,
      "topic.metadata.refresh.interval.ms": 5000,
      "partition.assignment.strategy": "range,roundrobin",
      async rebalance_cb({ code }: { code: number }, assignment: Position[], rebalance: Rebalance) {
        if (isDropped) return;
        const client = consumer._getInternalClient();
        if (code === ASSIGNED) {
          // This consumer only owns the partitions, so it pauses them. A separate fetcher reads them.
          rebalance.assign(assignment.map((each) => ({ ...each, offset: END })));
          client.pause(assignment);
          membership.assigned(assignment.map(({ partition }) => partition));
          return;
        }
        if (rebalance.assignmentLost()) membership.lost();
        else await Promise.race([membership.revoke(), dropped.wait()]);
        if (!(isDropped as boolean)) client.unassign();
      },
    });
    const dropped = new Condition();
    return {
      consumer,
      async connect() {
        await consumer.connect();
        consumer._getInternalClient().setDefaultConsumeTimeout(1);
        consumer._getInternalClient().subscribe([topic]);
      },
      disconnect: () => consumer.disconnect(),
      abort() {
        isDropped = true;
        dropped.notifyAll();
        membership.lost();
      },
    };
  });
  return {
    async run(stop) {
      while (!stop.aborted) {
        // Polling delivers the rebalances, and any refusal by the group.
        await retrying.use(async ({ consumer }) => {
          const client = consumer._getInternalClient();
          await promisify(client.consume.bind(client))(1).catch((error: unknown) => {
            if (errorKind(error) === "refused") throw error;
          });
        }, call);
        await delay(POLL_MILLIS, stop);
      }
    },
    async commit(offsets, isHeld) {
      const given = [...offsets].map(([partition, each]) => ({ ...each, topic, partition, offset: `${each.offset}` }));
      const { consumer } = await retrying.use((connection) => connection, call);
      // The commit is retried on a dummy connection, since a failure on the real one would drop it and leave the group.
      const borrowed = { connect: () => Promise.resolve(), disconnect: () => Promise.resolve() };
      return new RetryingConnection(retryPolicy, () => borrowed).use(async () => {
        try {
          if (!isHeld()) return false;
          await consumer.commitOffsets(given);
          return true;
        } catch (error) {
          if (hasCode(error, [...FENCED, ERROR._ASSIGNMENT_LOST.code])) return false;
          throw error;
        }
      }, call);
    },
    leave: () => retrying.close(),
  };
}
