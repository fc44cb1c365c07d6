// The table of logical types. The parser, both codecs, JSON, the samplers, the rules and the type generator know a
// logical type only through its entry here. The oracle in src/testing states each once more, to check the others.
import type * as wire from "../wire/index.js";
import { dateText } from "../wire/logical/date.js";
import { bigDecimalBytes } from "../wire/logical/decimal.js";
import { uuidText } from "../wire/logical/uuid.js";
import { pastLimit } from "./error.js";
import { isInteger, type Json, member, stringMember } from "./json.js";
import { MAX_DECIMAL_PRECISION } from "./limits.js";
import type { LogicalType, Scalar, PrimitiveType, Schema } from "./model.js";

type Wire = typeof wire;

/** The name of a function of avrolve/wire whose first parameters are `Given`, and constants for its others. */
export type Call<Given extends unknown[]> = {
  [Name in keyof Wire]: Wire[Name] extends (...parameters: infer All) => unknown
    ? All extends [...Given, ...infer Rest extends (number | boolean | undefined)[]]
      ? readonly [Name, ...Rest]
      : never
    : never;
}[keyof Wire];

/** How a codec goes between the bytes and a value that is not simply the underlying type's. */
export interface Conversion {
  /** The values' type in generated code, where `$` is avrolve/wire. */
  readonly type: string;
  /** What `kindOf` says of the values. */
  readonly kind: "string" | "object";
  readonly read: Call<[wire.Reader, number]>;
  readonly write: Call<[wire.Writer, number, unknown]>;
  /** For promotions and defaults. It takes a long as a number or a bigint. Undefined where the value stays as it is. */
  readonly fromUnderlying: Call<[unknown]> | undefined;
  /** For versions that have another type. It validates the value, and gives a long as a number or a bigint. */
  readonly toUnderlying: Call<[unknown]>;
  /** For JSDoc: what the type does not tell. */
  readonly note: string;
  /** Present if Avro accepts defaults that `fromUnderlying` or `toUnderlying` refuses. Each is part of a sentence. */
  readonly unfit?: { readonly noun: string; readonly problem: string; readonly usable: string };
}

/** What stands for a value in plain JSON. */
export type PlainForm =
  /** The value itself, which is a string that matches `pattern`. Values with the same `meaning` are equal. */
  | {
      readonly kind: "text";
      readonly expected: string;
      readonly pattern: string;
      readonly meaning: (text: string) => string;
    }
  /** The value itself, with at most so many digits before the point and after, if there is a limit. */
  | { readonly kind: "decimal"; readonly expected: string; readonly digits?: readonly [before: number, after: number] }
  | { readonly kind: "date" }
  | { readonly kind: "time"; readonly digits: Digits }
  | { readonly kind: "timestamp"; readonly digits: Digits; readonly isLocal: boolean }
  | { readonly kind: "duration" };

/** Which values of the underlying type are valid. */
export type Validity =
  | { readonly kind: "all" }
  /** An int or a long within these bounds. With `ifConverted`, a raw value may be any. */
  | { readonly kind: "range"; readonly min: bigint; readonly max: bigint; readonly ifConverted: boolean }
  /** A number of so many digits at most, in two's complement. */
  | { readonly kind: "digits"; readonly precision: number }
  /** The valid values are those that `make` gives. It draws on a source of whole numbers from 0 to `count` - 1. */
  | { readonly kind: "made"; readonly make: (below: Below) => Scalar };

/** The number of digits in a second's fraction. */
export type Digits = 3 | 6 | 9;

export type Below = (count: number) => number;

/** What a logical type means where it stands, with its parameters and its underlying type. */
export interface LogicalDefinition {
  /** Undefined where values are those of the underlying type. */
  readonly conversion: Conversion | undefined;
  readonly plain: PlainForm;
  /** What the underlying value counts, for telling whether it means what a type of Kafka Connect does. */
  readonly unit: string | undefined;
  /** For JSDoc: what the underlying value means. */
  readonly note: string;
  readonly valid: Validity;
  /** The smallest valid value of the underlying type, where that type's own zero is none. */
  readonly zero: Scalar | undefined;
  /** Makes a value that is pleasant to read: a converted one if there is a conversion, and a long as a bigint. */
  readonly example: (below: Below) => unknown;
}

