// Pieces of code that all printed readers share. `r` is the Reader, `b` its window, `p` the position in that, and `x` a
// scratch number. Each piece starts at `p` and leaves `p` after what it read.
import { block, type Code, type FunctionParts, lines, shortBlock } from "./code.js";

/** Prints the statement that stores a value, which is given as an expression. */
export type Store = (expression: string) => string;

export function readerFunction(returns: string, body: string): FunctionParts {
  const locals = {
    b: "const b = r.window;",
    version: "const version = r.version;",
    x: "let x = 0;",
  };
  return { parameters: { r: "$.Reader", p: "number" }, returns, locals, body };
}

/** Stores the result of an expression that calls the Reader, and then takes `p` from the Reader. */
export function storeCall(store: Store, expression: string): string {
  return `${store(expression)} p = r.pos;`;
}

/** Prints an expression for the byte at `p`, which also leaves it in `x`. */
export function peek(code: Code): string {
  return `(x = b[p]${code.ts("!")})`;
}

/** Reads a value of one byte into `x`, or else calls the Reader. V8 jumps least when the rare case comes first. */
export function readByte(code: Code, isRare: string, call: string): string {
  return `if (${peek(code)} ${isRare}) { x = ${call}; p = r.pos; } else p++;`;
}

export const INT_OF_ZIGZAG = "(x >>> 1) ^ -(x & 1)";

/** Reads a union's index and runs that branch's statements. */
export function readBranch(code: Code, branches: readonly string[]): string {
  if (branches.length === 2) {
    return lines(
      readByte(code, "& ~2", "r.index(p, 2)"),
      `if (x === 0) ${shortBlock(branches[0]!)} else ${shortBlock(branches[1]!)}`,
    );
  }
  const cases = branches.map((statements, index) => `case ${index}: ${block(statements, "break;")}`);
  return lines(`x = r.index(p, ${branches.length}); p = r.pos;`, cases.length > 0 ? `switch (x) ${block(cases)}` : "");
}

/** Runs `items` for each block of an array or a map, with the block's size in `left`. */
export function eachBlock(itemSize: number, itemWeight: number, before: string, items: string): string {
  return `for (let left; (left = r.block(p, ${itemSize}, ${itemWeight}, ${before})) > 0; ) ${block("p = r.pos;", items)}`;
}

export function eachItem(...statements: readonly string[]): string {
  return `do ${block(statements)} while (--left > 0);`;
}
