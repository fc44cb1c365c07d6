// A data set is many files with one schema. Parsing it takes milliseconds, and V8 takes thousands of records to
// optimize a new codec, so files share both.
import { compileRead, compileWrite, type Target } from "../../codec/compile.js";
import { isAnonymous, namedTypesOf, type Schema } from "../../schema/model.js";
import { parseHeaderSchema } from "../../schema/parse.js";
import { schemaText } from "../../schema/print.js";
import type { Read, Write } from "../../wire/codec.js";

const MAX_KEPT = 32;
const MAX_KEY_LENGTH = 500_000;
/** The least recently used comes first. */
const kept = new Map<string, unknown>();
const texts = new WeakMap<Schema, string>();

function shared<T>(parts: readonly string[], make: () => T): T {
  const key = parts.join("\n");
  if (key.length > MAX_KEY_LENGTH) return make();
  const made = (kept.get(key) as T | undefined) ?? make();
  kept.delete(key);
  kept.set(key, made);
  if (kept.size > MAX_KEPT) kept.delete(kept.keys().next().value!);
  return made;
}

export function sharedText(schema: Schema): string {
  const text = texts.get(schema) ?? schemaText(schema);
  texts.set(schema, text);
  return text;
}

export function sharedSchema(text: string): Schema {
  return shared(["parse", text], () => parseHeaderSchema(text));
}

export function sharedRead(target: Target, writer: Schema): Read<unknown> {
  // The text does not show which names were made up, and those match any.
  const madeUp = namedTypesOf(writer).flatMap((type) => (isAnonymous(type) ? [type.name] : []));
  const key = ["read", JSON.stringify([target.options, madeUp]), sharedText(target.schema), sharedText(writer)];
  return shared(key, () => compileRead(target, writer));
}

export function sharedWrite(target: Target): Write {
  const texts = [...new Set([target.schema, target.written])].map(sharedText);
  return shared(["write", JSON.stringify(target.options), ...texts], () => compileWrite(target));
}
