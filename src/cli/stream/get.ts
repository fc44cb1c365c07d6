import { compileCodec } from "../../codec/compile.js";
import { compileJson } from "../../data/json/codec.js";
import { JsonError } from "../../data/json/error.js";
import { describeType } from "../../schema/describe.js";
import { UsageError } from "../../tree/usage-error.js";
import { writeOutput } from "../data/output.js";
import { Failure } from "../failure.js";
import { valuePrinter, withServed } from "./get-served.js";
import type { GetArguments } from "./replica-commands.js";

/** What a typed key may stand for. Only a union, such as of long and string, gives more than one. */
export function keysFor(text: string, keySchema: string): Uint8Array[] {
  const { schema, parse } = compileJson(keySchema);
  const { encode } = compileCodec(schema);
  // Quotes are part of a key that is text.
  const readings = [JSON.stringify(text), ...(text.trimStart().startsWith('"') ? [] : [text])];
  const keys: Uint8Array[] = [];
  let problem = "";
  for (const json of readings) {
    try {
      keys.push(encode(parse(json)));
    } catch (error) {
      if (!(error instanceof JsonError)) throw error;
      if (!problem || /^\s*[{[]/.test(text)) problem = error.message;
    }
  }
  if (keys.length > 0) return keys;
  throw new UsageError(
    `${JSON.stringify(text)} is not a key of this store, whose keys are of the type ${describeType(schema)}.\n${problem}`,
  );
}

export async function runGet(argv: GetArguments): Promise<void> {
  // yargs leaves what follows -- among the commands.
  const given = [...(argv.key === undefined ? [] : [argv.key]), ...argv._.slice(1)];
  const [text] = given;
  if (typeof text !== "string" || given.length > 1)
    throw new UsageError("Give one key. If it starts with a dash, put -- before it.");
  await withServed(argv, async (served) => {
    const { json, storeVersion } = await served.read((snapshot) => {
      const { keySchema, storeVersion } = snapshot.version;
      for (const key of keysFor(text, keySchema)) {
        const stored = snapshot.get(key);
        if (stored) return { json: valuePrinter(snapshot)(stored), storeVersion };
      }
      return { storeVersion };
    });
    if (json === undefined) throw new Failure(`${argv.name} v${storeVersion} has no key ${JSON.stringify(text)}.`);
    await writeOutput(undefined, [`${json}\n`]);
  });
}
