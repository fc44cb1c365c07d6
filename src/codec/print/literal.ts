import type { CompoundDatum, Datum, Scalar, ScalarDatum } from "../../schema/model.js";
import type { ValueOptions } from "../../wire/codec.js";
import { Fault, type FaultCode, type Remedy } from "../../wire/fault.js";
import { printCall } from "../calls.js";
import { requireSmall, scalarDefault } from "../defaults.js";
import { conversionOf } from "../options.js";
import { printWrapped, shapeOf } from "../unions.js";
import { type Code, keyOf, quote } from "./code.js";

/** A default with more values gets a function, which keeps the text linear where defaults are built from each other. */
const MAX_INLINE_SIZE = 32;

/** Prints an expression that throws when it is evaluated. */
export function printRefusal(expected: string, actual: string, code: FaultCode, option?: Remedy): string {
  return `$.refuse(${quote(expected)}, ${quote(actual)}, "${code}"${option ? `, "${option}"` : ""})`;
}

export function bytesLiteral(bytes: Uint8Array): string {
  return `new Uint8Array([${bytes.join(", ")}])`;
}

/** Whether a literal is a primitive, which is safe to share and costs nothing to evaluate. */
export function isConstant(literal: string): boolean {
  return /^(["\d-]|long\$|(null|true|false|NaN|Infinity)$)/.test(literal);
}

/** Whether a literal holds a call that throws, or calls a function that may. */
export function mayThrow(literal: string): boolean {
  return /\$\.refuse\(|default\$/.test(literal);
}

/** Prints defaults as expressions that make a fresh value each time. */
export class Literals {
  private readonly code: Code;
  private readonly options: ValueOptions;
  private readonly isForComparing: boolean;
  private readonly printed = new Map<Datum, string>();

  /** With `isForComparing`, the literals are arguments of `isDefault`, and match any spelling of converted text. */
  constructor(code: Code, options: ValueOptions, isForComparing = false) {
    this.isForComparing = isForComparing;
    this.code = code;
    this.options = options;
  }

  of(datum: Datum): string {
    try {
      if (datum.kind === "scalar") return this.scalar(datum);
      requireSmall(datum);
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      return printRefusal(error.message, String(error.found), error.code, error.option);
    }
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
    const value = scalarDefault(datum, this.options);
    const conversion = conversionOf(datum.schema, this.options);
    const call = conversion?.fromUnderlying;
    if (this.isForComparing && call && typeof value === "string") {
      return `$.spelling(${quote(value)}, (text$) => ${printCall(call, printCall(conversion.toUnderlying, "text$"))})`;
    }
    if (typeof value !== "object" || value === null) return this.plain(value as Scalar);
    const underlying = this.plain(datum.value);
    if (call) return printCall(call, underlying);
    return this.options.values === "avsc" ? `$.toBuffer(${underlying})` : underlying;
  }

  private plain(value: Scalar): string {
    if (typeof value === "string") return quote(value);
    // -1n is not a literal but a negation, which makes a new bigint each time.
    if (typeof value === "bigint") return value < 0n ? this.code.constant("long$", `${value}n`) : `${value}n`;
    if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : String(value);
    return bytesLiteral(value);
  }
}
