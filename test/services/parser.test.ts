import { beforeAll, expect, test } from "@jest/globals";
import { checkCompatibility, compileCodec, fingerprint, parseSchema, SchemaError } from "../../src/index.js";
import { schemaText } from "../../src/schema/print.js";
import { toHex } from "../support/schemas.js";
import { askJava } from "./java/java.js";
import { ODD_SCHEMAS } from "./java/odd-schemas.js";

function attempt(text, options?) {
  try {
    return parseSchema(text, options);
  } catch (error) {
    if (error instanceof SchemaError) return undefined;
    throw error;
  }
}

let rows;
beforeAll(() => {
  const answers = askJava("Schemas.java", ODD_SCHEMAS);
  rows = ODD_SCHEMAS.map((text, index) => ({ text, java: answers[index], schema: attempt(text) }));
}, 300_000);

const textsOf = (some) => some.map(({ text }) => text);

test("whatever Java parses by default is accepted", () => {
  const parsed = rows.filter(({ java }) => !java.error);
  expect(parsed.length).toBeGreaterThan(500);
  expect(textsOf(parsed.filter(({ schema }) => !schema))).toEqual([]);
});

/** Schemas that have one clear meaning, and that Java refuses all the same. */
const ONLY_JAVA_REFUSES = {
  "a number that JSON lacks, in a union": /\["null","(float|double)"\],"default":"(NaN|-?Infinity)"/,
  "an alias that is no valid name, which the specification allows": /"name":"R","aliases":\["/,
  "a leading dot for the null namespace": /"(name|type)":"\.\w/,
  "a record that holds itself, repeated or in a default": /"name":"next","type":\["null",/,
  "a later type of the null namespace": /"namespace":""\}\}\]\}$/,
  "a record named array, beside an array": /^\[\{"type":"array"/,
};

test("what Java refuses is refused, but for a few kinds", () => {
  const accepted = textsOf(rows.filter(({ java, schema }) => java.error && schema));
  const kinds = Object.values(ONLY_JAVA_REFUSES);
  expect(accepted.filter((text) => !kinds.some((kind) => kind.test(text)))).toEqual([]);
  expect(kinds.filter((kind) => !accepted.some((text) => kind.test(text)))).toEqual([]);
});

test("defaults have Java's values, or none where Java cannot make one", () => {
  const defaultsOf = (schema) => {
    const writer = parseSchema(JSON.stringify({ type: "record", name: schema.fullName, fields: [] }));
    if (!checkCompatibility({ reader: schema, writer }).compatible) return undefined;
    const { decode, encode } = compileCodec(schema, { writer, logicalTypes: "raw" });
    return toHex(encode(decode(new Uint8Array())));
  };
  const records = rows.filter(({ java, schema }) => !java.error && schema?.type === "record");
  expect(records.filter(({ java }) => java.defaults).length).toBeGreaterThan(400);
  const differing = textsOf(records.filter(({ java, schema }) => defaultsOf(schema) !== java.defaults));
  // Java takes -0 for a whole number, and so loses the sign.
  expect(differing.filter((text) => !text.endsWith('"default":-0}]}'))).toEqual([]);
});

test("with any names, the fingerprint is Java's, also after printing", () => {
  const differing = rows.filter(({ text, java }) => {
    const schema = attempt(text, { lenient: true });
    if (!schema || !java.crc64) return false;
    return [schema, parseSchema(schemaText(schema), { lenient: true })].some((one) => fingerprint(one) !== java.crc64);
  });
  // A dot before a full name is dropped here, and locks depend on that.
  expect(textsOf(differing).filter((text) => !text.includes('"name":".a.b"'))).toEqual([]);
});

test("lenient parsing takes whatever Java takes without its checks, but for a symbol that is no string", () => {
  expect(textsOf(rows.filter(({ text, java }) => java.crc64 && !attempt(text, { lenient: true })))).toEqual([
    '{"type":"enum","name":"Suit","symbols":[1]}',
  ]);
});
