import { cpSync, readdirSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { registry } from "../registry/sync/support.js";
import { CORPUS, describeCorpus } from "../support/corpus.js";
import { load, typeErrors } from "../support/generated.js";
import { project, runInBackground } from "../support/project.js";
import { enumOf, record, withDefault } from "../support/schemas.js";
import { address, brief, history, NOTE, order } from "../tree/sources/support.js";

const ORDER = "schemas/order.avsc";
const CONFIG = { "avrolve.json": { sources: ["schemas"] } };
const SHOP = { [ORDER]: order({ to: "Address" }), "schemas/address.avsc": address() };
const says = (text) => expect.stringContaining(text);
const generatedBy = (app) => load(app.path("src/generated/index.ts"));
const statusOf = (repo) => JSON.parse(repo.avrolve("status", "--format", "json")).protocols;

describe("sources", () => {
  test("a type that no other uses is a protocol, and so is one that the config names", () => {
    const nested = { "schemas/log.avsc": record("Log", { entry: record("Entry", { n: "int" }) }) };
    const app = project({ ...SHOP, ...nested, "schemas/wip/draft.avsc": "{" });
    expect(app.run("init", "--sources", "schemas")).toMatchObject({
      status: 0,
      stdout: says("schemas/wip/draft.avsc"),
    });
    expect(readdirSync(app.folder).sort()).toEqual(["avrolve.json", "schemas"]);
    expect(app.run("generate")).toMatchObject({ status: 1, stderr: says('"exclude"') });

    const exportsWith = (more) => {
      app.write({ "avrolve.json": { sources: ["schemas/**/*.avsc"], exclude: ["**/wip"], ...more } });
      expect(app.run("generate")).toMatchObject({ status: 0, stderr: "" });
      return Object.keys(generatedBy(app)).sort();
    };
    expect(exportsWith({})).toEqual(["Log", "Order"]);
    expect(exportsWith({ messages: ["shop.Address", "Entry"] })).toEqual(["Address", "Entry", "Log", "Order"]);
    app.write({ "avrolve.json": { sources: ["schemas/*.avsc"], messages: ["Adress"] } });
    expect(app.run("generate")).toMatchObject({ status: 2, stderr: says('Did you mean "Address"?') });
  });

  test("namesakes get names of their own, and a repeated file counts once", () => {
    const app = project({
      ...CONFIG,
      "schemas/1.avsc": record("shop.Event", {}),
      "schemas/2.avsc": record("bank.Event", {}),
      "schemas/orders-value.avsc": order(),
      "schemas/retries-value.avsc": order(),
      "schemas/first.avsc": record("Row", { a: "int" }),
      "schemas/second.avsc": record("Row", { b: "int" }),
    });
    app.run("generate");
    expect(Object.keys(generatedBy(app)).sort()).toEqual(["BankEvent", "First", "Order", "Second", "ShopEvent"]);
  });

  test("what needs version numbers is refused until the protocol has them", () => {
    const repo = history({ ...SHOP, "avrolve.json": { sources: ["schemas"], settings: { Order: { magicByte: 7 } } } });
    expect(repo.run("generate")).toMatchObject({ status: 1, stderr: says("avrolve promote Order") });
    expect(repo.run("pin", "Order", "1")).toMatchObject({ status: 2, stderr: says("no version to pin") });
    expect(repo.run("bump", "Order")).toMatchObject({ status: 2, stderr: says(`Edit ${ORDER}`) });
    repo.avrolve("promote", "Order");
    expect(generatedBy(repo).Order.serialize({ id: "", to: { street: "" } })).toEqual(Uint8Array.of(7, 1, 0, 0));
  });

  test("verify and report take the earlier versions from git", () => {
    const repo = history({ ...CONFIG, [ORDER]: order() }, { [ORDER]: order({ total: "long" }) });
    expect(repo.avrolve("verify")).toMatch(/ok +Order: 2 versions[^]*inherited: v2, total/);
    repo.edit({ [ORDER]: order({ total: "long", more: "int" }) });
    expect(repo.run("verify")).toMatchObject({ status: 1, stdout: says("Order.more has no default") });
    expect(repo.avrolve("report")).toContain("Failed with 1 error");
    repo.commit();
    expect([repo.run("verify").status, repo.run("verify", "--base", "main").status]).toEqual([0, 1]);
  });
});

describe("version folders beside sources", () => {
  const STATES = [
    { "old/order.avsc": order({ to: "Address" }), "old/address.avsc": address() },
    { "old/address.avsc": address({ zip: NOTE }) },
    { "old/order.avsc": null, "old/address.avsc": null, ...SHOP, "schemas/address.avsc": address({ zip: NOTE }) },
    { [ORDER]: order({ to: "Address" }, { doc: "Only a doc." }) },
    { [ORDER]: order({ to: "Address", note: NOTE }) },
  ];
  const kept = () => {
    const repo = history(...STATES);
    repo.avrolve("init", "--sources", "schemas", "--history");
    return repo;
  };
  const next = (fields) => ({ [ORDER]: order({ to: "Address", note: NOTE, ...fields }) });

  test("init --history builds one for each meaning, and generated code reads them all", () => {
    const repo = kept();
    expect(statusOf(repo)).toMatchObject([{ name: "Order", current: 3, locked: [1, 2, 3], staged: [] }]);
    expect(repo.report("--base", "main")).toMatchObject({ status: 0, findings: [] });
    repo.avrolve("generate");
    expect(generatedBy(repo).Order.decode(Uint8Array.of(0, 0), 1)).toEqual({
      id: "",
      to: { street: "", zip: "" },
      note: "",
    });
  });

  test("an edited source is staged, and freeze and promote take its snapshot", () => {
    const repo = kept();
    repo.commit();
    repo.git("branch", "--force", "main");
    repo.edit(next({ total: "long" }));
    expect(statusOf(repo)).toMatchObject([{ current: 3, staged: [4] }]);
    expect(repo.report().findings).toMatchObject([{ severity: "error", file: ORDER, version: 4 }]);
    expect(repo.report("--base", "main").findings).toHaveLength(1);
    expect(repo.run("freeze", "Order").status).toBe(1);

    repo.edit(next({ total: withDefault("long", 0) }));
    repo.avrolve("freeze", "Order");
    expect(statusOf(repo)).toMatchObject([{ current: 3, locked: [1, 2, 3, 4], staged: [] }]);
    expect(repo.report("--base", "main")).toMatchObject({ status: 0, findings: [] });
    repo.avrolve("unlock", "Order");
    expect([repo.has("protocols/Order/v4"), statusOf(repo)[0].staged]).toEqual([false, [4]]);
    repo.avrolve("promote", "Order");
    expect(statusOf(repo)).toMatchObject([{ current: 4, pinned: false, staged: [] }]);
    expect(repo.avrolve("generate", "--check")).toContain("up to date");
  });

  test("a break in a shared source is one finding, and stops the release", () => {
    const repo = kept();
    repo.commit();
    repo.git("branch", "--force", "main");
    repo.edit({ "schemas/address.avsc": address({ zip: NOTE, floor: "int" }) });
    for (const args of [[], ["--base", "main"]]) {
      expect(brief(repo.report(...args).findings)).toEqual(["error field-without-default Address floor"]);
    }
    expect(repo.run("promote", "Order").status).toBe(1);
  });

  test("a record renamed in place still continues its folders", () => {
    const repo = kept();
    repo.edit({ [ORDER]: order({ to: "Address", note: NOTE }, { name: "Purchase" }) });
    expect(brief(repo.report().findings)).toEqual(["error name-mismatch Order"]);
  });

  test("a subject's file that takes another protocol's type is still a break", () => {
    const [a, b] = [record("A", { a: "string" }), record("B", { b: "int" })];
    const repo = history({ ...CONFIG, "schemas/a-value.avsc": a, "schemas/b-value.avsc": b });
    repo.avrolve("init", "--history");
    repo.commit();
    repo.git("branch", "--force", "main");
    repo.edit({ "schemas/a-value.avsc": b, "schemas/b-value.avsc": a });
    expect(brief(repo.report("--base", "main").findings)).toEqual(
      expect.arrayContaining(["error name-mismatch A", "error name-mismatch B"]),
    );
  });

  test("one protocol's folders leave its namesake's name alone", () => {
    const events = { "schemas/a.avsc": record("shop.Event", {}), "schemas/b.avsc": record("bank.Event", {}) };
    const repo = history({ ...CONFIG, ...events });
    repo.avrolve("promote", "ShopEvent");
    expect(statusOf(repo).map(({ name }) => name)).toEqual(["BankEvent", "ShopEvent"]);
  });

  test("folders that start without the past do not end the comparison with it", () => {
    const repo = history({ ...CONFIG, [ORDER]: order({ n: withDefault("int", 0) }) }, { [ORDER]: order() });
    repo.avrolve("promote", "Order");
    repo.commit();
    repo.git("branch", "--force", "main");
    repo.edit({ [ORDER]: order({ note: NOTE }) });
    expect(repo.report("--base", "main")).toMatchObject({ status: 0, findings: [] });
    repo.edit({ [ORDER]: order({ n: NOTE }) });
    expect(brief(repo.report("--base", "main").findings)).toContain("error type-mismatch Order n");
  });

  test("a branch that takes the sources out of the config is reported", () => {
    const repo = kept();
    repo.commit();
    repo.git("branch", "--force", "main");
    repo.edit({ "avrolve.json": {} });
    expect(brief(repo.report("--base", "main").findings)).toEqual(["warning type-removed"]);
  });

  test("locking a break on the branch that starts the folders does not make it history", () => {
    const repo = history({ ...CONFIG, [ORDER]: order() });
    repo.commit({ [ORDER]: order({ total: "long" }) });
    repo.avrolve("init", "--history");
    expect(repo.report().status).toBe(0);
    expect(brief(repo.report("--base", "main").findings)).toEqual(["error field-without-default Order total"]);
  });

  test("two branches that each freeze are brought together by renumber", () => {
    const repo = kept();
    repo.commit();
    repo.git("branch", "--force", "main");
    repo.edit(next({ mine: NOTE }));
    repo.avrolve("freeze", "Order");
    repo.commit();
    repo.git("switch", "main");
    repo.edit({ "schemas/address.avsc": address({ zip: NOTE, theirs: NOTE }) });
    repo.avrolve("freeze", "Order");
    repo.commit();
    repo.git("switch", "feature");
    expect(brief(repo.report("--base", "main").findings)).toEqual(["error version-collision Order"]);
    repo.tries("merge", "main");
    repo.avrolve("renumber", "--base", "main");
    repo.avrolve("freeze", "Order");
    expect(repo.read("protocols/Order/v5/Order.avsc")).toMatch(/theirs[^]*mine/);
    expect(repo.report("--base", "main").status).toBe(0);
  });

  /** Each branch appends a field to the one source, and freezes it. */
  function colliding(file, contentOf) {
    const repo = history({ [file]: contentOf([]) });
    repo.avrolve("init", "--sources", "schemas", "--history");
    repo.commit();
    repo.git("branch", "--force", "main");
    for (const [branch, field] of [
      ["main", "theirs"],
      ["feature", "mine"],
    ]) {
      repo.git("switch", branch);
      repo.edit({ [file]: contentOf([field]) });
      repo.avrolve("freeze", "Order");
      repo.commit();
    }
    return repo;
  }

  test.each([true, false])("renumber resolves a conflict in a source (also run before the merge: %s)", (isEarly) => {
    const repo = colliding(ORDER, (names) => order(Object.fromEntries(names.map((name) => [name, NOTE]))));
    if (isEarly) {
      expect(repo.avrolve("renumber", "--base", "main")).toContain(`It follows ${ORDER}`);
      repo.commit();
    }
    expect(repo.tries("merge", "main")).toBe(false);
    repo.avrolve("renumber", "--base", "main");
    repo.avrolve("freeze", "Order");
    for (const file of [ORDER, "protocols/Order/v3/Order.avsc"]) expect(repo.read(file)).toMatch(/theirs[^]*mine/);
    expect(repo.report("--base", "main").status).toBe(0);
  });

  test("renumber asks for a conflict in IDL to be resolved by hand", () => {
    const file = "schemas/order.avdl";
    const idl = (names) => `record Order {\n  string id;\n${names.map((name) => `  int ${name} = 0;\n`).join("")}}\n`;
    const repo = colliding(file, idl);
    repo.tries("merge", "main");
    expect(repo.run("renumber", "--base", "main")).toMatchObject({ status: 2, stderr: says("Resolve it by hand") });
    repo.write({ [file]: idl(["theirs", "mine"]) });
    repo.avrolve("renumber", "--base", "main");
    repo.avrolve("freeze", "Order");
    expect(repo.read("protocols/Order/v3/Order.avsc")).toMatch(/theirs[^]*mine/);
  });
});

describe("a registry", () => {
  const run = (app, ...args) => runInBackground(app, args);

  test("takes each edit of a source as the next version, under the file's subject", async () => {
    const { url, client, register } = await registry();
    await register("orders-value", order({ old: NOTE }));
    const app = project({
      ...CONFIG,
      "schemas/orders-value.avsc": order(),
      "schemas/kind.avsc": enumOf("shop.Kind", ["A"]),
    });
    expect(await run(app, "check", "--registry", url)).toMatchObject({ status: 0 });
    expect(await run(app, "publish", "--registry", url)).toMatchObject({
      status: 0,
      stdout: says("Published 2 versions"),
    });
    expect(await client.subjects()).toEqual(["orders-value", "shop.Kind"]);
    expect(await run(app, "publish", "--registry", url)).toMatchObject({ stdout: says("up to date") });

    app.write({ "schemas/orders-value.avsc": order({ total: "long" }) });
    const refused = await run(app, "check", "schemas", "--registry", url, "--format", "json");
    expect(brief(JSON.parse(refused.stdout).findings)).toEqual(["error registry-would-refuse Order total"]);
    expect((await run(app, "publish", "--registry", url)).status).toBe(1);
    expect(await client.versions("orders-value")).toEqual([1, 2]);
  });

  test("is pulled into version folders for the source that has its type", async () => {
    const { url, register } = await registry();
    await register("orders-value", order({ old: NOTE }));
    await register("orders-value", order());
    const repo = history({ ...CONFIG, [ORDER]: order({ note: NOTE }) });
    expect((await run(repo, "pull", "--registry", url)).status).toBe(0);
    expect(statusOf(repo)).toMatchObject([{ name: "Order", current: 2, locked: [1, 2], staged: [3], source: ORDER }]);
    expect((await run(repo, "check", "--registry", url, "--base", "main")).status).toBe(0);
  });

  test("gets a frozen version only once it is promoted", async () => {
    const { url, client } = await registry();
    const app = project({ "protocols/Order/v1/Order.avsc": order() });
    app.run("init");
    app.run("bump", "Order");
    app.write({ "protocols/Order/v2/Order.avsc": order({ note: NOTE }) });
    app.run("freeze", "Order");
    expect(await run(app, "publish", "--registry", url)).toMatchObject({ status: 0, stdout: says("Left Order v2") });
    expect(await client.versions("shop.Order")).toEqual([1]);
    expect((await run(app, "check", "--registry", url)).status).toBe(0);
    app.run("promote", "Order");
    await run(app, "publish", "--registry", url);
    expect(await client.versions("shop.Order")).toEqual([1, 2]);

    app.run("pin", "Order", "1");
    const pinned = await run(app, "publish", "--registry", url);
    expect(pinned).toMatchObject({ status: 0, stderr: says("registry-latest-differs") });
    expect(pinned.stdout).not.toContain("Left");
  });

  test("gets nothing while it would refuse an odd name", async () => {
    const { url, client } = await registry();
    const app = project({ ...CONFIG, [ORDER]: order(), "schemas/row.avsc": record("Row", { "unit-price": "int" }) });
    for (const command of [["check"], ["publish", "--dry-run"], ["publish", "--with-breaks"]]) {
      const { status, stdout, stderr } = await run(app, ...command, "--registry", url);
      expect([status, stdout + stderr]).toEqual([1, says("registry-refuses-schema")]);
    }
    expect(await client.subjects()).toEqual([]);
  });
});

describeCorpus("public collections", () => {
  test.each(["ga4gh", "bdg-formats"])("%s is checked, generated and compiled as it is", (name) => {
    const repo = history({ "README.md": "" });
    cpSync(`${CORPUS}/collections/${name}`, repo.path("schemas"), { recursive: true });
    repo.commit();
    repo.git("branch", "--force", "main");
    expect([repo.report("schemas").status, repo.report("schemas", "--base", "main").status]).toEqual([0, 0]);
    repo.avrolve("init", "--sources", "schemas");
    repo.write({ "package.json": { type: "module" } });
    repo.avrolve("generate");
    const files = readdirSync(repo.path("src/generated")).map((file) => [file, repo.read(`src/generated/${file}`)]);
    expect(files.length).toBeGreaterThan(10);
    expect(typeErrors(Object.fromEntries(files))).toEqual([]);
  });
});

test("a path after --config is not taken for a second config without a word", () => {
  const { run } = project({ "avrolve.json": {}, "schemas/a.avsc": '"int"' });
  const stderr = expect.stringContaining("put any paths to check before it");
  expect(run("check", "--config", "avrolve.json", "schemas")).toMatchObject({ status: 2, stderr });
  expect(run("check", "schemas", "--config", "avrolve.json").status).toBe(0);
});

test("init points an editor at the package where a workspace has installed it", () => {
  const app = project({ [`packages/shop/${ORDER}`]: order(), "node_modules/avrolve/json-schemas/config.json": {} });
  app.runWith({ cwd: "packages/shop" }, "init", "--sources", "schemas", "--config", "avrolve.json");
  const { $schema } = JSON.parse(app.read("packages/shop/avrolve.json"));
  expect($schema).toBe("../../node_modules/avrolve/json-schemas/config.json");
});
