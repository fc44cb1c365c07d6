import { compoundDatum, scalarDatum } from "../schema/datum.js";
import type { CompoundDatum, Datum } from "../schema/model.js";
import type { DatumGenerator } from "./generator.js";
import { chunks, TEXT } from "./scalars.js";

/** Yields datums of the same type that are simpler than this one, the largest cuts first. */
export function* simplerDatums(datum: Datum, generator: DatumGenerator): IterableIterator<Datum> {
  const least = generator.smallest.datumOf(datum.schema);
  if (datum === least) return;
  yield least;
  if (datum.kind === "scalar") {
    for (const value of generator.domainOf(datum.schema).simpler(datum.value)) yield scalarDatum(datum.schema, value);
    return;
  }

  const { schema, children, keys } = datum;
  if (schema.type === "record" && schema.recursive) yield* nestedLike(datum, datum);
  for (const [start, count] of chunks(children.length)) {
    if (schema.type === "record") {
      const chunk = children.slice(start, start + count);
      const plain = chunk.map((child) => generator.smallest.datumOf(child.schema));
      if (plain.every((child, index) => child === chunk[index])) continue;
      yield compoundDatum(schema, [...children.slice(0, start), ...plain, ...children.slice(start + count)]);
    } else {
      yield compoundDatum(schema, children.toSpliced(start, count), keys.toSpliced(start, count));
    }
  }
  for (const [index, child] of children.entries()) {
    for (const simpler of simplerDatums(child, generator)) {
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
