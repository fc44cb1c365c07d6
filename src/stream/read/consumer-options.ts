import { requireWholeNumber } from "../../data/container/options.js";
import { describe } from "../../wire/fault.js";
import type { KeyCodec } from "../envelope/keys.js";
import type { MessageError } from "../errors.js";
import type { EventListener } from "../events.js";

export interface ConsumerOptions<K = string> {
  /** Default true. With false, the iteration ends once it has all that the topic held when it began. */
  readonly follow?: boolean | undefined;
  /** What `checkpoint()` returned. */
  readonly checkpoint?: Uint8Array | undefined;
  /** Where to begin without a checkpoint. Default "start". */
  readonly from?: "start" | "end" | undefined;
  /** Default: all, and those added later within ten seconds. */
  readonly partitions?: readonly number[] | undefined;
  /** Default: keys are strings. */
  readonly keys?: KeyCodec<K> | undefined;
  /** Gives the schema of a version that neither this build nor the topic has. */
  readonly schemaSource?: ((version: number) => Promise<string>) | undefined;
  /** Default: a fault or an unreadable record ends the iteration. With this, reading goes on unless it throws. */
  readonly onFault?: ((fault: MessageError) => void) | undefined;
  /** Default: never. A producer is forgotten once the topic has messages this much newer than its last. */
  readonly producerMaxAgeMillis?: number | undefined;
  /** Default 64 MiB, for chunks that wait for their manifest. Those that do not fit are read again. */
  readonly maxChunkBytes?: number | undefined;
  /** Ends the iteration, quietly. */
  readonly signal?: AbortSignal | undefined;
  readonly onEvent?: EventListener | undefined;
}

/** Each of these mistakes would otherwise read the wrong records, or none, in silence. */
export function checkOptions<K>(options: ConsumerOptions<K>, topic: string, partitionCount: number): void {
  const { follow = true, from = "start", partitions = [0], producerMaxAgeMillis = 1, maxChunkBytes = 0 } = options;
  requireWholeNumber("producerMaxAgeMillis", producerMaxAgeMillis, 1);
  requireWholeNumber("maxChunkBytes", maxChunkBytes, 0);
  if (typeof follow !== "boolean") throw new TypeError(`follow is true or false, not ${describe(follow)}.`);
  if (!["start", "end"].includes(from)) throw new TypeError(`from is "start" or "end", not ${describe(from)}.`);
  if (!Array.isArray(partitions) || partitions.length === 0) {
    throw new TypeError(`partitions lists one or more partitions, as [0, 2] does. It is ${describe(partitions)}.`);
  }
  for (const partition of partitions as readonly number[]) {
    if (requireWholeNumber("partitions[i]", partition, 0) < partitionCount) continue;
    throw new TypeError(`${topic} has partitions 0 to ${partitionCount - 1}, and no ${partition}.`);
  }
}
