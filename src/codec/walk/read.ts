// Reads with closures built from the plan. Each starts at `p` and leaves `r.pos` after what it read.
import { measure } from "../../schema/measure.js";
import { branchSegment, type Field, type RecordSchema, type Schema } from "../../schema/model.js";
import { type BranchPlan, type CollectionPlan, type Plan, type RecordPlan, resolve } from "../../schema/plan.js";
import type { VersionedSchema } from "../../schema/versions.js";
import type { Read, ValueOptions } from "../../wire/codec.js";
import { within, withinKey } from "../../wire/fault.js";
import { readKey } from "../../wire/map-keys.js";
import { enterReading } from "../../wire/reader.js";
import { readSymbol } from "../../wire/scalars.js";
import { type Fields, setKey } from "../../wire/values.js";
import { MAX_FREE_DEFAULT_SIZE } from "../defaults.js";
import { memoize } from "../memoize.js";
import { describeFailPlan, EMPTY_UNION, NO_DEFAULT } from "../messages.js";
import { shapeOf, wrapperOf } from "../unions.js";
import { Weights } from "../weight.js";
import { blankOf, defaultMakers } from "./defaults.js";
import { scalarReader } from "./read-scalar.js";

/** Reads a union's index, and then that branch. */
function unionReader(branches: readonly Read<unknown>[]): Read<unknown> {
  return (r, p) => branches[r.index(p, branches.length)]!(r, r.pos);
}

interface FieldStep {
  readonly name: string;
  readonly read: Read<unknown>;
  /** This is false for a field that only the writer has, which is skipped. */
  readonly isStored: boolean;
}

interface RecordSteps {
  readonly steps: readonly FieldStep[];
  /** The template of the record's values. It is undefined if the record is skipped. */
  readonly blank?: Fields;
  /** The number of values that count against maxZeroWidthItems, because the record takes no bytes. */
  readonly zeroWidthItems?: number;
}

/** Builds its steps on the first call, which ends recursion and keeps deep schemas off the call stack. */
function recordReader({ recursive }: RecordSchema, build: () => RecordSteps): Read<unknown> {
  let built: RecordSteps | undefined;
  return (r, p) => {
    const { steps, blank, zeroWidthItems } = (built ??= build());
    if (recursive) enterReading(r, p);
    if (zeroWidthItems) r.spend(p, zeroWidthItems);
    const record: Record<string, unknown> | undefined = blank && { ...blank };
    let index = 0;
    r.pos = p;
    try {
      for (; index < steps.length; index++) {
        const step = steps[index]!;
        const value = step.read(r, r.pos);
        if (step.isStored) record![step.name] = value;
      }
    } catch (error) {
      throw within(error, `.${steps[index]!.name}`);
    }
    if (recursive) r.depthLeft++;
    return record;
  };
}

function refusing(problem: string): Read<unknown> {
  return (r, p) => {
    throw r.fault(p, problem, "INCOMPATIBLE");
  };
}

function charging(weight: number, read: Read<unknown>): Read<unknown> {
  if (weight === 0) return read;
  return (r, p) => {
    r.charge(p, weight);
    return read(r, p);
  };
}

function arrayReader(plan: CollectionPlan, itemWeight: number, readItem: Read<unknown>): Read<unknown> {
  const itemSize = measure(plan.items.writer).minSize;
  return (r, p) => {
    const items: unknown[] = [];
    for (
      let left = r.block(p, itemSize, itemWeight, 0);
      left > 0;
      left = r.block(r.pos, itemSize, itemWeight, items.length)
    ) {
      try {
        for (; left > 0; left--) items.push(readItem(r, r.pos));
      } catch (error) {
        throw within(error, `[${items.length}]`);
      }
    }
    return items;
  };
}

function mapReader(
  plan: CollectionPlan,
  itemWeight: number,
  readItem: Read<unknown>,
  isObject: boolean,
): Read<unknown> {
  const itemSize = measure(plan.items.writer).minSize + 1;
  return (r, p) => {
    const items = isObject ? {} : new Map<string, unknown>();
    for (let left = r.block(p, itemSize, itemWeight, 0); left > 0; left = r.block(r.pos, itemSize, itemWeight, 0)) {
      for (; left > 0; left--) {
        const key = readKey(r, r.pos);
        try {
          if (isObject) setKey(items, key, readItem(r, r.pos));
          else (items as Map<string, unknown>).set(key, readItem(r, r.pos));
        } catch (error) {
          throw withinKey(error, key);
        }
      }
    }
    return items;
  };
}

