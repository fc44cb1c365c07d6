import type { RecordSchema, Schema, UnionSchema } from "../../schema/model.js";
import type { Fill, ValueOptions } from "../../wire/codec.js";
import { type GivenField, givenField, isMap, isObject, valueIn } from "../../wire/values.js";
import { typesWithDefaults } from "../defaults.js";
import { memoize } from "../memoize.js";
import { isConverted } from "../options.js";
import { shapeOf, unwrapped, wrapperOf } from "../unions.js";
import { blankOf, defaultMakers, type MakeDefault } from "./defaults.js";

const unchanged: Fill = (value) => value;

interface FieldStep extends GivenField {
  readonly fill: Fill;
  readonly fallback: MakeDefault | undefined;
}

/** Builds its steps on the first call, which ends recursion and keeps deep schemas off the call stack. */
function recordFiller(record: RecordSchema, build: () => FieldStep[]): Fill {
  const blank = blankOf(record);
  let built: FieldStep[] | undefined;
  return (value) => {
    if (typeof value !== "object" || value === null) return value;
    const filled = { ...blank };
    for (const step of (built ??= build())) {
      const item = valueIn(value, step);
      filled[step.name] = item === undefined && step.fallback ? step.fallback() : step.fill(item);
    }
    return filled;
  };
}

function mapFiller(fill: Fill, options: ValueOptions): Fill {
  const entry = <Key>([key, item]: [Key, unknown]): [Key, unknown] => [key, fill(item)];
  return options.maps === "object"
    ? (value) => (isObject(value) ? Object.fromEntries(Object.entries(value).map(entry)) : value)
    : (value) => (isMap(value) ? new Map(Array.from(value, entry)) : value);
}

function unionFiller(union: UnionSchema, fills: readonly Fill[], options: ValueOptions): Fill {
  const shape = shapeOf(union, options);
  const byLabel = new Map<unknown, Fill>();
  for (const [index, fill] of fills.entries()) {
    if (fill === unchanged) continue;
    const [label, wrap] = [shape.labels[index], wrapperOf(shape, index)];
    // This is the T of ["null", T], whose function passes null through.
    if (label === undefined) return fill;
    byLabel.set(label, (value) => wrap(fill(unwrapped(shape, label, value))));
  }
  return (value) => {
    if (typeof value !== "object" || value === null) return value;
    return (byLabel.get(shape.style.labelOf(value)) ?? unchanged)(value);
  };
}

/** Builds the function behind `create`. Wrong values pass through, for `encode` to report. */
export function walkingFiller(root: Schema, options: ValueOptions): Fill {
  const needed = typesWithDefaults(root);
  const makerOf = defaultMakers(options);
  const fillerOf = (schema: Schema): Fill => (needed.has(schema) ? functionOf(schema) : unchanged);
  const functionOf = memoize((schema: Schema): Fill => {
    if (isConverted(schema, options)) return unchanged;
    switch (schema.type) {
      case "record":
        return recordFiller(schema, () =>
          schema.fields.map((field) => ({
            ...givenField(field.name),
            fill: fillerOf(field.type),
            fallback: field.default && makerOf(field.default),
          })),
        );
      case "array": {
        const fill = fillerOf(schema.items);
        return (value) => (Array.isArray(value) ? value.map(fill) : value);
      }
      case "map":
        return mapFiller(fillerOf(schema.values), options);
      case "union":
        return unionFiller(schema, schema.branches.map(fillerOf), options);
      default:
        return unchanged;
    }
  });
  return root.type === "record" ? functionOf(root) : fillerOf(root);
}
