import { connectDefinitionOf, VARIABLE_SCALE_DECIMAL } from "../schema/connect.js";
import { stringMember } from "../schema/json.js";
import { type Conversion, definitionOf, isLogicalTypeName, type LogicalDefinition } from "../schema/logical-type.js";
import { type Field, logicalTypeOf, type Schema } from "../schema/model.js";
import { didYouMean } from "../schema/suggest.js";
import type { ValueOptions } from "../wire/codec.js";
import { checkedConverter, type Converters } from "../wire/converters.js";
import { describe } from "../wire/fault.js";
import { isObject } from "../wire/values.js";

function requireConverters(given: unknown): void {
  if (!isObject(given) || "fromAvro" in given) {
    throw new TypeError(
      `The option converters is an object with a converter for each name, such as { decimal: money }.`,
    );
  }
  for (const [name, converter] of Object.entries(given as Converters)) checkedConverter(name, converter);
}

/** Each option's allowed values: a list, a least whole number, or a function that throws on a bad value. */
const ALLOWED: Readonly<Record<keyof ValueOptions, readonly unknown[] | number | ((value: unknown) => void)>> = {
  values: ["avrolve", "avsc"],
  longs: ["bigint", "number"],
  maps: ["Map", "object"],
  logicalTypes: ["convert", "raw"],
  connectTypes: [true, false],
  converters: requireConverters,
  exactTimes: [true, false],
  copyBytes: [true, false],
  maxDepth: 1,
  maxDecodedBytes: 0,
  maxZeroWidthItems: 0,
};

const AVSC_DEFAULTS: ValueOptions = { longs: "number", maps: "object", logicalTypes: "raw" };

/** The options that decide the types of a generated protocol, and so cannot be given again beside one. */
export type ShapeOption = "values" | "longs" | "maps" | "logicalTypes" | "connectTypes" | "converters";

/**
 * Whether a schema was passed as the options. Callers have spread it by now, so text has become numbered characters.
 */
function isSchemaLike(options: object): boolean {
  return ["0", "type", "schema"].some((key) => Object.hasOwn(options, key));
}

function unknownOption(name: string, options: ValueOptions, extraOptions: readonly string[]): TypeError {
  if (isSchemaLike(options)) {
    const role = ["reader", "writer"].find((one) => extraOptions.includes(one));
    const advice = role ? ` Pass the ${role}'s schema as { ${role} }.` : "";
    return new TypeError(`The options are an object of settings, not text or a schema.${advice}`);
  }
  const all = [...extraOptions, ...Object.keys(ALLOWED).filter((one) => one !== "exactTimes")];
  const advice =
    name === "references"
      ? "Call parseSchema(text, { references }), and pass the result in place of the text."
      : (didYouMean(name, all) ?? `The options are ${all.join(", ")}.`);
  return new TypeError(`There is no option ${describe(name)}. ${advice}`);
}

/**
 * Validates the options, and returns those that are set or that `values` implies, in a fixed order. An unknown name
 * throws, since a mistyped option would silently change values.
 */
export function checkedOptions(options: ValueOptions, ...extraOptions: readonly string[]): ValueOptions {
  const names = Object.keys(ALLOWED) as (keyof ValueOptions)[];
  const unknown = Object.keys(options).find((name) => !Object.hasOwn(ALLOWED, name));
  if (unknown !== undefined) throw unknownOption(unknown, options, extraOptions);
  const given = names.filter((name) => options[name] !== undefined);
  for (const name of given) {
    const [allowed, value] = [ALLOWED[name], options[name]];
    if (typeof allowed === "function") {
      allowed(value);
      continue;
    }
    const isCount = typeof allowed === "number";
    if (isCount ? Number.isInteger(value) && Number(value) >= allowed : allowed.includes(value)) continue;
    const expected = isCount ? `a whole number from ${allowed} up` : allowed.map(describe).join(" or ");
    throw new TypeError(`The option ${name} is ${expected}, not ${describe(value)}.`);
  }
  const implied = options.values === "avsc" ? AVSC_DEFAULTS : {};
  const entries = names.map((name) => [name, options[name] ?? implied[name]] as const);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/**
 * Returns the logical type or Connect type that decides how a type's values and their JSON look under these options.
 * `target` is the type that they are written as.
 */
export function definitionUnder(schema: Schema, options: ValueOptions, target?: Schema): LogicalDefinition | undefined {
  const logical = options.logicalTypes === "raw" ? undefined : definitionOf(schema, target);
  if (!logical?.conversion) return (options.connectTypes ? connectDefinitionOf(schema) : undefined) ?? logical;
  const isNarrowed = logical.valid.kind === "range" && logical.valid.ifConverted;
  return isNarrowed && options.exactTimes ? { ...logical, conversion: undefined } : logical;
}

/** Returns the conversion of a type's values, or undefined if they are those of the underlying type. */
export function conversionOf(schema: Schema, options: ValueOptions, target?: Schema): Conversion | undefined {
  return definitionUnder(schema, options, target)?.conversion;
}

/** Names the function of avrolve/wire that makes the value of bytes or a fixed. */
export function bytesMaker({ values, copyBytes }: ValueOptions): `${"copy" | "view"}${"Bytes" | "Buffer"}` {
  return `${copyBytes === false ? "view" : "copy"}${values === "avsc" ? "Buffer" : "Bytes"}`;
}

/** Returns the key of a type's converter. A `connect.name` is more specific than a logical type, so it goes first. */
export function converterNameOf(schema: Schema, { converters }: ValueOptions): string | undefined {
  if (!converters || schema.type === "null") return undefined;
  const declared = stringMember(schema.json, "logicalType");
  // A standard logical type is ignored where it is invalid.
  const logical = declared !== undefined && isLogicalTypeName(declared) ? logicalTypeOf(schema)?.name : declared;
  return [stringMember(schema.json, "connect.name"), logical].find(
    (name) => name !== undefined && Object.hasOwn(converters, name),
  );
}

/** Whether the type is Debezium's VariableScaleDecimal, and its values are decimal text under these options. */
export function isVariableDecimal(schema: Schema, options: ValueOptions): boolean {
  if (!options.connectTypes || schema.type !== "record") return false;
  if ((stringMember(schema.json, "connect.name") ?? schema.fullName) !== VARIABLE_SCALE_DECIMAL) return false;
  const isPlain = ({ type }: Field): boolean => !conversionOf(type, options) && !isConverted(type, options);
  const fields = schema.fields.map(({ name, type }) => `${name} ${type.type}`);
  return fields.sort().join() === "scale int,value bytes" && schema.fields.every(isPlain);
}

/** Whether a type's values are converted after the codec has read them. */
export function isConverted(schema: Schema, options: ValueOptions): boolean {
  return converterNameOf(schema, options) !== undefined || isVariableDecimal(schema, options);
}
