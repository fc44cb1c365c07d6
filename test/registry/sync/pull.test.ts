import { expect, test } from "@jest/globals";
import { planGeneration } from "../../../codegen/index.js";
import { checkAgainstRegistry, readPlans } from "../../../src/registry/sync/publish/compare.js";
import { planFor } from "../../../src/registry/sync/publish/plan.js";
import { readRecord } from "../../../src/registry/sync/record.js";
import { checkTree } from "../../../src/tree/check/check.js";
import { project } from "../../support/project.js";
import { fill, order, pullInto, registry, snapshotOf, SUBJECT, treeOf, versions } from "./support.js";

const outline = (place) =>
  treeOf(place).protocols.map(({ name, versions }) => `${name} ${versions.map((one) => one.version)}`);

async function expectSettled(place, server, rules = []) {
  const tree = treeOf(place);
  const findings = [...checkTree(tree), ...(await checkAgainstRegistry(server.client, tree))];
  expect(findings.filter(({ severity }) => severity !== "note").map(({ rule }) => rule)).toEqual(rules);
  expect(planGeneration(tree).write.size).toBeGreaterThan(tree.protocols.length);
  expect((await readPlans(server.client, tree, {})).flatMap(({ pending }) => pending)).toEqual([]);
  expect(await pullInto(place, server)).toMatchObject({ added: [], conflicts: [] });
}

test("a pulled tree passes the checks, and has nothing to publish", async () => {
  const [server, place] = [await registry(), project()];
  await fill(server);
  await pullInto(place, server);
  expect(outline(place)).toEqual(["Copy 1", "Money 1", "OrdersValue 1,3"]);
  expect(treeOf(place).protocols.map(({ level }) => level)).toEqual(["FORWARD", "FORWARD", "NONE"]);
  expect(readRecord(treeOf(place))).toEqual(await server.snapshot());
  expect(readRecord(treeOf(place)).contexts.get(".").highestId).toBe(6);
  await expectSettled(place, server);

  await server.register("orders-value", order("z"));
  expect((await pullInto(place, server)).added).toEqual([
    { subject: "orders-value", protocol: "OrdersValue", versions: [4] },
  ]);
  await expectSettled(place, server);
});

test("any subject's name and any type make a protocol", async () => {
  const [server, place] = [await registry(), project()];
  const names = [
    "../up",
    "9 lives",
    "Orders",
    "__proto__",
    "a/b",
    "con",
    "constructor",
    "index",
    "orders",
    "x".repeat(200),
    "注文",
  ];
  const types = ["string", ["null", "long"], { type: "map", values: "int" }, order("a")];
  for (const [index, name] of names.entries()) await server.register(name, types[index % types.length]);
  await server.register(SUBJECT, order("a"));
  await pullInto(place, server);
  expect(
    treeOf(place)
      .protocols.map(({ name }) => name)
      .sort(),
  ).toEqual(
    [
      "Up",
      "_9Lives",
      "Orders",
      "Proto",
      "AB",
      "ConProtocol",
      "Constructor",
      "IndexProtocol",
      "Orders_2",
      `X${"x".repeat(63)}`,
      "Subject",
      "Order",
    ].sort(),
  );
  await expectSettled(place, server);
});

const version = (number, schema) => ({ version: number, id: number, schema: JSON.stringify(schema) });
const holding = (...schemas) => {
  const versions = schemas.map((schema, index) => version(index + 1, schema));
  const snapshot = () => snapshotOf("old", versions, { compatibility: "NONE", highestId: versions.length });
  return { snapshot, surveyed: () => ({ context: ".", snapshot: snapshot(), covers: () => true, unread: [] }) };
};

test("invalid names and defaults come as they are, and what has no meaning is only recorded", async () => {
  const flawed = { ...order(), name: "an-order", fields: [{ name: "a", type: "string", default: null }] };
  const [server, place] = [holding({ ...order(), fields: [{ name: "a", type: "Missing" }] }, flawed), project()];
  expect((await pullInto(place, server)).omissions).toEqual([expect.stringMatching(/Version 1 .* only recorded/)]);
  expect(JSON.parse(place.read("protocols/Old/v2/Old.avsc"))).toEqual(flawed);
  expect(readRecord(treeOf(place))).toEqual(server.snapshot());
});

test("a version that was once pulled without its default in quotes is still that version", async () => {
  const ratio = (more) => ({ ...order(), fields: [{ name: "ratio", type: "double", ...more }] });
  const place = project();
  await pullInto(place, holding(ratio({})));
  place.write({ "avrolve.registry.json": '{"recordVersion": 1, "compatibility": "NONE", "subjects": []}' });
  expect(await pullInto(place, holding(ratio({ default: "1.5" })))).toEqual({
    added: [],
    omissions: [],
    notices: [],
    conflicts: [],
  });
  const plan = planFor(
    { protocol: treeOf(place).protocols[0], subject: "old" },
    holding(ratio({ default: "1.5" })).snapshot(),
  );
  expect(plan).toMatchObject({ pairings: [{ state: "paired" }], pending: [] });
});

test("a protocol keeps its own files, numbering and config", async () => {
  const server = await registry();
  for (const schema of [order("a"), order("a", "b")]) await server.register(SUBJECT, schema);
  await server.register("keys", "long");
  const mine = `// Mine.\n${JSON.stringify({ ...order("a"), doc: "Edited." })}`;
  const place = project({ ...versions([mine], 7), "avrolve.json": '{\r\n  // Kept.\r\n  "longs": "number"\r\n}\r\n' });
  await pullInto(place, server);
  expect(outline(place)).toEqual(["Keys 1", "Order 7,8"]);
  expect(place.read("protocols/Order/v7/Order.avsc")).toBe(mine);
  expect(place.read("avrolve.json")).toMatch(/^\{\r\n {2}\/\/ Kept\.\r\n[^]*\r\n {4}"Keys": /);
});

test.each(["a", "b"])("another registry does not replace the recorded ids with those of %s", async (name) => {
  const [first, second, place] = [await registry(), await registry(), project()];
  await first.register("a", "int");
  await second.register(name, "long");
  await pullInto(place, first);
  expect((await pullInto(place, second)).conflicts).toEqual([expect.stringContaining('the id 1 belonged to "a"')]);
});

test.each([
  ['{"recordVersion": 3}', "Upgrade avrolve"],
  ["null", "is damaged"],
  ["<<<<<<< HEAD", "is not JSON"],
  ['{"recordVersion": 1, "compatibility": "FULL", "subjects": [{"name": "a", "versions": [{}]}]}', "is damaged"],
])("the record %s is refused", (text, message) => {
  expect(() => readRecord(treeOf(project({ "avrolve.registry.json": text })))).toThrow(message);
});
