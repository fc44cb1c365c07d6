import { typesWithDefaults } from "../src/codec/defaults.js";
import { type NamedSchema, namedTypesOf, type Schema } from "../src/schema/model.js";
import { isAvroName } from "../src/schema/names.js";

/** Words that cannot name a type or a constant, and globals that declarations or their CommonJS form need. */
const RESERVED = new Set(
  `abstract accessor any arguments as asserts async await bigint boolean break case catch class const continue
    debugger declare default delete do else enum eval export extends false finally for function global if implements
    import in infer instanceof interface intrinsic is keyof let module namespace never new null number object of out
    package private protected public readonly require return satisfies static string super switch symbol this throw true
    try type typeof undefined unique unknown using var void while with yield exports globalThis __esModule
    __dirname __filename Date Map Object Uint8Array`.split(/\s+/),
);

/** Returns the local name of a module's export, which differs if `name` is reserved. */
export function localName(name: string): string {
  return RESERVED.has(name) ? `${name}$` : name;
}

/** Matches the Latin, Greek, Cyrillic, Hebrew, Arabic, kana, Han and Hangul letters that every compiler accepts. */
const LETTER =
  /(?=\p{L})[\u00c0-\u021f\u0386-\u03ce\u0400-\u045f\u05d0-\u05ea\u0621-\u063a\u0641-\u064a\u3041-\u3094\u30a1-\u30fa\u30fc\u4e00-\u9fa5\uac00-\ud7a3]/u;

/** Makes an identifier of any text. It has no `$`, which marks the generator's own names. */
export function identifierFor(name: string): string {
  const cleaned = name.normalize("NFC").replace(/\W/gu, (character) => (LETTER.test(character) ? character : "_"));
  return cleaned.replace(/^(?=\d|$)/, "_");
}

/** Returns a function that reserves a name, appending `_` until it is unique. */
export function uniqueNames(given: Iterable<string>): (wanted: string) => string {
  const taken = new Set(given);
  return (wanted) => {
    let name = wanted;
    while (taken.has(name)) name += "_";
    taken.add(name);
    return name;
  };
}

/** Sorts valid Avro names first, so that none is lost to an identifier that was made from an invalid name. */
export function validFirst<T>(items: readonly T[], nameOf: (item: T) => string): T[] {
  return items.toSorted((a, b) => Number(isAvroName(nameOf(b))) - Number(isAvroName(nameOf(a))));
}

/** The names that a module exports a type under. */
export interface Names {
  readonly value: string;
  /** The name of the type that `create` takes, if that differs from the value's type. */
  readonly init: string | undefined;
}

/**
 * Names the types of a protocol's module, in the order of their definitions. A type gets its short name. If several
 * share one, the type in the protocol's namespace keeps it, and the others get their full names.
 */
export function nameTypes(protocol: string, root: Schema): Map<NamedSchema, Names> {
  const types = namedTypesOf(root);
  const rootNamespace = types[0]?.namespace;
  const reserve = uniqueNames([protocol]);

  const owners = new Map<string, NamedSchema>();
  for (const type of types) if (!owners.has(type.name) || type.namespace === rootNamespace) owners.set(type.name, type);
  const values = new Map<NamedSchema, string>();
  for (const type of validFirst([...owners.values()], ({ name }) => name)) {
    const name = identifierFor(type.name);
    if (name !== protocol) values.set(type, reserve(name));
    // An enum's object needs a name of its own, beside the protocol object.
    else if (type === root) values.set(type, type.type === "enum" ? reserve(`${name}Enum`) : name);
  }
  for (const type of types) if (!values.has(type)) values.set(type, reserve(identifierFor(type.fullName)));

  const withDefaults = typesWithDefaults(root);
  return new Map(
    types.map((type) => {
      const value = values.get(type)!;
      return [type, { value, init: withDefaults.has(type) ? reserve(`${value}Init`) : undefined }];
    }),
  );
}
