// Schemas at the edge of what a parser accepts, as text: every type with every default, every name in every place.
import { arrayOf, enumOf, fixedOf, mapOf, record, withDefault } from "../../support/schemas.js";

const suit = enumOf("Suit", ["CLUBS", "HEARTS"]);
const point = record("Point", { x: "double", y: withDefault("double", "2.5") });
const seal = fixedOf("Seal", 2);
const holding = (fields, more?) => record("R", fields, more);

const SIMPLE = ["null", "boolean", "int", "long", "float", "double", "string", "bytes", suit, seal, point];
const TYPES = [
  ...SIMPLE,
  { type: "double", logicalType: "none" },
  ...SIMPLE.slice(1).map((type) => ["null", type]),
  ...["double", "bytes", suit, seal].flatMap((type) => [arrayOf(type), mapOf(type)]),
  record("Hand", { x: withDefault(suit, "SPADES") }),
];
const DEFAULTS =
  String.raw`null true 0 -0 1.0 1e2 1.5 1e999 2147483648 9223372036854775808 "" "a" "ab" "abc" "é" "€" "😀"
  "\ud800" "null" "true" "CLUBS" "1" "-0" "1.5" "+.5" "5." "." "1e3" "1E-3" "1e" "1.5f" "1D" "1L" "\u00201\t" "1,5" "1_0" "0x10" "0x1p4"
  "-0X.8P1d" "0x1p-1074" "0x1p9999" "0x0p0" "NaN" "-NaN" "nan" "Infinity" "+Infinity" "-Infinity" "Infinityf" "inf" "١"
  [] [1] ["1"] ["a"] ["CLUBS"] [null] {} {"x":1} {"x":"1"} {"x":"a"} {"x":"CLUBS"} {"z":1,"x":1} {"\ud800":1} {"double":1}`.split(
    /\s+/,
  );

const NAMES = [
  ..."a _ 1a a-b a$b größe Заказ 注文 a١ 𝒜 a² e\u0301 .a a. a.b .a.b a..b int a.int record array".split(" "),
  "",
  "a b",
];

const lid = (more = {}, fields = { a: withDefault("int", 1) }) => record("Lid", fields, more);
const TWINS = [
  [lid(), lid()],
  [lid(), lid({ doc: "Another." })],
  [lid(), lid({ aliases: ["Cap"] })],
  [lid(), lid({ type: "error" })],
  [lid(), lid({}, { a: { field: { type: { type: "int" }, default: 1, aliases: ["b"], doc: "A." } } })],
  [lid(), lid({}, { a: withDefault("int", 2) })],
  [lid(), lid({}, { a: withDefault("long", 1) })],
  [lid(), lid({}, { b: withDefault("int", 1) })],
  [lid(), enumOf("Lid", ["A"])],
  [lid({}, { a: withDefault("double", 1.5) }), lid({}, { a: withDefault("double", "1.5") })],
  [
    lid({}, { a: withDefault(mapOf("int"), { x: 1, y: 2 }) }),
    lid({}, { a: withDefault(mapOf("int"), { y: 2, x: 1 }) }),
  ],
  [lid({}, { a: suit }), lid({}, { a: suit })],
  [lid({}, { a: suit }), lid({}, { a: "Suit" })],
  [lid({}, { a: suit }), lid({}, { a: enumOf("Suit", ["CLUBS"]) })],
  [lid({}, { next: ["null", "Lid"] }), lid({}, { next: ["null", "Lid"] })],
  [suit, { ...suit, default: "CLUBS" }],
  [suit, enumOf("Suit", ["HEARTS", "CLUBS"])],
  [seal, seal],
  [seal, fixedOf("Seal", 3)],
  [fixedOf("n.Seal", 2), fixedOf("Seal", 2, { namespace: "n" })],
  [seal, { ...seal, logicalType: "decimal", precision: 2 }],
];

const ODDITIES = [null, 0, 1.5, true, "", "text", [], ["a"], [1], {}];

const VALUES = [
  ...NAMES.flatMap((name) => [
    record(name, {}),
    record("R", {}, { namespace: name }),
    holding({ a: record(name, {}), b: name }),
    holding({ a: record("S", {}), b: "S", c: `${name}.S` }, { namespace: name }),
    holding({ [name]: "int" }),
    enumOf("E", [name]),
    holding({}, { aliases: [name] }),
    holding({ a: { field: { type: "int", aliases: [name] } } }),
  ]),
  ...TWINS.flatMap(([first, second]) => [
    holding({ a: first, b: second }),
    holding({ a: arrayOf(first), b: ["null", second] }),
    [first, second],
  ]),
  ...[suit, seal, lid()].flatMap((type) => [
    holding({ a: type.name, b: type }),
    holding({ a: { type: type.name }, b: type }),
    holding({ a: withDefault(["null", type.name], null), b: withDefault(arrayOf(type), []) }, { namespace: "n" }),
    holding({ a: type.name, b: { ...type, namespace: "" } }, { namespace: "n" }),
    [holding({ a: type.name }), type],
    [type.name, type],
  ]),
  holding({ a: "A", b: record("A", { b: ["null", "B"] }), c: record("B", { a: "A" }) }),
  holding({ next: withDefault(["R", "null"], {}) }),
  holding({ next: withDefault(["null", "R"], { next: null }) }),
  ...ODDITIES.flatMap((value) => [
    ...["name", "namespace", "doc", "aliases", "fields", "logicalType", "default"].map((key) => ({
      ...holding({}),
      [key]: value,
    })),
    ...["doc", "aliases", "order", "name"].map((key) => ({
      ...holding({}),
      fields: [{ name: "a", type: "int", [key]: value }],
    })),
    ...["symbols", "default"].map((key) => ({ ...suit, [key]: value })),
    { ...seal, size: value },
    ...["precision", "scale"].map((key) => ({ type: "bytes", logicalType: "decimal", precision: 4, [key]: value })),
    ...["name", "logicalType", "items", "size"].map((key) => ({ type: "int", [key]: value })),
  ]),
  holding({ a: { field: { type: "int", order: "DESCENDING" } } }),
  [],
  [arrayOf("int"), record("array", {})],
];

export const ODD_SCHEMAS = [
  ...TYPES.flatMap((type) =>
    DEFAULTS.map(
      (text) => `{"type":"record","name":"R","fields":[{"name":"a","type":${JSON.stringify(type)},"default":${text}}]}`,
    ),
  ),
  ...VALUES.map((value) => JSON.stringify(value)),
  '/* A comment. */ {"type": "int" // Another.\n}',
  '{"type": "long", "type": "int"}',
  '{"type": "fixed", "name": "F", "size": -0}',
];
