import { symlinkSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { adopt } from "../../src/tree/release/adopt.js";
import { enumOf, record } from "../support/schemas.js";
import { FIRST, history, SAFE, tree } from "./trees.js";

const loose = (files) => tree(Object.fromEntries(Object.entries(files).map(([name, json]) => [`in/${name}`, json])));
const adoptIn = (app) => app.change((transaction, loaded) => adopt(transaction, loaded, app.path("in")));
const MONEY = record("Money", { cents: "long" });

test.each([
  [
    "types that others name are shared, in any order and folder",
    { "a.avsc": record("Order", { total: "Money" }), "deep/z.avsc": MONEY },
    ["Order"],
    ["z.avsc"],
  ],
  [
    "a file is both, where another names a type nested in it",
    { "a.avsc": record("Order", { total: MONEY }), "b.avsc": record("Bill", { total: "Money" }) },
    ["Bill", "Order"],
    ["a.avsc"],
  ],
  [
    "each type of a list counts by itself",
    { "types.avsc": [MONEY, enumOf("Kind", ["A"])], "o.avsc": record("Order", { kind: "Kind" }) },
    ["Money", "Order"],
    ["Kind.avsc"],
  ],
  [
    "an event that another embeds is both",
    {
      "envelope.avsc": record("Envelope", { total: "Money", one: ["Order", "Refund"], last: "OrderShipped" }),
      "money.avsc": MONEY,
      "parts.avsc": ["Order", "Refund", "OrderShipped"].map((name) => record(name, FIRST)),
    },
    ["Envelope", "Order", "OrderShipped", "Refund"],
    ["Order.avsc", "OrderShipped.avsc", "Refund.avsc", "money.avsc"],
  ],
  [
    "the payloads of a subject's union are protocols, and subjects may give their records one name",
    {
      "all-value.avsc": ["Order", "Refund"],
      "o.avsc": record("Order", FIRST),
      "r.avsc": record("Refund", FIRST),
      "a-value.avsc": record("Row", FIRST),
      "b-value.avsc": record("Row", SAFE),
    },
    ["AValue", "AllValue", "BValue", "Order", "Refund"],
    ["o.avsc", "r.avsc"],
  ],
  [
    "and so is what a field named for a payload holds",
    { "a.avsc": record("Batch", { events: { type: "array", items: "Money" } }), "m.avsc": MONEY },
    ["Batch", "Money"],
    ["m.avsc"],
  ],
  [
    "of types that name each other, the first is the protocol",
    { "a.avsc": record("A", { b: ["null", "B"] }), "b.avsc": record("B", { a: ["null", "A"] }) },
    ["A"],
    ["a.avsc", "b.avsc"],
  ],
  [
    "namespaces tell namesakes apart",
    { "1.avsc": record("shop.Event", FIRST), "2.avsc": record("bank.Event", FIRST) },
    ["BankEvent", "ShopEvent"],
    [],
  ],
  [
    "a repeated file counts once, and a type with no name takes its file's",
    { "a.avsc": MONEY, "b/a.avsc": MONEY, "order-key.avsc": '"string"' },
    ["Money", "OrderKey"],
    [],
  ],
])("%s", (_title, files, protocols, shared) => {
  const app = loose(files);
  symlinkSync(app.path("in"), app.path("in/loop"));
  adoptIn(app);
  app.lockAll();
  const loaded = app.load();
  expect(loaded.protocols.map(({ name }) => name)).toEqual(protocols);
  expect(loaded.sharedFiles).toEqual(shared.map((name) => app.path(`protocols/${name}`)));
  expect(app.check()).toEqual([]);
});

test("reports every invalid file where it lies, and adopts none", () => {
  const app = loose({ "a.avsc": "{", "b.avsc": record("B", { id: "Nowhere" }), "c.avsc": MONEY });
  expect(adoptIn(app).findings.map(({ file }) => file)).toEqual(["in/a.avsc", "in/b.avsc"]);
  expect(app.load().protocols).toEqual([]);
});

test("does not guess the order of two versions, nor replace a protocol", () => {
  const versions = loose({ "old.avsc": record("A", FIRST), "new.avsc": record("A", SAFE) });
  expect(() => adoptIn(versions)).toThrow("in/new.avsc and in/old.avsc define A differently");
  const taken = tree({ ...history("Money", FIRST), "in/m.avsc": MONEY });
  expect(() => adoptIn(taken)).toThrow("that name is taken");
});

test("init says what gets no codec, what it leaves out, and that the originals go unchecked", () => {
  const order = record("Order", { total: "Money" });
  const app = loose({ "orders-value.avsc": order, "retries-value.avsc": order, "money.avsc": MONEY });
  const { stdout } = app.run("init", "--from", "in");
  expect(stdout).toContain("Left out in/retries-value.avsc, which means the same as in/orders-value.avsc.");
  expect(stdout).toContain("The originals in in are not checked");
  expect(app.load().config.settings).toEqual({ Order: { subjects: ["orders-value", "retries-value"] } });
  const command = /no codec of their own: Money\. .*avrolve (.*)/.exec(stdout)[1];
  expect(app.run(...command.split(" ")).status).toBe(0);
  expect(app.load().protocols.map(({ name }) => name)).toEqual(["Money", "Order"]);
  app.run("promote", "Money");
  app.write({ "protocols/money.avsc": record("Money", { cents: "string" }) });
  expect(app.check().map(({ protocol, rule }) => `${protocol} ${rule}`)).toEqual([
    "Money type-mismatch",
    "Order type-mismatch",
  ]);
});
