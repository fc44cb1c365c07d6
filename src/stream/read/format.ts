// The interface between the consumer's loop and a message format, which is either avrolve's own or Confluent's.
import type { PartitionState } from "../../generated/PartitionState.js";
import type { MessageError } from "../errors.js";
import type { ReadEvent } from "../events.js";
import type { Batch, Log, LoggedMessage } from "../log/log.js";

/** Turns one partition's messages into changes. For each, call `read`, act on the change, and call `advance`. */
export interface ChangeReader<C> {
  /** The offset at which reading resumes. */
  readonly position: number;
  /**
   * Decodes a message without moving the position. The result is undefined if the message is not a record, or is
   * skipped. If it has to wait, it returns a promise, which rejects once `signal` aborts.
   */
  read(message: LoggedMessage, signal: AbortSignal): C | undefined | Promise<C | undefined>;
  /** Moves the position past the message that was read last. */
  advance(): void;
  /** Call this after advancing past every message of the batch. */
  endBatch(batch: Batch): ReadEvent;
  /** Returns a copy of the reader's state, which later messages do not change. */
  progress(): Partial<PartitionState>;
}

export interface Format<C> {
  readerAt(state: PartitionState): ChangeReader<C>;
  /** Lists the value schemas that came with the data, so that a checkpoint can store them. */
  learned(): PartitionState["valueSchemas"];
  /** Releases what the format holds. It never rejects. */
  close?(): Promise<void>;
}

/** What the consumer gives its format. */
export interface FormatContext {
  readonly log: Log;
  readonly topic: string;
  readonly topicId: string;
  /** The schemas that `learned` listed when the consumer's checkpoint was taken. */
  readonly valueSchemas: PartitionState["valueSchemas"];
  /** Reports a fault in the message that is being read. Reading continues unless this throws. */
  readonly report: (fault: MessageError) => void;
  /** Repeats a request for as long as the registry is unreachable. */
  readonly withRetries: <T>(request: () => Promise<T>, signal: AbortSignal) => Promise<T>;
}

/** Makes a consumer's format, and checks that the topic suits it. */
export interface FormatFactory<C> {
  readonly create: (context: FormatContext) => Format<C>;
  /** Reads the topic's settings, and throws if they would lose messages of this format. */
  readonly checkSettings?: () => Promise<void>;
  /** Throws if the topic is in another format. */
  readonly checkFormat?: () => Promise<void>;
}
