import { GlobalRtDivState, type GlobalRtDivStateInit } from "../../../generated/GlobalRtDivState.js";
import type { Extension, SourcePosition, Upstream } from "../../../generated/KafkaMessageEnvelope.js";
import { sourceTopicHeader } from "../../envelope/headers.js";
import { INTERNAL } from "../../envelope/keys.js";
import type { Header } from "../../log/log.js";
import type { Entry } from "../../read/entry.js";
import type { Producer } from "../../write/producer.js";
import type { VersionContext } from "../partition/context.js";

const NO_CONTENT = { optional: false, startOfTerm: null, sourcePosition: null, endOfReplay: null };

/** Writes all that a leader sends to one partition in one term. One producer sends it, so the order is kept. */
export class Term {
  readonly partition: number;
  readonly number: bigint;
  readonly producer: Producer;
  /** True if the replay has ended, in this term or an earlier one. */
  hasEndedReplay = false;
  isOver = false;
  private readonly context: VersionContext;
  private readonly caughtUp = new Set<string>();

  constructor(context: VersionContext, producer: Producer, partition: number, number: bigint) {
    this.partition = partition;
    this.number = number;
    this.producer = producer;
    this.context = context;
  }

  claim(leaderId: string): void {
    this.control({ ...NO_CONTENT, kind: "startOfTerm", startOfTerm: { leaderId } });
  }

  writePosition(sourcePosition: SourcePosition, topicId: string): void {
    this.control({ ...NO_CONTENT, kind: "sourcePosition", sourcePosition }, [sourceTopicHeader(topicId)]);
  }

  /**
   * Notes that a source has been read to its end, and ends the replay once all have. Each term writes that marker
   * again, in case it was lost.
   */
  noteCaughtUp(logId: string): void {
    if (this.isOver || this.caughtUp.has(logId)) return;
    this.caughtUp.add(logId);
    if (this.caughtUp.size < this.context.parts.version.hybrid!.sourceLogIds.length) return;
    this.hasEndedReplay = true;
    this.control({ ...NO_CONTENT, kind: "endOfReplay", endOfReplay: {} });
  }

  relay(entry: Extract<Entry, { type: "put" | "delete" }>, upstream: Upstream): void {
    const route = { partition: this.partition, relay: { term: this.number, upstream } };
    if (entry.type === "put") this.producer.put(entry.key, entry.valueVersion, entry.value, route);
    else this.producer.delete(entry.key, route);
  }

  snapshot(state: Omit<GlobalRtDivStateInit, "logId" | "topic">): void {
    const { topic, parts } = this.context;
    const bytes = GlobalRtDivState.serialize(GlobalRtDivState.create({ ...state, logId: parts.logId, topic }));
    const route = { partition: this.partition, header: INTERNAL, relay: { term: this.number, upstream: null } };
    this.producer.put(Buffer.from(state.sourceLogId), GlobalRtDivState.version, bytes, route);
  }

  private control(value: Extension, headers: Header[] = []): void {
    const relay = { term: this.number, upstream: null };
    this.producer.control(this.partition, { type: "Extension", value }, headers, relay);
  }
}
