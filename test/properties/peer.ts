// avsc, an implementation by other people, where it follows the specification.
import avsc from "avsc";
import fc from "fast-check";
import { compileCodec } from "../../src/codec/compile.js";
import { checkCompatibility } from "../../src/compat/pair/checker.js";
import { canonicalForm } from "../../src/schema/fingerprint.js";
import { childrenOf } from "../../src/schema/model.js";
import { shortNameOf } from "../../src/schema/names.js";
import { bytesOf } from "./binary.js";
import { histories } from "./histories.js";
import { attempt, hexOf, REFUSED, same, show, valueOf } from "./outcome.js";

/** avsc's own long is a number, and throws or rounds beyond 2^53. */
const exactLong = () =>
  avsc.types.LongType.__with({
    fromBuffer: (bytes) => bytes.readBigInt64LE(),
    toBuffer: (value) => Buffer.from(BigInt64Array.of(BigInt(value)).buffer),
    fromJSON: BigInt,
    toJSON: Number,
    isValid: (value) => typeof value === "bigint",
    compare: (a, b) => Number(a > b) - Number(a < b),
  });

/** It looks only a bare "long" up in the registry. */
const plainLongs = (_, value) => (value?.type === "long" && value.logicalType ? "long" : value);

function unlessRefused(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

const typeOf = (text) =>
  unlessRefused(() =>
    avsc.Type.forSchema(JSON.parse(text, plainLongs), { wrapUnions: true, registry: { long: exactLong() } }),
  );

/** avsc keeps maps in objects, so ours are too, and the keys of both come in the same order. */
const OPTIONS = { logicalTypes: "raw", maps: "object" };
/** It loses a key or a field named __proto__, and rounds a long's default. */
const MISREAD = /__proto__|9007199254740993/;
/** Its resolver finds these among the reader's fields, in Object.prototype, where the reader has dropped them. */
const INHERITED = /"name": "(constructor|toString)"/;

const FAMILIES = { long: "int", float: "int", double: "int", bytes: "string" };

/**
 * It gives a writer's field to every field that names it, where the specification has an alias rename it. And of a
 * union it takes the first branch that can be promoted to, where Java and avrolve prefer the writer's own type.
 */
function hasRivals(root) {
  const types = new Set([root]);
  for (const type of types) childrenOf(type).forEach((child) => types.add(child));
  return [...types].some(({ fields, branches }) => {
    const claims = (fields ?? branches ?? []).flatMap(({ type, name = FAMILIES[type] ?? type, aliases = [] }) => [
      name,
      ...aliases.map(shortNameOf),
    ]);
    return new Set(claims).size < claims.length;
  });
}

/** How much was compared, so that a test can tell that the exceptions leave enough. */
export const compared = { written: 0, resolved: 0 };

export const peer = fc.property(histories(1), ({ versions, data }) => {
  const [writer, reader] = versions().map((one) => ({
    ...one,
    peer: MISREAD.test(one.text) ? undefined : typeOf(one.text),
  }));
  if (!writer.peer) return;
  same(canonicalForm(writer.schema), JSON.stringify(writer.peer.schema()), () => "The canonical form");
  const isComparable = reader.peer && !INHERITED.test(writer.text) && !hasRivals(reader.schema);
  const resolver = isComparable && unlessRefused(() => reader.peer.createResolver(writer.peer));
  const { compatible } = checkCompatibility({ reader: reader.schema, writer: writer.schema });
  const own = compileCodec(writer.schema, OPTIONS);
  const resolving = compileCodec(reader.schema, { ...OPTIONS, writer: writer.schema });
  for (const datum of data(writer.schema, 6)) {
    const value = valueOf(datum, OPTIONS);
    if (MISREAD.test(show(value))) continue;
    const bytes = Buffer.from(own.encode(value));
    const theirs = writer.peer.toBuffer(writer.peer.fromBuffer(bytes));
    same(hexOf(theirs), hexOf(bytes), () => "avsc, reading and writing our bytes");
    same(own.decode(theirs), value, () => `Reading avsc's ${hexOf(theirs)}`);
    compared.written++;

    // It promotes a long by way of a double, which loses even the sign.
    if (/\d{16}n/.test(show(value)) && /float|double/.test(reader.text)) continue;
    const read = resolver && compatible ? attempt("DecodeError", () => resolving.decode(bytes)) : REFUSED;
    if (read === REFUSED) continue;
    const resolved = reader.peer.toBuffer(reader.peer.fromBuffer(bytes, resolver));
    same(
      hexOf(resolving.encode(read)),
      hexOf(resolved),
      () => `Against avsc, v2 reading ${hexOf(bytesOf(datum))} of v1 and writing it`,
    );
    compared.resolved++;
  }
});
