import { matchBranch, matchFields, namesMatch, promotes } from "./match.js";
import type { ArraySchema, EnumSchema, Field, FixedSchema, MapSchema, PrimitiveSchema } from "./model.js";
import type { RecordSchema, Schema, UnionSchema } from "./model.js";
import { isNamed, isPrimitive, logicalTypeOf, symbolIndexesOf } from "./model.js";

interface Pair<Reader extends Schema, Writer extends Schema = Reader> {
  readonly reader: Reader;
  readonly writer: Writer;
}

/** The same type, or a promotion. */
export interface ScalarPlan extends Pair<PrimitiveSchema | FixedSchema> {
  readonly kind: "scalar";
}
export interface EnumPlan extends Pair<EnumSchema> {
  readonly kind: "enum";
  /** The reader's symbol for each of the writer's; undefined where reading it fails. */
  readonly symbols: readonly (string | undefined)[];
}
export interface CollectionPlan extends Pair<ArraySchema | MapSchema> {
  readonly kind: "array" | "map";
  readonly items: Plan;
}
/** One object for each pair of records, so a recursive schema has a cyclic plan. */
export interface RecordPlan extends Pair<RecordSchema> {
  readonly kind: "record";
  /** Gives the steps, computed on first use so that resolution does not recurse through records. */
  readonly body: () => RecordBody;
}
export interface RecordBody {
  /** One for each of the writer's fields, in wire order. */
  readonly steps: readonly Step[];
  /** The reader's fields that no step fills. Each takes its default, or fails for want of one. */
  readonly absent: readonly Field[];
}
export type Step =
  | { readonly kind: "read"; readonly writer: Field; readonly reader: Field; readonly plan: Plan }
  | { readonly kind: "skip"; readonly writer: Field };

/** The writer's type is a union: one plan for each of its branches. */
export interface UnionPlan extends Pair<Schema, UnionSchema> {
  readonly kind: "union";
  readonly branches: readonly Plan[];
}
/** The value goes into one branch of the reader's union. */
export interface BranchPlan extends Pair<UnionSchema, Schema> {
  readonly kind: "branch";
  readonly index: number;
  readonly plan: Plan;
}
export interface FailPlan extends Pair<Schema> {
  readonly kind: "fail";
  readonly reason: "type" | "name" | "size" | "decimal" | "branch";
}

/** How to read what one schema wrote as a value of another. The checker and every codec work from this alone. */
export type Plan = ScalarPlan | EnumPlan | CollectionPlan | RecordPlan | UnionPlan | BranchPlan | FailPlan;

export class Resolver {
  private readonly named = new Map<Schema, Map<Schema, Plan>>();

  resolve(reader: Schema, writer: Schema): Plan {
    if (writer.type === "union") {
      return { kind: "union", reader, writer, branches: writer.branches.map((branch) => this.resolve(reader, branch)) };
    }
    if (reader.type === "union") {
      const index = matchBranch(reader, writer);
      if (index === undefined) return { kind: "fail", reason: "branch", reader, writer };
      return { kind: "branch", reader, writer, index, plan: this.resolve(reader.branches[index]!, writer) };
    }
    if (reader.type === writer.type && isNamed(reader) && isNamed(writer) && !namesMatch(reader, writer)) {
      return { kind: "fail", reason: "name", reader, writer };
    }
    return this.resolveContent(reader, writer);
  }

  /** Resolves two types without comparing their names. */
  resolveContent(reader: Schema, writer: Schema): Plan {
    if (!isNamed(reader)) return this.build(reader, writer);
    let byWriter = this.named.get(reader);
    if (!byWriter) this.named.set(reader, (byWriter = new Map<Schema, Plan>()));
    let plan = byWriter.get(writer);
    if (!plan) byWriter.set(writer, (plan = this.build(reader, writer)));
    return plan;
  }

  private build(reader: Schema, writer: Schema): Plan {
    if (isPrimitive(reader) && isPrimitive(writer) && (reader.type === writer.type || promotes(writer, reader))) {
      return scalarPlan(reader, writer);
    }
    if (reader.type === "record" && writer.type === "record") {
      let body: RecordBody | undefined;
      return { kind: "record", reader, writer, body: () => (body ??= this.recordBody(reader, writer)) };
    }
    if (reader.type === "array" && writer.type === "array") {
      return { kind: "array", reader, writer, items: this.resolve(reader.items, writer.items) };
    }
    if (reader.type === "map" && writer.type === "map") {
      return { kind: "map", reader, writer, items: this.resolve(reader.values, writer.values) };
    }
    if (reader.type === "enum" && writer.type === "enum") {
      const known = symbolIndexesOf(reader);
      const symbols = writer.symbols.map((symbol) => (known.has(symbol) ? symbol : reader.default));
      return { kind: "enum", reader, writer, symbols };
    }
    if (reader.type === "fixed" && writer.type === "fixed") {
      return reader.size === writer.size
        ? scalarPlan(reader, writer)
        : { kind: "fail", reason: "size", reader, writer };
    }
    return { kind: "fail", reason: "type", reader, writer };
  }

  private recordBody(reader: RecordSchema, writer: RecordSchema): RecordBody {
    const matches = matchFields(reader, writer);
    let filled = 0;
    const steps = writer.fields.map((written, index): Step => {
      const field = matches[index];
      if (!field) return { kind: "skip", writer: written };
      filled++;
      return { kind: "read", writer: written, reader: field, plan: this.resolve(field.type, written.type) };
    });
    if (filled === reader.fields.length) return { steps, absent: [] };
    const matched = new Set(matches);
    return { steps, absent: reader.fields.filter((field) => !matched.has(field)) };
  }
}

function scalarPlan(reader: ScalarPlan["reader"], writer: ScalarPlan["writer"]): Plan {
  const [read, written] = [logicalTypeOf(reader), logicalTypeOf(writer)];
  if (read?.name === "decimal" && written?.name === "decimal") {
    if (read.precision < written.precision || read.scale !== written.scale) {
      return { kind: "fail", reason: "decimal", reader, writer };
    }
  }
  return { kind: "scalar", reader, writer };
}

export function resolve(reader: Schema, writer: Schema): Plan {
  return new Resolver().resolve(reader, writer);
}
