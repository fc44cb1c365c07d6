// Avro checks a default against the underlying type alone. This finds the defaults from which code can make no value,
// or makes a value that the author did not mean.
import { linkConversion } from "../../codec/calls.js";
import { MAX_FREE_DEFAULT_SIZE, scalarDefault, withoutUnion } from "../../codec/defaults.js";
import { conversionOf, isVariableDecimal } from "../../codec/options.js";
import { CONNECT_DECIMAL, connectTypeOf } from "../../schema/connect.js";
import { MAX_DATUM_SIZE } from "../../schema/datum.js";
import { member } from "../../schema/json.js";
import { type Datum, type Field, logicalTypeOf, type ScalarDatum, type Schema } from "../../schema/model.js";
import { fromBase64 } from "../../values/base64.js";
import type { ValueOptions } from "../../wire/codec.js";
import { unlessFault } from "../../wire/fault.js";
import { decimalText } from "../../wire/logical/decimal.js";
import { DEFAULT_MAX_ZERO_WIDTH_ITEMS } from "../../wire/reader.js";
import type { Wording } from "../pair/issue.js";
import type { LintCheck } from "./lints.js";

/** Why a default has no value. Each member is a phrase for the finding's message or fix. */
export interface UnusableDefault {
  readonly problem: string;
  /** What a working default would be. */
  readonly usable: string;
  /** The options under which the default has a value, if there are any. */
  readonly setting: string | undefined;
}

/**
 * Whether a default has a value under the options. It asks the codec, so the verdict cannot differ from a real read.
 */
export function hasValue(datum: ScalarDatum, options: ValueOptions): boolean {
  return unlessFault(() => scalarDefault(datum, options)) !== undefined;
}

/** Whether a default's converted value can be encoded again. */
function isWritable(datum: ScalarDatum): boolean {
  const toUnderlying = linkConversion(conversionOf(datum.schema, {})?.toUnderlying);
  return unlessFault(() => toUnderlying(scalarDefault(datum, {}))) !== undefined;
}

function whyScalarUnusable(datum: ScalarDatum, options: ValueOptions): UnusableDefault | undefined {
  if (hasValue(datum, options)) return undefined;
  const raw = 'logicalTypes to "raw"';
  const unfit = conversionOf(datum.schema, options)?.unfit;
  if (unfit) {
    const isEnough = hasValue(datum, { ...options, logicalTypes: "raw" });
    return { problem: unfit.problem, usable: unfit.usable, setting: isEnough ? raw : `${raw} and longs to "bigint"` };
  }
  return {
    problem: "is too large for a number",
    usable: `a long within ±${Number.MAX_SAFE_INTEGER}, or null in a union`,
    setting: 'longs to "bigint"',
  };
}

function whyTooLarge(
  { size }: Datum,
  { maxZeroWidthItems = DEFAULT_MAX_ZERO_WIDTH_ITEMS }: ValueOptions,
): UnusableDefault | undefined {
  const limit = Math.min(Math.max(maxZeroWidthItems, MAX_FREE_DEFAULT_SIZE), MAX_DATUM_SIZE);
  if (size <= limit) return undefined;
  const setting = size <= MAX_DATUM_SIZE ? `maxZeroWidthItems to ${DEFAULT_MAX_ZERO_WIDTH_ITEMS}` : undefined;
  return { problem: `holds more than ${limit} values`, usable: "a smaller value", setting };
}

/** Explains why a read that needs the field's default throws, or returns undefined if it does not. */
export function whyDefaultUnusable({ default: whole }: Field, options: ValueOptions): UnusableDefault | undefined {
  if (!whole) return undefined;
  // Nearly every default is a scalar, perhaps in a union, or an empty collection.
  const bare = withoutUnion(whole);
  if (bare.kind === "scalar") return bare.value === null ? undefined : whyScalarUnusable(bare, options);
  if (bare.children.length === 0) return undefined;
  // Datums share their parts, and the set grows as it is walked.
  const parts = new Set<Datum>([whole]);
  for (const part of parts) {
    if (part.kind === "compound") for (const child of part.children) parts.add(child);
    const unusable = part.kind === "scalar" ? whyScalarUnusable(part, options) : whyTooLarge(part, options);
    if (unusable) return unusable;
  }
  return undefined;
}

/** Returns the datums that the field's own default spells out, without those taken from other fields' defaults. */
function partsOfDefault(field: Field): Datum[] {
  const found: Datum[] = field.default ? [field.default] : [];
  for (const datum of found) {
    if (datum.kind === "scalar") continue;
    const fields = datum.schema.type === "record" ? datum.schema.fields : [];
    for (const [index, child] of datum.children.entries()) if (child !== fields[index]?.default) found.push(child);
  }
  return found;
}

export function scalarsInDefault(field: Field): ScalarDatum[] {
  return partsOfDefault(field).filter((datum) => datum.kind === "scalar");
}

const BASE64 = /^[A-Za-z0-9+/]+={0,2}$/;
/** A fix does not spell out a default of more bytes than this. */
const MAX_SPELLED = 32;

