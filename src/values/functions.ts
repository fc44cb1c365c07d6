// The functions of avrolve/values. Each prepares a schema on its first call with it, and caches the result.
import { type SchemaSource, targetOf } from "../codec/compile.js";
import { mappingFor } from "../codec/converters.js";
import { memoize } from "../codec/memoize.js";
import type { ShapeOption } from "../codec/options.js";
import type { Schema } from "../schema/model.js";
import { encodeError, type ValueOptions } from "../wire/codec.js";
import { EncodeError } from "../wire/errors.js";
import { describe } from "../wire/fault.js";
import type { Protocol } from "../wire/protocol.js";
import { DEFAULT_MAX_DEPTH } from "../wire/reader.js";
import { comparer } from "./equals.js";
import type { Form, JsonSchema } from "./form.js";
import { validator } from "./from-plain.js";
import { type Dialect, DIALECTS, jsonSchemaOf } from "./json-schema.js";
import { plainFormOf } from "./logical.js";
import { cachedBySchema } from "./schema-cache.js";
import { plainWriters } from "./to-plain.js";
import { type Issue, ValidationError } from "./validation.js";

/** Any value that JSON can represent. */
export type JsonValue = null | boolean | number | string | JsonValue[] | { [key: string]: JsonValue };

/** The part of a generated protocol's type that says what `toPlain` gives and what `fromPlain` takes. */
export interface PlainTypes<Output = unknown, Input = unknown> {
  readonly "~plain"?: { readonly output: Output; readonly input: Input };
}

/** The plain form of a generated protocol, as in `Plain<typeof Order>`. */
export type Plain<P extends PlainTypes & { readonly encode: unknown }> = NonNullable<P["~plain"]>["output"];

/** A protocol's types are fixed when it is generated, so only its limits can be overridden. */
type Limits = Omit<ValueOptions, ShapeOption>;

/** Implements version 1 of both Standard Schema and Standard JSON Schema. */
export interface StandardSchema<Input, Output> {
  readonly "~standard": {
    readonly version: 1;
    readonly vendor: "avrolve";
    /** Validates a plain value. It never throws, and never returns a promise. */
    readonly validate: (
      plain: unknown,
    ) => { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly Issue[] };
    /** Both functions describe the plain form, which is the only JSON form that the output has. */
    readonly jsonSchema: Readonly<Record<"input" | "output", (options: { readonly target: string }) => JsonSchema>>;
    /** This exists only for type inference, and is absent at run time. */
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  };
}

interface PreparedSchema {
  readonly name: string;
  readonly form: Form;
  /** Converts a user's values back to Avro's. */
  readonly toAvro: (value: unknown) => unknown;
  readonly options: ValueOptions;
  readonly maxDepth: number;
}

function prepareSchema(source: SchemaSource, given: ValueOptions, extraOptions: string[] = []): PreparedSchema {
  const { schema, name, options } = targetOf(source, given, extraOptions, "schema");
  return {
    name,
    form: plainFormOf(schema, options),
    toAvro: mappingFor(schema, options)?.toAvro ?? ((value) => value),
    options,
    maxDepth: options.maxDepth ?? DEFAULT_MAX_DEPTH,
  };
}

const toPlainOf = /* @__PURE__ */ cachedBySchema((source, given: ValueOptions) => {
  const { name, form, toAvro, maxDepth } = prepareSchema(source, given);
  const write = plainWriters()(form);
  return (value: unknown) => {
    try {
      return write(toAvro(value), maxDepth);
    } catch (error) {
      throw encodeError(name, error);
    }
  };
});

/**
 * Copies a value into plain JSON data, for JSON.stringify, a reply or a logger. Throws an EncodeError on a wrong value.
 */
export function toPlain<T, Init, Given, Output = JsonValue>(
  protocol: Protocol<T, Init, Given> & PlainTypes<Output>,
  value: NoInfer<T | Given>,
  options?: Limits,
): Output;
export function toPlain(schema: Schema | string, value: unknown, options?: ValueOptions): JsonValue;
export function toPlain(source: SchemaSource, value: unknown, options?: ValueOptions): unknown {
  return toPlainOf(source, options)(value);
}

const fromPlainOf = /* @__PURE__ */ cachedBySchema((source, given: ValueOptions) => {
  const { name, form, options } = prepareSchema(source, given);
  const validate = validator(form, options);
  return (plain: unknown) => {
    const { value, validation } = validate(plain);
    if (validation.issues.length > 0)
      throw new ValidationError(name, validation.issues, validation.firstValue, validation.firstCause);
    return value;
  };
});

/**
 * Turns plain JSON data, such as a parsed body, into a value. An absent field takes its default. Throws a
 * ValidationError if the data does not fit.
 */
export function fromPlain<T, Init, Given>(protocol: Protocol<T, Init, Given>, plain: unknown, options?: Limits): T;
export function fromPlain(schema: Schema | string, plain: unknown, options?: ValueOptions): unknown;
export function fromPlain(source: SchemaSource, plain: unknown, options?: ValueOptions): unknown {
  return fromPlainOf(source, options)(plain);
}

