// The ways in which a value says which branch of a union it belongs to.
import { isNamed, type Schema, tagsOf, type UnionSchema } from "../schema/model.js";
import type { ValueOptions } from "../wire/codec.js";
import { type Fields, kindOf, soleKey } from "../wire/values.js";
import { conversionOf, isConverted } from "./options.js";
import { keyOf, quote } from "./print/code.js";

/** One such way, for both values and printed code. In printed code the value is in both `value` and `fields`. */
interface Style {
  readonly name: "tagged" | "keyed" | "bare";
  /** Returns the label of the branch that a value belongs to. */
  readonly labelOf: (value: unknown) => unknown;
  readonly printedLabel: string;
  /** Names the property that holds the branch's own value. Returns undefined if values are not wrapped. */
  readonly property: (label: string) => string | undefined;
  readonly wrap: (label: string, value: unknown) => unknown;
  /** Prints the wrapper of a value, with "," as the separator, or of a type, with ";". */
  readonly printWrapped: (label: string, inner: string, separator: string) => string;
  readonly describe: (labels: string) => string;
}

const TAGGED: Style = {
  name: "tagged",
  labelOf: (value) => (value as Fields | null | undefined)?.type,
  printedLabel: 'value == null ? value : fields["type"]',
  property: () => "value",
  wrap: (type, value) => ({ type, value }),
  printWrapped: (label, inner, separator) => `{ type: ${quote(label)}${separator} value: ${inner} }`,
  describe: (labels) => `{ type, value } with type ${labels}`,
};

const KEYED: Style = {
  name: "keyed",
  labelOf: soleKey,
  printedLabel: "$.soleKey(value)",
  property: (label) => label,
  wrap: (label, value) => ({ [label]: value }),
  printWrapped: (label, inner) => `{ ${keyOf(label)}: ${inner} }`,
  describe: (labels) => `an object whose one key is ${labels}`,
};

const BARE: Style = {
  name: "bare",
  labelOf: (value) => (value === null ? value : kindOf(value)),
  printedLabel: "value === null ? value : $.kindOf(value)",
  property: () => undefined,
  wrap: (_label, value) => value,
  printWrapped: (_label, inner) => inner,
  describe: (labels) => labels,
};

export interface UnionShape {
  readonly style: Style;
  /** The label of each branch. Null has none, and nor has T in `["null", T]`, since their values are never wrapped. */
  readonly labels: readonly (string | undefined)[];
}

/** Returns what `kindOf` would return for the type's values. */
function kindOfType(schema: Schema, options: ValueOptions): string {
  const conversion = conversionOf(schema, options);
  if (conversion) return conversion.kind;
  switch (schema.type) {
    case "long":
      return options.longs ?? "bigint";
    case "int":
    case "float":
    case "double":
      return "number";
    case "enum":
      return "string";
    case "fixed":
      return "bytes";
    case "record":
    case "map":
      return "object";
    case "null":
    case "boolean":
    case "string":
    case "bytes":
    case "array":
    case "union":
      return schema.type;
  }
}

export function shapeOf(union: UnionSchema, options: ValueOptions): UnionShape {
  const tags = tagsOf(union);
  if (options.values !== "avsc") return { style: TAGGED, labels: tags };
  const relabel = (labelOf: (branch: Schema, tag: string) => string): (string | undefined)[] =>
    tags.map((tag, index) => (tag === undefined ? tag : labelOf(union.branches[index]!, tag)));
  const kinds = relabel((branch) => kindOfType(branch, options));
  const given = kinds.filter((kind) => kind !== undefined);
  // A converter's values may be of any kind.
  const hasKinds = !union.branches.some((branch) => isConverted(branch, options));
  if (hasKinds && new Set(given).size === given.length) return { style: BARE, labels: kinds };
  return {
    style: KEYED,
    labels: relabel((branch, tag) => (isNamed(branch) && tag[0] !== "." ? branch.fullName : tag)),
  };
}

/** Prints the union's value for a value of one branch. With ";" as the separator, it prints the type. */
export function printWrapped({ style, labels }: UnionShape, index: number, inner: string, separator = ","): string {
  const label = labels[index];
  return label === undefined ? inner : style.printWrapped(label, inner, separator);
}

/** Prints the expression that takes a branch's own value out of its wrapper. */
export function printUnwrapped({ style }: UnionShape, label: string): string {
  const property = style.property(label);
  return property === undefined ? "value" : `fields[${quote(property)}]`;
}

/** Returns a function that makes the union's value from a value of one branch. */
export function wrapperOf({ style, labels }: UnionShape, index: number): (value: unknown) => unknown {
  const label = labels[index];
  return label === undefined ? (value) => value : (value) => style.wrap(label, value);
}

export function unwrapped({ style }: UnionShape, label: string, value: unknown): unknown {
  const property = style.property(label);
  return property === undefined ? value : (value as Fields)[property];
}

/** Describes the union's values, for the error about a value that belongs to no branch. */
export function describeShape({ style, labels }: UnionShape): string {
  const named = labels.filter((label) => label !== undefined);
  const ways = [named.length < labels.length ? "null" : "", named.length > 0 ? style.describe(named.join(" or ")) : ""];
  return ways.filter(Boolean).join(" or ") || "no value: the union is empty";
}