/** Decodes a default that looks like base64, which is how Kafka Connect's JSON writes bytes. */
function intendedBytes(bytes: Uint8Array): Uint8Array | undefined {
  const text = new TextDecoder().decode(bytes);
  return BASE64.test(text) ? fromBase64(text) : undefined;
}

function base64Advice(meant: Uint8Array): string {
  const escapes = Array.from(meant, (byte) => `\\u${byte.toString(16).padStart(4, "0")}`).join("");
  const example = meant.length > MAX_SPELLED ? "" : `: "${escapes}"`;
  return `A default is not decoded from base64. Write one character for each byte${example}.`;
}

function amountsOf(meant: Uint8Array, bytes: Uint8Array, scale: number): string {
  const amount = (unscaled: Uint8Array): string => decimalText(unscaled, scale).slice(0, 60);
  return `looks like base64 for ${amount(meant)}, but stands for ${amount(bytes)}.`;
}

/**
 * Detects a bytes default that was written in base64. `scale` is set if the bytes are a VariableScaleDecimal's value.
 */
function bytesMistake(schema: Schema, bytes: Uint8Array, scale: number | undefined): Wording | undefined {
  const connect = connectTypeOf(schema);
  const isConnectDecimal = connect?.name === CONNECT_DECIMAL;
  const meant = intendedBytes(bytes);
  // Without padding, any word of four letters would pass for base64.
  if (!meant || !(bytes.at(-1) === "=".charCodeAt(0) || isConnectDecimal || scale !== undefined)) return undefined;
  const declared = isConnectDecimal ? (connect.parameters.get("scale") ?? "") : "";
  const known = scale ?? (/^-?\d{1,9}$/.test(declared) ? Number(declared) : undefined);
  const message =
    known === undefined
      ? `looks like base64, but is read as those ${bytes.length} characters.`
      : amountsOf(meant, bytes, known);
  return { message, fix: base64Advice(meant) };
}

/** Maps the unscaled value of each VariableScaleDecimal in a default to its scale. */
function variableScalesIn(field: Field): Map<Datum, number> {
  const scales = new Map<Datum, number>();
  for (const part of partsOfDefault(field)) {
    if (part.kind === "scalar" || !isVariableDecimal(part.schema, { connectTypes: true })) continue;
    const child = (type: string): ScalarDatum =>
      part.children.find(({ schema }) => schema.type === type) as ScalarDatum;
    scales.set(child("bytes"), Number(child("int").value));
  }
  return scales;
}

function decimalMistake(datum: ScalarDatum, precision: number, scale: number): Wording | undefined {
  const { schema, value } = datum;
  const bytes = value as Uint8Array;
  const number = decimalText(bytes, scale);
  const looksLikeNumber = /^[+-]?\d+(\.\d+)?$/.test(new TextDecoder().decode(bytes));
  // A fixed's default that is too short has been filled up with zeros.
  const written = schema.type === "fixed" ? bytes.subarray(0, bytes.findLastIndex(Boolean) + 1) : bytes;
  const meant = looksLikeNumber ? undefined : intendedBytes(written);
  if (meant) {
    const message = amountsOf(meant, bytes, scale);
    const whole = new Uint8Array(schema.type === "fixed" ? schema.size : meant.length).fill(meant[0]! > 127 ? 255 : 0);
    whole.set(meant, whole.length - meant.length);
    return { message, fix: base64Advice(whole) };
  }
  if (!looksLikeNumber && isWritable(datum)) return undefined;
  const zero = "\\u0000".repeat(schema.type === "fixed" ? Math.min(schema.size, MAX_SPELLED) : 1);
  return {
    message: `stands for ${number.slice(0, 60)}${looksLikeNumber ? "" : `, which has more than ${precision} digits`}.`,
    fix: `A decimal's default is the bytes of its unscaled value, one character each. Zero is "${zero}".`,
  };
}

function mistakeIn(datum: ScalarDatum, variableScale: number | undefined, isRaw: boolean): Wording | undefined {
  const logical = logicalTypeOf(datum.schema);
  if (!logical && datum.value instanceof Uint8Array) return bytesMistake(datum.schema, datum.value, variableScale);
  // A bad decimal is the wrong amount under any options. The other types fail only when they are converted.
  if (logical?.name === "decimal") return decimalMistake(datum, logical.precision, logical.scale);
  const unfit = isRaw ? undefined : conversionOf(datum.schema, {})?.unfit;
  if (!unfit || isWritable(datum)) return undefined;
  if (hasValue(datum, {})) {
    return { message: `${unfit.problem}, so a value that takes it cannot be encoded.`, fix: `Use ${unfit.usable}.` };
  }
  return {
    message: `${unfit.problem}, so reading data that lacks the field throws.`,
    fix: `Use ${unfit.usable}, or set logicalTypes to "raw".`,
  };
}

export const defaultUnfit: LintCheck = (part, report, isRaw) => {
  if (part.kind !== "field") return;
  const scales = variableScalesIn(part.field);
  const mistake = scalarsInDefault(part.field)
    .map((datum) => mistakeIn(datum, scales.get(datum), isRaw))
    .find(Boolean);
  if (!mistake) return;
  const wording = { ...mistake, message: `The default of ${part.label} ${mistake.message}` };
  report(mistake.message, member(part.field.json, "default")!.location, wording);
};
