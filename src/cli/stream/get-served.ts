// What `get` and `dump` share.
import { compileJson } from "../../data/json/codec.js";
import { StreamError } from "../../stream/errors.js";
import { ValueDecoders } from "../../stream/replica/decoders.js";
import type { Stored } from "../../stream/replica/rows.js";
import { Served, type Snapshot } from "../../stream/replica/served.js";
import { UsageError } from "../../tree/usage-error.js";
import { reportingBadData } from "../data/bad-data.js";
import { withStreamFailures } from "./failure.js";

/** Prints values as the store's newest value schema has them. */
export function valuePrinter({ store: { valueSchemas } }: Snapshot): (stored: Stored) => string {
  const newest = valueSchemas.at(-1)!.schema;
  const decoders = new ValueDecoders(valueSchemas, newest);
  const { print } = compileJson(newest);
  return ({ valueVersion, value }) => print(decoders.of(valueVersion)!(value));
}

export function withServed(
  argv: { data: string; name: string },
  work: (served: Served) => Promise<void>,
): Promise<void> {
  return withStreamFailures(async () => {
    let served: Served | undefined;
    try {
      const opened = (served = await Served.open(argv.data, argv.name));
      await reportingBadData(() => work(opened));
    } catch (error) {
      // Exit 1 says that the record is absent, which this folder cannot know.
      const isUnknown = error instanceof StreamError && ["NO_SUCH_STORE", "PARTITION_NOT_HELD"].includes(error.code);
      throw isUnknown ? new UsageError(`${error.code}: ${error.message}`) : error;
    } finally {
      await served?.close();
    }
  });
}
