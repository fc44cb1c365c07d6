// A second statement of the table of values in docs/generated-code.md. It uses none of the codecs' own conversions, so
// that proofs can check those.
import { scalarDatum } from "../schema/datum.js";
import { printJson } from "../schema/json.js";
import { isLogicalTypeName } from "../schema/logical-type.js";
import {
  type CompoundDatum,
  type Datum,
  isNamed,
  type LogicalType,
  logicalTypeOf,
  type RecordSchema,
  type ScalarDatum,
  type Schema,
  tagsOf,
  type UnionSchema,
} from "../schema/model.js";
import type { Duration, ValueOptions } from "../wire/codec.js";
import type { Converter } from "../wire/converters.js";
import { toHex } from "../wire/hex.js";
import { copyOf } from "../wire/native.js";

export const MAX_DATE_MILLIS = 8_640_000_000_000_000n;
/** A decimal that would start with more zeros than this has an exponent. */
const MAX_LEADING_ZEROS = 100;

/** The datum has no value under these options, so a decoder must refuse it. */
export class NoValueError extends Error {
  override readonly name = "NoValueError";
}

/** Returns the value that a codec should give for a datum. Throws a NoValueError if it should give none. */
export function valueOfDatum(schema: Schema, datum: Datum, options: ValueOptions = {}): unknown {
  const value = datum.kind === "scalar" ? scalarValue(datum, options) : compoundValue(schema, datum, options);
  const converter = converterOf(schema, options);
  if (!converter) return value;
  const declared = Object.entries(JSON.parse(printJson(schema.json)) as object);
  try {
    return converter.fromAvro(
      value,
      Object.fromEntries(declared.filter(([key]) => !/^(doc|fields|items|values)$/.test(key))),
    );
  } catch (cause) {
    throw new NoValueError("a converter does not take the value", { cause });
  }
}

function converterOf(schema: Schema, { converters }: ValueOptions): Converter | undefined {
  if (!converters || schema.type === "null") return undefined;
  const { "connect.name": connect, logicalType: other } = schema.attributes;
  const logical = logicalTypeOf(schema)?.name ?? (typeof other === "string" && !isLogicalTypeName(other) && other);
  const name = [connect, logical].find((one) => typeof one === "string" && Object.hasOwn(converters, one));
  return name === undefined ? name : converters[name as string];
}

/** Returns the positions of the scale and the bytes, if the type is a VariableScaleDecimal whose values are text. */
function decimalPlaces(schema: Schema, options: ValueOptions): readonly [scale: number, bytes: number] | undefined {
  if (!options.connectTypes || schema.type !== "record" || schema.fields.length !== 2) return undefined;
  if ((schema.attributes["connect.name"] ?? schema.fullName) !== "io.debezium.data.VariableScaleDecimal")
    return undefined;
  const placeOf = (name: string, type: string): number =>
    schema.fields.findIndex(
      (field) =>
        field.name === name &&
        field.type.type === type &&
        !logicalValueOf(field.type, options) &&
        !converterOf(field.type, options),
    );
  const places = [placeOf("scale", "int"), placeOf("value", "bytes")] as const;
  return places.includes(-1) ? undefined : places;
}

/**
 * Returns the datum that results from encoding this one's value. A VariableScaleDecimal comes back in its fewest bytes.
 */
export function asWritten(datum: Datum, options: ValueOptions): Datum {
  if (datum.kind === "scalar" || !options.connectTypes) return datum;
  const place = decimalPlaces(datum.schema, options)?.[1];
  const children = datum.children.map((child, index) =>
    index === place && child.kind === "scalar"
      ? scalarDatum(child.schema, bytesOf(signedOf(child.value as Uint8Array)))
      : asWritten(child, options),
  );
  return { ...datum, children };
}

function compoundValue(schema: Schema, datum: CompoundDatum, options: ValueOptions): unknown {
  const { children } = datum;
  const [scale, bytes] = decimalPlaces(schema, options)?.map((place) => (children[place] as ScalarDatum).value) ?? [];
  if (bytes) return decimalOf(signedOf(bytes as Uint8Array), scale as number);
  switch (schema.type) {
    case "union": {
      const held = children[0]!;
      return unionValue(schema, held.schema, valueOfDatum(held.schema, held, options), options);
    }
    case "record": {
      const record = { ...blankOf(schema) };
      schema.fields.forEach(({ name, type }, index) => (record[name] = valueOfDatum(type, children[index]!, options)));
      return record;
    }
    case "map":
      return mapValue(datum, options);
    default:
      return children.map((item) => valueOfDatum(item.schema, item, options));
  }
}

