import { logicalTypeOf, type LogicalType, type Schema } from "../schema/model.js";
import { didYouMean } from "../schema/suggest.js";
import type { ValueOptions } from "../wire/codec.js";
import { describe } from "../wire/fault.js";

/** The values that each option takes, or the least whole number. */
const ALLOWED: Readonly<Record<keyof ValueOptions, readonly unknown[] | number>> = {
  values: ["avrolve", "avsc"],
  longs: ["bigint", "number"],
  maps: ["Map", "object"],
  logicalTypes: ["convert", "raw"],
  copyBytes: [true, false],
  maxDepth: 1,
  maxZeroWidthItems: 0,
};

const AVSC_DEFAULTS: ValueOptions = { longs: "number", maps: "object", logicalTypes: "raw", copyBytes: true };

/** The options that decide the types of a generated protocol, and so cannot be given again beside one. */
export type ShapeOption = "values" | "longs" | "maps" | "logicalTypes";

/**
 * The options that are set or that `values` implies, in a fixed order. A mistyped one would change values in silence,
 * so it throws.
 */
export function checkedOptions(options: ValueOptions, ...callersOwn: readonly string[]): ValueOptions {
  const names = Object.keys(ALLOWED) as (keyof ValueOptions)[];
  for (const name of Object.keys(options)) {
    if (Object.hasOwn(ALLOWED, name)) continue;
    const all = [...callersOwn, ...names];
    const advice = didYouMean(name, all) ?? `The options are ${all.join(", ")}.`;
    throw new TypeError(`There is no option ${describe(name)}. ${advice}`);
  }
  const given = names.filter((name) => options[name] !== undefined);
  for (const name of given) {
    const [allowed, value] = [ALLOWED[name], options[name]];
    const isCount = typeof allowed === "number";
    if (isCount ? Number.isInteger(value) && Number(value) >= allowed : allowed.includes(value)) continue;
    const expected = isCount ? `a whole number from ${allowed} up` : allowed.map(describe).join(" or ");
    throw new TypeError(`The option ${name} is ${expected}, not ${describe(value)}.`);
  }
  const implied = options.values === "avsc" ? AVSC_DEFAULTS : {};
  const entries = names.map((name) => [name, options[name] ?? implied[name]] as const);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** The logical type that decides what a value looks like. */
export function conversionOf(schema: Schema, options: ValueOptions): LogicalType | undefined {
  return options.logicalTypes === "raw" ? undefined : logicalTypeOf(schema);
}
