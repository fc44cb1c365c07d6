import { requireWholeNumber } from "../../../data/container/limits.js";
import { describe } from "../../../wire/fault.js";
import { LogError } from "../../errors.js";
import { AppendQueue } from "../append-queue.js";
import { Cursor } from "../cursor.js";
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
import * as rules from "../rules.js";
import { type Session, Sessions } from "../sessions.js";
import { Shares } from "../shares.js";
import { clusterDriver } from "./client/driver.js";
import { kafkaJsDial } from "./client/kafkajs.js";
import { confluentDriver } from "./confluent.js";
import { chosenBy, CLUSTER_DEFAULT, type NewTopicOptions } from "./creation.js";
import {
  type Admin,
  type Driver,
  type Fetcher,
  type KafkaClient,
  PROBE_MS,
  type Producer,
  type Source,
} from "./driver.js";
import { meaningOf } from "./errors.js";
import { GRACE_MS, Link, type Patience, within } from "./link.js";
import { Membership } from "./membership.js";
import { Sender } from "./sender.js";
import { Topics } from "./topics.js";

export interface KafkaLogOptions extends NewTopicOptions {
  /** What messages call the log. Default: "Kafka". */
  readonly name?: string | undefined;
  /** How long a call is retried before it fails with LOG_UNAVAILABLE. Default: 30,000. */
  readonly timeoutMillis?: number | undefined;
  /** How long a dead member of a group keeps its share. Default: 10,000. Brokers take no less than 6,000. */
  readonly leaseMillis?: number | undefined;
  /** How long a consumer group waits for a member to finish its record and let go. Default: 300,000. */
  readonly maxPollIntervalMillis?: number | undefined;
  /** Told once when a call has failed for two seconds and is still being retried. */
  readonly onRetry?: ((reason: string) => void) | undefined;
  /** Told once of each thing that makes the log less safe than usual. Default: a warning of the process. */
  readonly onWarning?: ((message: string) => void) | undefined;
}

const DEFAULT_TIMEOUT_MILLIS = 30_000;
/** A timer that is set for over 2 ** 31 ms fires at once. */
const MAX_SETTING = 999_999_999;
/** The protocol has 16 bits for them. */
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

/** A log on the cluster that `client` is set up for. It makes its own connections, when they are first needed. */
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

export function drivenLog(driver: Driver, options: KafkaLogOptions): Log {
  checkOptions(options);
  const { name = "Kafka", timeoutMillis = DEFAULT_TIMEOUT_MILLIS, onRetry } = options;
  const chosen = chosenBy(options);
  if (Number(chosen["min.insync.replicas"]) > Number(chosen["replication.factor"])) {
    const message = `No write to ${name} could succeed: more replicas must be in sync than the replication factor gives.`;
    throw new LogError("LOG_REFUSED", message);
  }
  return new KafkaLog(driver, { name, timeoutMillis, onRetry }, options);
}

function eachOnce(onWarning = process.emitWarning.bind(process) as (message: string) => void): typeof onWarning {
  const told = new Set<string>();
  return (message) => {
    if (!told.has(message)) onWarning(message);
    told.add(message);
  };
}

class KafkaLog implements Log {
  readonly name: string;
  private readonly driver: Driver;
  private readonly patience: Patience;
  private readonly sessionMs: number;
  private readonly rebalanceMs: number;
  private readonly members = new Set<Membership>();
  private readonly admin: Link<Admin>;
  private readonly producer: Link<Producer>;
  private readonly topics: Topics;
  private readonly sender: Sender;
  private readonly appends = new AppendQueue((runs) => this.sender.store(runs));
  private readonly sessions: Sessions;

  constructor(driver: Driver, patience: Patience, options: KafkaLogOptions) {
    this.name = patience.name;
    this.driver = driver;
    this.patience = patience;
    this.sessionMs = Math.max(6000, options.leaseMillis ?? 10_000);
    this.rebalanceMs = Math.max(this.sessionMs, options.maxPollIntervalMillis ?? 300_000);
    this.admin = new Link(patience, () => driver.admin());
    this.producer = new Link(patience, () => driver.producer());
    const warn = eachOnce(options.onWarning);
    this.topics = new Topics({ log: this.name, admin: this.admin, chosen: chosenBy(options), warn });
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

  async mayBeCompacted(topic: string): Promise<boolean> {
    return (await this.topics.isCompacted(topic)) ?? true;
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
    return cursor.reader(() => this.sessions.run(signal, (stop) => this.reading(topic, cursor, stop, topicId)));
  }

  join(topic: string, group: string, signal?: AbortSignal): AsyncIterable<readonly number[]> {
    return this.sessions.run(signal, (stop) => this.sharing(topic, group, stop));
  }

  subscribe(topic: string, group: string, listener: GroupListener): GroupMember {
    this.sessions.checkOpen();
    return this.enrol(topic, group, this.rebalanceMs, listener);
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

  private reading(topic: string, cursor: Cursor, stop: AbortSignal, wanted?: string): Session<Batch> {
    let source: Source;
    const link = new Link(this.patience, () => this.driver.fetcher(source));
    const begin = async (): Promise<Source> => {
      const id = await this.topics.identify(topic, wanted);
      const check = (): Promise<string> => this.topics.identify(topic, id);
      source = { topic, id, check };
      await this.checkPositions(source, cursor.positions);
      return source;
    };
    return { items: this.batches(begin, cursor, link, stop), release: () => link.close() };
  }

  private async checkPositions({ topic, check }: Source, positions: ReadonlyMap<number, number>): Promise<void> {
    try {
      const extents = await this.topics.extents(topic, GRACE_MS);
      if (!extents) throw rules.topicDeleted(this.name, topic);
      rules.checkPositions(this.name, topic, positions, extents);
    } catch (error) {
      if ((error as LogError).code !== "LOG_UNAVAILABLE") await check();
      throw error;
    }
  }

  private async *batches(
    begin: () => Promise<Source>,
    cursor: Cursor,
    link: Link<Fetcher>,
    stop: AbortSignal,
  ): AsyncGenerator<Batch> {
    const source = await within(begin(), stop);
    const { topic } = source;
    let heardAt = performance.now();
    while (!stop.aborted) {
      if (performance.now() - heardAt > PROBE_MS) {
        await within(source.check(), stop);
        heardAt = performance.now();
      }
      const from = cursor.active();
      if (from.size === 0) {
        await cursor.resumed.wait(stop, PROBE_MS);
        continue;
      }
      const fetched = link.use((fetcher) => fetcher.fetch(from), { topic, graceMs: GRACE_MS });
      const batches = await fetched.catch(async (cause: unknown) => {
        if ((cause as LogError).code === "NO_SUCH_TOPIC") await source.check();
        if (meaningOf(cause) !== "out-of-range") throw cause;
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

  private enrol(topic: string, group: string, rebalanceMs: number, listener: GroupListener): Membership {
    const terms = { topic, group, sessionMs: this.sessionMs, rebalanceMs, patience: this.patience };
    const member: Membership = new Membership(terms, listener, this.driver, this.topics, () =>
      this.members.delete(member),
    );
    this.members.add(member);
    return member;
  }

  private sharing(topic: string, group: string, stop: AbortSignal): Session<readonly number[]> {
    const shares = new Shares();
    let expiry: NodeJS.Timeout | undefined;
    const member = this.enrol(topic, `${topic}.${group}`, this.sessionMs, {
      assigned: (partitions) => {
        clearTimeout(expiry);
        shares.set(partitions);
      },
      // The share is kept through a rebalance, but for no longer than the group keeps a silent member.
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
