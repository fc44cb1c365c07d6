import { rmSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { proxyTo } from "../registry/sync/proxy.js";
import { CONTEXTS, fillShop, inContext, TO_STATE } from "../registry/sync/shop.js";
import { order, registry, registryAt } from "../registry/sync/support.js";
import { project, runInBackground } from "../support/project.js";

const FILE = "avrolve.registry.json";
const says = expect.stringContaining;
const pull = (place, { url }, ...more) => runInBackground(place, ["pull", "--registry", url, ...more]);
const copy = (place, { url }, ...more) => runInBackground(place, ["publish", "--keep-ids", "--registry", url, ...more]);
const at = ({ url }, context) => registryAt(`${url}/contexts/${context}`);

async function move(from, to, place = project()) {
  expect(await pull(place, from)).toMatchObject({ status: 0 });
  const copied = await copy(place, to);
  expect(copied).toMatchObject({ status: 0 });
  return { place, ...copied };
}

async function shop(options) {
  const server = await registry(options);
  await fillShop(server);
  return server;
}

async function expectSame(one, other) {
  const [all, again] = await Promise.all(
    [one, other].map(async ({ call, client }) => {
      const names = [...(await client.subjects({ deleted: true })), "legacy-value", ":.eu:new", ":.new:new", "new"];
      const configs = await Promise.all(names.map((name) => client.config(name, { defaultToGlobal: true })));
      return [await call("GET", "/schemas?subjectPrefix=:*:&deleted=true&aliases=true"), configs];
    }),
  );
  expect(again).toEqual(all);
}

async function expectRefusal(place, target, message, ...more) {
  for (const dry of [[], ["--dry-run"]]) {
    const { status, stderr } = await copy(place, target, ...dry, ...more);
    expect([status, stderr]).toEqual([1, says(message)]);
  }
  expect(await target.call("GET", "/avrolve/settings")).toEqual([]);
}

function edit(place, change) {
  const record = JSON.parse(place.read(FILE));
  change(record, (name) => record.subjects.find((subject) => subject.name === name));
  place.write({ [FILE]: record });
}

describe("a move", () => {
  test("keeps each context's ids, guids, metadata, configs and aliases, and says what it proved", async () => {
    const [old, next] = [await shop(), await registry()];
    await old.client.setConfig({ compatibility: "FULL_TRANSITIVE" }, ":.__GLOBAL:");
    await old.client.setConfig({ overrideMetadata: { properties: { team: "a" } } }, ":.later:not-yet");
    const { stdout, place } = await move(old, next);
    expect(stdout).toContain("Asked it for 9 ids and 9 guids");
    await expectSame(old, next);
    expect(await next.client.config(":.later:not-yet")).toEqual(await old.client.config(":.later:not-yet"));
    expect((await copy(place, next)).stdout).not.toMatch(/Set|Imported/);
    expect((await runInBackground(place, ["check", "--registry", next.url])).status).toBe(0);
  });

  test("never issues a context's purged ids again", async () => {
    const [old, next] = [await shop(), await registry()];
    for (const type of ["int", "long"])
      await old.register(":.eu:gone", type).catch(() => old.register(":.eu:too", type));
    for (const name of [":.eu:gone", ":.eu:too"])
      for (const permanent of [false, true]) await old.client.deleteSubject(name, { permanent });
    await move(old, next);
    const ids = [];
    for (const context of CONTEXTS) ids.push(await next.register(inContext(context, "next"), "float"));
    expect(ids).toEqual([4, 6, 4]);
  });

  describe.each([".", ".eu"])("whose context %j has only purged schemas", (context) => {
    const [gone, fresh] = ["gone", "fresh"].map((name) => inContext(context, name));
    async function emptied() {
      const old = await registry();
      await old.register(":.other:a", "int");
      if (context !== ".") await old.register("a", "int");
      for (const schema of [order("a"), order("a", "b")]) await old.register(gone, schema);
      for (const permanent of [false, true]) await old.client.deleteSubject(gone, { permanent });
      return old;
    }

    test("asks an avrolve registry for its highest id", async () => {
      const [old, next] = [await emptied(), await registry()];
      if (context !== ".") await fetch(`${old.url}/contexts/${context}`, { method: "DELETE" });
      const { place } = await move(old, next);
      expect((await copy(place, next)).stdout).not.toContain("Reserved");
      expect(await next.register(fresh, "long")).toBe(3);
    });

    test("is refused from another registry, until a schema there shows the highest id", async () => {
      const [old, next, place] = [await emptied(), await registry(), project()];
      const source = await proxyTo(old, ({ path }, forward) =>
        path.startsWith("/avrolve/") ? [404, { error_code: 404 }] : forward(),
      );
      expect(await pull(place, source)).toMatchObject({ status: 0, stderr: says("the highest id of") });
      await expectRefusal(place, next, "the highest id of");
      expect((await copy(place, await registry(), "--leave-out")).status).toBe(0);
      await old.register(gone, "int");
      await old.client.deleteSubject(gone);
      await move(source, next, place);
      expect(await next.register(fresh, "long")).toBe(4);
    });
  });

  test("takes the default level of the old server, and of none of its own", async () => {
    const [old, next] = [await shop({ defaultLevel: "FULL" }), await registry({ defaultLevel: "NONE" })];
    await move(old, next);
    await expectSame(old, next);
    expect(await next.client.config("new", { defaultToGlobal: true })).toEqual({ compatibility: "FULL" });
  });

  test("brings a subject that an alias hides, also a second time", async () => {
    const [old, next] = [await shop(), await registry()];
    await old.register("hidden", order("a"));
    await old.client.setConfig({ alias: "state" }, "hidden");
    const { place } = await move(old, next);
    await old.client.deleteConfig("hidden");
    await old.register("hidden", order("a", "b"));
    await old.client.setConfig({ alias: "sales-value" }, "hidden");
    await move(old, next, place);
    await expectSame(old, next);
    expect((await next.client.ownVersions("hidden")).map(({ id }) => id)).toEqual([4, 5]);
  });

  test("carries a later change of a config whole", async () => {
    const [old, next] = [await shop(), await registry()];
    const { place } = await move(old, next);
    await old.client.setConfig({ compatibilityGroup: null, validateFields: true }, ":.staging:sales-value");
    await old.client.deleteConfig(":.eu:");
    await move(old, next, place);
    await expectSame(old, next);
  });

  test("keeps a schema with two ids, and a deleted version that only a reference holds", async () => {
    const [old, next] = [await registry(), await registry()];
    const schema = '{"type":"enum","name":"State","namespace":"shop","symbols":["A"]}';
    await old.client.setMode("IMPORT");
    await old.client.import("state", { schema, id: 1, version: 1 });
    await old.client.import("user", { schema: '["null","shop.State"]', references: TO_STATE, id: 2, version: 1 });
    await old.client.deleteVersion("user", 1);
    await old.client.deleteVersion("state", 1);
    await old.client.import("state", { schema, id: 1, version: 2 });
    await old.client.import("state", { schema, id: 0, version: 3 });
    await move(old, next);
    await expectSame(old, next);
  });

  test("finds the aliases of a registry that cannot list its settings", async () => {
    const [old, next] = [await shop(), await registry()];
    const source = await proxyTo(old, ({ path }, forward) =>
      path.startsWith("/avrolve/") ? [404, { error_code: 404 }] : forward(),
    );
    await move(source, next);
    await expectSame(old, next);
  });

  test("keeps the bare id of a subject that only looks like one of a context", async () => {
    const [old, next] = [await registry(), await registry()];
    await old.register(":.eu:a", "int");
    const source = await proxyTo(old, ({ path }, forward) =>
      ["/avrolve/settings", "/contexts"].includes(path) ? [404, { error_code: 404 }] : forward(),
    );
    await move(source, next);
    expect(await next.client.schema(1)).toMatchObject({ context: ".", schema: '"int"' });
  });

  test("freezes nothing, and says what can still change at the source", async () => {
    const [old, next, place] = [await shop(), await registry(), project()];
    await old.client.setMode("READONLY", ":.__GLOBAL:");
    await old.client.setMode("READWRITE", ":.eu:");
    await old.client.setMode("READWRITE", "state");
    await old.client.setMode("READONLY", "sales-value");
    expect((await pull(place, old)).stderr).toMatch(/changes to the context ".eu"\.\n.*changes to "state"\.\n$/);
    expect(await copy(place, next)).toMatchObject({ status: 0, stderr: says('"sales-value" was in READONLY mode') });
    expect((await next.call("GET", "/avrolve/settings")).filter(({ mode }) => mode)).toEqual([]);
  });

  test("into a registry in use leaves the configs of other subjects alone", async () => {
    const [old, next] = [await shop(), await registry()];
    await next.client.setMode("IMPORT", ":.eu:theirs");
    await next.client.import(":.eu:theirs", { schema: '"int"', id: 50 });
    await move(old, next);
    const inForce = (name) => next.client.config(name, { defaultToGlobal: true });
    expect(await inForce(":.eu:theirs")).toEqual({ compatibility: "BACKWARD" });
    expect(await inForce(":.eu:state")).toEqual({ compatibility: "FULL", normalize: true });
  });
});

describe("what the source has removed", () => {
  async function purge({ client }, subject, version) {
    for (const permanent of [false, true])
      await (version
        ? client.deleteVersion(subject, version, { permanent })
        : client.deleteSubject(subject, { permanent }));
  }
  async function filled() {
    const old = await registry();
    for (const schema of [order("a"), order("a", "b")]) await old.register("k", schema);
    await old.register("gone", "int");
    await old.client.setConfig({ compatibility: "FULL" }, "gone");
    await old.client.setConfig({ alias: "k" }, "al");
    await old.client.setConfig({ compatibility: "NONE" }, ":.later:");
    return old;
  }
  const state = async ({ client }) => [
    await client.subjects(),
    await client.versions("k"),
    await client.scopesWithSettings(),
  ];

  test("is removed by the second copy, and does not come back", async () => {
    const [old, next] = [await filled(), await registry()];
    const { place } = await move(old, next);
    await purge(old, "k", 2);
    await purge(old, "gone");
    for (const scope of ["al", ":.later:"]) await old.client.deleteConfig(scope);
    const { stderr } = await pull(place, old);
    for (const what of ['version 2 of "k"', 'version 1 of "gone"', 'alias "al"', 'config of "gone"', '".later"'])
      expect(stderr).toContain(what);
    expect((await pull(place, old)).stderr).toBe("");
    const restored = await registry();
    for (const target of [next, restored]) {
      expect((await copy(place, target)).status).toBe(0);
      expect(await state(target)).toEqual([["k"], [1], []]);
      expect((await target.client.schema(3)).schema).toBe('"int"');
    }
    await move(next, old, place);
    expect(await state(old)).toEqual([["k"], [1], []]);
  });

  test("keeps its id and meaning when another schema takes its number", async () => {
    const [old, next, place] = [await filled(), await registry(), project()];
    const toOrder = [{ name: "shop.Order", subject: "k", version: 2 }];
    const id = await old.register("user", { type: "array", items: "shop.Order" }, toOrder);
    await pull(place, old);
    await purge(old, "user");
    await purge(old, "k", 2);
    await pull(place, old);
    await old.register("k", order("a", "c"));
    await runInBackground(place, ["unlock", "K", "2"]);
    rmSync(place.path("protocols/K/v2"), { recursive: true });
    await move(old, next, place);
    expect((await next.client.version("k", 2)).schema).toContain('"c"');
    expect((await next.client.schema(2)).schema).toContain('"b"');
    expect(await (await fetch(`${next.url}/schemas/ids/${id}/schema?format=resolved`)).text()).toContain('"b"');
  });

  test("keeps its id when its number is taken before the next pull", async () => {
    const [old, next, place] = [await filled(), await registry(), project()];
    await pull(place, old);
    await purge(old, "k", 2);
    await old.register("k", order("a", "c"));
    await runInBackground(place, ["unlock", "K", "2"]);
    rmSync(place.path("protocols/K/v2"), { recursive: true });
    expect(await pull(place, old)).toMatchObject({ status: 1, stderr: says("--accept-removals") });
    expect((await pull(place, old, "--accept-removals")).status).toBe(0);
    expect((await copy(place, next)).status).toBe(0);
    expect((await next.client.version("k", 2)).schema).toContain('"c"');
    expect((await next.client.schema(2)).schema).toContain('"b"');
  });

  test.each([
    ["rules", { hasContract: true }],
    ["a text that is not Avro", { schema: "{" }],
  ])("no longer stops a copy for %s", async (_name, flaw) => {
    const [old, next, place] = [await filled(), await registry(), project()];
    await pull(place, old);
    const record = JSON.parse(place.read(FILE));
    Object.assign(record.subjects.find(({ name }) => name === "gone").versions[0], flaw);
    place.write({ [FILE]: record });
    expect(await copy(place, next)).toMatchObject({ status: 1, stderr: says("--leave-out") });
    await purge(old, "gone");
    await move(old, next, place);
    expect(await next.register("new", "long")).toBe(4);
  });

  test.each([
    [
      "is half restored",
      async ({ client }) => {
        for (const subject of ["k", "last"]) await client.setMode("IMPORT", subject);
        await client.import("last", { schema: '"long"', id: 9 });
        await client.import("k", { schema: JSON.stringify(order("a")), id: 1 });
      },
    ],
    ["was wiped and is filling again", (other) => other.register("k", order("a"))],
    [
      "is another one",
      async ({ client }) => {
        await client.setMode("IMPORT");
        await client.import("theirs", { schema: '"long"', id: 50 });
        await client.setMode("READWRITE");
      },
    ],
  ])("stays live in a backup where the registry %s", async (_name, prepare) => {
    const [old, other, restored, place] = [await filled(), await registry(), await registry(), project()];
    await pull(place, old);
    await prepare(other);
    expect(await pull(place, other)).toMatchObject({ status: 0, stderr: says("--accept-removals") });
    expect((await pull(place, other)).stderr).toContain("--accept-removals");
    await copy(place, restored);
    expect(await state(restored)).toEqual([expect.arrayContaining(["gone"]), ...(await state(old)).slice(1)]);
    await pull(place, other, "--accept-removals");
    expect(place.read(FILE)).not.toContain("unconfirmed");
    await copy(place, restored);
    expect(await restored.client.subjects()).toEqual(await other.client.subjects());
  });
});

describe("a URL with a context", () => {
  test.each([
    ["the root", (next) => next, ".staging"],
    ["the same context", (next) => at(next, ".staging"), ".staging"],
    ["another context", (next) => at(next, "test"), ".test"],
  ])("is pulled alone, and copied to %s", async (_name, target, context) => {
    const [old, next] = [await shop(), await registry()];
    const { place } = await move(at(old, ".staging"), target(next));
    expect(await next.client.subjects()).toEqual([`:${context}:sales-value`, `:${context}:state`]);
    const [was, is] = [await at(old, ".staging").client.schema(3), await at(next, context).client.schema(3)];
    expect(is).toEqual({ ...was, context });
    expect(JSON.parse(place.read("avrolve.json")).settings.State.subjects).toEqual(["state"]);
    expect((await runInBackground(place, ["publish", "--registry", at(next, context).url])).stdout).toContain(
      "up to date",
    );
  });

  test("takes the default context of another registry, and no record of several", async () => {
    const [plain, next, place] = [await registry(), await registry(), project()];
    await pull(place, await shop());
    await expectRefusal(place, { ...next, url: at(next, ".old").url }, "the record has 3");
    await plain.register("a", "int");
    await move(plain, at(next, ".old"));
    expect(await next.client.subjects()).toEqual([":.old:a"]);
  });
});

describe("nothing is sent", () => {
  test.each([
    [
      "two schemas have one id",
      (_, named) => (named(":.eu:state").versions[0].id = 2),
      'gives the id 2 of the context ".eu" to two',
    ],
    ["a text was edited", (_, named) => (named("state").versions[0].schema += " "), "not that of its recorded text"],
    [
      "a reference leads nowhere",
      (_, named) => (named(":.eu:state").versions = []),
      'refers to version 1 of ":.eu:state"',
    ],
    ["a schema is invalid", (_, named) => (named("state").versions[0].schema = "{"), "is not valid Avro"],
  ])("where %s", async (_name, change, message) => {
    const [next, place] = [await registry(), project()];
    await pull(place, await shop());
    edit(place, change);
    await expectRefusal(place, next, message);
    expect(await next.client.subjects({ deleted: true })).toEqual([]);
  });

  test("after a pull of some subjects, until the others are pulled too", async () => {
    const [old, next, place] = [await shop(), await registry(), project()];
    await pull(place, old, "sales-value");
    await expectRefusal(place, next, "the subjects that were not pulled");
    await move(old, next, place);
    await pull(place, old, "state");
    expect((await copy(place, next)).status).toBe(0);
  });

  test("where the credentials may not list the aliases", async () => {
    const place = project();
    const source = await proxyTo(await shop(), ({ path }, forward) =>
      ["/avrolve/settings", "/schemas"].includes(path) ? [403, { error_code: 40301 }] : forward(),
    );
    await pull(place, source);
    await expectRefusal(place, await registry(), "any aliases");
  });

  const RULES = { domainRules: [{ name: "hide", kind: "TRANSFORM", type: "ENCRYPT" }] };
  test.each([
    ["/subjects/odd/versions/1", { schemaType: "PROTOBUF" }, '1 version of "odd": PROTOBUF is not Avro', []],
    ["/subjects/odd/versions/1", { schemaType: "JSON" }, '1 version of "odd": JSON is not Avro', []],
    ["/subjects/odd/versions/1", { ruleSet: RULES }, 'the rules and guids of 1 version of "odd"', [1]],
    ["/config/odd", { defaultRuleSet: RULES }, 'the rules in the config of "odd"', [1]],
    ["/config", { overrideRuleSet: RULES }, "the rules in the config of the default context", [1]],
  ])("while %s has %j, unless that is to be left out", async (route, members, message, versions) => {
    const [old, next, place] = [await registry(), await registry(), project()];
    await old.register("plain", "int");
    await old.register("odd", "long");
    await old.client.setConfig({ compatibility: "FULL" }, "odd");
    const source = await proxyTo(old, async ({ path }, forward) => {
      const [status, body] = await forward();
      return [status, path === route ? { ...body, ...members } : body];
    });
    expect(await pull(place, source)).toMatchObject({ status: 0, stderr: says(message) });
    await expectRefusal(place, next, message);
    expect(await copy(place, next, "--leave-out")).toMatchObject({ status: 0, stderr: says(message) });
    expect([await next.client.versions("odd"), await next.register("next", "float")]).toEqual([versions, 3]);
    // Once the source holds it no more, nothing stands in the way.
    await move(old, await registry(), place);
  });
});

describe("the proof", () => {
  const lying = (server, lie) =>
    proxyTo(server, async (request, forward) => {
      const [status, body] = await forward();
      return lie(request, body) ?? [status, body];
    });

  test.each([
    [
      'another schema under the id 1 of the context ".eu", which is version 1 of ":.eu:state"',
      ({ path, query }, body) =>
        path === "/schemas/ids/1" && query.get("subject") === ":.eu:" && body.schema
          ? [200, { ...body, schema: body.schema.replace("OPEN", "SHUT") }]
          : undefined,
    ],
    [
      "no schema under the guid",
      ({ path }) => (path.startsWith("/schemas/guids/") ? [404, { error_code: 40403 }] : undefined),
    ],
    [
      'did not set the config of "legacy-value"',
      ({ method, path }) =>
        method === "GET" && path === "/config/legacy-value" ? [404, { error_code: 40408 }] : undefined,
    ],
    ["has no guids", (_, body) => (body.guid ? [200, { ...body, guid: undefined }] : undefined)],
  ])("fails where the registry %s", async (message, lie) => {
    const place = project();
    await pull(place, await shop());
    const { status, stdout, stderr } = await copy(place, await lying(await registry(), lie));
    expect([status, stdout, stderr]).toEqual([1, expect.not.stringContaining("with their ids"), says(message)]);
  });
});
