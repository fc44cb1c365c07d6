// The simplest datum of each type within a schema: where a draw stops growing, and where shrinking ends.
import { compoundDatum, type Datum, MAX_DATUM_SIZE, type ScalarDatum, scalarDatum } from "../schema/datum.js";
import { childrenOf, namedTypesOf, type Schema } from "../schema/model.js";
import type { ValueOptions } from "../wire/codec.js";
import { type Domain, domainOf } from "./scalars.js";

/** This many bytes of a fixed weigh as much as one value. */
const BYTES_PER_VALUE = 16;

export class Simplest {
  private readonly options: ValueOptions;
  private readonly weights = new Map<Schema, number>();
  private readonly datums = new Map<Schema, Datum>();
  private readonly domains = new Map<Schema, Domain>();

  constructor(root: Schema, options: ValueOptions) {
    this.options = options;
    // Records may hold each other, so their weights fall in rounds until none does.
    const records = namedTypesOf(root).filter((type) => type.type === "record");
    records.reverse();
    for (let hasFallen = true; hasFallen;) {
      hasFallen = false;
      for (const record of records) {
        const weight = record.fields.reduce((sum, { type }) => sum + this.weightOf(type), 1);
        if (weight > MAX_DATUM_SIZE || weight >= this.weightOf(record)) continue;
        this.weights.set(record, weight);
        hasFallen = true;
      }
    }
  }

  /** The number of values in a type's simplest datum. Infinite if it has none, or none within MAX_DATUM_SIZE. */
  weightOf(schema: Schema): number {
    switch (schema.type) {
      case "record":
        return this.weights.get(schema) ?? Infinity;
      case "union":
        return schema.branches.reduce((least, branch) => Math.min(least, this.weightOf(branch)), Infinity) + 1;
      case "enum":
        return schema.symbols.length > 0 ? 1 : Infinity;
      case "fixed":
        return schema.size > MAX_DATUM_SIZE * BYTES_PER_VALUE
          ? Infinity
          : 1 + Math.floor(schema.size / BYTES_PER_VALUE);
      default:
        return 1;
    }
  }

  /** One object for each type, which must have a finite weight. */
  datumOf(schema: Schema): Datum {
    let datum = this.datums.get(schema);
    if (!datum) this.datums.set(schema, (datum = this.build(schema)));
    return datum;
  }

  domainOf(schema: ScalarDatum["schema"]): Domain {
    let domain = this.domains.get(schema);
    if (!domain) this.domains.set(schema, (domain = domainOf(schema, this.options)));
    return domain;
  }

  private build(schema: Schema): Datum {
    switch (schema.type) {
      case "record":
        return compoundDatum(
          schema,
          childrenOf(schema).map((type) => this.datumOf(type)),
        );
      case "union": {
        const least = this.weightOf(schema) - 1;
        const lightest = schema.branches.filter((branch) => this.weightOf(branch) === least);
        return compoundDatum(schema, [this.datumOf(lightest.find(({ type }) => type === "null") ?? lightest[0]!)]);
      }
      case "array":
      case "map":
        return compoundDatum(schema, []);
      default:
        return scalarDatum(schema, this.domainOf(schema).simplest);
    }
  }
}
