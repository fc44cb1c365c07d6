// Tells from a topic's last messages which format it is in, and refuses a writer or a consumer of the other format.
import { cacheKeyOf } from "../registry/client/serde/frame.js";
import { headerName } from "../registry/client/serde/headers.js";
import { isIntact, looksLikeEnvelope } from "./envelope/envelope.js";
import { isLogError, StreamError } from "./errors.js";
import type { Log, Message } from "./log/log.js";
import { scan } from "./log/scan.js";

const SAMPLED_PARTITIONS = 16;
const MESSAGES_PER_PARTITION = 8;
/** Sampling needs a time limit, because a reader waits for any open transaction. */
const TIMEOUT_MILLIS = 5000;

/** How many sampled messages are in avrolve's format, in Confluent's, and in neither. */
type Sample = Record<"envelopes" | "frames" | "others", number>;

function kindOf({ key, value, headers }: Message): keyof Sample {
  if (key && value && looksLikeEnvelope(value) && isIntact(key, value)) return "envelopes";
  const isFramed = (value && cacheKeyOf(value) !== -1) ?? false;
  return isFramed || headers.some(([name]) => name === headerName("value")) ? "frames" : "others";
}

/** The sample is empty if the client may not read the topic, since a writer does not need that permission. */
async function sampleOf(log: Log, topic: string): Promise<Sample> {
  const sample = { envelopes: 0, frames: 0, others: 0 };
  const extents = (await log.extents(topic)) ?? [];
  const tails = extents.flatMap(({ start, end }, partition) =>
    start < end ? [[partition, Math.max(start, end - MESSAGES_PER_PARTITION)] as const] : [],
  );
  const from = new Map(tails.slice(0, SAMPLED_PARTITIONS));
  try {
    await scan(log, topic, from, { signal: AbortSignal.timeout(TIMEOUT_MILLIS) }, ({ partition, messages, next }) => {
      for (const message of messages.slice(0, MESSAGES_PER_PARTITION)) sample[kindOf(message)]++;
      return next >= extents[partition]!.end;
    });
  } catch (error) {
    if (!isLogError(error, "LOG_REFUSED") && !isLogError(error, "OFFSET_OUT_OF_RANGE")) throw error;
  }
  return sample;
}

function wrongFormat(log: Log, topic: string, hasRegistry: boolean): StreamError {
  const problem = hasRegistry
    ? "is in avrolve's own format, which needs no registry. Leave that option out, or use another topic."
    : "holds messages that are not in avrolve's own format. If they are in Confluent's, give the option registry.";
  return new StreamError("WRONG_FORMAT", `${topic} in ${log.name} ${problem}`);
}

/** The majority of the sample decides, so that one message in the other format does not stop a writer. */
export async function requireWritableFormat(log: Log, topic: string, hasRegistry: boolean): Promise<void> {
  const { envelopes, frames, others } = await sampleOf(log, topic);
  const isWrong = hasRegistry ? envelopes > frames + others : frames + others >= Math.max(1, envelopes);
  if (isWrong) throw wrongFormat(log, topic, hasRegistry);
}

/** Refuses a topic that has only the other format, since every record would be taken for a dead letter. */
export async function requireReadableFormat(log: Log, topic: string, hasRegistry: boolean): Promise<void> {
  const { envelopes, frames } = await sampleOf(log, topic);
  const isWrong = hasRegistry ? envelopes > 0 && frames === 0 : frames > 0 && envelopes === 0;
  if (isWrong) throw wrongFormat(log, topic, hasRegistry);
}
