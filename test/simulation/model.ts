// Works out what a reader should end with, and what it may report, from the messages that reached the clusters.
import { KafkaMessageEnvelope, type Relay } from "../../src/generated/KafkaMessageEnvelope.js";
import type { Message } from "../../src/stream/log/log.js";
import type { Fleet } from "./fleet.js";
import type { Topic } from "./log/cluster.js";
import { DAMAGED } from "./log/faulty-wire.js";
import { world } from "./machine/world.js";
import { describe, isSame, type Write } from "./records.js";

interface Sent {
  readonly producer: string;
  readonly number: number;
  readonly sentAt: number;
  readonly relay: Relay | null;
  readonly type: string;
  readonly isRecord: boolean;
  readonly value: Identity;
}

/** A message is identified by its value's buffer, which is the same in every cluster. A damaged copy has another. */
type Identity = Message["value"];

export class Model {
  private readonly fleet: Fleet;
  readonly maxAgeMillis: number;
  private readonly opened = new Map<Identity, Sent>();
  /** The writes, keyed by the message that completes each. */
  readonly writes = new Map<Identity, Write>();

  constructor(fleet: Fleet, maxAgeMillis: number | undefined) {
    this.fleet = fleet;
    this.maxAgeMillis = maxAgeMillis ?? Infinity;
  }

  /**
   * Lists the writes that a partition's reader must have, in order, unless it reports a fault. That is every write that
   * reached a cluster, except one that was dropped with all that its producer sent later, since no message is left to
   * reveal that loss.
   */
  writesOf(topic: Topic, partition: number, isUpstream = (other: Topic) => other === topic) {
    const stored = this.timeline(topic, partition);
    const present = new Set(stored.map(({ value }) => value));
    const arrivals = this.fleet.arrivals.filter((each) => isUpstream(each.topic) && each.partition === partition);
    const drops = arrivals.filter(({ outcome }) => outcome === "dropped");
    const dropped = new Set(drops.map(({ message: { value } }) => DAMAGED.get(value) ?? value));
    const isUnnoticeable = (value: Identity) => {
      const { producer, number } = this.open(value);
      const next = stored.find((later) => later.producer === producer && later.number > number);
      return dropped.has(value) && !next;
    };
    const lost = arrivals
      .map(({ message }) => message.value)
      .filter((value) => this.writes.has(value) && !present.has(value));
    const missed = lost.filter((value) => !isUnnoticeable(value));
    if (missed.length < lost.length) world.count("unnoticeable loss");
    return [...new Set([...present, ...missed])]
      .filter((value) => this.writes.has(value))
      .map((value) => ({ ...this.writes.get(value), sentAt: this.open(value).sentAt, isMissed: !present.has(value) }));
  }

  /** Counts what leaders have left in a version topic. */
  countRelays(topic: Topic) {
    for (const [partition, { messages }] of topic.partitions.entries()) {
      let latest = 0n;
      for (const { relay } of new Map(this.timeline(topic, partition).map((each) => [each.value, each])).values()) {
        if (relay?.upstream && relay.term < latest) world.count("write of a deposed leader");
        if (relay?.term > latest) latest = relay.term;
      }
      if (messages.some(({ key }) => key[0] === 9)) world.count("snapshot in chunks");
    }
  }

  /** Counts the producers that a reader has met before this offset. */
  producersBefore(topic: Topic, partition: number, position: bigint) {
    const read = this.timeline(topic, partition).filter(({ offset }) => offset < position);
    return new Set(read.map(({ producer }) => producer)).size;
  }

  /** Lists the partition's undamaged messages. */
  timeline(topic: Topic, partition: number) {
    return topic.partitions[partition].messages
      .filter(({ value }) => !DAMAGED.has(value))
      .map(({ value, offset }) => ({ ...this.open(value), offset }));
  }

  open(value: Identity): Sent {
    if (!this.opened.has(value)) {
      const { producerId, segment, sequence, sentAt, relay, payload } = KafkaMessageEnvelope.deserialize(value);
      const producer = Buffer.from(producerId).toString("hex");
      const [number, { type }] = [segment * 2 ** 20 + sequence, payload];
      const isRecord = ["Put", "Delete", "ChunkManifest"].includes(type);
      this.opened.set(value, { producer, number, sentAt: sentAt.getTime(), relay, type, isRecord, value });
    }
    return this.opened.get(value);
  }
}

/** Returns the records that remain after the writes, sorted by key. */
export function contentsAfter(writes: readonly Write[]) {
  const last = new Map(writes.map((write) => [write.key, write]));
  return [...last.values()].filter(({ value }) => value).sort((a, b) => (a.key < b.key ? -1 : 1));
}

export function firstDifference(found: readonly Write[], expected: readonly Write[]) {
  for (let index = 0; index < Math.max(found.length, expected.length); index++) {
    if (isSame(found[index], expected[index])) continue;
    const [has, wants] = [found[index], expected[index]].map((write) => (write ? describe(write) : "nothing more"));
    return `it has ${has} where the model has ${wants}`;
  }
  return undefined;
}
