import { measure } from "../schema/measure.js";
import type { CollectionPlan } from "../schema/plan.js";
import type { ValueOptions } from "../wire/codec.js";
import { block, type Code, lines } from "./code.js";
import { eachBlock, eachItem, readerFunction, type Take } from "./cursor.js";
import { keptYoung } from "./young.js";

/** Prints the statements that read one item. */
type ReadItem = (take: Take) => string;

export function emptyCollection({ kind }: CollectionPlan, options: ValueOptions): string {
  return kind === "array" ? "[]" : options.maps === "object" ? "{}" : "new Map()";
}

function guarded(statements: string, failure: string): string {
  return `try ${block(statements)} catch (error) ${block(`throw ${failure};`)}`;
}

/** Declares the function that reads an array or a map, and returns its name. */
export function printCollectionReader(
  code: Code,
  plan: CollectionPlan,
  options: ValueOptions,
  readItem: ReadItem,
): string {
  const type = code.typeOf(plan.reader);
  const items = `items${code.ts(`: ${type}`)}`;
  const itemSize = measure(plan.items.writer).minSize;
  const declare = (hint: string, ...statements: string[]): string =>
    code.function(hint, readerFunction(type, lines(statements, "return items;")));

  if (plan.kind === "map") {
    const item = readItem((value) =>
      options.maps === "object" ? `$.setKey(items, key, ${value});` : `items.set(key, ${value});`,
    );
    const loop = eachItem("const key = r.string(p); p = r.pos;", guarded(item, "$.withinKey(error, key)"));
    return declare(
      "readMap$",
      `const ${items} = ${emptyCollection(plan, options)};`,
      eachBlock(itemSize + 1, "0", loop),
    );
  }

  // Only scalars are given room in advance: nested counts could each claim all the bytes that are left.
  if (plan.items.kind === "scalar") {
    const item = readItem((value) => `items[count] = ${value};`);
    const loop = guarded(eachItem(item, "count++;"), "$.within(error, `[${count}]`)");
    const start = "if (count === 0) items = new Array(left);";
    return declare(
      "readArray$",
      `let ${items} = [];`,
      "let count = 0;",
      eachBlock(itemSize, "count", lines(start, loop)),
    );
  }

  const item = readItem((value) => `items.push(${value});`);
  const loop = guarded(eachItem(item), "$.within(error, `[${items.length}]`)");
  const start = keptYoung(code, "", `${type} ${itemSize} ${loop}`, "items = [];");
  return declare("readArray$", `let ${items};`, start, eachBlock(itemSize, "items.length", loop));
}
