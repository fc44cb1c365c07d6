import { type CompoundDatum, compoundDatum, type Datum, scalarDatum } from "../schema/datum.js";
import type { Drawer } from "./draw.js";
import { stretches, TEXT } from "./scalars.js";

/** Yields datums of the same type that are simpler than this one, the largest cuts first. */
export function* simplerDatums(datum: Datum, drawer: Drawer): IterableIterator<Datum> {
  const least = drawer.smallest.datumOf(datum.schema);
  if (datum === least) return;
  yield least;
  if (datum.kind === "scalar") {
    for (const value of drawer.domainOf(datum.schema).simpler(datum.value)) yield scalarDatum(datum.schema, value);
    return;
  }

  const { schema, children, keys } = datum;
  if (schema.type === "record" && schema.recursive) yield* nestedLike(datum, datum);
  for (const [start, count] of stretches(children.length)) {
    if (schema.type === "record") {
      const stretch = children.slice(start, start + count);
      const plain = stretch.map((child) => drawer.smallest.datumOf(child.schema));
      if (plain.every((child, index) => child === stretch[index])) continue;
      yield compoundDatum(schema, [...children.slice(0, start), ...plain, ...children.slice(start + count)]);
    } else {
      yield compoundDatum(schema, children.toSpliced(start, count), keys.toSpliced(start, count));
    }
  }
  for (const [index, child] of children.entries()) {
    for (const simpler of simplerDatums(child, drawer)) {
      yield compoundDatum(schema, children.with(index, simpler), [...keys]);
    }
  }
  for (const [index, key] of keys.entries()) {
    for (const simpler of TEXT.simpler(key)) {
      if (!keys.includes(simpler)) yield compoundDatum(schema, [...children], keys.with(index, simpler));
    }
  }
}

/** Yields the outermost datums of `outer`'s type within `datum`. */
function* nestedLike(outer: Datum, datum: CompoundDatum): Iterable<Datum> {
  for (const child of datum.children) {
    if (child.schema === outer.schema) yield child;
    else if (child.kind === "compound") yield* nestedLike(outer, child);
  }
}
