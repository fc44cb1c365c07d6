// Runs one attempt of one task: it writes the records, and returns the counts that the log has acknowledged.
import { compileCodec } from "../../codec/compile.js";
import { scratchEncoder } from "../../codec/scratch.js";
import type { TaskResult } from "../../generated/StoreMetaValue.js";
import { canonicalForm } from "../../schema/fingerprint.js";
import { parseSchema } from "../../schema/parse/parse.js";
import type { ValueOptions } from "../../wire/codec.js";
import { EncodeError } from "../../wire/errors.js";
import { StreamError } from "../errors.js";
import type { EventListener } from "../events.js";
import type { Admin } from "../store/admin/admin.js";
import { versionTopic } from "../store/names.js";
import { Producer } from "../write/producer.js";
import { DistinctKeys } from "./distinct-keys.js";
import {
  BAD_RECORD,
  chosenVersion,
  keyPicker,
  type Layout,
  layoutOf,
  type RecordProtocol,
  strictEncoder,
} from "./encoding.js";
import { liveVersion, nameOfPush, type PushTicket } from "./ticket.js";

const RECORD_ERROR_CODES = ["KEY_TOO_LARGE", "VALUE_TOO_LARGE", BAD_RECORD];

export interface RecordBatch {
  readonly values: Iterable<unknown>;
  /**
   * Describes where the value at an index came from, for errors. By default that is its number among all the records.
   */
  readonly placeOf?: (index: number) => string;
  /**
   * True if a program made the values, which may then have unknown fields. Values that were read from a file cannot.
   */
  readonly isFromCode?: boolean;
}

export type RecordBatches = AsyncIterable<RecordBatch> | Iterable<RecordBatch>;

export interface AttemptOptions<T = never> {
  /** The generated protocol of the records. The store must have its schema. */
  readonly protocol?: RecordProtocol<T> | undefined;
  /** Default 0. The number of this attempt of the task, which is used only for diagnosis. */
  readonly attempt?: number | undefined;
  /** Says how the records represent longs, maps and logical types. It applies only without a protocol. */
  readonly valueOptions?: ValueOptions | undefined;
  /** Stops the writing, even while it waits for the next record. */
  readonly signal?: AbortSignal | undefined;
  readonly onEvent?: EventListener | undefined;
}

export function isRecordError(error: unknown): boolean {
  return error instanceof EncodeError || (error instanceof StreamError && RECORD_ERROR_CODES.includes(error.code));
}

type Put = (value: unknown) => void;

interface Tally {
  readonly keys: DistinctKeys;
  bytes: number;
}

function makePut(
  producer: Producer,
  tally: Tally,
  storeName: string,
  layout: Layout,
  given: AttemptOptions,
): (batch: RecordBatch) => Put {
  const { valueSchemaVersion, schema, key: field } = layout;
  const options = given.protocol?.options ?? given.valueOptions ?? {};
  const encodeKey = scratchEncoder(compileCodec(field.type, options));
  const keyOf = keyPicker(field.name, given.protocol);
  const putWith =
    (encodeValue: (value: never) => Uint8Array): Put =>
    (value) => {
      const bytes = encodeValue(value as never);
      const key = keyOf(value);
      // All the records with a null key would overwrite each other.
      if (key === null || key === undefined) throw new StreamError(BAD_RECORD, `the key, ${field.name}, is null.`);
      const keyBytes = encodeKey(key);
      producer.put(keyBytes, valueSchemaVersion, bytes);
      tally.keys.add(keyBytes);
      tally.bytes += keyBytes.length + bytes.length;
    };
  const plain = putWith(scratchEncoder<never>(given.protocol ?? compileCodec(schema, options)));
  const strict = given.protocol ? plain : putWith(strictEncoder(storeName, layout, options));
  return ({ isFromCode }) => (isFromCode ? strict : plain);
}

/**
 * Requires the task's key type to be the push's. Each record names its value schema, so tasks may differ in that, but a
 * key names no schema.
 */
function requireKeySchema(ticket: PushTicket, keySchema: string, { key }: Layout): void {
  const [begun, given] = [canonicalForm(parseSchema(keySchema)), canonicalForm(key.type)];
  if (begun === given) return;
  const problem = `The key of ${nameOfPush(ticket)}, ${key.name}, has the type ${begun}, but this task's has ${given}.`;
  throw new StreamError("JOB_MISMATCH", `${problem} Give beginPush and its tasks the same protocol.`);
}

async function putAll(producer: Producer, batches: RecordBatches, putFor: (batch: RecordBatch) => Put): Promise<void> {
  let before = 0;
  for await (const batch of batches) {
    const { values, placeOf } = batch;
    const put = putFor(batch);
    let index = 0;
    for (const value of values) {
      try {
        put(value);
      } catch (cause) {
        if (!isRecordError(cause)) throw cause;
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
  given: AttemptOptions,
): Promise<TaskResult> {
  const { attempt = 0, protocol, valueOptions, signal, onEvent } = given;
  const { storeName, storeVersion } = ticket;
  const { partitionCount, maxMessageBytes, keyField, keySchema } = liveVersion(admin, ticket);
  const store = admin.store(storeName);
  const valueSchemaVersion = chosenVersion(store, { protocol, valueOptions }) ?? ticket.valueSchemaVersion;
  const layout = layoutOf(store, keyField, valueSchemaVersion);
  requireKeySchema(ticket, keySchema, layout);
  signal?.throwIfAborted();
  const tally = { keys: new DistinctKeys(), bytes: 0 };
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
      putAll(producer, batches, makePut(producer, tally, storeName, layout, given)).then(resolve, reject);
    });
  } finally {
    // Discard what is still queued, so that nothing is sent after the call has failed.
    stop.abort();
  }
  return {
    task,
    attempt,
    producerId: producer.id,
    recordCounts: producer.recordCounts.map(BigInt),
    tally: { ...tally.keys.sketch(), byteCount: BigInt(tally.bytes) },
  };
}
