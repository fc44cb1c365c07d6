// Writes a file's records to a hybrid store.
import { compileCodec } from "../../codec/compile.js";
import { abortable } from "../../data/source.js";
import { count } from "../../report/terminal.js";
import { describe } from "../../wire/fault.js";
import { LogError, StreamError } from "../errors.js";
import type { Log } from "../log/log.js";
import { isRecordError, type RecordBatch } from "../push/attempt.js";
import { BAD_RECORD, layoutOf } from "../push/encoding.js";
import { RecordFile } from "../push/record-file.js";
import { withAdmin } from "../store/admin/admin.js";
import { realTimeVersion } from "./route.js";
import { type StoreWriter, type StoreWriterOptions, writerFor } from "./writer.js";

export interface WriteRecordsOptions extends Omit<StoreWriterOptions, "valueOptions" | "signal"> {
  /** Stops the reading. The records that were read are still written, and the call rejects with WRITE_INTERRUPTED. */
  readonly signal?: AbortSignal | undefined;
}

function interruptionError(cause: unknown, isBad: boolean, written: number, place?: string): StreamError {
  const problem = `${place === undefined ? "" : `${place}: `}${cause instanceof Error ? cause.message : String(cause)}`;
  const progress = written === 0 ? "No record went through." : `The first ${count(written, "record")} went through.`;
  return new StreamError(isBad ? BAD_RECORD : "WRITE_INTERRUPTED", `${problem}\n${progress}`, { cause });
}

/** Writes every record. Those before a bad record or a signal are still flushed, since writes cannot be taken back. */
async function putAll(
  writer: StoreWriter<unknown>,
  batches: AsyncIterable<RecordBatch>,
  signal: AbortSignal | undefined,
): Promise<number> {
  let [written, acknowledged] = [0, 0];
  let place: string | undefined;
  try {
    for await (const { values, placeOf } of signal ? abortable(batches, signal) : batches) {
      let index = 0;
      for (const value of values) {
        place = placeOf?.(index++);
        await writer.put(value);
        written++;
      }
      place = undefined;
      await writer.flush();
      acknowledged = written;
    }
  } catch (cause) {
    if (cause instanceof LogError) {
      const progress = `It had acknowledged ${count(acknowledged, "record")}, and may hold more.`;
      throw new LogError(cause.code, `${cause.message}\n${progress}`, { cause });
    }
    const isBad = isRecordError(cause);
    if (!isBad && cause !== signal?.reason) throw cause;
    await writer.close();
    throw interruptionError(cause, isBad, written, place);
  }
  await writer.close();
  return written;
}

/**
 * Writes a file's records to a hybrid store, and resolves with their number once the log has acknowledged them all. An
 * error says how many were written.
 */
export async function writeRecords(
  log: Log,
  storeName: string,
  file: RecordFile,
  { signal, ...options }: WriteRecordsOptions = {},
): Promise<number> {
  if (!(file instanceof RecordFile)) throw new TypeError(`The records are a RecordFile, not ${describe(file)}.`);
  return withAdmin(log, {}, async (admin) => {
    const store = admin.store(storeName);
    const layout = layoutOf(store, realTimeVersion(store).keyField, options.valueSchemaVersion);
    const { valueOptions } = file;
    const codec = compileCodec(layout.schema, valueOptions);
    const encoding = { version: layout.valueSchemaVersion, codec, options: valueOptions };
    const writer = await writerFor(admin, storeName, encoding, options);
    let hasBegun = false;
    return file
      .read(store, layout, signal, (batches) => {
        hasBegun = true;
        return putAll(writer, batches, signal);
      })
      .catch((cause: unknown) => {
        const isBad = isRecordError(cause);
        throw !hasBegun && (isBad || cause === signal?.reason) ? interruptionError(cause, isBad, 0) : cause;
      });
  });
}
