// Applies users' converters to the parts of a value that a list of routes leads to.
import { describe, Fault, mismatch, refuseDepth, within, withinKey } from "./fault.js";
import { type Scaled, scaledBytes, scaledText } from "./logical/decimal.js";
import { DEFAULT_MAX_DEPTH } from "./reader.js";
import { type Fields, givenField, isMap, isObject, kindOf, own, setKey, soleKey, valueIn } from "./values.js";

/**
 * A type's attributes as its schema declares them, without its doc and nested types. For example: `{ type: "bytes",
 * logicalType: "decimal", precision: 9, scale: 2 }`.
 */
export type TypeAttributes = Readonly<Record<string, unknown>>;

/** Converts between a type's usual values, `Avro`, and your own type, `T`. Either function may throw. */
export interface Converter<T = unknown, Avro = unknown> {
  fromAvro(value: Avro, type: TypeAttributes): T;
  toAvro(value: T, type: TypeAttributes): Avro;
}

/** Converters, keyed by the name of a logical type or by a `connect.name`. */
export type Converters = Readonly<Record<string, Converter>>;

/** The type that a converter's `fromAvro` returns. */
export type Converted<C> = C extends { fromAvro(...given: never[]): infer T } ? T : never;

/**
 * One step on the way from a value to the converted values within it. Routes refer to each other by their index in a
 * list.
 */
export type Route =
  /**
   * Calls a user's converter. `type` is the JSON of the type's attributes. `inner` converts the value's parts first.
   */
  | { readonly kind: "converter"; readonly name: string; readonly type: string; readonly inner?: number }
  /** Converts Debezium's VariableScaleDecimal to text. */
  | { readonly kind: "decimal" }
  | {
      readonly kind: "record";
      readonly recursive?: true;
      readonly fields: readonly string[];
      readonly parts: readonly (readonly [field: string, next: number])[];
    }
  /** Enters a collection or a `["null", T]`. The kind "object" is a map under `maps: "object"`. */
  | { readonly kind: "array" | "map" | "object" | "optional"; readonly item: number }
  /**
   * Enters any other union. The kind says how its values name their branch, and `segment` goes into an error's path.
   */
  | {
      readonly kind: "tagged" | "keyed" | "bare";
      readonly branches: readonly (readonly [label: string, segment: string, next: number])[];
    };

type ContainerRoute = Exclude<Route, { kind: "converter" | "decimal" }>;
/**
 * Converts one value along a route. `depthLeft` is how many more recursive records may be entered. `given` is the
 * matching part of the argument of `create`, which is converted already.
 */
type Step = (value: unknown, depthLeft: number, given?: unknown) => unknown;
/** Returns the container whose parts are to be replaced, or undefined if the value stays as it is. */
type Open = (value: unknown, given: unknown) => unknown;

/** Converts the whole values of one schema, in both directions. Both functions throw a Fault, as encoding does. */
export interface Mapping {
  /** Converts the value in place. With `given`, it converts only the defaults that `create` added to `given`. */
  readonly fromAvro: (value: unknown, given?: unknown) => unknown;
  /** Converts a copy of the value. A value of the wrong type passes through, so that the encoder reports it. */
  readonly toAvro: (value: unknown) => unknown;
}

function recordStep(
  { parts, recursive }: Extract<Route, { kind: "record" }>,
  steps: readonly Step[],
  open: Open,
): Step {
  const fields = parts.map(([name, next]) => ({ ...givenField(name), next }));
  return (value, depthLeft, given) => {
    const record = open(value, given) as Record<string, unknown> | undefined;
    if (!record) return value;
    if (recursive && --depthLeft < 0) refuseDepth();
    let index = 0;
    try {
      for (; index < fields.length; index++) {
        const field = fields[index]!;
        setKey(
          record,
          field.name,
          steps[field.next]!(valueIn(record, field), depthLeft, given && valueIn(given, field)),
        );
      }
    } catch (error) {
      throw within(error, `.${fields[index]!.name}`);
    }
    return record;
  };
}

