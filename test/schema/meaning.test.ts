import { createHash } from "node:crypto";
import { describe, expect, test } from "@jest/globals";
import { idOf, sameMeaning } from "../../src/schema/identity.js";
import avsc from "avsc";
import { canonicalForm, fingerprint, parseSchema } from "../../src/index.js";
import { meaningDigest } from "../../src/schema/meaning.js";
import { schemaText } from "../../src/schema/print.js";
import { arrayOf, enumOf, fixedOf, mapOf, parse, record, toHex, withDefault } from "../support/schemas.js";

const withField = (type) => record("R", { a: type });
const decimal = (precision, scale) => ({ type: "bytes", logicalType: "decimal", precision, scale });

const everything = record(
  "Order",
  {
    id: { field: { type: { type: "string", logicalType: "uuid" }, aliases: ["key"], doc: "Unique." } },
    total: withDefault(decimal(9, 2), "\u0001"),
    state: withDefault(enumOf("State", ["OPEN", "SHUT"], { default: "OPEN" }), "SHUT"),
    hash: fixedOf("other.Hash", 4),
    parts: withDefault(arrayOf("Order"), []),
    notes: withDefault(mapOf(["null", "double", "string"]), { b: 0.5, a: null, c: "long ".repeat(30) }),
  },
  { namespace: "shop", aliases: ["Purchase"], owner: "sales" },
);

describe("the canonical form", () => {
  test("has full names, a fixed order of keys, and nothing that does not shape the bytes", () => {
    expect(canonicalForm(parse(everything))).toBe(
      '{"name":"shop.Order","type":"record","fields":[{"name":"id","type":"string"},{"name":"total","type":"bytes"},' +
        '{"name":"state","type":{"name":"shop.State","type":"enum","symbols":["OPEN","SHUT"]}},' +
        '{"name":"hash","type":{"name":"other.Hash","type":"fixed","size":4}},' +
        '{"name":"parts","type":{"type":"array","items":"shop.Order"}},' +
        '{"name":"notes","type":{"type":"map","values":["null","double","string"]}}]}',
    );
  });

  test("is what SHA-256 fingerprints, as in avsc", () => {
    const json = record("n.R", { a: ["null", "R"], b: enumOf("E", ["A"]), c: mapOf("E") });
    const schema = parse(json);
    expect(fingerprint(schema, "sha256")).toBe(createHash("sha256").update(canonicalForm(schema)).digest("hex"));
    expect(fingerprint(schema, "sha256")).toBe(toHex(avsc.Type.forSchema(json).fingerprint("sha256")));
  });

  test("is what CRC-64 fingerprints, as a bit-by-bit computation shows", () => {
    const schema = parse(everything);
    const polynomial = 0xc15d213aa4d7a795n;
    let crc = polynomial;
    for (const byte of Buffer.from(canonicalForm(schema))) {
      crc ^= BigInt(byte);
      for (let bit = 0; bit < 8; bit++) crc = (crc >> 1n) ^ (crc & 1n ? polynomial : 0n);
    }
    expect(Buffer.from(fingerprint(schema), "hex").readBigUInt64LE()).toBe(crc);
  });
});

test("a schema's text is strict JSON with every attribute", () => {
  const text = schemaText(parseSchema(`// An order.\n${JSON.stringify(everything, null, 4)}`));
  expect(text).toBe(JSON.stringify(everything));
});

describe("the meaning digest", () => {
  test("keeps the values that lock files hold", () => {
    const digests = ["int", withField(withDefault("long", 1)), everything].map((json) => meaningDigest(parse(json)));
    expect(digests).toEqual([
      "6da88c34ba124c41f977db66a4fc5c1a951708d285c81bb0d47c3206f4c27ca8",
      "2b4a850ebe6002f86f582ffe81402704f1a7c04803d23384cfe00e5f58cc5e01",
      "3fbb955fd7d743f4ec43da73527e68754ba5bf0f15ffea214c1a052086be26b1",
    ]);
  });

  test("differs with every change of meaning", () => {
    const fieldTypes = [
      ...["int", "long", "bytes", arrayOf("int"), mapOf("int"), ["int"], ["null", "int"], ["int", "null"]],
      ...[0, 1].map((value) => withDefault("int", value)),
      ...[null, "null", "", "x".repeat(200), "x".repeat(201)].map((value) => withDefault(["null", "string"], value)),
      ...[["a,b"], ["a", "b"], ["b", "a"], []].map((value) => withDefault(arrayOf("string"), value)),
      ...[{ a: 1 }, { b: 1 }].map((value) => withDefault(mapOf("int"), value)),
      ...["date", "time-millis", "custom"].map((logicalType) => ({ type: "int", logicalType })),
      ...[decimal(4, 2), decimal(4, 1), decimal(5, 2)],
      ...[enumOf("T", ["A", "B"]), enumOf("T", ["B", "A"]), enumOf("T", ["A", "B"], { default: "A" })],
      ...[fixedOf("T", 1), fixedOf("T", 2), fixedOf("U", 1), fixedOf("n.T", 1), fixedOf("T", 1, { aliases: ["U"] })],
      ...[record("T", { x: "int", y: "int" }), record("T", { y: "int", x: "int" })],
      { field: { type: "int", aliases: ["b"] } },
    ];
    const literal = (type, text) => JSON.stringify(withField(withDefault(type, "?"))).replace('"?"', text);
    const schemas = [
      ...fieldTypes.map((type) => parse(withField(type))),
      ...["9007199254740992", "9007199254740993"].map((text) => parseSchema(literal("long", text))),
      ...["0.0", "-0.0"].map((text) => parseSchema(literal("double", text))),
    ];
    expect(new Set(schemas.map(meaningDigest)).size).toBe(schemas.length);
    // A logical type that Avro does not know plays no part in resolution.
    const resolved = schemas.filter(({ fields: [{ type }] }) => !("logicalType" in type.attributes));
    expect(new Set(resolved.map(idOf)).size).toBe(resolved.length);
  });

  test.each([
    ["docs", fixedOf("F", 1), fixedOf("F", 1, { doc: "New." })],
    ["unknown attributes", "string", { type: "string", "avro.java.string": "String" }],
    ["the order of keys", arrayOf("int"), { items: "int", type: "array" }],
    ["the spelling of a name", fixedOf("n.F", 1), fixedOf("F", 1, { namespace: "n" })],
    ["the order of aliases", fixedOf("n.F", 1, { aliases: ["A", "B"] }), fixedOf("n.F", 1, { aliases: ["n.B", "A"] })],
    ["a scale of 0 written out", decimal(4, undefined), decimal(4, 0)],
    [
      "the order of a map default",
      withDefault(mapOf("int"), { a: 1, b: 2 }),
      withDefault(mapOf("int"), { b: 2, a: 1 }),
    ],
    [
      "a record default written out",
      ...[{}, { x: 1 }].map((value) => withDefault(record("S", { x: withDefault("int", 1) }), value)),
    ],
  ])("ignores %s", (_, one, other) => {
    expect(meaningDigest(parse(withField(one)))).toBe(meaningDigest(parse(withField(other))));
  });

  test("a type that reaches a recursive record is not known to be the same as its copy", () => {
    const [{ fields }, copy] = [parse(everything), parse(everything)];
    const unknown = fields.filter(({ type }, index) => !sameMeaning(type, copy.fields[index].type));
    expect(unknown.map(({ name }) => name)).toEqual(["parts"]);
  });
});
