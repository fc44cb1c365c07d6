import { beforeAll, expect, test } from "@jest/globals";
import { checkAgainstRegistry, readPlans } from "../../../src/registry/sync/publish/compare.js";
import { publish } from "../../../src/registry/sync/publish/publish.js";
import { project } from "../../support/project.js";
import { order, registry, session, treeOf, versions } from "./support.js";

let server;
let count = 0;
beforeAll(async () => {
  server = await registry();
});

/** A tree and a subject of its own, which holds `live`. */
async function setUp(local, live = [], { level, first, config } = {}) {
  const { client, register } = server;
  const subject = `orders-${++count}`;
  await client.setConfig({ compatibility: "NONE" }, subject);
  for (const schema of live) await register(subject, schema);
  await (level ? client.setConfig({ compatibility: level }, subject) : client.deleteConfig(subject));
  const settings = { Order: { subjects: [subject] } };
  const place = project({ ...versions(local, first), "avrolve.json": { settings, ...config } });
  const plan = async () => (await readPlans(client, treeOf(place), {}))[0];
  return {
    subject,
    place,
    plan,
    pending: async () => (await plan()).pending.map(({ version }) => version),
    findings: () => checkAgainstRegistry(client, treeOf(place)),
    rules: async () =>
      (await checkAgainstRegistry(client, treeOf(place))).map(({ rule, version }) => `${rule} v${version}`),
  };
}

const [A, B, C] = [order("a"), order("a", "b"), order("a", "b", "c")];
const documented = (schema) => ({ ...schema, doc: "Reworded." });

test.each([
  ["an empty subject", [A, B], [], [1, 2], []],
  ["a subject that is behind", [A, B, C], [A], [2, 3], []],
  ["edited docs", [documented(A), documented(B)], [A, B], [], []],
  ["a new version that changes only docs", [A, documented(A)], [A], [2], []],
  ["a version that repeats another", [A, B, A], [], [1, 2], []],
  ["a live twin with other docs", [A, B], [A, documented(A)], [2], []],
  ["a subject that starts late", [A, B, C], [B], [3], ["registry-version-skipped v1"]],
  ["a subject that is ahead", [A], [A, B], [], ["registry-version-unknown v2"]],
  ["a subject that is ahead of a repeat", [A, A], [A, B], [], ["registry-version-unknown v3"]],
  ["another schema in a version's place", [A, C], [A, B], [2], ["registry-version-differs v2"]],
  ["a break", [A, order("a", "b!")], [A], [2], ["registry-would-refuse v2"]],
])("%s", async (_name, local, live, pending, rules) => {
  const sync = await setUp(local, live);
  expect(await sync.pending()).toEqual(pending);
  expect(await sync.rules()).toEqual(rules);
});

test("a history may start anywhere", async () => {
  expect(await (await setUp([A, B], [A, B, C], { first: 0 })).rules()).toEqual(["registry-version-unknown v2"]);
});

test("a staged version is checked, and never published", async () => {
  const config = { versionOverrides: { Order: 1 } };
  const broken = await setUp([A, order("a", "b!")], [], { config });
  expect(await broken.pending()).toEqual([1]);
  expect(await broken.findings()).toMatchObject([
    { rule: "registry-would-refuse", severity: "error", path: "b", file: "protocols/Order/v2/Order.avsc", line: 11 },
  ]);
  expect(await (await setUp([A, B], [A, B], { config })).rules()).toEqual(["registry-version-staged v2"]);
});

test.each(["NONE", "BACKWARD", "BACKWARD_TRANSITIVE", "FORWARD", "FORWARD_TRANSITIVE", "FULL", "FULL_TRANSITIVE"])(
  "the forecast under %s is the registry's verdict",
  async (level) => {
    const live = [order("a!"), order("b!"), order("b!", "c")];
    const sync = await setUp(live, live, { level });
    for (const next of [order("b!", "d"), order("d"), order("a!", "b!"), order("a!", "b"), order("b!", "d!")]) {
      sync.place.write(versions([next], 4));
      const { compatible } = await server.client.compatibility(sync.subject, JSON.stringify(next));
      expect((await sync.findings()).length === 0).toBe(compatible);
    }
  },
);

