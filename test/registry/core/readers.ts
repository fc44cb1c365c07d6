import { describe, expect, test } from "@jest/globals";
import { openDatabase } from "../../../src/registry/storage/open.js";
import { Tables } from "../../../src/registry/storage/tables.js";
import { enumOf, record, withDefault } from "../../support/schemas.js";
import { until } from "../server/fixtures.js";
import { body, codeOf, opener } from "./support.js";

const order = (symbols, more = {}) => record("Order", { state: enumOf("State", symbols), ...more });
const OLD = order(["NEW"]);
const NEW = order(["NEW", "PAID"]);
const HOUR = 3_600_000;

/** Announces an instance of billing that reads orders, unless `more` says otherwise. */
export async function announce(registry, announcement, schemas, more = {}) {
  const { subject = "orders", user, options, ...others } = more;
  const who = { subject, announcement, user };
  const list = schemas.map((schema) => (schema.schema ? schema : body(schema, { options })));
  await registry.announce(who, { service: "billing", schemas: list, ...others });
  return { renew: () => registry.renew(who), stop: () => registry.withdraw(who) };
}

const listOf = async (registry, subject) => (await registry.readers({ subject })).readers;
const namesOf = async (registry, subject) => (await registry.readership(subject)).readers.map(({ service }) => service);
/** For each build that counts: its running instances, and the versions that it reads. */
const buildsOf = async (registry) =>
  (await listOf(registry)).flatMap(({ builds }) => builds.map(({ instances, versions }) => [instances, versions]));

