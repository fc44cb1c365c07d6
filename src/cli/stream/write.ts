import { compileCodec } from "../../codec/compile.js";
import { chunksOf } from "../../data/source.js";
import { count } from "../../report/count.js";
import { LogError, StreamError } from "../../stream/errors.js";
import { realTimeVersion, type StoreWriter, writerFor } from "../../stream/hybrid/writer.js";
import { BAD_RECORD, type RecordBatches } from "../../stream/push/attempt.js";
import { recordBatchesOf } from "../../stream/push/input.js";
import { layoutOf } from "../../stream/push/layout.js";
import { UsageError } from "../../tree/usage-error.js";
import { inputOf } from "../data/input.js";
import { print } from "../print.js";
import { keysFor } from "./get.js";
import type { WriteArguments } from "./replica-commands.js";
import { numberFrom, withLogsAt, withStores } from "./store-session.js";

/** What came before a bad record is written, since a stream cannot be taken back. */
async function putAll(writer: StoreWriter<unknown>, batches: RecordBatches): Promise<number> {
  let written = 0;
  let place: string | undefined;
  try {
    for await (const { values, placeOf } of batches) {
      let index = 0;
      for (const value of values) {
        place = placeOf?.(index++);
        await writer.put(value);
        written++;
      }
      place = undefined;
      await writer.flush();
    }
    return written;
  } catch (cause) {
    if (cause instanceof LogError || !(cause instanceof StreamError)) throw cause;
    await writer.close();
    const problem = `${place === undefined ? "" : `${place}: `}${cause.message}`;
    throw new StreamError(BAD_RECORD, `${problem}\nThe first ${count(written, "record")} went through.`, { cause });
  }
}

export function runWrite(argv: WriteArguments): Promise<void> {
  const { name, file, json, source, delete: deleted } = argv;
  if (deleted && file !== undefined) throw new UsageError("Give records or --delete, not both.");
  return withStores(argv, (admin) =>
    withLogsAt(source === undefined ? [] : [source], {}, async ([to = admin.log]) => {
      const store = admin.store(name);
      const { keyField, keySchema } = realTimeVersion(store);
      const { schema, valueSchemaVersion } = layoutOf(
        store,
        keyField,
        numberFrom("schema-version", argv.schemaVersion),
      );
      const { decode } = compileCodec(keySchema);
      const keys = deleted?.map((text) => keysFor(text, keySchema).map((key) => decode(key)));
      const input = keys ? undefined : inputOf(file);
      const encoding = { version: valueSchemaVersion, encode: compileCodec(schema).encode, options: {} };
      const writer = await writerFor(admin.log, store, encoding, { source: to });
      for (const key of keys?.flat() ?? []) await writer.delete(key);
      const batches = input ? recordBatchesOf(chunksOf(input.source), schema, { name: input.name, json }) : [];
      // Input that is still open would keep the process waiting.
      const written = await putAll(writer, batches).finally(
        () => input?.source === process.stdin && process.stdin.destroy(),
      );
      await writer.close();
      print(`Wrote ${keys ? count(keys.length, "delete") : count(written, "record")} for ${name} to ${to.name}.`);
    }),
  );
}
