// V8 watches the first objects that each literal makes. If 85% outlive a collection, it allocates all later ones in its
// old space, and a program that kept its first values then decodes at half the speed. So, for a while, each literal
// makes a spare object for every one that is used.
import type { Code } from "./code.js";

/** Outlasts the calls in which V8 watches. Even, so that the first turn makes no spare. */
const TURNS = 20_000;

const WHY = "// Spare objects, dropped at once, keep V8 from moving a reader's later ones to its slower old space.";

/** `assignment` gives a variable a new object or array. Those with the same `key` are printed in the same function. */
export function keptYoung(code: Code, name: string, key: string, assignment: string): string {
  const turns = code.counter(`spares$${name}`, key, TURNS, WHY);
  return `do ${assignment} while (${turns} > 0 && ${turns}-- & 1);`;
}
