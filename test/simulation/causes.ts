// Checks that a report is true: its code, and the message that it names, must match something that really happened.
import type { Fleet, Report } from "./fleet.js";
import type { Topic } from "./log/cluster.js";
import { DAMAGED } from "./log/faulty-wire.js";
import { world } from "./machine/world.js";
import type { Model } from "./model.js";

/** One partition that a report may be about. There can be several, since a topic has the same name in every cluster. */
class SuspectPartition {
  private readonly fleet: Fleet;
  private readonly model: Model;
  private readonly topic: Topic;
  private readonly partition: number;
  private readonly offset: number;

  constructor(fleet: Fleet, model: Model, topic: Topic, message: string) {
    this.fleet = fleet;
    this.model = model;
    this.topic = topic;
    this.partition = Number(/partition (\d+)/i.exec(message)?.[1]);
    this.offset = Number(/, offset (\d+)/.exec(message)?.[1] ?? Infinity);
  }

  explains({ party, code, message }: Report) {
    const isRemade = this.fleet.deletions.some(({ name }) => name === this.topic.name);
    if ((code === "NO_SUCH_TOPIC" || /made again|was deleted/.test(message)) && isRemade) return true;
    if (!this.topic.partitions[this.partition]) return code === "OFFSET_OUT_OF_RANGE" && this.removals().length > 0;
    const lost = this.lost();
    switch (code) {
      case "CORRUPT_DATA":
        return this.topic.partitions[this.partition].messages.some(
          ({ offset, value }) => offset === this.offset && DAMAGED.has(value),
        );
      case "MISSING_DATA":
        if (message.includes("the last leader's writes")) return lost.some(({ relay }) => relay);
        if (message.includes("removed the first chunks")) return this.hasCutChunks();
        return message.includes("relaying had reached") ? this.wasCutAfter(message) : this.followsLoss(lost);
      case "UNREGISTERED_DATA":
        return message.includes("cannot be told from a duplicate") ? this.isLateRepeat() : this.followsLoss(lost);
      case "RECORD_COUNT_DEFICIT":
        return lost.some(({ isRecord }) => isRecord);
      case "END_OF_PUSH_MISSING":
        return lost.some(({ type }) => type === "EndOfPush");
      case "REPLAY_INCOMPLETE":
      case "OFFSET_OUT_OF_RANGE":
        return this.wasCutAfter(message);
      default:
        return party === "mirror" && /acknowledged \d+ messages, but ends at/.test(message) && this.hasDropped();
    }
  }

  private hasDropped() {
    const { topic, partition } = this;
    return this.fleet.arrivals.some(
      (each) => each.topic === topic && each.partition === partition && each.outcome === "dropped",
    );
  }

  private removals() {
    return this.fleet.removals.filter(
      ({ topic, partition }) => topic === this.topic && (partition === this.partition || isNaN(this.partition)),
    );
  }

  /** Says whether retention removed messages at or after the position that the report gives, if it gives one. */
  private wasCutAfter(message: string) {
    const position = Number(/(?:had reached offset|be read from) (\d+)/.exec(message)?.[1] ?? 0);
    return this.removals().some(({ before }) => before > position);
  }

  /** Says whether retention removed a chunk of the value whose manifest is the named message. */
  private hasCutChunks() {
    const start = Math.max(0, ...this.removals().map(({ before }) => before));
    const earlier = this.timeline().filter(
      ({ producer, number }) => producer === this.named()?.producer && number < this.named().number,
    );
    const chunks = earlier.slice(earlier.findLastIndex(({ type }) => type !== "Chunk") + 1);
    return chunks.some(({ offset }) => offset < start);
  }

  /** Lists all that was sent to the partition, in any cluster. */
  private sent() {
    return this.fleet.arrivals
      .filter(({ topic, partition }) => topic.name === this.topic.name && partition === this.partition)
      .map(({ message: { value } }) => this.model.open(DAMAGED.get(value) ?? value));
  }

  /** Lists the messages that a reader at the named offset cannot have seen, and that do not merely come later. */
  private lost() {
    const start = Math.max(0, ...this.removals().map(({ before }) => before));
    const seen = this.timeline().filter(({ offset }) => offset >= start && offset < this.offset);
    const values = new Set(seen.map(({ value }) => value));
    const later = new Set(this.timeline().flatMap(({ value, offset }) => (offset >= this.offset ? [value] : [])));
    // A resumed mirror may resend a message that was dropped on its way here, but that comes too late to count.
    for (const { topic, message, outcome } of this.fleet.arrivals)
      if (topic === this.topic && outcome !== "stored") later.delete(message.value);
    return this.sent().filter(({ value }) => !values.has(value) && !later.has(value));
  }

  /** Says whether the message that the same producer sent just before the named one is lost. */
  private followsLoss(lost) {
    const named = this.named();
    const earlier = this.sent().filter(({ producer, number }) => producer === named?.producer && number < named.number);
    const previous = Math.max(...earlier.map(({ number }) => number));
    return earlier.some((sent) => sent.number === previous && lost.includes(sent));
  }

  /**
   * Says whether the named message is a duplicate from an expired producer, which is reported although nothing was
   * lost.
   */
  private isLateRepeat() {
    const named = this.named();
    const isRepeat = this.timeline().some(({ value, offset }) => value === named?.value && offset < named.offset);
    if (!isRepeat || this.model.maxAgeMillis === Infinity) return false;
    world.count("repeat of a forgotten producer");
    return true;
  }

  private named() {
    return this.timeline().find(({ offset }) => offset === this.offset);
  }

  private timeline() {
    return this.model.timeline(this.topic, this.partition);
  }
}

/** Throws unless the report has a cause. */
export function requireCause(fleet: Fleet, model: Model, report: Report) {
  const { party, code, message } = report;
  const known = [...fleet.arrivals.map(({ topic }) => topic), ...fleet.deletions];
  const topics = [...new Set(known)].filter(({ name }) => message.includes(name));
  if (topics.some((topic) => new SuspectPartition(fleet, model, topic, message).explains(report))) return;
  throw new Error(`${party} reports ${code} without cause: ${message}`);
}
