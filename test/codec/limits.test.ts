import { describe, expect, test } from "@jest/globals";
import { MAX_STEPS } from "../../src/codec/print/record-functions.js";
import { compileCodec, DecodeError, EncodeError } from "../../src/index.js";
import { ROOM } from "../../src/wire/writer.js";
import { arrayOf, fromHex, mapOf, parse, record, thrownBy, withDefault } from "../support/schemas.js";

const count = (length) => [...Array(length).keys()];

describe("depth", () => {
  const Link = record("Link", { next: ["null", "Link"] });
  const chain = (links) => fromHex(`${"02".repeat(links - 1)}00`);

  test("is limited to 1000 levels, or to maxDepth", () => {
    const { decode, encode } = compileCodec(parse(Link));
    const deepest = decode(chain(1000));
    expect(encode(deepest)).toHaveLength(1000);
    expect(() => decode(chain(1001))).toThrow(/nested too deeply; see maxDepth/);
    expect(thrownBy(() => encode({ next: deepest }))).toBeInstanceOf(EncodeError);
    expect(compileCodec(parse(Link), { maxDepth: 1001 }).decode(chain(1001))).toHaveProperty("next");
  });

  test("counts levels, not siblings", () => {
    const { decode, encode } = compileCodec(parse(record("Node", { children: arrayOf("Node") })), { maxDepth: 2 });
    const tree = { children: count(50).map(() => ({ children: [] })) };
    expect(decode(encode(tree))).toEqual(tree);
  });

  test("is limited in a skipped field too", () => {
    const { decode } = compileCodec(parse(record("R", {})), { writer: parse(record("R", { gone: Link })) });
    expect(decode(chain(1000))).toEqual({});
    expect(() => decode(chain(1001))).toThrow(/maxDepth/);
  });

  test("past the call stack is still a named error", () => {
    const { create, decode, encode } = compileCodec(
      parse(record("Link", { next: withDefault(["null", "Link"], null) })),
      { maxDepth: 1e9 },
    );
    const circle = {};
    circle.next = circle;
    expect(thrownBy(() => decode(chain(1e6)))).toBeInstanceOf(DecodeError);
    expect(thrownBy(() => encode(circle))).toBeInstanceOf(EncodeError);
    expect(thrownBy(() => create(circle))).toBeInstanceOf(EncodeError);
  });

  test("of a record that can never end is limited without any input", () => {
    expect(() => compileCodec(parse(record("R", { self: "R" }))).decode(fromHex(""))).toThrow(/maxDepth/);
  });

  test.each([
    [arrayOf, (value) => [value]],
    [mapOf, (value) => new Map([["k", value]])],
    [(type, level) => record(`R${level}`, { a: type }), (a) => ({ a })],
  ])("of a schema may reach its limit: %#", (nest, wrap) => {
    const { decode, encode } = compileCodec(parse(count(499).reduce(nest, "int")));
    const bytes = encode(count(499).reduce(wrap, 7));
    expect(encode(decode(bytes))).toEqual(bytes);
  });
});

describe("items that take no bytes", () => {
  test("are limited in all, to a million or to maxZeroWidthItems", () => {
    const schema = parse(arrayOf(arrayOf("null")));
    expect(compileCodec(schema).decode(fromHex("0280897a0000"))[0]).toHaveLength(1_000_000);
    expect(() => compileCodec(schema).decode(fromHex("0282897a0000"))).toThrow(/maxZeroWidthItems/);
    expect(() => compileCodec(schema, { maxZeroWidthItems: 3 }).decode(fromHex("040400040000"))).toThrow(/at \[1\]/);
  });

  test("are limited in a skipped field too", () => {
    const { decode } = compileCodec(parse(record("R", {})), { writer: parse(record("R", { gone: arrayOf("null") })) });
    expect(() => decode(fromHex("feffffffffffffffff0100"))).toThrow(/maxZeroWidthItems/);
  });
});

describe("a schema that doubles a type 100 times", () => {
  const doubled = (leaf, field = (type) => type) =>
    count(100).reduce((inner, level) => record(`R${level}`, { a: field(inner), b: field(inner.name) }), leaf);

  test("compiles, and reads what input there is", () => {
    const { decode, encode } = compileCodec(parse(doubled(record("Leaf", { id: "int" }), (type) => ["null", type])));
    expect(decode(encode({ a: null, b: { a: null, b: null } }))).toEqual({ a: null, b: { a: null, b: null } });
  });

  test("cannot make endless values from no bytes", () => {
    const schema = doubled(record("Leaf", {}));
    expect(() => compileCodec(parse(schema)).decode(fromHex(""))).toThrow(/maxZeroWidthItems/);
    const skipping = compileCodec(parse(record("R99", {})), { writer: parse(schema) });
    expect(skipping.decode(fromHex(""))).toEqual({});
  });

  test("cannot make an endless default", () => {
    const schema = parse(doubled(record("Leaf", {}), (type) => withDefault(type, {})));
    const { create, decode } = compileCodec(schema, { writer: parse(record("R99", {})) });
    expect(thrownBy(() => create({}))).toBeInstanceOf(EncodeError);
    expect(thrownBy(() => decode(fromHex("")))).toBeInstanceOf(DecodeError);
  });
});

describe("a wide record", () => {
  const wide = (width, typeOf) => record("Wide", Object.fromEntries(count(width).map((i) => [`f${i}`, typeOf(i)])));

  test("has room for its largest numbers, wherever it starts in the slab", () => {
    expect(MAX_STEPS * 15).toBeLessThan(ROOM);
    const { decode, encode } = compileCodec(parse(wide(3 * MAX_STEPS, () => ["null", "long"])));
    const value = Object.fromEntries(count(3 * MAX_STEPS).map((i) => [`f${i}`, -(2n ** 63n)]));
    for (let round = 0; round < 60; round++) expect(decode(encode(value))).toEqual(value);
  });

  test("of 20,000 fields is resolved, in the reader's order", () => {
    const writer = wide(20_000, () => "int");
    const reader = wide(20_001, (i) => (i < 20_000 ? "double" : withDefault(arrayOf("int"), [1])));
    reader.fields = reader.fields.filter((_, i) => i % 2 === 0).reverse();
    const bytes = compileCodec(parse(writer)).encode(Object.fromEntries(count(20_000).map((i) => [`f${i}`, i])));
    const { decode } = compileCodec(parse(reader), { writer: parse(writer) });
    expect(Object.values(decode(bytes))).toEqual([[1], ...count(10_000).map((i) => 19_998 - 2 * i)]);
    expect(thrownBy(() => decode(bytes.subarray(0, 10))).path).toBe("f10");
  });
});
