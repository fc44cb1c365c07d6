import { isLogError, LogError } from "../../errors.js";
import type { Run } from "../append-queue.js";
import { checkPartition, checkSizes, messageBytes, noSuchTopic } from "../checks.js";
import { type RetryingConnection, TOPIC_GRACE_MILLIS } from "./connection.js";
import type { Producer } from "./driver.js";
import { errorKind } from "./errors.js";
import type { Topics } from "./topics.js";

interface Limits {
  readonly partitions: number;
  /** It is Infinity if the client cannot read the topic's limit. */
  readonly messageBytes: number;
  /** It is lowered when the broker refuses a request as too large. */
  requestBytes: number;
}

const REQUEST_BYTES = 4 * 2 ** 20;
/** This is Kafka's default limit on a batch, less a margin. */
const BATCH_BYTES = 1_000_000;
/** A record's framing takes at most this many bytes, and a header's takes half as many. */
const RECORD_OVERHEAD = 28;

/** Stores queued appends in Kafka, one request at a time. Each has batches for as many partitions of a topic as fit. */
export class Sender {
  private readonly log: string;
  private readonly producer: RetryingConnection<Producer>;
  private readonly topics: Topics;
  private readonly known = new Map<string, Limits>();

  constructor(log: string, producer: RetryingConnection<Producer>, topics: Topics) {
    this.log = log;
    this.producer = producer;
    this.topics = topics;
  }

  /** Drops what it has cached about a topic. */
  forget(topic: string): void {
    this.known.delete(topic);
  }

  async store(runs: readonly Run[]): Promise<Map<Run, unknown>> {
    const failures = new Map<Run, unknown>();
    let outage: unknown;
    for (const topic of new Set(runs.map((run) => run.topic))) {
      const sent = new Map(runs.filter((run) => run.topic === topic).map((run) => [run, 0]));
      try {
        // Once the cluster is unreachable, the other topics fail without each waiting for its own timeout.
        if (isLogError(outage, "LOG_UNAVAILABLE")) throw outage;
        await this.storeTopic(topic, sent, failures);
      } catch (error) {
        outage = error;
        for (const run of sent.keys()) failures.set(run, error);
      }
    }
    for (const { topic } of failures.keys()) this.forget(topic);
    return failures;
  }

  /** `sent` has the runs that are not finished, with how many messages of each the broker has acknowledged. */
  private async storeTopic(topic: string, sent: Map<Run, number>, failures: Map<Run, unknown>): Promise<void> {
    const { limits, refusals } = await this.checkLimits(topic, [...sent.keys()]);
    const fail = (run: Run, error: unknown): void => {
      failures.set(run, error);
      sent.delete(run);
    };
    for (const [run, error] of refusals) fail(run, error);
    for (const run of sent.keys()) if (run.messages.length === 0) sent.delete(run);
    while (sent.size > 0) {
      const { reached, bytes } = nextRequest(sent, limits);
      const slices = new Map(
        [...reached].map(([run, end]) => [run, { ...run, messages: run.messages.slice(sent.get(run), end) }]),
      );
      const unsent = new Set(slices.values());
      try {
        await this.producer.use((producer) => producer.send(topic, unsent), { topic, graceMs: TOPIC_GRACE_MILLIS });
      } catch (cause) {
        if (errorKind(cause) !== "too-large") throw cause;
        const [only, ...others] = [...slices.values()].flatMap(({ messages }) => messages);
        limits.requestBytes = others.length > 0 ? bytes / 2 : REQUEST_BYTES;
        const message = `A message of ${messageBytes(only!)} bytes is too large for ${topic} in ${this.log}.`;
        if (others.length === 0)
          for (const run of reached.keys()) fail(run, new LogError("MESSAGE_TOO_LARGE", message, { cause }));
      } finally {
        for (const [run, end] of reached) {
          if (unsent.has(slices.get(run)!)) continue;
          if (end < run.messages.length) sent.set(run, end);
          else sent.delete(run);
        }
      }
    }
  }

  /**
   * Checks the runs against the topic's limits. Before it refuses one by cached limits it fetches them again, since
   * another client may have added partitions or raised the size limit.
   */
  private async checkLimits(
    topic: string,
    runs: readonly Run[],
  ): Promise<{ limits: Limits; refusals: Map<Run, unknown> }> {
    const remembered = this.known.get(topic);
    const limits = remembered ?? (await this.lookUp(topic));
    const refusals = new Map<Run, unknown>();
    for (const run of runs) {
      try {
        checkPartition(this.log, topic, run.partition, limits.partitions);
        checkSizes(this.log, topic, run.messages, limits.messageBytes);
      } catch (error) {
        refusals.set(run, error);
      }
    }
    if (!remembered || refusals.size === 0) return { limits, refusals };
    this.forget(topic);
    return this.checkLimits(topic, runs);
  }

  private async lookUp(topic: string): Promise<Limits> {
    const extents = await this.topics.extents(topic, TOPIC_GRACE_MILLIS);
    if (!extents) throw noSuchTopic(this.log, topic);
    const limit = await this.topics.messageLimit(topic);
    const limits = { partitions: extents.length, messageBytes: limit, requestBytes: REQUEST_BYTES };
    this.known.set(topic, limits);
    return limits;
  }
}

/** Returns how far into each run the next request reaches. A request always has at least one message. */
function nextRequest(sent: ReadonlyMap<Run, number>, limits: Limits): { reached: Map<Run, number>; bytes: number } {
  const reached = new Map<Run, number>();
  let bytes = 0;
  for (const [run, start] of sent) {
    const batchEnd = bytes + Math.min(BATCH_BYTES, limits.messageBytes);
    let end = start;
    for (; end < run.messages.length; end++) {
      const message = run.messages[end]!;
      const after = bytes + messageBytes(message) + RECORD_OVERHEAD * (1 + message.headers.length / 2);
      if ((end > start && after > batchEnd) || (bytes > 0 && after > limits.requestBytes)) break;
      bytes = after;
    }
    if (end > start) reached.set(run, end);
  }
  return { reached, bytes };
}
