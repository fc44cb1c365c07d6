import { expect, test } from "@jest/globals";
import { checkedDigest, meaningDigest } from "../../src/schema/meaning.js";
import { arrayOf, fixedOf, parse, record, withDefault } from "../support/schemas.js";
import { crate, decimal, findingsOf, historyOf, logical, summary } from "./support.js";

const named = (type, name, parameters?) => ({ type, "connect.name": name, "connect.parameters": parameters });
const debezium = (name, type = "long") => named(type, `io.debezium.time.${name}`);
const connect = (name, type = "long", parameters?) => named(type, `org.apache.kafka.connect.data.${name}`, parameters);
const scaled = (scale, more = {}) => connect("Decimal", "bytes", { scale, ...more });

const CHANGES = [
  ["a finer unit", debezium("Timestamp"), debezium("MicroTimestamp")],
  ["a promotion to a finer unit", debezium("Time", "int"), debezium("NanoTime")],
  ["a date made a timestamp", connect("Date", "int"), debezium("Timestamp")],
  ["a unit given to a plain number", "long", debezium("MicroTimestamp")],
  ["a unit taken away", debezium("MicroDuration", "double"), "double"],
  ["a logical type's unit", logical("long", "timestamp-micros"), debezium("NanoTimestamp")],
  ["a decimal's scale", scaled("2"), scaled("4")],
  ["a decimal's scale taken away", scaled("2"), connect("Decimal", "bytes")],
  ["a fixed's scale", { ...scaled("2"), ...fixedOf("F", 8) }, { ...scaled("0"), ...fixedOf("F", 8) }],
  ["a name of one's own", named("string", "shop.Ean"), named("string", "shop.Isbn")],
  ["a parameter of one's own", named("long", "shop.Mass", { unit: "g" }), named("long", "shop.Mass", { unit: "kg" })],
];

test.each(CHANGES)("%s is a hazard, wherever it stands", (_title, before, after) => {
  for (const holder of [(type) => type, (type) => ["null", type], (type) => arrayOf(record("Lid", { y: type }))]) {
    const findings = findingsOf(crate({ x: holder(after) }), crate({ x: holder(before) }));
    expect(findings).toMatchObject([{ rule: "connect-type-changed", severity: "warning" }]);
  }
  expect(checkedDigest(parse(before))).not.toBe(checkedDigest(parse(after)));
});

test.each([
  ["two names for one unit", debezium("Timestamp"), connect("Timestamp")],
  ["a logical type for the same unit", debezium("MicroTimestamp"), logical("long", "timestamp-micros")],
  ["a name for a logical type", decimal(9, 2), { ...decimal(9, 2), ...scaled("2") }],
  ["a name without a unit", "string", named("string", "io.debezium.data.Json")],
  [
    "a column's bounds",
    scaled("2", { "connect.decimal.precision": "9" }),
    scaled(2, { "connect.decimal.precision": "12" }),
  ],
  ["a column's type", named("int", undefined, { "__debezium.source.column.type": "INT2" }), "int"],
  ["more allowed values", ...["a", "a,b"].map((allowed) => named("string", "io.debezium.data.Enum", { allowed }))],
  ["a record's name", ...["a.Value", "b.Value"].map((name) => record("Value", {}, { "connect.name": name }))],
])("%s is no hazard", (_title, before, after) => {
  expect(historyOf([crate({ x: before }), crate({ x: after })])).toEqual([]);
});

test("a change of logical type is not reported a second time", () => {
  const timestamp = (name, unit) => crate({ x: { ...debezium(name), logicalType: `timestamp-${unit}` } });
  const versions = [timestamp("Timestamp", "millis"), timestamp("MicroTimestamp", "micros")];
  expect(summary(historyOf(versions))).toEqual(["v2 logical-type-changed x"]);
});

test("it is found beside a new optional field, and against a version that is not the neighbour", () => {
  const at = (name) => withDefault(debezium(name), 0);
  const grown = [crate({ x: at("Timestamp") }), crate({ x: at("NanoTimestamp"), y: withDefault("int", 0) })];
  expect(summary(historyOf(grown))).toEqual(["v2 connect-type-changed x"]);
  const returned = [crate({ x: at("Timestamp") }), crate({}), crate({ x: at("NanoTimestamp") })];
  expect(summary(historyOf(returned))).toContain("v3 connect-type-changed x");
});

test("the digest that locks store does not see it", () => {
  const plain = parse(crate({ x: "long" }));
  expect(meaningDigest(parse(crate({ x: debezium("Timestamp") })))).toBe(meaningDigest(plain));
  expect(checkedDigest(plain)).toBe(meaningDigest(plain));
});
