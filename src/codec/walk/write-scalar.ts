import type { FixedSchema, PrimitiveSchema } from "../../schema/model.js";
import type { ValueOptions, Write } from "../../wire/codec.js";
import { reject } from "../../wire/fault.js";
import {
  checkedText,
  exactly,
  writeBytes,
  writeDouble,
  writeFixed,
  writeFloat,
  writeSafeLong,
} from "../../wire/scalars.js";
import type { Writer } from "../../wire/writer.js";
import { linkConversion, linkWrite } from "../calls.js";
import { conversionOf } from "../options.js";

type ScalarSchema = PrimitiveSchema | FixedSchema;

function writeBoolean(w: Writer, p: number, value: unknown): number {
  if (typeof value !== "boolean") return reject("a boolean", value);
  w.out[p] = value ? 1 : 0;
  return p + 1;
}

function underlyingWriter(schema: ScalarSchema, options: ValueOptions): Write {
  switch (schema.type) {
    case "null":
      return (_w, p, value) => (value === null ? p : reject("null", value));
    case "boolean":
      return writeBoolean;
    case "int":
      return (w, p, value) => w.int(p, value);
    case "long":
      return options.longs === "number" ? writeSafeLong : (w, p, value) => w.long(p, value);
    case "float":
      return writeFloat;
    case "double":
      return writeDouble;
    case "string":
      return (w, p, value) => w.string(p, value);
    case "bytes":
      return writeBytes;
    case "fixed":
      return (w, p, value) => writeFixed(w, p, value, schema.size);
  }
}

/** Writes a value of the underlying type as `target`, which is the same type or one that promotes to or from it. */
function promotingWriter(schema: ScalarSchema, { type }: ScalarSchema, options: ValueOptions): Write {
  const write = underlyingWriter(schema, options);
  if (type === schema.type || type === "bytes") return write;
  if (type !== "int" && type !== "long" && type !== "float" && type !== "double") {
    return (w, p, value) => write(w, p, checkedText(value));
  }
  const from = schema.type === "long" && options.longs !== "number" ? "bigint" : "number";
  const writeNumber = underlyingWriter({ ...schema, type }, {});
  return (w, p, value) => writeNumber(w, p, exactly(value, from, type));
}

export function scalarWriter(schema: ScalarSchema, target: ScalarSchema, options: ValueOptions): Write {
  const conversion = conversionOf(schema, options, target);
  if (!conversion) return promotingWriter(schema, target, options);
  // A string and bytes have the same encoding.
  if (target.type === schema.type || target.type === "bytes") return linkWrite(conversion.write);
  const [write, convert] = [promotingWriter(schema, target, {}), linkConversion(conversion.toUnderlying)];
  if (schema.type === "long") return (w, p, value) => write(w, p, BigInt(convert(value) as number | bigint));
  return (w, p, value) => write(w, p, convert(value));
}
