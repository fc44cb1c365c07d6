// Reads that Confluent's clients would pass through a rule of another version than the writer's.
import { describe, expect, test } from "@jest/globals";
import { createDeserializer } from "avrolve/registry";
import { withDefault } from "../../support/schemas.js";
import { proxyTo } from "../sync/proxy.js";
import { registry } from "../sync/support.js";
import { frame, guidFrame, order, text } from "./support.js";

const withFields = (...names) => order(Object.fromEntries(names.map((name) => [name, withDefault("int", 0)])));
/** Each has one field, so the same bytes fit them all. The ids are 1 to 4, as the versions are. */
const VERSIONS = ["a", "b", "c", "d"].map((name) => withFields(name));
const UNREGISTERED = withFields("e");
const migration = (mode, more = {}) => ({
  migrationRules: [{ name: "move", kind: "TRANSFORM", type: "JSONATA", mode, ...more }],
});
const condition = (mode) => ({ domainRules: [{ name: "move", kind: "CONDITION", type: "CEL", mode }] });

/** A registry in which version 3 of `subject` has the rules. */
async function withRules(ruleSet, { subject = "orders-value", intercept = () => undefined } = {}) {
  const server = await registry();
  for (const schema of VERSIONS) await server.register(subject, schema);
  const { guid } = await server.client.version(subject, 3);
  const ruled = (one) => (one.guid === guid ? { ...one, ruleSet } : one);
  const { client } = await proxyTo(server, async (request, forward) => {
    const [status, body] = intercept(request) ?? (await forward());
    return [status, Array.isArray(body) ? body.map(ruled) : ruled(body)];
  });
  return { server, client };
}

function read(client, message, reader, options = {}) {
  return createDeserializer(
    client,
    reader && text(reader),
    options,
  )(message).then(
    () => "read",
    (error) => (/has the rule "move".*ignoreRules/.test(error.message) && !error.retryable ? "refused" : error),
  );
}

/** The refused pairs, each as the writer's version and then the reader's. Reader 5 is not registered. */
async function refusedPairs(client, options) {
  const refused = [];
  for (const writer of [1, 2, 3, 4]) {
    for (const [index, reader] of [...VERSIONS, UNREGISTERED].entries()) {
      const outcome = await read(client, frame(writer, "02"), reader, options);
      if (outcome !== "read") refused.push(outcome === "refused" ? `${writer}${index + 1}` : outcome);
    }
  }
  return refused.join(" ");
}

const UPGRADES = "13 14 15 23 24 25";

test.each([
  [migration("UPGRADE"), UPGRADES],
  [migration("DOWNGRADE"), "31 32 41 42"],
  [migration("UPDOWN"), `${UPGRADES} 31 32 41 42`],
  [migration("UPDOWN", { disabled: true }), ""],
  [{ ...migration("UPDOWN"), enableAt: "NONE" }, ""],
  [{ ...migration("UPDOWN"), enableAt: "GATEWAY" }, ""],
  [condition("READ"), "13 23 31 32 33 34 35 43"],
  [condition("WRITE"), ""],
])("%j in version 3 refuses the reads %j", async (ruleSet, refused) => {
  const { client } = await withRules(ruleSet);
  for (const options of [{}, { topic: "orders" }]) expect(await refusedPairs(client, options)).toBe(refused);
  expect(await refusedPairs(client, { ignoreRules: true })).toBe("");
});

describe("a migration", () => {
  const OLD = frame(1, "02");

  test("does not concern a reader without a schema", async () => {
    const { client } = await withRules(migration("UPDOWN"));
    expect(await createDeserializer(client)(OLD)).toEqual({ a: 1 });
  });

  test("counts when its version is soft-deleted, or the reader's docs differ", async () => {
    const { server, client } = await withRules(migration("DOWNGRADE"));
    await server.client.deleteVersion("orders-value", 3);
    expect(await read(client, frame(4, "02"), { ...VERSIONS[0], doc: "Edited" })).toBe("refused");
  });

  test("is found by a guid, by an alias and in a context", async () => {
    const subject = ":.eu:orders-value";
    const { server, client } = await withRules(migration("UPGRADE"), { subject });
    await server.client.setConfig({ alias: subject }, "sales-value");
    const { guid } = await server.client.version(subject, 1);
    expect(await read(client, guidFrame(guid, "02"), VERSIONS[3])).toBe("refused");
    for (const options of [{ topic: "sales" }, { topic: "orders" }, { subject: ":.eu:" }, { subject }]) {
      expect(await read(client, OLD, VERSIONS[3], options)).toBe("refused");
      expect(await read(client, OLD, VERSIONS[1], options)).toBe("read");
    }
  });

  test("of another subject that has the writer's schema does not count", async () => {
    const { server, client } = await withRules(migration("UPGRADE"));
    for (const schema of [VERSIONS[0], UNREGISTERED]) await server.register("drafts-value", schema);
    expect(await read(client, OLD, UNREGISTERED)).toBe("read");
    expect(await read(client, OLD, VERSIONS[3], { topic: "drafts" })).toBe("read");
    expect(await read(client, OLD, VERSIONS[3])).toBe("refused");
  });

  test("is found with credentials for one subject alone", async () => {
    const intercept = ({ path }) =>
      /^\/schemas(\/ids\/\d+\/versions)?$/.test(path) ? [403, { error_code: 40301 }] : undefined;
    const { client } = await withRules(migration("UPGRADE"), { intercept });
    expect(await refusedPairs(client, { topic: "orders" })).toBe(UPGRADES);
  });

  test("is not taken to be absent while the registry fails", async () => {
    const intercept = ({ path }) => (path === "/schemas" ? [503, {}] : undefined);
    const { client } = await withRules(migration("UPGRADE"), { intercept });
    expect(await read(client, OLD, VERSIONS[3])).toMatchObject({ retryable: true });
  });
});

test("a registry that answers only for ids is still read", async () => {
  const intercept = ({ path }) => (/^\/schemas\/ids\/\d+$/.test(path) ? undefined : [404, {}]);
  const { client } = await withRules(undefined, { intercept });
  for (const options of [{}, { topic: "orders" }]) expect(await refusedPairs(client, options)).toBe("");
});
