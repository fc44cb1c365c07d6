import { describe, expect, test } from "@jest/globals";
import { versionTypes } from "../../src/report/html/reference.js";
import { pack, unpack } from "../../src/report/page/reference/catalog.js";
import { arrivalOf, historyOf } from "../../src/report/page/reference/history.js";
import { parseStoredSchema } from "../../src/schema/parse/parse.js";
import { describeCorpus, veniceSchema, veniceVersions } from "../support/corpus.js";
import { arrayOf, enumOf, fixedOf, mapOf, parse, record, withDefault } from "../support/schemas.js";
import { SHOP } from "./orders.js";

const typesOf = (schemas) => schemas.map((json, at) => versionTypes({ version: at + 1, schema: parse(json) }));
const throughJson = (value) => JSON.parse(JSON.stringify(value));
const alias = (...aliases) => ({ field: { type: "int", aliases } });

/** Gives what the reference says of each type and member in one version, which is the last by default. */
function arrivals(versions, shown = versions.at(-1).version) {
  const history = historyOf(versions);
  const entries = history.trails.flatMap((trail) => {
    const here = trail.find(({ version }) => version === shown);
    if (!here) return [];
    const { label, notes } = arrivalOf(history, trail, shown);
    return [[[here.type.fullName, here.member?.name].filter(Boolean).join("."), [label, ...notes].join(" ")]];
  });
  return Object.fromEntries(entries);
}

test("describes every kind of type", () => {
  const price = fixedOf("Price", 8, { logicalType: "decimal", precision: 9, scale: 2 });
  const fields = {
    prices: { field: { type: mapOf(["null", price]), order: "ignore", doc: "In euros. @deprecated Use cents." } },
    days: { field: { type: arrayOf({ type: "int", logicalType: "date", zone: "UTC" }), default: [], owner: "ops" } },
    state: enumOf("State", ["NEW"], { default: "NEW", aliases: ["Old"] }),
  };
  expect(throughJson(typesOf([record("Order", fields, { namespace: "a" })])[0].types)).toEqual([
    {
      kind: "record",
      fullName: "a.Order",
      name: "Order",
      members: [
        {
          name: "prices",
          type: ["map<", "null", " | ", { named: "a.Price" }, " (decimal(9, 2))", ">"],
          doc: "In euros.",
          deprecation: "Use cents.",
          attributes: [["order", '"ignore"']],
        },
        {
          name: "days",
          type: ["array<", "int (date)", ">"],
          attributes: [
            ["default", "[]"],
            ["int: zone", '"UTC"'],
            ["owner", '"ops"'],
          ],
        },
        { name: "state", type: [{ named: "a.State" }] },
      ],
    },
    {
      kind: "fixed",
      fullName: "a.Price",
      name: "Price",
      attributes: [
        ["size", "8"],
        ["logical type", "decimal(9, 2)"],
      ],
      members: [],
    },
    {
      kind: "enum",
      fullName: "a.State",
      name: "State",
      aliases: ["a.Old"],
      attributes: [["default", '"NEW"']],
      members: [{ name: "NEW" }],
    },
  ]);
});

test("keeps every digit of a default, and marks one that is invalid", () => {
  const fields = '[{"name":"a","type":"long","default":9007199254740993},{"name":"b","type":"int","default":"x"}]';
  const schema = parseStoredSchema(`{"type":"record","name":"R","fields":${fields}}`, []);
  expect(versionTypes({ version: 1, schema }).types[0].members.map(({ attributes }) => attributes)).toEqual([
    [["default", "9007199254740993"]],
    [["invalid default", '"x"']],
  ]);
});

