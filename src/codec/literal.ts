import { type CompoundDatum, type Datum, encodeDatum, MAX_DATUM_SIZE, type ScalarDatum } from "../schema/datum.js";
import type { ValueOptions } from "../wire/codec.js";
import { decimalText, readBigDecimal } from "../wire/decimal.js";
import { Reader } from "../wire/reader.js";
import { dateText, readDuration } from "../wire/time.js";
import { uuidText } from "../wire/uuid.js";
import { type Code, keyOf, quote } from "./code.js";
import { conversionOf } from "./options.js";
import { printWrapped, shapeOf } from "./unions.js";

/** A larger value gets a function, which keeps the text linear where defaults are built from each other. */
const MAX_INLINE_SIZE = 32;
const MAX_DATE_MILLIS = 8_640_000_000_000_000n;

/** An expression that throws when it is reached. */
export function refusal(expected: string, actual: string): string {
  return `$.refuse(${quote(expected)}, ${quote(actual)})`;
}

export function bytesLiteral(bytes: Uint8Array): string {
  return `new Uint8Array(${bytes.length === 0 ? 0 : `[${bytes.join(", ")}]`})`;
}

/** Whether a literal is a primitive, which is safe to share and free to evaluate. */
export function isConstant(literal: string): boolean {
  return /^(["\d-]|long\$|(null|true|false|NaN|Infinity)$)/.test(literal);
}

/** Prints defaults as expressions that make a fresh value each time. */
export class Literals {
  private readonly code: Code;
  private readonly options: ValueOptions;
  private readonly printed = new Map<Datum, string>();

  constructor(code: Code, options: ValueOptions) {
    this.code = code;
    this.options = options;
  }

  of(datum: Datum): string {
    if (datum.kind === "scalar") return this.scalar(datum);
    if (datum.size > MAX_DATUM_SIZE) return refusal(`a default of at most ${MAX_DATUM_SIZE} values`, "a larger one");
    if (datum.size <= MAX_INLINE_SIZE) return this.compound(datum);
    let name = this.printed.get(datum);
    if (name === undefined) {
      const body = `return ${this.compound(datum)};`;
      name = this.code.function("default$", { parameters: {}, returns: this.code.typeOf(datum.schema), body });
      this.printed.set(datum, name);
    }
    return `${name}()`;
  }

  private compound({ schema, children, keys }: CompoundDatum): string {
    const values = children.map((child) => this.of(child));
    const object = (names: readonly string[]): string =>
      names.length === 0 ? "{}" : `{ ${names.map((name, index) => `${name}: ${values[index]}`).join(", ")} }`;
    switch (schema.type) {
      case "record":
        return object(schema.fields.map(({ name }) => keyOf(name)));
      case "array":
        return `[${values.join(", ")}]`;
      case "map": {
        if (this.options.maps === "object") return object(keys.map((key) => `[${quote(key)}]`));
        if (keys.length === 0) return "new Map()";
        const entries = keys.map((key, index) => `[${quote(key)}, ${values[index]}]`);
        return `new Map${this.code.ts(`<string, ${this.code.typeOf(schema.values)}>`)}([${entries.join(", ")}])`;
      }
      case "union":
        return printWrapped(shapeOf(schema, this.options), schema.branches.indexOf(children[0]!.schema), values[0]!);
    }
  }

  private scalar(datum: ScalarDatum): string {
    const converted = this.converted(datum);
    if (converted !== undefined) return converted;
    const { value } = datum;
    if (typeof value === "string") return quote(value);
    if (typeof value === "object" && value !== null) {
      return this.options.values === "avsc" ? `$.toBuffer(${bytesLiteral(value)}, true)` : bytesLiteral(value);
    }
    if (typeof value !== "bigint") return Object.is(value, -0) ? "-0" : String(value);
    // -1n is not a literal but a negation, which makes a new bigint each time.
    if (this.options.longs !== "number") return value < 0n ? this.code.constant("long$", `${value}n`) : `${value}n`;
    if (Number.isSafeInteger(Number(value))) return String(value);
    return refusal('a default that fits a number (or set longs to "bigint")', String(value));
  }

  private converted(datum: ScalarDatum): string | undefined {
    const { schema, value } = datum;
    const logical = conversionOf(schema, this.options);
    const reader = (): Reader => new Reader(encodeDatum(datum), 0, 0, 0);
    const unfit = (what: string): string =>
      refusal(
        `a default that is ${what} (or set logicalTypes to "raw")`,
        typeof value === "bigint" ? String(value) : "other bytes",
      );
    switch (logical?.name) {
      case "date":
        return quote(dateText(value as number));
      case "timestamp-millis": {
        const millis = value as bigint;
        return millis >= -MAX_DATE_MILLIS && millis <= MAX_DATE_MILLIS ? `new Date(${millis})` : unfit("a Date");
      }
      case "decimal":
        return quote(decimalText(value as Uint8Array, logical.scale));
      case "big-decimal":
        try {
          return quote(readBigDecimal(reader(), 0));
        } catch {
          return unfit("a big-decimal");
        }
      case "uuid":
        return schema.type === "fixed" ? quote(uuidText(value as Uint8Array)) : undefined;
      case "duration": {
        const { months, days, millis } = readDuration(reader(), 0);
        return `{ months: ${months}, days: ${days}, millis: ${millis} }`;
      }
      default:
        return undefined;
    }
  }
}
