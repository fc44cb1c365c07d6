import { describe, expect, test } from "@jest/globals";
import { generateFiles } from "../../codegen/files.js";
import { VARIABLE_NAMES } from "../../src/codec/print/code.js";
import { generated, MODULE_SYSTEMS, source, typeErrors } from "../support/generated.js";
import { ROOT } from "../support/project.js";
import { arrayOf, enumOf, fixedOf, mapOf, record, withDefault } from "../support/schemas.js";

const NAMES = [
  ..."class constructor Map __proto__ toString hasOwnProperty Date Uint8Array Array Object Math BigInt".split(" "),
  ..."default undefined NaN number any never keyof type await exports new at error items key i left _r".split(" "),
  ...VARIABLE_NAMES,
];
const HOSTILE =
  "*/ \"a\" 'b' `c` ${d} \\ \\' \n\r\u2028 </script> \u202e \0 @internal\n@ts-expect-error b[p] (x = version";

const fieldsNamed = (typeOf) => Object.fromEntries(NAMES.map((name) => [name, typeOf(name)]));
const extras = {
  when: withDefault({ type: "long", logicalType: "timestamp-millis" }, 1),
  keys: withDefault(mapOf(arrayOf("bytes")), JSON.parse(`{"__proto__":["a"],${JSON.stringify(HOSTILE)}:[]}`)),
  text: { field: { type: "string", default: HOSTILE, doc: HOSTILE } },
  ratio: withDefault("float", "NaN"),
};
const everything = (name) =>
  record(
    name,
    { ...fieldsNamed((one) => withDefault(record(`other.${one}`, { [one]: withDefault("int", 1) }), {})), ...extras },
    { doc: HOSTILE },
  );

describe.each([{}, { maps: "object" }])("names and text that mean something in JavaScript, with %j", (options) => {
  const protocols = NAMES.filter((name) => name !== "__proto__");
  const output = generated(...protocols.map((name) => source(name, [record(name, {}), everything(name)], options)));

  test("compile", () => {
    expect(
      output.errors({ "use.ts": 'import { Map as P } from "./index.js";\nexport const made: P = P.create({});' }),
    ).toEqual([]);
  });

  test("stay data", () => {
    const loaded = output.load();
    for (const name of protocols) {
      const { create, decode, encode, schema } = loaded[name];
      for (const value of [create({}), decode(new Uint8Array(), 1), decode(encode(create({})))]) {
        expect(Object.getPrototypeOf(value)).toBe(Object.prototype);
        expect(Object.keys(value)).toEqual([...NAMES, ...Object.keys(extras)]);
        expect(NAMES.map((one) => Object.entries(value[one]))).toEqual(NAMES.map((one) => [[one, 1]]));
        expect(options.maps ? Object.keys(value.keys) : [...value.keys.keys()]).toEqual(["__proto__", HOSTILE]);
        expect(value.text).toBe(HOSTILE);
      }
      expect(JSON.parse(schema)).toEqual(everything(name));
    }
    expect(output.files["Map.ts"] + output.files["Map.codec.ts"]).not.toMatch(/[\u2028\u202e\0\r]/);
  });
});

const Shop = record(
  "shop.Order",
  {
    id: { field: { type: "long", doc: "Unique in a shop." } },
    at: { type: "long", logicalType: "timestamp-micros" },
    state: withDefault(enumOf("State", ["OPEN", "PAID"]), "OPEN"),
    pay: [
      "null",
      record("Card", { last: fixedOf("Digits", 4), saved: withDefault("boolean", false) }),
      record("bank.Card", {}),
    ],
    clash: withDefault(["null", record("CardInit", {})], null),
    notes: withDefault(mapOf(["string", "null"]), {}),
  },
  { doc: "What a customer asked for.\nOne line more." },
);
const files = Object.fromEntries(
  generateFiles([source("Order", [Shop], { magicByte: 1 }), source("Card", [Shop])], ".js"),
);

