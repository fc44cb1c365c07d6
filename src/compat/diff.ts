import { sourceFields } from "../codec/cross-version.js";
import { describeType } from "../schema/describe.js";
import type { Location } from "../schema/error.js";
import { excerpt, type Json, member } from "../schema/json.js";
import { declaredLogicalType } from "../schema/meaning.js";
import {
  type EnumSchema,
  type Field,
  isNamed,
  logicalTypeOf,
  type NamedSchema,
  type RecordSchema,
  type Schema,
} from "../schema/model.js";
import { resolve } from "../schema/plan.js";
import { attributeChanges, showDifference } from "./attribute-changes.js";
import { PairSet } from "./pair/pair-set.js";
import {
  branchesOf,
  branchName,
  describeKind,
  labelOf,
  pathOf,
  type Place,
  sideOf,
  type Slot,
  symbolNode,
  useOf,
} from "./pair/place.js";
import { replacedBranches } from "./pair/renames.js";
import { sameDefault } from "./pair/same-default.js";
import { byLocation } from "./pair/wording.js";

export type ChangeKind =
  | `field-${"added" | "removed" | "renamed" | "order"}`
  | `${"symbol" | "branch"}-${"added" | "removed" | "order"}`
  | "type"
  | "default"
  | "aliases"
  | "logical-type"
  | "size"
  | "name"
  | "sort-order"
  | `attribute-${"added" | "removed" | "changed"}`
  | "doc";

/** One difference between two schemas, as `diffSchemas` lists it. */
export interface Change {
  readonly kind: ChangeKind;
  /** The path of the change, by the names in `after`. What was removed has its name in `before`. */
  readonly path: string;
  /** The change in one line of text. */
  readonly description: string;
  /** The place in `after`. For what was removed, it is the place of the type that held it. */
  readonly location: Location;
}

/** Whether a change alters what a lock protects. Docs, sort orders and custom attributes do not. */
export function altersMeaning({ kind }: Change): boolean {
  return kind !== "doc" && kind !== "sort-order" && !kind.startsWith("attribute-");
}

const listed = (names: readonly string[]): string => [...new Set(names)].sort().join(", ") || "none";
const isSorted = (indexes: readonly number[]): boolean =>
  indexes.every((one, at) => at === 0 || indexes[at - 1]! < one);
const attribute = (json: Json, key: string): Json => member(json, key) ?? json;

/** An invalid default counts as none. */
const defaultOf = (field: Field): Json | undefined => field.default && member(field.json, "default");

function logicalText(schema: Schema): string {
  const declared = declaredLogicalType(schema);
  if (declared === undefined) return "none";
  return logicalTypeOf(schema) ? declared : `${JSON.stringify(declared)} (ignored)`;
}

/** Returns, for each branch of `before`, the index of the branch of `after` that continues it. */
function continuedBranches(before: Schema, after: Schema): (number | undefined)[] {
  const targets = branchesOf(after);
  const plans = branchesOf(before).map((branch) => resolve(after, branch));
  const wanted = plans.map((plan) => (plan.kind === "branch" ? plan.index : plan.kind === "fail" ? undefined : 0));
  // If several branches resolve to one, it continues the one with its own type and name.
  const isExact = (index: number): boolean => branchName(targets[wanted[index]!]!) === branchName(plans[index]!.writer);
  const owners = new Map<number, number>();
  wanted.forEach((target, index) => {
    if (target !== undefined && (!owners.has(target) || isExact(index))) owners.set(target, index);
  });
  const matches = wanted.map((target, index) => (owners.get(target ?? -1) === index ? target : undefined));
  const unused = [...targets.keys()].filter((index) => !owners.has(index));
  const unmatched = [...matches.keys()].filter((index) => matches[index] === undefined);
  const replaced = replacedBranches(after, before, unused, unmatched);
  return matches.map((match, index) => match ?? replaced.get(index));
}

/** Collects the changes between two schemas. In each `Place`, the reader is `after` and the writer is `before`. */
class Diff {
  readonly changes: Change[] = [];
  private readonly seen = new PairSet<Schema, Schema>();
  private readonly records: { before: RecordSchema; after: RecordSchema; place: Place }[] = [];

  constructor(before: Schema, after: Schema) {
    this.slot(undefined, undefined, before, undefined, after);
    // The list grows as it is walked.
    for (const { before, after, place } of this.records) this.record(before, after, place);
  }

