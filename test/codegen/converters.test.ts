// Generated code with the converters that a config names, and everything that takes such a protocol.
import { readdirSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import fc from "fast-check";
import { codecWith } from "../../src/codec/compile.js";
import { WALKING_ENGINE } from "../../src/codec/engine.js";
import {
  encodeContainer,
  fromJson,
  messageDecoder,
  messageEncoder,
  readContainer,
  toJson,
} from "../../src/data/index.js";
import { compileCodec } from "../../src/index.js";
import { createDeserializer, createSerializer } from "../../src/registry/client/index.js";
import { arbitrary, proveHistory } from "../../src/testing/index.js";
import { equals, fromPlain, jsonSchema, standardSchema, toPlain } from "../../src/values/index.js";
import { registry } from "../registry/sync/support.js";
import { debezium, VARIABLE_DECIMAL } from "../support/connect.js";
import { generated, load, source, typeErrors } from "../support/generated.js";
import { project } from "../support/project.js";
import { arrayOf, record, thrownBy, toHex, withDefault } from "../support/schemas.js";

const CONVERTERS = `
export class Cents {
  readonly count: bigint;
  constructor(count: bigint) { this.count = count; }
  toString(): string { return String(this.count); }
}
export const cents = {
  fromAvro(text: string): Cents {
    if (text.startsWith("-")) throw new RangeError("It is negative.");
    return new Cents(BigInt(text.replace(".", "")));
  },
  toAvro: ({ count }: Cents): string => \`\${count}e-2\`,
};
export default {
  fromAvro: ({ x, y }: { x: number; y: number }): [number, number] => [x, y],
  toAvro: ([x, y]: [number, number]) => ({ x, y }),
};
`;
const DECIMAL = { type: "bytes", logicalType: "decimal", precision: 9, scale: 2 };
const Point = record("Point", { x: "int", y: withDefault("int", 0) }, { "connect.name": "geo.Point" });
const Line = record("Line", { price: DECIMAL });
const V1 = { lines: arrayOf(Line), at: debezium("long", "MicroTimestamp"), rate: ["null", VARIABLE_DECIMAL] };
const V2 = { ...V1, fee: withDefault(DECIMAL, "\u0005"), place: withDefault(Point, { x: 1 }) };
const CONFIG = {
  importExtension: ".js",
  connectTypes: true,
  converters: {
    decimal: { from: "./src/convert.ts", import: "cents" },
    "geo.Point": { from: "./src/convert.js", import: "default" },
  },
  settings: { Order: { magicByte: 9 } },
};

function generate(config = CONFIG, more = {}) {
  const place = project({
    "avrolve.json": config,
    "protocols/Order/v1/Order.avsc": record("Order", V1),
    "protocols/Order/v2/Order.avsc": record("Order", V2),
    "protocols/Refund/v1/Refund.avsc": record("Refund", { line: Line }),
    "protocols/Point/v1/Point.avsc": Point,
    "protocols/Plain/v1/Plain.avsc": record("Plain", { id: "int" }),
    "src/convert.ts": CONVERTERS,
    "all.ts": ["generated/index", "generated/Order.history", "convert"]
      .map((file) => `export * from "./src/${file}.js";`)
      .join("\n"),
    ...more,
  });
  expect(place.run("generate")).toMatchObject({ status: 0 });
  const names = ["src/convert.ts", ...readdirSync(place.path("src/generated")).map((file) => `src/generated/${file}`)];
  return { ...place, files: Object.fromEntries(names.map((file) => [file, place.read(file)])) };
}

const { files, path } = generate();
const { Order, OrderHistory, Point: PointProtocol, Cents } = load(path("all.ts"));
const order = Order.create({ lines: [{ price: new Cents(150n) }], at: "2024-02-29T13:45:00.000001", rate: "0.125" });
const PLAIN = { lines: [{ price: "1.50" }], at: order.at, rate: "0.125", fee: "0.05", place: { x: 1, y: 0 } };

describe("the generated files", () => {
  test("have the converters' types", () => {
    const use = `
      import { Cents } from "./src/convert.js";
      import { type Line, Order, Point, Refund } from "./src/generated/index.js";
      import { PointHistory } from "./src/generated/Point.history.js";
      const line: Line = { price: new Cents(1n) };
      const order = Order.create({ lines: [line], at: "", rate: null });
      export const all: [Cents, [number, number], string | null, [number, number]] =
        [order.fee, order.place, order.rate, Point.decode(PointHistory.encode([1, 2], 1))];
      // @ts-expect-error
      Refund.encode({ line: { price: "1.50" } });`;
    expect(typeErrors(files, { "use.ts": use })).toEqual([]);
  });

  test("have the plain types of the unconverted values", () => {
    const use = `
      import { type Plain, standardSchema, toPlain } from "avrolve/values";
      import { Order, Point } from "./src/generated/index.js";
      declare const order: Order;
      const plain = toPlain(Order, order);
      export const all: [string, { x: number; y: number }, string | null, number] =
        [plain.fee, plain.place, plain.rate, toPlain(Point, [1, 2]).x];
      export const point: Plain<typeof Point> = { x: 1, y: 2 };
      const { types } = standardSchema(Order)["~standard"];
      type Input = NonNullable<typeof types>["input"];
      export const body: Input = { lines: [{ price: "1.50" }], at: 0, rate: null, place: { x: 1 } };
      // @ts-expect-error
      export const wrong: Input = { ...body, place: [1, 2] };`;
    expect(typeErrors(files, { "use.ts": use })).toEqual([]);
  });

  test("compile with a copied runtime, and with avsc's values", () => {
    const { files } = generate({ ...CONFIG, runtime: "copy", values: "avsc", logicalTypes: "convert" });
    expect(typeErrors(files)).toEqual([]);
  });

  test("do not compile with a converter that takes another type", () => {
    const wrong = generate({ ...CONFIG, logicalTypes: "raw" });
    expect(typeErrors(wrong.files)).toEqual(
      ["Order", "Refund"].map((name) => expect.stringMatching(`${name}.ts: .*Uint8Array`)),
    );
  });

  test("import a converter only where it is used", () => {
    expect(files["src/generated/Plain.ts"]).not.toContain("convert");
    expect(files["src/generated/Refund.ts"]).toContain('import { cents as $cents } from "../convert.js";');
    expect(files["src/generated/avrolve-types.ts"]).toContain('import type { cents as $cents } from "../convert.js";');
  });

  test.each([
    ["", "./src/convert.ts", "../convert"],
    [".ts", "./src/convert", "../convert.ts"],
    ["", "./lib/convert.mts", "../../lib/convert.mjs"],
    [".js", "@shop/money/avro", "@shop/money/avro"],
  ])("with the extension %j, take %s as %s", (importExtension, from, specifier) => {
    const settings = { Refund: { converters: { decimal: { from, import: "other" } } } };
    const { files } = generate({ ...CONFIG, importExtension, settings }, { "lib/convert.mts": CONVERTERS });
    expect(files["src/generated/Refund.ts"]).toContain(`import { other as $other } from "${specifier}";`);
    expect(files["src/generated/Order.ts"]).toContain("price: $.Converted<typeof $cents>;");
  });

  test("tell two exports of one name apart", () => {
    const converters = { ...CONFIG.converters, "geo.Point": { from: "points", import: "cents" } };
    expect(generate({ ...CONFIG, converters }).files["src/generated/Order.ts"]).toContain(
      '{ cents as $2cents } from "points"',
    );
  });

  test("do not depend on the order of the config's converters", () => {
    const entries = Object.entries({ ...CONFIG.converters, "geo.Point": { from: "points", import: "cents" } });
    const [one, other] = [entries, entries.toReversed()].map((each) =>
      generate({ ...CONFIG, converters: Object.fromEntries(each) }),
    );
    expect(one.files).toEqual(other.files);
  });

  const generateWith = (config) =>
    project({
      "avrolve.json": config,
      "protocols/Line/v1/Line.avsc": Line,
      "protocols/Point/v1/Point.avsc": Point,
      "src/convert.ts": CONVERTERS,
      "src/all/index.ts": CONVERTERS,
    }).run("generate");

  test("come with a warning for each converter that applies to no type", () => {
    const place = CONFIG.converters.decimal;
    const { status, stderr } = generateWith({
      converters: { Decimal: place, "timestamp-milis": place, uuid: place, "geo.Point": place },
      settings: { Line: { converters: { "geo.Point": place } } },
    });
    expect(status).toBe(0);
    expect(stderr.trim().split("\n")).toEqual([
      expect.stringMatching(/^warning: avrolve.json: .*"Decimal" applies to no type\. Did you mean "decimal"\?$/),
      expect.stringMatching(/"timestamp-milis" .* Did you mean "timestamp-millis"\?$/),
      expect.stringMatching(/"uuid" applies to no type\. [^?]*$/),
      expect.stringMatching(/"geo.Point" applies to no type of Line\./),
    ]);
  });

  test.each([
    ["src/convert.ts", 'Write "./src/convert.ts"'],
    ["src/convert", 'Write "./src/convert"'],
    ["/src/convert.ts", "an absolute path"],
    ["C:\\src\\convert.ts", "an absolute path"],
    ["./src/convrt.ts", 'no such file. Did you mean "./src/convert.ts"?'],
    ["../nowhere/convert.js", "no such file"],
  ])("are not written for a converter from %s", (from, advice) => {
    const { status, stderr } = generateWith({ converters: { decimal: { from, import: "cents" } } });
    expect([status, stderr]).toEqual([2, expect.stringContaining(advice)]);
  });

  test.each(["./src/all", "./src/convert.js", "decimal.js", "src"])("are written for a converter from %s", (from) => {
    expect(generateWith({ converters: { decimal: { from, import: "cents" } } })).toMatchObject({
      status: 0,
      stderr: "",
    });
  });

  test("are not written for an import that is no name", () => {
    const place = project({
      "avrolve.json": { converters: { decimal: { from: "x", import: "a }; run(); {" } } },
      "protocols/Line/v1/Line.avsc": Line,
    });
    expect(place.run("generate")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("converters.decimal.import"),
    });
  });
});

