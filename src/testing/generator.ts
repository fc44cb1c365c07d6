import type { Random } from "fast-check";
import { SmallestValues } from "../compat/smallest-values.js";
import { compoundDatum, scalarDatum } from "../schema/datum.js";
import { measure } from "../schema/measure.js";
import {
  type ArraySchema,
  childrenOf,
  type Datum,
  type MapSchema,
  type RecordSchema,
  type ScalarDatum,
  type Schema,
  symbolIndexesOf,
  type UnionSchema,
} from "../schema/model.js";
import type { ValueOptions } from "../wire/codec.js";
import { type Domain, domainOf, oneIn, pick, TEXT } from "./scalars.js";

export interface DatumOptions extends ValueOptions {
  /** Roughly how many parts a datum may hold beyond those that its type requires. Default 200. */
  maxSize?: number;
}

const DEFAULT_MAX_SIZE = 200;
/** Recursive records nest this deeply at most, which keeps every walk of a datum within the call stack. */
const MAX_NESTING = 20;
const MAX_ITEMS = 4;
/** A block's count takes two bytes with this many items. */
const MANY_ITEMS = 70;

/** One step into a datum: a record's field, a union's branch, an enum's symbol, or an item of a collection. */
interface Step {
  readonly schema: Schema;
  readonly index: number;
  readonly before: Step | undefined;
}

/** The state of one draw. */
interface Draw {
  readonly random: Random;
  readonly portable: boolean;
  /** The steps that lead to the draw's target, with the next one last. */
  readonly route: Step[];
  budget: number;
  nesting: number;
}

/** Draws datums of one schema. Chance alone seldom reaches a deep branch, so a draw can be aimed at one. */
export class DatumGenerator {
  readonly smallest = new SmallestValues();
  private readonly domains = new Map<Schema, Domain>();
  private readonly root: Schema;
  private readonly options: DatumOptions;
  private readonly maxNesting: number;
  /** Every branch, symbol and collection item that a draw can aim at, each by its shortest route. */
  private readonly targets: Step[] = [];

  constructor(root: Schema, options: DatumOptions) {
    this.root = root;
    this.options = options;
    this.maxNesting = Math.min(options.maxDepth ?? Infinity, MAX_NESTING);
    // The map grows as it is walked.
    const reached = new Map<Schema, Step | undefined>([[root, undefined]]);
    for (const [schema, before] of reached) {
      if (schema.type === "enum") schema.symbols.forEach((_, index) => this.targets.push({ schema, index, before }));
      childrenOf(schema).forEach((child, index) => {
        if (this.smallest.weightOf(child) === Infinity) return;
        const step = { schema, index, before };
        if (schema.type !== "record") this.targets.push(step);
        if (!reached.has(child)) reached.set(child, step);
      });
    }
  }

  get hasValues(): boolean {
    return this.smallest.weightOf(this.root) < Infinity;
  }

  domainOf(schema: ScalarDatum["schema"]): Domain {
    let domain = this.domains.get(schema);
    if (!domain) this.domains.set(schema, (domain = domainOf(schema, this.options)));
    return domain;
  }

  any(random: Random): Datum {
    const isAimed = this.targets.length > 0 && oneIn(random, 3);
    return this.aimed(random, isAimed ? pick(random, this.targets) : undefined);
  }

  /** Draws further datums, so that with `drawn` they hold every branch and symbol, and an item of every collection. */
  covering(random: Random, drawn: readonly Datum[]): Datum[] {
    const seen = new Map<Schema, Set<number>>();
    const note = (datum: Datum): void => {
      const { schema } = datum;
      if (schema.type !== "record") seen.set(schema, (seen.get(schema) ?? new Set<number>()).add(indexTaken(datum)));
      if (datum.kind === "compound") datum.children.forEach(note);
    };
    drawn.forEach(note);
    return this.targets.toReversed().flatMap((target) => {
      if (seen.get(target.schema)?.has(target.index)) return [];
      // With a budget that grows with the type, a wide record takes a few datums, not one for each field.
      const datum = this.aimed(random, target, this.smallest.weightOf(this.root));
      note(datum);
      return [datum];
    });
  }

