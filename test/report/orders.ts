import { arrayOf, enumOf, record, withDefault } from "../support/schemas.js";

export const order = (fields) => record("Order", { id: "int", ...fields });
export const versionFile = (name, version) => `protocols/${name}/v${version}/${name}.avsc`;

const note = withDefault("string", "");

/** Order v2 is safe, v3 adds a symbol and changes a default, v4 is invalid, and v5 is staged and breaks. */
export const ORDERS = {
  "avrolve.json": { versionOverrides: { Order: 3 } },
  [versionFile("Order", 1)]: order({ state: enumOf("State", ["NEW"]) }),
  [versionFile("Order", 2)]: order({ state: enumOf("State", ["NEW"]), note }),
  [versionFile("Order", 3)]: order({ state: enumOf("State", ["NEW", "PAID"]), note: withDefault("string", "none") }),
  [versionFile("Order", 4)]: '{ "type": "recrd" }',
  [versionFile("Order", 5)]: order({ state: enumOf("State", ["NEW", "PAID"]), note, total: "long" }),
  [versionFile("Single", -20)]: record("Single", { id: "int" }),
};

const MONEY = record("Money", { minorUnits: "long" }, { namespace: "shop" });
const shopOrder = (fields) =>
  record(
    "Order",
    { id: { field: { type: { type: "string", logicalType: "uuid" }, doc: "The order's key." } }, ...fields },
    { namespace: "shop" },
  );
const total = { field: { type: MONEY, aliases: ["price"] } };
const sinceV2 = { state: enumOf("State", ["NEW", "PAID"]), parts: withDefault(["null", arrayOf("Order")], null) };

/** Order becomes recursive in v2. It renames `price` and loses `note` in v3, and has `note` again in v4. */
export const SHOP = {
  [versionFile("Order", 1)]: shopOrder({ price: MONEY, note, state: enumOf("State", ["NEW"]) }),
  [versionFile("Order", 2)]: shopOrder({ price: MONEY, note, ...sinceV2 }),
  [versionFile("Order", 3)]: shopOrder({ total, ...sinceV2 }),
  [versionFile("Order", 4)]: shopOrder({ total, ...sinceV2, note, tax: withDefault(["null", "Money"], null) }),
  [versionFile("Refund", 1)]: record("Refund", { amount: MONEY }),
};

/** Each version adds a field, and each tenth field has no default. */
export function longHistory(length) {
  const fields = {};
  const files = {};
  for (let version = 1; version <= length; version++) {
    fields[`field${version}`] = version % 10 === 0 ? "int" : withDefault("int", 0);
    files[versionFile("Order", version)] = order(fields);
  }
  return files;
}
