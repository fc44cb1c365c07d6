// Whatever is done to the input, the result is a value or the documented error.
import fc from "fast-check";
import { compileCodec } from "../../src/codec/compile.js";
import { checkCompatibility } from "../../src/compat/pair/checker.js";
import { canonicalForm } from "../../src/schema/fingerprint.js";
import { parseIdl } from "../../src/schema/idl/parse.js";
import { meaningDigest } from "../../src/schema/meaning.js";
import { TypeLibrary } from "../../src/schema/parse/library.js";
import { parseSchema, schemaFromJson } from "../../src/schema/parse/parse.js";
import { schemaText } from "../../src/schema/print.js";
import { bytesOf, datumOf, MAX_ITEMS } from "./binary.js";
import { fixedGeneList, Genes } from "./genes.js";
import { histories, valueOptions } from "./histories.js";
import { attempt, hexOf, holds, REFUSED, same, show, valueOf } from "./outcome.js";
import { SCALARS } from "./types.js";

export const damages = fc.array(fixedGeneList(10), { minLength: 1, maxLength: 20, size: "max" });

/** Replaces, inserts, deletes, repeats or cuts off, once or twice. `junk` holds runs of items. */
export function damaged(items, genes, junk) {
  const at = genes.below(items.length + 1);
  const result = genes.pick([
    () => items.toSpliced(at, 1, ...genes.pick(junk)),
    () => items.toSpliced(at, 1, ...genes.pick(junk)),
    () => items.toSpliced(at, 1, genes.pick(items) ?? junk[0][0]),
    () => items.toSpliced(at, 0, ...genes.pick(junk)),
    () => items.toSpliced(at, 1 + genes.below(4)),
    () => items.toSpliced(at, 0, ...items.slice(at, at + 1 + genes.below(12))),
    () => items.slice(0, at),
  ])();
  return genes.oneIn(4) ? damaged(result, genes, junk) : result;
}

const varint = (length, last) => [...new Array(length - 1).fill(255), last];
export const JUNK_BYTES = [
  ...[0, 1, 2, 3, 4, 6, 127, 128, 255].map((byte) => [byte]),
  ...[varint(5, 15), varint(5, 16), varint(10, 1), varint(10, 2), varint(11, 1), [254, 255, 255, 255, 7]],
  // Not in the shortest form; and UTF-8 that is overlong, or a surrogate.
  ...[
    [128, 0],
    [130, 128, 0],
    [4, 0xc0, 0x80],
    [6, 0xed, 0xa0, 0x80],
  ],
];

function decodeOrRefuse(decode, bytes) {
  try {
    return decode(bytes);
  } catch (error) {
    const isDocumented =
      error.name === "DecodeError" && Number.isInteger(error.offset) && typeof error.path === "string";
    holds(
      isDocumented && error.offset >= 0 && error.offset <= bytes.length,
      () => `${hexOf(bytes)} threw ${error.stack}`,
    );
    return REFUSED;
  }
}

/** The writer's own codec must accept just what the plain decoder does. Another version's skips fields, unchecked. */
export const bytes = fc.property(histories(1), valueOptions, damages, ({ versions, data }, given, list) => {
  const [writer, reader] = versions();
  const options = { ...given, maxZeroWidthItems: MAX_ITEMS };
  const [own, other] = [writer, reader].map(({ schema }) =>
    compileCodec(schema, { ...options, writer: writer.schema }),
  );
  const datums = data(writer.schema, 4);
  list.forEach((numbers, index) => {
    const intact = datums.length > 0 ? bytesOf(datums[index % datums.length], index % 3 === 2) : [];
    const input = Uint8Array.from(damaged([...intact], new Genes(numbers), JUNK_BYTES));
    const datum = datumOf(writer.schema, input);
    const value = decodeOrRefuse(own.decode, input);
    // Near the limit, the two count differently.
    if (!(datum?.size > MAX_ITEMS))
      same(value, datum ? valueOf(datum, options) : REFUSED, () => `v1 reading ${hexOf(input)}`);
    decodeOrRefuse(other.decode, input);
  });
});

export const JUNK_VALUES = [
  undefined,
  null,
  true,
  0,
  0.5,
  2 ** 31,
  2 ** 53,
  1e39,
  1n,
  2n ** 63n,
  "",
  "X",
  "\ud800",
  "1.005",
  "2023-02-29",
].concat([
  [],
  [undefined],
  {},
  { type: "int" },
  new Map([[1, 1]]),
  new Uint8Array(3),
  new Date(NaN),
  Symbol(),
  () => 0,
]);

export function withJunk(value, genes) {
  const isLeaf = typeof value !== "object" || value === null || value instanceof Uint8Array;
  const entries = isLeaf ? [] : value instanceof Map ? [...value] : Object.entries(value);
  if (entries.length === 0 || genes.oneIn(6)) return genes.pick(JUNK_VALUES);
  const entry = genes.pick(entries);
  entry[1] = withJunk(entry[1], genes);
  if (Array.isArray(value)) return entries.map(([, item]) => item);
  return value instanceof Map ? new Map(entries) : Object.fromEntries(entries);
}

