import { types } from "node:util";
import { requireWholeNumber } from "../../data/container/limits.js";
import type { ValueOptions } from "../../wire/codec.js";
import { describe } from "../../wire/fault.js";
import type { ReadHeaders } from "../confluent/headers.js";
import type { KeyCodec } from "../envelope/keys.js";
import type { MessageError } from "../errors.js";
import type { EventListener } from "../events.js";

/**
 * Where a consumer starts: at either end, at a time, at one offset in every partition, or at an offset by partition. A
 * partition that is not listed is read from its start.
 */
export type Start = "start" | "end" | Date | number | Readonly<Record<number, number>>;

/**
 * Where a consumer continues when its offset is outside the partition. "nearest" means the start if retention has
 * removed the offset, and the end if the offset lies beyond it.
 */
export type OutOfRange = "fail" | "start" | "end" | "nearest";

/** A message as it is in the log, before any decoding. */
export interface RawMessage {
  readonly key: Uint8Array | null;
  readonly value: Uint8Array | null;
  readonly headers: ReadHeaders;
  readonly timestamp: Date;
}

/** The options of a consumer in either format. */
export interface ReadOptions {
  /** By default the loop waits for new records. With false, it ends after those that the topic held when it began. */
  readonly follow?: boolean | undefined;
  /** Consumers in one group divide the partitions, and resume at its offsets. On Kafka this is the `group.id`. */
  readonly group?: string | undefined;
  /** How often a consumer in a group commits the records that are done. The default is 1,000. */
  readonly commitMillis?: number | undefined;
  /** Resumes from what an earlier consumer's `checkpoint()` returned. It cannot be used with `group`. */
  readonly checkpoint?: Uint8Array | undefined;
  /** Where to begin if there is no checkpoint or committed offset. The default is "start". */
  readonly from?: Start | undefined;
  /** Where to continue if a partition has lost the consumer's offset, as after retention. The default is "fail". */
  readonly outOfRange?: OutOfRange | ((partition: number) => OutOfRange) | undefined;
  /**
   * The partitions to read, for a consumer without a group. By default it reads all of them, and finds new ones within
   * ten seconds.
   */
  readonly partitions?: readonly number[] | undefined;
  /**
   * A corrupt or unreadable message is copied to this topic with its cause, and reading continues. The topic is created
   * if it is missing.
   */
  readonly deadLetterTopic?: string | undefined;
  /**
   * Is called for missing, corrupt or unreadable data, and reading continues unless it throws. It must be synchronous.
   * Without it, such a fault ends the loop with an error.
   */
  readonly onFault?: ((fault: MessageError, message: RawMessage) => void) | undefined;
  /** Says how values represent longs, maps and logical types, if there is no generated protocol to say so. */
  readonly valueOptions?: ValueOptions | undefined;
  /** Once it aborts, the loop ends after the current record, without an error. */
  readonly signal?: AbortSignal | undefined;
  /** Is told of each batch that was read, and of assignments, dead letters, retries and moved offsets. */
  readonly onEvent?: EventListener | undefined;
}

/** The options of a consumer in avrolve's own format. */
export interface ConsumerOptions<K = string> extends ReadOptions {
  /** Decodes the keys, and must match the writer's. By default they are strings. */
  readonly keys?: KeyCodec<K> | undefined;
  /** Returns the schema of a version that this build lacks. Without it, the consumer searches the topic. */
  readonly schemaSource?: ((version: number) => Promise<string>) | undefined;
  /**
   * The consumer forgets a producer once the topic has messages this much newer than that producer's last. By default
   * it forgets none.
   */
  readonly producerMaxAgeMillis?: number | undefined;
  /** The memory for chunks of unfinished values, 64 MiB by default. Chunks that do not fit are read again. */
  readonly maxChunkBytes?: number | undefined;
}

export const READ_OPTIONS: readonly (keyof ReadOptions)[] = [
  "follow",
  "group",
  "commitMillis",
  "checkpoint",
  "from",
  "outOfRange",
  "partitions",
  "deadLetterTopic",
  "onFault",
  "valueOptions",
  "signal",
  "onEvent",
];

const MAX_GROUP_LENGTH = 255;
/** Node fires a timer at once if it is set for longer than this. */
const MAX_MILLIS = 2 ** 31 - 1;

export function requireOutOfRange(given: unknown): OutOfRange {
  if (given === "fail" || given === "start" || given === "end" || given === "nearest") return given;
  throw new TypeError(
    `outOfRange is "fail", "start", "end" or "nearest", or gives one of them, not ${describe(given)}.`,
  );
}

/** Checks the option `from`, and returns the partitions that it names. */
function checkStart(from: unknown): number[] {
  if (from === "start" || from === "end" || (types.isDate(from) && from.getTime() >= 0)) return [];
  if (typeof from === "number") {
    requireWholeNumber("from", from, 0);
    return [];
  }
  if (Object.prototype.toString.call(from) !== "[object Object]") {
    const kinds = '"start", "end", a Date since 1970, an offset, or offsets by partition such as { 0: 42 }';
    throw new TypeError(`from is ${kinds}, not ${describe(from)}.`);
  }
  return Object.entries(from as object).map(([partition, offset]) => {
    requireWholeNumber(`from[${partition}]`, offset as number, 0);
    return requireWholeNumber("A key of from", Number(partition), 0);
  });
}

function checkGroup({ group, checkpoint, partitions, commitMillis = 1 }: ReadOptions): void {
  requireWholeNumber("commitMillis", commitMillis, 1, MAX_MILLIS);
  if (group === undefined) return;
  if (typeof group !== "string" || group === "" || group.length > MAX_GROUP_LENGTH) {
    throw new TypeError(`group is a name of up to ${MAX_GROUP_LENGTH} characters, not ${describe(group)}.`);
  }
  if (checkpoint) throw new TypeError("A group keeps its own position, so give either group or checkpoint.");
  if (partitions) throw new TypeError("A group deals the partitions, so give either group or partitions.");
}

/** Refuses options that would otherwise make the consumer silently read the wrong records, or none. */
export function checkOptions(options: ReadOptions, topic: string, partitionCount: number): void {
  const { follow = true, from = "start", partitions = [0], outOfRange = "fail", deadLetterTopic } = options;
  if (typeof follow !== "boolean") throw new TypeError(`follow is true or false, not ${describe(follow)}.`);
  if (typeof outOfRange !== "function") requireOutOfRange(outOfRange);
  if (deadLetterTopic === topic) throw new TypeError(`deadLetterTopic cannot be ${topic}, which the consumer reads.`);
  checkGroup(options);
  if (!Array.isArray(partitions) || partitions.length === 0) {
    throw new TypeError(`partitions lists one or more partitions, as [0, 2] does. It is ${describe(partitions)}.`);
  }
  for (const partition of [...(partitions as readonly number[]), ...checkStart(from)]) {
    if (requireWholeNumber("partitions[i]", partition, 0) < partitionCount) continue;
    throw new TypeError(`${topic} has partitions 0 to ${partitionCount - 1}, and no ${partition}.`);
  }
}
