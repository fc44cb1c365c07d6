import type { SchemaSource } from "../codec/compile.js";

/** The cache holds this many sets of options for each schema. */
const MAX_OPTION_SETS = 8;

type Options = Readonly<Record<string, unknown>>;

function isSame(one: Options, other: Options): boolean {
  for (const name in one) if (one[name] !== other[name]) return false;
  for (const name in other) if (one[name] !== other[name]) return false;
  return true;
}

/** Caches the work of `prepare` by schema and options, so that a function can take the schema anew with every value. */
export function cachedBySchema<Given extends object, Made>(
  prepare: (source: SchemaSource, options: Given) => Made,
): (source: SchemaSource, options?: Given) => Made {
  const cache = new WeakMap<object, readonly { options: Options; made: Made }[]>();
  // A string cannot be the key of a WeakMap, so only the last schema text is cached.
  let lastText = { text: "" };
  return (source, options = {} as Given) => {
    if (typeof source === "string" && source !== lastText.text) lastText = { text: source };
    const owner = typeof source === "string" ? lastText : source;
    const entries = cache.get(owner) ?? [];
    for (const entry of entries) if (isSame(entry.options, options as Options)) return entry.made;
    const made = prepare(source, options);
    cache.set(owner, [{ options: { ...options } as Options, made }, ...entries].slice(0, MAX_OPTION_SETS));
    return made;
  };
}
