import { describe, expect, test } from "@jest/globals";
import { checkCompatibility } from "../../src/compat/pair/checker.js";
import { pairRecords } from "../../src/compat/pair/record-pair.js";
import { parseSchema } from "../../src/schema/parse/parse.js";
import { enumOf, fixedOf, parse, record } from "../support/schemas.js";
import { crate, field, findingsOf } from "./support.js";

const optional = (doc = undefined, type = "double") => field(["null", type], { default: null, doc });
const named = (...names) => Object.fromEntries(names.map((name) => [name, optional()]));

/** The guesses as `old>new`, which must not depend on the direction of the read. */
function guesses(before, after) {
  const [older, newer] = [parse(crate(before)), parse(crate(after))];
  const backward = Array.from(pairRecords(newer, older).renames, ([to, from]) => `${from.name}>${to.name}`);
  const forward = Array.from(pairRecords(older, newer).renames, ([from, to]) => `${from.name}>${to.name}`);
  expect(forward.sort()).toEqual(backward.sort());
  return backward;
}

describe("a field", () => {
  test.each([
    ["farm_name", "farmName"],
    ["crateID", "crateId"],
    ["qty", "quantity"],
    ["itemDesc", "itemDescription"],
    ["grower", "growers"],
    ["timeRecieved", "timeReceived"],
    ["colour", "color"],
    ["email", "emailAddress"],
    ["weightInGrams", "weight"],
    ["lastCrateSealNumber", "lastCartonSealNumber"],
  ])("is taken for renamed from %s to %s, wherever it stands", (from, to) => {
    expect(guesses(named(from, "id"), named("id", to))).toEqual([`${from}>${to}`]);
  });

  test.each([
    ["q", "discoveryDate"],
    ["e", "eTag"],
    ["createdAt", "updatedAt"],
    ["minPrice", "maxPrice"],
    ["price", "prize"],
    ["count", "country"],
    ["line1", "line2"],
    ["encrypted", "decrypted"],
    ["id", "idOfTheLastOwner"],
  ])("is not taken for renamed from %s to %s, though position and default agree", (from, to) => {
    expect(guesses(named("key", from), named("key", to))).toEqual([]);
    expect(findingsOf(crate(named("key", to)), crate(named("key", from)))).toEqual([]);
  });

  test("that is required is not offered the name of a stranger", () => {
    const [{ message, fix }] = findingsOf(crate({ picked: "double" }), crate({ radius: "double" }));
    expect(message + fix).not.toContain("radius");
  });

  test.each([
    ["Who grew it.", "who  grew it", true],
    ["Net weight of the full crate", "Net weight of the full crate, in grams.", true],
    ["Time at which the crate was packed", "Time at which the crate was opened", false],
    ["TODO: describe", "TODO: describe", false],
    ["", "", false],
  ])("with the docs %j and %j: %s", (from, to, isRename) => {
    expect(guesses({ a: optional(from) }, { b: optional(to) })).toEqual(isRename ? ["a>b"] : []);
  });

  test("is not known by a doc that its neighbours have too", () => {
    const copied = optional("Imported from the warehouse");
    expect(guesses({ id: copied, a: copied }, { id: copied, b: copied })).toEqual([]);
  });

  test("with a like name is set apart by its doc or its type", () => {
    expect(guesses({ flux: optional("Light that arrives") }, { fluxError: optional("Standard deviation") })).toEqual(
      [],
    );
    expect(guesses({ user: optional(undefined, "string") }, { userId: optional(undefined, "long") })).toEqual([]);
  });

  test("may become optional or wider as it is renamed", () => {
    expect(guesses({ crate_count: "int" }, { crateCount: optional(undefined, "long") })).toEqual([
      "crate_count>crateCount",
    ]);
  });

  test("that is like several is taken for none", () => {
    expect(guesses(named("phone"), named("homePhone", "workPhone"))).toEqual([]);
  });

  test("goes with the nearest of several names", () => {
    expect(guesses(named("flux", "fluxErr"), named("meanFlux", "meanFluxErr"))).toEqual([
      "flux>meanFlux",
      "fluxErr>meanFluxErr",
    ]);
  });

  test("follows a change of convention, in thousands of fields too", () => {
    const series = (word, length) => named(...Array.from({ length }, (_, index) => `band${index}${word}`));
    expect(guesses(series("Sigma", 2), series("Err", 2))).toEqual([]);
    const found = guesses(series("Sigma", 3000), series("Err", 3000));
    expect(found.filter((guess) => /^band(\d+)Sigma>band\1Err$/.test(guess))).toHaveLength(3000);
  });
});

describe("a branch", () => {
  const event = (name, fields = {}, attributes = {}) => record(name, { id: "int", at: "long", ...fields }, attributes);
  const rulesOf = (from, to) =>
    findingsOf(crate({ x: [event("Packed"), to] }), crate({ x: [event("Packed"), from] })).map(({ rule }) => rule);

  test.each([
    ["its name", event("Shipped"), event("ShippedEvent")],
    ["its doc", event("Shipped", {}, { doc: "It left the yard." }), event("Sent", {}, { doc: "It left the yard." })],
    ["its fields", event("Shipped", { carrier: "string" }), event("Sent", { carrier: "string" })],
    ["its symbols", enumOf("Size", ["S", "M"]), enumOf("Format", ["S", "M"])],
  ])("is taken for renamed by %s", (_title, from, to) => {
    expect(rulesOf(from, to)).toEqual(["name-mismatch"]);
  });

  test.each([
    ["the fields that all have", event("Shipped"), event("Cancelled")],
    ["half of its fields", record("Lid", { n: "int", a: "int" }), record("Strap", { n: "int", b: "int" })],
    ["its size", fixedOf("Hash", 16), fixedOf("Address", 16)],
    [
      "its fields, against its doc",
      event("Shipped", { by: "string" }, { doc: "It left the yard." }),
      event("Refunded", { by: "string" }, { doc: "Money went back." }),
    ],
  ])("is not taken for renamed by its position and %s, and is a break all the same", (_title, from, to) => {
    expect(rulesOf(from, to)).toEqual(["missing-union-branch"]);
  });
});

test.each([
  ["âge", "age"],
  ["größe", "gro_e"],
  ["straße", "strasse"],
])("%s corrected to %s without an alias is a rename", (before, after) => {
  expect(guesses(named(before), named(after))).toEqual([`${before}>${after}`]);
});

test("the alias that is offered for a replaced field is JSON, whatever the old name", () => {
  const count = field("int", { default: 1 });
  const [reader, writer] = ["depth", 'size "a\\b"'].map((name) =>
    parseSchema(JSON.stringify(crate({ [name]: count }))),
  );
  const [{ rule, fix }] = checkCompatibility({ reader, writer }).findings;
  expect(rule).toBe("field-replaced");
  expect(JSON.parse(/\[.*\]/.exec(fix)[0])).toEqual(['size "a\\b"']);
});
