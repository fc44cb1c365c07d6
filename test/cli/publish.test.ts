import { existsSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { digestOf, lockOf, printLock } from "../../src/tree/lock/lock.js";
import { stub } from "../registry/client/stub.js";
import { startRegistry } from "../registry/support.js";
import { proxyTo } from "../registry/sync/proxy.js";
import { fill, order, registry, SUBJECT, treeOf, versions } from "../registry/sync/support.js";
import { project, runInBackground as run } from "../support/project.js";

test("an adopted history with a break is refused whole, and then published as the message says", async () => {
  const { url, client } = await registry();
  const place = project({ ...versions([order("a"), order("b!")]), "avrolve.json": { registry: url } });
  const locked = treeOf(place).protocols[0].versions.map(({ version, schema }) => ["Order", version, digestOf(schema)]);
  place.write({ "avrolve.lock": printLock(lockOf(locked)) });
  const dry = await run(place, ["publish", "--dry-run"]);
  expect(dry).toMatchObject({
    status: 1,
    stdout: 'Would register Order v1 under "shop.Order".\nThe registry would refuse Order v2 under "shop.Order".\n',
  });
  expect(dry.stderr).toContain("avrolve publish Order --with-breaks");
  const gate = await run(place, ["check", "--registry", "--format", "github"]);
  expect(gate).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/::error file=protocols\/Order\/v2\/Order.avsc,line=6.*registry-would-refuse/),
  });
  expect((await run(place, ["publish"])).status).toBe(1);
  expect(await client.subjects()).toEqual([]);

  expect((await run(place, ["publish", "--with-breaks"])).stdout).toContain(`Published 2 versions to ${url}.`);
  expect(await run(place, ["publish"])).toEqual({ status: 0, stdout: `${url} is up to date.\n`, stderr: "" });
});

test("a run that stops half-way says what it did", async () => {
  const { url } = await registry();
  const rules = { "registry-would-refuse": "off" };
  const place = project({ ...versions([order("a"), order("b!")]), "avrolve.json": { compatibility: "NONE", rules } });
  expect(await run(place, ["publish"], { AVROLVE_REGISTRY_URL: url })).toEqual({
    status: 1,
    stdout: 'Registered Order v1 under "shop.Order", with the id 1.\n',
    stderr: expect.stringContaining("Stopped after 1 of 2 changes."),
  });
});

test("a refusal advises --with-breaks only where that could help", async () => {
  const [source, place] = [await registry(), project()];
  await source.register("a", "int");
  await run(place, ["pull", "--registry", source.url]);
  for (const flags of [[], ["--with-breaks"], ["--keep-ids"]]) {
    const { url } = await proxyTo(await registry(), ({ method, path }, forward) =>
      method === "POST" && path.endsWith("/versions") ? [409, { error_code: 409, message: "No." }] : forward(),
    );
    const { status, stderr } = await run(place, ["publish", "--registry", url, ...flags]);
    expect([status, stderr]).toEqual([1, expect.stringContaining("Stopped after")]);
    expect(stderr.includes("--with-breaks")).toBe(flags.length === 0);
  }
});

test("the steps of docs/from-confluent.md move a registry, and move it back", async () => {
  const [old, fresh, place] = [await registry(), await registry(), project()];
  const move = async (from, to) => {
    const pulled = await run(place, ["pull", "--registry", from.url]);
    expect(await run(place, ["publish", "--keep-ids", "--registry", to.url])).toMatchObject({ status: 0, stderr: "" });
    expect(await to.snapshot()).toEqual(await from.snapshot());
    return pulled.stdout;
  };
  await fill(old);
  expect(await move(old, fresh)).toContain('Wrote OrdersValue v1, v3 from "orders-value".');
  await old.register("late", "long");
  const purged = await old.register("purged", "double");
  for (const permanent of [false, true]) await old.client.deleteSubject("purged", { permanent });
  await old.client.setMode("READONLY");
  await move(old, fresh);
  expect(await fresh.register("orders-value", order("c"))).toBe(purged + 1);

  await fresh.client.setMode("READONLY");
  await old.client.setMode("READWRITE");
  await move(fresh, old);
  expect(await old.register("next", "float")).toBe(purged + 2);
});

test("pull says what a copy would lack, and keeps the ids of it", async () => {
  const ruleSet = { domainRules: [{ name: "hide", type: "ENCRYPT" }] };
  const answers = {
    "/subjects": ["a", "p"],
    "/subjects/a/versions/1": { subject: "a", version: 1, id: 1, schema: '"int"', ruleSet },
    "/subjects/p/versions/1": { subject: "p", version: 1, id: 2, schema: "message P {}", schemaType: "PROTOBUF" },
  };
  const { url } = await stub(({ url }) => [200, answers[url.split("?")[0]] ?? (url.includes("versions") ? [1] : {})]);
  const place = project();
  const { stderr } = await run(place, ["pull", "--registry", url]);
  expect(stderr).toMatch(/metadata or rules of 1 version of "a".*\n.*"p": PROTOBUF is not Avro/);
  expect(JSON.parse(place.read("avrolve.registry.json"))).toMatchObject({
    contexts: [{ name: ".", highestId: 2 }],
    subjects: [{ name: "a" }],
    leftBehind: [{ subject: "p", id: 2, cause: "PROTOBUF" }],
  });
});

test.each([
  ["publish Ordr", 'Did you mean "Order"?'],
  ["pull shop.Ordr", 'Did you mean "shop.Order"?'],
  ["pull Order", 'The protocol Order has the subject "shop.Order".'],
])("%s gets a suggestion", async (args, advice) => {
  const { url, register } = await registry();
  await register(SUBJECT, order("a"));
  const result = await run(project(versions([order("a")])), [...args.split(" "), "--registry", url]);
  expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining(advice) });
});

test("pull changes nothing where the user's own version is in the way", async () => {
  const { url, register } = await registry();
  await register("keys", "long");
  await register(SUBJECT, order("theirs"));
  const place = project(versions([order("mine")]));
  expect(await run(place, ["pull", "--registry", url])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("belongs at Order v1"),
  });
  expect(["protocols/Keys", "avrolve.json", "avrolve.registry.json"].map(place.path).filter(existsSync)).toEqual([]);
});

test("no message repeats a secret", async () => {
  const { url } = await startRegistry({ users: [{ name: "ci", role: "write", secret: "the-right-secret" }] });
  const wrong = url.replace("//", "//ci:hunter2@");
  const refused = await run(project(versions([order("a")])), ["check", "--registry", wrong]);
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining("Check the credentials.") });
  expect(JSON.stringify(refused)).not.toContain("hunter2");
  expect(() => treeOf(project({ "avrolve.json": { registry: wrong } }))).toThrow(/^(?!.*hunter2).*without credentials/);
});
