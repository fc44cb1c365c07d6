// compileCodec and generated code, held to the oracle and to the plain encoding.
import { transformSync } from "esbuild";
import fc from "fast-check";
import { generateFiles } from "../../codegen/files.js";
import { compileCodec } from "../../src/codec/compile.js";
import { compoundDatum } from "../../src/schema/datum.js";
import { meaningDigest } from "../../src/schema/meaning.js";
import { namedTypesOf } from "../../src/schema/model.js";
import { parseSchema } from "../../src/schema/parse/parse.js";
import { resolveDatum } from "../../src/testing/oracle.js";
import * as wire from "../../src/wire/index.js";
import { bytesOf, datumOf } from "./binary.js";
import { datumsOf, histories, pairsOf, valueOptions } from "./histories.js";
import { attempt, expectedOf, hexOf, holds, REFUSED, same, show, valueOf } from "./outcome.js";
import { SCALARS } from "./types.js";

export function checkReading(decode, reader, writer, datums, options) {
  datums.forEach((datum, index) => {
    const bytes = bytesOf(datum, index % 2 === 1);
    const subject = () => `${reader.label} reading ${hexOf(bytes)} of ${writer.label}`;
    // Within a larger buffer, as a message from a network is.
    const input = Uint8Array.from([255, ...bytes, 255]).subarray(1, -1);
    const value = attempt("DecodeError", () => decode(input));
    if (options.copyBytes) input.fill(0);
    same(value, expectedOf(reader.schema, datum, options), subject);
  });
}

export function checkWriting({ encode, create }, schema, datums, options) {
  const cases = datums.map((datum) => [datum, valueOf(datum, options)]).filter(([, value]) => value !== REFUSED);
  // All are written before any is looked at, since they share a slab.
  const written = cases.map(([, value]) => encode(value));
  cases.forEach(([datum, value], index) => {
    const subject = () => `Writing what ${hexOf(bytesOf(datum))} holds`;
    // An object puts keys that look like integers first.
    if (options.maps === "object")
      same(valueOf(datumOf(schema, Uint8Array.from(written[index])), options), value, subject);
    else same(hexOf(written[index]), hexOf(bytesOf(datum)), subject);
    if (!create) return;
    same(create(value), value, () => "Creating from a whole value");
    if (schema.type !== "record") return;
    const required = Object.fromEntries(
      schema.fields.filter((field) => !field.default).map(({ name }) => [name, value[name]]),
    );
    const filled = compoundDatum(
      schema,
      schema.fields.map((field, at) => field.default ?? datum.children[at]),
    );
    same(
      attempt("EncodeError", () => create(required)),
      valueOf(filled, options),
      () => "Creating from the required fields",
    );
  });
}

export const reading = fc.property(histories(2), valueOptions, ({ versions, data }, options) => {
  for (const [reader, writer] of pairsOf(versions())) {
    const { decode } = compileCodec(reader.schema, { writer: writer.schema, ...options });
    checkReading(decode, reader, writer, data(writer.schema, 6), options);
  }
});

/** Random schemas meet any one pair of scalars too seldom to find the few values that it gets wrong. */
export const scalars = fc.property(fc.noShrink(fc.integer()), valueOptions, (seed, options) => {
  const all = SCALARS.map((type) => JSON.stringify(type)).map((text) => ({ label: text, schema: parseSchema(text) }));
  all.forEach((writer, index) => {
    const datums = datumsOf(writer.schema, 40, seed + index);
    checkWriting(compileCodec(writer.schema, options), writer.schema, datums, options);
    for (const reader of all) {
      const isBroken = resolveDatum(reader.schema, writer.schema, datums[0]).isBreak;
      const { decode } = compileCodec(reader.schema, { writer: writer.schema, ...options });
      checkReading(decode, reader, writer, isBroken ? datums.slice(0, 1) : datums, options);
    }
  });
});

export const writing = fc.property(histories(0), valueOptions, ({ versions, data }, options) => {
  const [{ schema }] = versions();
  checkWriting(compileCodec(schema, options), schema, data(schema, 10), options);
});

/** Runs one of the generated files, and those that it imports, without the disk. */
export function load(files, file, packages = {}) {
  const module = { exports: {} };
  const require = (path) =>
    path === "avrolve/wire" ? wire : (packages[path] ?? load(files, path.replace(/^\.\/(.*)\.js$/, "$1.ts"), packages));
  const { code } = transformSync(files.get(file), { loader: "ts", format: "cjs" });
  new Function("module", "require", code)(module, require);
  return module.exports;
}

/** A scalar, whatever type it has been promoted to. */
function contentOf({ value }) {
  if (typeof value === "string" || value instanceof Uint8Array) return hexOf(value);
  return Number.isInteger(value) ? BigInt(value) : value;
}

/**
 * Where two branches go into one of the other version's, a value may come back as the other, with its content. A field
 * that the other version has `renamed` is written under that name, and the current one cannot read it back.
 */
function isSameContent(before, after, renamed) {
  const { kind, schema, children, keys } = before;
  if (kind === "scalar") return show(contentOf(before)) === show(contentOf(after));
  if (schema !== after.schema) return true;
  const isKept = (child, index) =>
    renamed.includes(schema.fields?.[index].name) ||
    isSameContent(child, after.children[schema.type === "map" ? after.keys.indexOf(keys[index]) : index], renamed);
  return children.length === after.children.length && children.every(isKept);
}

/** An older version's writer throws rather than lose anything, so what it does write reads back as it was. */
export function checkOldWriter(history, current, old, datums, options) {
  const renamed = namedTypesOf(old.schema).flatMap(({ fields = [] }) => fields.flatMap(({ aliases }) => aliases));
  for (const datum of datums) {
    const value = valueOf(datum, options);
    const bytes = value === REFUSED ? REFUSED : attempt("EncodeError", () => history.encode(value, old.version));
    const subject = () => `Writing what ${hexOf(bytesOf(datum))} of v${current.version} holds as v${old.version}`;
    holds(bytes !== REFUSED || value === REFUSED || old !== current, () => `${subject()} is refused`);
    if (bytes === REFUSED) continue;
    const written = datumOf(old.schema, Uint8Array.from(bytes));
    holds(written, () => `${subject()} gave ${hexOf(bytes)}, which is no datum of it`);
    const back = resolveDatum(current.schema, old.schema, written);
    holds(
      back.kind === "refusal" || isSameContent(datum, back, renamed),
      () => `${subject()} gave ${hexOf(bytes)}, which reads back otherwise`,
    );
  }
}

/** One generated function reads every version, where compileCodec has one for each. */
export const generated = fc.property(histories(4), valueOptions, fc.nat(), (history, options, pin) => {
  const versions = history.versions();
  const current = versions.at(-1 - (pin % versions.length));
  const files = generateFiles([{ name: "Crate", versions, current, magicByte: undefined, options }], ".js");
  const [{ Crate }, { CrateHistory }] = ["Crate.ts", "Crate.history.ts"].map((file) => load(files, file));
  const datums = history.data(current.schema, 6);
  checkWriting(Crate, current.schema, datums, options);
  for (const writer of versions) {
    checkReading(
      (bytes) => Crate.decode(bytes, writer.version),
      current,
      writer,
      history.data(writer.schema, 6),
      options,
    );
    checkOldWriter(CrateHistory, current, writer, datums, options);
    const embedded = parseSchema(CrateHistory.schema(writer.version));
    same(meaningDigest(embedded), meaningDigest(writer.schema), () => `The embedded schema of v${writer.version}`);
  }
});
