import { types } from "node:util";
import { requireWholeNumber } from "../../data/container/limits.js";
import type { ValueOptions } from "../../wire/codec.js";
import { describe } from "../../wire/fault.js";
import type { ReadHeaders } from "../confluent/headers.js";
import type { KeyCodec } from "../envelope/keys.js";
import type { MessageError } from "../errors.js";
import type { EventListener } from "../events.js";

/** A time, an offset in every partition, or an offset for each partition that is named and the start of the others. */
export type Start = "start" | "end" | Date | number | Readonly<Record<number, number>>;

/** "nearest" is the start for a position that retention has removed, and the end for one that lies beyond it. */
export type OutOfRange = "fail" | "start" | "end" | "nearest";

/** A message as the log has it. */
export interface RawMessage {
  readonly key: Uint8Array | null;
  readonly value: Uint8Array | null;
  readonly headers: ReadHeaders;
  readonly timestamp: Date;
}

/** Those that hold in either format. */
export interface ReadOptions {
  /** Default true. With false, the iteration ends once it has all that the topic held when it began. */
  readonly follow?: boolean | undefined;
  /** Consumers with one group divide the partitions, and resume where the group was. On Kafka it is the `group.id`. */
  readonly group?: string | undefined;
  /** Default 1,000. How often a group's consumer commits the records that are done. */
  readonly commitMillis?: number | undefined;
  /** Without a group: what `checkpoint()` returned. */
  readonly checkpoint?: Uint8Array | undefined;
  /** Where to begin without a checkpoint or a committed offset. Default "start". */
  readonly from?: Start | undefined;
  /** Default "fail". Where to go on in a partition that no longer has the consumer's position, as after retention. */
  readonly outOfRange?: OutOfRange | ((partition: number) => OutOfRange) | undefined;
  /** Without a group. Default: all, and those added later within ten seconds. */
  readonly partitions?: readonly number[] | undefined;
  /** A message that nobody can read is copied there with its cause, and reading goes on. It is made if it is missing. */
  readonly deadLetterTopic?: string | undefined;
  /** Default: a fault or an unreadable record ends the iteration. With this, reading goes on unless it throws. */
  readonly onFault?: ((fault: MessageError, message: RawMessage) => void) | undefined;
  /** Without a generated protocol: how values represent longs, maps and logical types. */
  readonly valueOptions?: ValueOptions | undefined;
  /** Ends the iteration, quietly. */
  readonly signal?: AbortSignal | undefined;
  readonly onEvent?: EventListener | undefined;
}

export interface ConsumerOptions<K = string> extends ReadOptions {
  /** Default: keys are strings. */
  readonly keys?: KeyCodec<K> | undefined;
  /** Gives the schema of a version that this build lacks, in place of a search in the topic. */
  readonly schemaSource?: ((version: number) => Promise<string>) | undefined;
  /** Default: never. A producer is forgotten once the topic has messages this much newer than its last. */
  readonly producerMaxAgeMillis?: number | undefined;
  /** Default 64 MiB, for chunks that wait for their manifest. Those that do not fit are read again. */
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
/** A timer that is set for longer fires at once. */
const MAX_MILLIS = 2 ** 31 - 1;

export function requireOutOfRange(given: unknown): OutOfRange {
  if (given === "fail" || given === "start" || given === "end" || given === "nearest") return given;
  throw new TypeError(
    `outOfRange is "fail", "start", "end" or "nearest", or gives one of them, not ${describe(given)}.`,
  );
}

/** Gives the partitions that it names. */
function checkStart(from: unknown): number[] {
  if (from === "start" || from === "end" || (types.isDate(from) && from.getTime() >= 0)) return [];
  if (typeof from === "number") return (requireWholeNumber("from", from, 0), []);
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

/** Each of these mistakes would otherwise read the wrong records, or none, in silence. */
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
