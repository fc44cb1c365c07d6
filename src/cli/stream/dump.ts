import { compileJson } from "../../data/json/codec.js";
import { decoder } from "../../stream/replica/decoders.js";
import { linesOf, writeOutput } from "../data/output.js";
import { valuePrinter, withServed } from "./get-served.js";
import type { DumpArguments } from "./replica-commands.js";

export function runDump(argv: DumpArguments): Promise<void> {
  return withServed(argv, async (served) => {
    const { snapshot, release } = await served.pin();
    try {
      const { keySchema } = snapshot.version;
      const [decodeKey, printKey] = [decoder(keySchema, keySchema), compileJson(keySchema).print];
      const printValue = valuePrinter(snapshot);
      const records = snapshot.records(argv.partial ?? false);
      await writeOutput(
        undefined,
        linesOf(records, (stored) => `{"key":${printKey(decodeKey(stored.key))},"value":${printValue(stored)}}`),
      );
    } finally {
      release();
    }
  });
}
