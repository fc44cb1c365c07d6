// The forms of Avro's primitive, fixed and enum types, without logical types.
import { type EnumSchema, symbolIndexesOf } from "../schema/model.js";
import { closest } from "../schema/suggest.js";
import type { ValueOptions } from "../wire/codec.js";
import { mismatch, reject } from "../wire/fault.js";
import { isWellFormed } from "../wire/native.js";
import { toBuffer } from "../wire/scalars.js";
import { isBytes } from "../wire/values.js";
import { base64Pattern, fromBase64, toBase64 } from "./base64.js";
import { type Form, type FromToken, type Leaf, type ScalarForm, shortFloat } from "./form.js";
import { integerPattern, type Range } from "./patterns.js";

const NEEDS_ESCAPES = /[^ !#-[\]-\ud7ff]/;
const LONG_DIGITS = /^(?:0|-?[1-9]\d{0,18})$/;
const NON_FINITE = ["NaN", "Infinity", "-Infinity"];
/** JSON has no number for the first three, and JSON.stringify drops the sign of the last. */
export const QUOTED_REALS = [...NON_FINITE, "-0"];
/** The least number that rounds to an infinite float. */
const FLOAT_LIMIT = 2 ** 128 - 2 ** 103;
const MAX_SYMBOLS_SHOWN = 12;
const MAX_SAFE = Number.MAX_SAFE_INTEGER;

export const LONG_RANGE: Range = { min: -(2n ** 63n), max: 2n ** 63n - 1n };
const SAFE_RANGE: Range = { min: BigInt(-MAX_SAFE), max: BigInt(MAX_SAFE) };
const INT_RANGE: Range = { min: -(2n ** 31n), max: 2n ** 31n - 1n };

export function quoted(text: string): string {
  return NEEDS_ESCAPES.test(text) ? JSON.stringify(text) : `"${text}"`;
}

/** Returns ". Did you mean …?" to append to a message, or "" if no candidate is close. */
export function suggestion(word: string, candidates: Iterable<string>): string {
  const meant = closest(word, candidates);
  return meant === undefined ? "" : `. Did you mean "${meant}"?`;
}

type StringParts = Pick<ScalarForm, "jsonSchema"> &
  Partial<Omit<ScalarForm, "toPlain">> & {
    readonly toPlain: (value: unknown) => string;
    readonly fromString: FromToken;
  };

/** Makes the form of a type whose JSON is a string. */
export function stringForm(expected: string, parts: StringParts): ScalarForm {
  const { toPlain, fromString } = parts;
  return {
    kind: "scalar",
    expected,
    print: (value) => quoted(toPlain(value)),
    fromPlain: (plain) => (typeof plain === "string" ? fromString(plain) : undefined),
    ...parts,
  };
}

/**
 * Parses a whole number exactly, in any notation: 1000, 1000.0 or 1e3. A short one gives a number, a long one a bigint.
 */
export function parseInteger(text: string): number | bigint | undefined {
  const near = Number(text);
  if (text.length < 16 && near !== 0 && Number.isSafeInteger(near)) return near;
  if (!(Math.abs(near) < 2 ** 64)) return undefined;
  if (near === 0) return /^[-0.]+(e|$)/i.test(text) ? 0 : undefined;
  const [, whole, fraction = "", exponent = 0] = /^-?(\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(text)!;
  const [digits, point] = [whole! + fraction, whole!.length + Number(exponent)];
  if (point < 1 || /[1-9]/.test(digits.slice(point))) return undefined;
  const size = BigInt(digits.slice(0, point).padEnd(point, "0"));
  return near < 0 ? -size : size;
}

/** The form of an int or a long, on which those of dates and times build. */
export interface IntegerForm extends ScalarForm {
  readonly range: Range;
  /** Makes a value of a count. Returns undefined if the count is undefined or out of range. */
  readonly fromInteger: (whole: number | bigint | undefined) => unknown;
}

/** Makes the form of a whole number whose values are numbers, so `range` must hold only safe integers. */
export function intForm(expected: string, range: Range): IntegerForm {
  const [minimum, maximum] = [Number(range.min), Number(range.max)];
  // Adding 0 turns -0 into 0.
  const fromPlain = (plain: unknown): number | undefined =>
    typeof plain === "number" && Number.isInteger(plain) && plain >= minimum && plain <= maximum
      ? plain + 0
      : undefined;
  const toPlain = (value: unknown): number => fromPlain(value) ?? reject(expected, value);
  const fromInteger: IntegerForm["fromInteger"] = (whole) => fromPlain(Number(whole));
  return {
    kind: "scalar",
    expected,
    range,
    fromInteger,
    toPlain,
    print: (value) => `${toPlain(value)}`,
    fromPlain,
    fromNumber: (text) => fromInteger(parseInteger(text)),
    jsonSchema: () => ({ type: "integer", minimum, maximum }),
    advise: adviseOnQuotes,
  };
}

function adviseOnQuotes(plain: unknown): string {
  return typeof plain === "string" && /^-?\d+(\.\d+)?$/.test(plain) ? "; write it without quotes" : "";
}

function longForm(
  expected: string,
  range: Range,
  print: ScalarForm["print"],
  fromInteger: IntegerForm["fromInteger"],
): IntegerForm {
  const fromQuotedLong: FromToken = (text) =>
    LONG_DIGITS.test(text) ? fromInteger(text.length < 16 ? Number(text) : BigInt(text)) : undefined;
  const maximum = Math.min(Number(range.max), MAX_SAFE);
  const isRounded = (plain: unknown): boolean =>
    typeof plain === "number" && Math.abs(plain) > MAX_SAFE && Math.abs(plain) <= Number(range.max);
  return {
    kind: "scalar",
    expected,
    range,
    fromInteger,
    toPlain: print,
    print,
    fromPlain: (plain) =>
      typeof plain === "string"
        ? fromQuotedLong(plain)
        : Number.isSafeInteger(plain)
          ? fromInteger(plain as number)
          : undefined,
    fromNumber: (text) => fromInteger(parseInteger(text)),
    fromQuotedLong,
    jsonSchema: () => ({
      anyOf: [
        { type: "string", pattern: `^${integerPattern(range)}$` },
        { type: "integer", minimum: -maximum, maximum },
      ],
    }),
    advise: (plain) => (isRounded(plain) ? "; a number beyond 2^53 has been rounded, so send it as a string" : ""),
  };
}

/** Makes the form of a long whose values are numbers. */
export function safeLongForm(range = SAFE_RANGE): IntegerForm {
  const { expected, print, fromInteger } = intForm("a long (a safe whole number)", range);
  return longForm(expected, range, print, fromInteger);
}

function bigintForm(): IntegerForm {
  const fits = (value: unknown): value is bigint => typeof value === "bigint" && BigInt.asIntN(64, value) === value;
  const form = longForm(
    "a long (a 64-bit whole number)",
    LONG_RANGE,
    (value) => (fits(value) ? value.toString() : reject("a long (a 64-bit bigint)", value)),
    (whole) => (typeof whole === "number" ? BigInt(whole) : fits(whole) ? whole : undefined),
  );
  // JSON.parse rounds the largest long to 2^63.
  return { ...form, claims: { wholes: 2 ** 63 } };
}

/** Makes the form of a long under `longs: "number"`. */
function numberLongForm(): IntegerForm {
  const isUnsafe = (plain: unknown): boolean =>
    (typeof plain === "number" || (typeof plain === "string" && LONG_DIGITS.test(plain))) &&
    Math.abs(Number(plain)) > MAX_SAFE;
  return {
    ...safeLongForm(),
    advise: (plain) => (isUnsafe(plain) ? '; it is beyond ±(2^53 − 1), and longs is "number"' : ""),
  };
}

function realForm(type: "float" | "double"): ScalarForm {
  const isFloat = type === "float";
  const expected = isFloat ? "a float (a number within ±3.4e38)" : "a double (a number)";
  const finite = (number: number): number | undefined => {
    const value = isFloat ? Math.fround(number) : number;
    return Number.isFinite(value) ? value : undefined;
  };
  const toPlain = (value: unknown): string | number => {
    if (typeof value !== "number") throw mismatch(expected, value);
    if (!Number.isFinite(value)) return `${value}`;
    const rounded = finite(value) ?? reject(expected, value);
    return Object.is(rounded, -0) ? "-0" : isFloat ? shortFloat(rounded) : rounded;
  };
  const fromString: FromToken = (text) => (QUOTED_REALS.includes(text) ? Number(text) : undefined);
  const bounds = isFloat && { exclusiveMinimum: -FLOAT_LIMIT, exclusiveMaximum: FLOAT_LIMIT };
  return {
    kind: "scalar",
    expected,
    toPlain,
    print: (value) => {
      const plain = toPlain(value);
      // Many parsers take -0 for the integer 0.
      return typeof plain === "number" ? `${plain}` : plain === "-0" ? "-0.0" : `"${plain}"`;
    },
    // Non-finite numbers are refused: JSON.parse makes Infinity of 1e999, and an HTML form makes NaN of an empty input.
    fromPlain: (plain) =>
      typeof plain === "number" ? finite(plain) : typeof plain === "string" ? fromString(plain) : undefined,
    fromNumber: (text) => (NON_FINITE.includes(text) ? Number(text) : finite(Number(text))),
    fromString,
    jsonSchema: () => ({
      anyOf: [
        { type: "number", ...bounds },
        { type: "string", enum: QUOTED_REALS },
      ],
    }),
    advise: adviseOnQuotes,
  };
}

/** A way to write bytes as a string. */
export interface BytesText {
  readonly name: string;
  readonly print: (bytes: Uint8Array) => string;
  /** Returns bytes in memory of their own, or undefined if the text is invalid. */
  readonly parse: (text: string) => Uint8Array | undefined;
}

const BASE64: BytesText = { name: "in base64", print: toBase64, parse: fromBase64 };

export function bytesForm(size: number | undefined, { values }: ValueOptions, text = BASE64): ScalarForm {
  const what = size === undefined ? "bytes" : `${size} bytes`;
  const fits = (value: unknown): value is Uint8Array => isBytes(value) && value.length === (size ?? value.length);
  return stringForm(`${what} ${text.name}`, {
    toPlain: (value) => (fits(value) ? text.print(value) : reject(`a Uint8Array of ${what}`, value)),
    fromString: (given) => {
      const bytes = text.parse(given);
      return !fits(bytes) ? undefined : values === "avsc" ? toBuffer(bytes) : bytes;
    },
    jsonSchema: () => ({ type: "string", contentEncoding: "base64", pattern: `^${base64Pattern(size)}$` }),
  });
}

function enumForm(schema: EnumSchema): ScalarForm {
  const { symbols } = schema;
  const indexes: ReadonlyMap<unknown, number> = symbolIndexesOf(schema);
  const printed = new Map<unknown, string>(symbols.map((symbol) => [symbol, quoted(symbol)]));
  const more = symbols.length > MAX_SYMBOLS_SHOWN ? ", …" : "";
  const expected = `one of ${symbols.slice(0, MAX_SYMBOLS_SHOWN).join(", ")}${more}`;
  // The schema's own string is quicker to compare and to look up than one from the input.
  const symbolOf = (given: unknown): string | undefined => {
    const index = indexes.get(given);
    return index === undefined ? undefined : symbols[index];
  };
  return stringForm(expected, {
    toPlain: (value) => symbolOf(value) ?? reject(expected, value),
    print: (value) => printed.get(value) ?? reject(expected, value),
    fromString: symbolOf,
    fromPlain: symbolOf,
    jsonSchema: () => (symbols.length > 0 ? { type: "string", enum: symbols } : { not: {} }),
    advise: (plain) => (typeof plain === "string" ? suggestion(plain, symbols) : ""),
  });
}

const STRING_FORM = /* @__PURE__ */ stringForm("a string", {
  toPlain: (value) => (typeof value === "string" ? value : reject("a string", value)),
  fromString: (text) => text,
  fromPlain: (plain) => (typeof plain === "string" && isWellFormed.call(plain) ? plain : undefined),
  jsonSchema: () => ({ type: "string" }),
  advise: (plain) => (typeof plain === "string" ? " that holds half of a surrogate pair" : ""),
});

export function underlyingForm(schema: Leaf, options: ValueOptions): Form {
  switch (schema.type) {
    case "null":
      return { kind: "null", expected: "null" };
    case "boolean":
      return { kind: "boolean", expected: "true or false" };
    case "int":
      return intForm("an int (a 32-bit whole number)", INT_RANGE);
    case "long":
      return options.longs === "number" ? numberLongForm() : bigintForm();
    case "float":
    case "double":
      return realForm(schema.type);
    case "string":
      return STRING_FORM;
    case "bytes":
      return bytesForm(undefined, options);
    case "fixed":
      return bytesForm(schema.size, options);
    case "enum":
      return enumForm(schema);
  }
}
