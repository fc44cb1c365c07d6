// Finds the smallest value of each type. Witnesses are made of these, and random values stop growing and shrinking
// there.
import { compoundDatum, MAX_DATUM_SIZE, scalarDatum } from "../schema/datum.js";
import { definitionOf } from "../schema/logical-type.js";
import type {
  CompoundDatum,
  Datum,
  Field,
  FixedSchema,
  PrimitiveSchema,
  RecordSchema,
  Scalar,
  Schema,
} from "../schema/model.js";
import { type Plan, type RecordPlan, Resolver } from "../schema/plan.js";

export interface Sample {
  readonly datum: Datum;
  /** The number of values in the datum when it is written out, plus a little for their bytes. */
  readonly weight: number;
}

/** This many bytes weigh as much as one value. */
const BYTES_PER_VALUE = 16;
/** A deeper sample might not fit the call stack. */
const MAX_HEIGHT = 1000;

function zeroOf(schema: PrimitiveSchema | FixedSchema): Scalar {
  switch (schema.type) {
    case "null":
      return null;
    case "boolean":
      return false;
    case "int":
    case "float":
    case "double":
      return 0;
    case "long":
      return 0n;
    case "string":
      return "";
    case "bytes":
      return new Uint8Array();
    case "fixed":
      return new Uint8Array(schema.size);
  }
}

/** Returns the records that a value of this plan is, or may be. An empty array or map needs none. */
function recordsOf(plan: Plan): RecordPlan[] {
  if (plan.kind === "union") return plan.branches.flatMap(recordsOf);
  if (plan.kind === "branch") return recordsOf(plan.plan);
  return plan.kind === "record" ? [plan] : [];
}

/** Orders samples by weight, with null first among equals. */
function byWeight(one: Sample, other: Sample): number {
  return (
    one.weight - other.weight || Number(other.datum.schema.type === "null") - Number(one.datum.schema.type === "null")
  );
}

export class SmallestValues {
  private readonly maxWeight: number;
  private readonly resolver = new Resolver();
  private readonly records = new Map<RecordPlan, Sample | undefined>();
  private readonly types = new Map<Schema, Sample | undefined>();

  /** A type has no sample if its smallest value weighs more than `maxWeight`. */
  constructor(maxWeight = MAX_DATUM_SIZE) {
    this.maxWeight = maxWeight;
  }

  /** Returns a type's cached sample. An empty enum or union, or a record that must hold itself, has none. */
  any(type: Schema): Sample | undefined {
    if (!this.types.has(type)) this.types.set(type, this.readable(this.resolver.resolve(type, type)));
    return this.types.get(type);
  }

  /** Returns the weight of a type's sample, or Infinity if it has none. */
  weightOf(type: Schema): number {
    return this.any(type)?.weight ?? Infinity;
  }

  /** Returns the datum of a type's sample, which must exist. */
  datumOf(type: Schema): Datum {
    return this.any(type)!.datum;
  }

  compound(schema: CompoundDatum["schema"], parts: readonly (Sample | undefined)[]): Sample | undefined {
    if (!parts.every((part) => part !== undefined)) return undefined;
    const weight = parts.reduce((sum, part) => sum + part.weight, 1);
    const children = parts.map((part) => part.datum);
    const datum = compoundDatum(schema, children, schema.type === "map" ? parts.map(() => "") : []);
    return weight <= this.maxWeight && datum.height <= MAX_HEIGHT ? { datum, weight } : undefined;
  }

  /** Makes a record's sample. A field that `given` does not supply is small, and readable by `reader` if it can be. */
  record(reader: Schema, writer: RecordSchema, given?: (field: Field) => Sample | undefined): Sample | undefined {
    const plan = this.resolver.resolveContent(reader, writer);
    const steps = plan.kind === "record" ? plan.body().steps : [];
    const fields = writer.fields.map((field, index) => {
      const step = steps[index];
      return given?.(field) ?? (step?.kind === "read" ? this.readable(step.plan) : undefined) ?? this.any(field.type);
    });
    return this.compound(writer, fields);
  }

  private readable(plan: Plan): Sample | undefined {
    this.settle(recordsOf(plan));
    return this.smallest(plan);
  }

  /** Records may hold each other, so their samples are improved in rounds until none changes. */
  private settle(roots: readonly RecordPlan[]): void {
    const fresh = new Map<RecordPlan, { fields: Plan[]; holders: RecordPlan[] }>();
    const meet = (record: RecordPlan): void => {
      if (!this.records.has(record) && !fresh.has(record))
        fresh.set(record, { fields: this.fieldsOf(record), holders: [] });
    };
    roots.forEach(meet);
    // The map and the set grow as they are walked.
    for (const [holder, { fields }] of fresh) {
      for (const record of fields.flatMap(recordsOf)) {
        meet(record);
        fresh.get(record)?.holders.push(holder);
      }
    }
    const pending = new Set([...fresh.keys()].reverse());
    for (const record of pending) {
      pending.delete(record);
      const { fields, holders } = fresh.get(record)!;
      const known = this.records.get(record);
      const isFilled = record.body().absent.every((field) => field.default);
      const sample = isFilled
        ? this.compound(
            record.writer,
            fields.map((field) => this.smallest(field)),
          )
        : undefined;
      const isBetter = sample !== undefined && sample.weight < (known?.weight ?? Infinity);
      this.records.set(record, isBetter ? sample : known);
      if (isBetter) for (const holder of holders) pending.add(holder);
    }
  }

  private fieldsOf(record: RecordPlan): Plan[] {
    const skip = ({ type }: Field): Plan => this.resolver.resolve(type, type);
    return record.body().steps.map((step) => (step.kind === "read" ? step.plan : skip(step.writer)));
  }

  private scalar(schema: PrimitiveSchema | FixedSchema): Sample | undefined {
    if (schema.type === "fixed" && schema.size > this.maxWeight * BYTES_PER_VALUE) return undefined;
    const value = definitionOf(schema)?.zero ?? zeroOf(schema);
    const length = typeof value === "string" || value instanceof Uint8Array ? value.length : 0;
    return { datum: scalarDatum(schema, value), weight: 1 + length / BYTES_PER_VALUE };
  }

  private smallest(plan: Plan): Sample | undefined {
    switch (plan.kind) {
      case "scalar":
        return this.scalar(plan.writer);
      case "enum": {
        const symbol = plan.writer.symbols.find((_, index) => plan.symbols[index] !== undefined);
        return symbol === undefined ? undefined : { datum: scalarDatum(plan.writer, symbol), weight: 1 };
      }
      case "array":
      case "map":
        return { datum: compoundDatum(plan.writer, []), weight: 1 };
      case "record":
        return this.records.get(plan);
      case "branch":
        return this.smallest(plan.plan);
      case "union": {
        const samples = plan.branches.flatMap((branch) => this.smallest(branch) ?? []);
        return this.compound(plan.writer, [samples.sort(byWeight)[0]]);
      }
      case "fail":
        return undefined;
    }
  }
}