describe("the arrival of a field", () => {
  test.each([
    ["that was added", [{}, { a: "int" }, { a: "long" }], { "R.a": "since v2" }],
    ["that an alias renames", [{ a: "int" }, { b: alias("a") }], { "R.b": "since v1 Named a before v2." }],
    ["that is renamed without an alias", [{ a: "int" }, { b: "int" }], { "R.b": "new in v2" }],
    [
      "whose new name the old version has as an alias",
      [{ a: alias("b") }, { b: "int" }],
      { "R.b": "since v1 Named a before v2." },
    ],
    [
      "that is renamed twice",
      [{ a: "int" }, { b: alias("a") }, { c: alias("b") }],
      { "R.c": "since v1 Named b before v3. Named a before v2." },
    ],
    [
      "that takes over a renamed field's name",
      [{ a: "int" }, { a: "int", b: alias("a") }, { a: "int", b: alias("a") }],
      { "R.a": "since v2", "R.b": "since v1 Named a before v2." },
    ],
    ["that left and came back", [{ a: "int" }, {}, { a: "int" }], { "R.a": "back in v3 Also in v1." }],
    [
      "that came back under another name",
      [{ a: "int" }, {}, { b: alias("a") }, { b: "int" }],
      { "R.b": "since v3 Named a before v3. Also in v1." },
    ],
  ])("%s", (_, versions, expected) => {
    expect(arrivals(typesOf(versions.map((fields) => record("R", fields))))).toEqual({ R: "since v1", ...expected });
  });

  test("tells an older version what became of it", () => {
    const versions = typesOf([{ a: "int", b: "int" }, {}, { a: "int" }].map((fields) => record("R", fields)));
    expect(arrivals(versions, 1)).toMatchObject({
      "R.a": "since v1 Removed in v2, and back in v3.",
      "R.b": "since v1 Removed in v2.",
    });
  });

  test("takes an invalid version for no absence", () => {
    const [first, , third] = typesOf([1, 2, 3].map(() => record("R", { a: "int" })));
    expect(arrivals([first, third])["R.a"]).toBe("since v1");
  });

  const inner = (name, attributes) => record(name, { id: "int" }, attributes);
  test.each([
    ["an alias", { x: inner("A") }, { y: inner("B", { aliases: ["A"] }) }, "B"],
    ["its short name", { x: inner("A") }, { y: inner("moved.A") }, "moved.A"],
    ["its place", { x: inner("A") }, { x: ["null", inner("B")] }, "B"],
  ])("follows its type by %s", (_, before, after, name) => {
    expect(arrivals(typesOf([record("R", before), record("R", after)]))).toMatchObject({
      [name]: "since v1 Named A before v2.",
      [`${name}.id`]: "since v1",
    });
  });

  test("does not take a new type for one that is still there", () => {
    const versions = [{ x: inner("A") }, { x: inner("b.A"), y: inner("A") }].map((fields) => record("R", fields));
    expect(arrivals(typesOf(versions))).toMatchObject({ "A.id": "since v1", "b.A.id": "new in v2" });
  });
});

describe("the catalog", () => {
  test("gives back each version of each protocol, also where their types have the same names", () => {
    const protocols = [
      typesOf(Object.values(SHOP)),
      typesOf([record("shop.Money", { pence: "int" }), arrayOf(["int", record("shop.Order", {})]), "string"]),
      [],
      typesOf(Object.values(SHOP)),
    ];
    expect(unpack(throughJson(pack(protocols)))).toEqual(protocols);
  });

  test("takes little room for one more protocol that uses a large shared type", () => {
    const parts = Array.from({ length: 200 }, (_, at) => [`f${at}`, record(`T${at}`, { n: withDefault("int", at) })]);
    const shared = record("Shared", Object.fromEntries(parts));
    const users = Array.from({ length: 20 }, (_, at) => typesOf([record(`P${at}`, at % 2 ? {} : { shared })]));
    const size = (protocols) => JSON.stringify(pack(protocols)).length;
    expect(size(users) - size(users.slice(0, 1))).toBeLessThan(19 * 200);
  });
});

describeCorpus("the catalog of Venice's AdminOperation", () => {
  test("holds every version whole, in a tenth of the room of its schemas", () => {
    const name = "AdminOperation";
    const versions = veniceVersions(name).map((version) =>
      versionTypes({ version, schema: veniceSchema(name, version) }),
    );
    const catalog = JSON.stringify(pack([versions]));
    expect(JSON.stringify(unpack(JSON.parse(catalog))) === JSON.stringify([versions])).toBe(true);
    expect(catalog.length).toBeLessThan(JSON.stringify(versions).length / 10);
  });
});
