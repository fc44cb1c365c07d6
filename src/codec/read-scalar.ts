import type { Conversion } from "../schema/logical-type.js";
import type { ScalarPlan } from "../schema/plan.js";
import type { ValueOptions } from "../wire/codec.js";
import { printCall } from "./calls.js";
import { type Code, lines } from "./code.js";
import { calling, INT_OF_ZIGZAG, peek, readByte, type Take } from "./cursor.js";
import { bytesMaker, conversionOf } from "./options.js";

/** Prints the int in `x` as a value of the reader's type. */
function fromInt({ reader }: ScalarPlan, options: ValueOptions): string {
  if (reader.type === "long" && options.longs !== "number") return `BigInt(${INT_OF_ZIGZAG})`;
  return reader.type === "float" ? `Math.fround(${INT_OF_ZIGZAG})` : INT_OF_ZIGZAG;
}

function readLong(code: Code, { reader }: ScalarPlan, options: ValueOptions, take: Take): string {
  if (reader.type === "float") return calling(take, "$.readLongAsFloat(r, p)");
  if (reader.type === "double") return calling(take, "r.longAsDouble(p)");
  if (options.longs === "number") return calling(take, "$.readSafeLong(r, p)");
  const small = take(`$.smallLongs[x]${code.ts("!")}`);
  return `if (${peek(code)} > 127) { ${calling(take, "r.long(p)")} } else { ${small} p++; }`;
}

function readReal(size: 4 | 8, take: Take): string {
  const value = take(`r.words.getFloat${8 * size}(p, true)`);
  return lines(`if (p + ${size} > r.limit) p = r.take(p, ${size});`, `${value} p += ${size};`);
}

function fromBytes({ reader }: ScalarPlan, options: ValueOptions): string {
  if (reader.type === "string") return "r.string(p)";
  return `$.${bytesMaker(options)}(r, ${reader.type === "fixed" ? `r.take(p, ${reader.size})` : "r.sized(p)"})`;
}

/** Prints the read of a logical type. Only an int promoted to a long has another encoding than `read` expects. */
function converted({ reader, writer }: ScalarPlan, { read, fromUnderlying }: Conversion): string {
  const isPromoted = writer.type === "int" && reader.type !== "int";
  return isPromoted && fromUnderlying ? printCall(fromUnderlying, "r.int(p)") : printCall(read, "r, p");
}

export function readScalar(code: Code, plan: ScalarPlan, options: ValueOptions, take: Take): string {
  const conversion = conversionOf(plan.reader, options);
  if (conversion) return calling(take, converted(plan, conversion));
  switch (plan.writer.type) {
    case "null":
      return take("null");
    case "boolean":
      return lines(readByte(code, "> 1", "r.boolean(p)"), take("x > 0"));
    case "int":
      return lines(readByte(code, "> 127", "r.zigzag(p)"), take(fromInt(plan, options)));
    case "long":
      return readLong(code, plan, options, take);
    case "float":
      return readReal(4, take);
    case "double":
      return readReal(8, take);
    case "bytes":
    case "string":
    case "fixed":
      return calling(take, fromBytes(plan, options));
  }
}
