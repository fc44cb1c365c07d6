// A log on a Kafka cluster, through any driver.
import { requireWholeNumber } from "../../../data/container/limits.js";
import { describe } from "../../../wire/fault.js";
import { LogError } from "../../errors.js";
import { waitFor } from "../../waiting.js";
import { AppendQueue } from "../append-queue.js";
import * as rules from "../checks.js";
import type {
  Batch,
  Committed,
  Extent,
  GroupListener,
  GroupMember,
  Log,
  LogReader,
  Message,
  TopicSettings,
} from "../log.js";
import { Cursor, type Session, Sessions, Shares } from "../sessions.js";
import { clusterDriver } from "./client/driver.js";
import { kafkaJsDial } from "./client/kafkajs.js";
import { confluentDriver } from "./confluent.js";
import { RetryingConnection, type RetryPolicy, TOPIC_GRACE_MILLIS } from "./connection.js";
import { CLUSTER_DEFAULT, type NewTopicOptions, operatorSettings } from "./creation.js";
import {
  type Admin,
  type BoundTopic,
  type Driver,
  type Fetcher,
  type KafkaClient,
  type Producer,
  TOPIC_CHECK_MILLIS,
} from "./driver.js";
import { errorKind } from "./errors.js";
import { KafkaMembership } from "./membership.js";
import { Sender } from "./sender.js";
import { Topics } from "./topics.js";

export interface KafkaLogOptions extends NewTopicOptions {
  /** What error messages call the log. The default is "Kafka". */
  readonly name?: string | undefined;
  /** How long a call is retried before it fails with LOG_UNAVAILABLE. The default is 30,000. */
  readonly timeoutMillis?: number | undefined;
  /** How long a dead member of a group keeps its partitions. The default is 10,000, and the minimum is 6,000. */
  readonly leaseMillis?: number | undefined;
  /** How long a rebalance waits for a consumer to finish its record. The default is 300,000. */
  readonly maxPollIntervalMillis?: number | undefined;
  /** Is called once for a call that has been failing for two seconds and is still being retried. */
  readonly onRetry?: ((reason: string) => void) | undefined;
  /** Is called once for each thing that makes the log less safe than usual. By default these are process warnings. */
  readonly onWarning?: ((message: string) => void) | undefined;
}

const DEFAULT_TIMEOUT_MILLIS = 30_000;
/** This stays below 2 ** 31, since Node fires a timer at once if it is set for longer. */
const MAX_SETTING = 999_999_999;
/** Kafka's protocol has 16 bits for a replication factor. */
const MAX_REPLICAS = 32_767;

function checkOptions(options: KafkaLogOptions): void {
  for (const name of [
    "timeoutMillis",
    "leaseMillis",
    "maxPollIntervalMillis",
    "replicationFactor",
    "minInSyncReplicas",
  ] as const) {
    if (options[name] === undefined || (name === "replicationFactor" && options[name] === CLUSTER_DEFAULT)) continue;
    requireWholeNumber(name, options[name], 1, name.endsWith("Millis") ? MAX_SETTING : MAX_REPLICAS);
  }
  const config: unknown = options.topicConfig ?? {};
  if (typeof config !== "object" || Symbol.iterator in config!) {
    throw new TypeError(`topicConfig is an object such as { "retention.ms": 1000 }, not ${describe(config)}.`);
  }
}

/** Opens a log on the cluster that `client` is configured for. The log makes its own connections when it needs them. */
export function kafkaLog(client: KafkaClient, options: KafkaLogOptions = {}): Log {
  if (typeof (client as Partial<KafkaClient> | null | undefined)?.admin !== "function") {
    const kinds = "a Kafka of kafkajs, or a KafkaJS.Kafka of @confluentinc/kafka-javascript";
    throw new TypeError(`The client is ${kinds}, not ${describe(client)}. For an address, use openLog.`);
  }
  const { timeoutMillis = DEFAULT_TIMEOUT_MILLIS } = options;
  return drivenLog(
    "logger" in client ? clusterDriver(kafkaJsDial(client)) : confluentDriver(client, timeoutMillis),
    options,
  );
}

