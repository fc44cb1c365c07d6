import { childrenOf, type Measure, type Schema } from "./model.js";

/**
 * The measure of a record whose fields are still being parsed. Any value of a recursive type takes a byte to end the
 * recursion.
 */
export const UNFINISHED: Measure = { minSize: 1, height: 0, cyclic: true };

const MAX_MIN_SIZE = 2 ** 31;
const collections = new WeakMap<Schema, Measure>();

export function measureChildren(schema: Schema): Measure {
  let minSize = 0;
  let height = 0;
  let cyclic = false;
  for (const child of childrenOf(schema)) {
    const measured = measure(child);
    minSize += measured.minSize;
    height = Math.max(height, measured.height);
    cyclic ||= measured.cyclic;
  }
  return { minSize: schema.type === "record" ? Math.min(minSize, MAX_MIN_SIZE) : 1, height: height + 1, cyclic };
}

export function measure(schema: Schema): Measure {
  switch (schema.type) {
    case "record":
      return schema.measure;
    case "array":
    case "map":
    case "union": {
      const measured = collections.get(schema) ?? measureChildren(schema);
      collections.set(schema, measured);
      return measured;
    }
    case "fixed":
      return leaf(schema.size);
    case "null":
      return leaf(0);
    case "float":
      return leaf(4);
    case "double":
      return leaf(8);
    default:
      return leaf(1);
  }
}

function leaf(minSize: number): Measure {
  return { minSize, height: 1, cyclic: false };
}
