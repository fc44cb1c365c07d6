import { inspect } from "node:util";
import { NoValueError, valueOfDatum } from "../../src/testing/expected-value.js";
import { resolveDatum } from "../../src/testing/oracle.js";

export const REFUSED = Symbol("refused");

export const hexOf = (bytes) => Buffer.from(bytes).toString("hex");

/** Tells apart what deep equality would not, such as the order of a map's keys. */
export const show = (value) =>
  inspect(value, { depth: null, maxArrayLength: null, maxStringLength: null, breakLength: Infinity, compact: true });

export function holds(condition, describe) {
  if (!condition) throw new Error(describe());
}

export function same(actual, expected, describe) {
  const [got, wanted] = [show(actual), show(expected)];
  if (got === wanted) return;
  const start = Math.max(got.split("").findIndex((character, index) => character !== wanted[index]) - 100, 0);
  const near = (text) => (start > 0 ? "…" : "") + text.slice(start, start + 300);
  throw new Error(`${describe()}\n  gave     ${near(got)}\n  expected ${near(wanted)}`);
}

/** The action's result, or REFUSED where it throws the error named. Any other error passes. */
export function attempt(errorName, action) {
  try {
    return action();
  } catch (error) {
    if (error.name === errorName) return REFUSED;
    throw error;
  }
}

/** REFUSED where the options give the datum no value, as for a long that is too large for a number. */
export const valueOf = (datum, options) => attempt(NoValueError.name, () => valueOfDatum(datum.schema, datum, options));

/** What the oracle says that a reader makes of a datum. */
export function expectedOf(reader, datum, options) {
  const resolved = resolveDatum(reader, datum.schema, datum);
  return resolved.kind === "refusal" ? REFUSED : valueOf(resolved, options);
}
