// A record makes room before each field and a collection before each item, so numbers and indexes need make none.
import { enterWriting } from "../../extras/depth.js";
import { writeSymbol } from "../../extras/symbol.js";
import { isMap, isObject, withinKey } from "../../extras/values.js";
import { type RecordSchema, type Schema, symbolIndexesOf, type UnionSchema } from "../../schema/model.js";
import { branchSegment } from "../../schema/tags.js";
import type { ValueOptions, Write } from "../../wire/codec.js";
import { mismatch, within } from "../../wire/fault.js";
import type { Writer } from "../../wire/writer.js";
import { describeShape, shapeOf, unwrapped } from "../unions.js";
import { defaultMakers, type MakeDefault } from "./defaults.js";
import { givenField, type GivenField, remembered, valueIn } from "./records.js";
import { scalarWriter } from "./write-scalar.js";

/** All items go in one block. */
function startItems(w: Writer, p: number, count: number): number {
  return count > 0 ? w.varint(p, count) : p;
}

function endItems(w: Writer, p: number): number {
  return w.varint(w.room(p, 0), 0);
}

function arrayWriter(writeItem: Write): Write {
  return (w, p, value) => {
    if (!Array.isArray(value)) throw mismatch("an array", value);
    const count = value.length;
    let index = 0;
    p = startItems(w, p, count);
    try {
      for (; index < count; index++) p = writeItem(w, w.room(p, 0), value[index]);
    } catch (error) {
      throw within(error, `[${index}]`);
    }
    return endItems(w, p);
  };
}

function mapWriter(writeItem: Write, options: ValueOptions): Write {
  const writeEntry = (w: Writer, p: number, key: unknown, item: unknown): number => {
    try {
      return writeItem(w, w.room(w.string(w.room(p, 0), key), 0), item);
    } catch (error) {
      throw withinKey(error, key);
    }
  };
  if (options.maps === "object") {
    return (w, p, value) => {
      if (!isObject(value)) throw mismatch("a plain object", value);
      const keys = Object.keys(value);
      p = startItems(w, p, keys.length);
      for (const key of keys) p = writeEntry(w, p, key, value[key]);
      return endItems(w, p);
    };
  }
  return (w, p, value) => {
    if (!isMap(value)) throw mismatch("a Map", value);
    p = startItems(w, p, value.size);
    for (const entry of value) p = writeEntry(w, p, entry[0], entry[1]);
    return endItems(w, p);
  };
}

function unionWriter(union: UnionSchema, writes: readonly Write[], options: ValueOptions): Write {
  const ofNull = union.branches.findIndex(({ type }) => type === "null");
  if (writes.length === 2 && ofNull >= 0) {
    const other = 1 - ofNull;
    const write = writes[other]!;
    return (w, p, value) => (value === null ? w.varint(p, ofNull) : write(w, w.varint(p, other), value));
  }
  const shape = shapeOf(union, options);
  const indexes = new Map<unknown, number>(shape.labels.map((label, index) => [label, index]));
  indexes.delete(undefined);
  return (w, p, value) => {
    if (value === null && ofNull >= 0) return w.varint(p, ofNull);
    const label = shape.style.labelOf(value);
    const index = indexes.get(label);
    if (index === undefined) throw mismatch(describeShape(shape), value);
    try {
      return writes[index]!(w, w.varint(p, index), unwrapped(shape, label as string, value));
    } catch (error) {
      throw within(error, branchSegment(union, index));
    }
  };
}

interface FieldStep extends GivenField {
  readonly write: Write;
  /** For a value that is undefined. */
  readonly fallback: MakeDefault | undefined;
}

function recordWriter({ name, recursive }: RecordSchema, build: () => FieldStep[]): Write {
  let built: FieldStep[] | undefined;
  return (w, p, value) => {
    if (typeof value !== "object" || value === null || Array.isArray(value)) {
      throw mismatch(`a record ${name} (an object)`, value);
    }
    const steps = (built ??= build());
    if (recursive) enterWriting(w);
    let index = 0;
    try {
      for (; index < steps.length; index++) {
        const step = steps[index]!;
        const item = valueIn(value, step);
        p = step.write(w, w.room(p, 0), item === undefined && step.fallback ? step.fallback() : item);
      }
    } catch (error) {
      throw within(error, `.${steps[index]!.name}`);
    }
    if (recursive) w.depthLeft++;
    return p;
  };
}

export function walkingWriter(root: Schema, options: ValueOptions): Write {
  const makerOf = defaultMakers(options);
  const writerOf = remembered((schema: Schema): Write => {
    switch (schema.type) {
      case "record":
        return recordWriter(schema, () =>
          schema.fields.map((field) => ({
            ...givenField(field),
            write: writerOf(field.type),
            fallback: field.default && options.values === "avsc" ? makerOf(field.default) : undefined,
          })),
        );
      case "enum": {
        const indexes = symbolIndexesOf(schema);
        return (w, p, value) => writeSymbol(w, p, value, indexes);
      }
      case "array":
        return arrayWriter(writerOf(schema.items));
      case "map":
        return mapWriter(writerOf(schema.values), options);
      case "union":
        return unionWriter(schema, schema.branches.map(writerOf), options);
      default:
        return scalarWriter(schema, options);
    }
  });
  return writerOf(root);
}
