// The forms of logical types in plain JSON. The table of logical types says which of these each type has.
import { linkConversion } from "../codec/calls.js";
import { definitionUnder } from "../codec/options.js";
import { type Conversion, define, type LogicalDefinition, type PlainForm } from "../schema/logical-type.js";
import { logicalTypeOf, type Schema } from "../schema/model.js";
import type { ValueOptions } from "../wire/codec.js";
import { reject, unlessFault } from "../wire/fault.js";
import { dateDays } from "../wire/logical/date.js";
import { MAX_ZEROS, parseDecimal, type Scaled, scaledBytes, scaledText } from "../wire/logical/decimal.js";
import { isObject } from "../wire/values.js";
import { type Form, formOf, type FromToken, type JsonSchema, type Leaf, recordForm, type ScalarForm } from "./form.js";
import { either } from "./patterns.js";
import { type IntegerForm, intForm, safeLongForm, stringForm, underlyingForm } from "./scalars.js";
import { dateSchema, parseDate, printDate, type TimeFormat, timeOfDayFormat, timestampFormat } from "./times.js";

const DECIMAL = /^[+-]?\d+(\.\d+)?(e[+-]?\d+)?$/i;
const WITH_EXPONENT = /^[+-]?[0-9]+(?:\.[0-9]+)?[eE][+-]?[0-9]+$/;
/** A scale is an int, so it has ten digits at most. */
const DECIMAL_PATTERN = "[0-9]+(?:\\.[0-9]+)?(?:[eE][+-]?0*[0-9]{1,10})?";

type Plain<Kind> = Extract<PlainForm, { kind: Kind }>;

/** Normalises text by encoding and decoding it, so the codec's rules are not restated. Invalid text gives undefined. */
function normalizer({ fromUnderlying, toUnderlying }: Conversion): FromToken {
  const [from, to] = [linkConversion(fromUnderlying), linkConversion(toUnderlying)];
  return (text) => unlessFault(() => from(to(text)));
}

function textForm({ expected, pattern, meaning }: Plain<"text">, conversion: Conversion): ScalarForm {
  const normalize = normalizer(conversion);
  // Decoding passes any string through, and every decoded value must have a plain form.
  const toPlain = (value: unknown): string => (typeof value === "string" ? value : reject(expected, value));
  return stringForm(expected, {
    toPlain,
    fromString: normalize,
    equalityKey: (value) => (normalize(toPlain(value)) === undefined ? (value as string) : meaning(value as string)),
    jsonSchema: () => ({ type: "string", pattern }),
  });
}

function decimalKey(value: unknown): string {
  const { sign, digits, scale } = parseDecimal(value);
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return end === 0 ? "0" : `${sign === "-" ? sign : ""}${digits.slice(0, end)}e${digits.length - end - scale}`;
}

/**
 * No pattern can bound a number that has an exponent, so an exponent is allowed only where decoding may produce one.
 */
function decimalPattern(digits: Plain<"decimal">["digits"]): string {
  if (!digits) return `^[+-]?${DECIMAL_PATTERN}$`;
  const [before, after] = digits;
  const whole = before === 0 ? "0+" : `0*(?:0|[1-9][0-9]{0,${before - 1}})`;
  const fraction = after === 0 ? "0+" : `[0-9]{1,${after}}0*`;
  const tiny = after > MAX_ZEROS ? [`[0-9]{1,${after}}e-${after}`] : [];
  return `^[+-]?${either(`${whole}(?:\\.${fraction})?`, ...tiny)}$`;
}

/**
 * Returns a fast normaliser for the usual text, which only lacks trailing zeros. It returns undefined for other text.
 */
function zeroPadder([before, after]: readonly [number, number]): FromToken | undefined {
  if (before === 0 || after > MAX_ZEROS) return undefined;
  // Text that starts with "-0" is left to the slow path, since it may be zero, which has no sign.
  const whole = `(?:0|-?[1-9]\\d{0,${before - 1}})`;
  const usual = new RegExp(after === 0 ? `^${whole}$` : `^${whole}(?:\\.\\d{1,${after}})?$`);
  return (text) => {
    if (!usual.test(text)) return undefined;
    if (after === 0 || (text.length > after && text[text.length - after - 1] === ".")) return text;
    const point = text.indexOf(".");
    return point < 0 ? `${text}.${"0".repeat(after)}` : text.padEnd(point + 1 + after, "0");
  };
}

function decimalForm({ expected, digits }: Plain<"decimal">, conversion: Conversion): ScalarForm {
  const normalize = normalizer(conversion);
  const pattern = decimalPattern(digits);
  const valid = new RegExp(pattern);
  const parse: FromToken = (text) => (DECIMAL.test(text) ? normalize(text) : undefined);
  const checked = (value: unknown): string =>
    typeof value === "string" && DECIMAL.test(value) ? value : reject(expected, value);
  const toPlain = (value: unknown): string =>
    typeof value === "string" && valid.test(value) ? value : ((normalize(checked(value)) ?? value) as string);
  const pad = digits && zeroPadder(digits);
  return stringForm(expected, {
    toPlain,
    print: (value) => `"${toPlain(value)}"`,
    fromPlain: (plain) =>
      typeof plain === "string" ? (pad?.(plain) ?? (valid.test(plain) ? normalize(plain) : undefined)) : undefined,
    fromString: parse,
    fromNumber: parse,
    // A double has fewer than 400 digits, so more nines would make no difference.
    claims: digits
      ? { wholes: Number("9".repeat(Math.min(digits[0], 400))), strings: WITH_EXPONENT }
      : { wholes: Infinity },
    equalityKey: decimalKey,
    jsonSchema: () => ({ type: "string", pattern }),
    advise: (plain) => (typeof plain === "number" ? "; a number may have been rounded, so send it as a string" : ""),
  });
}

