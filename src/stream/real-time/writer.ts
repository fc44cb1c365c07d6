// Writes to a hybrid store's real-time topic.
import { compileCodec } from "../../codec/compile.js";
import { type Encoder, scratchEncoder } from "../../codec/scratch.js";
import type { ValueOptions } from "../../wire/codec.js";
import { DEFAULT_MAX_MESSAGE_BYTES, requireLog, requireProtocol } from "../arguments.js";
import { StreamError } from "../errors.js";
import type { Log } from "../log/log.js";
import {
  BAD_RECORD,
  chosenVersion,
  keyPicker,
  layoutOf,
  type RecordProtocol,
  strictEncoder,
} from "../push/encoding.js";
import { Admin } from "../store/admin/admin.js";
import { requireRetention } from "../topics.js";
import { Producer } from "../write/producer.js";
import { typedWriter, type Writer, type WriterOptions } from "../write/writer.js";
import { markIfNew } from "./marks.js";
import { realTimeVersion, requireRoute, RouteGuard } from "./route.js";
import { openRealTimeTopic } from "./topic.js";

export interface StoreWriterOptions extends Pick<WriterOptions<never>, "maxBufferedBytes" | "signal" | "onEvent"> {
  /** The log to write to, which must be one of the store's sources. Default: the log that holds the store. */
  readonly source?: Log | undefined;
  /**
   * The number of the store's value schema that the records follow. It applies only without a protocol, and defaults to
   * the newest.
   */
  readonly valueSchemaVersion?: number | undefined;
  /** Says how the records and keys represent longs, maps and logical types. It applies only without a protocol. */
  readonly valueOptions?: ValueOptions | undefined;
}

/** A Writer for a hybrid store. `put` takes the key from the value, using the same key field as the store's pushes. */
export interface StoreWriter<T, K = unknown> extends Omit<Writer<T, K>, "put"> {
  put(value: T): Promise<void>;
  /** @internal */
  readonly keySchema: string;
}

interface Encoding<T> {
  /** The store's number for the schema. */
  readonly version: number;
  readonly codec: Encoder<T>;
  readonly options: ValueOptions;
  /** The generated protocol of the values, if they have one. */
  readonly protocol?: RecordProtocol<T> | undefined;
}

export async function writerFor<T, K>(
  admin: Admin,
  storeName: string,
  encoding: Encoding<T>,
  { source = admin.log, maxBufferedBytes, signal, onEvent }: StoreWriterOptions,
): Promise<StoreWriter<T, K>> {
  const store = admin.store(storeName);
  const { partitionCount, keyField, keySchema, maxMessageBytes } = realTimeVersion(store);
  // Refuses a value schema that lacks the key.
  layoutOf(store, keyField, encoding.version);
  const keyOf = keyPicker(keyField, encoding.protocol);
  const route = { id: await requireLog(source).id(), name: source.name };
  requireRoute(admin, storeName, route);
  const topic = await openRealTimeTopic(source, store, partitionCount);
  await requireRetention(source, topic.name, Number(store.hybrid?.rewindMillis ?? 0));
  await markIfNew(admin, storeName, topic);
  const guard = new RouteGuard(admin, store, topic);
  const producer = new Producer(guard, topic.name, {
    now: guard.now,
    partitionCount,
    // The real-time topic outlives each version, so it cannot rely on a version's higher limit.
    maxMessageBytes: Math.min(maxMessageBytes, DEFAULT_MAX_MESSAGE_BYTES),
    maxBufferedBytes,
    signal,
    onEvent,
  });
  const { encode, encodeInto } = encoding.codec;
  const keys = { encode: scratchEncoder(compileCodec<K>(keySchema, encoding.options)) };
  const writer = typedWriter<T, K>(producer, { version: encoding.version, encode, encodeInto }, keys);
  const required = (key: unknown): K => {
    if (key === null || key === undefined) throw new StreamError(BAD_RECORD, `The key, ${keyField}, is null.`);
    return key as K;
  };
  return {
    keySchema,
    async put(value) {
      guard.beforeWrite();
      await writer.put(required(keyOf(value)), value);
    },
    async delete(key) {
      guard.beforeWrite();
      await writer.delete(key);
    },
    flush: () => guard.confirm(() => writer.flush()),
    close: () => guard.confirm(() => writer.close()),
  };
}

/**
 * Opens a writer of real-time writes to a hybrid store. The store must have the protocol's exact schema. With null for
 * the protocol, values must have exactly the fields of the store's schema, as in `push`.
 */
export async function openStoreWriter<T, K = unknown>(
  log: Log,
  storeName: string,
  given: RecordProtocol<T> | null,
  options: StoreWriterOptions = {},
): Promise<StoreWriter<T, K>> {
  if (given !== null) requireProtocol(given, ["encode"]);
  const protocol = given ?? undefined;
  const admin = await Admin.open(log);
  const store = admin.store(storeName);
  const chosen = chosenVersion(store, { ...options, protocol });
  const layout = layoutOf(store, realTimeVersion(store).keyField, chosen);
  const valueOptions = protocol?.options ?? options.valueOptions ?? {};
  const codec = protocol ?? { encode: strictEncoder(storeName, layout, valueOptions) };
  const encoding = { version: layout.valueSchemaVersion, codec, options: valueOptions, protocol };
  return writerFor(admin, storeName, encoding, options);
}
