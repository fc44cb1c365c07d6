import { writeBytes, writeFixed } from "../../extras/bytes.js";
import { dateDays } from "../../extras/date.js";
import { decimalBytes, writeBigDecimal } from "../../extras/decimal.js";
import { writeDouble, writeFloat, writeSafeLong } from "../../extras/numbers.js";
import { timestampMillis, writeDuration } from "../../extras/time.js";
import { checkedUuid, uuidBytes } from "../../extras/uuid.js";
import { reject } from "../../extras/values.js";
import type { FixedSchema, PrimitiveSchema } from "../../schema/model.js";
import type { ValueOptions, Write } from "../../wire/codec.js";
import type { Writer } from "../../wire/writer.js";
import { conversionOf } from "../options.js";

type ScalarSchema = PrimitiveSchema | FixedSchema;

function writeBoolean(w: Writer, p: number, value: unknown): number {
  // The byte 1 is also the int -1.
  return typeof value === "boolean" ? w.varint(p, value ? -1 : 0) : reject("a boolean", value);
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

export function scalarWriter(schema: ScalarSchema, options: ValueOptions): Write {
  const logical = conversionOf(schema, options);
  const write = underlyingWriter(schema, options);
  const size = schema.type === "fixed" ? schema.size : undefined;
  switch (logical?.name) {
    case "date":
      return (w, p, value) => w.int(p, dateDays(value));
    case "timestamp-millis":
      return (w, p, value) => writeSafeLong(w, p, timestampMillis(value));
    case "decimal":
      return (w, p, value) => write(w, p, decimalBytes(value, logical.precision, logical.scale, size));
    case "big-decimal":
      return writeBigDecimal;
    case "uuid":
      return (w, p, value) => write(w, p, size === undefined ? checkedUuid(value) : uuidBytes(value));
    case "duration":
      return writeDuration;
    default:
      return write;
  }
}
