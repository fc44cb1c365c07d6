// The walker, held to the printed code.
import fc from "fast-check";
import { codecWith } from "../../src/codec/compile.js";
import { PRINTING_ENGINE, WALKING_ENGINE } from "../../src/codec/engine.js";
import { parseSchema } from "../../src/schema/parse/parse.js";
import { resolve } from "../../src/schema/plan.js";
import { bytesOf } from "./binary.js";
import { damaged, damages, JUNK_BYTES, JUNK_VALUES, withJunk } from "./damage.js";
import { Genes } from "./genes.js";
import { datumsOf, histories, pairsOf, valueOptions } from "./histories.js";
import { hexOf, REFUSED, same, show, valueOf } from "./outcome.js";
import { SCALARS } from "./types.js";

function outcomeOf(action) {
  try {
    return { value: action() };
  } catch (error) {
    if (!["DecodeError", "EncodeError"].includes(error.name)) throw error;
    return { ...error, name: error.name, message: error.message };
  }
}

/** Gives a function that runs a codec's method both ways. */
function comparer(reader, writer, options) {
  const [walking, printing] = [WALKING_ENGINE, PRINTING_ENGINE].map((engine) =>
    codecWith(engine, reader.schema, { ...options, writer: writer.schema }),
  );
  return (method, input) => {
    const [actual, expected] = [walking, printing].map((codec) => outcomeOf(() => codec[method](input)));
    same(
      actual,
      expected,
      () =>
        `${method} of ${reader.label}, from ${writer.label}, given ${method === "decode" ? hexOf(input) : show(input)}`,
    );
  };
}

/** Leaves out some properties, at every depth. */
function thinned(value, genes) {
  if (Array.isArray(value)) return value.map((item) => thinned(item, genes));
  if (value instanceof Map) return new Map([...value].map(([key, item]) => [key, thinned(item, genes)]));
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value) || value instanceof Date) return value;
  const kept = Object.entries(value).filter(() => !genes.oneIn(3));
  return Object.fromEntries(kept.map(([key, item]) => [key, thinned(item, genes)]));
}

const limits = fc.record({ maxDepth: fc.constantFrom(1, 2, 1000), maxZeroWidthItems: fc.constantFrom(0, 3, 500) });

export const schemas = fc.property(histories(1), valueOptions, limits, damages, (history, given, limited, list) => {
  const options = { ...given, ...limited };
  for (const [reader, writer] of pairsOf(history.versions())) {
    const compare = comparer(reader, writer, options);
    const datums = history.data(writer.schema, 4);
    const inputs = datums.map((datum, index) => bytesOf(datum, index % 2 === 1));
    const broken = list.map((numbers, at) => damaged([...(inputs[at % 4] ?? [])], new Genes(numbers), JUNK_BYTES));
    for (const input of [...inputs, ...broken]) compare("decode", Uint8Array.from(input));
    if (reader !== writer) continue;

    const values = datums.map((datum) => valueOf(datum, options)).filter((value) => value !== REFUSED);
    const altered = list.map((numbers, at) =>
      (at % 2 ? thinned : withJunk)(values[at % values.length], new Genes(numbers)),
    );
    for (const value of [...values, ...altered, {}]) for (const method of ["encode", "create"]) compare(method, value);
  }
});

/** Random schemas meet any one pair of scalars too seldom. */
export const scalars = fc.property(fc.noShrink(fc.integer()), valueOptions, (seed, options) => {
  const all = SCALARS.map((type) => JSON.stringify(type)).map((text) => ({ label: text, schema: parseSchema(text) }));
  for (const writer of all) {
    const datums = datumsOf(writer.schema, 8, seed);
    const inputs = datums.map((datum) => Uint8Array.from(bytesOf(datum)));
    for (const reader of all) {
      const compare = comparer(reader, writer, options);
      const isBroken = resolve(reader.schema, writer.schema).kind === "fail";
      for (const input of isBroken ? inputs.slice(0, 1) : inputs) compare("decode", input);
    }
    const compare = comparer(writer, writer, options);
    for (const input of JUNK_BYTES) compare("decode", Uint8Array.from(input));
    for (const value of [...datums.map((datum) => valueOf(datum, options)), ...JUNK_VALUES]) compare("encode", value);
  }
});