/** The JavaScript type of each Avro type's values. avsc cannot tell two branches of the same one apart. */
const KINDS: Readonly<Record<string, string>> = {
  int: "number",
  float: "number",
  double: "number",
  enum: "string",
  fixed: "bytes",
  map: "record",
};

function kindOf(schema: Schema, options: ValueOptions): string {
  const type = schema.type === "long" && options.longs === "number" ? "int" : schema.type;
  return logicalValueOf(schema, options)?.kind ?? KINDS[type] ?? type;
}

function unionValue(union: UnionSchema, branch: Schema, value: unknown, options: ValueOptions): unknown {
  const tag = tagsOf(union)[union.branches.indexOf(branch)];
  if (tag === undefined) return value;
  if (options.values !== "avsc") return { type: tag, value };
  const hasKinds = !union.branches.some((one) => converterOf(one, options) ?? decimalPlaces(one, options));
  if (hasKinds && new Set(union.branches.map((one) => kindOf(one, options))).size === union.branches.length)
    return value;
  return { [isNamed(branch) && !tag.startsWith(".") ? branch.fullName : tag]: value };
}

const blanks = new WeakMap<RecordSchema, Record<string, unknown>>();

/** Returns a record's template. A copy is faster to fill than `{}`, and has `__proto__` as an own property. */
function blankOf(schema: RecordSchema): Record<string, unknown> {
  let blank = blanks.get(schema);
  if (!blank) blanks.set(schema, (blank = Object.fromEntries(schema.fields.map(({ name }) => [name, null]))));
  return blank;
}

function mapValue({ children, keys }: CompoundDatum, options: ValueOptions): unknown {
  const entries = children.map((item, index) => [keys[index]!, valueOfDatum(item.schema, item, options)] as const);
  return options.maps === "object" ? Object.fromEntries(entries) : new Map(entries);
}

/** The conversion of a type whose values differ from those of its underlying type. */
interface LogicalValue {
  readonly kind: "string" | "record";
  readonly valueOf: (underlying: never) => unknown;
}

function text(valueOf: (underlying: never) => string): LogicalValue {
  return { kind: "string", valueOf };
}

function avroLogicalValue(logical: LogicalType): LogicalValue | undefined {
  switch (logical.name) {
    case "decimal":
      return text((bytes: Uint8Array) => decimalOf(signedOf(bytes), logical.scale));
    case "big-decimal":
      return text(bigDecimalOf);
    case "uuid":
      return text((value: string | Uint8Array) => (typeof value === "string" ? value : uuidOf(value)));
    case "date":
      return text(dateOf);
    case "duration":
      return { kind: "record", valueOf: durationOf };
    case "timestamp-millis":
      return { kind: "record", valueOf: (millis: bigint) => new Date(numberWithin(millis, MAX_DATE_MILLIS, "a Date")) };
    case "time-millis":
    case "time-micros":
    case "timestamp-micros":
    case "timestamp-nanos":
    case "local-timestamp-millis":
    case "local-timestamp-micros":
    case "local-timestamp-nanos":
      return undefined;
  }
}

const CONNECT_NAME =
  /^(?:org\.apache\.kafka\.connect\.data\.|(io\.debezium\.time\.)(Micro|Nano)?)(Date|Time|Timestamp)$/;

function connectValue({ type, attributes }: Schema): LogicalValue | undefined {
  const name = attributes["connect.name"];
  const [, debezium, prefix, what] = (typeof name === "string" && CONNECT_NAME.exec(name)) || [];
  if (!what || type !== (prefix || what === "Timestamp" ? "long" : "int")) return undefined;
  if (what === "Date") return prefix ? undefined : text(dateOf);
  const second = prefix === "Nano" ? 10n ** 9n : prefix ? 10n ** 6n : 1000n;
  if (what === "Time") return text((count: number | bigint) => timeOf(BigInt(count), second));
  return text((count: bigint) => timestampOf(count, second) + (debezium ? "" : "Z"));
}

function logicalValueOf(schema: Schema, options: ValueOptions): LogicalValue | undefined {
  const logical = options.logicalTypes === "raw" ? undefined : logicalTypeOf(schema);
  return (logical && avroLogicalValue(logical)) ?? (options.connectTypes ? connectValue(schema) : undefined);
}

