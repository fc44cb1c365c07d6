import { symlinkSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { enumOf, record, withDefault } from "../../support/schemas.js";
import { address, brief, history, NOTE, order } from "./support.js";

const ORDER = "schemas/order.avsc";
const ADDRESS = "schemas/z/address.avsc";
const BROKEN = ["error field-without-default Order total"];
const SHOP = {
  [ORDER]: order({ to: "Address" }),
  "schemas/invoice.avsc": record("shop.Invoice", { lines: { type: "array", items: "shop.Address" } }),
  [ADDRESS]: address(),
};
const idl = (body, imports = "") => `@namespace("shop")\nprotocol P {\n${imports}\n${body}\n}\n`;
const errors = (lines) => lines.filter((line) => line.startsWith("error"));

describe("where the base has moved on", () => {
  const COUNT = withDefault("int", 0);
  /** A branch that left main before it got these commits. */
  function behind(start, ...later) {
    const repo = history(start);
    repo.git("switch", "main");
    for (const state of later) repo.commit(state);
    repo.git("switch", "feature");
    return repo;
  }
  const orders = (...fields) => fields.map((each) => ({ [ORDER]: order(each) }));

  test("a change is compared with the definitions that the base has had since", () => {
    const repo = behind(...orders({}, { x: COUNT }, {}));
    expect(repo.after({ [ORDER]: order({ x: NOTE }) })).toEqual(["error type-mismatch Order x"]);
    expect(repo.findings()[0]).toMatchObject({ file: ORDER, fix: expect.stringContaining("Merge main") });
    expect(repo.after({}, { level: "FULL" })).toEqual([]);
    expect(behind(...orders({}, { x: COUNT })).after(...orders({ x: NOTE }), { level: "FULL" })).toEqual([
      "error type-mismatch Order x",
    ]);
  });

  test("a break counts where being out of date alone is only a hazard", () => {
    const kind = (symbols, attributes) => ({ k: enumOf("K", symbols, attributes) });
    const [two, three] = [
      ["A", "B"],
      ["A", "B", "C"],
    ].map((symbols) => kind(symbols, { default: "A" }));
    const repo = behind(...orders(two, three, two));
    expect(errors(repo.after(...orders(kind(["A", "B"])), { level: "BACKWARD_TRANSITIVE" }))).toEqual([
      "error missing-enum-symbol Order k",
    ]);
  });

  test("a shared type is reported once, and a waiver covers it", () => {
    const repo = behind(SHOP, { [ADDRESS]: address({ x: COUNT }) }, { [ADDRESS]: address() });
    expect(repo.after({ [ADDRESS]: address({ x: NOTE }) })).toEqual(["error type-mismatch Address x"]);
    const waivers = [{ protocol: "Address", rule: "type-mismatch", path: "x", reason: "Never deployed." }];
    expect(errors(repo.after({ "avrolve.json": { waivers } }))).toEqual([]);
  });

  test.each([
    ["each side adds a field", "FULL_TRANSITIVE", {}, { a: COUNT }, { b: COUNT }, []],
    ["the base adds a required field", "FORWARD", {}, { a: "int" }, { b: COUNT }, []],
    ["the base widens a type", "BACKWARD", { n: "int" }, { n: "long" }, { n: "int", b: COUNT }, []],
    [
      "each side adds a symbol",
      "BACKWARD",
      ...[[], ["B"], ["C"]].map((more) => ({ k: enumOf("K", ["A", ...more]) })),
      [],
    ],
    [
      "each side adds a branch",
      "BACKWARD",
      ...[[], [record("Paid", { n: "int" })], [record("Paid2", { n: "int" })]].map((more) => ({
        u: ["int", "string", ...more],
      })),
      [],
    ],
    [
      "the base adds a symbol and the branch removes the enum's default",
      "BACKWARD",
      { k: enumOf("K", ["A"], { default: "A" }) },
      { k: enumOf("K", ["A", "B"], { default: "A" }) },
      { k: enumOf("K", ["A"]) },
      [],
    ],
    ["the branch breaks both", "FULL_TRANSITIVE", {}, { a: COUNT }, { total: "long" }, BROKEN],
  ])("being out of date is no finding where %s", (_title, level, start, base, own, expected) => {
    expect(behind(...orders(start, base)).after(...orders(own), { level })).toEqual(expected);
  });
});

describe("each type is compared with itself", () => {
  test.each([
    ["an optional field", { [ORDER]: order({ note: NOTE }) }, []],
    ["a required field", { [ORDER]: order({ total: "long" }) }, BROKEN],
    ["in a moved file", { [ORDER]: null, "schemas/a/b.avsc": order({ total: "long" }) }, BROKEN],
    [
      "in another format",
      { [ORDER]: null, "schemas/shop.avdl": idl("record Order { string id; long total; }") },
      BROKEN,
    ],
    [
      "in an RPC protocol",
      { [ORDER]: null, "schemas/p.avpr": { protocol: "P", types: [order({ total: "long" })], messages: {} } },
      BROKEN,
    ],
    ["in a list of types", { [ORDER]: [enumOf("Kind", ["A"]), order({ total: "long" })] }, BROKEN],
    [
      "in a new namespace and folder",
      { [ORDER]: null, "schemas/v2/order.avsc": order({ total: "long" }, { namespace: "v2" }) },
      BROKEN,
    ],
    ["renamed in place", { [ORDER]: order({}, { name: "Purchase" }) }, ["error name-mismatch Purchase"]],
    [
      "taken into another type",
      { [ORDER]: null, "schemas/all.avsc": record("Batch", { first: order({ total: "long" }), n: "int" }) },
      BROKEN,
    ],
    ["a new type", { "schemas/new.avsc": record("New", { n: "int" }) }, []],
    ["a namesake in a file of its own", { "schemas/other.avsc": order({ total: "long" }) }, []],
    ["deleted", { [ORDER]: null, "schemas/new.avsc": record("New", { n: "int" }) }, ["warning type-removed Order"]],
  ])("%s", (_title, files, expected) => {
    expect(history({ [ORDER]: order() }).after(files)).toEqual(expected);
  });

  test("by its alias, which only helps the reader that has it", () => {
    const repo = history({ [ORDER]: order() });
    const files = { [ORDER]: null, "schemas/p.avsc": order({}, { name: "Purchase", aliases: ["Order"] }) };
    expect(repo.after(files, { level: "BACKWARD" })).toEqual([]);
    expect(repo.after({}, { level: "FULL" })).toEqual(["error name-mismatch Purchase"]);
  });

  test("what a subject's file holds is compared with what it held", () => {
    const [orders, bills] = ["schemas/orders-value.avsc", "schemas/bills-value.avsc"];
    const repo = history({ [orders]: order(), [bills]: record("Bill", { id: "string" }) });
    expect(repo.after({ [orders]: record("Bill", { id: "string" }), [bills]: order() })).toEqual([
      "error name-mismatch Bill",
      "error name-mismatch Order",
    ]);
  });

  test.each(["B", "array<A>"])("IDL whose schema goes from A to %s has a break", (main) => {
    const file = (schema) => ({ "schemas/a.avdl": `schema ${schema}; record A { string a; } record B { int b; }` });
    expect(errors(history(file("A")).after(file(main)))).not.toEqual([]);
  });

  test("a file's only record that is wrapped in another, or unwrapped, is a break", () => {
    const [bare, wrapped] = [{ [ORDER]: order() }, { [ORDER]: record("Envelope", { body: order() }) }];
    expect(history(bare).after(wrapped)).toContain("error name-mismatch Envelope");
    expect(history(wrapped).after(bare)).toContain("error name-mismatch Order");
  });

  test("in a new folder and namespace, by a short name that is its alone", () => {
    const moved = (name) => ({ "schemas/a/t.avsc": null, "schemas/b/u.avsc": record(`b.${name}`, { y: "int" }) });
    const others = { "schemas/c/t.avsc": record("c.Value", { z: "int" }) };
    const start = (name) => history({ ...others, "schemas/a/t.avsc": record(`a.${name}`, { x: "int" }) });
    expect(start("Pulse").after(moved("Pulse"))).toContain("error field-without-default Pulse y");
    expect(start("Value").after(moved("Value"))).toEqual(["warning type-removed Value"]);
  });

  test("renamed along with its file, where the fields agree in their types too", () => {
    const point = (name, type) => record(name, { x: type, y: type });
    const next = (type) => ({ "schemas/touch.avsc": null, "schemas/gaze.avsc": point("Gaze", type) });
    const start = () => history({ "schemas/touch.avsc": point("Touch", "double") });
    expect(start().after(next("double"))).toEqual(["error name-mismatch Gaze"]);
    expect(start().after(next("float"))).toEqual(["warning type-removed Touch"]);
  });

  test.each([
    ["a field retyped", { id: "string", at: "long", total: "string" }],
    ["a field added", { id: "string", at: "long", total: "long", tax: "long" }],
  ])("renamed along with its file, with %s", (_title, fields) => {
    const repo = history({ [ORDER]: record("Order", { id: "string", at: "long", total: "long" }) });
    const next = (json) => repo.after({ "schemas/purchase.avsc": json });
    repo.remove(ORDER);
    expect(next(record("Purchase", fields))).toContain("error name-mismatch Purchase");
    expect(next(record("Login", { id: "string", at: "long", device: "string" }))).toEqual([
      "warning type-removed Order",
    ]);
  });

  test.each([
    ["its only message", "record Line { int n; } record Order { int id; array<Line> lines; }", /lines|id/g],
    ["a fixed", "record Other { int n; } fixed Order(4);", /^$/],
  ])("renamed in a file of several types, as %s", (_title, body, fields) => {
    const next = idl(body.replace("Order", "Purchase").replace(fields, "$&2"));
    expect(history({ "schemas/a.avdl": idl(body) }).after({ "schemas/a.avdl": next })).toContain(
      "error name-mismatch Purchase",
    );
  });

  test("from a .json file that becomes an .avsc", () => {
    const repo = history({ "schemas/order.json": order() });
    expect(repo.after({ "schemas/order.json": null, [ORDER]: order({ total: "long" }) })).toEqual(BROKEN);
  });

  test("a record renamed among others is a break, and an unlike one is another type", () => {
    const repo = history({ "schemas/a.avdl": idl("record A { int x; int y; } record B { int n; }") });
    expect(repo.after({ "schemas/a.avdl": idl("record C { int x; int y; } record B { int n; }") })).toEqual([
      "error name-mismatch C",
    ]);
    expect(repo.after({ "schemas/a.avdl": idl("record C { int z; } record B { int n; }") })).toEqual([
      "warning type-removed A",
    ]);
  });

  test("self-contained files that define one name are each compared with their own past", () => {
    const event = (fields) => record("Event", { ...fields, kind: enumOf("Kind", Object.keys(fields)) });
    const repo = history({ "schemas/a.avsc": event({ a: "int" }), "schemas/b.avsc": event({ b: "int" }) });
    expect(repo.after({})).toEqual([]);
    repo.edit({ "schemas/b.avsc": event({ b: "string" }) });
    expect(repo.findings()).toMatchObject([{ rule: "type-mismatch", file: "schemas/b.avsc", protocol: "Event" }]);
  });

  test("a schema without a name is known by its file", () => {
    const repo = history({ "schemas/orders-key.avsc": '"string"', "schemas/users-key.avsc": '"long"' });
    expect(repo.after({ "schemas/orders-key.avsc": '"long"' })).toEqual(["error type-mismatch OrdersKey"]);
  });

  test("when the whole folder has moved, with the history behind the move", () => {
    const repo = history(
      { "old/order.avsc": order({ to: "Address", n: withDefault("int", 0) }), "old/address.avsc": address() },
      { "old/order.avsc": order({ to: "Address" }) },
    );
    repo.git("mv", "old", "schemas");
    expect(repo.after({})).toEqual([]);
    const files = { [ORDER]: order({ to: "Address", n: NOTE }) };
    expect(errors(repo.after(files))).toEqual(["error type-mismatch Order n"]);
    repo.edit({ [ORDER]: order({ to: "Address" }) });
    repo.commit();
    repo.git("branch", "--force", "main");
    expect(errors(repo.after(files))).toEqual(["error type-mismatch Order n"]);
  });

  test("at the merge base, so that a stale branch is not blamed", () => {
    const repo = history({ [ORDER]: order() });
    repo.git("switch", "main");
    repo.commit({ [ORDER]: order({ total: "long" }) });
    repo.git("switch", "feature");
    expect(repo.after({})).toEqual([]);
  });

  test("through a link, and without the copies that a build makes", () => {
    const repo = history({ "real/order.avsc": order(), ".gitignore": "target/\n", "schemas/k.avsc": '"int"' });
    symlinkSync("../real/order.avsc", repo.path(ORDER));
    repo.commit();
    repo.git("branch", "--force", "main");
    const files = { "real/order.avsc": order({ total: "long" }), "schemas/target/bad.avsc": "{" };
    expect(repo.after(files)).toEqual(BROKEN);
  });
});

describe("a shared type", () => {
  test("has one finding, at its own line, which names the types that it reaches", () => {
    const repo = history(SHOP);
    repo.edit({ [ADDRESS]: address({ zip: "int" }) });
    const line = repo
      .read(ADDRESS)
      .split("\n")
      .findIndex((text) => text.includes("zip"));
    const [finding, ...others] = repo.findings();
    expect(others).toEqual([]);
    expect(finding).toMatchObject({ severity: "error", protocol: "Address", path: "zip", file: ADDRESS, line });
    expect(finding.message).toContain("It reaches Invoice and Order.");
    expect(finding.version).toBeUndefined();
  });

  test("is named as the finding's own, whichever path leads to it", () => {
    const files = (fields) => ({
      "schemas/a.avsc": record("A", {
        old: withDefault(["null", "shop.Address"], null),
        to: "shop.Address",
        ...fields,
      }),
    });
    const repo = history({ "schemas/a.avsc": record("A", { to: "shop.Address" }), [ADDRESS]: address() });
    expect(repo.after({ ...files({}), [ADDRESS]: address({ zip: "int" }) })).toEqual([
      "error field-without-default Address zip",
    ]);
  });

  test("keeps apart two causes at one place", () => {
    const files = (symbols) => ({
      "schemas/a.avsc": record("A", { k: "Kind" }),
      "schemas/b.avsc": record("B", { k: "Kind" }),
      "schemas/kind.avsc": enumOf("Kind", symbols),
    });
    const repo = history(files(["X", "Y", "Z"]));
    expect(repo.after(files(["X"]))).toEqual(Array(2).fill("error missing-enum-symbol Kind"));
  });

  test("that is renamed is one break", () => {
    const repo = history(SHOP);
    const renamed = Object.entries(SHOP).map(([file, json]) => [
      file,
      JSON.stringify(json).replace("Address", "Place"),
    ]);
    expect(repo.after(Object.fromEntries(renamed))).toEqual(["error name-mismatch Place"]);
  });

  test("in imported IDL is reported in that file", () => {
    const repo = history({
      "schemas/common/types.avdl": idl("record Address {\n  string street;\n}"),
      "schemas/order.avdl": idl("record Order { Address to; }", 'import idl "common/types.avdl";'),
    });
    repo.edit({ "schemas/common/types.avdl": idl("record Address {\n  string street;\n  int zip;\n}") });
    expect(repo.findings()).toMatchObject([{ protocol: "Address", file: "schemas/common/types.avdl", line: 6 }]);
    expect(brief(repo.findings({ paths: ["schemas/order.avdl"] }))).toEqual([
      "error field-without-default Order to.zip",
    ]);
  });

  test("is held to the levels of the types that use it", () => {
    const config = (invoice) => ({
      settings: { Order: { compatibility: "NONE" }, Invoice: { compatibility: invoice } },
    });
    const broken = { [ADDRESS]: address({ zip: "int" }) };
    expect(history({ ...SHOP, "avrolve.json": config("FORWARD") }).after(broken)).toEqual([]);
    expect(history({ ...SHOP, "avrolve.json": config("BACKWARD") }).after(broken)).toEqual([
      "error field-without-default Address zip",
    ]);
  });

  test("is taken from the nearest of several files that define it", () => {
    const side = (name, street) => ({
      [`schemas/${name}/order.avsc`]: order({ to: "Address" }),
      [`schemas/${name}/address.avsc`]: record("shop.Address", { street }),
    });
    const repo = history({ ...side("a", "int"), ...side("b", "string") });
    repo.edit(side("b", "boolean"));
    expect(repo.findings()).toMatchObject([{ rule: "type-mismatch", file: "schemas/b/address.avsc" }]);
  });

  test("is found beside a file that is named by itself", () => {
    const repo = history({ [ORDER]: order({ to: "Address" }), "schemas/address.avsc": address() });
    expect(repo.after({ [ORDER]: order({ to: "Address", total: "long" }) }, { paths: [ORDER] })).toEqual(BROKEN);
  });
});

describe("a transitive level", () => {
  const had = order({ n: withDefault("int", 0) });
  const reused = order({ n: NOTE });
  const MISMATCH = ["error type-mismatch Order n"];

  test.each([
    ["in place", [{ [ORDER]: had }, { [ORDER]: order() }]],
    ["behind a move", [{ "schemas/a.avsc": had }, { "schemas/a.avsc": null, [ORDER]: order() }]],
    ["behind a copy", [{ "schemas/a.avsc": had }, { [ORDER]: order() }, { "schemas/a.avsc": null }]],
    ["behind a deletion", [{ "schemas/a.avsc": had }, { "schemas/a.avsc": null }, { [ORDER]: order() }]],
    ["of a type that is gone at the base", [{ [ORDER]: had, "schemas/k.avsc": '"int"' }, { [ORDER]: null }]],
    ["behind a commit that broke the file", [{ [ORDER]: had }, { [ORDER]: "{" }, { [ORDER]: order() }]],
    [
      "behind a rename with an alias",
      [
        { "schemas/a.avsc": { ...had, name: "Old" } },
        { "schemas/a.avsc": null, [ORDER]: order({}, { aliases: ["Old"] }) },
      ],
    ],
  ])("compares with an earlier meaning %s", (title, states) => {
    const repo = history(...states);
    const next = title.includes("alias") ? { ...reused, aliases: ["Old"] } : reused;
    expect(errors(repo.after({ [ORDER]: next }))).toEqual(MISMATCH);
    expect(errors(repo.after({}, { level: "FULL" }))).toEqual([]);
  });

  test("names the commit, and follows a shared type's own edits", () => {
    const repo = history({ ...SHOP, [ADDRESS]: address({ n: withDefault("int", 0) }) }, { [ADDRESS]: address() }, {});
    repo.edit({ [ADDRESS]: address({ n: NOTE }) });
    const found = repo.findings().filter(({ severity }) => severity === "error");
    expect(found).toMatchObject([{ protocol: "Address", path: "n" }]);
    expect(found[0].message).toContain(`commit ${repo.git("rev-parse", "main~2").slice(0, 7)}`);
  });

  test("leaves out what only a merged branch had", () => {
    const repo = history({ [ORDER]: order() });
    repo.commit({ [ORDER]: had });
    repo.commit({ [ORDER]: order({ other: NOTE }) });
    repo.git("switch", "main");
    repo.git("merge", "--no-ff", "feature");
    repo.git("switch", "--create", "next");
    expect(repo.after({ [ORDER]: order({ other: NOTE, n: NOTE }) })).toEqual([]);
  });

  test("takes an old break for a note", () => {
    const repo = history({ [ORDER]: order() }, { [ORDER]: order({ total: "long" }) });
    expect(repo.after({ [ORDER]: order({ total: "long", note: NOTE }) })).toEqual([
      "inherited field-without-default Order total",
    ]);
  });
});

describe("what was wrong at the base", () => {
  const BAD = { "schemas/bad.avsc": "{", "schemas/lost.avsc": record("Lost", { a: "Nowhere" }) };

  test("is a note, wherever the file moves, and hides no other break", () => {
    const repo = history({ ...BAD, [ORDER]: order() });
    expect(repo.after({})).toEqual(["inherited invalid-schema", "inherited invalid-schema Lost a"]);
    repo.git("mv", "schemas", "avro");
    expect(errors(repo.after({ "avro/order.avsc": order({ total: "long" }) }, { paths: ["avro"] }))).toEqual(BROKEN);
  });

  test("does not excuse a new fault, nor a break beside a missing type", () => {
    const repo = history(BAD);
    const lost = (fields) => ({ "schemas/lost.avsc": record("Lost", { a: "Nowhere", ...fields }) });
    expect(errors(repo.after(lost({ b: "Elsewhere" })))).toContain("error invalid-schema Lost b");
    expect(errors(repo.after(lost({ b: "int" })))).toEqual(["error field-without-default Lost b"]);
  });

  test("never sets a stand-in for a missing type beside the real one", () => {
    const repo = history({ "schemas/lost.avsc": record("Lost", { a: "Nowhere", b: "Address" }) });
    expect(errors(repo.after({ [ADDRESS]: record("Address", { street: "string" }) }))).toEqual([]);
  });

  test.each([
    ["cannot be read", '{ "name": "Bad"'],
    ["is invalid", { type: "record", name: "Bad", fields: [{ name: "a" }] }],
  ])("does not spread to a valid type that starts to use one that %s", (_title, bad) => {
    const repo = history({ [ORDER]: order(), "schemas/bad.avsc": bad });
    expect(errors(repo.after({ [ORDER]: order({ bad: "Bad" }) }))).toEqual(["error invalid-schema Order"]);
  });

  test("hides no break beside a missing type that the branch supplies or drops", () => {
    const lost = (fields) => ({ "schemas/lost.avsc": record("Lost", fields) });
    const after = (files) => errors(history(lost({ a: ["null", "Adress"], b: "int" })).after(files));
    const supplied = { [ADDRESS]: record("Address", { street: "string" }) };
    expect(after({ ...supplied, ...lost({ a: ["null", "Address"], b: "int" }) })).toEqual([]);
    expect(after({ ...supplied, ...lost({ a: ["null", "Address"], b: "string" }) })).toEqual([
      "error type-mismatch Lost b",
    ]);
    expect(after(lost({ b: "string" }))).toEqual(["error type-mismatch Lost b"]);
  });

  test("is said to leave a mended type without a past", () => {
    const mended = { "schemas/lost.avsc": record("Lost", { a: "string" }) };
    expect(history(BAD).after(mended)).toContain("warning schema-not-compared Lost");
  });

  test("is said to leave an edit unchecked", () => {
    expect(history(BAD).after({ "schemas/bad.avsc": "\n{" })).toContain("warning schema-not-compared");
  });

  test("once mended, is compared with the last commit at which it was valid", () => {
    const repo = history({ [ORDER]: order() }, { [ORDER]: "{" });
    const findings = repo.after({ [ORDER]: order({ total: "long" }) }, { level: "FULL" });
    expect(findings).toEqual(["warning schema-not-compared", ...BROKEN]);
  });

  test.each([
    ["mends", { [ORDER]: order({ total: "long" }) }],
    ["mends and moves", { [ORDER]: null, "schemas/moved.avsc": order({ total: "long" }) }],
    ["deletes", { [ORDER]: null }],
  ])("that is not even text is said to be unchecked where the branch %s it", (_, change) => {
    const latin1 = Buffer.from(JSON.stringify(order({}, { doc: "café" })), "latin1");
    const repo = history({ [ORDER]: latin1, "schemas/other.avsc": record("Other", {}) });
    expect(repo.after(change)).toEqual(["warning schema-not-compared"]);
  });

  test("a file that the branch breaks is an error, and its types are not taken for deleted", () => {
    expect(history(SHOP).after({ [ADDRESS]: '{ "name": "Address"' })).toEqual(["error invalid-schema"]);
  });

  test("an odd name or an invalid default is an error only where it is new", () => {
    const old = { at: withDefault("string", null) };
    const odd = (fields) => ({ [ORDER]: order({ ...old, ...fields }, { namespace: "shop-eu" }) });
    const repo = history(odd({}));
    const more = { "schemas/new.avsc": record("shop-eu.New", { first: "Order" }) };
    expect(errors(repo.after({ ...odd({ note: NOTE }), ...more }))).toEqual([]);
    expect(repo.report("schemas").status).toBe(0);
    expect(errors(repo.after(odd({ "a-b": NOTE })))).toEqual(["error invalid-name Order a-b"]);
    expect(repo.report("schemas").status).toBe(1);
  });
});

describe("a waiver", () => {
  const waiver = { protocol: "Order", rule: "missing-enum-symbol", path: "kind", reason: "Every reader is ours." };
  const withKinds = (...symbols) => ({ [ORDER]: order({ kind: enumOf("Kind", symbols) }) });

  test("needs no version, and holds for one change", () => {
    const repo = history({ ...withKinds("A"), "avrolve.json": { waivers: [waiver] } });
    expect(repo.after(withKinds("A", "B"))).toEqual(["note missing-enum-symbol Order kind"]);
    repo.commit();
    repo.git("branch", "--force", "main");
    expect(repo.after({})).toEqual(["warning unused-waiver Order kind"]);
    expect(repo.after(withKinds("A", "B", "C"))).toEqual(
      expect.arrayContaining(["error missing-enum-symbol Order kind", "warning unused-waiver Order kind"]),
    );
    const renewed = repo.after({ "avrolve.json": { waivers: [{ ...waiver, reason: "C is not written yet." }] } });
    expect(errors(renewed)).toEqual([]);
    expect(renewed).toContain("warning waiver-added Order kind");
  });

  test("for a shared type is written as its finding is", () => {
    const waivers = [{ protocol: "Address", rule: "field-without-default", path: "zip", reason: "No old data." }];
    expect(history(SHOP).after({ [ADDRESS]: address({ zip: "int" }), "avrolve.json": { waivers } })).toEqual([
      "note field-without-default Address zip",
      "warning waiver-added Address zip",
    ]);
  });
});

test("a branch cannot hide a break by changing the config", () => {
  const repo = history({ ...SHOP, "avrolve.json": { sources: ["schemas"] } });
  const after = (config) => repo.after({ "avrolve.json": { sources: ["schemas"], ...config } }, { paths: null });
  expect(after({ exclude: [ORDER] })).toEqual(["warning type-removed Order"]);
  expect(after({ exclude: [ORDER], retired: { Order: "Gone." } })).toEqual(["warning protocol-retired Order"]);
  expect(after({ settings: { Order: { compatibility: "NONE" } } })).toEqual(["warning level-lowered Order"]);
});

test("nor by adding the first config", () => {
  const after = (config) => history(SHOP).after({ "avrolve.json": config });
  expect(after({ exclude: [ORDER] })).toEqual(["warning type-removed Order"]);
  expect(after({ compatibility: "NONE" })).toEqual(["warning level-lowered Invoice", "warning level-lowered Order"]);
});
