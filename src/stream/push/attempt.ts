// One run of one task: records in, acknowledged counts out.
import { compileCodec } from "../../codec/compile.js";
import type { TaskResult } from "../../generated/StoreMetaValue.js";
import type { ValueOptions } from "../../wire/codec.js";
import { EncodeError } from "../../wire/errors.js";
import { StreamError } from "../errors.js";
import type { EventListener } from "../events.js";
import type { Admin } from "../store/admin.js";
import { versionTopic } from "../store/names.js";
import { Producer } from "../write/producer.js";
import { type Layout, layoutOf } from "./layout.js";
import { liveVersion, type PushTicket } from "./ticket.js";

export const BAD_RECORD = "BAD_RECORD";
const FAULTS_OF_A_RECORD = ["KEY_TOO_LARGE", "VALUE_TOO_LARGE", BAD_RECORD];

export interface RecordBatch {
  readonly values: Iterable<unknown>;
  /** Where the value at an index came from. Default: its number among all the records. */
  readonly placeOf?: (index: number) => string;
}

export type RecordBatches = AsyncIterable<RecordBatch> | Iterable<RecordBatch>;

export interface AttemptOptions {
  /** From 0, and only for diagnosis. Default 0. */
  readonly attempt?: number | undefined;
  /** How the records represent longs, maps and logical types: a generated protocol's `options`. */
  readonly valueOptions?: ValueOptions | undefined;
  /** Stops the writing, even while the records' source is silent. */
  readonly signal?: AbortSignal | undefined;
  readonly onEvent?: EventListener | undefined;
}

export function isFaultOfRecord(error: unknown): boolean {
  return error instanceof EncodeError || (error instanceof StreamError && FAULTS_OF_A_RECORD.includes(error.code));
}

function putter(producer: Producer, layout: Layout, options: ValueOptions = {}): (value: unknown) => void {
  const { valueSchemaVersion, schema, key: field } = layout;
  const [encodeKey, encodeValue] = [compileCodec(field.type, options).encode, compileCodec(schema, options).encode];
  return (value) => {
    const bytes = encodeValue(value);
    const key = (value as Record<string, unknown>)[field.name];
    // All such records would become one.
    if (key === null || key === undefined) throw new StreamError(BAD_RECORD, `the key, ${field.name}, is null.`);
    producer.put(encodeKey(key), valueSchemaVersion, bytes);
  };
}

async function putAll(producer: Producer, batches: RecordBatches, put: (value: unknown) => void): Promise<void> {
  let before = 0;
  for await (const { values, placeOf } of batches) {
    let index = 0;
    for (const value of values) {
      try {
        put(value);
      } catch (cause) {
        if (!isFaultOfRecord(cause)) throw cause;
        const place = placeOf?.(index) ?? `Record ${before + index + 1}`;
        throw new StreamError(BAD_RECORD, `${place}: ${(cause as Error).message}`, { cause });
      }
      index++;
      if (producer.isFull) await producer.whenRoom();
    }
    before += index;
  }
  await producer.close();
}

/** Resolves only once the log has acknowledged every record that the result counts. */
export async function writeAttempt(
  admin: Admin,
  ticket: PushTicket,
  task: number,
  batches: RecordBatches,
  { attempt = 0, valueOptions, signal, onEvent }: AttemptOptions,
): Promise<TaskResult> {
  const { storeName, storeVersion, valueSchemaVersion } = ticket;
  const { partitionCount, maxMessageBytes, keyField } = liveVersion(admin, ticket);
  const layout = layoutOf(admin.store(storeName), keyField, valueSchemaVersion);
  signal?.throwIfAborted();
  const stop = new AbortController();
  const options = { partitionCount, maxMessageBytes, taskAttempt: { task, attempt }, signal: stop.signal, onEvent };
  const producer = new Producer(admin.log, versionTopic(storeName, storeVersion), options);
  try {
    await new Promise<void>((resolve, reject) => {
      signal?.addEventListener(
        "abort",
        () => {
          reject(signal.reason as Error);
        },
        { signal: stop.signal },
      );
      putAll(producer, batches, putter(producer, layout, valueOptions)).then(resolve, reject);
    });
  } finally {
    // What is still queued must not be sent behind the caller's back.
    stop.abort();
  }
  return { task, attempt, producerId: producer.id, recordCounts: producer.recordCounts.map(BigInt) };
}

export function totalOf(results: readonly TaskResult[]): number {
  return results.flatMap(({ recordCounts }) => recordCounts).reduce((sum, count) => sum + Number(count), 0);
}
