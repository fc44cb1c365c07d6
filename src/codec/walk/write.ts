// Writes with closures built from the schema. A record makes room before each field and a collection before each item,
// so numbers and indexes need not make any.
import { encodeDatum, MAX_DATUM_SIZE } from "../../schema/datum.js";
import {
  branchSegment,
  type Datum,
  type Field,
  type RecordSchema,
  type Schema,
  symbolIndexesOf,
  type UnionSchema,
} from "../../schema/model.js";
import type { ValueOptions, Write } from "../../wire/codec.js";
import { changedMap, mismatch, refuse, reject, within, withinKey } from "../../wire/fault.js";
import { writeFixed, writeSymbol } from "../../wire/scalars.js";
import { type GivenField, givenField, isDefault, isMap, isObject, valueIn } from "../../wire/values.js";
import { enterWriting, type Writer } from "../../wire/writer.js";
import { corresponds, fallbackBranches, roundTripBranches, sourceFields, targetBranches } from "../cross-version.js";
import { memoize } from "../memoize.js";
import { expectedTargetType, NO_FIELD, NO_VALUE, ONLY_DEFAULT, REMOVED_FIELD } from "../messages.js";
import { describeShape, shapeOf, unwrapped } from "../unions.js";
import { defaultMakers, type MakeDefault } from "./defaults.js";
import { walkingFiller } from "./fill.js";
import { scalarWriter } from "./write-scalar.js";

/** Writes the count of a collection, all of whose items go in one block. */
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
    let left = value.size;
    p = startItems(w, p, left);
    for (const entry of value) {
      if (--left < 0) break;
      p = writeEntry(w, p, entry[0], entry[1]);
    }
    if (left !== 0) throw changedMap();
    return endItems(w, p);
  };
}

function unwritable(target: Schema): Write {
  return (_w, _p, value) => reject(expectedTargetType(target), value, "INCOMPATIBLE");
}

/** Tries a second way to write a number. Writing a number never reallocates the buffer, so `p` stays valid. */
function orElse(first: Write, second: Write): Write {
  return (w, p, value) => {
    try {
      return first(w, p, value);
    } catch {
      return second(w, p, value);
    }
  };
}

/** Each of `writes` writes the branch's index too, where the target has one. */
function unionWriter(union: UnionSchema, writes: readonly Write[], options: ValueOptions): Write {
  const nullIndex = union.branches.findIndex(({ type }) => type === "null");
  if (writes.length === 2 && nullIndex >= 0) {
    const [writeNull, write] = [writes[nullIndex]!, writes[1 - nullIndex]!];
    return (w, p, value) => (value === null ? writeNull : write)(w, p, value);
  }
  const shape = shapeOf(union, options);
  const indexes = new Map<unknown, number>(shape.labels.map((label, index) => [label, index]));
  indexes.delete(undefined);
  return (w, p, value) => {
    if (value === null && nullIndex >= 0) return writes[nullIndex]!(w, p, value);
    const label = shape.style.labelOf(value);
    const index = indexes.get(label);
    if (index === undefined) throw mismatch(describeShape(shape), value);
    try {
      return writes[index]!(w, p, unwrapped(shape, label as string, value));
    } catch (error) {
      throw within(error, branchSegment(union, index));
    }
  };
}

interface FieldStep extends GivenField {
  readonly write: Write;
  /** Makes the default that replaces an undefined value. */
  readonly fallback: MakeDefault | undefined;
}

/** Builds its steps on the first call, which ends recursion and keeps deep schemas off the call stack. */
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

export function walkingWriter(root: Schema, current: Schema, options: ValueOptions): Write {
  const [makerOf, comparedMakerOf] = [defaultMakers(options), defaultMakers(options, true)];
  const writersOf = memoize((schema: Schema) => memoize((target: Schema) => build(schema, target)));
  const writerOf = (schema: Schema, target: Schema): Write => writersOf(schema)(target);

  const stepOf = (field: Field, write: Write): FieldStep => ({
    ...givenField(field.name),
    write,
    fallback: field.default && options.values === "avsc" ? makerOf(field.default) : undefined,
  });

  const defaultTest = (type: Schema, datum: Datum): ((value: unknown) => boolean) => {
    const fill = options.values === "avsc" ? walkingFiller(type, options) : (value: unknown): unknown => value;
    const make = comparedMakerOf(datum);
    return (value) => isDefault(fill(value), make());
  };

  /** Handles a field that the target lacks: it writes nothing, and throws unless the value is the default. */
  const droppingWriter = ({ type, default: datum }: Field): Write => {
    if (!datum) return (_w, _p, value) => reject(NO_FIELD, value, "INCOMPATIBLE");
    const holdsDefault = defaultTest(type, datum);
    return (_w, p, value) => (holdsDefault(value) ? p : reject(ONLY_DEFAULT, value, "INCOMPATIBLE"));
  };

  /** Writes the default of a field that only the target has. */
  const defaultWriter = ({ type, default: datum }: Field): Write => {
    if (!datum || datum.size > MAX_DATUM_SIZE) return () => refuse(...NO_VALUE);
    const [bytes, holdsDefault] = [Uint8Array.from(encodeDatum(datum)), defaultTest(type, datum)];
    return (w, p, value) =>
      value === undefined || holdsDefault(value)
        ? writeFixed(w, p, bytes, bytes.length)
        : reject(REMOVED_FIELD, value, "INCOMPATIBLE");
  };

  const stepsOf = (record: RecordSchema, target: RecordSchema): FieldStep[] => {
    const sources = sourceFields(record, target);
    const used = new Set(sources);
    const written = target.fields.map((field, index) => {
      const source = sources[index];
      if (source) return stepOf(source, writerOf(source.type, field.type));
      return { ...givenField(field.name), write: defaultWriter(field), fallback: undefined };
    });
    const dropped = record.fields.filter((field) => !used.has(field));
    return [...written, ...dropped.map((field) => stepOf(field, droppingWriter(field)))];
  };

  const branchWriter = (schema: Schema, branch: Schema, target: Schema, index: number | undefined): Write => {
    if (index === undefined) return unwritable(target);
    if (target.type !== "union") return writerOf(branch, target);
    const tries = [index, ...fallbackBranches(schema, branch, target, index)].map((one): Write => {
      const write = writerOf(branch, target.branches[one]!);
      return (w, p, value) => write(w, w.varint(p, one), value);
    });
    return tries.reduce(orElse);
  };

  function build(schema: Schema, target: Schema): Write {
    if (schema.type === "union") {
      const writes = roundTripBranches(schema, target).map((index, at) =>
        branchWriter(schema, schema.branches[at]!, target, index),
      );
      return unionWriter(schema, writes, options);
    }
    if (target.type === "union") return branchWriter(schema, schema, target, targetBranches(schema, target)[0]);
    if (!corresponds(schema, target)) return unwritable(target);
    // They correspond, so the target is of the same kind.
    switch (schema.type) {
      case "record":
        return recordWriter(schema, () => stepsOf(schema, target as typeof schema));
      case "enum": {
        const known = symbolIndexesOf(schema);
        const indexes = new Map([...symbolIndexesOf(target as typeof schema)].filter(([symbol]) => known.has(symbol)));
        return (w, p, value) => writeSymbol(w, p, value, indexes);
      }
      case "array":
        return arrayWriter(writerOf(schema.items, (target as typeof schema).items));
      case "map":
        return mapWriter(writerOf(schema.values, (target as typeof schema).values), options);
      default:
        return scalarWriter(schema, target as typeof schema, options);
    }
  }
  return writerOf(root, current);
}