interface Entry<Logical extends LogicalType> {
  /** The types that it annotates. A number is a fixed of that size. */
  readonly annotates: readonly (PrimitiveType | "fixed" | number)[];
  readonly parameters?: {
    readonly names: readonly string[];
    /** Gives the reason where the type must be ignored. */
    read(json: Json, size: number | undefined): Logical | string;
    /** The parameters that hold a value of `own` to what another version's type can carry. */
    narrow(own: Logical, other: Logical): Logical;
  };
  /** `size` is that of a fixed. */
  define(logical: Logical, size: number | undefined): LogicalDefinition;
}

const DAY_SECONDS = 86_400;
const MAX_DATE_MILLIS = 8_640_000_000_000_000n;
const NIL_UUID = "00000000-0000-0000-0000-000000000000";
const UNITS = { 3: "milliseconds", 6: "microseconds", 9: "nanoseconds" } as const;
const ALL: Validity = { kind: "all" };

function sentence(phrase: string): string {
  return `${phrase[0]!.toUpperCase()}${phrase.slice(1)}.`;
}

/** Examples fall in the five years from 2020. They do not follow the clock, so that a seed always gives the same. */
export function exampleSeconds(below: Below): number {
  return 18_262 * DAY_SECONDS + below(1827 * DAY_SECONDS);
}

export function timeOfDay(digits: Digits, as: (count: number) => number | bigint): LogicalDefinition {
  const unit = `${UNITS[digits]} since midnight`;
  return {
    conversion: undefined,
    plain: { kind: "time", digits },
    unit,
    note: sentence(unit),
    valid: { kind: "range", min: 0n, max: BigInt(DAY_SECONDS * 10 ** digits - 1), ifConverted: false },
    zero: undefined,
    example: (below) => as(below(DAY_SECONDS) * 10 ** digits),
  };
}

export function timestamp(digits: Digits, zone: "UTC" | "local"): LogicalDefinition {
  return {
    conversion: undefined,
    plain: { kind: "timestamp", digits, isLocal: zone === "local" },
    unit: `${UNITS[digits]} since 1970`,
    note: sentence(`${UNITS[digits]} since 1970-01-01 00:00 ${zone === "local" ? "in no time zone" : zone}`),
    valid: ALL,
    zero: undefined,
    example: (below) => BigInt(exampleSeconds(below)) * BigInt(10 ** digits),
  };
}

function readDecimal(json: Json, size: number | undefined): Extract<LogicalType, { name: "decimal" }> | string {
  const precisionJson = member(json, "precision");
  const scaleJson = member(json, "scale");
  if (!isInteger(precisionJson) || Number(precisionJson.text) < 1) return "it needs a whole precision of 1 or more";
  const precision = Number(precisionJson.text);
  // Avro Java ignores such a decimal too.
  if (precision >= 2 ** 31) return "its precision must fit an int";
  const scale = scaleJson === undefined ? 0 : isInteger(scaleJson) ? Number(scaleJson.text) : -1;
  if (scale < 0 || scale > precision) return "its scale must be a whole number from 0 to its precision";
  if (size !== undefined && precision > Math.floor((8 * size - 1) * Math.log10(2))) {
    return `${size} bytes cannot hold ${precision} digits`;
  }
  if (precision > MAX_DECIMAL_PRECISION) {
    throw pastLimit(precisionJson, `The precision is too large; the limit is ${MAX_DECIMAL_PRECISION}.`);
  }
  return { name: "decimal", precision, scale };
}

/**
 * Makes a big-decimal of up to 40 digits. Now and then its scale is negative, or so large that its text has an
 * exponent.
 */
function anyBigDecimal(below: Below): Uint8Array {
  const digits = Array.from({ length: below(41) }, () => below(10)).join("");
  const scale = below(8) === 0 ? [-3, 200][below(2)]! : below(10);
  return bigDecimalBytes(`${below(2) === 0 ? "-" : ""}0${digits}e${-scale}`);
}

function randomBytes(size: number, below: Below): Uint8Array {
  return new Uint8Array(size).map(() => below(256));
}