const jsonSchemasOf = /* @__PURE__ */ cachedBySchema((source, given: ValueOptions) => {
  const { form, options } = prepareSchema(source, given);
  const textOf = memoize((dialect: Dialect) => JSON.stringify(jsonSchemaOf(form, options, dialect)));
  // Callers change what they are given, so each gets a copy.
  return (dialect: Dialect) => JSON.parse(textOf(dialect)) as JsonSchema;
});

/** Returns a JSON Schema of draft 2020-12 for what `fromPlain` takes, with the schema's docs and defaults. */
export function jsonSchema<T, Init, Given>(protocol: Protocol<T, Init, Given>, options?: Limits): JsonSchema;
export function jsonSchema(schema: Schema | string, options?: ValueOptions): JsonSchema;
export function jsonSchema(source: SchemaSource, options?: ValueOptions): JsonSchema {
  return jsonSchemasOf(source, options)("draft-2020-12");
}

interface OutputOption<Output = "value" | "plain"> {
  /**
   * What the validator returns. Default "value". With "plain" it returns the value's plain form, which a reply needs.
   */
  readonly output?: Output | undefined;
}

type Outcome = ReturnType<StandardSchema<unknown, unknown>["~standard"]["validate"]>;

/** Returns a value's plain form, or an issue: a converter may refuse a value that it made itself. */
function plainOutcome(write: (value: unknown) => unknown, value: unknown): Outcome {
  try {
    return { value: write(value) };
  } catch (error) {
    if (!(error instanceof EncodeError)) throw error;
    const code = error.code === "CONVERTER_FAILED" || error.code === "LIMIT_EXCEEDED" ? error.code : "INVALID_VALUE";
    return { issues: [{ code, message: error.message, path: [] }] };
  }
}

const standardSchemaOf = /* @__PURE__ */ cachedBySchema(
  (source, { output = "value", ...given }: ValueOptions & OutputOption<unknown>): StandardSchema<unknown, unknown> => {
    if (output !== "value" && output !== "plain")
      throw new TypeError(`The option output is "value" or "plain", not ${describe(output)}.`);
    const { form, options } = prepareSchema(source, given, ["output"]);
    const validate = validator(form, options);
    const write = output === "plain" ? toPlainOf(source, given) : undefined;
    const describeAs = ({ target }: { readonly target: string }): JsonSchema => {
      if (Object.hasOwn(DIALECTS, target)) return jsonSchemasOf(source, options)(target as Dialect);
      throw new TypeError(
        `The target is ${Object.keys(DIALECTS).map(describe).join(" or ")}, not ${describe(target)}.`,
      );
    };
    return {
      "~standard": {
        version: 1,
        vendor: "avrolve",
        validate: (plain) => {
          const { value, validation } = validate(plain);
          if (validation.issues.length > 0) return { issues: validation.issues };
          return write ? plainOutcome(write, value) : { value };
        },
        jsonSchema: { input: describeAs, output: describeAs },
      },
    };
  },
);

/** Makes a validator for Hono, tRPC and form libraries. It returns what `fromPlain` does, or every issue. */
export function standardSchema<T, Init, Given, Input = unknown>(
  protocol: Protocol<T, Init, Given> & PlainTypes<unknown, Input>,
  options?: Limits & OutputOption<"value">,
): StandardSchema<Input, T>;
/** Makes a validator for replies, such as tRPC's `.output()`. It returns what `toPlain` writes, or every issue. */
export function standardSchema<T, Init, Given, Output = JsonValue, Input = unknown>(
  protocol: Protocol<T, Init, Given> & PlainTypes<Output, Input>,
  options: Limits & { readonly output: "plain" },
): StandardSchema<Input, Output>;
export function standardSchema<T = JsonValue>(
  schema: Schema | string,
  options: ValueOptions & { readonly output: "plain" },
): StandardSchema<unknown, T>;
export function standardSchema<T = unknown>(
  schema: Schema | string,
  options?: ValueOptions & OutputOption,
): StandardSchema<unknown, T>;
export function standardSchema(
  source: SchemaSource,
  options?: ValueOptions & OutputOption,
): StandardSchema<unknown, unknown> {
  return standardSchemaOf(source, options);
}

const equalsOf = /* @__PURE__ */ cachedBySchema((source, given: ValueOptions) => {
  const { name, form, toAvro, maxDepth } = prepareSchema(source, given);
  const compare = comparer(form);
  return (one: unknown, other: unknown) => {
    try {
      return compare(toAvro(one), toAvro(other), maxDepth);
    } catch (error) {
      throw encodeError(name, error);
    }
  };
});

/** Whether two values are equal as Avro data. Throws an EncodeError if it meets a part of the wrong type. */
export function equals<T, Init, Given>(
  protocol: Protocol<T, Init, Given>,
  one: NoInfer<T | Given>,
  other: NoInfer<T | Given>,
  options?: Limits,
): boolean;
export function equals(schema: Schema | string, one: unknown, other: unknown, options?: ValueOptions): boolean;
export function equals(source: SchemaSource, one: unknown, other: unknown, options?: ValueOptions): boolean {
  return equalsOf(source, options)(one, other);
}
