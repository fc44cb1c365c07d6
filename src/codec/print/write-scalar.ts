// In a printed writer, `w` is the Writer, `p` the position and `v` the current value, which is not yet validated.
import type { FixedSchema, PrimitiveSchema } from "../../schema/model.js";
import type { ValueOptions } from "../../wire/codec.js";
import { printCall } from "../calls.js";
import { conversionOf } from "../options.js";

type ScalarSchema = PrimitiveSchema | FixedSchema;

/** Prints `v` as a value of the underlying type. A converted long becomes a bigint. */
function underlyingValue(schema: ScalarSchema, options: ValueOptions): string {
  const conversion = conversionOf(schema, options);
  if (!conversion) return "v";
  const value = printCall(conversion.toUnderlying, "v");
  return schema.type === "long" ? `BigInt(${value})` : value;
}

function isBigint(schema: ScalarSchema, options: ValueOptions): boolean {
  return schema.type === "long" && (options.longs !== "number" || conversionOf(schema, options) !== undefined);
}

/** Prints `v` as another numeric type. The code throws rather than round it. */
export function exactlyAs(type: string, schema: ScalarSchema, options: ValueOptions): string {
  return `$.exactly(${underlyingValue(schema, options)}, "${isBigint(schema, options) ? "bigint" : "number"}", "${type}")`;
}

function writeNumber(type: string, value: string): string {
  if (type === "int" || type === "long") return `p = w.${type}(p, ${value});`;
  return `p = $.${type === "float" ? "writeFloat" : "writeDouble"}(w, p, ${value});`;
}

/** Writes a value of `schema` as `target`, which is the same type or one that promotes to or from it. */
export function writeScalar(schema: ScalarSchema, target: ScalarSchema, options: ValueOptions): string {
  const conversion = conversionOf(schema, options, target);
  // A string and bytes have the same encoding.
  if (conversion && (target.type === schema.type || target.type === "bytes")) {
    return `p = ${printCall(conversion.write, "w, p, v")};`;
  }
  switch (schema.type) {
    case "null":
      return 'if (v !== null) throw $.mismatch("null", v);';
    case "boolean":
      return 'if (v === true) w.out[p++] = 1; else if (v === false) w.out[p++] = 0; else throw $.mismatch("a boolean", v);';
    case "string":
      return 'if (v === "") w.out[p++] = 0; else p = w.string(p, v);';
    case "bytes":
      return `p = $.writeBytes(w, p, ${target.type === "string" ? `$.checkedText(${underlyingValue(schema, options)})` : "v"});`;
    case "fixed":
      return `p = $.writeFixed(w, p, v, ${schema.size});`;
    default: {
      if (schema.type !== target.type) return writeNumber(target.type, exactlyAs(target.type, schema, options));
      if (schema.type === "int") {
        return 'if (typeof v === "number" && (v << 25) >> 25 === v) w.out[p++] = (v << 1) ^ (v >> 31); else p = w.int(p, v);';
      }
      if (schema.type === "long" && options.longs === "number") return "p = $.writeSafeLong(w, p, v);";
      return writeNumber(schema.type, "v");
    }
  }
}
