// Makes sample values that are easy to read: short words, small numbers, recent times.
import { definitionUnder, isVariableDecimal } from "../../codec/options.js";
import type { SmallestValues } from "../../compat/smallest-values.js";
import { type Below, define, exampleSeconds } from "../../schema/logical-type.js";
import { measure } from "../../schema/measure.js";
import { childrenOf, type FixedSchema, type PrimitiveSchema, type Schema, tagsOf } from "../../schema/model.js";
import type { ValueOptions } from "../../wire/codec.js";

const WORDS = (
  "amber birch cedar cloud coral delta ember fern flint grove harbor iris jade lake lemon maple meadow moss " +
  "north ocean olive pearl pine plum quartz river sage slate spruce stone summit willow"
).split(" ");
/** About how many values a record may hold beyond those that its type requires. */
const BUDGET = 300;
const MAX_NESTING = 3;

interface SamplerOptions {
  readonly seed: number;
  readonly options: ValueOptions;
  readonly smallest: SmallestValues;
  /** Gives a type's smallest value, which ends a record that has grown too large or too deep. */
  readonly smallestValueOf: (schema: Schema) => unknown;
}

export class Sampler {
  private readonly smallestValueOf: (schema: Schema) => unknown;
  private readonly smallest: SmallestValues;
  private readonly options: ValueOptions;
  private state: number;
  private budget = 0;
  private nesting = 0;

  constructor({ seed, options, smallest, smallestValueOf }: SamplerOptions) {
    this.smallestValueOf = smallestValueOf;
    this.smallest = smallest;
    this.options = options;
    this.state = seed;
  }

  sample(schema: Schema): unknown {
    this.budget = BUDGET;
    return this.value(schema, "");
  }

  /** Draws a number from 0 to `count` - 1, by passing a Weyl sequence through MurmurHash3's finalizer. */
  private readonly below: Below = (count) => {
    let bits = (this.state = (this.state + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return Math.floor((((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32) * count);
  };

  private pick<T>(among: readonly T[]): T {
    return among[this.below(among.length)]!;
  }

  private affords(type: Schema): boolean {
    const weight = this.smallest.weightOf(type);
    if (weight === Infinity || this.budget <= 0 || (this.nesting >= MAX_NESTING && measure(type).cyclic)) return false;
    this.budget -= weight;
    return true;
  }

  /** `field` is the name of the field that holds it, which hints at what it is. */
  private value(schema: Schema, field: string): unknown {
    switch (schema.type) {
      case "record": {
        if (isVariableDecimal(schema, this.options)) return define({ name: "big-decimal" }).example(this.below);
        if (schema.recursive) this.nesting++;
        const entries = schema.fields.map(({ name, type }) => [name, this.value(type, name)]);
        if (schema.recursive) this.nesting--;
        return Object.fromEntries(entries);
      }
      case "union": {
        let index = this.below(schema.branches.length);
        // A second try makes null rarer, since it shows nothing.
        if (schema.branches[index]!.type === "null") index = this.below(schema.branches.length);
        if (!this.affords(schema.branches[index]!)) return this.smallestValueOf(schema);
        const [type, value] = [tagsOf(schema)[index], this.value(schema.branches[index]!, field)];
        return type === undefined ? value : { type, value };
      }
      case "array":
      case "map": {
        const type = childrenOf(schema)[0]!;
        const items: unknown[] = [];
        for (let left = this.pick([0, 1, 1, 2, 2, 3]); left > 0 && this.affords(type); left--) {
          items.push(this.value(type, field));
        }
        return schema.type === "array" ? items : new Map(items.map((item) => [this.pick(WORDS), item]));
      }
      case "enum":
        return this.pick(schema.symbols);
      default:
        return definitionUnder(schema, this.options)?.example(this.below) ?? this.scalar(schema, field);
    }
  }

  private bytes(size: number): Uint8Array {
    return new Uint8Array(size).map(() => this.below(256));
  }

  private text(field: string): string {
    const word = this.pick(WORDS);
    if (/e_?mail/i.test(field)) return `${word}@example.com`;
    if (/ur[il]s?$/i.test(field)) return `https://example.com/${word}`;
    if (/(^|_)(id|key)s?$|(Id|ID|Key)s?$/.test(field)) return `${word}-${this.below(1e9)}`;
    return `${word} ${this.pick(WORDS)}`;
  }

  private scalar(schema: PrimitiveSchema | FixedSchema, field: string): unknown {
    switch (schema.type) {
      case "null":
        return null;
      case "boolean":
        return this.below(2) === 1;
      case "int":
        return this.below(100);
      case "long":
        if (/[Tt]ime([Ss]tamp)?$|At$|_at$/.test(field)) return BigInt(exampleSeconds(this.below) * 1000);
        return BigInt(this.below(/(^|_)id$|Id$/.test(field) ? 1e9 : 100_000));
      case "float":
      case "double":
        return this.below(100_000) / 100;
      case "string":
        return this.text(field);
      case "bytes":
        return this.bytes(6);
      case "fixed":
        return this.bytes(schema.size);
    }
  }
}