  private add(kind: ChangeKind, place: Place, at: Json, description: string, field?: string): void {
    this.changes.push({ kind, path: pathOf(place, "reader", field), description, location: at.location });
  }

  private slot(parent: Place | undefined, beforeSlot: Slot, before: Schema, afterSlot: Slot, after: Schema): void {
    const placeOf = (from: number | undefined, to: number | undefined): Place => ({
      parent,
      reader: sideOf(afterSlot, after, to),
      writer: sideOf(beforeSlot, before, from),
    });
    const whole = placeOf(undefined, undefined);
    const label = (): string => labelOf(whole, "reader");
    const matches = continuedBranches(before, after);
    const bothUnions = before.type === "union" && after.type === "union";
    const retyped = !bothUnions && (before.type === "union" || after.type === "union");
    if (retyped) {
      this.add(
        "type",
        whole,
        useOf(whole.reader),
        `${label()} changes from ${describeType(before)} to ${describeType(after)}.`,
      );
    }
    matches.forEach((match, index) => {
      const place = placeOf(index, match);
      if (match !== undefined) this.type(place, retyped);
      else if (bothUnions)
        this.add(
          "branch-removed",
          place,
          after.json,
          `${label()} loses the branch ${describeType(place.writer.type)}.`,
        );
    });
    if (!bothUnions) return;
    const continued = new Set(matches);
    after.branches.forEach((branch, index) => {
      if (continued.has(index)) return;
      const place = placeOf(undefined, index);
      this.add("branch-added", place, useOf(place.reader), `${label()} gains the branch ${describeType(branch)}.`);
    });
    if (!isSorted(matches.filter((match) => match !== undefined))) {
      this.add("branch-order", whole, after.json, `The branches of ${label()} are in another order.`);
    }
  }

  private type(place: Place, reported: boolean): void {
    const [before, after] = [place.writer.type, place.reader.type];
    const label = (): string => (isNamed(after) && before.type === after.type ? after.name : labelOf(place, "reader"));
    const owner = (): string => (isNamed(after) ? after.name : `the ${after.type} at ${label()}`);
    if (before.type !== after.type) {
      const description = `${label()} changes from ${describeKind(before)} to ${describeKind(after)}.`;
      if (!reported) this.add("type", place, useOf(place.reader), description);
      // A named type's attributes stay with that type.
      if (!isNamed(before) && !isNamed(after)) this.attributes(before, after, place, owner);
      return;
    }
    if (isNamed(before) && isNamed(after)) {
      if (!this.seen.add(before, after)) return;
      this.named(before, after, place);
    }
    if (logicalText(before) !== logicalText(after)) {
      const description = `The logical type of ${label()} changes from ${logicalText(before)} to ${logicalText(after)}.`;
      this.add("logical-type", place, attribute(after.json, "logicalType"), description);
    }
    this.attributes(before, after, place, owner);
    if (before.type === "array" && after.type === "array") this.slot(place, before, before.items, after, after.items);
    if (before.type === "map" && after.type === "map") this.slot(place, before, before.values, after, after.values);
  }

  private named(before: NamedSchema, after: NamedSchema, place: Place): void {
    if (before.fullName !== after.fullName) {
      this.add(
        "name",
        place,
        attribute(after.json, "name"),
        `The ${after.type} ${before.fullName} becomes ${after.fullName}.`,
      );
    }
    this.annotations(before, after, place, after.name);
    if (before.type === "record" && after.type === "record") this.records.push({ before, after, place });
    if (before.type === "enum" && after.type === "enum") this.symbols(before, after, place);
    if (before.type === "fixed" && after.type === "fixed" && before.size !== after.size) {
      this.add(
        "size",
        place,
        attribute(after.json, "size"),
        `The size of ${after.name} changes from ${before.size} to ${after.size}.`,
      );
    }
  }

  private annotations(
    before: Field | NamedSchema,
    after: Field | NamedSchema,
    place: Place,
    label: string,
    field?: string,
  ): void {
    const [from, to] = [listed(before.aliases), listed(after.aliases)];
    if (from !== to) {
      const description = `The aliases of ${label} change from ${oneLine(from)} to ${oneLine(to)}.`;
      this.add("aliases", place, attribute(after.json, "aliases"), description, field);
    }
    if (before.doc !== after.doc) {
      const verb = before.doc === undefined ? "is added" : after.doc === undefined ? "is removed" : "changes";
      this.add("doc", place, attribute(after.json, "doc"), `The doc of ${label} ${verb}.`, field);
    }
  }

