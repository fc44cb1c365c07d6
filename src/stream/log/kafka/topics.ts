import { setTimeout as sleep } from "node:timers/promises";
import { isLogError, LogError } from "../../errors.js";
import { checkNewTopic, checkPartition, checkTopicId, checkTrim, isTopicName, noSuchTopic } from "../checks.js";
import type { Committed, Extent, TopicSettings } from "../log.js";
import { type RetryingConnection, TOPIC_GRACE_MILLIS } from "./connection.js";
import { BATCH_OVERHEAD, type CreationContext, TopicCreation } from "./creation.js";
import type { Admin } from "./driver.js";
import { expectTopicId } from "./errors.js";
import { isCompacted, retentionProblem, type TopicConfig } from "./retention.js";

/** The admin calls of a Kafka log, with their checks and retries. */
export class Topics {
  private readonly log: string;
  private readonly admin: RetryingConnection<Admin>;
  private readonly context: CreationContext;
  private readonly created = new Map<string, TopicSettings>();

  constructor(context: CreationContext) {
    this.log = context.log;
    this.admin = context.admin;
    this.context = context;
  }

  async create(topic: string, settings: TopicSettings): Promise<void> {
    checkNewTopic(topic, settings);
    // It looks first, so that a client without permission to create topics can use one that was made for it.
    if (await this.extents(topic)) return;
    if (await new TopicCreation(this.context, topic, settings).run()) this.created.set(topic, settings);
    await this.extents(topic, Infinity);
  }

  async delete(topic: string): Promise<void> {
    if (!isTopicName(topic)) return;
    this.created.delete(topic);
    await unlessMissing(this.admin.use((admin) => admin.deleteTopic(topic), { topic }));
    // Brokers learn of a deletion a moment later. A topic that is still there after that has been recreated.
    const deadline = performance.now() + TOPIC_GRACE_MILLIS;
    while ((await this.extents(topic)) && performance.now() < deadline) await sleep(20);
  }

  async id(topic: string): Promise<string | undefined> {
    if (!isTopicName(topic)) return undefined;
    return unlessMissing(this.admin.use((admin) => admin.topicId(topic), { topic }));
  }

  /** Returns the topic's id. It fails if there is no such topic, or if the id is not `wanted`. */
  async identify(topic: string, wanted?: string): Promise<string> {
    let found: string | undefined;
    const look = async (admin: Admin): Promise<void> => {
      found = undefined;
      found = await admin.topicId(topic);
      expectTopicId(found, wanted ?? found);
    };
    if (isTopicName(topic)) await unlessMissing(this.admin.use(look, { topic, graceMs: TOPIC_GRACE_MILLIS }));
    return checkTopicId(this.log, topic, found, wanted);
  }

  async startingWith(prefix: string): Promise<string[]> {
    const names = await this.admin.use((admin) => admin.topicNames());
    return names.filter((name) => name.startsWith(prefix)).sort();
  }

  async trim(topic: string, before: ReadonlyMap<number, number>): Promise<void> {
    const extents = await this.extents(topic, TOPIC_GRACE_MILLIS);
    if (!extents) throw noSuchTopic(this.log, topic);
    for (const [partition, offset] of before) {
      checkPartition(this.log, topic, partition, extents.length);
      checkTrim(this.log, topic, partition, offset, extents[partition]!);
    }
    // Offsets that would remove nothing are left out, since Kafka takes -1 to mean all messages.
    const due = new Map([...before].filter(([partition, offset]) => offset > extents[partition]!.start));
    if (due.size > 0) await this.admin.use((admin) => admin.trim(topic, due), { topic, graceMs: TOPIC_GRACE_MILLIS });
  }

  async extents(topic: string, graceMs = 0): Promise<Extent[] | undefined> {
    if (!isTopicName(topic)) return undefined;
    return unlessMissing(this.admin.use((admin) => admin.extents(topic), { topic, graceMs }));
  }

  async offsetsAt(topic: string, time: number): Promise<number[]> {
    if (!isTopicName(topic)) throw noSuchTopic(this.log, topic);
    // Kafka takes negative times as codes for the start, the end and so on.
    const from = Math.min(Math.max(0, Math.ceil(time)), Number.MAX_SAFE_INTEGER);
    return this.admin.use((admin) => admin.offsetsAt(topic, from), { topic, graceMs: TOPIC_GRACE_MILLIS });
  }

  async committed(topic: string, group: string): Promise<Map<number, Committed>> {
    if (!isTopicName(topic)) throw noSuchTopic(this.log, topic);
    return this.admin.use((admin) => admin.committed(topic, group), { topic, group, graceMs: TOPIC_GRACE_MILLIS });
  }

  /** Returns the size of the largest message that the topic accepts, or Infinity if that is unknown. */
  async messageLimit(topic: string): Promise<number> {
    const limit = (await this.config(topic))?.["max.message.bytes"];
    return limit ? Number(limit) - BATCH_OVERHEAD : (this.created.get(topic)?.maxMessageBytes ?? Infinity);
  }

  async isCompacted(topic: string): Promise<boolean | undefined> {
    const config = await this.config(topic);
    return config && isCompacted(config);
  }

  async checkRetention(topic: string, millis: number, onlyWarn = false): Promise<void> {
    const config = await this.config(topic);
    // A warning is given even for a retention that the operator chose.
    const problem =
      config && retentionProblem(this.log, topic, config, millis, onlyWarn ? {} : this.context.configured);
    if (problem === undefined) return;
    if (!onlyWarn) throw new LogError("LOG_REFUSED", problem);
    this.context.warn(problem);
  }

  private config(topic: string): Promise<TopicConfig | undefined> {
    return this.admin.use((admin) => admin.config(topic), { topic, graceMs: TOPIC_GRACE_MILLIS });
  }
}

function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  return call.catch((error: unknown) => {
    if (isLogError(error, "NO_SUCH_TOPIC")) return undefined;
    throw error;
  });
}
