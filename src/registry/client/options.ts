import { didYouMean } from "../../schema/suggest.js";
import { describe } from "../../wire/fault.js";

/** Throws for an unknown option, which would otherwise be ignored silently. */
export function refuseUnknown(options: object, names: readonly string[]): void {
  const name = Object.keys(options).find((key) => !names.includes(key));
  if (name === undefined) return;
  const advice = didYouMean(name, names) ?? `The options are ${names.join(", ")}.`;
  throw new TypeError(`There is no option ${describe(name)}. ${advice}`);
}

/** Checks that a method's options are an object with no other keys than `names`, and returns them. */
export function checkOptions<Options extends object>(options: Options, ...names: (keyof Options & string)[]): Options {
  if (Object(options) !== options) {
    throw new TypeError(`Expected an object with ${names.slice(0, 2).join(" or ")}, not ${describe(options)}.`);
  }
  refuseUnknown(options, names);
  return options;
}

function refuseReferences(options: unknown, usage: string): void {
  if (Array.isArray(options) || "references" in Object(options)) {
    throw new TypeError(`References go with the schema, not in the options: ${usage}.`);
  }
}

/** Checks the options of a method that also takes a schema, where references are easily put in the wrong argument. */
export function checkSchemaOptions<Options extends object>(
  method: string,
  options: Options,
  ...names: (keyof Options & string)[]
): Options {
  refuseReferences(options, `${method}(subject, { schema, references })`);
  return checkOptions(options, ...names);
}

export function wholeNumber(what: string, value: number, least: number): number {
  if (Number.isInteger(value) && value >= least && value < 2 ** 31) return value;
  throw new TypeError(`${what} is a whole number from ${least} to ${2 ** 31 - 1}, not ${describe(value)}.`);
}

export function requireFlags(flags: Readonly<Record<string, unknown>>): void {
  for (const [name, value] of Object.entries(flags)) {
    if (value !== undefined && typeof value !== "boolean")
      throw new TypeError(`${name} is true or false, not ${describe(value)}.`);
  }
}

/** Checks the arguments of a function that takes a client, a schema and options. */
export function checkArguments(client: unknown, options: unknown): void {
  // instanceof would fail between the ESM and the CommonJS build. The value is not shown, since a URL may hold a
  // password.
  if (typeof (client as { lookUp?: unknown } | null | undefined)?.lookUp !== "function") {
    throw new TypeError("The first argument is a client, such as new RegistryClient(url).");
  }
  if (typeof options !== "object" || options === null) {
    throw new TypeError(`The third argument is options, such as { topic: "orders" }, not ${describe(options)}.`);
  }
  refuseReferences(options, "{ schema, references }");
}
