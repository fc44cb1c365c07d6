// Contexts, aliases, metadata and settings, for every engine. Above all, the cases in which we differ from Confluent.
import { createHash } from "node:crypto";
import { beforeEach, describe, expect, test } from "@jest/globals";
import { enumOf, record } from "../../support/schemas.js";
import { body, codeOf, opener, referring, whole, withFields } from "./support.js";

const [PAID, REFUNDED] = [body(enumOf("State", ["PAID", "REFUNDED"])), body(enumOf("State", ["REFUNDED", "PAID"]))];
const PAYMENT = referring("Payment", "State", "state");
const RESOLVED = { format: "resolved" };
const described = (submission, properties) => ({ ...submission, metadata: { properties } });

export function contextsContract(newLocation) {
  const open = opener();
  let registry;
  const fresh = () => beforeEach(async () => void (registry = await open(await newLocation())));
  const levelOf = async (subject) => (await registry.config(subject, { defaultToGlobal: true })).compatibilityLevel;

  describe("contexts", () => {
    fresh();

    test("have their own ids, and a reference stays in its referrer's", async () => {
      await registry.register("state", PAID);
      await registry.register(":.staging:state", REFUNDED);
      expect(await registry.register(":.staging:payment", PAYMENT)).toMatchObject({ id: 2 });
      await registry.register("ledger", referring("Ledger", "Payment", ":.staging:payment"));
      expect(JSON.parse(await registry.schemaBodyById(1))).toMatchObject(PAID);
      expect(JSON.parse(await registry.schemaBodyById(1, ":.staging:"))).toMatchObject(REFUNDED);
      expect((await registry.version("ledger", 1, RESOLVED)).schema).toContain('["REFUNDED","PAID"]');
      expect(await codeOf(registry.register(":.east:payment", PAYMENT))).toBe(42201);
      expect(await registry.deleteSubject("state")).toEqual([1]);
      expect(await codeOf(registry.deleteSubject(":.staging:state"))).toBe(42206);
    });

    test("a cached answer follows an alias, a delete and a new holder", async () => {
      const holder = async () => JSON.parse(await registry.schemaBodyById(1, "a"));
      await registry.register("b", PAID);
      expect(await holder()).toMatchObject({ subject: "b", deleted: false });
      await registry.deleteSubject("b");
      expect(await holder()).toMatchObject({ subject: "b", deleted: true });
      await registry.register(":.east:a", REFUNDED);
      expect(await holder()).toMatchObject({ subject: ":.east:a", ...REFUNDED });
      await registry.setConfig("a", { alias: "b" });
      expect(await holder()).toMatchObject({ subject: "b", ...PAID });
    });

    test("a deleted context issues no id again", async () => {
      await registry.register(":.east:a", PAID);
      await registry.deleteSubject(":.east:a");
      expect(await codeOf(registry.deleteContext("east"))).toBe(42211);
      await registry.deleteSubject(":.east:a", { permanent: true });
      await registry.deleteContext("east");
      expect([await registry.contexts(), (await registry.highestIds()).length === 0]).toEqual([["."], false]);
      expect(await registry.register(":.east:a", REFUNDED)).toMatchObject({ id: 2 });
      expect(await registry.contexts()).toEqual([".", ".east"]);
    });

    test("a look-up falls through to another context, but never to what a client would misread", async () => {
      await registry.register(":.east:state", REFUNDED);
      expect(await registry.lookUp("state", REFUNDED)).toMatchObject({ subject: ":.east:state", id: 1 });
      await registry.register("state", PAID);
      // Under this name, the id 1 now decodes as the other schema.
      expect(await codeOf(registry.lookUp("state", REFUNDED))).toBe(40403);
      expect(await registry.schemaById(1, { subject: ":.:state" })).toMatchObject(PAID);
      await registry.register("payment", PAYMENT);
      await registry.deleteSubject("payment");
      await registry.deleteSubject("state");
      // Old messages of `payment` still lead here.
      expect(await codeOf(registry.version("state", 1))).toBe(40401);
      await registry.deleteSubject("payment", { permanent: true });
      expect(await registry.version("state", 1)).toMatchObject({ subject: ":.east:state" });
    });

    test("IMPORT mode purges nothing outside its context", async () => {
      await registry.register(":.east:a", PAID);
      await registry.deleteSubject(":.east:a");
      await registry.setMode(undefined, { mode: "IMPORT" });
      expect(await registry.schemaById(1, { subject: ":.east:" })).toMatchObject(PAID);
    });

    test("long lists come in pieces, whole and in order", async () => {
      const large = body(record("R", {}, { doc: "x".repeat(3000) }));
      const names = Array.from({ length: 1010 }, (_, at) => `${at % 2 ? "" : ":.east:"}s${at}`).sort();
      for (const [at, name] of names.entries()) await registry.register(name, at < 200 ? large : PAID);
      expect(await whole(registry.subjects())).toEqual(names);
      expect(await whole(registry.subjects({ offset: 3, limit: 1002 }))).toEqual(names.slice(3, 1005));
      expect(await whole(registry.subjects({ subjectPrefix: ":*:s100" }))).toEqual(
        names.filter((name) => name.includes("s100")),
      );
      const listed = await whole(registry.schemas({ subjectPrefix: ":*:" }));
      expect(listed.map(({ subject }) => subject)).toEqual(names.slice(0, 1000));
    });
  });

  describe("settings", () => {
    fresh();

    test("the global mode freezes every context, and an override every subject", async () => {
      await registry.setMode(":.east:open", { mode: "READWRITE" });
      await registry.setMode(":.__GLOBAL:", { mode: "READONLY" });
      let count = 0;
      const codes = () =>
        Promise.all(
          ["a", ":.east:a", ":.east:open"].map((name) => codeOf(registry.register(name, withFields(`f${count++}`)))),
        );
      expect(await codes()).toEqual([42205, 42205, "accepted"]);
      await registry.setMode(":.__GLOBAL:", { mode: "READONLY_OVERRIDE" });
      expect(await codes()).toEqual([42205, 42205, 42205]);
    });

    test("a recursive delete of a mode reaches the subjects of that context alone", async () => {
      for (const scope of ["", "a", ":.east:", ":.east:a", ":.eastern:a"])
        await registry.setMode(scope, { mode: "READONLY" });
      const scopes = async () => (await registry.settings()).map(({ subject }) => subject);
      await registry.deleteMode(undefined, { recursive: true });
      expect(await scopes()).toEqual([":.east:", ":.east:a", ":.eastern:a"]);
      await registry.deleteMode(":.east:", { recursive: true });
      expect(await scopes()).toEqual([":.eastern:a"]);
    });

    test("a config without a level keeps an inherited check, and never turns checks off", async () => {
      await registry.setConfig(":.__GLOBAL:", { compatibility: "FULL_TRANSITIVE", normalize: true });
      await registry.setConfig("a", { compatibility: "NONE" });
      await registry.setConfig("a", { compatibility: null, validateFields: true });
      expect(await registry.config("a")).toEqual({ validateFields: true, compatibilityLevel: "FULL_TRANSITIVE" });
      await registry.setConfig(undefined, { compatibility: "NONE" });
      expect([await levelOf("a"), await levelOf("b"), await levelOf(":.east:a")]).toEqual([
        "BACKWARD",
        "NONE",
        "FULL_TRANSITIVE",
      ]);
    });

    test("validateNewSchemas decides what a subject may keep", async () => {
      const flawed = (...more) =>
        body({ type: "record", name: "R", fields: [{ name: "n", type: "int", default: null }, ...more] });
      const added = (name) => ({ name, type: "int", default: 0 });
      await registry.setConfig("a", { validateNewSchemas: false });
      await registry.register("a", flawed());
      expect(await codeOf(registry.register("a", flawed(added("a-b"))))).toBe(42201);
      await registry.setConfig("a", { validateNewSchemas: true });
      expect(await codeOf(registry.register("a", flawed(added("b"))))).toBe(42201);
      await registry.setConfig("a", { validateNewSchemas: null });
      expect(await registry.register("a", flawed(added("b")))).toMatchObject({ version: 2 });
    });
  });

  describe("metadata", () => {
    fresh();

    test("is inherited, found, and any text", async () => {
      const properties = JSON.parse('{"__proto__": "a\\u0000\\ud800\'", "10": "x", "9": "y"}');
      await registry.register("a", described(withFields("a", "b"), properties));
      const second = await registry.register("a", withFields("a"));
      expect(Object.entries(second.metadata.properties)).toEqual(Object.entries(properties));
      expect(await registry.withMetadata("a", { key: ["10", "9"], value: ["x", "y"] })).toMatchObject({ version: 2 });
      expect(await codeOf(registry.withMetadata("a", { key: ["constructor"], value: [String(Object)] }))).toBe(40403);
    });

    test("that shares a guid with other metadata is still its own", async () => {
      const one = await registry.register("a", described(PAID, { ab: "c" }));
      const other = await registry.register("b", described(PAID, { a: "bc" }));
      expect(other).toMatchObject({ id: 2, guid: one.guid, metadata: { properties: { a: "bc" } } });
    });

    test("an import keeps the text that its guid stands for, and inherits nothing", async () => {
      await registry.setConfig(undefined, { normalize: true, overrideMetadata: { properties: { a: "b" } } });
      await registry.setMode(undefined, { mode: "IMPORT" });
      const schema = '{"z":1e2, "type":"int","a":"\\u001f"}';
      const guid = createHash("md5")
        .update(schema)
        .digest("hex")
        .replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
      expect(await registry.register("a", { schema, id: 4, guid })).toEqual({
        id: 4,
        version: 1,
        guid,
        schemaType: "AVRO",
        schema,
        deleted: false,
      });
      expect((await registry.register("b", { schema, id: 5 })).schema).toBe('{"type":"int","z":100.0,"a":"\\u001F"}');
    });

    test("tags are added, carried on, found and removed", async () => {
      const on = (entityPath, entityType, ...tags) => [{ schemaEntity: { entityPath, entityType }, tags }];
      const tagged = async () => (await registry.version("a", "latest", { findTags: ["*"] })).schemaTags;
      await registry.register("a", { ...withFields("a", "b"), schemaTagsToAdd: on("R.a", "sr_field", "PII") });
      await registry.register("a", { ...withFields("a"), propagateSchemaTags: true });
      expect(await tagged()).toEqual(on("R.a", "sr_field", "PII"));
      const change = { tagsToAdd: on("R", "SR_RECORD", "PUBLIC"), tagsToRemove: on("R.a", "sr_field", "PII") };
      expect(await registry.retag("a", "latest", change)).toMatchObject({ version: 3 });
      expect(await tagged()).toEqual(on("R", "sr_record", "PUBLIC"));
      await expect(registry.retag("a", 3, { tagsToAdd: on("R.b", "sr_field", "PII") })).rejects.toThrow(
        'no "R.b" to tag',
      );
    });
  });
}