/** `newLocation` gives a database that several servers can share. */
export function readersContract(newLocation) {
  const open = opener();
  async function withOrders(options = {}) {
    const location = await newLocation();
    const registry = await open(location, options);
    for (const schema of [OLD, NEW]) await registry.register("orders", body(schema));
    return Object.assign(registry, { location });
  }

  describe("the instances of a service", () => {
    test("all count while they run, and one that stops no longer does", async () => {
      const registry = await withOrders();
      const old = await announce(registry, "a", [OLD], { ageMillis: HOUR });
      for (const id of ["b", "c"]) await announce(registry, id, [order(["NEW", "PAID"], { n: withDefault("int", 0) })]);
      const lastSeen = expect.stringMatching(/^\d{4}-.*Z$/);
      expect(await listOf(registry)).toEqual([
        {
          ...{ service: "billing", subject: "orders", instances: 3, lastSeen },
          ...{ versions: [1], unreadable: [2], fields: ["Order.state", "Order.n"] },
          builds: [
            { instances: 1, lastSeen, versions: [1], unreadable: [2], fields: ["Order.state"] },
            { instances: 2, lastSeen, versions: [1, 2], unreadable: [], fields: ["Order.state", "Order.n"] },
          ],
        },
      ]);
      await old.stop();
      expect(await buildsOf(registry)).toEqual([[2, [1, 2]]]);
      expect(await codeOf(old.renew())).toBe(40480);
    });

    test.each([
      ["an upgrade", OLD, NEW, [1, 2]],
      ["a rollback", NEW, OLD, [1]],
    ])("leave what %s started, whichever is heard first or stops last", async (_, earlier, later, versions) => {
      for (const [heard, stopped] of [
        [0, 0],
        [0, 1],
        [1, 0],
        [1, 1],
      ]) {
        const registry = await withOrders();
        const starts = [
          () => announce(registry, "a", [earlier], { ageMillis: HOUR }),
          () => announce(registry, "b", [later]),
        ];
        const both = [await starts[heard](), await starts[1 - heard]()];
        await both[stopped].stop();
        await both[1 - stopped].stop();
        expect(await buildsOf(registry)).toEqual([[0, versions]]);
      }
    });

    test("leave both builds where the old one ran on after a trial of the new, until the next start", async () => {
      const registry = await withOrders({ readerLimits: { timeoutMillis: 20 } });
      const old = await announce(registry, "a", [OLD], { ageMillis: HOUR });
      await (await announce(registry, "b", [NEW])).stop();
      const seen = async () => Date.parse((await old.renew(), await listOf(registry))[0].lastSeen);
      const trialEnded = await seen();
      await until(async () => (await seen()) > trialEnded + 25);
      await old.stop();
      expect((await listOf(registry))[0]).toMatchObject({ instances: 0, unreadable: [2] });
      await (await announce(registry, "c", [NEW])).stop();
      expect(await buildsOf(registry)).toEqual([[0, [1, 2]]]);
    });

    test("leave every schema that the last one read with side by side", async () => {
      const registry = await withOrders();
      const first = await announce(registry, "a", [OLD], { instance: "job", ageMillis: 2 * HOUR });
      const second = await announce(registry, "b", [NEW], { instance: "job", ageMillis: HOUR });
      await Promise.all([first.stop(), second.stop()]);
      expect((await listOf(registry))[0]).toMatchObject({ instances: 0, unreadable: [2] });
    });

    test("are ended by silence, which any server can notice, but only for the time that it was up", async () => {
      const options = { readerLimits: { timeoutMillis: 1000 } };
      const first = await withOrders(options);
      await announce(first, "a", [OLD], { ageMillis: HOUR });
      const fresh = await announce(first, "b", [NEW]);
      const silentSince = Date.parse((await listOf(first))[0].builds[0].lastSeen);
      await until(
        async () => (await fresh.renew(), Date.parse((await listOf(first))[0].lastSeen) > silentSince + 1100),
      );

      const second = await open(first.location, options);
      const failures = [];
      await second.watchReaders((error) => failures.push(error))();
      expect((await listOf(second))[0]).toMatchObject({ instances: 2, unreadable: [2] });
      const stop = second.watchReaders((error) => failures.push(error));
      await until(async () => (await listOf(first))[0].instances === 0);
      await stop();
      expect([await buildsOf(first), failures]).toEqual([[[0, [1, 2]]], []]);
      // One that was only cut off comes back.
      await announce(first, "a", [OLD], { ageMillis: HOUR });
      expect(await buildsOf(second)).toEqual([[1, [1]]]);
    });

    test("renew together, each with its own answer", async () => {
      const registry = await withOrders();
      const ids = Array.from({ length: 40 }, (_, index) => `i${index}`);
      for (const id of ids.slice(0, 20)) await announce(registry, id, [OLD]);
      const codes = await Promise.all(
        ids.map((announcement) => codeOf(registry.renew({ subject: "orders", announcement }))),
      );
      expect(codes).toEqual(ids.map((_, index) => (index < 20 ? "accepted" : 40480)));
    });
  });

  describe("an announcement", () => {
    test("is its user's own, whatever id and service another gives", async () => {
      const registry = await withOrders();
      await announce(registry, "a", [OLD], { user: "ann", ageMillis: HOUR });
      expect(await codeOf(registry.renew({ subject: "orders", announcement: "a", user: "bob" }))).toBe(40480);
      await (await announce(registry, "a", [NEW], { user: "bob" })).stop();
      expect(await listOf(registry)).toMatchObject([
        { user: "ann", instances: 1, versions: [1] },
        { user: "bob", instances: 0, versions: [1, 2] },
      ]);
      expect(await registry.forget({ service: "billing", user: "ann" })).toEqual({
        subjects: ["orders"],
        instances: 1,
      });
      expect(await listOf(registry)).toMatchObject([{ user: "bob" }]);
    });

    test("is taken in read-only mode, and leaves the generation that guards the caches as it is", async () => {
      const registry = await withOrders();
      await registry.setMode(":.__GLOBAL:", { mode: "READONLY_OVERRIDE" });
      const database = await openDatabase(registry.location);
      const before = await new Tables(database.query).counters();
      const instance = await announce(registry, "a", [OLD]);
      await instance.renew();
      await instance.stop();
      expect(await namesOf(registry, "orders")).toEqual(["billing"]);
      await registry.forget({ service: "billing" });
      expect(await new Tables(database.query).counters()).toEqual(before);
      for (const table of ["announcements", "builds", "build_types"]) {
        expect(await database.query(`SELECT 1 FROM avrolve_${table}`)).toEqual([]);
      }
      await database.close();
      expect(await codeOf(registry.forget({ service: "billing" }))).toBe(40481);
    });

    test("follows aliases as they are when it is asked for, and contexts as a client does", async () => {
      const registry = await withOrders();
      await announce(registry, "a", [OLD], { subject: "legacy", service: "by-alias" });
      await announce(registry, "b", [OLD], { subject: ":.east:orders", service: "east" });
      await announce(registry, "c", [OLD], { subject: "orders", service: "plain", anyContext: true });
      await announce(registry, "d", [OLD], { subject: "moved", service: "roaming", anyContext: true });
      await announce(registry, "e", [OLD], { subject: "moved", service: "pinned" });
      expect(await namesOf(registry, "orders")).toEqual(["plain"]);
      await registry.setConfig("legacy", { alias: "orders" });
      await registry.register(":.east:moved", body(NEW));
      for (const name of ["orders", "legacy"]) expect(await namesOf(registry, name)).toEqual(["plain", "by-alias"]);
      expect(await namesOf(registry, ":.east:orders")).toEqual(["east"]);
      expect(await namesOf(registry, ":.east:moved")).toEqual(["roaming"]);
      const unreadable = (await listOf(registry)).map((one) => `${one.service} ${one.unreadable}`);
      expect(unreadable).toEqual(["east ", "by-alias 2", "pinned ", "roaming 1", "plain 2"]);
      expect(await listOf(registry, ":.east:")).toMatchObject([{ service: "east" }]);
      expect(await codeOf(registry.forget({ service: "east", subject: "orders" }))).toBe(40481);
      expect(await registry.forget({ service: "by-alias", subject: "orders" })).toMatchObject({ subjects: ["legacy"] });
    });

    test("is judged by its value options, its references, and the name of each of its schemas", async () => {
      const registry = await withOrders();
      const huge = {
        schema: `{"type":"record","name":"Order","fields":[{"name":"n","type":"long","default":${2n ** 62n}}]}`,
      };
      await announce(registry, "a", [huge], { service: "bigints" });
      await announce(registry, "b", [{ ...huge, options: { longs: "number", unheardOf: 1 } }], { service: "numbers" });
      await announce(registry, "c", [], { service: "schemaless" });
      await registry.register("state", body(enumOf("State", ["NEW"])));
      const references = [{ name: "State", subject: "state", version: 1 }];
      await announce(registry, "d", [body(record("Order", { state: "State" }), { references })], {
        service: "referring",
      });
      for (const permanent of [false, true]) await registry.deleteSubject("state", { permanent });
      expect((await listOf(registry)).map(({ service, versions, fields }) => [service, versions, fields])).toEqual([
        ["bigints", [1, 2], ["Order.n"]],
        ["numbers", [], ["Order.n"]],
        ["referring", [1], ["Order.state"]],
        ["schemaless", [1, 2], undefined],
      ]);

      const [refund, other] = [record("Refund", { id: "int" }), record("Other", {})];
      await registry.setConfig("events", { compatibility: "NONE" });
      for (const schema of [OLD, refund, [refund, OLD], NEW, other, [OLD, other]])
        await registry.register("events", body(schema));
      await announce(registry, "e", [refund, OLD], { subject: "events" });
      expect(await listOf(registry, "events")).toMatchObject([{ versions: [1, 2, 3], unreadable: [4, 5, 6] }]);
    });

    test.each([
      [{ announcements: 1 }, 42280],
      [{ buildsOfSubject: 1 }, 42280],
      [{ bytes: 400 }, 42280],
      [{ announcementsAMinute: 1 }, 42980],
      [{ bytesAMinute: 400 }, 42980],
    ])("past its user's limit of %j is refused, and the list says that it has a gap", async (readerLimits, code) => {
      const registry = await withOrders({ readerLimits });
      const second = (user) => codeOf(announce(registry, "b", [NEW], { service: "audit", user }));
      for (let again = 0; again < 2; again++) await announce(registry, "a", [OLD], { user: "ann" });
      expect([await second("ann"), await second("bob")]).toEqual([code, "accepted"]);
      const refused = [
        { service: "audit", subject: "orders", user: "ann", reason: expect.stringMatching(/^A user may/) },
      ];
      expect([(await registry.readers()).refused, (await registry.readership("orders")).refused]).toEqual([
        refused,
        refused,
      ]);
      expect((await registry.readership("other")).refused).toEqual([]);
      await registry.forget({ service: "billing" });
      expect([await second("ann"), (await registry.readers()).refused]).toEqual(["accepted", []]);
    });

    test("that is too large or no schema is refused, and many such leave one note for all subjects", async () => {
      const registry = await withOrders({ readerLimits: { schemasEach: 1, bytesEach: 100 } });
      for (const schemas of [["int", "long"], [OLD], ["Unknown"]])
        expect(await codeOf(announce(registry, "a", schemas))).toBe(42280);
      for (let n = 0; n < 110; n++) await codeOf(announce(registry, "a", [OLD], { service: `s${n}` }));
      expect(await registry.readers()).toMatchObject({ readers: [], refused: { length: 101 } });
      expect((await registry.readership("other")).refused).toEqual([{ reason: expect.any(String) }]);
      await registry.forget({ service: "s0" });
      expect((await registry.readership("other")).refused).toEqual([]);
    });

    test("is malformed without a service, its schemas, or a subject", async () => {
      const registry = await withOrders();
      const slips = [
        { service: "" },
        { service: "a\0" },
        { service: "x".repeat(256) },
        { schemas: undefined },
        { ageMillis: -1 },
      ];
      for (const slip of [...slips, { options: { longs: "wide" } }, { instance: "a b" }]) {
        expect([slip, await codeOf(announce(registry, "a", [OLD], slip))]).toEqual([slip, 400]);
      }
      expect(await codeOf(announce(registry, "a", [OLD], { subject: ":.east:" }))).toBe(42208);
      expect(await registry.readers()).toEqual({ readers: [], refused: [] });
    });
  });

  describe("a registration", () => {
    const NEXT = body(order(["NEW", "PAID", "LOST"]));
    const findingsOf = async (registry, draft) =>
      (await registry.dryRun("orders", draft)).findings.map(({ severity, rule }) => `${severity} ${rule}`);

    test("that a reader cannot read is refused where readers are protected, as the rehearsal and the test say", async () => {
      const registry = await withOrders({ protectReaders: true });
      // A config of its own does not end the protection.
      await registry.setConfig("orders", { compatibility: "NONE" });
      await (await announce(registry, "a", [NEW])).stop();
      const { code, message } = await registry.register("orders", NEXT).catch((error) => error);
      expect([code, message]).toEqual([
        40901,
        expect.stringMatching(/At state: .*"billing" \(stopped.*LOST.*"protectReaders"/),
      ]);
      expect(await registry.dryRun("orders", NEXT)).toMatchObject({
        outcome: "refused",
        refusal: { error_code: code, message },
      });
      expect(await findingsOf(registry, NEXT)).toContain("error registry-reader-breaks");
      for (const version of [undefined, "latest"]) {
        expect(await registry.testCompatibility("orders", version, NEXT)).toEqual({ is_compatible: false });
      }
      // A producer of a version that is there already goes on starting.
      await announce(registry, "b", [OLD], { service: "audit" });
      expect(await registry.register("orders", body(NEW))).toMatchObject({ version: 2 });
      expect(await registry.register("unread", NEXT)).toMatchObject({ version: 1 });

      await registry.setConfig("orders", { protectReaders: false });
      expect(await registry.dryRun("orders", NEXT)).toMatchObject({ outcome: "new" });
      expect(await findingsOf(registry, NEXT)).toContain("warning registry-reader-breaks");
      expect(await registry.register("orders", NEXT)).toMatchObject({ version: 3 });
    });

    test("is refused while a reader is turned away, since that one may not read it", async () => {
      const registry = await withOrders({ readerLimits: { schemasEach: 0 } });
      await registry.setConfig(undefined, { protectReaders: true });
      await codeOf(announce(registry, "a", [NEW]));
      await expect(registry.register("orders", NEXT)).rejects.toThrow(
        /turned away "billing".*registry-readers-unknown/,
      );
    });

    test("that removes a field says who reads it, even where the schemas are checked on another thread", async () => {
      const registry = await withOrders({ protectReaders: true });
      const note = { note: withDefault("string", "x".repeat(5000)) };
      await registry.register("orders", body(order(["NEW", "PAID"], note)));
      await announce(registry, "a", [order(["NEW", "PAID"], { ...note, never: withDefault("int", 0) })]);
      await announce(registry, "b", [NEW], { service: "audit" });
      const { outcome, findings } = await registry.dryRun("orders", body({ ...NEW, doc: "Without it." }));
      expect([
        outcome,
        findings.filter(({ rule }) => rule.startsWith("registry")).map(({ message }) => message),
      ]).toEqual([
        "new",
        [
          'Order.note is gone from the new schema, and is read by "billing" (1 running instance), which will get only its default.',
        ],
      ]);
      expect(await listOf(registry)).toMatchObject([{ versions: [1, 2, 3] }, { versions: [1, 2, 3] }]);
    });
  });
}
