import { measure } from "../schema/measure.js";
import type { CollectionPlan } from "../schema/plan.js";
import type { ValueOptions } from "../wire/codec.js";
import { block, type Code, lines } from "./code.js";
import { eachBlock, eachItem, readerFunction, type Take } from "./cursor.js";

/** Prints the statements that read one item. */
type ReadItem = (take: Take) => string;

/**
 * Only arrays of scalars are allocated in full at once, since nested counts could each claim all the remaining bytes.
 */
const MAX_ROOM = 256;

/** Prints an empty array. src/wire/allocation.ts says why it is not a literal. */
function newArray(code: Code, length = ""): string {
  return `Array${code.ts("<never>")}(${length})`;
}

export function emptyCollection(code: Code, { kind }: CollectionPlan, options: ValueOptions): string {
  return kind === "array" ? newArray(code) : options.maps === "object" ? "{}" : "new Map()";
}

/** Prints the allocation of an array for the `left` items of its first block. */
function firstArray(code: Code, { reader, items }: CollectionPlan): string {
  if (items.kind !== "scalar") return newArray(code, `Math.min(left, ${MAX_ROOM})`);
  const hasFractions = items.reader.type === "float" || items.reader.type === "double";
  return hasFractions ? `$.doubleArray(left)${code.ts(` as ${code.typeOf(reader)}`)}` : newArray(code, "left");
}

function guarded(statements: string, failure: string): string {
  return `try ${block(statements)} catch (error) ${block(`throw ${failure};`)}`;
}

/** Declares the function that reads an array or a map, and returns its name. */
export function printCollectionReader(
  code: Code,
  plan: CollectionPlan,
  options: ValueOptions,
  itemWeight: number,
  readItem: ReadItem,
): string {
  const type = code.typeOf(plan.reader);
  const itemSize = measure(plan.items.writer).minSize;

  if (plan.kind === "map") {
    const item = readItem((value) =>
      options.maps === "object" ? `$.setKey(items, key, ${value});` : `items.set(key, ${value});`,
    );
    const loop = eachItem("const key = $.readKey(r, p); p = r.pos;", guarded(item, "$.withinKey(error, key)"));
    const body = lines(
      `const items${code.ts(`: ${type}`)} = ${emptyCollection(code, plan, options)};`,
      eachBlock(itemSize + 1, itemWeight, "0", loop),
      "return items;",
    );
    return code.function("readMap$", readerFunction(type, body));
  }

  const item = readItem((value) => `items[count] = ${value};`);
  const loop = guarded(eachItem(item, "count++;"), "$.within(error, `[${count}]`)");
  const body = lines(
    `let items${code.ts(`: ${type} | undefined`)};`,
    "let count = 0;",
    eachBlock(
      itemSize,
      itemWeight,
      "count",
      lines(`if (items === undefined) items = ${firstArray(code, plan)};`, loop),
    ),
    "return items ?? [];",
  );
  return code.function("readArray$", readerFunction(type, body));
}
