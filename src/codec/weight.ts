// Estimates the memory of decoded values, in bytes, for maxDecodedBytes. The figures are V8's on 64 bits. The content of
// strings and bytes is left out, since the input is as large. A reader charges for a value before it makes it: for the
// whole message, for the items of each block, for the branch of a union, and for what a default holds.
import { measure } from "../schema/measure.js";
import {
  type ArraySchema,
  type Datum,
  type MapSchema,
  type RecordSchema,
  type Schema,
  tagsOf,
  type UnionSchema,
} from "../schema/model.js";
import type { VersionedSchema } from "../schema/versions.js";
import type { ValueOptions } from "../wire/codec.js";
import { conversionOf } from "./options.js";

const SLOT = 8;
const OBJECT = 24;
const NUMBER = 16;
const BIGINT = 24;
const STRING = 32;
const ARRAY = 48;
const MAP = 184;
const MAP_ENTRY = 48;
const BYTES = 200;
/** This is the size of a Date, the largest value of a logical type. */
const CONVERTED = 112;
/**
 * Weights are capped far above any limit, where they are still exact. Nested records could otherwise reach Infinity.
 */
const MAX_WEIGHT = 2 ** 52;

export class Weights {
  private readonly options: ValueOptions;
  private readonly cache = new Map<RecordSchema | Datum, number>();

  constructor(options: ValueOptions) {
    this.options = options;
  }

  /** Returns the memory that every value of the type takes, leaving out a collection's items and a union's branch. */
  private of(schema: Schema): number {
    if (conversionOf(schema, this.options)) return CONVERTED;
    switch (schema.type) {
      case "null":
      case "boolean":
      case "int":
      case "enum":
        return 0;
      case "float":
      case "double":
        return NUMBER;
      case "long":
        return BIGINT;
      case "string":
        return STRING;
      case "bytes":
      case "fixed":
        return BYTES;
      case "array":
        return ARRAY;
      case "map":
        return MAP;
      case "union":
        return 0;
      case "record":
        return this.cached(schema, () => schema.fields.reduce((sum, { type }) => sum + this.ofField(type), OBJECT));
    }
  }

  /** A message that takes no bytes is not charged, since maxZeroWidthItems limits it. */
  ofMessage(reader: Schema, writers: readonly VersionedSchema[]): number {
    return writers.every(({ schema }) => measure(schema).minSize === 0) ? 0 : this.of(reader);
  }

  ofField(type: Schema): number {
    return SLOT + this.of(type);
  }

  ofBranch(union: UnionSchema, index: number): number {
    const hasTag = tagsOf(union)[index] !== undefined;
    return (hasTag ? OBJECT + 2 * SLOT : 0) + this.of(union.branches[index]!);
  }

  ofItem(schema: ArraySchema | MapSchema): number {
    if (schema.type === "map") return MAP_ENTRY + STRING + this.of(schema.values);
    // An array holds its numbers in its slots.
    return SLOT + (schema.items.type === "float" || schema.items.type === "double" ? 0 : this.of(schema.items));
  }

  /**
   * Returns the memory that a default adds to that of its type. Its bytes count too, since they are not in the input.
   */
  ofDefault(datum: Datum): number {
    if (datum.kind === "scalar") return typeof datum.value === "object" ? (datum.value?.length ?? 0) : 0;
    const { schema, children } = datum;
    const own = ({ schema: child }: Datum): number => {
      if (schema.type === "record") return 0;
      return schema.type === "union" ? this.ofBranch(schema, schema.branches.indexOf(child)) : this.ofItem(schema);
    };
    return this.cached(datum, () => children.reduce((sum, child) => sum + own(child) + this.ofDefault(child), 0));
  }

  private cached(key: RecordSchema | Datum, weigh: () => number): number {
    if (!this.cache.has(key)) {
      // A record that must hold itself has no values, and maxDepth stops its reader.
      this.cache.set(key, 0);
      this.cache.set(key, Math.min(weigh(), MAX_WEIGHT));
    }
    return this.cache.get(key)!;
  }
}