test("docs and units become JSDoc", () => {
  expect(files["Order.ts"]).toContain(
    "/**\n * What a customer asked for.\n * One line more.\n */\nexport interface Order {",
  );
  expect(files["Order.ts"]).toContain("/** Unique in a shop. */\n  id: bigint;");
  expect(files["Order.ts"]).toContain("/** Microseconds since 1970-01-01 00:00 UTC. */\n  at: bigint;");
});

test.each([
  [{ type: "int", logicalType: "date" }, 1, {}, '"1970-01-02"'],
  [{ type: "int", logicalType: "date" }, 1, { logicalTypes: "raw" }, "1"],
  [[{ type: "long", logicalType: "timestamp-millis" }, "null"], 0, {}, "1970-01-01T00:00:00.000Z"],
  [{ type: "bytes", logicalType: "decimal", precision: 4, scale: 2 }, "A", {}, '"0.65"'],
  [{ type: "long", logicalType: "timestamp-micros" }, 7, {}, "7"],
  ["string", "a", {}, '"a"'],
])("JSDoc gives the default of %j as create does", (type, value, options, shown) => {
  const { files } = generated(source("P", [record("P", { field: withDefault(type, value) })], options));
  expect(/Default: (\S+)/.exec(files["P.ts"])[1]).toBe(shown);
});

test.each(Object.keys(MODULE_SYSTEMS))("the types are right under %s resolution", (system) => {
  const use = `
    import { compileCodec } from "avrolve";
    import { Card as Whole, Order } from "./index.js";
    import { OrderHistory } from "./Order.history.js";
    import type { bank_Card, Card, Digits, State } from "./Order.js";
    const last: Digits = new Uint8Array(4);
    const order: Order = Order.create({ id: 1n, at: 2n, pay: { type: "shop.Card", value: { last } } });
    export const whole: Whole = order;
    export const state: State = compileCodec(Order, { writer: Order.schema }).decode(OrderHistory.serialize(order, 1)).state;
    export const card: Card | bank_Card | undefined = order.pay?.value;
    export const note: string | null | undefined = order.notes.get("a");
    // @ts-expect-error
    Order.create({ id: 1, at: 2n, pay: null });
    // @ts-expect-error
    Order.create({ id: 1n, at: 2n });
    // @ts-expect-error
    Order.encode({ ...order, state: "LOST" });
    // @ts-expect-error
    Order.encode({ ...order, pay: { type: "bank.Card", value: { last } } });
    // @ts-expect-error
    Whole.serialize(order);
  `;
  const [manifest, settings] = MODULE_SYSTEMS[system];
  expect(typeErrors(files, { "use.ts": use }, [manifest, settings])).toEqual([]);
});

test("encoded bytes are typed as a Buffer where Node's types are loaded", () => {
  const use =
    'import { Order } from "./index.js"; export const send = (order: Order): Buffer => Order.serialize(order);';
  const settings = {
    module: "nodenext",
    types: ["node"],
    typeRoots: [`${ROOT}/node_modules/@types`],
    skipLibCheck: true,
  };
  expect(typeErrors(files, { "use.ts": use }, [{}, settings])).toEqual([]);
});

test("wide records, wide unions and types without values compile", () => {
  const count = (length) => [...Array(length).keys()];
  const wide = (width, type = withDefault(["null", arrayOf("int")], null)) =>
    record("Wide", Object.fromEntries(count(width).map((i) => [`f${i}`, type])));
  const churn = count(20).map((version) => ({
    ...wide(160),
    fields: wide(160).fields.filter((_, i) => i % 20 !== version),
  }));
  const output = generated(
    source(
      "Wide",
      [100, 2500].map((width) => wide(width, withDefault("string", ""))),
    ),
    source("Churn", churn),
    source("Many", [count(600).map((i) => record(`R${i}`, { id: withDefault("int", i) }))]),
    source("Nothing", [record("R", { never: [], none: enumOf("None", []), only: ["null"], list: arrayOf([]) })]),
    source("Bare", ["null"]),
  );
  expect(output.errors()).toEqual([]);
  const { Many } = output.load();
  expect(Many.decode(Many.encode(Many.create({ type: "R599", value: {} })))).toEqual({
    type: "R599",
    value: { id: 599 },
  });
});