  private aimed(random: Random, target: Step | undefined, extraBudget = 0): Datum {
    const route: Step[] = [];
    for (let step = target; step; step = step.before) route.push(step);
    // Sparse datums matter too: they avoid the broken parts of an incompatible pair.
    const budget = ((this.options.maxSize ?? DEFAULT_MAX_SIZE) + extraBudget) * pick(random, [0.01, 0.1, 1, 1]);
    return this.draw(this.root, { random, portable: oneIn(random, 2), route, budget, nesting: 0 }, true);
  }

  private draw(schema: Schema, draw: Draw, isOnRoute: boolean): Datum {
    const aim = isOnRoute ? draw.route.pop()?.index : undefined;
    switch (schema.type) {
      case "record":
        return this.record(schema, draw, aim);
      case "union":
        return this.union(schema, draw, aim);
      case "array":
      case "map":
        return this.collection(schema, draw, aim);
      default:
        if (schema.type === "enum" && aim !== undefined) return scalarDatum(schema, schema.symbols[aim]!);
        return scalarDatum(schema, this.domainOf(schema).draw(draw.random, draw.portable));
    }
  }

  private record(schema: RecordSchema, draw: Draw, aim: number | undefined): Datum {
    const { fields } = schema;
    const children = new Array<Datum>(fields.length);
    // Start at a random field, or the first ones would always use up the budget.
    const first = aim ?? draw.random.nextInt(0, fields.length);
    if (schema.recursive) draw.nesting++;
    for (let count = 0; count < fields.length; count++) {
      const index = (first + count) % fields.length;
      children[index] = this.draw(fields[index]!.type, draw, index === aim);
    }
    if (schema.recursive) draw.nesting--;
    return compoundDatum(schema, children);
  }

  private union(schema: UnionSchema, draw: Draw, aim: number | undefined): Datum {
    const lightest = schema.branches[indexTaken(this.smallest.datumOf(schema))]!;
    let branch = aim === undefined ? pick(draw.random, schema.branches) : schema.branches[aim]!;
    const extra = this.smallest.weightOf(branch) - this.smallest.weightOf(lightest);
    if (!this.affords(branch, extra, draw, aim !== undefined)) branch = lightest;
    return compoundDatum(schema, [this.draw(branch, draw, aim !== undefined && branch === schema.branches[aim])]);
  }

  private collection(schema: ArraySchema | MapSchema, draw: Draw, aim: number | undefined): Datum {
    const { random } = draw;
    const type = childrenOf(schema)[0]!;
    const weight = this.smallest.weightOf(type);
    const entries = new Map<string, Datum>();
    let count = oneIn(random, 40) ? MANY_ITEMS : random.nextInt(aim === undefined ? 0 : 1, MAX_ITEMS);
    // A low maxZeroWidthItems could be exceeded by one datum, so such collections stay empty.
    if (measure(type).minSize === 0 && (this.options.maxZeroWidthItems ?? Infinity) < 10_000) count = 0;
    for (let index = 0; index < count; index++) {
      const isAimed = aim !== undefined && index === 0;
      if (!this.affords(type, weight, draw, isAimed)) break;
      const key = schema.type === "map" ? TEXT.draw(random, true) : String(index);
      if (!entries.has(key)) entries.set(key, this.draw(type, draw, isAimed));
    }
    return compoundDatum(schema, [...entries.values()], schema.type === "map" ? [...entries.keys()] : []);
  }

  /** Spends `weight` of the budget on an optional value, and returns whether it could. The draw's target always can. */
  private affords(type: Schema, weight: number, draw: Draw, isAimed: boolean): boolean {
    const nestingLimit = isAimed ? (this.options.maxDepth ?? Infinity) : this.maxNesting;
    if (weight === Infinity || (draw.nesting >= nestingLimit && measure(type).cyclic)) return false;
    if (weight > 0 && draw.budget <= 0 && !isAimed) return false;
    draw.budget -= weight;
    return true;
  }
}

/** Returns the index of a datum's branch or symbol, 0 for a collection with items, and -1 otherwise. */
function indexTaken(datum: Datum): number {
  if (datum.kind === "scalar") {
    return datum.schema.type === "enum" ? symbolIndexesOf(datum.schema).get(datum.value as string)! : -1;
  }
  const [first] = datum.children;
  return !first ? -1 : datum.schema.type === "union" ? datum.schema.branches.indexOf(first.schema) : 0;
}
