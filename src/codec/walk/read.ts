import { measure } from "../../schema/measure.js";
import type { Field, Schema } from "../../schema/model.js";
import { type BranchPlan, type CollectionPlan, type Plan, type RecordPlan, resolve } from "../../schema/plan.js";
import { branchSegment } from "../../schema/tags.js";
import type { VersionedSchema } from "../../schema/versions.js";
import type { Read, ValueOptions } from "../../wire/codec.js";
import { within, withinKey } from "../../wire/fault.js";
import { readKey } from "../../wire/map-keys.js";
import { readSymbol } from "../../wire/scalars.js";
import { setKey } from "../../wire/values.js";
import { MAX_FREE_DEFAULT_SIZE } from "../defaults.js";
import { EMPTY_UNION, NO_DEFAULT, problemOf } from "../refusals.js";
import { shapeOf, wrapperOf } from "../unions.js";
import { Weights } from "../weight.js";
import { defaultMakers } from "./defaults.js";
import { type FieldStep, recordReader, type RecordSteps, unionReader } from "./read-parts.js";
import { scalarReader } from "./read-scalar.js";
import { blankOf, remembered } from "./records.js";
import { skippers } from "./skip.js";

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
    if (!datum) return { name, read: refusing(NO_DEFAULT), isKept: true };
    const make = makerOf(datum);
    const weight = weights.ofDefault(datum);
    const read: Read<unknown> = (r, p) => {
      if (datum.size > MAX_FREE_DEFAULT_SIZE) r.spend(p, datum.size);
      r.charge(p, weight);
      return make();
    };
    return { name, read, isKept: true };
  };

  const stepsOf = (plan: RecordPlan): RecordSteps => {
    const { steps, absent } = plan.body();
    const present = steps.map((step) =>
      step.kind === "skip"
        ? skipping(step.writer)
        : { name: step.reader.name, read: readerOf(step.plan), isKept: true },
    );
    const unpaid = measure(plan.writer).minSize === 0 ? plan.reader.fields.length : 0;
    return { steps: [...present, ...absent.map(absentStep)], blank: blankOf(plan.reader), unpaid };
  };

  const readerOf = remembered((plan: Plan): Read<unknown> => {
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
        return refusing(problemOf(plan));
    }
  });

  const reads = new Map(writers.map(({ version, schema }) => [version, readerOf(resolve(reader, schema))]));
  const read: Read<unknown> = reads.size === 1 ? [...reads.values()][0]! : (r, p) => reads.get(r.version)!(r, p);
  return charging(weights.ofMessage(reader, writers), read);
}