const LOGICAL_TYPES: { readonly [Name in LogicalType["name"]]: Entry<LogicalType & { name: Name }> } = {
  decimal: {
    annotates: ["bytes", "fixed"],
    parameters: {
      names: ["precision", "scale"],
      read: readDecimal,
      narrow: (own, other) => ({ ...own, precision: Math.min(own.precision, other.precision) }),
    },
    define: ({ precision, scale }, size) => {
      const note = `Logical type: decimal(${precision}, ${scale}).`;
      const expected = `a decimal of at most ${precision - scale} digits before the point and ${scale} after`;
      const [before, after] = [Math.min(precision - scale, 3), Math.min(scale, 2)];
      return {
        conversion: {
          type: "string",
          kind: "string",
          read: size === undefined ? ["readDecimal", scale] : ["readFixedDecimal", scale, size],
          write:
            size === undefined ? ["writeDecimal", precision, scale] : ["writeFixedDecimal", precision, scale, size],
          fromUnderlying: ["decimalText", scale],
          toUnderlying:
            size === undefined ? ["decimalBytes", precision, scale] : ["decimalBytes", precision, scale, size],
          note,
        },
        plain: { kind: "decimal", expected, digits: [precision - scale, scale] },
        unit: undefined,
        note,
        valid: { kind: "digits", precision },
        zero: size === undefined ? Uint8Array.of(0) : undefined,
        example: (below) => (below(10 ** (before + after)) / 10 ** after).toFixed(after) + "0".repeat(scale - after),
      };
    },
  },
  "big-decimal": {
    annotates: ["bytes"],
    define: () => ({
      conversion: {
        type: "string",
        kind: "string",
        read: ["readBigDecimal"],
        write: ["writeBigDecimal"],
        fromUnderlying: ["bigDecimalText"],
        toUnderlying: ["bigDecimalBytes"],
        note: "Logical type: big-decimal.",
        unfit: {
          noun: "a big-decimal",
          problem: "is not a big-decimal",
          usable: 'a big-decimal, such as "\\u0002\\u0000\\u0000"',
        },
      },
      plain: { kind: "decimal", expected: "a decimal" },
      unit: undefined,
      note: "Logical type: big-decimal.",
      valid: { kind: "made", make: anyBigDecimal },
      // The byte 0 behind its length, and then the scale.
      zero: Uint8Array.of(2, 0, 0),
      example: (below) => (below(100_000) / 100).toFixed(2),
    }),
  },
  uuid: {
    annotates: ["string", 16],
    define: (_, size) => ({
      conversion: {
        type: "string",
        kind: "string",
        read: [size ? "readFixedUuid" : "readUuid"],
        write: [size ? "writeFixedUuid" : "writeUuid"],
        fromUnderlying: size ? ["uuidText"] : undefined,
        toUnderlying: [size ? "uuidBytes" : "checkedUuid"],
        note: "Logical type: uuid.",
        unfit: { noun: "a UUID", problem: "is not a UUID", usable: `"${NIL_UUID}", or null in a union` },
      },
      plain: {
        kind: "text",
        expected: "a UUID as 8-4-4-4-12 hex digits",
        pattern: "^[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$",
        meaning: (text) => text.toLowerCase(),
      },
      unit: undefined,
      note: "Logical type: uuid.",
      valid: size ? ALL : { kind: "made", make: (below) => uuidText(randomBytes(16, below)) },
      zero: size ? undefined : NIL_UUID,
      example: (below) =>
        uuidText(
          randomBytes(16, below)
            .with(6, 0x40 + below(16))
            .with(8, 0x80 + below(64)),
        ),
    }),
  },
  date: {
    annotates: ["int"],
    define: () => ({
      conversion: {
        type: "string",
        kind: "string",
        read: ["readDate"],
        write: ["writeDate"],
        fromUnderlying: ["dateText"],
        toUnderlying: ["dateDays"],
        note: "A date, as YYYY-MM-DD.",
      },
      plain: { kind: "date" },
      unit: "days since 1970",
      note: "Days since 1970-01-01.",
      valid: ALL,
      zero: undefined,
      example: (below) => dateText(Math.floor(exampleSeconds(below) / DAY_SECONDS)),
    }),
  },
  duration: {
    annotates: [12],
    define: () => ({
      conversion: {
        type: "$.Duration",
        kind: "object",
        read: ["readDuration"],
        write: ["writeDuration"],
        fromUnderlying: ["durationOf"],
        toUnderlying: ["durationBytes"],
        note: "Logical type: duration.",
      },
      plain: { kind: "duration" },
      unit: undefined,
      note: "Logical type: duration.",
      valid: ALL,
      zero: undefined,
      example: (below) => ({ months: below(12), days: below(28), millis: below(24) * 3_600_000 }),
    }),
  },
  "time-millis": { annotates: ["int"], define: () => timeOfDay(3, Number) },
  "time-micros": { annotates: ["long"], define: () => timeOfDay(6, BigInt) },
  "timestamp-millis": {
    annotates: ["long"],
    define: () => ({
      ...timestamp(3, "UTC"),
      conversion: {
        type: "Date",
        kind: "object",
        read: ["readTimestamp"],
        write: ["writeTimestamp"],
        fromUnderlying: ["timestampDate"],
        toUnderlying: ["timestampMillis"],
        note: "",
        unfit: {
          noun: "a Date",
          problem: "is too far off for a Date",
          usable: `a time within ±${MAX_DATE_MILLIS}, or null in a union`,
        },
      },
      valid: { kind: "range", min: -MAX_DATE_MILLIS, max: MAX_DATE_MILLIS, ifConverted: true },
      example: (below) => new Date(exampleSeconds(below) * 1000),
    }),
  },
  "timestamp-micros": { annotates: ["long"], define: () => timestamp(6, "UTC") },
  "timestamp-nanos": { annotates: ["long"], define: () => timestamp(9, "UTC") },
  "local-timestamp-millis": { annotates: ["long"], define: () => timestamp(3, "local") },
  "local-timestamp-micros": { annotates: ["long"], define: () => timestamp(6, "local") },
  "local-timestamp-nanos": { annotates: ["long"], define: () => timestamp(9, "local") },
};

