import type { Conversion } from "../../schema/logical-type.js";
import type { ScalarPlan } from "../../schema/plan.js";
import type { ValueOptions } from "../../wire/codec.js";
import { printCall } from "../calls.js";
import { bytesMaker, conversionOf } from "../options.js";
import { type Code, lines } from "./code.js";
import { INT_OF_ZIGZAG, peek, readByte, type Store, storeCall } from "./cursor.js";

/** Prints the int in `x` as a value of the reader's type. */
function fromInt({ reader }: ScalarPlan, options: ValueOptions): string {
  if (reader.type === "long" && options.longs !== "number") return `BigInt(${INT_OF_ZIGZAG})`;
  return reader.type === "float" ? `Math.fround(${INT_OF_ZIGZAG})` : INT_OF_ZIGZAG;
}

function readLong(code: Code, { reader }: ScalarPlan, options: ValueOptions, store: Store): string {
  if (reader.type === "float") return storeCall(store, "$.readLongAsFloat(r, p)");
  if (reader.type === "double") return storeCall(store, "r.longAsDouble(p)");
  if (options.longs === "number") return storeCall(store, "$.readSafeLong(r, p)");
  const small = store(`$.smallLongs[x]${code.ts("!")}`);
  return `if (${peek(code)} > 127) { ${storeCall(store, "r.long(p)")} } else { ${small} p++; }`;
}

function readReal(size: 4 | 8, store: Store): string {
  const value = store(`r.words.getFloat${8 * size}(p, true)`);
  return lines(`if (p + ${size} > r.limit) p = r.take(p, ${size});`, `${value} p += ${size};`);
}

function fromBytes({ reader }: ScalarPlan, options: ValueOptions): string {
  if (reader.type === "string") return "r.string(p)";
  return `$.${bytesMaker(options)}(r, ${reader.type === "fixed" ? `r.take(p, ${reader.size})` : "r.sized(p)"})`;
}

/** Prints the read of a logical type. Only an int promoted to a long has another encoding than `read` expects. */
function readLogical({ reader, writer }: ScalarPlan, { read, fromUnderlying }: Conversion): string {
  const isPromoted = writer.type === "int" && reader.type !== "int";
  return isPromoted && fromUnderlying ? printCall(fromUnderlying, "r.int(p)") : printCall(read, "r, p");
}

export function readScalar(code: Code, plan: ScalarPlan, options: ValueOptions, store: Store): string {
  const conversion = conversionOf(plan.reader, options);
  if (conversion) return storeCall(store, readLogical(plan, conversion));
  switch (plan.writer.type) {
    case "null":
      return store("null");
    case "boolean":
      return lines(readByte(code, "> 1", "r.boolean(p)"), store("x > 0"));
    case "int":
      return lines(readByte(code, "> 127", "r.zigzag(p)"), store(fromInt(plan, options)));
    case "long":
      return readLong(code, plan, options, store);
    case "float":
      return readReal(4, store);
    case "double":
      return readReal(8, store);
    case "bytes":
    case "string":
    case "fixed":
      return storeCall(store, fromBytes(plan, options));
  }
}
