import type { Run } from "../../append-queue.js";
import type { Producer } from "../driver.js";
import { BrokerError, ERROR, errorKind, expectSuccess } from "../errors.js";
import { ask, byLeader, Cluster, type Dial, type TopicLayout } from "./cluster.js";
import { INIT_PRODUCER_ID, PRODUCE } from "./protocol/messages.js";
import { encodeBatch, type ProducerSequence } from "./protocol/records.js";

/** These codes mean that the broker has forgotten the producer, or expects another sequence number or epoch. */
const OUT_OF_SEQUENCE = [
  ERROR.OUT_OF_ORDER_SEQUENCE_NUMBER.code,
  ERROR.INVALID_PRODUCER_EPOCH.code,
  ERROR.UNKNOWN_PRODUCER_ID.code,
];
const ANONYMOUS = { producer: -1, epoch: -1 };

/**
 * The id and sequence numbers that make a producer idempotent. With them a broker drops a batch that it already has, as
 * after a lost response, or one that an abandoned connection delivers late. They outlast each connection.
 */
export class IdempotenceState {
  identity: Omit<ProducerSequence, "sequence"> | undefined;
  /** The next sequence number, by partition and topic. */
  readonly next = new Map<string, number>();
  /** These runs are in flight. No other run may reuse their numbers, or the broker could drop it as a repeat. */
  readonly unacknowledged = new Set<Run>();

  reset(): void {
    this.identity = undefined;
    this.next.clear();
    this.unacknowledged.clear();
  }
}

export class ClusterProducer extends Cluster implements Producer {
  private readonly sequences: IdempotenceState;
  private readonly layouts = new Map<string, TopicLayout>();

  constructor(dial: Dial, sequences: IdempotenceState) {
    super(dial);
    this.sequences = sequences;
  }

  async send(topic: string, unsent: Set<Run>): Promise<void> {
    const { sequences } = this;
    const runs = new Map([...unsent].map((run) => [run.partition, run]));
    let layout = this.layouts.get(topic);
    if (!layout || [...runs.keys()].some((partition) => partition >= layout!.leaders.length))
      this.layouts.set(topic, (layout = await this.layout(topic)));
    const led = byLeader(layout, runs.keys());
    if ([...sequences.unacknowledged].some((run) => !unsent.has(run))) sequences.reset();
    const identity = sequences.identity ?? (await this.initProducerId());
    this.expectOpen();
    sequences.identity = identity;
    for (const run of unsent) sequences.unacknowledged.add(run);

    const sendTo = async (node: number, partitions: number[]): Promise<void> => {
      const batches = partitions.map((partition) => {
        const sequence = identity.producer < 0 ? -1 : (sequences.next.get(`${partition} ${topic}`) ?? 0);
        return { partition, records: encodeBatch(runs.get(partition)!.messages, { ...identity, sequence }) };
      });
      const answer = await ask(await this.broker(node), PRODUCE, { topics: [{ topic, partitions: batches }] });
      this.expectOpen();
      const results = answer.topics.flatMap((each) => each.partitions);
      for (const { partition } of results.filter(
        ({ error }) => error === 0 || error === ERROR.DUPLICATE_SEQUENCE_NUMBER.code,
      )) {
        const [run, key] = [runs.get(partition)!, `${partition} ${topic}`];
        sequences.next.set(key, ((sequences.next.get(key) ?? 0) + run.messages.length) % 2 ** 31);
        sequences.unacknowledged.delete(run);
        unsent.delete(run);
      }
      for (const result of results) if (result.error !== ERROR.DUPLICATE_SEQUENCE_NUMBER.code) expectSuccess(result);
    };
    const outcomes = await Promise.allSettled([...led].map(([node, partitions]) => sendTo(node, partitions)));
    this.expectOpen();
    const errors = outcomes.flatMap((outcome) => (outcome.status === "rejected" ? (outcome.reason as Error) : []));
    if (errors.some((error) => error instanceof BrokerError && OUT_OF_SEQUENCE.includes(error.code))) sequences.reset();
    if (unsent.size > 0) throw errors[0] ?? new Error(`A partition of ${topic} did not acknowledge`);
  }

  /** Gets a producer id. Before Kafka 2.8 that needs a permission, and without an id a retry may repeat messages. */
  private async initProducerId(): Promise<Omit<ProducerSequence, "sequence">> {
    try {
      const { producer, epoch } = expectSuccess(await ask(this.any(), INIT_PRODUCER_ID, {}));
      return { producer, epoch };
    } catch (error) {
      if (errorKind(error) === "refused") return ANONYMOUS;
      throw error;
    }
  }
}