function arrayStep(item: number, steps: readonly Step[], open: Open): Step {
  return (value, depthLeft, given) => {
    const items = open(value, given) as unknown[] | undefined;
    if (!items) return value;
    let index = 0;
    try {
      for (; index < items.length; index++)
        items[index] = steps[item]!(items[index], depthLeft, (given as unknown[] | undefined)?.[index]);
    } catch (error) {
      throw within(error, `[${index}]`);
    }
    return items;
  };
}

function mapStep(item: number, steps: readonly Step[], open: Open): Step {
  return (value, depthLeft, given) => {
    const map = open(value, given) as Map<unknown, unknown> | undefined;
    if (!map) return value;
    let key: unknown;
    try {
      for (key of map.keys())
        map.set(key, steps[item]!(map.get(key), depthLeft, (given as typeof map | undefined)?.get(key)));
    } catch (error) {
      throw withinKey(error, key);
    }
    return map;
  };
}

function objectStep(item: number, steps: readonly Step[], open: Open): Step {
  return (value, depthLeft, given) => {
    const map = open(value, given) as Record<string, unknown> | undefined;
    if (!map) return value;
    let key = "";
    try {
      for (key of Object.keys(map)) setKey(map, key, steps[item]!(map[key], depthLeft, given && own(given, key)));
    } catch (error) {
      throw withinKey(error, key);
    }
    return map;
  };
}

function unionStep(
  { kind, branches }: Extract<Route, { branches: unknown }>,
  steps: readonly Step[],
  open: Open,
): Step {
  const byLabel = new Map(branches.map(([label, segment, next]) => [label as unknown, { label, segment, next }]));
  return (value, depthLeft, given) => {
    const union = open(value, given) as Record<string, unknown> | null | undefined;
    if (union === null || union === undefined) return value;
    const branch = byLabel.get(kind === "tagged" ? union["type"] : kind === "keyed" ? soleKey(union) : kindOf(union));
    if (!branch) return value;
    try {
      if (kind === "bare") return steps[branch.next]!(union, depthLeft, given);
      const key = kind === "tagged" ? "value" : branch.label;
      setKey(union, key, steps[branch.next]!(union[key], depthLeft, (given as Fields | undefined)?.[key]));
      return union;
    } catch (error) {
      throw within(error, branch.segment);
    }
  };
}

/** Each level of nesting takes one small stack frame, so that any value that a codec can read can be converted. */
function containerStep(route: ContainerRoute, steps: readonly Step[], open: Open): Step {
  switch (route.kind) {
    case "record":
      return recordStep(route, steps, open);
    case "array":
      return arrayStep(route.item, steps, open);
    case "map":
      return mapStep(route.item, steps, open);
    case "object":
      return objectStep(route.item, steps, open);
    case "optional":
      return (value, depthLeft, given) => (value === null ? value : steps[route.item]!(value, depthLeft, given));
    case "tagged":
    case "keyed":
    case "bare":
      return unionStep(route, steps, open);
  }
}

/** Makes a shallow copy whose parts can be replaced. Returns undefined if the value is of the wrong type. */
function shallowCopy(route: ContainerRoute, value: unknown): unknown {
  if (route.kind === "optional" || route.kind === "bare") return value;
  if (typeof value !== "object" || value === null) return undefined;
  switch (route.kind) {
    case "record": {
      if (Array.isArray(value)) return undefined;
      const copy = { ...value };
      // An instance of a class may have getters for its fields.
      if (Object.getPrototypeOf(value) !== Object.prototype) {
        for (const name of route.fields) setKey(copy, name, valueIn(value, givenField(name)));
      }
      return copy;
    }
    case "array":
      return Array.isArray(value) ? Array.from(value) : undefined;
    case "map":
      return isMap(value) ? new Map(value) : undefined;
    case "object":
      return isObject(value) ? { ...value } : undefined;
    case "tagged":
      return { type: (value as Fields)["type"], value: (value as Fields)["value"] };
    case "keyed":
      return { ...value };
  }
}