/** Opens a log on any driver. */
export function drivenLog(driver: Driver, options: KafkaLogOptions): Log {
  checkOptions(options);
  const { name = "Kafka", timeoutMillis = DEFAULT_TIMEOUT_MILLIS, onRetry } = options;
  const configured = operatorSettings(options);
  if (Number(configured["min.insync.replicas"]) > Number(configured["replication.factor"])) {
    const message = `No write to ${name} could succeed: more replicas must be in sync than the replication factor gives.`;
    throw new LogError("LOG_REFUSED", message);
  }
  return new KafkaLog(driver, { name, timeoutMillis, onRetry }, options);
}

/** Wraps `onWarning` so that it is called only once for each message. */
function oncePerMessage(onWarning = process.emitWarning.bind(process) as (message: string) => void): typeof onWarning {
  const seen = new Set<string>();
  return (message) => {
    if (!seen.has(message)) onWarning(message);
    seen.add(message);
  };
}

class KafkaLog implements Log {
  readonly name: string;
  private readonly driver: Driver;
  private readonly retryPolicy: RetryPolicy;
  private readonly sessionMs: number;
  private readonly rebalanceMs: number;
  private readonly members = new Set<KafkaMembership>();
  private readonly admin: RetryingConnection<Admin>;
  private readonly producer: RetryingConnection<Producer>;
  private readonly topics: Topics;
  private readonly sender: Sender;
  private readonly appends = new AppendQueue((runs) => this.sender.store(runs));
  private readonly sessions: Sessions;

  constructor(driver: Driver, retryPolicy: RetryPolicy, options: KafkaLogOptions) {
    this.name = retryPolicy.name;
    this.driver = driver;
    this.retryPolicy = retryPolicy;
    this.sessionMs = Math.max(6000, options.leaseMillis ?? 10_000);
    this.rebalanceMs = Math.max(this.sessionMs, options.maxPollIntervalMillis ?? 300_000);
    this.admin = new RetryingConnection(retryPolicy, () => driver.admin());
    this.producer = new RetryingConnection(retryPolicy, () => driver.producer());
    const warn = oncePerMessage(options.onWarning);
    this.topics = new Topics({ log: this.name, admin: this.admin, configured: operatorSettings(options), warn });
    this.sender = new Sender(this.name, this.producer, this.topics);
    this.sessions = new Sessions(this.name);
  }

  id(): Promise<string> {
    return this.admin.use((admin) => admin.clusterId());
  }

  async createTopic(topic: string, settings: TopicSettings): Promise<void> {
    await this.topics.create(topic, settings);
    this.sender.forget(topic);
  }

  async deleteTopic(topic: string): Promise<void> {
    await this.topics.delete(topic);
    this.sender.forget(topic);
  }

  topicId(topic: string): Promise<string | undefined> {
    return this.topics.id(topic);
  }

  checkRetention(topic: string, millis: number, onlyWarn?: boolean): Promise<void> {
    return this.topics.checkRetention(topic, millis, onlyWarn);
  }

  isCompacted(topic: string): Promise<boolean | undefined> {
    return this.topics.isCompacted(topic);
  }

  topicsStartingWith(prefix: string): Promise<string[]> {
    return this.topics.startingWith(prefix);
  }

  trim(topic: string, before: ReadonlyMap<number, number>): Promise<void> {
    return this.topics.trim(topic, before);
  }

  extents(topic: string): Promise<Extent[] | undefined> {
    return this.topics.extents(topic);
  }

  async append(topic: string, partition: number, messages: readonly Message[]): Promise<void> {
    this.sessions.checkOpen();
    await this.appends.add(topic, partition, messages);
  }

  read(topic: string, from: ReadonlyMap<number, number>, signal?: AbortSignal, topicId?: string): LogReader {
    const cursor = new Cursor(from);
    return cursor.reader(() => this.sessions.run(signal, (stop) => this.readSession(topic, cursor, stop, topicId)));
  }

  join(topic: string, group: string, signal?: AbortSignal): AsyncIterable<readonly number[]> {
    return this.sessions.run(signal, (stop) => this.joinSession(topic, group, stop));
  }

  subscribe(topic: string, group: string, listener: GroupListener): GroupMember {
    this.sessions.checkOpen();
    return this.addMember(topic, group, this.rebalanceMs, listener);
  }

