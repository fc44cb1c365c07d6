import { Condition } from "../../../waiting.js";
import { NO_TOPIC_ID } from "../../checks.js";
import type { Batch } from "../../log.js";
import { type BoundTopic, FETCH_BYTES, FETCH_WAIT_MILLIS, type Fetcher } from "../driver.js";
import { expectSuccess, expectTopicId } from "../errors.js";
import { ask, byLeader, Cluster, type Dial, type TopicLayout, versionOf } from "./cluster.js";
import { FETCH, FETCH_BY_ID } from "./protocol/messages.js";
import { committedMessages, type Slice } from "./protocol/records.js";

const FETCH_BY_NAME = { ...FETCH, versions: [FETCH.versions[0], FETCH_BY_ID - 1] } as const;

/** A broker's response for one partition. */
interface Answer extends Omit<Batch, "messages"> {
  readonly from: number;
  readonly slices: Iterable<Slice>;
}

function* batchesOf(answers: readonly Answer[]): Generator<Batch> {
  for (const { partition, slices, end } of answers) {
    for (const { messages, next } of slices) yield { partition, messages, next, end };
  }
}

/** Keeps one fetch in flight to each leader, so that an idle broker does not hold up a busy one. */
export class ClusterFetcher extends Cluster implements Fetcher {
  private readonly source: BoundTopic;
  private leaders!: TopicLayout;
  private readonly inFlight = new Set<number>();
  private readonly answered = new Condition();
  private readonly arrived = new Map<number, Answer>();
  private failure: Error | undefined;
  private round = 0;

  constructor(dial: Dial, source: BoundTopic) {
    super(dial);
    this.source = source;
  }

  override async connect(): Promise<void> {
    await super.connect();
    this.leaders = await this.layout(this.source.topic);
    expectTopicId(this.leaders.id, this.source.id);
  }

  async fetch(from: ReadonlyMap<number, number>): Promise<Iterable<Batch>> {
    this.askIdleLeaders(from);
    // It waits for a real response, so that a silent broker runs into the caller's time limit.
    if (this.arrived.size === 0 && !this.failure) await this.answered.wait();
    if (this.failure) throw this.failure;
    const answers = [...this.arrived.values()].filter((each) => from.get(each.partition) === each.from);
    this.arrived.clear();
    // While the reader is behind, the broker prepares the next response as the reader works on this one.
    if (answers.some(({ next, end }) => next < end))
      this.askIdleLeaders(new Map([...from, ...answers.map(({ partition, next }) => [partition, next] as const)]));
    return batchesOf(answers);
  }

  private askIdleLeaders(from: ReadonlyMap<number, number>): void {
    for (const [node, partitions] of byLeader(this.leaders, from.keys())) {
      if (this.inFlight.has(node) || partitions.some((partition) => this.arrived.has(partition))) continue;
      this.inFlight.add(node);
      void this.ask(node, new Map(partitions.map((partition) => [partition, from.get(partition)!])))
        .catch((error: unknown) => (this.failure ??= error as Error))
        .finally(() => {
          this.inFlight.delete(node);
          this.answered.notifyAll();
        });
    }
  }

  private async ask(node: number, from: ReadonlyMap<number, number>): Promise<void> {
    const { topic, id } = this.source;
    // The broker fills its response from the first partition on, so the partitions take turns at being first.
    const all = [...from].map(([partition, offset]) => ({ partition, offset }));
    const first = this.round++ % all.length;
    const partitions = [...all.slice(first), ...all.slice(0, first)];
    const broker = await this.broker(node);
    const api = id === NO_TOPIC_ID ? FETCH_BY_NAME : FETCH;
    const request = { waitMs: FETCH_WAIT_MILLIS, maxBytes: FETCH_BYTES, topics: [{ topic, id, partitions }] };
    const { error = 0, topics } = await ask(broker, api, request);
    expectSuccess({ error });
    const answers: Answer[] = [];
    for (const fetched of topics.flatMap((each) => each.partitions).map(expectSuccess)) {
      const { partition, lastStable } = fetched;
      const start = from.get(partition)!;
      const { slices, next } = await committedMessages(fetched, start, `partition ${partition} of ${topic}`);
      if (next > start) answers.push({ partition, from: start, slices, next, end: Math.max(next, lastStable) });
    }
    // If the fetch was by name, the topic's id is checked afterwards to see which topic the messages came from.
    if (answers.length > 0 && id !== NO_TOPIC_ID && versionOf(broker, api) < FETCH_BY_ID)
      expectTopicId((await this.layout(topic, broker)).id, id);
    for (const answer of answers) this.arrived.set(answer.partition, answer);
  }
}
