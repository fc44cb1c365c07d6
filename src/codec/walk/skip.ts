import { measure } from "../../schema/measure.js";
import type { Field, Schema } from "../../schema/model.js";
import type { Read } from "../../wire/codec.js";
import { type FieldStep, recordReader, unionReader } from "./read-parts.js";
import { remembered } from "./records.js";

function collection(itemSize: number, skipItem: Read<unknown>): Read<unknown> {
  return (r, p) => {
    for (let left = r.block(p, itemSize, 0, 0); left > 0; left = r.block(r.pos, itemSize, 0, 0)) {
      for (; left > 0; left--) skipItem(r, r.pos);
    }
  };
}

/** Returns a function that builds the step which skips a field of the writer's. */
export function skippers(): (field: Field) => FieldStep {
  const stepOf = ({ name, type }: Field): FieldStep => ({ name, read: skipperOf(type), isKept: false });

  const skipperOf = remembered((schema: Schema): Read<unknown> => {
    const { minSize } = measure(schema);
    if (minSize === 0) return (r, p) => (r.pos = p);
    switch (schema.type) {
      case "int":
      case "enum":
        return (r, p) => r.zigzag(p);
      case "long":
        return (r, p) => r.longAsDouble(p);
      case "bytes":
      case "string":
        return (r, p) => r.sized(p);
      case "array":
        return collection(measure(schema.items).minSize, skipperOf(schema.items));
      case "map": {
        const skipValue = skipperOf(schema.values);
        return collection(measure(schema.values).minSize + 1, (r, p) => {
          r.sized(p);
          skipValue(r, r.pos);
        });
      }
      case "union":
        return unionReader(schema.branches.map(skipperOf));
      case "record":
        return recordReader(schema, () => ({ steps: schema.fields.map(stepOf) }));
      default:
        return (r, p) => r.take(p, minSize);
    }
  });
  return stepOf;
}
