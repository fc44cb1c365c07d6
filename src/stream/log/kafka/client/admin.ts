import type { Committed, Extent } from "../../log.js";
import { ask, byLeader, type Channel, Cluster, versionOf } from "./cluster.js";
import { type Admin, countReplicaHolders, type NewTopic, type Preview } from "../driver.js";
import { BrokerError, ERROR, errorKind, expectSuccess } from "../errors.js";
import * as api from "./protocol/messages.js";
import type { TopicConfig } from "../retention.js";

const CONFIG_NAMES = ["cleanup.policy", "max.message.bytes", "retention.bytes", "retention.ms"];
const EARLIEST = -2;
const LATEST = -1;

function configOf(entries: readonly { name: string; value: string }[]): TopicConfig {
  return Object.fromEntries(entries.map(({ name, value }) => [name, value]));
}

export class ClusterAdmin extends Cluster implements Admin {
  async clusterId(): Promise<string> {
    return (await this.metadata([])).clusterId;
  }

  async topicNames(): Promise<string[]> {
    return (await this.metadata(null)).topics.map(({ topic }) => topic);
  }

  async topicId(topic: string): Promise<string> {
    return (await this.layout(topic)).id;
  }

  async createTopic(topic: NewTopic): Promise<boolean> {
    const answer = await ask(await this.controller(), api.CREATE_TOPICS, { topics: [topic], validateOnly: false });
    if (answer.topics[0]!.error === ERROR.TOPIC_ALREADY_EXISTS.code) return false;
    expectSuccess(answer.topics[0]!);
    return true;
  }

  async preview(topic: NewTopic): Promise<Preview | undefined> {
    const controller = await this.controller();
    if (versionOf(controller, api.CREATE_TOPICS) < api.CREATE_WITH_SETTINGS) return undefined;
    const answer = await ask(controller, api.CREATE_TOPICS, { topics: [topic], validateOnly: true });
    const { error, message, replicas = 0, config = [] } = answer.topics[0]!;
    if (error === ERROR.TOPIC_ALREADY_EXISTS.code) return {};
    if (error === 0)
      return { ...(replicas > 0 && { replicas }), ...(config.length > 0 && { config: configOf(config) }) };
    const refusal = new BrokerError(error, message);
    if (["against-policy", "too-few-brokers"].includes(errorKind(refusal))) return { refusal };
    throw refusal;
  }

  async replicaHolders(): Promise<number> {
    return countReplicaHolders((await this.metadata(null)).topics);
  }

  async deleteTopic(topic: string): Promise<void> {
    (await ask(await this.controller(), api.DELETE_TOPICS, { topics: [topic] })).topics.forEach(expectSuccess);
  }

  async extents(topic: string): Promise<Extent[]> {
    const pairs = await this.offsetsAndEnds(topic, EARLIEST);
    return pairs.map(([start, end]) => ({ start, end }));
  }

  async offsetsAt(topic: string, time: number): Promise<number[]> {
    // The ends are read first, so that a message which arrives between the two requests is not skipped.
    const ends = await this.extents(topic);
    const pairs = await this.offsetsAndEnds(topic, time);
    return pairs.map(([offset], partition) => (offset < 0 ? (ends[partition]?.end ?? 0) : offset));
  }

  async committed(topic: string, group: string): Promise<Map<number, Committed>> {
    const topics = [{ topic, partitions: [...(await this.layout(topic)).leaders.keys()] }];
    const answer = await ask(await this.coordinator(group), api.OFFSET_FETCH, { group, topics });
    const found = expectSuccess(answer).topics.flatMap(({ partitions }) => partitions.map(expectSuccess));
    return new Map(
      found
        .filter(({ offset }) => offset >= 0)
        .map(({ partition, offset, metadata }) => [partition, { offset, metadata }]),
    );
  }

  async trim(topic: string, before: ReadonlyMap<number, number>): Promise<void> {
    await this.atLeaders(topic, before.keys(), async (broker, led) => {
      const partitions = led.map((partition) => ({ partition, offset: before.get(partition)! }));
      const { topics } = await ask(broker, api.DELETE_RECORDS, { topics: [{ topic, partitions }] });
      topics[0]!.partitions.forEach(expectSuccess);
    });
  }

  async config(topic: string): Promise<TopicConfig | undefined> {
    const { resources } = await ask(this.any(), api.DESCRIBE_CONFIGS, { resources: [{ topic, names: CONFIG_NAMES }] });
    if (errorKind(new BrokerError(resources[0]!.error)) === "refused") return undefined;
    return configOf(expectSuccess(resources[0]!).config);
  }

  /** Returns each partition's offset at `time`, paired with its end offset. */
  private async offsetsAndEnds(topic: string, time: number): Promise<[number, number][]> {
    const pairs: [number, number][] = [];
    await this.atLeaders(topic, undefined, async (broker, led) => {
      // A broker answers in order, so no offset is past the end that is asked for after it.
      const lists = [time, LATEST].map(async (each, side) => {
        const partitions = led.map((partition) => ({ partition, time: each }));
        const { topics } = await ask(broker, api.LIST_OFFSETS, { topics: [{ topic, partitions }] });
        for (const found of topics[0]!.partitions)
          (pairs[found.partition] ??= [0, 0])[side] = expectSuccess(found).offset;
      });
      await Promise.all(lists);
    });
    return pairs;
  }

  private async atLeaders(
    topic: string,
    wanted: Iterable<number> | undefined,
    work: (broker: Channel, partitions: number[]) => Promise<void>,
  ): Promise<void> {
    const led = byLeader(await this.layout(topic), wanted);
    await Promise.all([...led].map(async ([node, partitions]) => work(await this.broker(node), partitions)));
  }
}