function branchReader({ reader, index }: BranchPlan, read: Read<unknown>, options: ValueOptions): Read<unknown> {
  const segment = branchSegment(reader, index);
  if (segment === "") return read;
  const wrap = wrapperOf(shapeOf(reader, options), index);
  return (r, p) => {
    try {
      return wrap(read(r, p));
    } catch (error) {
      throw within(error, segment);
    }
  };
}

export function walkingReader(
  reader: Schema,
  writers: readonly VersionedSchema[],
  options: ValueOptions,
): Read<unknown> {
  const [makerOf, skipping, weights] = [defaultMakers(options), skippers(), new Weights(options)];

  const absentStep = ({ name, default: datum }: Field): FieldStep => {
    if (!datum) return { name, read: refusing(NO_DEFAULT), isStored: true };
    const make = makerOf(datum);
    const weight = weights.ofDefault(datum);
    const read: Read<unknown> = (r, p) => {
      if (datum.size > MAX_FREE_DEFAULT_SIZE) r.spend(p, datum.size);
      r.charge(p, weight);
      return make();
    };
    return { name, read, isStored: true };
  };

  const stepsOf = (plan: RecordPlan): RecordSteps => {
    const { steps, absent } = plan.body();
    const present = steps.map((step) =>
      step.kind === "skip"
        ? skipping(step.writer)
        : { name: step.reader.name, read: readerOf(step.plan), isStored: true },
    );
    const zeroWidthItems = measure(plan.writer).minSize === 0 ? plan.reader.fields.length : 0;
    return { steps: [...present, ...absent.map(absentStep)], blank: blankOf(plan.reader), zeroWidthItems };
  };

  const readerOf = memoize((plan: Plan): Read<unknown> => {
    switch (plan.kind) {
      case "scalar":
        return scalarReader(plan, options);
      case "enum": {
        const [{ symbols }, written] = [plan, plan.writer.symbols];
        return (r, p) => readSymbol(r, p, symbols, written);
      }
      case "record":
        return recordReader(plan.writer, () => stepsOf(plan));
      case "array":
        return arrayReader(plan, weights.ofItem(plan.reader), readerOf(plan.items));
      case "map":
        return mapReader(plan, weights.ofItem(plan.reader), readerOf(plan.items), options.maps === "object");
      case "union":
        return plan.branches.length === 0 ? refusing(EMPTY_UNION) : unionReader(plan.branches.map(readerOf));
      case "branch":
        return branchReader(plan, charging(weights.ofBranch(plan.reader, plan.index), readerOf(plan.plan)), options);
      case "fail":
        return refusing(describeFailPlan(plan));
    }
  });

  const reads = new Map(writers.map(({ version, schema }) => [version, readerOf(resolve(reader, schema))]));
  const read: Read<unknown> = reads.size === 1 ? [...reads.values()][0]! : (r, p) => reads.get(r.version)!(r, p);
  return charging(weights.ofMessage(reader, writers), read);
}

function collectionSkipper(itemSize: number, skipItem: Read<unknown>): Read<unknown> {
  return (r, p) => {
    for (let left = r.block(p, itemSize, 0, 0); left > 0; left = r.block(r.pos, itemSize, 0, 0)) {
      for (; left > 0; left--) skipItem(r, r.pos);
    }
  };
}

/** Returns a function that builds the step which skips a field of the writer's. */
function skippers(): (field: Field) => FieldStep {
  const stepOf = ({ name, type }: Field): FieldStep => ({ name, read: skipperOf(type), isStored: false });

  const skipperOf = memoize((schema: Schema): Read<unknown> => {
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
        return collectionSkipper(measure(schema.items).minSize, skipperOf(schema.items));
      case "map": {
        const skipValue = skipperOf(schema.values);
        return collectionSkipper(measure(schema.values).minSize + 1, (r, p) => {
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
