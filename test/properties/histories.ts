import fc from "fast-check";
import { checkedOptions } from "../../src/codec/options.js";
import { SmallestValues } from "../../src/compat/smallest-values.js";
import { parseSchema } from "../../src/schema/parse/parse.js";
import { datumArbitrary } from "../../src/testing/datum-arbitrary.js";
import { edit } from "./edits.js";
import { fixedGeneList, geneList, Genes } from "./genes.js";
import { printSchema } from "./print.js";
import { Types } from "./types.js";

function textsOf(first, steps) {
  const [types, genes] = [new Types(), new Genes(first)];
  const top = { root: genes.oneIn(6) ? types.any(genes, 3) : types.record(genes, 3) };
  const later = (edits) => {
    for (const numbers of edits) edit(top, types, new Genes(numbers));
    return printSchema(top.root);
  };
  return [printSchema(top.root), ...steps.map(later)];
}

/**
 * A random schema and up to `most` later versions, each a few edits from the last, as `{ version, label, text, schema }`.
 * `data(schema, count)` draws datums.
 */
export function histories(most) {
  const steps = fc.array(fc.array(fixedGeneList(20), { minLength: 1, maxLength: 3 }), {
    minLength: Math.min(most, 1),
    maxLength: most,
  });
  return fc.tuple(geneList(200), steps, fc.noShrink(fc.integer())).map(([first, edits, seed]) => {
    const texts = textsOf(first, edits);
    return {
      // Parsed within the property, so that a failure to parse is shrunk and shown like any other.
      versions: () =>
        texts.map((text, index) => ({
          version: index + 1,
          label: `v${index + 1}`,
          text,
          schema: parseSchema(text, { file: `v${index + 1}.avsc` }),
        })),
      data: (schema, count) => datumsOf(schema, count, seed),
      [fc.toStringMethod]: () => texts.map((text, index) => `\nv${index + 1}: ${text}`).join("") + "\n",
    };
  });
}

export function hasValues(schema) {
  return new SmallestValues().weightOf(schema) < Infinity;
}

/** None for a type that has no finite value. */
export function datumsOf(schema, count, seed) {
  return hasValues(schema) ? fc.sample(datumArbitrary(schema, { maxSize: 40 }), { seed, numRuns: count }) : [];
}

export const valueOptions = fc
  .record(
    {
      values: fc.constantFrom("avrolve", "avsc"),
      longs: fc.constantFrom("bigint", "number"),
      maps: fc.constantFrom("Map", "object"),
      logicalTypes: fc.constantFrom("convert", "raw"),
      copyBytes: fc.boolean(),
    },
    { requiredKeys: [], noNullPrototype: true },
  )
  .map((options) => checkedOptions(options));

/** Each ordered pair, a version with itself too. */
export const pairsOf = (versions) => versions.flatMap((reader) => versions.map((writer) => [reader, writer]));