test("a deleted version stays deleted, unless the whole subject is", async () => {
  const sync = await setUp([A, B], [A, B]);
  await server.client.deleteVersion(sync.subject, 2);
  expect([await sync.pending(), await sync.rules()]).toEqual([[], ["registry-version-skipped v2"]]);
  await server.client.deleteSubject(sync.subject);
  expect(await sync.pending()).toEqual([1, 2]);
});

test.each([undefined, "FULL"])("publishing with breaks puts the level %s back", async (level) => {
  const { client } = server;
  const sync = await setUp([A, order("b!"), order("b!", "c")], [], { level });
  await expect(publish(session(client), [await sync.plan()])).rejects.toMatchObject({ status: 409 });
  await publish(session(client), [await sync.plan()], { withBreaks: true });
  expect(await client.versions(sync.subject)).toEqual([1, 2, 3]);
  expect((await client.config(sync.subject)).compatibility).toBe(level);
});

test("a break is registered under the rest of the config that its subject inherits, and through an alias", async () => {
  const { client } = await registry();
  const inherited = { compatibility: "FULL", overrideMetadata: { properties: { team: "a" } } };
  await client.setConfig(inherited);
  await client.setConfig({ alias: "real" }, "shop.Order");
  const plans = await readPlans(client, treeOf(project(versions([A, order("b!")]))), {});
  await publish(session(client), plans, { withBreaks: true });
  expect(await client.version("real")).toMatchObject({ version: 2, metadata: inherited.overrideMetadata });
  expect(await client.scopesWithSettings()).toEqual([":.:", "shop.Order"]);
});

test("the forecast heeds a compatibility group", async () => {
  const { client, register } = await registry();
  await client.setConfig({ compatibility: "BACKWARD_TRANSITIVE", compatibilityGroup: "major" });
  const history = [A, order("b!"), order("b!", "c")];
  for (const major of [0, 1]) await register("shop.Order", history[major], [], { properties: { major: `${major}` } });
  const tree = treeOf(project(versions(history)));
  expect(await checkAgainstRegistry(client, tree)).toEqual([]);
  await publish(session(client), await readPlans(client, tree, {}));
  expect(await client.versions("shop.Order")).toEqual([1, 2, 3]);
});

test("a waiver of a registry's rule counts", async () => {
  const waivers = [{ protocol: "Order", version: 2, rule: "registry-version-unknown", path: "", reason: "A test." }];
  expect(await (await setUp([A], [A, B], { config: { waivers } })).findings()).toMatchObject([{ severity: "note" }]);
});

test("two protocols cannot share a subject", async () => {
  const place = project({ ...versions([A]), "protocols/Other/v1/Other.avsc": B });
  await expect(readPlans(server.client, treeOf(place), {})).rejects.toThrow(
    'Order and Other both map to the subject "shop.Order"',
  );
});

test("a version's own subject takes that version alone, also where it repeats another", async () => {
  const { client } = await registry();
  const config = { "avrolve.json": { settings: { Order: { subjects: ["o"], versionSubjects: true } } } };
  const tree = treeOf(project({ ...versions([A, A, B], 4), ...config }));
  for (const plan of await readPlans(client, tree, {})) await publish(session(client), [plan]);
  const idOf = async (subject) => [subject, (await client.version(subject)).id];
  const ids = Object.fromEntries(await Promise.all((await client.subjects()).map(idOf)));
  expect(ids).toEqual({ o: 2, "o@v4": 1, "o@v5": 1, "o@v6": 2 });
  expect((await readPlans(client, tree, {})).flatMap(({ pending }) => pending)).toEqual([]);
  expect(await checkAgainstRegistry(client, tree)).toEqual([]);

  const rival = treeOf(project({ ...versions([A, B], 4), ...config }));
  expect(await checkAgainstRegistry(client, rival)).toMatchObject([{ rule: "registry-version-differs", version: 5 }]);
});
