import { inspect } from "node:util";
import { classOf, isBytes, isMap, isObject } from "../wire/values.js";

export interface Difference {
  readonly path: string;
  readonly expected: unknown;
  readonly actual: unknown;
}

/**
 * Finds the first place where two values differ. NaN equals itself, -0 differs from 0, and the order of keys counts.
 */
export function differenceOf(expected: unknown, actual: unknown): Difference | undefined {
  if (Object.is(expected, actual)) return undefined;
  if (typeof expected !== "object" || expected === null || typeof actual !== "object" || actual === null) {
    return { path: "", expected, actual };
  }
  if (Array.isArray(expected)) {
    if (Array.isArray(actual) && expected.length === actual.length) return amongItems(expected, actual, indexSegment);
  } else if (expected instanceof Uint8Array) {
    if (isBytes(actual) && expected.length === actual.length && expected.every((byte, at) => byte === actual[at]))
      return undefined;
  } else if (expected instanceof Date) {
    if (classOf(actual) === "Date" && Number(expected) === Number(actual)) return undefined;
  } else if (expected instanceof Map) {
    const keys = [...expected.keys()];
    if (isMap(actual) && !differenceOf(keys, [...actual.keys()])) {
      return amongItems([...expected.values()], [...actual.values()], (index) => indexSegment(keys[index]));
    }
  } else if (isObject(actual) && !areOtherBranches(expected, actual)) {
    const names = Object.keys(expected);
    if (!differenceOf(names, Object.keys(actual))) {
      return amongItems(Object.values(expected), Object.values(actual), (index) => `.${names[index]!}`);
    }
  }
  return { path: "", expected, actual };
}

/** Whether two values belong to different branches of a union. */
export function areOtherBranches(one: unknown, other: unknown): boolean {
  if (!isObject(one) || !isObject(other) || typeof one.type !== "string" || one.type === other.type) return false;
  return [one, other].every((tagged) => Object.keys(tagged).join() === "type,value");
}

function indexSegment(index: unknown): string {
  return `[${JSON.stringify(index)}]`;
}

function amongItems(
  expected: readonly unknown[],
  actual: readonly unknown[],
  segmentOf: (index: number) => string,
): Difference | undefined {
  for (let index = 0; index < expected.length; index++) {
    const found = differenceOf(expected[index], actual[index]);
    if (found) return { ...found, path: segmentOf(index) + found.path };
  }
  return undefined;
}

/** Shows a value as it would be written in TypeScript. */
export function show(value: unknown): string {
  return inspect(value, { depth: null, breakLength: 100 });
}

export function describeDifference({ path, expected, actual }: Difference): string {
  return `expected ${show(expected)}${path && ` at ${path.replace(/^\./, "")}`}, got ${show(actual)}`;
}