/** Whether `read` is what was given, allowing for a float's rounding, a decimal's zeros and properties that are no field. */
function isKept(read, given, fillsIn) {
  if (read instanceof Uint8Array) return given instanceof Uint8Array && hexOf(read) === hexOf(given);
  if (typeof read === "number" && typeof given === "number") {
    return [given, Math.fround(given)].includes(read) && Number.isFinite(read) === Number.isFinite(given);
  }
  if (typeof read === "string")
    return read === given || (typeof given === "string" && parseFloat(read) === parseFloat(given));
  if (typeof read !== "object" || read === null || read instanceof Date) return show(read) === show(given);
  if (read instanceof Map)
    return read.size === given.size && [...read].every(([key, item]) => isKept(item, given.get(key), fillsIn));
  const isFilledIn = (key) =>
    fillsIn && !Array.isArray(read) && (!Object.hasOwn(given, key) || given[key] === undefined);
  return (
    typeof given === "object" &&
    Object.entries(read).every(([key, item]) => isFilledIn(key) || isKept(item, given[key], fillsIn))
  );
}

function checkJunk(schema, junk, options) {
  const { encode } = compileCodec(schema, options);
  for (const value of junk) {
    const output = attempt("EncodeError", () => encode(value));
    if (output === REFUSED) continue;
    const datum = datumOf(schema, Uint8Array.from(output));
    holds(
      datum && isKept(valueOf(datum, options), value, options.values === "avsc"),
      () => `Writing ${show(value)} gave ${hexOf(output)}`,
    );
  }
}

export const values = fc.property(
  histories(0),
  fc.constantFrom(...SCALARS),
  valueOptions,
  damages,
  ({ versions, data }, scalar, options, list) => {
    const [{ schema }] = versions();
    const intact = data(schema, 4).map((datum) => valueOf(datum, options));
    checkJunk(
      schema,
      list.map((numbers, index) => withJunk(intact[index % intact.length], new Genes(numbers))),
      options,
    );
    checkJunk(parseSchema(JSON.stringify(scalar)), JUNK_VALUES, options);
  },
);

const TOKEN = /"(?:[^"\\]|\\.)*"|[\w.]+|\s+|[^]/g;
const words = (text) => text.split(" ").map((word) => [word]);
const JUNK_TEXT = words(
  '{ } [ ] , : " \\ /* // \0 \ud800 \ufeff null true -1 0 1.5 1e999 99999999999999999999 [] {} [[]] "" "." "a..b"',
).concat(
  words(
    '"type" "name" "namespace" "default" "aliases" "fields" "record" "enum" "fixed" "error" "array" "null" "__proto__"',
  ),
);

/** Returns undefined for a SchemaError that points into the text. */
function parseOrRefuse(text, parse) {
  try {
    return parse();
  } catch (error) {
    const line = text.split("\n")[error.line - 1];
    const isPlaced = line !== undefined && error.column >= 1 && error.column <= line.length + 1;
    holds(error.name === "SchemaError" && isPlaced, () => `${text}\nthrew ${error.stack}`);
    return undefined;
  }
}

/** Whatever still parses is a schema like any other. */
function checkUsable(schema, text) {
  const again = parseSchema(schemaText(schema));
  same(
    [canonicalForm(again), meaningDigest(again)],
    [canonicalForm(schema), meaningDigest(schema)],
    () => `Printing ${text}`,
  );
  holds(checkCompatibility({ reader: schema, writer: again }).compatible, () => `${text}\ncannot read itself`);
  const codec = compileCodec(schema);
  decodeOrRefuse(codec.decode, new Uint8Array(3));
  attempt("EncodeError", () => codec.encode(codec.create({})));
}

export const schemas = fc.property(histories(0), damages, ({ versions }, list) => {
  const [original] = versions();
  for (const genes of list.map((numbers) => new Genes(numbers))) {
    const items = genes.oneIn(4) ? [...original.text] : original.text.replaceAll(" ", "").match(TOKEN);
    const text = damaged(items, genes, JUNK_TEXT).join("");
    const schema = parseOrRefuse(text, () => parseSchema(text));
    if (!schema) continue;
    checkUsable(schema, text);
    for (const [reader, writer] of [
      [schema, original.schema],
      [original.schema, schema],
    ]) {
      for (const { witness } of checkCompatibility({ reader, writer }).findings)
        holds(!witness || /^[\da-f]*$/.test(witness.hex), () => text);
    }
  }
});

const IDL = `@namespace("n") protocol P { import idl "x"; /** Doc. */ @aliases(["Q"]) record R { long? a = 0x1L, b; array<R> @order("ignore") c = [];
  @logicalType("time-micros") long d; union { null, decimal(4, 2), map<E> } e = {"k": "X"}; F f; float g = -.5f; date h; }
  enum E { X, \`enum\` } = X; fixed F(2); R call(int a = 1) throws R; }`;
const JUNK_IDL = JUNK_TEXT.concat(
  words("; ? < > ( ) @ = ` `` /** record enum union schema namespace protocol decimal 1e 0x ."),
);

export const idl = fc.property(fixedGeneList(10), (numbers) => {
  const text = damaged(IDL.match(TOKEN), new Genes(numbers), JUNK_IDL).join("");
  const parse = () => {
    const { types } = parseIdl(text, "a.avdl");
    return types.map((type) => schemaFromJson(type, new TypeLibrary(types)));
  };
  for (const schema of parseOrRefuse(text, parse) ?? []) checkUsable(schema, text);
});