/** Describes a date or time, which is text or the underlying count. */
function textOrCount(text: JsonSchema, example: string, count: IntegerForm): JsonSchema {
  const counts = count.jsonSchema();
  return { examples: [example], anyOf: [text, ...((counts.anyOf as JsonSchema[] | undefined) ?? [counts])] };
}

function dateForm(count: IntegerForm): ScalarForm {
  const isDate = (value: unknown): value is string => typeof value === "string" && parseDate(value) !== undefined;
  const ofDays = (days: unknown): string | undefined => (days === undefined ? undefined : printDate(days as number));
  return stringForm("a date as YYYY-MM-DD", {
    toPlain: (value) => (isDate(value) ? value : printDate(dateDays(value))),
    fromPlain: (plain) => (isDate(plain) ? plain : ofDays(count.fromPlain(plain))),
    fromString: (text) => (isDate(text) ? text : undefined),
    fromNumber: (text) => ofDays(count.fromNumber!(text)),
    jsonSchema: () => textOrCount(dateSchema(count.range), "2024-02-29", count),
  });
}

/** Makes the form of a time or a timestamp. A count that has no text, such as a time past midnight, stays a count. */
function timeForm(
  name: string,
  format: TimeFormat,
  count: IntegerForm,
  conversion: Conversion | undefined,
): ScalarForm {
  const [from, to] = [linkConversion(conversion?.fromUnderlying), linkConversion(conversion?.toUnderlying)];
  const valueOf = (whole: unknown): unknown => (whole === undefined ? undefined : from(whole));
  const fromString: FromToken = (text) => valueOf(count.fromInteger(format.parse(text)));
  const { fromQuotedLong } = count;
  return {
    kind: "scalar",
    expected: `a ${name} such as "${format.example}"`,
    toPlain: (value) => {
      const plain = count.toPlain(to(value));
      return format.print(BigInt(plain)) ?? plain;
    },
    print: (value) => {
      const digits = count.print(to(value));
      const text = format.print(BigInt(digits));
      return text === undefined ? digits : `"${text}"`;
    },
    fromPlain: (plain) =>
      (typeof plain === "string" ? fromString(plain) : undefined) ?? valueOf(count.fromPlain(plain)),
    fromString,
    fromNumber: (text) => valueOf(count.fromNumber!(text)),
    fromQuotedLong: fromQuotedLong && ((text) => valueOf(fromQuotedLong(text))),
    jsonSchema: () => textOrCount(format.jsonSchema(count.range), format.example, count),
    advise: count.advise,
    unfit: conversion?.unfit?.problem,
  };
}

function durationForm(): Form {
  const form = intForm("a whole number from 0 to 2^32 - 1", { min: 0n, max: 2n ** 32n - 1n });
  const fields = ["months", "days", "millis"].map((name) => ({ name, isInherited: false, form, fallback: undefined }));
  return recordForm("duration", fields);
}

/**
 * Returns the form of a date's or a time's underlying count. The option `longs` does not apply if values are converted.
 */
function countForm(schema: Leaf, { conversion, valid }: LogicalDefinition, options: ValueOptions): IntegerForm {
  if (conversion && valid.kind === "range" && valid.ifConverted) return safeLongForm(valid);
  return underlyingForm(schema, conversion ? {} : options) as IntegerForm;
}

/** Debezium's VariableScaleDecimal is a record, whose plain form is that of a big-decimal. */
function variableDecimalForm(): ScalarForm {
  const { plain, conversion } = define({ name: "big-decimal" });
  const form = decimalForm(plain as Plain<"decimal">, conversion!);
  const textOf = (record: unknown): string =>
    isObject(record) ? scaledText(record as Scaled) : reject(form.expected, record);
  const recordOf = (text: unknown): unknown => (text === undefined ? text : scaledBytes(text));
  return {
    ...form,
    toPlain: textOf,
    print: (record) => `"${textOf(record)}"`,
    fromPlain: (given) => recordOf(form.fromPlain(given)),
    fromString: (text) => recordOf(form.fromString!(text)),
    fromNumber: (text) => recordOf(form.fromNumber!(text)),
    equalityKey: (record) => decimalKey(textOf(record)),
  };
}

export function plainFormOf(root: Schema, options: ValueOptions): Form {
  return formOf(root, options, plainLeafForm, variableDecimalForm);
}

export function plainLeafForm(schema: Leaf, options: ValueOptions): Form {
  const definition = definitionUnder(schema, options);
  if (!definition) return underlyingForm(schema, options);
  const { conversion, plain } = definition;
  const isText = conversion?.kind === "string";
  const formOn = (format: TimeFormat): Form =>
    timeForm(logicalTypeOf(schema)?.name ?? plain.kind, format, countForm(schema, definition, options), conversion);
  switch (plain.kind) {
    case "text":
      return textForm(plain, conversion!);
    case "decimal":
      return decimalForm(plain, conversion!);
    case "date":
      return dateForm(countForm(schema, definition, options));
    case "time":
      return formOn(timeOfDayFormat(plain.digits, isText));
    case "timestamp":
      return formOn(timestampFormat(plain.digits, plain.isLocal, isText));
    case "duration":
      return durationForm();
  }
}
