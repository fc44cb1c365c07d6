import { idOf, sameMeaning } from "../../schema/identity.js";
import { childrenOf, type Field, namedTypesOf, type Schema } from "../../schema/model.js";
import type { ValueOptions } from "../../wire/codec.js";
import { PairSet } from "../pair/pair-set.js";
import { pairRecords } from "../pair/record-pair.js";
import { sameDefault } from "../pair/same-default.js";
import { whyDefaultUnusable } from "../rules/default-values.js";

function sameNames(a: Pick<Field, "name" | "aliases">, b: Pick<Field, "name" | "aliases">): boolean {
  return a.name === b.name && JSON.stringify(a.aliases) === JSON.stringify(b.aliases);
}

/**
 * Returns the fields that were added, removed or given another default, or undefined if any other change affects reads.
 */
function touchedFields(before: Schema, after: Schema, isOptional: (field: Field) => boolean): Field[] | undefined {
  const touched: Field[] = [];
  const seen = new PairSet<Schema, Schema>();
  const pending = [{ before, after }];
  // The list grows as it is walked.
  for (const { before, after } of pending) {
    if (before.type === "record" && after.type === "record") {
      if (idOf(before) === idOf(after) || !seen.add(before, after)) continue;
      if (before.namespace !== after.namespace || !sameNames(before, after)) return undefined;
      const { changed, absent, skipped } = pairRecords(after, before);
      for (const { reader, writer } of changed) {
        if (!sameNames(reader, writer)) return undefined;
        if (!sameDefault(reader, writer) || isOptional(reader) !== isOptional(writer)) touched.push(reader, writer);
        pending.push({ before: writer.type, after: reader.type });
      }
      for (const field of [...absent, ...skipped]) touched.push(field);
    } else if (!sameMeaning(before, after)) {
      const [from, to] = [childrenOf(before), childrenOf(after)];
      if (before.type !== after.type || from.length === 0 || from.length !== to.length) return undefined;
      from.forEach((child, index) => pending.push({ before: child, after: to[index]! }));
    }
  }
  return touched;
}

/**
 * Saves comparisons for the commonest step in a history, which touches only fields that have defaults. Against any
 * version that is older than those fields' names, the new version has the same issues as its predecessor, so it need
 * not be compared with that version.
 */
export class ComparisonPruner {
  /** Maps each name or alias of a field to the position of the first version that has it. */
  private readonly firstUses = new Map<string, number>();
  private readonly seenRecords = new Set<number>();
  private latest: Schema | undefined;
  private position = 0;
  private readonly isOptional: (field: Field) => boolean;

  constructor(options?: ValueOptions) {
    this.isOptional = (field) => field.default !== undefined && !(options && whyDefaultUnusable(field, options));
  }

  /** Takes the next version, and returns how many of the versions just before it have to be compared with it. */
  advance(schema: Schema): number {
    const { position } = this;
    const touched = this.latest && touchedFields(this.latest, schema, this.isOptional);
    const ageOf = (field: Field): number =>
      this.isOptional(field) && field.aliases.length === 0
        ? position - (this.firstUses.get(field.name) ?? position)
        : position;
    const reach = touched?.reduce((most, field) => Math.max(most, ageOf(field)), 0) ?? position;
    for (const type of namedTypesOf(schema)) {
      if (type.type !== "record" || this.seenRecords.has(idOf(type))) continue;
      this.seenRecords.add(idOf(type));
      for (const name of type.fields.flatMap((field) => [field.name, ...field.aliases])) {
        if (!this.firstUses.has(name)) this.firstUses.set(name, position);
      }
    }
    this.latest = schema;
    this.position++;
    return reach;
  }
}
