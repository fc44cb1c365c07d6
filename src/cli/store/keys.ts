// Encodes a key that the user typed, for `get` and `write --delete`.
import { compileCodec } from "../../codec/compile.js";
import { compileJson, optionsForJson } from "../../data/json/codec.js";
import { JsonError } from "../../data/json/error.js";
import { describeType } from "../../schema/describe.js";
import { parseSchema } from "../../schema/parse/parse.js";
import { UsageError } from "../../tree/usage-error.js";
import { toHex } from "../../wire/hex.js";
import { messageOf, STORE_ADVICE } from "../advice.js";

/** Encodes each key that the text may stand for. In one mode there are several only if the key's type is a union. */
export function keysFor(text: string, keySchema: string, modes: readonly ("convert" | "raw")[]): Uint8Array[] {
  const schema = parseSchema(keySchema);
  // Quotes are part of a key that is text.
  const readings = [JSON.stringify(text), ...(text.trimStart().startsWith('"') ? [] : [text])];
  // Two modes may give the same key.
  const keys = new Map<string, Uint8Array>();
  let problem = "";
  for (const logicalTypes of modes) {
    const options = optionsForJson(logicalTypes);
    const [{ parse }, { encode }] = [compileJson(schema, options), compileCodec(schema, options)];
    for (const json of readings) {
      try {
        const value = parse(json);
        // JSON takes a long in quotes too, but digits that were typed are a number of the first type that holds them.
        if (json !== text && /^-?\d+$/.test(text) && (value as { type?: unknown } | null)?.type === "long") continue;
        const key = encode(value);
        keys.set(toHex(key), key);
      } catch (error) {
        if (!(error instanceof JsonError)) throw error;
        if (!problem || /^\s*[{[]/.test(text)) problem = messageOf(error, STORE_ADVICE);
      }
    }
  }
  if (keys.size > 0) return [...keys.values()];
  throw new UsageError(
    `${JSON.stringify(text)} is not a key of this store, whose keys are of the type ${describeType(schema)}.\n${problem}`,
  );
}
