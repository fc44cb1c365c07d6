// A schema's meaning is its wire form, defaults, aliases and logical types: all that resolution depends on, and not its
// docs or layout. Lock files store these digests, so any change to the text that is hashed is a new lock format.
import { toHex } from "../wire/hex.js";
import { connectText } from "./connect.js";
import { describeLogicalType } from "./describe.js";
import { sha256Hex } from "./fingerprint.js";
import { stringMember } from "./json.js";
import {
  type CompoundDatum,
  type Datum,
  isNamed,
  logicalTypeOf,
  type NamedSchema,
  namedTypesOf,
  type Scalar,
  type Schema,
} from "./model.js";
import { isAvroName } from "./names.js";

const datumDigests = new WeakMap<Datum, string>();

function scalarText(value: Scalar): string {
  if (value instanceof Uint8Array) return `0x${toHex(value)}`;
  return typeof value === "string" ? JSON.stringify(value) : Object.is(value, -0) ? "-0" : String(value);
}

function compoundText({ schema, children, keys }: CompoundDatum): string {
  const parts = children.map((child, index) => {
    if (schema.type === "union") return `${schema.branches.indexOf(child.schema)}:${datumDigest(child)}`;
    return (schema.type === "map" ? `${JSON.stringify(keys[index])}:` : "") + datumDigest(child);
  });
  return `(${(schema.type === "map" ? parts.sort() : parts).join()})`;
}

/** Gives a digest that is equal for equal values, and short however large they are. */
export function datumDigest(datum: Datum): string {
  const known = datumDigests.get(datum);
  if (known !== undefined) return known;
  const text = datum.kind === "scalar" ? scalarText(datum.value) : compoundText(datum);
  const digest = text.length > 100 ? `#${sha256Hex(text)}` : text;
  // Most defaults are one short value, which costs less to spell again than to remember.
  if (digest !== text || datum.size > 2) datumDigests.set(datum, digest);
  return digest;
}

function aliasText(aliases: readonly string[]): string {
  return aliases.length === 0 ? "" : JSON.stringify([...new Set(aliases)].sort());
}

/**
 * Gives the logical type as it is declared, even an unknown one, so that digests stay the same when a later release
 * learns it.
 */
export function declaredLogicalType(schema: Schema): string | undefined {
  const logical = logicalTypeOf(schema);
  return logical ? describeLogicalType(logical) : stringMember(schema.json, "logicalType");
}

function logicalText(schema: Schema): string {
  const declared = declaredLogicalType(schema);
  return declared === undefined ? "" : `@${JSON.stringify(declared)}`;
}

/** An invalid name may hold the characters that part one name from the next. */
function nameText(name: string): string {
  return isAvroName(name) ? name : JSON.stringify(name);
}

function fullNameText({ fullName }: NamedSchema): string {
  return /^[\w.]+$/.test(fullName) ? fullName : JSON.stringify(fullName);
}

/** What a digest covers besides the wire form, logical types and fields' defaults. */
interface Coverage {
  readonly aliases: (aliases: readonly string[]) => string;
  readonly enumDefault: boolean;
  readonly attributes: (schema: Schema) => string;
}

const MEANING: Coverage = { aliases: aliasText, enumDefault: true, attributes: () => "" };
const CHECKED: Coverage = { ...MEANING, attributes: connectText };
const DEFINITION: Coverage = { aliases: () => "", enumDefault: false, attributes: () => "" };

/** Spells one type, with only the names of the named types that it uses. */
function spell(schema: Schema, coverage: Coverage): string {
  const inner = (child: Schema): string => (isNamed(child) ? `$${fullNameText(child)}` : spell(child, coverage));
  const head =
    (isNamed(schema) ? `${schema.type} ${fullNameText(schema)}${coverage.aliases(schema.aliases)}` : schema.type) +
    logicalText(schema) +
    coverage.attributes(schema);
  switch (schema.type) {
    case "record": {
      const fields = schema.fields.map((field) => {
        const fallback = field.default ? `=${datumDigest(field.default)}` : "";
        return `${nameText(field.name)}${coverage.aliases(field.aliases)}:${inner(field.type)}${fallback}`;
      });
      return `${head}{${fields.join()}}`;
    }
    case "enum": {
      const fallback = coverage.enumDefault && schema.default !== undefined ? nameText(schema.default) : "";
      return `${head}{${schema.symbols.map(nameText).join()}}=${fallback}`;
    }
    case "fixed":
      return `${head}{${schema.size}}`;
    case "array":
      return `${head}{${inner(schema.items)}}`;
    case "map":
      return `${head}{${inner(schema.values)}}`;
    case "union":
      return `${head}{${schema.branches.map(inner).join()}}`;
    default:
      return head;
  }
}

function digestOf(root: Schema, coverage: Coverage): string {
  const types = isNamed(root) ? namedTypesOf(root) : [root, ...namedTypesOf(root)];
  return sha256Hex(types.map((type) => spell(type, coverage)).join("\n"));
}

/** Gives a digest that is equal exactly when two schemas mean the same. */
export function meaningDigest(root: Schema): string {
  return digestOf(root, MEANING);
}

/**
 * Covers the meaning, and the attributes of Kafka Connect that the checker compares. It is `meaningDigest` for a schema
 * without those. It may change with a release, so it is never stored.
 */
export function checkedDigest(root: Schema): string {
  return digestOf(root, CHECKED);
}

/**
 * Gives a text that is equal where one definition repeats another. As in Avro Java, aliases and an enum's default may
 * differ.
 */
export function definitionText(type: NamedSchema): string {
  return spell(type, DEFINITION);
}