  committed(topic: string, group: string): Promise<Map<number, Committed>> {
    return this.topics.committed(topic, group);
  }

  offsetsAt(topic: string, time: number): Promise<number[]> {
    return this.topics.offsetsAt(topic, time);
  }

  async close(): Promise<void> {
    const ended = this.sessions.close();
    const left = [...this.members].map((member) => member.fail(rules.logClosed(this.name)));
    await Promise.all([ended, ...left, this.appends.idle()]);
    await Promise.all([this.admin.close(), this.producer.close()]);
  }

  private readSession(topic: string, cursor: Cursor, stop: AbortSignal, wanted?: string): Session<Batch> {
    let source: BoundTopic;
    const retrying = new RetryingConnection(this.retryPolicy, () => this.driver.fetcher(source));
    const begin = async (): Promise<BoundTopic> => {
      const id = await this.topics.identify(topic, wanted);
      const check = (): Promise<string> => this.topics.identify(topic, id);
      source = { topic, id, check };
      await this.checkPositions(source, cursor.positions);
      return source;
    };
    return { items: this.batches(begin, cursor, retrying, stop), release: () => retrying.close() };
  }

  private async checkPositions({ topic, check }: BoundTopic, positions: ReadonlyMap<number, number>): Promise<void> {
    try {
      const extents = await this.topics.extents(topic, TOPIC_GRACE_MILLIS);
      if (!extents) throw rules.topicDeleted(this.name, topic);
      rules.checkPositions(this.name, topic, positions, extents);
    } catch (error) {
      if ((error as LogError).code !== "LOG_UNAVAILABLE") await check();
      throw error;
    }
  }

  private async *batches(
    begin: () => Promise<BoundTopic>,
    cursor: Cursor,
    retrying: RetryingConnection<Fetcher>,
    stop: AbortSignal,
  ): AsyncGenerator<Batch> {
    const source = await waitFor(begin(), { signal: stop });
    const { topic } = source;
    let heardAt = performance.now();
    while (!stop.aborted) {
      if (performance.now() - heardAt > TOPIC_CHECK_MILLIS) {
        await waitFor(source.check(), { signal: stop });
        heardAt = performance.now();
      }
      const from = cursor.active();
      if (from.size === 0) {
        await cursor.resumed.wait(stop, TOPIC_CHECK_MILLIS);
        continue;
      }
      const fetched = retrying.use((fetcher) => fetcher.fetch(from), { topic, graceMs: TOPIC_GRACE_MILLIS });
      const batches = await fetched.catch(async (cause: unknown) => {
        if ((cause as LogError).code === "NO_SUCH_TOPIC") await source.check();
        if (errorKind(cause) !== "out-of-range") throw cause;
        await source.check();
        await this.checkPositions(source, from);
        const message = `Messages of ${topic} in ${this.name} were removed while they were being read.`;
        throw new LogError("OFFSET_OUT_OF_RANGE", message, { cause });
      });
      for (const batch of batches) {
        if (stop.aborted as boolean) return;
        if (cursor.advance(batch)) yield batch;
        heardAt = performance.now();
      }
    }
  }

  private addMember(topic: string, group: string, rebalanceMs: number, listener: GroupListener): KafkaMembership {
    const groupSettings = { topic, group, sessionMs: this.sessionMs, rebalanceMs, retryPolicy: this.retryPolicy };
    const member: KafkaMembership = new KafkaMembership(groupSettings, listener, this.driver, this.topics, () =>
      this.members.delete(member),
    );
    this.members.add(member);
    return member;
  }

  private joinSession(topic: string, group: string, stop: AbortSignal): Session<readonly number[]> {
    const shares = new Shares();
    let expiry: NodeJS.Timeout | undefined;
    const member = this.addMember(topic, `${topic}.${group}`, this.sessionMs, {
      assigned: (partitions) => {
        clearTimeout(expiry);
        shares.set(partitions);
      },
      // The share is kept through a rebalance, but for no longer than the group would keep a silent member.
      revoking: () => {
        expiry = setTimeout(shares.lose.bind(shares), this.sessionMs).unref();
        return Promise.resolve();
      },
      lost: shares.lose.bind(shares),
      failed: shares.fail.bind(shares),
    });
    return { items: shares.changes(stop), release: () => member.leave() };
  }
}