test("an older version takes a default in any spelling, at any depth", () => {
  const fields = { id: "int", lines: withDefault(arrayOf(Line), [{ price: "\u0032" }]) };
  const modules = generated(source("R", [record("R", { id: "int" }), record("R", fields)]));
  const { RHistory } = modules.load("R.history.ts");
  const widened = { schema: RHistory.schema(1), valueType: { schema: RHistory.schema(2) } };
  for (const encode of [(value) => RHistory.encode(value, 1), codecWith(WALKING_ENGINE, widened).encode]) {
    expect(toHex(encode({ id: 1, lines: [{ price: "0.5" }] }))).toBe("02");
    expect(thrownBy(() => encode({ id: 1, lines: [{ price: "0.51" }] })).path).toBe("lines");
  }
  expect(modules.errors()).toEqual([]);
});

describe("the protocol", () => {
  test("converts, in every version", () => {
    expect(order).toMatchObject({ fee: new Cents(5n), place: [1, 0] });
    expect(Order.deserialize(Order.serialize(order))).toStrictEqual(order);
    expect(Order.decodeFrom(Order.encode(order)).value).toStrictEqual(order);
    expect(Order.decode(OrderHistory.encode(order, 1), 1)).toStrictEqual(order);
    expect(thrownBy(() => OrderHistory.encode({ ...order, fee: new Cents(6n) }, 1)).path).toBe("fee");
    expect(toHex(PointProtocol.encode([1, 2]))).toBe("0204");
  });

  test("goes through compileCodec, messages and JSON", async () => {
    expect(compileCodec(Order, { writer: OrderHistory.schema(1) }).decode(OrderHistory.encode(order, 1))).toStrictEqual(
      order,
    );
    const message = messageEncoder(Order, { framing: "single-object" })(order);
    expect(
      await messageDecoder({ framing: "single-object", writer: Order, reader: Order }).decode(message),
    ).toStrictEqual(order);
    expect(JSON.parse(toJson(Order, order))).toEqual(PLAIN);
    for (const json of ["plain", "avro"])
      expect(fromJson(Order, toJson(Order, order, { json }), { json })).toStrictEqual(order);
    expect(thrownBy(() => fromJson(Order, JSON.stringify({ ...PLAIN, fee: "-1" })))).toMatchObject({
      name: "JsonError",
      path: "fee",
      cause: { message: "It is negative." },
    });
  });

  test("goes through containers, which do not mix two converters up", async () => {
    const chunks = [];
    for await (const chunk of encodeContainer(Order, [order, order])) chunks.push(chunk);
    const read = async (options) => {
      const records = [];
      for await (const one of await readContainer(Buffer.concat(chunks), options)) records.push(one);
      return records;
    };
    expect(await read({ reader: Order })).toStrictEqual([order, order]);
    const other = compileCodec('"string"');
    // It decodes between two records of one block.
    const busy = (text) => other.decode(other.encode(text));
    for (const [fromAvro, fee] of [
      [Number, 0.05],
      [busy, "0.05"],
    ]) {
      expect(await read({ converters: { decimal: { fromAvro, toAvro: String } } })).toMatchObject([{ fee }, { fee }]);
    }
  });

  test("goes through a registry", async () => {
    const { client } = await registry();
    const message = await createSerializer(client, Order, { topic: "orders", register: true })(order);
    expect(await createDeserializer(client, Order)(message)).toStrictEqual(order);
  });

  test("has the plain form of its unconverted values", () => {
    expect(toPlain(Order, order)).toEqual(PLAIN);
    expect(fromPlain(Order, { ...PLAIN, fee: undefined, place: undefined })).toStrictEqual(order);
    expect(equals(Order, order, { ...order, rate: "0.1250", fee: new Cents(5n) })).toBe(true);
    expect(equals(Order, order, { ...order, fee: new Cents(6n) })).toBe(false);
    expect(jsonSchema(Order).properties.fee).toMatchObject({ type: "string", default: "0.05" });
    const bad = { ...PLAIN, lines: [{ price: "-1" }, { price: true }], fee: "-2" };
    expect(standardSchema(Order)["~standard"].validate(bad).issues).toMatchObject([
      { code: "CONVERTER_FAILED", path: ["lines", 0, "price"] },
      { code: "INVALID_VALUE", path: ["lines", 1, "price"] },
      { code: "CONVERTER_FAILED", path: ["fee"] },
    ]);
    expect(thrownBy(() => fromPlain(Order, bad)).cause.message).toBe("It is negative.");
  });

  test("has arbitrary values, and a proof", () => {
    for (const value of fc.sample(arbitrary(Order), { seed: 1, numRuns: 30 })) {
      expect(value.fee).toBeInstanceOf(Cents);
      expect(Order.decode(Order.encode(value))).toStrictEqual(value);
    }
    const refusing = { fromAvro: () => JSON.parse("{"), toAvro: String };
    expect(() => fc.sample(arbitrary(Order, { maxSize: 0, converters: { decimal: refusing } }), 1)).toThrow(
      "the converters take",
    );
    expect(proveHistory(Order, OrderHistory, { seed: 1, config: path("avrolve.json") })).toBeUndefined();
  });
});