export const LOGICAL_TYPE_NAMES = Object.keys(LOGICAL_TYPES);

/** The attributes that declare any logical type. */
export const LOGICAL_ATTRIBUTES = [
  "logicalType",
  ...new Set(Object.values(LOGICAL_TYPES).flatMap(({ parameters }) => parameters?.names ?? [])),
];

export function isLogicalTypeName(name: string): name is LogicalType["name"] {
  return Object.hasOwn(LOGICAL_TYPES, name);
}

function entryOf(name: LogicalType["name"]): Entry<LogicalType> {
  return LOGICAL_TYPES[name];
}

export function underlyingTypeOf(name: LogicalType["name"]): string {
  const first = entryOf(name).annotates[0];
  return typeof first === "string" ? first : "fixed";
}

/** The attributes beside `logicalType` that belong to it. */
export function parameterNamesOf({ name }: LogicalType): readonly string[] {
  return entryOf(name).parameters?.names ?? [];
}

/** Reads the declared logical type. Where Avro knows the name but says to ignore it here, gives the reason instead. */
export function readLogicalType(json: Json, type: string, size?: number): LogicalType | string | undefined {
  const name = stringMember(json, "logicalType");
  if (name === undefined || !isLogicalTypeName(name)) return undefined;
  const { annotates, parameters } = entryOf(name);
  if (!annotates.some((allowed) => allowed === type || allowed === size)) {
    const names = annotates.map((allowed) => (typeof allowed === "number" ? `a fixed of size ${allowed}` : allowed));
    return `it annotates only ${names.join(" or ")}`;
  }
  return parameters ? parameters.read(json, size) : ({ name } as LogicalType);
}

export function define(logical: LogicalType, size?: number): LogicalDefinition {
  return entryOf(logical.name).define(logical, size);
}

/**
 * Gives the definition of a type's logical type. With `target`, it accepts only the values that the other version's
 * type can hold too.
 */
export function definitionOf(schema: Schema, target: Schema = schema): LogicalDefinition | undefined {
  if (!("logicalType" in schema) || !schema.logicalType) return undefined;
  const own = schema.logicalType;
  const other = "logicalType" in target && target.logicalType?.name === own.name ? target.logicalType : own;
  const logical = entryOf(own.name).parameters?.narrow(own, other) ?? own;
  return define(logical, schema.type === "fixed" ? schema.size : undefined);
}
