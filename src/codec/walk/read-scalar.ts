import type { Conversion } from "../../schema/logical-type.js";
import type { ScalarPlan } from "../../schema/plan.js";
import type { Read, ValueOptions } from "../../wire/codec.js";
import type { Reader } from "../../wire/reader.js";
import { copyBuffer, copyBytes, readLongAsFloat, readSafeLong, viewBuffer, viewBytes } from "../../wire/scalars.js";
import { linkConversion, linkRead } from "../calls.js";
import { bytesMaker, conversionOf } from "../options.js";

function readNull(r: Reader, p: number): null {
  r.pos = p;
  return null;
}

function fromInt({ reader }: ScalarPlan, options: ValueOptions): Read<unknown> {
  if (reader.type === "long" && options.longs !== "number") return (r, p) => BigInt(r.int(p));
  return reader.type === "float" ? (r, p) => Math.fround(r.int(p)) : (r, p) => r.int(p);
}

function fromLong({ reader }: ScalarPlan, options: ValueOptions): Read<unknown> {
  if (reader.type === "float") return readLongAsFloat;
  if (reader.type === "double") return (r, p) => r.longAsDouble(p);
  return options.longs === "number" ? readSafeLong : (r, p) => r.long(p);
}

function fromBytes({ reader }: ScalarPlan, options: ValueOptions): Read<unknown> {
  if (reader.type === "string") return (r, p) => r.string(p);
  const make = { copyBuffer, copyBytes, viewBuffer, viewBytes }[bytesMaker(options)];
  return reader.type === "fixed" ? (r, p) => make(r, r.take(p, reader.size)) : (r, p) => make(r, r.sized(p));
}

/** Reads a logical type. Only an int promoted to a long has another encoding than `read` expects. */
function logicalReader({ reader, writer }: ScalarPlan, { read, fromUnderlying }: Conversion): Read<unknown> {
  if (writer.type !== "int" || reader.type === "int") return linkRead(read);
  const convert = linkConversion(fromUnderlying);
  return (r, p) => convert(r.int(p));
}

export function scalarReader(plan: ScalarPlan, options: ValueOptions): Read<unknown> {
  const conversion = conversionOf(plan.reader, options);
  if (conversion) return logicalReader(plan, conversion);
  switch (plan.writer.type) {
    case "null":
      return readNull;
    case "boolean":
      return (r, p) => r.boolean(p) > 0;
    case "int":
      return fromInt(plan, options);
    case "long":
      return fromLong(plan, options);
    case "float":
      return (r, p) => r.words.getFloat32(r.take(p, 4), true);
    case "double":
      return (r, p) => r.words.getFloat64(r.take(p, 8), true);
    case "bytes":
    case "string":
    case "fixed":
      return fromBytes(plan, options);
  }
}