  private attributes<T extends Schema | Field>(
    before: T,
    after: T,
    place: Place,
    owner: () => string,
    field?: string,
  ): void {
    for (const { change, name, at, values } of attributeChanges(before, after)) {
      const what = {
        added: `is added: ${values[1]}`,
        removed: `is removed; it was ${values[0]}`,
        changed: `changes from ${values[0]} to ${values[1]}`,
      }[change];
      this.add(`attribute-${change}`, place, at, `The attribute ${name} of ${owner()} ${what}.`, field);
    }
  }

  private symbols(before: EnumSchema, after: EnumSchema, place: Place): void {
    const known = new Set(before.symbols);
    const indexes = new Map(after.symbols.map((symbol, index) => [symbol, index]));
    for (const symbol of known) {
      if (!indexes.has(symbol))
        this.add("symbol-removed", place, after.json, `${after.name} loses the symbol ${symbol}.`);
    }
    for (const [symbol, index] of indexes) {
      if (!known.has(symbol))
        this.add("symbol-added", place, symbolNode(after, index), `${after.name} gains the symbol ${symbol}.`);
    }
    if (!isSorted(before.symbols.flatMap((symbol) => indexes.get(symbol) ?? []))) {
      this.add(
        "symbol-order",
        place,
        attribute(after.json, "symbols"),
        `The symbols of ${after.name} are in another order.`,
      );
    }
    if (before.default !== after.default) {
      const description = `The default of ${after.name} changes from ${before.default ?? "none"} to ${after.default ?? "none"}.`;
      this.add("default", place, attribute(after.json, "default"), description);
    }
  }

  private record(before: RecordSchema, after: RecordSchema, place: Place): void {
    const matches = sourceFields(after, before);
    const origins = new Map(matches.map((field, index) => [field, index]));
    before.fields.forEach(({ name, type }, index) => {
      if (!matches[index])
        this.add(
          "field-removed",
          place,
          after.json,
          `${after.name}.${name} is removed; it was ${describeType(type)}.`,
          name,
        );
    });
    for (const field of after.fields) {
      const label = `${after.name}.${field.name}`;
      const origin = origins.get(field);
      if (origin !== undefined) this.field(before.fields[origin]!, field, place, label);
      else {
        const value = defaultOf(field);
        const fallback = value ? `the default ${excerpt(value)}` : "no default";
        this.add(
          "field-added",
          place,
          field.json,
          `${label} is added: ${describeType(field.type)}, with ${fallback}.`,
          field.name,
        );
      }
    }
    if (!isSorted(after.fields.flatMap((field) => origins.get(field) ?? []))) {
      this.add("field-order", place, after.json, `The fields of ${after.name} are in another order.`);
    }
  }

  private field(before: Field, after: Field, place: Place, label: string): void {
    const add = (kind: ChangeKind, key: string, description: string): void => {
      this.add(kind, place, attribute(after.json, key), description, after.name);
    };
    if (before.name !== after.name)
      add("field-renamed", "name", `${label} is renamed from ${before.name}, by an alias.`);
    // The alias that makes a rename is part of that change.
    const others = (field: Field): Field =>
      before.name === after.name
        ? field
        : { ...field, aliases: field.aliases.filter((one) => one !== before.name && one !== after.name) };
    this.annotations(others(before), others(after), place, label, after.name);
    if (!sameDefault(before, after)) {
      const [from, to] = showDifference(defaultOf(before), defaultOf(after));
      add("default", "default", `The default of ${label} changes from ${from} to ${to}.`);
    }
    if (before.order !== after.order)
      add("sort-order", "order", `The sort order of ${label} changes from ${before.order} to ${after.order}.`);
    this.attributes(before, after, place, () => label, after.name);
    this.slot(place, before, before.type, after, after.type);
  }
}

/** Escapes line breaks, since an alias may be any string. */
function oneLine(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

/** Lists what changed from one schema to another, in the order of `after`'s text. A named type's changes come once. */
export function diffSchemas(before: Schema, after: Schema): Change[] {
  return new Diff(before, after).changes.sort((a, b) => byLocation(a.location, b.location));
}
