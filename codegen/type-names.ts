import { VARIABLE_NAMES } from "../src/codec/code.js";
import { type NamedSchema, namedTypesOf, type Schema } from "../src/schema/model.js";
import { isAvroName } from "../src/schema/names.js";

/** Words that cannot name a type or a constant, and globals that a generated module needs. */
const RESERVED = new Set([
  ...`abstract accessor any arguments as asserts async await bigint boolean break case catch class const continue
    debugger declare default delete do else enum eval export extends false finally for function global if implements
    import in infer instanceof interface intrinsic is keyof let module namespace never new null number object of out
    package private protected public readonly require return satisfies static string super switch symbol this throw true
    try type typeof undefined unique unknown using var void while with yield exports globalThis __esModule
    Array ArrayBuffer ArrayBufferLike BigInt Buffer Date Infinity Int8Array JSON Map Math NaN Number Object Pick Promise ReadonlyMap
    Record String Symbol Uint8Array parseInt`.split(/\s+/),
  ...VARIABLE_NAMES,
]);

/** What a module calls the thing that it exports as `name`. */
export function localName(name: string): string {
  return RESERVED.has(name) ? `${name}$` : name;
}

/** Latin, Greek, Cyrillic, Hebrew, Arabic, kana, Han and Hangul, as far as every compiler has long known them. */
const LETTER =
  /(?=\p{L})[\u00c0-\u021f\u0386-\u03ce\u0400-\u045f\u05d0-\u05ea\u0621-\u063a\u0641-\u064a\u3041-\u3094\u30a1-\u30fa\u30fc\u4e00-\u9fa5\uac00-\ud7a3]/u;

/** An identifier for a name that may be any text. It has no `$`, which marks the generator's own names. */
function identifierFor(name: string): string {
  const kept = name.normalize("NFC").replace(/\W/gu, (character) => (LETTER.test(character) ? character : "_"));
  return kept.replace(/^(?=\d|$)/, "_");
}

/** The names that a protocol's module exports for its types. */
export interface TypeNames {
  readonly values: ReadonlyMap<NamedSchema, string>;
  /** For what `create` takes, where that differs from the value. */
  readonly inits: ReadonlyMap<Schema, string>;
}

/** A type goes by its short name. Where several share one, the protocol's namespace keeps it; the rest add theirs. */
export function nameTypes(protocol: string, root: Schema, withDefaults: ReadonlySet<Schema>): TypeNames {
  const types = namedTypesOf(root);
  const home = types[0]?.namespace;
  const taken = new Set([protocol]);
  const take = (wanted: string): string => {
    let name = wanted;
    while (taken.has(name)) name += "_";
    taken.add(name);
    return name;
  };

  const owners = new Map<string, NamedSchema>();
  for (const type of types) if (!owners.has(type.name) || type.namespace === home) owners.set(type.name, type);
  const values = new Map<NamedSchema, string>();
  // A valid name is never given up to one that was made from an invalid name.
  const validFirst = [...owners.values()].sort((a, b) => Number(isAvroName(b.name)) - Number(isAvroName(a.name)));
  for (const type of validFirst) {
    const name = identifierFor(type.name);
    if (name !== protocol) values.set(type, take(name));
    else if (type === root) values.set(type, name);
  }
  for (const type of types) if (!values.has(type)) values.set(type, take(identifierFor(type.fullName)));

  const records = types.filter((type) => withDefaults.has(type));
  return { values, inits: new Map(records.map((record) => [record, take(`${values.get(record)}Init`)])) };
}
