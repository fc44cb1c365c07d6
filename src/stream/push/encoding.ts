// Chooses the value schema and the key for a push's records, and encodes them.
import { compileCodec, compileWrite, targetOf } from "../../codec/compile.js";
import { sourceFields } from "../../codec/cross-version.js";
import { scratchEncoder } from "../../codec/scratch.js";
import type { StoreMetaValue } from "../../generated/StoreMetaValue.js";
import { childrenOf, type Field, type RecordSchema, type Schema } from "../../schema/model.js";
import { parseSchema } from "../../schema/parse/parse.js";
import { closest } from "../../schema/suggest.js";
import { encodeWith, pathOf, type ValueOptions } from "../../wire/codec.js";
import { EncodeError } from "../../wire/errors.js";
import { Fault } from "../../wire/fault.js";
import type { Protocol } from "../../wire/protocol.js";
import { requireProtocol } from "../arguments.js";
import { StreamError } from "../errors.js";
import { shortSchema } from "../versions.js";
import { unknownFieldCheck } from "./unknown-fields.js";

/** The value schema and the key field with which a push's records are encoded. */
export interface Layout {
  readonly valueSchemaVersion: number;
  readonly schema: Schema;
  readonly key: Field;
}

/**
 * Checks that a field can be a key, and removes its default. The field is mutated, so its schema must not be shared.
 */
function asKey(field: Field): Field {
  if (holdsMap(field.type, new Set())) {
    const problem = `${field.name} holds a map, whose bytes depend on the order of its entries. Choose another key.`;
    throw new StreamError("BAD_KEY_FIELD", problem);
  }
  // With a default, all the records that lack the key would overwrite each other.
  return Object.assign(field, { default: undefined });
}

function holdsMap(schema: Schema, seen: Set<Schema>): boolean {
  if (seen.has(schema)) return false;
  return schema.type === "map" || childrenOf(schema).some((child) => holdsMap(child, seen.add(schema)));
}

/** Finds the key field in one of the store's value schemas, by default the newest. */
export function layoutOf({ storeName, valueSchemas }: StoreMetaValue, keyField: string, version?: number): Layout {
  const valueSchemaVersion = version ?? valueSchemas.length;
  if (typeof keyField !== "string") throw new TypeError("A push needs the option `key`: the name of a field.");
  const text = valueSchemas[valueSchemaVersion - 1]?.schema;
  if (text === undefined) {
    const problem = `${storeName} has no value schema ${valueSchemaVersion}. Its newest is ${valueSchemas.length}.`;
    throw new StreamError("NO_SUCH_SCHEMA", problem);
  }
  const schema = parseSchema(text);
  const fields = schema.type === "record" ? schema.fields : [];
  const key = fields.find(({ name }) => name === keyField);
  if (key) return { valueSchemaVersion, schema, key: asKey(key) };
  const names = fields.map(({ name }) => name);
  const suggestion = closest(keyField, names);
  const advice = suggestion === undefined ? `It has ${names.join(", ") || "none"}.` : `Did you mean ${suggestion}?`;
  const problem = `Value schema ${valueSchemaVersion} of ${storeName} has no field ${JSON.stringify(keyField)}.`;
  throw new StreamError("NO_SUCH_KEY_FIELD", `${problem} ${advice}`);
}

export const BAD_RECORD = "BAD_RECORD";

/** A generated protocol whose `encode` takes `T`. */
export type RecordProtocol<T> = Pick<Protocol<T>, "schema" | "encode" | "options" | "valueType">;

type Encode = (value: unknown) => Uint8Array;

interface SchemaChoice {
  readonly protocol?: RecordProtocol<never> | undefined;
  readonly valueSchemaVersion?: number | undefined;
  readonly valueOptions?: ValueOptions | undefined;
}

/** Returns the store's number for a protocol's schema, which may differ from the protocol's own version. */
function versionOfProtocol({ storeName, valueSchemas }: StoreMetaValue, protocol: RecordProtocol<never>): number {
  const known = valueSchemas.findLast((each) => shortSchema(each) === shortSchema(protocol));
  if (known) return known.version;
  const problem = `None of the value schemas of ${storeName} is the writer's, so no replica could read its records.`;
  throw new StreamError("NO_SUCH_SCHEMA", `${problem} Add it: avrolve store update ${storeName} --schema FILE`);
}

/** Returns the number of the value schema that the options choose, or undefined if they choose none. */
export function chosenVersion(store: StoreMetaValue, options: SchemaChoice): number | undefined {
  const { protocol } = options;
  if (protocol === undefined) return options.valueSchemaVersion;
  requireProtocol(protocol, ["encode"]);
  const conflicting = (["valueSchemaVersion", "valueOptions"] as const).find((name) => options[name] !== undefined);
  if (conflicting) throw new TypeError(`The option \`protocol\` decides \`${conflicting}\`. Give only one of them.`);
  return versionOfProtocol(store, protocol);
}

/**
 * Makes a function that takes the key from a record, as the type that the key field has in the store. A protocol's
 * values may be of a later version, in which that field has another type or name.
 */
export function keyPicker(keyField: string, protocol: RecordProtocol<never> | undefined): (value: unknown) => unknown {
  const picker = (name: string) => (value: unknown) => (value as Record<string, unknown> | null | undefined)?.[name];
  if (!protocol?.valueType) return picker(keyField);
  const { schema, written, options } = targetOf(protocol, {});
  const { fields } = written as RecordSchema;
  const index = fields.findIndex(({ name }) => name === keyField);
  const source = schema.type === "record" ? sourceFields(schema, written as RecordSchema)[index] : undefined;
  if (!source) {
    const problem = `The protocol's values have the type of v${protocol.valueType.version}, which lacks the key, ${keyField}.`;
    throw new StreamError("NO_SUCH_KEY_FIELD", `${problem} Push the store with a key that both versions have.`);
  }
  const key = { schema: source.type, written: fields[index]!.type, name: `the key, ${keyField}`, options };
  const pick = picker(source.name);
  const write = compileWrite(key);
  const { decode } = compileCodec(key.written, options);
  return (value) => {
    const given = pick(value);
    return given === null || given === undefined ? given : decode(encodeWith(write, key, given, 0));
  };
}

/**
 * Makes an encoder that refuses unknown fields, for a program's records that no protocol ties to the schema. Each call
 * overwrites the bytes of the previous one.
 */
export function strictEncoder(
  storeName: string,
  { schema, valueSchemaVersion }: Layout,
  options: ValueOptions,
): Encode {
  const encode = scratchEncoder(compileCodec(schema, options));
  const refuseUnknownFields = unknownFieldCheck(schema, options);
  const advice =
    `The push uses value schema ${valueSchemaVersion} of ${storeName}. For records of another schema, pass their ` +
    "generated protocol as the option `protocol`, or begin the push with `valueSchemaVersion`.";
  return (value) => {
    try {
      const bytes = encode(value);
      refuseUnknownFields(value);
      return bytes;
    } catch (cause) {
      if (cause instanceof Fault) {
        const problem = `${cause.message}${cause.path && ` (at ${pathOf(cause)})`}, so its value would be lost.`;
        const adding = `To add a schema: avrolve store update ${storeName} --schema FILE`;
        throw new StreamError(BAD_RECORD, `${problem} ${advice} ${adding}`);
      }
      const isMissing = cause instanceof EncodeError && cause.actual === "undefined" && cause.path !== "";
      throw isMissing ? new StreamError(BAD_RECORD, `${cause.message}. ${advice}`, { cause }) : cause;
    }
  };
}