/** Throws unless `converter` has both functions. In generated code it may be an import that has not been loaded yet. */
export function checkedConverter<Avro>(name: string, converter: Converter<unknown, Avro>): Converter {
  const { fromAvro, toAvro } = Object(converter) as Fields;
  if (typeof fromAvro === "function" && typeof toAvro === "function") return converter;
  throw new TypeError(
    `The converter for ${describe(name)} is an object with the functions fromAvro and toAvro, not ${describe(converter)}.`,
  );
}

/** Binds one of a converter's two functions to its type, and turns what it throws into a Fault. */
function bindConverter(
  { name, type }: Extract<Route, { kind: "converter" }>,
  converter: Converter,
  method: keyof Converter,
): (value: unknown) => unknown {
  const attributes = JSON.parse(type) as TypeAttributes;
  return (value) => {
    try {
      return converter[method](value, attributes);
    } catch (cause) {
      const expected = `a value that the converter for ${describe(name)} takes`;
      throw Object.assign(mismatch(expected, value, "CONVERTER_FAILED"), { cause });
    }
  };
}

function readingStep(route: Route, steps: readonly Step[], converters: Converters): Step {
  if (route.kind !== "converter" && route.kind !== "decimal") {
    // A part that `create` did not copy has no defaults in it.
    return containerStep(route, steps, (value, given) => (value === given ? undefined : value));
  }
  const convert =
    route.kind === "decimal"
      ? (value: unknown) => scaledText(value as Scaled)
      : bindConverter(route, converters[route.name]!, "fromAvro");
  const inner = route.kind === "decimal" ? undefined : route.inner;
  return (value, depthLeft, given) => {
    if (given !== undefined || value === undefined) return given;
    return convert(inner === undefined ? value : steps[inner]!(value, depthLeft));
  };
}

function writingStep(route: Route, steps: readonly Step[], converters: Converters): Step {
  if (route.kind !== "converter" && route.kind !== "decimal")
    return containerStep(route, steps, (value) => shallowCopy(route, value));
  const convert = route.kind === "decimal" ? scaledBytes : bindConverter(route, converters[route.name]!, "toAvro");
  const inner = route.kind === "decimal" ? undefined : route.inner;
  return (value, depthLeft) => {
    // The encoder reports a missing field, or fills in its default.
    if (value === undefined) return value;
    return inner === undefined ? convert(value) : steps[inner]!(convert(value), depthLeft);
  };
}

/** Builds the conversions for a list of routes, of which the first belongs to the root value. */
export function mappingOf(
  routes: readonly Route[],
  { converters = {}, maxDepth = DEFAULT_MAX_DEPTH }: { readonly converters?: Converters; readonly maxDepth?: number },
): Mapping {
  const firstStep = (stepOf: typeof readingStep): Step => {
    // Routes may form a cycle, so a step looks up the next one only when it runs.
    const steps: Step[] = [];
    for (const route of routes) steps.push(stepOf(route, steps, converters));
    return steps[0]!;
  };
  const [read, write] = [firstStep(readingStep), firstStep(writingStep)];
  // `fromAvro` needs no depth limit, because the code that made its value has applied one.
  return { fromAvro: (value, given) => read(value, Infinity, given), toAvro: (value) => write(value, maxDepth) };
}

/** Converts a value that was decoded from `offset`. A Fault that it throws has that offset. */
export function convertedAt({ fromAvro }: Mapping, value: unknown, offset: number): unknown {
  try {
    return fromAvro(value);
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    const fault = new Fault(`expected ${error.message}, got ${error.found}`, offset, error.code);
    throw Object.assign(fault, { path: error.path, cause: error.cause });
  }
}
