// A data set is many files with one schema. Parsing it takes milliseconds, and V8 takes thousands of records to
// optimize a new codec, so files share both.
import { type CodecTarget, compileRead, compileWrite } from "../../codec/compile.js";
import { isAnonymous, namedTypesOf, type Schema } from "../../schema/model.js";
import { parseHeaderSchema } from "../../schema/parse/parse.js";
import { schemaText } from "../../schema/print.js";
import type { Read, ValueOptions, Write } from "../../wire/codec.js";

const MAX_ENTRIES = 32;
const MAX_KEY_LENGTH = 500_000;
/** The least recently used comes first. */
const cache = new Map<string, unknown>();
const texts = new WeakMap<Schema, string>();
const converterNumbers = new WeakMap<object, number>();
let converterCount = 0;

function cached<T>(parts: readonly string[], make: () => T): T {
  const key = parts.join("\n");
  if (key.length > MAX_KEY_LENGTH) return make();
  const made = (cache.get(key) as T | undefined) ?? make();
  cache.delete(key);
  cache.set(key, made);
  if (cache.size > MAX_ENTRIES) cache.delete(cache.keys().next().value!);
  return made;
}

export function sharedText(schema: Schema): string {
  const text = texts.get(schema) ?? schemaText(schema);
  texts.set(schema, text);
  return text;
}

export function sharedSchema(text: string): Schema {
  return cached(["parse", text], () => parseHeaderSchema(text));
}

/** Functions have no JSON, so a converter goes by a number. */
function optionsKey({ converters = {}, ...settings }: ValueOptions): string {
  const numbered = Object.entries(converters).map(([name, converter]) => {
    if (!converterNumbers.has(converter)) converterNumbers.set(converter, converterCount++);
    return [name, converterNumbers.get(converter)];
  });
  return JSON.stringify([settings, numbered]);
}

export function sharedRead(target: CodecTarget, writer: Schema): Read<unknown> {
  // The text does not show which names were made up, and those match any.
  const madeUp = namedTypesOf(writer).flatMap((type) => (isAnonymous(type) ? [type.name] : []));
  const key = [
    "read",
    optionsKey(target.options),
    JSON.stringify(madeUp),
    sharedText(target.schema),
    sharedText(writer),
  ];
  return cached(key, () => compileRead(target, writer));
}

export function sharedWrite(target: CodecTarget): Write {
  const texts = [...new Set([target.schema, target.written])].map(sharedText);
  return cached(["write", optionsKey(target.options), ...texts], () => compileWrite(target));
}