function scalarValue({ schema, value }: ScalarDatum, options: ValueOptions): unknown {
  const logical = logicalValueOf(schema, options);
  if (logical) return logical.valueOf(value as never);
  if (typeof value === "bigint" && options.longs === "number") return numberWithin(value, 2n ** 53n - 1n, "a number");
  if (typeof value !== "object" || value === null) return value;
  return options.values === "avsc" ? copyOf(value) : new Uint8Array(value);
}

function durationOf(bytes: Uint8Array): Duration {
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  return { months: view.getUint32(0, true), days: view.getUint32(4, true), millis: view.getUint32(8, true) };
}

/** `second` is the number of units in a second. */
function timeOf(count: bigint, second: bigint): string {
  if (count < 0n) return `-${timeOf(-count, second)}`;
  const seconds = count / second;
  const parts = [seconds / 3600n, (seconds / 60n) % 60n, seconds % 60n].map((part) => String(part).padStart(2, "0"));
  return `${parts.join(":")}.${String(second + (count % second)).slice(1)}`;
}

function timestampOf(count: bigint, second: bigint): string {
  const day = 86_400n * second;
  const days = count / day - (count % day < 0n ? 1n : 0n);
  return `${dateOf(Number(days))}T${timeOf(count - days * day, second)}`;
}

function numberWithin(value: bigint, limit: bigint, holder: string): number {
  if (value > limit || value < -limit) throw new NoValueError(`${value} does not fit ${holder}`);
  return Number(value);
}

function uuidOf(bytes: Uint8Array): string {
  const cuts = [0, 4, 6, 8, 10, 16];
  return cuts
    .slice(1)
    .map((end, index) => toHex(bytes.subarray(cuts[index], end)))
    .join("-");
}

/** Reads big-endian two's complement. */
export function signedOf(bytes: Uint8Array): bigint {
  return bytes.reduce((sum, byte) => sum * 256n + BigInt(byte), (bytes[0] ?? 0) < 128 ? 0n : -1n);
}

/** Writes big-endian two's complement, in `size` bytes or as many more as the value needs. */
export function bytesOf(unscaled: bigint, size = 1): Uint8Array {
  while (BigInt.asIntN(size * 8, unscaled) !== unscaled) size++;
  return new Uint8Array(size).map((_, index) => Number((unscaled >> BigInt(8 * (size - 1 - index))) & 255n));
}

function decimalOf(unscaled: bigint, scale: number): string {
  if (unscaled < 0n) return `-${decimalOf(-unscaled, scale)}`;
  if (scale < 0 || scale - String(unscaled).length > MAX_LEADING_ZEROS) return `${unscaled}e${-scale}`;
  const one = 10n ** BigInt(scale);
  return scale === 0 ? String(unscaled) : `${unscaled / one}.${String(one + (unscaled % one)).slice(1)}`;
}

/** The bytes hold the unscaled value, as Avro bytes, and then the scale, as an Avro int. */
function bigDecimalOf(bytes: Uint8Array): string {
  let position = 0;
  const readInt = (): number => {
    for (let zigzag = 0, weight = 1; weight < 2 ** 35 && position < bytes.length; weight *= 128) {
      const byte = bytes[position++]!;
      zigzag += (byte % 128) * weight;
      if (byte < 128 && zigzag < 2 ** 32) return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
    }
    return NaN;
  };
  const length = readInt();
  const unscaled = bytes.subarray(position, position + length);
  position += length;
  const scale = length >= 0 ? readInt() : NaN;
  if (Number.isNaN(scale) || position !== bytes.length) throw new NoValueError("the bytes are not a big-decimal");
  return decimalOf(signedOf(unscaled), scale);
}

/** Returns the days from 1970 to the start of a year. */
function daysBefore(year: number): number {
  const leapDays = Math.floor((year - 1) / 4) - Math.floor((year - 1) / 100) + Math.floor((year - 1) / 400);
  return 365 * (year - 1) + leapDays - 719_162;
}

function dateOf(days: number): string {
  let year = 1971 + Math.floor(days / 365.2425);
  while (daysBefore(year) > days) year--;
  const february = daysBefore(year + 1) - daysBefore(year) - 337;
  const lengths = [31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
  let [month, day] = [0, days - daysBefore(year)];
  while (day >= lengths[month]!) day -= lengths[month++]!;
  const padded = (number: number, width: number): string => String(Math.abs(number)).padStart(width, "0");
  const yearText = year >= 0 && year <= 9999 ? padded(year, 4) : (year < 0 ? "-" : "+") + padded(year, 6);
  return `${yearText}-${padded(month + 1, 2)}-${padded(day + 1, 2)}`;
}
