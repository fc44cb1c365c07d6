// What other registries do and avrolve's does not: rules, short lists and older answers.
import { describe, expect, test } from "@jest/globals";
import { createDeserializer, createSerializer, RegistryClient } from "avrolve/registry";
import { enumOf, record } from "../../support/schemas.js";
import { stub } from "./stub.js";
import { frame, guidFrame, Order, text } from "./support.js";

const VALUE = { id: 1n, note: "a" };
const MESSAGE = frame(1, "020261");
const GUID = "00112233-4455-6677-8899-aabbccddeeff";
const ENCRYPT = { name: "hide", kind: "TRANSFORM", mode: "WRITEREAD", type: "ENCRYPT" };
const CHECK = { name: "hide", kind: "CONDITION", mode: "WRITEREAD", type: "CEL" };

const clientOf = async (handle) => new RegistryClient({ url: (await stub(handle)).url, retries: 0 });
const outcome = (promise) =>
  promise.catch((error) => (/has the rule "hide"/.test(error.message) && !error.retryable ? "refused" : error));

describe("a schema with rules", () => {
  const holding = (ruleSet) =>
    clientOf(() => [200, { subject: "s", version: 1, id: 1, schema: Order.schema, ruleSet }]);

  test.each([
    [{ domainRules: [ENCRYPT] }, "refused", "refused"],
    [{ encodingRules: [{ ...ENCRYPT, type: "ENCRYPT_PAYLOAD" }] }, "refused", "refused"],
    [{ domainRules: [{ ...ENCRYPT, mode: "WRITE" }] }, "refused", "refused"],
    [{ domainRules: [{ ...ENCRYPT, type: "CEL_FIELD", mode: "READ" }] }, MESSAGE, "refused"],
    [{ domainRules: [{ ...ENCRYPT, type: "CEL_FIELD", mode: "WRITE" }] }, "refused", VALUE],
    [{ domainRules: [CHECK] }, "refused", "refused"],
    [{ domainRules: [{ ...CHECK, mode: "READ" }] }, MESSAGE, "refused"],
    [{ domainRules: [{ ...CHECK, mode: "WRITE" }] }, "refused", VALUE],
    [{ domainRules: [{ ...ENCRYPT, disabled: true }] }, MESSAGE, VALUE],
    [{ domainRules: [ENCRYPT], enableAt: "NONE" }, MESSAGE, VALUE],
    [{ migrationRules: [{ ...ENCRYPT, type: "JSONATA", mode: "UPGRADE" }] }, MESSAGE, VALUE],
    [{ domainRules: [] }, MESSAGE, VALUE],
  ])("%j", async (ruleSet, written, read) => {
    const client = await holding(ruleSet);
    for (const options of [{ subject: "s" }, { id: 1 }]) {
      expect(await outcome(createSerializer(client, Order, options)(VALUE))).toEqual(written);
    }
    for (const message of [MESSAGE, guidFrame(GUID, "020261")]) {
      expect(await outcome(createDeserializer(client)(message))).toEqual(read);
    }
    expect(await createSerializer(client, Order, { subject: "s", ignoreRules: true })(VALUE)).toEqual(MESSAGE);
    expect(await createDeserializer(client, { ignoreRules: true })(MESSAGE)).toEqual(VALUE);
  });

  test("that it inherits as it is registered is not written", async () => {
    const client = await clientOf(({ method, url }) => {
      if (url.startsWith("/schemas")) return [200, { schema: Order.schema, ruleSet: { domainRules: [ENCRYPT] } }];
      return method === "POST" && url.endsWith("/versions") ? [200, { id: 1 }] : [404, { error_code: 40401 }];
    });
    expect(await outcome(createSerializer(client, Order, { subject: "s", register: true })(VALUE))).toBe("refused");
  });
});

describe("a list of subjects", () => {
  const names = (length) => Array.from({ length }, (_, index) => `s${index}`);
  const listing = (page) =>
    clientOf(({ url }) => {
      const query = new URLSearchParams(url.split("?")[1]);
      return [200, page(Number(query.get("offset")), Number(query.get("limit") ?? 1000))];
    });
  const all = names(3100);
  const isShown = (name) => !name.endsWith("7");

  test.each([
    ["is cut by default", (offset, limit) => all.slice(offset, offset + limit), all],
    ["is cut whatever the limit", (offset) => all.slice(offset, offset + 1000), all],
    [
      "is filtered after it is cut",
      (offset, limit) => all.slice(offset, offset + limit).filter(isShown),
      all.filter(isShown),
    ],
    ["ends with its first page", (offset) => names(1000).slice(offset), names(1000)],
    ["is never cut", () => all, all],
  ])("is whole where it %s", async (_, page, expected) => {
    expect(await (await listing(page)).subjects()).toEqual(expected);
  });

  test("is refused where it may be cut and has no further page", async () => {
    await expect((await listing(() => names(1000))).subjects()).rejects.toThrow("may have more");
  });
});

test("a registry without contexts has the default one", async () => {
  expect(await (await clientOf(() => [404, "Not found"])).contexts()).toEqual(["."]);
});

test("references are followed in their context where the answer for an id does not name it", async () => {
  const version = (subject, symbols) => ({ subject, version: 1, id: 9, schema: text(enumOf("State", symbols)) });
  const answers = {
    "/schemas/ids/1": {
      schema: text(record("R", { state: "State" })),
      references: [{ name: "State", subject: "state", version: 1 }],
    },
    "/schemas/ids/1/versions": [{ subject: ":.staging:t-value", version: 1 }],
    "/contexts": [".", ".staging"],
    "/subjects/state/versions/1": version("state", ["PAID", "REFUNDED"]),
    "/subjects/:.staging:state/versions/1": version(":.staging:state", ["REFUNDED", "PAID"]),
  };
  const client = await clientOf(({ url }) => {
    const answer = answers[decodeURIComponent(url.split("?")[0])];
    return answer ? [200, answer] : [404, { error_code: 40401 }];
  });
  expect(await createDeserializer(client, { topic: "t" })(frame(1, "00"))).toEqual({ state: "REFUNDED" });
});

test("a guid that fails for good, as a purged one does at Confluent, is not to be retried", async () => {
  const client = await clientOf(({ url }) => {
    if (url.endsWith("/ids")) return [200, [{ context: ".", id: 1 }]];
    return url.includes("guids") ? [500, { error_code: 500 }] : [404, { error_code: 40403 }];
  });
  await expect(createDeserializer(client)(guidFrame(GUID))).rejects.toMatchObject({ code: 40403, retryable: false });
});
